//! Carries out one planned instruction.

use opsmith_codegen::emulator::machine::{
    Access, Part, Rows, SHARED_WINDOW, Stop, Workgroup, first_lanes, lanes_where,
};
use opsmith_core::Target;

use super::code::Op;
use super::outstanding::{Early, Queues};
use super::plan::{Address, Lanes, Plan};
use super::wave::{Wave, scalars};
use crate::counters::Counts;
use crate::semantics::{Context, Row, Space};

/// The most rows that the results of one instruction take.
const OUTPUT_ROWS: usize = 64;

/// Why an instruction cannot run.
pub(super) enum Trouble {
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

/// Room for what lies between computing and writing.
pub(super) struct Work {
    /// Those of both instructions of a pair.
    outputs: Rows,
    parts: Vec<Part>,
}

impl Work {
    pub fn new() -> Self {
        Self { outputs: Rows::new(2 * OUTPUT_ROWS), parts: Vec::new() }
    }

    /// Returns whether the wave goes on.
    #[inline(always)]
    pub fn execute(
        &mut self,
        op: &Op,
        target: &Target,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<bool, Trouble> {
        // Each call with a constant gets a copy of the steps, without those that its lanes do not need.
        match (op.plain, &op.plans[..]) {
            (Some(Lanes::Scalar), [plan]) => {
                return plan.run_plain(Lanes::Scalar, &mut self.outputs, target, wave, group);
            }
            (Some(Lanes::Active), [plan]) => {
                return plan.run_plain(Lanes::Active, &mut self.outputs, target, wave, group);
            }
            _ if op.awaited != Counts::NONE => wave.outstanding.wait(op.awaited),
            _ => {}
        }
        if op.plans.is_empty() {
            return Ok(true);
        }
        // Both of a pair read their sources before either writes.
        let (mut writing, halves) = ([0; 2], self.outputs.as_chunks_mut::<OUTPUT_ROWS>().0);
        for ((plan, outputs), writing) in op.plans.iter().zip(&mut *halves).zip(&mut writing) {
            let (mut queues, context) = (plan.queues[0], plan.context(target, wave));
            let (lanes, all) = plan.prepare(plan.lanes, queues, wave)?;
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
            if !plan.queues[1].is_empty() {
                wave.outstanding.issue(queues, plan.queues[1], &plan.touched, wave.current);
            }
            *writing = lanes;
        }
        let mut goes_on = true;
        for ((plan, outputs), writing) in op.plans.iter().zip(halves).zip(writing) {
            goes_on &= plan.commit(outputs, writing, wave, group)?;
        }
        Ok(goes_on)
    }
}

impl Plan {
    #[inline(always)]
    fn context<'a>(&self, target: &'a Target, wave: &Wave) -> Context<'a> {
        Context { target, mode: self.floats, wave_size: wave.lanes as u8 }
    }

    /// Fetches the inputs. Returns the lanes that write results, and all that have inputs.
    #[inline(always)]
    fn prepare(&self, lanes: Lanes, queues: Queues, wave: &mut Wave) -> Result<(u64, u64), Trouble> {
        wave.outstanding.check(&self.touched, queues)?;
        let all = if lanes == Lanes::Scalar { 1 } else { first_lanes(wave.lanes) };
        let served = self.fetch.run(wave, all);
        let writing = match lanes {
            Lanes::Active => served & wave.active,
            Lanes::Scalar | Lanes::All => all,
        };
        Ok((writing, all))
    }

    #[inline(always)]
    fn commit(
        &self,
        outputs: &mut [Row],
        mut writing: u64,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<bool, Trouble> {
        let mut goes_on = true;
        for sink in &self.sinks {
            goes_on &= sink.commit(outputs, wave, &mut writing, &mut group.barriers)?;
        }
        Ok(goes_on)
    }

    #[inline(always)]
    fn run_plain(
        &self,
        lanes: Lanes,
        outputs: &mut [Row],
        target: &Target,
        wave: &mut Wave,
        group: &mut Workgroup<'_>,
    ) -> Result<bool, Trouble> {
        let (writing, _) = self.prepare(lanes, Queues::default(), wave)?;
        self.call.run(&wave.rows, outputs, writing, self.context(target, wave));
        self.commit(outputs, writing, wave, group)
    }
}

/// Whether a lane of a flat access goes to LDS.
#[inline(always)]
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
