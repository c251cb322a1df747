//! Plans how one instruction runs, under the settings that a wave has when it gets there.

use std::cell::Cell;

use opsmith_codegen::CompactSort;
use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::Call;
use opsmith_core::{Classes, Operand, Target, Value, View};

use super::fetch::Fetch;
use super::outstanding::{Queues, Touched};
use super::sinks::Sink;
use super::wave::{FP16_OVERFLOW, Files, FloatMode, IEEE, Settings, Span};
use crate::counters::Flat;
use crate::operands::operand_slot;
use crate::semantics::{INDEXING, Mode, Place, Semantics, Space, Split, bit, field, places};
use crate::{classes, features, purposes, registers};

/// The modifiers that need nothing of the semantics, because they are applied to the operands here.
const APPLIED: &[&str] = &["clamp", "sdwa_clamp", "omod", "op_sel", "op_sel_hi", "neg_lo", "neg_hi", "dpp", "sdwa"];

/// An instruction, or one of a pair.
pub(super) struct Plan {
    pub call: Call,
    pub fetch: Fetch,
    pub sinks: Vec<Sink>,
    pub address: Option<Box<Address>>,
    pub lanes: Lanes,
    pub floats: Mode,
    /// The queues that it joins, and those if it is a flat access of which a lane goes to LDS.
    pub queues: [Queues; 2],
    pub touched: Touched,
    /// Whether M0 decides which registers it means.
    pub heeds_m0: bool,
}

/// Which lanes run an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lanes {
    /// It runs once for the wave.
    Scalar,
    Active,
    All,
}

/// How the address of each part of an access is computed.
pub(super) struct Address {
    pub call: Call,
    pub fetch: Fetch,
    pub space: Space,
    /// How many parts there are, and the bytes of each.
    pub parts: usize,
    pub size: usize,
    /// The row of the result that says which lanes are in range.
    pub in_range: Option<usize>,
}

/// The instruction that is being planned.
pub(super) struct Planner<'a> {
    pub view: View<'a>,
    pub target: &'a Target,
    pub files: Files,
    /// The address of the next instruction.
    pub next: u64,
    pub classes: Classes,
    /// MODE, as far as the instruction obeys it.
    pub mode: FloatMode,
    settings: Settings,
    heeds_m0: Cell<bool>,
    semantics: &'static Semantics,
}

pub(super) fn unsupported(what: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(what.to_string())
}

impl Plan {
    pub fn new(view: View<'_>, target: &Target, files: Files, next: u64, settings: Settings) -> Result<Self, Cause> {
        let lacking = || Cause::NoSemantics(view.desc.mnemonic(target).to_owned());
        let (semantics, classes) = (Semantics::of(view.desc.semantics).ok_or_else(lacking)?, view.classes(target));
        let ports = semantics.outputs().iter().copied().chain(semantics.inputs().map(|(_, port)| port));
        let format = ports.filter_map(|port| port.shape.float()).next();
        let format = format.filter(|_| view.effects(target).uses.intersects(registers::MODE));
        let mode = format.map_or(FloatMode::FIXED, |_| FloatMode(settings.mode));
        let rounding = format.map(|format| mode.rounding(format)).unwrap_or_default();
        let floats = Mode { rounding, signalling: mode.has(IEEE), finite_halves: mode.has(FP16_OVERFLOW) };

        let planner = Planner { view, target, files, next, classes, mode, settings, heeds_m0: false.into(), semantics };
        let (mut call, mut touched) = (Call::new(semantics), Touched::default());
        let (fetch, free) = planner.fetch(&mut call, 0, 0, &mut touched)?;
        let address = (call.bytes() > 0).then(|| planner.address(call.bytes(), free, &mut touched).map(Box::new));
        let address = address.transpose()?;
        planner.check_modifiers(address.as_ref().map(|address| address.call.semantics))?;
        let ignores_mask = semantics.outputs().iter().any(|port| port.place == Place::Own(places::EVERY_LANE));
        let lanes = match classes {
            _ if ignores_mask || classes.intersects(classes::ONE_LANE) => Lanes::All,
            _ if classes.intersects(classes::VALU | classes::VMEM | classes::LDS) => Lanes::Active,
            _ => Lanes::Scalar,
        };
        let queues = [Flat::Global, Flat::Anywhere].map(|flat| Queues::joined(view, target, flat));
        let sinks = planner.sinks(&mut touched)?;
        Ok(Self { call, fetch, sinks, address, lanes, floats, queues, touched, heeds_m0: planner.heeds_m0.get() })
    }
}

impl Planner<'_> {
    pub fn index(&self, name: &str) -> Option<usize> {
        self.view.desc.operands.iter().position(|declared| declared.name.as_str() == name)
    }

    /// The number of a modifier that is left to the machine: the instruction has it, and its semantics do not read it.
    pub fn modifier(&self, name: &str) -> Option<i64> {
        let index = self.index(name).filter(|_| self.semantics.inputs().all(|(read, _)| read != name))?;
        Some(self.view.operands[index].number())
    }

    /// Whether its layout has bits for this operand.
    pub fn encodes(&self, name: &str) -> bool {
        self.view.form.zip(self.index(name)).is_some_and(|(form, index)| form.binding.field(index).is_some())
    }

    /// The registers of an operand, for a port at `place`, if they are stored ones.
    pub fn span(&self, index: usize, operand: Operand, place: Place) -> Result<Option<Span>, Cause> {
        let Value::Register(register) = operand.value() else { return Ok(None) };
        let slot = operand_slot(self.view.desc, index);
        let m0 = || {
            self.heeds_m0.set(true);
            self.settings.m0
        };
        let has_index_mode = self.target.has::<features::gcn3_encoding>() && self.classes.intersects(classes::VALU);
        let moved = match place {
            Place::Own(places::INDEXED) => m0(),
            Place::Own(places::HALF_INDEXED) => field(m0(), if slot == 3 { 16 } else { 0 }, 10),
            _ if self.files.rows(register.bank).is_none() => 0,
            _ if self.target.has::<features::_1024_vgprs>() => 256 * field(self.settings.banks, (2 * slot).into(), 2),
            _ if has_index_mode && self.settings.mode & INDEXING != 0 && bit(m0(), 12 + slot) => m0() & 0xff,
            _ => 0,
        };
        Span::of(register, moved, self.files)
    }

    /// Gives each input of `call` its rows, from `free` on, and returns the first that is left.
    fn fetch(
        &self,
        call: &mut Call,
        mut free: usize,
        size: usize,
        touched: &mut Touched,
    ) -> Result<(Fetch, usize), Cause> {
        let mut fetch = Fetch::default();
        for (start, (name, port)) in call.starts.iter_mut().zip(call.semantics.inputs()) {
            *start = self.source(name, port, size)?.plan(free, &mut fetch, touched) as u32;
            free += port.shape.words();
        }
        if free > Files::LANES { Err(unsupported("an instruction with so many inputs")) } else { Ok((fetch, free)) }
    }

    fn address(&self, bytes: usize, free: usize, touched: &mut Touched) -> Result<Address, Cause> {
        let stated = self.view.desc.facts.address.or_else(|| self.view.form?.layout().facts.address);
        let semantics = Semantics::of(stated).ok_or_else(|| unsupported("an access without an `address`"))?;
        let (first, in_range) =
            (semantics.outputs().first(), semantics.outputs().iter().any(|port| port.place == Place::InRange));
        let Some((Place::Address(space, split), words)) = first.map(|port| (port.place, port.shape.words())) else {
            return Err(unsupported("an `address` that gives none"));
        };
        let parts = match split {
            Split::Whole => 1,
            Split::Halves => 2,
            Split::Words => bytes.div_ceil(4),
        };
        let mut call = Call::new(semantics);
        let (fetch, _) = self.fetch(&mut call, free, bytes / parts, touched)?;
        Ok(Address { call, fetch, space, parts, size: bytes / parts, in_range: in_range.then_some(words) })
    }

    /// Refuses a modifier that is set, and that nothing would heed.
    fn check_modifiers(&self, address: Option<&Semantics>) -> Result<(), Cause> {
        let read = || self.semantics.inputs().chain(address.into_iter().flat_map(Semantics::inputs));
        let unheeded = self.view.declared().find(|(declared, operand)| {
            let (name, kind) = (declared.name.as_str(), declared.kind);
            let is_set = !kind.style.is_positional() && *operand != kind.default;
            is_set
                && !self.semantics.outputs().is_empty()
                && !(declared.serves(purposes::HINT) || APPLIED.contains(&name))
                && read().all(|(read, _)| read != name)
        });
        unheeded.map_or(Ok(()), |(declared, _)| {
            Err(unsupported(format_args!("`{}` on this instruction", declared.name.as_str())))
        })
    }

    fn sinks(&self, touched: &mut Touched) -> Result<Vec<Sink>, Cause> {
        let mut defs = (0..self.view.desc.operands.len()).filter(|&index| self.view.desc.operands[index].role.is_def());
        let (mut sinks, mut row) = (Vec::new(), 0);
        for &port in self.semantics.outputs() {
            if let Some(goal) = self.goal(port, &mut defs)? {
                goal.span().into_iter().for_each(|span| touched.write(span));
                sinks.extend(self.finish(port, row).into_iter().chain(goal.sinks(row)));
            }
            row += port.shape.words();
        }
        sinks.order_by_key(Sink::order);
        Ok(sinks)
    }
}
