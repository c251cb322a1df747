//! How registers, constants and symbols are written.

use opsmith_core::ir::Type;
use opsmith_core::{Bank, Cursor, Number, Operand, ParseError, Symbol, Text, Value, Virtual};

use crate::types::{Constants, Scalar};

/// A set of registers with one width. They are virtual, and as many as one likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `%p1`.
    Predicate,
    /// `%rs1`.
    Bits16,
    /// `%r1`.
    Bits32,
    /// `%rd1`.
    Bits64,
}

impl Class {
    /// Every class, in the order of their banks.
    pub const ALL: [Self; 4] = [Self::Predicate, Self::Bits16, Self::Bits32, Self::Bits64];

    /// The narrowest class that holds a type of the IR.
    pub const fn holding(ty: Type) -> Self {
        match ty.bits() {
            1 => Self::Predicate,
            ..=16 => Self::Bits16,
            17..=32 => Self::Bits32,
            _ => Self::Bits64,
        }
    }

    /// What stands before the number of a register.
    pub const fn prefix(self) -> &'static str {
        ["%p", "%rs", "%r", "%rd"][self as usize]
    }

    /// The type that its registers are declared with.
    pub const fn declared_type(self) -> &'static str {
        [".pred", ".b16", ".b32", ".b64"][self as usize]
    }

    /// The register with this number.
    pub const fn register(self, id: u32) -> Operand {
        Operand::new(Value::Virtual(Virtual { bank: Bank(self as u8), id, offset: 0, width: 1 }))
    }

    pub(crate) fn has(self, operand: Operand) -> bool {
        matches!(operand.value(), Value::Virtual(register) if register.bank.0 == self as u8)
    }
}

/// What a symbol stands for, which decides its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// A variable, whose name is in the table of symbols.
    Variable,
    /// `$block1`.
    Block,
    /// `$param1`.
    Parameter,
}

/// The names of symbols that are not in a table.
const SYMBOL_PREFIXES: [&str; 3] = ["$variable", "$block", "$param"];

impl Named {
    /// The symbol with this number.
    pub const fn symbol(self, id: u32) -> Operand {
        Operand::new(Value::Symbol(Symbol { id, relocation: self as u8, addend: 0 }))
    }

    /// Writes the name that the symbol with this number has when no table gives it one.
    pub fn print(self, text: &mut Text, id: u32) {
        numbered(text, &SYMBOL_PREFIXES, self as u8, id);
    }
}

const REGISTER_PREFIXES: [&str; 4] =
    [Class::ALL[0].prefix(), Class::ALL[1].prefix(), Class::ALL[2].prefix(), Class::ALL[3].prefix()];

#[inline]
fn numbered(text: &mut Text, prefixes: &[&str], which: u8, id: u32) {
    text.str(prefixes.get(usize::from(which)).unwrap_or(&"?"));
    text.decimal(id.into());
}

pub(crate) fn print<T: Scalar>(text: &mut Text, operand: Operand, symbols: &[String]) {
    match operand.value() {
        Value::Virtual(Virtual { bank, id, .. }) => numbered(text, &REGISTER_PREFIXES, bank.0, id),
        Value::Symbol(Symbol { id, relocation, .. }) => match symbols.get(id as usize) {
            Some(name) if relocation == Named::Variable as u8 => text.str(name),
            _ => numbered(text, &SYMBOL_PREFIXES, relocation, id),
        },
        Value::Integer(bits) if T::CONSTANTS == Constants::Float => {
            let (prefix, digits) = float_notation(T::CLASS);
            text.str(prefix);
            text.upper_digits(bits as u64, digits);
        }
        _ => text.decimal(operand.number()),
    }
}

/// What starts the bits of a float, and how many digits follow.
fn float_notation(class: Class) -> (&'static str, usize) {
    if class == Class::Bits64 { ("0d", 16) } else { ("0f", 8) }
}

/// Reads a register, a symbol or a constant. Whether it may stand there is for its kind to say.
pub(crate) fn parse<T: Scalar>(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    let mut numbered = |prefixes: &[&str]| {
        cursor.advance(1);
        let word = cursor.word();
        let number = |(which, prefix): (usize, &&str)| Some((which, word.strip_prefix(&prefix[1..])?.parse().ok()?));
        prefixes
            .iter()
            .enumerate()
            .find_map(number)
            .ok_or_else(|| start.error(format_args!("expected one of `{}`, and a number", prefixes.join("`, `"))))
    };
    match start.peek() {
        b'%' => numbered(&REGISTER_PREFIXES).map(|(class, id)| Class::ALL[class].register(id)),
        b'$' => numbered(&SYMBOL_PREFIXES)
            .map(|(which, id)| Value::Symbol(Symbol { id, relocation: which as u8, addend: 0 }).into()),
        _ => constant::<T>(cursor).map(Operand::integer),
    }
}

fn constant<T: Scalar>(cursor: &mut Cursor<'_>) -> Result<i64, ParseError> {
    let (start, (prefix, count)) = (*cursor, float_notation(T::CLASS));
    let takes_floats = matches!(T::CONSTANTS, Constants::Float | Constants::Bits);
    if let Some(digits) = cursor.peek_word().strip_prefix(prefix).filter(|digits| takes_floats && digits.len() == count)
    {
        cursor.word();
        return u64::from_str_radix(digits, 16)
            .map(|bits| bits as i64)
            .map_err(|_| start.expected("hexadecimal digits"));
    }
    match cursor.number(Cursor::integer)? {
        Number::Integer(number) if T::CONSTANTS != Constants::Float => Ok(number),
        Number::Float(number) if takes_floats && T::CLASS == Class::Bits64 => Ok(number.to_bits() as i64),
        Number::Float(number) if T::CONSTANTS == Constants::Float => Ok((number as f32).to_bits().into()),
        _ => Err(start.error("this constant does not have the instruction's type")),
    }
}
