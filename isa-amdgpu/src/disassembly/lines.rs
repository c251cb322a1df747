//! The lines of a listing, in the layout of `llvm-objdump -d`.

use std::fmt::Write;
use std::ops::Range;

use opsmith_codegen::object::{Object, Relocation, Section};
use opsmith_core::{Decoder, Target, Text};

use super::colour::{self, COMMENT, RESET, SYMBOL};
use super::regions::{Region, presented};
use crate::flow::{self, WORD};
use crate::object::relocation::Kind;

/// Where the comment with the address starts, after the tab.
const COMMENT_COLUMN: usize = 59;
/// How many bytes a line of data has.
const DATA_ROW: usize = 8;

/// A section that is being listed.
pub(super) struct Code<'a> {
    pub object: &'a Object<'a>,
    pub section: &'a Section<'a>,
    pub regions: Vec<Region<'a>>,
    /// Those that are shown.
    pub relocations: &'a [Relocation],
    /// A line to go under the heading of the region that starts at each of these offsets, in order.
    pub remarks: Vec<(usize, &'static str)>,
}

/// Where a listing goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub offset: usize,
    /// Whether the last line stands for zeros, and so for any that follow.
    pub after_zeros: bool,
}

impl Position {
    pub fn at(offset: usize) -> Self {
        Self { offset, after_zeros: false }
    }
}

impl Code<'_> {
    /// The index of the region that holds this offset, or else of the last.
    pub fn region_at(&self, offset: usize) -> usize {
        self.regions.partition_point(|region| region.range.start <= offset).saturating_sub(1)
    }
}

/// Writes lines. Each thread has one.
pub(super) struct Printer {
    pub target: Target,
    pub is_coloured: bool,
    decoder: Decoder,
}

impl Printer {
    pub fn new(target: &Target, is_coloured: bool) -> Self {
        Self { target: *target, is_coloured, decoder: Decoder::new(crate::isa(target), target) }
    }

    /// Writes the lines that start from `from` on and before `end`. Returns where the next one starts.
    pub fn print(&mut self, code: &Code<'_>, mut from: Position, end: usize, text: &mut Text) -> Position {
        for region in &code.regions[code.region_at(from.offset)..] {
            if from.offset >= end {
                break;
            }
            if from.offset == region.range.start {
                self.heading(code, region, text);
            }
            while from.offset < region.code_start.min(end) {
                let row = from.offset..region.code_start.min(from.offset + DATA_ROW);
                from = Position::at(row.end);
                data_row(code.section, row, text);
            }
            from = match (self.is_coloured || !code.relocations.is_empty(), region.range.end.min(end)) {
                (false, end) => self.instructions::<false>(code, region, from, end, text),
                (true, end) => self.instructions::<true>(code, region, from, end, text),
            };
            if from.offset >= region.range.end {
                from = Position::at(region.range.end);
            }
        }
        from
    }

    fn paint(&self, text: &mut Text, colour: &str) {
        if self.is_coloured {
            text.str(colour);
        }
    }

    fn heading(&self, code: &Code<'_>, region: &Region<'_>, text: &mut Text) {
        text.str("\n");
        text.lower_digits(code.section.address.wrapping_add(region.range.start as u64), 16);
        text.str(" <");
        self.paint(text, SYMBOL);
        text.str(&region.name);
        self.paint(text, RESET);
        text.str(">:\n");
        if let Ok(index) = code.remarks.binary_search_by_key(&region.range.start, |(offset, _)| *offset) {
            text.str(code.remarks[index].1);
        }
    }

    /// `EXTRAS` allows colours and relocations, so that the plain loop need not ask for them.
    fn instructions<const EXTRAS: bool>(
        &mut self,
        code: &Code<'_>,
        region: &Region<'_>,
        Position { mut offset, mut after_zeros }: Position,
        end: usize,
        text: &mut Text,
    ) -> Position {
        let bytes = &*code.section.bytes;
        let mut relocations = &code.relocations[code.relocations.partition_point(|one| one.offset < offset as u64)..];
        while offset < end {
            let (rest, address) = (&bytes[offset..], code.section.address.wrapping_add(offset as u64));
            if rest.starts_with(&[0; WORD]) {
                let is_run = after_zeros || bytes[offset..region.range.end].starts_with(&[0; 2 * WORD]);
                if is_run && !(EXTRAS && relocations.first().is_some_and(|next| next.offset < (offset + WORD) as u64)) {
                    text.str(if after_zeros { "" } else { "\t\t...\n" });
                    (offset, after_zeros) = (offset + WORD, true);
                    continue;
                }
            }
            text.str("\t");
            let start = text.len();
            let (size, goal) = match self.decoder.disassemble(rest, text) {
                Ok((inst, size)) => {
                    let distance = flow::branch(inst.view());
                    (size, distance.and_then(|(_, distance)| name_goal(code, offset + size, distance, text)))
                }
                Err(_) => (write_data(text, rest), None),
            };
            let gap = (start + COMMENT_COLUMN).saturating_sub(text.len());
            if EXTRAS && self.is_coloured {
                colour::paint(text, start);
                text.str(COMMENT);
            }
            blanks(text, gap);
            encoding(text, address, rest, size);
            if let Some((region, within)) = goal {
                text.str(" <");
                text.str(&region.name);
                if within > 0 {
                    text.str("+");
                    text.hex(within);
                }
                text.str(">");
            }
            (offset, after_zeros) = (offset + size, false);
            if EXTRAS {
                self.paint(text, RESET);
                let due = relocations.split_off(..relocations.partition_point(|one| one.offset < offset as u64));
                due.into_iter().flatten().for_each(|one| relocation(code, one, text));
            }
            text.str("\n");
        }
        Position { offset, after_zeros }
    }
}

/// For the branch that `text` ends with, and that ends at `from`: if it goes to a label, this puts that for its number.
/// Otherwise it returns the region that it goes to, and how far into that.
fn name_goal<'c>(code: &'c Code<'c>, from: usize, distance: i64, text: &mut Text) -> Option<(&'c Region<'c>, u64)> {
    let goal = from.checked_add_signed(distance as isize)?;
    let region = &code.regions[code.region_at(goal)];
    match &region.label {
        Some(label) if goal == region.range.start => {
            text.truncate(text.as_bytes().iter().rposition(|&byte| byte == b' ')? + 1);
            text.str(label);
            None
        }
        _ => Some((region, (goal - region.range.start) as u64)),
    }
}

/// Writes up to 64 spaces. A copy of a fixed size is the fastest way.
#[inline(always)]
fn blanks(text: &mut Text, count: usize) {
    let end = text.len() + count;
    text.str("                                                                ");
    text.truncate(end);
}

/// Writes the comment with the address and the first `size` bytes of `rest`.
#[inline(always)]
fn encoding(text: &mut Text, address: u64, rest: &[u8], size: usize) {
    if let Ok(address) = u32::try_from(address) {
        text.str("// 0000");
        text.upper_digits(address.into(), 8);
    } else {
        text.str("// ");
        text.upper_digits(address, if address >> 48 == 0 { 12 } else { 16 });
    }
    text.str(":");
    // Writing two words and taking one back costs less than a mispredicted branch.
    if let (Some(words), WORD | 8) = (rest.first_chunk::<8>(), size) {
        let end = text.len() + 9 * (size / WORD);
        for word in words.as_chunks().0 {
            text.str(" ");
            text.upper_digits(u32::from_le_bytes(*word).into(), 2 * WORD);
        }
        return text.truncate(end);
    }
    for word in rest[..size].chunks(if size < WORD { 1 } else { WORD }) {
        text.str(" ");
        text.upper_digits(word.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 2 * word.len());
    }
}

/// Writes the first word of `code` as data, or else all of it. Returns how many bytes that is.
pub(super) fn write_data(text: &mut Text, code: &[u8]) -> usize {
    match code.first_chunk() {
        Some(word) => {
            text.str(".long 0x");
            text.lower_digits(u32::from_le_bytes(*word).into(), 2 * WORD);
            WORD
        }
        None => {
            text.str(".byte ");
            text.separated(", ", code, |text, &byte| {
                text.str("0x");
                text.lower_digits(byte.into(), 2);
            });
            code.len()
        }
    }
}

fn data_row(section: &Section<'_>, row: Range<usize>, text: &mut Text) {
    _ = write!(text, "{:8x}:", section.address.wrapping_add(row.start as u64));
    let bytes = &section.bytes[row];
    bytes.iter().for_each(|byte| _ = write!(text, " {byte:02x}"));
    blanks(text, 3 * (DATA_ROW - bytes.len()) + 9);
    bytes.iter().for_each(|&byte| _ = text.write_char(if (b' '..=b'~').contains(&byte) { byte.into() } else { '.' }));
    text.str("\n");
}

fn relocation(code: &Code<'_>, relocation: &Relocation, text: &mut Text) {
    let name = relocation.symbol.map_or("*ABS*", |symbol| code.object.name_of(&code.object[symbol]));
    let address = code.section.address.wrapping_add(relocation.offset);
    let kind = Kind::of(relocation.kind).map_or_else(|| relocation.kind.to_string(), |kind| kind.name.into());
    _ = write!(text, "\n\t\t{address:016x}:  R_AMDGPU_{kind}\t{}", presented(name, false));
    if relocation.addend != 0 {
        text.str(if relocation.addend > 0 { "+" } else { "" });
        text.signed_hex(relocation.addend);
    }
}
