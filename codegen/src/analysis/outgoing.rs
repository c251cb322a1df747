//! What each block hands to the phis after it.

use super::groups::Groups;
use crate::ir::{Block, EntityRef, Function, Value};

/// For each block, the phis that it leads to, each with the value that it gets from there.
pub struct Outgoing(Groups<Block, (Value, Value)>);

impl Outgoing {
    /// Collects them.
    pub fn new(function: &Function) -> Self {
        let phis = (0..function.block_count()).map(Block::new).flat_map(|block| function.phis(block));
        let moves = phis.flat_map(|&phi| function.incoming(phi).map(move |(from, source)| (from, (phi, source))));
        Self(Groups::new(function.block_count(), moves))
    }

    /// Those of one block, in the order of the phis.
    #[inline]
    pub fn of(&self, from: Block) -> &[(Value, Value)] {
        self.0.get(from)
    }
}
