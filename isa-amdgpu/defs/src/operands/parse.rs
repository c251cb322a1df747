//! How registers, constants and their modifiers are read.

use opsmith_core::{Bank, Cursor, Flags, Kind, Number, Operand, ParseError, Reading, Register, Target, Term, Value};

use super::data::{Data, Format, is_small};
use crate::codes::banks;
use crate::features;

/// The most registers that one operand covers.
const MAX_TUPLE: i64 = 32;

/// The parser of a literal that is the upper half of a double. Here even a small integer is the upper half.
pub(super) fn parse_wide_literal(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let operand = parse_source::<f64>(cursor, reading)?;
    match operand.value() {
        Value::Integer(value) if operand.flags.is_empty() && is_small(value) => Ok(Operand::integer(value << 32)),
        _ => Ok(operand),
    }
}

/// Reads a register if one is next.
#[inline(always)]
pub(super) fn register(cursor: &mut Cursor<'_>) -> Result<Option<Operand>, ParseError> {
    let Some((operand, len)) = usual_register(cursor.rest()) else { return any_register(cursor) };
    cursor.advance(len);
    Ok(Some(operand))
}

/// A register as listings have it, such as `v12` or `s[4:5]`, and the length of that.
#[inline(always)]
fn usual_register(text: &[u8]) -> Option<(Operand, usize)> {
    let number = |at: usize| {
        let digit = |at: usize| text.get(at).filter(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'));
        match (digit(at)?, digit(at + 1)) {
            (0, _) => Some((0, at + 1)),
            (ones, None) => Some((ones, at + 1)),
            (first, Some(second)) => {
                let two = first * 10 + second;
                Some(digit(at + 2).map_or((two, at + 2), |third| (two * 10 + third, at + 3)))
            }
        }
    };
    let bank = match text.first()? {
        b'v' => banks::VGPR,
        b's' => banks::SGPR,
        _ => return None,
    };
    let ends = |end: usize| matches!(text[end..], [] | [b',', ..] | [b' ', b'a'..=b'z' | b':', ..]);
    if let Some((index, end)) = number(1) {
        return ends(end).then_some((Operand::register(bank, index, 1), end));
    }
    let (first, colon) = number(2).filter(|&(_, end)| text[1] == b'[' && text.get(end) == Some(&b':'))?;
    let (last, end) = number(colon + 1).filter(|&(_, end)| text.get(end) == Some(&b']'))?;
    let more = last.checked_sub(first).filter(|&more| i64::from(more) < MAX_TUPLE)?;
    ends(end + 1).then_some((Operand::register(bank, first, more as u8 + 1), end + 1))
}

#[inline(never)]
fn any_register(cursor: &mut Cursor<'_>) -> Result<Option<Operand>, ParseError> {
    match cursor.rest() {
        [b'v', b'0'..=b'9' | b'[' | b' ', ..] => numbered(cursor, banks::VGPR, 1),
        [b's', b'0'..=b'9' | b'[' | b' ', ..] => numbered(cursor, banks::SGPR, 1),
        [b'a', b'0'..=b'9' | b'[' | b' ', ..] => numbered(cursor, banks::AGPR, 1),
        [b'a', b'c', b'c', b'0'..=b'9' | b'[', ..] => numbered(cursor, banks::AGPR, 3),
        [b't', b't', b'm', b'p', b'0'..=b'9' | b'[', ..] => numbered(cursor, banks::TTMP, 4),
        [b'a'..=b'z', ..] => Ok(special(cursor)),
        [b'[', ..] => joined(cursor).map(Some),
        _ => Ok(None),
    }
}

#[inline]
fn numbered(cursor: &mut Cursor<'_>, bank: Bank, prefix: usize) -> Result<Option<Operand>, ParseError> {
    let mut ahead = *cursor;
    ahead.advance(prefix);
    if !ahead.eat("[") {
        // A symbol's name may start like a register's.
        let Some(index) = ahead.small_decimal().filter(|_| cursor.rest()[prefix] != b' ') else { return Ok(None) };
        *cursor = ahead;
        return Ok(Some(Operand::register(bank, index, 1)));
    }
    *cursor = ahead;
    let first = cursor.integer_in("a register's number", 0, u16::MAX.into())?;
    let last =
        if cursor.eat(":") { cursor.integer_in("the last register", first, first + MAX_TUPLE - 1)? } else { first };
    cursor.expect("]")?;
    Ok(Some(Operand::register(bank, first as u32, (last - first + 1) as u8)))
}

fn special(cursor: &mut Cursor<'_>) -> Option<Operand> {
    let word = cursor.peek_name();
    let operand = banks::NAMES.iter().zip(0..).map(|(name, bank)| (name, Bank(bank))).find_map(|(name, bank)| {
        let short = name.strip_prefix("src_").filter(|_| !word.starts_with("src_")).unwrap_or(name);
        if banks::is_numbered(bank) || short.as_bytes().first() != word.as_bytes().first() {
            return None;
        }
        match word.strip_prefix(short)? {
            "" if banks::is_pair(bank) => Some(Operand::register(bank, 0, 2)),
            "" => Some(Operand::register(bank, 0, u8::from(bank == banks::M0))),
            "_lo" if banks::is_pair(bank) => Some(Operand::register(bank, 0, 1)),
            "_hi" if banks::is_pair(bank) => Some(Operand::register(bank, 1, 1)),
            _ => None,
        }
    })?;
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
    match usual_register(cursor.rest()) {
        Some((operand, len)) if !T::HALF => {
            cursor.advance(len);
            Ok(operand)
        }
        _ => any_source::<T>(cursor, reading),
    }
}

#[inline(never)]
fn any_source<T: Data>(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let source = Source { format: T::FORMAT, half: T::HALF, kind: reading.declared().kind, target: reading.target };
    match cursor.rest() {
        [b'v' | b's', b'0'..=b'9' | b'[', ..] | [b'0'..=b'9', ..] => source.value(cursor, Cursor::expression),
        _ => source.decorated(cursor),
    }
}

/// Whether the minus that `cursor` stands on is a modifier, and not a part of a number or an expression.
fn is_modifier(mut cursor: Cursor<'_>) -> bool {
    cursor.advance(1);
    cursor.peek() == b'|'
        || !matches!(register(&mut cursor), Ok(None))
        || ["abs", "lit", "lit64"].iter().any(|name| cursor.eat_call(name))
}

struct Source<'t> {
    target: &'t Target,
    format: Format,
    half: bool,
    kind: &'static Kind,
}

impl Source<'_> {
    #[inline(never)]
    fn decorated(&self, cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
        if cursor.rest().starts_with(b"--") {
            return Err(cursor.error("`--` is ambiguous; write `neg(-1)` to negate a constant"));
        }
        let outer = [("neg", Flags::NEG), ("sext", Flags::SEXT)].into_iter().find(|(name, _)| cursor.eat_call(name));
        let minus = outer.is_none() && cursor.peek() == b'-' && is_modifier(*cursor) && cursor.eat("-");
        let mut flags = outer.map_or(Flags::empty(), |(_, flag)| flag);
        flags.set(Flags::NEG, minus || flags.contains(Flags::NEG));
        let close = if cursor.eat("|") { Some("|") } else { cursor.eat_call("abs").then_some(")") };
        flags.set(Flags::ABS, close.is_some());
        let start = *cursor;
        let operand = self.value(cursor, if close == Some("|") { Cursor::term } else { Cursor::expression })?;
        if self.format == Format::Double && flags.intersects(Flags::NEG | Flags::ABS) {
            self.check_sign_of_double(operand, start)?;
        }
        close.into_iter().chain(outer.map(|_| ")")).try_for_each(|close| cursor.expect(close))?;
        Ok(operand.with_flags(operand.flags | flags))
    }

    /// Before gfx10, a literal's modifiers can only be applied to its bits, and an integer has no sign of an f64.
    #[cold]
    fn check_sign_of_double(&self, operand: Operand, start: Cursor<'_>) -> Result<(), ParseError> {
        let is_integer = matches!({ start }.term(), Ok(Term::Number(_)));
        if is_integer && !self.format.is_inline(operand.number()) && !self.target.has::<features::gfx10_insts>() {
            return Err(start.error("with `neg` or `abs`, write this f64 as a float"));
        }
        Ok(())
    }

    #[inline(always)]
    fn value<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        integer: fn(&mut Cursor<'a>) -> Result<Term, ParseError>,
    ) -> Result<Operand, ParseError> {
        if let Some(operand) = register(cursor)? {
            return match cursor.peek() {
                b'.' => self.half_of(operand, cursor),
                _ if self.half => self.unnamed_half(operand, cursor),
                _ => Ok(operand),
            };
        }
        self.constant(cursor, integer)
    }

    #[inline(never)]
    fn constant<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        integer: fn(&mut Cursor<'a>) -> Result<Term, ParseError>,
    ) -> Result<Operand, ParseError> {
        let wide = self.format.is_64_bit() && self.target.has::<features::wide_literals>();
        let spelling = match cursor.peek() {
            b'l' if cursor.eat_call("lit") => Flags::LITERAL,
            b'l' if cursor.peek_word() == "lit64" => self.wide_spelling(cursor, wide)?,
            _ => Flags::empty(),
        };
        let start = *cursor;
        let unexpected = |error: ParseError| match error.offset() == start.offset() && start.at_keyword() {
            true => start.expected(self.kind.expected),
            false => error,
        };
        let number = match cursor.float()? {
            Some(float) => Number::Float(float),
            None => match integer(cursor).map_err(unexpected)? {
                // What is not known yet gets a literal, if that holds every bit of the operand.
                late @ Term::Late(_) if spelling.is_empty() && (wide || self.format == Format::Word) => {
                    return Ok(Operand::from(late).with_flags(if wide { Flags::SPELLING } else { spelling }));
                }
                term => Number::Integer(cursor.settle(term, start.offset())?),
            },
        };
        let mut value = self.format.constant(number, spelling, wide).map_err(|why| start.error(why))?;
        // Before gfx8 1/2π has no code, and its name stands for as much of it as a literal holds.
        let lacks_code = self.format == Format::Double && !self.target.has::<features::gfx8_insts>();
        if lacks_code && value as u32 != 0 && self.format.float_name(value).is_some() {
            start.warn("this constant has no code before gfx8, and a literal holds only its upper 32 bits")?;
            value &= !0xffff_ffff;
        }
        if !spelling.is_empty() {
            cursor.expect(")")?;
        }
        Ok(Operand::integer(value).with_flags(spelling))
    }

    /// Reads `lit64(`. Where no literal has 64 bits it asks for the only one there is, but not in a float source.
    #[cold]
    fn wide_spelling(&self, cursor: &mut Cursor<'_>, wide: bool) -> Result<Flags, ParseError> {
        if self.kind.flags.contains(Flags::NEG) && !self.target.has::<features::wide_literals>() {
            return Err(cursor.error(format_args!("{} has no literals of 64 bits", self.target)));
        }
        cursor.word();
        cursor.expect("(")?;
        Ok(if wide { Flags::SPELLING } else { Flags::LITERAL })
    }

    /// A 16-bit operand without a suffix is the lower half, unless others on the line have one.
    fn unnamed_half(&self, operand: Operand, cursor: &Cursor<'_>) -> Result<Operand, ParseError> {
        let names_half = |text: &[u8]| text.windows(3).any(|at| matches!(at, [b'0'..=b'9', b'.', b'l' | b'h']));
        if operand.bank() == Some(banks::VGPR)
            && self.target.has::<features::true16>()
            && (names_half(cursor.since(0).as_bytes()) || names_half(cursor.rest()))
        {
            return Err(cursor.error("either every 16-bit operand in a VGPR has `.l` or `.h`, or none"));
        }
        Ok(operand)
    }

    fn half_of(&self, operand: Operand, cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
        if !self.target.has::<features::true16>() {
            return Err(cursor.error(format_args!("{} does not name the halves of a VGPR", self.target)));
        }
        if !self.half || operand.bank() != Some(banks::VGPR) {
            return Err(cursor.error("only a 16-bit operand in a VGPR takes `.l` or `.h`"));
        }
        cursor.advance(1);
        let high = cursor.one_of("`l` or `h`", &["l", "h"])? == 1;
        Ok(if high { operand.with_flags(Flags::HIGH) } else { operand })
    }
}
