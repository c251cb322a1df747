//! A kernel's `byval` argument needs no private copy if it is only read.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Origins;
use crate::ir::{Block, Detail, Function, Op};

/// Makes the generic pointers to such a copy point to the argument instead.
pub(super) fn read_in_place(function: &mut Function) {
    let mut copies = FxHashMap::default();
    for &value in function.body(Block::ENTRY) {
        if let (Op::MemCopy, &[slot, argument, _]) = (function[value].op, function.args(value))
            && let Detail::Param(position) = function[argument].detail
            && function.params[position as usize].in_memory.is_some()
            && function[slot].op == Op::Alloca
            // The reader makes the slot of a `byval` argument in the place of the parameter.
            && function[slot].place == function[argument].place
        {
            copies.entry(slot).or_insert((value, argument));
        }
    }
    if copies.is_empty() {
        return;
    }
    let origins = Origins::new(function);
    for (_, user) in function.instructions() {
        for (place, &arg) in function.args(user).iter().enumerate() {
            let Some(slot) = origins.of(arg) else { continue };
            let only_reads = match function[user].op {
                Op::AddrSpaceCast => arg == slot,
                _ if arg == slot => copies.get(&slot).is_some_and(|&(copy, _)| copy == user),
                Op::Load => function[user].access().is_some_and(|access| access.is_plain()),
                Op::MemCopy => place == 1,
                _ => origins.of(user) == Some(slot),
            };
            if !only_reads {
                copies.remove(&slot);
            }
        }
    }
    for value in function.values() {
        if function[value].op == Op::AddrSpaceCast
            && let Some(&(_, argument)) = copies.get(&function.args(value)[0])
        {
            function.set_args(value, &[argument]);
        }
    }
    let dropped: FxHashSet<_> = copies.values().map(|&(copy, _)| copy).collect();
    function.retain(|value| !dropped.contains(&value));
}
