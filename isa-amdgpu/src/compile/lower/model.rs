//! The memory model: the cache policies, waits, write-backs and invalidations that make an access as ordered as asked.
//!
//! The waves of a workgroup share a first-level cache before gfx10, unless they are split. From then on they may run on
//! two compute units with a cache each, unless the workgroup keeps to one, or on gfx1250, where those share theirs.

use opsmith_amdgpu_defs::counters::{Counter, Counts};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Flags, Op, Ordering, Scope};
use opsmith_core::{Condition, Operand};

use super::Lowering;
use crate::compile::target::space;

/// The bits of a cache policy before gfx12, under their usual names and those of CDNA 3.
const GLC: u8 = Cache::GLC.0;
const SLC: u8 = Cache::SLC.0;
const DLC: u8 = Cache::DLC.0;
const SC0: u8 = GLC;
const SC1: u8 = Cache::SCC.0;
/// From gfx12 on, a scope starts at this bit, and below it is a hint.
const SCOPE_SHIFT: u8 = 3;
const NONTEMPORAL_HINT: u8 = 1;

impl Lowering<'_> {
    fn has<C: Condition>(&self) -> bool {
        self.out.target.has::<C>()
    }

    /// Whether the threads of `scope` may see memory through different first-level caches.
    fn is_spread(&self, scope: Scope) -> bool {
        let splits = self.has::<condition!(any(tgsplit, all(gfx10.., not(cumode), not(gfx1250_insts))))>();
        scope > Scope::Workgroup || (scope == Scope::Workgroup && splits)
    }

    /// The bits by which CDNA 3 and gfx12 name a scope.
    fn scope_bits(&self, scope: Scope) -> u8 {
        let (workgroup, device, system) = match self.has::<condition!(gfx12..)>() {
            true => (u8::from(self.is_spread(Scope::Workgroup)) << SCOPE_SHIFT, 2 << SCOPE_SHIFT, 3 << SCOPE_SHIFT),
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
    pub(super) fn policy(&self, op: Op, access: Access, flags: Flags) -> u8 {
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
        if self.has::<condition!(gfx12..)>() {
            self.scope_bits(scope) | only_if(streams, NONTEMPORAL_HINT)
        } else if self.has::<features::gfx940_insts>() {
            if op.is_atomic_update() {
                only_if(scope == Scope::System, SC1)
            } else {
                self.scope_bits(scope) | only_if(streams, SLC)
            }
        } else {
            let is_rdna = self.has::<condition!(gfx10..)>();
            let passes_outer = match self.has::<features::gfx11>() {
                true => !is_atomic && (access.volatile || streams),
                false => is_rdna && is_load && scope > Scope::Workgroup,
            };
            only_if(is_load && self.is_spread(scope), GLC)
                | only_if(passes_outer, DLC)
                | only_if(streams, SLC | only_if(!(is_rdna && is_load), GLC))
        }
    }

    /// Runs `emit`, which adds an access, between what its ordering asks for.
    pub(super) fn ordered(&mut self, op: Op, access: Access, space: u8, emit: impl FnOnce(&mut Self)) {
        let is_cached = space != space::WORKGROUP;
        // Only its own workgroup can reach workgroup memory.
        let scope = if is_cached { access.scope } else { access.scope.min(Scope::Workgroup) };
        let is_shared = access.ordering != Ordering::Plain && scope >= Scope::Workgroup && space != space::PRIVATE;
        let is_bare_volatile = access.volatile && access.ordering == Ordering::Plain && is_cached;
        if is_shared && access.ordering.releases() {
            self.release(scope, op != Op::Load);
        } else if is_bare_volatile && op == Op::Store && self.has::<condition!(all(gfx12, not(gfx1250_insts)))>() {
            self.drain(Scope::System);
        }
        // An access that must not be replayed waits until no earlier one can fault.
        if !access.is_plain() && is_cached {
            self.wait_for(&[Counter::Translation]);
        }
        emit(self);
        if is_shared && access.ordering.acquires() && op != Op::Store {
            self.drain(scope);
            self.invalidate(scope);
        } else if is_bare_volatile {
            self.wait_for(&[if op == Op::Load { Counter::Load } else { Counter::Store }]);
        }
    }

    pub(super) fn fence(&mut self, access: Access) -> Operand {
        if access.scope >= Scope::Workgroup && access.is_local {
            self.wait_for(&[Counter::Lds]);
        } else if access.scope >= Scope::Workgroup {
            self.release(access.scope, access.ordering.releases());
            if access.ordering.acquires() {
                self.invalidate(access.scope);
            }
        }
        Operand::ABSENT
    }

    fn wait_for(&mut self, counters: &[Counter]) {
        let (raised, target) = (self.out.raised[0], self.out.target);
        // Before gfx10, stores raise the counter of the loads.
        let is_joint = |counter| counter == Counter::Store && !target.has::<condition!(gfx10..)>();
        let is_wanted = |counter: Counter| {
            counters.iter().any(|&own| own == counter || (is_joint(own) && counter == Counter::Load))
        };
        let some = |wanted: bool| {
            let own = Counter::ALL
                .into_iter()
                .filter(|&counter| raised.get(counter).is_some() && is_wanted(counter) == wanted);
            own.fold(Counts::NONE, |counts, counter| counts.until(counter, 0))
        };
        self.out.raised[0] = some(false);
        some(true).instructions(self.out.target).into_iter().for_each(|wait| self.out.emit(wait));
    }

    /// Waits until the threads of `scope` can see every earlier access as done.
    fn drain(&mut self, scope: Scope) {
        match self.is_spread(scope) || self.has::<condition!(gfx10..)>() {
            true => self.wait_for(&[Counter::Lds, Counter::Load, Counter::Store]),
            false => self.wait_for(&[Counter::Lds]),
        }
    }

    /// The same, and with `writes_back` first sends on what caches hold that `scope` does not share.
    fn release(&mut self, scope: Scope, writes_back: bool) {
        let (cache, is_system) = (Cache(self.scope_bits(scope)), scope == Scope::System);
        match () {
            _ if !writes_back || scope == Scope::Workgroup => {}
            _ if self.has::<features::gfx1250_insts>() || (is_system && self.has::<features::gfx12>()) => {
                self.out.emit(GlobalWb { cache, ..GlobalWb::new() });
            }
            _ if self.has::<features::gfx940_insts>() => self.out.emit(BufferWbl2 { cache }),
            _ if is_system && self.has::<features::gfx90a_insts>() => self.out.emit(BufferWbl2::new()),
            _ => {}
        }
        self.drain(scope);
    }

    /// Empties the caches that `scope` does not share. The outer one goes first, or it would refill the inner one.
    fn invalidate(&mut self, scope: Scope) {
        let cache = Cache(self.scope_bits(scope));
        match () {
            _ if !self.is_spread(scope) => {}
            _ if self.has::<condition!(gfx12..)>() => self.out.emit(GlobalInv { cache, ..GlobalInv::new() }),
            _ if self.has::<condition!(gfx10..)>() => {
                (scope > Scope::Workgroup).then(|| self.out.emit(BufferGl1Inv::new()));
                self.out.emit(BufferGl0Inv::new());
            }
            _ if self.has::<features::gfx940_insts>() => self.out.emit(BufferInv { cache }),
            _ if self.has::<features::gfx6>() => self.out.emit(BufferWbinvl1::new()),
            _ => {
                (scope == Scope::System && self.has::<features::gfx90a_insts>())
                    .then(|| self.out.emit(BufferInv::new()));
                self.out.emit(BufferWbinvl1Vol::new());
            }
        }
    }
}
