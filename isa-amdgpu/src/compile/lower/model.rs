//! The memory model: the waits, write-backs and invalidations that make an access as ordered as asked.

use opsmith_amdgpu_defs::counters::{Counter, Counts};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Op, Ordering, Scope};
use opsmith_core::{Condition, Operand};

use super::Lowering;
use crate::compile::policy::{is_spread, scope_bits};
use crate::compile::target::space;

impl Lowering<'_> {
    fn has<C: Condition>(&self) -> bool {
        self.out.target.has::<C>()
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
        match is_spread(scope, self.out.target) || self.has::<condition!(gfx10..)>() {
            true => self.wait_for(&[Counter::Lds, Counter::Load, Counter::Store]),
            false => self.wait_for(&[Counter::Lds]),
        }
    }

    /// The same, and with `writes_back` first sends on what caches hold that `scope` does not share.
    fn release(&mut self, scope: Scope, writes_back: bool) {
        let (cache, is_system) = (Cache(scope_bits(scope, self.out.target)), scope == Scope::System);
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
        let cache = Cache(scope_bits(scope, self.out.target));
        match () {
            _ if !is_spread(scope, self.out.target) => {}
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
