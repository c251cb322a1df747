//! Conversions between types.

use opsmith_codegen::ir::{Op, Scalar, Type, Value};

use super::{BOUND_DEPTH, Legalizer, WORD, as_bits};

impl Legalizer<'_> {
    pub(super) fn cast(&mut self, op: Op, value: Value, ty: Type) -> Option<Value> {
        let from = self.ty(value);
        let constant = self.0.function.constant_bits(value).zip(self.0.function.constant_signed(value));
        Some(match (op, constant) {
            (Op::ZExt | Op::Trunc, Some((bits, _))) => self.0.function.constant(ty, bits),
            (Op::SExt, Some((_, signed))) => self.0.function.constant(ty, signed as u64),
            (Op::ZExt | Op::SExt, _) if from == Type::I1 => {
                let [on, off] =
                    [if op == Op::ZExt { 1 } else { u64::MAX }, 0].map(|bits| self.0.function.constant(ty, bits));
                self.0.select(value, on, off)
            }
            (Op::Trunc, _) if ty == Type::I1 => {
                let (word, zero) = (self.rename(value, WORD), self.word(0));
                let bit = self.with_word(Op::And, word, 1);
                self.0.compare(Op::INe, bit, zero)
            }
            (Op::Trunc, _) if ty == WORD => self.half(value, 0),
            (Op::Trunc, _) => self.rename(value, ty),
            (Op::PtrToInt | Op::IntToPtr, _) if from.bits() < ty.bits() => {
                let bits = self.rename(value, as_bits(from));
                let extended = self.op(Op::ZExt, as_bits(ty), &[bits]);
                self.rename(extended, ty)
            }
            (Op::PtrToInt | Op::IntToPtr, _) if ty != Type::I1 => self.rename(value, ty),
            (Op::AddrSpaceCast, _) if from.bits() == 64 && ty.bits() == 64 => self.rename(value, ty),
            (Op::ZExt | Op::SExt, _) if from.bits() < 32 => {
                let (word, spare) = (self.rename(value, WORD), 32 - from.bits());
                let word = if op == Op::ZExt {
                    self.with_word(Op::And, word, u32::MAX >> spare)
                } else {
                    let high = self.with_word(Op::Shl, word, spare);
                    self.with_word(Op::AShr, high, spare)
                };
                if ty == Type::I64 { self.op(op, ty, &[word]) } else { self.rename(word, ty) }
            }
            (Op::SExt, _) if self.bound(value, BOUND_DEPTH) <= i32::MAX as u64 => self.0.op(Op::ZExt, ty, &[value]),
            (Op::SExt, _) => {
                let sign = self.with_word(Op::AShr, value, 31);
                self.join([value, sign])
            }
            (Op::UiToFp | Op::SiToFp, _) if from.bits() < 32 => {
                let word = self.op(if op == Op::UiToFp { Op::ZExt } else { Op::SExt }, WORD, &[value]);
                self.0.op(op, ty, &[word])
            }
            (Op::FpToUi | Op::FpToSi, _) if ty.bits() < 32 => {
                let word = self.0.op(op, WORD, &[value]);
                self.op(Op::Trunc, ty, &[word])
            }
            (Op::FpExt, _) if from.scalar == Scalar::BF16 && ty == Type::F32 => {
                let word = self.rename(value, WORD);
                let word = self.with_word(Op::Shl, word, 16);
                self.rename(word, ty)
            }
            _ => return None,
        })
    }
}
