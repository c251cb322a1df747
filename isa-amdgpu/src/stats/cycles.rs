//! Times one wave that has a SIMD to itself, as it goes through each instruction once.

use std::collections::VecDeque;
use std::fmt;

use opsmith_amdgpu_defs::classes;
use opsmith_amdgpu_defs::counters::{Counter, Counts};
use opsmith_core::{Classes, Target, Timing};

use crate::ordering::{File, Role, Span, Step, Touch};

/// How often a loop is taken to run.
pub const LOOP_TRIPS: u64 = 8;
/// Loops that lie deeper than this are taken to run once.
const MAX_DEPTH: u32 = 6;
/// The units that may still be busy when the next instruction is issued.
const UNITS: [Classes; 4] = [classes::TRANS, classes::MATRIX, classes::VMEM, classes::LDS];

/// Where the cycles of a wave go. It is an estimate, for comparing two editions of one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    /// To issuing instructions, and to waiting for their unit to be free.
    pub issue: u64,
    /// To waiting for the results of arithmetic.
    pub dependencies: u64,
    /// To waiting for memory.
    pub waits: u64,
}

impl Cycles {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.issue + self.dependencies + self.waits
    }
}

impl fmt::Display for Cycles {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { issue, dependencies, waits } = self;
        write!(out, "{}; issue {issue}, dependencies {dependencies}, waits {waits}", self.total())
    }
}

/// When something ends, and how many loops were around the instruction that started it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    cycle: u64,
    depth: u32,
}

pub(super) struct Clock {
    now: u64,
    /// How many loops are around the instruction in hand.
    depth: u32,
    /// For each word of the registers.
    results: Vec<End>,
    units: [End; UNITS.len()],
    /// The operations that may be outstanding, for each counter that the hardware has.
    outstanding: [VecDeque<End>; Counter::ALL.len()],
    /// For each counter, the index of the one that it is joined to, and its limit.
    counters: [(usize, u8); Counter::ALL.len()],
    /// With each instruction counted once.
    pub once: Cycles,
    /// With each loop run [`LOOP_TRIPS`] times.
    pub looped: Cycles,
}

impl Clock {
    pub fn new(target: &Target) -> Self {
        let counters = Counter::ALL.map(|counter| {
            let joined = Counts::NONE.until(counter, 0).on(target);
            let first = Counter::ALL.into_iter().find(|&other| joined.get(other).is_some());
            (first.unwrap_or(counter) as usize, counter.limit(target))
        });
        let (results, units, outstanding, once, looped) = Default::default();
        Self { now: 0, depth: 0, results, units, outstanding, counters, once, looped }
    }

    pub fn run(&mut self, step: &Step, touches: &[Touch], timing: Timing, depth: u32) {
        self.depth = depth;
        for counter in Counter::ALL {
            step.counts.get(counter).into_iter().for_each(|count| self.drain(counter, count));
        }
        for queue in step.queues.iter() {
            self.drain(queue.counter(), self.counters[queue.counter() as usize].1 - 1);
        }
        let unit = UNITS.iter().position(|&unit| step.traits.is(unit));
        self.stall(unit.map_or(End::default(), |unit| self.units[unit]), |cycles| &mut cycles.issue);
        let registers = touches.iter().filter(|touch| touch.file != File::Memory);
        // The matrix unit hands its sums straight to its next product.
        let is_forwarded = |touch: &Touch| step.traits.is(classes::MATRIX) && touch.role == Role::Sum;
        let sources = registers.clone().filter(|touch| !touch.writes() && !is_forwarded(touch));
        let ready = sources.flat_map(|touch| words(touch.span)).filter_map(|word| self.results.get(word)).max();
        self.stall(ready.copied().unwrap_or_default(), |cycles| &mut cycles.dependencies);

        let start = self.now;
        let after = |cycles: u64| End { cycle: start + cycles, depth };
        unit.into_iter().for_each(|unit| self.units[unit] = after(timing.interval.into()));
        for queue in step.queues.iter() {
            let outstanding = &mut self.outstanding[self.counters[queue.counter() as usize].0];
            let end = after(if queue.holds_sources() { timing.interval } else { timing.latency }.into());
            outstanding.push_back(outstanding.back().map_or(end, |&last| end.max(last)));
        }
        // What is loaded is ready once its wait is over.
        let result = after(if step.queues.is_empty() { timing.latency.into() } else { 0 });
        for words in registers.filter(|touch| touch.writes()).map(|touch| words(touch.span)) {
            self.results.resize(self.results.len().max(words.end), End::default());
            self.results[words].fill(result);
        }
        self.stall(after(u64::from(timing.issue) * u64::from(step.states)), |cycles| &mut cycles.issue);
    }

    /// Waits until at most `count` operations of a counter are outstanding.
    fn drain(&mut self, counter: Counter, count: u8) {
        let outstanding = &mut self.outstanding[self.counters[counter as usize].0];
        let last = outstanding.drain(..outstanding.len().saturating_sub(count.into())).next_back();
        self.stall(last.unwrap_or_default(), |cycles| &mut cycles.waits);
    }

    /// What was started outside a loop holds up only its first trip.
    #[inline]
    fn stall(&mut self, until: End, account: impl Fn(&mut Cycles) -> &mut u64) {
        if until.cycle > self.now {
            let cycles = until.cycle - std::mem::replace(&mut self.now, until.cycle);
            *account(&mut self.once) += cycles;
            *account(&mut self.looped) += cycles * LOOP_TRIPS.pow(self.depth.min(until.depth).min(MAX_DEPTH));
        }
    }
}

fn words(span: Span) -> std::ops::Range<usize> {
    span.first_word().into()..span.end_word().into()
}
