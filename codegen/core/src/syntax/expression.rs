//! Integer expressions, with the operators and the precedence of the GNU assembler.

use super::cursor::{Cursor, ParseError};

/// How deep parentheses and unary operators may nest in an expression.
pub const MAX_NESTING: u32 = 100;

/// Gives the value of a name in an expression.
type Constants<'c> = &'c dyn Fn(&str) -> Option<i64>;

/// A token, its precedence, and what it computes; `None` for a division by zero.
type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// Longer tokens come first. A comparison gives -1 for true.
const OPERATORS: &[Operator] = &[
    ("<<", 6, |a, b| Some(u32::try_from(b).ok().and_then(|b| a.checked_shl(b)).unwrap_or(0))),
    (">>", 6, |a, b| Some(u32::try_from(b).ok().and_then(|b| (a as u64).checked_shr(b)).unwrap_or(0) as i64)),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("==", 3, |a, b| Some(-i64::from(a == b))),
    ("!=", 3, |a, b| Some(-i64::from(a != b))),
    ("<=", 3, |a, b| Some(-i64::from(a <= b))),
    (">=", 3, |a, b| Some(-i64::from(a >= b))),
    ("<", 3, |a, b| Some(-i64::from(a < b))),
    (">", 3, |a, b| Some(-i64::from(a > b))),
    ("*", 6, |a, b| Some(a.wrapping_mul(b))),
    ("/", 6, |a, b| (b != 0).then(|| a.wrapping_div(b))),
    ("%", 6, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
    ("|", 5, |a, b| Some(a | b)),
    ("&", 5, |a, b| Some(a & b)),
    ("^", 5, |a, b| Some(a ^ b)),
    ("+", 4, |a, b| Some(a.wrapping_add(b))),
    ("-", 4, |a, b| Some(a.wrapping_sub(b))),
];

impl Cursor<'_> {
    /// Reads an integer expression.
    #[inline]
    pub fn integer(&mut self) -> Result<i64, ParseError> {
        self.integer_with(&|_| None)
    }

    /// Reads an integer expression in which `constants` gives names their values.
    #[inline]
    pub fn integer_with(&mut self, constants: Constants<'_>) -> Result<i64, ParseError> {
        self.binary(constants, 0, 0)
    }

    /// Reads an expression without binary operators, for a place where `|` means something else.
    pub fn term(&mut self) -> Result<i64, ParseError> {
        self.unary(&|_| None, 0)
    }

    fn binary(&mut self, constants: Constants<'_>, weakest: u8, depth: u32) -> Result<i64, ParseError> {
        let mut left = self.unary(constants, depth)?;
        while !matches!(self.peek(), 0 | b',' | b':' | b')' | b']' | b'a'..=b'z') {
            let next = OPERATORS.iter().find(|(token, ..)| self.rest().starts_with(token.as_bytes()));
            let Some(&(token, precedence, apply)) = next.filter(|operator| operator.1 >= weakest) else { break };
            let at = self.offset();
            self.advance(token.len());
            let right = self.binary(constants, precedence + 1, depth)?;
            left = apply(left, right).ok_or_else(|| ParseError::new(at, "division by zero"))?;
        }
        Ok(left)
    }

    #[inline]
    fn unary(&mut self, constants: Constants<'_>, depth: u32) -> Result<i64, ParseError> {
        match self.peek() {
            b'0'..=b'9' => self.digits(),
            _ => self.compound(constants, depth),
        }
    }

    fn compound(&mut self, constants: Constants<'_>, depth: u32) -> Result<i64, ParseError> {
        if depth == MAX_NESTING {
            return Err(self.error(format_args!("the expression nests more than {MAX_NESTING} deep")));
        }
        let apply: fn(i64) -> i64 = match self.peek() {
            b'-' => i64::wrapping_neg,
            b'+' => |value| value,
            b'~' => |value| !value,
            b'!' => |value| (value == 0).into(),
            b'(' => {
                self.advance(1);
                let value = self.binary(constants, 0, depth + 1)?;
                return self.expect(")").map(|()| value);
            }
            _ => {
                let value = constants(self.peek_word()).ok_or_else(|| self.expected("a number"))?;
                self.word();
                return Ok(value);
            }
        };
        self.advance(1);
        self.unary(constants, depth + 1).map(apply)
    }

    #[inline]
    fn digits(&mut self) -> Result<i64, ParseError> {
        let word = self.peek_word();
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', _, ..] => (&word[1..], 8),
            _ => (word, 10),
        };
        match u64::from_str_radix(digits, radix) {
            Ok(_) if self.rest().get(word.len()) == Some(&b'.') => {
                Err(self.error("expected an integer, found a float"))
            }
            Ok(value) => {
                self.advance(word.len());
                Ok(value as i64)
            }
            Err(_) => Err(self.expected("an integer of at most 64 bits")),
        }
    }
}
