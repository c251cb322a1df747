//! The encodings of two vector instructions that are issued together.

use crate::codes::*;
use crate::prelude::*;

declare! {
    group(predicate = gfx11, fixed(26..=31 = 0x32), literal, classes(VALU), uses(EXEC), rules(constant_bus, dual_banks)) {
        /// The first of two instructions that are issued together.
        #[encoding(issue = "first")]
        pub struct VOPD_X {
            #[bits(0..=8)] src0: AnyCode,
            #[bits(9..=16)] src1: VgprNumber,
            #[bits(22..=25)] opcode: u32,
            #[bits(56..=63)] vdst: VgprNumber,
            literal: ImpliedLiteral,
        }

        /// The second of two instructions that are issued together. Its result is odd if the first one's is even.
        #[encoding(issue = "second")]
        pub struct VOPD_Y {
            #[bits(17..=21)] opcode: u32,
            #[bits(32..=40)] src0: AnyCode,
            #[bits(41..=48)] src1: VgprNumber,
            #[bits(!56, 49..=55)] vdst: VgprNumber,
            literal: ImpliedLiteral,
        }
    }

    /// Either of two instructions that are issued together.
    #[encoding(forms(VOPD_X, VOPD_Y))]
    pub struct VOPD;
}
