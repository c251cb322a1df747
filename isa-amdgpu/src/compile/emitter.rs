//! Adds instructions to machine code, and moves operands to where the declarations allow them.

use opsmith_amdgpu_defs::codes::banks::{self, SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::operands::{constant_bits, mask_width};
use opsmith_amdgpu_defs::registers::SCC;
use opsmith_codegen::ir;
use opsmith_codegen::machine::{Code, Item, Label};
use opsmith_core::{
    Bank, Diagnostic, EncodeError, Flags, Inst, Kind, Meaning, Operand, Place, Role, Target, Value, Virtual, Width,
};

/// A constant of 32 bits.
pub(super) fn word(bits: u32) -> Operand {
    constant_bits::<u32>(bits.into())
}

/// `width` of the words of a register or a constant, from word `first` on.
pub(super) fn words(operand: Operand, first: u8, width: u8) -> Operand {
    match operand.value() {
        Value::Virtual(whole) => Value::Virtual(Virtual { offset: whole.offset + first, width, ..whole }).into(),
        Value::Register(whole) => Operand::register(whole.bank, whole.index + u32::from(first), width),
        Value::Integer(bits) if width == 1 => word((bits >> (32 * first.min(1))) as u32),
        _ => operand,
    }
}

/// The low and the high word of 64 bits.
pub(super) fn halves(operand: Operand) -> [Operand; 2] {
    [0, 1].map(|first| words(operand, first, 1))
}

/// The bank whose registers can always be an operand of this kind.
pub(super) fn home_bank(kind: &Kind) -> Bank {
    let is_vector = kind.runs().any(|run| matches!(run.meaning, Meaning::Registers { bank: VGPR, .. }));
    if is_vector { VGPR } else { SGPR }
}

/// What the scalar unit can do with two lane masks.
#[derive(Clone, Copy)]
pub(super) enum MaskOp {
    And,
    /// The lanes of the first that the second lacks.
    Without,
    Or,
    Xor,
    /// The first if SCC is set, or else the second.
    Choose,
}

pub(super) struct Emitter<'a> {
    pub target: &'a Target,
    pub code: Code,
    /// The condition that SCC holds, if any.
    pub scc: Option<ir::Value>,
    /// The first instruction that no move could make legal.
    fault: Option<EncodeError>,
}

impl<'a> Emitter<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, code: Code::default(), scc: None, fault: None }
    }

    /// Fails, pointing at `place`, if an instruction could not be added.
    pub fn check(&self, place: Place) -> Result<(), Diagnostic> {
        self.fault.as_ref().map_or(Ok(()), |error| Err(Diagnostic::new(place, error.to_string())))
    }

    pub fn vgprs<const N: usize>(&mut self) -> [Operand; N] {
        [(); N].map(|()| self.code.register(VGPR, 1))
    }

    /// A new register with a bit for each lane.
    pub fn mask(&mut self) -> Operand {
        self.code.register(SGPR, mask_width(self.target))
    }

    pub fn exec(&self) -> Operand {
        Operand::register(banks::EXEC, 0, mask_width(self.target))
    }

    pub fn vcc(&self) -> Operand {
        Operand::register(banks::VCC, 0, mask_width(self.target))
    }

    pub fn place(&mut self, label: Label) {
        self.scc = None;
        self.code.push(Item::Label(label));
    }

    /// Adds an instruction, after whatever moves it takes for one of its forms to hold the operands.
    pub fn emit(&mut self, inst: impl Into<Inst>) {
        let mut inst = inst.into();
        // Whether a literal is extended to 64 bits with its sign depends on the instruction, so none is used.
        for (index, declared) in inst.desc().operands.iter().enumerate() {
            let operand = inst.operands()[index];
            if matches!(declared.kind.width, Width::Fixed(2)) && declared.kind.needs_literal(operand, self.target) {
                self.rehome(&mut inst, index, SGPR);
            }
        }
        while let Err(error) = inst.choose_form(self.target) {
            let is_movable = |&index: &usize| {
                let (declared, operand) = (&inst.desc().operands[index], inst.operands()[index]);
                let is_value = matches!(operand.value(), Value::Virtual(_) | Value::Integer(_));
                let is_source = declared.role == Role::Use && !declared.kind.is_immediate();
                is_value && is_source && operand.bank() != Some(home_bank(declared.kind))
            };
            let mut suspects = error.operand_index().into_iter().chain(0..inst.desc().operands.len());
            let Some(index) = suspects.find(is_movable) else {
                self.fault.get_or_insert(error);
                return;
            };
            let bank = home_bank(inst.desc().operands[index].kind);
            self.rehome(&mut inst, index, bank);
        }
        // Which forms fit is only settled once the registers have their places.
        inst.set_form(None);
        if self.scc.is_some() && inst.effects(self.target).defs.contains(SCC) {
            self.scc = None;
        }
        self.code.push(Item::Inst(inst.view()));
    }

    fn rehome(&mut self, inst: &mut Inst, index: usize, bank: Bank) {
        let operand = inst.operands()[index];
        let width = match inst.desc().operands[index].kind.width {
            Width::Fixed(width) => width,
            Width::Computed(width) => width(&inst.view().related(index), self.target),
            Width::Scattered(_) => operand.width(),
        };
        let moved = self.moved(operand.with_flags(Flags::empty()), bank, width);
        inst.operands_mut()[index] = moved.with_flags(operand.flags);
    }

    /// A new register of `bank` that holds `from`.
    pub fn moved(&mut self, from: Operand, bank: Bank, width: u8) -> Operand {
        let to = self.code.register(bank, width);
        self.assign(to, from);
        to
    }

    /// `operand`, moved only if it is no VGPR.
    pub fn in_vgpr(&mut self, operand: Operand) -> Operand {
        if operand.bank() == Some(VGPR) { operand } else { self.moved(operand, VGPR, 1) }
    }

    /// Moves a register or a constant into `to`. What goes from a VGPR to an SGPR must be uniform.
    pub fn assign(&mut self, to: Operand, from: Operand) {
        if to.bank() == from.bank() {
            return self.code.push(Item::Copy { to, from });
        }
        move_words(to, from).for_each(|inst| self.emit(inst));
    }

    pub fn combine(&mut self, op: MaskOp, to: Operand, left: Operand, right: Operand) {
        let inst: Inst = match (op, mask_width(self.target)) {
            (MaskOp::And, 1) => SAndB32::new(to, left, right).into(),
            (MaskOp::And, _) => SAndB64::new(to, left, right).into(),
            (MaskOp::Without, 1) => SAndNot1B32::new(to, left, right).into(),
            (MaskOp::Without, _) => SAndNot1B64::new(to, left, right).into(),
            (MaskOp::Or, 1) => SOrB32::new(to, left, right).into(),
            (MaskOp::Or, _) => SOrB64::new(to, left, right).into(),
            (MaskOp::Xor, 1) => SXorB32::new(to, left, right).into(),
            (MaskOp::Xor, _) => SXorB64::new(to, left, right).into(),
            (MaskOp::Choose, 1) => SCselectB32::new(to, left, right).into(),
            (MaskOp::Choose, _) => SCselectB64::new(to, left, right).into(),
        };
        self.emit(inst);
    }

    /// The same, into a new register.
    pub fn combined(&mut self, op: MaskOp, left: Operand, right: Operand) -> Operand {
        let to = self.mask();
        self.combine(op, to, left, right);
        to
    }

    /// Writes the bits of the running lanes into the mask `to`, and leaves its other bits.
    pub fn assign_lanes(&mut self, to: Operand, from: Operand) {
        let running = self.combined(MaskOp::And, from, self.exec());
        self.combine(MaskOp::Without, to, to, self.exec());
        self.combine(MaskOp::Or, to, to, running);
    }
}

/// The instructions that move `from` into `to`, in an order that is right even if the two overlap.
pub(super) fn move_words(to: Operand, from: Operand) -> impl Iterator<Item = Inst> {
    let moves_up =
        matches!((to.value(), from.value()), (Value::Register(to), Value::Register(from)) if to.index > from.index);
    let is_scalar = |operand: Operand| operand.bank().is_some_and(|bank| bank != VGPR);
    let step = if to.width() == 2 && is_scalar(to) && (is_scalar(from) || from == word(0)) { 2 } else { 1 };
    (0..to.width()).step_by(step.into()).map(move |count| {
        let first = if moves_up { to.width() - step - count } else { count };
        match (words(to, first, step), words(from, first, step)) {
            (to, from) if step == 2 => SMovB64::new(to, from).into(),
            (to, from) if !is_scalar(to) => VMovB32::new(to, from).into(),
            (to, from) if from.bank() == Some(VGPR) => VReadfirstlaneB32::new(to, from).into(),
            (to, from) => SMovB32::new(to, from).into(),
        }
    })
}
