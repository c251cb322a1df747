//! Running a kernel one instruction at a time.

use std::fmt;

use super::machine::lanes_of;
use super::runner::Runner;
use super::{Launch, RunError};

/// A register or a place in memory that an instruction wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The register's name, or the address in brackets.
    pub name: String,
    /// The value in each lane that ran the instruction, a scalar's one value, or the words that were stored.
    pub values: Vec<u64>,
}

/// One instruction that a wave has run. It prints as a line of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The workgroup's place in the grid.
    pub workgroup: [u32; 3],
    /// The wave's number in the workgroup.
    pub wave: usize,
    /// The instruction's place and text.
    pub instruction: String,
    /// The mask of the lanes that ran it.
    pub lanes: u64,
    /// What it wrote.
    pub written: Vec<Written>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workgroup: [x, y, z], wave, instruction, lanes, written } = self;
        write!(f, "({x}, {y}, {z}) wave {wave} lanes {lanes:#x} {instruction}")?;
        for Written { name, values } in written {
            write!(f, "; {name} =")?;
            for run in values.chunk_by(u64::eq) {
                write!(f, " {:#x}", run[0])?;
                if run.len() > 1 {
                    write!(f, "*{}", run.len())?;
                }
            }
        }
        Ok(())
    }
}

/// A launch in progress, from [`Launch::step`].
pub struct Stepper<'a> {
    runner: Runner<'static>,
    launch: Launch<'a>,
    number: u64,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(mut runner: Runner<'static>, launch: Launch<'a>) -> Self {
        runner.group.stores = Some(Vec::new());
        runner.start(0);
        Self { runner, launch, number: 0 }
    }

    /// Runs the instruction that [`Launch::run`] would run next. There is none once the kernel has ended.
    pub fn step(&mut self) -> Result<Option<Step>, RunError> {
        loop {
            if let Some(wave) = self.runner.advance(1)? {
                return Ok(Some(self.describe(wave)));
            }
            if self.number + 1 == self.runner.plan.workgroups() {
                return Ok(None);
            }
            self.number += 1;
            self.runner.start(self.number);
        }
    }

    /// Runs the next instruction of one wave of the current workgroup, unless it waits, has ended or does not exist.
    pub fn step_wave(&mut self, wave: usize) -> Result<Option<Step>, RunError> {
        Ok((wave < self.runner.plan.waves && self.runner.run(wave, 1)? > 0).then(|| self.describe(wave)))
    }

    /// A register of a wave of the current workgroup: its value in each lane, or a scalar's one value.
    pub fn register(&self, wave: usize, name: &str) -> Option<Vec<u64>> {
        (wave < self.runner.plan.waves).then(|| self.runner.unit.register(wave, name))?
    }

    /// Gives a register of a wave of the current workgroup a value for each lane; a scalar takes that of lane 0. The
    /// wave's loads finish first.
    pub fn set_register(&mut self, wave: usize, name: &str, value: impl Fn(usize) -> u64) -> Result<(), RunError> {
        let is_set = wave < self.runner.plan.waves && self.runner.unit.set_register(wave, name, &value);
        let lacking = || RunError::Launch(format!("wave {wave} has no register `{}`", name.escape_debug()));
        if is_set { Ok(()) } else { Err(lacking()) }
    }

    /// Runs what is left, and fills the buffers.
    pub fn finish(mut self) -> Result<(), RunError> {
        self.runner.group.stores = None;
        while self.runner.advance(u64::MAX)?.is_some() {}
        (self.number + 1..self.runner.plan.workgroups()).try_for_each(|number| self.runner.complete(number))?;
        self.launch.finish(&self.runner.group.global);
        Ok(())
    }

    fn describe(&mut self, wave: usize) -> Step {
        let (instruction, lanes) = self.runner.unit.position(wave);
        let registers = self.runner.unit.written(wave).into_iter().filter_map(|name| {
            let all = self.runner.unit.register(wave, &name)?;
            let values = if all.len() == 1 { all } else { lanes_of(lanes).map(|lane| all[lane]).collect() };
            Some(Written { name, values })
        });
        let stores = self.runner.group.stores.iter_mut().flat_map(std::mem::take);
        Step { workgroup: self.runner.id, wave, instruction, lanes, written: registers.chain(stores).collect() }
    }
}
