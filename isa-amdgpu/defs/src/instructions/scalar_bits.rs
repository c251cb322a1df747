//! Scalar logic, shifts and bit fields, and the logic on the mask of active lanes.

use crate::prelude::*;

declare! {
    shape Unary<D, S = D> { #[def] pub sdst: Sgpr<D>, pub src0: ScalarSrc<S> }
    shape Binary<D, A = D, B = A> { ..Unary<D, A>, pub src1: ScalarSrc<B> }

    for (B, U, I, b, T, Signed, wide, counts) in [
        (B32, U32, I32, "b32", u32, i32, 0, select = ctpop(src0)), (B64, U64, I64, "b64", u64, i64, 1, {}),
    ] {
        // Each of these sets SCC to whether its result is nonzero.
        group(encoding = "SOP2", defs(SCC)) {
            for (Op, formula, old, new, keys) in [
                (And, {src0 & src1}, 14, 22, select = and(src0, src1)),
                (Or, {src0 | src1}, 16, 24, select = or(src0, src1)),
                (Xor, {src0 ^ src1}, 18, 26, select = xor(src0, src1)),
                (AndNot1, {src0 & !src1}, 20, 34, {formerly("s_andn2_{b}" = ..gfx11), select = and(src0, xor(src1, -1))}),
                (OrNot1, {src0 | !src1}, 22, 36, {formerly("s_orn2_{b}" = ..gfx11), select = or(src0, xor(src1, -1))}),
                (Nand, {!(src0 & src1)}, 24, 28, {}), (Nor, {!(src0 | src1)}, 26, 30, {}),
                (Xnor, {!(src0 ^ src1)}, 28, 32, {}),
            ] {
                /// `{formula}`. SCC tells whether the result is nonzero.
                #[instruction(
                    opcode(gfx6 = $old + $wide, gfx8 = $old - 2 + $wide, gfx10 = $old + $wide, gfx11 = $new + $wide),
                    $keys, semantics = nonzero($formula),
                )]
                pub struct S $Op $B { ..Binary<$T> }
            }

            /// Shifts left.
            #[instruction(
                opcode(gfx6 = 30 + $wide, gfx8 = 28 + $wide, gfx10 = 30 + $wide, gfx11 = 8 + $wide),
                select = shl(src0, src1), semantics = nonzero(shl(src0, src1)),
            )]
            pub struct SLshl $B { ..Binary<$T, $T, u32> }
            /// Shifts right, filling with zeros.
            #[instruction(
                opcode(gfx6 = 32 + $wide, gfx8 = 30 + $wide, gfx10 = 32 + $wide, gfx11 = 10 + $wide),
                select = lshr(src0, src1), semantics = nonzero(shr(src0, src1)),
            )]
            pub struct SLshr $B { ..Binary<$T, $T, u32> }
            /// Shifts right, filling with the sign.
            #[instruction(
                opcode(gfx6 = 34 + $wide, gfx8 = 32 + $wide, gfx10 = 34 + $wide, gfx11 = 12 + $wide),
                select = ashr(src0, src1), semantics = nonzero(shr(src0, src1)),
            )]
            pub struct SAshr $I { ..Binary<$Signed, $Signed, u32> }
            /// Extracts a bit field. `src1` has its first bit in the lower half, and its width in the upper.
            #[instruction(
                opcode(gfx6 = 39 + 2 * $wide, gfx8 = 37 + 2 * $wide, gfx10 = 39 + 2 * $wide, gfx11 = 38 + 2 * $wide),
                semantics = nonzero(packed_field(src0, src1)),
            )]
            pub struct SBfe $U { ..Binary<$T, $T, u32> }
            /// Extracts and sign-extends a bit field. `src1` has its first bit in the lower half, its width above.
            #[instruction(
                opcode(gfx6 = 40 + 2 * $wide, gfx8 = 38 + 2 * $wide, gfx10 = 40 + 2 * $wide, gfx11 = 39 + 2 * $wide),
                semantics = nonzero(packed_field(src0, src1)),
            )]
            pub struct SBfe $I { ..Binary<$Signed, $Signed, u32> }
        }

        /// A mask of `src0` ones, shifted left by `src1`.
        #[instruction(
            encoding = "SOP2", opcode(gfx6 = 36 + $wide, gfx8 = 34 + $wide, gfx10 = 36 + $wide, gfx11 = 42 + $wide),
            semantics = bit_mask::<$T>(src0, src1),
        )]
        pub struct SBfm $B { ..Binary<$T, u32> }

        group(encoding = "SOP1") {
            /// Reverses the order of the bits.
            #[instruction(
                opcode(gfx6 = 11 + $wide, gfx8 = 8 + $wide, gfx10 = 11 + $wide, gfx11 = 4 + $wide),
                select = bit_reverse(src0), semantics = src0.reverse_bits(),
            )]
            pub struct SBrev $B { ..Unary<$T> }
            /// Counts the ones below the lowest zero; -1 if there is no zero.
            #[instruction(opcode(gfx6 = 17 + $wide, gfx8 = 14 + $wide, gfx10 = 17 + $wide, gfx11 = none),
                semantics = trailing_zeros(!src0))]
            pub struct SFf0I32 $B { ..Unary<i32, $T> }
            /// Counts the zeros below the lowest one; -1 if there is no one.
            #[instruction(
                opcode(gfx6 = 19 + $wide, gfx8 = 16 + $wide, gfx10 = 19 + $wide, gfx11 = 8 + $wide),
                formerly("s_ff1_i32_{b}" = ..gfx11), semantics = trailing_zeros(src0),
                select = opsmith::trailing_zeros(src0),
            )]
            pub struct SCtzI32 $B { ..Unary<i32, $T> }
            /// Counts the zeros above the highest one; -1 if there is no one.
            #[instruction(
                opcode(gfx6 = 21 + $wide, gfx8 = 18 + $wide, gfx10 = 21 + $wide, gfx11 = 10 + $wide),
                formerly("s_flbit_i32_{b}" = ..gfx11), semantics = leading_zeros(src0),
                select = opsmith::leading_zeros(src0),
            )]
            pub struct SClzI32 $U { ..Unary<i32, $T> }
            /// Gives each group of four bits one bit of the result, which is set if any of them is.
            #[instruction(
                opcode(gfx6 = 44 + $wide, gfx8 = 40 + $wide, gfx10 = 44 + $wide, gfx11 = 26 + $wide), defs(SCC),
                semantics = nonzero(from_bits::<$T>(|number| any_in_quad(src0, number))),
            )]
            pub struct SQuadmask $B { ..Unary<$T> }
            /// Sets all of each group of four bits in which any is set.
            #[instruction(opcode(gfx6 = 9 + $wide, gfx8 = 6 + $wide, gfx10 = 9 + $wide, gfx11 = 28 + $wide), defs(SCC),
                semantics = nonzero(from_bits::<$T>(|number| any_in_quad(src0, number / 4))))]
            pub struct SWqm $B { ..Unary<$T> }
            /// Inverts every bit.
            #[instruction(opcode(gfx6 = 7 + $wide, gfx8 = 4 + $wide, gfx10 = 7 + $wide, gfx11 = 30 + $wide), defs(SCC),
                semantics = nonzero(!src0))]
            pub struct SNot $B { ..Unary<$T> }
        }

        for (N, place, count, select) in [(0, $wide, count_zeros, {}), (1, 2 + $wide, count_ones, {$counts})] {
            /// Sets the bit with the number `src0` to {N}.
            #[instruction(
                encoding = "SOP1", opcode(gfx6 = 27 + $place, gfx8 = 24 + $place, gfx10 = 27 + $place, gfx11 = 16 + $place),
                semantics = with_field(old, src0 % $T::BITS, 1, $N),
            )]
            pub struct SBitset $N $B { ..Unary<$T, u32>, #[tied(sdst)] pub old: Sgpr<$T> }
            /// Counts the bits that are {N}.
            #[instruction(
                encoding = "SOP1", opcode(gfx6 = 13 + $place, gfx8 = 10 + $place, gfx10 = 13 + $place, gfx11 = 22 + $place),
                defs(SCC), $select, semantics = nonzero(src0.$count()),
            )]
            pub struct SBcnt $N I32 $B { ..Unary<i32, $T> }
            /// Sets SCC to whether the bit with the number `src1` is {N}.
            #[instruction(encoding = "SOPC", opcode = 12 + $N + 2 * $wide, semantics = Scc(shr(src0, src1) & 1 == $N))]
            pub struct SBitcmp $N $B { pub src0: ScalarSrc<$T>, pub src1: ScalarSrc<u32> }
        }
    }

    // The forms for 32 lanes came with gfx10, and have their own range of opcodes there.
    group(encoding = "SOP1", uses(EXEC), defs(EXEC, SCC)) {
        for (Op, formula, old, narrow, new, names) in [
            (And, {src0 & exec}, 36, 60, 32, {}), (Or, {src0 | exec}, 37, 61, 34, {}), (Xor, {src0 ^ exec}, 38, 62, 36, {}),
            (AndNot1, {src0 & !exec}, 39, 63, 48, formerly("s_andn2_saveexec_{b}" = ..gfx11)),
            (OrNot1, {src0 | !exec}, 40, 64, 50, formerly("s_orn2_saveexec_{b}" = ..gfx11)),
            (Nand, {!(src0 & exec)}, 41, 65, 38, {}), (Nor, {!(src0 | exec)}, 42, 66, 40, {}),
            (Xnor, {!(src0 ^ exec)}, 43, 67, 42, {}),
        ] {
            for (B, b, T, opcodes) in [
                (B32, "b32", u32, { gfx10 = $narrow, gfx11 = $new }),
                (B64, "b64", u64, { gfx6 = $old, gfx8 = $old - 4, gfx10 = $old, gfx11 = $new + 1 }),
            ] {
                /// Saves EXEC in `sdst`, and then sets it to `{formula}`. SCC tells whether any lane is left.
                #[instruction(opcode($opcodes), $names, semantics = |exec: $T| masking(exec, $formula))]
                pub struct S $Op Saveexec $B { ..Unary<$T> }
            }
        }

        for (Op, formula, result, place, new, old) in [
            (AndNot0Saveexec, {!src0 & exec}, exec, 0, 44, "andn1_saveexec"),
            (OrNot0Saveexec, {!src0 | exec}, exec, 1, 46, "orn1_saveexec"),
            (AndNot0Wrexec, {!src0 & exec}, $formula, 2, 52, "andn1_wrexec"),
            (AndNot1Wrexec, {src0 & !exec}, $formula, 3, 54, "andn2_wrexec"),
        ] {
            for (B, b, T, opcodes) in [
                (B32, "b32", u32, { gfx10 = 68 + $place, gfx11 = $new }),
                (B64, "b64", u64, { gfx9 = 51 + $place, gfx10 = 55 + $place, gfx11 = $new + 1 }),
            ] {
                /// Sets `sdst` to `{result}`, and EXEC to `{formula}`. SCC tells whether any lane is left.
                #[instruction(opcode($opcodes), formerly("s_{old}_{b}" = ..gfx11),
                    semantics = |exec: $T| masking($result, $formula))]
                pub struct S $Op $B { ..Unary<$T> }
            }
        }
    }

    group(encoding = "SOP1") {
        /// Counts the leading bits that equal the sign; -1 if all do.
        #[instruction(opcode(gfx6 = 23, gfx8 = 20, gfx10 = 23, gfx11 = 12), formerly("s_flbit_i32" = ..gfx11),
            semantics = leading_signs(src0))]
        pub struct SClsI32 { ..Unary<i32> }
        /// Counts the leading bits of a 64-bit value that equal the sign; -1 if all do.
        #[instruction(opcode(gfx6 = 24, gfx8 = 21, gfx10 = 24, gfx11 = 13), formerly("s_flbit_i32_i64" = ..gfx11),
            semantics = leading_signs(src0))]
        pub struct SClsI32I64 { ..Unary<i32, i64> }
        /// Repeats each bit, which doubles the width.
        #[instruction(opcode(gfx9 = 55, gfx10 = 59, gfx11 = 20),
            semantics = from_bits::<u64>(|number| bit(src0, number / 2)))]
        pub struct SBitreplicateB64B32 { ..Unary<u64, u32> }
    }

    for (Halves, first, second, opcode, low, high) in [
        (Ll, 0, 0, gfx9 = 50, src0, src1), (Lh, 0, 1, gfx9 = 51, src0, lshr(src1, 16)),
        (Hh, 1, 1, gfx9 = 52, lshr(src0, 16), lshr(src1, 16)), (Hl, 1, 0, gfx11 = 53, lshr(src0, 16), src1),
    ] {
        /// Packs half {first} of `src0` below half {second} of `src1`. The lower half is half 0.
        #[instruction(encoding = "SOP2", opcode($opcode),
            semantics = |src0: [u16; 2], src1: [u16; 2]| [src0[$first], src1[$second]],
            select = opsmith::pack($low, $high))]
        pub struct SPack $Halves B32B16 { ..Binary<u32> }
    }
}
