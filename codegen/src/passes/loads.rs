//! Finds the loads that no write can come before, which may go through a cache that is not kept coherent.

use rustc_hash::FxHashSet;

use crate::analysis::{Loops, Origins};
use crate::ir::{Detail, Flags, Function, Globals, Op, Ordering, Target, Value};

/// What a write can change, and what a load can be changed by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    Any,
    /// All but what `noalias` parameters point to.
    Common,
    Behind(Value),
}

/// Sets [`Flags::INVARIANT`] and [`Flags::UNCLOBBERED`] in a kernel whose blocks are ordered.
pub(super) fn mark_loads(
    function: &mut Function,
    target: &dyn Target,
    globals: &Globals,
    loops: &Loops,
    origins: &Origins,
) {
    if !function.is_kernel || !function.may_have(Op::Load) {
        return;
    }
    let mut written = FxHashSet::default();
    for block in function.blocks() {
        // A write in a loop comes before all of the loop.
        if let Some(id) = loops.headed_by(block).filter(|&id| loops[id].parent.is_none()) {
            let body = loops[id].blocks().flat_map(|block| function.body(block));
            written.extend(body.filter_map(|&value| writes(function, target, origins, value)));
        }
        for at in 0..function.body(block).len() {
            let value = function.body(block)[at];
            if let Some(memory) = writes(function, target, origins, value) {
                written.insert(memory);
            } else if function[value].op == Op::Load && function[value].access().is_some_and(|it| it.is_plain()) {
                let address = function.args(value)[0];
                let is_clobbered = match memory(function, origins, address) {
                    Memory::Any => !written.is_empty(),
                    own => written.contains(&own) || written.contains(&Memory::Any),
                };
                let space = function[address].ty.space();
                let known = if function[value].flags.contains(Flags::INVARIANT)
                    || is_constant(function, target, globals, origins, address)
                {
                    Flags::INVARIANT | Flags::UNCLOBBERED
                } else if space == Some(target.global_space()) && !is_clobbered {
                    Flags::UNCLOBBERED
                } else {
                    Flags::NONE
                };
                function[value].flags = function[value].flags | known;
            }
        }
    }
}

fn is_constant(function: &Function, target: &dyn Target, globals: &Globals, origins: &Origins, address: Value) -> bool {
    let space = function[address].ty.space();
    match origins.of(address).map(|origin| function[origin].detail) {
        _ if space == Some(target.constant_space()) || space == Some(target.parameter_space()) => true,
        _ if space != Some(target.global_space()) => false,
        Some(Detail::Global(global)) => globals[global].is_constant,
        Some(Detail::Param(at)) => function.params[at as usize].is_noalias && function.params[at as usize].is_readonly,
        _ => false,
    }
}

fn memory(function: &Function, origins: &Origins, address: Value) -> Memory {
    match origins.of(address) {
        Some(origin) if function.is_noalias(origin) => Memory::Behind(origin),
        Some(_) => Memory::Common,
        None => Memory::Any,
    }
}

/// The device memory that an instruction may change, or whose changes by other threads it may make visible.
fn writes(function: &Function, target: &dyn Target, origins: &Origins, value: Value) -> Option<Memory> {
    let inst = &function[value];
    match inst.detail {
        Detail::Access(access) if access.is_local => None,
        Detail::Access(access) if inst.op == Op::Fence || access.ordering.acquires() => Some(Memory::Any),
        Detail::Access(access) if inst.op != Op::Load || access.ordering != Ordering::Plain => {
            let address = function.args(value)[0];
            let is_elsewhere =
                [target.private_space(), target.workgroup_space()].map(Some).contains(&function[address].ty.space());
            (!is_elsewhere).then(|| memory(function, origins, address))
        }
        Detail::Intrinsic(intrinsic) => target.may_write(intrinsic).then_some(Memory::Any),
        _ => (inst.op == Op::InlineAsm && function.assembly(value).has_effects).then_some(Memory::Any),
    }
}
