//! Splits a text into statements, without its comments.

use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem};

/// A line, or the lines that a block comment joins.
pub(super) struct Statement<'a> {
    /// Without the comment and the blanks at its end. A block comment has become spaces, which keeps every offset.
    pub text: &'a str,
    /// How many bytes it takes, with its newline.
    pub len: usize,
    /// Whether it had a block comment.
    pub is_blanked: bool,
}

/// Where a block comment starts that does not end.
pub(super) struct Unclosed(pub usize);

impl Unclosed {
    pub const MESSAGE: &str = "this comment has no `*/`";
}

/// A comment runs from the dialect's sign, `//` or a leading `#` to the end of the line, or from `/*` to `*/`.
pub(super) struct Scanner {
    comment: u8,
    blanked: String,
}

impl Scanner {
    pub fn new(comment: u8) -> Self {
        Self { comment, blanked: String::new() }
    }

    /// The statement that `text` starts with.
    #[inline]
    pub fn first<'a>(&'a mut self, text: &'a str) -> Result<Statement<'a>, Unclosed> {
        let bytes = text.as_bytes();
        let end = memchr3(b'\n', self.comment, b'/', bytes).unwrap_or(bytes.len());
        if bytes.get(end) != Some(&b'\n') {
            return self.with_comments(text, end);
        }
        Ok(Statement { text: text[..end].trim_ascii_end(), len: end + 1, is_blanked: false })
    }

    /// The same, where a comment may start at `at` and not before.
    fn with_comments<'a>(&'a mut self, text: &'a str, mut at: usize) -> Result<Statement<'a>, Unclosed> {
        let bytes = text.as_bytes();
        let line_end = |from: usize| memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |newline| from + newline + 1);
        self.blanked.clear();
        if bytes.trim_ascii_start().first() == Some(&b'#') {
            return Ok(Statement { text: "", len: line_end(0), is_blanked: false });
        }
        // Up to here, quotes are accounted for.
        let mut unquoted = 0;
        let len = loop {
            if let Some(quote) = memchr2(b'"', b'\'', &bytes[unquoted..at]).map(|found| unquoted + found) {
                // A search for the end that fails has passed only escaped quotes, and must not start again at each.
                let len = if bytes[..quote].ends_with(b"\\") { None } else { quoted_len(&bytes[quote..]) };
                unquoted = quote + len.unwrap_or(1);
                if unquoted <= at {
                    continue;
                }
            } else {
                unquoted = match bytes[at..] {
                    [] => break at,
                    [b'\n', ..] => break at + 1,
                    [b'/', b'*', ..] => {
                        let inside = memmem::find(&bytes[at + 2..], b"*/").ok_or(Unclosed(at))?;
                        self.blanked.push_str(&text[self.blanked.len()..at]);
                        self.blanked.extend(std::iter::repeat_n(' ', inside + 4));
                        self.blanked.len()
                    }
                    [b'/'] | [b'/', ..=b'.' | b'0'.., ..] => at + 1,
                    _ => break line_end(at),
                };
            }
            at = memchr3(b'\n', self.comment, b'/', &bytes[unquoted..]).map_or(bytes.len(), |found| unquoted + found);
        };
        let is_blanked = !self.blanked.is_empty();
        if is_blanked {
            self.blanked.push_str(&text[self.blanked.len()..at]);
        }
        Ok(Statement { text: if is_blanked { &self.blanked } else { &text[..at] }.trim_ascii_end(), len, is_blanked })
    }
}

/// The length of the quoted text that `bytes` starts with, if that ends on its line.
pub(super) fn quoted_len(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr3(bytes[0], b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at..] {
            [b'\n', ..] | [b'\\', b'\n', ..] => return None,
            [b'\\', ..] => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// Where lines start in `text`, after the first.
pub(super) fn folds(text: &str) -> impl Iterator<Item = usize> {
    memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1)
}
