//! Float operations that are exact, from other operations or on bits.

use super::{Values, is_half, maths, through};
use crate::ir::{Builder, Detail, Flags, Inst, Op, Signature, Type, Value, classes, float_format};

pub(super) fn expand(builder: &mut Builder, inst: Inst, args: &[Value]) -> Option<Value> {
    let (op, ty, x) = (inst.op, inst.ty, args[0]);
    let from = builder.ty(x);
    Some(match op {
        Op::FpExt if from == Type::BF16 => {
            let word = through(builder, Op::Bitcast, Type::I16, Op::ZExt, Type::I32, x);
            let word = builder.with_constant(Op::Shl, word, 16);
            builder.bitcast(word, ty)
        }
        Op::FpTrunc if (from, ty) == (Type::F32, Type::BF16) => to_bfloat(builder, x),
        Op::FpTrunc if from == Type::F64 && is_half(ty) => {
            let single = rounded_to_odd(builder, x);
            builder.op(op, ty, &[single])
        }
        Op::UiToFp | Op::SiToFp if is_half(ty) => from_integer(builder, op, x, ty),
        Op::IsFpClass => is_in_classes(builder, x, builder.function.constant_bits(args[1])?),
        Op::FrexpMantissa | Op::FrexpExponent if !is_half(from) => frexp(builder, op, x),
        Op::FMulAdd => {
            let product = builder.detailed(Op::FMul, ty, &args[..2], inst.flags, Detail::None);
            builder.detailed(Op::FAdd, ty, &[product, args[2]], inst.flags, Detail::None)
        }
        Op::Fma if is_half(ty) => fused(builder, args, ty),
        // Rounding twice is harmless for one operation, as `float` has over twice the digits.
        _ if is_half(from)
            && (matches!(op.signature(), Signature::Float(_) | Signature::FloatCompare)
                || matches!(op, Op::Ldexp | Op::FrexpExponent)) =>
        {
            let widened =
                |&arg: &Value| if builder.ty(arg) == from { builder.op(Op::FpExt, Type::F32, &[arg]) } else { arg };
            let args: Values = args.iter().map(widened).collect();
            let wide =
                builder.detailed(op, if ty.is_float() { Type::F32 } else { ty }, &args, inst.flags, Detail::None);
            if ty.is_float() { builder.op(Op::FpTrunc, ty, &[wide]) } else { wide }
        }
        Op::Round => {
            let (whole, half, one) = (builder.unary(Op::FTrunc, x), builder.float(ty, 0.5), builder.float(ty, 1.0));
            let rest = builder.binary(Op::FSub, x, whole);
            let (rest, zero) = (builder.unary(Op::FAbs, rest), builder.constant(ty, 0));
            let goes_on = builder.compare(Op::FOge, rest, half);
            let step = builder.select(goes_on, one, zero);
            let step = builder.binary(Op::CopySign, step, x);
            builder.binary(Op::FAdd, whole, step)
        }
        Op::Canonicalize => {
            let one = builder.float(ty, 1.0);
            builder.binary(Op::FMul, x, one)
        }
        Op::Minimum | Op::Maximum | Op::MinimumNum | Op::MaximumNum => extremum(builder, inst, x, args[1]),
        Op::Ldexp => ldexp(builder, x, args[1]),
        _ => return maths::expand(builder, inst, args),
    })
}

/// Rounds to the nearest by adding just under half of the last place, and one more if that place is odd.
fn to_bfloat(builder: &mut Builder, x: Value) -> Value {
    let word = builder.bitcast(x, Type::I32);
    let upper = builder.with_constant(Op::LShr, word, 16);
    let (odd, biased) = (builder.with_constant(Op::And, upper, 1), builder.with_constant(Op::Add, word, 0x7fff));
    let (rounded, quiet) = (builder.binary(Op::Add, biased, odd), builder.with_constant(Op::Or, word, 0x40_0000));
    let is_nan = builder.compare(Op::FUno, x, x);
    let word = builder.select(is_nan, quiet, rounded);
    let upper = builder.with_constant(Op::LShr, word, 16);
    through(builder, Op::Trunc, Type::I16, Op::Bitcast, Type::BF16, upper)
}

/// Of the two neighbours of an inexact result the odd one, from which a second rounding gives what one would.
///
/// `rounded` is the nearer of them. `is_beyond` says whether it is further from zero than the exact result.
fn made_odd(builder: &mut Builder, rounded: Value, is_inexact: Value, is_beyond: Value) -> Value {
    let ty = builder.ty(rounded);
    let bits = builder.bitcast(rounded, ty.lane_as_int());
    let [sticky, excess] = [is_inexact, is_beyond].map(|flag| builder.op(Op::ZExt, ty.lane_as_int(), &[flag]));
    let cut = builder.binary(Op::Sub, bits, excess);
    let odd = builder.binary(Op::Or, cut, sticky);
    builder.bitcast(odd, ty)
}

fn rounded_to_odd(builder: &mut Builder, x: Value) -> Value {
    let single = builder.op(Op::FpTrunc, Type::F32, &[x]);
    let back = builder.op(Op::FpExt, Type::F64, &[single]);
    let [back, size] = [back, x].map(|value| builder.unary(Op::FAbs, value));
    let (is_inexact, is_beyond) = (builder.compare(Op::FOne, back, size), builder.compare(Op::FOgt, back, size));
    made_odd(builder, single, is_inexact, is_beyond)
}

fn from_integer(builder: &mut Builder, op: Op, mut x: Value, ty: Type) -> Value {
    // Whatever a `float` cannot hold exactly is too large for a `half`.
    if ty == Type::F16 {
        return through(builder, op, Type::F32, Op::FpTrunc, ty, x);
    } else if builder.ty(x) == Type::I64 {
        // A large number gives up its low bits for a sticky one, so that a `double` holds it.
        let low = builder.with_constant(Op::And, x, 0x7ff);
        let sticky = builder.with_constant(Op::Add, low, 0x7ff);
        let (marked, size) =
            (builder.binary(Op::Or, x, sticky), if op == Op::SiToFp { builder.unary(Op::Abs, x) } else { x });
        let (short, is_large) =
            (builder.with_constant(Op::And, marked, !0x7ff), builder.compare_with(Op::IUgt, size, 1 << 53));
        x = builder.select(is_large, short, x);
    }
    through(builder, op, Type::F64, Op::FpTrunc, ty, x)
}

/// The product is exact as a `double`, and the error of the sum is found by Knuth's six additions.
fn fused(builder: &mut Builder, args: &[Value], ty: Type) -> Value {
    let [a, b, c] = [0, 1, 2].map(|at| builder.op(Op::FpExt, Type::F64, &[args[at]]));
    let product = builder.binary(Op::FMul, a, b);
    let sum = builder.binary(Op::FAdd, product, c);
    let from_c = builder.binary(Op::FSub, sum, product);
    let from_product = builder.binary(Op::FSub, sum, from_c);
    let errors = [builder.binary(Op::FSub, product, from_product), builder.binary(Op::FSub, c, from_c)];
    let error = builder.binary(Op::FAdd, errors[0], errors[1]);
    let outwards = builder.binary(Op::FMul, error, sum);
    let (is_inexact, is_beyond) =
        (builder.compare_with(Op::FOne, error, 0), builder.compare_with(Op::FOlt, outwards, 0));
    let odd = made_odd(builder, sum, is_inexact, is_beyond);
    builder.op(Op::FpTrunc, ty, &[odd])
}

/// Each class of one sign is a range of codes.
fn is_in_classes(builder: &mut Builder, x: Value, wanted: u64) -> Value {
    let (format, word) = (float_format(builder.ty(x)), builder.ty(x).lane_as_int());
    let (infinity, quiet) = (format.infinity(), format.infinity() | format.quiet());
    let [infinite, normal, denormal, zero] = classes::NUMBERS;
    let starts = [
        (0, zero),
        (1, denormal),
        (format.least_normal(), normal),
        (infinity, infinite),
        (infinity + 1, [classes::SIGNALLING; 2]),
        (quiet, [classes::QUIET; 2]),
    ];
    let code = builder.bitcast(x, word);
    let size = builder.with_constant(Op::And, code, format.sign() - 1);
    let signs = |at: usize| starts.get(at).map(|(_, bits)| bits.map(|bit| wanted & bit != 0));
    let (mut result, mut first) = (None, 0);
    for end in (1..=starts.len()).filter(|&end| signs(end) != signs(end - 1)) {
        let (low, high) =
            (starts[std::mem::replace(&mut first, end)].0, starts.get(end).map_or(format.sign(), |it| it.0));
        let (tested, start) = match signs(end - 1) {
            Some([true, true]) => (size, low),
            Some([true, false]) => (code, low | format.sign()),
            Some([false, true]) => (code, low),
            _ => continue,
        };
        let above = builder.with_constant(Op::Sub, tested, start);
        let is_within = builder.compare_with(Op::IUlt, above, high - low);
        result = Some(result.map_or(is_within, |other| builder.binary(Op::Or, other, is_within)));
    }
    result.unwrap_or_else(|| builder.constant(Type::I1, 0))
}

fn frexp(builder: &mut Builder, op: Op, x: Value) -> Value {
    let (ty, format) = (builder.ty(x), float_format(builder.ty(x)));
    let (size, boost) = (builder.unary(Op::FAbs, x), u64::from(format.fraction) + 1);
    let (is_tiny, factor) =
        (builder.compare_with(Op::FOlt, size, format.least_normal()), builder.float(ty, (1_u64 << boost) as f64));
    let boosted = builder.binary(Op::FMul, x, factor);
    let normal = builder.select(is_tiny, boosted, x);
    let (code, half) = (builder.bitcast(normal, ty.lane_as_int()), format.bias() as u64 - 1);
    let (is_finite, is_nonzero) =
        (builder.compare_with(Op::FOlt, size, format.infinity()), builder.compare_with(Op::FOne, x, 0));
    let is_ordinary = builder.binary(Op::And, is_finite, is_nonzero);
    if op == Op::FrexpMantissa {
        let rest = builder.with_constant(Op::And, code, !format.infinity());
        let mantissa = builder.with_constant(Op::Or, rest, half << format.fraction);
        let mantissa = builder.bitcast(mantissa, ty);
        return builder.select(is_ordinary, mantissa, normal);
    }
    let field = builder.with_constant(Op::And, code, format.infinity());
    let field = builder.with_constant(Op::LShr, field, format.fraction.into());
    let [plain, raised, zero] = [half, half + boost, 0].map(|bias| builder.constant(Type::I32, bias));
    let (field, bias) = (builder.resize(Op::ZExt, field, Type::I32), builder.select(is_tiny, raised, plain));
    let exponent = builder.binary(Op::Sub, field, bias);
    builder.select(is_ordinary, exponent, zero)
}

/// Multiplies by three powers of two. Those towards zero stop short of the denormals, so that only the last rounds.
fn ldexp(builder: &mut Builder, mut x: Value, mut power: Value) -> Value {
    let (ty, format) = (builder.ty(x), float_format(builder.ty(x)));
    let (most, least) = (i64::from(format.bias()), i64::from(1 - format.bias()));
    let [up, down, floor, zero] =
        [most, least + i64::from(format.fraction) + 1, least, 0].map(|it| builder.signed(Type::I32, it));
    for round in 0..3 {
        let step = if round < 2 {
            let (is_high, is_low) = (builder.compare(Op::ISgt, power, up), builder.compare(Op::ISlt, power, floor));
            let step = builder.select(is_low, down, zero);
            builder.select(is_high, up, step)
        } else {
            let held = builder.binary(Op::SMin, power, up);
            builder.binary(Op::SMax, held, floor)
        };
        let field = builder.binary(Op::Add, step, up);
        let field = builder.resize(Op::ZExt, field, ty.lane_as_int());
        let factor = builder.with_constant(Op::Shl, field, format.fraction.into());
        let factor = builder.bitcast(factor, ty);
        (x, power) = (builder.binary(Op::FMul, x, factor), builder.binary(Op::Sub, power, step));
    }
    x
}

/// `minnum` with the order of the zeros, and then the NaNs, put right.
fn extremum(builder: &mut Builder, inst: Inst, mut a: Value, mut b: Value) -> Value {
    let (ty, is_min) = (inst.ty, matches!(inst.op, Op::Minimum | Op::MinimumNum));
    let (has_nans, ignores_nans) =
        (!inst.flags.contains(Flags::NNAN), matches!(inst.op, Op::MinimumNum | Op::MaximumNum));
    if has_nans && ignores_nans {
        [a, b] = [a, b].map(|value| builder.unary(Op::Canonicalize, value));
    }
    let mut result = builder.binary(if is_min { Op::MinNum } else { Op::MaxNum }, a, b);
    if !inst.flags.contains(Flags::NSZ) {
        let (is_equal, codes) =
            (builder.compare(Op::FOeq, a, b), [a, b].map(|it| builder.bitcast(it, ty.lane_as_int())));
        let signs = builder.op(if is_min { Op::Or } else { Op::And }, ty.lane_as_int(), &codes);
        let signs = builder.bitcast(signs, ty);
        let signed = builder.binary(Op::CopySign, result, signs);
        result = builder.select(is_equal, signed, result);
    }
    if has_nans && !ignores_nans {
        let (is_nan, nan) = (builder.compare(Op::FUno, a, b), builder.float(ty, f64::NAN));
        result = builder.select(is_nan, nan, result);
    }
    result
}
