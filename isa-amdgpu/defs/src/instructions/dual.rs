//! The instructions of which two can be issued together, in a wave of 32 lanes. `Inst::paired_with` joins them.

use crate::prelude::*;

declare! {
    shape Unary<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T> }
    shape Binary<T> { ..Unary<T>, pub src1: Vgpr<T> }
    shape Signed<T, D = T> { #[def] pub vdst: Vgpr<D>, pub src0: Neg<Unfolded<T>>, pub src1: Neg<Vgpr<T>> }
    shape Accumulating<T> { ..Signed<T, f32>, #[tied(vdst)] pub src2: Vgpr<f32> }

    group(predicate = wavefrontsize32, uses(MODE)) {
        group(encoding = "VOPD_SHORT") {
            /// `src0 * src1 + literal`, rounded once.
            #[instruction(opcode = 1, semantics = fma(src0, src1, literal))]
            pub struct VDualFmaakF32 { ..Binary<f32>, pub literal: Literal<f32> }
            /// `src0 * literal + src1`, rounded once.
            #[instruction(opcode = 2, semantics = fma(src0, literal, src1))]
            pub struct VDualFmamkF32 { ..Unary<f32>, pub literal: Literal<f32>, pub src1: Vgpr<f32> }
        }

        group(encoding = "VOPD") {
            /// Adds `src0 * src1` to the result's register, rounding once.
            #[instruction(opcode = 0, semantics = fma(src0, src1, src2))]
            pub struct VDualFmacF32 { ..Accumulating<f32> }

            for (Op, what, opcode, result) in [
                (Mul, "Multiplies", 3, src0 * src1),
                (Add, "Adds", 4, src0 + src1),
                (Sub, "Subtracts `src1` from `src0`", 5, src0 - src1),
                (Subrev, "Subtracts `src0` from `src1`", 6, src1 - src0),
                (MulDx9Zero, "Multiplies, with zero times anything giving zero", 7, zero_wins(src0, src1, mul)),
            ] {
                /// {what}.
                #[instruction(opcode = $opcode, semantics = $result)]
                pub struct VDual $Op F32 { ..Signed<f32> }
            }

            for (Op, op, which, opcode) in [(Max, max, "greater", 10), (Min, min, "lesser", 11)] {
                /// The {which} value, or the one that is not a quiet NaN.
                #[instruction(opcode = $opcode, called("v_dual_{op}_num_f32" = gfx12..), semantics = $op(src0, src1))]
                pub struct VDual $Op F32 { ..Signed<f32> }
            }
        }

        // LLVM gives the one for bf16 the long layout wherever it can, and the same text should give the same bytes.
        for (F, T, encoding, opcode) in [(F16, f16, "VOPD", 12), (Bf16, bf16, "VOPD_LONG_FIRST", 13)] {
            /// Adds the dot product of two pairs of `{T}` to the result's register.
            #[instruction(encoding = $encoding, opcode = $opcode, semantics = dot2(src0, src1, src2))]
            pub struct VDualDot2accF32 $F { ..Accumulating<[$T; 2]> }
        }

        for (F, T, opcode) in [(F32, f32, VOPD3(19)), (F64, f64, VOPD3_X(32))] {
            /// `src0 * src1 + src2`, rounded once.
            #[instruction(encoding = "VOPD3", opcode(gfx1250_insts = $opcode), semantics = fma(src0, src1, src2))]
            pub struct VDualFma $F { ..Signed<$T>, pub src2: Neg<Vgpr<$T>> }
        }

        for (Op, what, opcode, op) in [
            (Add, "Adds", 33, add),
            (Mul, "Multiplies", 34, mul),
            (MaxNum, "The greater value, or the one that is not a NaN", 35, max),
            (MinNum, "The lesser value, or the one that is not a NaN", 36, min),
        ] {
            /// {what}, as the first of a pair.
            #[instruction(encoding = "VOPD3_X", opcode = $opcode, semantics = $op(src0, src1))]
            pub struct VDual $Op F64 { ..Signed<f64> }
        }
    }

    group(predicate = wavefrontsize32) {
        /// Copies a word.
        #[instruction(encoding = "VOPD", opcode = 8, semantics = src0)]
        pub struct VDualMovB32 { ..Unary<u32> }
        /// `src1` in the lanes that the mask marks, and `src0` in the others. Without a mask, VCC decides.
        #[instruction(encoding = "VOPD", opcode = 9, semantics = if mask { src1 } else { src0 })]
        pub struct VDualCndmaskB32 { ..Signed<u32>, #[modifiers] pub mask: DualMask }

        for (Op, formula, T, since, opcode, result) in [
            (AddNcU32, "`src0 + src1`", u32, gfx11, 16, add(src0, src1)),
            (LshlrevB32, "`src1 << src0`", u32, gfx11, 17, shl(src1, src0)),
            (SubNcU32, "`src0 - src1`", u32, gfx1250_insts, 20, sub(src0, src1)),
            (LshrrevB32, "`src1 >> src0`, filled with zeros", u32, gfx1250_insts, 21, shr(src1, src0)),
            (AshrrevI32, "`src1 >> src0`, filled with the sign", i32, gfx1250_insts, 22, shr(src1, src0)),
        ] {
            /// {formula}. In a short pair it must be the second.
            #[instruction(encoding = "VOPD_HIGH", opcode($since = $opcode), semantics = $result)]
            pub struct VDual $Op { ..Binary<$T> }
        }

        /// `src0 & src1`, as the second of a pair.
        #[instruction(encoding = "VOPD_Y", opcode(gfx11 = 18, gfx1250_insts = none), semantics = src0 & src1)]
        pub struct VDualAndB32 { ..Binary<u32> }
        /// Any bitwise function of two words and zero, as the second of a pair.
        #[instruction(encoding = "VOPD3_Y", opcode = 18, semantics = truth_table(bitop3, src0, src1, 0))]
        pub struct VDualBitop2B32 { ..Binary<u32>, #[modifiers] pub bitop3: TruthTable }

        for (Op, op, which, opcode) in [(Max, max, "greater", 23), (Min, min, "lesser", 24)] {
            /// The {which} value, as the second of a pair.
            #[instruction(encoding = "VOPD_SECOND", opcode(gfx1250_insts = $opcode), semantics = $op(src0, src1))]
            pub struct VDual $Op I32 { ..Binary<i32> }
        }
    }
}
