//! Vector arithmetic on integers.

use crate::prelude::*;

declare! {
    shape Sources2<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T>, pub src1: Src<T> }
    shape Sources3<T> { ..Sources2<T>, pub src2: Src<T> }
    shape WithCarry<D, S = D> { #[def] pub vdst: Vgpr<D>, #[def] pub sdst: MaskOut, pub src0: Src<S>, pub src1: Src<S> }

    shape Clamped { #[modifiers] #[only(gfx8..)] pub clamp: Clamp }
    shape Saturating { ..Clamped, pub dpp: Dpp }
    shape SaturatingHalf { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub dpp: Dpp }
    shape Parts { #[modifiers] pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }

    // Sums and differences. The plain name has meant the one with a carry, and then the one without.
    for (Op, op, with_carry, formula, plain, carried, sources, step, co10, order, keys, carrying) in [
        (Add, "add", "addc", "src0 + src1", sum, carried_sum, {src0, src1}, 0, 783, {},
            {commutes, select = add(src0, src1), select = ptr_add(src0, src1), select = uadd_sat(src0, src1).with(clamp = 1)},
            {commutes, select = add(src0, src1).on(..gfx9), select = ptr_add(src0, src1).on(..gfx9)}),
        (Sub, "sub", "subb", "src0 - src1", difference, carried_difference, {src0, src1}, 1, 784, {},
            {select = sub(src0, src1), select = usub_sat(src0, src1).with(clamp = 1)}, {select = sub(src0, src1).on(..gfx9)}),
        (Subrev, "subrev", "subbrev", "src1 - src0", difference, carried_difference, {src1, src0}, 2, 793, no_lds_direct,
            select = sub(src1, src0), {}),
    ] {
        group(rules($order)) {
            /// `{formula}`, without a carry.
            #[instruction(encoding = "VOP2", opcode(gfx9 = 52 + $step, gfx10 = 37 + $step), called("v_{op}_u32" = gfx9),
                aliases("v_{op}_u32" = gfx11..), semantics = $plain($sources, clamp), $keys)]
            pub struct V $Op NcU32 { ..Sources2<u32>, ..Saturating, pub sdwa: Sdwa }
            /// `{formula}`, with each lane's carry or borrow in `sdst`.
            #[instruction(encoding = "VOP2_CARRY", called("v_{op}_i32" = ..gfx8, "v_{op}_u32" = gfx8),
                aliases("v_{op}_co_u32" = not(gfx8)), rules(named_mask = ..gfx9),
                opcode(gfx6 = 37 + $step, gfx8 = 25 + $step, gfx10 = VOP3SD($co10), gfx11 = VOP3SD(768 + $step)),
                semantics = $carried($sources, false, clamp), $carrying)]
            pub struct V $Op CoU32 { ..WithCarry<u32>, ..Saturating, pub sdwa: Sdwa }
            /// `{formula}`, taking a carry or borrow from `mask` and leaving one in `sdst`.
            #[instruction(encoding = "VOP2_CARRY", called("v_{with_carry}_u32" = ..gfx9, "v_{with_carry}_co_u32" = gfx9),
                opcode(gfx6 = 40 + $step, gfx8 = 28 + $step, gfx10 = 40 + $step, gfx11 = 32 + $step),
                semantics = $carried($sources, mask, clamp))]
            pub struct V $Op CoCiU32 { ..WithCarry<u32>, pub mask: MaskIn, ..Saturating, pub sdwa: Sdwa }
        }
    }

    for (Op, op, formula, result, step, signed10, saturated) in [
        (Add, "add", "src0 + src1", sum(src0, src1, clamp), 0, 895, sadd_sat),
        (Sub, "sub", "src0 - src1", difference(src0, src1, clamp), 1, 886, ssub_sat),
    ] {
        /// `{formula}`, which `clamp` saturates as a signed value.
        #[instruction(encoding = "VOP3", opcode(gfx9 = 668 + $step, gfx10 = $signed10, gfx11 = 806 - $step),
            called("v_{op}_i32" = gfx9), aliases("v_{op}_i32" = gfx11..), select = $saturated(src0, src1).with(clamp = 1),
            semantics = $result)]
        pub struct V $Op NcI32 { ..Sources2<i32>, ..Saturating }
        /// `{formula}`, which `clamp` saturates as a signed value.
        #[instruction(encoding = "VOP3", opcode(gfx9 = 670 + $step, gfx10 = 781 + $step), called("v_{op}_i16" = gfx9),
            semantics = $result)]
        pub struct V $Op NcI16 { ..Sources2<i16>, ..SaturatingHalf }
        /// `{formula}`, which `clamp` saturates as an unsigned value.
        #[instruction(opcode(gfx8 = VOP2(38 + $step), gfx10 = VOP3(771 + $step)), called("v_{op}_u16" = ..gfx10),
            semantics = $result)]
        pub struct V $Op NcU16 { ..Sources2<u16>, ..SaturatingHalf, pub sdwa: Sdwa }
        /// `{formula}`, which `clamp` saturates as an unsigned value.
        #[instruction(encoding = "VOP2", opcode(gfx1250_insts = 40 + $step), semantics = $result)]
        pub struct V $Op NcU64 { ..Sources2<u64>, ..Clamped, pub dpp: WideDpp }
    }
    /// `src1 - src0`, which `clamp` saturates as an unsigned value.
    #[instruction(encoding = "VOP2", opcode(gfx8 = 40, gfx10 = none), rules(no_lds_direct),
        semantics = difference(src1, src0, clamp))]
    pub struct VSubrevU16 { ..Sources2<u16>, ..Saturating, pub sdwa: Sdwa }

    // Products.
    for (I, i, Short, T, Long, unsigned, half10, half11, widening10, narrow, high, sign) in [
        (I, "i", i16, i32, i64, 0, 862, 595, 885, i24, smul_high, sext),
        (U, "u", u16, u32, u64, 1, 832, 577, 883, u24, umul_high, !sext),
    ] {
        /// The lower word of the product of the lowest 24 bits of each source.
        #[instruction(encoding = "VOP2", opcode(gfx6 = 9 + 2 * $unsigned, gfx8 = 6 + 2 * $unsigned, gfx10 = 9 + 2 * $unsigned),
            semantics = product_sum(low24(src0), low24(src1), $T::default(), clamp),
            commutes, select = mul(src0, src1).when($narrow))]
        pub struct VMul $I 32 $I 24 { ..Sources2<$T>, ..Saturating, pub sdwa: Sdwa }
        /// The upper word of the product of the lowest 24 bits of each source.
        #[instruction(encoding = "VOP2", opcode(gfx6 = 10 + 2 * $unsigned, gfx8 = 7 + 2 * $unsigned, gfx10 = 10 + 2 * $unsigned),
            semantics = mul_high(low24(src0), low24(src1)), commutes, select = $high(src0, src1).when($narrow))]
        pub struct VMulHi $I 32 $I 24 { ..Sources2<$T>, ..Parts }

        group(encoding = "VOP3") {
            /// The upper word of the product.
            #[instruction(opcode(gfx6 = 364 - 2 * $unsigned, gfx8 = 647 - $unsigned, gfx10 = 364 - 2 * $unsigned, gfx11 = 814 - $unsigned),
                select = $high(src0, src1), semantics = mul_high(src0, src1), timing = quarter_rate)]
            pub struct VMulHi $I 32 { ..Sources2<$T>, #[modifiers] pub dpp: WideDpp }
            /// Multiplies the lowest 24 bits of `src0` and `src1`, and adds `src2`.
            #[instruction(opcode(gfx6 = 322 + $unsigned, gfx8 = 450 + $unsigned, gfx10 = 322 + $unsigned, gfx11 = 522 + $unsigned),
                semantics = product_sum(low24(src0), low24(src1), src2, clamp),
                select = add(mul(src0, src1).when($narrow), src2))]
            pub struct VMad $I 32 $I 24 { ..Sources3<$T>, ..Saturating }
            /// `src0 * src1 + src2`.
            #[instruction(opcode(gfx8 = 492 - $unsigned, gfx9 = 517 - $unsigned, gfx10 = $half10, gfx11 = $half11),
                semantics = product_sum(src0, src1, src2, clamp))]
            pub struct VMad $I 16 { ..Sources3<$Short>, ..SaturatingHalf }
            /// As [`VMad{I}16`] was on gfx8: it has no `op_sel`, and clears the upper half.
            #[instruction(encoding = "VOP3_WHOLE", predicate = gfx9, opcode = 492 - $unsigned,
                semantics = product_sum(src0, src1, src2, clamp))]
            pub struct VMadLegacy $I 16 { ..Sources3<$Short>, ..Clamped }
            /// Multiplies two 16-bit values, and adds a 32-bit one.
            #[instruction(opcode(gfx9 = 498 - $unsigned, gfx10 = $widening10, gfx11 = 602 - $unsigned),
                semantics = product_sum(src0, src1, src2, clamp))]
            pub struct VMad $I 32 $I 16 { ..Sources3<$T>, pub src0: Src<$Short>, pub src1: Src<$Short>, ..SaturatingHalf }
            /// Multiplies two 32-bit values and adds a 64-bit one, with each lane's overflow in `sdst`.
            #[instruction(encoding = "VOP3SD", renamed("v_mad_co_{i}64_{i}32" = gfx12..),
                opcode(gfx7 = 375 - $unsigned, gfx8 = 489 - $unsigned, gfx10 = 375 - $unsigned, gfx11 = 767 - $unsigned),
                semantics = wide_product_sum(src0, src1, src2, clamp), timing = quarter_rate,
                select = mul(src0, src1).when($sign).with(src2 = 0), select = add(mul(src0, src1).when($sign), src2),
                select = ptr_add(src2, mul(src0, src1).when($sign)))]
            pub struct VMad $I 64 $I 32 {
                ..WithCarry<$Long, $T>, #[def(early_clobber)] pub vdst: Vgpr<$Long>, pub src2: Src<$Long>,
                ..Clamped, pub dpp: WideDpp,
            }
            /// Multiplies two 32-bit values and adds a 64-bit one.
            #[instruction(opcode(gfx1250_insts = 763 - $unsigned),
                semantics = wide_product_sum(src0, src1, src2, clamp).0, timing = quarter_rate)]
            pub struct VMadNc $I 64 $I 32 { ..Sources3<$Long>, pub src0: Src<$T>, pub src1: Src<$T>, ..Clamped, pub dpp: WideDpp }
        }
    }

    /// The lower word of the product.
    #[instruction(encoding = "VOP3", opcode(gfx6 = 361, gfx8 = 645, gfx10 = 361, gfx11 = 812), aliases("v_mul_lo_i32" = gfx8..gfx10),
        select = mul(src0, src1), semantics = mul(src0, src1), timing = quarter_rate)]
    pub struct VMulLoU32 { ..Sources2<u32>, #[modifiers] pub dpp: WideDpp }
    /// The lower word of the product, which is the same with and without a sign.
    #[instruction(encoding = "VOP3", opcode(gfx6 = 363, gfx8 = none, gfx10 = 363, gfx10_3_insts = none),
        semantics = mul(src0, src1), timing = quarter_rate)]
    pub struct VMulLoI32 { ..Sources2<i32> }
    /// The lower half of the product.
    #[instruction(opcode(gfx8 = VOP2(41), gfx10 = VOP3(773)), rules(clamp_needs_sdwa), semantics = mul(src0, src1))]
    pub struct VMulLoU16 {
        ..Sources2<u16>, #[modifiers] pub op_sel: OpSel, #[only(..gfx11)] pub clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa,
    }
    /// The lower 64 bits of the product.
    #[instruction(encoding = "VOP2", opcode(gfx1250_insts = 42), semantics = mul(src0, src1), timing = quarter_rate)]
    pub struct VMulU64 { ..Sources2<u64> }
    /// The lower word of `src0 * src1 + src2`.
    #[instruction(encoding = "VOP3", opcode(gfx1250_insts = 565), timing = quarter_rate, semantics = fma(src0, src1, src2),
        select = add(mul(src0, src1), src2))]
    pub struct VMadU32 { ..Sources3<u32>, #[modifiers] pub dpp: WideDpp }

    // Pixels as packed bytes.
    group(encoding = "VOP3") {
        /// Averages each pair of bytes, rounding up where that byte of `src2` is odd.
        #[instruction(predicate = lerp_inst, opcode(gfx6 = 333, gfx8 = 461, gfx10 = 333, gfx11 = 533),
            semantics = |src0: [u8; 4], src1: [u8; 4], src2: [u8; 4]| each3(rounded_mean, src0, src1, src2),
            select = amdgcn::lerp(src0, src1, src2))]
        pub struct VLerpU8 { ..Sources3<u32>, #[modifiers] pub dpp: Dpp }

        for (Op, what, gfx6, gfx8, gfx11, distance, name) in [
            (SadU8, "four bytes", 346, 473, 546, byte_distance(src0, src1, false), sad_u8),
            (SadHiU8, "four bytes, shifted into the upper half,", 347, 474, 547, {byte_distance(src0, src1, false) << 16}, sad_hi_u8),
            (SadU16, "two halves", 348, 475, 548, half_distance(src0, src1), sad_u16),
            (SadU32, "one word", 349, 476, 549, src0.abs_diff(src1), sad_u32),
            (MsadU8, "the bytes that are not zero in `src1`", 369, 484, 569, byte_distance(src0, src1, true), msad_u8),
        ] {
            /// Adds the absolute differences of {what} to `src2`.
            #[instruction(predicate = sad_insts, opcode(gfx6 = $gfx6, gfx8 = $gfx8, gfx10 = $gfx6, gfx11 = $gfx11),
                select = amdgcn::$name(src0, src1, src2), semantics = sum($distance, src2, clamp))]
            pub struct V $Op { ..Sources3<u32>, ..Saturating }
        }
        for (Op, how, T, Sums, feature, gfx6, gfx8, gfx11, Sum, masked) in [
            (QsadPkU16U8, "as 16-bit values", u64, Src, qsad_insts, 370, 485, 570, u16, false),
            (MqsadPkU16U8, "as 16-bit values that skip the zero bytes of `src1`", u64, Src, sad_insts, 371, 486, 571, u16, true),
            (MqsadU32U8, "as 32-bit values that skip the zero bytes of `src1`", [u32; 4], Vgpr, qsad_insts, 373, 487, 573, u32, true),
        ] {
            /// Slides `src1` along `src0` a byte at a time, and adds four sums of absolute differences to `src2`, {how}.
            #[instruction(predicate = $feature, opcode(gfx6 = $gfx6, gfx8 = $gfx8, gfx10 = $gfx6, gfx11 = $gfx11),
                semantics = |src2: [$Sum; 4]| sliding_distances(src0, src1, src2, $masked, clamp), timing = quarter_rate)]
            pub struct V $Op {
                #[def(early_clobber)] pub vdst: Vgpr<$T>, pub src0: Src<u64>, pub src1: Src<u32>, pub src2: $Sums<$T>, ..Clamped
            }
        }
    }
}
