//! Faults in a text, and their places.

use std::fmt;

/// A line and a column, both counted from 1. The column counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A fault in the user's text. It displays as `LINE:COL: error: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where the fault is.
    pub place: Place,
    /// What is wrong and, where it is known, the way out.
    pub message: String,
}

impl Diagnostic {
    /// A fault at `place`.
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        Self { place, message: message.into() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: error: {}", self.place.line, self.place.column, self.message)
    }
}

impl std::error::Error for Diagnostic {}
