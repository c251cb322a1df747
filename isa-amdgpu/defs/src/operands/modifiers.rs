//! The modifiers of vector arithmetic.

use opsmith_core::{
    Cursor, Flags, Kind, Name, Operand, ParseError, Reading, Role, Site, Style, Text, Values, View, operand_type,
};

use crate::purposes;

const SOURCES_AND_RESULT: &[Name] = &[Name::new("src0"), Name::new("src1"), Name::new("src2"), Name::new("vdst")];
/// The bit of `op_sel` that belongs to the result.
const RESULT: usize = 3;
const OUTPUT_FACTORS: [&str; 4] = ["mul:1", "mul:2", "mul:4", "div:2"];

operand_type! {
    /// Saturates the result: a float to the range from 0 to 1, an integer to the range of its type.
    pub struct Clamp(bool) = Kind::switch(&["clamp", "noclamp"]);
    /// Scales a float result: by 2 with 1, by 4 with 2, and by a half with 3.
    pub struct Omod(u8) = Kind {
        values: Values::Range(0, 3),
        style: Style::Modifier(&["mul", "div"]),
        print: |text, site| text.str(OUTPUT_FACTORS[site.operand().number() as usize % 4]),
        parse: parse_omod,
        ..Kind::NUMBER
    };

    /// The bits of `op_sel` for operands that are not 16 bits wide. For the others, [`V::high`](super::V::high) picks
    /// the upper half; the text shows both together.
    pub struct OpSel(u8) = Kind {
        related: SOURCES_AND_RESULT,
        style: Style::Annotation(&["op_sel"]),
        print: print_op_sel,
        parse: parse_op_sel,
        ..Kind::NUMBER
    };
    /// An `op_sel` that has bits only for the operands that are 16 bits wide.
    pub struct HalvesOpSel(u8) = Kind {
        expected: "0 for the packed sources",
        accepts: Some(|others, _| others == 0),
        ..*OpSel::KIND
    };
    /// Bit 0 lets a permutation read inactive lanes, and bit 1 makes a lane that is out of range read zero.
    pub struct PermuteControl(u8) = Kind {
        values: Values::Range(0, 3),
        print: |text, site| print_bits(text, site, 0..2, site.operand().number()),
        parse: |cursor, reading| parse_bits(cursor, reading, 0..2).map(Operand::integer),
        ..per_source(&["op_sel"], 0)
    };

    /// A lane whose partner is out of range reads zero.
    pub struct BoundCtrl(bool) = Kind { values: Values::Range(0, 1), ..Kind::setting(&["bound_ctrl"]) };
    /// Inactive lanes are read too.
    pub struct FetchInactive(bool) = Kind { values: Values::Range(0, 1), ..Kind::setting(&["fi"]) };
    /// Bit `4 * a + 2 * b + c` is the result for the source bits `a`, `b` and `c`.
    pub struct TruthTable(u8) = Kind {
        print: |text, site| {
            text.setting(site.keyword());
            match site.operand().number() {
                small @ ..=10 => text.decimal(small),
                table => text.hex(table as u64),
            }
        },
        ..Kind::setting(&["bitop3"])
    };

    /// For each source, whether its upper half goes into the result's lower half.
    pub struct SelectLow(u8) = per_source(&["op_sel"], 0);
    /// For each source, whether its upper half goes into the result's upper half.
    pub struct SelectHigh(u8) = per_source(&["op_sel_hi"], 0b111);
    /// For each source, whether it is an f16 rather than an f32.
    pub struct SelectHalves(u8) = per_source(&["op_sel_hi"], 0);
    /// For each source, whether it is negated for the result's lower half. On a factor of integers: whether it is signed.
    pub struct NegLow(u8) = per_source(&["neg_lo"], 0);
    /// For each source, whether it is negated for the result's upper half.
    pub struct NegHigh(u8) = per_source(&["neg_hi"], 0);
}

fn parse_omod(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    match (cursor.setting()?, cursor.integer()?) {
        (_, 1) => Ok(0),
        ("mul", 2) => Ok(1),
        ("mul", 4) => Ok(2),
        ("div", 2) => Ok(3),
        _ => Err(start.error("the output modifiers are `mul:2`, `mul:4` and `div:2`")),
    }
    .map(Operand::integer)
}

/// A modifier with one bit for each source, written as `keyword:[0,1,0]`.
const fn per_source(keyword: &'static [&'static str; 1], default: i64) -> Kind {
    Kind {
        values: Values::Range(0, 0b111),
        default: Operand::integer(default),
        related: SOURCES_AND_RESULT,
        style: Style::Modifier(keyword),
        print: |text, site| print_bits(text, site, sources(*site.view, site.index), site.operand().number()),
        parse: |cursor, reading| {
            parse_bits(cursor, reading, sources(reading.view(), reading.index)).map(Operand::integer)
        },
        ..Kind::NUMBER
    }
}

/// The bits of the modifier `index` that belong to a source.
fn sources(view: View<'_>, index: usize) -> std::ops::Range<usize> {
    0..(0..RESULT).take_while(|&place| view.desc.operands[index].related(place).is_some()).count()
}

fn sources_and_result(view: View<'_>, index: usize) -> impl Iterator<Item = usize> + Clone + use<> {
    let has_result = view.desc.operands[0].role.is_def() && view.operands[0] != Operand::ABSENT;
    sources(view, index).chain(has_result.then_some(RESULT))
}

/// Writes the `bits` of `value`, unless they all have their default.
fn print_bits(text: &mut Text, site: Site<'_>, bits: impl Iterator<Item = usize> + Clone, value: i64) {
    if bits.clone().any(|bit| (value ^ site.kind().default.number()) >> bit & 1 == 1) {
        text.setting(site.keyword());
        text.str("[");
        text.separated(",", bits, |text, bit| text.decimal(value >> bit & 1));
        text.str("]");
    }
}

/// Reads `bits`, of which the last may be left out. The others keep their default.
fn parse_bits(
    cursor: &mut Cursor<'_>,
    reading: &Reading<'_>,
    mut bits: impl Iterator<Item = usize> + Clone,
) -> Result<i64, ParseError> {
    let mut value = bits.clone().fold(reading.declared().kind.default.number(), |value, bit| value & !(1 << bit));
    let mut count = 0;
    cursor.setting()?;
    cursor.list(|cursor| {
        let start = *cursor;
        count += 1;
        match (cursor.integer_in("each element", 0, 1)?, bits.next()) {
            (set, Some(bit)) => value |= set << bit,
            (0, None) if count <= 4 => {}
            _ => return Err(start.error("the instruction has no operand for this element")),
        }
        Ok(())
    })?;
    Ok(value)
}

fn print_op_sel(text: &mut Text, site: Site<'_>) {
    if site.view.form.is_none_or(|form| form.binding.field(site.index).is_some()) {
        let upper = site.related().map(|operand| i64::from(operand.flags.contains(Flags::HIGH)));
        // A tied source takes the result's half, whatever its own bit says.
        let operands = site.view.desc.operands;
        let is_tied = |index: usize| matches!(operands[index].role, Role::Tied(_));
        let idle = |bit| i64::from(operands[site.index].related(bit).is_some_and(is_tied)) << bit;
        let value =
            upper.iter().enumerate().fold(site.operand().number(), |value, (bit, set)| value & !idle(bit) | set << bit);
        if value != 0 {
            // LLVM's listings leave out the idle bit of a comparison's result if it has DPP.
            let has_dpp = site.view.gives(purposes::OTHER_LANE);
            let shown = |&bit: &usize| !has_dpp || site.view.desc.operands[site.index].related(bit).is_some();
            print_bits(text, site, sources_and_result(*site.view, site.index).filter(shown), value);
        }
    }
}

/// Hands each bit that belongs to a 16-bit operand over to it, and returns the others.
fn parse_op_sel(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    let given = parse_bits(cursor, reading, sources_and_result(reading.view(), reading.index))?;
    let (operands, mut others) = (reading.view().desc.operands, given);
    for bit in 0..=RESULT {
        let Some(mut index) = reading.declared().related(bit) else { continue };
        if let Role::Tied(def) = operands[index].role {
            index = def.into();
        }
        if operands[index].kind.flags.contains(Flags::HIGH) {
            let high = given >> bit & 1 == 1;
            let written = start.since(reading.offset(index)).split([',', ' ']).next().unwrap_or_default();
            if written.contains(if high { ".l" } else { ".h" }) {
                return Err(start.error(format_args!("`op_sel` contradicts the half that `{written}` names")));
            }
            reading.operand_mut(index).flags.set(Flags::HIGH, high);
            others &= !(1 << bit);
        }
    }
    Ok(Operand::integer(others))
}
