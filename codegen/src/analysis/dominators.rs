//! The dominator tree, by Lengauer and Tarjan's algorithm. The simpler iterative one is quadratic on long ladders.

use super::Cfg;
use crate::ir::{Block, SecondaryMap};

/// Which blocks lie on every path from the entry to a block.
pub struct Dominators {
    parents: SecondaryMap<Block, Block>,
    /// Each subtree's first number and size in a preorder walk.
    spans: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    /// Finds the dominators of the reachable blocks.
    pub fn new(cfg: &Cfg) -> Self {
        let below_entry = &cfg.reverse_postorder()[1..];
        let mut tree = Self { parents: immediate_dominators(cfg), spans: SecondaryMap::new() };

        // Going up, a subtree takes its size and its offset in its parent's. Going down, offsets become numbers.
        for &block in below_entry.iter().rev() {
            let parent = tree.immediate(block);
            tree.spans[block] = (tree.spans[parent].1 + 1, tree.spans[block].1 + 1);
            tree.spans[parent].1 += tree.spans[block].1;
        }
        tree.spans[Block::ENTRY].1 += 1;
        for &block in below_entry {
            tree.spans[block].0 += tree.spans[tree.immediate(block)].0;
        }
        tree
    }

    /// The nearest other block that dominates `block`. For the entry, the entry.
    pub fn immediate(&self, block: Block) -> Block {
        self.parents[block]
    }

    /// The reachable blocks, each directly before all those that it dominates.
    pub fn preorder(&self, cfg: &Cfg) -> Vec<Block> {
        let mut order = cfg.reverse_postorder().to_vec();
        cfg.reverse_postorder().iter().for_each(|&block| order[self.spans[block].0 as usize] = block);
        order
    }

    /// For each block, the blocks where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in cfg.reverse_postorder() {
            for &(mut block) in cfg.predecessors(join) {
                while block != self.immediate(join) && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = self.immediate(block);
                }
            }
        }
        frontiers
    }

    /// Whether every path to the reachable block `block` passes through `dominator`, which may be `block` itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (first, size) = self.spans[dominator];
        (first..first + size).contains(&self.spans[block].0)
    }
}

/// A block in the search tree. Nodes are numbered in preorder.
#[derive(Clone, Copy)]
struct Node {
    semidominator: usize,
    /// An ancestor, as far up as compression has moved the link.
    ancestor: usize,
    /// The node with the least semidominator from here up to, but without, `ancestor`.
    best: usize,
    dominator: usize,
    /// The list of the nodes whose semidominator this is. The root ends a list.
    first_waiting: usize,
    next_waiting: usize,
}

fn immediate_dominators(cfg: &Cfg) -> SecondaryMap<Block, Block> {
    let mut numbers = SecondaryMap::new();
    let mut nodes = Vec::with_capacity(cfg.preorder.len());
    for (at, &(block, parent)) in cfg.preorder.iter().enumerate() {
        numbers[block] = at;
        let ancestor = numbers[parent];
        nodes.push(Node { semidominator: at, ancestor, best: at, dominator: 0, first_waiting: 0, next_waiting: 0 });
    }
    let mut path = Vec::new();
    for (at, &(block, _)) in cfg.preorder.iter().enumerate().rev() {
        let mut waiting = nodes[at].first_waiting;
        while waiting != 0 {
            let best = best_above(&mut nodes, waiting, at, &mut path);
            nodes[waiting].dominator = if nodes[best].semidominator < at { best } else { at };
            waiting = nodes[waiting].next_waiting;
        }
        let candidates = cfg.predecessors(block).iter().map(|&from| {
            let best = best_above(&mut nodes, numbers[from], at, &mut path);
            nodes[best].semidominator
        });
        if let Some(semidominator) = candidates.min() {
            nodes[at].semidominator = semidominator;
            nodes[at].next_waiting = std::mem::replace(&mut nodes[semidominator].first_waiting, at);
        }
    }
    let mut parents = SecondaryMap::new();
    for (at, &(block, _)) in cfg.preorder.iter().enumerate() {
        if nodes[at].dominator != nodes[at].semidominator {
            nodes[at].dominator = nodes[nodes[at].dominator].dominator;
        }
        parents[block] = cfg.preorder[nodes[at].dominator].0;
    }
    parents
}

/// The node with the least semidominator among `start` and its ancestors that are numbered after `current`.
fn best_above(nodes: &mut [Node], start: usize, current: usize, path: &mut Vec<usize>) -> usize {
    let mut top = start;
    while nodes[top].ancestor > current {
        path.push(top);
        top = nodes[top].ancestor;
    }
    while let Some(node) = path.pop() {
        let above = nodes[nodes[node].ancestor];
        if nodes[above.best].semidominator < nodes[nodes[node].best].semidominator {
            nodes[node].best = above.best;
        }
        nodes[node].ancestor = above.ancestor;
    }
    nodes[start].best
}
