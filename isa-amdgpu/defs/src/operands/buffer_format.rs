//! The format of a typed buffer access.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Text, operand_type};

const NUMBERS: [&str; 7] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"];
const INTEGERS: u8 = 0b011_1111;
const FLOAT: u8 = 0b100_0000;
const UNSCALED: u8 = 0b011_0011;
const WORDS: u8 = 0b111_0000;

/// Each layout of channels, with the set of `NUMBERS` that it has. The codes count through these from 1.
const LAYOUTS: &[(&str, u8)] = &[
    ("8", INTEGERS),
    ("16", INTEGERS | FLOAT),
    ("8_8", INTEGERS),
    ("32", WORDS),
    ("16_16", INTEGERS | FLOAT),
    ("10_11_11", FLOAT),
    ("11_11_10", FLOAT),
    ("10_10_10_2", UNSCALED),
    ("2_10_10_10", INTEGERS),
    ("8_8_8_8", INTEGERS),
    ("32_32", WORDS),
    ("16_16_16_16", INTEGERS | FLOAT),
    ("32_32_32", WORDS),
    ("32_32_32_32", WORDS),
];

operand_type! {
    /// The layout of the channels in memory, and the kind of number in them.
    pub struct BufferFormat(u8) = Kind { default: Operand::integer(1), print, parse, ..Kind::setting(&["format"]) };
}

/// The layout and the kind of number of each code.
fn formats() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_layout = |&(layout, set): &(&'static str, u8)| {
        NUMBERS
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| set >> bit & 1 == 1)
            .map(move |(_, number)| (layout, number))
    };
    [("", "INVALID")].into_iter().chain(LAYOUTS.iter().flat_map(of_layout))
}

fn print(text: &mut Text, site: Site<'_>) {
    text.str("format:");
    let Some((layout, number)) = formats().nth(site.operand().number() as usize) else {
        return text.decimal(site.operand().number());
    };
    for piece in ["[BUF_FMT_", layout, if layout.is_empty() { "" } else { "_" }, number, "]"] {
        text.str(piece);
    }
}

/// Takes a number, a format's name, or its two parts by the names that they had before gfx10.
fn parse(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    cursor.setting()?;
    if cursor.peek() != b'[' {
        return cursor.integer().map(Operand::integer);
    }
    let start = *cursor;
    let (mut layout, mut number) = (None, None);
    cursor.list(|cursor| {
        let word = cursor.peek_word();
        let whole = word.strip_prefix("BUF_FMT_").map(|name| name.rsplit_once('_').unwrap_or(("", name)));
        let new_layout = whole.map(|whole| whole.0).or(word.strip_prefix("BUF_DATA_FORMAT_"));
        let new_number = whole.map(|whole| whole.1).or(word.strip_prefix("BUF_NUM_FORMAT_"));
        if new_layout.or(new_number).is_none() || layout.and(new_layout).or(number.and(new_number)).is_some() {
            return Err(cursor.expected("one format, such as `BUF_FMT_32_FLOAT`"));
        }
        (layout, number) = (layout.or(new_layout), number.or(new_number));
        cursor.word();
        Ok(())
    })?;
    let wanted = (layout.unwrap_or(LAYOUTS[0].0), number.unwrap_or(NUMBERS[0]));
    let code = formats().position(|format| format == wanted);
    code.map(|code| Operand::integer(code as i64)).ok_or_else(|| start.error("this processor has no such format"))
}
