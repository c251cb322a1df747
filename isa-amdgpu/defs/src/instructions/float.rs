//! Vector arithmetic on floats.
//!
//! gfx8 renumbered the opcodes, and gfx10 went back to the numbers of gfx6, which is why one column serves both.

use crate::prelude::*;

declare! {
    shape Sources1<T> { #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T> }
    shape Sources2<T> { ..Sources1<T>, pub src1: FloatSrc<T> }
    shape Sources3<T> { ..Sources2<T>, pub src2: FloatSrc<T> }

    shape Plain { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape Double { ..Plain, pub dpp: WideDpp }
    // The transcendental unit has DPP for 64-bit values only on CDNA.
    shape Approximate { ..Plain, #[only(..gfx10)] pub dpp: WideDpp }
    shape LongSingle { ..Plain, pub dpp: Dpp }
    shape LongHalf { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }
    shape Brain { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }
    shape Single { ..LongSingle, pub sdwa: Sdwa }
    shape Half { ..LongHalf, pub sdwa: Sdwa }

    group(encoding = "VOP1", uses(MODE)) {
        for (Op, what, half8, half10, single6, single8, double, Wide, result, keys) in [
            (Fract, "The part above the next lower whole number", 72, 95, 32, 27, {gfx6 = 62, gfx8 = 50, gfx10 = 62},
                Double, fract(src0), select = amdgcn::fract(src0)),
            (Trunc, "Rounds toward zero", 70, 93, 33, 28, {gfx7 = 23}, Double,
                src0.whole(Rounding::Zero), select = ftrunc(src0)),
            (Ceil, "Rounds up", 69, 92, 34, 29, {gfx7 = 24}, Double, src0.whole(Rounding::Up), select = ceil(src0)),
            (Rndne, "Rounds to the nearest whole number, and a tie to the even one", 71, 94, 35, 30, {gfx7 = 25}, Double,
                src0.whole(Rounding::Nearest), select = rint(src0)),
            (Floor, "Rounds down", 68, 91, 36, 31, {gfx7 = 26}, Double, src0.whole(Rounding::Down), select = floor(src0)),
            (FrexpMant, "The significand, from 0.5 up to 1, with the source's sign", 66, 89, 64, 52,
                {gfx6 = 61, gfx8 = 49, gfx10 = 61}, Double, src0.frexp().0, select = frexp_mantissa(src0)),
            (Rcp, "Approximates the reciprocal", 61, 84, 42, 34, {gfx6 = 47, gfx8 = 37, gfx10 = 47},
                Approximate, estimate(rcp, src0), {classes(TRANS), select = amdgcn::rcp(src0)}),
            (Rsq, "Approximates the reciprocal of the square root", 63, 86, 46, 36, {gfx6 = 49, gfx8 = 38, gfx10 = 49},
                Approximate, estimate(rsq, src0), {classes(TRANS), select = amdgcn::rsq(src0)}),
            (Sqrt, "Approximates the square root", 62, 85, 51, 39, {gfx6 = 52, gfx8 = 40, gfx10 = 52},
                Approximate, estimate(sqrt, src0), {classes(TRANS), select = amdgcn::sqrt(src0)}),
        ] {
            for (F, T, Modifiers, opcodes) in [
                (F16, f16, Half, {gfx8 = $half8, gfx10 = $half10}),
                (F32, f32, Single, {gfx6 = $single6, gfx8 = $single8, gfx10 = $single6}),
                (F64, f64, $Wide, {$double}),
            ] {
                /// {what}.
                #[instruction(opcode($opcodes), semantics = $result, $keys)]
                pub struct V $Op $F { ..Sources1<$T>, ..$Modifiers }
            }
        }

        group(classes(TRANS)) {
            for (Op, what, op, half8, half10, single6, single8, name) in [
                (Exp, "2 to the power of the source", exp2, 65, 88, 37, 32, exp2),
                (Log, "the logarithm to the base 2", log2, 64, 87, 39, 33, log),
                (Sin, "the sine of an angle that is given in full turns", sin_turns, 73, 96, 53, 41, sin),
                (Cos, "the cosine of an angle that is given in full turns", cos_turns, 74, 97, 54, 42, cos),
            ] {
                /// Approximates {what}.
                #[instruction(opcode(gfx8 = $half8, gfx10 = $half10), select = amdgcn::$name(src0),
                    semantics = estimate($op, src0))]
                pub struct V $Op F16 { ..Sources1<f16>, ..Half }
                /// Approximates {what}.
                #[instruction(opcode(gfx6 = $single6, gfx8 = $single8, gfx10 = $single6), select = amdgcn::$name(src0),
                    semantics = estimate($op, src0))]
                pub struct V $Op F32 { ..Sources1<f32>, ..Single }
            }

            /// Approximates the reciprocal for an integer division, whose exception it raises for zero.
            #[instruction(opcode(gfx6 = 43, gfx8 = 35, gfx10 = 43), semantics = estimate(rcp, src0))]
            pub struct VRcpIflagF32 { ..Sources1<f32>, ..Single }

            for (F, T, Modifiers, opcode, rule) in [
                (F16, f16, LongHalf, 31, {}), (F32, f32, LongSingle, 30, {}), (Bf16, bf16, Brain, 74, no_inline_brain),
            ] {
                /// Approximates the hyperbolic tangent.
                #[instruction(predicate = tanh_insts, opcode = $opcode, rules($rule), semantics = estimate(tanh, src0),
                    select = amdgcn::tanh(src0))]
                pub struct VTanh $F { ..Sources1<$T>, ..$Modifiers }
            }

            for (Op, op, opcode) in [
                (Rcp, rcp, 121), (Sqrt, sqrt, 122), (Rsq, rsq, 123), (Log, log2, 124), (Exp, exp2, 125),
                (Sin, sin_turns, 126), (Cos, cos_turns, 127),
            ] {
                /// As [`V{Op}F32`], on a bf16.
                #[instruction(predicate = bf16_trans_insts, opcode = $opcode, rules(no_inline_brain),
                    semantics = estimate($op, src0))]
                pub struct V $Op Bf16 { ..Sources1<bf16>, ..Brain }
            }

            for (Op, op, opcode) in [(Exp, exp2, 640), (Log, log2, 642), (Rcp, rcp, 644), (Rsq, rsq, 646), (Sqrt, sqrt, 648)] {
                for (F, T, Value, half) in [(F32, f32, f32, 0), (F16, Mixed, f16, 1)] {
                    /// As [`V{Op}{F}`], from a scalar to a scalar.
                    #[instruction(encoding = "VOP3", opcode(gfx12 = $opcode + $half),
                        semantics = |src0: $Value| estimate($op, src0))]
                    pub struct VS $Op $F { #[def] pub sdst: Sgpr<u32>, pub src0: NegAbs<ScalarSrc<$T>>, ..Plain }
                }
            }

            // The variants that older graphics interfaces needed.
            for (Op, op, F, T, opcode) in [
                (Log, log2, F32, f32, 38), (Rcp, rcp, F32, f32, 40), (Rsq, rsq, F32, f32, 44),
                (Rcp, rcp, F64, f64, 48), (Rsq, rsq, F64, f64, 50),
            ] {
                /// As [`V{Op}{F}`], but an infinite result becomes the greatest finite value of its sign.
                #[instruction(opcode(gfx6 = $opcode, gfx8 = none),
                    semantics = finite_or(estimate($op, src0), FloatFormat::$F.greatest()))]
                pub struct V $Op Clamp $F { ..Sources1<$T>, ..Plain }
            }
            for (Op, op, opcode) in [(Rcp, rcp, 41), (Rsq, rsq, 45)] {
                /// As [`V{Op}F32`], but an infinite result becomes zero.
                #[instruction(opcode(gfx6 = $opcode, gfx8 = none), semantics = finite_or(estimate($op, src0), 0))]
                pub struct V $Op LegacyF32 { ..Sources1<f32>, ..Plain }
            }
            for (Op, op, gfx7, gfx8) in [(Exp, exp2, 70, 75), (Log, log2, 69, 76)] {
                /// As [`V{Op}F32`], with the precision that it had on gfx6.
                #[instruction(opcode(gfx7 = $gfx7, gfx8 = $gfx8, gfx10 = none), semantics = estimate($op, src0))]
                pub struct V $Op LegacyF32 { ..Sources1<f32>, ..Single }
            }
        }
    }

    group(encoding = "VOP2", uses(MODE)) {
        for (Op, formula, half8, half10, single6, single8, keys) in [
            (Add, src0 + src1, 31, 50, 3, 1, {commutes, select = fadd(src0, src1)}),
            (Sub, src0 - src1, 32, 51, 4, 2, select = fsub(src0, src1)),
            (Subrev, src1 - src0, 33, 52, 5, 3, {rules(no_lds_direct), select = fsub(src1, src0)}),
            (Mul, src0 * src1, 34, 53, 8, 5, {commutes, select = fmul(src0, src1)}),
        ] {
            /// `{formula}`.
            #[instruction(opcode(gfx8 = $half8, gfx10 = $half10), semantics = $formula, $keys)]
            pub struct V $Op F16 { ..Sources2<f16>, ..Half }
            /// `{formula}`.
            #[instruction(opcode(gfx6 = $single6, gfx8 = $single8, gfx10 = $single6), semantics = $formula, $keys)]
            pub struct V $Op F32 { ..Sources2<f32>, ..Single }
        }

        for (Op, formula, op, step, gfx12) in [(Add, src0 + src1, fadd, 0, 2), (Mul, src0 * src1, fmul, 1, 6)] {
            /// `{formula}`.
            #[instruction(encoding = "VOP3", select = $op(src0, src1), semantics = $formula,
                opcode(gfx6 = 356 + $step, gfx8 = 640 + $step, gfx10 = 356 + $step, gfx11 = 807 + $step, gfx12 = VOP2($gfx12)))]
            pub struct V $Op F64 { ..Sources2<f64>, ..Double }
        }

        /// Multiplies, with zero times anything giving zero, as Direct3D 9 asks.
        #[instruction(opcode(gfx6 = 7, gfx8 = 4, gfx90a_insts = VOP3(673), gfx10 = 7), formerly("v_mul_legacy_f32" = ..gfx11),
            semantics = zero_wins(src0, src1, mul), select = amdgcn::fmul_legacy(src0, src1))]
        pub struct VMulDx9ZeroF32 { ..Sources2<f32>, ..Single }

        /// Multiplies by 2 to the power of an integer.
        #[instruction(opcode(gfx8 = 51, gfx10 = 59), semantics = |src1: i16| src0.ldexp(src1.into()))]
        pub struct VLdexpF16 { ..Sources1<f16>, pub src1: Sext<Src<f16>>, ..Half }
    }

    group(encoding = "VOP3", uses(MODE)) {
        /// Multiplies by 2 to the power of an integer.
        #[instruction(opcode(gfx6 = VOP2(43), gfx8 = 648, gfx10 = 866, gfx11 = 796), semantics = src0.ldexp(src1),
            select = ldexp(src0, src1))]
        pub struct VLdexpF32 { ..Sources1<f32>, pub src1: Src<i32>, ..LongSingle }
        /// Multiplies by 2 to the power of an integer.
        #[instruction(opcode(gfx6 = 360, gfx8 = 644, gfx10 = 360, gfx11 = 811), semantics = src0.ldexp(src1),
            select = ldexp(src0, src1))]
        pub struct VLdexpF64 { ..Sources1<f64>, pub src1: Src<i32>, ..Double }
        /// The piece of 2/π with the number `src1` that reducing the angle `src0` needs.
        #[instruction(opcode(gfx6 = 372, gfx8 = 658, gfx10 = 372, gfx11 = 815),
            semantics = angle_piece(src0, src1 as u32), select = amdgcn::trig_preop(src0, src1))]
        pub struct VTrigPreopF64 { ..Sources1<f64>, pub src1: Src<i32>, ..Plain }
        /// Multiplies for a lighting model, in which `src2` can force the lowest finite value.
        #[instruction(opcode(gfx6 = 336, gfx8 = none, gfx10 = 336, gfx11 = 536),
            semantics = lit_product(src0, src1, src2))]
        pub struct VMullitF32 { ..Sources3<f32>, ..LongSingle }

        // The steps of a correctly rounded division.
        for (F, T, Modifiers, wide) in [(F32, f32, Plain, 0), (F64, f64, Double, 1)] {
            /// Scales `src0`, which is the denominator `src1` or the numerator `src2`, so that no later step overflows or
            /// underflows. The mask tells whether the quotient must be scaled back.
            #[instruction(encoding = "VOP3SD", opcode(gfx6 = 365 + $wide, gfx8 = 480 + $wide, gfx10 = 365 + $wide, gfx11 = 764 + $wide),
                semantics = div_scale(src0, src1, src2))]
            pub struct VDivScale $F {
                #[def] pub vdst: Vgpr<$T>, #[def] pub sdst: MaskOut,
                pub src0: Neg<Src<$T>>, pub src1: Neg<Src<$T>>, pub src2: Neg<Src<$T>>, ..$Modifiers
            }
            /// The last fma of a division, which scales the result back in the lanes that VCC marks.
            #[instruction(opcode(gfx6 = 367 + $wide, gfx8 = 482 + $wide, gfx10 = 367 + $wide, gfx11 = 567 + $wide), uses(VCC),
                classes(KEEPS_DENORMALS), semantics = |vcc| div_fmas(src0, src1, src2, vcc))]
            pub struct VDivFmas $F { ..Sources3<$T>, ..$Modifiers }
            /// Mends the quotient `src0` where the denominator `src1` or the numerator `src2` is a special value.
            #[instruction(opcode(gfx6 = 351 + $wide, gfx8 = 478 + $wide, gfx10 = 351 + $wide, gfx11 = 551 + $wide),
                semantics = div_fixup(src0, src1, src2), select = amdgcn::div_fixup(src0, src1, src2))]
            pub struct VDivFixup $F { ..Sources3<$T>, ..$Modifiers }
        }
        /// Mends the quotient `src0` where the denominator `src1` or the numerator `src2` is a special value.
        #[instruction(opcode(gfx8 = 495, gfx9 = 519, gfx10 = 863, gfx11 = 596),
            semantics = div_fixup(src0, src1, src2), select = amdgcn::div_fixup(src0, src1, src2))]
        pub struct VDivFixupF16 { ..Sources3<f16>, ..LongHalf }
        /// As [`VDivFixupF16`] was on gfx8: it has no `op_sel`, and clears the upper half.
        #[instruction(encoding = "VOP3_WHOLE", predicate = gfx9, opcode = 495, semantics = div_fixup(src0, src1, src2))]
        pub struct VDivFixupLegacyF16 { ..Sources3<f16>, ..Plain }

        for (Part, what, step) in [
            (id, "The face of a cube map that a direction points at", 0),
            (sc, "The first coordinate on the face of a cube map that a direction points at", 1),
            (tc, "The second coordinate on the face of a cube map that a direction points at", 2),
            (ma, "Twice the component of a direction that is greatest in magnitude", 3),
        ] {
            /// {what}.
            #[instruction(predicate = cube_insts, opcode(gfx6 = 324 + $step, gfx8 = 452 + $step, gfx10 = 324 + $step, gfx11 = 524 + $step),
                semantics = cube(src0, src1, src2)[$step], select = "llvm.amdgcn.cube{Part}"(src0, src1, src2))]
            pub struct VCube $Part F32 { ..Sources3<f32>, ..LongSingle }
        }
    }
}
