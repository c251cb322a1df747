//! What the operands of CDNA's matrix unit must observe.

use opsmith_core::{Inst, Operand, Target, Value, Violation};

use crate::codes::banks;
use crate::{features, purposes};

/// The result, and the sum that it starts from with its index.
fn sums(inst: &Inst) -> Option<(Operand, Operand, usize)> {
    inst.desc().serving(purposes::SUM).map(|index| (inst.operands()[0], inst.operands()[index], index))
}

/// One bit says which register file holds both the result and the sum that it starts from.
pub fn one_sum_file(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let Some((result, sum, operand)) = sums(inst) else { return Ok(()) };
    let rule = match sum.bank() {
        Some(banks::VGPR | banks::AGPR) if sum.bank() != result.bank() => {
            "the result and `src2` must both be VGPRs, or both be accumulation registers"
        }
        None if !sum.is_absent() && !target.has::<features::gfx90a_insts>() => {
            "before gfx90a, the matrix unit misreads a constant in `src2`; put it in accumulation registers"
        }
        _ => return Ok(()),
    };
    Err(Violation { operand, rule })
}

/// A large result is written in several passes, while the later parts of `src2` are still to be read.
pub fn whole_overlap(inst: &Inst, _: &Target) -> Result<(), Violation> {
    if let Some((result, sum, operand)) = sums(inst)
        && let (Value::Register(result), Value::Register(sum)) = (result.value(), sum.value())
        && result.bank == sum.bank
        && result.width > 4
        && (1..result.width.into()).contains(&result.index.abs_diff(sum.index))
    {
        return Err(Violation { operand, rule: "`src2` must be the result's own registers, or share none with it" });
    }
    Ok(())
}

/// Before gfx90a, no scalar register can be copied to an accumulation register.
pub fn accumulator_source(inst: &Inst, target: &Target) -> Result<(), Violation> {
    let scalar = |(_, source): &(usize, Operand)| {
        source.bank().is_some_and(|bank| bank != banks::VGPR && bank != banks::LDS_DIRECT)
    };
    match super::sources(inst.view()).find(scalar) {
        Some((operand, _)) if !target.has::<features::gfx90a_insts>() => {
            Err(Violation { operand, rule: "before gfx90a, the source must be a VGPR or an inline constant" })
        }
        _ => Ok(()),
    }
}
