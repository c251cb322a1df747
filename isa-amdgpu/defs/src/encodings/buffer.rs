//! The encodings of buffer accesses.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Buffer {
        #[bits(0..=11)] offset: u32,
        #[bits(12)] offen: bool,
        #[bits(13)] idxen: bool,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(48..=52)] srsrc: ScalarQuad,
        #[bits(56..=63)] soffset: AnyCode,
    }
    shape Gfx8 { ..Buffer, #[bits(14, 54)] cache: u32, #[bits(55)] tfe: bool }
    shape Gfx6 { ..Gfx8, #[bits(15)] addr64: bool }
    shape Cdna { ..Buffer, #[bits(40..=47, 55)] vdata: VgprNumber }
    shape Gfx10 { ..Gfx8, #[bits(14, 54, 15)] cache: u32 }
    shape Gfx11 {
        ..Buffer,
        #[bits(14, 12, 13)] cache: u32,
        #[bits(53)] tfe: bool,
        #[bits(54)] offen: bool,
        #[bits(55)] idxen: bool,
    }
    shape Untyped { #[bits(16)] lds: bool, #[bits(18..=24)] opcode: u32 }
    shape Typed { #[bits(15..=18)] opcode: u32, #[bits(19..=25)] format: u32 }

    group(classes(VMEM, BUFFER), timing = vector_memory, uses(EXEC), address = BUFFER) {
        group(fixed(26..=31 = 0x38)) {
            group(uses(M0 = operand(lds))) {
                /// A buffer, which may have a 64-bit address in each lane.
                #[encoding(predicate = ..gfx8, rules(addr64_alone, lds_without_status))]
                pub struct MUBUF_GFX6 { ..Gfx6, ..Untyped }
                /// A buffer on gfx8 and gfx9.
                #[encoding(predicate = all(gfx8..gfx10, not(gfx90a_insts)), rules(lds_without_status))]
                pub struct MUBUF_GFX8 { ..Gfx8, ..Untyped, #[bits(14, 17)] cache: u32 }
                /// The same, with data that may be in AGPRs.
                #[encoding(predicate = gfx90a_insts)]
                pub struct MUBUF_GFX90A { ..Cdna, ..Untyped, #[bits(14, 17, 15)] cache: u32 }
                /// A buffer on gfx10.
                #[encoding(predicate = gfx10, rules(lds_without_status))]
                pub struct MUBUF_GFX10 { ..Gfx10, ..Untyped, #[bits(18..=25)] opcode: u32 }
            }
            /// A buffer on gfx11.
            #[encoding(predicate = gfx11)]
            pub struct MUBUF_GFX11 { ..Gfx11, #[bits(18..=25)] opcode: u32 }
        }

        group(fixed(26..=31 = 0x3a)) {
            /// A typed buffer, which may have a 64-bit address in each lane.
            #[encoding(predicate = ..gfx8, rules(addr64_alone))]
            pub struct MTBUF_GFX6 { ..Gfx6, ..Typed, #[bits(16..=18)] opcode: u32 }
            /// A typed buffer on gfx8 and gfx9.
            #[encoding(predicate = all(gfx8..gfx10, not(gfx90a_insts)))]
            pub struct MTBUF_GFX8 { ..Gfx8, ..Typed }
            /// The same, with data that may be in AGPRs.
            #[encoding(predicate = gfx90a_insts)]
            pub struct MTBUF_GFX90A { ..Cdna, ..Typed, #[bits(14, 54, 53)] cache: u32 }
            /// A typed buffer on gfx10.
            #[encoding(predicate = gfx10)]
            pub struct MTBUF_GFX10 { ..Gfx10, ..Typed, #[bits(16..=18, 53)] opcode: u32 }
            /// A typed buffer on gfx11.
            #[encoding(predicate = gfx11)]
            pub struct MTBUF_GFX11 { ..Gfx11, ..Typed }
        }

        /// A buffer in three words, typed or not.
        #[encoding(predicate = gfx12.., fixed(26..=31 = 0x31))]
        pub struct VBUFFER {
            #[bits(0..=6)] soffset: AnyCode,
            #[bits(7)] nv: bool,
            #[bits(14..=21)] opcode: u32,
            #[bits(22)] tfe: bool,
            #[bits(32..=39)] vdata: VgprNumber,
            #[bits(41..=47)] srsrc: AnyCode,
            #[bits(52..=54, 50..=51)] cache: u32,
            #[bits(55..=61, unused = 1)] format: u32,
            #[bits(62)] offen: bool,
            #[bits(63)] idxen: bool,
            #[bits(64..=71)] vaddr: VgprNumber,
            #[bits(72..=94)] offset: u32,
        }
    }

    /// A buffer, in the format that its descriptor gives.
    #[encoding(forms(MUBUF_GFX6, MUBUF_GFX8, MUBUF_GFX90A, MUBUF_GFX10, MUBUF_GFX11, VBUFFER))]
    pub struct MUBUF;
    /// A buffer, in the format that the instruction gives.
    #[encoding(forms(MTBUF_GFX6, MTBUF_GFX8, MTBUF_GFX90A, MTBUF_GFX10, MTBUF_GFX11, VBUFFER + 128))]
    pub struct MTBUF;
}
