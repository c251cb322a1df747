//! The encodings of flat, global and scratch accesses, and of tensor copies.

use crate::codes::*;
use crate::prelude::*;

// Flat, global and scratch accesses share a layout. From gfx9 on, two bits in it say which they are.
declare! {
    shape Gfx7 {
        #[bits(16, 17)] cache: u32,
        #[bits(18..=24)] opcode: u32,
        #[bits(32..=39)] vaddr: VgprNumber,
        #[bits(40..=47)] vdata: VgprNumber,
        #[bits(56..=63)] vdst: VgprNumber,
    }
    shape Gfx9 { ..Gfx7, #[bits(0..=12)] offset: i32, #[bits(48..=54)] saddr: AnyCode }
    shape Cdna {
        #[bits(16, 17, 25)] cache: u32,
        #[bits(40..=47, 55)] vdata: VgprNumber,
        #[bits(56..=63, 55, overlays(vdata))] vdst: VgprNumber,
    }
    shape Lds { #[bits(13)] lds: bool }
    shape Gfx10 {
        ..Gfx7,
        #[bits(0..=11)] offset: i32,
        #[bits(16, 17, 12)] cache: u32,
        #[bits(48..=54, unused = NULL_CODE as u64 + 1)] saddr: AnyCode,
    }
    shape Gfx11 {
        ..Gfx9,
        #[bits(14, 15, 13)] cache: u32,
        #[bits(48..=54, unused = NULL_CODE as u64)] saddr: AnyCode,
    }
    shape Gfx12 {
        #[bits(0..=6, unused = NULL_CODE as u64)] saddr: AnyCode,
        #[bits(7)] nv: bool,
        #[bits(14..=21)] opcode: u32,
        #[bits(32..=39)] vdst: VgprNumber,
        #[bits(48)] scale_offset: bool,
        #[bits(52..=54, 50..=51)] cache: u32,
        #[bits(55..=62)] vdata: VgprNumber,
        #[bits(64..=71)] vaddr: VgprNumber,
        #[bits(72..=95)] offset: i32,
    }

    group(classes(VMEM), timing = vector_memory, uses(EXEC)) {
        group(fixed(26..=31 = 0x37)) {
            group(classes(FLAT), uses(FLAT_SCR), address = FLAT) {
                /// A flat address, to which nothing can be added.
                #[encoding(predicate = gfx7..gfx9)]
                pub struct FLAT_GFX7 { ..Gfx7, offset: u32 }
                /// A flat address with an offset.
                #[encoding(predicate = all(gfx9, not(gfx90a_insts)), fixed(14..=15 = 0))]
                pub struct FLAT_GFX9 { ..Gfx7, #[bits(0..=11)] offset: u32 }
                /// The same, with data that may be in AGPRs.
                #[encoding(predicate = gfx90a_insts, fixed(14..=15 = 0), rules(one_data_file))]
                pub struct FLAT_GFX90A { ..Gfx7, ..Cdna, #[bits(0..=11)] offset: u32 }
                /// A flat address on gfx10.
                #[encoding(predicate = gfx10, fixed(14..=15 = 0))]
                pub struct FLAT_GFX10 { ..Gfx10, #[bits(0..=10)] offset: u32 }
                /// A flat address on gfx11.
                #[encoding(predicate = gfx11, fixed(16..=17 = 0))]
                pub struct FLAT_GFX11 { ..Gfx11, #[bits(0..=11)] offset: u32 }
            }

            group(uses(FLAT_SCR = not(operand(lds)), M0 = operand(lds)), address = SCRATCH) {
                /// A scratch address in either a VGPR or an SGPR.
                #[encoding(predicate = all(gfx9, not(gfx90a_insts)), fixed(14..=15 = 1))]
                pub struct SCRATCH_GFX9 { ..Gfx9, ..Lds }
                /// The same, with data that may be in AGPRs.
                #[encoding(predicate = all(gfx90a_insts, not(gfx940_insts)), fixed(14..=15 = 1))]
                pub struct SCRATCH_GFX90A { ..Gfx9, ..Cdna, ..Lds }
                /// A scratch address in either a VGPR or an SGPR, on gfx10.
                #[encoding(predicate = gfx10, fixed(14..=15 = 1))]
                pub struct SCRATCH_GFX10 { ..Gfx10, ..Lds }
                /// A scratch address that is only an offset.
                #[encoding(predicate = all(gfx10, gfx10_3_insts), fixed(14..=15 = 1, 48..=54 = 0x7f))]
                pub struct SCRATCH_GFX10_CONSTANT {
                    #[bits(0..=11)] offset: i32,
                    #[bits(16, 17, 12)] cache: u32,
                    #[bits(18..=24)] opcode: u32,
                    #[bits(40..=47)] vdata: VgprNumber,
                    #[bits(56..=63)] vdst: VgprNumber,
                    ..Lds,
                }
            }
            group(uses(FLAT_SCR), address = SCRATCH) {
                /// A scratch address whose VGPR has a bit that switches it on.
                #[encoding(predicate = gfx940_insts, fixed(14..=15 = 1))]
                pub struct SCRATCH_GFX940 { ..Gfx9, ..Cdna, #[bits(32..=39, 13)] vaddr: AnyCode }
                /// A scratch address on gfx11.
                #[encoding(predicate = gfx11, fixed(16..=17 = 1))]
                pub struct SCRATCH_GFX11 { ..Gfx11, #[bits(32..=39, 55)] vaddr: AnyCode }
            }

            group(uses(M0 = operand(lds)), fixed(14..=15 = 2), address = GLOBAL) {
                /// A global address on gfx9.
                #[encoding(predicate = all(gfx9, not(gfx90a_insts)))]
                pub struct GLOBAL_GFX9 { ..Gfx9, ..Lds }
                /// The same, with data that may be in AGPRs.
                #[encoding(predicate = gfx90a_insts, rules(one_data_file))]
                pub struct GLOBAL_GFX90A { ..Gfx9, ..Cdna, ..Lds }
                /// A global address on gfx10.
                #[encoding(predicate = gfx10)]
                pub struct GLOBAL_GFX10 { ..Gfx10, ..Lds }
            }
            /// A global address on gfx11.
            #[encoding(predicate = gfx11, fixed(16..=17 = 2), address = GLOBAL)]
            pub struct GLOBAL_GFX11 { ..Gfx11 }
        }

        group(predicate = gfx12.., fixed(26..=31 = 0x3b)) {
            /// A flat address in three words.
            #[encoding(fixed(24..=25 = 0), classes(FLAT), uses(FLAT_SCR), rules(scaled_beside_base), address = FLAT)]
            pub struct VFLAT { ..Gfx12 }
            /// A scratch address in three words.
            #[encoding(fixed(24..=25 = 1), uses(FLAT_SCR), rules(scaled_in_vgpr), address = SCRATCH)]
            pub struct VSCRATCH { ..Gfx12, #[bits(64..=71, 49)] vaddr: AnyCode }
            /// A global address in three words.
            #[encoding(fixed(24..=25 = 2), rules(scaled_beside_base), address = GLOBAL)]
            pub struct VGLOBAL { ..Gfx12 }
            /// The same for `tensor_stop`. LLVM's listings, which ours must equal, have a second space there.
            #[encoding(fixed(24..=25 = 2), suffix = " ", shown = "always")]
            pub struct VGLOBAL_SPACED { ..Gfx12 }
        }
    }

    /// An address that may lie in global, scratch or local memory.
    #[encoding(forms(FLAT_GFX7, FLAT_GFX9, FLAT_GFX90A, FLAT_GFX10, FLAT_GFX11, VFLAT))]
    pub struct FLAT;
    /// A lane's own scratch memory.
    #[encoding(forms(
        SCRATCH_GFX9, SCRATCH_GFX90A, SCRATCH_GFX940, SCRATCH_GFX10, SCRATCH_GFX10_CONSTANT, SCRATCH_GFX11, VSCRATCH,
    ))]
    pub struct SCRATCH;
    /// Global memory.
    #[encoding(forms(GLOBAL_GFX9, GLOBAL_GFX90A, GLOBAL_GFX10, GLOBAL_GFX11, VGLOBAL))]
    pub struct GLOBAL;

    /// A copy between a tensor and LDS, in an image's layout with one dimension and one channel.
    #[encoding(predicate = gfx1250_insts, fixed(0..=2 = 1, 22..=31 = 0x341, 56..=63 = 0x7c),
        classes(VMEM), timing = vector_memory)]
    pub struct TENSOR {
        #[bits(7)] nv: bool,
        #[bits(14..=21)] opcode: u32,
        #[bits(52..=54, 50..=51)] cache: u32,
        #[bits(64..=71)] group0: AnyCode,
        #[bits(72..=79)] group1: AnyCode,
        #[bits(80..=87)] group2: AnyCode,
        #[bits(88..=95)] group3: AnyCode,
    }
}
