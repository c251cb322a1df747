//! Adding instructions to a function.

use std::cmp::Ordering;

use opsmith_core::Place;

use super::{Access, Block, Detail, Flags, Function, InlineAsm, Inst, Op, Type, Value};

/// The flags of an offset from an address to another part of the same object.
pub const WITHIN_OBJECT: Flags = Flags::INBOUNDS.with(Flags::NUW);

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
        let value = self.function.create(Inst { flags, ..Inst::new(op, ty, detail, self.place) }, args);
        self.function.append(self.block, value);
        value
    }

    /// Adds inline assembly that has at most one output.
    pub fn assembly(&mut self, assembly: InlineAsm, ty: Type, args: &[Value]) -> Value {
        self.function.assemblies.push(assembly.into());
        self.detailed(Op::InlineAsm, ty, args, Flags::NONE, Detail::Index(self.function.assemblies.len() as u32 - 1))
    }

    /// Adds an instruction that has only operands.
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.detailed(op, ty, args, Flags::NONE, Detail::None)
    }

    /// Adds an operation whose result has the type of its one operand.
    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.op(op, self.ty(value), &[value])
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// The value of any type that has the zero-extended `bits` in each lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let lane = if ty.lane_bits() <= 64 {
            self.function.constant(ty.lane(), bits)
        } else {
            let low = self.function.constant(Type::I64, bits);
            self.op(Op::ZExt, ty.lane(), &[low])
        };
        self.splat(lane, ty.lanes)
    }

    /// The same for an integer that is sign-extended.
    pub fn signed(&mut self, ty: Type, number: i64) -> Value {
        let low = self.constant(Type::int_of(ty.lane_bits().min(64)).with_lanes(ty.lanes), number as u64);
        self.resize(Op::SExt, low, ty)
    }

    /// The same for the float that is nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, super::float_code(ty, number))
    }

    /// The vector that has `lane` in each of its lanes.
    pub fn splat(&mut self, lane: Value, lanes: u8) -> Value {
        if lanes == 1 { lane } else { self.vector(&vec![lane; lanes.into()]) }
    }

    /// Adds a load.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.detailed(Op::Load, ty, &[address], Flags::NONE, Detail::Access(access))
    }

    /// Adds a store.
    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Value {
        self.detailed(Op::Store, Type::VOID, &[address, value], Flags::NONE, Detail::Access(access))
    }

    /// The bits of `value` as another type of its size, where either may be an address.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let as_ints = |ty: Type| ty.lane_as_int().with_lanes(ty.lanes);
        if self.ty(value) == ty {
            return value;
        } else if self.ty(value).is_pointer() {
            value = self.op(Op::PtrToInt, as_ints(self.ty(value)), &[value]);
        }
        value = self.bitcast(value, if ty.is_pointer() { as_ints(ty) } else { ty });
        if ty.is_pointer() { self.op(Op::IntToPtr, ty, &[value]) } else { value }
    }

    /// Adds a comparison with a constant.
    pub fn compare_with(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.constant(self.ty(left), bits);
        self.compare(op, left, right)
    }

    /// Adds an operation whose result has the type of `left`.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.function[left].ty, &[left, right])
    }

    /// Adds such an operation with a constant.
    pub fn with_constant(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.constant(self.ty(left), bits);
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
        let bytes = self.constant(ty.lane_as_int().with_lanes(ty.lanes), bytes);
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

    /// A value of any type for which any other would do.
    pub fn undefined(&mut self, ty: Type) -> Value {
        if ty.lane_bits() > 64 {
            return self.constant(ty, 0);
        }
        let lane = self.function.undefined(ty.lane());
        self.splat(lane, ty.lanes)
    }

    /// Adds a phi, which may get more operands later.
    pub fn phi(&mut self, incoming: &[(Block, Value)]) -> Value {
        let phi = self.op(Op::Phi, self.ty(incoming[0].1), &[]);
        self.function.set_incoming(phi, incoming);
        phi
    }

    /// Runs `body` with each index from `start` up to `end`, and goes on after the loop.
    pub fn counted_loop(&mut self, start: Value, end: Value, step: u64, body: impl FnOnce(&mut Self, Value)) {
        let (before, round, after) = (self.block, self.function.add_block(), self.function.add_block());
        let runs = self.compare(Op::IUlt, start, end);
        self.branch(runs, round, after);
        self.block = round;
        let index = self.phi(&[(before, start)]);
        body(self, index);
        let next = self.with_constant(Op::Add, index, step);
        self.function.add_incoming(index, self.block, next);
        let goes_on = self.compare(Op::IUlt, next, end);
        self.branch(goes_on, round, after);
        self.block = after;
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
