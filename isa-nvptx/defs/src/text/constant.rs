//! Literals and constant expressions, which follow C's rules on 64 bits.

use opsmith_core::{MAX_NESTING, ParseError};

use super::lexer::{Lexer, shown};

/// The value of `WARP_SZ`.
pub const WARP_SIZE: i64 = 32;

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// An integer.
    Signed(i64),
    /// An integer that has the suffix `U` or is too large for a sign, or is computed from one.
    Unsigned(u64),
    /// The bits of a literal such as `0f3F800000`.
    Single(u32),
    /// Any other float.
    Double(f64),
}

impl Constant {
    /// The bits of an integer.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Signed(number) => Some(number),
            Self::Unsigned(number) => Some(number as i64),
            _ => None,
        }
    }

    fn truth(holds: bool) -> Self {
        Self::Signed(holds.into())
    }
}

/// The binary operators, the longer before their beginnings, each with how tightly it binds.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1), ("&&", 2), ("==", 6), ("!=", 6), ("<=", 7), (">=", 7), ("<<", 8), (">>", 8),
    ("|", 3), ("^", 4), ("&", 5), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

impl Lexer<'_> {
    /// Reads a constant expression.
    #[inline]
    pub fn constant(&mut self) -> Result<Constant, ParseError> {
        self.conditional(0)
    }

    /// Reads a constant expression that must be an integer.
    #[inline]
    pub fn integer(&mut self) -> Result<i64, ParseError> {
        let start = *self;
        self.constant()?.integer().ok_or_else(|| start.error("expected an integer, found a float"))
    }

    #[inline]
    fn conditional(&mut self, depth: u32) -> Result<Constant, ParseError> {
        let first = self.unary(depth)?;
        if matches!(self.peek(), b',' | b';' | b']' | b'}') {
            return Ok(first);
        }
        let condition = self.binary(first, 1, depth)?;
        let start = *self;
        if !self.eat(b'?') {
            return Ok(condition);
        }
        let if_true = self.conditional(depth + 1)?;
        self.expect(b':')?;
        let if_false = self.conditional(depth + 1)?;
        match condition.integer() {
            Some(number) if if_true.integer().is_some() == if_false.integer().is_some() => {
                Ok(if number != 0 { if_true } else { if_false })
            }
            _ => Err(start.error("`?` takes an integer, and chooses between two integers or two floats")),
        }
    }

    fn binary(&mut self, mut left: Constant, weakest: u8, depth: u32) -> Result<Constant, ParseError> {
        loop {
            let start = *self;
            let next = OPERATORS.iter().find(|(operator, _)| self.rest().starts_with(operator.as_bytes()));
            let Some(&(operator, binding)) = next.filter(|(_, binding)| *binding >= weakest) else { return Ok(left) };
            self.advance(operator.len());
            let right = self.unary(depth)?;
            let right = self.binary(right, binding + 1, depth)?;
            left = apply(operator, left, right).map_err(|message| start.error(message))?;
        }
    }

    fn unary(&mut self, depth: u32) -> Result<Constant, ParseError> {
        let (start, operator) = (*self, self.peek());
        if !matches!(operator, b'-' | b'+' | b'!' | b'~' | b'(') {
            return self.literal();
        } else if depth > MAX_NESTING {
            return Err(self.error(format_args!("an expression nests at most {MAX_NESTING} deep")));
        }
        self.advance(1);
        let cast = (operator == b'(' && matches!(self.peek_word(), b".s64" | b".u64")).then(|| self.word());
        if operator == b'(' && cast.is_none() {
            let inner = self.conditional(depth + 1)?;
            return self.expect(b')').map(|()| inner);
        } else if cast.is_some() {
            self.expect(b')')?;
        }
        let value = self.unary(depth + 1)?;
        Ok(match (operator, value, value.integer()) {
            (b'+', ..) => value,
            (b'-', Constant::Double(number), _) => Constant::Double(-number),
            (b'-', Constant::Unsigned(number), _) => Constant::Unsigned(number.wrapping_neg()),
            (b'-', _, Some(number)) => Constant::Signed(number.wrapping_neg()),
            (b'!', _, Some(number)) => Constant::truth(number == 0),
            (_, _, Some(number)) if cast == Some(b".s64") => Constant::Signed(number),
            (b'(', _, Some(number)) => Constant::Unsigned(number as u64),
            (_, _, Some(number)) => Constant::Unsigned(!number as u64),
            _ => return Err(start.error("this operator does not take such a float")),
        })
    }

    #[inline]
    fn literal(&mut self) -> Result<Constant, ParseError> {
        let (start, word) = (*self, self.peek_word());
        let digits = |digits: &[u8], radix: u32| {
            let step = |sum: u64, &digit: &u8| {
                sum.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
            };
            digits.iter().try_fold(0, step).filter(|_| !digits.is_empty())
        };
        let integer = |text: &[u8], radix: u32| match text.strip_suffix(b"U") {
            Some(text) => digits(text, radix).map(Constant::Unsigned),
            None => digits(text, radix).map(|it| i64::try_from(it).map_or(Constant::Unsigned(it), Constant::Signed)),
        };
        let value = match word {
            b"WARP_SZ" => Some(Constant::Signed(WARP_SIZE)),
            [b'0', b'f' | b'F' | b'd' | b'D', ..] => float_bits(word),
            [b'0', b'x' | b'X', rest @ ..] => integer(rest, 16),
            [b'0', b'b' | b'B', rest @ ..] => integer(rest, 2),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let whole = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
                if matches!(self.rest().get(whole), Some(b'.' | b'e' | b'E')) {
                    return self.decimal_float(whole);
                }
                integer(word, if word[0] == b'0' { 8 } else { 10 })
            }
            _ => return Err(self.expected("a constant")),
        };
        self.advance(word.len());
        value.ok_or_else(|| start.error(format_args!("`{}` is no number of at most 64 bits", shown(word))))
    }

    /// `whole` digits are next, and then a point or an exponent.
    fn decimal_float(&mut self, whole: usize) -> Result<Constant, ParseError> {
        let rest = self.rest();
        let digits = |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let mut end = if rest[whole] == b'.' { digits(whole + 1) } else { whole };
        if matches!(rest.get(end), Some(b'e' | b'E')) {
            end = digits(end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-'))));
        }
        let number = str::from_utf8(&rest[..end]).ok().and_then(|text| text.parse::<f64>().ok());
        let number = number.filter(|it| it.is_finite()).ok_or_else(|| self.expected("a float that fits 64 bits"))?;
        self.advance(end);
        Ok(Constant::Double(number))
    }
}

/// The value of a word such as `0f3F800000`.
#[inline(always)]
pub(super) fn float_bits(word: &[u8]) -> Option<Constant> {
    // Letters and digits alternate at random here, so that no branch may tell them apart.
    let bits = |digits: &[u8]| {
        let step = |(bits, are_digits): (u64, bool), digit: &u8| {
            (bits << 4 | u64::from((digit & 15) + 9 * (digit >> 6)) & 15, are_digits & digit.is_ascii_hexdigit())
        };
        Some(digits.iter().fold((0, true), step)).filter(|(_, are_digits)| *are_digits).map(|(bits, _)| bits)
    };
    match word {
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => bits(digits).map(|it| Constant::Single(it as u32)),
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => {
            bits(digits).map(f64::from_bits).map(Constant::Double)
        }
        _ => None,
    }
}

fn apply(operator: &str, left: Constant, right: Constant) -> Result<Constant, &'static str> {
    use Constant::{Double, Signed, Unsigned};
    let order = match (left, right, left.integer().zip(right.integer())) {
        (Double(left), Double(right), _) => left.partial_cmp(&right),
        (Signed(left), Signed(right), _) => Some(left.cmp(&right)),
        (.., Some((left, right))) => Some((left as u64).cmp(&(right as u64))),
        _ => return Err("an operator takes two integers, or two floats that are not written with `0f`"),
    };
    let compared = |test: fn(std::cmp::Ordering) -> bool| Ok(Constant::truth(order.is_some_and(test)));
    let (a, b) = left.integer().zip(right.integer()).unwrap_or_default();
    let is_signed = matches!((left, right), (Signed(_), Signed(_)));
    let usual = |number: i64| if is_signed { Signed(number) } else { Unsigned(number as u64) };
    Ok(match (operator, left, right) {
        ("==", ..) => return compared(|order| order.is_eq()),
        ("!=", ..) => Constant::truth(order.is_none_or(|order| order.is_ne())),
        ("<", ..) => return compared(|order| order.is_lt()),
        ("<=", ..) => return compared(|order| order.is_le()),
        (">", ..) => return compared(|order| order.is_gt()),
        (">=", ..) => return compared(|order| order.is_ge()),
        ("/" | "%", _, Signed(0) | Unsigned(0) | Double(0.0)) => return Err("this divides by zero"),
        ("+", Double(left), Double(right)) => Double(left + right),
        ("-", Double(left), Double(right)) => Double(left - right),
        ("*", Double(left), Double(right)) => Double(left * right),
        ("/", Double(left), Double(right)) => Double(left / right),
        (_, Double(_), _) => return Err("this operator takes integers"),
        ("+", ..) => usual(a.wrapping_add(b)),
        ("-", ..) => usual(a.wrapping_sub(b)),
        ("*", ..) => usual(a.wrapping_mul(b)),
        ("/", ..) if is_signed => Signed(a.wrapping_div(b)),
        ("/", ..) => Unsigned(a as u64 / b as u64),
        ("%", ..) => Unsigned(a as u64 % b as u64),
        ("<<", Signed(_), _) => Signed(a.wrapping_shl(b as u32)),
        ("<<", ..) => Unsigned((a as u64).wrapping_shl(b as u32)),
        (">>", Signed(_), _) => Signed(a.wrapping_shr(b as u32)),
        (">>", ..) => Unsigned((a as u64).wrapping_shr(b as u32)),
        ("&", ..) => usual(a & b),
        ("|", ..) => usual(a | b),
        ("^", ..) => usual(a ^ b),
        ("&&", ..) => Constant::truth(a != 0 && b != 0),
        _ => Constant::truth(a != 0 || b != 0),
    })
}
