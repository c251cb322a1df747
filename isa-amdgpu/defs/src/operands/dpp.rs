//! DPP, which takes a vector instruction's first source from another lane.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Style, Text, Window, field_type, operand_type};

/// Above the 24 bits of an encoding's control word, a value says which encoding it is for.
const ROWS: i64 = 1 << 24;
const EIGHTS: i64 = 2 << 24;
const EIGHTS_FETCHING_INACTIVE: i64 = 3 << 24;

const PATTERN: i64 = 0x1ff;
const FETCH_INACTIVE: i64 = 1 << 10;
const BOUND_CTRL: i64 = 1 << 11;
const BANK_MASK_AT: u32 = 16;
const ROW_MASK_AT: u32 = 20;
const EVERY_ROW_AND_BANK: i64 = 0xff << BANK_MASK_AT;

field_type! {
    /// The control word of DPP within rows of 16 lanes.
    pub struct Dpp16Control = Window { base: ROWS, ..Window::UNSIGNED };
    /// The lane selects of DPP within groups of 8 lanes.
    pub struct Dpp8Control = Window { base: EIGHTS, ..Window::UNSIGNED };
    /// The same, where inactive lanes are read too.
    pub struct Dpp8FetchingControl = Window { base: EIGHTS_FETCHING_INACTIVE, ..Window::UNSIGNED };
}

/// A way to move values within a row: its keyword, the code for the argument 0, and the arguments that it takes.
type Pattern = (&'static str, i64, Option<(i64, i64)>);

/// The codes below 0x100 are `quad_perm`.
const PATTERNS: &[Pattern] = &[
    ("row_shl", 0x100, Some((1, 15))),
    ("row_shr", 0x110, Some((1, 15))),
    ("row_ror", 0x120, Some((1, 15))),
    ("row_mirror", 0x140, None),
    ("row_half_mirror", 0x141, None),
    ("row_share", 0x150, Some((0, 15))),
    ("row_xmask", 0x160, Some((0, 15))),
];

const KEYWORDS: [&str; PATTERNS.len() + 2] = {
    let mut keywords = ["quad_perm"; PATTERNS.len() + 2];
    keywords[PATTERNS.len()] = "dpp8";
    let mut index = 0;
    while index < PATTERNS.len() {
        keywords[index] = PATTERNS[index].0;
        index += 1;
    }
    keywords
};

operand_type! {
    /// Which lane the first source comes from. By default it is the lane's own.
    pub struct Dpp(u32) = Kind {
        expected: "a DPP pattern that this processor has",
        accepts: Some(|value, _| value >= EIGHTS || value & PATTERN < 0x100 || pattern(value).is_some()),
        style: Style::Modifier(&KEYWORDS),
        print,
        parse,
        ..Kind::NUMBER
    };
}

impl Dpp {
    /// Each lane of a group of four reads the lane of that group that `lanes` gives for it.
    pub fn quad_perm(lanes: [u8; 4]) -> Self {
        Self((ROWS | EVERY_ROW_AND_BANK | pack(&lanes, 2)) as u32)
    }

    /// Each lane of a group of eight reads the lane of that group that `lanes` gives for it.
    pub fn dpp8(lanes: [u8; 8]) -> Self {
        Self((EIGHTS | pack(&lanes, 3)) as u32)
    }
}

fn pack(lanes: &[u8], bits: u32) -> i64 {
    lanes.iter().rev().fold(0, |packed, lane| packed << bits | i64::from(lane % (1 << bits)))
}

fn pattern(value: i64) -> Option<&'static Pattern> {
    PATTERNS.iter().find(|(_, base, arguments)| {
        let (low, high) = arguments.unwrap_or((0, 0));
        (low..=high).contains(&((value & PATTERN) - base))
    })
}

fn print_lanes(text: &mut Text, keyword: &str, packed: i64, bits: u32) {
    text.setting(keyword);
    text.str("[");
    text.separated(",", 0..1 << bits, |text, lane| text.decimal(packed >> (lane * bits) & ((1 << bits) - 1)));
    text.str("]");
}

fn print(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    if value >= EIGHTS {
        print_lanes(text, "dpp8", value, 3);
        return text.str(if value >= EIGHTS_FETCHING_INACTIVE { " fi:1" } else { "" });
    }
    match pattern(value) {
        None => print_lanes(text, "quad_perm", value, 2),
        Some((keyword, _, None)) => text.str(keyword),
        Some((keyword, base, Some(_))) => {
            text.setting(keyword);
            text.decimal((value & PATTERN) - base);
        }
    }
    text.str(" row_mask:");
    text.hex((value >> ROW_MASK_AT & 0xf) as u64);
    text.str(" bank_mask:");
    text.hex((value >> BANK_MASK_AT & 0xf) as u64);
    text.str(if value & BOUND_CTRL != 0 { " bound_ctrl:1" } else { "" });
    text.str(if value & FETCH_INACTIVE != 0 { " fi:1" } else { "" });
}

fn parse_lanes(cursor: &mut Cursor<'_>, bits: u32) -> Result<i64, ParseError> {
    let mut packed = 0;
    cursor.expect(":")?;
    for lane in 0..1 << bits {
        cursor.expect(if lane == 0 { "[" } else { "," })?;
        packed |= cursor.integer_in("a lane", 0, (1 << bits) - 1)? << (lane * bits);
    }
    cursor.expect("]").map(|()| packed)
}

fn option(cursor: &mut Cursor<'_>, keyword: &str, highest: i64) -> Result<Option<i64>, ParseError> {
    if !cursor.eat_word(keyword) {
        return Ok(None);
    }
    cursor.expect(":")?;
    cursor.integer_in(keyword, 0, highest).map(Some)
}

fn parse(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let keyword = cursor.word();
    let code = match PATTERNS.iter().find(|pattern| pattern.0 == keyword) {
        Some(&(_, base, None)) => base,
        Some(&(_, base, Some((low, high)))) => {
            base + cursor.expect(":").and_then(|()| cursor.integer_in(keyword, low, high))?
        }
        None if keyword == "dpp8" => {
            let lanes = parse_lanes(cursor, 3)?;
            let form = if option(cursor, "fi", 1)? == Some(1) { EIGHTS_FETCHING_INACTIVE } else { EIGHTS };
            return Ok(Operand::integer(form | lanes));
        }
        None => parse_lanes(cursor, 2)?,
    };
    let rows = option(cursor, "row_mask", 0xf)?.unwrap_or(0xf);
    let banks = option(cursor, "bank_mask", 0xf)?.unwrap_or(0xf);
    let bound = option(cursor, "bound_ctrl", 1)?.unwrap_or(0) * BOUND_CTRL;
    let inactive = option(cursor, "fi", 1)?.unwrap_or(0) * FETCH_INACTIVE;
    Ok(Operand::integer(ROWS | rows << ROW_MASK_AT | banks << BANK_MASK_AT | bound | inactive | code))
}
