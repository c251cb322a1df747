//! Stretches of blocks that a lane enters at the first and leaves at the last. What is live at the end of one, and is
//! not written in it, is live in all of it, so that a search for lives can pass it in one step.

use super::Edge;

/// How many blocks and inner stretches a stretch may consist of.
const MAX_PARTS: usize = 256;

#[derive(Clone, Copy)]
struct Link {
    /// The block at whose end the stretch before this one starts, or this one if there is none.
    start: u32,
    /// The same for several stretches in a row. Their numbers are such that any search takes logarithmic time.
    far: u32,
    depth: u32,
}

pub(super) struct Regions(Vec<Link>);

impl Regions {
    pub fn new(block_count: usize, edges: &[Edge]) -> Self {
        // For each block: the first and the last that leads to it, and the last that it leads to.
        let mut ends = vec![(u32::MAX, 0, 0); block_count];
        for &Edge { from, to, others_from } in edges {
            let (first, last, _) = &mut ends[to as usize];
            // Lanes that leave a loop may wait for all of it, which must then lie in the stretch.
            let earliest = if others_from <= from && from < to { others_from.saturating_sub(1) } else { from };
            (*first, *last) = (earliest.min(*first), from.max(*last));
            ends[from as usize].2 = ends[from as usize].2.max(to);
        }
        let mut links = Vec::<Link>::with_capacity(block_count);
        for (block, &(first, last, _)) in (0_u32..).zip(&ends) {
            let start = || {
                let (mut start, mut inner) = (first, block.checked_sub(1).filter(|_| first <= last && last < block)?);
                for _ in 0..MAX_PARTS {
                    let (first, last, goal) = ends[inner as usize];
                    if inner <= start {
                        return Some(inner);
                    } else if !(1..=block).contains(&goal) || last >= block {
                        return None;
                    }
                    start = start.min(first);
                    inner = links[inner as usize].start.min(inner - 1);
                }
                None
            };
            links.push(start().map_or(Link { start: block, far: block, depth: 0 }, |start| {
                let (near, far) = (links[start as usize], links[links[start as usize].far as usize]);
                let is_even = near.depth - far.depth == far.depth - links[far.far as usize].depth;
                Link { start, far: if is_even { far.far } else { start }, depth: near.depth + 1 }
            }));
        }
        Self(links)
    }

    /// The first block from `least` on at whose end a stretch before `block` starts.
    pub fn start_before(&self, block: u32, least: u32) -> Option<u32> {
        let mut found = block;
        loop {
            let Link { start, far, .. } = self.0[found as usize];
            match [far, start].into_iter().find(|next| (least..found).contains(next)) {
                Some(next) => found = next,
                None => return (found < block).then_some(found),
            }
        }
    }
}
