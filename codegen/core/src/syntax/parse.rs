//! Reads an instruction from a line of assembly.

use super::cursor::{Cursor, ParseError};
use super::mnemonic::{self, Found, Recent, Vocabulary};
use crate::codec::Encoded;
use crate::codec::pack::pack;
use crate::declare::desc::{Desc, MAX_OPERANDS, OperandDesc, Role, members};
use crate::declare::kind::Style;
use crate::inst::{Inst, Part, View};
use crate::isa::Isa;
use crate::name::suggestion;
use crate::operand::Operand;
use crate::target::Target;

/// The instruction that is being read, as a kind's parser sees it.
pub struct Reading<'a> {
    inst: &'a mut Inst,
    /// Its last part, which is the one being read.
    part: Part,
    /// Where each operand starts in the line, for both halves of a pair.
    offsets: [u32; 2 * MAX_OPERANDS],
    /// The operands of the last part that the text has given, as a set of indices.
    seen: u32,
    /// Those, and any others that their syntax has set.
    touched: u16,
    /// The first part's modifiers that the text gives with their default, which asks for a form with their fields.
    spelt_out: u32,
    /// Which operand is being read.
    pub index: usize,
    /// The target.
    pub target: &'a Target,
}

impl<'a> Reading<'a> {
    #[inline]
    pub(crate) fn new(inst: &'a mut Inst, index: usize, target: &'a Target) -> Self {
        Self { part: inst.last(), inst, offsets: [0; _], seen: 0, touched: 0, spelt_out: 0, index, target }
    }

    /// The instruction so far.
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.inst.view_from(self.part)
    }

    /// The operand that is being read.
    #[inline]
    pub fn declared(&self) -> &'static OperandDesc {
        &self.part.desc.operands[self.index]
    }

    /// Operand `index` of the instruction, for syntax that sets more than its own.
    #[inline]
    pub fn operand_mut(&mut self, index: usize) -> &mut Operand {
        self.touched |= 1 << index;
        &mut self.inst.operands[self.part.start + index]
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
        self.offsets.get(self.part.start + index).map_or(0, |&offset| offset as usize)
    }

    /// Keeps `elements`, and returns the operand that stands for them.
    pub fn list(&mut self, elements: impl IntoIterator<Item = Operand>) -> Operand {
        self.inst.list(elements)
    }

    /// Records that the text gives operand `index`, and where.
    #[inline]
    fn note(&mut self, index: usize, offset: usize) {
        self.seen |= 1 << index;
        if let Some(noted) = self.offsets.get_mut(self.part.start + index) {
            *noted = offset as u32;
        }
    }

    #[inline(always)]
    fn operand(&mut self, cursor: &mut Cursor<'_>, index: usize, declared: &OperandDesc) -> Result<(), ParseError> {
        self.note(index, cursor.offset());
        self.index = index;
        *self.operand_mut(index) = (declared.kind.parse)(cursor, self)?;
        cursor.eat(",");
        Ok(())
    }

    /// Reads the operands of the last part. With `omit`, those that may be left out are.
    #[inline(always)]
    fn operands(&mut self, cursor: &mut Cursor<'_>, positional: u16, omit: bool) -> Result<(), ParseError> {
        let (desc, mut tied) = (self.part.desc, false);
        self.seen = 0;
        for index in members(positional) {
            let declared = &desc.operands[index];
            match declared.kind.style {
                Style::Omittable if omit || declared.is_dropped(self.target) => {}
                Style::Trailing if cursor.at_end() || cursor.rest().starts_with(b"::") => {}
                _ if matches!(declared.role, Role::Tied(_)) => tied = true,
                _ if cursor.at_end() => {
                    let (name, kind) = (declared.name.as_str(), declared.kind.expected);
                    return Err(cursor.error(format_args!("too few operands: `{name}`, {kind}, is missing")));
                }
                _ => self.operand(cursor, index, declared)?,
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
            let is_default = *self.operand_mut(index) == declared.kind.default;
            self.spelt_out |= u32::from(is_default && self.inst.second.is_none()) << index;
        }
        if tied {
            self.inst.tie();
        }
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

/// Finds what a word stands for, which the cursor is on.
trait Find<'a>: FnMut(&'a str, &Cursor<'a>) -> Result<Found, ParseError> {
    /// Steps over a mnemonic.
    #[inline(always)]
    fn mnemonic(&mut self, cursor: &mut Cursor<'a>) -> Result<Found, ParseError> {
        let word = cursor.peek_name();
        self(word, cursor).inspect(|_| cursor.advance(word.len()))
    }
}

impl<'a, F: FnMut(&'a str, &Cursor<'a>) -> Result<Found, ParseError>> Find<'a> for F {}

#[inline(always)]
fn parse<'a>(
    mut find: impl Find<'a>,
    start: Cursor<'a>,
    target: &Target,
    inst: &mut Inst,
) -> Result<Encoded, ParseError> {
    attempt(&mut find, start, target, inst, false).or_else(|error| retry(find, start, target, inst, error))
}

/// Reads a line again without the operands that may be left out, after it has given `error` with them.
#[cold]
#[inline(never)]
fn retry<'a>(
    mut find: impl Find<'a>,
    start: Cursor<'a>,
    target: &Target,
    inst: &mut Inst,
    error: ParseError,
) -> Result<Encoded, ParseError> {
    let Ok(Found { desc, .. }) = find.mnemonic(&mut { start }) else { return Err(error) };
    if !desc.operands.iter().any(|declared| matches!(declared.kind.style, Style::Omittable)) {
        return Err(error);
    }
    // Whether operands were left out shows in the count of commas, but only a parse can tell those from a list's.
    let written = desc.operands.iter().filter(|declared| !matches!(declared.role, Role::Tied(_)));
    let positional = written.filter(|declared| declared.kind.style.is_positional()).count();
    let is_short = || start.remainder().matches(',').count() + 1 < positional;
    attempt(&mut find, start, target, inst, true).map_err(|short| if is_short() { short } else { error })
}

/// Reads and encodes an instruction. With `omit`, the operands that may be left out are.
#[inline(always)]
fn attempt<'a>(
    find: &mut impl Find<'a>,
    mut cursor: Cursor<'a>,
    target: &Target,
    inst: &mut Inst,
    omit: bool,
) -> Result<Encoded, ParseError> {
    let start = cursor.offset();
    let Found { desc, forms, mut positional } = find.mnemonic(&mut cursor)?;
    inst.reset(desc);
    let mut reading = Reading::new(inst, 0, target);
    loop {
        reading.operands(&mut cursor, positional, omit)?;
        if cursor.at_end() {
            break;
        }
        if reading.inst.second.is_some() || !cursor.eat("::") {
            return Err(cursor.expected("the end of the line"));
        }
        let second = find.mnemonic(&mut cursor)?;
        reading.inst.add_second(second.desc);
        (reading.part, positional) = (reading.inst.last(), second.positional);
    }
    let spelt_out = reading.spelt_out;
    let forms = forms.forms().filter(|form| members(spelt_out).all(|index| form.binding.field(index).is_some()));
    pack(reading.inst, target, forms, reading.touched).map(|packed| packed.encoded).map_err(|error| {
        let offset = error.operand_index().and_then(|index| reading.offsets.get(index));
        ParseError::new(offset.map_or(0, |&offset| offset as usize).max(start), error)
    })
}

pub(crate) fn parse_as(desc: &'static Desc, line: &str, target: &Target) -> Result<Inst, ParseError> {
    if let Some(spelled) = desc.spelled {
        return (spelled.syntax.parse)(desc, line, target);
    }
    let mut inst = Inst::default();
    parse(|_, cursor: &Cursor<'_>| mnemonic::find(&desc, cursor, target), Cursor::new(line), target, &mut inst)
        .map(|_| inst)
}

/// Reads the instructions of one target from assembly text.
pub struct Parser {
    names: Vocabulary,
    target: Target,
    inst: Inst,
    recent: Recent,
}

impl Parser {
    /// A parser for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        Self { names: Vocabulary::new(isa), target: *target, inst: Inst::default(), recent: Recent::new() }
    }

    /// The instruction on `line`, which has no label and no comment, and its bytes.
    pub fn parse(&mut self, line: &str) -> Result<(&Inst, Encoded), ParseError> {
        self.parse_from(Cursor::new(line))
    }

    /// The same for the rest of a line. The bits of an operand that is a symbol are zero.
    pub fn parse_from(&mut self, start: Cursor<'_>) -> Result<(&Inst, Encoded), ParseError> {
        let Self { names, target, inst, recent } = self;
        let find =
            |word, cursor: &Cursor<'_>| recent.get(word, cursor.offset(), || mnemonic::find(names, cursor, target));
        parse(find, start, target, inst).map(|encoded| (&*inst, encoded))
    }
}
