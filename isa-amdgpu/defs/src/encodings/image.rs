//! The encodings of image instructions.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Common {
        #[bits(8..=11)] dmask: u32,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(48..=52)] srsrc: ScalarQuad,
    }
    shape Early {
        ..Common,
        #[bits(12)] unorm: bool,
        #[bits(17)] lwe: bool,
        #[bits(18..=24, 0)] opcode: u32,
        #[bits(53..=57)] ssamp: ScalarQuad,
        #[bits(63)] d16: bool,
    }
    shape Gcn { ..Early, #[bits(13, 25)] cache: u32, #[bits(14)] da: bool }
    shape Gfx10 {
        ..Early,
        #[bits(3..=5)] dim: u32,
        #[bits(13, 25, 7)] cache: u32,
        #[bits(15)] r128: bool,
        #[bits(16)] tfe: bool,
        #[bits(62)] a16: bool,
    }
    shape Gfx11 {
        ..Common,
        #[bits(2..=4)] dim: u32,
        #[bits(7)] unorm: bool,
        #[bits(14, 12, 13)] cache: u32,
        #[bits(15)] r128: bool,
        #[bits(16)] a16: bool,
        #[bits(17)] d16: bool,
        #[bits(18..=25)] opcode: u32,
        #[bits(53)] tfe: bool,
        #[bits(54)] lwe: bool,
        #[bits(58..=62)] ssamp: ScalarQuad,
    }
    shape Gfx12 {
        #[bits(0..=2)] dim: u32,
        #[bits(4)] r128: bool,
        #[bits(5)] d16: bool,
        #[bits(6)] a16: bool,
        #[bits(14..=21)] opcode: u32,
        #[bits(22..=25)] dmask: u32,
        #[bits(32..=39)] vdata: VgprNumber,
        #[bits(41..=47)] srsrc: AnyCode,
        #[bits(52..=54, 50..=51)] cache: u32,
    }

    group(predicate = image_insts, uses(EXEC), classes(VMEM, IMAGE), timing = vector_memory) {
        group(fixed(26..=31 = 0x3c)) {
            /// The first layout.
            #[encoding(predicate = ..gfx9)]
            pub struct MIMG_GFX6 { ..Gcn, #[bits(15)] r128: bool, #[bits(16)] tfe: bool }

            /// The layout that gives up short descriptors for 16-bit coordinates.
            #[encoding(predicate = all(gfx9, not(gfx90a_insts)))]
            pub struct MIMG_GFX9 { ..Gcn, #[bits(15)] a16: bool, #[bits(16)] tfe: bool }

            /// The layout that gives up `tfe` for data in the accumulation registers.
            #[encoding(predicate = gfx90a_insts)]
            pub struct MIMG_GFX90A {
                ..Gcn,
                #[bits(13, 25, 7)] cache: u32,
                #[bits(15)] a16: bool,
                #[bits(40..=47, 16)] vdata: VgprNumber,
            }

            /// The layout of gfx10, with the address in consecutive VGPRs.
            #[encoding(predicate = gfx10, fixed(1..=2 = 0))]
            pub struct MIMG_GFX10 { ..Gfx10 }

            /// The layout of gfx11, with the address in consecutive VGPRs.
            #[encoding(predicate = gfx11, fixed(0 = 0))]
            pub struct MIMG_GFX11 { ..Gfx11 }

            for (NSA, gfx, Fields, words, last, count) in [
                (GFX10_NSA5, gfx10, Gfx10, {1..=2 = 1}, 95, 5),
                (GFX10_NSA9, gfx10, Gfx10, {1..=2 = 2}, 127, 9),
                (GFX10_NSA13, gfx10, Gfx10, {1..=2 = 3}, 159, 13),
                (GFX11_NSA, gfx11, Gfx11, {0 = 1}, 95, 5),
            ] {
                group(predicate = $gfx, fixed($words)) {
                    /// The layout of {gfx}, with the address in up to {count} separate places.
                    #[encoding]
                    pub struct MIMG_ $NSA { ..$Fields, #[bits(32..=39, 64..=$last)] vaddr: VgprList }

                    /// The same with a sampler. LLVM's listings, which ours must equal, have a second space here.
                    #[encoding(suffix = " ")]
                    pub struct MIMG_SAMPLED_ $NSA { ..$Fields, #[bits(32..=39, 64..=$last)] vaddr: VgprList }
                }
            }
        }

        /// An access that bypasses the sampling unit. Its address is always in separate places.
        #[encoding(predicate = gfx12.., fixed(26..=31 = 0x34))]
        pub struct VIMAGE { ..Gfx12, #[bits(55)] tfe: bool, #[bits(64..=95, 56..=63)] vaddr: VgprList }

        /// An access through the sampling unit. Its address is always in separate places.
        #[encoding(predicate = gfx12.., fixed(26..=31 = 0x39))]
        pub struct VSAMPLE {
            ..Gfx12,
            #[bits(3)] tfe: bool,
            #[bits(13)] unorm: bool,
            #[bits(40)] lwe: bool,
            #[bits(55..=61)] ssamp: AnyCode,
            #[bits(64..=95)] vaddr: VgprList,
        }
    }

    /// The layouts whose address is one tuple.
    #[encoding(forms(MIMG_GFX6, MIMG_GFX9, MIMG_GFX90A, MIMG_GFX10, MIMG_GFX11))]
    pub struct MIMG_TUPLE;
    /// An image.
    #[encoding(forms(MIMG_TUPLE, MIMG_GFX10_NSA5, MIMG_GFX10_NSA9, MIMG_GFX10_NSA13, MIMG_GFX11_NSA, VIMAGE))]
    pub struct MIMG;
    /// An image that is read through a sampler.
    #[encoding(forms(
        MIMG_TUPLE, MIMG_SAMPLED_GFX10_NSA5, MIMG_SAMPLED_GFX10_NSA9, MIMG_SAMPLED_GFX10_NSA13, MIMG_SAMPLED_GFX11_NSA,
        VSAMPLE,
    ))]
    pub struct MIMG_SAMPLED;
}
