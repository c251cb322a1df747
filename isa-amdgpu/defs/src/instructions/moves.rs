//! Moving values between vector registers, and between lanes.

use crate::prelude::*;

declare! {
    shape Parts { #[modifiers] pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }
    shape Indexed<Source> {
        #[def] pub vdst: Vgpr<u32>, pub src0: Source,
        #[modifiers] pub sdwa_clamp: Clamp, #[only(gfx10..)] pub dpp: Dpp, #[only(gfx10..)] pub sdwa: Sdwa,
    }
    shape Swap<T> {
        #[def] pub vdst: Vgpr<T>, #[def] pub src0: Vgpr<T>,
        #[tied(vdst)] pub old_vdst: Vgpr<T>, #[tied(src0)] pub old_src0: Vgpr<T>,
    }
    shape Choice<T> { #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T>, pub src1: FloatSrc<T>, pub mask: MaskIn }
    shape Permute<Lanes> { #[def] pub vdst: Vgpr<u32>, pub src0: Vgpr<u32>, pub src1: Lanes }

    group(encoding = "VOP1") {
        /// Copies a word.
        #[instruction(opcode = 1, semantics = src0)]
        pub struct VMovB32 { #[def] pub vdst: Vgpr<u32>, pub src0: Src<u32>, ..Parts }
        /// Copies a half.
        #[instruction(opcode(gfx11 = 28), semantics = src0)]
        pub struct VMovB16 { #[def] pub vdst: Vgpr<u16>, pub src0: Src<u16>, #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }
        /// Copies two words.
        #[instruction(opcode(gfx940_insts = 56, gfx1250_insts = 29), semantics = src0)]
        pub struct VMovB64 { #[def] pub vdst: Vgpr<u64>, pub src0: Src<u64>, #[modifiers] pub dpp: WideDpp }

        group(uses(M0), classes(INDEXED)) {
            for (Which, what, Source, step, copy) in [
                (d, "to the VGPR that is M0 places after `vdst`", Src<u32>, 0, Indexed(src0)),
                (s, "the VGPR that is M0 places after `src0`", Sext<Vgpr<u32>>, 1, {|src0: Indexed<u32>| src0}),
                (sd, "between the VGPRs that are M0 places after both operands", Sext<Vgpr<u32>>, 2,
                    {|src0: Indexed<u32>| Indexed(src0)}),
            ] {
                /// Copies {what}.
                #[instruction(opcode(gfx6 = 66 + $step, gfx8 = 54 + $step, gfx9 = none, gfx10 = 66 + $step),
                    semantics = $copy)]
                pub struct VMovrel $Which B32 { ..Indexed<$Source> }
            }
            /// Copies between VGPRs that are offset by two fields of M0: its lower half for the source, its upper for
            /// the result.
            #[instruction(opcode(gfx10 = 72), name = "v_movrelsd_2_b32",
                semantics = |src0: HalfIndexed<u32>| HalfIndexed(src0))]
            pub struct VMovrelsd2B32 { ..Indexed<Sext<Vgpr<u32>>> }
        }

        for (lanes, feature, opcodes) in [(16, permlane16_swap, {gfx9 = 89, gfx12 = 73}), (32, permlane32_swap, {gfx9 = 90})] {
            /// Exchanges the odd groups of {lanes} lanes of `vdst` with the even groups of `src0`.
            #[instruction(predicate = $feature, opcode($opcodes), encoding = "VOP1_PERMUTE", classes(PERMUTES),
                semantics = |old_vdst: Across<u32>, old_src0: Across<u32>, lane| swap_groups(old_vdst, old_src0, lane, $lanes),
                select = "llvm.amdgcn.permlane{lanes}.swap"(old_vdst, old_src0, fi, bound_ctrl))]
            pub struct VPermlane $lanes SwapB32 { ..Swap<u32>, #[modifiers] pub bound_ctrl: BoundCtrl, pub fi: FetchInactive }
        }

        // With no operand, the long form's result is zero.
        group(fixed(sdst = 0), semantics = ()) {
            /// Does nothing on the vector ALU.
            #[instruction(opcode = 0, fixed(src0 = 0), classes(NOP))]
            pub struct VNop { #[modifiers] #[only(..gfx11)] pub dpp: Dpp }
            /// Drains the vector ALU's pipeline.
            #[instruction(opcode(gfx10 = 27))]
            pub struct VPipeflush;
            /// Clears the wave's record of float exceptions.
            #[instruction(opcode(gfx6 = 65, gfx8 = 53, gfx10 = 65, gfx11 = none))]
            pub struct VClrexcp;
        }
    }

    /// Raises the exception for an illegal instruction. It is the word that is all zeros.
    #[instruction(encoding = "VOP2_SHORT", opcode(gfx10 = 0), semantics = Trap)]
    pub struct VIllegal;

    group(encoding = "VOP1_SHORT") {
        /// Exchanges two VGPRs.
        #[instruction(opcode(gfx9 = 81, gfx10 = 101), semantics = (old_src0, old_vdst))]
        pub struct VSwapB32 { ..Swap<u32> }
        /// Exchanges two halves of VGPRs.
        #[instruction(opcode(gfx11 = 102), semantics = (old_src0, old_vdst))]
        pub struct VSwapB16 { ..Swap<u16> }
        /// Exchanges two VGPRs that are offset by the two halves of M0.
        #[instruction(opcode(gfx10 = 104), uses(M0), classes(INDEXED))]
        pub struct VSwaprelB32 { ..Swap<u32> }

        /// Copies the value of the first active lane, or of lane 0 if there is none, to a scalar register.
        #[instruction(opcode = 2, classes(FIRST_LANE), semantics = src0, select = amdgcn::readfirstlane(src0))]
        pub struct VReadfirstlaneB32 { #[def] pub sdst: LaneSgpr, pub src0: VgprOrLds }
        /// Each lane reads the one that is 32 lanes away. In a wave of 32 lanes it does nothing.
        #[instruction(opcode(gfx11 = 103), classes(PERMUTES),
            semantics = |src0: Across<u32>, lane| (src0.at(lane ^ 32), Written(src0.lanes() == 64)),
            select = amdgcn::permlane64(src0))]
        pub struct VPermlane64B32 { #[def] pub vdst: Vgpr<u32>, pub src0: Vgpr<u32> }
    }

    /// `src1` in the lanes that the mask marks, and `src0` in the others.
    #[instruction(encoding = "VOP2", opcode(gfx6 = 0, gfx10 = 1), semantics = if mask { src1 } else { src0 })]
    pub struct VCndmaskB32 { ..Choice<u32>, ..Parts }

    group(encoding = "VOP3") {
        /// `src1` in the lanes that the mask marks, and `src0` in the others.
        #[instruction(opcode(gfx11 = 605), semantics = if mask { src1 } else { src0 })]
        pub struct VCndmaskB16 { ..Choice<u16>, #[modifiers] pub dpp: Dpp }

        group(ignores(EXEC), classes(ONE_LANE)) {
            /// Copies the value of lane `src1`, active or not, to a scalar register.
            #[instruction(opcode(gfx6 = VOP2_LANE(1), gfx8 = 649, gfx10 = 864),
                semantics = |src0: Across<u32>| src0.at(src1), select = amdgcn::readlane(src0, src1))]
            pub struct VReadlaneB32 {
                #[def] pub sdst: LaneSgpr, pub src0: VgprOrLds, #[purpose(LANE)] pub src1: ScalarOrInline<u32>,
            }
            /// Copies a scalar to lane `src1`, active or not.
            #[instruction(opcode(gfx6 = VOP2_LANE(2), gfx8 = 650, gfx10 = 865),
                semantics = |old: Across<u32>, lane| if lane == src1 % old.lanes() { src0 } else { old.at(lane) },
                select = amdgcn::writelane(src0, src1, old))]
            pub struct VWritelaneB32 {
                #[def] pub vdst: Vgpr<u32>, pub src0: ScalarSrc<u32>, #[purpose(LANE)] pub src1: ScalarOrInline<u32>,
                #[tied(vdst)] pub old: Vgpr<u32>,
            }
        }

        for (x, row, step, name) in [({}, "its own row", 0, permlane16), (x, "the neighbouring row", 1, permlanex16)] {
            /// Each lane reads the lane of {row} of 16 that its four bits of `src2:src1` select.
            #[instruction(opcode(gfx10 = 887 + $step, gfx11 = 603 + $step), classes(PERMUTES),
                semantics = |src0: Across<u32>, lane, active|
                    permuted(src0, selected_in_row(join(src2, src1), lane) ^ (16 * $step), active, op_sel, old),
                select = amdgcn::$name(old, src0, src1, src2, op_sel))]
            pub struct VPermlane $x 16 B32 {
                ..Permute<ScalarSrc<u32>>, pub src2: ScalarSrc<u32>,
                #[tied(vdst)] pub old: Vgpr<u32>, #[modifiers] pub op_sel: PermuteControl,
            }
            /// Each lane reads the lane of {row} of 16 that its own `src1` selects.
            #[instruction(opcode(gfx12 = 783 + $step), classes(PERMUTES),
                semantics = |src0: Across<u32>, lane, active|
                    permuted(src0, (lane & !15 | src1 & 15) ^ (16 * $step), active, op_sel, old))]
            pub struct VPermlane $x 16 VarB32 {
                ..Permute<Vgpr<u32>>, #[tied(vdst)] pub old: Vgpr<u32>, #[modifiers] pub op_sel: PermuteControl,
            }
        }

        group(predicate = gfx1250_insts, classes(PERMUTES)) {
            for (How, which, opcode) in [
                (Bcast, "with the number `src1`", 624), (Up, "that is `src1` below it", 625),
                (Down, "that is `src1` above it", 626), (Xor, "whose number differs by the bits of `src1`", 627),
            ] {
                /// Within groups of `src2` lanes, each lane reads the one {which}.
                #[instruction(opcode = $opcode)]
                pub struct VPermlane $How B32 { ..Permute<ScalarSrc<u32>>, pub src2: ScalarSrc<u32> }
            }
            /// Turns a lane's number within a group of `src1` lanes into an address for `ds_bpermute_b32`.
            #[instruction(opcode = 788)]
            pub struct VPermlaneIdxGenB32 { ..Permute<ScalarSrc<u32>> }
        }
    }
}
