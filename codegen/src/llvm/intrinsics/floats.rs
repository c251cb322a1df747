//! Float intrinsics with several results or several steps.

use smallvec::smallvec;

use crate::ir::{Builder, Detail, Op, Type, Value, float_code, float_format};
use crate::llvm::Values;
use crate::llvm::calls::Call;

pub(super) fn build(builder: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    let (&x, &result) = (call.args.first()?, call.results.last()?);
    let ty = builder.ty(x);
    let unary = |builder: &mut Builder, op| builder.detailed(op, ty, &[x], call.flags, Detail::None);
    Some(match (name, &call.args[1..]) {
        ("convert.from.fp16", []) => {
            let half = builder.bitcast(x, Type::F16);
            smallvec![builder.op(Op::FpExt, result, &[half])]
        }
        _ if !ty.is_float() || result.lanes != ty.lanes => return None,
        ("convert.to.fp16", []) => {
            let half = builder.op(Op::FpTrunc, Type::F16, &[x]);
            smallvec![builder.bitcast(half, result)]
        }
        ("frexp", []) if result.is_int() => {
            let exponent = builder.op(Op::FrexpExponent, Type::I32.with_lanes(ty.lanes), &[x]);
            smallvec![unary(builder, Op::FrexpMantissa), builder.resize(Op::SExt, exponent, result)]
        }
        ("sincos", []) => smallvec![unary(builder, Op::Sin), unary(builder, Op::Cos)],
        ("modf", []) => {
            let (whole, size) = (unary(builder, Op::FTrunc), builder.unary(Op::FAbs, x));
            let (infinity, zero) = (builder.float(ty, f64::INFINITY), builder.constant(ty, 0));
            let (is_infinite, rest) = (builder.compare(Op::FOeq, size, infinity), builder.binary(Op::FSub, x, whole));
            let rest = builder.select(is_infinite, zero, rest);
            smallvec![builder.binary(Op::CopySign, rest, x), whole]
        }
        ("lrint" | "llrint" | "lround" | "llround", []) => {
            let whole = unary(builder, if name.ends_with("rint") { Op::Rint } else { Op::Round });
            smallvec![builder.op(Op::FpToSi, result, &[whole])]
        }
        ("fptosi.sat" | "fptoui.sat", []) if result.is_int() => {
            smallvec![saturated(builder, x, result, name == "fptosi.sat")]
        }
        ("powi", &[power]) if builder.ty(power).is_int() && builder.ty(power).bits() <= 32 => {
            smallvec![whole_power(builder, x, power)]
        }
        _ => return None,
    })
}

fn saturated(builder: &mut Builder, x: Value, ty: Type, is_signed: bool) -> Value {
    let (from, ones) = (builder.ty(x), builder.signed(ty, -1));
    let most = match is_signed {
        true if ty.lane_bits() == 1 => builder.constant(ty, 0),
        true => builder.with_constant(Op::LShr, ones, 1),
        false => ones,
    };
    let (least, zero) = (builder.binary(Op::Xor, most, ones), builder.constant(ty, 0));
    // The limit is exact, or else an infinity.
    let limit = float_code(from, libm::scalbn(1.0, ty.lane_bits() as i32 - i32::from(is_signed)));
    let floor = if is_signed { limit | float_format(from).sign() } else { 0 };
    let mut result = builder.op(if is_signed { Op::FpToSi } else { Op::FpToUi }, ty, &[x]);
    for (test, bound, instead) in [(Op::FOge, limit, most), (Op::FOle, floor, least), (Op::FUno, 0, zero)] {
        let is_beyond = builder.compare_with(test, x, bound);
        result = builder.select(is_beyond, instead, result);
    }
    result
}

/// Squares and multiplies. Where the power is a constant, only the steps that it needs survive.
fn whole_power(builder: &mut Builder, x: Value, power: Value) -> Value {
    let (size, one) = (builder.unary(Op::Abs, power), builder.float(builder.ty(x), 1.0));
    let (mut result, mut square) = (one, x);
    for bit in 0..builder.ty(power).bits() {
        let tested = builder.with_constant(Op::And, size, 1 << bit);
        let (is_set, product) = (builder.compare_with(Op::INe, tested, 0), builder.binary(Op::FMul, result, square));
        (result, square) = (builder.select(is_set, product, result), builder.binary(Op::FMul, square, square));
    }
    let (is_negative, reciprocal) = (builder.compare_with(Op::ISlt, power, 0), builder.binary(Op::FDiv, one, result));
    builder.select(is_negative, reciprocal, result)
}
