//! Reads the tokens of one line of assembly.

use std::fmt;

use super::expression::{Empty, Scope};
use crate::compile_time::each;

/// A fault in one line of assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(Box<(usize, String)>);

impl ParseError {
    /// A fault at the byte `offset` of the line.
    #[cold]
    pub fn new(offset: usize, message: impl fmt::Display) -> Self {
        Self(Box::new((offset, message.to_string())))
    }

    /// How many bytes of the line come before the fault.
    pub fn offset(&self) -> usize {
        self.0.0
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {}: {}", self.offset() + 1, self.message())
    }
}

impl std::error::Error for ParseError {}

/// A number as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer or an expression.
    Integer(i64),
    /// A number with a point or an exponent.
    Float(f64),
}

static IN_WORD: [bool; 256] = letters_digits_and(b"_", false);
static IN_NAME: [bool; 256] = letters_digits_and(b"_.$?", true);

const fn letters_digits_and(others: &[u8], beyond_ascii: bool) -> [bool; 256] {
    let mut table = [beyond_ascii; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    each!(other in others => { table[*other as usize] = true; });
    table
}

/// A place in a line. It always stands on a token or at the end: each step skips the blanks after it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    line: &'a str,
    offset: usize,
    pub(super) scope: &'a dyn Scope,
}

impl fmt::Debug for Cursor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {} of {:?}", self.offset, self.line)
    }
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token of `line`.
    #[inline]
    pub fn new(line: &'a str) -> Self {
        let mut cursor = Self { line, offset: 0, scope: &Empty };
        cursor.advance(0);
        cursor
    }

    /// The same place, where `scope` gives the names in expressions their meaning.
    #[inline]
    pub fn within(self, scope: &'a dyn Scope) -> Self {
        Self { scope, ..self }
    }

    /// How many bytes are behind it.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The bytes from here on.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.line.as_bytes()[self.offset..]
    }

    /// The text from here on.
    #[inline]
    pub fn remainder(&self) -> &'a str {
        self.line.get(self.offset..).unwrap_or_default()
    }

    /// The text from the byte `start` to here.
    pub fn since(&self, start: usize) -> &'a str {
        self.line.get(start..self.offset).unwrap_or_default()
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.line.as_bytes().get(self.offset).copied().unwrap_or(0)
    }

    /// Whether the line is used up.
    #[inline]
    pub fn at_end(&self) -> bool {
        self.offset == self.line.len()
    }

    /// Steps over `count` bytes, which the caller has seen to be ASCII.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.offset += count;
        while matches!(self.peek(), b' ' | b'\t') {
            self.offset += 1;
        }
    }

    /// Steps over `token` if it is next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.advance(token.len());
        }
        found
    }

    /// Steps over `token`, which must be next.
    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<(), ParseError> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("`{token}`"))) }
    }

    /// The letters, digits and underscores that come next.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let len = self.rest().iter().take_while(|&&byte| IN_WORD[usize::from(byte)]).count();
        self.line.get(self.offset..self.offset + len).unwrap_or_default()
    }

    /// The same, with what else a symbol's name may have: `.`, `$`, `?` and all that is not ASCII.
    #[inline]
    pub fn peek_name(&self) -> &'a str {
        let len = self.rest().iter().take_while(|&&byte| IN_NAME[usize::from(byte)]).count();
        self.line.get(self.offset..self.offset + len).unwrap_or_default()
    }

    /// Whether a word is next that cannot start an expression: one before `(`, or one that no symbol with a value has.
    #[inline]
    pub fn at_keyword(&self) -> bool {
        let (name, mut after) = (self.peek_name(), *self);
        after.advance(name.len());
        self.peek().is_ascii_alphabetic() && (after.peek() == b'(' || !self.scope.defines(name))
    }

    /// Steps over the next word, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Steps over `word` if it is the whole next word.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let ends = !self.rest().get(word.len()).is_some_and(|&byte| IN_WORD[usize::from(byte)]);
        ends && self.eat(word)
    }

    /// Steps over `name(` if that is next.
    #[inline]
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat_word(name) && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// Steps over `keyword:`, and returns the keyword.
    #[inline]
    pub fn setting(&mut self) -> Result<&'a str, ParseError> {
        let keyword = self.word();
        self.expect(":").map(|()| keyword)
    }

    /// Steps over the next word, which must be one of `names`, and returns its place among them.
    pub fn one_of(&mut self, what: &str, names: &[&str]) -> Result<usize, ParseError> {
        let word = self.peek_word();
        let place =
            names.iter().position(|name| !word.is_empty() && *name == word).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(place)
    }

    /// Reads `[a, b, c]`, each element with `element`.
    pub fn list(&mut self, mut element: impl FnMut(&mut Self) -> Result<(), ParseError>) -> Result<(), ParseError> {
        self.expect("[")?;
        element(self)?;
        while self.eat(",") {
            element(self)?;
        }
        self.expect("]")
    }

    /// Reads a word of up to six decimal digits, if one is next.
    #[inline]
    pub fn small_decimal(&mut self) -> Option<u32> {
        let (mut number, mut len) = (0, 0);
        for &byte in self.rest() {
            match byte {
                b'0'..=b'9' if len < 6 => (number, len) = (number * 10 + u32::from(byte - b'0'), len + 1),
                _ if IN_WORD[usize::from(byte)] => return None,
                _ => break,
            }
        }
        (len > 0).then(|| self.advance(len)).map(|()| number)
    }

    /// Reads an integer expression, whose value must be from `low` to `high`.
    #[inline]
    pub fn integer_in(&mut self, what: &str, low: i64, high: i64) -> Result<i64, ParseError> {
        let start = self.offset;
        match self.integer()? {
            value if (low..=high).contains(&value) => Ok(value),
            _ => Err(ParseError::new(start, format_args!("{what} must be from {low} to {high}"))),
        }
    }

    /// Reads a float, or else whatever `integer` reads.
    #[inline]
    pub fn number(&mut self, integer: fn(&mut Self) -> Result<i64, ParseError>) -> Result<Number, ParseError> {
        self.float()?.map_or_else(|| integer(self).map(Number::Integer), |float| Ok(Number::Float(float)))
    }

    /// Reads a number with a point or an exponent, with or without a minus, if one is next.
    #[inline]
    pub fn float(&mut self) -> Result<Option<f64>, ParseError> {
        let mut ahead = *self;
        let negative = ahead.eat("-");
        let rest = ahead.rest();
        let digits = |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let whole = digits(0);
        let mut end = if rest.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
        // Without a digit, a point starts a name.
        if whole == 0 && end <= 1 {
            return Ok(None);
        }
        if matches!(rest.get(end), Some(b'e' | b'E')) {
            end = digits(end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-'))));
        }
        if end == whole {
            return Ok(None);
        }
        let float: f64 = ahead.remainder()[..end].parse().map_err(|_| self.expected("a number"))?;
        self.advance(ahead.offset - self.offset + end);
        Ok(Some(if negative { -float } else { float }))
    }

    /// Tells the scope that what stands here is taken, but not as it is written.
    #[cold]
    pub fn warn(&self, message: &str) -> Result<(), ParseError> {
        self.scope.warn(self.offset, message)
    }

    /// A fault here.
    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> ParseError {
        ParseError::new(self.offset, message)
    }

    /// The fault that something else should be here.
    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> ParseError {
        let next = self.remainder().chars().next();
        match (self.peek_word(), next) {
            (_, None) => self.error(format_args!("expected {what}, but the line ends")),
            ("", Some(symbol)) => self.error(format_args!("expected {what}, found `{}`", symbol.escape_debug())),
            (word, _) => self.error(format_args!("expected {what}, found `{word:.64}`")),
        }
    }
}
