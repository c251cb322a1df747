//! The encodings that only conversions from 8-bit floats have.

use super::vector::*;
use super::vector_long::*;
use super::vector_short::*;
use crate::codes::*;
use crate::prelude::*;

declare! {
    group(classes(VALU), timing = vector, uses(EXEC), rules(constant_bus)) {
        /// SDWA that selects a part of the one source, and always writes the whole result.
        #[encoding(predicate = fp8_insts, fixed(0..=8 = 0xf9, 25..=31 = 0x3f), rules(no_lds_direct), suffix = "_sdwa")]
        pub struct VOP1_SDWA_SOURCE {
            #[bits(9..=16)] opcode: u32,
            #[bits(17..=24)] vdst: VgprNumber,
            #[bits(32..=39, 55)] src0: VgprUnlessScalar,
            #[bits(40..=44, unused = 6)] dst_sel: AnyCode,
            #[bits(45)] clamp: bool,
            #[bits(46..=47)] omod: u32,
            #[bits(48..=50, required)] sdwa: SdwaOfSource,
        }

        group(predicate = gfx1250_insts, shown = "never") {
            /// One source in one word, printed without a suffix.
            #[encoding(fixed(25..=31 = 0x3f), literal, suffix = "_e32")]
            pub struct VOP1_WORD_BARE {
                #[bits(0..=8)] src0: AnyCodeOrHalf,
                #[bits(9..=16)] opcode: u32,
                #[bits(17..=24)] vdst: VgprOrHalf,
            }

            /// One source in two words, printed without a suffix.
            #[encoding(fixed(26..=31 = 0x35), literal, suffix = "_e64")]
            pub struct VOP3_WORDS_BARE {
                #[bits(0..=7)] vdst: VgprNumber,
                #[bits(11..=14, overlays(src0))] op_sel: u32,
                #[bits(16..=25)] opcode: u32,
                #[bits(32..=40, high = 11)] src0: AnyCode,
            }
        }
    }

    /// One source, of which SDWA selects the bytes to convert.
    #[encoding(forms(VOP1_SHORT, VOP3_GFX11 + 0x180, VOP3_WHOLE_GFX8 + 0x140, VOP1_SDWA_SOURCE))]
    pub struct VOP1_BYTES;
    /// One source, where listings do not tell the short form from the long one.
    #[encoding(forms(VOP1_WORD_BARE, VOP1_DPP16, VOP1_DPP8, VOP1_DPP8_FI, VOP3_WORDS_BARE + 0x180, VOP3_DPP16 + 0x180,
        VOP3_DPP8 + 0x180, VOP3_DPP8_FI + 0x180))]
    pub struct VOP1_BARE;
}
