//! Arithmetic on pairs of 16-bit values, and dot products.

use crate::prelude::*;

declare! {
    shape Sources2<D, S = D> { #[def] pub vdst: Vgpr<D>, pub src0: Src<S>, pub src1: Src<S> }
    shape Sources3<D, S = D> { ..Sources2<D, S>, pub src2: Src<D> }
    shape Accumulating<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: S, pub src1: Vgpr<[f16; 2]>, #[tied(vdst)] pub src2: Vgpr<D> }

    shape Selects { #[modifiers] pub op_sel: SelectLow, pub op_sel_hi: SelectHigh }
    shape Signs { #[modifiers] pub neg_lo: NegLow, pub neg_hi: NegHigh }
    shape Halves { ..Selects, ..Signs, pub clamp: Clamp }

    group(encoding = "VOP3P") {
        for (Op, what, T, opcode) in [
            (MulLoU16, "The lower half of the product", u16, 1),
            (AddI16, "Adds", i16, 2), (SubI16, "Subtracts", i16, 3),
            (AddU16, "Adds", u16, 10), (SubU16, "Subtracts", u16, 11),
            (LshlrevB16, "Shifts `src1` left by `src0`", u16, 4),
            (LshrrevB16, "Shifts `src1` right by `src0`, filling with zeros", u16, 5),
            (AshrrevI16, "Shifts `src1` right by `src0`, filling with the sign", i16, 6),
            (MaxI16, "The greater value", i16, 7), (MinI16, "The lesser value", i16, 8),
            (MaxU16, "The greater value", u16, 12), (MinU16, "The lesser value", u16, 13),
        ] {
            /// {what}, in each half.
            #[instruction(opcode = $opcode)]
            pub struct VPk $Op { ..Sources2<[$T; 2]>, ..Halves }
        }
        for (I, T, opcode) in [(I16, i16, 0), (U16, u16, 9)] {
            /// `src0 * src1 + src2`, in each half.
            #[instruction(opcode = $opcode)]
            pub struct VPkMad $I { ..Sources3<[$T; 2]>, ..Halves }
        }

        group(uses(MODE)) {
            for (Op, what, opcode) in [(Add, "Adds", 15), (Mul, "Multiplies", 16), (Min, "The lesser value", 17), (Max, "The greater value", 18)] {
                /// {what}, in each half.
                #[instruction(opcode = $opcode)]
                pub struct VPk $Op F16 { ..Sources2<[f16; 2]>, ..Halves }
            }
            /// `src0 * src1 + src2`, rounded once, in each half.
            #[instruction(opcode = 14)]
            pub struct VPkFmaF16 { ..Sources3<[f16; 2]>, ..Halves }
            /// Adds `src0 * src1` to the result's register, rounding once, in each half.
            #[instruction(encoding = "VOP2_SHORT", opcode = 60)]
            pub struct VPkFmacF16 { ..Accumulating<[f16; 2], Src<Splat>> }

            for (Mix, result, kept, opcode) in [
                (MixF32, "an f32", {}, 32),
                (MixloF16, "an f16 in the lower half", {#[tied(vdst)] pub old: Vgpr<Mixed>}, 33),
                (MixhiF16, "an f16 in the upper half", {#[tied(vdst)] pub old: Vgpr<Mixed>}, 34),
            ] {
                /// `src0 * src1 + src2` as {result}. Each source may be an f32 or either f16 half.
                #[instruction(opcode = $opcode)]
                pub struct VFma $Mix {
                    #[def] pub vdst: Vgpr<Mixed>, pub src0: FloatSrc<Mixed>, pub src1: FloatSrc<Mixed>, pub src2: FloatSrc<Mixed>,
                    $kept, ..Selects, pub op_sel_hi: SelectHalves, pub clamp: Clamp, pub dpp: Dpp,
                }
            }
        }
    }

    // Dot products.
    group(uses(MODE)) {
        for (F, T, feature, into_single, into_half) in [(F16, f16, dot10_insts, 19, 614), (Bf16, bf16, dot12_insts, 26, 615)] {
            /// Adds the dot product of two pairs of `{T}` to an f32.
            #[instruction(encoding = "VOP3P", predicate = $feature, opcode = $into_single)]
            pub struct VDot2F32 $F { ..Sources3<f32, [$T; 2]>, ..Halves, pub dpp: Dpp }
            /// Adds the dot product of two pairs of `{T}` to a third `{T}`.
            #[instruction(encoding = "VOP3", predicate = dot9_insts, opcode = $into_half)]
            pub struct VDot2 $F $F {
                #[def] pub vdst: Vgpr<$T>, pub src0: FloatSrc<[$T; 2]>, pub src1: FloatSrc<[$T; 2]>, pub src2: FloatSrc<$T>,
                #[modifiers] pub op_sel: HalvesOpSel, pub dpp: Dpp,
            }
        }
        /// Adds the dot product of two pairs of f16 to the result's register.
        #[instruction(encoding = "VOP2_SHORT", predicate = dot5_insts, opcode = 2, aliases("v_dot2c_f32_f16"))]
        pub struct VDot2accF32F16 {
            ..Accumulating<f32, FloatSrc<[f16; 2]>>, pub src1: NegAbs<Vgpr<[f16; 2]>>, #[modifiers] pub dpp: Dpp,
        }
    }

    for (N, bits, elements, opcode) in [(4, 8, "four bytes", 22), (8, 4, "eight nibbles", 24)] {
        /// Adds the dot product of {elements} to `src2`. `neg_lo` says which factors are signed.
        #[instruction(encoding = "VOP3P", predicate = dot8_insts, opcode = $opcode, aliases("v_dot{N}_i32_i{bits}"))]
        pub struct VDot $N I32Iu $bits { ..Sources3<i32, u32>, ..Signs, pub clamp: Clamp }
        /// Adds the dot product of {elements} without a sign to `src2`.
        #[instruction(encoding = "VOP3P", predicate = dot7_insts, opcode = $opcode + 1)]
        pub struct VDot $N U32U $bits { ..Sources3<u32>, ..Signs, pub clamp: Clamp }
    }
}
