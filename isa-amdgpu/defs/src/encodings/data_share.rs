//! The encoding of the data shares.

use crate::codes::*;
use crate::prelude::*;

declare! {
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
    }
}
