//! What one operand may be.

use opsmith_core::ir::Type;
use opsmith_core::{Bank, Flags, Kind, Operand, Style, Values};

use super::names::Named;
use super::spelling::Spelling;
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
    pub(super) const fn has(self, bank: u8) -> bool {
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
}
