//! The layouts of the vector ALU that start with a two-word instruction.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Sources {
        #[bits(32..=40, neg = 61, abs = 8)] src0: AnyCode,
        #[bits(41..=49, neg = 62, sext = 62, abs = 9)] src1: AnyCode,
        #[bits(50..=58, neg = 63, abs = 10)] src2: AnyCode,
    }
    shape Common {
        #[bits(0..=7)] vdst: VgprNumber,
        #[bits(15)] clamp: bool,
        #[bits(16..=25)] opcode: u32,
        #[bits(50..=58, overlays(src2))] mask: AnyCode,
        #[bits(59..=60)] omod: u32,
    }
    // A comparison that only writes EXEC has the code of EXEC for its result.
    shape Whole { ..Common, ..Sources, #[bits(0..=7, unused = EXEC_CODE as u64, overlays(vdst))] sdst: AnyCode }
    shape WithHalves {
        ..Whole,
        #[bits(0..=7, high = 14)] vdst: VgprNumber,
        #[bits(11..=14, overlays(vdst, src0, src1, src2))] op_sel: u32,
        #[bits(32..=40, neg = 61, abs = 8, high = 11)] src0: AnyCode,
        #[bits(41..=49, neg = 62, sext = 62, abs = 9, high = 12)] src1: AnyCode,
        #[bits(50..=58, neg = 63, abs = 10, high = 13)] src2: AnyCode,
        #[bits(61..=63, 8..=10, 59..=60, overlays(src0, src1, src2, omod))] bitop3: u32,
    }
    // Conversions of narrow floats give some bits of `op_sel` other meanings, and keep what is left of it.
    shape WithBytes {
        ..WithHalves,
        #[bits(12, 11, overlays(op_sel, src0, src1))] source_byte: u32,
        #[bits(13..=14, overlays(op_sel, src2, vdst))] result_byte: u32,
        #[bits(11..=12, overlays(op_sel, src0, src1, source_byte))] source_op_sel: u32,
        #[bits(14, overlays(op_sel, vdst, result_byte))] result_op_sel: u32,
    }
    shape WithCarry {
        ..Common,
        #[bits(8..=14)] sdst: AnyCode,
        #[bits(32..=40, neg = 61)] src0: AnyCode,
        #[bits(41..=49, neg = 62)] src1: AnyCode,
        #[bits(50..=58, neg = 63)] src2: AnyCode,
    }
    shape Packed {
        ..Sources,
        #[bits(0..=7)] vdst: VgprNumber,
        #[bits(8..=10, overlays(src0, src1, src2))] neg_hi: u32,
        #[bits(11..=13)] op_sel: u32,
        #[bits(15)] clamp: bool,
        #[bits(16..=22)] opcode: u32,
        #[bits(41..=49, neg = 62, abs = 9)] src1: AnyCode,
        #[bits(59..=60, 14, unused = 0b111)] op_sel_hi: u32,
        #[bits(61..=63, overlays(src0, src1, src2))] neg_lo: u32,
    }

    group(classes(VALU), timing = vector, uses(EXEC), rules(constant_bus)) {
        group(suffix = "_e64", shown = "if_ambiguous", rules(long_form)) {
            group(fixed(26..=31 = 0x34)) {
                /// Modifiers and three sources, before gfx8.
                #[encoding(predicate = ..gfx8)]
                pub struct VOP3_GFX6 { ..Whole, #[bits(11)] clamp: bool, #[bits(17..=25)] opcode: u32 }
                /// A lane mask as a second result, before gfx8. The mask takes the bit of `clamp`.
                #[encoding(predicate = ..gfx8)]
                pub struct VOP3SD_GFX6 { ..WithCarry, clamp: bool, #[bits(17..=25)] opcode: u32 }
                /// Modifiers and three sources, on gfx8.
                #[encoding(predicate = gfx8)]
                pub struct VOP3_GFX8 { ..Whole }
                /// Modifiers and three sources, on gfx9.
                #[encoding(predicate = gfx9)]
                pub struct VOP3_GFX9 { ..WithHalves, #[bits(11..=14, overlays(op_sel, vdst, src0, src1, src2))] byte_op_sel: u32 }
                /// Modifiers and three sources without `op_sel`, on gfx8 and gfx9.
                #[encoding(predicate = gfx8..gfx10)]
                pub struct VOP3_WHOLE_GFX8 { ..Whole }
                /// A lane mask as a second result, on gfx8 and gfx9.
                #[encoding(predicate = gfx8..gfx10)]
                pub struct VOP3SD_GFX8 { ..WithCarry }
            }

            group(fixed(26..=31 = 0x35), literal) {
                /// Modifiers and three sources, on gfx10.
                #[encoding(predicate = gfx10)]
                pub struct VOP3_GFX10 { ..WithHalves }
                /// Modifiers and three sources without `op_sel`, on gfx10.
                #[encoding(predicate = gfx10)]
                pub struct VOP3_WHOLE_GFX10 { ..Whole }
                /// Modifiers and three sources.
                #[encoding(predicate = gfx11..)]
                pub struct VOP3_WORDS {
                    ..WithBytes,
                    #[bits(11..=14, overlays(op_sel, vdst, src0, src1, src2, source_byte, result_byte, source_op_sel,
                        result_op_sel))]
                    scale_sel: u32,
                }
                /// A lane mask as a second result.
                #[encoding(predicate = gfx10..)]
                pub struct VOP3SD_WORDS { ..WithCarry }
            }

            for (GENERATION, when, id) in [({}, gfx10.., 0x35), (_GFX9, gfx9, 0x34)] {
                /// An exchange between lanes, whose controls take the place of `op_sel`.
                #[encoding(predicate = $when, fixed(26..=31 = $id))]
                pub struct VOP3_PERMUTE $GENERATION { ..Whole, #[bits(11)] fi: bool, #[bits(12)] bound_ctrl: bool }
            }

            /// Packed arithmetic, on gfx9.
            #[encoding(predicate = gfx9, fixed(23..=31 = 0x1a7))]
            pub struct VOP3P_GFX9 { ..Packed }
            /// Packed arithmetic.
            #[encoding(predicate = gfx10.., fixed(23..=31 = 0x198), literal)]
            pub struct VOP3P_WORDS { ..Packed }
        }

        for (NAME, what, Fields, id, first) in [
            (VOP3, "modifiers and three sources", WithBytes, {26..=31 = 0x35}, {neg = 61, abs = 8, high = 11}),
            (VOP3SD, "a lane mask as a second result", WithCarry, {26..=31 = 0x35}, {neg = 61}),
            (VOP3P, "packed arithmetic", Packed, {23..=31 = 0x198}, {neg = 61, abs = 8}),
        ] {
            for (VARIANT, marker, Control) in [
                (_DPP16, 0xfa, Dpp16Control), (_DPP8, 0xe9, Dpp8Control), (_DPP8_FI, 0xea, Dpp8FetchingControl),
            ] {
                /// A long layout for {what}, with DPP.
                #[encoding(predicate = gfx11.., fixed($id, 32..=40 = $marker), suffix = "_e64_dpp",
                    rules(long_form, second_in_vgpr = not(dpp_scalar_src1)))]
                pub struct $NAME $VARIANT {
                    ..$Fields,
                    #[bits(64..=71, $first)] src0: VgprNumber,
                    #[bits(72..=95, required)] dpp: $Control,
                }
            }
        }
    }
}
