//! Vector logic, shifts and bit fields.

use crate::prelude::*;

declare! {
    shape Sources1<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T> }
    shape Sources2<T> { ..Sources1<T>, pub src1: Src<T> }
    shape Sources3<T> { ..Sources2<T>, pub src2: Src<T> }

    shape BareSources<T> { #[def] pub vdst: Vgpr<T>, pub src0: Bare<Src<T>>, pub src1: Bare<Src<T>>, pub src2: Bare<Src<T>> }

    shape Word { #[modifiers] pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }
    shape Parts { #[modifiers] pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }

    for (Op, formula, step, op) in [(And, {src0 & src1}, 0, and), (Or, {src0 | src1}, 1, or), (Xor, {src0 ^ src1}, 2, xor)] {
        /// `{formula}`.
        #[instruction(encoding = "VOP2", opcode(gfx6 = 27 + $step, gfx8 = 19 + $step, gfx10 = 27 + $step), commutes,
            select = $op(src0, src1), semantics = $formula)]
        pub struct V $Op B32 { ..Sources2<u32>, ..Parts }
        /// `{formula}`.
        #[instruction(encoding = "VOP3", opcode(gfx11 = 866 + $step), semantics = $formula)]
        pub struct V $Op B16 { ..Sources2<u16>, ..Half }
    }
    /// `!(src0 ^ src1)`.
    #[instruction(encoding = "VOP2", predicate = dl_insts, opcode(gfx9 = 61, gfx10 = 30), semantics = !(src0 ^ src1),
        select = xor(xor(src0, src1), -1))]
    pub struct VXnorB32 { ..Sources2<u32>, ..Parts }

    for (Op, B, how, Short, T, Long, op, shift, step, word6, word8, half10) in [
        (Lshl, B, "left", u16, u32, u64, shl, shl, 0, 26, 18, 788),
        (Lshr, B, "right, filling with zeros,", u16, u32, u64, lshr, shr, 1, 22, 16, 775),
        (Ashr, I, "right, filling with the sign,", i16, i32, i64, ashr, shr, 2, 24, 17, 776),
    ] {
        group(rules(no_lds_direct)) {
            /// Shifts `src1` {how} by `src0`.
            #[instruction(encoding = "VOP3", opcode(gfx8 = VOP2(42 + $step), gfx10 = $half10, gfx11 = 824 + $step),
                rules(clamp_needs_sdwa), semantics = $shift(src1, src0))]
            pub struct V $Op rev $B 16 {
                ..Sources2<$Short>, #[modifiers] pub op_sel: OpSel, #[only(..gfx11)] pub clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa,
            }
            /// Shifts `src1` {how} by `src0`.
            #[instruction(encoding = "VOP2", opcode(gfx6 = $word6, gfx8 = $word8, gfx10 = $word6, gfx11 = 24 + $step),
                select = $op(src1, src0), semantics = $shift(src1, src0))]
            pub struct V $Op rev $B 32 { ..Sources2<$T>, ..Parts }
        }
        group(predicate = ..gfx8) {
            /// Shifts `src0` {how} by `src1`.
            #[instruction(encoding = "VOP2", opcode = $word6 - 1, semantics = $shift(src0, src1))]
            pub struct V $Op $B 32 { ..Sources2<$T> }
            /// Shifts `src0` {how} by `src1`.
            #[instruction(encoding = "VOP3", opcode = 353 + $step, semantics = $shift(src0, src1),
                select = $op(src0, src1))]
            pub struct V $Op $B 64 { ..Sources2<$Long>, pub src1: Src<u32> }
        }
    }

    for (Op, how, T, op, shift, step, later, bus) in [
        (LshlrevB64, "left", u64, shl, shl, 0, {gfx12 = VOP2(31)}, narrow_constant_bus),
        (LshrrevB64, "right, filling with zeros,", u64, lshr, shr, 1, {}, narrow_constant_bus = not(gfx1250_insts)),
        (AshrrevI64, "right, filling with the sign,", i64, ashr, shr, 2, {}, narrow_constant_bus = not(gfx1250_insts)),
    ] {
        /// Shifts `src1` {how} by `src0`.
        #[instruction(encoding = "VOP3", opcode(gfx8 = 655 + $step, gfx10 = 767 + $step, gfx11 = 828 + $step, $later),
            classes(WIDE_SHIFT),
            rules($bus, no_lds_direct), select = $op(src1, src0), semantics = $shift(src1, src0))]
        pub struct V $Op { ..Sources2<$T>, pub src0: Src<u32>, #[modifiers] pub dpp: WideDpp }
    }

    group(encoding = "VOP1") {
        /// Inverts every bit.
        #[instruction(opcode(gfx6 = 55, gfx8 = 43, gfx10 = 55), semantics = !src0, select = xor(src0, -1))]
        pub struct VNotB32 { ..Sources1<u32>, ..Parts }
        /// Inverts every bit.
        #[instruction(opcode(gfx11 = 105), semantics = !src0)]
        pub struct VNotB16 { ..Sources1<u16>, ..Half }
        /// Reverses the order of the bits.
        #[instruction(opcode(gfx6 = 56, gfx8 = 44, gfx10 = 56), select = bit_reverse(src0),
            semantics = src0.reverse_bits())]
        pub struct VBfrevB32 { ..Sources1<u32>, ..Parts }

        for (Op, what, T, old, step, count) in [
            (ClzI32U32, "the zeros above the highest one; -1 if there is no one", u32, "v_ffbh_u32", 0, leading_zeros),
            (CtzI32B32, "the zeros below the lowest one; -1 if there is no one", u32, "v_ffbl_b32", 1, trailing_zeros),
            (ClsI32, "the leading bits that equal the sign; -1 if all do", i32, "v_ffbh_i32", 2, leading_signs),
        ] {
            /// Counts {what}.
            #[instruction(opcode(gfx6 = 57 + $step, gfx8 = 45 + $step, gfx10 = 57 + $step), formerly($old = ..gfx11),
                select = opsmith::$count(src0),
                semantics = $count(src0))]
            pub struct V $Op { ..Sources1<$T>, ..Parts }
        }

        /// One step of a linear feedback shift register.
        #[instruction(predicate = prng_inst, opcode(gfx9 = 88, gfx12 = 75),
            semantics = src0 << 1 ^ if bit(src0, 31) { 197 } else { 0 })]
        pub struct VPrngB32 { ..Sources1<u32>, ..Parts }
        /// The shader engines that a rectangle of the screen touches, as a mask of four bits.
        #[instruction(predicate = gfx9, opcode = 55, name = "v_screen_partition_4se_b32")]
        pub struct VScreenPartition4seB32 { ..Sources1<u32>, ..Parts }
    }

    group(encoding = "VOP3") {
        for (Op, formula, pattern, opcodes) in [
            (Add3U32, add(add(src0, src1), src2), add(add(src0, src1), src2), {gfx9 = 511, gfx10 = 877, gfx11 = 597}),
            (XadU32, add(src0 ^ src1, src2), add(xor(src0, src1), src2), {gfx9 = 499, gfx10 = 837, gfx11 = 581}),
            (LshlAddU32, add(shl(src0, src1), src2), add(shl(src0, src1), src2), {gfx9 = 509, gfx10 = 838, gfx11 = 582}),
            (AddLshlU32, shl(add(src0, src1), src2), shl(add(src0, src1), src2), {gfx9 = 510, gfx10 = 839, gfx11 = 583}),
            (LshlOrB32, shl(src0, src1) | src2, or(shl(src0, src1), src2), {gfx9 = 512, gfx10 = 879, gfx11 = 598}),
            (AndOrB32, src0 & src1 | src2, or(and(src0, src1), src2), {gfx9 = 513, gfx10 = 881, gfx11 = 599}),
            (Or3B32, src0 | src1 | src2, or(or(src0, src1), src2), {gfx9 = 514, gfx10 = 882, gfx11 = 600}),
            (Xor3B32, src0 ^ src1 ^ src2, xor(xor(src0, src1), src2), {gfx10 = 376, gfx11 = 576}),
        ] {
            /// `{formula}`.
            #[instruction(opcode($opcodes), select = $pattern, semantics = $formula)]
            pub struct V $Op { ..Sources3<u32>, ..Word }
        }
        /// `src0 & src1 | !src0 & src2`.
        #[instruction(opcode(gfx6 = 330, gfx8 = 458, gfx10 = 330, gfx11 = 530), semantics = src0 & src1 | !src0 & src2,
            select = xor(and(xor(src1, src2), src0), src2), select = or(and(src0, src1), and(xor(src0, -1), src2)),
            select = and(xor(src0, -1), src2).with(src1 = 0), select = or(xor(src0, -1), src1).with(src2 = -1))]
        pub struct VBfiB32 { ..Sources3<u32>, ..Word }
        /// `(src0 << src1) + src2`, for a shift of up to 4.
        #[instruction(opcode(gfx940_insts = 520, gfx1250_insts = 594), semantics = add(shl(src0, src1 % 8), src2))]
        pub struct VLshlAddU64 { ..Sources3<u64>, pub src1: Src<u32>, #[modifiers] pub dpp: WideDpp }

        group(predicate = bitop3_insts) {
            /// The bitwise function of three sources that a table of truth gives.
            #[instruction(opcode = 564, semantics = truth_table(bitop3, src0, src1, src2))]
            pub struct VBitop3B32 { ..BareSources<u32>, #[modifiers] pub bitop3: TruthTable, pub dpp: Dpp }
            /// The bitwise function of three sources that a table of truth gives.
            #[instruction(opcode = 563, semantics = truth_table(bitop3, src0, src1, src2))]
            pub struct VBitop3B16 { ..BareSources<u16>, #[modifiers] pub bitop3: TruthTable, ..Half }
        }

        for (I, T, Byte, unsigned, op) in [(I, i32, i8, 0, sbfe), (U, u32, u8, 1, ubfe)] {
            /// Extracts `src2` bits from the bit `src1` on, and extends them.
            #[instruction(opcode(gfx6 = 329 - $unsigned, gfx8 = 457 - $unsigned, gfx10 = 329 - $unsigned, gfx11 = 529 - $unsigned),
                semantics = |src1: u32, src2: u32| field(src0, src1 % 32, src2 % 32),
                select = amdgcn::$op(src0, src1, src2))]
            pub struct VBfe $I 32 { ..Sources3<$T>, ..Word }
            /// Shifts `src0` and `src1` right by `src2`, saturates each to a byte, and packs those.
            #[instruction(predicate = ashr_pk_insts, opcode(gfx9 = 613 + $unsigned, gfx12 = 656 + $unsigned),
                semantics = Lower([src0, src1].map(|one| saturate::<$Byte>(shr(one, src2)))))]
            pub struct VAshrPk $I 8 I32 { ..Sources3<i32>, ..Half }
        }

        for (Op, what, gfx6, gfx8, step, result, keys) in [
            (BfmB32, "A mask of `src0` ones, shifted left by `src1`", 30, 659, 0, {bit_mask::<u32>(src0, src1)}, {}),
            (BcntU32B32, "Counts the ones in `src0`, and adds `src1`", 34, 651, 1,
                add(src0.count_ones(), src1), {select = ctpop(src0).with(src1 = 0), select = add(ctpop(src0), src1)}),
            (MbcntLoU32B32, "Adds to `src1` the ones below this lane in `src0`, a mask of the first 32 lanes", 35, 652, 2,
                |lane| add(rank(join(0, src0), lane), src1), select = amdgcn::mbcnt_lo(src0, src1)),
            (MbcntHiU32B32, "Adds to `src1` the ones below this lane in `src0`, a mask of the second 32 lanes", 36, 653, 3,
                |lane| add(rank(join(src0, 0), lane), src1), select = amdgcn::mbcnt_hi(src0, src1)),
        ] {
            /// {what}.
            #[instruction(opcode(gfx6 = VOP2($gfx6), gfx8 = $gfx8, gfx10 = 867 + $step, gfx11 = 797 + $step),
                semantics = $result, $keys)]
            pub struct V $Op { ..Sources2<u32>, ..Word }
        }

        for (unit, bits, step, keys) in [(bit, 1, 0, select = fshr(src0, src1, src2 as i32)), (byte, 8, 1, select = amdgcn::alignbyte(src0, src1, src2 as i32))] {
            /// The lower word of `src0:src1`, shifted right by `src2` {unit}s.
            #[instruction(opcode(gfx6 = 334 + $step, gfx8 = 462 + $step, gfx10 = 334 + $step, gfx11 = 534 + $step),
                semantics = shr(join(src0, src1), mul(src2, $bits) % 32) as u32, $keys)]
            pub struct VAlign $unit B32 {
                ..Sources3<u32>, #[formerly(Src<u32> = ..gfx11)] pub src2: Src<u16>,
                #[modifiers] pub op_sel: OpSel, #[only(gfx9..)] pub clamp: Clamp, pub dpp: Dpp,
            }
        }
        /// Builds a word from the bytes of `src0:src1` that the bytes of `src2` select.
        #[instruction(opcode(gfx8 = 493, gfx10 = 836, gfx11 = 580), select = bswap(src1).with(src0 = 0, src2 = 0x0001_0203),
            semantics = |src2: [u8; 4]| src2.map(|selector| selected_byte(join(src0, src1), selector)),
            select = amdgcn::perm(src0, src1, src2), select = opsmith::pack(src1, src0).with(src2 = 0x0504_0100),
            select = opsmith::pack(lshr(src1, 16), src0).with(src2 = 0x0504_0302),
            select = opsmith::pack(src1, lshr(src0, 16)).with(src2 = 0x0706_0100),
            select = opsmith::pack(lshr(src1, 16), lshr(src0, 16)).with(src2 = 0x0706_0302))]
        pub struct VPermB32 { ..Sources3<u32>, ..Word }

        for (bits, words, Upper, Lower, opcode) in [(4, 2, u32, u32, 575), (6, 3, u32, u64, 578), (8, 4, u64, u64, 579)] {
            /// Looks up each of the 16 nibbles of `src2` in the table `src0:src1`, whose entries have {bits} bits.
            #[instruction(predicate = tensor_cvt_lut_insts, opcode = $opcode)]
            pub struct VPermPk16B $bits U4 {
                #[def] pub vdst: Vgpr<[u32; $words]>, pub src0: Src<$Upper>, pub src1: Src<$Lower>, pub src2: Src<[f32; 2]>,
            }
        }
    }
}
