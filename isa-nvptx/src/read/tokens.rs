//! The tokens that directives have, beyond those of instructions.

use std::ops::{Deref, DerefMut};

use opsmith_core::ParseError;
use opsmith_nvptx_defs::Special;
use opsmith_nvptx_defs::text::Lexer;

use super::Result;

/// Words that look like names, but are none.
const KEYWORDS: [&str; 6] = ["_", "$", "%", "WARP_SZ", "function_name", "inlined_at"];

/// Whether `ptxas` has a use of its own for this name, outside the functions.
pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name) || name == "A7" || Special::named(name.as_bytes()).is_some()
}

/// A lexer that hands out its words as text.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub text: &'a str,
    lexer: Lexer<'a>,
}

impl<'a> Deref for Tokens<'a> {
    type Target = Lexer<'a>;

    fn deref(&self) -> &Lexer<'a> {
        &self.lexer
    }
}

impl<'a> DerefMut for Tokens<'a> {
    fn deref_mut(&mut self) -> &mut Lexer<'a> {
        &mut self.lexer
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lexer: Lexer::new(text.as_bytes(), 0) }
    }

    /// The tokens from `offset` on.
    pub fn at(&self, offset: usize) -> Self {
        Self { text: self.text, lexer: Lexer::new(self.text.as_bytes(), offset) }
    }

    pub fn at_end(&self) -> bool {
        self.offset() >= self.text.len()
    }

    /// The next word, or nothing if it starts outside ASCII.
    #[inline]
    pub fn peek_text(&self) -> &'a str {
        self.text.get(self.offset()..self.offset() + self.peek_word().len()).unwrap_or_default()
    }

    /// Steps over the next word if `named` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, named: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_text();
        named(word).inspect(|_| self.advance(word.len()))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.keyword(|next| (next == word).then_some(())).is_some()
    }

    pub fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let at_name = self.at_name();
        self.keyword(|word| (at_name && !KEYWORDS.contains(&word)).then_some(word))
            .ok_or_else(|| self.expected("a name"))
    }

    /// An integer with no sign and no operators.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let (start, word) = (self.offset(), self.peek_word());
        let number = match short_decimal(self.rest()) {
            Some((number, len)) if len == word.len() => number,
            _ if self.peek().is_ascii_digit() || word == b"WARP_SZ" => {
                Lexer::new(&self.text.as_bytes()[..start + word.len()], start).integer()? as u64
            }
            _ => return Err(self.expected("a number")),
        };
        self.advance(word.len());
        let too_large = |_| ParseError::new(start, format_args!("{number} does not fit {} bits", 8 * size_of::<T>()));
        number.try_into().map_err(too_large)
    }

    /// The `<8>` after a name, if it is there.
    pub fn count(&mut self) -> Result<Option<u32>> {
        self.eat(b'<').then(|| self.number().and_then(|count| self.expect(b'>').map(|()| count))).transpose()
    }

    /// What stands between two quotes. There are no escapes.
    pub fn string(&mut self) -> Result<&'a str> {
        let [b'"', rest @ ..] = self.rest() else { return Err(self.expected("a string in quotes")) };
        let len = memchr::memchr2(b'"', b'\n', rest).filter(|&len| rest[len] == b'"');
        let string = &self.text[self.offset() + 1..][..len.ok_or_else(|| self.error("this string is never closed"))?];
        if !string.is_ascii() {
            return Err(self.error("a string must be ASCII; write other bytes in octal, as in `\\303\\251`"));
        }
        self.advance(string.len() + 2);
        Ok(string)
    }

    /// Reads what `element` does, once or more, with commas between.
    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(b',') {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// Steps over a line that starts with `#`, which is sound if the C preprocessor leaves it: `#line 5 "a.ptx"`.
    pub fn line_marker(&mut self) -> Result {
        let (start, len) = (self.offset(), memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len()));
        let mut line = Self::new(&self.text[start + 1..start + len]);
        line.eat_word("line");
        self.advance(len);
        let message = "PTX has no macros or includes; run the C preprocessor first";
        line.number::<u32>().and_then(|_| line.string()).map(drop).map_err(|_| ParseError::new(start, message))
    }
}

/// The value and the length of up to seven decimal digits, if `bytes` starts with them and goes on after them.
///
/// Tables of such numbers are half of some libraries, and a loop would mispredict their lengths.
#[inline(always)]
pub fn short_decimal(bytes: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ (u64::from(b'0') * EACH);
    let others = (digits.wrapping_add((0x80 - 10) * EACH) | digits) & (0x80 * EACH);
    let len = others.trailing_zeros() as usize / 8;
    let is_octal = len > 1 && digits as u8 == 0;
    if !(1..8).contains(&len) || is_octal {
        return None;
    }
    let ones = digits << (64 - 8 * len);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff, len))
}
