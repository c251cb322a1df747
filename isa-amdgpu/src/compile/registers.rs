//! The registers that a kernel may have, and their allocation.

use opsmith_amdgpu_defs::classes::{HARDWARE, MESSAGE, SALU, SMEM, VALU, WIDE_SHIFT};
use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VCC, VGPR};
use opsmith_amdgpu_defs::instructions::VAccvgprMovB32;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{self, Code, Item, RegisterFile};
use opsmith_core::ir::Type;
use opsmith_core::{Bank, Effects, Operand, Register, Registers, Target, Value, View};
use rustc_hash::FxHashMap;

use super::lower::Scratch;
use super::spills::{Keeper, MAX_SCRATCH_BYTES};
use crate::resources::Resources;

/// The VGPR through which the first processor with AGPRs moves one to another. No wave is started with it.
pub(super) const GO_BETWEEN: u32 = 3;

/// What a kernel takes.
pub(super) struct Usage {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub scratch_bytes: u32,
}

pub(super) enum Shortage {
    /// The kernel must be lowered again, with scratch memory set up.
    NeedsScratch,
    Fatal(String),
}

pub(super) fn max_alignment(bank: Bank, target: &Target) -> u32 {
    if bank == SGPR { 4 } else { 1 + u32::from(target.has::<features::aligned_vgprs>()) }
}

/// How many SGPRs there are below those that special registers may take.
pub(super) fn sgpr_limit(target: &Target) -> u32 {
    match () {
        _ if target.has::<condition!(gfx10..)>() => 106,
        _ if target.has::<features::sgpr_init_bug>() => 90,
        _ if target.has::<condition!(gfx8..)>() => 102,
        _ => 100,
    }
}

/// Drops arithmetic and scalar loads whose results nothing reads. VCC counts as a flag even where it is named.
pub(super) fn remove_unused(code: &mut Code, target: &Target) {
    let mut known = FxHashMap::default();
    machine::remove_unused(code, |view| {
        // No operand decides about the flags.
        let (classes, mut effects) = *known.entry(std::ptr::from_ref(view.desc)).or_insert_with(|| {
            let (classes, facts) = (view.classes(target), view.desc.facts);
            let own = Effects { defs: facts.defs.always, uses: facts.uses.always };
            (classes, if classes.intersects(VALU) { own } else { view.effects(target) })
        });
        let (mut has_def, mut is_fixed) = (false, false);
        for (declared, operand) in view.declared() {
            has_def |= declared.role.is_def();
            match (operand.value(), declared.role.is_def()) {
                (Value::Register(Register { bank: VCC, .. }), true) => effects.defs = effects.defs | registers::VCC,
                (Value::Register(Register { bank: VCC, .. }), false) => effects.uses = effects.uses | registers::VCC,
                (Value::Register(register), true) => is_fixed |= register.width > 0,
                _ => {}
            }
        }
        let is_plain = classes.intersects(SALU | VALU | SMEM) && !classes.intersects(HARDWARE | MESSAGE) && !is_fixed;
        let is_removable = is_plain
            && (registers::SCC | registers::VCC).contains(effects.defs)
            && (has_def || effects.defs != Registers::NONE);
        (is_removable.then_some(effects.defs), effects.uses)
    });
}

/// Gives each virtual register its place. Spills go after the `frame_bytes` of scratch memory.
pub(super) fn allocate(
    code: &mut Code,
    workgroup_size: u32,
    (scratch, frame_bytes): (Scratch, u32),
    target: &Target,
    verify: bool,
) -> Result<Usage, Shortage> {
    let written_mask = |view: View<'_>| {
        let mut defs = view.declared().take_while(|(declared, _)| declared.role.is_def());
        defs.find(|(declared, _)| declared.kind.types == [Type::I1]).map(|(_, mask)| mask)
    };
    let touches_vcc = |view: View<'_>| {
        view.operands.iter().any(|operand| operand.bank() == Some(VCC))
            || view.desc.facts.uses.always.contains(registers::VCC)
    };
    machine::favour_register(
        code,
        Register { bank: VCC, index: 0, width: mask_width(target) },
        written_mask,
        touches_vcc,
    );

    let mut has_agprs = false;
    if target.has::<features::mai_insts>() {
        code.items().for_each(|item| item.each_virtual(|register, _| has_agprs |= register.bank == AGPR));
    }
    let total = Resources::of(target).vgprs_for_workgroup(workgroup_size);
    let (vgprs, agprs) = match target.has::<features::gfx90a_insts>() {
        true if has_agprs => (total / 2, total / 2),
        true => (total.min(256), total.saturating_sub(256)),
        false => (total.min(256), if target.has::<features::mai_insts>() { total } else { 0 }),
    };
    // On gfx90a a shift of 64 bits goes wrong unless the wave has the VGPR after its amount too.
    let needs_next =
        target.has::<condition!(all(gfx90a_insts, not(gfx940_insts)))>() && shift_amounts(code).next().is_some();
    let vgprs = vgprs - u32::from(needs_next);
    let file = |bank, count| RegisterFile {
        bank,
        count,
        max_alignment: max_alignment(bank, target),
        is_shared: bank == SGPR,
        reserved: (0, 0),
    };
    let reserved = if let Scratch::Buffer(first) = scratch { (first, 4) } else { (0, 0) };
    let between = if has_agprs && !VAccvgprMovB32::DESC.exists_on(target) { (GO_BETWEEN, 1) } else { (0, 0) };
    let files = [
        RegisterFile { reserved, ..file(SGPR, sgpr_limit(target)) },
        file(AGPR, agprs),
        RegisterFile { reserved: between, ..file(VGPR, vgprs) },
    ];
    let mut keeper = Keeper::new(scratch, frame_bytes, if has_agprs { 0 } else { agprs }, target);
    match machine::allocate(code, &files, &mut keeper, verify) {
        Ok(used) => {
            let highest = needs_next.then(|| shift_amounts(code).filter_map(vgpr_number).max()).flatten();
            Ok(Usage {
                sgprs: used[0].max(reserved.0 + reserved.1),
                agprs: used[1],
                vgprs: used[2].max(between.0 + between.1).max(highest.map_or(0, |amount| amount + 2)),
                scratch_bytes: 4 * keeper.words,
            })
        }
        Err(_) if keeper.lacks_scratch => Err(Shortage::NeedsScratch),
        Err(_) if 4 * keeper.words > MAX_SCRATCH_BYTES => Err(Shortage::Fatal(format!(
            "the kernel needs more than {MAX_SCRATCH_BYTES} bytes of scratch memory for each work-item"
        ))),
        Err(error) => {
            let at = files.iter().position(|file| file.bank == error.bank).unwrap_or(0);
            let (count, name) = (files[at].count, ["SGPRs", "AGPRs", "VGPRs"][at]);
            // The VGPRs that hold spilled SGPRs are not spilled in turn.
            let is_crowded = error.bank == VGPR && 2 * keeper.lanes.len() as u32 > count;
            let what =
                if is_crowded { "the scalar values that are live at once" } else { "the operands of one instruction" };
            let advice = "a smaller `amdgpu-flat-work-group-size` may allow more";
            Err(Shortage::Fatal(format!("{what} do not fit the kernel's {count} {name}; {advice}")))
        }
    }
}

/// The VGPRs that say how far 64 bits are shifted.
fn shift_amounts(code: &Code) -> impl Iterator<Item = Operand> {
    let operands = code.items().flat_map(|item| match item {
        Item::Inst(view) if view.desc.facts.classes.contains(WIDE_SHIFT) => view.operands,
        _ => &[],
    });
    operands.copied().filter(|operand| operand.bank() == Some(VGPR) && operand.width() == 1)
}

/// The number of the VGPR that an operand starts at, once it has its place.
#[inline]
pub(super) fn vgpr_number(operand: Operand) -> Option<u32> {
    if let Value::Register(Register { bank: VGPR, index, .. }) = operand.value() { Some(index) } else { None }
}
