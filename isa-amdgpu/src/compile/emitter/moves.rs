//! Moves between registers of any banks, and arithmetic on lane masks.

use opsmith_amdgpu_defs::codes::banks::{AGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Item, as_virtual};
use opsmith_core::{Bank, Inst, Operand, Target, Value};

use super::{ALL_LANES, Emitter, MaskOp, ZERO, words};

/// For how many items a register into which something was moved serves for that again.
const MOVE_REACH: usize = 48;

impl MaskOp {
    pub fn inst(self, to: Operand, left: Operand, right: Operand, target: &Target) -> Inst {
        match (self, mask_width(target)) {
            (Self::And, 1) => SAndB32::new(to, left, right).into(),
            (Self::And, _) => SAndB64::new(to, left, right).into(),
            (Self::Without, 1) => SAndNot1B32::new(to, left, right).into(),
            (Self::Without, _) => SAndNot1B64::new(to, left, right).into(),
            (Self::Or, 1) => SOrB32::new(to, left, right).into(),
            (Self::Or, _) => SOrB64::new(to, left, right).into(),
            (Self::Xor, 1) => SXorB32::new(to, left, right).into(),
            (Self::Xor, _) => SXorB64::new(to, left, right).into(),
            (Self::Choose, 1) => SCselectB32::new(to, left, right).into(),
            (Self::Choose, _) => SCselectB64::new(to, left, right).into(),
        }
    }
}

impl Emitter<'_> {
    /// A register of `bank` that holds `from`, and that must not be written.
    pub fn copy_of(&mut self, from: Operand, bank: Bank, width: u8) -> Operand {
        self.recall([from, ZERO], bank, width).unwrap_or_else(|| {
            let to = self.moved(from, bank, width);
            self.remember([from, ZERO], to);
            to
        })
    }

    pub fn recall(&mut self, sum: [Operand; 2], bank: Bank, width: u8) -> Option<Operand> {
        let now = self.code.items().len();
        self.moves.retain(|&(.., used)| now - used < MOVE_REACH);
        let known =
            self.moves.iter_mut().find(|(own, to, _)| (*own, to.bank(), to.width()) == (sum, Some(bank), width))?;
        known.2 = now;
        Some(known.1)
    }

    pub fn remember(&mut self, sum: [Operand; 2], to: Operand) {
        let is_lasting = as_virtual(sum[0]).is_some() || sum[0].bank().is_none();
        self.moves.extend(is_lasting.then_some((sum, to, self.code.items().len())));
    }

    /// A new register of `bank` that holds `from`.
    pub fn moved(&mut self, from: Operand, bank: Bank, width: u8) -> Operand {
        let to = self.code.register(bank, width);
        self.assign(to, from);
        to
    }

    /// `operand`, moved only if it is no VGPR.
    pub fn in_vgpr(&mut self, operand: Operand, width: u8) -> Operand {
        if operand.bank() == Some(VGPR) { operand } else { self.copy_of(operand, VGPR, width) }
    }

    /// Moves a register or a constant into `to`. What goes from a VGPR to an SGPR must be uniform.
    pub fn assign(&mut self, to: Operand, mut from: Operand) {
        if to.bank() == from.bank() {
            return self.code.push(Item::Copy { to, from });
        } else if (to.bank() == Some(AGPR) && from != ZERO || from.bank() == Some(AGPR))
            && ![to.bank(), from.bank()].contains(&Some(VGPR))
        {
            from = self.moved(from, VGPR, to.width());
        }
        move_words(to, from, self.target).for_each(|inst| self.code.push(Item::Inst(inst.view())));
    }

    pub fn combine(&mut self, op: MaskOp, to: Operand, left: Operand, right: Operand) {
        self.emit(op.inst(to, left, right, self.target));
    }

    /// The same, into a new register.
    pub fn combined(&mut self, op: MaskOp, left: Operand, right: Operand) -> Operand {
        let to = self.mask();
        self.combine(op, to, left, right);
        to
    }

    /// Writes the bits of the running lanes into the mask `to`, and leaves its other bits.
    pub fn assign_lanes(&mut self, to: Operand, from: Operand) {
        let running = if from == ALL_LANES { self.exec() } else { self.combined(MaskOp::And, from, self.exec()) };
        if from != ALL_LANES {
            self.combine(MaskOp::Without, to, to, self.exec());
        }
        if from != ZERO {
            self.combine(MaskOp::Or, to, to, running);
        }
    }
}

/// The instructions that move `from` into `to`, in an order that is right even if the two overlap.
pub fn move_words(to: Operand, from: Operand, target: &Target) -> impl Iterator<Item = Inst> + use<> {
    let first_word = |operand: Operand| match operand.value() {
        Value::Register(register) => register.index,
        Value::Virtual(register) => register.offset.into(),
        _ => 0,
    };
    let moves_up = to.bank() == from.bank() && first_word(to) > first_word(from);
    let is_scalar = |operand: Operand| operand.bank().is_some_and(|bank| bank != VGPR && bank != AGPR);
    let is_even = (u32::from(to.width()) | first_word(to) | first_word(from)).is_multiple_of(2);
    let is_small = from == ZERO || from == ALL_LANES;
    let has_pairs = match to.bank() {
        Some(VGPR) => from.bank() != Some(AGPR) && target.has::<condition!(any(gfx940_insts, gfx1250_insts))>(),
        _ => is_scalar(to) && from.bank() != Some(VGPR),
    };
    let step = if is_even && has_pairs && (from.bank().is_some() || is_small) { 2 } else { 1 };
    (0..to.width()).step_by(step.into()).map(move |count| {
        let first = if moves_up { to.width() - step - count } else { count };
        let (to, from) = (words(to, first, step), words(from, first, step));
        match (to.bank(), from.bank()) {
            (Some(AGPR), Some(AGPR)) => VAccvgprMovB32::new(to, from).into(),
            (Some(AGPR), _) => VAccvgprWriteB32::new(to, from).into(),
            (_, Some(AGPR)) => VAccvgprReadB32::new(to, from).into(),
            (Some(VGPR), _) if step == 2 => VMovB64::new(to, from).into(),
            (Some(VGPR), _) => VMovB32::new(to, from).into(),
            (_, Some(VGPR)) => VReadfirstlaneB32::new(to, from).into(),
            _ if step == 2 => SMovB64::new(to, from).into(),
            _ => SMovB32::new(to, from).into(),
        }
    })
}
