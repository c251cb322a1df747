//! The instructions at which lanes wait for each other, and the barriers at which warps do.
//!
//! Since sm_70, lanes may meet at different instructions, as long as those are spelled alike.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{BARRIERS, Stop, lanes_of, lanes_where, merge};
use opsmith_core::View;
use smallvec::SmallVec;

use super::access::blame;
use super::plan::{Op, Planner};
use super::unit::{Code, Running};
use super::warp::{ALL, LANES, Path, STAGED, words};
use crate::semantics::{Place, bit, places};

/// Whom the lanes at an instruction wait for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meeting {
    /// The lanes of the mask in this input.
    Members(usize),
    /// All 32, at this very instruction.
    Whole,
    /// All that have not ended. Together they then arrive at a barrier, as these rows of the results say.
    Barrier { number: usize, expected: Option<usize>, ballot: Option<usize>, waits: bool },
}

type Paths = SmallVec<[Path; 2]>;

impl Planner<'_> {
    pub fn meeting(&self) -> Option<Meeting> {
        let input = |own| self.semantics.inputs().position(|(_, port)| port.place == Place::Own(own));
        let outputs = self.semantics.outputs();
        let row = |place| {
            let index = outputs.iter().position(|port| port.place == place)?;
            Some(outputs[..index].iter().map(|port| port.shape.words()).sum())
        };
        let barrier = row(Place::Arrive).map(|number| {
            let [expected, ballot] = [places::EXPECTED, places::BALLOT].map(|own| row(Place::Own(own)));
            Meeting::Barrier { number, expected, ballot, waits: ballot.or(row(Place::Await)).is_some() }
        });
        barrier.or(input(places::WARP_LANE).map(|_| Meeting::Whole)).or(input(places::MEMBERS).map(Meeting::Members))
    }
}

fn are_alike(left: View<'_>, right: View<'_>) -> bool {
    let agree = |((declared, left), (_, right)): ((&opsmith_core::OperandDesc, _), (_, _))| {
        declared.kind.style.is_positional() || left == right
    };
    left.desc == right.desc && left.declared().zip(right.declared()).all(agree)
}

impl Running<'_, '_> {
    /// The last lanes, whose inputs are fetched, come to a meeting. Returns whether they have to wait for other lanes.
    pub fn come(&mut self, op: &Op, meeting: Meeting) -> Result<bool, Stop> {
        let (warp, path) = (&*self.warp, self.warp.last);
        let members = match meeting {
            Meeting::Members(input) => {
                let masks = words(&warp.rows[op.runs[0].call.starts[input] as usize]);
                let outsiders = lanes_of(path.lanes).filter(|&lane| !bit(masks[lane], lane as u32));
                let message = "the lane is not in its own mask of members";
                blame(outsiders.fold(0, |lanes, lane| lanes | 1 << lane), |_| Cause::Illegal(message.to_owned()))?;
                *masks
            }
            Meeting::Whole => [self.whole_warp()?; 32],
            Meeting::Barrier { .. } => [warp.live as u32; 32],
        };
        let warp = &mut *self.warp;
        let has_to_wait = lanes_of(path.lanes).any(|lane| u64::from(members[lane]) & !path.lanes != 0);
        if has_to_wait {
            lanes_of(path.lanes).for_each(|lane| warp.members[lane] = members[lane]);
            warp.leave();
            warp.waiting.push(path);
            warp.may_meet = true;
        }
        Ok(has_to_wait)
    }

    fn whole_warp(&self) -> Result<u32, Stop> {
        let missing = (ALL & !self.warp.live).trailing_zeros();
        let message = || format!("all 32 lanes must run it, and lane {missing} has ended or does not exist");
        if self.warp.live == ALL { Ok(u32::MAX) } else { Err(Cause::Illegal(message()).into()) }
    }

    /// The waiting lanes that can go on together with some of `path`.
    fn company(&self, path: Path, code: &Code) -> Paths {
        let (warp, program) = (&*self.warp, &self.loaded.program);
        let (meeting, view) = (code.op(self.loaded, path.pc).meeting, program.operation(path.pc).view());
        let goes_along = |other: &&Path| match meeting {
            Some(Meeting::Members(_)) if code.op(self.loaded, path.pc).locator.is_none() => {
                are_alike(view, program.operation(other.pc).view())
            }
            Some(Meeting::Barrier { .. }) => code.op(self.loaded, other.pc).meeting == meeting,
            _ => (other.pc, other.frame) == (path.pc, path.frame),
        };
        let present = warp.waiting.iter().filter(goes_along).fold(0, |lanes, other| lanes | other.lanes);
        let members = |lane: usize| u64::from(warp.members[lane]) & warp.live;
        let is_complete = |&lane: &usize| {
            members(lane) & !present == 0 && lanes_of(members(lane)).all(|other| members(other) == members(lane))
        };
        let ready = lanes_of(path.lanes).find(is_complete).map_or(0, members);
        let mut paths = Paths::new();
        for other in warp.waiting.iter().filter(|other| other.lanes & ready != 0) {
            match paths.iter_mut().find(|known| (known.pc, known.frame) == (other.pc, other.frame)) {
                Some(known) => known.lanes |= other.lanes & ready,
                None => paths.push(Path { lanes: other.lanes & ready, round: 0, ..*other }),
            }
        }
        paths
    }

    /// Runs one instruction for lanes that have all come, if there are any.
    #[cold]
    pub fn meet(&mut self, code: &Code) -> Result<bool, Stop> {
        let paths = self.warp.waiting.iter().map(|&path| self.company(path, code)).find(|paths| !paths.is_empty());
        let Some(paths) = paths else {
            self.warp.may_meet = false;
            return Ok(false);
        };
        let lanes = paths.iter().fold(0, |lanes, path| lanes | path.lanes);
        self.warp.waiting.retain_mut(|path| {
            path.lanes &= !lanes;
            path.lanes != 0
        });
        self.warp.last = Path { lanes, ..paths[0] };
        let op = code.op(self.loaded, paths[0].pc);
        match (op.meeting, &paths[..]) {
            (Some(Meeting::Barrier { .. }), _) => return self.arrive(&paths, code).map(|()| true),
            (Some(Meeting::Whole), _) => drop(self.whole_warp()?),
            _ => {}
        }
        if let [path] = paths[..] {
            self.fetch(&op.runs[0].sources, path);
            self.compute(op, path)?;
        } else {
            self.compute_together(&paths, code);
        }
        self.finish_all(&paths, code)?;
        Ok(true)
    }

    /// Gives each path the results, and lets it go on.
    fn finish_all(&mut self, paths: &[Path], code: &Code) -> Result<(), Stop> {
        let (running, last) = (self.warp.path, self.warp.last);
        for &path in paths {
            (self.warp.path, self.warp.last) = (path.at(path.pc + 1), path);
            self.finish(code.op(self.loaded, path.pc), path, code)?;
            let next = std::mem::replace(&mut self.warp.path, running);
            self.warp.set_aside(next);
        }
        self.warp.last = last;
        Ok(())
    }

    /// Runs the semantics once, with the inputs of each lane from its own instruction.
    fn compute_together(&mut self, paths: &[Path], code: &Code) {
        let op = code.op(self.loaded, paths[0].pc);
        let (mut call, semantics) = (op.runs[0].call, op.runs[0].call.semantics);
        for (index, &path) in paths.iter().enumerate() {
            let (run, mut staged) = (&code.op(self.loaded, path.pc).runs[0], STAGED as usize);
            self.fetch(&run.sources, path);
            for (input, (_, port)) in semantics.inputs().enumerate() {
                call.starts[input] = staged as u32;
                for word in 0..port.words() {
                    let from = self.warp.rows[path.row(run.call.starts[input]) + word];
                    merge(&mut self.warp.rows[staged], &from, if index == 0 { ALL } else { path.lanes }, u32::MAX);
                    staged += 1;
                }
            }
        }
        let context = self.context(op);
        call.run(&self.warp.rows, &mut self.work.outputs, self.warp.last.lanes, context);
    }

    /// The whole warp arrives at a barrier, in these paths, which are neither running nor waiting.
    pub fn arrive(&mut self, paths: &[Path], code: &Code) -> Result<(), Stop> {
        let op = code.op(self.loaded, paths[0].pc);
        let Some(Meeting::Barrier { number, expected, ballot, waits }) = op.meeting else { return Ok(()) };
        let (mut stated, mut yes) = (None, 0);
        for &path in paths {
            let op = code.op(self.loaded, path.pc);
            self.fetch(&op.runs[0].sources, path);
            self.compute(op, path)?;
            let outputs = &self.work.outputs;
            let of = |lane: usize| (outputs[number][lane], expected.map_or(0, |row| outputs[row][lane]));
            let first = *stated.get_or_insert(of(path.lanes.trailing_zeros() as usize));
            let others =
                lanes_of(path.lanes).filter(|&lane| of(lane) != first).fold(0, |lanes, lane| lanes | 1 << lane);
            blame(others, |_| Cause::Illegal("the lanes of a warp name different barriers or counts".to_owned()))?;
            yes += ballot.map_or(0, |row| lanes_where(&outputs[row], path.lanes, |vote| vote != 0).count_ones());
        }
        let (number, threads) = stated.unwrap_or_default();
        if number as usize >= BARRIERS || !threads.is_multiple_of(LANES) {
            let rule = format!("a barrier has a number below {BARRIERS} and a multiple of {LANES} threads");
            return Err(Cause::Illegal(format!("{rule}, not {number} and {threads}")).into());
        }
        // The barrier counts warps, and its votes are those for yes with those for no above them.
        let votes = yes | (self.warp.live.count_ones() - yes) << 16;
        let ticket = self.group.barriers.arrive(number as usize, 1, votes, (threads > 0).then_some(threads / LANES));
        if waits {
            self.warp.ticket = Some(ticket);
            self.warp.waiting.extend(paths);
            return Ok(());
        }
        self.finish_all(paths, code)
    }

    /// Lets the warp go on from a barrier that has counted these votes. Returns whether that writes a result.
    pub fn depart(&mut self, votes: u32, code: &Code) -> Result<bool, Stop> {
        (self.warp.ticket, self.warp.tally) = (None, [votes & 0xffff, votes >> 16]);
        let mut writes = false;
        while let Some(path) = self.warp.waiting.pop() {
            let op = code.op(self.loaded, path.pc);
            if !op.sinks.is_empty() {
                writes = true;
                self.fetch(&op.runs[0].sources, path);
                self.compute(op, path)?;
            }
            self.finish_all(&[path], code)?;
        }
        Ok(writes)
    }
}
