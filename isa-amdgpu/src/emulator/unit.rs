//! Runs the waves of a workgroup.

use std::sync::Arc;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Barriers, Needs, Status, Stop, Unit, Workgroup};

use super::code::Code;
use super::execute::{Trouble, Work};
use super::outstanding::Early;
use super::start::Loaded;
use super::wave::{Files, Span, Wave, scalars};
use crate::semantics::with_wide_vectors;

/// What a stepper calls the address of the next instruction.
const PC: &str = "pc";

pub(super) struct ComputeUnit {
    kernel: Arc<Loaded>,
    code: Code,
    work: Work,
    pub waves: Vec<Wave>,
}

impl ComputeUnit {
    pub fn new(kernel: Arc<Loaded>) -> Self {
        let Loaded { ref target, files, needs: Needs { lanes, .. }, .. } = *kernel;
        let waves = (0..kernel.dispatch.threads().div_ceil(lanes)).map(|_| Wave::new(files, lanes, target)).collect();
        Self { code: Code::new(&kernel), kernel, work: Work::new(), waves }
    }

    fn describe(&self, address: u64) -> String {
        self.code.describe(&self.kernel, address)
    }

    #[cold]
    fn explain(&self, early: &Early) -> Cause {
        let target = &self.kernel.target;
        let waits = early.cure.instructions(target);
        let cure = waits.iter().map(|wait| format!("`{}`", wait.to_text(target))).collect::<Vec<_>>().join(" and ");
        Cause::MissingWait { register: self.kernel.files.name(early.register), load: self.describe(early.load), cure }
    }

    #[inline(always)]
    fn run_wave(&mut self, wave: usize, group: &mut Workgroup<'_>, steps: &mut u64) -> Result<Status, Trouble> {
        let Self { kernel, code, work, waves } = self;
        let wave = &mut waves[wave];
        loop {
            if wave.is_waiting {
                if wave.arrival.and_then(|ticket| group.barriers.outcome(ticket)).is_none() {
                    return Ok(Status::Blocked);
                }
                (wave.arrival, wave.is_waiting) = (None, false);
            }
            if *steps == 0 {
                return Ok(Status::Ready);
            }
            wave.active = wave.mask(scalars::EXEC);
            let op = code.op(kernel, wave)?;
            wave.pc += op.size;
            *steps = steps.saturating_sub(op.steps);
            wave.scalars[scalars::CLOCK] = wave.scalars[scalars::CLOCK].wrapping_add(1);
            if !work.execute(op, &kernel.target, wave, group)? {
                group.barriers.leave(1);
                return Ok(Status::Ended);
            }
        }
    }
}

impl Unit for ComputeUnit {
    fn needs(&self) -> Needs {
        self.kernel.needs
    }

    fn fork(&self) -> Box<dyn Unit> {
        Box::new(Self::new(self.kernel.clone()))
    }

    fn start(&mut self, id: [u32; 3], barriers: &mut Barriers) {
        barriers.reset(self.waves.len() as u32);
        (0..).zip(&mut self.waves).for_each(|(number, wave)| self.kernel.start(wave, number, id));
    }

    fn run(&mut self, wave: usize, group: &mut Workgroup<'_>, steps: &mut u64) -> Result<Status, Stop> {
        let outcome = with_wide_vectors(
            #[inline(always)]
            || self.run_wave(wave, group, steps),
        );
        outcome.map_err(|trouble| match trouble {
            Trouble::Stop(stop) => stop,
            Trouble::Early(early) => self.explain(&early).into(),
        })
    }

    fn position(&self, wave: usize) -> (String, u64) {
        (self.describe(self.waves[wave].current), self.waves[wave].active)
    }

    fn written(&self, wave: usize) -> Vec<String> {
        let wave = &self.waves[wave];
        let op = self.code.planned(&self.kernel, wave.current);
        let registers = op.iter().flat_map(|op| &op.plans).flat_map(|plan| &plan.touched.writes).map(Span::registers);
        registers.flatten().map(|register| self.kernel.files.name(register)).filter(|name| !name.is_empty()).collect()
    }

    fn register(&self, wave: usize, name: &str) -> Option<Vec<u64>> {
        let (wave, files) = (&self.waves[wave], self.kernel.files);
        if name == PC {
            return Some(vec![wave.pc]);
        }
        let index = files.named(name)?;
        let words =
            if index < Files::FIRST { &wave.scalars[index..=index] } else { &wave.rows[index][..wave.lanes as usize] };
        Some(words.iter().copied().map(u64::from).collect())
    }

    fn set_register(&mut self, wave: usize, name: &str, value_of_lane: &dyn Fn(usize) -> u64) -> bool {
        let wave = &mut self.waves[wave];
        match self.kernel.files.named(name) {
            Some(index @ ..Files::FIRST) => wave.scalars[index] = value_of_lane(0) as u32,
            Some(index) => {
                (0..wave.lanes as usize).for_each(|lane| wave.rows[index][lane] = value_of_lane(lane) as u32)
            }
            None if name == PC => (wave.pc, wave.is_waiting) = (value_of_lane(0), false),
            None => return false,
        }
        wave.outstanding.settle();
        true
    }
}
