//! The rules of vector memory.

use opsmith_core::{Inst, Name, Operand, Target, Violation};

use crate::codes::banks;

const ADDR64: Name = Name::new("addr64");
const GROUP2: Name = Name::new("group2");
const GROUP3: Name = Name::new("group3");
const IDXEN: Name = Name::new("idxen");
const LDS: Name = Name::new("lds");
const OFFEN: Name = Name::new("offen");
const SADDR: Name = Name::new("saddr");
const SCALE_OFFSET: Name = Name::new("scale_offset");
const TFE: Name = Name::new("tfe");
const VADDR: Name = Name::new("vaddr");

/// The operand with this name and its index, if it is a register or a switch that is on.
fn given(inst: &Inst, name: &Name) -> Option<(usize, Operand)> {
    inst.view().find(name).filter(|(_, operand)| operand.bank().is_some() || operand.number() != 0)
}

/// Where the operand `name` is given, it must pass `test`.
fn demand(inst: &Inst, name: &Name, test: impl Fn(Operand) -> bool, rule: &'static str) -> Result<(), Violation> {
    match given(inst, name) {
        Some((operand, value)) if !test(value) => Err(Violation { operand, rule }),
        _ => Ok(()),
    }
}

/// A load into registers does not take its base from `exec`.
pub fn exec_base_for_lds(inst: &Inst, _: &Target) -> Result<(), Violation> {
    let allowed = |base: Operand| base.bank() != Some(banks::EXEC) || given(inst, &LDS).is_some();
    demand(inst, &SADDR, allowed, "only a load with `lds` can have `exec` as its base")
}

/// A 64-bit address takes the registers of the index and the offset.
pub fn addr64_alone(inst: &Inst, _: &Target) -> Result<(), Violation> {
    let alone = |_| given(inst, &IDXEN).or(given(inst, &OFFEN)).is_none();
    demand(inst, &ADDR64, alone, "`addr64` excludes `idxen` and `offen`")
}

/// A load into LDS has no register for a status.
pub fn lds_without_status(inst: &Inst, _: &Target) -> Result<(), Violation> {
    demand(inst, &LDS, |_| given(inst, &TFE).is_none(), "`lds` excludes `tfe`")
}

/// Without a scalar base, the VGPRs hold a whole address, which is not scaled.
pub fn scaled_beside_base(inst: &Inst, _: &Target) -> Result<(), Violation> {
    demand(inst, &SCALE_OFFSET, |_| given(inst, &SADDR).is_some(), "`scale_offset` needs a scalar base")
}

/// Of a scratch address, only the part in a VGPR is scaled.
pub fn scaled_in_vgpr(inst: &Inst, _: &Target) -> Result<(), Violation> {
    demand(inst, &SCALE_OFFSET, |_| given(inst, &VADDR).is_some(), "`scale_offset` needs an offset in a VGPR")
}

/// A tensor is described by two groups of SGPRs, or by four.
pub fn whole_tensor(inst: &Inst, _: &Target) -> Result<(), Violation> {
    let rule = "a tensor's third and fourth group must be given together";
    demand(inst, &GROUP2, |_| given(inst, &GROUP3).is_some(), rule)?;
    demand(inst, &GROUP3, |_| given(inst, &GROUP2).is_some(), rule)
}
