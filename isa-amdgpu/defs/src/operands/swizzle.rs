//! The pattern of `ds_swizzle_b32`, which takes the place of its offset.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Text, operand_type};

use crate::features;

const QUAD_PERM: i64 = 0x8000;
const ROTATE: i64 = 0xc000;
const FFT: i64 = 0xe000;
/// A lane's number within 32 lanes.
const LANE: i64 = 0x1f;

operand_type! {
    /// Which lane each lane reads.
    pub struct Swizzle(u16) = Kind { print, parse, ..Kind::setting(&["offset"]) };
}

impl Swizzle {
    /// The lane that `lane` reads.
    pub fn source(self, lane: u32, target: &opsmith_core::Target) -> u32 {
        let (value, own) = (i64::from(self.0), i64::from(lane) & LANE);
        let [and, or, xor] = [0, 5, 10].map(|shift| value >> shift & LANE);
        let has_modes = target.has::<features::gfx9_insts>();
        let source = match value {
            FFT.. if has_modes => i64::from((own as u8).reverse_bits() >> 3) >> and.count_ones() | own & and,
            ROTATE.. if has_modes => own & and | (own + if xor & 1 == 1 { -or } else { or }) & !and,
            QUAD_PERM.. => own & !3 | value >> (own % 4 * 2) & 3,
            _ => (own & and | or) ^ xor,
        };
        lane & !(LANE as u32) | (source & LANE) as u32
    }
}

/// Each lane reads the lane `(own & and | or) ^ xor`.
const fn bitwise(and: i64, or: i64, xor: i64) -> i64 {
    and | or << 5 | xor << 10
}

fn print(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    let [and, or, xor] = [0, 5, 10].map(|shift| value >> shift & LANE);
    let group = LANE + 1 - and;
    text.str("offset:");
    let (mode, arguments): (_, &[i64]) = match value {
        ROTATE.. if !site.target.has::<features::gfx9_insts>() => return text.decimal(value),
        FFT.. if value & !LANE == FFT => ("FFT", &[and]),
        ROTATE.. if value & !bitwise(0, LANE, 1) == ROTATE => ("ROTATE", &[xor & 1, or]),
        QUAD_PERM.. if value & !0xff == QUAD_PERM => ("QUAD_PERM", &[0, 2, 4, 6].map(|shift| value >> shift & 3)),
        QUAD_PERM.. => return text.decimal(value),
        _ if (and, or) == (LANE, 0) && xor.count_ones() == 1 => ("SWAP", &[xor]),
        _ if (and, or) == (LANE, 0) && xor != 0 && (xor + 1).count_ones() == 1 => ("REVERSE", &[xor + 1]),
        _ if xor == 0 && group > 1 && group.count_ones() == 1 && or < group => ("BROADCAST", &[group, or]),
        // The letters of a mask would stand for other bits, which only pick the same lanes.
        _ if or & and != 0 || xor & !and != 0 => return text.decimal(value),
        _ => return print_bitwise(text, and, or, xor),
    };
    text.str("swizzle(");
    text.str(mode);
    for argument in arguments {
        text.str(",");
        text.decimal(*argument);
    }
    text.str(")");
}

/// Writes what becomes of each bit of a lane's number: it is 0, 1, preserved or inverted.
fn print_bitwise(text: &mut Text, and: i64, or: i64, xor: i64) {
    let (from_zeros, from_ones) = (or ^ xor, (and | or) ^ xor);
    text.str("swizzle(BITMASK_PERM,\"");
    for bit in (0..5).rev() {
        text.str(["0", "i", "p", "1"][((from_zeros >> bit & 1) | (from_ones >> bit & 1) << 1) as usize]);
    }
    text.str("\")");
}

fn parse(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    cursor.setting()?;
    if !cursor.eat_call("swizzle") {
        return cursor.integer().map(Operand::integer);
    }
    let start = *cursor;
    let value = match cursor.word() {
        "FFT" | "ROTATE" if !reading.target.has::<features::gfx9_insts>() => {
            return Err(start.error("this pattern exists only from gfx9 on"));
        }
        "FFT" => FFT | argument(cursor, "the mask", LANE)?,
        "ROTATE" => ROTATE | argument(cursor, "the direction", 1)? << 10 | argument(cursor, "the distance", LANE)? << 5,
        "QUAD_PERM" => {
            (0..4).try_fold(QUAD_PERM, |value, lane| Ok(value | argument(cursor, "a lane", 3)? << (2 * lane)))?
        }
        "SWAP" => bitwise(LANE, 0, group(cursor, 1, 16)?),
        "REVERSE" => bitwise(LANE, 0, group(cursor, 2, 32)? - 1),
        "BROADCAST" => {
            let group = group(cursor, 2, 32)?;
            bitwise(LANE + 1 - group, argument(cursor, "the lane", group - 1)?, 0)
        }
        "BITMASK_PERM" => parse_bitwise(cursor)?,
        _ => {
            return Err(
                start.expected("`QUAD_PERM`, `BITMASK_PERM`, `BROADCAST`, `SWAP`, `REVERSE`, `ROTATE` or `FFT`")
            );
        }
    };
    cursor.expect(")").map(|()| Operand::integer(value))
}

fn argument(cursor: &mut Cursor<'_>, what: &str, highest: i64) -> Result<i64, ParseError> {
    cursor.expect(",")?;
    cursor.integer_in(what, 0, highest)
}

fn group(cursor: &mut Cursor<'_>, lowest: i64, highest: i64) -> Result<i64, ParseError> {
    cursor.expect(",")?;
    let start = *cursor;
    let size = cursor.integer_in("the size of a group", lowest, highest)?;
    if size.count_ones() == 1 { Ok(size) } else { Err(start.error("the size of a group must be a power of two")) }
}

fn parse_bitwise(cursor: &mut Cursor<'_>) -> Result<i64, ParseError> {
    cursor.expect(",")?;
    cursor.expect("\"")?;
    let error = cursor.expected("five of `0`, `1`, `p` and `i`");
    let letters = cursor.word();
    let value = letters.bytes().take(5).try_fold(0, |value, letter| match letter {
        b'0' => Some(value << 1),
        b'1' => Some(value << 1 | bitwise(0, 1, 0)),
        b'p' => Some(value << 1 | bitwise(1, 0, 0)),
        b'i' => Some(value << 1 | bitwise(1, 0, 1)),
        _ => None,
    });
    let value = value.filter(|_| letters.len() == 5).ok_or(error)?;
    cursor.expect("\"").map(|()| value)
}
