//! The results of an instruction that go to no register: jumps, ends, faults and asynchronous copies.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Stop, lanes_of, lanes_where};

use super::access::blame;
use super::calls::Passing;
use super::plan::{Op, Planner, unsupported};
use super::program::label_of;
use super::unit::{Code, Running};
use super::warp::{ALL, Path};
use crate::semantics::{Context, MAX_LANES, Misuse, Place, places};

/// Each number but a label is a row of the results.
pub(super) enum Effect {
    Refuse(Cause),
    Misuse(usize),
    /// Without a row, all lanes jump.
    Jump(Option<usize>, u32),
    Choose(usize, Vec<u32>),
    Call(usize, Box<Passing>),
    Return,
    End,
    Copy(usize),
    Commit,
    AwaitGroups(usize),
    AwaitCopies,
}

impl Planner<'_> {
    pub fn effect(&self, place: Place, row: usize, effects: &mut Vec<Effect>) -> Result<(), Cause> {
        let routine = self.scope.routine;
        let label = || label_of(self.view).ok_or_else(|| unsupported("a jump without a label"));
        effects.push(match place {
            Place::Own(places::MISUSE) => {
                effects.insert(0, Effect::Misuse(row));
                return Ok(());
            }
            Place::Trap => Effect::Refuse(Cause::Trap),
            Place::End => Effect::End,
            Place::Jump => Effect::Jump(Some(row), routine.labels[label()?.0 as usize]),
            Place::Own(places::CHOSEN) => {
                let targets = routine.lists.get(&label()?).into_iter().flatten();
                Effect::Choose(row, targets.map(|target| routine.labels[target.0 as usize]).collect())
            }
            Place::Own(places::CALLED) => Effect::Call(row, Box::new(self.passing()?)),
            Place::Own(places::RETURN) => Effect::Return,
            Place::Own(places::COPY) => Effect::Copy(row),
            Place::Own(places::COMMIT) => Effect::Commit,
            Place::Own(places::AWAIT_GROUPS) => Effect::AwaitGroups(row),
            Place::Own(places::AWAIT_COPIES) => Effect::AwaitCopies,
            // These belong to a meeting.
            Place::Arrive | Place::Await | Place::Own(places::EXPECTED | places::BALLOT) => return Ok(()),
            _ => return Err(unsupported("a result of this kind")),
        });
        Ok(())
    }

    /// Runs the semantics of a jump that have no inputs, once and for all.
    pub fn fold_jump(&self, op: &mut Op) {
        if let ([Effect::Jump(row, _)], 0, 1) =
            (&mut op.effects[..], self.semantics.inputs().count(), self.semantics.outputs().len())
        {
            let context = Context { target: &self.scope.loaded.program.module.target, mode: op.mode, wave_size: 32 };
            let mut taken = [[0; MAX_LANES]];
            op.runs[0].call.run(&[], &mut taken, 1, context);
            if taken[0][0] != 0 {
                *row = None;
                op.runs.clear();
            }
        }
    }
}

impl Running<'_, '_> {
    /// Carries one out for the lanes that have begun an instruction last. They are in the running path, at the next one.
    pub fn cause(&mut self, effect: &Effect, code: &Code) -> Result<(), Stop> {
        let (lanes, outputs, sites) = (self.warp.last.lanes, &self.work.outputs, &self.loaded.program.sites);
        let first_thread = 32 * self.warp.number as usize;
        let threads = lanes_of(lanes).map(|lane| first_thread + lane);
        match *effect {
            Effect::Refuse(ref cause) => return Err(cause.clone().into()),
            Effect::Misuse(row) => blame(lanes_where(&outputs[row], lanes, |code| code != 0), |lane| {
                let message = Misuse::MESSAGES.get(outputs[row][lane] as usize - 1);
                Cause::Illegal(message.unwrap_or(&"its behaviour is undefined").to_string())
            })?,
            Effect::Jump(row, target) => {
                let taken = row.map_or(lanes, |row| lanes_where(&outputs[row], lanes & ALL, |word| word != 0));
                self.warp.path.lanes &= !taken;
                self.warp.jump(Path { lanes: taken, ..self.warp.last }, target, sites);
            }
            Effect::Choose(row, ref targets) => {
                let (path, indices) = (self.warp.leave(), &outputs[row]);
                blame(lanes_where(indices, lanes, |index| index as usize >= targets.len()), |lane| {
                    Cause::Illegal(format!("the index is {}, and the list has {} labels", indices[lane], targets.len()))
                })?;
                for (lane, lanes) in alike(lanes, |lane| indices[lane].into()) {
                    self.warp.jump(Path { lanes, ..path }, targets[indices[lane] as usize], sites);
                }
            }
            Effect::Call(row, ref passing) => self.call(row, passing, code)?,
            Effect::Return if self.warp.last.depth > 0 => self.return_to_caller(code)?,
            Effect::Return | Effect::End => {
                self.warp.leave();
                self.warp.live &= !lanes;
                self.warp.may_meet = !self.warp.waiting.is_empty();
                if self.warp.live == 0 {
                    self.group.barriers.leave(1);
                }
            }
            Effect::Copy(row) => self.start_copies(row)?,
            Effect::Commit => threads.for_each(|thread| self.copies.of(thread).commit()),
            Effect::AwaitGroups(row) => {
                threads.for_each(|thread| self.copies.of(thread).await_groups(outputs[row][thread % 32]));
            }
            Effect::AwaitCopies => threads.for_each(|thread| self.copies.of(thread).await_all()),
        }
        Ok(())
    }
}

/// Sorts lanes into groups that have the same value: the first of each, and all of them.
pub(super) fn alike(mut lanes: u64, value: impl Fn(usize) -> u64) -> impl Iterator<Item = (usize, u64)> {
    std::iter::from_fn(move || {
        let first = lanes_of(lanes).next()?;
        let group =
            lanes_of(lanes).filter(|&lane| value(lane) == value(first)).fold(0, |group, lane| group | 1 << lane);
        lanes &= !group;
        Some((first, group))
    })
}
