//! The names and strings in a directive's arguments.

use opsmith_core::{Cursor, ParseError};

use super::statements::quoted_len;

/// Reads a symbol's name, which may stand in quotes.
#[inline]
pub fn read_name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, ParseError> {
    let name = cursor.peek_name();
    if name.is_empty() || cursor.peek().is_ascii_digit() {
        let start = *cursor;
        let quoted = if cursor.peek() == b'"' { read_quoted(cursor)? } else { "" };
        return if quoted.is_empty() || quoted.contains('\0') { Err(start.expected("a name")) } else { Ok(quoted) };
    }
    cursor.advance(name.len());
    Ok(name)
}

/// Reads the text between two quotes like the next byte, as it stands.
fn read_quoted<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, ParseError> {
    let len = quoted_len(cursor.rest()).ok_or_else(|| cursor.error("this quote is not closed"))?;
    let inside = &cursor.remainder()[1..len - 1];
    cursor.advance(len);
    Ok(inside)
}

/// Reads a string in double quotes, with C's escapes.
pub(super) fn read_bytes(cursor: &mut Cursor<'_>) -> Result<Vec<u8>, ParseError> {
    if cursor.peek() != b'"' {
        return Err(cursor.expected("a string in double quotes"));
    }
    unescape(cursor)
}

/// Reads a string in double quotes, with C's escapes, that is meant as text.
pub fn read_string(cursor: &mut Cursor<'_>) -> Result<String, ParseError> {
    read_bytes(cursor).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads a character in single quotes.
pub(super) fn read_character(cursor: &mut Cursor<'_>) -> Result<u8, ParseError> {
    let start = *cursor;
    match unescape(cursor)?[..] {
        [byte] => Ok(byte),
        _ => Err(start.error("single quotes hold one byte")),
    }
}

fn unescape(cursor: &mut Cursor<'_>) -> Result<Vec<u8>, ParseError> {
    let start = cursor.offset() + 1;
    let text = read_quoted(cursor)?;
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let digits = |text: &[u8], radix, most| {
            let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0u32, 0), |(value, len), digit| (value.wrapping_mul(radix).wrapping_add(digit), len + 1))
        };
        let (value, len) = match rest {
            [b'0'..=b'7', ..] => digits(rest, 8, 3),
            [b'x' | b'X', hex @ ..] if hex.first().is_some_and(u8::is_ascii_hexdigit) => {
                let (value, len) = digits(hex, 16, usize::MAX);
                (value & 0xff, len + 1)
            }
            [b'b', ..] => (8, 1),
            [b'f', ..] => (12, 1),
            [b'n', ..] => (10, 1),
            [b'r', ..] => (13, 1),
            [b't', ..] => (9, 1),
            [own @ (b'"' | b'\'' | b'\\'), ..] => ((*own).into(), 1),
            _ => (u32::MAX, 0),
        };
        let offset = start + text.len() - rest.len() - 1;
        bytes.push(value.try_into().map_err(|_| ParseError::new(offset, "this escape stands for no byte"))?);
        rest = &rest[len..];
    }
    Ok(bytes)
}

/// Checks that nothing is left of the line.
#[inline]
pub(super) fn expect_end(cursor: &Cursor<'_>) -> Result<(), ParseError> {
    if cursor.at_end() { Ok(()) } else { Err(cursor.expected("the end of the line")) }
}

/// Reads what is left of the line as a list with commas, each element with `element`.
#[inline]
pub(super) fn each_listed<'a>(
    cursor: &mut Cursor<'a>,
    mut element: impl FnMut(&mut Cursor<'a>) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let mut more = !cursor.at_end();
    while more {
        element(cursor)?;
        more = cursor.eat(",");
    }
    Ok(())
}

/// Steps over the rest of the line, and returns it.
pub(super) fn read_rest<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let rest = cursor.remainder();
    cursor.advance(rest.len());
    rest
}
