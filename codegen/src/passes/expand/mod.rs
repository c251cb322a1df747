//! Scalar operations in terms of simpler ones, as rules for [`rewrite`](super::rewrite).

mod floats;
pub(super) mod integers;
mod maths;

use smallvec::SmallVec;

use crate::ir::{Access, Builder, Detail, Flags, Inst, Op, Ordering, Signature, Type, Value};

type Values = SmallVec<[Value; 3]>;

/// Builds `value`, which the target lacks, from other operations or wider types. Gives `None` if it knows no way.
///
/// Arithmetic on 16-bit floats goes through `float`, and so is subject to its treatment of denormals. `exp`, `log` and
/// `pow` of `float` go through `exp2` and `log2`, and are as exact as those.
pub fn expand(builder: &mut Builder, value: Value) -> Option<Value> {
    let (inst, args) = (builder.function[value], Values::from_slice(builder.function.args(value)));
    let (op, ty, last) = (inst.op, inst.ty, *args.last()?);
    let source = builder.function[last].ty;
    let again =
        |builder: &mut Builder, op, ty, args: &[Value]| builder.detailed(op, ty, args, Flags::NONE, inst.detail);
    Some(match (op, op.signature()) {
        _ if ty.is_vector() || source.is_vector() => return None,
        (Op::Load, _) if ty == Type::I1 => {
            let byte = again(builder, op, Type::I8, &args);
            builder.op(Op::Trunc, ty, &[byte])
        }
        (Op::Store, _) if source == Type::I1 => {
            let byte = extend(builder, Op::ZExt, last, Type::I8);
            again(builder, op, ty, &[args[0], byte])
        }
        (Op::AtomicSub, _) => {
            let negated = integers::negate(builder, last);
            again(builder, Op::AtomicAdd, ty, &[args[0], negated])
        }
        (Op::PtrToInt, _) if ty.bits() != source.bits() => {
            let word = builder.op(op, source.lane_as_int(), &args);
            builder.resize(Op::ZExt, word, ty)
        }
        (Op::IntToPtr, _) if ty.bits() != source.bits() => {
            let word = builder.resize(Op::ZExt, last, ty.lane_as_int());
            builder.op(op, ty, &[word])
        }
        (Op::Trunc, _) if ty == Type::I1 => {
            let (bit, zero) = (builder.with_constant(Op::And, last, 1), builder.function.constant(source, 0));
            builder.compare(Op::INe, bit, zero)
        }
        (Op::ZExt | Op::SExt, _) if ty == Type::I8 => through(builder, op, Type::I32, Op::Trunc, ty, last),
        (Op::FpToUi | Op::FpToSi, _) if ty.bits() < 32 => through(builder, op, Type::I32, Op::Trunc, ty, last),
        (Op::UiToFp, _) if source.bits() < 32 => through(builder, Op::ZExt, Type::I32, op, ty, last),
        (Op::SiToFp, _) if source.bits() < 32 => through(builder, Op::SExt, Type::I32, op, ty, last),
        (Op::FpToUi | Op::FpToSi | Op::FpExt, _) if is_half(source) && ty != Type::F32 => {
            through(builder, Op::FpExt, Type::F32, op, ty, last)
        }
        (Op::FNeg | Op::FAbs | Op::CopySign, _) => sign_operation(builder, inst, &args),
        (Op::Fshl | Op::Fshr | Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat, _) => {
            return integers::from_basics(builder, value);
        }
        (Op::UMulHigh | Op::SMulHigh, _) if ty == Type::I64 => integers::high_half(builder, op, args[0], last),
        (Op::Cttz, _) if ty.bits() >= 32 => through(builder, Op::BitReverse, ty, Op::Ctlz, ty, last),
        (Op::Bswap, _) if ty == Type::I64 => {
            let shifted = builder.with_constant(Op::LShr, last, 32);
            let [high, low] = [last, shifted].map(|half| {
                let swapped = through(builder, Op::Trunc, Type::I32, op, Type::I32, half);
                builder.op(Op::ZExt, ty, &[swapped])
            });
            let high = builder.with_constant(Op::Shl, high, 32);
            builder.binary(Op::Or, high, low)
        }
        (Op::Select, _) | (_, Signature::Int(_) | Signature::IntCompare) if source.is_int() && source.bits() < 32 => {
            integers::widen(builder, inst, &args)
        }
        (_, Signature::Int(_)) => return integers::from_basics(builder, value),
        _ => return floats::expand(builder, inst, &args),
    })
}

/// Splits a scalar load or store that is wider than its alignment into two halves.
pub fn split_misaligned(builder: &mut Builder, value: Value) -> Option<Value> {
    let inst = builder.function[value];
    let access = inst.access().filter(|access| access.ordering == Ordering::Plain)?;
    let (address, stored) = (builder.function.args(value)[0], builder.function.args(value).get(1).copied());
    let ty = builder.function.accessed_type(value);
    if ty.is_vector() || access.align >= ty.bytes() {
        return None;
    }
    let (word, half) = (ty.lane_as_int(), Type::int(ty.bits() as u8 / 2));
    let detail = Detail::Access(Access { align: access.align.min(half.bytes()), ..access });
    let upper = builder.offset(address, half.bytes().into(), Flags::NONE);
    let [to_word, from_word] = if ty.is_pointer() { [Op::PtrToInt, Op::IntToPtr] } else { [Op::Bitcast; 2] };
    if let Some(stored) = stored {
        let low = builder.op(to_word, word, &[stored]);
        let high = builder.with_constant(Op::LShr, low, half.bits().into());
        let [_, last] = [(address, low), (upper, high)].map(|(address, bits)| {
            let piece = builder.op(Op::Trunc, half, &[bits]);
            builder.detailed(Op::Store, Type::VOID, &[address, piece], Flags::NONE, detail)
        });
        return Some(last);
    }
    let [low, high] = [address, upper].map(|address| {
        let piece = builder.detailed(Op::Load, half, &[address], inst.flags, detail);
        builder.op(Op::ZExt, word, &[piece])
    });
    let high = builder.with_constant(Op::Shl, high, half.bits().into());
    let both = builder.binary(Op::Or, low, high);
    Some(builder.op(from_word, ty, &[both]))
}

fn is_half(ty: Type) -> bool {
    ty.is_float() && ty.bits() == 16
}

/// Two operations of one operand in a row.
fn through(builder: &mut Builder, first: Op, middle: Type, second: Op, result: Type, value: Value) -> Value {
    let between = builder.op(first, middle, &[value]);
    builder.op(second, result, &[between])
}

fn extend(builder: &mut Builder, op: Op, value: Value, ty: Type) -> Value {
    match builder.function.constant_bits(value) {
        Some(bits) if op == Op::ZExt => builder.function.constant(ty, bits),
        Some(_) => builder.function.constant(ty, builder.function.constant_signed(value).unwrap_or(0) as u64),
        None => builder.op(op, ty, &[value]),
    }
}

fn sign_operation(builder: &mut Builder, inst: Inst, args: &[Value]) -> Value {
    let (word, sign) = (inst.ty.lane_as_int(), 1 << (inst.ty.bits() - 1));
    let bits = builder.bitcast(args[0], word);
    let mut result = match inst.op {
        Op::FNeg => builder.with_constant(Op::Xor, bits, sign),
        _ => builder.with_constant(Op::And, bits, !sign),
    };
    if let Some(&donor) = args.get(1) {
        let donor = builder.bitcast(donor, word);
        let given = builder.with_constant(Op::And, donor, sign);
        result = builder.binary(Op::Or, result, given);
    }
    builder.bitcast(result, inst.ty)
}
