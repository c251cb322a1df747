//! The encodings of the vector ALU.
//!
//! An instruction of `VOP1`, `VOP2` or `VOPC` also has a long form with modifiers, and with a field `dpp` it has three
//! DPP variants of both.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Unary {
        #[bits(9..=16)] opcode: u32,
        #[bits(17..=24)] vdst: VgprOrHalf,
        #[bits(17..=24, overlays(vdst))] sdst: AnyCode,
    }
    shape Binary {
        #[bits(17..=24)] vdst: VgprOrHalf,
        #[bits(25..=30)] opcode: u32,
        sdst: ImpliedVcc,
        mask: ImpliedVcc,
    }
    shape Compare { #[bits(17..=24)] opcode: u32, sdst: ImpliedVcc }

    shape Long {
        #[bits(0..=7, high = 14)] vdst: VgprNumber,
        #[bits(0..=7, overlays(vdst))] sdst: AnyCode,
        #[bits(11..=14, overlays(vdst, src0, src1, src2))] op_sel: u32,
        #[bits(15)] clamp: bool,
        #[bits(16..=25)] opcode: u32,
        #[bits(50..=58, neg = 63, abs = 10, high = 13)] src2: AnyCode,
        #[bits(50..=58, overlays(src2))] mask: AnyCode,
        #[bits(59..=60)] omod: u32,
    }
    shape LongWithCarry {
        #[bits(0..=7)] vdst: VgprNumber,
        #[bits(8..=14)] sdst: AnyCode,
        #[bits(15)] clamp: bool,
        #[bits(16..=25)] opcode: u32,
        #[bits(50..=58, neg = 63)] src2: AnyCode,
        #[bits(50..=58, overlays(src2))] mask: AnyCode,
        #[bits(59..=60)] omod: u32,
    }
    shape Packed {
        #[bits(0..=7)] vdst: VgprNumber,
        #[bits(8..=10, overlays(src0, src1, src2))] neg_hi: u32,
        #[bits(11..=13)] op_sel: u32,
        #[bits(15)] clamp: bool,
        #[bits(16..=22)] opcode: u32,
        #[bits(50..=58, neg = 63, abs = 10)] src2: AnyCode,
        #[bits(59..=60, 14, unused = 0b111)] op_sel_hi: u32,
        #[bits(61..=63, overlays(src0, src1, src2))] neg_lo: u32,
    }

    group(predicate = gfx11, classes(VALU), uses(EXEC), rules(constant_bus)) {
        for (NAME, what, Fields, id, dpp_shown, src1, src1_in_rows) in [
            (VOP1, "one source", Unary, {25..=31 = 0x3f}, "always", {}, {}),
            (VOP2, "two sources", Binary, {31 = 0}, "always",
                {#[bits(9..=16)] src1: VgprOrHalf, literal: ImpliedLiteral},
                {#[bits(9..=16, neg = 54, sext = 54, abs = 55)] src1: VgprOrHalf}),
            (VOPC, "a comparison", Compare, {25..=31 = 0x3e}, "never",
                {#[bits(9..=16)] src1: VgprOrHalf},
                {#[bits(9..=16, neg = 54, abs = 55)] src1: VgprOrHalf}),
        ] {
            /// The one-word layout for {what}.
            #[encoding(fixed($id), literal, suffix = "_e32", shown = "if_ambiguous")]
            pub struct $NAME _WORD { #[bits(0..=8)] src0: AnyCodeOrHalf, ..$Fields, $src1 }

            group(fixed($id), suffix = "_dpp", shown = $dpp_shown) {
                /// The short layout for {what}, with DPP in rows of 16.
                #[encoding(fixed(0..=8 = 0xfa))]
                pub struct $NAME _DPP16 {
                    ..$Fields, $src1_in_rows,
                    #[bits(32..=39, neg = 52, abs = 53)] src0: VgprOrHalf,
                    #[bits(40..=63, required, overlays(src0, src1))] dpp: Dpp16Control,
                }

                for (VARIANT, marker, Control) in [(_DPP8, 0xe9, Dpp8Control), (_DPP8_FI, 0xea, Dpp8FetchingControl)] {
                    /// A short layout for {what}, with DPP in groups of 8.
                    #[encoding(fixed(0..=8 = $marker))]
                    pub struct $NAME $VARIANT {
                        ..$Fields, $src1,
                        #[bits(32..=39)] src0: VgprOrHalf,
                        #[bits(40..=63, required)] dpp: $Control,
                    }
                }
            }
        }

        for (NAME, what, Fields, id, first, second) in [
            (VOP3, "modifiers and three sources", Long, {26..=31 = 0x35},
                {neg = 61, abs = 8, high = 11}, {neg = 62, sext = 62, abs = 9, high = 12}),
            (VOP3SD, "a lane mask as a second result", LongWithCarry, {26..=31 = 0x35}, {neg = 61}, {neg = 62}),
            (VOP3P, "packed arithmetic", Packed, {23..=31 = 0x198}, {neg = 61, abs = 8}, {neg = 62, abs = 9}),
        ] {
            /// The two-word layout for {what}.
            #[encoding(fixed($id), literal, suffix = "_e64", shown = "if_ambiguous")]
            pub struct $NAME _WORDS {
                ..$Fields,
                #[bits(32..=40, $first)] src0: AnyCode,
                #[bits(41..=49, $second)] src1: AnyCode,
            }

            for (VARIANT, marker, Control) in [
                (_DPP16, 0xfa, Dpp16Control), (_DPP8, 0xe9, Dpp8Control), (_DPP8_FI, 0xea, Dpp8FetchingControl),
            ] {
                /// A long layout for {what}, with DPP.
                #[encoding(fixed($id, 32..=40 = $marker), suffix = "_e64_dpp")]
                pub struct $NAME $VARIANT {
                    ..$Fields,
                    #[bits(41..=49, $second)] src1: VgprCode,
                    #[bits(64..=71, $first)] src0: VgprNumber,
                    #[bits(72..=95, required)] dpp: $Control,
                }
            }
        }
    }

    /// One source, without a long form.
    #[encoding(forms(VOP1_WORD, VOP1_DPP16, VOP1_DPP8, VOP1_DPP8_FI))]
    pub struct VOP1_SHORT;
    /// Two sources, without a long form.
    #[encoding(forms(VOP2_WORD, VOP2_DPP16, VOP2_DPP8, VOP2_DPP8_FI))]
    pub struct VOP2_SHORT;
    /// Up to three sources, with modifiers.
    #[encoding(forms(VOP3_WORDS, VOP3_DPP16, VOP3_DPP8, VOP3_DPP8_FI))]
    pub struct VOP3;
    /// Up to three sources, and a lane mask as a second result.
    #[encoding(forms(VOP3SD_WORDS, VOP3SD_DPP16, VOP3SD_DPP8, VOP3SD_DPP8_FI))]
    pub struct VOP3SD;
    /// Packed arithmetic, dot products and matrices.
    #[encoding(forms(VOP3P_WORDS, VOP3P_DPP16, VOP3P_DPP8, VOP3P_DPP8_FI))]
    pub struct VOP3P;
    /// One source.
    #[encoding(forms(VOP1_SHORT, VOP3 + 0x180))]
    pub struct VOP1;
    /// Two sources.
    #[encoding(forms(VOP2_SHORT, VOP3 + 0x100))]
    pub struct VOP2;
    /// Two sources and a carry.
    #[encoding(forms(VOP2_SHORT, VOP3SD + 0x100))]
    pub struct VOP2_CARRY;
    /// A comparison.
    #[encoding(forms(VOPC_WORD, VOPC_DPP16, VOPC_DPP8, VOPC_DPP8_FI, VOP3))]
    pub struct VOPC;
}
