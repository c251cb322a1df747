//! The control-flow graph.

use super::groups::Groups;
use crate::ir::{Block, Function, SecondaryMap};

const UNREACHABLE: u32 = u32::MAX;

/// The blocks that the entry reaches, and the edges between them.
pub struct Cfg {
    order: Vec<Block>,
    /// The blocks in the order in which the search found them, each with the block it was found from.
    pub(super) preorder: Vec<(Block, Block)>,
    positions: SecondaryMap<Block, u32>,
    predecessors: Groups<Block, Block>,
}

impl Cfg {
    /// Finds the graph of `function`.
    pub fn new(function: &Function) -> Self {
        let mut order = Vec::with_capacity(function.block_count());
        let mut positions = SecondaryMap::with_default(UNREACHABLE);
        positions.resize(function.block_count());
        // The last successor is visited first, which puts a branch's true side before its false side.
        let mut stack = vec![(Block::ENTRY, function.successors(Block::ENTRY).iter())];
        let mut preorder = vec![(Block::ENTRY, Block::ENTRY)];
        positions[Block::ENTRY] = 0;
        while let Some((block, successors)) = stack.last_mut() {
            if let Some(&next) = successors.rfind(|&&next| positions[next] == UNREACHABLE) {
                positions[next] = 0;
                preorder.push((next, *block));
                stack.push((next, function.successors(next).iter()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();

        let mut edges = Vec::with_capacity(2 * order.len());
        let mut last_from = SecondaryMap::<Block, Option<Block>>::with_capacity(function.block_count());
        for (position, &block) in order.iter().enumerate() {
            positions[block] = position as u32;
            for &to in function.successors(block) {
                if last_from[to].replace(block) != Some(block) {
                    edges.push((to, block));
                }
            }
        }
        Self { order, preorder, positions, predecessors: Groups::new(function.block_count(), edges.iter().copied()) }
    }

    /// The reachable blocks, each before its successors except along edges that close a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    /// The position of a reachable block in the reverse postorder.
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != UNREACHABLE
    }

    /// The reachable blocks that go to `block`, each once, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block)
    }
}
