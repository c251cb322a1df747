//! Vector arithmetic on floats.

use crate::prelude::*;

declare! {
    shape Sources1<T> { #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T> }
    shape Sources2<T> { ..Sources1<T>, pub src1: FloatSrc<T> }
    shape Sources3<T> { ..Sources2<T>, pub src2: FloatSrc<T> }
    shape Accumulating<T> { ..Sources2<T>, #[tied(vdst)] pub src2: Vgpr<T> }

    shape Plain { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape Single { ..Plain, pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }

    group(uses(MODE)) {
        for (Op, what, f16, f32, f64, keys) in [
            (Fract, "The part above the next lower whole number", 95, 32, 62, {}),
            (Trunc, "Rounds toward zero", 93, 33, 23, select = ftrunc(src0)),
            (Ceil, "Rounds up", 92, 34, 24, select = ceil(src0)),
            (Rndne, "Rounds to the nearest whole number, and a tie to the even one", 94, 35, 25, select = rint(src0)),
            (Floor, "Rounds down", 91, 36, 26, select = floor(src0)),
            (FrexpMant, "The significand, from 0.5 up to 1, with the source's sign", 89, 64, 61, {}),
            (Rcp, "Approximates the reciprocal", 84, 42, 47, classes(TRANS)),
            (Rsq, "Approximates the reciprocal of the square root", 86, 46, 49, classes(TRANS)),
            (Sqrt, "Approximates the square root", 85, 51, 52, classes(TRANS)),
        ] {
            for (F, T, Modifiers, opcode) in [(F16, f16, Half, $f16), (F32, f32, Single, $f32), (F64, f64, Plain, $f64)] {
                /// {what}.
                #[instruction(encoding = "VOP1", opcode = $opcode, $keys)]
                pub struct V $Op $F { ..Sources1<$T>, ..$Modifiers }
            }
        }

        for (Op, what, f16, f32) in [
            (Exp, "2 to the power of the source", 88, 37),
            (Log, "the logarithm to the base 2", 87, 39),
            (Sin, "the sine of an angle that is given in full turns", 96, 53),
            (Cos, "the cosine of an angle that is given in full turns", 97, 54),
        ] {
            for (F, T, Modifiers, opcode) in [(F16, f16, Half, $f16), (F32, f32, Single, $f32)] {
                /// Approximates {what}.
                #[instruction(encoding = "VOP1", opcode = $opcode, classes(TRANS))]
                pub struct V $Op $F { ..Sources1<$T>, ..$Modifiers }
            }
        }

        /// Approximates the reciprocal for an integer division, whose exception it raises for zero.
        #[instruction(encoding = "VOP1", opcode = 43, classes(TRANS))]
        pub struct VRcpIflagF32 { ..Sources1<f32>, ..Single }

        for (Op, what, f16, f32, keys) in [
            (Add, "Adds", 50, 3, {commutes, select = fadd(src0, src1)}),
            (Sub, "Subtracts `src1` from `src0`", 51, 4, select = fsub(src0, src1)),
            (Subrev, "Subtracts `src0` from `src1`", 52, 5, {}),
            (Mul, "Multiplies", 53, 8, {commutes, select = fmul(src0, src1)}),
            (Min, "The lesser value, or the one that is not a quiet NaN", 58, 15,
                {commutes, select = min_num(src0, src1), select = minimum(src0, src1).when(nnan)}),
            (Max, "The greater value, or the one that is not a quiet NaN", 57, 16,
                {commutes, select = max_num(src0, src1), select = maximum(src0, src1).when(nnan)}),
        ] {
            for (F, T, Modifiers, opcode) in [(F16, f16, Half, $f16), (F32, f32, Single, $f32)] {
                /// {what}.
                #[instruction(encoding = "VOP2", opcode = $opcode, $keys)]
                pub struct V $Op $F { ..Sources2<$T>, ..$Modifiers }
            }
        }

        group(encoding = "VOP3") {
            /// Adds.
            #[instruction(opcode = 807, select = fadd(src0, src1))]
            pub struct VAddF64 { ..Sources2<f64>, ..Plain }
            /// Multiplies.
            #[instruction(opcode = 808, select = fmul(src0, src1))]
            pub struct VMulF64 { ..Sources2<f64>, ..Plain }
            /// The lesser value, or the one that is not a quiet NaN.
            #[instruction(opcode = 809, select = min_num(src0, src1))]
            pub struct VMinF64 { ..Sources2<f64>, ..Plain }
            /// The greater value, or the one that is not a quiet NaN.
            #[instruction(opcode = 810, select = max_num(src0, src1))]
            pub struct VMaxF64 { ..Sources2<f64>, ..Plain }

            for (F, T, Modifiers, opcode) in [(F16, f16, Half, 584), (F32, f32, Single, 531), (F64, f64, Plain, 532)] {
                /// `src0 * src1 + src2`, rounded once.
                #[instruction(opcode = $opcode, select = fma(src0, src1, src2), select = fmul_add(src0, src1, src2))]
                pub struct VFma $F { ..Sources3<$T>, ..$Modifiers }
            }

            for (Op, what, f16, f32) in [
                (Min3, "The least of three values", 585, 537),
                (Max3, "The greatest of three values", 588, 540),
                (Med3, "The middle one of three values", 591, 543),
                (Maxmin, "`min(max(src0, src1), src2)`", 608, 606),
                (Minmax, "`max(min(src0, src1), src2)`", 609, 607),
            ] {
                for (F, T, Modifiers, opcode) in [(F16, f16, Half, $f16), (F32, f32, Single, $f32)] {
                    /// {what}.
                    #[instruction(opcode = $opcode)]
                    pub struct V $Op $F { ..Sources3<$T>, ..$Modifiers }
                }
            }
        }

        for (F, T, Modifiers, fmac, first) in [(F16, f16, Half, 54, 55), (F32, f32, Single, 43, 44)] {
            /// Adds `src0 * src1` to the result's register, rounding once.
            #[instruction(encoding = "VOP2", opcode = $fmac)]
            pub struct VFmac $F { ..Accumulating<$T>, ..$Modifiers }
            /// `src0 * literal + src1`, rounded once.
            #[instruction(encoding = "VOP2_SHORT", opcode = $first)]
            pub struct VFmamk $F { #[def] pub vdst: Vgpr<$T>, pub src0: Src<$T>, pub literal: Literal<$T>, pub src1: Vgpr<$T> }
            /// `src0 * src1 + literal`, rounded once.
            #[instruction(encoding = "VOP2_SHORT", opcode = $first + 1)]
            pub struct VFmaak $F { #[def] pub vdst: Vgpr<$T>, pub src0: Src<$T>, pub src1: Vgpr<$T>, pub literal: Literal<$T> }
        }

        // As in Direct3D 9, zero times anything is zero here, even times an infinity or a NaN.
        /// Multiplies, with zero times anything giving zero.
        #[instruction(encoding = "VOP2", opcode = 7, aliases("v_mul_legacy_f32"))]
        pub struct VMulDx9ZeroF32 { ..Sources2<f32>, ..Single }
        /// Adds `src0 * src1` to the result's register, with zero times anything giving zero.
        #[instruction(encoding = "VOP2", opcode = 6, aliases("v_fmac_legacy_f32"))]
        pub struct VFmacDx9ZeroF32 { ..Accumulating<f32>, ..Plain }
        /// `src0 * src1 + src2`, with zero times anything giving zero.
        #[instruction(encoding = "VOP3", opcode = 521, aliases("v_fma_legacy_f32"))]
        pub struct VFmaDx9ZeroF32 { ..Sources3<f32>, ..Plain }
        /// Multiplies for a lighting model, in which `src2` can force the lowest finite value.
        #[instruction(encoding = "VOP3", opcode = 536)]
        pub struct VMullitF32 { ..Sources3<f32>, ..Single }

        /// Multiplies by 2 to the power of an integer.
        #[instruction(encoding = "VOP2", opcode = 59)]
        pub struct VLdexpF16 { ..Sources1<f16>, pub src1: Sext<Src<f16>>, ..Half }
        /// Multiplies by 2 to the power of an integer.
        #[instruction(encoding = "VOP3", opcode = 796)]
        pub struct VLdexpF32 { ..Sources1<f32>, pub src1: Src<i32>, ..Single }
        /// Multiplies by 2 to the power of an integer.
        #[instruction(encoding = "VOP3", opcode = 811)]
        pub struct VLdexpF64 { ..Sources1<f64>, pub src1: Src<i32>, ..Plain }
        /// The piece of 2/π with the number `src1` that reducing the angle `src0` needs.
        #[instruction(encoding = "VOP3", opcode = 815)]
        pub struct VTrigPreopF64 { ..Sources1<f64>, pub src1: Src<i32>, ..Plain }

        // The steps of a correctly rounded division.
        for (F, T, wide) in [(F32, f32, 0), (F64, f64, 1)] {
            /// Scales `src0`, which is the denominator `src1` or the numerator `src2`, so that no later step overflows or
            /// underflows. The mask tells whether the quotient must be scaled back.
            #[instruction(encoding = "VOP3SD", opcode = 764 + $wide)]
            pub struct VDivScale $F {
                #[def] pub vdst: Vgpr<$T>, #[def] pub sdst: MaskOut,
                pub src0: Neg<Src<$T>>, pub src1: Neg<Src<$T>>, pub src2: Neg<Src<$T>>, ..Plain
            }
            /// The last fma of a division, which scales the result back in the lanes that VCC marks.
            #[instruction(encoding = "VOP3", opcode = 567 + $wide, uses(VCC))]
            pub struct VDivFmas $F { ..Sources3<$T>, ..Plain }
        }
        for (F, T, Modifiers, opcode) in [(F16, f16, Half, 596), (F32, f32, Plain, 551), (F64, f64, Plain, 552)] {
            /// Mends the quotient `src0` where the denominator `src1` or the numerator `src2` is a special value.
            #[instruction(encoding = "VOP3", opcode = $opcode)]
            pub struct VDivFixup $F { ..Sources3<$T>, ..$Modifiers }
        }

        for (Part, what, opcode) in [
            (id, "The face of a cube map that a direction points at", 524),
            (sc, "The first coordinate on the face of a cube map that a direction points at", 525),
            (tc, "The second coordinate on the face of a cube map that a direction points at", 526),
            (ma, "Twice the component of a direction that is greatest in magnitude", 527),
        ] {
            /// {what}.
            #[instruction(encoding = "VOP3", predicate = cube_insts, opcode = $opcode)]
            pub struct VCube $Part F32 { ..Sources3<f32>, ..Single }
        }
    }
}
