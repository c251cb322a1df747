//! Removal of the blocks and edges that do nothing.

use super::rewrite::{Tails, follow_tails};
use crate::analysis::Cfg;
use crate::ir::{Block, Function, Op, Replacements, SecondaryMap, Value};

/// Folds branches that can go only one way, drops unreachable blocks, joins blocks that always follow each other, and
/// numbers the rest in reverse postorder. A phi then has one operand for each of at least two predecessors.
///
/// Says whether a branch was folded.
pub(super) fn tidy(function: &mut Function) -> bool {
    if function.block_count() == 1 {
        return false;
    }
    let mut has_folded = false;
    // Going backwards, a chain of empty blocks is shortened from its end.
    for block in function.blocks().rev() {
        let Some(last) = function.terminator(block) else { continue };
        for at in 0..function.targets(last).len() {
            function.targets_mut(last)[at] = past_empty(function, function.targets(last)[at]);
        }
        if let Some(only) = only_target(function, last) {
            function.make_jump(last, only);
            has_folded = true;
        }
    }
    let cfg = Cfg::new(function);
    prune_phis(function, &cfg);

    let (mut heads, mut order, mut body) = (Tails::new(), Vec::new(), Vec::new());
    for &block in cfg.reverse_postorder() {
        match *cfg.predecessors(block) {
            [only]
                if let head = heads[only].unwrap_or(only)
                    && function.successors(head).len() == 1 =>
            {
                function.take_body(block, &mut body);
                function.body_mut(head).pop();
                function.body_mut(head).append(&mut body);
                heads[block] = Some(head);
            }
            _ => order.push(block),
        }
    }
    follow_tails(function, order.iter().copied(), &heads);
    if !order.iter().copied().eq(function.blocks()) {
        function.renumber_blocks(&order);
    }
    has_folded
}

/// Where a block that only jumps goes, unless phis there tell the ways apart.
fn past_empty(function: &Function, block: Block) -> Block {
    match (function.body(block), function.successors(block)) {
        (&[only], &[next]) if function[only].op == Op::Jump && function[function.body(next)[0]].op != Op::Phi => next,
        _ => block,
    }
}

fn only_target(function: &Function, last: Value) -> Option<Block> {
    if let (Op::Switch, [number, cases @ ..]) = (function[last].op, function.args(last)) {
        let (known, default) = (function.constant_bits(*number)?, function.targets(last)[0]);
        let taken = cases.iter().position(|&case| function.constant_bits(case) == Some(known));
        let are_known = cases.iter().all(|&case| function.constant_bits(case).is_some());
        return are_known.then(|| taken.map_or(default, |at| function.targets(last)[at + 1]));
    }
    let (Op::Branch, &[if_true, if_false]) = (function[last].op, function.targets(last)) else { return None };
    let never_runs = |block| function[function.body(block)[0]].op == Op::Unreachable;
    match function.constant_bits(function.args(last)[0]) {
        Some(known) => Some(if known == 1 { if_true } else { if_false }),
        None if if_true == if_false || never_runs(if_false) => Some(if_true),
        None => never_runs(if_true).then_some(if_false),
    }
}

/// Removes the operands of phis for edges that are gone or doubled, and the phis that are left with one.
fn prune_phis(function: &mut Function, cfg: &Cfg) {
    let (mut replacements, mut incoming) = (Replacements::new(), Vec::new());
    // The phi that last took an operand from a block, or else the first instruction of the block that it goes to.
    let mut expected = SecondaryMap::<Block, Option<Value>>::new();
    for &block in cfg.reverse_postorder() {
        for at in 0..function.phis(block).len() {
            let phi = function.body(block)[at];
            cfg.predecessors(block).iter().for_each(|&from| expected[from] = Some(phi));
            incoming.clear();
            incoming.extend(function.incoming(phi).filter(|&(from, _)| expected[from].take() == Some(phi)));
            match incoming[..] {
                [(_, only)] => replacements[phi] = replacements[only].expand().unwrap_or(only).into(),
                _ if incoming.len() == function.args(phi).len() => {}
                _ => function.set_incoming(phi, &incoming),
            }
        }
    }
    if !replacements.is_empty() {
        function.retain(|value| replacements[value].is_none());
        function.replace_uses(&replacements);
    }
}
