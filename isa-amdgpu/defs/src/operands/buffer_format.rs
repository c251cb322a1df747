//! The format of a typed buffer access.
//!
//! A format is a layout of channels and a kind of number. Before gfx10 each has bits of its own. From then on one code
//! counts through the pairs that make sense.

use opsmith_core::{Cursor, Kind, Name, Operand, ParseError, Reading, Site, Target, Text, operand_type};

use crate::prelude::*;

const NUMBERS: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];
const INTEGERS: u8 = 0b0011_1111;
const FLOAT: u8 = 0b1000_0000;
const ALL: u8 = INTEGERS | FLOAT;
const UNSCALED: u8 = 0b0011_0011;
const WORDS: u8 = 0b1011_0000;

/// Each layout of channels, with the set of `NUMBERS` that it has on gfx10, and from gfx11 on.
const LAYOUTS: [(&str, u8, u8); 16] = [
    ("INVALID", 1, 1),
    ("8", INTEGERS, INTEGERS),
    ("16", ALL, ALL),
    ("8_8", INTEGERS, INTEGERS),
    ("32", WORDS, WORDS),
    ("16_16", ALL, ALL),
    ("10_11_11", ALL, FLOAT),
    ("11_11_10", ALL, FLOAT),
    ("10_10_10_2", INTEGERS, UNSCALED),
    ("2_10_10_10", INTEGERS, INTEGERS),
    ("8_8_8_8", INTEGERS, INTEGERS),
    ("32_32", WORDS, WORDS),
    ("16_16_16_16", ALL, ALL),
    ("32_32_32", WORDS, WORDS),
    ("32_32_32_32", WORDS, WORDS),
    ("RESERVED_15", 0, 0),
];

/// An index into `LAYOUTS`, and one into `NUMBERS`.
type Parts = (usize, usize);
const INVALID: Parts = (0, 0);
const DEFAULT: Parts = (1, 0);

const LAYOUT_PREFIX: &str = "BUF_DATA_FORMAT_";
const NUMBER_PREFIX: &str = "BUF_NUM_FORMAT_";
const PAIR_PREFIX: &str = "BUF_FMT_";
const FORMAT: &[Name] = &[Name::new("format")];

operand_type! {
    /// The layout of the channels in memory, and the kind of number in them.
    pub struct BufferFormat(u8) = Kind { default: Operand::integer(1), print, parse, ..Kind::setting(&["format"]) };
    /// The scalar offset of a typed access. In an older syntax the format stands before it: `dfmt:4, nfmt:7, s0`.
    pub struct TypedOffset =
        Kind { related: FORMAT, purposes: purposes::DESCRIPTOR, parse: parse_offset, ..*ScalarOrInline::<u32>::KIND };
}

fn is_unified(target: &Target) -> bool {
    target.has::<condition!(gfx10..)>()
}

fn number_name(number: usize, target: &Target) -> &'static str {
    if number == 6 && target.has::<condition!(..gfx8)>() { "SNORM_OGL" } else { NUMBERS[number] }
}

/// What each code stands for, from gfx10 on.
fn pairs(target: &Target) -> impl Iterator<Item = Parts> {
    let is_gfx10 = target.has::<features::gfx10>();
    LAYOUTS.iter().enumerate().flat_map(move |(layout, &(_, old, new))| {
        let set = if is_gfx10 { old } else { new };
        (0..NUMBERS.len()).filter(move |number| set >> number & 1 == 1).map(move |number| (layout, number))
    })
}

fn code(parts: Parts, target: &Target) -> Option<Operand> {
    let split = parts.0 + parts.1 * LAYOUTS.len();
    let code = if is_unified(target) { pairs(target).position(|pair| pair == parts)? } else { split };
    Some(Operand::integer(code as i64))
}

fn print(text: &mut Text, site: Site<'_>) {
    let code = site.operand().number() as usize;
    text.str("format:");
    if is_unified(site.target) {
        let pieces = match pairs(site.target).nth(code) {
            None => return text.decimal(site.operand().number()),
            Some(INVALID) => ["[", PAIR_PREFIX, LAYOUTS[0].0, "", "", "]"],
            Some((layout, number)) => ["[", PAIR_PREFIX, LAYOUTS[layout].0, "_", NUMBERS[number], "]"],
        };
        return pieces.into_iter().for_each(|piece| text.str(piece));
    }
    let (layout, number) = (code % LAYOUTS.len(), code / LAYOUTS.len() % NUMBERS.len());
    let layout = (layout != DEFAULT.0).then_some([LAYOUT_PREFIX, LAYOUTS[layout].0]);
    let number = (number != DEFAULT.1).then_some([NUMBER_PREFIX, number_name(number, site.target)]);
    text.str("[");
    text.separated(",", layout.into_iter().chain(number), |text, name| {
        name.into_iter().for_each(|part| text.str(part))
    });
    text.str("]");
}

/// Takes a number, the names of the parts, or from gfx10 on the name of a pair.
fn parse(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    cursor.setting()?;
    if cursor.peek() != b'[' {
        return cursor.integer().map(Operand::integer);
    }
    let (start, target) = (*cursor, reading.target);
    let (mut layout, mut number) = (None, None);
    cursor.list(|cursor| {
        let word = cursor.peek_word();
        let (new_layout, new_number) = match word.strip_prefix(PAIR_PREFIX).filter(|_| is_unified(target)) {
            Some(pair) => pair.rsplit_once('_').or(Some((pair, NUMBERS[0])).filter(|_| pair == LAYOUTS[0].0)).unzip(),
            None => (word.strip_prefix(LAYOUT_PREFIX), word.strip_prefix(NUMBER_PREFIX)),
        };
        if new_layout.or(new_number).is_none() || layout.and(new_layout).or(number.and(new_number)).is_some() {
            let example =
                if is_unified(target) { "BUF_FMT_32_FLOAT" } else { "BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT" };
            return Err(cursor.expected(format_args!("one format, such as `{example}`")));
        }
        (layout, number) = (layout.or(new_layout), number.or(new_number));
        cursor.word();
        Ok(())
    })?;
    let layout = layout.map_or(Some(DEFAULT.0), |name| LAYOUTS.iter().position(|known| known.0 == name));
    let number =
        number.map_or(Some(DEFAULT.1), |name| (0..NUMBERS.len()).find(|&known| number_name(known, target) == name));
    layout
        .zip(number)
        .and_then(|parts| code(parts, target))
        .ok_or_else(|| start.error("this processor has no such format"))
}

fn parse_offset(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = cursor.offset();
    let format = if is_unified(reading.target) {
        numbered(cursor, "format", 128)?.map(|code| Operand::integer(code as i64))
    } else {
        let early = numbered(cursor, "dfmt", LAYOUTS.len())?;
        let number = numbered(cursor, "nfmt", NUMBERS.len())?;
        let layout = if early.is_some() { early } else { numbered(cursor, "dfmt", LAYOUTS.len())? };
        layout.or(number).and_then(|_| code((layout.unwrap_or(DEFAULT.0), number.unwrap_or(DEFAULT.1)), reading.target))
    };
    if let Some(format) = format {
        reading.set_related(0, format, start);
    }
    (ScalarOrInline::<u32>::KIND.parse)(cursor, reading)
}

/// Reads `keyword:number,` if that is next. The number must be below `count`.
fn numbered(cursor: &mut Cursor<'_>, keyword: &str, count: usize) -> Result<Option<usize>, ParseError> {
    if !cursor.eat_word(keyword) {
        return Ok(None);
    }
    cursor.expect(":")?;
    let number = cursor.integer_in(keyword, 0, count as i64 - 1)?;
    cursor.eat(",");
    Ok(Some(number as usize))
}
