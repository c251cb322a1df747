//! The layouts of the vector ALU that start with a one-word instruction: plain, with DPP and with SDWA.

use crate::codes::*;
use crate::prelude::*;

declare! {
    shape Unary<Vgpr> {
        #[bits(9..=16)] opcode: u32,
        #[bits(17..=24)] vdst: Vgpr,
        #[bits(17..=24, overlays(vdst))] sdst: AnyCode,
    }
    shape Binary<Vgpr> {
        #[bits(9..=16)] src1: Vgpr,
        #[bits(17..=24)] vdst: Vgpr,
        #[bits(25..=30)] opcode: u32,
        sdst: ImpliedVcc,
        mask: ImpliedVcc,
        literal: ImpliedLiteral,
    }
    shape Compare<Vgpr> { #[bits(9..=16)] src1: Vgpr, #[bits(17..=24)] opcode: u32, sdst: ImpliedVcc }

    group(classes(VALU), timing = vector, uses(EXEC), rules(constant_bus)) {
        // From gfx11 on, a 16-bit operand uses the top bit of a VGPR's number to select a half.
        for (NAME, what, Fields, id, dpp_shown, second) in [
            (VOP1, "one source", Unary, {25..=31 = 0x3f}, "with_operands", {}),
            (VOP2, "two sources", Binary, {31 = 0}, "with_operands", {#[bits(9..=16, neg = 54, abs = 55)] src1: $Vgpr}),
            (VOPC, "a comparison", Compare, {25..=31 = 0x3e}, "never", {#[bits(9..=16, neg = 54, abs = 55)] src1: $Vgpr}),
        ] {
            for (WORD, when, Code, Vgpr, keys) in [
                (_WORD_GFX6, not(true16), AnyCode, VgprNumber, {literal, rules(lds_direct)}),
                (_WORD, all(true16, not(wide_literals)), AnyCodeOrHalf, VgprOrHalf, literal),
                (_WORD_GFX1250, wide_literals, AnyCodeOrHalf, VgprOrHalf, wide_literal),
            ] {
                /// A one-word layout for {what}.
                #[encoding(predicate = $when, fixed($id), suffix = "_e32", shown = "if_ambiguous", $keys)]
                pub struct $NAME $WORD { #[bits(0..=8)] src0: $Code, ..$Fields<$Vgpr> }
            }

            group(fixed($id), suffix = "_dpp", shown = $dpp_shown) {
                for (VARIANT, when, Vgpr) in [(_DPP16, true16, VgprOrHalf), (_DPP16_GFX8, all(dpp, not(true16)), VgprNumber)] {
                    /// A short layout for {what}, with DPP in rows of 16.
                    #[encoding(predicate = $when, fixed(0..=8 = 0xfa))]
                    pub struct $NAME $VARIANT {
                        ..$Fields<$Vgpr>, $second,
                        #[bits(32..=39, neg = 52, abs = 53)] src0: $Vgpr,
                        #[bits(40..=63, required, overlays(src0, src1))] dpp: Dpp16Control,
                    }
                }

                for (VARIANT, marker, Control) in [(_DPP8, 0xe9, Dpp8Control), (_DPP8_FI, 0xea, Dpp8FetchingControl)] {
                    for (GENERATION, when, Vgpr) in [({}, true16, VgprOrHalf), (_GFX10, gfx10, VgprNumber)] {
                        /// A short layout for {what}, with DPP in groups of 8.
                        #[encoding(predicate = $when, fixed(0..=8 = $marker))]
                        pub struct $NAME $VARIANT $GENERATION {
                            ..$Fields<$Vgpr>,
                            #[bits(32..=39)] src0: $Vgpr,
                            #[bits(40..=63, required)] dpp: $Control,
                        }
                    }
                }
            }
        }

        /// Two sources and a literal of 64 bits.
        #[encoding(predicate = wide_literals, fixed(31 = 0), wide_literal)]
        pub struct VOP2_WIDE { #[bits(0..=8)] src0: AnyCode, ..Binary<VgprNumber>, literal: ImpliedWideLiteral }

        /// Reading or writing one lane, before gfx8.
        #[encoding(predicate = ..gfx8, fixed(31 = 0), literal, rules(lds_direct))]
        pub struct VOP2_LANE {
            #[bits(0..=8)] src0: AnyCode,
            #[bits(9..=16)] src1: AnyCode,
            #[bits(17..=24)] vdst: VgprNumber,
            #[bits(17..=24, overlays(vdst))] sdst: AnyCode,
            #[bits(25..=30)] opcode: u32,
        }
    }

    // SDWA. From gfx9 on, each source has a bit that makes it a scalar.
    shape FirstGfx8 { #[bits(32..=39, sext = 51, neg = 52, abs = 53)] src0: VgprNumber }
    shape SecondGfx8 { #[bits(9..=16, sext = 59, neg = 60, abs = 61)] src1: VgprNumber }
    shape First { #[bits(32..=39, 55, sext = 51, neg = 52, abs = 53)] src0: VgprUnlessScalar }
    shape Second { #[bits(9..=16, 63, sext = 59, neg = 60, abs = 61)] src1: VgprUnlessScalar }
    shape Clamps { #[bits(45)] clamp: bool, #[bits(45, overlays(clamp))] sdwa_clamp: bool }
    shape Selects<Defaults> { #[bits(48..=50, 56..=58, 40..=44, required)] sdwa: Defaults }
    shape SourceSelects { #[bits(48..=50, 56..=58, required)] sdwa: SdwaOfSources }

    group(predicate = sdwa, classes(VALU), timing = vector, uses(EXEC), rules(constant_bus, no_lds_direct),
        fixed(0..=8 = 0xf9), suffix = "_sdwa") {
        for (GENERATION, when, First, Second, omod) in [
            (_GFX8, gfx8, FirstGfx8, SecondGfx8, {}), ({}, gfx9.., First, Second, {#[bits(46..=47)] omod: u32}),
        ] {
            /// One source, of which a part is selected.
            #[encoding(predicate = $when, fixed(25..=31 = 0x3f))]
            pub struct VOP1_SDWA $GENERATION { ..Unary<VgprNumber>, ..$First, ..Clamps, $omod, ..Selects<SdwaOfUnary> }
            /// Two sources, of which parts are selected.
            #[encoding(predicate = $when, fixed(31 = 0))]
            pub struct VOP2_SDWA $GENERATION {
                ..Binary<VgprNumber>, ..$First, ..$Second, ..Clamps, $omod, ..Selects<SdwaOfBinary>,
            }
        }

        group(fixed(25..=31 = 0x3e), rules(named_mask)) {
            /// A comparison of selected parts, on gfx8.
            #[encoding(predicate = gfx8, shown = "never")]
            pub struct VOPC_SDWA_GFX8 { ..Compare<VgprNumber>, ..FirstGfx8, ..SecondGfx8, ..Clamps, ..SourceSelects, sdst: NamedVcc }
            /// A comparison of selected parts into `vcc`, which counts as named here.
            #[encoding(predicate = gfx9.., fixed(47 = 0))]
            pub struct VOPC_SDWA { ..Compare<VgprNumber>, ..First, ..Second, ..SourceSelects, sdst: NamedVcc }
            /// A comparison of selected parts into any lane mask.
            #[encoding(predicate = gfx9.., fixed(47 = 1))]
            pub struct VOPC_SDWA_TO_MASK {
                ..Compare<VgprNumber>, ..First, ..Second, ..SourceSelects, #[bits(40..=46)] sdst: AnyCode,
            }
        }
    }
}
