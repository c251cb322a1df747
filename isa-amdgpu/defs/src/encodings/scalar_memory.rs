//! The encodings of scalar memory. Before gfx10, each way to give the offset has a layout of its own.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Short { #[bits(9..=14)] sbase: ScalarPair, #[bits(15..=21)] sdst: AnyCode, #[bits(22..=26)] opcode: u32 }
    shape Long {
        #[bits(0..=5)] sbase: ScalarPair,
        #[bits(6..=12)] sdst: AnyCode,
        #[bits(6..=12, overlays(sdst))] sdata: AnyCode,
        #[bits(6..=12, overlays(sdst, sdata))] probe: u32,
        #[bits(18..=25)] opcode: u32,
    }
    shape Gfx8 { ..Long, #[bits(16)] cache: u32 }
    shape Gfx10 { ..Long, #[bits(32..=52)] offset: i32, #[bits(57..=63)] soffset: AnyCode }

    /// Scalar memory.
    #[encoding(forms(
        SMRD_REGISTER, SMRD_CONSTANT, SMRD_LITERAL, SMEM_GFX8_REGISTER, SMEM_GFX8_CONSTANT, SMEM_GFX9_CONSTANT,
        SMEM_GFX9_BOTH, SMEM_GFX9_REGISTER, SMEM_GFX10, SMEM_GFX11, SMEM_GFX12,
    ))]
    pub struct SMEM;

    group(classes(SMEM, KMCNT), timing = scalar_memory, address = SCALAR) {
        /// A scalar read with its offset in a register, or without an address.
        #[encoding(predicate = ..gfx8, fixed(27..=31 = 0x18, 8 = 0))]
        pub struct SMRD_REGISTER { ..Short, #[bits(0..=7)] soffset: AnyCode }
        /// A scalar read with a constant offset, which counts words.
        #[encoding(predicate = ..gfx8, fixed(27..=31 = 0x18, 8 = 1))]
        pub struct SMRD_CONSTANT { ..Short, #[bits(0..=7, required)] offset: u32 }
        /// A scalar read with a number of words that follows it.
        #[encoding(predicate = gfx7, fixed(27..=31 = 0x18, 0..=8 = 0xff))]
        pub struct SMRD_LITERAL { ..Short, #[bits(32..=63, required)] offset: u32 }

        /// A scalar access with its offset in a register, or without an address.
        #[encoding(predicate = gfx8..gfx10, fixed(26..=31 = 0x30, 17 = 0, 14 = 0))]
        pub struct SMEM_GFX8_REGISTER { ..Gfx8, #[bits(32..=38)] soffset: AnyCode }
        /// A scalar access with a constant offset that has no sign.
        #[encoding(predicate = gfx8, fixed(26..=31 = 0x30, 17 = 1))]
        pub struct SMEM_GFX8_CONSTANT { ..Gfx8, #[bits(32..=51, required)] offset: u32 }
        /// A scalar access with a constant offset.
        #[encoding(predicate = gfx9, fixed(26..=31 = 0x30, 17 = 1, 14 = 0))]
        pub struct SMEM_GFX9_CONSTANT { ..Gfx8, #[bits(32..=52, required)] offset: i32 }
        /// A scalar access that adds both a register and a constant.
        #[encoding(predicate = gfx9, fixed(26..=31 = 0x30, 17 = 1, 14 = 1))]
        pub struct SMEM_GFX9_BOTH { ..Gfx8, #[bits(32..=52, required)] offset: i32, #[bits(57..=63)] soffset: AnyCode }
        /// That register alone. Text always assembles to the older layout for it.
        #[encoding(predicate = gfx9, fixed(26..=31 = 0x30, 17 = 0, 14 = 1))]
        pub struct SMEM_GFX9_REGISTER { ..Gfx8, #[bits(57..=63, required)] soffset: AnyCode }

        group(fixed(26..=31 = 0x3d)) {
            /// Scalar memory on gfx10.
            #[encoding(predicate = gfx10)]
            pub struct SMEM_GFX10 { ..Gfx10, #[bits(16, 14)] cache: u32 }
            /// Scalar memory on gfx11.
            #[encoding(predicate = gfx11)]
            pub struct SMEM_GFX11 { ..Gfx10, #[bits(14, 13)] cache: u32 }
            /// Scalar memory from gfx12 on.
            #[encoding(predicate = gfx12..)]
            pub struct SMEM_GFX12 {
                #[bits(0..=5)] sbase: ScalarPair,
                #[bits(6..=12)] sdst: AnyCode,
                #[bits(6..=10, overlays(sdst))] probe: u32,
                #[bits(6..=10, overlays(sdst, probe))] length: u32,
                #[bits(13..=18)] opcode: u32,
                #[bits(20)] nv: bool,
                #[bits(23..=24, 21..=22)] cache: u32,
                #[bits(32..=55)] offset: i32,
                #[bits(56)] scale_offset: bool,
                #[bits(57..=63)] soffset: AnyCode,
            }
        }
    }
}
