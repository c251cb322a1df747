//! Scalar logic, shifts and bit fields, and the logic on the mask of active lanes.

use crate::prelude::*;

declare! {
    shape Unary<D, S = D> { #[def] pub sdst: Sgpr<D>, pub src0: ScalarSrc<S> }
    shape Binary<D, A = D, B = A> { ..Unary<D, A>, pub src1: ScalarSrc<B> }

    for (B, U, I, b, T, Signed, wide) in [(B32, U32, I32, "b32", u32, i32, 0), (B64, U64, I64, "b64", u64, i64, 1)] {
        // Each of these sets SCC to whether its result is nonzero.
        group(encoding = "SOP2", defs(SCC)) {
            for (Op, formula, opcode, keys) in [
                (And, "src0 & src1", 22, select = and(src0, src1)), (Or, "src0 | src1", 24, select = or(src0, src1)),
                (Xor, "src0 ^ src1", 26, select = xor(src0, src1)),
                (Nand, "!(src0 & src1)", 28, {}), (Nor, "!(src0 | src1)", 30, {}), (Xnor, "!(src0 ^ src1)", 32, {}),
                (AndNot1, "src0 & !src1", 34, aliases("s_andn2_{b}")), (OrNot1, "src0 | !src1", 36, aliases("s_orn2_{b}")),
            ] {
                /// `{formula}`. SCC tells whether the result is nonzero.
                #[instruction(opcode = $opcode + $wide, $keys)]
                pub struct S $Op $B { ..Binary<$T> }
            }

            /// Shifts left.
            #[instruction(opcode = 8 + $wide, select = shl(src0, src1 as $Signed))]
            pub struct SLshl $B { ..Binary<$T, $T, u32> }
            /// Shifts right, filling with zeros.
            #[instruction(opcode = 10 + $wide, select = lshr(src0, src1 as $Signed))]
            pub struct SLshr $B { ..Binary<$T, $T, u32> }
            /// Shifts right, filling with the sign.
            #[instruction(opcode = 12 + $wide, select = ashr(src0, src1 as $Signed))]
            pub struct SAshr $I { ..Binary<$Signed, $Signed, u32> }
            /// Extracts a bit field. `src1` has its first bit in the lower half, and its width in the upper.
            #[instruction(opcode = 38 + 2 * $wide)]
            pub struct SBfe $U { ..Binary<$T, $T, u32> }
            /// Extracts a bit field and sign-extends it. `src1` has its first bit in the lower half, its width in the upper.
            #[instruction(opcode = 39 + 2 * $wide)]
            pub struct SBfe $I { ..Binary<$Signed, $Signed, u32> }
        }

        /// A mask of `src0` ones, shifted left by `src1`.
        #[instruction(encoding = "SOP2", opcode = 42 + $wide)]
        pub struct SBfm $B { ..Binary<$T, u32> }

        group(encoding = "SOP1") {
            /// Reverses the order of the bits.
            #[instruction(opcode = 4 + $wide, select = bit_reverse(src0))]
            pub struct SBrev $B { ..Unary<$T> }
            /// Counts the zeros below the lowest one; -1 if there is no one.
            #[instruction(opcode = 8 + $wide, aliases("s_ff1_i32_{b}"))]
            pub struct SCtzI32 $B { ..Unary<i32, $T> }
            /// Counts the zeros above the highest one; -1 if there is no one.
            #[instruction(opcode = 10 + $wide, aliases("s_flbit_i32_{b}"))]
            pub struct SClzI32 $U { ..Unary<i32, $T> }
            /// Gives each group of four bits one bit of the result, which is set if any of them is.
            #[instruction(opcode = 26 + $wide, defs(SCC))]
            pub struct SQuadmask $B { ..Unary<$T> }
            /// Sets all of each group of four bits in which any is set.
            #[instruction(opcode = 28 + $wide, defs(SCC))]
            pub struct SWqm $B { ..Unary<$T> }
            /// Inverts every bit.
            #[instruction(opcode = 30 + $wide, defs(SCC))]
            pub struct SNot $B { ..Unary<$T> }
        }

        for (N, select) in [(0, {}), (1, select = ctpop(src0))] {
            /// Sets the bit with the number `src0` to {N}.
            #[instruction(encoding = "SOP1", opcode = 16 + 2 * $N + $wide)]
            pub struct SBitset $N $B { ..Unary<$T, u32>, #[tied(sdst)] pub old: Sgpr<$T> }
            /// Counts the bits that are {N}.
            #[instruction(encoding = "SOP1", opcode = 22 + 2 * $N + $wide, defs(SCC), $select)]
            pub struct SBcnt $N I32 $B { ..Unary<i32, $T> }
            /// Sets SCC to whether the bit with the number `src1` is {N}.
            #[instruction(encoding = "SOPC", opcode = 12 + $N + 2 * $wide)]
            pub struct SBitcmp $N $B { pub src0: ScalarSrc<$T>, pub src1: ScalarSrc<u32> }
        }

        group(encoding = "SOP1", uses(EXEC), defs(EXEC, SCC)) {
            for (Op, formula, opcode, names) in [
                (And, "src0 & EXEC", 32, {}), (Or, "src0 | EXEC", 34, {}), (Xor, "src0 ^ EXEC", 36, {}),
                (Nand, "!(src0 & EXEC)", 38, {}), (Nor, "!(src0 | EXEC)", 40, {}), (Xnor, "!(src0 ^ EXEC)", 42, {}),
                (AndNot0, "!src0 & EXEC", 44, aliases("s_andn1_saveexec_{b}")),
                (OrNot0, "!src0 | EXEC", 46, aliases("s_orn1_saveexec_{b}")),
                (AndNot1, "src0 & !EXEC", 48, aliases("s_andn2_saveexec_{b}")),
                (OrNot1, "src0 | !EXEC", 50, aliases("s_orn2_saveexec_{b}")),
            ] {
                /// Saves EXEC in `sdst`, and then sets it to `{formula}`. SCC tells whether any lane is left.
                #[instruction(opcode = $opcode + $wide, $names)]
                pub struct S $Op Saveexec $B { ..Unary<$T> }
            }

            for (Op, formula, opcode, old) in [(AndNot0, "!src0 & EXEC", 52, "andn1"), (AndNot1, "src0 & !EXEC", 54, "andn2")] {
                /// Sets both EXEC and `sdst` to `{formula}`. SCC tells whether any lane is left.
                #[instruction(opcode = $opcode + $wide, aliases("s_{old}_wrexec_{b}"))]
                pub struct S $Op Wrexec $B { ..Unary<$T> }
            }
        }
    }

    group(encoding = "SOP1") {
        /// Counts the leading bits that equal the sign; -1 if all do.
        #[instruction(opcode = 12, aliases("s_flbit_i32"))]
        pub struct SClsI32 { ..Unary<i32> }
        /// Counts the leading bits of a 64-bit value that equal the sign; -1 if all do.
        #[instruction(opcode = 13, aliases("s_flbit_i32_i64"))]
        pub struct SClsI32I64 { ..Unary<i32, i64> }
        /// Repeats each bit, which doubles the width.
        #[instruction(opcode = 20)]
        pub struct SBitreplicateB64B32 { ..Unary<u64, u32> }
    }

    for (Halves, first, second, opcode) in [
        (Ll, "lower", "lower", 50), (Lh, "lower", "upper", 51), (Hh, "upper", "upper", 52), (Hl, "upper", "lower", 53),
    ] {
        /// Packs the {first} half of `src0` below the {second} half of `src1`.
        #[instruction(encoding = "SOP2", opcode = $opcode)]
        pub struct SPack $Halves B32B16 { ..Binary<u32> }
    }
}
