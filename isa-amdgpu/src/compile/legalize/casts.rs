//! Conversions between types.

use opsmith_codegen::ir::{Flags, Op, Type, Value};

use super::{Legalizer, WORD, carrier};
use crate::compile::intrinsics::LEADING_ZEROS;

impl Legalizer<'_> {
    /// `value` had the type `from`.
    pub(super) fn cast(&mut self, op: Op, value: Value, from: Type, ty: Type, flags: Flags) -> Option<Value> {
        Some(match op {
            Op::Bitcast if from.lane_bits() > 1 && ty.lane_bits() > 1 => self.rename(value, carrier(ty)),
            _ if from.is_vector() || ty.is_vector() => return None,
            Op::AddrSpaceCast => self.change_space(value, ty)?,
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
                let resized =
                    self.resize(value, from.bits(), ty.bits(), op == Op::SExt && !flags.contains(Flags::NNEG));
                self.rename(resized, carrier(ty))
            }
            Op::FpExt => self.extend_float(value, from, ty),
            Op::FpTrunc if ty != Type::BF16 && ty.bits() * 2 == from.bits() => self.op(op, ty, &[value]),
            Op::UiToFp | Op::SiToFp if ty != Type::BF16 => self.integer_as_float(value, from, ty, op == Op::SiToFp),
            Op::FpToUi | Op::FpToSi => {
                let float = if from.bits() == 16 { self.extend_float(value, from, Type::F32) } else { value };
                match ty.bits() {
                    64 => self.float_as_long(float, op == Op::FpToSi),
                    bits => {
                        let word = self.op(op, WORD, &[float]);
                        self.resize(word, 32, bits, false)
                    }
                }
            }
            _ => return None,
        })
    }

    fn resize(&mut self, value: Value, from: u32, to: u32, signed: bool) -> Value {
        if from == 64 && to == 64 {
            return value;
        }
        let word = if from == 1 { value } else { self.part(value, 0, WORD) };
        let word = if from < to && from < 32 { self.extend(word, from, signed) } else { word };
        match to {
            1 => self.lowest_bit(word),
            64 => self.widen(word, signed),
            _ => word,
        }
    }

    pub(super) fn extend_float(&mut self, value: Value, from: Type, ty: Type) -> Value {
        let single = match from {
            Type::BF16 => {
                let bits = self.with(Op::Shl, value, 16);
                self.rename(bits, Type::F32)
            }
            Type::F16 => self.op(Op::FpExt, Type::F32, &[value]),
            _ => value,
        };
        if ty == Type::F32 { single } else { self.op(Op::FpExt, ty, &[single]) }
    }

    fn integer_as_float(&mut self, value: Value, from: Type, ty: Type, signed: bool) -> Value {
        let op = if signed { Op::SiToFp } else { Op::UiToFp };
        if ty == Type::F16 {
            // Whatever does not overflow a `half` is exact as a `float`.
            let single = self.integer_as_float(value, from, Type::F32, signed);
            return self.op(Op::FpTrunc, ty, &[single]);
        } else if from.bits() <= 32 {
            let word = self.resize(value, from.bits(), 32, signed);
            return self.op(op, ty, &[word]);
        } else if let Some(word) = self.narrowed(value, signed) {
            return self.op(op, ty, &[word]);
        } else if ty == Type::F64 {
            let [low, high] = self.halves(value);
            let (low, high, by) = (self.op(Op::UiToFp, ty, &[low]), self.op(op, ty, &[high]), self.word(32));
            let high = self.op(Op::Ldexp, ty, &[high, by]);
            return self.arithmetic(Op::FAdd, &[high, low]);
        }
        // The highest 32 bits decide, with one more that tells whether any below them is set.
        let magnitude = if signed { self.without_sign(value).0 } else { value };
        let top = self.part(magnitude, 1, WORD);
        let zeros = self.call(LEADING_ZEROS, WORD, &[top]);
        let by = self.with(Op::UMin, zeros, 32);
        let shifted = self.op(Op::Shl, Type::I64, &[magnitude, by]);
        let [low, high] = self.halves(shifted);
        let (sticky, width) = (self.with(Op::UMin, low, 1), self.word(32));
        let (word, exponent) = (self.binary(Op::Or, high, sticky), self.binary(Op::Sub, width, by));
        let rounded = self.op(Op::UiToFp, ty, &[word]);
        let scaled = self.op(Op::Ldexp, ty, &[rounded, exponent]);
        if signed { self.copy_sign(scaled, ty, value, Type::I64) } else { scaled }
    }

    fn float_as_long(&mut self, float: Value, signed: bool) -> Value {
        let (ty, whole) = (self.ty(float), self.whole(Op::FTrunc, float));
        // What a negative `float` has above the next lower multiple of a word's range may need too many digits.
        let by_magnitude = signed && ty == Type::F32;
        let number = if by_magnitude { self.op(Op::FAbs, ty, &[whole]) } else { whole };
        let [low, high] = self.split_float(number);
        let high = self.op(if signed && !by_magnitude { Op::FpToSi } else { Op::FpToUi }, WORD, &[high]);
        let low = self.op(Op::FpToUi, WORD, &[low]);
        let long = self.join([low, high]);
        if !by_magnitude {
            return long;
        }
        let bits = self.rename(whole, WORD);
        let signs = self.with(Op::AShr, bits, 31);
        let signs = self.join([signs; 2]);
        self.with_sign(long, signs)
    }
}
