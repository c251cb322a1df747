//! How deeply each instruction lies in loops.

use crate::ordering::Step;

const UNSEEN: u32 = u32::MAX;

/// For each step, how many loops are around it, or nothing if no path from the first leads there.
pub(super) fn depths(steps: &[Step]) -> Vec<Option<u32>> {
    let Search { order, entered, left, mut edges } = Search::new(steps);
    edges.sort_unstable();
    let sources = |to: u32| {
        let first = edges.partition_point(|edge| edge.0 < to);
        edges[first..].iter().take_while(move |edge| edge.0 == to).map(|edge| edge.1)
    };
    let is_below = |step: u32, top: u32| (entered[top as usize]..left[top as usize]).contains(&entered[step as usize]);
    // A loop is found before those around it, and from then on its header stands for all of it.
    let mut stand_ins = Vec::from_iter(0..steps.len() as u32);
    let (mut headers, mut is_header, mut work) = (vec![UNSEEN; steps.len()], vec![false; steps.len()], Vec::new());
    for &header in order.iter().rev() {
        work.extend(sources(header).filter(|&from| is_below(from, header)));
        is_header[header as usize] = !work.is_empty();
        while let Some(mut step) = work.pop() {
            while stand_ins[step as usize] != step {
                stand_ins[step as usize] = stand_ins[stand_ins[step as usize] as usize];
                step = stand_ins[step as usize];
            }
            if step != header && is_below(step, header) {
                (stand_ins[step as usize], headers[step as usize]) = (header, header);
                work.extend(sources(step));
            }
        }
    }
    let mut depths = vec![None; steps.len()];
    for step in order.into_iter().map(|step| step as usize) {
        let around = depths.get(headers[step] as usize).copied().flatten().unwrap_or(0);
        depths[step] = Some(around + u32::from(is_header[step]));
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
    /// Each edge, by its goal and its source.
    edges: Vec<(u32, u32)>,
}

impl Search {
    fn new(steps: &[Step]) -> Self {
        let (order, edges) = Default::default();
        let mut this = Self { order, entered: vec![UNSEEN; steps.len()], left: vec![0; steps.len()], edges };
        let mut stack = Vec::from_iter((!steps.is_empty()).then_some((0, false)));
        while let Some((at, is_done)) = stack.pop() {
            let (step, count) = (&steps[at as usize], this.order.len() as u32);
            if is_done {
                this.left[at as usize] = count;
            } else if this.entered[at as usize] == UNSEEN {
                this.entered[at as usize] = count;
                this.order.push(at);
                stack.push((at, true));
                let next = step.goal.into_iter().chain(step.goes_on().then_some(at + 1));
                for to in next.filter(|&to| (to as usize) < steps.len()) {
                    this.edges.push((to, at));
                    stack.push((to, false));
                }
            }
        }
        this
    }
}
