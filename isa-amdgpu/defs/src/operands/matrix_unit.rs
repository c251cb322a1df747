//! The operands and modifiers of CDNA's matrix unit.

use opsmith_core::{
    Cursor, Kind, Name, Operand, OperandType, ParseError, Reading, Run, Site, Style, Target, Text, Values, Width,
    Window, field_type, operand_type,
};

use super::data::Data;
use super::modifiers::{NegLow, SelectHalves, SelectLow};
use super::register::{VectorData, holding};
use super::source::Constants;
use crate::codes::{AGPRS, READ_ONLY, Runs, SMALL_INTEGERS, VGPRS};
use crate::{features, purposes};

/// The same runs, with `by` added to each code.
const fn moved<const N: usize>(runs: Runs, by: i32) -> [Run; N] {
    let mut moved = *runs.first_chunk().expect("there are `N` runs");
    let mut index = 0;
    while index < N {
        moved[index].first = moved[index].first.strict_add_signed(by);
        index += 1;
    }
    moved
}

/// The accumulation registers, in a field that takes them where others take VGPRs.
const AGPRS_AS_VGPRS: Runs = &moved::<{ AGPRS.len() }>(AGPRS, VGPRS[0].first as i32 - AGPRS[0].first as i32);
/// What the code of a sum has added where the result goes to VGPRs.
const IN_VGPRS: i32 = 512;

trait SumCodes: Constants {
    const MOVED_FLOATS: [Run; 10] = moved(Self::FLOATS, IN_VGPRS);
    const SUM: &[Runs] = &[
        AGPRS_AS_VGPRS,
        &moved::<{ VGPRS.len() }>(VGPRS, IN_VGPRS),
        SMALL_INTEGERS,
        Self::FLOATS,
        READ_ONLY,
        &moved::<{ SMALL_INTEGERS.len() }>(SMALL_INTEGERS, IN_VGPRS),
        &Self::MOVED_FLOATS,
        &moved::<{ READ_ONLY.len() }>(READ_ONLY, IN_VGPRS),
    ];
    const NOT_LITERAL: &[Runs] = Self::ANY.split_at(Self::ANY.len() - 1).0;
}

impl<T: Data> SumCodes for T {}

field_type! {
    /// An accumulation register's number.
    pub struct AgprNumber = Window::codes(AGPRS[0].first as i64);
}

/// A factor whose width follows from the format in the operand `format`.
const fn formatted(format: &'static [Name; 1]) -> Kind {
    let width = Width::Computed(|[format, ..], _| match format.number() {
        2 | 3 => 6,
        4 => 4,
        _ => 8,
    });
    Kind { width, related: format, types: &[], ..*VectorData::<u32>::KIND }
}

operand_type! {
    /// An accumulation register.
    pub struct Agpr = holding::<u32>("an accumulation register", &[AGPRS_AS_VGPRS]);
    /// A VGPR, a scalar register, or a constant that has a code of its own.
    pub struct RegisterOrInline[T: Data] = holding::<T>("a register or an inline constant", T::NOT_LITERAL);
    /// The sums that a product starts from: registers of the result's file, or an inline constant for every element.
    pub struct Sums[T: Data] =
        Kind { purposes: purposes::SUM, ..holding::<T>("vector registers or an inline constant", T::SUM) };
    /// The first factor, as wide as the format in `cbsz` asks.
    pub struct SizedByCbsz = formatted(const { &[Name::new("cbsz")] });
    /// The second factor, as wide as the format in `blgp` asks.
    pub struct SizedByBlgp = formatted(const { &[Name::new("blgp")] });

    /// One block of the first factor serves two to the power of this many blocks. For narrow floats it is their format
    /// instead: fp8, bf8, fp6, bf6 or fp4, from 0 on.
    pub struct BroadcastSize(u8) = Kind::setting(&["cbsz"]);
    /// Which block of the first factor is broadcast; for a sparse factor, which set of indices counts.
    pub struct BroadcastBlock(u8) = Kind::setting(&["abid"]);
    /// How the lanes of the second factor are swizzled. For narrow floats it is their format instead.
    pub struct LanePattern(u8) = Kind::setting(&["blgp"]);
    /// A [`LanePattern`] on gfx90a. Later, its bits negate the three sources.
    pub struct LanePatternOrNeg(u8) = Kind {
        style: Style::Modifier(&["neg", "blgp"]),
        print: print_pattern_or_neg,
        parse: parse_pattern_or_neg,
        ..*NegLow::KIND
    };
    /// For each scale, the low bit of the number of its byte.
    pub struct ScaleByteLow(u8) = Kind { values: Values::Range(0, 0b11), ..*SelectLow::KIND };
    /// For each scale, the high bit of the number of its byte. It is always printed.
    pub struct ScaleByteHigh(u8) = Kind {
        values: Values::Range(0, 0b11),
        style: Style::Annotation(&["op_sel_hi"]),
        print: |text, site| {
            text.str("op_sel_hi:[");
            text.separated(",", 0..3, |text, bit| text.decimal(site.operand().number() >> bit & 1));
            text.str("]");
        },
        ..*SelectHalves::KIND
    };
}

fn negates(target: &Target) -> bool {
    target.has::<features::gfx940_insts>()
}

fn print_pattern_or_neg(text: &mut Text, site: Site<'_>) {
    if negates(site.target) {
        return (NegLow::KIND.print)(text, site);
    }
    text.setting("blgp");
    text.decimal(site.operand().number());
}

fn parse_pattern_or_neg(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let (keyword, kind) = if negates(reading.target) { ("neg", NegLow::KIND) } else { ("blgp", LanePattern::KIND) };
    if cursor.peek_word() != keyword {
        return Err(cursor.error(format_args!("on {}, these bits mean `{keyword}`", reading.target)));
    }
    (kind.parse)(cursor, reading)
}
