//! Instructions to assembly text and back. Each operand kind brings its own syntax; this is the line around them.

mod cursor;
mod expression;
mod mnemonic;
mod parse;
mod print;
mod text;

pub use cursor::{Cursor, Number, ParseError};
pub use expression::{MAX_NESTING, Operator, Scope, Term};
pub(crate) use parse::parse_as;
pub use parse::{Parser, Reading};
pub use print::Site;
pub use text::Text;
