//! The registers of a warp, and the ways that its lanes have taken.
//!
//! Lanes that are at the same instruction of the same call form a path. The path in the deepest call, and there with the
//! lowest rank, runs first, so that paths meet again where their branches do.

use opsmith_codegen::emulator::machine::{Call, Ticket, broadcast, fill_with_junk, first_lanes};

use super::program::{Routine, Site};
use crate::semantics::{MAX_LANES, Row};

pub(super) const LANES: u32 = 32;
pub(super) const ALL: u64 = u32::MAX as u64;

/// The rows below this one hold the inputs of one instruction, and as many after it those of several paths together.
pub(super) const STAGED: u32 = 64;
pub(super) const FIRST_CONSTANT: u32 = 2 * STAGED;
/// Where each lane's frame starts in its local memory. The rows from here on count from the base of a frame.
pub(super) const FRAME_ADDRESS: u32 = FIRST_CONSTANT + 128;
/// The first implicit register. The others follow in the order of their bits.
pub(super) const FIRST_IMPLICIT: u32 = FRAME_ADDRESS + 1;
pub(super) const STACK_POINTER: u32 = FIRST_IMPLICIT + crate::registers::SP.0.trailing_zeros();
pub(super) const FIRST_REGISTER: u32 = FIRST_IMPLICIT + crate::registers::NAMES.len() as u32;

pub(super) const MAX_DEPTH: u32 = 10_000;

/// After so many polls of memory, a loop lets the other paths run: one of them may hold what it waits for.
const PATIENCE: u32 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Path {
    pub lanes: u64,
    pub pc: u32,
    /// The index of its call, and the rows that the callers take.
    pub frame: u32,
    pub base: u32,
    pub depth: u32,
    /// Rises when it lets the others go first.
    pub round: u32,
}

impl Path {
    fn priority(self, sites: &[Site]) -> u64 {
        u64::from(self.round) << 48 | u64::from(MAX_DEPTH - self.depth) << 32 | u64::from(sites[self.pc as usize].rank)
    }

    /// The same lanes at another instruction.
    pub fn at(self, pc: u32) -> Self {
        Self { pc, ..self }
    }

    /// The index of a row among those of the warp.
    #[inline(always)]
    pub fn row(self, row: u32) -> usize {
        (if row < FRAME_ADDRESS { row } else { row + self.base }) as usize
    }

    /// A call that reads the registers of this path's frame.
    #[inline]
    pub fn moved(self, mut call: Call) -> Call {
        call.starts = call.starts.map(|start| self.row(start) as u32);
        call
    }
}

/// The words of a warp's lanes.
#[inline(always)]
pub(super) fn words(row: &Row) -> &[u32; 32] {
    &row.as_chunks().0[0]
}

#[inline(always)]
pub(super) fn words_mut(row: &mut Row) -> &mut [u32; 32] {
    &mut row.as_chunks_mut().0[0]
}

#[derive(Default)]
pub(super) struct Warp {
    pub number: u32,
    pub block: [u32; 3],
    /// Each lane has a stack of frames in its own column, so frames of different calls may share rows.
    pub rows: Vec<Row>,
    /// How many of the rows for constants are filled.
    pub constants: usize,
    /// The lanes that have not ended.
    pub live: u64,
    /// The path that runs. It may have no lanes.
    pub path: Path,
    /// The others that can, and the priority that they are known to be no better than.
    others: Vec<Path>,
    rival: u64,
    polls: u32,
    /// The paths that wait for other lanes, and for each lane which those are.
    pub waiting: Vec<Path>,
    pub members: [u32; 32],
    /// Whether some of them may have waited enough.
    pub may_meet: bool,
    /// The barrier at which all of them wait, and what the last one counted.
    pub ticket: Option<Ticket>,
    pub tally: [u32; 2],
    /// For each call in progress: the lanes that are in it, at the instruction that called. Those without lanes are free.
    pub callers: Vec<Path>,
    pub free: Vec<u32>,
    /// The lanes that began an instruction last, and where.
    pub last: Path,
    pub clock: u64,
}

impl Warp {
    pub fn start(&mut self, number: u32, block: [u32; 3], lanes: u32, kernel: &Routine) {
        let (mut rows, live) = (std::mem::take(&mut self.rows), first_lanes(lanes.min(LANES)));
        match rows.len() {
            // Pages of zeros cost nothing until they are used.
            0 => rows = vec![[0; MAX_LANES]; kernel.rows as usize],
            _ => rows.truncate(kernel.rows as usize),
        }
        fill_with_junk(&mut rows[FRAME_ADDRESS as usize..], ALL);
        broadcast(&mut rows[FRAME_ADDRESS as usize], ALL, 0);
        broadcast(&mut rows[STACK_POINTER as usize], ALL, kernel.bytes as u32);
        let path = Path { lanes: live, pc: kernel.entry, ..Path::default() };
        let constants = self.constants;
        *self = Self { number, block, rows, constants, live, path, last: path, callers: vec![path], ..Self::default() };
    }

    /// Takes the lanes that have just begun an instruction out of the running path.
    #[inline]
    pub fn leave(&mut self) -> Path {
        self.path.lanes &= !self.last.lanes;
        self.last
    }

    /// Lets some lanes run.
    #[inline]
    pub fn resume(&mut self, path: Path) {
        if self.path.lanes == 0 {
            self.path = path;
        } else {
            self.set_aside(path);
        }
    }

    /// The same, without taking the place of the running path.
    pub fn set_aside(&mut self, path: Path) {
        if path.lanes != 0 {
            self.others.push(path);
            self.rival = 0;
        }
    }

    /// Notes a look at memory that another thread may change.
    pub fn poll(&mut self) {
        self.polls = if self.others.is_empty() { 0 } else { self.polls.saturating_add(1) };
    }

    /// Some lanes go to a label. If that closes a loop that polls, they may have to wait.
    #[inline]
    pub fn jump(&mut self, mut path: Path, pc: u32, sites: &[Site]) {
        if self.polls >= PATIENCE && sites[pc as usize].rank <= sites[path.pc as usize].rank {
            (path.round, self.polls) = (self.others.iter().map(|other| other.round + 1).max().unwrap_or(0), 0);
        }
        self.resume(path.at(pc));
    }

    /// Makes the best path the running one, and joins those that are at the same place. Returns whether there is any.
    #[inline]
    pub fn choose(&mut self, sites: &[Site]) -> bool {
        if !self.others.is_empty() && (self.path.lanes == 0 || self.path.priority(sites) >= self.rival) {
            self.switch(sites);
        }
        self.path.lanes != 0
    }

    fn switch(&mut self, sites: &[Site]) {
        self.others.extend(Some(self.path).filter(|path| path.lanes != 0));
        let Some(&(mut best)) = self.others.iter().min_by_key(|path| path.priority(sites)) else { return };
        let round = std::mem::take(&mut best.round);
        self.others.retain_mut(|other| {
            let joins = (other.pc, other.frame) == (best.pc, best.frame);
            best.lanes |= if joins { other.lanes } else { 0 };
            other.round -= round;
            !joins
        });
        (self.path, self.rival) = (best, self.others.iter().map(|path| path.priority(sites)).min().unwrap_or(0));
    }
}
