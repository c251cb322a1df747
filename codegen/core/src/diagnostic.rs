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
        write!(f, "{}:{}: error: {}", self.place.line, self.place.column, shown(&self.message))
    }
}

impl std::error::Error for Diagnostic {}

/// Every fault that a call has found, in order. It derefs to a slice, and displays as one fault after another.
#[derive(Clone, PartialEq, Eq)]
pub struct Faults<F = Diagnostic>(Vec<F>);

impl<F> Default for Faults<F> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<F> From<Vec<F>> for Faults<F> {
    fn from(faults: Vec<F>) -> Self {
        Self(faults)
    }
}

impl<F> From<Faults<F>> for Vec<F> {
    fn from(faults: Faults<F>) -> Self {
        faults.0
    }
}

impl<F> FromIterator<F> for Faults<F> {
    fn from_iter<I: IntoIterator<Item = F>>(faults: I) -> Self {
        Self(faults.into_iter().collect())
    }
}

impl<F> IntoIterator for Faults<F> {
    type Item = F;
    type IntoIter = std::vec::IntoIter<F>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, F> IntoIterator for &'a Faults<F> {
    type Item = &'a F;
    type IntoIter = std::slice::Iter<'a, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<F> std::ops::Deref for Faults<F> {
    type Target = [F];

    fn deref(&self) -> &[F] {
        &self.0
    }
}

impl<F: fmt::Display> fmt::Display for Faults<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = std::iter::once("").chain(std::iter::repeat("\n"));
        separators.zip(self).try_for_each(|(separator, fault)| write!(f, "{separator}{fault}"))
    }
}

/// This is what `unwrap` and `main` show, so it is the messages too.
impl<F: fmt::Display> fmt::Debug for Faults<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<F: fmt::Display> std::error::Error for Faults<F> {}

/// Text from an input, with escapes for whatever could start a line or steer a terminal.
pub fn shown(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |out| {
        if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
            return out.write_str(text);
        }
        text.chars()
            .try_for_each(|c| if c.is_control() { write!(out, "{}", c.escape_default()) } else { write!(out, "{c}") })
    })
}
