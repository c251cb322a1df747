//! The operands and modifiers of conversions from and to floats of 8 bits and fewer.

use half::f16;
use opsmith_core::{Condition, Kind, Name, OperandType, Run, Target, Values, operand_type};

use super::modifiers::OpSel;
use super::register::holding;
use super::source::{Constants, Src};
use crate::codes::{EXEC, M0, NULL, READ_ONLY, SGPRS, SMALL_INTEGERS, VGPRS};
use crate::prelude::*;

/// The same runs, only where `C` holds.
const fn only<C: Condition>(mut runs: [Run; 10]) -> [Run; 10] {
    let mut index = 0;
    while index < runs.len() {
        runs[index] = runs[index].on::<C>();
        index += 1;
    }
    runs
}

fn byte_pair(target: &Target) -> &'static Kind {
    if target.has::<features::true16>() { Src::<f16>::KIND } else { Src::<u32>::KIND }
}

operand_type! {
    /// Two 8-bit floats. CDNA reads a word and selects them with SDWA; gfx12 reads a half.
    pub struct BytePair = Kind {
        values: Values::Coded(&[
            VGPRS, SMALL_INTEGERS, SGPRS, EXEC, NULL, M0, READ_ONLY,
            &only::<features::true16>(f16::FLOAT_RUNS),
            &only::<features::fp8_insts>(u32::FLOAT_RUNS),
            u32::LITERAL,
        ]),
        print: |text, site| (byte_pair(site.target).print)(text, site),
        parse: |cursor, reading| (byte_pair(reading.target).parse)(cursor, reading),
        ..holding::<f16>("a register or a constant", &[])
    };
    /// Two f16, for an instruction that takes no inline constant: even a small one follows as a literal.
    pub struct RegisterOrLiteral =
        holding::<Splat>("a register or a constant", &[VGPRS, SGPRS, EXEC, NULL, M0, READ_ONLY, Splat::LITERAL]);
    /// VGPRs, or state that reads like a register of any width.
    pub struct VgprOrState[T: Data] = holding::<T>("a VGPR", &[VGPRS, READ_ONLY]);

    /// Which byte of the source is converted.
    pub struct SourceByte(u8) = Kind::setting(&["byte_sel"]);
    /// Which byte of its register the result replaces.
    pub struct ResultByte(u8) = Kind::setting(&["byte_sel"]);
    /// Which lanes and bytes of the last source hold the scales.
    pub struct ScaleSelect(u8) = Kind::setting(&["scale_sel"]);
    /// An `op_sel` for two sources, whose last two bits say which byte of its register the result replaces.
    pub struct ByteOpSel(u8) = Kind {
        related: &[Name::new("src0"), Name::new("src1"), Name::new("vdst"), Name::new("vdst")],
        ..*OpSel::KIND
    };
}
