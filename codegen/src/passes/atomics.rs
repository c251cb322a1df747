//! Compare-and-swap loops for the atomic updates that a target lacks.

use super::rewrite;
use crate::ir::{Access, Builder, Detail, Flags, Function, Op, Ordering, Target, Type, Value};

/// Turns each `atomicrmw` that the target lacks into a relaxed load and a loop around `cmpxchg`, which takes the whole
/// word if there is none of the same width. In private memory, nothing needs to be atomic.
pub(super) fn expand_atomics(function: &mut Function, target: &dyn Target) {
    rewrite(function, |builder, value| {
        let (op, ty, access) = (builder.function[value].op, builder.ty(value), builder.function[value].access()?);
        let address = *builder.function.args(value).first().filter(|_| op.is_atomic_update())?;
        let space = builder.ty(address).space()?;
        if space == target.private_space() {
            let access = Access { ordering: Ordering::Plain, ..access };
            let old = builder.load(ty, address, access);
            let new = stored(builder, value, old);
            builder.store(address, new, access);
            return Some(old);
        } else if op == Op::CmpXchg && ty.bits() >= 32 || target.has_atomic(op, ty, space) {
            return None;
        }
        let has_own_width = ty.bits() >= 32 || target.has_atomic(Op::CmpXchg, Type::int_of(ty.bits()), space);
        Some(build_loop(builder, value, access, if has_own_width { Type::int_of(ty.bits()) } else { Type::I32 }))
    });
}

/// Gives the value that memory held, and leaves the builder in the block after the loop.
///
/// Floats are compared as bits, or a NaN would never match.
fn build_loop(builder: &mut Builder, atomic: Value, mut access: Access, word: Type) -> Value {
    let (ty, mut address) = (builder.ty(atomic), builder.function.args(atomic)[0]);
    let (part, mut shift) = (Type::int_of(ty.bits()), builder.constant(word, 0));
    if part != word && access.align < 4 {
        let number = builder.op(Op::PtrToInt, builder.ty(address).lane_as_int(), &[address]);
        let (skipped, zero) = (builder.with_constant(Op::And, number, 3), builder.constant(builder.ty(number), 0));
        let (back, bytes) = (builder.binary(Op::Sub, zero, skipped), builder.resize(Op::ZExt, skipped, word));
        (address, shift) = (builder.binary(Op::PtrAdd, address, back), builder.with_constant(Op::Shl, bytes, 3));
        access.align = 4;
    }
    let (before, retry, after) = (builder.block, builder.function.add_block(), builder.function.add_block());
    let first = builder.load(word, address, Access { ordering: Ordering::Relaxed, ..access });
    builder.jump(retry);

    builder.block = retry;
    let expected = builder.phi(&[(before, first)]);
    let low = builder.binary(Op::LShr, expected, shift);
    let old_bits = builder.resize(Op::ZExt, low, part);
    let old = builder.reinterpret(old_bits, ty);
    let new = stored(builder, atomic, old);
    let mut new = builder.reinterpret(new, part);
    if part != word {
        let change = builder.binary(Op::Xor, old_bits, new);
        let change = builder.op(Op::ZExt, word, &[change]);
        let change = builder.binary(Op::Shl, change, shift);
        new = builder.binary(Op::Xor, expected, change);
    }
    let seen = builder.detailed(Op::CmpXchg, word, &[address, expected, new], Flags::NONE, Detail::Access(access));
    let swapped = builder.compare(Op::IEq, seen, expected);
    builder.branch(swapped, after, retry);
    builder.function.add_incoming(expected, retry, seen);

    builder.block = after;
    let low = builder.binary(Op::LShr, seen, shift);
    let bits = builder.resize(Op::ZExt, low, part);
    builder.reinterpret(bits, ty)
}

/// What `atomic` leaves in memory that held `old`.
fn stored(builder: &mut Builder, atomic: Value, old: Value) -> Value {
    match *builder.function.args(atomic) {
        [_, expected, new] => {
            let is_expected = builder.compare(Op::IEq, old, expected);
            builder.select(is_expected, new, old)
        }
        ref args => updated(builder, builder.function[atomic].op, old, args[1]),
    }
}

/// What the atomic operation `op` leaves in memory.
fn updated(builder: &mut Builder, op: Op, old: Value, operand: Value) -> Value {
    if let Some(plain) = op.without_atomicity() {
        return builder.binary(plain, old, operand);
    } else if op == Op::AtomicXchg {
        return operand;
    }
    let zero = builder.function.constant(builder.function[old].ty, 0);
    match op {
        Op::AtomicNand => {
            let both = builder.binary(Op::And, old, operand);
            builder.with_constant(Op::Xor, both, u64::MAX)
        }
        Op::AtomicUIncWrap => {
            let (next, wraps) = (builder.with_constant(Op::Add, old, 1), builder.compare(Op::IUge, old, operand));
            builder.select(wraps, zero, next)
        }
        Op::AtomicUDecWrap => {
            // Zero wraps to the largest number, so one minimum covers both reasons to start again.
            let previous = builder.with_constant(Op::Sub, old, 1);
            builder.binary(Op::UMin, previous, operand)
        }
        Op::AtomicUSubCond | Op::AtomicUSubSat => {
            let (less, fits) = (builder.binary(Op::Sub, old, operand), builder.compare(Op::IUge, old, operand));
            builder.select(fits, less, if op == Op::AtomicUSubCond { old } else { zero })
        }
        _ => unreachable!("`{op}` is not an atomic update"),
    }
}
