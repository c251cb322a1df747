//! The encodings of vector memory.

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

    group(predicate = gfx11, uses(EXEC)) {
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
        }
    }
}
