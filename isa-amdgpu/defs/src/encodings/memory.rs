//! The encodings of vector memory, the data shares and exports.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Flat {
        #[bits(0..=12)] offset: i32,
        #[bits(14, 15, 13)] cache: u32,
        #[bits(18..=24)] opcode: u32,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(48..=54, unused = NULL_CODE as u64)] saddr: AnyCode,
        #[bits(56..=63)] vdst: VgprNumber,
    }
    shape Described {
        #[bits(14, 12, 13)] cache: u32,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(48..=52)] srsrc: ScalarQuad,
        #[bits(53)] tfe: bool,
    }
    shape Buffer {
        ..Described,
        #[bits(0..=11)] offset: u32,
        #[bits(54)] offen: bool,
        #[bits(55)] idxen: bool,
        #[bits(56..=63)] soffset: AnyCode,
    }
    shape Image {
        ..Described,
        #[bits(2..=4)] dim: u32,
        #[bits(7)] unorm: bool,
        #[bits(8..=11)] dmask: u32,
        #[bits(15)] r128: bool,
        #[bits(16)] a16: bool,
        #[bits(17)] d16: bool,
        #[bits(18..=25)] opcode: u32,
        #[bits(54)] lwe: bool,
        #[bits(58..=62)] ssamp: ScalarQuad,
    }
    shape ScatteredImage { ..Image, #[bits(32..=39, 64..=95)] vaddr: VgprList }

    group(predicate = gfx11, uses(EXEC)) {
        /// The local and the global data share.
        ///
        /// The rule for M0 stands here, so that no instruction can get it wrong. Only those that take an address or a
        /// count from M0 add to it.
        #[encoding(fixed(26..=31 = 0x36), classes(LDS), uses(M0 = any(lds_needs_m0, operand(gds))))]
        pub struct DS {
            #[bits(0..=15)] offset: u32,
            #[bits(0..=7, overlays(offset))] offset0: u32,
            #[bits(8..=15, overlays(offset))] offset1: u32,
            #[bits(17)] gds: bool,
            #[bits(18..=25)] opcode: u32,
            #[bits(32..=39)] addr: VgprNumber,
            #[bits(40..=47)] data0: VgprNumber,
            #[bits(48..=55)] data1: VgprNumber,
            #[bits(56..=63)] vdst: VgprNumber,
        }

        /// Loads from LDS at an address that M0 gives.
        #[encoding(fixed(24..=31 = 0xce), uses(M0))]
        pub struct LDSDIR {
            #[bits(0..=7)] vdst: VgprNumber,
            #[bits(8..=15)] attribute: u32,
            #[bits(16..=19)] wait_vdst: u32,
            #[bits(20..=21)] opcode: u32,
        }

        /// Exports to the graphics pipeline.
        #[encoding(fixed(26..=31 = 0x3e), uses(M0 = operand(row_en)))]
        pub struct EXP {
            #[bits(4..=9)] target: u32,
            #[bits(11)] done: bool,
            #[bits(13)] row_en: bool,
            #[bits(32..=39, 0)] src0: AnyCode,
            #[bits(40..=47, 1)] src1: AnyCode,
            #[bits(48..=55, 2)] src2: AnyCode,
            #[bits(56..=63, 3)] src3: AnyCode,
        }

        group(classes(VMEM)) {
            group(fixed(26..=31 = 0x37)) {
                /// An address that may lie in global, scratch or local memory.
                #[encoding(fixed(16..=17 = 0), uses(FLAT_SCR))]
                pub struct FLAT { ..Flat, #[bits(0..=11)] offset: u32 }

                /// A lane's own scratch memory.
                #[encoding(fixed(16..=17 = 1), uses(FLAT_SCR))]
                pub struct SCRATCH { ..Flat, #[bits(32..=39, 55)] vaddr: AnyCode }

                /// Global memory.
                #[encoding(fixed(16..=17 = 2))]
                pub struct GLOBAL { ..Flat }
            }

            /// A buffer, in the format that its descriptor gives.
            #[encoding(fixed(26..=31 = 0x38))]
            pub struct MUBUF { ..Buffer, #[bits(18..=25)] opcode: u32 }

            /// A buffer, in the format that the instruction gives.
            #[encoding(fixed(26..=31 = 0x3a))]
            pub struct MTBUF { ..Buffer, #[bits(15..=18)] opcode: u32, #[bits(19..=25)] format: u32 }

            group(fixed(26..=31 = 0x3c)) {
                /// An image, with the address in consecutive VGPRs.
                #[encoding(fixed(0 = 0))]
                pub struct MIMG_TUPLE { ..Image }

                /// An image, with the address in separate VGPRs.
                #[encoding(fixed(0 = 1))]
                pub struct MIMG_NSA { ..ScatteredImage }

                /// The same with a sampler. LLVM's listings, which ours must equal, have a second space here.
                #[encoding(fixed(0 = 1), suffix = " ")]
                pub struct MIMG_SAMPLED_NSA { ..ScatteredImage }
            }
        }
    }

    /// An image.
    #[encoding(forms(MIMG_TUPLE, MIMG_NSA))]
    pub struct MIMG;
    /// An image that is read through a sampler.
    #[encoding(forms(MIMG_TUPLE, MIMG_SAMPLED_NSA))]
    pub struct MIMG_SAMPLED;
}
