//! The rules for operands that share bits in the encodings of memory accesses and of exports.

use opsmith_core::{Inst, Target, Violation};

use crate::purposes;

/// One bit chooses the register file for all the data of an access.
pub fn one_data_file(inst: &Inst, _: &Target) -> Result<(), Violation> {
    let rule = "the result and the data must be all VGPRs or all accumulation registers";
    let mut data = inst.view().declared().enumerate().filter_map(|(index, (declared, operand))| {
        (declared.role.is_def() || declared.serves(purposes::DATA)).then_some(index).zip(operand.bank())
    });
    let first = data.next().map(|(_, bank)| bank);
    data.find(|&(_, bank)| Some(bank) != first).map_or(Ok(()), |(operand, _)| Err(Violation { operand, rule }))
}

/// A compressed export has two registers for its four values.
pub fn compressed_pairs(inst: &Inst, _: &Target) -> Result<(), Violation> {
    let rule = "with `compr`, the second source must repeat the first, and the fourth the third";
    let mut sources = super::sources(inst.view());
    while let (Some((_, low)), Some((operand, high))) = (sources.next(), sources.next()) {
        if low != high {
            return Err(Violation { operand, rule });
        }
    }
    Ok(())
}
