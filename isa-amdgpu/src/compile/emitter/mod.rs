//! Adds instructions to machine code, and moves operands to where the declarations allow them.

mod moves;
mod shapes;

use opsmith_amdgpu_defs::classes::{LDS, MATRIX, VALU, VMEM};
use opsmith_amdgpu_defs::codes::banks::{self, AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::counters::{Counter, Counts, Flat, Queues};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{self, Type};
use opsmith_codegen::machine::{Code, Item, Label, Life};
use opsmith_core::{
    Bank, Diagnostic, EncodeError, Flags, Inst, Kind, Operand, Place, Role, Target, Value, Virtual, Width,
};

pub(super) use self::moves::move_words;
use self::shapes::{Shape, Shapes};
use super::equivalents::Equivalents;
use super::registers::max_alignment;

pub(super) const ALL_LANES: Operand = Operand::integer(-1);
pub(super) const ZERO: Operand = Operand::integer(0);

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
    if kind.holds_bank(VGPR) { VGPR } else { SGPR }
}

/// The position of the field with this name.
pub(super) fn field(inst: &Inst, name: &str) -> Option<usize> {
    inst.desc().operands.iter().position(|declared| declared.name.as_str() == name)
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
    /// Whether M0 lets accesses reach all of LDS.
    pub is_lds_open: bool,
    /// The counters that an access may have raised since the memory model last waited, and since the start.
    pub raised: [Counts; 2],
    /// Registers that were lately given the sum of an operand and a constant, and the item that last used each.
    moves: Vec<([Operand; 2], Operand, usize)>,
    /// The first instruction that no move could make legal.
    fault: Option<EncodeError>,
    shapes: Shapes,
    pub equivalents: Equivalents,
}

impl<'a> Emitter<'a> {
    pub fn new(target: &'a Target, code: Code) -> Self {
        let (scc, is_lds_open, moves, fault, equivalents) = Default::default();
        Self {
            target,
            code,
            scc,
            is_lds_open,
            raised: [Counts::NONE; 2],
            moves,
            fault,
            shapes: Shapes::new(),
            equivalents,
        }
    }

    /// Fails, pointing at `place`, if an instruction could not be added.
    #[inline]
    pub fn check(&self, place: Place) -> Result<(), Diagnostic> {
        self.fault.as_ref().map_or(Ok(()), |error| Err(Diagnostic::new(place, error.to_string())))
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

    pub fn gathering_mask(&mut self) -> Operand {
        self.code.register_with(SGPR, mask_width(self.target), Life::Gathering)
    }

    /// Where a mask goes that nothing reads. Only VCC lets the older processors take a short encoding.
    pub fn discarded_mask(&self) -> Operand {
        if self.target.has::<condition!(gfx10..)>() { S::NULL.into() } else { self.vcc() }
    }

    pub fn place(&mut self, label: Label) {
        self.forget();
        self.code.push(Item::Label(label));
    }

    /// Relies no longer on what registers were left with.
    pub fn forget(&mut self) {
        (self.scc, self.is_lds_open) = (None, false);
        self.moves.clear();
        self.raised[0] = self.raised[1];
    }

    /// Adds an instruction, after whatever moves it takes for one of its forms to hold the operands.
    pub fn emit(&mut self, inst: impl Into<Inst>) {
        self.add(&mut inst.into());
    }

    pub fn add(&mut self, inst: &mut Inst) {
        self.admit(inst);
        self.code.push(Item::Inst(inst.view()));
    }

    /// Adds what must come before `inst`, and notes what it changes.
    #[inline]
    pub fn admit(&mut self, inst: &mut Inst) {
        let classes = inst.view().classes(self.target);
        self.prepare(inst, classes.intersects(MATRIX));
        if !self.shapes.contains(Shape::of(inst.view())) {
            self.fit(inst, classes.intersects(VALU));
        }
        if classes.intersects(VALU) && inst.operands().get(3).is_some_and(|addend| addend.bank() == Some(VGPR)) {
            let equivalents = self.equivalents.of(inst.desc(), self.target);
            if let Some(tied) = equivalents.iter().find_map(|equivalent| equivalent.tied()) {
                self.code.prefer_together(inst.operands()[0], inst.operands()[tied]);
            }
        }
        // Which forms fit is only settled once the registers have their places.
        inst.set_form(None);
        if classes.intersects(LDS)
            && !self.is_lds_open
            && inst.view().implicit_uses(self.target).contains(registers::M0)
        {
            self.emit(SMovB32::new(S::M0, ALL_LANES));
            self.is_lds_open = true;
        }
        if classes.intersects(LDS | VMEM) {
            let counters = Queues::joined(inst.view(), self.target, Flat::Anywhere).iter().map(|queue| queue.counter());
            let own =
                counters.fold(Counts::NONE.until(Counter::Translation, 0), |counts, counter| counts.until(counter, 0));
            self.raised = self.raised.map(|raised| raised.and(own));
        }
        if self.scc.is_some() && !classes.intersects(VALU) && inst.effects(self.target).defs.contains(registers::SCC) {
            self.scc = None;
        }
    }

    /// Moves operands until a form holds them.
    fn fit(&mut self, inst: &mut Inst, is_vector: bool) {
        while let Err(error) = inst.choose_form(self.target) {
            let mut other = Inst::default();
            let mut equivalents = self.equivalents.of(inst.desc(), self.target).iter();
            if equivalents.any(|it| it.rewrite(inst.view(), &mut other) && other.choose_form(self.target).is_ok()) {
                *inst = other;
                break;
            }
            let is_movable = |&index: &usize| {
                let (declared, operand) = (&inst.desc().operands[index], inst.operands()[index]);
                let is_value = matches!(operand.value(), Value::Virtual(_) | Value::Integer(_))
                    || operand.bank() == Some(banks::TTMP);
                let is_source = declared.role == Role::Use && !declared.kind.is_immediate();
                is_value && is_source && operand.bank() != Some(home_bank(declared.kind))
            };
            let is_literal =
                |&index: &usize| inst.desc().operands[index].kind.needs_literal(inst.operands()[index], self.target);
            let is_costly = |index: &usize| inst.operands()[*index].bank().is_some() || is_literal(index);
            let movable = (0..inst.desc().operands.len()).filter(is_movable);
            let blamed = error.operand_index().filter(is_movable);
            let Some(index) = blamed.or_else(|| movable.clone().find(is_costly)).or_else(|| movable.clone().next())
            else {
                self.fault.get_or_insert(error);
                return;
            };
            // A scalar register is cheaper to fill, and can be read where no other is.
            let reads_scalar = inst
                .view()
                .declared()
                .any(|(declared, operand)| !declared.role.is_def() && operand.bank().is_some_and(|bank| bank != VGPR));
            let is_scalar = is_vector && is_literal(&index) && !reads_scalar;
            self.rehome(inst, index, if is_scalar { SGPR } else { home_bank(inst.desc().operands[index].kind) });
        }
        self.shapes.insert(Shape::of(inst.view()));
    }

    /// Makes the moves that no failure to encode would ask for.
    fn prepare(&mut self, inst: &mut Inst, is_matrix: bool) {
        let desc = inst.desc();
        if let Some([first, second]) = desc.commutes.map(|pair| pair.map(usize::from))
            && inst.form().is_none()
            && inst.operands()[second].bank() != Some(VGPR)
            && inst.operands()[first].bank() == Some(VGPR)
        {
            inst.operands_mut().swap(first, second);
        }
        for (index, declared) in
            desc.operands.iter().enumerate().filter(|(_, it)| !it.role.is_def() && !it.kind.is_immediate())
        {
            let (operand, first) = (inst.operands()[index], inst.operands()[0]);
            // A product of matrices may add to its own result, and to nothing else that overlaps it.
            let is_sum = is_matrix
                && declared.serves(purposes::SUM)
                && (operand.width() == first.width() || first.bank() == Some(AGPR));
            let tied = if let Role::Tied(def) = declared.role {
                Some(inst.operands()[usize::from(def)])
            } else {
                is_sum.then_some(first)
            };
            match (tied, operand.value()) {
                (Some(def), value) if value != def.value() => {
                    self.assign(def, operand.with_flags(Flags::empty()));
                    inst.operands_mut()[index] = def.with_flags(operand.flags);
                }
                (None, Value::Virtual(Virtual { bank, offset, width, .. })) => {
                    let alignment = u32::from(width).next_power_of_two().min(max_alignment(bank, self.target));
                    if !u32::from(offset).is_multiple_of(alignment) {
                        self.rehome(inst, index, bank);
                    }
                }
                (None, Value::Integer(bits)) if bits != 0 => {
                    // How a constant fills two halves or two words depends on the instruction and the processor.
                    let is_wide = matches!(declared.kind.width, Width::Fixed(2))
                        && (declared.kind.types != [Type::F64] || bits as u32 != 0);
                    let is_packed = is_matrix || declared.kind.types.first().is_some_and(|ty| ty.is_vector());
                    if is_packed || (is_wide && declared.kind.needs_literal(operand, self.target)) {
                        self.rehome(
                            inst,
                            index,
                            if is_matrix || !declared.kind.holds_bank(SGPR) { VGPR } else { SGPR },
                        );
                    }
                }
                _ => {}
            }
        }
        inst.set_form(None);
    }

    fn rehome(&mut self, inst: &mut Inst, index: usize, bank: Bank) {
        let operand = inst.operands()[index];
        let width = match inst.desc().operands[index].kind.width {
            _ if operand.width() > 0 => operand.width(),
            Width::Computed(width) => width(&inst.view().related(index), self.target),
            _ => inst.desc().operands[index].kind.fixed_width(),
        };
        inst.operands_mut()[index] =
            self.copy_of(operand.with_flags(Flags::empty()), bank, width).with_flags(operand.flags);
    }
}
