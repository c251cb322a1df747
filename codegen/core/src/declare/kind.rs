//! Operand kinds: what an operand may hold, which code stands for each value, and how it is written.

use tinyvec::ArrayVec;

use super::implicit::Purposes;
use super::run::{Meaning, Run};
use crate::inst::View;
use crate::ir::Type;
use crate::name::Name;
use crate::operand::{Bank, Flags, Operand, Register, Value};
use crate::pattern::Guard;
use crate::syntax::{Cursor, ParseError, Reading, Site, Text};
use crate::target::Target;

/// The values that a kind allows.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Registers and constants, each with its code. The first run that holds a value gives its code.
    Coded(&'static [&'static [Run]]),
    /// The numbers from the first to the second.
    Range(i64, i64),
    /// Any number that the encoding's field holds.
    Field,
    /// In a text-only encoding: what this says, in the terms of its [`Syntax`](crate::dotted::Syntax).
    Stated(&'static (dyn std::any::Any + Send + Sync)),
}

/// The operands that a kind's [`related`](Kind::related) names stand for; absent where the instruction has none.
pub type Related = [Operand; MAX_RELATED];
pub(crate) const MAX_RELATED: usize = 4;

/// The width of each register in a list.
pub type Widths = ArrayVec<[u8; 13]>;

/// How many registers an operand covers.
#[derive(Clone, Copy, Debug)]
pub enum Width {
    /// Always this many.
    Fixed(u8),
    /// The target and other operands decide. With 0 the operand is absent.
    Computed(fn(&Related, &Target) -> u8),
    /// The registers may be scattered. With no widths, the field cannot hold the operand.
    Scattered(fn(&Related, &Target, Room) -> Widths),
}

/// What the widths of scattered registers can depend on, beside the other operands.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// How many separate ones the field holds.
    pub capacity: usize,
    /// The width that the first one was given, for a tuple that may have several. It is 0 in decoding.
    pub written: u8,
}

/// How an operand counts the way from its instruction to a place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    /// The size of a step.
    pub bytes: u8,
    /// Whether they start at the instruction's end, and not at its start.
    pub from_end: bool,
}

impl Steps {
    /// The value for a place that lies `distance` bytes after the start of an instruction of `size` bytes.
    #[inline]
    pub fn count(self, distance: i64, size: usize) -> Option<i64> {
        let (way, step) = (distance.wrapping_sub(self.distance(0, size)), i64::from(self.bytes));
        (way.checked_rem(step)? == 0).then(|| way / step)
    }

    /// The reverse: how many bytes after that start the value `count` leads.
    #[inline]
    pub fn distance(self, count: i64, size: usize) -> i64 {
        count.wrapping_mul(self.bytes.into()).wrapping_add(if self.from_end { size as i64 } else { 0 })
    }
}

/// Where an operand stands in assembly text.
#[derive(Clone, Copy, Debug)]
pub enum Style {
    /// In the list after the mnemonic.
    Positional,
    /// In that list, unless it is absent.
    Omittable,
    /// Last in that list, unless it is absent, whatever else is left out.
    Trailing,
    /// First in that list, with no comma after it.
    Leading,
    /// In that list, right after the operand before it, as the base is in `8(sp)`.
    Attached,
    /// After the list, starting with one of these words. It is printed unless it has its default value.
    Modifier(&'static [&'static str]),
    /// Like a modifier, but its printer is always asked, and may write nothing.
    Annotation(&'static [&'static str]),
}

impl Style {
    /// Whether the operand is in the list after the mnemonic.
    #[inline]
    pub const fn is_positional(self) -> bool {
        matches!(self, Self::Positional | Self::Omittable | Self::Trailing | Self::Leading | Self::Attached)
    }

    /// The words that a modifier may start with.
    #[inline]
    pub const fn keywords(self) -> &'static [&'static str] {
        if let Self::Modifier(keywords) | Self::Annotation(keywords) = self { keywords } else { &[] }
    }
}

/// Everything about one type of operand. Every tool reads this; none has rules of its own.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// What the operand must be, for messages: "a VGPR".
    pub expected: &'static str,
    /// The values that it may hold.
    pub values: Values,
    /// A further test for a number, where a range does not say it all.
    pub accepts: Option<fn(i64, &Target) -> bool>,
    /// How many registers it covers.
    pub width: Width,
    /// For a def that is not always written whole: how many of its first registers are, given the operand's index.
    pub written: Option<fn(View<'_>, usize) -> u8>,
    /// The modifiers that it may carry.
    pub flags: Flags,
    /// Applies the modifiers of a constant to its value, for an encoding that has no bits for them.
    pub fold: Option<fn(Operand) -> Option<Operand>>,
    /// Its value when the text leaves it out, and the only one that an encoding without its field can hold.
    pub default: Operand,
    /// Other operands of the instruction that the width or the syntax depends on.
    pub related: &'static [Name],
    /// The types of the IR that it stands for in a pattern. An address counts as the integer of its width.
    pub types: &'static [Type],
    /// What every operand of this type is for. A field can add to it.
    pub purposes: Purposes,
    /// For a switch: selection turns it on where this holds.
    pub follows: Option<Guard>,
    /// It is a place in the code, counted from the instruction.
    pub relative: bool,
    /// How its value counts then.
    pub steps: Steps,
    /// Where it stands in text.
    pub style: Style,
    /// Writes it. A decoder reuses the text, so that must depend only on the operand and the target, unless the operand
    /// is a literal or a list, or the kind has `related` names and a fixed width.
    pub print: fn(&mut Text, Site<'_>),
    /// Reads it.
    pub parse: fn(&mut Cursor<'_>, &mut Reading<'_>) -> Result<Operand, ParseError>,
}

impl Kind {
    /// A decimal number that fills its field. Other kinds start from this one.
    pub const NUMBER: Self = Self {
        expected: "a number",
        values: Values::Field,
        accepts: None,
        width: Width::Fixed(0),
        written: None,
        flags: Flags::empty(),
        fold: None,
        default: Operand::integer(0),
        related: &[],
        types: &[],
        purposes: Purposes::NONE,
        follows: None,
        relative: false,
        steps: Steps { bytes: 1, from_end: false },
        style: Style::Positional,
        print: |text, site| text.decimal(site.operand().number()),
        parse: |cursor, _| cursor.integer().map(Operand::integer),
    };

    /// A modifier that is on when its one keyword is there: `clamp`. `noclamp` says that it is off.
    pub const fn switch(keyword: &'static [&'static str; 2]) -> Self {
        Self {
            values: Values::Range(0, 1),
            style: Style::Modifier(keyword),
            print: |text, site| text.str(site.keyword()),
            parse: |cursor, reading| {
                Ok(Operand::integer((cursor.word() == reading.declared().kind.style.keywords()[0]).into()))
            },
            ..Self::NUMBER
        }
    }

    /// A modifier with a decimal value: `offset:16`.
    pub const fn setting(keyword: &'static [&'static str; 1]) -> Self {
        Self {
            style: Style::Modifier(keyword),
            print: |text, site| {
                text.setting(site.keyword());
                text.decimal(site.operand().number());
            },
            parse: |cursor, _| cursor.setting().and_then(|_| cursor.integer()).map(Operand::integer),
            ..Self::NUMBER
        }
    }

    /// The runs of registers and constants that it may hold.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = &'static Run> + use<> {
        let lists = if let Values::Coded(lists) = self.values { lists } else { &[] };
        lists.iter().copied().flatten()
    }

    /// Whether it may hold the registers of `bank`, on some processor.
    #[inline]
    pub fn holds_bank(&self, bank: Bank) -> bool {
        self.runs().any(|run| matches!(run.meaning, Meaning::Registers { bank: own, .. } if own == bank))
    }

    /// Whether it holds nothing but numbers.
    #[inline]
    pub const fn is_immediate(&self) -> bool {
        matches!(self.values, Values::Range(..) | Values::Field)
    }

    /// Whether its text may depend on the rest of the instruction.
    #[inline]
    pub(crate) const fn prints_in_context(&self) -> bool {
        !self.related.is_empty() && matches!(self.width, Width::Fixed(_))
    }

    /// How many registers it covers; 0 if that varies.
    #[inline]
    pub const fn fixed_width(&self) -> u8 {
        if let Width::Fixed(width) = self.width { width } else { 0 }
    }

    /// The first answer that `test` has for one of the runs. Plain loops are much faster here than a flattened iterator.
    #[inline(always)]
    pub(crate) fn find_run<T>(&self, mut test: impl FnMut(&'static Run) -> Option<T>) -> Option<T> {
        for runs in if let Values::Coded(lists) = self.values { lists } else { &[] } {
            for run in *runs {
                if let Some(answer) = test(run) {
                    return Some(answer);
                }
            }
        }
        None
    }

    /// The run that holds `operand` on `target`, and its code there. `room` is the most bytes for a literal.
    #[inline]
    pub(crate) fn code(&self, operand: Operand, width: u8, room: u8, target: &Target) -> Option<(&'static Run, i64)> {
        match operand.value() {
            Value::Integer(number) if !operand.flags.contains(Flags::LITERAL) => {
                self.integer_code(number, room, target)
            }
            Value::Register(register) => self.register_code(register, width, target),
            _ => self
                .find_run(|run| run.code(operand, width).filter(|_| run.applies(target, room)).map(|code| (run, code))),
        }
    }

    /// The same for a register.
    #[inline(always)]
    pub(crate) fn register_code(&self, register: Register, width: u8, target: &Target) -> Option<(&'static Run, i64)> {
        self.find_run(|run| {
            run.register_code(register, width).filter(|_| run.predicate.holds(target)).map(|code| (run, code))
        })
    }

    /// The same for a number.
    pub(crate) fn integer_code(&self, number: i64, room: u8, target: &Target) -> Option<(&'static Run, i64)> {
        self.find_run(|run| run.integer_code(number).filter(|_| run.applies(target, room)).map(|code| (run, code)))
    }

    /// Whether `operand` is a constant that must follow the instruction.
    #[inline]
    pub fn needs_literal(&self, operand: Operand, target: &Target) -> bool {
        self.code(operand, 0, 8, target).is_some_and(|(run, _)| matches!(run.meaning, Meaning::Literal(_)))
    }

    /// Whether a kind of numbers allows this one, if its field does.
    #[inline]
    pub fn allows_number(&self, number: i64, target: &Target) -> bool {
        !matches!(self.values, Values::Range(low, high) if number < low || number > high)
            && self.accepts.is_none_or(|accepts| accepts(number, target))
    }
}
