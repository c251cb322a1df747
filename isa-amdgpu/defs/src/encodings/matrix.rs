//! The encodings of matrix instructions: `MAI` for CDNA's matrix unit, and `WMMA` from gfx11 on.
//!
//! A scaled product is two instructions in one: the word that loads the scales, and then the product's own.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape UnitFactors {
        #[bits(8..=10)] cbsz: u32,
        #[bits(11..=14)] abid: u32,
        #[bits(16..=22)] opcode: u32,
        #[bits(32..=39, 59)] src0: VgprNumber,
        #[bits(41..=48, 60)] src1: VgprNumber,
        #[bits(61..=63)] blgp: u32,
    }

    group(classes(VALU), timing = product, uses(EXEC, MODE), rules(one_sum_file), suffix = "_e64", shown = "never") {
        group(fixed(23..=31 = 0x1a7, 40 = 1, 49 = 1)) {
            /// A product whose sums are in accumulation registers.
            #[encoding(predicate = all(mai_insts, not(gfx90a_insts)))]
            pub struct MAI_GFX908 { ..UnitFactors, #[bits(0..=7)] vdst: AgprNumber, #[bits(50..=58)] src2: AnyCode }

            /// A product whose sums are in either register file, as bit 15 says.
            #[encoding(predicate = gfx90a_insts)]
            pub struct MAI_GFX90A {
                ..UnitFactors,
                #[bits(0..=7, 15)] vdst: VgprNumber,
                #[bits(50..=58, !15)] src2: AnyCode,
                #[bits(50..=58, overlays(src2))] index: VgprCode,
            }
        }

        /// A scaled product of the matrix unit.
        #[encoding(predicate = gfx950_insts, fixed(16..=22 = 44, 23..=31 = 0x1a7),
            fixed(75 = 1, 87..=95 = 0x1a7, 104 = 1, 113 = 1))]
        pub struct MAI_SCALED {
            #[bits(11..=12)] op_sel: u32,
            #[bits(32..=40)] scale0: VgprCode,
            #[bits(41..=49)] scale1: VgprCode,
            #[bits(59..=60)] op_sel_hi: u32,
            #[bits(64..=71, 79)] vdst: VgprNumber,
            #[bits(72..=74)] cbsz: u32,
            #[bits(80..=86)] opcode: u32,
            #[bits(96..=103, 123)] src0: VgprNumber,
            #[bits(105..=112, 124)] src1: VgprNumber,
            #[bits(114..=122, !79)] src2: AnyCode,
            #[bits(125..=127)] blgp: u32,
        }
    }

    /// A product of the matrix unit.
    #[encoding(forms(MAI_GFX908, MAI_GFX90A))]
    pub struct MAI;

    shape Scales {
        #[bits(8..=9)] matrix_b_scale_fmt: u32,
        #[bits(11)] matrix_a_scale: u32,
        #[bits(13)] matrix_a_reuse: bool,
        #[bits(14)] matrix_b_reuse: bool,
        #[bits(32..=40)] scale0: AnyCode,
        #[bits(41..=49)] scale1: AnyCode,
        #[bits(50..=58, unused = 0x100)] idle_source: AnyCode,
        #[bits(59)] matrix_b_scale: u32,
        #[bits(61..=62)] matrix_a_scale_fmt: u32,
    }

    group(fixed(24..=31 = 0xcc), classes(VALU), timing = product, uses(EXEC), suffix = "_e64", shown = "never") {
        /// A product of matrices that are spread over a wave. Its modifiers share the bits that select halves.
        #[encoding(predicate = gfx11..)]
        pub struct WMMA {
            #[bits(0..=7)] vdst: VgprNumber,
            #[bits(8..=10)] neg_hi: u32,
            #[bits(11..=13)] op_sel: u32,
            #[bits(11..=12, overlays(op_sel))] index_key: u32,
            #[bits(13, overlays(op_sel))] matrix_a_reuse: bool,
            #[bits(11..=13, overlays(op_sel, index_key, matrix_a_reuse))] matrix_a_fmt: u32,
            #[bits(15)] clamp: bool,
            #[bits(16..=23)] opcode: u32,
            #[bits(32..=40)] src0: VgprCode,
            #[bits(41..=49)] src1: VgprCode,
            #[bits(50..=58)] src2: AnyCode,
            #[bits(50..=58, overlays(src2))] index: VgprCode,
            #[bits(59..=60, 14, unused = 0b111)] op_sel_hi: u32,
            #[bits(14, unused = 1, overlays(op_sel_hi))] matrix_b_reuse: bool,
            #[bits(59..=60, 14, unused = 0b111, overlays(op_sel_hi, matrix_b_reuse))] matrix_b_fmt: u32,
            #[bits(61..=63)] neg_lo: u32,
        }

        group(predicate = gfx1250_insts) {
            /// The scales for the next product, on their own.
            #[encoding]
            pub struct WMMA_SCALES { ..Scales, #[bits(16..=23)] opcode: u32 }

            for (NAME, block, prefix) in [(WMMA_SCALE32, 32, 53), (WMMA_SCALE16, 16, 58)] {
                /// A product with one scale for every {block} elements.
                #[encoding(fixed(16..=23 = $prefix, 88..=95 = 0xcc))]
                pub struct $NAME {
                    ..Scales,
                    #[bits(64..=71)] vdst: VgprNumber,
                    #[bits(72..=74)] neg_hi: u32,
                    #[bits(75..=77)] matrix_a_fmt: u32,
                    #[bits(80..=87)] opcode: u32,
                    #[bits(96..=104)] src0: VgprCode,
                    #[bits(105..=113)] src1: VgprCode,
                    #[bits(114..=122)] src2: AnyCode,
                    #[bits(123..=124, 78, unused = 0b111)] matrix_b_fmt: u32,
                    #[bits(125..=127)] neg_lo: u32,
                }
            }
        }
    }
}
