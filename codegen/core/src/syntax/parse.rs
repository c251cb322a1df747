//! Reads an instruction from a line of assembly.

use super::cursor::{Cursor, ParseError};
use crate::codec::pack::pack;
use crate::codec::{EncodeError, Encoded};
use crate::declare::desc::{Desc, MAX_OPERANDS, OperandDesc, Role};
use crate::declare::kind::Style;
use crate::inst::{Inst, View};
use crate::isa::Isa;
use crate::name::suggestion;
use crate::operand::Operand;
use crate::target::Target;

/// The instruction that is being read, as a kind's parser sees it.
pub struct Reading<'a> {
    inst: &'a mut Inst,
    /// Where each operand starts in the line, for both halves of a pair.
    offsets: [usize; 2 * MAX_OPERANDS],
    /// The operands of the last part that the text has given, as a set of indices.
    seen: u32,
    /// The modifiers that the text gives although they have their default, which asks for a form with their fields.
    spelt_out: u32,
    /// Which operand is being read.
    pub index: usize,
    /// The target.
    pub target: &'a Target,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(inst: &'a mut Inst, index: usize, target: &'a Target) -> Self {
        Self { inst, offsets: [0; _], seen: 0, spelt_out: 0, index, target }
    }

    /// The instruction so far.
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.inst.view_from(self.inst.last())
    }

    /// The operand that is being read.
    #[inline]
    pub fn declared(&self) -> &'static OperandDesc {
        &self.inst.last().desc.operands[self.index]
    }

    /// Operand `index` of the instruction, for syntax that sets more than its own.
    #[inline]
    pub fn operand_mut(&mut self, index: usize) -> &mut Operand {
        let start = self.inst.last().start;
        &mut self.inst.operands[start + index]
    }

    /// Sets the operand that the kind's `place`th related name stands for, which was written at `offset`.
    pub fn set_related(&mut self, place: usize, operand: Operand, offset: usize) {
        if let Some(index) = self.declared().related(place) {
            self.note(index, offset);
            *self.operand_mut(index) = operand;
        }
    }

    /// Where operand `index` starts in the line.
    pub fn offset(&self, index: usize) -> usize {
        self.offsets.get(self.inst.last().start + index).copied().unwrap_or_default()
    }

    /// Keeps `elements`, and returns the operand that stands for them.
    pub fn list(&mut self, elements: impl IntoIterator<Item = Operand>) -> Operand {
        self.inst.list(elements)
    }

    /// Records that the text gives operand `index`, and where.
    #[inline]
    fn note(&mut self, index: usize, offset: usize) {
        self.seen |= 1 << index;
        if let Some(noted) = self.offsets.get_mut(self.inst.last().start + index) {
            *noted = offset;
        }
    }

    #[inline]
    fn operand(&mut self, cursor: &mut Cursor<'_>, index: usize, declared: &OperandDesc) -> Result<(), ParseError> {
        self.note(index, cursor.offset());
        self.index = index;
        *self.operand_mut(index) = (declared.kind.parse)(cursor, self)?;
        cursor.eat(",");
        Ok(())
    }

    /// Reads the operands of the last part. With `omit`, those that may be left out are.
    #[inline]
    fn operands(&mut self, cursor: &mut Cursor<'_>, omit: bool) -> Result<(), ParseError> {
        let desc = self.inst.last().desc;
        self.seen = 0;
        for (index, declared) in desc.operands.iter().enumerate() {
            match declared.kind.style {
                Style::Omittable if omit => {}
                _ if matches!(declared.role, Role::Tied(_)) => {}
                style if style.is_positional() && cursor.at_end() => {
                    let (name, kind) = (declared.name.as_str(), declared.kind.expected);
                    return Err(cursor.error(format_args!("too few operands: `{name}`, {kind}, is missing")));
                }
                style if style.is_positional() => self.operand(cursor, index, declared)?,
                _ => {}
            }
        }
        while !cursor.at_end() && !cursor.rest().starts_with(b"::") {
            let word = cursor.peek_word();
            let mut modifiers = desc.operands.iter().enumerate();
            let Some((index, declared)) = modifiers.find(|(_, other)| other.kind.style.keywords().contains(&word))
            else {
                return Err(unknown_modifier(cursor, desc, self.target));
            };
            if self.seen >> index & 1 == 1 {
                return Err(cursor.error(format_args!("`{word}` repeats or contradicts an earlier modifier")));
            }
            self.operand(cursor, index, declared)?;
            self.spelt_out |= u32::from(*self.operand_mut(index) == declared.kind.default) << index;
        }
        self.inst.tie();
        Ok(())
    }
}

#[cold]
fn unknown_modifier(cursor: &Cursor<'_>, desc: &Desc, target: &Target) -> ParseError {
    let (word, mnemonic) = (cursor.peek_word(), desc.mnemonic(target));
    if !word.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return cursor.expected(format_args!("the end of `{mnemonic}`"));
    }
    let known = desc.operands.iter().flat_map(|declared| declared.kind.style.keywords()).copied();
    cursor.error(format_args!(
        "`{mnemonic}` takes no further operand or modifier `{word:.64}`{}",
        suggestion(word, known)
    ))
}

/// Where mnemonics are looked up: in an instruction set, or in one struct.
trait Names {
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a;
    fn unknown(&self, name: &str, target: &Target) -> String;
}

impl Names for Isa {
    #[inline]
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        Isa::named(self, name)
    }

    fn unknown(&self, name: &str, target: &Target) -> String {
        let known = self.instructions.iter().filter(|desc| desc.exists_on(target)).map(|desc| desc.mnemonic(target));
        let stem = stems(name).find(|stem| self.instructions.iter().any(|desc| desc.has_suffix(&name[stem.len()..])));
        format!("unknown instruction `{name:.64}`{}", suggestion(stem.unwrap_or(name), known))
    }
}

impl Names for &'static Desc {
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        self.has_name(name).then_some(*self).into_iter()
    }

    fn unknown(&self, name: &str, target: &Target) -> String {
        format!("expected `{}`, found `{name:.64}`", self.mnemonic(target))
    }
}

/// The word without its last part, and without its last two: what is left when a form's suffix is taken off.
#[inline]
fn stems(word: &str) -> impl Iterator<Item = &str> {
    word.bytes().enumerate().rev().filter(|(_, byte)| *byte == b'_').take(2).map(|(end, _)| &word[..end])
}

/// Reads a mnemonic. Returns the instruction, and the suffix that asks for a form.
#[inline]
fn mnemonic<'a>(
    names: &impl Names,
    cursor: &mut Cursor<'a>,
    target: &Target,
) -> Result<(&'static Desc, &'a str), ParseError> {
    let word = cursor.peek_word();
    for name in [word].into_iter().chain(stems(word)) {
        let suffix = &word[name.len()..];
        let fits =
            |desc: &&'static Desc| desc.answers_to(name, target) && (suffix.is_empty() || desc.has_suffix(suffix));
        if let Some(desc) = names.named(name).find(fits) {
            cursor.advance(word.len());
            return Ok((desc, suffix));
        }
    }
    Err(no_mnemonic(names, cursor, target))
}

#[cold]
fn no_mnemonic(names: &impl Names, cursor: &Cursor<'_>, target: &Target) -> ParseError {
    let word = cursor.peek_word();
    let candidates =
        || [word].into_iter().chain(stems(word)).flat_map(|name| names.named(name).map(move |desc| (name, desc)));
    let plausible = || candidates().filter(|(name, desc)| *name == word || desc.has_suffix(&word[name.len()..]));
    if let Some((name, desc)) = plausible().find(|(_, desc)| desc.exists_on(target)) {
        return cursor.error(format_args!("`{name}` is called `{}` on {target}", desc.mnemonic(target)));
    }
    match plausible().next() {
        Some((_, desc)) => cursor.error(EncodeError::missing(desc, target)),
        None if word.is_empty() => cursor.expected("an instruction"),
        None => cursor.error(names.unknown(word, target)),
    }
}

fn parse(names: &impl Names, line: &str, target: &Target, inst: &mut Inst) -> Result<Encoded, ParseError> {
    let mut cursor = Cursor::new(line);
    let start = cursor.offset();
    let (desc, suffix) = mnemonic(names, &mut cursor, target)?;
    let mut attempt = |omit: bool| {
        let mut cursor = cursor;
        inst.reset(desc);
        let mut reading = Reading { inst, offsets: [start; _], seen: 0, spelt_out: 0, index: 0, target };
        reading.operands(&mut cursor, omit)?;
        if cursor.eat("::") {
            let (second, _) = mnemonic(names, &mut cursor, target)?;
            reading.inst.add_second(second, None);
            reading.operands(&mut cursor, omit)?;
        }
        if !cursor.at_end() {
            return Err(cursor.expected("the end of the line"));
        }
        let spelt_out = reading.spelt_out;
        let has_fields = |form: crate::Form| {
            spelt_out == 0
                || (0..MAX_OPERANDS).all(|index| spelt_out >> index & 1 == 0 || form.binding.field(index).is_some())
        };
        let wanted = |form: crate::Form| {
            (suffix.is_empty() || form.layout().suffix.eq_ignore_ascii_case(suffix)) && has_fields(form)
        };
        pack(reading.inst, target, wanted).map(|packed| packed.encoded).map_err(|error| {
            let offset = error.operand_index().and_then(|index| reading.offsets.get(index));
            ParseError::new(*offset.unwrap_or(&start), error)
        })
    };
    // Whether operands were left out shows in the count of commas, but only a parse can tell those from a list's.
    attempt(false).or_else(|error| {
        if !desc.operands.iter().any(|declared| matches!(declared.kind.style, Style::Omittable)) {
            return Err(error);
        }
        let positional = desc.operands.iter().filter(|declared| declared.kind.style.is_positional()).count();
        attempt(true).map_err(|short| if line.matches(',').count() + 1 < positional { short } else { error })
    })
}

pub(crate) fn parse_as(desc: &'static Desc, line: &str, target: &Target) -> Result<Inst, ParseError> {
    if desc.words.is_some() {
        return crate::dotted::parse_among(|name| Vec::from_iter(desc.has_name(name).then_some(desc)), line, target);
    }
    let mut inst = Inst::default();
    parse(&desc, line, target, &mut inst).map(|_| inst)
}

/// Reads the instructions of one target from assembly text.
pub struct Parser {
    isa: &'static Isa,
    target: Target,
    inst: Inst,
}

impl Parser {
    /// A parser for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        Self { isa, target: *target, inst: Inst::default() }
    }

    /// The instruction on `line`, which has no label and no comment, and its bytes.
    pub fn parse(&mut self, line: &str) -> Result<(&Inst, Encoded), ParseError> {
        parse(self.isa, line, &self.target, &mut self.inst).map(|encoded| (&self.inst, encoded))
    }
}
