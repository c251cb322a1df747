//! The encodings of the scalar ALU and of program control.

use crate::codes::*;
use crate::prelude::*;

declare! {
    group(classes(SALU), timing = scalar) {
        /// Scalar arithmetic with one source.
        #[encoding(fixed(23..=31 = 0x17d), wide_literal)]
        pub struct SOP1 {
            #[bits(0..=7)] src0: AnyCode,
            #[bits(0..=7, overlays(src0))] message: u32,
            #[bits(8..=15)] opcode: u32,
            #[bits(16..=22)] sdst: AnyCode,
        }

        /// Scalar arithmetic with two sources.
        #[encoding(fixed(30..=31 = 0b10), wide_literal)]
        pub struct SOP2 {
            #[bits(0..=7)] src0: AnyCode,
            #[bits(8..=15)] src1: AnyCode,
            #[bits(16..=22)] sdst: AnyCode,
            #[bits(23..=29)] opcode: u32,
            literal: ImpliedLiteral,
        }

        /// Scalar comparisons.
        #[encoding(fixed(23..=31 = 0x17e), defs(SCC), wide_literal)]
        pub struct SOPC {
            #[bits(0..=7)] src0: AnyCode,
            #[bits(8..=15)] src1: AnyCode,
            #[bits(8..=15, overlays(src1))] imm: u32,
            #[bits(16..=22)] opcode: u32,
        }

        /// A scalar register and a 16-bit immediate.
        #[encoding(fixed(28..=31 = 0xb), literal)]
        pub struct SOPK {
            #[bits(0..=15)] imm: u32,
            #[bits(0..=15, overlays(imm))] target: i32,
            #[bits(16..=22)] sdst: AnyCode,
            #[bits(16..=22, overlays(sdst))] src0: AnyCode,
            #[bits(23..=27)] opcode: u32,
            literal: ImpliedLiteral,
        }
    }

    /// Program control, with a 16-bit immediate.
    #[encoding(fixed(23..=31 = 0x17f), classes(CONTROL), timing = control)]
    pub struct SOPP {
        #[bits(0..=15)] imm: u32,
        #[bits(0..=15, overlays(imm))] target: i32,
        #[bits(16..=22)] opcode: u32,
    }
}
