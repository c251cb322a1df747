//! What opsmith's declarations expand to, and the codec that reads it.

mod diagnostic;
pub mod ir;

pub use diagnostic::{Diagnostic, Place};
