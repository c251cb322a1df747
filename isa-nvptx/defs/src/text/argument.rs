//! Reads operands as they are written, before it is known which fields they are for.

use opsmith_core::{Flags, Operand, ParseError, Symbol, Value, Virtual};

use super::constant::{Constant, float_bits};
use super::lexer::{Lexer, shown};
use super::names::Lookup;
use super::slot::{DOUBLE, Group, INTEGER, Place, SINGLE, SINK, UNIFIED};
use crate::Special;
use crate::types::DataType;

/// The most operands of one instruction, with the elements of its lists.
const MAX_WRITTEN_OPERANDS: usize = 8192;

/// The names of the parts of a vector, in two spellings.
pub(super) const COMPONENTS: &[u8; 8] = b"xyzwrgba";

/// One written operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Argument {
    pub place: Place,
    pub group: Group,
    /// Where its values are in [`Arguments::values`].
    pub start: u16,
    pub end: u16,
    /// Where it is in the source.
    pub offset: usize,
}

/// The operands of one instruction. The storage serves the next one too.
#[derive(Default)]
pub(super) struct Arguments {
    pub list: Vec<Argument>,
    values: Vec<Operand>,
}

impl Arguments {
    #[inline]
    pub fn values(&self, argument: &Argument) -> &[Operand] {
        &self.values[argument.start.into()..argument.end.into()]
    }

    /// Reads all, and the `;` after them. With `labels`, a name is a label.
    #[inline]
    pub fn read(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup, labels: bool) -> Result<(), ParseError> {
        self.list.clear();
        self.values.clear();
        if lexer.eat(b';') {
            return Ok(());
        }
        let (mut place, mut in_brackets) = (Place::Listed, false);
        loop {
            let (offset, start) = (lexer.offset(), self.values.len() as u16);
            let group = match lexer.peek() {
                b'%' if !labels && self.usual_register(lexer, lookup) => Group::Single,
                b'0' if self.usual_constant(lexer) => Group::Single,
                b'[' if place == Place::Listed => {
                    (place, in_brackets) = (Place::Address, true);
                    self.address(lexer, lookup)?
                }
                b'{' => self.sequence(lexer, lookup, b'}').map(|()| Group::Braces)?,
                b'(' if is_list(*lexer) => self.sequence(lexer, lookup, b')').map(|()| Group::Parentheses)?,
                b'(' => self.single(lexer, lookup).map(|_| Group::Enclosed)?,
                _ if labels && lexer.at_name() => {
                    let label = lookup.label(lexer.word(), offset);
                    self.push(label, lexer).map(|()| Group::Single)?
                }
                _ => self.single(lexer, lookup)?,
            };
            self.list.push(Argument { place, group, start, end: self.values.len() as u16, offset });
            if in_brackets && lexer.eat(b']') {
                in_brackets = false;
                if lexer.peek() == b'.' && lexer.peek_word() == b".unified" && place == Place::Address {
                    lexer.word();
                    self.values[usize::from(start)].flags |= UNIFIED;
                }
            }
            place = match lexer.peek() {
                b',' if in_brackets => Place::Inside,
                _ if in_brackets => return Err(lexer.expected("`]`")),
                b',' => Place::Listed,
                b'|' => Place::Piped,
                _ if lexer.eat(b';') => return Ok(()),
                _ => return Err(lexer.expected("`,` or `;`")),
            };
            lexer.advance(1);
        }
    }

    #[inline(always)]
    fn push(&mut self, value: Operand, lexer: &Lexer<'_>) -> Result<(), ParseError> {
        if self.values.len().max(self.list.len()) >= MAX_WRITTEN_OPERANDS {
            return Err(lexer.error(format_args!("an instruction has at most {MAX_WRITTEN_OPERANDS} operands")));
        }
        self.values.push(value);
        Ok(())
    }

    /// Reads a register that is the whole operand, if the lookup has it at hand.
    #[inline(always)]
    fn usual_register(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> bool {
        let Some(name) = self.whole_operand(lexer) else { return false };
        let Some((ty, id)) = lookup.usual_register(name) else { return false };
        self.values.push(ty.register(id));
        lexer.advance(name.len());
        true
    }

    /// The same for the bits of a float.
    #[inline(always)]
    fn usual_constant(&mut self, lexer: &mut Lexer<'_>) -> bool {
        let Some((bits, word)) = self.whole_operand(lexer).and_then(|word| Some((float_bits(word)?, word))) else {
            return false;
        };
        self.values.push(written(bits));
        lexer.advance(word.len());
        true
    }

    #[inline(always)]
    fn whole_operand<'a>(&self, lexer: &Lexer<'a>) -> Option<&'a [u8]> {
        let word = lexer.peek_word();
        let has_room = self.values.len().max(self.list.len()) < MAX_WRITTEN_OPERANDS;
        (has_room && matches!(lexer.rest().get(word.len()), Some(b',' | b';'))).then_some(word)
    }

    /// A value, perhaps with a selector such as `.b0`, or with an index.
    #[inline(always)]
    fn single(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> Result<Group, ParseError> {
        let first = value(lexer, lookup)?;
        self.push(first, lexer)?;
        match lexer.peek() {
            b'.' | b'+' | b'[' => self.suffix(first, lexer, lookup),
            _ => Ok(Group::Single),
        }
    }

    #[cold]
    fn suffix(&mut self, first: Operand, lexer: &mut Lexer<'_>, lookup: &impl Lookup) -> Result<Group, ParseError> {
        let start = *lexer;
        if let (b'.', Value::Virtual(_)) = (lexer.peek(), first.value()) {
            let (mut letters, selector) = ([0; 8], &lexer.word()[1..]);
            letters.get_mut(..selector.len()).ok_or_else(|| start.expected("a selector"))?.copy_from_slice(selector);
            return self.push(Operand::integer(i64::from_le_bytes(letters)), lexer).map(|()| Group::Selected);
        }
        let Value::Symbol(symbol) = first.value() else { return Ok(Group::Single) };
        let (addend, group) = if lexer.eat(b'+') {
            (lexer.integer()?, Group::Single)
        } else {
            lexer.expect(b'[')?;
            let size = lookup.element_size(first).ok_or_else(|| start.error("only an array takes an index"))?;
            let index = lexer.integer()?;
            (lexer.expect(b']').map(|()| index.wrapping_mul(size.into()))?, Group::Element)
        };
        self.values.pop();
        self.push(Value::Symbol(Symbol { addend, ..symbol }).into(), lexer).map(|()| group)
    }

    /// What follows a `[`: a base, and perhaps an offset.
    #[inline]
    fn address(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> Result<Group, ParseError> {
        lexer.advance(1);
        let base = value(lexer, lookup)?;
        self.push(base, lexer)?;
        if lexer.peek() == b'-' {
            return Err(lexer.error("an offset follows a `+`; write `+-` before a negative one"));
        } else if lexer.eat(b'+') {
            let offset = lexer.integer()?;
            self.push(Operand::integer(offset), lexer)?;
        }
        Ok(Group::Single)
    }

    fn sequence(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup, close: u8) -> Result<(), ParseError> {
        lexer.advance(1);
        if close == b')' && lexer.eat(close) {
            return Ok(());
        }
        loop {
            let element = value(lexer, lookup)?;
            self.push(element, lexer)?;
            if !lexer.eat(b',') {
                return lexer.expect(close);
            }
        }
    }
}

/// Whether a `(` opens the list of a call, and not a constant expression.
fn is_list(mut lexer: Lexer<'_>) -> bool {
    let mut inside = lexer;
    inside.advance(1);
    inside.at_name() && inside.peek_word() != b"WARP_SZ" || lexer.constant().is_err()
}

/// A register, a symbol, a constant or `_`.
#[inline(always)]
pub(super) fn value(lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> Result<Operand, ParseError> {
    if !lexer.at_name() {
        return unnamed(lexer, lookup);
    }
    let start = *lexer;
    match lookup.find(lexer.word(), start.offset()) {
        Some(found) if found.width() <= 1 => Ok(found),
        Some(vector) => component(vector, lexer),
        None => undeclared(start, lexer),
    }
}

fn unnamed(lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> Result<Operand, ParseError> {
    let (start, sign) = (*lexer, lexer.peek());
    if matches!(sign, b'!' | b'-') {
        lexer.advance(1);
        if lexer.at_name() && lexer.peek_word() != b"WARP_SZ" {
            let negated = value(lexer, lookup)?;
            return match (sign, DataType::of(negated)) {
                (b'!', Some(DataType::Pred)) => Ok(negated.with_flags(Flags::NEG)),
                (b'!', _) => Err(start.error("only a predicate can be negated with `!`")),
                (_, None | Some(DataType::Pred)) => Err(start.error("this operand cannot be negated with `-`")),
                _ => Ok(negated.with_flags(Flags::NEG)),
            };
        }
        *lexer = start;
    } else if !matches!(sign, b'0'..=b'9' | b'.' | b'(' | b'+' | b'~') {
        return Err(lexer.expected("an operand"));
    }
    constant(lexer)
}

fn constant(lexer: &mut Lexer<'_>) -> Result<Operand, ParseError> {
    lexer.constant().map(written)
}

#[inline(always)]
fn written(constant: Constant) -> Operand {
    let (bits, flags) = match constant {
        Constant::Signed(number) => (number, INTEGER),
        Constant::Unsigned(number) => (number as i64, INTEGER),
        Constant::Single(bits) => (bits.into(), SINGLE),
        Constant::Double(number) => (number.to_bits() as i64, DOUBLE),
    };
    Operand::integer(bits).with_flags(flags)
}

/// A name that needs no declaration. `lexer` is past it.
fn undeclared<'a>(start: Lexer<'a>, lexer: &mut Lexer<'a>) -> Result<Operand, ParseError> {
    match start.peek_word() {
        b"_" => Ok(SINK),
        b"WARP_SZ" => {
            *lexer = start;
            constant(lexer)
        }
        name => match Special::named(name) {
            Some(special) if special.width() > 1 => component(special, lexer),
            Some(special) => Ok(special),
            None => Err(start.error(format_args!("`{}` is not declared", shown(name)))),
        },
    }
}

/// The part of a vector that the text goes on to name, or else all of it.
fn component(vector: Operand, lexer: &mut Lexer<'_>) -> Result<Operand, ParseError> {
    let start = *lexer;
    if lexer.peek() != b'.' {
        return Ok(vector);
    }
    let word = lexer.word();
    let lane = COMPONENTS.iter().position(|letter| word[1..] == [*letter]).map(|place| place as u8 % 4);
    let lane = lane.filter(|lane| *lane < vector.width()).ok_or_else(|| start.expected("a part such as `.x`"))?;
    Ok(match (vector.value(), Special::of(vector)) {
        (Value::Virtual(register), _) => Value::Virtual(Virtual { offset: lane + 1, width: 1, ..register }).into(),
        (_, special) => special.map_or(vector, |(special, _)| special.part(lane)),
    })
}
