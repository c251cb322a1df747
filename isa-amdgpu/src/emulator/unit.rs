//! Runs the waves of a workgroup.

use std::cell::RefCell;
use std::sync::Arc;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{
    Access, Barriers, Needs, Part, Status, Stop, Unit, Workgroup, first_lanes, lanes_where,
};
use opsmith_core::{Decoder, Inst};
use smallvec::SmallVec;

use super::outstanding::Early;
use super::plan::{Lanes, Plan};
use super::start::Loaded;
use super::wave::{FP16_OVERFLOW, Files, FloatMode, IEEE, Wave, scalars};
use crate::features;
use crate::instructions::{SWaitDscnt, SWaitKmcnt, SWaitLoadcnt, SWaitcnt};
use crate::operands::{Outstanding, Waits};
use crate::semantics::{Context, MAX_LANES, Mode, Row, Stream};

/// The most rows that the results of one instruction take.
const OUTPUT_ROWS: usize = 64;

/// What a stepper calls the address of the next instruction.
const PC: &str = "pc";

/// What holds while one instruction runs.
#[derive(Clone, Copy)]
pub(super) struct Issue {
    /// The lanes that write results, and all that have inputs. A scalar instruction has one.
    pub lanes: u64,
    pub all: u64,
    pub mode: FloatMode,
    /// The number of the part whose address is being computed.
    pub part: u32,
}

/// Why an instruction cannot run.
pub(super) enum Trouble {
    Stop(Stop),
    Early(Box<Early>),
}

impl From<Cause> for Trouble {
    fn from(cause: Cause) -> Self {
        Self::Stop(cause.into())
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
    plans: SmallVec<[Plan; 1]>,
}

/// The instructions that have run so far.
struct Code {
    decoder: RefCell<Decoder>,
    /// For each word of code: one more than the index of its op, or 0.
    index: Vec<u32>,
    ops: Vec<Op>,
}

impl Code {
    #[inline]
    fn op(&mut self, kernel: &Loaded, address: u64) -> Result<&Op, Cause> {
        let offset = address.wrapping_sub(kernel.code.0);
        match self.index.get(offset.rotate_right(2) as usize) {
            None => Err(Cause::Illegal(format!("the program goes on at {address:#x}, where there is no code"))),
            Some(0) => self.plan(kernel, address, offset as usize),
            Some(&number) => Ok(&self.ops[number as usize - 1]),
        }
    }

    #[cold]
    fn plan(&mut self, kernel: &Loaded, address: u64, offset: usize) -> Result<&Op, Cause> {
        let (inst, size) =
            self.decoder.get_mut().decode(&kernel.code.1[offset..]).map_err(|error| Cause::Illegal(error.to_string()))?;
        let plans = inst.parts().map(|view| Plan::new(view, &kernel.target, kernel.files, address + size as u64));
        let mut plans = plans.collect::<Result<SmallVec<[Plan; 1]>, _>>()?;
        plans.retain(|plan| !plan.call.semantics.outputs().is_empty() || !plan.queues.is_empty());
        self.ops.push(Op { size: size as u64, plans });
        self.index[offset / 4] = self.ops.len() as u32;
        Ok(&self.ops[self.ops.len() - 1])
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
        let code =
            Code { decoder: Decoder::new(isa, target).into(), index: vec![0; kernel.code.1.len() / 4], ops: Vec::new() };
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
        let split = |&(stream, count): &(Stream, u16)| match stream {
            Stream::Loads => Inst::from(SWaitLoadcnt::new(count)),
            Stream::Lds => SWaitDscnt::new(count).into(),
            Stream::Scalars => SWaitKmcnt::new(count).into(),
        };
        let packed = early.cure.iter().fold(Waits::nothing(target), |waits, &(stream, count)| {
            waits.until(if stream == Stream::Loads { Outstanding::Vm } else { Outstanding::Lgkm }, count, target)
        });
        let waits = match target.has::<features::gfx12_insts>() {
            true => early.cure.iter().map(split).collect(),
            false => vec![SWaitcnt::new(packed).into()],
        };
        let cure = waits.iter().map(|wait| format!("`{}`", wait.to_text(target))).collect::<Vec<_>>().join(" and ");
        Cause::MissingWait { register: self.kernel.files.name(early.register), load: self.describe(early.load), cure }
    }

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
            // A jump to nowhere is the fault of the instruction that jumped.
            let address = wave.pc;
            if address.wrapping_sub(kernel.code.0) < kernel.code.1.len() as u64 {
                wave.current = address;
            }
            wave.active = wave.mask(scalars::EXEC);
            let op = code.op(kernel, address)?;
            (wave.pc, wave.clock) = (address + op.size, wave.clock + 1);
            if !work.execute(&op.plans, kernel, wave, group)? {
                group.barriers.leave(1);
                return Ok(Status::Ended);
            }
        }
    }
}

impl Work {
    /// Both of a pair read their sources before either writes. Returns whether the wave goes on.
    #[inline]
    fn execute(
        &mut self,
        plans: &[Plan],
        kernel: &Loaded,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<bool, Trouble> {
        let mut issues = [None; 2];
        for (half, plan) in plans.iter().enumerate() {
            issues[half] = Some(self.compute(half, plan, kernel, wave, group)?);
        }
        let mut goes_on = true;
        for ((plan, outputs), issue) in plans.iter().zip(&mut self.outputs).zip(issues.iter_mut().flatten()) {
            if !plan.queues.is_empty() {
                wave.outstanding.issue(plan.queues);
            }
            for sink in &plan.sinks {
                goes_on &= sink.commit(outputs, wave, issue, plan.queues, &mut group.barriers)?;
            }
        }
        Ok(goes_on)
    }

    #[inline]
    fn compute(
        &mut self,
        half: usize,
        plan: &Plan,
        kernel: &Loaded,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<Issue, Trouble> {
        let all = if plan.lanes == Lanes::Scalar { 1 } else { first_lanes(wave.lanes) };
        let mode = plan.floats.map_or(FloatMode::FIXED, |_| FloatMode(wave.scalars[scalars::MODE]));
        let mut issue =
            Issue { lanes: if plan.lanes == Lanes::Active { wave.active } else { all }, all, mode, part: 0 };
        let rounding = plan.floats.map(|format| mode.rounding(format)).unwrap_or_default();
        let floats = Mode { rounding, signalling: mode.has(IEEE), finite_halves: mode.has(FP16_OVERFLOW) };
        let context = Context { target: &kernel.target, mode: floats, wave_size: wave.lanes as u8 };
        let (mut call, outputs) = (plan.call, &mut self.outputs[half]);
        for source in &plan.sources {
            source.fetch(wave, &mut issue, &mut call.starts)?;
        }
        let Some(address) = &plan.address else {
            call.run(&wave.rows, outputs, issue.lanes, context);
            return Ok(issue);
        };
        if self.parts.len() < address.parts {
            self.parts.resize_with(address.parts, Part::default);
        }
        for (number, part) in (0..).zip(&mut self.parts[..address.parts]) {
            let mut locate = address.call;
            issue.part = number;
            for source in &address.sources {
                source.fetch(wave, &mut issue, &mut locate.starts)?;
            }
            locate.run(&wave.rows, &mut part.address, issue.lanes, context);
            part.lanes = address
                .in_range
                .map_or(issue.lanes, |row| lanes_where(&part.address[row], issue.lanes, |word| word != 0));
        }
        let access =
            Access { space: address.space, size: call.bytes() / address.parts, parts: &self.parts[..address.parts] };
        group.perform(&call, access, (&mut wave.rows, outputs), issue.lanes, context).map_err(Trouble::Stop)?;
        Ok(issue)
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
        self.run_wave(wave, group, steps).map_err(|trouble| match trouble {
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
        let spans = op.iter().flat_map(|op| &op.plans).flat_map(|plan| &plan.sinks).filter_map(|sink| sink.span());
        let registers = spans.filter_map(|span| wave.place(span).ok().map(|first| first..first + span.words));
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
            Some(index) => (0..wave.lanes as usize).for_each(|lane| wave.rows[index][lane] = value_of_lane(lane) as u32),
            None if name == PC => (wave.pc, wave.is_waiting) = (value_of_lane(0), false),
            None => return false,
        }
        wave.outstanding.settle();
        true
    }
}
