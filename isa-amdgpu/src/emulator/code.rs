//! A kernel's instructions, each planned when a wave first gets to it.

use std::cell::RefCell;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::Stop;
use opsmith_core::Decoder;

use super::plan::{Lanes, Plan};
use super::start::Loaded;
use super::wave::{Settings, Wave};
use crate::classes;
use crate::counters::Counts;

/// A matrix product counts as so many steps, so that the limit also ends a loop of those in good time.
const PRODUCT_STEPS: u64 = 1000;

/// An instruction or a pair, planned.
pub(super) struct Op {
    pub size: u64,
    pub steps: u64,
    /// What it was planned for, and which bits of M0 count there.
    settings: Settings,
    heeded: u32,
    pub awaited: Counts,
    /// There are none for an instruction that computes nothing.
    pub plans: Vec<Plan>,
    /// The lanes of its plan, if there is just one and it is plain arithmetic.
    pub plain: Option<Lanes>,
}

pub(super) struct Code {
    decoder: RefCell<Decoder>,
    /// One for each word.
    ops: Vec<Option<Box<Op>>>,
}

fn word(kernel: &Loaded, address: u64) -> usize {
    address.wrapping_sub(kernel.code.0).rotate_right(2) as usize
}

impl Code {
    pub fn new(kernel: &Loaded) -> Self {
        let ops = std::iter::repeat_with(|| None).take(kernel.code.1.len() / 4).collect();
        Self { decoder: Decoder::new(kernel.isa, &kernel.target).into(), ops }
    }

    /// The op at the wave's `pc`, which becomes its current one.
    #[inline(always)]
    pub fn op(&mut self, kernel: &Loaded, wave: &mut Wave) -> Result<&Op, Stop> {
        // A jump to nowhere is the fault of the instruction that jumped.
        let nowhere = || Cause::Illegal(format!("the program goes on at {:#x}, where there is no code", wave.pc));
        let slot = self.ops.get_mut(word(kernel, wave.pc)).ok_or_else(nowhere)?;
        wave.current = wave.pc;
        if slot.as_ref().is_some_and(|op| op.settings != wave.settings(op.heeded)) {
            *slot = None;
        }
        match slot {
            Some(op) => Ok(op),
            None => Ok(slot.insert(Op::new(self.decoder.get_mut(), kernel, wave)?)),
        }
    }

    pub fn planned(&self, kernel: &Loaded, address: u64) -> Option<&Op> {
        self.ops.get(word(kernel, address))?.as_deref()
    }

    /// An instruction's address in the code object, and its text.
    pub fn describe(&self, kernel: &Loaded, address: u64) -> String {
        let Loaded { target, code: (start, code), base, .. } = kernel;
        let bytes = code.get(address.wrapping_sub(*start) as usize..).unwrap_or_default();
        let mut decoder = self.decoder.borrow_mut();
        let text = decoder.decode(bytes).map(|(inst, _)| format!(" `{}`", inst.to_text(target)));
        format!("{:#x}{}", address.wrapping_sub(*base), text.unwrap_or_default())
    }
}

impl Op {
    #[cold]
    fn new(decoder: &mut Decoder, kernel: &Loaded, wave: &Wave) -> Result<Box<Self>, Stop> {
        let (target, decoded) = (&kernel.target, decoder.decode(&kernel.code.1[4 * word(kernel, wave.pc)..]));
        let (inst, size) = decoded.map_err(|error| Cause::Illegal(error.to_string()))?;
        let (size, settings) = (size as u64, wave.settings(u32::MAX));
        let plans = inst.parts().map(|view| Plan::new(view, target, kernel.files, wave.pc + size, settings));
        let mut plans = plans.collect::<Result<Vec<_>, _>>()?;
        plans.retain(|plan| !plan.call.semantics.outputs().is_empty() || !plan.queues[1].is_empty());
        let heeded = if plans.iter().any(|plan| plan.heeds_m0) { u32::MAX } else { 0 };
        let steps = if inst.view().classes(target).contains(classes::MATRIX) { PRODUCT_STEPS } else { 1 };
        let awaited = Counts::awaited(inst.view(), target);
        let plain = match &plans[..] {
            [plan] if plan.address.is_none() && plan.queues[1].is_empty() && awaited == Counts::NONE => {
                Some(plan.lanes)
            }
            _ => None,
        };
        Ok(Box::new(Self { size, steps, settings: wave.settings(heeded), heeded, awaited, plans, plain }))
    }
}
