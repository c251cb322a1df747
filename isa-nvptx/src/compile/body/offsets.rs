//! A constant that is added to a pointer becomes the offset of an address, which costs nothing.

use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Value};

/// For each `ptradd` that can be an offset, its block, and whether something other than an address needs it.
pub struct Offsets(SecondaryMap<Value, Option<(Block, bool)>>);

impl Offsets {
    pub fn new(function: &Function) -> Self {
        let mut sums = SecondaryMap::with_capacity(function.value_count());
        for (block, value) in function.instructions() {
            sums[value] = parts(function, value).map(|_| (block, false));
        }
        for (block, user) in function.instructions() {
            for (place, &arg) in function.args(user).iter().enumerate() {
                if let Some((home, is_needed)) = &mut sums[arg] {
                    *is_needed |= place != 0 || *home != block || function[user].access().is_none();
                }
            }
        }
        Self(sums)
    }

    /// Whether `value` needs no instruction of its own.
    pub fn is_absorbed(&self, value: Value) -> bool {
        matches!(self.0[value], Some((_, false)))
    }

    /// The base and the offset of an address that is used in `block`.
    pub fn split(&self, function: &Function, block: Block, address: Value) -> (Value, i64) {
        self.0[address]
            .filter(|(home, _)| *home == block)
            .and_then(|_| parts(function, address))
            .unwrap_or((address, 0))
    }
}

fn parts(function: &Function, value: Value) -> Option<(Value, i64)> {
    let (Op::PtrAdd, &[base, offset]) = (function[value].op, function.args(value)) else { return None };
    Some((base, i32::try_from(function.constant_signed(offset)?).ok()?.into()))
}
