//! The rules for operands that share bits in the encodings of memory accesses and of exports.

use opsmith_core::{Inst, Name, Operand, Target, Violation};

/// The operands of `inst` that have one of these names, each with its index.
fn named<'a>(inst: &'a Inst, names: &'a [Name]) -> impl Iterator<Item = (usize, Operand)> + 'a {
    let declared = inst.desc().operands.iter().zip(inst.operands()).enumerate();
    let wanted = declared.filter(|(_, (declared, _))| names.iter().any(|name| name.is(&declared.name)));
    wanted.map(|(index, (_, operand))| (index, *operand))
}

/// One bit chooses the register file for all the data of an access.
pub fn one_data_file(inst: &Inst, _: &Target) -> Result<(), Violation> {
    const DATA: &[Name] = &[Name::new("vdst"), Name::new("vdata"), Name::new("data0"), Name::new("data1")];
    let rule = "the result and the data must be all VGPRs or all accumulation registers";
    let mut data = named(inst, DATA).filter(|(_, operand)| !operand.is_absent());
    let bank = data.next().and_then(|(_, first)| first.bank());
    data.find(|(_, other)| other.bank() != bank).map_or(Ok(()), |(operand, _)| Err(Violation { operand, rule }))
}

/// A compressed export has two registers for its four values.
pub fn compressed_pairs(inst: &Inst, _: &Target) -> Result<(), Violation> {
    const SOURCES: &[Name] = &[Name::new("src0"), Name::new("src1"), Name::new("src2"), Name::new("src3")];
    let rule = "with `compr`, the second source must repeat the first, and the fourth the third";
    let mut sources = named(inst, SOURCES);
    while let (Some((_, low)), Some((operand, high))) = (sources.next(), sources.next()) {
        if low != high {
            return Err(Violation { operand, rule });
        }
    }
    Ok(())
}
