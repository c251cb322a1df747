//! Orders a block so that few VGPRs are live at once: from its end, it takes what adds the fewest next.

use std::collections::BinaryHeap;
use std::ops::Range;

use opsmith_codegen::ir::Block;

use super::Live;
use super::graph::{Graph, Id, Kind};

/// In place of the number of its followers that have no place yet: the node has one.
const PLACED: u32 = u32::MAX;

impl Graph {
    pub(super) fn compact(&self, block: Block, inner: Range<Id>, live: &mut Live) -> Vec<Id> {
        let own = |id: Id| (id - inner.start) as usize;
        // Each node, and those before it that it must follow without reading them.
        let (mut ties, mut waiting) = (Vec::new(), vec![0_u32; inner.len()]);
        let (mut last_write, mut last_ordered, mut loads) = (None, None, Vec::new());
        let mut first_ties = Vec::with_capacity(inner.len() + 1);
        for id in inner.clone() {
            first_ties.push(ties.len());
            match self[id].kind {
                Kind::Ordered => ties.extend(last_ordered.replace(id)),
                Kind::Write => {
                    last_write = Some(id);
                    ties.extend(last_ordered.replace(id).into_iter().chain(loads.drain(..)));
                }
                kind if kind.is_load() => {
                    ties.extend(last_write);
                    loads.push(id);
                }
                _ => {}
            }
        }
        first_ties.push(ties.len());
        let earlier = |id: Id| {
            let reads = self.reads(id).iter().filter(|&&read| read >= inner.start);
            reads.chain(&ties[first_ties[own(id)]..first_ties[own(id) + 1]]).copied()
        };
        inner.clone().for_each(|id| earlier(id).for_each(|other| waiting[own(other)] += 1));

        live.start(block);
        // What frees registers goes first, then what became ready last, then what stood last.
        let rank = |live: &Live, now: usize, id: Id| {
            let added = self.reads(id).iter().filter(|&&read| !live.has(self, read)).map(|&read| self[read].size.0[0]);
            let gain = 1 + (self[id].size.0[0] - added.sum::<i32>()).clamp(-1, 1);
            (gain as u64) << 62 | (now as u64) << 32 | u64::from(id)
        };
        let mut ready: BinaryHeap<_> =
            inner.clone().filter(|&id| waiting[own(id)] == 0).map(|id| rank(live, 0, id)).collect();
        let mut compacted = Vec::with_capacity(inner.len());
        while let Some(id) = ready.pop().map(|rank| rank as Id) {
            // An instruction is queued again whenever it becomes cheaper.
            if std::mem::replace(&mut waiting[own(id)], PLACED) == PLACED {
                continue;
            }
            compacted.push(id);
            for &read in self.reads(id) {
                if live.add(self, read) && read >= inner.start {
                    for cheaper in self.readers(read).filter(|&reader| waiting[own(reader)] == 0) {
                        ready.push(rank(live, compacted.len(), cheaper));
                    }
                }
            }
            earlier(id).for_each(|other| {
                waiting[own(other)] -= 1;
                if waiting[own(other)] == 0 {
                    ready.push(rank(live, compacted.len(), other));
                }
            });
        }
        compacted.reverse();
        compacted
    }
}
