//! A constant that is added to a pointer becomes the offset of an address, which costs nothing.

use opsmith_codegen::analysis::split_offset;
use opsmith_codegen::ir::{Function, Op, SecondaryMap, Value};

/// For each value that is used, whether something other than an address needs it.
pub struct Offsets(SecondaryMap<Value, Option<bool>>);

impl Offsets {
    pub fn new(function: &Function) -> Self {
        let mut is_needed = SecondaryMap::with_capacity(function.value_count());
        for (_, user) in function.instructions() {
            let addresses = usize::from(function[user].access().is_some());
            for (place, &arg) in function.args(user).iter().enumerate() {
                is_needed[arg] = Some(place >= addresses).max(is_needed[arg]);
            }
        }
        Self(is_needed)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.0[value].is_some()
    }

    /// Whether `value` needs no instruction of its own.
    pub fn is_absorbed(&self, function: &Function, value: Value) -> bool {
        function[value].op == Op::PtrAdd && self.0[value] != Some(true) && split(function, value).0 != value
    }
}

/// The base and the offset of an address.
pub fn split(function: &Function, address: Value) -> (Value, i64) {
    let (base, offset) = split_offset(function, address);
    if i32::try_from(offset).is_ok() { (base, offset) } else { (address, 0) }
}
