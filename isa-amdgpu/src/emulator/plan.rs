//! Plans how one instruction runs.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::Call;
use opsmith_core::{Classes, Operand, Role, Target, Value, View};

use super::outstanding::Queues;
use super::sinks::Sink;
use super::sources::Source;
use super::wave::{Files, Moved, Span};
use crate::semantics::{FloatFormat, Place, Semantics, Space, Split, Stream, places};
use crate::{classes, features, registers};

/// The modifiers that need nothing of the semantics: they are applied to the operands here, or change no result.
const UNDERSTOOD: &[&str] = &[
    "clamp",
    "sdwa_clamp",
    "omod",
    "op_sel",
    "op_sel_hi",
    "neg_lo",
    "neg_hi",
    "dpp",
    "sdwa",
    "cache",
    "nv",
    "wait_exp",
];

/// An instruction, or one of a pair.
pub(super) struct Plan {
    pub call: Call,
    pub sources: Vec<Source>,
    pub sinks: Vec<Sink>,
    pub address: Option<Box<Address>>,
    pub lanes: Lanes,
    /// The format whose rounding mode counts, if it reads MODE.
    pub floats: Option<FloatFormat>,
    pub queues: Queues,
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
    pub sources: Vec<Source>,
    pub space: Space,
    pub parts: usize,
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
    semantics: &'static Semantics,
}

pub(super) fn unsupported(what: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(what.to_string())
}

impl Plan {
    pub fn new(view: View<'_>, target: &Target, files: Files, next: u64) -> Result<Self, Cause> {
        let lacking = || Cause::NoSemantics(view.desc.mnemonic(target).to_owned());
        let (semantics, classes) = (Semantics::of(view.desc.semantics).ok_or_else(lacking)?, view.classes(target));
        let planner = Planner { view, target, files, next, classes, semantics };
        let mut call = Call::new(semantics);
        let (sources, free) = planner.sources(&mut call, 0, 0)?;
        let address = (call.bytes() > 0).then(|| planner.address(call.bytes(), free).map(Box::new)).transpose()?;
        planner.check_modifiers(address.as_ref().map(|address| address.call.semantics))?;
        let ignores_mask = semantics.outputs().iter().any(|port| port.place == Place::Own(places::EVERY_LANE));
        let lanes = match classes {
            _ if ignores_mask || classes.intersects(classes::ONE_LANE) => Lanes::All,
            _ if classes.intersects(classes::VALU | classes::VMEM | classes::LDS) => Lanes::Active,
            _ => Lanes::Scalar,
        };
        let ports = semantics.outputs().iter().copied().chain(semantics.inputs().map(|(_, port)| port));
        let floats = ports.filter_map(|port| port.shape.float()).next();
        let floats = floats.filter(|_| view.effects(target).uses.intersects(registers::MODE));
        let queues = planner.queues(address.as_ref().map(|address| address.space));
        Ok(Self { call, sources, sinks: planner.sinks()?, address, lanes, floats, queues })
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

    /// Which source an operand is, from 0. What is written, or read from there, counts as 3.
    pub fn slot(&self, index: usize) -> u8 {
        let operands = self.view.desc.operands;
        let is_buffer_data = |index: usize| operands[index].name.as_str() == "vdata" && self.index("srsrc").is_some();
        let is_source = |&index: &usize| operands[index].role == Role::Use && !is_buffer_data(index);
        if is_source(&index) { (0..index).filter(is_source).count().min(2) as u8 } else { 3 }
    }

    /// The registers of an operand, for a port at `place`, if they are stored ones.
    pub fn span(&self, index: usize, operand: Operand, place: Place) -> Option<Span> {
        let Value::Register(register) = operand.value() else { return None };
        let (span, slot) = (Span::of(register, self.files)?, self.slot(index));
        let moved = match place {
            Place::Own(places::INDEXED) => Moved::ByM0(0, 32),
            Place::Own(places::HALF_INDEXED) => Moved::ByM0(if slot == 3 { 16 } else { 0 }, 10),
            _ if !span.is_vector() => Moved::Never,
            _ if self.target.has::<features::_1024_vgprs>() => Moved::ByBank(slot),
            _ if self.target.has::<features::gcn3_encoding>() && self.classes.intersects(classes::VALU) => {
                Moved::ByIndexMode(slot)
            }
            _ => Moved::Never,
        };
        Some(Span { moved, ..span })
    }

    /// Gives each input of `call` its rows, from `free` on, and returns the first that is left.
    fn sources(&self, call: &mut Call, mut free: usize, size: usize) -> Result<(Vec<Source>, usize), Cause> {
        let mut sources = Vec::new();
        for (input, (name, port)) in call.semantics.inputs().enumerate() {
            call.starts[input] = free as u32;
            sources.extend(self.source(name, port, (input, free), size)?);
            free += port.shape.words();
        }
        if free > Files::FIRST { Err(unsupported("an instruction with so many inputs")) } else { Ok((sources, free)) }
    }

    fn address(&self, bytes: usize, free: usize) -> Result<Address, Cause> {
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
        let (sources, _) = self.sources(&mut call, free, bytes / parts)?;
        Ok(Address { call, sources, space, parts, in_range: in_range.then_some(words) })
    }

    /// Refuses a modifier that is set, and that nothing would heed.
    fn check_modifiers(&self, address: Option<&Semantics>) -> Result<(), Cause> {
        let read = || self.semantics.inputs().chain(address.into_iter().flat_map(Semantics::inputs));
        let unheeded = self.view.declared().find(|(declared, operand)| {
            let (name, kind) = (declared.name.as_str(), declared.kind);
            let is_set = !kind.style.is_positional() && *operand != kind.default;
            is_set
                && !self.semantics.outputs().is_empty()
                && !UNDERSTOOD.contains(&name)
                && read().all(|(read, _)| read != name)
        });
        unheeded.map_or(Ok(()), |(declared, _)| {
            Err(unsupported(format_args!("`{}` on this instruction", declared.name.as_str())))
        })
    }

    fn sinks(&self) -> Result<Vec<Sink>, Cause> {
        let mut defs = (0..self.view.desc.operands.len()).filter(|&index| self.view.desc.operands[index].role.is_def());
        let (mut sinks, mut row) = (Vec::new(), 0);
        for &port in self.semantics.outputs() {
            sinks.extend(self.sink(port, row, &mut defs)?);
            row += port.shape.words();
        }
        sinks.sort_by_key(Sink::order);
        Ok(sinks)
    }

    fn queues(&self, space: Option<Space>) -> Queues {
        let is_counted = self.semantics.outputs().iter().any(|port| port.place == Place::Own(places::COUNTED));
        let loads = is_counted || self.view.defs().next().is_some() || !self.target.has::<features::gfx10_insts>();
        match self.classes {
            _ if space == Some(Space::Generic) => Queues::flat(loads, self.target),
            classes if classes.intersects(classes::VMEM) && loads => Queues::of(Stream::Loads),
            classes if classes.intersects(classes::LDS) => Queues::of(Stream::Lds),
            classes if classes.intersects(classes::SMEM) => Queues::of(Stream::Scalars),
            _ => Queues::default(),
        }
    }
}
