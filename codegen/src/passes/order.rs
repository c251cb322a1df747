//! The block order and the loop shape that let a machine run divergent control flow under lane masks.

use opsmith_core::Diagnostic;

use crate::analysis::{Cfg, Loops};
use crate::ir::{Block, Builder, Function, Op, SecondaryMap, Value};

/// Reshapes and renumbers the blocks of a reducible function without needless blocks or edges, and gives the loops.
///
/// Afterwards:
/// - every block is reachable, and a conditional branch has two different targets;
/// - a loop is the blocks `header..=latch`. Its header has two predecessors: a block before the loop and the latch.
///   Both end in a jump;
/// - every edge but those from latches to their headers goes to a block with a higher index;
/// - a block with phis has several predecessors, and each ends in a jump, so a phi's copies can go before that jump.
///
/// So no structurizer is needed. A machine visits the blocks by index. It runs each with the lanes that have taken an
/// edge to it since its last visit, and skips it if there are none. If a latch ran, it goes back to the header.
pub fn order_blocks(function: &mut Function) -> Result<Loops, Diagnostic> {
    let cfg = Cfg::new(function);
    let mut incoming = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        let from = cfg.predecessors(block);
        let (forward, back) = from.split_at(from.partition_point(|&from| cfg.position(from) < cfg.position(block)));
        if !back.is_empty() {
            let ways = funnel(function, block, [forward, back].into_iter(), &mut incoming);
            for (way, group) in ways.into_iter().zip([forward, back]) {
                if group.len() > 1 && !function.phis(way).is_empty() {
                    funnel(function, way, group.chunks(1), &mut incoming);
                }
            }
        } else if !function.phis(block).is_empty() && from.iter().any(|&from| function.successors(from).len() > 1) {
            funnel(function, block, from.chunks(1), &mut incoming);
        }
    }

    let loops = Loops::new(function)?;
    let order = loops.contiguous_order(function);
    if order.iter().copied().eq(function.blocks()) {
        return Ok(loops);
    }
    function.renumber_blocks(&order);
    Loops::new(function)
}

/// Makes each group of the predecessors of `block` reach it through one jump, and gives the blocks of those jumps.
/// `values` is scratch space.
pub(super) fn funnel<'g>(
    function: &mut Function,
    block: Block,
    groups: impl Iterator<Item = &'g [Block]>,
    values: &mut SecondaryMap<Block, Option<Value>>,
) -> Vec<Block> {
    let routes: Vec<_> = groups.map(|group| (group, gather(function, group, block))).collect();
    let mut incoming = Vec::with_capacity(routes.len());
    for at in 0..function.phis(block).len() {
        let phi = function.body(block)[at];
        let (ty, place) = (function[phi].ty, function[phi].place);
        function.incoming(phi).for_each(|(from, value)| values[from] = Some(value));
        let value_from = |from| values[from].expect("a verified phi has a value for each predecessor");
        incoming.clear();
        for &(group, via) in &routes {
            let mut value = value_from(group[0]);
            if group.iter().any(|&from| value_from(from) != value) {
                value = Builder { function, block: via, place }.op(Op::Phi, ty, &[]);
                group.iter().for_each(|&from| function.add_incoming(value, from, value_from(from)));
            }
            incoming.push((via, value));
        }
        function.set_incoming(phi, &incoming);
    }
    routes.into_iter().map(|(_, via)| via).collect()
}

/// The block through whose jump all of `group` go to `target`. It is new unless the group is such a block already.
fn gather(function: &mut Function, group: &[Block], target: Block) -> Block {
    if let [only] = *group
        && function.successors(only).len() == 1
    {
        return only;
    }
    let via = function.add_block();
    let mut place = function.place;
    for &from in group {
        let branch = function.terminator(from).expect("a predecessor has a terminator");
        function.map_targets(branch, |to| if to == target { via } else { to });
        place = function[branch].place;
    }
    Builder { function, block: via, place }.jump(target);
    via
}
