//! The encodings of parameter loads, interpolation and exports.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Direct {
        #[bits(0..=7)] vdst: VgprNumber,
        #[bits(8..=15)] attribute: u32,
        #[bits(16..=19)] wait_vdst: u32,
        #[bits(20..=21)] opcode: u32,
    }

    group(fixed(24..=31 = 0xce), classes(LDS_DIRECT, EXPCNT), timing = local_memory, uses(EXEC, M0)) {
        /// A load from LDS that can wait for the vector ALU.
        #[encoding(predicate = all(graphics_insts, gfx11))]
        pub struct LDSDIR_GFX11 { ..Direct }
        /// One that can wait for vector memory too.
        #[encoding(predicate = all(graphics_insts, gfx12..))]
        pub struct LDSDIR_GFX12 { ..Direct, #[bits(23)] wait_vm_vsrc: u32 }
    }

    /// Loads from LDS at an address that M0 gives.
    #[encoding(forms(LDSDIR_GFX11, LDSDIR_GFX12))]
    pub struct LDSDIR;

    group(classes(VALU, READS_M0_EARLY), timing = vector, uses(EXEC, M0, MODE)) {
        for (GFX, gfx, generations, id, shown) in [
            (GFX6, "gfx6 and gfx7", ..gfx8, 0x32, "never"),
            (GFX8, "gfx8 and gfx9", gfx8..gfx10, 0x35, "if_ambiguous"),
            (GFX10, "gfx10", gfx10, 0x32, "if_ambiguous"),
        ] {
            /// The one-word layout for interpolation on {gfx}.
            #[encoding(predicate = all(graphics_insts, $generations), fixed(26..=31 = $id),
                suffix = "_e32", shown = $shown)]
            pub struct VINTRP_WORD_ $GFX {
                #[bits(0..=7)] src0: VgprNumber,
                #[bits(0..=7, overlays(src0))] parameter: u32,
                #[bits(8..=15)] attribute: u32,
                #[bits(16..=17)] opcode: u32,
                #[bits(18..=25)] vdst: VgprNumber,
            }
        }

        for (GFX, gfx, generations, id) in [(GFX8, "gfx8 and gfx9", gfx8..gfx10, 0x34), (GFX10, "gfx10", gfx10, 0x35)] {
            /// The layout for interpolation with modifiers on {gfx}. It shares its opcodes with `VOP3`.
            #[encoding(predicate = all(graphics_insts, $generations), fixed(26..=31 = $id),
                suffix = "_e64", shown = "if_ambiguous")]
            pub struct VINTRP_WORDS_ $GFX {
                #[bits(0..=7)] vdst: VgprNumber,
                #[bits(11..=14)] op_sel: u32,
                #[bits(15)] clamp: bool,
                #[bits(16..=25)] opcode: u32,
                #[bits(38..=39, 32..=37)] attribute: u32,
                #[bits(40)] high: bool,
                #[bits(41..=49, neg = 62, abs = 9)] src0: VgprCode,
                #[bits(41..=49, overlays(src0))] parameter: u32,
                #[bits(50..=58, neg = 63, abs = 10)] src2: VgprCode,
                #[bits(59..=60)] omod: u32,
            }
        }
    }

    /// Interpolation of parameters that lie in LDS, at an address that M0 gives.
    #[encoding(forms(
        VINTRP_WORD_GFX6, VINTRP_WORD_GFX8, VINTRP_WORDS_GFX8 + 0x270, VINTRP_WORD_GFX10, VINTRP_WORDS_GFX10 + 0x200,
    ))]
    pub struct VINTRP;
    /// The same, without a short form.
    #[encoding(forms(VINTRP_WORDS_GFX8, VINTRP_WORDS_GFX10))]
    pub struct VINTRP_LONG;

    /// Interpolation of parameters that are held in VGPRs.
    #[encoding(predicate = vinterp, fixed(24..=31 = 0xcd), classes(VALU), timing = vector, uses(EXEC))]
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

    shape Export {
        #[bits(4..=9)] target: u32,
        #[bits(11)] done: bool,
        #[bits(32..=39, 0)] src0: AnyCode,
        #[bits(40..=47, 1)] src1: AnyCode,
        #[bits(48..=55, 2)] src2: AnyCode,
        #[bits(56..=63, 3)] src3: AnyCode,
    }

    group(classes(EXPORT, EXPCNT), timing = export, uses(EXEC)) {
        for (GFX, gfx, generations, id) in [
            (GFX6, "gfx6, gfx7 and gfx10", any(..gfx8, gfx10), 0x3e), (GFX8, "gfx8 and gfx9", gfx8..gfx10, 0x31),
        ] {
            group(predicate = all(graphics_insts, $generations), fixed(26..=31 = $id)) {
                /// An export of four words on {gfx}.
                #[encoding(fixed(10 = 0))]
                pub struct EXP_ $GFX { ..Export, #[bits(12)] vm: bool }

                /// An export of four halves on {gfx}. Each register is named twice.
                #[encoding(fixed(10 = 1), rules(compressed_pairs))]
                pub struct EXP_COMPRESSED_ $GFX {
                    ..Export,
                    #[bits(12)] vm: bool,
                    #[bits(32..=39, 1, overlays(src0))] src1: AnyCode,
                    #[bits(40..=47, 2)] src2: AnyCode,
                    #[bits(40..=47, 3, overlays(src2))] src3: AnyCode,
                    compr: ImpliedOn,
                }
            }
        }

        /// An export that can go to a given row.
        #[encoding(predicate = all(graphics_insts, gfx11..), fixed(26..=31 = 0x3e), uses(M0 = operand(row_en)))]
        pub struct EXP_GFX11 { ..Export, #[bits(13)] row_en: bool }
    }

    /// Exports to the graphics pipeline.
    #[encoding(forms(EXP_GFX6, EXP_COMPRESSED_GFX6, EXP_GFX8, EXP_COMPRESSED_GFX8, EXP_GFX11))]
    pub struct EXP;
}
