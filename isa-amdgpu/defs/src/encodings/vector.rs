//! The encodings of the vector ALU, each as the layouts that it has on some generation.
//!
//! An instruction of `VOP1`, `VOP2` or `VOPC` also has a long form with modifiers. With a field `dpp` or `sdwa`, it has
//! those forms as well, wherever they exist.

use super::vector_long::*;
use super::vector_short::*;
use crate::prelude::*;

declare! {
    /// One source, without a long form.
    #[encoding(forms(VOP1_WORD, VOP1_WORD_GFX6, VOP1_WORD_GFX1250, VOP1_DPP16, VOP1_DPP8, VOP1_DPP8_FI, VOP1_DPP16_GFX8,
        VOP1_DPP8_GFX10, VOP1_DPP8_FI_GFX10))]
    pub struct VOP1_SHORT;
    /// Two sources, without a long form.
    #[encoding(forms(VOP2_WORD, VOP2_WORD_GFX6, VOP2_WORD_GFX1250, VOP2_DPP16, VOP2_DPP8, VOP2_DPP8_FI, VOP2_DPP16_GFX8,
        VOP2_DPP8_GFX10, VOP2_DPP8_FI_GFX10))]
    pub struct VOP2_SHORT;

    /// The long layouts from gfx11 on.
    #[encoding(forms(VOP3_WORDS, VOP3_DPP16, VOP3_DPP8, VOP3_DPP8_FI))]
    pub struct VOP3_GFX11;
    /// Up to three sources, with modifiers.
    #[encoding(forms(VOP3_GFX11, VOP3_GFX10, VOP3_GFX9, VOP3_GFX8, VOP3_GFX6))]
    pub struct VOP3;
    /// The same for an instruction that has no `op_sel` before gfx11, although it has 16-bit operands.
    #[encoding(forms(VOP3_GFX11, VOP3_WHOLE_GFX10, VOP3_WHOLE_GFX8, VOP3_GFX6))]
    pub struct VOP3_WHOLE;
    /// Up to three sources, and a lane mask as a second result.
    #[encoding(forms(VOP3SD_WORDS, VOP3SD_DPP16, VOP3SD_DPP8, VOP3SD_DPP8_FI, VOP3SD_GFX8, VOP3SD_GFX6))]
    pub struct VOP3SD;
    /// Packed arithmetic and dot products.
    #[encoding(forms(VOP3P_WORDS, VOP3P_DPP16, VOP3P_DPP8, VOP3P_DPP8_FI, VOP3P_GFX9))]
    pub struct VOP3P;

    /// One source.
    #[encoding(forms(VOP1_SHORT, VOP3_GFX11 + 0x180, VOP3_WHOLE_GFX10 + 0x180, VOP3_WHOLE_GFX8 + 0x140, VOP3_GFX6 + 0x180,
        VOP1_SDWA, VOP1_SDWA_GFX8))]
    pub struct VOP1;
    /// One source, with the controls of an exchange between lanes in the long form.
    #[encoding(forms(VOP1_SHORT, VOP3_PERMUTE + 0x180, VOP3_PERMUTE_GFX9 + 0x140))]
    pub struct VOP1_PERMUTE;
    /// Two sources.
    #[encoding(forms(VOP2_SHORT, VOP3_WHOLE + 0x100, VOP2_SDWA, VOP2_SDWA_GFX8))]
    pub struct VOP2;
    /// Two sources and a carry.
    #[encoding(forms(VOP2_SHORT, VOP3SD + 0x100, VOP2_SDWA, VOP2_SDWA_GFX8))]
    pub struct VOP2_CARRY;
    /// A comparison.
    #[encoding(forms(VOPC_WORD, VOPC_WORD_GFX6, VOPC_WORD_GFX1250, VOPC_DPP16, VOPC_DPP8, VOPC_DPP8_FI, VOP3_WHOLE,
        VOPC_SDWA, VOPC_SDWA_TO_MASK, VOPC_SDWA_GFX8))]
    pub struct VOPC;
}
