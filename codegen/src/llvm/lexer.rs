//! Cutting the text into tokens, which borrow from it.

use opsmith_core::Place;
use wide::u8x16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or a type.
    Word,
    Number,
    /// `"text"`
    String,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`, or a lone `!`.
    Metadata,
    /// `#name`: an attribute group or a debug record.
    Hash,
    /// Any other byte.
    Mark(u8),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without sigil, quotes or colon.
    pub text: &'a str,
    pub is_quoted: bool,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
}

/// The kind of token that each byte starts.
static STARTS: [Kind; 256] = {
    let (mut table, mut at) = ([Kind::End; 256], 0);
    while at < table.len() {
        table[at] = match at as u8 {
            b'%' => Kind::Local,
            b'@' => Kind::Global,
            b'$' => Kind::Comdat,
            b'!' => Kind::Metadata,
            b'#' => Kind::Hash,
            b'"' => Kind::String,
            b'0'..=b'9' | b'-' | b'+' => Kind::Number,
            b'a'..=b'z' | b'A'..=b'Z' | b'.' | b'_' => Kind::Word,
            other => Kind::Mark(other),
        };
        at += 1;
    }
    table
};

/// How many bytes at the start of `text` can be part of a name or a number. The plus sign is for exponents.
///
/// It takes 16 at a time, since a loop over single ones would mostly end where the processor does not expect it.
#[inline(always)]
fn name_length(text: &[u8]) -> usize {
    let run = |chunk: [u8; 16]| {
        let bytes = u8x16::from(chunk);
        let within = |bytes: u8x16, first: u8, last: u8| {
            let above = bytes - u8x16::splat(first);
            above.min(u8x16::splat(last - first)).simd_eq(above)
        };
        let marks = [b'$', b'+', b'_'].map(|mark| bytes.simd_eq(u8x16::splat(mark)));
        let letters = within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9');
        (letters | within(bytes, b'-', b'.') | marks[0] | marks[1] | marks[2]).to_bitmask().trailing_ones() as usize
    };
    let mut length = 0;
    loop {
        let rest = &text[length..];
        let more = run(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
        length += more;
        if more < 16 {
            return length;
        }
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        Self { text, at: 0, line, line_start: 0 }
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_to(&mut self, find: impl FnOnce(&[u8]) -> Option<usize>) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += find(rest).unwrap_or(rest.len());
    }

    /// Skips blanks and comments, and gives the byte after them.
    #[inline(always)]
    pub fn next_byte(&mut self) -> Option<u8> {
        self.at += usize::from(self.byte()? == b' ');
        self.byte().filter(|&byte| byte > b' ' && byte != b';').or_else(|| self.after_blanks())
    }

    fn after_blanks(&mut self) -> Option<u8> {
        loop {
            // An instruction is indented by two, and a comment on a label by many.
            while self.text.as_bytes()[self.at..].starts_with(b"  ") {
                self.at += 2;
            }
            match self.byte()? {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    (self.line, self.line_start) = (self.line + 1, self.at);
                }
                b';' => self.skip_to(|rest| memchr::memchr(b'\n', rest)),
                byte => return Some(byte),
            }
        }
    }

    /// The string that starts here, if it ends on this line.
    fn string(&mut self) -> Option<&'a str> {
        self.at += 1;
        let start = self.at;
        self.skip_to(|rest| memchr::memchr2(b'"', b'\n', rest));
        (self.byte() == Some(b'"')).then(|| {
            self.at += 1;
            &self.text[start..self.at - 1]
        })
    }

    #[inline(always)]
    pub fn token(&mut self) -> Token<'a> {
        let first = self.next_byte();
        let place = Place { line: self.line, column: (self.at - self.line_start + 1) as u32 };
        let bare = |kind| Token { kind, text: "", is_quoted: false, place };
        let Some(first) = first else { return bare(Kind::End) };
        let mut kind = STARTS[usize::from(first)];
        if let Kind::Mark(_) = kind {
            self.at += 1;
            return bare(kind);
        }
        let has_sigil = !matches!(kind, Kind::String | Kind::Number | Kind::Word);
        self.at += usize::from(has_sigil);
        let is_quoted = self.byte() == Some(b'"');
        let text = if is_quoted {
            let Some(text) = self.string() else { return bare(Kind::Mark(b'"')) };
            text
        } else {
            let start = self.at;
            self.at += name_length(&self.text.as_bytes()[start..]);
            &self.text[start..self.at]
        };
        if !has_sigil && self.byte() == Some(b':') {
            self.at += 1;
            kind = Kind::Label;
        }
        Token { kind, text, is_quoted, place }
    }

    /// Skips to the end of the bracket `open`, which was just read, without making tokens. Says whether it has one.
    pub fn close_bracket(&mut self, open: u8) -> bool {
        let close = if open == b'(' { b')' } else { open + 2 };
        let (text, start, mut depth) = (self.text.as_bytes(), self.at, 1_usize);
        while depth > 0 {
            let Some(distance) = memchr::memchr3(open, close, b'"', &text[self.at..]) else { return false };
            let passed = &text[self.at..][..distance];
            self.at += distance;
            if memchr::memrchr2(b';', b'\n', passed).is_some_and(|last| passed[last] == b';') {
                self.skip_to(|rest| memchr::memchr(b'\n', rest));
            } else if text[self.at] == b'"' {
                self.string();
            } else {
                depth = if text[self.at] == open { depth + 1 } else { depth - 1 };
                self.at += 1;
            }
        }
        let passed = &text[start..self.at];
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            self.line += memchr::memchr_iter(b'\n', passed).count() as u32;
            self.line_start = start + last + 1;
        }
        true
    }
}

impl Token<'_> {
    /// The text with its `\\` and `\XX` escapes decoded.
    pub fn unescaped(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    /// The same, for a text that need not be UTF-8.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.text.len());
        let mut rest = self.text;
        while let Some((before, after)) = rest.split_once('\\') {
            let byte = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.extend(before.bytes().chain([byte.unwrap_or(b'\\')]));
            rest = if byte.is_some() { &after[2..] } else { after.strip_prefix('\\').unwrap_or(after) };
        }
        bytes.extend(rest.bytes());
        bytes
    }
}
