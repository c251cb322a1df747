//! Moving values between vector registers, and between lanes.

use crate::prelude::*;

declare! {
    shape Move<Source> { #[def] pub vdst: Vgpr<u32>, pub src0: Source, #[modifiers] pub dpp: Dpp }
    shape Swap<T> {
        #[def] pub vdst: Vgpr<T>, #[def] pub src0: Vgpr<T>,
        #[tied(vdst)] pub old_vdst: Vgpr<T>, #[tied(src0)] pub old_src0: Vgpr<T>,
    }
    shape Choice<T> {
        #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T>, pub src1: FloatSrc<T>, pub mask: MaskIn, #[modifiers] pub dpp: Dpp,
    }

    group(encoding = "VOP1") {
        /// Copies a word.
        #[instruction(opcode = 1)]
        pub struct VMovB32 { ..Move<Src<u32>> }
        /// Copies a half.
        #[instruction(opcode = 28)]
        pub struct VMovB16 { #[def] pub vdst: Vgpr<u16>, pub src0: Src<u16>, #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }

        group(uses(M0)) {
            /// Copies to the VGPR that is M0 places after `vdst`.
            #[instruction(opcode = 66)]
            pub struct VMovreldB32 { ..Move<Src<u32>> }
            /// Copies the VGPR that is M0 places after `src0`.
            #[instruction(opcode = 67)]
            pub struct VMovrelsB32 { ..Move<Vgpr<u32>> }
            /// Copies between the VGPRs that are M0 places after both operands.
            #[instruction(opcode = 68)]
            pub struct VMovrelsdB32 { ..Move<Vgpr<u32>> }
            /// Copies between VGPRs that are offset by two fields of M0: its lower half for the source, its upper for
            /// the result.
            #[instruction(opcode = 72, name = "v_movrelsd_2_b32", ignores(EXEC))]
            pub struct VMovrelsd2B32 { ..Move<Vgpr<u32>> }
        }
    }

    group(encoding = "VOP1_SHORT") {
        /// Exchanges two VGPRs.
        #[instruction(opcode = 101)]
        pub struct VSwapB32 { ..Swap<u32> }
        /// Exchanges two halves of VGPRs.
        #[instruction(opcode = 102)]
        pub struct VSwapB16 { ..Swap<u16> }
        /// Exchanges two VGPRs that are offset by the two halves of M0.
        #[instruction(opcode = 104, uses(M0), ignores(EXEC))]
        pub struct VSwaprelB32 { ..Swap<u32> }

        /// Copies the value of the first active lane, or of lane 0 if there is none, to a scalar register.
        #[instruction(opcode = 2)]
        pub struct VReadfirstlaneB32 { #[def] pub sdst: LaneSgpr, pub src0: Vgpr<u32> }
        /// Each lane reads the one that is 32 lanes away. In a wave of 32 lanes it does nothing.
        #[instruction(opcode = 103)]
        pub struct VPermlane64B32 { #[def] pub vdst: Vgpr<u32>, pub src0: Vgpr<u32> }
    }

    /// `src1` in the lanes that the mask marks, and `src0` in the others.
    #[instruction(encoding = "VOP2", opcode = 1)]
    pub struct VCndmaskB32 { ..Choice<u32> }

    group(encoding = "VOP3") {
        /// `src1` in the lanes that the mask marks, and `src0` in the others.
        #[instruction(opcode = 605)]
        pub struct VCndmaskB16 { ..Choice<u16> }

        /// Copies the value of lane `src1`, active or not, to a scalar register.
        #[instruction(opcode = 864, ignores(EXEC))]
        pub struct VReadlaneB32 { #[def] pub sdst: LaneSgpr, pub src0: Vgpr<u32>, pub src1: ScalarOrInline<u32> }
        /// Copies a scalar to lane `src1`, active or not.
        #[instruction(opcode = 865, ignores(EXEC))]
        pub struct VWritelaneB32 {
            #[def] pub vdst: Vgpr<u32>, pub src0: ScalarSrc<u32>, pub src1: ScalarOrInline<u32>,
            #[tied(vdst)] pub old: Vgpr<u32>,
        }

        for (x, row, opcode) in [({}, "its own row", 603), (x, "the neighbouring row", 604)] {
            /// Each lane reads the lane of {row} of 16 that its four bits of `src2:src1` select.
            #[instruction(opcode = $opcode)]
            pub struct VPermlane $x 16 B32 {
                #[def] pub vdst: Vgpr<u32>, pub src0: Vgpr<u32>, pub src1: ScalarSrc<u32>, pub src2: ScalarSrc<u32>,
                #[tied(vdst)] pub old: Vgpr<u32>, #[modifiers] pub op_sel: PermuteControl,
            }
        }
    }
}
