//! The passes that all targets share. [`prepare`] runs them in order.

mod atomics;
mod dead_code;
mod expand;
mod order;
mod rewrite;
mod vectors;

pub use atomics::expand_atomics;
pub use dead_code::remove_dead_code;
pub use expand::{expand, split_misaligned};
use opsmith_core::Diagnostic;
pub use order::order_blocks;
pub use rewrite::rewrite;
pub use vectors::split_vectors;

use crate::analysis::Loops;
use crate::ir::{Function, Target, verify};

/// Makes a verified function ready for selection, and gives its loops. What each pass promises holds at the end.
pub fn prepare(function: &mut Function, target: &dyn Target) -> Result<Loops, Diagnostic> {
    expand_atomics(function, target);
    debug_assert_eq!(verify(function), Ok(()), "after expanding atomics");
    let loops = order_blocks(function)?;
    debug_assert_eq!(verify(function), Ok(()), "after ordering blocks");
    split_vectors(function, target);
    debug_assert_eq!(verify(function), Ok(()), "after splitting vectors");
    remove_dead_code(function, target);
    debug_assert_eq!(verify(function), Ok(()), "after removing dead code");
    Ok(loops)
}
