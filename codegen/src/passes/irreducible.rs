//! A cycle with several entries gets one header, which remembers where each way into it was going.
//!
//! No block of such a cycle dominates one of its entries, so that every definition still dominates its uses.

use rustc_hash::FxHashMap;

use super::order::funnel;
use crate::analysis::{Cfg, Dominators, MAX_LOOP_DEPTH};
use crate::ir::{Block, Builder, Function, Op, Replacements, SecondaryMap, Type};

/// Each entry of a cycle, with its predecessors outside the cycle and those inside.
type Entries = Vec<(Block, [Vec<Block>; 2])>;

/// Says whether there was such a cycle. The headers end in a `switch`.
pub(super) fn make_reducible(function: &mut Function) -> bool {
    // Blocks are in reverse postorder, so that most functions are seen to have no cycle at all.
    if function.blocks().all(|block| function.successors(block).iter().all(|&next| next > block)) {
        return false;
    }
    let blocks = function.block_count();
    for _ in 0..=MAX_LOOP_DEPTH {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let is_proper =
            |block: Block, from: Block| cfg.position(from) < cfg.position(block) || dominators.dominates(block, from);
        let is_reducible = cfg
            .reverse_postorder()
            .iter()
            .all(|&block| cfg.predecessors(block).iter().all(|&from| is_proper(block, from)));
        let tangles = if is_reducible { Vec::new() } else { outermost_tangles(&cfg) };
        if tangles.is_empty() {
            break;
        }
        let mut replacements = Replacements::new();
        tangles.into_iter().for_each(|entries| add_header(function, entries, &mut replacements));
        function.retain(|value| replacements[value].is_none());
        function.replace_uses(&replacements);
    }
    function.block_count() > blocks
}

/// The cycles with several entries that lie in no other such cycle.
fn outermost_tangles(cfg: &Cfg) -> Vec<Entries> {
    let (mut tangles, mut regions) = (Vec::new(), vec![(cfg.reverse_postorder().to_vec(), 0, 0)]);
    // A block has the number of its region until it gets that of its strongly connected part.
    let (mut marks, mut next_mark) = (SecondaryMap::<Block, u32>::new(), 0);
    while let Some((region, mark, depth)) = regions.pop() {
        for &root in &region {
            if marks[root] != mark {
                continue;
            }
            next_mark += 1;
            marks[root] = next_mark;
            let (mut part, mut at) = (vec![root], 0);
            // The first block of a region is its header, and the edges to it do not count.
            while let Some(&block) = part.get(at).filter(|_| root != region[0]) {
                at += 1;
                for &from in cfg.predecessors(block) {
                    if marks[from] == mark {
                        marks[from] = next_mark;
                        part.push(from);
                    }
                }
            }
            if part.len() == 1 {
                continue;
            }
            part.sort_unstable_by_key(|&block| cfg.position(block));
            let sides =
                |&block: &Block| (block, cfg.predecessors(block).iter().partition(|&&from| marks[from] != next_mark));
            let entries = part.iter().map(sides).map(|(block, (outside, inside))| (block, [outside, inside]));
            let entries: Entries = entries.filter(|(_, [outside, _]): &(_, [Vec<_>; 2])| !outside.is_empty()).collect();
            if entries.len() > 1 {
                tangles.push(entries);
            } else if depth < MAX_LOOP_DEPTH {
                regions.push((part, next_mark, depth + 1));
            }
        }
    }
    tangles
}

fn add_header(function: &mut Function, entries: Entries, replacements: &mut Replacements) {
    let (mut routes, mut scratch) = (Vec::new(), SecondaryMap::new());
    for (index, (entry, sides)) in (0..).zip(&entries) {
        let ways = funnel(function, *entry, sides.iter().map(Vec::as_slice), &mut scratch);
        routes.extend(ways.into_iter().map(|way| (way, index)));
    }
    let (header, place) = (function.add_block(), function[function.body(entries[0].0)[0]].place);
    let mut builder = Builder { function, block: header, place };
    let wanted: Vec<_> = routes.iter().map(|&(way, index)| (way, builder.constant(Type::I32, index))).collect();
    let mut args = vec![builder.phi(&wanted)];
    for &(entry, _) in &entries {
        for old in builder.function.phis(entry).to_vec() {
            let own: FxHashMap<_, _> = builder.function.incoming(old).collect();
            let other = builder.function.undefined(builder.ty(old));
            let incoming: Vec<_> = routes.iter().map(|(way, _)| (*way, *own.get(way).unwrap_or(&other))).collect();
            replacements[old] = builder.phi(&incoming).into();
        }
    }
    args.extend((1..entries.len() as u64).map(|index| builder.constant(Type::I32, index)));
    let switch = builder.op(Op::Switch, Type::VOID, &args);
    function.set_targets(switch, &entries.iter().map(|&(entry, _)| entry).collect::<Vec<_>>());
    for (way, _) in routes {
        function.set_targets(function.terminator(way).expect("a way ends in a jump"), &[header]);
    }
}
