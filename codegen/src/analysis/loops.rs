//! The forest of natural loops.

use cranelift_entity::entity_impl;
use opsmith_core::Diagnostic;

use super::groups::Groups;
use super::{Cfg, Dominators};
use crate::ir::{Block, Function, PrimaryMap, SecondaryMap};

/// How deeply loops may nest.
pub const MAX_LOOP_DEPTH: u32 = 256;

/// The index of a [`Loop`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// A loop. After [`order_blocks`](crate::passes::order_blocks) its blocks are exactly `header..=latch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The block through which it is entered.
    pub header: Block,
    /// The last block that goes back to the header. Once blocks are ordered, it is the only one.
    pub latch: Block,
    /// The loop around this one.
    pub parent: Option<LoopId>,
}

impl Loop {
    /// Its blocks, once they are ordered.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        (self.header.as_u32()..=self.latch.as_u32()).map(Block::from_u32)
    }
}

/// The loops of a function. Indexing it with a [`LoopId`] gives the [`Loop`].
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<Block, Option<LoopId>>,
    /// The graph in which they were found.
    pub cfg: Cfg,
    /// Its dominators.
    pub dominators: Dominators,
}

impl Loops {
    /// Finds the loops, which must each have one entry.
    pub fn new(function: &Function) -> Result<Self, Diagnostic> {
        let fault = |block, message: &str| {
            Diagnostic::new(function.terminator(block).map_or(function.place, |last| function[last].place), message)
        };
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut forest = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), cfg, dominators };
        let (cfg, dominators) = (&forest.cfg, &forest.dominators);
        let mut heights = SecondaryMap::<LoopId, u32>::new();
        let mut work = Vec::new();
        // Inner headers come later in the order, so going backwards finds inner loops first.
        for &header in cfg.reverse_postorder().iter().rev() {
            work.extend(cfg.predecessors(header).iter().filter(|&&from| cfg.position(from) >= cfg.position(header)));
            let Some(&latch) = work.last() else { continue };
            if let Some(&from) = work.iter().find(|&&from| !dominators.dominates(header, from)) {
                return Err(fault(from, &format!("loops with several entries nest more than {MAX_LOOP_DEPTH} deep")));
            }
            let id = forest.loops.push(Loop { header, latch, parent: None });
            forest.innermost[header] = Some(id);
            while let Some(block) = work.pop() {
                match std::iter::successors(forest.innermost[block], |&id| forest.loops[id].parent).last() {
                    None => {
                        forest.innermost[block] = Some(id);
                        work.extend(cfg.predecessors(block));
                    }
                    Some(inner) if inner != id => {
                        forest.loops[inner].parent = Some(id);
                        heights[id] = heights[id].max(heights[inner] + 1);
                        work.extend(cfg.predecessors(forest.loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
            if heights[id] >= MAX_LOOP_DEPTH {
                return Err(fault(latch, &format!("loops nest more than {MAX_LOOP_DEPTH} deep")));
            }
        }
        Ok(forest)
    }

    /// All loops, each before the loop around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (LoopId, &Loop)> {
        self.loops.iter()
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self[id].parent)
    }

    /// The loop whose header is `block`.
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self[id].header == block)
    }

    /// The reverse postorder, changed so that no other block comes between those of a loop.
    pub(crate) fn contiguous_order(&self, function: &Function) -> Vec<Block> {
        // Each block hangs from the header of the loop around it, and the entry stands for the whole function.
        let owner = |block| self.enclosing(block).map(|id| self[id].header).find(|&header| header != block);
        let below_entry = self.cfg.reverse_postorder()[1..].iter();
        let pairs: Vec<_> = below_entry.map(|&block| (owner(block).unwrap_or(Block::ENTRY), block)).collect();
        let members = Groups::new(function.block_count(), pairs.iter().copied());
        let (mut order, mut stack) = (Vec::with_capacity(pairs.len() + 1), vec![Block::ENTRY]);
        while let Some(block) = stack.pop() {
            order.push(block);
            stack.extend(members.get(block).iter().rev());
        }
        order
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}
