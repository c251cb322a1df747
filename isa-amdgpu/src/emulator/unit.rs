//! Runs the waves of a workgroup.

use std::cell::RefCell;
use std::sync::Arc;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{
    Access, Barriers, Needs, Part, SHARED_WINDOW, Status, Stop, Unit, Workgroup, first_lanes, lanes_where,
};
use opsmith_core::Decoder;

use super::outstanding::{Early, Queues};
use super::plan::{Address, Lanes, Plan};
use super::start::Loaded;
use super::wave::{Files, Settings, Span, Wave, scalars};
use crate::classes;
use crate::counters::Counts;
use crate::semantics::{Context, MAX_LANES, Row, Space, with_wide_vectors};

/// The most rows that the results of one instruction take.
const OUTPUT_ROWS: usize = 64;

/// A matrix product counts as so many steps, so that the limit also ends a loop of those in good time.
const PRODUCT_STEPS: u64 = 1000;

/// What a stepper calls the address of the next instruction.
const PC: &str = "pc";

/// Why an instruction cannot run.
enum Trouble {
    Stop(Stop),
    Early(Box<Early>),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Box<Early>> for Trouble {
    fn from(early: Box<Early>) -> Self {
        Self::Early(early)
    }
}

/// An instruction or a pair, planned. There are no plans for one that does nothing.
struct Op {
    size: u64,
    further_steps: u64,
    /// What it was planned for, and which bits of M0 count there.
    settings: Settings,
    heeded: u32,
    plans: Vec<Plan>,
}

/// The instructions that have run so far.
struct Code {
    decoder: RefCell<Decoder>,
    /// For each word of code: one more than the index of its op, or 0.
    index: Vec<u32>,
    ops: Vec<Op>,
}

impl Code {
    /// The op at the wave's `pc`.
    #[inline(always)]
    fn op(&mut self, kernel: &Loaded, wave: &mut Wave) -> Result<&Op, Stop> {
        let word = wave.pc.wrapping_sub(kernel.code.0).rotate_right(2) as usize;
        // A jump to nowhere is the fault of the instruction that jumped.
        let nowhere = || Cause::Illegal(format!("the program goes on at {:#x}, where there is no code", wave.pc));
        let number = (*self.index.get(word).ok_or_else(nowhere)? as usize).wrapping_sub(1);
        wave.current = wave.pc;
        match self.ops.get(number) {
            Some(op) if op.settings == wave.settings(op.heeded) => Ok(&self.ops[number]),
            _ => self.plan(kernel, wave, word),
        }
    }

    #[cold]
    fn plan(&mut self, kernel: &Loaded, wave: &Wave, word: usize) -> Result<&Op, Stop> {
        let decoded = self.decoder.get_mut().decode(&kernel.code.1[4 * word..]);
        let (inst, size) = decoded.map_err(|error| Cause::Illegal(error.to_string()))?;
        let (size, settings) = (size as u64, wave.settings(u32::MAX));
        let plans = inst.parts().map(|view| Plan::new(view, &kernel.target, kernel.files, wave.pc + size, settings));
        let mut plans = plans.collect::<Result<Vec<_>, _>>()?;
        let is_counted = |plan: &Plan| !plan.queues[1].is_empty() || plan.awaited != Counts::NONE;
        plans.retain(|plan| !plan.call.semantics.outputs().is_empty() || is_counted(plan));
        let heeded = if plans.iter().any(|plan| plan.heeds_m0) { u32::MAX } else { 0 };
        let is_product = inst.view().classes(&kernel.target).contains(classes::MATRIX);
        let further_steps = if is_product { PRODUCT_STEPS - 1 } else { 0 };
        let op = Op { size, further_steps, settings: wave.settings(heeded), heeded, plans };
        match self.index[word] as usize {
            0 => {
                self.ops.push(op);
                self.index[word] = self.ops.len() as u32;
            }
            number => self.ops[number - 1] = op,
        }
        Ok(&self.ops[self.index[word] as usize - 1])
    }
}

/// Room for what lies between computing and writing.
struct Work {
    outputs: [[Row; OUTPUT_ROWS]; 2],
    parts: Vec<Part>,
}

pub(super) struct ComputeUnit {
    kernel: Arc<Loaded>,
    code: Code,
    work: Box<Work>,
    pub waves: Vec<Wave>,
}

impl ComputeUnit {
    pub fn new(kernel: Arc<Loaded>) -> Self {
        let Loaded { isa, ref target, files, needs: Needs { lanes, .. }, .. } = *kernel;
        let code = Code {
            decoder: Decoder::new(isa, target).into(),
            index: vec![0; kernel.code.1.len() / 4],
            ops: Vec::new(),
        };
        let waves = (0..kernel.dispatch.threads().div_ceil(lanes)).map(|_| Wave::new(files, lanes, target)).collect();
        let work = Box::new(Work { outputs: [[[0; MAX_LANES]; _]; _], parts: Vec::new() });
        Self { kernel, code, work, waves }
    }

    /// An instruction's address in the code object, and its text.
    fn describe(&self, address: u64) -> String {
        let Loaded { target, code: (start, code), base, .. } = &*self.kernel;
        let bytes = code.get(address.wrapping_sub(*start) as usize..).unwrap_or_default();
        let mut decoder = self.code.decoder.borrow_mut();
        let text = decoder.decode(bytes).map(|(inst, _)| format!(" `{}`", inst.to_text(target)));
        format!("{:#x}{}", address.wrapping_sub(*base), text.unwrap_or_default())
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
            *steps -= 1;
            wave.active = wave.mask(scalars::EXEC);
            let op = code.op(kernel, wave)?;
            wave.pc += op.size;
            *steps = steps.saturating_sub(op.further_steps);
            wave.scalars[scalars::CLOCK] = wave.scalars[scalars::CLOCK].wrapping_add(1);
            if !work.execute(&op.plans, kernel, wave, group)? {
                group.barriers.leave(1);
                return Ok(Status::Ended);
            }
        }
    }
}

impl Work {
    /// Both of a pair read their sources before either writes. Returns whether the wave goes on.
    #[inline(always)]
    fn execute(
        &mut self,
        plans: &[Plan],
        kernel: &Loaded,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<bool, Trouble> {
        let (mut writing, mut queues) = ([0; 2], Queues::default());
        for ((plan, outputs), writing) in plans.iter().zip(&mut self.outputs).zip(&mut writing) {
            if plan.awaited != Counts::NONE {
                wave.outstanding.wait(plan.awaited);
            }
            queues = plan.queues[0];
            wave.outstanding.check(&plan.touched, queues)?;
            let all = if plan.lanes == Lanes::Scalar { 1 } else { first_lanes(wave.lanes) };
            let lanes = plan.fetch.run(wave, all) & if plan.lanes == Lanes::Active { wave.active } else { all };
            let context = Context { target: &kernel.target, mode: plan.floats, wave_size: wave.lanes as u8 };
            match &plan.address {
                None => plan.call.run(&wave.rows, outputs, lanes, context),
                Some(address) => {
                    let access = address.locate(&mut self.parts, wave, (lanes, all), context);
                    if reaches_lds(&access) {
                        queues = plan.queues[1];
                        wave.outstanding.check(&plan.touched, queues)?;
                    }
                    group.perform(&plan.call, access, (&mut wave.rows, outputs), lanes, context)?;
                }
            }
            *writing = lanes;
        }
        let mut goes_on = true;
        for ((plan, outputs), writing) in plans.iter().zip(&mut self.outputs).zip(&mut writing) {
            if !queues.is_empty() {
                wave.outstanding.issue(queues, &plan.touched.writes, wave.current);
            }
            for sink in &plan.sinks {
                goes_on &= sink.commit(outputs, wave, writing, &mut group.barriers)?;
            }
        }
        Ok(goes_on)
    }
}

/// Whether a lane of a flat access goes to LDS.
#[inline]
fn reaches_lds(access: &Access<'_>) -> bool {
    let is_shared = |high: u32| u64::from(high) == SHARED_WINDOW >> 32;
    access.space == Space::Generic
        && access.parts.iter().any(|it| lanes_where(&it.address[1], it.lanes, is_shared) != 0)
}

impl Address {
    /// Computes the addresses of `lanes`, out of `all` that have inputs.
    #[inline(always)]
    fn locate<'a>(
        &self,
        parts: &'a mut Vec<Part>,
        wave: &mut Wave,
        (lanes, all): (u64, u64),
        context: Context<'_>,
    ) -> Access<'a> {
        if parts.len() < self.parts {
            parts.resize_with(self.parts, Part::default);
        }
        for (number, part) in (0..).zip(&mut parts[..self.parts]) {
            wave.scalars[scalars::PART] = number;
            self.fetch.run(wave, all);
            self.call.run(&wave.rows, &mut part.address, lanes, context);
            part.lanes = self.in_range.map_or(lanes, |row| lanes_where(&part.address[row], lanes, |word| word != 0));
        }
        Access { space: self.space, size: self.size, parts: &parts[..self.parts] }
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
        let number = self.code.index.get((wave.current.wrapping_sub(self.kernel.code.0) / 4) as usize);
        let op = number.and_then(|number| self.code.ops.get((*number as usize).wrapping_sub(1)));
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
