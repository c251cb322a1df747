//! The value of one operand.

use std::fmt;

/// A register file of an instruction set, by the number that the set gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bank(pub u8);

bitflags::bitflags! {
    /// Modifiers that belong to one operand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// The value is negated.
        const NEG = 1;
        /// The absolute value is taken, before any negation.
        const ABS = 1 << 1;
        /// The value is sign-extended.
        const SEXT = 1 << 2;
        /// The upper half of the register is meant.
        const HIGH = 1 << 3;
        /// The constant follows the instruction, although a shorter code exists for it.
        const LITERAL = 1 << 4;
        /// Beside `LITERAL`: the constant takes 64 bits, although fewer would do.
        const WIDE = 1 << 5;
    }
}

impl Flags {
    /// Those that only choose among the codes for a value.
    pub const SPELLING: Self = Self::LITERAL.union(Self::WIDE);
}

/// Consecutive physical registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// The register file.
    pub bank: Bank,
    /// The first register.
    pub index: u32,
    /// How many registers. It is 0 for a name that stands for any width, such as a register that discards writes.
    pub width: u8,
}

/// Consecutive parts of a register that has no place yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Virtual {
    /// The register file that it will be placed in.
    pub bank: Bank,
    /// Its number.
    pub id: u32,
    /// The first part that is meant.
    pub offset: u8,
    /// How many parts.
    pub width: u8,
}

/// A label or a symbol whose address is not known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Its number in the table of whoever builds the code.
    pub id: u32,
    /// How the address becomes a value, by the instruction set's numbering. 0 takes it as it is.
    pub relocation: u8,
    /// Added to the address.
    pub addend: i64,
}

/// What an [`Operand`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Nothing: the operand is switched off or left out.
    Absent,
    /// Physical registers.
    Register(Register),
    /// A virtual register.
    Virtual(Virtual),
    /// A number, a modifier's setting, or the bits of a float.
    Integer(i64),
    /// A label or a relocation.
    Symbol(Symbol),
    /// Several operands, which [`View::list`](crate::View::list) gives.
    List {
        /// Where they start among the instruction's operands.
        start: usize,
        /// How many there are.
        len: usize,
    },
}

/// Which [`Value`] an operand holds. An enum would lend its spare values to each `Result<Operand, _>`, whose operand
/// would then be copied in pieces.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Tag(u8);

impl Tag {
    const ABSENT: Self = Self(0);
    const REGISTER: Self = Self(1);
    const VIRTUAL: Self = Self(2);
    const INTEGER: Self = Self(3);
    const SYMBOL: Self = Self(4);
    /// No other has this bit.
    const LIST: Self = Self(8);
}

/// A [`Value`] and its [`Flags`], packed into 16 bytes.
#[derive(Clone, Copy, Default, Eq)]
#[repr(C)]
pub struct Operand {
    tag: Tag,
    /// The modifiers.
    pub flags: Flags,
    bank: Bank,
    width: u8,
    id: u32,
    number: i64,
}

impl Operand {
    /// No operand.
    pub const ABSENT: Self =
        Self { tag: Tag::ABSENT, flags: Flags::empty(), bank: Bank(0), width: 0, id: 0, number: 0 };

    /// An operand without modifiers.
    #[inline]
    pub const fn new(value: Value) -> Self {
        let (tag, bank, width, id, number) = match value {
            Value::Absent => return Self::ABSENT,
            Value::Register(Register { bank, index, width }) => (Tag::REGISTER, bank, width, 0, index as i64),
            Value::Virtual(Virtual { bank, id, offset, width }) => (Tag::VIRTUAL, bank, width, id, offset as i64),
            Value::Integer(number) => (Tag::INTEGER, Bank(0), 0, 0, number),
            Value::Symbol(Symbol { id, relocation, addend }) => (Tag::SYMBOL, Bank(0), relocation, id, addend),
            Value::List { start, len } => (Tag::LIST, Bank(0), 0, start as u32, len as i64),
        };
        Self { tag, flags: Flags::empty(), bank, width, id, number }
    }

    /// `width` physical registers from `index` on.
    #[inline]
    pub const fn register(bank: Bank, index: u32, width: u8) -> Self {
        Self::new(Value::Register(Register { bank, index, width }))
    }

    /// A number.
    #[inline]
    pub const fn integer(number: i64) -> Self {
        Self::new(Value::Integer(number))
    }

    /// The value, without the modifiers.
    #[inline]
    pub const fn value(self) -> Value {
        let Self { bank, width, id, number, .. } = self;
        match self.tag {
            Tag::ABSENT => Value::Absent,
            Tag::REGISTER => Value::Register(Register { bank, index: number as u32, width }),
            Tag::VIRTUAL => Value::Virtual(Virtual { bank, id, offset: number as u8, width }),
            Tag::INTEGER => Value::Integer(number),
            Tag::SYMBOL => Value::Symbol(Symbol { id, relocation: width, addend: number }),
            _ => Value::List { start: id as usize, len: number as usize },
        }
    }

    /// The number that this holds, or 0 if it holds something else.
    #[inline]
    pub const fn number(self) -> i64 {
        if matches!(self.tag, Tag::INTEGER) { self.number } else { 0 }
    }

    /// Whether the operand is switched off or left out.
    #[inline]
    pub const fn is_absent(self) -> bool {
        matches!(self.tag, Tag::ABSENT)
    }

    /// The register file, for a physical or a virtual register.
    #[inline]
    pub const fn bank(self) -> Option<Bank> {
        if matches!(self.tag, Tag::REGISTER | Tag::VIRTUAL) { Some(self.bank) } else { None }
    }

    /// How many registers this covers; 0 for anything but a register.
    #[inline]
    pub const fn width(self) -> u8 {
        if self.bank().is_some() { self.width } else { 0 }
    }

    /// The same register, covering `width` registers. Anything else stays as it is.
    #[inline]
    pub const fn with_width(mut self, width: u8) -> Self {
        if self.width() != 0 {
            self.width = width;
        }
        self
    }

    /// The same value with exactly these modifiers.
    #[inline]
    pub const fn with_flags(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    /// Whether one of `operands` is a list, found without a branch.
    #[inline(always)]
    pub(crate) fn any_list(operands: impl IntoIterator<Item = Self>) -> bool {
        operands.into_iter().fold(0, |tags, operand| tags | operand.tag.0) & Tag::LIST.0 != 0
    }

    /// Changes the number that this holds.
    #[inline]
    pub(crate) const fn set_number(&mut self, number: i64) {
        self.number = number;
    }

    /// The two words that the fields make up. Comparing these takes two steps instead of six.
    #[inline]
    fn words(&self) -> (u64, i64) {
        let [a, b, c, d] = self.id.to_le_bytes();
        (u64::from_le_bytes([self.tag.0, self.flags.bits(), self.bank.0, self.width, a, b, c, d]), self.number)
    }
}

impl PartialEq for Operand {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl std::hash::Hash for Operand {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.words().hash(state);
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::new(value)
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)?;
        self.flags.iter_names().try_for_each(|(name, _)| write!(f, " {name}"))
    }
}
