//! The users of each value.

use super::groups::Groups;
use crate::ir::{Function, Value};

/// For each value, the instructions that use it.
pub struct Uses(Groups<Value, Value>);

impl Uses {
    /// Finds the uses in `function`.
    pub fn new(function: &Function) -> Self {
        let pairs =
            function.instructions().flat_map(|(_, user)| function.args(user).iter().map(move |&arg| (arg, user)));
        Self(Groups::new(function.value_count(), pairs))
    }

    /// The users of `value` in the order of the blocks, each once for every operand in which it has `value`.
    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        self.0.get(value)
    }
}
