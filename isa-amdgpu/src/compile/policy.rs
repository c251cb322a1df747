//! Cache policies: the bits by which an access says which caches may serve it.
//!
//! The waves of a workgroup share a first-level cache before gfx10, unless they are split. From then on they may run on
//! two compute units with a cache each, unless the workgroup keeps to one, or on gfx1250, where those share theirs.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Flags, Op, Ordering, Scope};
use opsmith_core::Target;

/// The bits of a cache policy before gfx12, under their usual names and those of CDNA 3.
const GLC: u8 = Cache::GLC.0;
const SLC: u8 = Cache::SLC.0;
const DLC: u8 = Cache::DLC.0;
const SC0: u8 = GLC;
const SC1: u8 = Cache::SCC.0;
/// From gfx12 on, a scope starts at this bit, and below it is a hint.
const SCOPE_SHIFT: u8 = 3;
const NONTEMPORAL_HINT: u8 = 1;
/// The bit of a buffer intrinsic's last operand that makes the access volatile.
const VOLATILE: u32 = 1 << 31;

/// Whether the threads of `scope` may see memory through different first-level caches.
pub(super) fn is_spread(scope: Scope, target: &Target) -> bool {
    let splits = target.has::<condition!(any(tgsplit, all(gfx10.., not(cumode), not(gfx1250_insts))))>();
    scope > Scope::Workgroup || (scope == Scope::Workgroup && splits)
}

/// The bits by which CDNA 3 and gfx12 name a scope.
pub(super) fn scope_bits(scope: Scope, target: &Target) -> u8 {
    let (workgroup, device, system) = match target.has::<condition!(gfx12..)>() {
        true => (u8::from(is_spread(Scope::Workgroup, target)) << SCOPE_SHIFT, 2 << SCOPE_SHIFT, 3 << SCOPE_SHIFT),
        false => (SC0, SC1, SC0 | SC1),
    };
    match scope {
        Scope::Thread | Scope::Subgroup => 0,
        Scope::Workgroup => workgroup,
        Scope::Cluster | Scope::Device => device,
        Scope::System => system,
    }
}

/// The cache policy of a vector access, without the bit that makes an atomic return.
pub(super) fn of_access(op: Op, access: Access, flags: Flags, target: &Target) -> u8 {
    let (is_atomic, is_load) = (access.ordering != Ordering::Plain, op == Op::Load);
    let scope = if is_atomic {
        access.scope
    } else if access.volatile {
        Scope::System
    } else {
        Scope::Thread
    };
    let streams = access.is_plain() && flags.contains(Flags::NONTEMPORAL);
    let only_if = |holds: bool, bits: u8| if holds { bits } else { 0 };
    if target.has::<condition!(gfx12..)>() {
        scope_bits(scope, target) | only_if(streams, NONTEMPORAL_HINT)
    } else if target.has::<features::gfx940_insts>() {
        if op.is_atomic_update() {
            only_if(scope == Scope::System, SC1)
        } else {
            scope_bits(scope, target) | only_if(streams, SLC)
        }
    } else {
        let is_rdna = target.has::<condition!(gfx10..)>();
        let passes_outer = match target.has::<features::gfx11>() {
            true => !is_atomic && (access.volatile || streams),
            false => is_rdna && is_load && scope > Scope::Workgroup,
        };
        only_if(is_load && is_spread(scope, target), GLC)
            | only_if(passes_outer, DLC)
            | only_if(streams, SLC | only_if(!(is_rdna && is_load), GLC))
    }
}

/// The same for a buffer intrinsic whose last operand is `given`. `op` says whether it is a load or a store.
pub(super) fn of_buffer_access(given: u32, op: Option<Op>, target: &Target) -> u8 {
    let stated = match () {
        _ if target.has::<condition!(gfx12..)>() => given & 0x1f,
        _ if target.has::<condition!(gfx10..)>() => given & 7,
        _ if target.has::<features::gfx90a_insts>() => given & 3 | (given >> 2 & 4),
        _ => given & 3,
    };
    let access = Access { volatile: given & VOLATILE != 0, ..Access::plain(1) };
    stated as u8 | op.map_or(0, |op| of_access(op, access, Flags::NONE, target))
}
