//! The registers that a kernel may have, and their allocation.

use opsmith_amdgpu_defs::classes::{LDS, VMEM};
use opsmith_amdgpu_defs::codes::banks::{SGPR, VCC, VGPR};
use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_amdgpu_defs::registers;
use opsmith_codegen::machine::{self, Code, RegisterFile};
use opsmith_core::ir::Type;
use opsmith_core::{Register, Target, View};

use super::{PROCESSORS, wave_size};

/// Gives each virtual register its place. Returns how many VGPRs and SGPRs that takes.
pub(super) fn allocate(code: &mut Code, workgroup_size: u32, target: &Target) -> Result<[u32; 2], String> {
    machine::remove_unused(code, target, |view| view.classes(target).intersects(VMEM | LDS));
    let written_mask = |view: View<'_>| {
        let mut defs = view.declared().filter(|(declared, _)| declared.role.is_def());
        defs.find(|(declared, _)| declared.kind.types == [Type::I1]).map(|(_, mask)| mask)
    };
    let touches_vcc = |view: View<'_>| {
        let effects = view.effects(target);
        view.operands.iter().any(|operand| operand.bank() == Some(VCC))
            || (effects.uses | effects.defs).contains(registers::VCC)
    };
    machine::favour_register(
        code,
        Register { bank: VCC, index: 0, width: mask_width(target) },
        written_mask,
        touches_vcc,
    );

    let vgprs = RegisterFile { bank: VGPR, count: vgpr_limit(workgroup_size, target), max_alignment: 1 };
    let sgprs = RegisterFile { bank: SGPR, count: 106, max_alignment: 4 };
    machine::allocate(code, &[vgprs, sgprs]).map_err(|error| {
        let (file, name) = if error.bank == VGPR { (vgprs, "VGPRs") } else { (sgprs, "SGPRs") };
        format!("the kernel needs more than {} {name} at once, and spilling is not supported", file.count)
    })
}

/// How many VGPRs a wave may take if a whole workgroup is to fit the hardware at once.
fn vgpr_limit(workgroup_size: u32, target: &Target) -> u32 {
    const SIMDS: u32 = 4;
    // In registers of 32 lanes. The first two processors have half as many again.
    let (per_simd, granule) = if PROCESSORS[..2].contains(&target.processor().name) { (1536, 24) } else { (1024, 16) };
    let waves = workgroup_size.div_ceil(wave_size(target)).div_ceil(SIMDS);
    (per_simd / waves / granule * granule / u32::from(mask_width(target))).min(256)
}
