//! Names from a file, spelt so that they stay text in assembly and in messages.

use std::fmt::{self, Display};

pub(crate) use opsmith_core::shown;

/// A symbol or a section, in quotes unless it is plain.
pub(crate) fn symbol(name: &str) -> impl Display {
    fmt::from_fn(move |out| {
        let is_plain = |c: u8| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.');
        let starts_well = !matches!(name.as_bytes(), [] | [b'.'] | [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]);
        if starts_well && name.bytes().all(is_plain) { out.write_str(name) } else { write!(out, "\"{name}\"") }
    })
}

/// Whether [`symbol`] can spell this. Assemblers differ on escapes in a name.
pub(crate) fn can_spell(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\'))
}
