//! Writes metadata as YAML that an assembler reads back.

use std::fmt::{self, Write};

use rmpv::Value;

use super::from_yaml::guess;
use super::plain_yaml::is_word;

/// Writes `value` after a key or a dash.
pub(super) fn write(out: &mut impl Write, value: &Value, indent: usize, follows_dash: bool) -> fmt::Result {
    let is_collection = |value: &Value| value.is_map() || value.is_array();
    match value {
        Value::Array(items) if items.iter().any(is_collection) => items.iter().try_for_each(|item| {
            new_line(out, indent)?;
            out.write_char('-')?;
            write(out, item, indent + 2, true)
        }),
        Value::Array(items) => {
            out.write_str(" [")?;
            for (index, item) in items.iter().enumerate() {
                out.write_str(if index > 0 { ", " } else { "" })?;
                scalar(out, item)?;
            }
            out.write_char(']')
        }
        Value::Map(entries) if entries.is_empty() => out.write_str(" {}"),
        Value::Map(entries) => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
            if index == 0 && follows_dash { out.write_char(' ') } else { new_line(out, indent) }?;
            scalar(out, key)?;
            out.write_char(':')?;
            write(out, value, indent + 2, false)
        }),
        _ => {
            out.write_char(' ')?;
            scalar(out, value)
        }
    }
}

fn new_line(out: &mut impl Write, indent: usize) -> fmt::Result {
    out.write_char('\n')?;
    (0..indent / 2).try_for_each(|_| out.write_str("  "))
}

fn scalar(out: &mut impl Write, value: &Value) -> fmt::Result {
    match value {
        Value::Integer(_) | Value::Boolean(_) => write!(out, "{value}"),
        Value::F32(_) | Value::F64(_) => write!(out, "!float {value}"),
        Value::Nil => out.write_str("!nil \"\""),
        Value::String(text) => match text.as_str() {
            Some(text) => string(out, text),
            None => string(out, &String::from_utf8_lossy(text.as_bytes())),
        },
        _ => string(out, &value.to_string()),
    }
}

fn string(out: &mut impl Write, text: &str) -> fmt::Result {
    // Older assemblers take these for booleans too.
    const NOT_TEXT: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = !text.starts_with([' ', '+']) && is_word(text) && !text.starts_with(".end");
    if guess(text).is_some() || NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        out.write_str("!str ")?;
    } else if is_plain {
        return out.write_str(text);
    }
    out.write_char('"')?;
    // The escapes also hide what an assembler might take for a comment.
    text.chars().try_for_each(|c| match c {
        '"' | '\\' | ';' | '/' | '#' | '\0'..' ' | '\x7f' => write!(out, "\\x{:02x}", u32::from(c)),
        ' '..='~' => out.write_char(c),
        _ => write!(out, "\\U{:08x}", u32::from(c)),
    })?;
    out.write_char('"')
}
