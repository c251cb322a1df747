//! The encoding of the data shares.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Access {
        #[bits(0..=15)] offset: u32,
        #[bits(0..=7, overlays(offset))] offset0: u32,
        #[bits(8..=15, overlays(offset))] offset1: u32,
        #[bits(32..=39)] addr: VgprNumber,
        #[bits(32..=39, overlays(addr))] count: VgprNumber,
        #[bits(40..=47)] data0: VgprNumber,
        #[bits(48..=55)] data1: VgprNumber,
        #[bits(56..=63)] vdst: VgprNumber,
    }
    shape Shifted { ..Access, #[bits(16)] gds: bool, #[bits(17..=24)] opcode: u32 }

    // The rule for M0 stands here, so that no instruction can get it wrong. Only those that take an address or a count
    // from M0 add to it.
    group(fixed(26..=31 = 0x36), classes(LDS, DSCNT), timing = local_memory,
        uses(EXEC, M0 = any(lds_needs_m0, operand(gds))), address = LDS) {
        /// The first layout, to which gfx10 went back.
        #[encoding(predicate = not(gfx8..gfx10))]
        pub struct DS_GFX6 { ..Access, #[bits(17)] gds: bool, #[bits(18..=25)] opcode: u32 }

        /// The layout with the opcode one bit lower.
        #[encoding(predicate = all(gfx8..gfx10, not(gfx90a_insts)))]
        pub struct DS_GFX8 { ..Shifted }

        /// The same, with one bit that moves all data to the accumulation registers.
        #[encoding(predicate = gfx90a_insts, rules(one_data_file))]
        pub struct DS_GFX90A {
            ..Shifted,
            #[bits(33..=39, 25, overlays(addr))] count: EvenVgprNumber,
            #[bits(40..=47, 25, overlays(count))] data0: VgprNumber,
            #[bits(48..=55, 25, overlays(count, data0))] data1: VgprNumber,
            #[bits(56..=63, 25, overlays(count, data0, data1))] vdst: VgprNumber,
        }
    }

    /// The local and the global data share.
    #[encoding(forms(DS_GFX6, DS_GFX8, DS_GFX90A))]
    pub struct DS;
}
