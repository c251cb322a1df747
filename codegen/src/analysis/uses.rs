//! The users of each value.

use super::groups::Groups;
use crate::ir::{Function, Value};

/// For each value, the instructions that use it.
pub struct Uses(Groups<Value, Value>);

impl Uses {
    /// Finds the uses in `function`.
    pub fn new(function: &Function) -> Self {
        let mut pairs = Vec::with_capacity(2 * function.value_count());
        for (_, user) in function.instructions() {
            pairs.extend(function.args(user).iter().map(|&arg| (arg, user)));
        }
        Self(Groups::new(function.value_count(), &pairs))
    }

    /// The users of `value` in the order of the blocks, each once for every operand in which it has `value`.
    pub fn of(&self, value: Value) -> &[Value] {
        self.0.get(value)
    }
}
