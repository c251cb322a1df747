//! How registers, constants and their modifiers are written.

use opsmith_core::{Bank, Cursor, Flags, Number, Operand, ParseError, Reading, Register, Site, Text, Value};

use super::data::{Data, Format, is_small};
use crate::codes::banks;

/// The most registers that one operand covers.
const MAX_TUPLE: i64 = 32;

#[inline]
pub(super) fn print_register(text: &mut Text, operand: Operand) {
    match operand.value() {
        Value::Register(Register { bank: banks::VGPR, index, width }) => print_numbered(text, "v", index, width),
        Value::Register(Register { bank: banks::SGPR, index, width }) => print_numbered(text, "s", index, width),
        _ => print_rare_register(text, operand),
    }
}

#[inline(always)]
fn print_numbered(text: &mut Text, prefix: &str, index: u32, width: u8) {
    text.str(prefix);
    if width == 1 {
        return text.decimal(index.into());
    }
    text.str("[");
    text.decimal(index.into());
    text.str(":");
    text.decimal(i64::from(index) + i64::from(width) - 1);
    text.str("]");
}

fn print_rare_register(text: &mut Text, operand: Operand) {
    let name = |bank: Bank| banks::NAMES.get(usize::from(bank.0)).copied().unwrap_or("?");
    match operand.value() {
        Value::Register(Register { bank, index, width }) if banks::is_numbered(bank) => {
            print_numbered(text, name(bank), index, width);
        }
        Value::Register(Register { bank, index, width }) => {
            text.str(name(bank));
            if banks::is_pair(bank) && width == 1 {
                text.str(if index == 0 { "_lo" } else { "_hi" });
            }
        }
        Value::Virtual(register) => {
            text.str("%");
            print_numbered(text, name(register.bank), register.id, 1);
            if (register.offset, register.width) != (0, 1) {
                print_numbered(text, ".", register.offset.into(), register.width);
            }
        }
        _ => text.str("off"),
    }
}

/// The printer of a kind that holds whole registers, or `off`.
pub(super) fn print_plain(text: &mut Text, site: Site<'_>) {
    print_register(text, site.operand());
}

/// The printer of a kind that holds registers or constants of type `T`.
pub(super) fn print_source<T: Data>(text: &mut Text, site: Site<'_>) {
    let operand = site.operand();
    if operand.flags.is_empty() && !T::HALF && operand.bank().is_some() {
        return print_register(text, operand);
    }
    print_decorated(text, operand, T::FORMAT, T::HALF);
}

/// Writes a constant, or registers without a half.
pub(super) fn print_whole(text: &mut Text, operand: Operand, format: Format) {
    print_value(text, operand, format, false);
}

fn print_decorated(text: &mut Text, operand: Operand, format: Format, half: bool) {
    let has = |flag| operand.flags.contains(flag);
    // `-5` is another constant than the negation of 5.
    let (open, close) = match (has(Flags::NEG), has(Flags::ABS)) {
        (false, false) if has(Flags::SEXT) => ("sext(", ")"),
        (false, false) => return print_value(text, operand, format, half),
        (true, false) if operand.bank().is_none() => ("neg(", ")"),
        (true, false) => ("-", ""),
        (false, true) => ("|", "|"),
        (true, true) => ("-|", "|"),
    };
    text.str(open);
    print_value(text, operand, format, half);
    text.str(close);
}

#[inline]
fn print_value(text: &mut Text, operand: Operand, format: Format, half: bool) {
    let Value::Integer(value) = operand.value() else {
        print_register(text, operand);
        if half && operand.bank() == Some(banks::VGPR) {
            text.str(if operand.flags.contains(Flags::HIGH) { ".h" } else { ".l" });
        }
        return;
    };
    print_constant(text, value, format, operand.flags.contains(Flags::LITERAL));
}

#[inline]
pub(super) fn print_constant(text: &mut Text, value: i64, format: Format, forced: bool) {
    if !forced && is_small(value) {
        return text.decimal(value);
    }
    if let Some(name) = format.float_name(value).filter(|_| !forced) {
        return text.str(name);
    }
    let bits = format.literal_bits(value);
    let reread = || format.constant(Number::Integer(bits as i64), false).unwrap_or(value);
    // Without `lit`, the assembler would choose the inline code.
    if forced || (bits as i64 != value && reread() != value && format.is_inline(reread())) {
        text.str("lit(");
        text.hex(bits);
        text.str(")");
    } else {
        text.hex(bits);
    }
}

/// Reads a register if one is next.
#[inline]
pub(super) fn register(cursor: &mut Cursor<'_>) -> Result<Option<Operand>, ParseError> {
    match cursor.rest() {
        [b'v', b'0'..=b'9' | b'[', ..] => numbered(cursor, banks::VGPR, 1).map(Some),
        [b's', b'0'..=b'9' | b'[', ..] => numbered(cursor, banks::SGPR, 1).map(Some),
        [b't', b't', b'm', b'p', b'0'..=b'9' | b'[', ..] => numbered(cursor, banks::TTMP, 4).map(Some),
        [b'a'..=b'z', ..] => Ok(special(cursor)),
        [b'[', ..] => joined(cursor).map(Some),
        _ => Ok(None),
    }
}

#[inline]
fn numbered(cursor: &mut Cursor<'_>, bank: Bank, prefix: usize) -> Result<Operand, ParseError> {
    let start = *cursor;
    cursor.advance(prefix);
    if !cursor.eat("[") {
        let index = cursor.small_decimal().ok_or_else(|| start.expected("a register"))?;
        return Ok(Operand::register(bank, index, 1));
    }
    let first = cursor.integer_in("a register's number", 0, u16::MAX.into())?;
    let last =
        if cursor.eat(":") { cursor.integer_in("the last register", first, first + MAX_TUPLE - 1)? } else { first };
    cursor.expect("]")?;
    Ok(Operand::register(bank, first as u32, (last - first + 1) as u8))
}

fn special(cursor: &mut Cursor<'_>) -> Option<Operand> {
    let word = cursor.peek_word();
    let (name, word_of_pair) = match word.split_at_checked(word.len().saturating_sub(3))? {
        (name, "_lo") => (name, Some(0)),
        (name, "_hi") => (name, Some(1)),
        _ => (word, None),
    };
    let same = |known: &str| known.len() == name.len() && known.bytes().eq(name.bytes());
    let named = |known: &&str| same(known) || known.strip_prefix("src_").is_some_and(same);
    let bank = Bank(banks::NAMES.iter().position(named)? as u8);
    let operand = match word_of_pair {
        _ if banks::is_numbered(bank) => return None,
        Some(index) if banks::is_pair(bank) => Operand::register(bank, index, 1),
        Some(_) => return None,
        None if banks::is_pair(bank) => Operand::register(bank, 0, 2),
        None => Operand::register(bank, 0, u8::from(bank == banks::M0)),
    };
    cursor.advance(word.len());
    Some(operand)
}

/// Reads `[s0, s1]`, which is another way to write `s[0:1]`.
fn joined(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    let mut tuple: Option<Register> = None;
    cursor.list(|cursor| {
        let error = cursor.error("the registers in brackets must be single, and follow each other");
        let next = if cursor.peek() == b'[' { None } else { register(cursor)? };
        let Some(Value::Register(next @ Register { width: 1, .. })) = next.map(Operand::value) else {
            return Err(error);
        };
        let tuple = tuple.get_or_insert(Register { width: 0, ..next });
        let follows = next.bank == tuple.bank && next.index == tuple.index + u32::from(tuple.width);
        tuple.width += 1;
        if follows && i64::from(tuple.width) <= MAX_TUPLE { Ok(()) } else { Err(error) }
    })?;
    Ok(tuple.map(Value::Register).map(Operand::new).unwrap_or_default())
}

/// The parser of a kind that holds whole registers, or `off`.
pub(super) fn parse_plain(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    match register(cursor)? {
        Some(operand) => Ok(operand),
        None if cursor.eat_word("off") => Ok(Operand::ABSENT),
        None => Err(cursor.expected(reading.declared().kind.expected)),
    }
}

/// The parser of a kind that holds registers or constants of type `T`.
pub(super) fn parse_source<T: Data>(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let source = Source { format: T::FORMAT, half: T::HALF, expected: reading.declared().kind.expected };
    match cursor.rest() {
        [b'v' | b's', b'0'..=b'9' | b'[', ..] | [b'0'..=b'9', ..] => source.value(cursor, Cursor::integer),
        _ => source.decorated(cursor),
    }
}

struct Source {
    format: Format,
    half: bool,
    expected: &'static str,
}

impl Source {
    fn decorated(&self, cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
        if cursor.rest().starts_with(b"--") {
            return Err(cursor.error("`--` is ambiguous; write `neg(-1)` to negate a constant"));
        }
        let outer = [("neg", Flags::NEG), ("sext", Flags::SEXT)].into_iter().find(|(name, _)| cursor.eat_call(name));
        let minus =
            outer.is_none() && matches!(cursor.rest(), [b'-', b'|' | b'[' | b'a'..=b'z', ..]) && cursor.eat("-");
        let mut flags = outer.map_or(Flags::empty(), |(_, flag)| flag);
        flags.set(Flags::NEG, minus || flags.contains(Flags::NEG));
        let close = if cursor.eat("|") { Some("|") } else { cursor.eat_call("abs").then_some(")") };
        flags.set(Flags::ABS, close.is_some());
        let operand = self.value(cursor, if close == Some("|") { Cursor::term } else { Cursor::integer })?;
        close.into_iter().chain(outer.map(|_| ")")).try_for_each(|close| cursor.expect(close))?;
        Ok(operand.with_flags(operand.flags | flags))
    }

    #[inline]
    fn value<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        integer: fn(&mut Cursor<'a>) -> Result<i64, ParseError>,
    ) -> Result<Operand, ParseError> {
        if let Some(operand) = register(cursor)? {
            return if cursor.peek() == b'.' { self.half_of(operand, cursor) } else { Ok(operand) };
        }
        let forced = cursor.eat_call("lit");
        if cursor.peek().is_ascii_alphabetic() {
            return Err(cursor.expected(self.expected));
        }
        let start = *cursor;
        let value = self.format.constant(cursor.number(integer)?, forced).map_err(|why| start.error(why))?;
        if forced {
            cursor.expect(")")?;
        }
        Ok(Operand::integer(value).with_flags(if forced { Flags::LITERAL } else { Flags::empty() }))
    }

    fn half_of(&self, operand: Operand, cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
        if !self.half || operand.bank() != Some(banks::VGPR) {
            return Err(cursor.error("only a 16-bit operand in a VGPR takes `.l` or `.h`"));
        }
        cursor.advance(1);
        let high = cursor.one_of("`l` or `h`", &["l", "h"])? == 1;
        Ok(if high { operand.with_flags(Flags::HIGH) } else { operand })
    }
}
