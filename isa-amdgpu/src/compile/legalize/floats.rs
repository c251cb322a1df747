//! Arithmetic on floats: signs, extremes and rounding, and which operations the shared passes expand.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Detail, Flags, Function, Inst, Op, Signature, Type, Value, float_code};
use opsmith_core::Target;

use super::parts::word_count;
use super::{Legalizer, WORD, carrier};

const EXPANDED: [Op; 7] = [Op::FRem, Op::Round, Op::Exp, Op::Exp10, Op::Log, Op::Log10, Op::Pow];
/// The bits of `is.fpclass` for both kinds of NaN.
const NAN: u32 = 0b11;

pub(super) fn may_need_expansion(function: &Function) -> bool {
    EXPANDED.iter().any(|&op| function.may_have(op)) || function.may_have_short_floats()
}

/// Whether the instruction is left to [`opsmith_codegen::passes::expand`].
pub(super) fn needs_expansion(function: &Function, value: Value, target: &Target) -> bool {
    let (op, ty) = (function[value].op, function[value].ty);
    let from = function.args(value).first().map_or(Type::VOID, |&first| function[first].ty);
    let lacks_halves = from == Type::F16 && !target.has::<features::_16_bit_insts>();
    match (op, op.signature()) {
        (Op::FNeg | Op::FAbs | Op::CopySign, _) => false,
        _ if is_extremum(op) && ty == Type::BF16 => false,
        (Op::FpTrunc | Op::UiToFp | Op::SiToFp, _) => ty == Type::BF16 || (from, ty) == (Type::F64, Type::F16),
        (Op::IsFpClass, _) | (_, Signature::Float(_) | Signature::FloatCompare) => {
            from == Type::BF16 || lacks_halves || EXPANDED.contains(&op)
        }
        (Op::Ldexp | Op::FrexpExponent, _) => from == Type::BF16,
        _ => false,
    }
}

fn is_extremum(op: Op) -> bool {
    matches!(op, Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum | Op::MinimumNum | Op::MaximumNum)
}

fn is_minimum(op: Op) -> bool {
    matches!(op, Op::MinNum | Op::Minimum | Op::MinimumNum)
}

impl Legalizer<'_> {
    pub(super) fn number(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, float_code(ty, number))
    }

    /// An operation whose result has the type of its first operand.
    pub(super) fn arithmetic(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        match (op, self.bits(args[0])) {
            (Op::FNeg, Some(bits)) => self.constant(ty, bits ^ 1 << (ty.bits() - 1)),
            _ => self.op(op, ty, args),
        }
    }

    pub(super) fn times(&mut self, value: Value, factor: f64) -> Value {
        let factor = self.number(self.ty(value), factor);
        self.arithmetic(Op::FMul, &[value, factor])
    }

    pub(super) fn is_in(&mut self, value: Value, classes: u32) -> Value {
        let classes = self.word(classes);
        self.op(Op::IsFpClass, Type::I1, &[value, classes])
    }

    /// The first operand had the type `from`.
    pub(super) fn float(&mut self, inst: Inst, from: Type, args: &[Value]) -> Option<Value> {
        use Op::*;
        let (op, ty, first) = (inst.op, inst.ty, args[0]);
        let contraction = inst.flags & Flags::CONTRACT;
        Some(match op {
            _ if from.is_vector() => self.pure(op, ty, args, contraction, Detail::None),
            CopySign => self.copy_sign(first, ty, args[1], ty),
            FNeg if ty == Type::BF16 => self.with(Xor, first, 0x8000),
            FAbs if ty == Type::BF16 => self.with(And, first, 0x7fff),
            _ if is_extremum(op) && ty == Type::BF16 => self.brain_extremum(inst, args),
            _ if from == Type::BF16 => return None,
            _ if is_extremum(op) => self.extremum(op, inst.flags, [first, args[1]]),
            _ if op.signature() == Signature::FloatCompare => self.compare(op, first, args[1]),
            Canonicalize => self.canonical(first),
            FSub if ty == Type::F64 => {
                let negated = self.arithmetic(FNeg, &args[1..]);
                self.pure(FAdd, ty, &[first, negated], contraction, Detail::None)
            }
            // Before gfx9 a fused `float` takes four times as long, and the other kind drops denormals.
            FMulAdd if ty == Type::F32 && !self.has::<condition!(gfx9..)>() && !self.builder.function.flushes(ty) => {
                let product = self.arithmetic(FMul, &args[..2]);
                self.arithmetic(FAdd, &[product, args[2]])
            }
            Floor | Ceil | FTrunc | Rint => self.whole(op, first),
            Ldexp | FrexpExponent if from == Type::F16 => {
                let mut args = super::Values::from_slice(args);
                args[0] = self.extend_float(first, from, Type::F32);
                let wide = self.op(op, if op == Ldexp { Type::F32 } else { ty }, &args);
                if op == Ldexp { self.op(FpTrunc, ty, &[wide]) } else { wide }
            }
            FrexpMantissa if self.has::<features::gfx6>() => {
                // The first generation makes a NaN of an infinity.
                let (mantissa, is_infinite) = (self.op(op, ty, args), self.is_in(first, 0x204));
                self.select(is_infinite, first, mantissa)
            }
            FDiv => self.quotient(inst, first, args[1]),
            Sqrt | Exp2 | Log2 | Sin | Cos => self.function(inst, first)?,
            _ => self.pure(op, ty, args, contraction, Detail::None),
        })
    }

    /// `magnitude`, which had the type `ty`, with the highest bit of `donor`, which had the type `donor_ty`.
    pub(super) fn copy_sign(&mut self, magnitude: Value, ty: Type, donor: Value, donor_ty: Type) -> Value {
        let (mut words, sign) = (self.words(magnitude), 1 << ((ty.bits() - 1) % 32));
        let (top, given) = (words.len() - 1, self.part(donor, word_count(donor_ty) - 1, WORD));
        words[top] = if self.bits(given).or(self.bits(words[top])).is_some() {
            let (kept, given) = (self.with(Op::And, words[top], sign - 1), self.with(Op::And, given, sign));
            self.binary(Op::Or, kept, given)
        } else {
            let differing = self.binary(Op::Xor, words[top], given);
            let differing = self.with(Op::And, differing, sign - 1);
            self.binary(Op::Xor, differing, given)
        };
        self.tuple(&words, carrier(ty))
    }

    fn canonical(&mut self, value: Value) -> Value {
        use Op::*;
        match self.builder.function[value].op {
            FAdd | FSub | FMul | FDiv | Fma | FMulAdd | FpExt | FpTrunc | UiToFp | SiToFp => value,
            // Before gfx9, extremes let denormals through.
            _ if self.has::<condition!(gfx9..)>() => self.arithmetic(MaxNum, &[value, value]),
            _ => self.times(value, 1.0),
        }
    }

    /// The plain instructions pass over a quiet NaN, but not over a signalling one.
    fn extremum(&mut self, op: Op, flags: Flags, mut args: [Value; 2]) -> Value {
        let (ty, plain) = (self.ty(args[0]), if is_minimum(op) { Op::MinNum } else { Op::MaxNum });
        let meets_nans = !flags.contains(Flags::NNAN);
        match op {
            Op::Minimum | Op::Maximum if meets_nans && self.has::<condition!(gfx12..)>() => {
                return self.op(op, ty, &args);
            }
            Op::Minimum | Op::Maximum if meets_nans => {
                let (number, are_numbers) = (self.op(plain, ty, &args), self.compare(Op::FOrd, args[0], args[1]));
                let nan = self.number(ty, f64::NAN);
                return self.select(are_numbers, number, nan);
            }
            Op::MinimumNum | Op::MaximumNum if meets_nans => args = args.map(|arg| self.canonical(arg)),
            _ => {}
        }
        self.op(plain, ty, &args)
    }

    fn brain_extremum(&mut self, inst: Inst, args: &[Value]) -> Value {
        let [left, right] = [args[0], args[1]].map(|arg| self.extend_float(arg, Type::BF16, Type::F32));
        if !self.builder.function.flushes(Type::F32) {
            // The result is an operand or a quiet NaN, so that cutting it off rounds nothing.
            let wide = self.extremum(inst.op, inst.flags, [left, right]);
            let bits = self.rename(wide, WORD);
            return self.with(Op::LShr, bits, 16);
        }
        // That `float` is flushed says nothing about `bfloat`, so the two are compared as integers.
        let [left_key, right_key] = [left, right].map(|float| {
            let bits = self.rename(float, WORD);
            let signs = self.with(Op::AShr, bits, 31);
            let flipped = self.with(Op::LShr, signs, 1);
            self.binary(Op::Xor, bits, flipped)
        });
        let takes_left = self.compare(if is_minimum(inst.op) { Op::ISlt } else { Op::ISgt }, left_key, right_key);
        let [left_is_nan, right_is_nan] = [left, right].map(|float| self.is_in(float, NAN));
        let (mut result, nan) = (self.select(takes_left, args[0], args[1]), self.word(0x7fc0));
        let keeps_nans = matches!(inst.op, Op::Minimum | Op::Maximum);
        let without_right = if keeps_nans { nan } else { self.select(left_is_nan, nan, args[0]) };
        result = self.select(left_is_nan, if keeps_nans { nan } else { args[1] }, result);
        self.select(right_is_nan, without_right, result)
    }

    /// `floor`, `ceil`, `trunc` or `rint`.
    pub(super) fn whole(&mut self, op: Op, value: Value) -> Value {
        let ty = self.ty(value);
        if ty != Type::F64 || !self.has::<features::gfx6>() {
            return self.op(op, ty, &[value]);
        }
        // Adding the least number that has no fraction rounds to the nearest whole one.
        let (size, huge) = (self.arithmetic(Op::FAbs, &[value]), self.number(ty, (1_u64 << 52) as f64));
        let source = if op == Op::Floor || op == Op::Ceil { value } else { size };
        let shift = self.copy_sign(huge, ty, source, ty);
        let (sum, back) = (self.arithmetic(Op::FAdd, &[source, shift]), self.arithmetic(Op::FNeg, &[shift]));
        let mut rounded = self.arithmetic(Op::FAdd, &[sum, back]);
        if op != Op::Rint {
            let (test, step) = if op == Op::Ceil { (Op::FOlt, 1.0) } else { (Op::FOgt, -1.0) };
            let (is_past, step) = (self.compare(test, rounded, source), self.number(ty, step));
            let stepped = self.arithmetic(Op::FAdd, &[rounded, step]);
            rounded = self.select(is_past, stepped, rounded);
        }
        let (signed, is_small) = (self.copy_sign(rounded, ty, value, ty), self.compare(Op::FOlt, size, huge));
        self.select(is_small, signed, value)
    }
}
