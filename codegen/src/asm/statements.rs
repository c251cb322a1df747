//! Splits a text into statements, without its comments.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memmem};
use opsmith_core::{Diagnostic, ParseError, Place};

/// The text in a file. It is UTF-8 unless a byte-order mark says otherwise.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // Where lines end in CR alone, a comment would otherwise swallow the rest of the file.
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// Calls `statement` with each line that has something besides blanks and comments, and collects its faults.
///
/// A comment runs from `;`, `//` or a leading `#` to the end of the line, or from `/*` to `*/`.
pub(super) fn each(
    source: &str,
    mut statement: impl FnMut(&str) -> Result<(), ParseError>,
) -> Result<(), Vec<Diagnostic>> {
    let mut faults = Vec::new();
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    let mut line = 1;
    let mut blanked = String::new();
    while !rest.is_empty() {
        let scanned = scan(rest, &mut blanked);
        let text = if blanked.is_empty() { &rest[..scanned.code] } else { &blanked }.trim_ascii_end();
        let result = match scanned.unclosed {
            Some(offset) => Err(ParseError::new(offset, "this comment has no `*/`")),
            None if text.is_empty() => Ok(()),
            None => statement(text),
        };
        if let Err(error) = result {
            faults.push(Diagnostic::new(place(line, &rest.as_bytes()[..error.offset()]), error.message()));
        }
        line += if blanked.is_empty() { 1 } else { newlines(&rest.as_bytes()[..scanned.len]) };
        rest = &rest[scanned.len..];
    }
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

struct Scanned {
    /// Where the statement ends.
    code: usize,
    /// Where the next one starts.
    len: usize,
    unclosed: Option<usize>,
}

/// Finds the end of the statement that starts `text`. If it has block comments, `blanked` receives it with spaces in
/// their place, which keeps every offset.
#[inline]
fn scan(text: &str, blanked: &mut String) -> Scanned {
    let bytes = text.as_bytes();
    let line_end = |from: usize| memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |newline| from + newline + 1);
    blanked.clear();
    if bytes.iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'#') {
        return Scanned { code: 0, len: line_end(0), unclosed: None };
    }
    let mut at = 0;
    let (code, len) = loop {
        at = memchr3(b'\n', b';', b'/', &bytes[at..]).map_or(bytes.len(), |found| at + found);
        match bytes[at..] {
            [] => break (at, at),
            [b'\n', ..] => break (at, at + 1),
            [b'/', b'*', ..] => {
                let Some(inside) = memmem::find(&bytes[at + 2..], b"*/") else {
                    return Scanned { code: at, len: bytes.len(), unclosed: Some(at) };
                };
                blanked.push_str(&text[blanked.len()..at]);
                blanked.extend(std::iter::repeat_n(' ', inside + 4));
                at = blanked.len();
            }
            [b';', ..] | [b'/', b'/', ..] => break (at, line_end(at)),
            _ => at += 1,
        }
    };
    if !blanked.is_empty() {
        blanked.push_str(&text[blanked.len()..code]);
    }
    Scanned { code, len, unclosed: None }
}

fn newlines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// The place after `before`, which starts on `line`.
fn place(line: usize, before: &[u8]) -> Place {
    let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
    let narrow = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    Place { line: narrow(line + newlines(before)), column: narrow(column) }
}
