//! Removal of instructions that have no effect.

use crate::ir::{Detail, EntityRef, Function, Op, Target, Value};

/// Removes every instruction that no effect depends on, cycles of phis included. Blocks and edges stay.
pub fn remove_dead_code(function: &mut Function, target: &dyn Target) {
    let mut live = vec![false; function.value_count()];
    let values = function.instructions().map(|(_, value)| value);
    let mut work: Vec<_> = values.filter(|&value| has_effect(function, value, target)).collect();
    work.iter().for_each(|value| live[value.index()] = true);
    while let Some(value) = work.pop() {
        work.extend(function.args(value).iter().filter(|arg| !std::mem::replace(&mut live[arg.index()], true)));
    }
    if function.may_have(Op::Member) {
        for (_, member) in function.instructions().filter(|&(_, value)| function[value].op == Op::Member) {
            live[member.index()] = live[function.args(member)[0].index()];
        }
    }
    function.retain(|value| live[value.index()]);
}

fn has_effect(function: &Function, value: Value, target: &dyn Target) -> bool {
    let inst = &function[value];
    match inst.detail {
        Detail::Access(access) => inst.op != Op::Load || !access.is_plain(),
        Detail::Intrinsic(intrinsic) => !target.is_pure(intrinsic),
        _ if inst.op == Op::InlineAsm => function.assembly(value).has_effects,
        _ => inst.op.is_terminator() || inst.op == Op::Call,
    }
}
