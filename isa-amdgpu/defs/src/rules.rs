//! The rules that tie operands together. The assembler, the typed API and the compiler all reach them by encoding.

use opsmith_core::{Flags, Inst, Name, Operand, OperandDesc, Registers, Target, Values, View, Violation};
use tinyvec::ArrayVec;

use crate::codes::banks;
use crate::operands::Format;
use crate::{features, purposes, registers};

mod dual;
mod matrix;
mod memory;
mod shared_bits;

pub use dual::*;
pub use matrix::*;
pub use memory::*;
pub use shared_bits::*;

fn is_source(declared: &OperandDesc) -> bool {
    !declared.role.is_def() && matches!(declared.kind.values, Values::Coded(_))
}

/// The operands that an instruction reads as registers or constants, each with its index.
fn sources(view: View<'_>) -> impl Iterator<Item = (usize, Operand)> {
    let read = view.declared().enumerate().filter(|(_, (declared, _))| is_source(declared));
    read.map(|(index, (_, operand))| (index, operand))
}

/// What operand `index` sends over the bus from the scalar unit, if anything. Equal results share one transfer.
fn bus_transfer(view: View<'_>, index: usize, target: &Target) -> Option<Operand> {
    let (operand, kind) = (view.operands[index], view.desc.operands[index].kind);
    // An implied register counts among the implicit ones.
    let implied = || view.form.and_then(|form| form.binding.field(index)).is_some_and(|field| field.pieces.is_empty());
    match operand.bank() {
        Some(banks::VGPR | banks::AGPR | banks::NULL | banks::LDS_DIRECT) => None,
        // The lane to access goes over a path of its own, if it is in M0.
        Some(banks::M0) if view.desc.operands[index].serves(purposes::LANE) => None,
        Some(_) => (!implied()).then(|| operand.with_flags(Flags::empty())),
        // There is one literal, but it is sent once for each size that it is read at.
        None => kind.needs_literal(operand, target).then(|| Operand::integer(kind.fixed_width().into())),
    }
}

fn check_bus(inst: &Inst, target: &Target, limit: usize, rule: &'static str) -> Result<(), Violation> {
    // Most instructions have too few operands outside the VGPRs to be worth a closer look.
    let outside = inst.view().declared().filter(|(_, operand)| operand.bank() != Some(banks::VGPR));
    if inst.second().is_none() && outside.filter(|(declared, _)| is_source(declared)).nth(limit - 1).is_none() {
        return Ok(());
    }
    count_transfers(inst, target, limit, rule)
}

#[inline(never)]
fn count_transfers(inst: &Inst, target: &Target, limit: usize, rule: &'static str) -> Result<(), Violation> {
    let mut transfers = ArrayVec::<[Operand; 3]>::new();
    let mut last = 0;
    let mut add = |view: View<'_>, start: usize| {
        for (index, _) in sources(view).filter(|(_, source)| source.bank() != Some(banks::VGPR)) {
            if let Some(transfer) = bus_transfer(view, index, target).filter(|new| !transfers.contains(new)) {
                transfers.try_push(transfer);
                last = start + index;
            }
        }
    };
    add(inst.view(), 0);
    inst.second().inspect(|&second| add(second, inst.view().operands.len()));
    // No instruction reads more than one scalar register implicitly.
    let implicit = || {
        let uses = inst.view().implicit_uses(target)
            | inst.second().map_or(Registers::NONE, |second| second.implicit_uses(target));
        let named = |bank, width| transfers.iter().any(|sent| sent.bank() == Some(bank) && sent.width() == width);
        (uses.contains(registers::VCC) && !named(banks::VCC, 2))
            || (uses.contains(registers::M0) && !named(banks::M0, 1))
    };
    let broken = transfers.len() > limit || (transfers.len() == limit && implicit());
    if broken { Err(Violation { operand: last, rule }) } else { Ok(()) }
}

/// A vector instruction reads at most one scalar value, and from gfx10 on two.
pub fn constant_bus(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let (limit, rule) = if target.has::<features::gfx10_insts>() {
        (2, "the constant bus carries at most two scalar values, counting a literal and an implicit `vcc` or `m0`")
    } else {
        (1, "the constant bus carries only one scalar value, counting a literal and an implicit `vcc` or `m0`")
    };
    check_bus(inst, target, limit, rule)
}

/// Fails at the first source that is `wrong`, which gets its place among the sources.
#[inline]
fn forbid(inst: &Inst, rule: &'static str, wrong: impl Fn(usize, Operand) -> bool) -> Result<(), Violation> {
    let found = sources(inst.view()).enumerate().find(|(place, (_, operand))| wrong(*place, *operand));
    found.map_or(Ok(()), |(_, (operand, _))| Err(Violation { operand, rule }))
}

/// A word of LDS can only be the first source.
pub fn lds_direct(inst: &Inst, _: &Target) -> Result<(), Violation> {
    if inst.operands().iter().all(|operand| operand.bank() != Some(banks::LDS_DIRECT)) {
        return Ok(());
    }
    forbid(inst, "only the first source can be `lds_direct`", |place, source| {
        place > 0 && source.bank() == Some(banks::LDS_DIRECT)
    })
}

/// It cannot be a source at all where the hardware swaps the sources, or selects a part of them.
pub fn no_lds_direct(inst: &Inst, _: &Target) -> Result<(), Violation> {
    forbid(inst, "this instruction cannot read `lds_direct`", |_, source| source.bank() == Some(banks::LDS_DIRECT))
}

/// The long form has a sign for an integer source only beside those of float sources.
pub fn long_form(inst: &Inst, target: &Target) -> Result<(), Violation> {
    if !inst
        .operands()
        .iter()
        .any(|operand| operand.flags.contains(Flags::SEXT) || operand.bank() == Some(banks::LDS_DIRECT))
    {
        return Ok(());
    }
    let has_signs = inst.desc().operands.iter().any(|declared| declared.kind.flags.contains(Flags::NEG));
    forbid(inst, "on this instruction, `sext` needs SDWA", |_, source| {
        source.flags.contains(Flags::SEXT) && !has_signs
    })?;
    lds_direct(inst, target)
}

/// With DPP, the second source is a VGPR before gfx1150.
pub fn second_in_vgpr(inst: &Inst, _: &Target) -> Result<(), Violation> {
    forbid(inst, "with DPP, the second source must be a VGPR", |place, source| {
        place == 1 && source.bank() != Some(banks::VGPR)
    })
}

/// Multiplying a mix of types keeps that limit on every processor.
pub fn dpp_factors_in_vgprs(inst: &Inst, target: &Target) -> Result<(), Violation> {
    if inst.view().gives(purposes::OTHER_LANE) { second_in_vgpr(inst, target) } else { Ok(()) }
}

/// The dot products of 8-bit floats have it for the sum too.
pub fn dpp_sources_in_vgprs(inst: &Inst, _: &Target) -> Result<(), Violation> {
    forbid(inst, "with DPP, every source of this instruction must be a VGPR", |_, source| {
        source.bank() != Some(banks::VGPR) && inst.view().gives(purposes::OTHER_LANE)
    })
}

/// On gfx125x an inline bf16 lies in the upper half, where an instruction with one source does not look.
pub fn no_inline_brain(inst: &Inst, target: &Target) -> Result<(), Violation> {
    if !target.has::<features::gfx1250_insts>() {
        return Ok(());
    }
    let kind = inst.desc().operands[1].kind;
    let rule = "this instruction reads the wrong half of an inline bf16; write `lit(..)`, or select the upper half with `op_sel`";
    forbid(inst, rule, |_, source| {
        let is_float = Format::Brain.float_name(source.number()).is_some();
        is_float && !source.flags.contains(Flags::HIGH) && !kind.needs_literal(source, target)
    })
}

/// A 64-bit shift reads at most one scalar value.
pub fn narrow_constant_bus(inst: &Inst, target: &Target) -> Result<(), Violation> {
    check_bus(inst, target, 1, "the constant bus carries only one scalar value for a 64-bit shift, counting a literal")
}

/// Fails at the field `name` if it is `wrong`.
fn forbid_field(
    inst: &Inst,
    name: &Name,
    rule: &'static str,
    wrong: impl Fn(Operand) -> bool,
) -> Result<(), Violation> {
    let found = inst.view().find(name).filter(|(_, value)| wrong(*value));
    found.map_or(Ok(()), |(operand, _)| Err(Violation { operand, rule }))
}

/// The lane mask of the result cannot be left out, unless it is only EXEC that is written.
pub fn named_mask(inst: &Inst, target: &Target) -> Result<(), Violation> {
    forbid_field(inst, &const { Name::new("sdst") }, "here the lane mask cannot be left out", |mask| {
        mask == Operand::ABSENT && !inst.desc().operands.iter().any(|declared| declared.is_dropped(target))
    })
}

/// Before gfx10, only the SDWA form of the instruction saturates.
pub fn clamp_needs_sdwa(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let has_sdwa = || inst.form().is_none_or(|form| form.has_suffix("_sdwa"));
    forbid_field(inst, &const { Name::new("clamp") }, "on this instruction, `clamp` needs SDWA", |clamp| {
        clamp.number() != 0 && !target.has::<features::gfx10_insts>() && !has_sdwa()
    })
}

/// On gfx1250 a scalar source of packed f32 arithmetic delivers only its first register.
pub fn scalar_pairs(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let selects = [const { Name::new("op_sel") }, const { Name::new("op_sel_hi") }];
    let upper = selects.iter().filter_map(|name| inst.view().named(name)).fold(0, |all, bits| all | bits.number());
    let rule = "on this processor a scalar source has no upper half; clear its bits in `op_sel` and `op_sel_hi`";
    forbid(inst, rule, |place, source| {
        let is_scalar = source.bank().is_some_and(|bank| bank != banks::VGPR);
        target.has::<features::gfx1250_insts>() && is_scalar && upper >> place & 1 == 1
    })
}
