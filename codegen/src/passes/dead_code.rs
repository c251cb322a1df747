//! Removal of instructions that have no effect.

use crate::ir::{Detail, EntityRef, Function, Op, Target, Value};

/// Removes every instruction that no effect depends on, cycles of phis included. Blocks and edges stay.
pub fn remove_dead_code(function: &mut Function, target: &dyn Target) {
    let (mut live, mut is_passed) = (vec![false; function.value_count()], vec![false; function.value_count()]);
    // Users mostly come after what they use, so one sweep from the end leaves little to go back to.
    let (mut work, mut dead) = (Vec::new(), 0);
    for block in function.blocks().rev() {
        for &value in function.body(block).iter().rev() {
            if live[value.index()] || has_effect(function, value, target) {
                live[value.index()] = true;
                let mut next = Some(value);
                while let Some(user) = next {
                    for &arg in function.args(user) {
                        live[arg.index()] = true;
                        if is_passed[arg.index()] {
                            (is_passed[arg.index()], dead) = (false, dead - 1);
                            work.push(arg);
                        }
                    }
                    next = work.pop();
                }
            } else {
                (is_passed[value.index()], dead) = (true, dead + 1);
            }
        }
    }
    if dead == 0 {
        return;
    }
    if function.may_have(Op::Member) {
        for (_, member) in function.instructions().filter(|&(_, value)| function[value].op == Op::Member) {
            live[member.index()] = live[function.args(member)[0].index()];
        }
    }
    function.retain(|value| live[value.index()]);
}

#[inline]
fn has_effect(function: &Function, value: Value, target: &dyn Target) -> bool {
    let inst = &function[value];
    match inst.detail {
        Detail::Access(access) => inst.op != Op::Load || !access.is_plain(),
        Detail::Intrinsic(intrinsic) => !target.is_pure(intrinsic),
        _ if inst.op == Op::InlineAsm => function.assembly(value).has_effects,
        _ => inst.op.is_terminator() || inst.op == Op::Call,
    }
}
