//! The codes of registers and constants. One list of runs serves both directions.

use crate::operand::{Bank, Flags, Operand, Register, Value, Virtual};
use crate::predicate::{Always, Condition, Predicate};
use crate::target::Target;

/// What the codes of a [`Run`] stand for.
#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// The registers of a bank, from its first on.
    Registers {
        /// The register file.
        bank: Bank,
        /// A tuple is aligned to its size rounded up to a power of two, but to no more than this.
        max_alignment: u8,
    },
    /// One name that stands for a register of any width.
    Named(Bank),
    /// Numbers.
    Integers {
        /// The number of the first code.
        first: i64,
        /// What each further code adds: 1 or -1.
        step: i8,
    },
    /// No operand.
    Absent,
    /// A constant that follows the instruction.
    Literal(Literal),
}

/// How a constant that follows the instruction becomes the operand's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    /// 32 bits, sign-extended.
    Signed,
    /// 32 bits, zero-extended.
    Unsigned,
    /// 32 bits, for a value that comes out the same however they are extended.
    Positive,
    /// 32 bits, which are the upper half of the value.
    Upper,
    /// 64 bits.
    Wide,
}

impl Literal {
    /// The size in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        if matches!(self, Self::Wide) { 8 } else { 4 }
    }

    /// The value that the stored bits stand for.
    #[inline]
    pub const fn value(self, stored: u64) -> i64 {
        match self {
            Self::Signed => stored as i32 as i64,
            Self::Unsigned | Self::Positive => stored as u32 as i64,
            Self::Upper => (stored << 32) as i64,
            Self::Wide => stored as i64,
        }
    }

    /// The bits to store for `value`, if it can be stored.
    #[inline]
    pub const fn stored(self, value: i64) -> Option<u64> {
        let stored = match self {
            Self::Signed | Self::Unsigned => value as u32 as u64,
            Self::Positive => value as u64 & i32::MAX as u64,
            Self::Upper => value as u64 >> 32,
            Self::Wide => value as u64,
        };
        if self.value(stored) == value { Some(stored) } else { None }
    }
}

/// Consecutive codes with one meaning.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The first code.
    pub first: u32,
    /// How many codes.
    pub count: u32,
    /// What they stand for.
    pub meaning: Meaning,
    /// Where they do.
    pub predicate: &'static Predicate,
    /// The bank goes on after the last code, so that a tuple only has to start at one.
    pub open_ended: bool,
}

impl Run {
    /// `count` codes from `first` on, on every processor.
    pub const fn new(first: u32, count: u32, meaning: Meaning) -> Self {
        Self { first, count, meaning, predicate: Always::PREDICATE, open_ended: false }
    }

    /// The same codes, only where `C` holds.
    pub const fn on<C: Condition>(self) -> Self {
        Self { predicate: C::PREDICATE, ..self }
    }

    /// What the first register of a tuple of `width` must be a multiple of.
    #[inline]
    pub const fn alignment(&self, width: u8) -> u32 {
        match self.meaning {
            Meaning::Registers { max_alignment, .. } if width >= max_alignment => max_alignment as u32,
            Meaning::Registers { .. } if width > 1 => (width as u32).next_power_of_two(),
            _ => 1,
        }
    }

    #[inline]
    const fn holds_tuple(&self, index: u32, width: u8) -> bool {
        let coded = if self.open_ended { 1 } else { width };
        index & (self.alignment(width) - 1) == 0 && index as u64 + coded as u64 <= self.count as u64
    }

    /// The operand that `code` stands for. A literal comes without its value.
    #[inline]
    pub(crate) fn operand(&self, code: i64, width: u8) -> Option<Operand> {
        let index = u32::try_from(code - i64::from(self.first)).ok().filter(|index| *index < self.count)?;
        match self.meaning {
            Meaning::Registers { bank, .. } => {
                self.holds_tuple(index, width).then(|| Operand::register(bank, index, width))
            }
            Meaning::Named(bank) => Some(Operand::register(bank, 0, 0)),
            Meaning::Integers { first, step } => Some(Operand::integer(first + i64::from(index) * i64::from(step))),
            Meaning::Absent | Meaning::Literal(_) => Some(Operand::ABSENT),
        }
    }

    /// Whether it applies on `target`, in a layout that has `room` bytes for a literal. Where there is no room at all, a
    /// short literal still counts, so that the fault is put down to the layout and not to the value.
    #[inline]
    pub(crate) fn applies(&self, target: &Target, room: u8) -> bool {
        self.predicate.holds(target) && !matches!(self.meaning, Meaning::Literal(Literal::Wide) if room < 8)
    }

    /// The code that stands for a number.
    #[inline(always)]
    pub(crate) fn integer_code(&self, number: i64) -> Option<i64> {
        let index = match self.meaning {
            Meaning::Integers { first, step } => number.wrapping_sub(first).wrapping_mul(step.into()),
            Meaning::Literal(literal) => literal.stored(number).map(|_| 0)?,
            _ => return None,
        };
        ((index as u64) < u64::from(self.count)).then(|| i64::from(self.first) + index)
    }

    /// The code that stands for a register.
    #[inline(always)]
    pub(crate) fn register_code(&self, register: Register, width: u8) -> Option<i64> {
        match self.meaning {
            Meaning::Registers { bank, .. } if bank == register.bank => {
                let fits = register.width == width && self.holds_tuple(register.index, width);
                fits.then(|| i64::from(self.first) + i64::from(register.index))
            }
            Meaning::Named(bank) if bank == register.bank => Some(self.first.into()),
            _ => None,
        }
    }

    /// The code that stands for `operand`. A virtual register counts as the first of its bank.
    #[inline(always)]
    pub(crate) fn code(&self, operand: Operand, width: u8) -> Option<i64> {
        let index = match (self.meaning, operand.value()) {
            (_, Value::Register(register)) => return self.register_code(register, width),
            (Meaning::Registers { bank, .. }, Value::Virtual(Virtual { bank: own, width: own_width, .. })) => {
                (own == bank && own_width == width).then_some(0)?
            }
            (Meaning::Integers { .. }, _) if operand.flags.contains(Flags::LITERAL) => return None,
            (Meaning::Literal(literal), _) if literal != Literal::Wide && operand.flags.contains(Flags::WIDE) => {
                return None;
            }
            (_, Value::Integer(number)) => return self.integer_code(number),
            (Meaning::Absent, Value::Absent) | (Meaning::Literal(_), Value::Symbol(_)) => 0,
            _ => return None,
        };
        Some(i64::from(self.first) + index)
    }
}
