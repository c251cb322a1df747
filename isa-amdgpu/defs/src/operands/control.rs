//! The immediates of scalar and control instructions.

use opsmith_core::{
    Cursor, Kind, Operand, ParseError, Reading, Run, Site, Steps, Style, Term, Text, Values, operand_type,
};

use super::data::{Format, is_small};
use super::names::{Names, names};
use super::parse::parse_source;
use super::register::holding;
use crate::codes::{EXEC, GFX10_SCALARS, M0, NULL, READ_ONLY_WORDS, SGPRS, SMALL_INTEGERS};
use crate::prelude::*;

const VERSIONS: Names = names! {
    gfx10.. => { UC_VERSION_GFX7 = 0, UC_VERSION_GFX10 = 4, UC_VERSION_GFX11 = 6, UC_VERSION_GFX12 = 9 }
};
const VERSION_FLAGS: Names = names! {
    gfx10.. => { UC_VERSION_W64_BIT = 0x2000, UC_VERSION_W32_BIT = 0x4000, UC_VERSION_MDP_BIT = 0x8000 }
};
/// The operands that an index can be added to, in the order of their bits.
const INDEXED: &[&str] = &["SRC0", "SRC1", "SRC2", "DST"];
const INLINE_FLOATS: [Run; 10] = Format::Word.inline_floats();

/// Reads 16 bits, written with or without a sign.
pub(super) fn bits16(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    cursor.integer_in("a 16-bit immediate", -0x8000, 0xffff).map(|value| Operand::integer(value & 0xffff))
}

/// 16 bits that are printed in hexadecimal.
pub(super) const BITS16: Kind = Kind {
    expected: "a 16-bit immediate",
    values: Values::Range(0, 0xffff),
    print: |text, site| text.hex(site.operand().number() as u64),
    parse: |cursor, _| bits16(cursor),
    ..Kind::NUMBER
};

fn print_count(text: &mut Text, site: Site<'_>) {
    match site.operand().number() {
        count if is_small(count) => text.decimal(count),
        count => text.hex(count as u64),
    }
}

operand_type! {
    /// 16 bits, which the instruction extends as its type says.
    pub struct Bits16(u16) = BITS16;
    /// A 16-bit number without a sign.
    pub struct Unsigned16(u16) = Kind { parse: Kind::NUMBER.parse, ..BITS16 };
    /// A count or a level, which is printed in decimal if it is small.
    pub struct Count(u16) = Kind { print: print_count, ..BITS16 };
    /// The kinds of access that a probe asks about.
    pub struct ProbeMask(u8) = Kind { print: print_count, ..Kind::NUMBER };
    /// A number for tools that read the code. It is left out if it is zero.
    pub struct Remark(u16) = Kind {
        style: Style::Omittable,
        print: |text, site| {
            if site.operand().number() != 0 {
                text.decimal(site.operand().number());
            }
        },
        ..Kind::NUMBER
    };
    /// Where a branch goes: a symbol, or a number of words from the next instruction.
    pub struct Label = Kind {
        expected: "a label or a number of words",
        relative: true,
        steps: Steps { bytes: 4, from_end: true },
        print: |text, site| text.decimal(site.operand().number() & 0xffff),
        parse: parse_label,
        ..Kind::NUMBER
    };
    /// The microcode version that the program expects, and its wave size.
    pub struct Version(u16) = Kind { print: print_version, parse: parse_version, ..BITS16 };
    /// The operands of vector instructions that an index is added to: a bit for each source, and then one for the result.
    pub struct IndexedOperands(u8) = Kind {
        expected: "`gpr_idx(..)` or a number from 0 to 15",
        values: Values::Range(0, 15),
        print: print_indexed,
        parse: parse_indexed,
        ..Kind::NUMBER
    };
    /// A scalar register that is only read, and so may be one that cannot be written.
    pub struct ReadSgpr = holding::<u32>("a scalar register", &[SGPRS, EXEC, NULL, M0, READ_ONLY_WORDS]);
    /// A register whose value adds to the count of a wait. From gfx11 on it must be `null`.
    pub struct CountRegister = holding::<u32>("`null`, or on gfx10 a scalar register", &[NULL, GFX10_SCALARS]);
    /// The number of a barrier: `m0` or an inline constant.
    pub struct Barrier = holding::<u32>("`m0` or an inline constant", &[SMALL_INTEGERS, M0, &INLINE_FLOATS]);
    /// A scalar source for an f16, whose integer constants are read and written as those of a `T`.
    pub struct LowerHalf[T: Data] = Kind { parse: parse_lower_half::<T>, ..*ScalarSrc::<T>::KIND };
}

fn parse_label(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    match cursor.expression()? {
        Term::Number(words @ -0x8000..=0xffff) => Ok(Operand::integer((words as i16).into())),
        Term::Number(_) => Err(start.error("a number of words must be from -32768 to 65535")),
        label => Ok(label.into()),
    }
}

fn print_version(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    if value & 0x1f00 != 0 {
        return text.hex(value as u64);
    }
    let flags = || VERSION_FLAGS.on(site.target).filter(|flag| value & flag.1 != 0);
    flags().skip(1).for_each(|_| text.str("("));
    VERSIONS.print(text, value & 0xff, site.target);
    for (index, (name, _)) in flags().enumerate() {
        text.str(if index == 0 { "|" } else { ")|" });
        text.str(name);
    }
}

fn parse_version(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let target = reading.target;
    let value = cursor.integer_with(&|name| VERSIONS.number(name, target).or(VERSION_FLAGS.number(name, target)))?;
    Ok(Operand::integer(if (-0x8000..0).contains(&value) { value & 0xffff } else { value }))
}

fn print_indexed(text: &mut Text, site: Site<'_>) {
    let set = INDEXED.iter().enumerate().filter(|(bit, _)| site.operand().number() >> bit & 1 == 1);
    text.str("gpr_idx(");
    text.separated(",", set, |text, (_, name)| text.str(name));
    text.str(")");
}

fn parse_indexed(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if !cursor.eat_call("gpr_idx") {
        return cursor.integer().map(Operand::integer);
    }
    let mut bits = 0;
    while !cursor.eat(")") {
        if bits != 0 {
            cursor.expect(",")?;
        }
        let start = *cursor;
        let bit = 1 << cursor.one_of("`SRC0`, `SRC1`, `SRC2` or `DST`", INDEXED)?;
        if bits & bit != 0 {
            return Err(start.error("this operand is named twice"));
        }
        bits |= bit;
    }
    Ok(Operand::integer(bits))
}

/// A float that needs a literal becomes an f16. Everything else is read as for a `T`.
fn parse_lower_half<T: Data>(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    if let Ok(Some(value)) = cursor.float()
        && !Format::Word.float(value).is_ok_and(|bits| Format::Word.is_inline(bits))
    {
        return Format::Half.float(value).map(Operand::integer).map_err(|why| start.error(why));
    }
    *cursor = start;
    parse_source::<T>(cursor, reading)
}
