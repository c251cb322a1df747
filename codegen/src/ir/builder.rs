//! Adding instructions to a function.

use std::cmp::Ordering;

use opsmith_core::Place;

use super::{Block, Detail, Flags, Function, Inst, Op, Type, Value};

/// Adds instructions at the end of a block, before its terminator if it has one.
pub struct Builder<'f> {
    /// The function that grows.
    pub function: &'f mut Function,
    /// The block that takes the next instruction.
    pub block: Block,
    /// The source place that new instructions get.
    pub place: Place,
}

impl Builder<'_> {
    /// Adds an instruction with all its parts.
    pub fn detailed(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags, detail: Detail) -> Value {
        let value = self.function.create(Inst::new(op, ty, detail, self.place), args);
        self.function[value].flags = flags;
        self.function.append(self.block, value);
        value
    }

    /// Adds an instruction that has only operands.
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.detailed(op, ty, args, Flags::NONE, Detail::None)
    }

    /// Adds an operation whose result has the type of `left`.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.function[left].ty, &[left, right])
    }

    /// Adds such an operation between a scalar and a constant.
    pub fn with_constant(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.function.constant(self.function[left].ty, bits);
        self.binary(op, left, right)
    }

    /// Adds a comparison.
    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, Type::I1.with_lanes(self.function[left].ty.lanes), &[left, right])
    }

    /// Adds a choice between two values.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.function[if_true].ty, &[condition, if_true, if_false])
    }

    /// The bits of `value` as the type `ty`.
    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.function[value].ty == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// An integer truncated to `ty`, or widened to it by `extend`.
    pub fn resize(&mut self, extend: Op, value: Value, ty: Type) -> Value {
        match self.function[value].ty.bits().cmp(&ty.bits()) {
            Ordering::Less => self.op(extend, ty, &[value]),
            Ordering::Equal => value,
            Ordering::Greater => self.op(Op::Trunc, ty, &[value]),
        }
    }

    /// The address `bytes` past `address`.
    pub fn offset(&mut self, address: Value, bytes: u64, flags: Flags) -> Value {
        if bytes == 0 {
            return address;
        }
        let ty = self.function[address].ty;
        let bytes = self.function.constant(ty.lane_as_int(), bytes);
        self.detailed(Op::PtrAdd, ty, &[address, bytes], flags, Detail::None)
    }

    /// One lane of a vector. A scalar is its own lane.
    pub fn lane(&mut self, vector: Value, index: u8) -> Value {
        let Inst { op, ty, .. } = self.function[vector];
        if !ty.is_vector() {
            return vector;
        }
        if op == Op::BuildVector {
            return self.function.args(vector)[usize::from(index)];
        }
        let index = self.function.constant(Type::I32, index.into());
        self.op(Op::ExtractElement, ty.lane(), &[vector, index])
    }

    /// The vector of these lanes, or the lane itself if there is only one.
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.op(Op::BuildVector, self.function[lanes[0]].ty.with_lanes(lanes.len() as u8), lanes),
        }
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block) {
        let jump = self.op(Op::Jump, Type::VOID, &[]);
        self.function.set_targets(jump, &[target]);
    }

    /// Ends the block with a conditional branch.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let branch = self.op(Op::Branch, Type::VOID, &[condition]);
        self.function.set_targets(branch, &[if_true, if_false]);
    }
}
