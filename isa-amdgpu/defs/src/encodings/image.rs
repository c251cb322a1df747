//! The encodings of image instructions.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Image {
        #[bits(14, 12, 13)] cache: u32,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(48..=52)] srsrc: ScalarQuad,
        #[bits(53)] tfe: bool,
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

    group(predicate = gfx11, uses(EXEC), classes(VMEM), fixed(26..=31 = 0x3c)) {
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

    /// An image.
    #[encoding(forms(MIMG_TUPLE, MIMG_NSA))]
    pub struct MIMG;
    /// An image that is read through a sampler.
    #[encoding(forms(MIMG_TUPLE, MIMG_SAMPLED_NSA))]
    pub struct MIMG_SAMPLED;
}
