//! The instructions of which two can be issued together, in a wave of 32 lanes. `Inst::paired_with` joins them.

use crate::prelude::*;

declare! {
    shape Unary<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T> }
    shape Binary<T> { ..Unary<T>, pub src1: Vgpr<T> }

    group(encoding = "VOPD", predicate = wavefrontsize32) {
        group(uses(MODE)) {
            /// Adds `src0 * src1` to the result's register, rounding once.
            #[instruction(opcode = 0)]
            pub struct VDualFmacF32 { ..Binary<f32>, #[tied(vdst)] pub src2: Vgpr<f32> }
            /// `src0 * src1 + literal`, rounded once.
            #[instruction(opcode = 1)]
            pub struct VDualFmaakF32 { ..Binary<f32>, pub literal: Literal<f32> }
            /// `src0 * literal + src1`, rounded once.
            #[instruction(opcode = 2)]
            pub struct VDualFmamkF32 { ..Unary<f32>, pub literal: Literal<f32>, pub src1: Vgpr<f32> }

            for (Op, what, opcode) in [
                (Mul, "Multiplies", 3),
                (Add, "Adds", 4),
                (Sub, "Subtracts `src1` from `src0`", 5),
                (Subrev, "Subtracts `src0` from `src1`", 6),
                (MulDx9Zero, "Multiplies, with zero times anything giving zero", 7),
                (Max, "The greater value, or the one that is not a quiet NaN", 10),
                (Min, "The lesser value, or the one that is not a quiet NaN", 11),
            ] {
                /// {what}.
                #[instruction(opcode = $opcode)]
                pub struct VDual $Op F32 { ..Binary<f32> }
            }

            for (F, T, opcode) in [(F16, f16, 12), (Bf16, bf16, 13)] {
                /// Adds the dot product of two pairs of `{T}` to the result's register.
                #[instruction(opcode = $opcode)]
                pub struct VDualDot2accF32 $F { ..Binary<[$T; 2]>, #[def] pub vdst: Vgpr<f32>, #[tied(vdst)] pub src2: Vgpr<f32> }
            }
        }

        /// Copies a word.
        #[instruction(opcode = 8)]
        pub struct VDualMovB32 { ..Unary<u32> }
        /// `src1` in the lanes that VCC marks, and `src0` in the others.
        #[instruction(opcode = 9, uses(VCC))]
        pub struct VDualCndmaskB32 { ..Binary<u32> }

        for (Op, formula, opcode) in [(AddNcU32, "src0 + src1", 16), (LshlrevB32, "src1 << src0", 17), (AndB32, "src0 & src1", 18)] {
            /// `{formula}`, as the second of a pair.
            #[instruction(encoding = "VOPD_Y", opcode = $opcode)]
            pub struct VDual $Op { ..Binary<u32> }
        }
    }
}
