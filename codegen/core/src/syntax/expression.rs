//! Integer expressions, with the operators and the precedence of the GNU assembler.

use super::cursor::{Cursor, ParseError};
use crate::operand::{Operand, Symbol, Value};

/// How deep parentheses, calls and unary operators may nest in an expression.
pub const MAX_NESTING: u32 = 100;

/// The value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A number.
    Number(i64),
    /// What depends on a label or on a later line, by the number that its [`Scope`] gave it.
    Late(u32),
}

impl From<Term> for Operand {
    #[inline]
    fn from(term: Term) -> Self {
        match term {
            Term::Number(number) => Self::integer(number),
            Term::Late(id) => Value::Symbol(Symbol { id, relocation: 0, addend: 0 }).into(),
        }
    }
}

/// Gives the names in an expression their meaning. Only a scope that makes a [`Term::Late`] needs the last two methods.
pub trait Scope {
    /// Reads what is neither a number nor starts with an operator. `depth` is for [`Cursor::nested_expression`].
    fn read(&self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Term, ParseError>;

    /// Whether `name` has a value.
    fn defines(&self, name: &str) -> bool;

    /// Hears that the text at the byte `offset` is taken, but not as it is written. An error stops the line.
    fn warn(&self, _offset: usize, _message: &str) -> Result<(), ParseError> {
        Ok(())
    }

    /// Joins two terms, of which one at least is late.
    fn combine(&self, _: Operator, left: Term, _right: Term) -> Term {
        left
    }

    /// The number that a late term stands for, or why that is not known yet.
    fn settle(&self, _late: u32) -> Result<i64, String> {
        Err("this is no number".into())
    }
}

/// The scope without any names.
pub(super) struct Empty;

impl Scope for Empty {
    fn read(&self, cursor: &mut Cursor<'_>, _: u32) -> Result<Term, ParseError> {
        Err(cursor.expected("a number"))
    }

    fn defines(&self, _: &str) -> bool {
        false
    }
}

/// An operator between two terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `%`.
    Remainder,
    /// `<<`.
    ShiftLeft,
    /// `>>`, which fills with zeros.
    ShiftRight,
    /// `|`.
    Or,
    /// `&`.
    And,
    /// `^`.
    Xor,
    /// `a ! b`, which is `a | ~b`.
    OrNot,
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `==`.
    Equal,
    /// `!=` or `<>`.
    Unequal,
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
    /// `&&`.
    Both,
    /// `||`.
    Either,
}

impl Operator {
    /// The operator that `text` starts with, its length and its precedence.
    #[inline]
    fn starting(text: &[u8]) -> Option<(Self, usize, u8)> {
        Some(match text {
            [b'*', ..] => (Self::Multiply, 1, 6),
            [b'/', ..] => (Self::Divide, 1, 6),
            [b'%', ..] => (Self::Remainder, 1, 6),
            [b'<', b'<', ..] => (Self::ShiftLeft, 2, 6),
            [b'>', b'>', ..] => (Self::ShiftRight, 2, 6),
            [b'&', b'&', ..] => (Self::Both, 2, 2),
            [b'|', b'|', ..] => (Self::Either, 2, 1),
            [b'=', b'=', ..] => (Self::Equal, 2, 3),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (Self::Unequal, 2, 3),
            [b'<', b'=', ..] => (Self::LessOrEqual, 2, 3),
            [b'>', b'=', ..] => (Self::GreaterOrEqual, 2, 3),
            [b'<', ..] => (Self::Less, 1, 3),
            [b'>', ..] => (Self::Greater, 1, 3),
            [b'|', ..] => (Self::Or, 1, 5),
            [b'&', ..] => (Self::And, 1, 5),
            [b'^', ..] => (Self::Xor, 1, 5),
            [b'!', ..] => (Self::OrNot, 1, 5),
            [b'+', ..] => (Self::Add, 1, 4),
            [b'-', ..] => (Self::Subtract, 1, 4),
            _ => return None,
        })
    }

    /// The result; `None` for a division by zero. A comparison gives -1 for true.
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let shift = || u32::try_from(b).unwrap_or(u32::MAX);
        Some(match self {
            Self::Divide | Self::Remainder if b == 0 => return None,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.wrapping_div(b),
            Self::Remainder => a.wrapping_rem(b),
            Self::ShiftLeft => a.unbounded_shl(shift()),
            Self::ShiftRight => (a as u64).unbounded_shr(shift()) as i64,
            Self::Or => a | b,
            Self::And => a & b,
            Self::Xor => a ^ b,
            Self::OrNot => a | !b,
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Equal => -i64::from(a == b),
            Self::Unequal => -i64::from(a != b),
            Self::Less => -i64::from(a < b),
            Self::LessOrEqual => -i64::from(a <= b),
            Self::Greater => -i64::from(a > b),
            Self::GreaterOrEqual => -i64::from(a >= b),
            Self::Both => (a != 0 && b != 0).into(),
            Self::Either => (a != 0 || b != 0).into(),
        })
    }
}

/// Some constants, before the names of another scope.
struct WithConstants<'c>(&'c dyn Fn(&str) -> Option<i64>, &'c dyn Scope);

impl Scope for WithConstants<'_> {
    fn read(&self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Term, ParseError> {
        let start = cursor.offset();
        match self.0(cursor.peek_word()) {
            Some(value) => cursor.expect(cursor.peek_word()).map(|()| value),
            None => settled(self.1, self.1.read(cursor, depth)?, start),
        }
        .map(Term::Number)
    }

    fn defines(&self, name: &str) -> bool {
        self.0(name).is_some() || self.1.defines(name)
    }
}

#[inline]
fn settled(scope: &dyn Scope, term: Term, offset: usize) -> Result<i64, ParseError> {
    match term {
        Term::Number(number) => Ok(number),
        Term::Late(late) => scope.settle(late).map_err(|why| ParseError::new(offset, why)),
    }
}

impl Cursor<'_> {
    /// Reads an expression whose value must be known by now.
    #[inline]
    pub fn integer(&mut self) -> Result<i64, ParseError> {
        let start = self.offset();
        let term = self.expression()?;
        self.settle(term, start)
    }

    /// The same, where `constants` gives further names their values.
    pub fn integer_with(&mut self, constants: &dyn Fn(&str) -> Option<i64>) -> Result<i64, ParseError> {
        let scope = WithConstants(constants, self.scope);
        let mut ahead = self.within(&scope);
        let value = ahead.integer()?;
        self.advance(ahead.offset() - self.offset());
        Ok(value)
    }

    /// The number that `term`, which was read at `offset`, must stand for by now.
    #[inline]
    pub fn settle(&self, term: Term, offset: usize) -> Result<i64, ParseError> {
        settled(self.scope, term, offset)
    }

    /// Reads an expression.
    #[inline]
    pub fn expression(&mut self) -> Result<Term, ParseError> {
        self.nested_expression(0)
    }

    /// Reads an expression that stands inside `depth` others.
    #[inline]
    pub fn nested_expression(&mut self, depth: u32) -> Result<Term, ParseError> {
        let first = self.unary(depth)?;
        if matches!(self.peek(), 0 | b',' | b':' | b')' | b']' | b'a'..=b'z') {
            return Ok(first);
        }
        self.operations(first, 0, depth)
    }

    /// Reads an expression without binary operators, for a place where `|` means something else.
    pub fn term(&mut self) -> Result<Term, ParseError> {
        self.unary(0)
    }

    /// Applies to `left` the operators that follow, as long as they have the precedence `weakest` or more.
    fn operations(&mut self, mut left: Term, weakest: u8, depth: u32) -> Result<Term, ParseError> {
        let mut next = Operator::starting(self.rest());
        while let Some((operator, len, precedence)) = next.filter(|next| next.2 >= weakest) {
            let at = self.offset();
            self.advance(len);
            let mut right = self.unary(depth)?;
            next = Operator::starting(self.rest());
            if next.is_some_and(|next| next.2 > precedence) {
                right = self.operations(right, precedence + 1, depth)?;
                next = Operator::starting(self.rest());
            }
            left = self.apply(operator, left, right, at)?;
        }
        Ok(left)
    }

    #[inline]
    fn apply(&self, operator: Operator, left: Term, right: Term, at: usize) -> Result<Term, ParseError> {
        let (Term::Number(a), Term::Number(b)) = (left, right) else {
            return Ok(self.scope.combine(operator, left, right));
        };
        operator.apply(a, b).map(Term::Number).ok_or_else(|| ParseError::new(at, "division by zero"))
    }

    #[inline]
    fn unary(&mut self, depth: u32) -> Result<Term, ParseError> {
        match self.peek() {
            b'0'..=b'9' => self.digits(),
            _ => self.compound(depth),
        }
    }

    fn compound(&mut self, depth: u32) -> Result<Term, ParseError> {
        if depth >= MAX_NESTING {
            return Err(self.error(format_args!("the expression nests more than {MAX_NESTING} deep")));
        }
        let (sign, at) = (self.peek(), self.offset());
        if !matches!(sign, b'(' | b'-' | b'+' | b'~' | b'!') {
            return self.scope.read(self, depth + 1);
        }
        self.advance(1);
        if sign == b'(' {
            let inner = self.nested_expression(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        let (inner, zero) = (self.unary(depth + 1)?, Term::Number(0));
        match sign {
            b'-' => self.apply(Operator::Subtract, zero, inner, at),
            b'~' => self.apply(Operator::OrNot, zero, inner, at),
            b'!' => self.apply(Operator::Subtract, zero, self.apply(Operator::Equal, inner, zero, at)?, at),
            _ => Ok(inner),
        }
    }

    #[inline]
    fn digits(&mut self) -> Result<Term, ParseError> {
        let rest = self.rest();
        let (start, radix) = match rest {
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, 2),
            [b'0', b'0'..=b'9', ..] => (1, 8),
            _ => (0, 10),
        };
        let (mut value, mut end, mut overflows) = (0u64, start, false);
        while let Some(digit) = rest.get(end).map(|&byte| DIGITS[usize::from(byte)]).filter(|&digit| digit < radix) {
            let wide = u128::from(value) * u128::from(radix) + u128::from(digit);
            (value, end, overflows) = (wide as u64, end + 1, overflows | (wide >> 64 != 0));
        }
        if overflows || end == start || rest.get(end).is_some_and(|&byte| DIGITS[usize::from(byte)] != ENDS) {
            return self.suffixed_digits(Some(value).filter(|_| !overflows && end > start), end);
        }
        self.advance(end);
        Ok(Term::Number(value as i64))
    }

    /// Reads a number of `len` bytes that runs on: with C's suffixes, or as a numeric label such as `1f`.
    #[cold]
    fn suffixed_digits(&mut self, value: Option<u64>, len: usize) -> Result<Term, ParseError> {
        let word = self.peek_word();
        match (value, &word[len..]) {
            (Some(_), "") => Err(self.error("expected an integer, found a float")),
            (Some(_), "b" | "f") => self.scope.read(self, 1),
            (Some(value), suffix) if ["u", "l", "ul", "ll", "ull"].iter().any(|c| c.eq_ignore_ascii_case(suffix)) => {
                self.advance(word.len());
                Ok(Term::Number(value as i64))
            }
            _ => Err(self.expected("an integer of at most 64 bits")),
        }
    }
}

/// In [`DIGITS`], a byte that ends a number.
const ENDS: u8 = u8::MAX;

/// The value of each letter and digit. The other bytes that a number could run on with have 36.
static DIGITS: [u8; 256] = {
    let mut table = [ENDS; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match (byte as char).to_digit(36) {
            Some(digit) => digit as u8,
            None if matches!(byte, b'_' | b'.') => 36,
            None => ENDS,
        };
        byte += 1;
    }
    table
};
