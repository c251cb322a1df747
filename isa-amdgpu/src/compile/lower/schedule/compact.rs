//! Orders a block so that few VGPRs are live at once: from its end, it takes what adds the fewest next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use opsmith_codegen::ir::{Block, Function, Value};

use super::{Graph, Kind};

/// Lists of positions, all in one array.
struct Lists {
    heads: Vec<u32>,
    links: Vec<(u32, u32)>,
}

impl Lists {
    fn new(count: usize) -> Self {
        Self { heads: vec![u32::MAX; count], links: Vec::with_capacity(2 * count) }
    }

    fn add(&mut self, list: usize, member: usize) {
        self.links.push((member as u32, self.heads[list]));
        self.heads[list] = self.links.len() as u32 - 1;
    }

    fn of(&self, list: usize) -> impl Iterator<Item = usize> {
        let link = |at: u32| self.links.get(at as usize);
        std::iter::successors(link(self.heads[list]), move |&&(_, next)| link(next)).map(|&(member, _)| member as usize)
    }
}

impl Graph {
    /// The nodes must have their positions in `order`.
    pub(super) fn compact(&mut self, function: &Function, block: Block, order: &[Value]) -> Vec<Value> {
        let position = |graph: &Self, value: Value| {
            Some(graph.nodes[value].position as usize).filter(|&at| order.get(at) == Some(&value))
        };
        let (mut earlier, mut readers, mut waiting) =
            (Lists::new(order.len()), Lists::new(order.len()), vec![0_u32; order.len()]);
        let (mut last_write, mut last_ordered, mut loads) = (None, None, Vec::new());
        for (at, &value) in order.iter().enumerate() {
            let mut follows = |other: usize| {
                earlier.add(at, other);
                waiting[other] += 1;
            };
            function.args(value).iter().filter_map(|&arg| position(self, arg)).for_each(&mut follows);
            match self.nodes[value].kind {
                Kind::Pure => {}
                Kind::Load => {
                    last_write.into_iter().for_each(follows);
                    loads.push(at);
                }
                Kind::Ordered => last_ordered.replace(at).into_iter().for_each(follows),
                Kind::Write => {
                    last_write = Some(at);
                    last_ordered.replace(at).into_iter().chain(loads.drain(..)).for_each(follows);
                }
            }
            self.nodes[value]
                .reads
                .iter()
                .filter_map(|&read| position(self, read))
                .for_each(|read| readers.add(read, at));
        }
        self.round += 1;
        let cost = |graph: &Self, at: usize| {
            let node = &graph.nodes[order[at]];
            let added =
                node.reads.iter().filter(|&&read| !graph.is_live(read, block)).map(|&read| graph.nodes[read].size[0]);
            if node.is_renaming { i32::MIN } else { (added.sum::<i32>() - node.size[0]).clamp(-1, 1) }
        };
        let mut ready: BinaryHeap<_> =
            (0..order.len()).filter(|&at| waiting[at] == 0).map(|at| (Reverse(cost(self, at)), 0, at)).collect();
        let mut compacted = Vec::with_capacity(order.len());
        while let Some((_, _, at)) = ready.pop() {
            // An instruction is queued again whenever it becomes cheaper.
            if std::mem::replace(&mut waiting[at], u32::MAX) != 0 {
                continue;
            }
            compacted.push(order[at]);
            let (node, now) = (self.nodes[order[at]].clone(), compacted.len());
            for &read in node.reads.iter().filter(|_| !node.is_renaming) {
                if !self.is_live(read, block) {
                    self.marks[read] = self.round;
                    let cheaper = position(self, read)
                        .into_iter()
                        .flat_map(|read| readers.of(read))
                        .filter(|&at| waiting[at] == 0);
                    ready.extend(cheaper.map(|at| (Reverse(cost(self, at)), now, at)));
                }
            }
            for other in earlier.of(at) {
                waiting[other] -= 1;
                ready.extend((waiting[other] == 0).then(|| (Reverse(cost(self, other)), now, other)));
            }
        }
        compacted.reverse();
        compacted
    }
}
