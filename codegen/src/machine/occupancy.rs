//! Which registers of a file are taken at each moment, in a tree that answers for a whole span at once.

/// The most registers that a file can have.
pub(super) const MAX_REGISTERS: u32 = 256;

/// A set of registers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Set([u64; 4]);

impl Set {
    fn add(&mut self, other: &Self) {
        self.0 = std::array::from_fn(|word| self.0[word] | other.0[word]);
    }

    /// Adds the members of `other`, each less `by`, which is below 64.
    pub fn add_lowered(&mut self, other: &Self, by: u32) {
        for word in 0..4 {
            let above = other.0.get(word + 1).map_or(0, |above| above << 1 << (63 - by));
            self.0[word] |= other.0[word] >> by | above;
        }
    }

    pub fn contains(&self, register: u32) -> bool {
        self.0.get(register as usize / 64).is_none_or(|word| word >> (register % 64) & 1 == 1)
    }

    /// The lowest multiple of `alignment` that is no member.
    pub fn lowest_other(&self, alignment: u32) -> Option<u32> {
        let aligned = u64::MAX / (u64::MAX >> (64 - alignment));
        let others = self.0.iter().map(|word| !word & aligned);
        (0..).zip(others).find(|&(_, word)| word != 0).map(|(index, word)| 64 * index + word.trailing_zeros())
    }
}

const FAN: usize = 8;

#[derive(Clone, Copy, Default)]
struct Node {
    /// Taken at every moment below this node.
    always: Set,
    /// Taken at some moment below it, by a span that does not cover it.
    sometimes: Set,
}

#[derive(Default)]
pub(super) struct Occupancy {
    moments: Vec<Set>,
    /// Each level has a node for every `FAN` of the level before.
    levels: Vec<Vec<Node>>,
}

impl Occupancy {
    pub fn reset(&mut self, moments: u32) {
        self.moments.clear();
        self.moments.resize(moments as usize, Set::default());
        let counts = std::iter::successors(Some(moments as usize), |&count| Some(count.div_ceil(FAN)));
        self.levels = counts.skip(1).take_while(|&count| count > 1).map(|count| vec![Node::default(); count]).collect();
    }

    /// The registers that are taken at any moment from `start` up to `end`.
    pub fn taken(&self, start: u32, end: u32) -> Set {
        let (mut taken, mut span) = (Set::default(), start as usize..end as usize);
        let (mut first, mut last) = (span.start, span.end - 1);
        let edges = split(&mut span, self.levels.is_empty());
        edges.into_iter().for_each(|edge| self.moments[edge].iter().for_each(|set| taken.add(set)));
        for (depth, level) in self.levels.iter().enumerate() {
            (first, last) = (first / FAN, last / FAN);
            taken.add(&level[first].always);
            taken.add(&level[last].always);
            if !span.is_empty() {
                for node in split(&mut span, depth + 1 == self.levels.len()).into_iter().flat_map(|edge| &level[edge]) {
                    taken.add(&node.always);
                    taken.add(&node.sometimes);
                }
            }
        }
        taken
    }

    pub fn take(&mut self, register: u32, start: u32, end: u32) {
        let (word, bit) = (register as usize / 64 % 4, 1 << (register % 64));
        let (mut span, count) = (start as usize..end as usize, self.levels.len());
        let (mut first, mut last) = (span.start, span.end - 1);
        for edge in split(&mut span, count == 0) {
            self.moments[edge].iter_mut().for_each(|set| set.0[word] |= bit);
        }
        for (depth, level) in self.levels.iter_mut().enumerate() {
            (first, last) = (first / FAN, last / FAN);
            level[first].sometimes.0[word] |= bit;
            level[last].sometimes.0[word] |= bit;
            if !span.is_empty() {
                for edge in split(&mut span, depth + 1 == count) {
                    level[edge].iter_mut().for_each(|node| node.always.0[word] |= bit);
                }
            }
        }
    }
}

/// Gives the two ends of `span` that fill no node of the next level, and leaves the nodes that the rest fills.
#[inline]
fn split(span: &mut std::ops::Range<usize>, is_top: bool) -> [std::ops::Range<usize>; 2] {
    let (start, end) = (span.start, span.end);
    *span = start.div_ceil(FAN)..end / FAN;
    if is_top || span.start >= span.end {
        *span = 0..0;
        return [start..end, 0..0];
    }
    [start..span.start * FAN, span.end * FAN..end]
}
