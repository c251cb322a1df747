//! A place in the text with one token of lookahead. A copy of it is a bookmark.

use std::fmt;
use std::str::FromStr;

use opsmith_core::Diagnostic;

use super::Result;
use super::lexer::{Kind, Lexer, Token};

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub next: Token<'a>,
    lexer: Lexer<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, first_line: u32) -> Self {
        let next = Token { kind: Kind::End, text: "", is_quoted: false, place: super::START };
        let mut tokens = Self { next, lexer: Lexer::new(text, first_line) };
        tokens.advance();
        tokens
    }

    #[inline(always)]
    pub fn take(&mut self) -> Token<'a> {
        let taken = self.next;
        self.advance();
        taken
    }

    #[inline(never)]
    fn advance(&mut self) {
        self.next = self.lexer.token();
    }

    /// The first byte of the token after the next.
    pub fn byte_after_next(&self) -> Option<u8> {
        { self.lexer }.next_byte()
    }

    /// The next token's text if it is a word, or else nothing.
    #[inline(always)]
    pub fn word(&self) -> &'a str {
        if self.next.kind == Kind::Word { self.next.text } else { "" }
    }

    #[inline(always)]
    pub fn at(&self, mark: u8) -> bool {
        self.next.kind == Kind::Mark(mark)
    }

    #[inline(always)]
    pub fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.next.kind == kind).then(|| self.take())
    }

    #[inline(always)]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.eat_kind(Kind::Mark(mark)).is_some()
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat_kind(Kind::Word).is_some()
    }

    /// Takes a comma that leads to another operand, but not one that leads to metadata.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        self.at(b',') && self.byte_after_next() != Some(b'!') && self.eat(b',')
    }

    /// Steps through a list that `close` ends. Says whether an item follows.
    #[inline(always)]
    pub fn list_continues(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(format_args!("`,` or `{}`", char::from(close))))
        }
    }

    #[inline(always)]
    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        self.eat_kind(kind).ok_or_else(|| self.expected(what))
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("`{}`", char::from(mark)))) }
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let number = self.next.text.parse().ok().filter(|_| self.next.kind == Kind::Number);
        let number = number.ok_or_else(|| self.expected(what))?;
        self.take();
        Ok(number)
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Result<u32> {
        let place = self.next.place;
        let align: u32 = self.number("an alignment")?;
        if align.is_power_of_two() { Ok(align) } else { Err(Diagnostic::new(place, "an alignment is a power of two")) }
    }

    /// `addrspace(N)`, or 0 if it is absent.
    pub fn address_space(&mut self) -> Result<u32> {
        if !self.eat_word("addrspace") {
            return Ok(0);
        }
        self.expect(b'(')?;
        let space = self.number("an address space")?;
        self.expect(b')').map(|()| space)
    }

    /// Skips one token, or a whole bracket.
    pub fn skip(&mut self) -> Result<()> {
        match self.next.kind {
            Kind::End => return Err(self.error("the text ends too early")),
            Kind::Mark(open @ (b'(' | b'[' | b'{')) if !self.lexer.close_bracket(open) => {
                return Err(self.error("this bracket is never closed"));
            }
            _ => self.take(),
        };
        Ok(())
    }

    /// Skips a word and the number or the parentheses that belong to it.
    pub fn skip_attribute(&mut self) -> Result<()> {
        self.take();
        if self.at(b'(') || self.next.kind == Kind::Number { self.skip() } else { Ok(()) }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.next.place, message)
    }

    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Diagnostic {
        self.error(format!("expected {what}, found {}", self.next))
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = match self.kind {
            Kind::Word | Kind::Number => ("", ""),
            Kind::String => ("\"", "\""),
            Kind::Label => ("", ":"),
            Kind::Local => ("%", ""),
            Kind::Global => ("@", ""),
            Kind::Comdat => ("$", ""),
            Kind::Metadata => ("!", ""),
            Kind::Hash => ("#", ""),
            Kind::Mark(b'"') => return f.write_str("a string that is never closed"),
            Kind::Mark(byte) => return write!(f, "`{}`", byte.escape_ascii()),
            Kind::End => return f.write_str("the end of the text"),
        };
        write!(f, "`{before}{:.80}{after}`", self.text.escape_debug().to_string())
    }
}
