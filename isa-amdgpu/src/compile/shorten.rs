//! Turns copies into moves, writes out what was left for late, and gives each instruction its shortest form.

use opsmith_amdgpu_defs::codes::banks::{AGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Diagnostic, EncodeError, Inst, Operand, Place, Role, Target, View};

use super::emitter::{move_words, words};
use super::lower::Late;

const SHORTEST: usize = 4;

pub(super) fn shorten(code: &Code, late: &[Late], target: &Target, place: Place) -> Result<Code, Diagnostic> {
    let (mut output, mut inst) = (code.emptied(), Inst::default());
    let fault = |error: EncodeError| Diagnostic::new(place, error.to_string());
    for item in code.items() {
        match item {
            Item::Label(_) => output.push(item),
            Item::Inst(view) => {
                inst.set(view);
                push_shortest(&mut inst, target, &mut output).map_err(fault)?;
            }
            Item::Copy { to, from } if to == from => {}
            Item::Copy { to, from } if to.bank() == Some(AGPR) && !VAccvgprMovB32::DESC.exists_on(target) => {
                copy_through_vgpr(to, from, target, &mut output).map_err(fault)?;
            }
            Item::Copy { to, from } => {
                move_words(to, from, target)
                    .try_for_each(|mut inst| push_shortest(&mut inst, target, &mut output))
                    .map_err(fault)?;
            }
            Item::Opaque { id, operands, .. } => late[id as usize].write(id, operands, target, &mut output)?,
        }
    }
    Ok(output)
}

/// The first processor with AGPRs has no move between them, so the allocator leaves a VGPR free for that.
fn copy_through_vgpr(to: Operand, from: Operand, target: &Target, output: &mut Code) -> Result<(), EncodeError> {
    let between = Operand::register(VGPR, super::registers::GO_BETWEEN, 1);
    for inst in move_words(to, from, target) {
        let [to, from] = [0, 1].map(|at| words(inst.operands()[at], 0, 1));
        for mut step in move_words(between, from, target).chain(move_words(to, between, target)) {
            push_shortest(&mut step, target, output)?;
        }
    }
    Ok(())
}

fn push_shortest(inst: &mut Inst, target: &Target, output: &mut Code) -> Result<(), EncodeError> {
    let mut size = inst.choose_form(target)?;
    if size > SHORTEST {
        for mut other in
            [accumulating(inst.view(), target), small_constant(inst.view()), swapped(inst)].into_iter().flatten()
        {
            if let Some(own) = other.choose_form(target).ok().filter(|&own| own < size) {
                (size, *inst) = (own, other);
            }
        }
    }
    output.push(Item::Inst(inst.view()));
    Ok(())
}

/// Only the first source of a short form can be something other than a VGPR.
fn swapped(inst: &Inst) -> Option<Inst> {
    let [first, second] = inst.desc().commutes?.map(usize::from);
    (inst.operands()[second].bank() != Some(VGPR) && inst.operands()[first].bank() == Some(VGPR)).then(|| {
        let mut swapped = inst.clone();
        swapped.set_form(None);
        swapped.operands_mut().swap(first, second);
        swapped
    })
}

/// A fused product that adds to its own result has a form with two sources.
fn accumulating(view: View<'_>, target: &Target) -> Option<Inst> {
    let twins = [(VFmaF32::DESC, VFmacF32::DESC), (VFmaF64::DESC, VFmacF64::DESC), (VMadF32::DESC, VMacF32::DESC)];
    let (_, twin) = twins.into_iter().find(|(own, _)| *own == view.desc).filter(|(_, twin)| twin.exists_on(target))?;
    let &[result, left, right, addend, ..] = view.operands else { return None };
    let is_plain = view.declared().skip(4).all(|(declared, operand)| operand == declared.kind.default);
    (addend == result && is_plain && matches!(twin.operands[3].role, Role::Tied(_))).then(|| {
        let (mut inst, factors) =
            (Inst::new(twin), if right.bank() == Some(VGPR) { [left, right] } else { [right, left] });
        inst.operands_mut()[..4].copy_from_slice(&[result, factors[0], factors[1], addend]);
        inst
    })
}

fn small_constant(view: View<'_>) -> Option<Inst> {
    let moved = SMovB32::from_view(view)?;
    let number = i16::try_from(moved.src0.to_operand().number()).ok().filter(|&number| number != 0)?;
    Some(SMovkI32::new(moved.sdst.to_operand(), number as u16).into())
}
