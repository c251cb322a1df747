//! Numbers, strings and padding.

use std::num::ParseFloatError;

use opsmith_core::{Cursor, Operator, ParseError, Term};

use super::Outcome;
use crate::asm::Program;
use crate::asm::fixups::{Fixup, Slot, fitted};
use crate::asm::late::Node;
use crate::asm::reader::Reader;
use crate::asm::tokens::{each_listed, read_bytes};
use crate::object::SectionFlags;

/// The largest alignment, as a power of two.
pub(super) const MAX_ALIGN_BITS: u64 = 31;

/// Reads an expression, or a float, which stands for its 64 bits.
#[inline]
pub(in crate::asm) fn read_datum(program: &mut Program, cursor: &mut Cursor<'_>) -> Result<Term, ParseError> {
    let start = *cursor;
    program.expression(cursor).or_else(|error| {
        *cursor = start;
        cursor.float()?.map(|float| Term::Number(float.to_bits() as i64)).ok_or(error)
    })
}

#[inline]
pub(super) fn integers(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, size: u8) -> Outcome {
    let program = &mut reader.program;
    each_listed(cursor, |cursor| {
        let start = cursor.offset();
        let bytes = match read_datum(program, cursor)? {
            Term::Number(number) => fitted(number, size).map_err(|why| ParseError::new(start, why))?,
            term => {
                let origin = program.origin(start);
                program.fixups.push(Fixup { location: program.here(), slot: Slot::Data(size), term, origin });
                [0; 8]
            }
        };
        program.emit(&bytes[..size.into()], start)
    })
}

pub(super) fn octawords(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>) -> Outcome {
    each_listed(cursor, |cursor| {
        let (start, word) = (*cursor, cursor.peek_word());
        let wide = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u128::from_str_radix(digits, 16).ok(),
            _ => word.parse().ok(),
        };
        let value = match wide.filter(|&wide| wide > i64::MAX as u128) {
            Some(wide) => cursor.expect(word).map(|()| wide)?,
            None => i128::from(reader.program.integer(cursor)?) as u128,
        };
        reader.program.emit(&value.to_le_bytes(), start.offset())
    })
}

pub(super) fn floats<const N: usize>(
    reader: &mut Reader<'_>,
    cursor: &mut Cursor<'_>,
    parse: fn(&str) -> Result<[u8; N], ParseFloatError>,
) -> Outcome {
    each_listed(cursor, |cursor| {
        let text = cursor.remainder().split(',').next().unwrap_or_default();
        let bytes = parse(&text.replace([' ', '\t'], "")).map_err(|_| cursor.expected("a float"))?;
        reader.program.emit(&bytes, cursor.offset())?;
        cursor.expect(text)
    })
}

pub(super) fn leb128(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, is_signed: bool) -> Outcome {
    use gimli::leb128::write::Leb128;
    each_listed(cursor, |cursor| {
        let (start, term) = (*cursor, reader.program.expression(cursor)?);
        let value = reader.program.size(term, start.offset())?;
        let encoded = if is_signed { Leb128::signed(value) } else { Leb128::unsigned(value as u64) };
        reader.program.emit(encoded.bytes(), start.offset())
    })
}

pub(super) fn strings(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, end: &[u8]) -> Outcome {
    if let Some(at) = cursor.remainder().find(char::REPLACEMENT_CHARACTER) {
        return Err(ParseError::new(
            cursor.offset() + at,
            "this is not UTF-8; write the byte as an escape, such as `\\xe9`",
        ));
    }
    each_listed(cursor, |cursor| {
        let (start, mut bytes) = (*cursor, read_bytes(cursor)?);
        while end.is_empty() && cursor.peek() == b'"' {
            bytes.extend(read_bytes(cursor)?);
        }
        bytes.extend(end);
        reader.program.emit(&bytes, start.offset())
    })
}

/// Reads the next argument, unless it is left out.
fn optional(program: &mut Program, cursor: &mut Cursor<'_>) -> Result<Option<i64>, ParseError> {
    let is_given = cursor.eat(",") && cursor.peek() != b',' && !cursor.at_end();
    is_given.then(|| program.integer(cursor)).transpose()
}

/// Reads a count, which later lines may decide.
fn read_count(program: &mut Program, cursor: &mut Cursor<'_>) -> Result<i64, ParseError> {
    let (start, term) = (cursor.offset(), program.expression(cursor)?);
    program.size(term, start)
}

/// `.fill COUNT, SIZE, VALUE`. As in the GNU assembler, only the lower 32 bits of the value count.
pub(super) fn fill(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>) -> Outcome {
    let (start, program) = (*cursor, &mut reader.program);
    let count = read_count(program, cursor)?;
    let size = if cursor.eat(",") { program.unsigned(cursor, "the size", 8)? } else { 1 };
    let value = u64::from(optional(program, cursor)?.unwrap_or(0) as u32);
    program.sections.fill(&value.to_le_bytes()[..size as usize], count.max(0) as u64).map_err(|why| start.error(why))
}

/// Appends `count` bytes, of the value that may follow.
fn pad(program: &mut Program, start: Cursor<'_>, cursor: &mut Cursor<'_>, count: u64) -> Outcome {
    let value = optional(program, cursor)?.unwrap_or(0);
    program.sections.fill(&[value as u8], count).map_err(|why| start.error(why))
}

pub(super) fn space(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>) -> Outcome {
    let start = *cursor;
    let count =
        read_count(&mut reader.program, cursor)?.try_into().map_err(|_| start.error("this size is negative"))?;
    pad(&mut reader.program, start, cursor, count)
}

/// `.org`, whose argument is a place in the current section or an offset in it.
pub(in crate::asm) fn advance_to(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>) -> Outcome {
    let (start, program) = (*cursor, &mut reader.program);
    let (goal, here) = (program.expression(cursor)?, program.here());
    let from = match program.evaluate(goal) {
        Ok(_) => Term::Number(here.offset as i64),
        Err(_) => program.expressions.add(Node::Here(here)),
    };
    let distance = program.expressions.add(Node::Operation(Operator::Subtract, goal, from));
    let count = program.size(distance, start.offset())?;
    let count = count.try_into().map_err(|_| start.error("this place is already behind"))?;
    pad(program, start, cursor, count)
}

/// `.balign BYTES, VALUE, MOST`, or with `is_power` `.p2align`. The value has `size` bytes.
pub(super) fn align(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, is_power: bool, size: u8) -> Outcome {
    let (start, program) = (*cursor, &mut reader.program);
    let align = match is_power {
        true => 1 << program.unsigned(cursor, "the power of two", MAX_ALIGN_BITS)?,
        false => program.unsigned(cursor, "the alignment", 1 << MAX_ALIGN_BITS)?.max(1),
    };
    if !align.is_power_of_two() {
        return Err(start.error("the alignment must be a power of two"));
    }
    let (value, most) = (optional(program, cursor)?, optional(program, cursor)?);
    let (before, missing) = (program.here(), program.sections.align(align));
    if most.is_some_and(|most| most < missing as i64) {
        return Ok(());
    }
    let is_code = program.sections.current().flags.contains(SectionFlags::EXECUTE);
    let given = value.unwrap_or(0).to_le_bytes();
    let pattern = if value.is_none() && is_code { program.conventions.nop } else { &given[..size.into()] };
    let (count, odd) = (missing / pattern.len() as u64, missing % pattern.len() as u64);
    if odd != 0 && value.is_some() {
        return Err(start.error(format_args!("{missing} bytes are missing, which values of {size} cannot fill")));
    }
    program
        .sections
        .fill(&[0], odd)
        .and_then(|()| program.sections.fill(pattern, count))
        .map_err(|why| start.error(why))?;
    program.dwarf.skip_padding(before, program.here());
    Ok(())
}
