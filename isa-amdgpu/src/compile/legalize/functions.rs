//! Quotients, roots and the other functions that start from the processor's approximations.
//!
//! The approximations of `float` flush denormal inputs and results, whatever MODE says.

use std::f64::consts::TAU;

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Flags, Inst, Op, Type, Value, float_code};

use super::{Legalizer, WORD};
use crate::compile::intrinsics::*;

/// The error of the sequences that take one reciprocal and do not refine it.
const ROUGH_ULPS: f32 = 2.5;
/// The bits of `is.fpclass` for the numbers that are their own roots.
const ZERO_OR_INFINITY: u32 = 0x260;

impl Legalizer<'_> {
    /// A correctly rounded quotient of `float` or `double` stays, as it needs VCC and MODE.
    pub(super) fn quotient(&mut self, inst: Inst, dividend: Value, divisor: Value) -> Value {
        let (ty, by_reciprocal) = (inst.ty, inst.flags.contains(Flags::ARCP));
        let (is_rough, flushes) = (inst.flags.contains(Flags::AFN), self.builder.function.flushes(ty));
        let is_reciprocal = self.bits(dividend) == Some(float_code(ty, 1.0));
        let is_loose = by_reciprocal || inst.ulps() >= if is_reciprocal { 1.0 } else { ROUGH_ULPS };
        match ty {
            Type::F16 if is_rough || by_reciprocal => self.times_reciprocal(dividend, divisor),
            Type::F16 => {
                let [top, bottom] = [dividend, divisor].map(|half| self.extend_float(half, ty, Type::F32));
                let (reciprocal, rough) =
                    (self.call(RECIPROCAL, Type::F32, &[bottom]), self.times_reciprocal(top, bottom));
                let rest = self.residue(top, bottom, rough);
                let refined = self.arithmetic(Op::Fma, &[rest, reciprocal, rough]);
                let rounded = self.op(Op::FpTrunc, ty, &[refined]);
                self.call(MEND_QUOTIENT, ty, &[rounded, divisor, dividend])
            }
            Type::F32 if is_rough || (flushes && is_loose && (by_reciprocal || is_reciprocal)) => {
                self.times_reciprocal(dividend, divisor)
            }
            Type::F32 if is_loose && flushes => {
                // The reciprocal of a huge divisor would be flushed to zero, so such a divisor is scaled down first.
                let (size, huge) = (self.arithmetic(Op::FAbs, &[divisor]), self.number(ty, 2_f64.powi(96)));
                let is_huge = self.compare(Op::FOgt, size, huge);
                let scale = self.either(is_huge, 2_f64.powi(-32), 1.0);
                let scaled = self.arithmetic(Op::FMul, &[divisor, scale]);
                let quotient = self.times_reciprocal(dividend, scaled);
                self.arithmetic(Op::FMul, &[scale, quotient])
            }
            Type::F32 if is_loose && !self.has::<features::gfx6>() => {
                let [top, bottom] = [dividend, divisor].map(|whole| self.op(Op::FrexpMantissa, ty, &[whole]));
                let [above, below] = [dividend, divisor].map(|whole| self.op(Op::FrexpExponent, WORD, &[whole]));
                let (quotient, exponent) = (self.times_reciprocal(top, bottom), self.binary(Op::Sub, above, below));
                self.op(Op::Ldexp, ty, &[quotient, exponent])
            }
            _ => self.op(Op::FDiv, ty, &[dividend, divisor]),
        }
    }

    fn times_reciprocal(&mut self, dividend: Value, divisor: Value) -> Value {
        let ty = self.ty(dividend);
        let reciprocal = self.call(RECIPROCAL, ty, &[divisor]);
        if self.bits(dividend) == Some(float_code(ty, 1.0)) {
            reciprocal
        } else {
            self.arithmetic(Op::FMul, &[dividend, reciprocal])
        }
    }

    /// `whole - one * other`, rounded once.
    fn residue(&mut self, whole: Value, one: Value, other: Value) -> Value {
        let negated = self.arithmetic(Op::FNeg, &[one]);
        self.arithmetic(Op::Fma, &[negated, other, whole])
    }

    fn either(&mut self, condition: Value, on: f64, off: f64) -> Value {
        let [on, off] = [on, off].map(|number| self.number(Type::F32, number));
        self.select(condition, on, off)
    }

    fn is_below(&mut self, value: Value, limit: f64) -> Value {
        let limit = self.number(self.ty(value), limit);
        self.compare(Op::FOlt, value, limit)
    }

    /// `value`, times 2 to the power of `exponent` where `condition` holds.
    fn scaled_if(&mut self, condition: Value, value: Value, exponent: i32) -> Value {
        let [exponent, zero] = [exponent as u32, 0].map(|bits| self.word(bits));
        let exponent = self.select(condition, exponent, zero);
        self.op(Op::Ldexp, self.ty(value), &[value, exponent])
    }

    pub(super) fn function(&mut self, inst: Inst, value: Value) -> Option<Value> {
        let (ty, is_rough) = (inst.ty, inst.flags.contains(Flags::AFN));
        let minds_denormals = ty == Type::F32 && !self.builder.function.flushes(ty);
        let least = f64::from(f32::MIN_POSITIVE);
        Some(match inst.op {
            Op::Sqrt if ty == Type::F64 => self.double_root(value),
            _ if ty == Type::F64 => return None,
            Op::Sqrt if ty == Type::F32 && !is_rough && inst.ulps() < 1.0 => self.single_root(value),
            Op::Sqrt if minds_denormals && !is_rough => {
                let is_tiny = self.is_below(value, least);
                let scaled = self.scaled_if(is_tiny, value, 32);
                let root = self.call(ROOT, ty, &[scaled]);
                self.scaled_if(is_tiny, root, -16)
            }
            Op::Exp2 if minds_denormals => {
                let is_tiny = self.is_below(value, -126.0);
                let lift = self.either(is_tiny, 64.0, 0.0);
                let lifted = self.arithmetic(Op::FAdd, &[value, lift]);
                let power = self.call(EXP2, ty, &[lifted]);
                self.scaled_if(is_tiny, power, -64)
            }
            Op::Log2 if minds_denormals => {
                let is_tiny = self.is_below(value, least);
                let (scaled, excess) = (self.scaled_if(is_tiny, value, 32), self.either(is_tiny, 32.0, 0.0));
                let logarithm = self.call(LOG2, ty, &[scaled]);
                self.arithmetic(Op::FSub, &[logarithm, excess])
            }
            Op::Sqrt => self.call(ROOT, ty, &[value]),
            Op::Exp2 => self.call(EXP2, ty, &[value]),
            Op::Log2 => self.call(LOG2, ty, &[value]),
            op => {
                let turns = self.times(value, 1.0 / TAU);
                // Before gfx9 the instructions take only a few hundred turns.
                let turns = if self.has::<condition!(gfx9..)>() { turns } else { self.call(FRACTION, ty, &[turns]) };
                self.call(if op == Op::Sin { SIN } else { COS }, ty, &[turns])
            }
        })
    }

    /// The approximation, or the neighbour that the signs of two residues point to.
    fn single_root(&mut self, value: Value) -> Value {
        // No residue is denormal then.
        let (ty, is_tiny) = (Type::F32, self.is_below(value, 2_f64.powi(-64)));
        let scaled = self.scaled_if(is_tiny, value, 64);
        let (rough, zero) = (self.call(ROOT, ty, &[scaled]), self.constant(ty, 0));
        let mut root = rough;
        for (step, test) in [(u32::MAX, Op::FOle), (1, Op::FOgt)] {
            let bits = self.rename(rough, WORD);
            let neighbour = self.with(Op::Add, bits, step);
            let neighbour = self.rename(neighbour, ty);
            let rest = self.residue(scaled, neighbour, rough);
            let is_nearer = self.compare(test, rest, zero);
            root = self.select(is_nearer, neighbour, root);
        }
        let (root, is_own) = (self.scaled_if(is_tiny, root, -32), self.is_in(scaled, ZERO_OR_INFINITY));
        self.select(is_own, scaled, root)
    }

    /// Goldschmidt's iteration on the root and on half its reciprocal, and two of Newton's steps.
    fn double_root(&mut self, value: Value) -> Value {
        let (ty, is_tiny) = (Type::F64, self.is_below(value, 2_f64.powi(-767)));
        let scaled = self.scaled_if(is_tiny, value, 256);
        let (rough, half) = (self.call(RECIPROCAL_ROOT, ty, &[scaled]), self.number(ty, 0.5));
        let (root, slope) = (self.arithmetic(Op::FMul, &[scaled, rough]), self.times(rough, 0.5));
        let error = self.residue(half, slope, root);
        let [mut root, slope] = [root, slope].map(|estimate| self.arithmetic(Op::Fma, &[estimate, error, estimate]));
        for _ in 0..2 {
            let rest = self.residue(scaled, root, root);
            root = self.arithmetic(Op::Fma, &[rest, slope, root]);
        }
        let (root, is_own) = (self.scaled_if(is_tiny, root, -128), self.is_in(scaled, ZERO_OR_INFINITY));
        self.select(is_own, scaled, root)
    }
}
