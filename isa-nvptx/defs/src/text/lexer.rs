//! The tokens of PTX.

use std::fmt;

use opsmith_core::ParseError;

const BLANK: u8 = 1;
/// It can follow the first character of a name.
const IN_NAME: u8 = 2;
const STARTS_NAME: u8 = 4;
/// It can be part of a mnemonic with its modifiers.
const IN_MNEMONIC: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b' ' | b'\t' | b'\n' | b'\r' | 0x0c => BLANK,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => IN_NAME | STARTS_NAME | IN_MNEMONIC,
            b'0'..=b'9' => IN_NAME | IN_MNEMONIC,
            b'%' => STARTS_NAME,
            b'.' | b':' => IN_MNEMONIC,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// A place in PTX text. It always stands on a token or at the end: each step skips the blanks and comments after it.
#[derive(Clone, Copy, Debug)]
pub struct Lexer<'a> {
    source: &'a [u8],
    offset: usize,
}

impl<'a> Lexer<'a> {
    /// A lexer on the first token of `source` from `offset` on.
    #[inline]
    pub fn new(source: &'a [u8], offset: usize) -> Self {
        let mut lexer = Self { source, offset: offset.min(source.len()) };
        lexer.advance(0);
        lexer
    }

    /// How many bytes are behind it.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The bytes from here on.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.source.get(self.offset..).unwrap_or_default()
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.source.get(self.offset).copied().unwrap_or(0)
    }

    /// Steps over `count` bytes.
    #[inline(always)]
    pub fn advance(&mut self, count: usize) {
        self.offset += count;
        while is(self.peek(), BLANK) {
            self.offset += 1;
        }
        if self.peek() == b'/' {
            self.skip_comments();
        }
    }

    /// A comment that is never closed stays, so that it is reported where it starts.
    fn skip_comments(&mut self) {
        loop {
            self.offset += match self.rest() {
                [b'/', b'/', rest @ ..] => 2 + memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] if let Some(len) = memchr::memmem::find(rest, b"*/") => len + 4,
                [byte, ..] if is(*byte, BLANK) => 1,
                _ => return,
            };
        }
    }

    /// Steps over `byte` if it is next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    /// Steps over `byte`, which must be next.
    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), ParseError> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(format_args!("`{}`", char::from(byte)))) }
    }

    /// The next byte and all of this class that follow it.
    #[inline(always)]
    fn run(&self, class: u8) -> &'a [u8] {
        let rest = self.rest();
        let mut len = 1;
        while len < rest.len() && is(rest[len], class) {
            len += 1;
        }
        rest.get(..len).unwrap_or_default()
    }

    /// Whether a name is next.
    #[inline(always)]
    pub fn at_name(&self) -> bool {
        is(self.peek(), STARTS_NAME)
    }

    /// The next byte with the letters, digits, `_` and `$` after it: a name, a number, or a word with its dot.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.run(IN_NAME)
    }

    /// Steps over that.
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Steps over a mnemonic and the modifiers that are joined to it.
    #[inline(always)]
    pub(super) fn mnemonic(&mut self) -> &'a [u8] {
        let mnemonic = self.run(IN_MNEMONIC);
        self.advance(mnemonic.len());
        mnemonic
    }

    /// A fault here.
    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> ParseError {
        ParseError::new(self.offset, message)
    }

    /// The fault that something else should be here.
    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> ParseError {
        match self.rest() {
            [] => self.error(format_args!("expected {what}, but the text ends")),
            [b'/', b'*', ..] => self.error("this comment is never closed"),
            [first, ..] if is(*first, STARTS_NAME | IN_MNEMONIC) => {
                self.error(format_args!("expected {what}, found `{}`", shown(self.peek_word())))
            }
            rest => {
                let next = String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next().unwrap_or_default();
                self.error(format_args!("expected {what}, found `{}`", next.escape_debug()))
            }
        }
    }
}

/// Whether two words are equal. Most are so short that a call of `memcmp` would cost more than comparing them.
#[inline(always)]
pub fn same_word(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(word: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (word.first_chunk(), word.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            2..=4 => ends::<2>(left) == ends::<2>(right),
            5..=8 => ends::<4>(left) == ends::<4>(right),
            9..=16 => ends::<8>(left) == ends::<8>(right),
            _ => left == right,
        }
}

/// A word of the source as a message shows it.
pub(super) fn shown(word: &[u8]) -> impl fmt::Display {
    word[..word.len().min(128)].escape_ascii()
}
