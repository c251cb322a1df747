//! Address spaces, and the modifiers and fences that give an access its ordering.

use opsmith_codegen::ir::{self, Access, Flags, Op, Ordering, Type, Value};
use opsmith_core::{Inst, Name, Operand, OperandType};
use opsmith_nvptx_defs::types::U64;
use opsmith_nvptx_defs::{Cvta, CvtaTo, Fence, Level, Membar, MemoryModel, Order, Scope, Scopes, Space, Vector};

use crate::compile::body::{Body, Result};
use crate::compile::target::{is_packed, space};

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
        self.function[address].ty.space().and_then(|number| self.variables.space(number))
    }

    /// Writes `inst`, which was selected for the access `value`.
    pub fn access(&mut self, value: Value, access: Access, inst: &mut Inst) -> Result {
        let (op, args) = (self.function[value].op, self.function.args(value));
        let (space, has_model) = (self.space_of(args[0]), self.output.target.has::<MemoryModel>());
        let number = self.function[args[0]].ty.space();
        // No other thread can write to these, so that there is nothing to order.
        let is_private = matches!(number, Some(space::CONSTANT | space::LOCAL | space::PARAMETER));
        if op != Op::Load && matches!(number, Some(space::CONSTANT | space::PARAMETER)) {
            return Err(format!("`{op}` cannot write to constant memory"));
        }
        let ordering = if is_private { Ordering::Plain } else { access.ordering };
        let data = self.function.accessed_type(value);
        if ordering != Ordering::Plain && data.is_vector() && !is_packed(data) {
            return Err(format!("an atomic access to `{data}` is not supported"));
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
            None | Some(Order::Volatile) => op.is_atomic_update() && self.output.target.has::<Scopes>(),
            _ => true,
        };
        let scope = is_scoped.then(|| scope(access.scope));
        let vector = match data.lanes {
            _ if is_packed(data) => None,
            2 => Some(Vector::V2),
            4 => Some(Vector::V4),
            _ => None,
        };
        // The cache for this holds only what no thread writes.
        let is_constant =
            self.function[value].flags.contains(Flags::INVARIANT) && space == Some(Space::Global) && order.is_none();
        for (name, operand) in [
            (&const { Name::new("order") }, order.to_operand()),
            (&const { Name::new("scope") }, scope.to_operand()),
            (&const { Name::new("space") }, space.to_operand()),
            (&const { Name::new("vector") }, vector.to_operand()),
            (
                &const { Name::new("non_coherent") },
                if is_constant && op == Op::Load { Operand::integer(1) } else { Operand::ABSENT },
            ),
        ] {
            if !operand.is_absent() {
                set_field(inst, name, operand)?;
            }
        }

        if ordering == Ordering::SeqCst || releases && !has_model {
            self.fence(access)?;
        }
        self.write_inst(inst)?;
        if acquires && !has_model { self.fence(access) } else { Ok(()) }
    }

    pub fn fence(&mut self, access: Access) -> Result {
        match scope(access.scope) {
            Scope::Block if !self.output.target.has::<MemoryModel>() => self.emit(Membar::new(Level::Block)),
            Scope::System if !self.output.target.has::<MemoryModel>() => self.emit(Membar::new(Level::System)),
            _ if !self.output.target.has::<MemoryModel>() => self.emit(Membar::new(Level::Device)),
            scope if access.ordering == Ordering::SeqCst => self.emit(Fence::new(scope).with_order(Order::Sequential)),
            scope => self.emit(Fence::new(scope).with_order(Order::AcqRel)),
        }
    }

    /// Goes through the generic space.
    pub fn cast_address(&mut self, value: Value, source: Value) -> Result {
        let (from, to, mut address) = (self.space_of(source), self.space_of(value), self.register_of(source)?);
        if let Some(space) = from.filter(|_| from != to) {
            let generic = self.fresh(Type::I64);
            self.emit(Cvta::<U64>::new(generic, std::mem::replace(&mut address, generic), space))?;
        }
        if let Some(space) = to.filter(|_| from != to) {
            let specific = self.fresh(Type::I64);
            self.emit(CvtaTo::<U64>::new(specific, std::mem::replace(&mut address, specific), space))?;
        }
        self.homes[value] = address;
        Ok(())
    }
}

/// Sets a modifier that the pattern has left to the back end.
pub fn set_field(inst: &mut Inst, name: &Name, operand: Operand) -> Result {
    let (index, _) =
        inst.view().find(name).ok_or_else(|| format!("the instruction has no field `{}`", name.as_str()))?;
    inst.operands_mut()[index] = operand;
    Ok(())
}
