//! The encodings of parameter loads, interpolation and exports.

use crate::codes::*;
use crate::prelude::*;

declare! {
    group(predicate = gfx11, uses(EXEC)) {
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
    }

    /// Interpolation of parameters that are held in VGPRs.
    #[encoding(predicate = vinterp, fixed(24..=31 = 0xcd), classes(VALU), uses(EXEC))]
    pub struct VINTERP {
        #[bits(0..=7, high = 14)] vdst: VgprNumber,
        #[bits(8..=10)] wait_exp: u32,
        #[bits(11..=14, overlays(vdst, src0, src1, src2))] op_sel: u32,
        #[bits(15)] clamp: bool,
        #[bits(16..=22)] opcode: u32,
        #[bits(32..=40, neg = 61, high = 11)] src0: VgprCode,
        #[bits(41..=49, neg = 62, high = 12)] src1: VgprCode,
        #[bits(50..=58, neg = 63, high = 13)] src2: VgprCode,
    }
}
