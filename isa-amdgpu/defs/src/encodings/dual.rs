//! The encodings of two vector instructions that are issued together.

use opsmith_core::{Desc, Isa, Target};

use crate::codes::*;
use crate::prelude::*;

declare! {
    group(classes(VALU), timing = vector, uses(EXEC), rules(constant_bus)) {
        group(predicate = gfx11.., fixed(26..=31 = 0x32), literal, rules(dual_banks)) {
            /// The first of two instructions that are issued together.
            #[encoding(issue = "first")]
            pub struct VOPD_X {
                #[bits(0..=8)] src0: AnyCode,
                #[bits(9..=16)] src1: VgprNumber,
                #[bits(22..=25)] opcode: u32,
                #[bits(56..=63)] vdst: VgprNumber,
                literal: ImpliedLiteral,
                mask: UnwrittenVcc,
            }

            /// The second of two instructions that are issued together. Its result is odd if the first one's is even.
            #[encoding(issue = "second")]
            pub struct VOPD_Y {
                #[bits(17..=21)] opcode: u32,
                #[bits(32..=40)] src0: AnyCode,
                #[bits(41..=48)] src1: VgprNumber,
                #[bits(!56, 49..=55)] vdst: VgprNumber,
                literal: ImpliedLiteral,
                mask: UnwrittenVcc,
            }
        }

        group(predicate = gfx1250_insts, fixed(24..=31 = 0xcf), rules(long_dual_banks)) {
            /// The first of a pair with third sources and negation, but no literal.
            #[encoding(issue = "first")]
            pub struct VOPD3_X {
                #[bits(0..=8, neg = 41)] src0: AnyCode,
                #[bits(18..=23)] opcode: u32,
                #[bits(48..=55, neg = 42)] src1: VgprNumber,
                #[bits(56..=63, neg = 43)] src2: VgprNumber,
                #[bits(56..=63, overlays(src2))] mask: AnyCode,
                #[bits(64..=71)] vdst: VgprNumber,
            }

            /// The second of such a pair.
            #[encoding(issue = "second")]
            pub struct VOPD3_Y {
                #[bits(12..=17)] opcode: u32,
                #[bits(32..=40, neg = 44)] src0: AnyCode,
                #[bits(72..=79, neg = 45)] src1: VgprNumber,
                #[bits(80..=87, neg = 46)] src2: VgprNumber,
                #[bits(80..=87, overlays(src2))] mask: AnyCode,
                #[bits(80..=87, overlays(src2, mask))] bitop3: u32,
                #[bits(88..=95)] vdst: VgprNumber,
            }
        }
    }

    /// Either half of a short pair.
    #[encoding(forms(VOPD_X, VOPD_Y))]
    pub struct VOPD_SHORT;
    /// Either half of a long pair.
    #[encoding(forms(VOPD3_X, VOPD3_Y))]
    pub struct VOPD3;
    /// Either half of any pair.
    #[encoding(forms(VOPD_SHORT, VOPD3))]
    pub struct VOPD;
    /// The same, with the long pair preferred.
    #[encoding(forms(VOPD3, VOPD_SHORT))]
    pub struct VOPD_LONG_FIRST;
    /// Any half but the first of a short pair, whose opcode field is too narrow.
    #[encoding(forms(VOPD_Y, VOPD3))]
    pub struct VOPD_HIGH;
    /// The second half of any pair.
    #[encoding(forms(VOPD_Y, VOPD3_Y))]
    pub struct VOPD_SECOND;
}

impl VOPD {
    /// The instruction of `isa` that does the work of `alone` as half of a pair. It has the same name, with `dual`.
    pub fn twin(alone: &Desc, isa: &'static Isa, target: &Target) -> Option<&'static Desc> {
        let name = ["v_dual_", alone.name.as_str().strip_prefix("v_")?].concat();
        isa.named(&name).find(|twin| twin.exists_on(target))
    }
}
