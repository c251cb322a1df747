//! Address spaces, and the modifiers and fences that give an access its ordering.

use opsmith_codegen::ir::{self, Access, Flags, Op, Ordering, Type, Value};
use opsmith_core::{Inst, OperandType};
use opsmith_nvptx_defs::types::U64;
use opsmith_nvptx_defs::{
    Cvta, CvtaTo, Fence, Level, Membar, MemoryModel, NonCoherent, Order, Scope, Scopes, Space, Vector,
};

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
        set(inst, order)?;
        set(inst, scope)?;
        set(inst, space)?;
        set(inst, vector)?;
        set(inst, (is_constant && op == Op::Load).then_some(NonCoherent(true)))?;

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

/// Sets a modifier that the pattern has left to the back end, in the field of its type.
fn set<M: OperandType>(inst: &mut Inst, modifier: Option<M>) -> Result {
    let Some(modifier) = modifier else { return Ok(()) };
    let word = M::KIND.style.keywords().last();
    let field = inst.desc().operands.iter().position(|declared| declared.kind.style.keywords().last() == word);
    modifier.store(inst, field.ok_or("the instruction lacks a modifier that this access needs")?);
    Ok(())
}
