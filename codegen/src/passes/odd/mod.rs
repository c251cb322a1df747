//! Integers of odd widths, such as `i24` and `i128`, as words.

mod limbs;
mod reduce;

use opsmith_core::Diagnostic;

use crate::ir::Function;

/// Works on a function whose vectors are split. It leaves much to fold.
pub(super) fn remove_odd_ints(function: &mut Function) -> Result<(), Diagnostic> {
    super::rewrite(function, reduce::reduce);
    super::blocks::tidy(function);
    limbs::split(function)
}
