//! The basic blocks of a function.

use std::ops::Range;

use crate::ordering::Step;

/// Instructions that run one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Its part of [`Function::instructions`](super::Function::instructions), which is never empty.
    pub instructions: Range<usize>,
    /// The blocks that may come next. The goal of a branch is the last.
    pub successors: Vec<usize>,
    /// Those that may come before.
    pub predecessors: Vec<usize>,
    /// Whether it may go on where the function does not show: by a call, a return or a computed jump, or into data.
    pub leaves: bool,
}

/// `numbers` has each step's place among the instructions, if it is one.
pub(super) fn of(steps: &[Step], numbers: &[Option<usize>]) -> Vec<Block> {
    let instructions = Vec::from_iter((0..steps.len()).filter(|&at| numbers[at].is_some()));
    // The instructions that may follow a step, and whether anything else may.
    let exits = |at: usize| {
        let ways = [steps[at].goes_on().then_some(at + 1), steps[at].goal.map(|goal| goal as usize)];
        let ways = ways.into_iter().flatten().map(|step| numbers.get(step).copied().flatten());
        (ways.clone().flatten(), steps[at].leaves() || ways.into_iter().any(|way| way.is_none()))
    };
    let mut starts = vec![0, instructions.len()];
    for (number, &at) in instructions.iter().enumerate() {
        let (next, leaves) = exits(at);
        if leaves || steps[at].goal.is_some() || !steps[at].goes_on() {
            starts.extend(next.chain([number + 1]));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let mut blocks = Vec::from_iter(starts.windows(2).map(|bounds| {
        let (next, leaves) = exits(instructions[bounds[1] - 1]);
        let mut successors = Vec::from_iter(next.map(|first| starts.partition_point(|&start| start < first)));
        successors.dedup();
        Block { instructions: bounds[0]..bounds[1], successors, predecessors: Vec::new(), leaves }
    }));
    for from in 0..blocks.len() {
        blocks[from].successors.clone().into_iter().for_each(|to| blocks[to].predecessors.push(from));
    }
    blocks
}
