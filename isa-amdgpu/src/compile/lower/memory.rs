//! Addresses, and the waits and cache controls of the memory model.
//!
//! A workgroup may run on two compute units, each with its own first-level cache. So even within a workgroup, an
//! atomic load must pass that cache by and an acquire must empty it.

use opsmith_amdgpu_defs::classes::SMEM;
use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::operands::{AtomicCache, Cache, Off, Outstanding, S, Waits};
use opsmith_codegen::ir::{Access, Function, Op, Ordering, Scope, Type, Value};
use opsmith_core::{Inst, Operand, Role};

use super::{Lowering, ZERO};
use crate::compile::target::space;

fn field(inst: &Inst, name: &str) -> Option<usize> {
    inst.desc().operands.iter().position(|declared| declared.name.as_str() == name)
}

/// Whether `value` is an atomic access of more bits than memory moves in one step.
pub(super) fn is_torn(function: &Function, value: Value) -> bool {
    let is_atomic = function[value].access().is_some_and(|access| access.ordering != Ordering::Plain);
    is_atomic && function.args(value).iter().chain([&value]).any(|&each| function[each].ty.bits() > 64)
}

impl Lowering<'_> {
    /// Emits `inst`, which does the access `value` and whose first source is its address.
    pub(super) fn access(&mut self, value: Value, access: Access, mut inst: Inst) {
        let (op, address) = (self.function[value].op, self.function.args(value)[0]);
        self.set_address(&mut inst, address);

        let is_cached = self.ty(address).space() != Some(space::WORKGROUP);
        let is_shared = access.ordering != Ordering::Plain && access.scope >= Scope::Workgroup;
        let cache = match op {
            Op::Load if access.volatile => Some(Cache::GLC | Cache::DLC),
            Op::Store if access.volatile => Some(Cache::DLC),
            Op::Load if is_shared => Some(Cache::GLC),
            _ => None,
        };
        if let Some((cache, index)) = cache.zip(field(&inst, "cache")) {
            inst.operands_mut()[index] = Operand::integer(cache.0.into());
        }

        if is_shared && access.ordering.releases() {
            self.drain();
        }
        self.out.emit(inst);
        if is_shared && access.ordering.acquires() && op != Op::Store {
            self.drain();
            // Only its own workgroup can have written to workgroup memory.
            self.invalidate(if is_cached { access.scope } else { Scope::Workgroup });
        } else if access.volatile && is_cached {
            self.drain();
        }
    }

    pub(super) fn fence(&mut self, access: Access) -> Operand {
        if access.scope >= Scope::Workgroup {
            self.drain();
            if access.ordering.acquires() {
                self.invalidate(access.scope);
            }
        }
        Operand::ABSENT
    }

    /// Waits until every earlier access is done.
    fn drain(&mut self) {
        let target = self.out.target;
        let loads = Waits::nothing(target).until(Outstanding::Vm, 0, target);
        self.out.emit(SWaitcnt::new(loads.until(Outstanding::Lgkm, 0, target)));
        self.out.emit(SWaitcntVscnt::new(S::NULL, 0));
    }

    /// Empties the caches that `scope` does not share. The outer one goes first, or it would refill the inner one.
    fn invalidate(&mut self, scope: Scope) {
        if scope > Scope::Workgroup {
            self.out.emit(BufferGl1Inv::new());
        }
        self.out.emit(BufferGl0Inv::new());
    }

    /// In global memory, the new and the expected value are one operand.
    pub(super) fn compare_and_swap(&mut self, value: Value) -> Option<Operand> {
        let (access, address) = (self.function[value].access()?, self.function.args(value)[0]);
        if self.ty(address).space() != Some(space::GLOBAL) {
            return None;
        }
        let [address, expected, new] = self.operands(value);
        let (seen, data) = (self.register(value), self.tuple(VGPR, &[new, expected], self.width(value)));
        let cache = AtomicCache::RETURN;
        let inst = match self.ty(value) {
            Type::I32 => {
                GlobalAtomicCmpswapB32 { cache, ..GlobalAtomicCmpswapB32::new(seen, address, data, Off) }.into()
            }
            Type::I64 => {
                GlobalAtomicCmpswapB64 { cache, ..GlobalAtomicCmpswapB64::new(seen, address, data, Off) }.into()
            }
            _ => return None,
        };
        self.access(value, access, inst);
        Some(seen)
    }

    /// Spreads an address over the fields that `inst` has for it: a constant offset, a scalar base, and the rest.
    fn set_address(&self, inst: &mut Inst, mut address: Value) {
        if let (&[base, offset], Some(index)) = (self.look_through(address, Op::PtrAdd), field(inst, "offset"))
            && let Some(offset) =
                self.function.constant_signed(offset).filter(|&offset| self.takes(inst, index, offset))
        {
            inst.operands_mut()[index] = Operand::integer(offset);
            address = base;
        }
        let mut rest = self.operand(address);
        if let Some((index, (base, offset))) = field(inst, "saddr").zip(self.scalar_base(address)) {
            inst.operands_mut()[index] = base;
            rest = offset;
        }
        let first_source = inst.desc().operands.iter().position(|declared| declared.role == Role::Use);
        inst.operands_mut()[first_source.expect("an access has an address")] = rest;
    }

    fn takes(&self, inst: &Inst, index: usize, offset: i64) -> bool {
        let target = self.out.target;
        let range = inst.desc().forms(target).find_map(|form| form.binding.field(index)).map(|field| field.range());
        // A scalar load drops the low bits of its base and of its offset separately.
        let is_exact = !inst.view().classes(target).intersects(SMEM) || (offset >= 0 && offset % 4 == 0);
        is_exact && range.is_some_and(|(low, high)| (low..=high).contains(&offset))
    }

    /// An address as a pair of SGPRs and an unsigned word that is added to it.
    fn scalar_base(&self, address: Value) -> Option<(Operand, Operand)> {
        let in_sgprs = |value| Some(self.operand(value)).filter(|operand| operand.bank() == Some(SGPR));
        if let Some(base) = in_sgprs(address) {
            return Some((base, ZERO));
        }
        let &[base, offset] = self.look_through(address, Op::PtrAdd) else { return None };
        Some((in_sgprs(base)?, self.operand(*self.look_through(offset, Op::ZExt).first()?)))
    }
}
