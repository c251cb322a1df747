//! Address spaces, and the modifiers and fences that give an access its ordering.

use opsmith_codegen::ir::{self, Access, Op, Ordering, Value};
use opsmith_core::{Inst, Name, OperandType};
use opsmith_nvptx_defs::types::U64;
use opsmith_nvptx_defs::{Cvta, CvtaTo, Fence, Level, Membar, MemoryModel, Order, Scope, Scopes, Space, Vector};

use crate::compile::body::{Body, Result};
use crate::compile::lower::is_packed;

/// LLVM's number for generic addresses.
pub const GENERIC: u8 = 0;

/// The space that LLVM gives this number.
pub fn space(number: u8) -> Option<Space> {
    match number {
        1 => Some(Space::Global),
        3 => Some(Space::Shared),
        4 => Some(Space::Const),
        5 => Some(Space::Local),
        _ => None,
    }
}

fn scope(scope: ir::Scope) -> Scope {
    match scope {
        ir::Scope::Thread | ir::Scope::Subgroup | ir::Scope::Workgroup => Scope::Block,
        ir::Scope::Cluster => Scope::Cluster,
        ir::Scope::Device => Scope::Device,
        ir::Scope::System => Scope::System,
    }
}

impl Body<'_> {
    pub fn space_of(&self, address: Value) -> Option<Space> {
        self.function[address].ty.space().and_then(space)
    }

    /// Writes `inst`, which was selected for the access `value`.
    pub fn access(&mut self, value: Value, access: Access, inst: &mut Inst) -> Result {
        let (op, args) = (self.function[value].op, self.function.args(value));
        let (space, has_model) = (self.space_of(args[0]), self.output.target().has::<MemoryModel>());
        // No other thread can write to these, so that there is nothing to order.
        let is_private = matches!(space, Some(Space::Const | Space::Local));
        let ordering = if is_private { Ordering::Plain } else { access.ordering };
        let data = self.function[args.get(1).copied().unwrap_or(value)].ty;
        if ordering != Ordering::Plain && data.is_vector() {
            return Err(format!("an atomic access to `{data}` is not supported yet"));
        }
        let (acquires, releases) = (ordering.acquires() && op != Op::Store, ordering.releases() && op != Op::Load);
        let order = match (acquires, releases) {
            _ if is_private || ordering == Ordering::Plain && !access.volatile => None,
            _ if op.is_atomic_update() && !has_model => None,
            _ if ordering == Ordering::Plain || !has_model => Some(Order::Volatile),
            (false, false) => Some(Order::Relaxed),
            (true, false) => Some(Order::Acquire),
            (false, true) => Some(Order::Release),
            (true, true) => Some(Order::AcqRel),
        };
        let is_scoped = match order {
            None | Some(Order::Volatile) => op.is_atomic_update() && self.output.target().has::<Scopes>(),
            _ => true,
        };
        let scope = is_scoped.then(|| scope(access.scope));
        let vector = match data.lanes {
            _ if is_packed(data) => None,
            2 => Some(Vector::V2),
            4 => Some(Vector::V4),
            _ => None,
        };
        for (name, operand) in [
            ("order", order.to_operand()),
            ("scope", scope.to_operand()),
            ("space", space.to_operand()),
            ("vector", vector.to_operand()),
        ] {
            let field = inst.view().find(&Name::new(name));
            let (index, _) = field.ok_or_else(|| format!("the instruction for `{op}` has no field `{name}`"))?;
            inst.operands_mut()[index] = operand;
        }

        if ordering == Ordering::SeqCst || releases && !has_model {
            self.fence(access)?;
        }
        self.write_inst(inst)?;
        if acquires && !has_model { self.fence(access) } else { Ok(()) }
    }

    pub fn fence(&mut self, access: Access) -> Result {
        match scope(access.scope) {
            Scope::Block if !self.output.target().has::<MemoryModel>() => self.emit(Membar::new(Level::Block)),
            Scope::System if !self.output.target().has::<MemoryModel>() => self.emit(Membar::new(Level::System)),
            _ if !self.output.target().has::<MemoryModel>() => self.emit(Membar::new(Level::Device)),
            scope if access.ordering == Ordering::SeqCst => self.emit(Fence::new(scope).with_order(Order::Sequential)),
            scope => self.emit(Fence::new(scope).with_order(Order::AcqRel)),
        }
    }

    pub fn cast_address(&mut self, value: Value, source: Value) -> Result {
        let (from, to) = (self.register_of(source)?, self.define(value));
        match (self.space_of(source), self.space_of(value)) {
            (Some(space), None) => self.emit(Cvta::<U64>::new(to, from, space)),
            (None, Some(space)) => self.emit(CvtaTo::<U64>::new(to, from, space)),
            _ => Err("`addrspacecast` must be to or from the generic space".to_owned()),
        }
    }
}
