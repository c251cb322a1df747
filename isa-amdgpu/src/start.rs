//! What the hardware gives a wave at its start, for compiled and for hand-written kernels.

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_core::{Inst, Operand, Target};

use crate::object::Setting;

/// The settings that ask for the workgroup's x, y and z.
pub const WORKGROUP_IDS: [Setting; 3] = [Setting::WorkgroupIdX, Setting::WorkgroupIdY, Setting::WorkgroupIdZ];

/// The bytes at the start of a kernel that fetch its preloaded arguments. Hardware that preloads them skips those.
pub const PRELOAD_PROLOGUE: u64 = 256;

/// The fewest user SGPRs beside so many workgroup ids. With fewer, the first processors of gfx11 start a wave of 32
/// wrongly.
pub fn least_user_sgprs(workgroup_ids: u32, target: &Target) -> u32 {
    if target.has::<condition!(all(gfx11, not(salu_float), wavefrontsize32))>() { 16 - workgroup_ids } else { 0 }
}

/// Whether the first VGPR holds all of the work-item's id, where it is wanted up to `last_axis`.
pub fn packs_workitem_id(last_axis: u32, target: &Target) -> bool {
    last_axis > 0 && target.has::<condition!(any(gfx90a_insts, gfx11..))>()
}

/// Takes one axis out of such an id.
pub fn unpack_workitem_id(to: Operand, packed: Operand, axis: u32) -> Inst {
    const BITS: u32 = 10;
    match axis {
        0 => VAndB32::new(to, !(u32::MAX << BITS), packed).into(),
        _ => VBfeU32::new(to, packed, axis * BITS, BITS).into(),
    }
}

/// Reads one axis of the workgroup's id, where that lies in the trap handler's registers: x in one, y below z in another.
pub fn unpack_workgroup_id(to: Operand, axis: u32, target: &Target) -> Option<Inst> {
    let held = Operand::register(banks::TTMP, if axis == 0 { 9 } else { 7 }, 1);
    target.has::<condition!(gfx12..)>().then(|| match axis {
        0 => SMovB32::new(to, held).into(),
        1 => SAndB32::new(to, held, 0xffff).into(),
        _ => SLshrB32::new(to, held, 16).into(),
    })
}

/// What a kernel must run first. On gfx1250 a bit of MODE lets any instruction be replayed after a page fault.
pub fn first_instruction(target: &Target) -> Option<Inst> {
    const REPLAY_MODE: HardwareBits = HardwareBits::new(HardwareBits::MODE, 25, 1);
    target.has::<features::gfx1250_insts>().then(|| SSetregImm32B32::new(REPLAY_MODE, 1).into())
}

/// The settings that give a wave so many VGPRs and AGPRs. From CDNA 2 on, the AGPRs follow the VGPRs in one file.
pub fn vector_registers(vgprs: u32, agprs: u32, target: &Target) -> [(Setting, u32); 2] {
    let first_agpr = vgprs.next_multiple_of(4);
    let is_joint = target.has::<features::gfx90a_insts>() && agprs > 0;
    [
        (Setting::NextFreeVgpr, if is_joint { first_agpr + agprs } else { vgprs.max(agprs) }),
        (Setting::AccumOffset, first_agpr),
    ]
}
