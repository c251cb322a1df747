//! A constant that is added to a pointer becomes the offset of an address, which costs nothing.

use opsmith_codegen::analysis::split_offset;
use opsmith_codegen::ir::{Function, Op, SecondaryMap, Value};

/// For each `ptradd`, whether something other than an address needs it.
pub struct Offsets(SecondaryMap<Value, bool>);

impl Offsets {
    pub fn new(function: &Function) -> Self {
        let mut is_needed = SecondaryMap::with_capacity(function.value_count());
        for (_, user) in function.instructions() {
            let addresses = usize::from(function[user].access().is_some());
            function.args(user).iter().skip(addresses).for_each(|&arg| is_needed[arg] = true);
        }
        Self(is_needed)
    }

    /// Whether `value` needs no instruction of its own.
    pub fn is_absorbed(&self, function: &Function, value: Value) -> bool {
        function[value].op == Op::PtrAdd && !self.0[value] && split(function, value).0 != value
    }
}

/// The base and the offset of an address.
pub fn split(function: &Function, address: Value) -> (Value, i64) {
    let (base, offset) = split_offset(function, address);
    if i32::try_from(offset).is_ok() { (base, offset) } else { (address, 0) }
}
