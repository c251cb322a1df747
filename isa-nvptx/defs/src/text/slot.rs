//! What one operand may be.

use std::fmt;

use opsmith_core::ir::Type;
use opsmith_core::{Bank, Flags, Kind, Operand, Style, Value, Values};

use super::explain::joined;
use super::names::Named;
use super::spelling::Spelling;
use crate::Special;
use crate::types::{DataType, Nature};

/// `_`, the destination that discards a result.
pub const SINK: Operand = Operand::register(Bank(u8::MAX), 0, 0);

/// On the base of an address: `.unified` follows the brackets.
pub(crate) const UNIFIED: Flags = Flags::HIGH;

// How a constant was written. It keeps these until its slot gives it a type, which is never for a float in a call or
// among integers, or for an integer among floats.
pub(super) const INTEGER: Flags = Flags::LITERAL;
pub(crate) const SINGLE: Flags = Flags::LITERAL.union(Flags::ABS);
pub(super) const DOUBLE: Flags = Flags::LITERAL.union(Flags::WIDE);

/// Where an operand stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Between commas.
    Listed,
    /// After the `@`.
    Guard,
    /// After the first operand and a `|`, wherever its field is.
    Piped,
    /// After a `[`.
    Address,
    /// After a comma between brackets.
    Inside,
}

/// How the values of an operand are put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Single,
    Braces,
    Parentheses,
    /// A register and a selector such as `.b0`.
    Selected,
    /// `array[4]`, which is only ever written: it is read as an address.
    Element,
    /// One constant in parentheses, which is read as an expression or as a list.
    Enclosed,
}

bitflags::bitflags! {
    /// What a slot takes beside plain registers and symbols.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Takes: u16 {
        const INTEGER = 1;
        /// `0f3F800000`.
        const SINGLE = 1 << 1;
        /// `1.0`, and `0d` with its bits.
        const DOUBLE = 1 << 2;
        const FLOAT = Self::SINGLE.bits() | Self::DOUBLE.bits();
        const CONSTANT = Self::INTEGER.bits() | Self::FLOAT.bits();
        const SINK = 1 << 3;
        /// `!` or `-` before a register.
        const NEGATION = 1 << 4;
        const SPECIAL = 1 << 5;
        /// One value without braces can stand for the list.
        const BARE = 1 << 6;
        /// The elements share the bits of the type among them.
        const PARTS = 1 << 7;
        /// Each register must fit on its own, and not only the type that they have together.
        const EACH = 1 << 8;
        const UNIFIED = 1 << 9;
        /// A list is written, and so has no constants.
        const RESULT = 1 << 10;
        /// It may also have `_` for some elements.
        const GAPS = 1 << 11 | Self::RESULT.bits();
        /// The length of a list is a power of two.
        const PADDED = 1 << 12;
        /// Its first element is no constant.
        const LEADING_REGISTER = 1 << 13;
    }
}

/// A set of the types that registers are declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers(u64);

impl Registers {
    pub const NONE: Self = Self(0);

    /// Those that can stand for `ty`, if their widths are from `least` to `most`.
    pub const fn sized(ty: DataType, least: u32, most: u32) -> Self {
        let (mut set, mut index) = (0, 0);
        while index < DataType::COUNT {
            let own = DataType::at(index);
            let fits = match (ty.nature(), own.nature()) {
                (_, Nature::Format) => false,
                (Nature::Predicate, _) | (_, Nature::Predicate) => ty as u8 == own as u8,
                (Nature::Bits, _) | (_, Nature::Bits) => true,
                (Nature::Unsigned | Nature::Signed, Nature::Unsigned | Nature::Signed) => true,
                _ => ty as u8 == own as u8,
            };
            set |= ((fits && least <= own.bits() && own.bits() <= most) as u64) << index;
            index += 1;
        }
        Self(set)
    }

    /// Those of the width of `ty` that can stand for it.
    pub const fn of(ty: DataType) -> Self {
        Self::sized(ty, ty.bits(), ty.bits())
    }

    /// Those, and wider ones.
    pub const fn at_least(ty: DataType) -> Self {
        Self::sized(ty, ty.bits(), u32::MAX)
    }

    pub const fn only(ty: DataType) -> Self {
        Self(1 << ty as u8)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    const fn has(self, bank: u8) -> bool {
        bank < 64 && self.0 >> bank & 1 == 1
    }
}

/// What one operand may be. It is the [`Values::Stated`] of the operand's kind.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The type of its constants.
    pub ty: DataType,
    pub place: Place,
    pub group: Group,
    pub registers: Registers,
    /// A set of [`Named`].
    pub symbols: u32,
    pub takes: Takes,
    /// The fewest and the most elements in braces.
    pub count: (u8, u8),
    /// The place of an element that is an integer, while the others are any words.
    pub index: Option<u8>,
    /// The selectors that it takes.
    pub selectors: Option<Selectors>,
    /// Changes what depends on the modifiers.
    pub refine: Option<fn(&mut Slot, &Spelling)>,
}

/// A test on the letters after the dot, and those that pass it in words.
pub type Selectors = (fn(&[u8]) -> bool, &'static str);

/// How an operand fails to fit.
#[derive(Clone, Copy, Debug)]
pub(super) enum Misfit {
    Shape,
    Count(usize),
    Mixed,
    Value(Operand),
}

pub const fn symbols(kinds: &[Named]) -> u32 {
    match kinds {
        [] => 0,
        [first, others @ ..] => 1 << *first as u8 | symbols(others),
    }
}

impl Slot {
    pub const GUARD: Self = Self::register(DataType::Pred).at(Place::Guard).taking(Takes::NEGATION);

    /// A register that holds a `ty`.
    pub const fn register(ty: DataType) -> Self {
        Self {
            ty,
            place: Place::Listed,
            group: Group::Single,
            registers: Registers::of(ty),
            symbols: 0,
            takes: Takes::empty(),
            count: (1, 1),
            index: None,
            selectors: None,
            refine: None,
        }
    }

    /// That, or a constant if the type has any.
    pub const fn source(ty: DataType) -> Self {
        Self::register(ty).taking(match (ty.nature(), ty) {
            (Nature::Predicate, _) => Takes::INTEGER.union(Takes::NEGATION),
            (_, DataType::B32) => Takes::INTEGER.union(Takes::SINGLE),
            (_, DataType::B64) => Takes::INTEGER.union(Takes::DOUBLE),
            (_, DataType::F32 | DataType::F64) => Takes::FLOAT,
            (Nature::Bits | Nature::Unsigned | Nature::Signed, _) => Takes::INTEGER,
            _ => Takes::empty(),
        })
    }

    /// Only the symbols of these kinds.
    pub const fn symbol(kinds: &[Named]) -> Self {
        Self::register(DataType::U64).holding(Registers::NONE).naming(kinds)
    }

    pub const fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub const fn taking(self, more: Takes) -> Self {
        Self { takes: self.takes.union(more), ..self }
    }

    pub const fn holding(self, registers: Registers) -> Self {
        Self { registers, ..self }
    }

    pub const fn also_holding(self, more: Registers) -> Self {
        self.holding(self.registers.or(more))
    }

    /// With registers that are wider than the type too.
    pub const fn or_wider(self) -> Self {
        self.also_holding(Registers::at_least(self.ty))
    }

    pub const fn naming(self, kinds: &[Named]) -> Self {
        Self { symbols: self.symbols | symbols(kinds), ..self }
    }

    /// A list of `count` such elements.
    pub const fn braced(self, count: u8) -> Self {
        Self { group: Group::Braces, count: (count, count), ..self }
    }

    pub const fn refined_by(self, refine: fn(&mut Slot, &Spelling)) -> Self {
        Self { refine: Some(refine), ..self }
    }

    pub fn set_count(&mut self, count: usize) {
        let count = u8::try_from(count).unwrap_or(u8::MAX);
        self.count = (count, count);
    }

    /// The kind of an operand that stands for these types of the IR.
    pub const fn kind(&'static self, types: &'static [Type]) -> Kind {
        let style = if matches!(self.place, Place::Guard) { Style::Leading } else { Style::Positional };
        let (values, default) = (Values::Stated(self), Operand::ABSENT);
        Kind { expected: "an operand of PTX", values, default, types, style, ..Kind::NUMBER }
    }

    #[inline]
    pub(super) fn of(kind: &'static Kind) -> Option<&'static Self> {
        if let Values::Stated(stated) = kind.values { stated.downcast_ref() } else { None }
    }

    pub(super) fn refined(mut self, spelling: &Spelling) -> Self {
        self.refine.inspect(|refine| refine(&mut self, spelling));
        self
    }

    pub(super) fn takes(&self, named: Named) -> bool {
        self.symbols >> named as u8 & 1 == 1
    }

    pub(super) fn takes_specials(&self) -> bool {
        self.takes.contains(Takes::SPECIAL)
    }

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

    /// What it may be, in words.
    pub(super) fn description(&self) -> String {
        let types = DataType::all().filter(|&ty| self.registers.has(ty as u8));
        let registers = match (types.clone().map(DataType::bits).max(), self.takes.contains(Takes::PARTS)) {
            (None, _) => None,
            (_, true) => Some(format!("a register with an equal share of {} bits", self.ty.bits())),
            (Some(1), _) => Some("a predicate register".to_owned()),
            _ if self.place == Place::Address && types.clone().count() > 3 => Some("an integer register".to_owned()),
            (Some(most), _) => {
                let own = types.filter(|ty| ty.bits() == self.ty.bits() || most < self.ty.bits());
                let wider = if most > self.ty.bits() { " or a wider one" } else { "" };
                Some(format!("a {} register{wider}", joined(own.map(|ty| ty.to_string()), "or")))
            }
        };
        let others = [(Takes::INTEGER, "an integer"), (Takes::FLOAT, "a float"), (Takes::SINK, "`_`")];
        let others = others.into_iter().filter(|(what, _)| self.takes.intersects(*what)).map(|(_, name)| name);
        let symbols = match self.symbols.count_ones() {
            ..=6 => Named::all().filter(|&named| self.takes(named)).map(Named::description).collect(),
            _ => vec!["the name of a variable"],
        };
        let one = joined(registers.into_iter().chain(others.chain(symbols).map(str::to_owned)), "or");
        match (self.place, self.group, self.count) {
            (Place::Address, ..) => format!("in brackets: {one}"),
            (Place::Piped, ..) => format!("after a `|`: {one}"),
            (_, Group::Braces, (1, 1)) if self.takes.contains(Takes::BARE) => one,
            (_, Group::Braces, (least, most)) if least == most => format!("a list of {least} in braces, each {one}"),
            (_, Group::Braces, (least, most)) => format!("a list of {least} to {most} in braces, each {one}"),
            (_, Group::Parentheses, _) => "a list in parentheses".to_owned(),
            _ => self.selectors.map_or(one.clone(), |(_, names)| format!("{one}, with no selector or with {names}")),
        }
    }
}

/// The kinds of constants that this one counts as. One that was built counts as any.
fn written_as(constant: Operand) -> Takes {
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

impl Misfit {
    /// Whether the operand has the right shape, at least.
    pub fn is_near(self) -> bool {
        !matches!(self, Self::Shape)
    }
}

/// What was found instead.
impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = match *self {
            Self::Shape => return f.write_str("this"),
            Self::Count(count) => return write!(f, "a list of {count}"),
            Self::Mixed => return f.write_str("a list of mixed types"),
            Self::Value(value) => value,
        };
        match (value.value(), DataType::of(value), Special::of(value)) {
            _ if value == SINK => f.write_str("`_`"),
            (_, Some(ty), Some((special, _))) => write!(f, "`%{}`, a special {ty} register", special.name()),
            (Value::Integer(_), ..) if written_as(value).contains(Takes::INTEGER) => f.write_str("an integer"),
            (Value::Integer(_), ..) => write!(f, "a {}-bit float", if value.flags == SINGLE { 32 } else { 64 }),
            _ if value.flags.contains(Flags::NEG) => f.write_str("a negated register"),
            _ if value.flags.contains(UNIFIED) => f.write_str("one with `.unified`"),
            (_, Some(ty), _) if value.width() > 1 => write!(f, "a .v{} {ty} register", value.width()),
            (_, Some(ty), _) => write!(f, "a {ty} register"),
            _ => f.write_str(Named::of(value).map_or("nothing", Named::description)),
        }
    }
}
