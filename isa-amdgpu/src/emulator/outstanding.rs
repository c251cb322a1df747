//! Which loads may not have finished. A result is there only once the counters prove it.

use opsmith_core::{Target, View};

use super::wave::Span;
use crate::counters::{self, Counts, Flat, Queue};
use crate::semantics;

/// The queues by which the results of instructions with semantics come back. Those that keep their order come first.
const QUEUES: [Queue; 6] =
    [Queue::Loads, Queue::Lds, Queue::Messages, Queue::Scalars, Queue::FlatLoads, Queue::FlatLds];
const IN_ORDER: usize = 3;
const _: () = assert!(QUEUES[IN_ORDER - 1].is_ordered() && !QUEUES[IN_ORDER].is_ordered());

/// A bit for each of those that an instruction joins.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Queues(u8);

impl Queues {
    pub fn joined(view: View<'_>, target: &Target, flat: Flat) -> Self {
        let all = counters::Queues::joined(view, target, flat);
        Self(QUEUES.iter().rev().fold(0, |bits, &queue| bits << 1 | u8::from(all.has(queue))))
    }

    fn has(self, queue: usize) -> bool {
        semantics::bit(self.0, queue as u8)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// The registers that an instruction reads and writes.
#[derive(Default)]
pub(super) struct Touched {
    reads: Vec<Span>,
    pub writes: Vec<Span>,
    /// Of all of them, and of the latter.
    summary: Summary,
    written: Summary,
}

/// A bit for each register of a set. Several share each bit.
type Summary = u128;

fn summary(span: Span) -> Summary {
    span.registers().fold(0, |bits, register| bits | 1 << (register % Summary::BITS as usize))
}

impl Touched {
    pub fn read(&mut self, span: Span) {
        self.reads.push(span);
        self.summary |= summary(span);
    }

    pub fn write(&mut self, span: Span) {
        self.writes.push(span);
        self.written |= summary(span);
        self.summary |= summary(span);
    }
}

/// The last load into a half of a register: its number in each queue, or 0, and its address.
#[derive(Clone, Copy, Default)]
struct Load {
    numbers: [u64; QUEUES.len()],
    address: u64,
}

pub(super) struct Outstanding {
    issued: [u64; QUEUES.len()],
    finished: [u64; QUEUES.len()],
    /// How high the counters of the queues that keep their order can go.
    limits: [u64; IN_ORDER],
    halves: Vec<[Load; 2]>,
    /// For each register: whether it may have a load that has not finished.
    suspects: Vec<bool>,
    /// Holds at least those that have one.
    summary: Summary,
}

/// A register that is used too early.
pub(super) struct Early {
    pub register: usize,
    /// The address of the load.
    pub load: u64,
    /// What to wait for.
    pub cure: Counts,
}

impl Outstanding {
    pub fn new(registers: usize, target: &Target) -> Self {
        let limits = std::array::from_fn(|queue| QUEUES[queue].counter().limit(target).into());
        let (halves, suspects) = (vec![Default::default(); registers], vec![false; registers]);
        Self { issued: [0; _], finished: [0; _], limits, halves, suspects, summary: 0 }
    }

    /// Lets everything finish.
    pub fn settle(&mut self) {
        (self.finished, self.summary) = (self.issued, 0);
    }

    /// Counts the operation at `address`, whose results are outstanding from now on. A full counter makes the oldest finish.
    #[inline(always)]
    pub fn issue(&mut self, queues: Queues, possible: Queues, touched: &Touched, address: u64) {
        // A flat access keeps its place in an ordered queue even if its results do not come back by that.
        let counted = Queues(queues.0 | (possible.0 & ((1 << IN_ORDER) - 1)));
        self.issued.iter_mut().enumerate().for_each(|(queue, issued)| *issued += u64::from(counted.has(queue)));
        for (queue, limit) in self.limits.into_iter().enumerate() {
            self.finished[queue] = self.finished[queue].max(self.issued[queue].saturating_sub(limit));
        }
        let numbers = std::array::from_fn(|queue| if queues.has(queue) { self.issued[queue] } else { 0 });
        self.summary |= touched.written;
        for span in &touched.writes {
            for register in span.registers() {
                self.suspects[register] = true;
                for half in (0..2).filter(|half| span.halves >> half & 1 == 1) {
                    self.halves[register][half] = Load { numbers, address };
                }
            }
        }
    }

    /// Waits until at most so many of each counter are outstanding.
    #[inline(always)]
    pub fn wait(&mut self, counts: Counts) {
        for (queue, kind) in QUEUES.into_iter().enumerate() {
            let count = counts.get(kind.counter()).map_or(u64::MAX, u64::from);
            if queue < IN_ORDER || count == 0 {
                self.finished[queue] = self.finished[queue].max(self.issued[queue].saturating_sub(count));
            }
        }
        if self.finished.iter().zip(&self.issued).all(|(finished, issued)| finished == issued) {
            self.summary = 0;
        }
    }

    /// Fails if a load may still write to what an instruction touches, unless its own results follow in the same `queues`.
    #[inline(always)]
    pub fn check(&mut self, touched: &Touched, queues: Queues) -> Result<(), Box<Early>> {
        if self.summary & touched.summary == 0 {
            return Ok(());
        }
        for (spans, behind) in [(&touched.reads, Queues::default()), (&touched.writes, queues)] {
            for span in spans {
                for register in span.registers() {
                    if self.suspects[register] {
                        self.examine(register, span.halves, behind)?;
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn examine(&mut self, register: usize, halves: u8, behind: Queues) -> Result<(), Box<Early>> {
        let late = |load: &Load| {
            (0..QUEUES.len())
                .fold(0, |late, queue| late | u8::from(load.numbers[queue] > self.finished[queue]) << queue)
        };
        let lates = self.halves[register].each_ref().map(late);
        self.suspects[register] = lates != [0; 2];
        let harmless = behind.0 % (1 << IN_ORDER);
        let Some(half) = (0..2).find(|&half| halves >> half & 1 == 1 && lates[half] & !harmless != 0) else {
            return Ok(());
        };
        Err(self.early(register, self.halves[register][half], Queues(lates[half])))
    }

    #[cold]
    fn early(&self, register: usize, load: Load, late: Queues) -> Box<Early> {
        let count = |queue: usize| if queue < IN_ORDER { (self.issued[queue] - load.numbers[queue]) as u8 } else { 0 };
        let cure = (0..QUEUES.len())
            .filter(|&queue| late.has(queue))
            .fold(Counts::NONE, |cure, queue| cure.until(QUEUES[queue].counter(), count(queue)));
        Box::new(Early { register, load: load.address, cure })
    }
}
