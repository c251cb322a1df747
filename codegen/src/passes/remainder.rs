//! `frem`, which needs a loop to be exact.

use crate::ir::{Builder, Detail, Flags, Op, Type, Value, float_format};

/// A rule for [`rewrite`](super::rewrite) on scalars.
pub(super) fn expand_remainder(builder: &mut Builder, value: Value) -> Option<Value> {
    let (inst, &[x, y]) = (builder.function[value], builder.function.args(value)) else { return None };
    if inst.op != Op::FRem {
        return None;
    } else if !inst.flags.contains(Flags::AFN) {
        return Some(exact(builder, x, y));
    }
    let quotient = builder.detailed(Op::FDiv, inst.ty, &[x, y], inst.flags, Detail::None);
    let whole = builder.unary(Op::FTrunc, quotient);
    let negated = builder.unary(Op::FNeg, whole);
    Some(builder.op(Op::Fma, inst.ty, &[negated, y, x]))
}

/// The size of a float is `significand * 2^exponent`, up to a factor that depends only on its type.
fn parts(builder: &mut Builder, size: Value) -> [Value; 2] {
    let (ty, format) = (builder.ty(size), float_format(builder.ty(size)));
    let code = builder.bitcast(size, ty.lane_as_int());
    let code = builder.resize(Op::ZExt, code, Type::I64);
    let field = builder.with_constant(Op::LShr, code, format.fraction.into());
    let exponent = builder.with_constant(Op::USubSat, field, 1);
    let above = builder.with_constant(Op::Shl, exponent, format.fraction.into());
    [builder.binary(Op::Sub, code, above), builder.op(Op::Trunc, Type::I32, &[exponent])]
}

/// Divides the significands as integers, and brings down as many zeros in each round as a word has room for.
fn exact(builder: &mut Builder, x: Value, y: Value) -> Value {
    let (ty, format) = (builder.ty(x), float_format(builder.ty(x)));
    let [x_size, y_size] = [x, y].map(|value| builder.unary(Op::FAbs, value));
    let ([dividend, x_exponent], [divisor, y_exponent]) = (parts(builder, x_size), parts(builder, y_size));
    let (divisor, distance) =
        (builder.with_constant(Op::UMax, divisor, 1), builder.binary(Op::USubSat, x_exponent, y_exponent));
    let (before, round, after) = (builder.block, builder.function.add_block(), builder.function.add_block());
    builder.jump(round);

    builder.block = round;
    let [rest, left] = [dividend, distance].map(|start| builder.phi(&[(before, start)]));
    let step = builder.with_constant(Op::UMin, left, (63 - format.fraction).into());
    let amount = builder.op(Op::ZExt, Type::I64, &[step]);
    let raised = builder.binary(Op::Shl, rest, amount);
    let (next_rest, next_left) = (builder.binary(Op::URem, raised, divisor), builder.binary(Op::Sub, left, step));
    builder.function.add_incoming(rest, round, next_rest);
    builder.function.add_incoming(left, round, next_left);
    let goes_on = builder.compare_with(Op::INe, next_left, 0);
    builder.branch(goes_on, round, after);

    builder.block = after;
    let significand = builder.resize(Op::ZExt, next_rest, if ty == Type::F64 { Type::I64 } else { Type::I32 });
    let power = builder.with_constant(Op::Sub, y_exponent, format.bias() as u64 + u64::from(format.fraction) - 1);
    let args = [builder.op(Op::UiToFp, ty, &[significand]), power];
    let size = builder.op(Op::Ldexp, ty, &args);
    let (signed, is_less) = (builder.binary(Op::CopySign, size, x), builder.compare(Op::FOlt, x_size, y_size));
    let (is_finite, is_nonzero) =
        (builder.compare_with(Op::FOlt, x_size, format.infinity()), builder.compare_with(Op::FOne, y, 0));
    let (is_defined, nan) = (builder.binary(Op::And, is_finite, is_nonzero), builder.float(ty, f64::NAN));
    let result = builder.select(is_less, x, signed);
    builder.select(is_defined, result, nan)
}
