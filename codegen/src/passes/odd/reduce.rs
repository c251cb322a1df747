//! The rarer operations on odd integers, in terms of the basic ones.

use crate::ir::{Builder, Op, Signature, Type, Value, float_format};
use crate::passes::expand::integers;

/// Leaves addition, subtraction, multiplication, logic, shifts, counts, comparisons, choices and changes of width.
pub(super) fn reduce(builder: &mut Builder, value: Value) -> Option<Value> {
    use Op::*;
    let (op, ty) = (builder.function[value].op, builder.function[value].ty);
    let (&a, &b) = (builder.function.args(value).first()?, builder.function.args(value).last()?);
    let from = builder.ty(a);
    if !(ty.is_odd_int() || from.is_odd_int()) || ty.is_vector() || from.is_vector() {
        return None;
    }
    let (is_signed, bits) =
        (matches!(op, SDiv | SRem | SiToFp | FpToSi), if ty.is_odd_int() { ty } else { from }.bits());
    let (extend, word) = (if is_signed { SExt } else { ZExt }, if bits < 32 { Type::I32 } else { Type::I64 });
    Some(match op {
        PtrToInt | IntToPtr => return crate::passes::expand(builder, value),
        UDiv | SDiv | URem | SRem | FpToUi | FpToSi | UiToFp | SiToFp if bits < 64 => {
            let args: Vec<_> = builder.function.args(value).to_vec();
            let args: Vec<_> = args
                .into_iter()
                .map(|arg| if from.is_int() { builder.op(extend, word, &[arg]) } else { arg })
                .collect();
            let result = builder.op(op, if ty.is_int() { word } else { ty }, &args);
            if ty.is_int() { builder.op(Trunc, ty, &[result]) } else { result }
        }
        SDiv | SRem => {
            let signs = if op == SDiv { builder.binary(Xor, a, b) } else { a };
            let (is_negative, sizes) = (builder.compare_with(ISlt, signs, 0), [a, b].map(|it| builder.unary(Abs, it)));
            let size = builder.op(if op == SDiv { UDiv } else { URem }, ty, &sizes);
            negate_if(builder, is_negative, size)
        }
        UDiv | URem => divide(builder, a, b)[usize::from(op == URem)],
        SiToFp => {
            let (is_negative, size) = (builder.compare_with(ISlt, a, 0), builder.unary(Abs, a));
            let size = builder.op(UiToFp, ty, &[size]);
            let negative = builder.unary(FNeg, size);
            builder.select(is_negative, negative, size)
        }
        UiToFp => to_float(builder, a, ty),
        FpToUi | FpToSi => from_float(builder, a, ty),
        Bswap | BitReverse => {
            let count = bits.div_ceil(64) as u8;
            let (whole, mut result) = (builder.resize(ZExt, a, Type::int_of(64 * u32::from(count))), None);
            for at in 0..u64::from(count) {
                let limb = builder.with_constant(LShr, whole, 64 * at);
                let limb = builder.resize(ZExt, limb, Type::I64);
                let turned = builder.unary(op, limb);
                let turned = builder.resize(ZExt, turned, builder.ty(whole));
                let above = result.map(|above| builder.with_constant(Shl, above, 64));
                result = Some(above.map_or(turned, |above| builder.binary(Or, above, turned)));
            }
            let result = builder.with_constant(LShr, result?, (bits.wrapping_neg() % 64).into());
            builder.resize(ZExt, result, ty)
        }
        UMulHigh | SMulHigh => {
            let wide =
                [a, b].map(|it| builder.op(if op == SMulHigh { SExt } else { ZExt }, Type::int_of(2 * bits), &[it]));
            let product = builder.binary(Mul, wide[0], wide[1]);
            let high = builder.with_constant(LShr, product, bits.into());
            builder.op(Trunc, ty, &[high])
        }
        _ if matches!(op.signature(), Signature::Int(_)) => return integers::from_basics(builder, value),
        _ => return None,
    })
}

fn negate_if(builder: &mut Builder, condition: Value, value: Value) -> Value {
    let negative = integers::negate(builder, value);
    builder.select(condition, negative, value)
}

/// The quotient and the remainder, one bit in each round. The quotient takes the place of the dividend.
fn divide(builder: &mut Builder, dividend: Value, divisor: Value) -> [Value; 2] {
    let (ty, before) = (builder.ty(dividend), builder.block);
    let starts = [dividend, builder.constant(ty, 0), builder.constant(Type::I32, ty.bits().into())];
    let (round, after) = (builder.function.add_block(), builder.function.add_block());
    builder.jump(round);
    builder.block = round;
    let phis @ [bits, rest, count] = starts.map(|start| builder.phi(&[(before, start)]));
    let (overflows, one) = (builder.compare_with(Op::ISlt, rest, 0), builder.constant(ty, 1));
    let (rest, bits) = (builder.op(Op::Fshl, ty, &[rest, bits, one]), builder.binary(Op::Shl, bits, one));
    let fits = builder.compare(Op::IUge, rest, divisor);
    let (fits, less) = (builder.binary(Op::Or, fits, overflows), builder.binary(Op::Sub, rest, divisor));
    let digit = builder.op(Op::ZExt, ty, &[fits]);
    let next = [
        builder.binary(Op::Or, bits, digit),
        builder.select(fits, less, rest),
        builder.with_constant(Op::Sub, count, 1),
    ];
    phis.into_iter().zip(next).for_each(|(phi, value)| builder.function.add_incoming(phi, round, value));
    let goes_on = builder.compare_with(Op::INe, next[2], 0);
    builder.branch(goes_on, round, after);
    builder.block = after;
    [next[0], next[1]]
}

/// Converts the highest 64 bits, with the lowest of them set if any below is.
fn to_float(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let spare = u64::from(builder.ty(value).bits() - 64);
    let (most, zeros) = (builder.constant(builder.ty(value), spare), builder.unary(Op::Ctlz, value));
    let dropped = builder.binary(Op::USubSat, most, zeros);
    let high = builder.binary(Op::LShr, value, dropped);
    let kept = builder.binary(Op::Shl, high, dropped);
    let (is_inexact, high) = (builder.compare(Op::INe, kept, value), builder.op(Op::Trunc, Type::I64, &[high]));
    let sticky = builder.op(Op::ZExt, Type::I64, &[is_inexact]);
    let high = builder.binary(Op::Or, high, sticky);
    let args = [builder.op(Op::UiToFp, ty, &[high]), builder.op(Op::Trunc, Type::I32, &[dropped])];
    builder.op(Op::Ldexp, ty, &args)
}

/// Shifts the significand by the exponent.
fn from_float(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let (word, format) = (builder.ty(value).lane_as_int(), float_format(builder.ty(value)));
    let code = builder.bitcast(value, word);
    let (fraction, exponent) = (
        builder.with_constant(Op::And, code, format.least_normal() - 1),
        builder.with_constant(Op::And, code, format.infinity()),
    );
    let (significand, exponent) = (
        builder.with_constant(Op::Or, fraction, format.least_normal()),
        builder.with_constant(Op::LShr, exponent, format.fraction.into()),
    );
    let point = builder.constant(word, format.bias() as u64 + u64::from(format.fraction));
    let (down, up) = (builder.binary(Op::USubSat, point, exponent), builder.binary(Op::USubSat, exponent, point));
    let down = builder.with_constant(Op::UMin, down, (word.bits() - 1).into());
    let whole = builder.binary(Op::LShr, significand, down);
    let [whole, up] = [whole, up].map(|narrow| builder.op(Op::ZExt, ty, &[narrow]));
    let (size, is_negative) = (builder.binary(Op::Shl, whole, up), builder.compare_with(Op::ISlt, code, 0));
    negate_if(builder, is_negative, size)
}
