//! Gives the waves of one workgroup their turns.

use super::machine::{Status, Stop, Unit, Workgroup};
use super::memory::Memory;
use super::{Cause, Fault};

/// The most steps in one turn, so that a wave that spins lets the others change what it waits for.
const TURN: u64 = 4096;

/// What all workgroups of a launch have in common.
#[derive(Clone)]
pub(super) struct Plan {
    pub kernel: String,
    pub grid: [u32; 3],
    pub waves: usize,
    pub step_limit: u64,
}

impl Plan {
    pub fn workgroups(&self) -> u64 {
        self.grid.iter().copied().map(u64::from).product()
    }
}

pub(super) struct Runner<'a> {
    pub plan: Plan,
    pub unit: Box<dyn Unit>,
    pub group: Workgroup<'a>,
    pub id: [u32; 3],
    /// How many steps the workgroup has taken.
    pub steps: u64,
    pub statuses: Vec<Status>,
    /// The wave whose turn it is, and how many steps are left of that.
    turn: (usize, u64),
}

impl<'a> Runner<'a> {
    pub fn new(plan: Plan, unit: Box<dyn Unit>, memory: Memory<'a>) -> Self {
        let (group, statuses) = (Workgroup::new(memory, unit.needs(), plan.waves), vec![Status::Ended; plan.waves]);
        Self { plan, unit, group, id: [0; 3], steps: 0, statuses, turn: (0, TURN) }
    }

    /// Sets up the workgroup with this number.
    pub fn start(&mut self, number: u64) {
        let [x, y, _] = self.plan.grid.map(u64::from);
        self.id = [number % x, number / x % y, number / x / y].map(|place| place as u32);
        self.group.clear();
        self.unit.start(self.id, &mut self.group.barriers);
        self.statuses.fill(Status::Ready);
        (self.steps, self.turn) = (0, (0, TURN));
    }

    /// Runs the workgroup with this number to its end.
    pub fn complete(&mut self, number: u64) -> Result<(), Box<Fault>> {
        self.start(number);
        while self.advance(u64::MAX)?.is_some() {}
        Ok(())
    }

    /// Takes from one up to `most` steps in the next wave that can, and returns it. There is none once all have ended.
    pub fn advance(&mut self, most: u64) -> Result<Option<usize>, Box<Fault>> {
        for _ in 0..=self.plan.waves {
            let (wave, left) = self.turn;
            let taken = self.run(wave, most.min(left))?;
            let goes_on = self.statuses[wave] == Status::Ready && taken < left;
            self.turn = if goes_on { (wave, left - taken) } else { ((wave + 1) % self.plan.waves, TURN) };
            if taken > 0 {
                return Ok(Some(wave));
            }
        }
        let waiting = self.statuses.iter().position(|&status| status != Status::Ended);
        waiting.map_or(Ok(None), |wave| Err(self.fault(wave, Cause::Deadlock.into())))
    }

    /// Takes up to `most` steps in one wave, and returns how many.
    pub fn run(&mut self, wave: usize, most: u64) -> Result<u64, Box<Fault>> {
        if self.statuses[wave] == Status::Ended {
            return Ok(0);
        }
        let allowed = most.min(self.plan.step_limit - self.steps);
        if allowed == 0 {
            return Err(self.fault(wave, Cause::StepLimit(self.plan.step_limit).into()));
        }
        let mut left = allowed;
        self.group.wave = wave;
        self.statuses[wave] = self.unit.run(wave, &mut self.group, &mut left).map_err(|stop| self.fault(wave, stop))?;
        self.steps += allowed - left;
        Ok(allowed - left)
    }

    fn fault(&self, wave: usize, Stop(stop): Stop) -> Box<Fault> {
        let ((cause, lane), (instruction, lanes)) = (*stop, self.unit.position(wave));
        let lane = lane.unwrap_or(lanes.trailing_zeros() % 64);
        Box::new(Fault { kernel: self.plan.kernel.clone(), workgroup: self.id, wave, lane, instruction, cause })
    }
}
