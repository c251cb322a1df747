//! Exponentials, logarithms and powers of `float`, from those to the base two.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use crate::ir::{Builder, Detail, Flags, Inst, Op, Type, Value};

pub(super) fn expand(builder: &mut Builder, inst: Inst, args: &[Value]) -> Option<Value> {
    let (x, is_rough) = (args[0], inst.flags.contains(Flags::AFN));
    let base_two = |builder: &mut Builder, op, x| builder.detailed(op, Type::F32, &[x], inst.flags, Detail::None);
    Some(match inst.op {
        _ if inst.ty != Type::F32 => return None,
        Op::Exp | Op::Exp10 => {
            let factor = if inst.op == Op::Exp { LOG2_E } else { LOG2_10 };
            if !is_rough {
                return Some(exponential(builder, x, factor));
            }
            let factor = builder.float(Type::F32, factor);
            let power = builder.binary(Op::FMul, x, factor);
            base_two(builder, Op::Exp2, power)
        }
        Op::Log | Op::Log10 => {
            let logarithm = base_two(builder, Op::Log2, x);
            let [product, error] = scaled(builder, logarithm, if inst.op == Op::Log { LN_2 } else { LOG10_2 });
            if is_rough {
                return Some(product);
            }
            // The error of an infinite product is a NaN.
            let (is_finite, sum) = (builder.compare(Op::FOrd, error, error), builder.binary(Op::FAdd, product, error));
            builder.select(is_finite, sum, product)
        }
        Op::Pow if is_rough => {
            let logarithm = base_two(builder, Op::Log2, x);
            let power = builder.binary(Op::FMul, logarithm, args[1]);
            base_two(builder, Op::Exp2, power)
        }
        _ => return None,
    })
}

/// The rounded product with a constant, and what it lacks.
fn scaled(builder: &mut Builder, x: Value, factor: f64) -> [Value; 2] {
    let [high, low] = [factor, factor - f64::from(factor as f32)].map(|part| builder.float(Type::F32, part));
    let product = builder.binary(Op::FMul, x, high);
    let negated = builder.unary(Op::FNeg, product);
    let error = builder.op(Op::Fma, Type::F32, &[x, high, negated]);
    [product, builder.op(Op::Fma, Type::F32, &[x, low, error])]
}

/// Two to the power of `x * factor`. The whole part of that is applied exactly.
fn exponential(builder: &mut Builder, mut x: Value, factor: f64) -> Value {
    // Beyond these the result is an infinity or zero. A NaN passes.
    for (test, power) in [(Op::FOgt, 200.0), (Op::FOlt, -200.0)] {
        let limit = builder.float(Type::F32, power / factor);
        let is_beyond = builder.compare(test, x, limit);
        x = builder.select(is_beyond, limit, x);
    }
    let [product, error] = scaled(builder, x, factor);
    let whole = builder.unary(Op::Rint, product);
    let rest = builder.binary(Op::FSub, product, whole);
    let rest = builder.binary(Op::FAdd, rest, error);
    let near_one = builder.detailed(Op::Exp2, Type::F32, &[rest], Flags::AFN, Detail::None);
    let whole = builder.op(Op::FpToSi, Type::I32, &[whole]);
    builder.op(Op::Ldexp, Type::F32, &[near_one, whole])
}
