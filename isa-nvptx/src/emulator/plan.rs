//! Plans how one instruction runs.

use std::cell::RefCell;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::Call;
use opsmith_core::pattern::Guard;
use opsmith_core::{Flags, Operand, OperandDesc, OperandType, Registers, Style, View};
use smallvec::SmallVec;

use super::access::Locator;
use super::constants::Constants;
use super::effects::Effect;
use super::meetings::Meeting;
use super::program::{Routine, guard_of};
use super::sinks::{Finish, Part, Sink};
use super::sources::{Fill, Source, elements};
use super::start::Loaded;
use super::warp::FIRST_IMPLICIT;
use crate::semantics::{FloatFormat, Mode, Place, Port, Rounding, Semantics, rectified, saturated};
use crate::text::{Arrangement, arrangement};
use crate::types::DataType;
use crate::{Order, Round, Vector, purposes};

/// The most rows that the results of one instruction take.
pub(super) const OUTPUT_ROWS: usize = 64;

/// The modifiers that are applied here to each float that results, in this order.
type Change = fn(FloatFormat, u64) -> u64;
const FINISHES: [(&str, Change); 3] = [("ftz", FloatFormat::flush), ("sat", saturated), ("relu", rectified)];

/// An instruction, planned.
#[derive(Default)]
pub(super) struct Op {
    /// The row of the predicate, and whether it must be false.
    pub guard: Option<(u32, bool)>,
    /// One run of the semantics for each element of a vector.
    pub runs: Vec<Run>,
    pub locator: Option<Box<Locator>>,
    pub mode: Mode,
    pub finishes: Vec<Finish>,
    pub sinks: Vec<Sink>,
    pub effects: Vec<Effect>,
    pub meeting: Option<Meeting>,
    /// It reads memory in a way that a thread may spin on.
    pub polls: bool,
    /// How many rows of constants it may read.
    pub constants: usize,
    pub gait: Gait,
}

/// Whether an instruction needs no scheduling, as long as the whole warp runs it.
#[derive(Clone, Copy, Default)]
pub(super) enum Gait {
    /// It has no guard, and its results go straight to registers or memory.
    Straight,
    /// It only goes there, in the lanes that its guard lets.
    Jump(u32),
    #[default]
    Careful,
}

pub(super) struct Run {
    pub call: Call,
    pub sources: Vec<Source>,
    /// The first row of its results.
    pub output: usize,
}

/// The function whose registers and labels are meant.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub loaded: &'a Loaded,
    pub routine: &'a Routine,
}

/// The instruction that is being planned.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub scope: Scope<'a>,
    pub view: View<'a>,
    pub semantics: &'static Semantics,
    pub constants: &'a RefCell<Constants>,
}

pub(super) fn unsupported(what: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(what.to_string())
}

/// The last of some modifiers that is a word of `M`.
pub(super) fn last_of<'a, M: OperandType>(given: impl Iterator<Item = (&'a OperandDesc, &'static str)>) -> Option<M> {
    let number = given.filter_map(|(_, word)| M::KIND.style.keywords().iter().position(|own| *own == word)).last()?;
    Some(M::from_operand(Operand::integer(number as i64)))
}

impl Op {
    /// One that cannot be emulated is refused once a lane runs it.
    pub fn new(loaded: &Loaded, pc: u32, constants: &RefCell<Constants>) -> Self {
        let (view, scope) =
            (loaded.program.operation(pc).view(), Scope { loaded, routine: loaded.program.routine_at(pc) });
        let guard = guard_of(view).and_then(|guard| Some((scope.register(guard)?.0, guard.flags.contains(Flags::NEG))));
        let lacking = || {
            let words = view.desc.spelled.map(|spelled| spelled.words.to_string());
            Cause::NoSemantics(format!("{}{}", view.desc.name.as_str(), words.unwrap_or_default()))
        };
        let planned = Semantics::of(view.desc.semantics).ok_or_else(lacking);
        let planned = planned.and_then(|semantics| Planner { scope, view, semantics, constants }.plan());
        Self {
            guard,
            ..planned.unwrap_or_else(|cause| Self { effects: vec![Effect::Refuse(cause)], ..Self::default() })
        }
    }
}

impl Planner<'_> {
    pub fn index(&self, name: &str) -> Option<usize> {
        self.view.desc.operands.iter().position(|declared| declared.name.as_str() == name)
    }

    /// The modifiers that are given, each with its word.
    pub fn modifiers(&self) -> impl Iterator<Item = (&OperandDesc, &'static str)> {
        let given = self.view.declared().filter(|(declared, operand)| *operand != declared.kind.default);
        given.filter_map(|(declared, it)| Some((declared, *declared.kind.style.keywords().get(it.number() as usize)?)))
    }

    /// Those that are left to the machine, since the semantics do not read them.
    fn unread(&self) -> impl Iterator<Item = (&OperandDesc, &'static str)> {
        self.modifiers().filter(|(declared, _)| self.semantics.inputs().all(|(read, _)| read != declared.name.as_str()))
    }

    /// The format of a port's floats, if the modifier with this word applies to them.
    pub fn changes(&self, word: &str, port: Port) -> Option<FloatFormat> {
        let kind = self.unread().find(|(_, given)| *given == word)?.0.kind;
        port.shape
            .float()
            .filter(|&format| format == FloatFormat::F32 || !matches!(kind.follows, Some(Guard::FlushesF32)))
    }

    fn plan(&self) -> Result<Op, Cause> {
        let rounding = match last_of(self.unread()) {
            Some(Round::Zero) => Rounding::Zero,
            Some(Round::Down) => Rounding::Down,
            Some(Round::Up) => Rounding::Up,
            Some(Round::Nearest) | None => Rounding::Nearest,
        };
        let mut op = Op { mode: Mode { rounding, ..Mode::default() }, ..Op::default() };
        let count = last_of::<Vector>(self.unread()).map_or(1, |vector| 2 << vector as usize);
        let size: usize = self.semantics.outputs().iter().map(|port| port.shape.words()).sum();
        if count * size > OUTPUT_ROWS {
            return Err(unsupported("an instruction with so many results"));
        }
        let mut free = 0;
        for index in 0..count {
            let (element, output) = ((count > 1).then_some(index), index * size);
            let (call, sources);
            (call, sources, free) = self.inputs(self.semantics, element, 0)?;
            op.runs.push(Run { call, sources, output });
            self.outputs(&mut op, element, output)?;
        }
        let bytes = op.runs[0].call.bytes();
        op.locator = (bytes > 0).then(|| self.locator(bytes, count, free).map(Box::new)).transpose()?;
        self.check_fields(op.locator.is_some())?;
        op.meeting = self.meeting();
        let stores = self.semantics.outputs().iter().any(|port| port.place == Place::Memory);
        op.polls = bytes > 0 && !op.sinks.is_empty() && (stores || last_of::<Order>(self.modifiers()).is_some());
        self.fold_jump(&mut op);
        let reads_clock =
            op.runs.iter().flat_map(|run| &run.sources).any(|step| matches!(step.fill, Fill::Special(..)));
        op.gait = match (&op.runs[..], &op.effects[..], guard_of(self.view), op.meeting) {
            ([], &[Effect::Jump(None, target)], ..) => Gait::Jump(target),
            ([_, ..], [], None, None) if op.finishes.is_empty() && !reads_clock => Gait::Straight,
            _ => Gait::Careful,
        };
        op.constants = self.constants.borrow().count();
        Ok(op)
    }

    /// The values of an operand that one run of the semantics has, and the type of each.
    pub fn values(
        &self,
        index: usize,
        how: Arrangement,
        ty: DataType,
        element: Option<usize>,
    ) -> (SmallVec<[Operand; 8]>, DataType) {
        let all = elements(self.view.list(index));
        let one = |at: usize| (SmallVec::from_slice(&[all.get(at).or(all.first()).copied().unwrap_or_default()]), ty);
        match (how, element) {
            (Arrangement::Each, Some(element)) => one(element),
            (Arrangement::Each, None) if !all.is_empty() => (all, ty),
            (Arrangement::Parts, _) => {
                let ty = DataType::untyped(ty.bits() / all.len() as u32);
                (all, ty)
            }
            _ => one(0),
        }
    }

    /// The row of an implicit register, if the declaration says that it is read, or written.
    pub fn implicit(&self, register: Registers, is_def: bool) -> Option<u32> {
        let effects = self.view.effects(&self.scope.loaded.program.module.target);
        let declared = if is_def { effects.defs } else { effects.uses };
        declared.contains(register).then(|| FIRST_IMPLICIT + register.0.trailing_zeros())
    }

    fn outputs(&self, op: &mut Op, element: Option<usize>, mut row: usize) -> Result<(), Cause> {
        let mut defs = (0..self.view.desc.operands.len()).filter(|&index| self.view.desc.operands[index].role.is_def());
        for &port in self.semantics.outputs() {
            let (from, rows) = (row as u32, (row, row + port.shape.words()));
            let finish = |&(word, change)| Some(Finish { rows, format: self.changes(word, port)?, change });
            op.finishes.extend(FINISHES.iter().filter_map(finish));
            match port.place {
                Place::Operand => {
                    let def =
                        defs.next().and_then(|index| Some((index, arrangement(self.view.desc.operands[index].kind)?)));
                    let (index, (how, ty)) = def.ok_or_else(|| unsupported("a result without a `#[def]`"))?;
                    let (registers, ty) = self.values(index, how, ty, element);
                    op.sinks.extend(self.scope.sinks(from, port.shape.words() as u32, &registers, ty));
                }
                Place::Implicit(register) => {
                    let defs = self.view.desc.facts.defs;
                    if !defs.conditional.iter().fold(defs.always, |all, (one, _)| all | *one).contains(register) {
                        return Err(undeclared("defs"));
                    }
                    op.sinks.extend(self.implicit(register, true).map(|to| Sink { from, to, part: Part::Whole }));
                }
                Place::Memory => {}
                place => self.effect(place, row, &mut op.effects)?,
            }
            row = rows.1;
        }
        Ok(())
    }

    /// Refuses an operand or a modifier that is given, and that nothing would heed.
    fn check_fields(&self, accesses: bool) -> Result<(), Cause> {
        let address = Semantics::of(self.view.desc.facts.address);
        let read = || self.semantics.inputs().chain(address.into_iter().flat_map(Semantics::inputs));
        let ports = || self.semantics.inputs().map(|(_, port)| port).chain(self.semantics.outputs().iter().copied());
        let is_finish = |word: &&str| {
            FINISHES.iter().any(|finish| finish.0 == *word) && ports().any(|port| self.changes(word, port).is_some())
        };
        let unheeded = self.view.declared().find(|(declared, operand)| {
            let (name, kind) = (declared.name.as_str(), declared.kind);
            let is_heeded = match arrangement(kind) {
                Some((Arrangement::Address, _)) if accesses => true,
                Some((Arrangement::Passed, _)) => true,
                _ => declared.serves(purposes::PASSIVE) || kind.style.keywords().iter().any(is_finish),
            };
            let is_given = *operand != kind.default && !matches!(kind.style, Style::Leading);
            is_given && !declared.role.is_def() && !is_heeded && read().all(|(read, _)| read != name)
        });
        let unheeded = unheeded.filter(|_| !self.semantics.outputs().is_empty());
        unheeded.map_or(Ok(()), |(declared, _)| {
            Err(unsupported(format_args!("`{}` on this instruction", declared.name.as_str())))
        })
    }
}

pub(super) fn undeclared(key: &str) -> Cause {
    unsupported(format_args!("an implicit register that is not among the instruction's `{key}`"))
}
