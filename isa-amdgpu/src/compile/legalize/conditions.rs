//! Comparisons, and what is done with their results.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Op, Type, Value, evaluate};

use super::words::is_signed;
use super::{Legalizer, Values, WORD};

impl Legalizer<'_> {
    /// A comparison of integers or addresses that had the type `ty`.
    pub(super) fn compare_as(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Value {
        if ty.bits() >= 32 {
            let [left, right] = [left, right].map(|side| self.rename(side, ty.lane_as_int()));
            return self.compare(op, left, right);
        }
        let is_clean = |side| {
            self.bits(side).is_some() || self.known(side).largest() >> 16 == 0 || self.known(side).signed_bits() <= 16
        };
        if ty == Type::I16 && self.has::<features::_16_bit_insts>() && !(is_clean(left) && is_clean(right)) {
            let [left, right] = [left, right].map(|side| self.rename(side, ty));
            return self.compare(op, left, right);
        }
        let is_extended = |side| self.ty(side) == WORD && self.known(side).signed_bits() <= ty.bits();
        let signed =
            is_signed(op) || (self.bits(left).is_none() && is_extended(left) && !self.known(left).is_natural());
        let [left, right] = [left, right].map(|side| self.extend(side, ty.bits(), signed));
        self.compare(op, left, right)
    }

    pub(super) fn compare_with(&mut self, op: Op, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.compare(op, left, right)
    }

    /// A comparison of words, of 64 bits or of floats.
    pub(super) fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        if ty == Type::I64
            && let Some(narrowed) = self.narrow_comparison(op, left, right)
        {
            return narrowed;
        }
        match (self.bits(left), self.bits(right)) {
            (Some(left), Some(right))
                if ty.is_int()
                    && let Some(holds) = evaluate(op, ty, Type::I1, &[left.into(), right.into()], &|_| false) =>
            {
                self.constant(Type::I1, holds as u64)
            }
            (None, Some(number)) => {
                if let &[condition, on, off] = self.parts_of(left, Op::Select)
                    && matches!(op, Op::IEq | Op::INe)
                    && self.bits(off) == Some(number)
                    && self.bits(on).is_some_and(|on| on != number)
                {
                    return if op == Op::INe { condition } else { self.not(condition) };
                }
                // Only the first source of a short encoding can be a constant.
                self.op(op.swapped().unwrap_or(op), Type::I1, &[right, left])
            }
            _ => self.op(op, Type::I1, &[left, right]),
        }
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        let yes = self.constant(Type::I1, 1);
        self.logic(Op::Xor, condition, yes)
    }

    pub(super) fn logic(&mut self, op: Op, left: Value, right: Value) -> Value {
        let inner = self.builder.function[left].op;
        match (op, self.bits(left), self.bits(right)) {
            (_, Some(_), None) => self.logic(op, right, left),
            (Op::And, _, Some(1)) | (Op::Or | Op::Xor, _, Some(0)) => left,
            (Op::And | Op::Or, _, Some(_)) => right,
            (_, Some(bit), _) => self.constant(Type::I1, bit ^ 1),
            (_, _, Some(_)) if let Some(opposite) = inner.inverted() => {
                let args = Values::from_slice(self.builder.function.args(left));
                self.op(opposite, Type::I1, &args)
            }
            _ => self.op(op, Type::I1, &[left, right]),
        }
    }

    pub(super) fn select(&mut self, condition: Value, on: Value, off: Value) -> Value {
        let ty = self.ty(on);
        match (self.bits(condition), self.parts_of(condition, Op::Xor)) {
            (Some(0), _) => off,
            (known, _) if known.is_some() || on == off => on,
            (_, &[inverse, yes]) if self.bits(yes).is_some() => self.select(inverse, off, on),
            _ if ty == Type::I1 && self.bits(on) == Some(1) => self.logic(Op::Or, condition, off),
            _ if ty == Type::I1 => {
                let (taken, inverse) = (self.logic(Op::And, condition, on), self.not(condition));
                if self.bits(off) == Some(1) {
                    return self.logic(Op::Or, inverse, on);
                }
                let others = self.logic(Op::And, inverse, off);
                self.logic(Op::Or, taken, others)
            }
            _ if ty.bits() > 32 => {
                let (on, off) = (self.words(on), self.words(off));
                let words: Values = on.into_iter().zip(off).map(|(on, off)| self.select(condition, on, off)).collect();
                self.tuple(&words, ty)
            }
            _ => self.op(Op::Select, ty, &[condition, on, off]),
        }
    }
}
