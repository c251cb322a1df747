//! The rules that tie operands together. The assembler, the typed API and the compiler all reach them by encoding.

use opsmith_core::{Flags, Inst, Operand, Target, Values, View, Violation};
use tinyvec::ArrayVec;

use crate::codes::banks;
use crate::registers;

mod dual;
mod matrix;
mod memory;
mod shared_bits;

pub use dual::*;
pub use matrix::*;
pub use memory::*;
pub use shared_bits::*;

/// The operands that an instruction reads as registers or constants, each with its index.
fn sources(view: View<'_>) -> impl Iterator<Item = (usize, Operand)> {
    let read = view
        .declared()
        .enumerate()
        .filter(|(_, (declared, _))| !declared.role.is_def() && matches!(declared.kind.values, Values::Coded(_)));
    read.map(|(index, (_, operand))| (index, operand))
}

/// What operand `index` sends over the bus from the scalar unit, if anything. Equal results share one transfer.
fn bus_transfer(view: View<'_>, index: usize, target: &Target) -> Option<Operand> {
    let (operand, kind) = (view.operands[index], view.desc.operands[index].kind);
    // An implied register counts among the implicit ones.
    let implied = || view.form.and_then(|form| form.binding.field(index)).is_some_and(|field| field.pieces.is_empty());
    match operand.bank() {
        Some(banks::VGPR | banks::AGPR | banks::NULL | banks::LDS_DIRECT) => None,
        Some(_) => (!implied()).then(|| operand.with_flags(Flags::empty())),
        // There is one literal, but it is sent once for each size that it is read at.
        None => kind.needs_literal(operand, target).then(|| Operand::integer(kind.fixed_width().into())),
    }
}

fn check_bus(inst: &Inst, target: &Target, limit: usize, rule: &'static str) -> Result<(), Violation> {
    // Most instructions have too few operands outside the VGPRs to be worth a closer look.
    let scalar =
        |operand: &&Operand| operand.bank().map_or(**operand != Operand::integer(0), |bank| bank != banks::VGPR);
    if inst.operands().iter().filter(scalar).count() < limit && inst.second().is_none() {
        return Ok(());
    }
    let mut transfers = ArrayVec::<[Operand; 8]>::new();
    let (mut start, mut last) = (0, 0);
    for view in inst.parts() {
        for (index, _) in sources(view) {
            if let Some(transfer) = bus_transfer(view, index, target).filter(|new| !transfers.contains(new)) {
                transfers.try_push(transfer);
                last = start + index;
            }
        }
        start += view.operands.len();
    }
    // No instruction reads more than one scalar register implicitly.
    let implicit = || inst.effects(target).uses.intersects(registers::VCC | registers::M0);
    let broken = transfers.len() > limit || (transfers.len() == limit && implicit());
    if broken { Err(Violation { operand: last, rule }) } else { Ok(()) }
}

/// A vector instruction reads at most two different scalar values.
pub fn constant_bus(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let rule = "the constant bus carries at most two scalar values, counting a literal and an implicit `vcc` or `m0`";
    check_bus(inst, target, 2, rule)
}

/// A 64-bit shift reads at most one.
pub fn narrow_constant_bus(inst: &Inst, target: &Target) -> Result<(), Violation> {
    check_bus(inst, target, 1, "the constant bus carries only one scalar value for a 64-bit shift, counting a literal")
}
