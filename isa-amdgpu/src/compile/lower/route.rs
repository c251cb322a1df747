//! The way of a wave through the blocks: which edges are jumps, and which leave lanes waiting in a mask.
//!
//! The wave goes through the blocks in their order. A block that lanes may be waiting for is a *stop*, and no jump
//! passes one. A uniform edge is a jump unless it would. Lanes that take any other edge wait in the mask of its goal,
//! and whenever none is left running, the wave goes on to the next stop.

use std::collections::BTreeSet;

use opsmith_codegen::analysis::{Loops, Uniformity};
use opsmith_codegen::ir::{Block, EntityRef, Function, Op};
use smallvec::SmallVec;

/// How the lanes that wait for a block are known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Join {
    /// None waits.
    #[default]
    None,
    /// They are all that ran at the end of an earlier block, which saves them.
    Saved,
    /// Each edge adds its lanes.
    Gathered,
}

/// What happens around one block. The number after the last block stands for the end of the program.
#[derive(Clone, Default)]
pub(super) struct Step {
    /// It has no code of its own: it only returns, or its predecessor sets the phis that it leads to.
    pub is_absent: bool,
    /// The absent block whose phis it sets.
    pub bypasses: Option<Block>,
    /// Where it goes, if its condition holds and if not.
    pub goals: SmallVec<[usize; 2]>,
    /// The block after it that has code.
    pub next: usize,
    pub join: Join,
    /// Whether the wave may come here with lanes running.
    pub is_carried: bool,
    /// Whether it may start without any lane.
    pub may_be_empty: bool,
    /// The first stop after it, when it starts and when it has ended.
    pub stops: [usize; 2],
    /// Whether its edges are jumps.
    pub jumps: bool,
    /// The stop for which it saves the running lanes.
    pub saves: Option<usize>,
    /// The stops whose masks it clears, as a jump could pass the first edge to them.
    pub clears: SmallVec<[usize; 2]>,
    /// As a stop: when it first became one, and the earliest jump here. Block `n` starts at `2n` and ends at `2n + 1`.
    opened: usize,
    earliest: usize,
}

pub(super) fn plan(function: &Function, loops: &Loops, uniformity: &Uniformity) -> Vec<Step> {
    let end = function.block_count();
    let mut steps =
        vec![Step { earliest: usize::MAX, next: end, stops: [end; 2], jumps: true, ..Step::default() }; end + 1];
    steps[0].goals.push(end);
    if end == 1 {
        return steps;
    }
    find_goals(function, loops, &mut steps);
    let mut open = BTreeSet::new();
    for at in 0..end {
        if !steps[at].is_absent {
            open.remove(&at);
            walk(function, loops, uniformity, at, &mut steps, &mut open);
        }
    }
    if steps.iter().any(|step| step.join != Join::None) {
        for stop in 0..end {
            if steps[stop].join == Join::Gathered
                && let Some(saver) = saver(stop, &steps, loops)
            {
                (steps[stop].join, steps[stop].may_be_empty, steps[saver].saves) = (Join::Saved, false, Some(stop));
            }
        }
        for at in 0..end {
            if steps[at].may_be_empty {
                let stop = steps[at].stops[0];
                steps[stop].earliest = steps[stop].earliest.min(2 * at);
            }
        }
        for stop in 0..end {
            if steps[stop].join == Join::Gathered {
                clear(stop, &mut steps);
            }
        }
    }
    steps
}

fn find_goals(function: &Function, loops: &Loops, steps: &mut [Step]) {
    let end = function.block_count();
    let is_bare = |block: Block| function.body(block).len() == 1 && block != Block::ENTRY;
    for block in function.blocks().rev() {
        let step = block.index();
        steps[step].is_absent |= is_bare(block) && function.successors(block).is_empty();
        let goal = |to: Block| if is_bare(to) && function.successors(to).is_empty() { end } else { to.index() };
        let mut goals: SmallVec<[_; 2]> = function.successors(block).iter().map(|&to| goal(to)).collect();
        for side in (0..goals.len()).rev().filter(|_| function.successors(block).len() == 2) {
            let via = function.successors(block)[side];
            if let &[to] = function.successors(via)
                && is_bare(via)
                && loops.cfg.predecessors(via).len() == 1
                && loops.headed_by(to).is_none()
                && steps[step].bypasses.is_none()
                && goals[1 - side] != goal(to)
            {
                (goals[side], steps[step].bypasses, steps[via.index()].is_absent) = (goal(to), Some(via), true);
            }
        }
        goals.dedup();
        steps[step].goals = if goals.is_empty() { [end][..].into() } else { goals };
    }
    let mut next = end;
    for (at, step) in steps[..end].iter_mut().enumerate().rev() {
        step.next = next;
        next = if step.is_absent { next } else { at };
    }
}

fn walk(
    function: &Function,
    loops: &Loops,
    uniformity: &Uniformity,
    at: usize,
    steps: &mut [Step],
    open: &mut BTreeSet<usize>,
) {
    let (end, goals, next) = (function.block_count(), steps[at].goals.clone(), steps[at].next);
    let first_stop = |open: &BTreeSet<usize>| open.first().copied().unwrap_or(end);
    let stop = first_stop(open);
    let mut wait_at = |steps: &mut [Step], goal: usize, now: usize| {
        if goal < end && open.insert(goal) {
            (steps[goal].join, steps[goal].may_be_empty, steps[goal].opened) = (Join::Gathered, true, now);
        }
    };
    // Lanes leave a loop in any round, so its exits are stops from the start.
    if let Some(id) = loops.headed_by(Block::new(goals[0].min(end - 1))).filter(|_| goals[0] > at && goals[0] < end) {
        let (latch, diverges) = (loops[id].latch.index(), uniformity.is_divergent_loop(id));
        let exits = steps[goals[0]..=latch].iter().filter(|step| !step.is_absent).flat_map(|step| &step.goals);
        for exit in exits.copied().filter(|&exit| exit > latch && (diverges || exit > stop)).collect::<Vec<_>>() {
            wait_at(steps, exit, 2 * at);
        }
    }
    let is_divergent = function
        .terminator(Block::new(at))
        .is_some_and(|last| function[last].op == Op::Branch && uniformity.is_divergent(last));
    let jumps = (goals.len() == 1 || !is_divergent) && goals.iter().all(|&goal| goal <= stop);
    for &goal in &goals {
        if jumps || goal == next {
            steps[goal].is_carried = true;
            steps[goal].may_be_empty |= !jumps;
            steps[goal].earliest = steps[goal].earliest.min(2 * at + 1);
        } else {
            wait_at(steps, goal, 2 * at + 1);
        }
    }
    let later_stop = first_stop(open);
    if !jumps && !goals.contains(&next) || goals[0] <= at {
        steps[later_stop].earliest = steps[later_stop].earliest.min(2 * at + 1);
    }
    (steps[at].stops, steps[at].jumps) = ([stop, later_stop], jumps);
}

/// The block whose lanes all come to `stop`, and are the only ones that do.
fn saver(stop: usize, steps: &[Step], loops: &Loops) -> Option<usize> {
    let dominators = &loops.dominators;
    let mut saver = dominators.immediate(Block::new(stop));
    while let Some(id) = loops.innermost(saver).filter(|&id| loops[id].latch.index() < stop) {
        saver = dominators.immediate(loops[id].header);
    }
    while steps[saver.index()].is_absent {
        saver = dominators.immediate(saver);
    }
    let stays = |at: usize| {
        steps[at].is_absent
            || (dominators.dominates(saver, Block::new(at)) && steps[at].goals.iter().all(|&goal| goal <= stop))
    };
    let is_inside = loops.innermost(saver).is_none_or(|id| loops[id].latch.index() >= stop);
    (is_inside && steps[saver.index()].saves.is_none() && (saver.index()..stop).all(stays)).then_some(saver.index())
}

/// Has the mask of `stop` cleared at a place that no jump toward it passes, unless its first edge is one.
fn clear(stop: usize, steps: &mut [Step]) {
    let (mut now, mut goal) = (steps[stop].opened, stop);
    while 2 * goal > now {
        if steps[goal].earliest < now {
            now = steps[goal].earliest & !1;
        }
        goal -= 1;
    }
    if now.is_multiple_of(2) {
        steps[now / 2].clears.push(stop);
    }
}
