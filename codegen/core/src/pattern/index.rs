//! The patterns of an instruction set, sorted by their outermost operation during constant evaluation.

use super::{Pattern, Root};
use crate::compile_time::each;
use crate::ir::Op;
use crate::isa::Source;

const INTRINSIC_BUCKETS: usize = 128;
const BUCKETS: usize = Op::COUNT + INTRINSIC_BUCKETS;
/// Heavier patterns than this tie.
const WEIGHTS: usize = 8;

const fn bucket(root: Root) -> usize {
    match root {
        Root::Op(op) => op.index(),
        Root::Intrinsic(intrinsic) => Op::COUNT + intrinsic.hash() as usize % INTRINSIC_BUCKETS,
    }
}

const fn key(pattern: &Pattern) -> usize {
    bucket(pattern.root) * WEIGHTS + WEIGHTS.saturating_sub(pattern.weight)
}

/// The storage behind `Rows`.
pub struct Index<const PATTERNS: usize> {
    starts: [u16; BUCKETS + 1],
    rows: [(u16, u16); PATTERNS],
}

impl<const PATTERNS: usize> Index<PATTERNS> {
    /// A counting sort, because constant evaluation is too slow for any other.
    pub const fn new(sources: &[Source]) -> Self {
        let mut next = [0u16; BUCKETS * WEIGHTS + 1];
        each!(descs in sources => {
            each!(desc in descs => {
                each!(pattern in desc.patterns => {
                    next[key(pattern) + 1] += 1;
                });
            });
        });
        let mut index = Self { starts: [0; BUCKETS + 1], rows: [(0, 0); PATTERNS] };
        let mut at = 1;
        while at < next.len() {
            next[at] += next[at - 1];
            index.starts[at.div_ceil(WEIGHTS)] = next[at];
            at += 1;
        }
        let mut number = 0;
        each!(descs in sources => {
            each!(desc in descs => {
                each!(place, pattern in desc.patterns => {
                    index.rows[next[key(pattern)] as usize] = (number, place as u16);
                    next[key(pattern)] += 1;
                });
                number += 1;
            });
        });
        index
    }

    pub(crate) const fn rows(&'static self) -> Rows {
        Rows { starts: &self.starts, rows: &self.rows }
    }
}

/// Each pattern as the index of its instruction and its place there.
#[derive(Debug)]
pub(crate) struct Rows {
    starts: &'static [u16],
    rows: &'static [(u16, u16)],
}

impl Rows {
    #[inline]
    pub fn of(&self, root: Root) -> &'static [(u16, u16)] {
        let bucket = bucket(root);
        &self.rows[self.starts[bucket].into()..self.starts[bucket + 1].into()]
    }
}
