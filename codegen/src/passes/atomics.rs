//! Compare-and-swap loops for the atomic updates that a target lacks.

use crate::ir::{
    Access, Block, Builder, Detail, Flags, Function, Op, Ordering, Replacements, SecondaryMap, Spelling, Target, Type,
    Value,
};

/// Turns each `atomicrmw` that the target lacks into a relaxed load and a loop around `cmpxchg` of the same width.
pub fn expand_atomics(function: &mut Function, target: &dyn Target) {
    let lacks = |function: &Function, value: Value| {
        let inst = &function[value];
        let space = || function[function.args(value)[0]].ty.space();
        inst.op.spelling() == Spelling::AtomicRmw && space().is_some_and(|it| !target.has_atomic(inst.op, inst.ty, it))
    };
    let mut replacements = Replacements::new();
    let mut tails = SecondaryMap::<Block, Option<Block>>::new();
    let mut body = Vec::new();
    let old_blocks = function.blocks();
    for block in function.blocks() {
        if !function.body(block).iter().any(|&value| lacks(function, value)) {
            continue;
        }
        function.take_body(block, &mut body);
        let mut tail = block;
        for &value in &body {
            match function[value].access() {
                Some(access) if lacks(function, value) => {
                    let mut builder = Builder { place: function[value].place, function, block: tail };
                    replacements[value] = build_loop(&mut builder, value, access).into();
                    tail = builder.block;
                }
                _ => function.append(tail, value),
            }
        }
        tails[block] = Some(tail);
    }
    for block in old_blocks {
        for at in 0..function.phis(block).len() {
            function.map_targets(function.body(block)[at], |from| tails[from].unwrap_or(from));
        }
    }
    function.replace_uses(&replacements);
}

/// Gives the value that memory held, and leaves the builder in the block after the loop.
fn build_loop(builder: &mut Builder, atomic: Value, access: Access) -> Value {
    let function = &mut *builder.function;
    let (op, ty) = (function[atomic].op, function[atomic].ty);
    let (address, operand) = (function.args(atomic)[0], function.args(atomic)[1]);
    // Floats are compared as bits, or a NaN would never match.
    let word = if ty.is_float() { Type::int(ty.bits() as u8) } else { ty };
    let (before, retry, after) = (builder.block, function.add_block(), function.add_block());

    let relaxed = Detail::Access(Access { ordering: Ordering::Relaxed, ..access });
    let first = builder.detailed(Op::Load, word, &[address], Flags::NONE, relaxed);
    builder.jump(retry);

    builder.block = retry;
    let expected = builder.op(Op::Phi, word, &[]);
    let old = builder.bitcast(expected, ty);
    let new = updated(builder, op, old, operand);
    let new = builder.bitcast(new, word);
    let seen = builder.detailed(Op::CmpXchg, word, &[address, expected, new], Flags::NONE, Detail::Access(access));
    let swapped = builder.compare(Op::IEq, seen, expected);
    builder.branch(swapped, after, retry);
    builder.function.add_incoming(expected, before, first);
    builder.function.add_incoming(expected, retry, seen);

    builder.block = after;
    builder.bitcast(seen, ty)
}

/// What the atomic operation `op` leaves in memory.
fn updated(builder: &mut Builder, op: Op, old: Value, operand: Value) -> Value {
    let plain = match op {
        Op::AtomicAdd => Op::Add,
        Op::AtomicSub => Op::Sub,
        Op::AtomicAnd => Op::And,
        Op::AtomicOr => Op::Or,
        Op::AtomicXor => Op::Xor,
        Op::AtomicSMin => Op::SMin,
        Op::AtomicSMax => Op::SMax,
        Op::AtomicUMin => Op::UMin,
        Op::AtomicUMax => Op::UMax,
        Op::AtomicFAdd => Op::FAdd,
        Op::AtomicFSub => Op::FSub,
        Op::AtomicFMin => Op::MinNum,
        Op::AtomicFMax => Op::MaxNum,
        Op::AtomicFMinimum => Op::Minimum,
        Op::AtomicFMaximum => Op::Maximum,
        Op::AtomicXchg => return operand,
        _ => return updated_in_steps(builder, op, old, operand),
    };
    builder.binary(plain, old, operand)
}

fn updated_in_steps(builder: &mut Builder, op: Op, old: Value, operand: Value) -> Value {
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
