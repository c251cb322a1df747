//! Whether an operand fits its slot.

use opsmith_core::{Flags, Operand, Value};

use super::names::Named;
use super::slot::{DOUBLE, Group, INTEGER, Place, Registers, SINGLE, SINK, Slot, Takes, UNIFIED};
use crate::Special;
use crate::types::{DataType, Nature};

/// How an operand fails to fit.
#[derive(Clone, Copy, Debug)]
pub(super) enum Misfit {
    Shape,
    Count(usize),
    Mixed,
    Value(Operand),
}

impl Misfit {
    /// Whether the operand has the right shape, at least.
    pub fn is_near(self) -> bool {
        !matches!(self, Self::Shape)
    }
}

impl Slot {
    /// The group of an operand that is built already.
    pub(super) fn group_of(&self, is_list: bool) -> Group {
        match self.group {
            _ if !is_list || self.place == Place::Address => Group::Single,
            Group::Single => Group::Braces,
            own => own,
        }
    }

    /// The group of a written operand, if it stands in the right place.
    #[inline(always)]
    pub(super) fn group_at(&self, place: Place, group: Group) -> Result<Group, Misfit> {
        match group {
            Group::Element if place == Place::Listed && self.symbols != 0 => Ok(Group::Single),
            Group::Enclosed if place == self.place && self.group == Group::Parentheses => Ok(Group::Parentheses),
            Group::Enclosed if place == self.place => Ok(Group::Single),
            _ if place == self.place => Ok(group),
            _ => Err(Misfit::Shape),
        }
    }

    #[inline(always)]
    pub(super) fn admits(&self, group: Group, values: &[Operand]) -> Result<(), Misfit> {
        match (group, self.group, values) {
            (Group::Single, Group::Single | Group::Selected, &[only]) => self.admits_one(only),
            (Group::Single, Group::Single, &[base, offset]) if matches!(offset.value(), Value::Integer(_)) => {
                self.admits_one(base)
            }
            (Group::Single, Group::Braces, &[only]) if only.width() <= 1 && self.takes.contains(Takes::BARE) => {
                self.admits_one(only)
            }
            _ => self.admits_several(group, values),
        }
    }

    #[inline(always)]
    fn admits_one(&self, value: Operand) -> Result<(), Misfit> {
        match value.value() {
            Value::Virtual(it) if value.flags.is_empty() && it.width == 1 && self.registers.has(it.bank.0) => Ok(()),
            _ if self.admits_other(value) => Ok(()),
            _ => Err(Misfit::Value(value)),
        }
    }

    fn admits_other(&self, value: Operand) -> bool {
        let takes = |what: Takes| self.takes.intersects(what);
        match value.value() {
            Value::Integer(_) => takes(written_as(value)),
            Value::Virtual(register) => {
                let is_allowed =
                    |flag| flag == Flags::NEG && takes(Takes::NEGATION) || flag == UNIFIED && takes(Takes::UNIFIED);
                register.width == 1 && self.registers.has(register.bank.0) && value.flags.iter().all(is_allowed)
            }
            Value::Symbol(_) => {
                let is_plain = value.flags.is_empty() || value.flags == UNIFIED && takes(Takes::UNIFIED);
                is_plain && Named::of(value).is_some_and(|named| self.takes(named))
            }
            _ if value == SINK => takes(Takes::SINK),
            _ => Special::of(value).is_some_and(|(special, _)| {
                let is_plain = takes(Takes::SPECIAL) && value.width() == 1 && value.flags.is_empty();
                is_plain && special.types().any(|ty| self.registers.has(ty as u8))
            }),
        }
    }

    fn admits_several(&self, group: Group, values: &[Operand]) -> Result<(), Misfit> {
        match (group, self.group, values) {
            (Group::Parentheses, Group::Parentheses, _) => values.iter().try_for_each(|&value| self.admits_one(value)),
            (Group::Selected, Group::Selected, &[register, selector]) => {
                let letters = selector.number().to_le_bytes();
                let letters = letters.split(|&letter| letter == 0).next().unwrap_or_default();
                self.selectors.filter(|(test, _)| test(letters)).ok_or(Misfit::Shape)?;
                self.admits_one(register)
            }
            (Group::Single, Group::Braces, &[vector]) if vector.width() > 1 => {
                self.element(vector.width().into())?.admits_one(vector.with_width(1))
            }
            (Group::Braces, Group::Braces, [_, others @ ..])
                if let Some(&index) = self.index.and_then(|at| values.get(usize::from(at))) =>
            {
                Self::source(DataType::U32).taking(Takes::SPECIAL).admits_one(index)?;
                let any_word = Registers::of(DataType::B32).or(Registers::only(DataType::Pred));
                self.element(values.len())?
                    .holding(any_word)
                    .taking(Takes::CONSTANT)
                    .admits_elements(if self.index == Some(0) { others } else { values })
            }
            (Group::Braces, Group::Braces, _) => self.element(values.len())?.admits_elements(values),
            _ => Err(Misfit::Shape),
        }
    }

    /// The slot of each of `count` elements.
    fn element(&self, count: usize) -> Result<Self, Misfit> {
        let is_parts = self.takes.contains(Takes::PARTS);
        let bits = self.ty.bits() / count.max(1) as u32;
        match count {
            _ if count < self.count.0.into() || count > self.count.1.into() => Err(Misfit::Count(count)),
            _ if self.takes.contains(Takes::PADDED) && !count.is_power_of_two() => Err(Misfit::Count(count)),
            _ if !is_parts => Ok(*self),
            _ if !count.is_power_of_two() || bits < 8 => Err(Misfit::Count(count)),
            _ => {
                let own = Self::source(DataType::untyped(bits));
                let constants = if self.takes.intersects(Takes::CONSTANT) { own.takes } else { Takes::empty() };
                Ok(Self { takes: (self.takes - Takes::CONSTANT) | constants, ..own })
            }
        }
    }

    /// Neighbours must agree with each other, and one untyped register makes the whole list untyped.
    fn admits_elements(&self, values: &[Operand]) -> Result<(), Misfit> {
        let (mut previous, mut typical): (Option<Operand>, Option<Operand>) = (None, None);
        for &value in values {
            let is_known = match value.value() {
                _ if value == SINK && self.takes.contains(Takes::GAPS) => continue,
                Value::Integer(_) if previous.is_none() && self.takes.contains(Takes::LEADING_REGISTER) => false,
                Value::Integer(_) => !self.takes.contains(Takes::RESULT),
                _ if self.takes.contains(Takes::EACH) => self.admits_one(value).is_ok(),
                Value::Virtual(_) => value.flags.is_empty() && value.width() == 1,
                _ => self.takes_specials() && Special::of(value).is_some() && value.width() == 1,
            };
            if !is_known {
                return Err(Misfit::Value(value));
            } else if previous.replace(value).is_some_and(|previous| !agree(previous, value)) {
                return Err(Misfit::Mixed);
            }
            let rank = |value| DataType::of(value).map(|ty| ty.nature() == Nature::Bits);
            typical = typical.filter(|&typical| rank(typical) >= rank(value)).or(Some(value));
        }
        let typical = typical.ok_or(Misfit::Value(SINK))?;
        // A float that comes first makes it a list of such floats.
        if matches!(values[0].flags, SINGLE | DOUBLE) {
            let is_wider = DataType::of(typical).is_some_and(|ty| ty.bits() > self.ty.bits());
            let has_integer = values.iter().any(|value| value.flags == INTEGER);
            if is_wider && self.ty.nature() == Nature::Bits || self.ty == DataType::F16 || has_integer {
                return Err(Misfit::Mixed);
            }
        }
        self.admits_one(typical)
    }

    /// An operand that fits, with a constant as the bits of the slot's type.
    #[inline(always)]
    pub(super) fn settled(&self, value: Operand) -> Operand {
        if !value.flags.contains(Flags::LITERAL) {
            return value;
        }
        let is_float = matches!(self.ty, DataType::F32 | DataType::F64);
        let is_wide = self.ty.bits() >= 64 && self.group != Group::Parentheses && !self.takes.contains(Takes::PARTS);
        match value.flags {
            DOUBLE if self.ty == DataType::F32 => {
                Operand::integer((f64::from_bits(value.number() as u64) as f32).to_bits().into())
            }
            DOUBLE if !is_wide => value,
            SINGLE if !is_float => value,
            INTEGER if is_float => value,
            _ => Operand::integer(value.number()),
        }
    }
}

/// The kinds of constants that this one counts as. One that was built counts as any.
pub(super) fn written_as(constant: Operand) -> Takes {
    match constant.flags {
        INTEGER => Takes::INTEGER,
        SINGLE => Takes::SINGLE,
        DOUBLE => Takes::DOUBLE,
        flags if flags.is_empty() => Takes::CONSTANT,
        _ => Takes::empty(),
    }
}

/// Whether two values can be neighbours in a list.
fn agree(left: Operand, right: Operand) -> bool {
    // A predicate takes up a word.
    let bits = |ty: DataType| if ty == DataType::Pred { 32 } else { ty.bits() };
    let suits = |ty: DataType, constant: Operand| match ty.nature() {
        Nature::Bits => true,
        Nature::Predicate => false,
        Nature::Float => written_as(constant).intersects(Takes::FLOAT),
        _ => written_as(constant).contains(Takes::INTEGER),
    };
    match (DataType::of(left), DataType::of(right)) {
        (Some(left), Some(right)) => {
            let is_untyped = left.nature() == Nature::Bits || right.nature() == Nature::Bits;
            let is_integer = |ty: DataType| matches!(ty.nature(), Nature::Signed | Nature::Unsigned);
            bits(left) == bits(right) && (is_untyped || left == right || is_integer(left) && is_integer(right))
        }
        (Some(ty), None) => suits(ty, right),
        (None, Some(ty)) => suits(ty, left),
        (None, None) => [Takes::INTEGER, Takes::FLOAT]
            .into_iter()
            .any(|kind| written_as(left).intersects(kind) && written_as(right).intersects(kind)),
    }
}
