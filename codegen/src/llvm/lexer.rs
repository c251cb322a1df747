//! Cutting the text into tokens, which borrow from it.

use opsmith_core::Place;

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

const fn table(marks: &[u8], has_alphanumerics: bool) -> [bool; 256] {
    let mut table = [false; 256];
    let mut at = 0;
    while at < 256 {
        table[at] = has_alphanumerics && (at as u8).is_ascii_alphanumeric();
        at += 1;
    }
    at = 0;
    while at < marks.len() {
        table[marks[at] as usize] = true;
        at += 1;
    }
    table
}

/// The plus sign is for exponents.
static IN_NAME: [bool; 256] = table(b"-$._+", true);
static STOPS_SKIPPING: [bool; 256] = table(b"()[]{}\";\n", false);

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        Self { text, at: 0, line, line_start: 0 }
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !skips(byte)).unwrap_or(rest.len());
    }

    /// Skips blanks and comments, and gives the byte after them.
    pub fn next_byte(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    (self.line, self.line_start) = (self.line + 1, self.at);
                }
                b';' => self.skip_while(|byte| byte != b'\n'),
                byte => return Some(byte),
            }
        }
    }

    /// The string that starts here, if it ends on this line.
    fn string(&mut self) -> Option<&'a str> {
        self.at += 1;
        let start = self.at;
        self.skip_while(|byte| byte != b'"' && byte != b'\n');
        (self.byte() == Some(b'"')).then(|| {
            self.at += 1;
            &self.text[start..self.at - 1]
        })
    }

    pub fn token(&mut self) -> Token<'a> {
        let first = self.next_byte();
        let place = Place { line: self.line, column: (self.at - self.line_start + 1) as u32 };
        let bare = |kind| Token { kind, text: "", is_quoted: false, place };
        let Some(first) = first else { return bare(Kind::End) };
        let mut kind = match first {
            b'%' => Kind::Local,
            b'@' => Kind::Global,
            b'$' => Kind::Comdat,
            b'!' => Kind::Metadata,
            b'#' => Kind::Hash,
            b'"' => Kind::String,
            b'0'..=b'9' | b'-' | b'+' => Kind::Number,
            _ if IN_NAME[usize::from(first)] => Kind::Word,
            _ => {
                self.at += 1;
                return bare(Kind::Mark(first));
            }
        };
        let has_sigil = !matches!(kind, Kind::String | Kind::Number | Kind::Word);
        self.at += usize::from(has_sigil);
        let is_quoted = self.byte() == Some(b'"');
        let text = if is_quoted {
            let Some(text) = self.string() else { return bare(Kind::Mark(b'"')) };
            text
        } else {
            let start = self.at;
            self.skip_while(|byte| IN_NAME[usize::from(byte)]);
            &self.text[start..self.at]
        };
        if !has_sigil && self.byte() == Some(b':') {
            self.at += 1;
            kind = Kind::Label;
        }
        Token { kind, text, is_quoted, place }
    }

    /// Skips to the end of the bracket that was just read, without making tokens. Says whether it has one.
    pub fn close_bracket(&mut self) -> bool {
        let mut depth = 1_usize;
        while depth > 0 {
            self.skip_while(|byte| !STOPS_SKIPPING[usize::from(byte)]);
            match self.next_byte() {
                None => return false,
                Some(b'"') => _ = self.string(),
                Some(byte) => {
                    depth += usize::from(matches!(byte, b'(' | b'[' | b'{'));
                    depth -= usize::from(matches!(byte, b')' | b']' | b'}'));
                    self.at += 1;
                }
            }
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
