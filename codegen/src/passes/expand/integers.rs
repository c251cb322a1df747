//! Integer operations from simpler ones.

use super::{Values, extend};
use crate::ir::{Builder, Inst, Op, Signature, Type, Value};

/// Builds an operation from arithmetic, shifts, comparisons and choices of its own width, whatever that is.
pub(in crate::passes) fn from_basics(builder: &mut Builder, value: Value) -> Option<Value> {
    let (op, args) = (builder.function[value].op, Values::from_slice(builder.function.args(value)));
    let test = match op {
        Op::Fshl | Op::Fshr => return Some(funnel_shift(builder, op, &args)),
        Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat => return Some(saturate(builder, op, args[0], args[1])),
        Op::Abs => {
            let negated = negate(builder, args[0]);
            return Some(builder.binary(Op::SMax, args[0], negated));
        }
        Op::SMin => Op::ISlt,
        Op::SMax => Op::ISgt,
        Op::UMin => Op::IUlt,
        Op::UMax => Op::IUgt,
        _ => return None,
    };
    let wins = builder.compare(test, args[0], args[1]);
    Some(builder.select(wins, args[0], args[1]))
}

pub(in crate::passes) fn negate(builder: &mut Builder, value: Value) -> Value {
    let zero = builder.constant(builder.ty(value), 0);
    builder.binary(Op::Sub, zero, value)
}

fn funnel_shift(builder: &mut Builder, op: Op, args: &[Value]) -> Value {
    let (ty, width) = (builder.ty(args[0]), u64::from(builder.ty(args[0]).bits()));
    let (main, main_shift, other, other_shift) =
        if op == Op::Fshl { (args[0], Op::Shl, args[1], Op::LShr) } else { (args[1], Op::LShr, args[0], Op::Shl) };
    // A constant of more than 64 bits is an extension.
    let narrow = if builder.function[args[2]].op == Op::ZExt { builder.function.args(args[2])[0] } else { args[2] };
    let (main, other) = match builder.function.constant_bits(narrow).map(|amount| amount % width) {
        _ if width == 1 => return main,
        Some(0) => return main,
        Some(amount) => {
            (builder.with_constant(main_shift, main, amount), builder.with_constant(other_shift, other, width - amount))
        }
        None => {
            let amount = match width.is_power_of_two() {
                true => builder.with_constant(Op::And, args[2], width - 1),
                false => builder.with_constant(Op::URem, args[2], width),
            };
            // In two steps, because the whole width is no valid amount.
            let (most, other) = (builder.constant(ty, width - 1), builder.with_constant(other_shift, other, 1));
            let rest = builder.binary(Op::Sub, most, amount);
            (builder.binary(main_shift, main, amount), builder.binary(other_shift, other, rest))
        }
    };
    builder.binary(Op::Or, main, other)
}

fn saturate(builder: &mut Builder, op: Op, left: Value, right: Value) -> Value {
    let (ty, ones) = (builder.ty(left), builder.signed(builder.ty(left), -1));
    if op == Op::USubSat {
        let larger = builder.binary(Op::UMax, left, right);
        return builder.binary(Op::Sub, larger, right);
    } else if op == Op::UAddSat {
        let room = builder.binary(Op::Xor, right, ones);
        let fitting = builder.binary(Op::UMin, left, room);
        return builder.binary(Op::Add, fitting, right);
    }
    // The result has wrapped if it lies on the wrong side of `left`, and then it has the wrong sign.
    let (plain, downward) = if op == Op::SAddSat { (Op::Add, Op::ISlt) } else { (Op::Sub, Op::ISgt) };
    let (result, top) = (builder.binary(plain, left, right), u64::from(ty.bits() - 1));
    let (fell, should_fall) = (builder.compare(Op::ISlt, result, left), builder.compare_with(downward, right, 0));
    let (wrapped, signs) = (builder.binary(Op::Xor, fell, should_fall), builder.with_constant(Op::AShr, result, top));
    let least = if top < 64 { builder.constant(ty, 1 << top) } else { builder.with_constant(Op::Shl, ones, top) };
    let limit = builder.binary(Op::Xor, signs, least);
    builder.select(wrapped, limit, result)
}

/// The upper half of a product of 64 bits, from four products of 32.
pub(super) fn high_half(builder: &mut Builder, op: Op, a: Value, b: Value) -> Value {
    let halves = |builder: &mut Builder, value: Value| {
        let high = builder.with_constant(Op::LShr, value, 32);
        [value, high].map(|half| super::through(builder, Op::Trunc, Type::I32, Op::ZExt, Type::I64, half))
    };
    let ([a_low, a_high], [b_low, b_high]) = (halves(builder, a), halves(builder, b));
    let product = |builder: &mut Builder, x: Value, y: Value, addend: Value| {
        let product = builder.binary(Op::Mul, x, y);
        builder.binary(Op::Add, product, addend)
    };
    let lowest = builder.binary(Op::Mul, a_low, b_low);
    let [_, carry] = halves(builder, lowest);
    let first = product(builder, a_high, b_low, carry);
    let [first_low, first_high] = halves(builder, first);
    let second = product(builder, a_low, b_high, first_low);
    let ([_, second_high], highest) = (halves(builder, second), product(builder, a_high, b_high, first_high));
    let mut high = builder.binary(Op::Add, highest, second_high);
    // As an unsigned number, a negative factor is too large by 2^64.
    for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| op == Op::SMulHigh) {
        let signs = builder.with_constant(Op::AShr, factor, 63);
        let excess = builder.binary(Op::And, signs, other);
        high = builder.binary(Op::Sub, high, excess);
    }
    high
}

/// The operation on 32 bits.
pub(super) fn widen(builder: &mut Builder, inst: Inst, args: &[Value]) -> Value {
    use Op::*;
    let is_signed = matches!(inst.op, SDiv | SRem | AShr | SMin | SMax | Abs | ISgt | ISge | ISlt | ISle);
    let (kept, widened) = args.split_at(usize::from(inst.op == Select));
    let widened = widened.iter().map(|&arg| extend(builder, if is_signed { SExt } else { ZExt }, arg, Type::I32));
    let mut args: Values = kept.iter().copied().chain(widened).collect();
    if inst.op.signature() == Signature::IntCompare {
        return builder.compare(inst.op, args[0], args[1]);
    }
    let spare = u64::from(32 - inst.ty.bits());
    if inst.op == Cttz {
        args[0] = builder.with_constant(Or, args[0], 1 << inst.ty.bits());
    }
    let wide = builder.op(inst.op, Type::I32, &args);
    let wide = match inst.op {
        Ctlz => builder.with_constant(Sub, wide, spare),
        Bswap | BitReverse => builder.with_constant(LShr, wide, spare),
        _ => wide,
    };
    builder.op(Trunc, inst.ty, &[wide])
}
