//! Multiplying and adding floats in one instruction: `fma` rounds once, and `mad` twice.

use crate::prelude::*;

declare! {
    shape Factors<T> { #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T>, pub src1: FloatSrc<T> }
    shape Sources3<T> { ..Factors<T>, pub src2: FloatSrc<T> }
    shape Accumulating<T> { ..Factors<T>, #[tied(vdst)] pub src2: Vgpr<T> }
    shape TimesLiteral<T, K> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T>, pub literal: K, pub src1: Vgpr<T> }
    shape PlusLiteral<T, K> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T>, pub src1: Vgpr<T>, pub literal: K }

    shape Plain { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape Double { ..Plain, pub dpp: WideDpp }
    shape Single { ..Plain, pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }

    group(uses(MODE)) {
        for (F, T, Modifiers, opcodes, CLASS) in [
            (F16, f16, Half, {gfx8 = 494, gfx9 = 518, gfx10 = 843, gfx11 = 584}, {}),
            (F32, f32, Single, {gfx6 = 331, gfx8 = 459, gfx10 = 331, gfx11 = 531}, {}),
            (F64, f64, Double, {gfx6 = 332, gfx8 = 460, gfx10 = 332, gfx11 = 532}, DOUBLE),
        ] {
            /// `src0 * src1 + src2`, rounded once.
            #[instruction(encoding = "VOP3", opcode($opcodes), select = fma(src0, src1, src2), select = fmul_add(src0, src1, src2),
                classes($CLASS), select = fadd(fmul(src0, src1).when(contract), src2).when(contract),
                select = fsub(fmul(src0, src1).when(contract), -src2).when(contract),
                select = fsub(src2, fmul(-src0, src1).when(contract)).when(contract),
                semantics = fma(src0, src1, src2))]
            pub struct VFma $F { ..Sources3<$T>, ..$Modifiers }
        }

        for (F, T, Modifiers, opcodes, CLASS) in [
            (F16, f16, Half, {gfx10 = 54}, {}),
            (F32, f32, Single, {dl_insts = 59, gfx10 = 43}, {}),
            (F64, f64, Double, {gfx90a_insts = 4, gfx1250_insts = 23}, DOUBLE),
        ] {
            /// Adds `src0 * src1` to the result's register, rounding once.
            #[instruction(encoding = "VOP2", opcode($opcodes), classes($CLASS), semantics = fma(src0, src1, src2),
                select = fma(src0, src1, src2))]
            pub struct VFmac $F { ..Accumulating<$T>, ..$Modifiers }
        }

        /// `src0 * src1 + src2`, rounded twice and without denormals.
        #[instruction(encoding = "VOP3", predicate = mad_f32_insts, opcode(gfx6 = 321, gfx8 = 449, gfx10 = 321),
            semantics = mad(src0, src1, src2), select = amdgcn::fmad_ftz(src0, src1, src2),
            select = fmul_add(src0, src1, src2).when(flushes_f32).on(..gfx9))]
        pub struct VMadF32 { ..Sources3<f32>, ..Plain }
        /// `src0 * src1 + src2`, rounded twice and without denormals.
        #[instruction(encoding = "VOP3", opcode(gfx8 = 490, gfx9 = 515, gfx10 = none),
            semantics = mad(src0, src1, src2))]
        pub struct VMadF16 { ..Sources3<f16>, ..Half }

        for (F, T, keys) in [
            (F16, f16, {opcode(gfx8 = 35, gfx10 = none), classes(KEEPS_HALF)}),
            (F32, f32, {predicate = mad_f32_insts, opcode(gfx6 = 31, gfx8 = 22, gfx10 = 31),
                select = amdgcn::fmad_ftz(src0, src1, src2)}),
        ] {
            /// Adds `src0 * src1` to the result's register, rounding twice and without denormals.
            #[instruction(encoding = "VOP2", semantics = mad(src0, src1, src2), $keys)]
            pub struct VMac $F { ..Accumulating<$T>, ..Single, #[only(gfx8)] pub sdwa: SdwaOfSum }
        }

        for (Op, op, F, T, K, rounding, keys) in [
            (Fma, fma, F16, f16, Literal<f16>, "once", {opcode(gfx10 = 55 + $step), select = fma(src0, $factor, $addend)}),
            (Fma, fma, F32, f32, Literal<f32>, "once",
                {opcode(gfx940_insts = 23 + $step, gfx10 = 44 + $step), select = fma(src0, $factor, $addend)}),
            (Fma, fma, F64, f64, WideLiteral, "once", opcode(wide_literals = VOP2_WIDE(35 + $step))),
            (Mad, mad, F16, f16, Literal<f16>, "twice", opcode(gfx8 = 36 + $step, gfx10 = none)),
            (Mad, mad, F32, f32, Literal<f32>, "twice",
                {predicate = mad_f32_insts, opcode(gfx6 = 32 + $step, gfx8 = 23 + $step, gfx10 = 32 + $step),
                    select = amdgcn::fmad_ftz(src0, $factor, $addend)}),
        ] {
            for (Place, factor, addend, Operands, step) in [
                (mk, literal, src1, TimesLiteral, 0), (ak, src1, literal, PlusLiteral, 1),
            ] {
                /// `src0 * {factor} + {addend}`, rounded {rounding}.
                #[instruction(encoding = "VOP2_SHORT", semantics = $op(src0, $factor, $addend), $keys)]
                pub struct V $Op $Place $F { ..$Operands<$T, $K> }
            }
        }

        for (Op, op, opcode) in [(Mad, mad, 490), (Fma, fma, 494)] {
            /// As [`V{Op}F16`] was on gfx8: it has no `op_sel`, and clears the upper half.
            #[instruction(encoding = "VOP3_WHOLE", predicate = gfx9, opcode = $opcode,
                semantics = $op(src0, src1, src2))]
            pub struct V $Op LegacyF16 { ..Sources3<f16>, ..Plain }
        }

        // As in Direct3D 9, zero times anything is zero here, even times an infinity or a NaN.
        /// `src0 * src1 + src2`, rounded once, with zero times anything giving zero.
        #[instruction(encoding = "VOP3", opcode(gfx10_3_insts = 320, gfx11 = 521), formerly("v_fma_legacy_f32" = ..gfx11),
            semantics = zero_wins(src0, src1, |a, b| fma(a, b, src2)), select = amdgcn::fma_legacy(src0, src1, src2))]
        pub struct VFmaDx9ZeroF32 { ..Sources3<f32>, ..Plain }
        /// Adds `src0 * src1` to the result's register, rounding once, with zero times anything giving zero.
        #[instruction(encoding = "VOP2", opcode(gfx10_3_insts = 6, gfx12 = none), formerly("v_fmac_legacy_f32" = ..gfx11),
            semantics = zero_wins(src0, src1, |a, b| fma(a, b, src2)))]
        pub struct VFmacDx9ZeroF32 { ..Accumulating<f32>, ..Plain }
        /// `src0 * src1 + src2`, rounded twice, with zero times anything giving zero.
        #[instruction(encoding = "VOP3", predicate = mad_f32_insts, opcode(gfx6 = 320, gfx8 = 448, gfx10 = 320),
            semantics = zero_wins(src0, src1, |a, b| mad(a, b, src2)))]
        pub struct VMadLegacyF32 { ..Sources3<f32>, ..Plain }
        /// Adds `src0 * src1` to the result's register, rounding twice, with zero times anything giving zero.
        #[instruction(encoding = "VOP2", predicate = mad_f32_insts, opcode(gfx6 = 6, gfx8 = none, gfx10 = 6),
            semantics = zero_wins(src0, src1, |a, b| mad(a, b, src2)))]
        pub struct VMacLegacyF32 { ..Accumulating<f32>, ..Plain }
    }

    for (Op, op, Narrow, T, Half, rounding, Input, keys, first) in [
        (Mad, mad, F16, Mixed, f16, "twice", {}, predicate = mad_mix_insts, 32),
        (Fma, fma, F16, Mixed, f16, "once", {}, predicate = fma_mix_insts, 32),
        (Fma, fma, Bf16, MixedBrain, bf16, "once", Bf16, predicate = bf16_pk_insts, 61),
    ] {
        for (Mix, result, kept, step, value) in [
            ({MixF32 $Input}, "an f32", {}, 0, $op(src0, src1, src2)),
            ({Mixlo $Narrow}, "the lower half", {#[tied(vdst)] #[purpose(REST)] pub old: Vgpr<$T>}, 1,
                Lower($op(src0, src1, src2).to::<$Half>())),
            ({Mixhi $Narrow}, "the upper half", {#[tied(vdst)] #[purpose(REST)] pub old: Vgpr<$T>}, 2,
                Upper($op(src0, src1, src2).to::<$Half>())),
        ] {
            /// `src0 * src1 + src2`, rounded {rounding}, into {result}. Each source may be an f32 or either 16-bit half.
            #[instruction(encoding = "VOP3P", $keys, opcode = $first + $step, uses(MODE), rules(dpp_factors_in_vgprs),
                semantics = $value)]
            pub struct V $Op $Mix {
                ..Sources3<$T>, $kept,
                #[modifiers] pub op_sel: SelectLow, pub op_sel_hi: SelectHalves, pub clamp: Clamp, pub dpp: Dpp,
            }
        }
    }
}
