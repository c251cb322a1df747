//! Overflow arithmetic, three-way comparisons and reductions.

use smallvec::smallvec;

use crate::ir::{Builder, Detail, Flags, Op, Type, Value};
use crate::llvm::Values;
use crate::llvm::calls::Call;

pub(super) fn build(builder: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    if let Some(name) = name.strip_prefix("vector.reduce.") {
        return Some(smallvec![reduce(builder, name, call)?]);
    }
    let [a, b] = call.args[..] else { return None };
    let (ty, result, is_signed) = (builder.ty(a), *call.results.first()?, name.starts_with('s'));
    if name == "ptrmask" && ty.is_pointer() {
        let bits = builder.op(Op::PtrToInt, builder.ty(b), &[a]);
        let masked = builder.binary(Op::And, bits, b);
        let distance = builder.binary(Op::Sub, masked, bits);
        return Some(smallvec![builder.op(Op::PtrAdd, ty, &[a, distance])]);
    } else if !ty.is_int() || builder.ty(b) != ty {
        return None;
    }
    Some(match name.strip_prefix(['s', 'u'])? {
        "add.with.overflow" => with_overflow(builder, Op::Add, is_signed, a, b),
        "sub.with.overflow" => with_overflow(builder, Op::Sub, is_signed, a, b),
        "mul.with.overflow" => multiply(builder, is_signed, a, b),
        "cmp" if result.is_int() && result.lanes == ty.lanes => {
            let below = if is_signed { Op::ISlt } else { Op::IUlt };
            let (is_less, is_greater) = (builder.compare(below, a, b), builder.compare(below, b, a));
            let (less, otherwise) = (builder.signed(result, -1), builder.resize(Op::ZExt, is_greater, result));
            smallvec![builder.select(is_less, less, otherwise)]
        }
        "shl.sat" => {
            let shifted = builder.binary(Op::Shl, a, b);
            let back = builder.binary(if is_signed { Op::AShr } else { Op::LShr }, shifted, b);
            let (fits, mut limit) = (builder.compare(Op::IEq, back, a), builder.signed(ty, -1));
            if is_signed {
                let most = builder.with_constant(Op::LShr, limit, 1);
                let signs = builder.with_constant(Op::AShr, a, (ty.lane_bits() - 1).into());
                limit = builder.binary(Op::Xor, most, signs);
            }
            smallvec![builder.select(fits, shifted, limit)]
        }
        _ => return None,
    })
}

fn with_overflow(builder: &mut Builder, op: Op, is_signed: bool, a: Value, b: Value) -> Values {
    let result = builder.binary(op, a, b);
    let wrapped = match (is_signed, op) {
        (false, Op::Add) => builder.compare(Op::IUlt, result, a),
        (false, _) => builder.compare(Op::IUlt, a, b),
        // The result has wrapped if it lies on the wrong side of `a`.
        _ => {
            let fell = builder.compare(Op::ISlt, result, a);
            let should_fall = builder.compare_with(if op == Op::Add { Op::ISlt } else { Op::ISgt }, b, 0);
            builder.binary(Op::Xor, fell, should_fall)
        }
    };
    smallvec![result, wrapped]
}

fn multiply(builder: &mut Builder, is_signed: bool, a: Value, b: Value) -> Values {
    let (ty, low) = (builder.ty(a), builder.binary(Op::Mul, a, b));
    let high = builder.binary(if is_signed { Op::SMulHigh } else { Op::UMulHigh }, a, b);
    let spare = match is_signed {
        true => builder.with_constant(Op::AShr, low, (ty.lane_bits() - 1).into()),
        false => builder.constant(ty, 0),
    };
    smallvec![low, builder.compare(Op::INe, high, spare)]
}

fn reduce(builder: &mut Builder, name: &str, call: &Call) -> Option<Value> {
    use Op::*;
    let op = match name {
        "fmin" => MinNum,
        "fmax" => MaxNum,
        "fminimum" => Minimum,
        "fmaximum" => Maximum,
        _ => [Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax, FAdd, FMul].into_iter().find(|op| op.name() == name)?,
    };
    let (&vector, start) =
        call.args.split_last().filter(|(_, start)| start.len() == usize::from(matches!(op, FAdd | FMul)))?;
    let ty: Type = builder.ty(vector);
    let mut terms: Vec<_> = start.iter().copied().chain((0..ty.lanes).map(|at| builder.lane(vector, at))).collect();
    let mut combine = |a, b| builder.detailed(op, ty.lane(), &[a, b], call.flags, Detail::None);
    // A tree is shorter than a chain, but rounds differently.
    while terms.len() > 2 && (start.is_empty() || call.flags.contains(Flags::REASSOC)) {
        terms = terms.chunks(2).map(|pair| pair.iter().copied().reduce(&mut combine).unwrap_or(pair[0])).collect();
    }
    terms.into_iter().reduce(combine)
}
