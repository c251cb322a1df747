//! A fault in code that a Rust program builds.

use std::fmt;
use std::panic::Location;

/// A fault in code that was built in Rust, at the call that made it. It displays as `FILE:LINE:COL: error: message`.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{location}: error: {message}")]
pub struct BuildError {
    /// The call. In a helper that is marked `#[track_caller]`, it is the call of that.
    pub location: &'static Location<'static>,
    /// What is wrong.
    pub message: String,
}

impl BuildError {
    /// A fault at `location`.
    pub fn new(location: &'static Location<'static>, message: impl fmt::Display) -> Self {
        Self { location, message: message.to_string() }
    }
}

/// This is what `unwrap` and `main` show, so it is the message too.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
