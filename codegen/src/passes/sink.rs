//! Lets loads under conditions run together: arithmetic that would wait for one moves on to where its result is needed.

use crate::analysis::{Loops, Uses};
use crate::ir::{Block, Detail, Function, Op, SecondaryMap, Value};

/// How many bits may be kept in registers for what moves to one block.
const MAX_KEPT_BITS: u32 = 24 * 32;

/// Moves instructions to later blocks of their own loops. The blocks must be in order.
pub fn sink_waits(function: &mut Function, loops: &Loops) {
    let is_loaded = |value: Value| {
        let whole = |&part: &Value| {
            matches!(function[part].op, Op::ExtractElement | Op::Bitcast).then(|| function.args(part)[0])
        };
        std::iter::successors(Some(value), whole).take(3).any(|value| function[value].op == Op::Load)
    };
    let is_guarded = |phi: &Value| function.args(*phi).iter().any(|&arg| is_loaded(arg));
    let joins = || function.blocks().filter(|&block| loops.headed_by(block).is_none());
    if joins().filter(|&block| function.phis(block).iter().any(is_guarded)).nth(1).is_none() {
        return;
    }
    // For each value that waits: how many bits it reads that would not move along.
    let (mut waits, mut homes) = (SecondaryMap::<Value, Option<u32>>::new(), function.homes());
    for (block, value) in function.instructions() {
        let (inst, args) = (&function[value], function.args(value));
        if inst.op == Op::Phi {
            waits[value] = (loops.headed_by(block).is_none() && is_guarded(&value)).then_some(0);
        } else if is_arithmetic(function, value) && args.iter().any(|&arg| waits[arg].is_some()) {
            let stays =
                |&&arg: &&Value| function[arg].op == Op::Phi || waits[arg].is_none() && !function[arg].op.is_leaf();
            waits[value] = Some(args.iter().filter(stays).map(|&arg| function[arg].ty.bits().max(32)).sum());
        }
    }
    let (uses, mut arrivals) = (Uses::new(function), SecondaryMap::<Block, (u32, Vec<Value>)>::new());
    for block in function.blocks().rev() {
        let (mut body, mut limit) = (std::mem::take(function.body_mut(block)), MAX_KEPT_BITS);
        for &value in body.iter().rev().filter(|&&value| function[value].op != Op::Phi) {
            let (Some(bits), [first, ..]) = (waits[value], uses.of(value)) else { continue };
            let goal = homes[*first];
            if goal > block
                && loops.innermost(goal) == loops.innermost(block)
                && uses.of(value).iter().all(|&user| homes[user] == goal && function[user].op != Op::Phi)
                && arrivals[goal].0 < limit
            {
                // Nothing is gained until all of a block's waits have left it.
                (homes[value], limit) = (goal, 2 * MAX_KEPT_BITS);
                arrivals[goal].0 += bits;
                arrivals[goal].1.push(value);
            }
        }
        body.retain(|&value| homes[value] == block);
        *function.body_mut(block) = body;
    }
    for block in function.blocks() {
        let at = function.phis(block).len();
        function.body_mut(block).splice(at..at, arrivals[block].1.iter().rev().copied());
    }
}

fn is_arithmetic(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    !matches!(inst.detail, Detail::Access(_) | Detail::Intrinsic(_))
        && !matches!(inst.op, Op::InlineAsm | Op::Member | Op::Call)
        && !inst.op.is_terminator()
}
