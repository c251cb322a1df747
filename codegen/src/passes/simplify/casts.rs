//! Casts of casts, and parts that are taken out of what was just put together.

use super::Simplifier;
use crate::ir::{Op, Type, Value};

/// How many operations deep a part is looked for.
const FIELD_DEPTH: u32 = 10;

enum Field {
    Zero,
    Whole(Value),
}

impl Simplifier<'_> {
    pub(super) fn cast(&mut self, op: Op, ty: Type, from: Value) -> Option<Value> {
        let (inner_op, &inner) = (self.function[from].op, self.function.args(from).first()?);
        let source = self.ty(inner);
        Some(match (op, inner_op) {
            _ if source.is_vector() => return None,
            (Op::Bitcast, Op::Bitcast) if source == ty => inner,
            (Op::Bitcast, Op::Bitcast)
            | (Op::ZExt | Op::SExt, Op::ZExt)
            | (Op::SExt, Op::SExt)
            | (Op::Trunc, Op::Trunc) => self.op(inner_op, ty, &[inner]),
            (Op::Trunc, Op::ZExt | Op::SExt) => self.resize(inner_op, inner, ty),
            (Op::IntToPtr, Op::PtrToInt) | (Op::PtrToInt, Op::IntToPtr)
                if source == ty && self.ty(from).bits() == ty.bits() =>
            {
                inner
            }
            (Op::AddrSpaceCast, Op::AddrSpaceCast) if source == ty && self.ty(from).space() == Some(0) => inner,
            (Op::Trunc, _) => match self.field(from, 0, ty.bits().into(), FIELD_DEPTH)? {
                Field::Zero => self.function.constant(ty, 0),
                Field::Whole(part) => part,
            },
            _ => return None,
        })
    }

    /// The `width` bits of an integer from `start` on, if they are zeros or a value that exists.
    fn field(&self, value: Value, start: u64, width: u64, depth: u32) -> Option<Field> {
        let (size, depth) = (u64::from(self.ty(value).bits()), depth.checked_sub(1)?);
        match (self.function[value].op, self.function.args(value)) {
            _ if start >= size => Some(Field::Zero),
            _ if start + width > size => None,
            _ if width == size => Some(Field::Whole(value)),
            (Op::ZExt, &[narrow]) => self.field(narrow, start, width, depth),
            (Op::LShr, &[shifted, amount]) => self.field(shifted, start + self.bits(amount)?.min(size), width, depth),
            (Op::Shl, &[shifted, amount]) => match self.bits(amount)? {
                amount if start + width <= amount => Some(Field::Zero),
                amount => self.field(shifted, start.checked_sub(amount)?, width, depth),
            },
            (Op::Or, &[left, right]) => {
                match (self.field(right, start, width, depth)?, self.field(left, start, width, depth)?) {
                    (Field::Zero, field) | (field, Field::Zero) => Some(field),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
