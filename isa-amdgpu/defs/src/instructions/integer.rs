//! Vector arithmetic and logic on integers.

use crate::prelude::*;

declare! {
    shape Sources1<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T> }
    shape Sources2<T> { ..Sources1<T>, pub src1: Src<T> }
    shape Sources3<T> { ..Sources2<T>, pub src2: Src<T> }
    shape WithCarry<D, S = D> { #[def] pub vdst: Vgpr<D>, #[def] pub sdst: MaskOut, pub src0: Src<S>, pub src1: Src<S> }

    shape Word { #[modifiers] pub dpp: Dpp }
    shape Saturating { #[modifiers] pub clamp: Clamp, pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }
    shape SaturatingHalf { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub dpp: Dpp }

    // Sums and differences.
    for (Op, formula, old, step, keys) in [
        (Add, "src0 + src1", "add", 0,
            {commutes, select = add(src0, src1), select = ptr_add(src0, src1), select = uadd_sat(src0, src1).with(clamp = 1)}),
        (Sub, "src0 - src1", "sub", 1, {select = sub(src0, src1), select = usub_sat(src0, src1).with(clamp = 1)}),
        (Subrev, "src1 - src0", "subrev", 2, {}),
    ] {
        /// `{formula}`, without a carry.
        #[instruction(encoding = "VOP2", opcode = 37 + $step, aliases("v_{old}_u32"), $keys)]
        pub struct V $Op NcU32 { ..Sources2<u32>, ..Saturating }
        /// `{formula}`, with each lane's carry or borrow in `sdst`.
        #[instruction(encoding = "VOP3SD", opcode = 768 + $step)]
        pub struct V $Op CoU32 { ..WithCarry<u32>, ..Saturating }
        /// `{formula}`, taking a carry or borrow from `mask` and leaving one in `sdst`.
        #[instruction(encoding = "VOP2_CARRY", opcode = 32 + $step)]
        pub struct V $Op CoCiU32 { ..WithCarry<u32>, pub mask: MaskIn, ..Saturating }
    }

    group(encoding = "VOP3") {
        for (Op, formula, old, i32, i16, u16, saturated) in [
            (Add, "src0 + src1", "add", 806, 781, 771, sadd_sat), (Sub, "src0 - src1", "sub", 805, 782, 772, ssub_sat),
        ] {
            /// `{formula}`, which `clamp` saturates as a signed value.
            #[instruction(opcode = $i32, aliases("v_{old}_i32"), select = $saturated(src0, src1).with(clamp = 1))]
            pub struct V $Op NcI32 { ..Sources2<i32>, ..Saturating }
            /// `{formula}`, which `clamp` saturates as a signed value.
            #[instruction(opcode = $i16)]
            pub struct V $Op NcI16 { ..Sources2<i16>, ..SaturatingHalf }
            /// `{formula}`, which `clamp` saturates as an unsigned value.
            #[instruction(opcode = $u16)]
            pub struct V $Op NcU16 { ..Sources2<u16>, ..SaturatingHalf }
        }

        for (Op, formula, opcode, pattern) in [
            (Add3U32, "src0 + src1 + src2", 597, add(add(src0, src1), src2)),
            (XadU32, "(src0 ^ src1) + src2", 581, add(xor(src0, src1), src2)),
            (LshlAddU32, "(src0 << src1) + src2", 582, add(shl(src0, src1), src2)),
            (AddLshlU32, "(src0 + src1) << src2", 583, shl(add(src0, src1), src2)),
            (LshlOrB32, "src0 << src1 | src2", 598, or(shl(src0, src1), src2)),
            (AndOrB32, "src0 & src1 | src2", 599, or(and(src0, src1), src2)),
            (Or3B32, "src0 | src1 | src2", 600, or(or(src0, src1), src2)),
            (Xor3B32, "src0 ^ src1 ^ src2", 576, xor(xor(src0, src1), src2)),
            (BfiB32, "src0 & src1 | !src0 & src2", 530, xor(and(xor(src1, src2), src0), src2)),
        ] {
            /// `{formula}`.
            #[instruction(opcode = $opcode, select = $pattern)]
            pub struct V $Op { ..Sources3<u32>, ..Word }
        }
    }

    // Products, minima and maxima, for signed and unsigned values.
    for (I16, I24, I32, I64, Short, T, Long, unsigned, min, max) in [
        (I16, I24, I32, I64, i16, i32, i64, 0, smin, smax), (U16, U24, U32, U64, u16, u32, u64, 1, umin, umax),
    ] {
        group(encoding = "VOP2") {
            /// The lower word of the product of the lowest 24 bits of each source.
            #[instruction(opcode = 9 + 2 * $unsigned)]
            pub struct VMul $I32 $I24 { ..Sources2<$T>, ..Saturating }
            /// The upper word of the product of the lowest 24 bits of each source.
            #[instruction(opcode = 10 + 2 * $unsigned)]
            pub struct VMulHi $I32 $I24 { ..Sources2<$T>, ..Word }
            /// The lesser value.
            #[instruction(opcode = 17 + 2 * $unsigned, commutes, select = $min(src0, src1))]
            pub struct VMin $I32 { ..Sources2<$T>, ..Word }
            /// The greater value.
            #[instruction(opcode = 18 + 2 * $unsigned, commutes, select = $max(src0, src1))]
            pub struct VMax $I32 { ..Sources2<$T>, ..Word }
        }

        group(encoding = "VOP3") {
            /// The upper word of the product.
            #[instruction(opcode = 814 - $unsigned)]
            pub struct VMulHi $I32 { ..Sources2<$T> }
            /// Multiplies the lowest 24 bits of `src0` and `src1`, and adds `src2`.
            #[instruction(opcode = 522 + $unsigned)]
            pub struct VMad $I32 $I24 { ..Sources3<$T>, ..Saturating }
            /// `src0 * src1 + src2`.
            #[instruction(opcode = 595 - 18 * $unsigned)]
            pub struct VMad $I16 { ..Sources3<$Short>, ..SaturatingHalf }
            /// Multiplies two 16-bit values, and adds a 32-bit one.
            #[instruction(opcode = 602 - $unsigned)]
            pub struct VMad $I32 $I16 { ..Sources3<$T>, pub src0: Src<$Short>, pub src1: Src<$Short>, ..SaturatingHalf }
            /// Multiplies two 32-bit values and adds a 64-bit one, with each lane's overflow in `sdst`.
            #[instruction(encoding = "VOP3SD", opcode = 767 - $unsigned)]
            pub struct VMad $I64 $I32 {
                ..WithCarry<$Long, $T>, #[def(early_clobber)] pub vdst: Vgpr<$Long>, pub src2: Src<$Long>,
                #[modifiers] pub clamp: Clamp,
            }

            /// The greater value.
            #[instruction(opcode = 778 - $unsigned)]
            pub struct VMax $I16 { ..Sources2<$Short>, ..Half }
            /// The lesser value.
            #[instruction(opcode = 780 - $unsigned)]
            pub struct VMin $I16 { ..Sources2<$Short>, ..Half }

            for (Op, which, step) in [(Min3, "least", 0), (Max3, "greatest", 3), (Med3, "middle one", 6)] {
                /// The {which} of three values.
                #[instruction(opcode = 538 + $step + $unsigned)]
                pub struct V $Op $I32 { ..Sources3<$T>, ..Word }
                /// The {which} of three values.
                #[instruction(opcode = 586 + $step + $unsigned)]
                pub struct V $Op $I16 { ..Sources3<$Short>, ..SaturatingHalf }
            }
            /// `min(max(src0, src1), src2)`.
            #[instruction(opcode = 612 - 2 * $unsigned)]
            pub struct VMaxmin $I32 { ..Sources3<$T>, ..Word }
            /// `max(min(src0, src1), src2)`.
            #[instruction(opcode = 613 - 2 * $unsigned)]
            pub struct VMinmax $I32 { ..Sources3<$T>, ..Word }

            /// Extracts `src2` bits from the bit `src1` on, and extends them.
            #[instruction(opcode = 529 - $unsigned)]
            pub struct VBfe $I32 { ..Sources3<$T>, ..Word }
        }
    }

    /// The lower word of the product.
    #[instruction(encoding = "VOP3", opcode = 812, select = mul(src0, src1))]
    pub struct VMulLoU32 { ..Sources2<u32> }
    /// The lower half of the product.
    #[instruction(encoding = "VOP3", opcode = 773)]
    pub struct VMulLoU16 { ..Sources2<u16>, ..Half }

    // Logic and shifts.
    for (Op, formula, step, op) in [(And, "src0 & src1", 0, and), (Or, "src0 | src1", 1, or), (Xor, "src0 ^ src1", 2, xor)] {
        /// `{formula}`.
        #[instruction(encoding = "VOP2", opcode = 27 + $step, commutes, select = $op(src0, src1))]
        pub struct V $Op B32 { ..Sources2<u32>, ..Word }
        /// `{formula}`.
        #[instruction(encoding = "VOP3", opcode = 866 + $step)]
        pub struct V $Op B16 { ..Sources2<u16>, ..Half }
    }
    /// `!(src0 ^ src1)`.
    #[instruction(encoding = "VOP2", predicate = dl_insts, opcode = 30)]
    pub struct VXnorB32 { ..Sources2<u32>, ..Word }

    for (Op, how, Short, T, Long, step, op) in [
        (LshlrevB, "left", u16, u32, u64, 0, shl),
        (LshrrevB, "right, filling with zeros,", u16, u32, u64, 1, lshr),
        (AshrrevI, "right, filling with the sign,", i16, i32, i64, 2, ashr),
    ] {
        /// Shifts `src1` {how} by `src0`.
        #[instruction(encoding = "VOP3", opcode = 824 + $step)]
        pub struct V $Op 16 { ..Sources2<$Short>, ..Half }
        /// Shifts `src1` {how} by `src0`.
        #[instruction(encoding = "VOP2", opcode = 24 + $step, select = $op(src1, src0))]
        pub struct V $Op 32 { ..Sources2<$T>, ..Word }
        /// Shifts `src1` {how} by `src0`.
        #[instruction(encoding = "VOP3", opcode = 828 + $step, rules(narrow_constant_bus), select = $op(src1, src0 as i64))]
        pub struct V $Op 64 { ..Sources2<$Long>, pub src0: Src<u32> }
    }

    group(encoding = "VOP1") {
        /// Inverts every bit.
        #[instruction(opcode = 55)]
        pub struct VNotB32 { ..Sources1<u32>, ..Word }
        /// Inverts every bit.
        #[instruction(opcode = 105)]
        pub struct VNotB16 { ..Sources1<u16>, ..Half }
        /// Reverses the order of the bits.
        #[instruction(opcode = 56, select = bit_reverse(src0))]
        pub struct VBfrevB32 { ..Sources1<u32>, ..Word }
        /// Counts the zeros above the highest one; -1 if there is no one.
        #[instruction(opcode = 57, aliases("v_ffbh_u32"))]
        pub struct VClzI32U32 { ..Sources1<u32>, ..Word }
        /// Counts the zeros below the lowest one; -1 if there is no one.
        #[instruction(opcode = 58, aliases("v_ffbl_b32"))]
        pub struct VCtzI32B32 { ..Sources1<u32>, ..Word }
        /// Counts the leading bits that equal the sign; -1 if all do.
        #[instruction(opcode = 59, aliases("v_ffbh_i32"))]
        pub struct VClsI32 { ..Sources1<i32>, ..Word }
    }

    group(encoding = "VOP3") {
        /// A mask of `src0` ones, shifted left by `src1`.
        #[instruction(opcode = 797)]
        pub struct VBfmB32 { ..Sources2<u32>, ..Word }
        /// Counts the ones in `src0`, and adds `src1`.
        #[instruction(opcode = 798, select = ctpop(src0).with(src1 = 0))]
        pub struct VBcntU32B32 { ..Sources2<u32>, ..Word }

        for (Lanes, which, opcode) in [(Lo, "first", 799), (Hi, "second", 800)] {
            /// Counts the ones that `src0`, a mask of the {which} 32 lanes, has below this lane, and adds `src1`.
            #[instruction(opcode = $opcode)]
            pub struct VMbcnt $Lanes U32B32 { ..Sources2<u32>, ..Word }
        }
        for (unit, opcode, select) in [(bit, 534, select = fshr(src0, src1, src2 as i32)), (byte, 535, {})] {
            /// The lower word of `src0:src1`, shifted right by `src2` {unit}s.
            #[instruction(opcode = $opcode, $select)]
            pub struct VAlign $unit B32 { ..Sources3<u32>, pub src2: Src<u16>, ..SaturatingHalf }
        }
        /// Builds a word from the bytes of `src0:src1` that the bytes of `src2` select.
        #[instruction(opcode = 580, select = bswap(src1).with(src0 = 0, src2 = 0x0001_0203))]
        pub struct VPermB32 { ..Sources3<u32>, ..Word }

        // Pixels as packed bytes.
        /// Averages each pair of bytes, rounding up where that byte of `src2` is odd.
        #[instruction(predicate = lerp_inst, opcode = 533)]
        pub struct VLerpU8 { ..Sources3<u32>, ..Word }

        for (Op, what, opcode) in [
            (SadU8, "four bytes", 546), (SadHiU8, "four bytes, shifted into the upper half,", 547),
            (SadU16, "two halves", 548), (SadU32, "one word", 549), (MsadU8, "the bytes that are not zero in `src1`", 569),
        ] {
            /// Adds the absolute differences of {what} to `src2`.
            #[instruction(predicate = sad_insts, opcode = $opcode)]
            pub struct V $Op { ..Sources3<u32>, ..Saturating }
        }
        for (Op, how, T, Sums, opcode) in [
            (QsadPkU16U8, "as 16-bit values", u64, Src, 570),
            (MqsadPkU16U8, "as 16-bit values that skip the zero bytes of `src1`", u64, Src, 571),
            (MqsadU32U8, "as 32-bit values that skip the zero bytes of `src1`", [u32; 4], Vgpr, 573),
        ] {
            /// Slides `src1` along `src0` a byte at a time, and adds four sums of absolute differences to `src2`, {how}.
            #[instruction(predicate = qsad_insts, opcode = $opcode)]
            pub struct V $Op {
                #[def(early_clobber)] pub vdst: Vgpr<$T>, pub src0: Src<u64>, pub src1: Src<u32>, pub src2: $Sums<$T>,
                #[modifiers] pub clamp: Clamp,
            }
        }
    }
}
