//! Asynchronous copies. The data moves at once, and its place is marked until the thread that copies has waited.

use std::collections::VecDeque;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Access, SHARED_WINDOW, Stop, lanes_of};

use super::access::{blame, check_alignment};
use super::program::Program;
use super::unit::Running;
use crate::semantics::{Space, join};

/// A thread that has more groups outstanding is taken to have waited for the oldest.
const MAX_GROUPS: usize = 1024;

/// The copies of one thread, which are numbered from 1.
#[derive(Clone, Default)]
pub(super) struct Queue {
    started: u64,
    done: u64,
    /// The last copy of each group that is outstanding.
    groups: VecDeque<u64>,
}

impl Queue {
    pub fn commit(&mut self) {
        self.groups.push_back(self.started);
        self.await_groups(MAX_GROUPS as u32);
    }

    pub fn await_groups(&mut self, outstanding: u32) {
        let last = self.groups.drain(..self.groups.len().saturating_sub(outstanding as usize)).next_back();
        self.done = self.done.max(last.unwrap_or(0));
    }

    pub fn await_all(&mut self) {
        self.done = self.started;
    }
}

/// The last copy to a word.
#[derive(Clone, Copy, Default)]
struct Mark {
    number: u64,
    thread: u32,
    pc: u32,
}

#[derive(Default)]
pub(super) struct Copies {
    queues: Vec<Queue>,
    marks: Vec<Mark>,
}

impl Copies {
    pub fn clear(&mut self) {
        self.queues.clear();
        self.marks.clear();
    }

    #[inline]
    pub fn are_in_use(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn of(&mut self, thread: usize) -> &mut Queue {
        self.queues.resize(self.queues.len().max(thread + 1), Queue::default());
        &mut self.queues[thread]
    }

    /// Fails if an access touches a word that a copy may still write.
    pub fn check(&self, access: Access<'_>, program: &Program) -> Result<(), Stop> {
        for (part, lane) in access.parts.iter().flat_map(|part| lanes_of(part.lanes).map(move |lane| (part, lane))) {
            let start = part.address[0][lane] as usize;
            let is_shared = access.space == Space::Generic && join(part.address[1][lane], 0) == SHARED_WINDOW;
            let words =
                (start / 4..(start + access.size).div_ceil(4)).filter(|_| is_shared || access.space == Space::Shared);
            let mut marks = words.filter_map(|word| Some((word, self.marks.get(word).filter(|mark| mark.number > 0)?)));
            if let Some((word, mark)) = marks.find(|(_, mark)| mark.number > self.queues[mark.thread as usize].done) {
                let is_committed =
                    self.queues[mark.thread as usize].groups.back().is_some_and(|&last| last >= mark.number);
                let wait = if is_committed { "a `cp.async.wait_group` that covers it" } else { "`cp.async.wait_all`" };
                return blame(1 << lane, |_| Cause::MissingWait {
                    register: format!("shared memory at offset {}", 4 * word),
                    load: program.describe(mark.pc),
                    cure: format!("{wait} in thread {}", mark.thread),
                });
            }
        }
        Ok(())
    }
}

impl Running<'_, '_> {
    /// The last lanes start the copies that the results from `row` on describe.
    pub fn start_copies(&mut self, row: usize) -> Result<(), Stop> {
        let (path, outputs, part) = (self.warp.last, &self.work.outputs, &mut self.work.parts[0]);
        let size = outputs[row + 1][path.lanes.trailing_zeros() as usize].clamp(4, 16);
        (part.address[0], part.lanes, part.continues) = (outputs[row], path.lanes, false);
        check_alignment(part, Space::Shared, size)?;
        let access = Access { space: Space::Shared, size: size as usize, parts: &self.work.parts[..1] };
        self.group.store(access, &outputs[row + 2..row + 2 + size as usize / 4])?;
        self.copies.marks.resize(self.loaded.needs.shared.div_ceil(4) as usize, Mark::default());
        for lane in lanes_of(path.lanes) {
            let thread = 32 * self.warp.number + lane as u32;
            let queue = self.copies.of(thread as usize);
            queue.started += 1;
            let mark = Mark { number: queue.started, thread, pc: path.pc };
            self.copies.marks[outputs[row][lane] as usize / 4..][..size as usize / 4].fill(mark);
        }
        Ok(())
    }
}
