//! Where each word of each virtual register holds something that is still needed.
//!
//! Time counts the gaps between items: moment 0 lies before the first, and moment `n + 1` after item `n`.

use opsmith_core::{Role, Virtual};
use smallvec::SmallVec;

use super::regions::Regions;
use super::{Code, Item, Life, RegisterFile, as_virtual};

/// The content of a segment that equals no other's.
pub(super) const UNKNOWN: u32 = u32::MAX;
const NONE: u32 = u32::MAX;

/// The moments from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    /// Two segments with one content hold the same bits wherever they overlap.
    pub content: u32,
}

/// Segments that are sorted and do not overlap.
pub(super) type Segments = SmallVec<[Segment; 1]>;

#[derive(Clone, Copy)]
struct Mention {
    /// The moment after the item.
    moment: u32,
    role: Role,
    /// The next mention of the same word.
    next: u32,
    /// For the destination of a copy: the mention of its source.
    copied: u32,
}

/// A copy between virtual registers.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: Virtual,
    pub from: Virtual,
    pub depth: u32,
}

#[derive(Clone, Copy)]
struct Block {
    start: u32,
    end: u32,
    /// The header of the innermost loop around it.
    header: u32,
    /// For a header: the last block of its loop, and the header of the loop around that.
    latch: u32,
    outer: u32,
    depth: u32,
    /// The edges that lead here are those from this one on, until the next block's.
    first_edge: u32,
    /// How many edges into this block and earlier ones leave lanes waiting.
    waits: u32,
}

/// What a mention inside this many loops counts for.
pub(super) fn weight(depth: u32) -> u32 {
    1 << (3 * depth.min(6))
}

pub(super) struct Liveness {
    /// The number of each register's first word, and then the number of words.
    pub first_words: Vec<u32>,
    pub words: Vec<Segments>,
    pub moves: Vec<Move>,
    /// For each register, its mentions, of which those in loops count for more.
    pub weights: Vec<u32>,
    pub moments: u32,
}

impl Liveness {
    pub fn new(code: &Code, files: &[RegisterFile]) -> Self {
        let mut first_words = Vec::with_capacity(code.shapes.len() + 1);
        let count = code.shapes.iter().fold(0, |first, shape| {
            first_words.push(first);
            first + u32::from(shape.width)
        });
        first_words.push(count);
        let (words, weights) = (Vec::with_capacity(count as usize), vec![0; code.shapes.len()]);
        let mut found = Self { first_words, words, moves: Vec::new(), weights, moments: code.items().len() as u32 + 1 };
        let mut walker = Walker::new(code);
        let heads = found.collect(code, &mut walker);
        for (id, shape) in code.shapes.iter().enumerate() {
            let is_shared = files.iter().any(|file| file.bank == shape.bank && file.is_shared);
            for &head in &heads[found.first_words[id] as usize..found.first_words[id + 1] as usize] {
                found.words.push(walker.segments(head, shape.life, is_shared));
            }
        }
        if !found.moves.is_empty() {
            let contents = walker.resolve_copies();
            let known = found.words.iter_mut().flatten().filter(|segment| segment.content != UNKNOWN);
            known.for_each(|segment| segment.content = contents[segment.content as usize]);
        }
        found
    }

    pub fn of(&self, id: u32) -> &[Segments] {
        &self.words[self.first_words[id as usize] as usize..self.first_words[id as usize + 1] as usize]
    }

    /// The first moment of a register's life, and the one after its last.
    pub fn hull(&self, id: u32) -> Option<(u32, u32)> {
        let hulls = self.of(id).iter().filter_map(|word| Some((word.first()?.start, word.last()?.end)));
        hulls.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
    }

    /// Chains the mentions of each word in their order, an item's reads first. Returns the first of each.
    fn collect(&mut self, code: &Code, walker: &mut Walker) -> Vec<u32> {
        let mut heads = vec![NONE; self.first_words[code.shapes.len()] as usize];
        for (index, item) in code.items().enumerate().rev() {
            let moment = index as u32 + 1;
            let depth = walker.blocks[walker.block_at[moment as usize] as usize].depth;
            let mut distance = None;
            if let Item::Copy { to, from } = item
                && let Some((to, from)) = as_virtual(to).zip(as_virtual(from))
            {
                self.moves.push(Move { to, from, depth });
                distance = Some(u32::from(to.width));
            }
            let mut note = |register: Virtual, role: Role, distance: Option<u32>| {
                let own = &mut self.weights[register.id as usize];
                *own = own.saturating_add(weight(depth));
                let first = (self.first_words[register.id as usize] + u32::from(register.offset)) as usize;
                for head in &mut heads[first..first + usize::from(register.width)] {
                    let own = walker.mentions.len() as u32;
                    let copied = distance.map_or(NONE, |distance| own + distance);
                    walker.mentions.push(Mention { moment, role, next: std::mem::replace(head, own), copied });
                }
            };
            item.each_virtual(|register, role| {
                if role.is_def() {
                    note(register, role, distance);
                }
            });
            item.each_virtual(|register, role| {
                if !role.is_def() {
                    note(register, role, None);
                }
            });
        }
        self.moves.reverse();
        walker.seen = vec![NONE; walker.mentions.len()];
        heads
    }
}

/// What one word does in one block. It counts only if `word` names the word's first mention.
#[derive(Clone, Copy)]
struct Visit {
    word: u32,
    /// The segment that is open at the block's end, if the word is mentioned or passes through.
    last: u32,
    is_live_in: bool,
    is_written: bool,
}

struct Walker {
    blocks: Vec<Block>,
    block_at: Vec<u32>,
    edges: Vec<super::Edge>,
    /// In reverse order of their items. A content is the index of a mention.
    mentions: Vec<Mention>,
    /// For each read, the content that it sees.
    seen: Vec<u32>,
    visits: Vec<Visit>,
    work: Vec<u32>,
    regions: Regions,
    /// The blocks that write the word that is being followed, in order.
    writers: Vec<u32>,
}

impl Walker {
    fn new(code: &Code) -> Self {
        let blank =
            Block { start: 0, end: 0, header: NONE, latch: NONE, outer: NONE, depth: 0, first_edge: 0, waits: 0 };
        let mut blocks = vec![blank; code.block_count.max(1) as usize + 1];
        let (mut block_at, mut current) = (Vec::with_capacity(code.items().len() + 1), 0);
        block_at.push(0);
        for (moment, item) in (1..).zip(code.items()) {
            if let Item::Label(label) = item
                && (1..code.block_count).contains(&label.0)
            {
                (current, blocks[label.0 as usize].start) = (label.0, moment);
            }
            blocks[current as usize].end = moment + 1;
            block_at.push(current);
        }
        let mut edges = code.edges.clone();
        edges.sort_by_key(|edge| edge.to);
        edges.iter().filter(|edge| edge.to <= edge.from).for_each(|edge| blocks[edge.to as usize].latch = edge.from);
        let (mut header, mut depth, mut first_edge, mut waits) = (NONE, 0, 0, 0);
        for index in 0..blocks.len() {
            while header != NONE && blocks[header as usize].latch < index as u32 {
                (header, depth) = (blocks[header as usize].outer, depth - 1);
            }
            if blocks[index].latch != NONE {
                (blocks[index].outer, header, depth) = (header, index as u32, depth + 1);
            }
            let own = edges[first_edge as usize..].iter().take_while(|edge| edge.to == index as u32);
            waits += own.clone().filter(|edge| edge.others_from < edge.to).count() as u32;
            blocks[index] = Block { header, depth, first_edge, waits, ..blocks[index] };
            first_edge += own.count() as u32;
        }
        let visits = vec![Visit { word: NONE, last: NONE, is_live_in: false, is_written: false }; blocks.len()];
        let mentions = Vec::with_capacity(4 * block_at.len());
        let (regions, (seen, work, writers)) = (Regions::new(blocks.len(), &edges), Default::default());
        Self { blocks, block_at, edges, mentions, seen, visits, work, regions, writers }
    }

    fn chain(&self, head: u32) -> impl Iterator<Item = (u32, Mention)> {
        let at = |index: u32| self.mentions.get(index as usize).map(|&mention| (index, mention));
        std::iter::successors(at(head), move |(_, mention)| at(mention.next))
    }

    fn segments(&mut self, head: u32, life: Life, is_shared: bool) -> Segments {
        if head == NONE || life == Life::Gathering {
            return self.hull(head).into_iter().collect();
        }
        let mut segments = Segments::new();
        // What comes into a block is what the only write gave. Otherwise a read stands for it, as no write can.
        let (mut only_write, mut incoming, mut is_tidy, mut at) = (NONE, NONE, true, head);
        self.writers.clear();
        while let Some(&Mention { moment, role, next, .. }) = self.mentions.get(at as usize) {
            let block = self.block_at[moment as usize];
            let visit = self.visits[block as usize].of(head);
            if role.is_def() {
                let start = moment - u32::from(role == Role::EarlyClobber);
                is_tidy &= segments.last().is_none_or(|last| last.end <= start);
                (visit.last, visit.is_written, only_write) = (segments.len() as u32, true, at);
                segments.push(Segment { start, end: moment + 1, content: at });
                self.writers.push(block);
            } else if visit.last == NONE {
                incoming = if incoming == NONE { at } else { incoming };
                (visit.last, visit.is_live_in) = (segments.len() as u32, true);
                segments.push(Segment { start: self.blocks[block as usize].start, end: moment, content: incoming });
                self.seen[at as usize] = incoming;
                self.work.push(block);
            } else {
                let open = &mut segments[visit.last as usize];
                (open.end, self.seen[at as usize]) = (open.end.max(moment), open.content);
            }
            at = next;
        }
        if incoming != NONE {
            let is_single = self.writers.len() == 1 && !matches!(life, Life::Input(_));
            self.seen[incoming as usize] = if is_single { only_write } else { incoming };
            self.spread(head, incoming, is_shared, &mut segments);
        }
        if incoming != NONE || !is_tidy {
            tidy(&mut segments);
        }
        segments
    }

    /// Goes back from the blocks in `work` to the writes that reach them.
    fn spread(&mut self, head: u32, content: u32, is_shared: bool, segments: &mut Segments) {
        while let Some(block) = self.work.pop() {
            let [own, next] = [0, 1].map(|step| self.blocks[block as usize + step]);
            let edges = &self.edges[own.first_edge as usize..next.first_edge as usize];
            let written = self.writers[..self.writers.partition_point(|&writer| writer < block)].last();
            let shortcut = self.regions.start_before(block, written.copied().unwrap_or(0)).map(|from| {
                let before = self.blocks[from as usize];
                let content = if is_shared && before.waits < own.waits { UNKNOWN } else { content };
                segments.extend((before.end < own.start).then_some(Segment {
                    start: before.end,
                    end: own.start,
                    content,
                }));
                super::Edge { from, to: block, others_from: block }
            });
            for edge in if shortcut.is_some() { shortcut.as_slice() } else { edges } {
                if is_shared && edge.others_from < edge.to {
                    let start = self.blocks[edge.others_from as usize].start;
                    segments.push(Segment { start, end: own.start, content: UNKNOWN });
                }
                let (from, visit) = (self.blocks[edge.from as usize], self.visits[edge.from as usize].of(head));
                if visit.last == NONE {
                    visit.last = segments.len() as u32;
                    segments.push(Segment { start: from.start, end: from.end, content });
                }
                segments[visit.last as usize].end = from.end;
                if !visit.is_written && !std::mem::replace(&mut visit.is_live_in, true) {
                    self.work.push(edge.from);
                }
            }
        }
    }

    fn hull(&self, head: u32) -> Option<Segment> {
        let (first, last) = (self.chain(head).next()?.1.moment, self.chain(head).last()?.1.moment);
        let mut hull = Segment { start: first - 1, end: last + 1, content: UNKNOWN };
        let [first, last] = [first, last].map(|moment| self.block_at[moment as usize]);
        for (here, there) in [(first, last), (last, first)] {
            let mut header = self.blocks[here as usize].header;
            while let Some(&Block { start, latch, outer, .. }) = self.blocks.get(header as usize)
                && !(header..=latch).contains(&there)
            {
                (hull.start, hull.end) = (hull.start.min(start), hull.end.max(self.blocks[latch as usize].end));
                header = outer;
            }
        }
        Some(hull)
    }

    /// For each content, the one that it is a copy of, however indirectly.
    fn resolve_copies(&self) -> Vec<u32> {
        let mut contents: Vec<_> = (0..self.mentions.len() as u32).collect();
        // An only write comes before its reads in the code, and so has been resolved by their turn.
        for (at, mention) in self.mentions.iter().enumerate().rev() {
            let source = if mention.role.is_def() { mention.copied } else { self.seen[at] };
            contents[at] = contents.get(source as usize).copied().unwrap_or(at as u32);
        }
        contents
    }
}

impl Visit {
    fn of(&mut self, word: u32) -> &mut Self {
        if self.word != word {
            *self = Self { word, last: NONE, is_live_in: false, is_written: false };
        }
        self
    }
}

/// Sorts segments, and joins those that overlap, and those that touch and have one content.
fn tidy(segments: &mut Segments) {
    segments.sort_unstable_by_key(|segment| segment.start);
    segments.dedup_by(|next, last| {
        let joins = next.start < last.end || (next.start == last.end && next.content == last.content);
        if joins {
            last.end = last.end.max(next.end);
            last.content = if last.content == next.content { last.content } else { UNKNOWN };
        }
        joins
    });
}
