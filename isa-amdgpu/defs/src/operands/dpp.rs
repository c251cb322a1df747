//! DPP, which takes a vector instruction's first source from another lane.

use opsmith_core::prelude::*;
use opsmith_core::{
    Always, Condition, Cursor, Kind, Operand, ParseError, Predicate, Reading, Site, Style, Target, Text, Window,
    field_type, operand_type,
};

use crate::{features, purposes};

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

/// A way to move values between lanes.
struct Pattern {
    keyword: &'static str,
    /// The code for the argument 0.
    base: i64,
    /// The lowest and the highest argument, if it takes one.
    arguments: Option<(i64, i64)>,
    predicate: &'static Predicate,
    source: Source,
}

/// The lane that a lane reads for an argument, if there is one.
type Source = fn(u32, u32) -> Option<u32>;

const fn on<C: Condition>(keyword: &'static str, base: i64, arguments: Option<(i64, i64)>, source: Source) -> Pattern {
    Pattern { keyword, base, arguments, predicate: C::PREDICATE, source }
}

/// The lane at `place` in the row of `lane`, if the row has one there.
fn in_row(lane: u32, place: u32) -> Option<u32> {
    (place < 16).then_some(lane & !15 | place)
}

type Gcn = condition!(..gfx10);
type Rdna = condition!(gfx10..);

/// Every lane of a row reads the same one. It is the only pattern for sources of 64 bits.
const BROADCAST: i64 = 0x150;

/// The codes below 0x100 are `quad_perm`.
const PATTERNS: &[Pattern] = &[
    on::<Always>("row_shl", 0x100, Some((1, 15)), |lane, by| in_row(lane, lane % 16 + by)),
    on::<Always>("row_shr", 0x110, Some((1, 15)), |lane, by| in_row(lane, (lane % 16).wrapping_sub(by))),
    on::<Always>("row_ror", 0x120, Some((1, 15)), |lane, by| in_row(lane, lane.wrapping_sub(by) % 16)),
    on::<Gcn>("wave_shl", 0x130 - 1, Some((1, 1)), |lane, _| (lane < 63).then_some(lane + 1)),
    on::<Gcn>("wave_rol", 0x134 - 1, Some((1, 1)), |lane, _| Some((lane + 1) % 64)),
    on::<Gcn>("wave_shr", 0x138 - 1, Some((1, 1)), |lane, _| lane.checked_sub(1)),
    on::<Gcn>("wave_ror", 0x13c - 1, Some((1, 1)), |lane, _| Some((lane + 63) % 64)),
    on::<Always>("row_mirror", 0x140, None, |lane, _| Some(lane ^ 15)),
    on::<Always>("row_half_mirror", 0x141, None, |lane, _| Some(lane ^ 7)),
    on::<Gcn>("row_bcast", 0x142 - 15, Some((15, 15)), |lane, _| (lane & !15).checked_sub(1)),
    on::<Gcn>("row_bcast", 0x143 - 31, Some((31, 31)), |lane, _| (lane >= 32).then_some(31)),
    on::<features::gfx90a_insts>("row_newbcast", BROADCAST, Some((0, 15)), in_row),
    on::<Rdna>("row_share", BROADCAST, Some((0, 15)), in_row),
    on::<Rdna>("row_xmask", 0x160, Some((0, 15)), |lane, mask| Some(lane ^ mask)),
];

const KEYWORDS: [&str; PATTERNS.len() + 2] = {
    let mut keywords = ["quad_perm"; PATTERNS.len() + 2];
    keywords[PATTERNS.len()] = "dpp8";
    let mut index = 0;
    while index < PATTERNS.len() {
        keywords[index] = PATTERNS[index].keyword;
        index += 1;
    }
    keywords
};

operand_type! {
    /// Which lane the first source comes from. By default it is the lane's own.
    pub struct Dpp(u32) = Kind {
        expected: "a DPP pattern that this processor has",
        accepts: Some(|value, target| {
            let fetches = value & FETCH_INACTIVE != 0 && !target.has::<Rdna>();
            value >= EIGHTS || (!fetches && (value & PATTERN < 0x100 || pattern(value, target).is_some()))
        }),
        purposes: purposes::OTHER_LANE.union(purposes::PARTIAL),
        style: Style::Modifier(&KEYWORDS),
        print,
        parse,
        ..Kind::NUMBER
    };
    /// The same for an instruction that runs on the unit for 64-bit values.
    pub struct WideDpp(u32) = Kind {
        expected: "`row_newbcast` or `row_share`, on a processor with DPP for 64-bit values",
        accepts: Some(|value, target| {
            value < EIGHTS && value & PATTERN & !0xf == BROADCAST && target.has::<features::dpp_64bit>() && Dpp::KIND.allows_number(value, target)
        }),
        ..*Dpp::KIND
    };
    /// The same for a conversion to 64 bits, which has every pattern on gfx8 and gfx9 before CDNA 2.
    pub struct WideningDpp(u32) = Kind {
        accepts: Some(|value, target| {
            let unrestricted = target.has::<condition!(all(..gfx10, not(gfx90a_insts)))>();
            if unrestricted { Dpp::KIND } else { WideDpp::KIND }.allows_number(value, target)
        }),
        ..*WideDpp::KIND
    };
}

impl Dpp {
    /// Each lane of a group of four reads the lane of that group that `lanes` gives for it.
    pub fn quad_perm(lanes: [u8; 4]) -> Self {
        Self((ROWS | EVERY_ROW_AND_BANK | pack(&lanes, 2)) as u32)
    }

    /// The pattern with this code, for the rows and banks in two masks, if all three are in range.
    pub fn in_rows(pattern: u32, rows: u32, banks: u32, reads_zero: bool) -> Option<Self> {
        let controls = (ROWS | if reads_zero { BOUND_CTRL } else { 0 }) as u32;
        let fits = i64::from(pattern) <= PATTERN && rows | banks < 16;
        fits.then_some(Self(controls | rows << ROW_MASK_AT | banks << BANK_MASK_AT | pattern))
    }

    /// Each lane of a group of eight reads the lane of that group that `lanes` gives for it.
    pub fn dpp8(lanes: [u8; 8]) -> Self {
        Self((EIGHTS | pack(&lanes, 3)) as u32)
    }

    /// The lane that `lane` reads, unless that is out of range.
    pub fn source(self, lane: u32, target: &Target) -> Option<u32> {
        let value = i64::from(self.0);
        match pattern(value, target) {
            _ if value >= EIGHTS => Some(lane & !7 | self.0 >> (lane % 8 * 3) & 7),
            Some(pattern) => (pattern.source)(lane, ((value & PATTERN) - pattern.base) as u32),
            None => Some(lane & !3 | self.0 >> (lane % 4 * 2) & 3),
        }
    }

    /// Whether the masks of rows and banks let `lane` write its result.
    pub fn enables(self, lane: u32) -> bool {
        let masks = self.0 >> (ROW_MASK_AT + lane / 16) & self.0 >> (BANK_MASK_AT + lane / 4 % 4);
        i64::from(self.0) >= EIGHTS || masks & 1 == 1
    }

    /// Whether an inactive lane can be read.
    pub fn fetches_inactive(self) -> bool {
        let value = i64::from(self.0);
        value >= EIGHTS_FETCHING_INACTIVE || (value < EIGHTS && value & FETCH_INACTIVE != 0)
    }

    /// Whether a lane that cannot read its source takes zero for it. If not, it writes no result.
    pub fn reads_zero(self) -> bool {
        i64::from(self.0) >= EIGHTS || i64::from(self.0) & BOUND_CTRL != 0
    }
}

fn pack(lanes: &[u8], bits: u32) -> i64 {
    lanes.iter().rev().fold(0, |packed, lane| packed << bits | i64::from(lane % (1 << bits)))
}

fn pattern(value: i64, target: &Target) -> Option<&'static Pattern> {
    PATTERNS.iter().filter(|pattern| pattern.predicate.holds(target)).find(|pattern| {
        let (low, high) = pattern.arguments.unwrap_or((0, 0));
        (low..=high).contains(&((value & PATTERN) - pattern.base))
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
    match pattern(value, site.target) {
        None => print_lanes(text, "quad_perm", value, 2),
        Some(Pattern { keyword, arguments: None, .. }) => text.str(keyword),
        Some(Pattern { keyword, base, .. }) => {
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

/// Reads the argument of the pattern `keyword`, and returns its code.
fn parse_pattern(cursor: &mut Cursor<'_>, keyword: &str, target: &Target) -> Result<i64, ParseError> {
    let named = || PATTERNS.iter().filter(|pattern| pattern.keyword == keyword && pattern.predicate.holds(target));
    let start = *cursor;
    let Some(first) = named().next() else { return Err(start.error(format_args!("{target} has no `{keyword}`"))) };
    let Some((lowest, _)) = first.arguments else { return Ok(first.base) };
    cursor.expect(":")?;
    let highest = named().filter_map(|pattern| pattern.arguments).fold(lowest, |_, (_, high)| high);
    let argument = cursor.integer_in(keyword, lowest, highest)?;
    let taking = named().find(|pattern| pattern.arguments.is_some_and(|(low, high)| (low..=high).contains(&argument)));
    taking
        .map(|pattern| pattern.base + argument)
        .ok_or_else(|| start.error(format_args!("{keyword} must be {lowest} or {highest}")))
}

fn parse(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let code = match cursor.word() {
        "dpp8" => {
            let lanes = parse_lanes(cursor, 3)?;
            let form = if option(cursor, "fi", 1)? == Some(1) { EIGHTS_FETCHING_INACTIVE } else { EIGHTS };
            return Ok(Operand::integer(form | lanes));
        }
        "quad_perm" => parse_lanes(cursor, 2)?,
        keyword => parse_pattern(cursor, keyword, reading.target)?,
    };
    let rows = option(cursor, "row_mask", 0xf)?.unwrap_or(0xf);
    let banks = option(cursor, "bank_mask", 0xf)?.unwrap_or(0xf);
    // Before gfx11, `bound_ctrl:0` was the way to switch it on: it names the value that such lanes read.
    let on = |given: i64| given == 1 || !reading.target.has::<features::gfx11_insts>();
    let bound = if option(cursor, "bound_ctrl", 1)?.is_some_and(on) { BOUND_CTRL } else { 0 };
    let inactive = option(cursor, "fi", 1)?.unwrap_or(0) * FETCH_INACTIVE;
    Ok(Operand::integer(ROWS | rows << ROW_MASK_AT | banks << BANK_MASK_AT | bound | inactive | code))
}
