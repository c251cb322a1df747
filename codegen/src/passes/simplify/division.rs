//! Division by a constant, as a multiplication by its reciprocal after Granlund and Montgomery.

use super::Simplifier;
use crate::ir::{Flags, Op, Type, Value};

impl Simplifier<'_> {
    pub(super) fn divide(&mut self, op: Op, dividend: Value, divisor: u64, flags: Flags) -> Option<Value> {
        let (ty, is_signed) = (self.ty(dividend), matches!(op, Op::SDiv | Op::SRem));
        let constant = self.function.constant(ty, divisor);
        Some(match op {
            _ if divisor == 0 => constant,
            Op::UDiv if divisor.is_power_of_two() => self.with(Op::LShr, dividend, divisor.ilog2().into()),
            Op::URem if divisor.is_power_of_two() => self.with(Op::And, dividend, divisor - 1),
            _ if ty.bits() < 32 => {
                let extend = if is_signed { Op::SExt } else { Op::ZExt };
                let wide = [dividend, constant].map(|value| self.op(extend, Type::I32, &[value]));
                let result = self.flagged(op, Type::I32, &wide, flags);
                self.op(Op::Trunc, ty, &[result])
            }
            Op::URem | Op::SRem => {
                let quotient = self.binary(if is_signed { Op::SDiv } else { Op::UDiv }, dividend, constant);
                let taken = self.binary(Op::Mul, quotient, constant);
                self.binary(Op::Sub, dividend, taken)
            }
            Op::UDiv => self.unsigned_quotient(dividend, divisor),
            _ => {
                let divisor = self.function.constant_signed(constant)?;
                let (quotient, zero) =
                    (self.signed_quotient(dividend, divisor.unsigned_abs(), flags), self.function.constant(ty, 0));
                if divisor < 0 { self.binary(Op::Sub, zero, quotient) } else { quotient }
            }
        })
    }

    fn unsigned_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        let (ty, used) = (self.ty(dividend), 64 - self.possible_bits(dividend).leading_zeros());
        if divisor >> (ty.bits() - 1) == 1 {
            let divisor = self.function.constant(ty, divisor);
            let fits = self.op(Op::IUge, Type::I1, &[dividend, divisor]);
            return self.op(Op::ZExt, ty, &[fits]);
        }
        let (factor, shift) = reciprocal(divisor, ty.bits(), used);
        let high = self.with(Op::UMulHigh, dividend, factor as u64);
        if factor >> ty.bits() == 0 {
            return self.with(Op::LShr, high, shift);
        }
        // The factor has one bit more than a word. Halving first keeps the sum with the dividend from wrapping.
        let rest = self.binary(Op::Sub, dividend, high);
        let half = self.with(Op::LShr, rest, 1);
        let sum = self.binary(Op::Add, half, high);
        self.with(Op::LShr, sum, shift - 1)
    }

    fn signed_quotient(&mut self, dividend: Value, divisor: u64, flags: Flags) -> Value {
        let (width, log) = (self.ty(dividend).bits(), u64::from(divisor.ilog2()));
        let top = u64::from(width - 1);
        if divisor.is_power_of_two() && (divisor == 1 || flags.contains(Flags::EXACT)) {
            return self.with(Op::AShr, dividend, log);
        } else if divisor.is_power_of_two() {
            let signs = self.with(Op::AShr, dividend, top);
            let bias = self.with(Op::LShr, signs, top + 1 - log);
            let biased = self.binary(Op::Add, dividend, bias);
            return self.with(Op::AShr, biased, log);
        }
        let (factor, shift) = reciprocal(divisor, width, width - 1);
        let mut high = self.with(Op::SMulHigh, dividend, factor as u64);
        if factor >> top != 0 {
            high = self.binary(Op::Add, high, dividend);
        }
        let (floor, is_negative) = (self.with(Op::AShr, high, shift), self.with(Op::LShr, dividend, top));
        self.binary(Op::Add, floor, is_negative)
    }

    /// The upper half of a product of less than 32 bits, from one of 32.
    pub(super) fn narrow_high_half(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ty = Some(self.ty(left)).filter(|ty| ty.bits() <= 16)?;
        let extend = if op == Op::SMulHigh { Op::SExt } else { Op::ZExt };
        let [left, right] = [left, right].map(|value| self.op(extend, Type::I32, &[value]));
        let product = self.binary(Op::Mul, left, right);
        let high = self.with(Op::LShr, product, ty.bits().into());
        Some(self.op(Op::Trunc, ty, &[high]))
    }
}

/// The factor `2^(width + shift) / divisor`, rounded up, with the least shift at which that is exact enough for
/// dividends of `used` bits. The divisor is no power of two, and has less than `width` bits.
fn reciprocal(divisor: u64, width: u32, used: u32) -> (u128, u64) {
    let divisor = u128::from(divisor);
    let excess = |shift: u32| divisor - (1 << (width + shift)) % divisor;
    let shift = (0..divisor.ilog2() + 1)
        .find(|&shift| excess(shift) <= 1 << (width + shift - used))
        .unwrap_or(divisor.ilog2() + 1);
    ((1 << (width + shift)) / divisor + 1, shift.into())
}
