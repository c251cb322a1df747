//! The order in which a wave meets the instructions, and how deeply each lies in loops.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ordering::Step;

const UNSEEN: u32 = u32::MAX;

/// The steps that a path from the first leads to, each with the number of loops around it. A step comes after all
/// that lead to it other than around a loop, and a loop is finished before it is left.
pub(super) fn walk(steps: &[Step]) -> Vec<(usize, u32)> {
    let search = Search::new(steps);
    let (depths, mut awaited) = (depths(steps, &search), vec![0_u32; steps.len()]);
    let onward = |from: u32| {
        let (step, search) = (&steps[from as usize], &search);
        let next = step.goal.into_iter().chain(step.goes_on().then_some(from + 1));
        next.filter(move |&to| (to as usize) < steps.len() && !search.is_below(from, to))
    };
    search.order.iter().for_each(|&from| onward(from).for_each(|to| awaited[to as usize] += 1));
    let mut walked = Vec::with_capacity(search.order.len());
    let mut ready = BinaryHeap::from_iter(depths.first().map(|&depth| (depth, Reverse(0))));
    while let Some((depth, Reverse(at))) = ready.pop() {
        walked.push((at as usize, depth));
        for to in onward(at) {
            awaited[to as usize] -= 1;
            if awaited[to as usize] == 0 {
                ready.push((depths[to as usize], Reverse(to)));
            }
        }
    }
    walked
}

fn depths(steps: &[Step], search: &Search) -> Vec<u32> {
    let Search { order, last_jumps, earlier_jumps, .. } = search;
    let sources = |to: u32| {
        let jumps = std::iter::successors(last_jumps[to as usize], |&from| earlier_jumps[from as usize]);
        jumps.chain(to.checked_sub(1).filter(|&from| steps[from as usize].goes_on()))
    };
    // A loop is found before those around it, and from then on its header stands for all of it.
    let mut stand_ins = Vec::from_iter(0..steps.len() as u32);
    let (mut headers, mut is_header, mut work) = (vec![UNSEEN; steps.len()], vec![false; steps.len()], Vec::new());
    for &header in order.iter().rev() {
        work.extend(sources(header).filter(|&from| search.is_below(from, header)));
        is_header[header as usize] = !work.is_empty();
        while let Some(mut step) = work.pop() {
            while stand_ins[step as usize] != step {
                stand_ins[step as usize] = stand_ins[stand_ins[step as usize] as usize];
                step = stand_ins[step as usize];
            }
            if step != header && search.is_below(step, header) {
                (stand_ins[step as usize], headers[step as usize]) = (header, header);
                work.extend(sources(step));
            }
        }
    }
    let mut depths = vec![0; steps.len()];
    for step in order.iter().map(|&step| step as usize) {
        depths[step] = depths.get(headers[step] as usize).unwrap_or(&0) + u32::from(is_header[step]);
    }
    depths
}

/// A search in depth from the first step.
struct Search {
    /// The steps as it finds them.
    order: Vec<u32>,
    /// Where each step is in that order, and where those end that were found through it.
    entered: Vec<u32>,
    left: Vec<u32>,
    /// For each step, the last that was found to jump there; and for each jump, the one to the same goal before it.
    last_jumps: Vec<Option<u32>>,
    earlier_jumps: Vec<Option<u32>>,
}

impl Search {
    /// Whether `step` is `top`, or was found through it.
    fn is_below(&self, step: u32, top: u32) -> bool {
        (self.entered[top as usize]..self.left[top as usize]).contains(&self.entered[step as usize])
    }

    fn new(steps: &[Step]) -> Self {
        let (order, jumps) = (Vec::with_capacity(steps.len()), vec![None; steps.len()]);
        let (entered, left) = (vec![UNSEEN; steps.len()], vec![0; steps.len()]);
        let mut this = Self { order, entered, left, last_jumps: jumps.clone(), earlier_jumps: jumps };
        let mut stack = Vec::from_iter((!steps.is_empty()).then_some((0, false)));
        while let Some((at, is_done)) = stack.pop() {
            let (step, count) = (&steps[at as usize], this.order.len() as u32);
            if is_done {
                this.left[at as usize] = count;
            } else if this.entered[at as usize] == UNSEEN {
                this.entered[at as usize] = count;
                this.order.push(at);
                stack.push((at, true));
                if let Some(to) = step.goal.filter(|&to| (to as usize) < steps.len()) {
                    this.earlier_jumps[at as usize] = this.last_jumps[to as usize].replace(at);
                    stack.push((to, false));
                }
                stack.extend((step.goes_on() && at as usize + 1 < steps.len()).then_some((at + 1, false)));
            }
        }
        this
    }
}
