//! A `switch` becomes a binary search, or a table if it is dense and the target has those.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Block, Builder, Function, Op, Target, Type, Value};

/// So few ranges are tested one after the other.
const CHAIN: usize = 3;
/// A table has at most so many entries for each case, and so many in all.
const TABLE_SLACK: u64 = 8;
const MAX_TABLE: u64 = 1024;

#[derive(Clone, Copy)]
struct Range {
    low: u64,
    high: u64,
    target: Block,
}

pub(super) fn lower_switches(function: &mut Function, target: &dyn Target) {
    // For a block with a switch and one of its targets, the blocks that go there now.
    let mut sources = FxHashMap::<(Block, Block), SmallVec<[Block; 2]>>::default();
    for block in function.blocks() {
        let Some(switch) = function.terminator(block).filter(|&last| function[last].op == Op::Switch) else { continue };
        function.body_mut(block).pop();
        let first_new = function.block_count() as u32;
        function.targets(switch).iter().for_each(|&target| _ = sources.insert((block, target), SmallVec::new()));
        lower(&mut Builder { place: function[switch].place, function, block }, switch, target.has_jump_tables());
        for from in (first_new..function.block_count() as u32).map(Block::from_u32).chain([block]) {
            for &target in function.successors(from) {
                sources.entry((block, target)).and_modify(|all| {
                    if all.last() != Some(&from) {
                        all.push(from);
                    }
                });
            }
        }
    }
    let mut incoming = Vec::new();
    for block in function.blocks() {
        for at in 0..function.phis(block).len() {
            let phi = function.body(block)[at];
            incoming.clear();
            for (from, value) in function.incoming(phi) {
                match sources.get(&(from, block)) {
                    Some(sources) => incoming.extend(sources.iter().map(|&from| (from, value))),
                    None => incoming.push((from, value)),
                }
            }
            function.set_incoming(phi, &incoming);
        }
    }
}

fn lower(builder: &mut Builder, switch: Value, has_tables: bool) {
    let function = &*builder.function;
    let (number, default) = (function.args(switch)[0], function.targets(switch)[0]);
    let cases = function.args(switch).iter().copied().zip(function.targets(switch).iter().copied()).skip(1);
    let cases: Vec<_> = cases.filter(|&(_, target)| target != default).collect();
    let single =
        |&(case, target): &(Value, Block)| function.constant_bits(case).map(|low| Range { low, high: low, target });
    let bits = function[number].ty.bits();
    let Some(mut ranges) = cases.iter().map(single).collect::<Option<Vec<_>>>().filter(|_| bits <= 64) else {
        for (case, target) in cases {
            let is_equal = builder.compare(Op::IEq, number, case);
            branch_on(builder, is_equal, target);
        }
        return builder.jump(default);
    };
    ranges.sort_unstable_by_key(|range| range.low);
    let most = u64::MAX >> (64 - bits);
    if has_tables && ranges.windows(2).filter(|pair| pair[0].target != pair[1].target).count() >= CHAIN {
        let span = ranges[ranges.len() - 1].low - ranges[0].low;
        if span < MAX_TABLE.min(TABLE_SLACK * ranges.len() as u64) {
            return table(builder, number, &ranges, default);
        }
    }
    if function[function.body(default).first().copied().unwrap_or(switch)].op == Op::Unreachable {
        // The gaps never come up, so that their neighbours may have them.
        let mut next = None;
        for (index, range) in ranges.iter_mut().enumerate().rev() {
            range.high = next.replace(range.low).map_or(most, |low: u64| low.saturating_sub(1));
            range.low = if index == 0 { 0 } else { range.low };
        }
    }
    ranges.dedup_by(|next, range| {
        let joins = range.target == next.target && range.high.checked_add(1) == Some(next.low);
        range.high = if joins { next.high } else { range.high };
        joins
    });
    search(builder, number, &ranges, Range { low: 0, high: most, target: default });
}

fn table(builder: &mut Builder, number: Value, cases: &[Range], default: Block) {
    let (low, high) = (cases[0].low, cases[cases.len() - 1].low);
    let index = builder.with_constant(Op::Sub, number, low);
    let is_outside = builder.compare_with(Op::IUgt, index, high - low);
    branch_on(builder, is_outside, default);
    let mut args = vec![builder.resize(Op::ZExt, index, Type::I32)];
    args.extend((0..=high - low).map(|case| builder.constant(Type::I32, case)));
    let mut targets = vec![default; args.len()];
    cases.iter().for_each(|case| targets[(case.low - low) as usize + 1] = case.target);
    targets[0] = targets[1];
    let switch = builder.op(Op::Switch, Type::VOID, &args);
    builder.function.set_targets(switch, &targets);
}

/// Goes to `target` if `condition` holds, and leaves the builder where it does not.
fn branch_on(builder: &mut Builder, condition: Value, target: Block) {
    let rest = builder.function.add_block();
    builder.branch(condition, target, rest);
    builder.block = rest;
}

/// `bounds` has what is known of the number, and the default.
fn search(builder: &mut Builder, number: Value, ranges: &[Range], mut bounds: Range) {
    if ranges.len() > CHAIN {
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        let (is_lower, below) = (builder.compare_with(Op::IUlt, number, upper[0].low), builder.function.add_block());
        branch_on(builder, is_lower, below);
        search(builder, number, upper, Range { low: upper[0].low, ..bounds });
        builder.block = below;
        return search(builder, number, lower, Range { high: upper[0].low - 1, ..bounds });
    }
    for range in ranges {
        let is_within = match (range.low == bounds.low, range.high == bounds.high) {
            (true, true) => return builder.jump(range.target),
            _ if range.low == range.high => builder.compare_with(Op::IEq, number, range.low),
            (true, _) => builder.compare_with(Op::IUlt, number, range.high + 1),
            (_, true) => builder.compare_with(Op::IUgt, number, range.low - 1),
            _ => {
                let above = builder.with_constant(Op::Sub, number, range.low);
                builder.compare_with(Op::IUlt, above, range.high - range.low + 1)
            }
        };
        branch_on(builder, is_within, range.target);
        bounds.low = if range.low == bounds.low { range.high + 1 } else { bounds.low };
    }
    builder.jump(bounds.target);
}
