//! Removal of instructions that have no effect.

use crate::ir::{Detail, Function, Inst, Op, Ordering, SecondaryMap, Target};

/// Removes every instruction that no effect depends on, cycles of phis included. Blocks and edges stay.
pub fn remove_dead_code(function: &mut Function, target: &dyn Target) {
    let mut live = SecondaryMap::with_capacity(function.value_count());
    let values = function.instructions().map(|(_, value)| value);
    let mut work: Vec<_> = values.filter(|&value| has_effect(&function[value], target)).collect();
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[value], true) {
            work.extend(function.args(value));
        }
    }
    function.retain(|value| live[value]);
}

fn has_effect(inst: &Inst, target: &dyn Target) -> bool {
    match inst.detail {
        Detail::Access(access) => inst.op != Op::Load || access.volatile || access.ordering != Ordering::Plain,
        Detail::Intrinsic(intrinsic) => !target.is_pure(intrinsic),
        _ => inst.op.is_terminator(),
    }
}
