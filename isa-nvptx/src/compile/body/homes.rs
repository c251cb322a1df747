//! Where each value is, and the copies and loads that bring it there.

use opsmith_codegen::ir::{Detail, Op, Param, Type, Value};
use opsmith_core::{self as core, Inst, Kind, Operand};
use opsmith_nvptx_defs::text::{Named, admits, needs_list};
use opsmith_nvptx_defs::types::{B8, B16, B32, B64, DataType, Pred};
use opsmith_nvptx_defs::{And, Compare, Ld, Mov, Setp, Space};
use smallvec::SmallVec;

use super::{Body, Result};
use crate::compile::target::is_packed;

pub type Operands = SmallVec<[Operand; 4]>;

impl Body<'_> {
    pub fn fresh(&mut self, ty: Type) -> Operand {
        let count = &mut self.counts[class(ty) as usize];
        *count += 1;
        class(ty).register(*count - 1)
    }

    pub fn list(&mut self, lanes: &[Operand]) -> Operand {
        self.lanes.extend(lanes);
        core::Value::List { start: self.lanes.len() - lanes.len(), len: lanes.len() }.into()
    }

    pub fn lanes_of(&self, home: Operand) -> Option<Operands> {
        let core::Value::List { start, len } = home.value() else { return None };
        Some(Operands::from_slice(&self.lanes[start..start + len]))
    }

    /// Gives a value registers of its own.
    pub fn define(&mut self, value: Value) -> Operand {
        let ty = self.function[value].ty;
        self.homes[value] = if ty.is_vector() && !is_packed(ty) {
            let lanes: Operands = (0..ty.lanes).map(|_| self.fresh(ty.lane())).collect();
            self.list(&lanes)
        } else {
            self.fresh(ty)
        };
        self.homes[value]
    }

    pub fn home(&self, value: Value) -> Operand {
        match self.function[value].detail {
            Detail::Bits(_) => Operand::integer(self.function.constant_signed(value).unwrap_or_default()),
            Detail::Global(global) => self.variables.symbol(global),
            _ if self.function[value].op == Op::Frame => self.variables.frame().1,
            _ => self.homes[value],
        }
    }

    pub fn copy(&mut self, to: Operand, from: Operand, ty: Type) -> Result {
        match class(ty) {
            DataType::Pred => self.emit(Mov::<Pred>::new(to, from)),
            DataType::B16 => self.emit(Mov::<B16>::new(to, from)),
            DataType::B32 => self.emit(Mov::<B32>::new(to, from)),
            _ => self.emit(Mov::<B64>::new(to, from)),
        }
    }

    pub fn fresh_copy(&mut self, from: Operand, ty: Type) -> Result<Operand> {
        let register = self.fresh(ty);
        self.copy(register, from, ty).map(|()| register)
    }

    pub fn in_register(&mut self, operand: Operand, ty: Type) -> Result<Operand> {
        if operand.bank().is_some() { Ok(operand) } else { self.fresh_copy(operand, ty) }
    }

    pub fn register_of(&mut self, value: Value) -> Result<Operand> {
        self.in_register(self.home(value), self.function[value].ty)
    }

    /// A register, or a variable that is accessed in its own space.
    pub fn address_of(&mut self, value: Value) -> Result<Operand> {
        if self.function[value].op.is_leaf() && Named::of(self.home(value)).is_some() {
            Ok(self.home(value))
        } else {
            self.register_of(value)
        }
    }

    /// `operand` as a field of this kind can hold it.
    pub fn fit(&mut self, operand: Operand, ty: Type, kind: &'static Kind, inst: &mut Inst) -> Result<Operand> {
        if let Some(lanes) = self.lanes_of(operand) {
            let lanes = lanes.into_iter().map(|lane| self.in_register(lane, ty.lane()));
            return Ok(inst.list(lanes.collect::<Result<Operands>>()?));
        }
        if admits(kind, operand) {
            return Ok(operand);
        }
        let register = self.in_register(operand, ty)?;
        Ok(if needs_list(kind) { inst.list([register]) } else { register })
    }

    pub fn parameter(&mut self, index: u32, param: &Param) -> Result {
        let (ty, address) = (self.function[param.value].ty, Named::KernelParameter.symbol(index));
        if param.in_memory.is_some() {
            self.homes[param.value] = address;
            return Ok(());
        }
        let home = self.define(param.value);
        if ty == Type::I1 {
            let [byte, bit] = [Type::I16; 2].map(|ty| self.fresh(ty));
            self.emit(Ld::<B8>::new(byte, address).with_space(Space::Param))?;
            self.emit(And::<B16>::new(bit, byte, 1))?;
            return self.emit(Setp::<B16>::new(home, bit, 0, Compare::Ne));
        }
        let registers = self.lanes_of(home).unwrap_or_else(|| Operands::from_slice(&[home]));
        let bytes = ty.bytes() as usize / registers.len();
        (0..).step_by(bytes).zip(registers).try_for_each(|(offset, register)| match bytes {
            1 => self.emit(Ld::<B8>::new(register, (address, offset)).with_space(Space::Param)),
            2 => self.emit(Ld::<B16>::new(register, (address, offset)).with_space(Space::Param)),
            4 => self.emit(Ld::<B32>::new(register, (address, offset)).with_space(Space::Param)),
            _ => self.emit(Ld::<B64>::new(register, (address, offset)).with_space(Space::Param)),
        })
    }
}

/// The type of the narrowest registers that hold a type of the IR.
pub fn class(ty: Type) -> DataType {
    if ty == Type::I1 { DataType::Pred } else { DataType::untyped(ty.bits().clamp(16, 64)) }
}
