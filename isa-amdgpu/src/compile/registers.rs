//! The registers that a kernel may have, their allocation, and where spilled ones are kept.

use opsmith_amdgpu_defs::classes::{HARDWARE, MESSAGE, SALU, SMEM, VALU};
use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VCC, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{self, Code, Item, Life, RegisterFile, Spiller};
use opsmith_core::ir::Type;
use opsmith_core::{Bank, Effects, Inst, Operand, Register, Registers, Target, Value, View};
use rustc_hash::FxHashMap;

use super::emitter::{ZERO, word, words};
use super::lower::Scratch;
use super::wave_size;
use crate::resources::Resources;

/// The most bytes of scratch memory that a work-item may have.
pub(super) const MAX_SCRATCH_BYTES: u32 = 128 << 10;
/// The offsets that every processor's accesses of scratch memory can hold are below this.
const SCRATCH_REACH: u32 = 4096;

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
    let spare_agprs = if has_agprs { 0 } else { agprs };
    let mut keeper = Keeper {
        target,
        scratch,
        lanes: Vec::new(),
        lanes_taken: 0,
        agprs: Vec::new(),
        spare_agprs,
        words: frame_bytes.div_ceil(4),
        lacks_scratch: false,
    };
    match machine::allocate(code, &files, &mut keeper, verify) {
        Ok(used) => Ok(Usage {
            sgprs: used[0].max(reserved.0 + reserved.1),
            agprs: used[1],
            vgprs: used[2].max(between.0 + between.1),
            scratch_bytes: 4 * keeper.words,
        }),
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

/// Keeps SGPRs in the lanes of VGPRs, and VGPRs in spare AGPRs or else in scratch memory.
struct Keeper<'a> {
    target: &'a Target,
    scratch: Scratch,
    lanes: Vec<Operand>,
    lanes_taken: u32,
    agprs: Vec<Operand>,
    spare_agprs: u32,
    /// The words of scratch memory that are taken.
    words: u32,
    lacks_scratch: bool,
}

/// The slots from this one on lie in AGPRs.
const FIRST_AGPR_SLOT: u32 = 1 << 30;

impl Spiller for Keeper<'_> {
    fn reserve(&mut self, code: &mut Code, bank: Bank, count: u32) -> Option<u32> {
        if bank == SGPR {
            self.lanes_taken += count;
            let needed = self.lanes_taken.div_ceil(wave_size(self.target)) as usize;
            self.lanes.resize_with(needed, || code.register_with(VGPR, 1, Life::Gathering));
            return Some(self.lanes_taken - count);
        } else if count <= self.spare_agprs {
            self.spare_agprs -= count;
            self.agprs.extend((0..count).map(|_| code.register_with(AGPR, 1, Life::Gathering)));
            return Some(FIRST_AGPR_SLOT + self.agprs.len() as u32 - count);
        }
        self.lacks_scratch = self.scratch == Scratch::Unavailable;
        self.words = self.words.saturating_add(count).min(MAX_SCRATCH_BYTES);
        (!self.lacks_scratch && 4 * self.words <= MAX_SCRATCH_BYTES).then(|| self.words - count)
    }

    fn transfer(&mut self, code: &mut Code, register: Operand, first: u32, is_load: bool) {
        let mut done = 0;
        while done < register.width() {
            let (own, slot, lanes) = (words(register, done, 1), first + u32::from(done), wave_size(self.target));
            let (width, inst): (_, Inst) = match (own.bank(), slot.checked_sub(FIRST_AGPR_SLOT), is_load) {
                (Some(SGPR), _, true) => {
                    (1, VReadlaneB32::new(own, self.lanes[(slot / lanes) as usize], word(slot % lanes)).into())
                }
                (Some(SGPR), ..) => {
                    (1, VWritelaneB32::new(self.lanes[(slot / lanes) as usize], own, word(slot % lanes)).into())
                }
                (_, Some(index), true) => (1, VAccvgprReadB32::new(own, self.agprs[index as usize]).into()),
                (_, Some(index), false) => (1, VAccvgprWriteB32::new(self.agprs[index as usize], own).into()),
                (Some(AGPR), ..) => {
                    // Not every processor moves these from and to memory.
                    let between = code.register_with(VGPR, 1, Life::Brief);
                    if is_load {
                        self.transfer(code, between, slot, true);
                        (1, VAccvgprWriteB32::new(own, between).into())
                    } else {
                        code.push(Item::Inst(Inst::from(VAccvgprReadB32::new(between, own)).view()));
                        self.access(code, between, 4 * slot, false)
                    }
                }
                _ => self.access(code, words(register, done, register.width() - done), 4 * slot, is_load),
            };
            code.push(Item::Inst(inst.view()));
            done += width;
        }
    }
}

impl Keeper<'_> {
    /// An access of scratch memory for some of the first words of `data`, and how many those are.
    fn access(&self, code: &mut Code, data: Operand, bytes: u32, is_load: bool) -> (u8, Inst) {
        let (offset, mut base) = (bytes % SCRATCH_REACH, Operand::ABSENT);
        if bytes >= SCRATCH_REACH {
            // A buffer's scalar offset counts the bytes of all lanes.
            let scale = if self.scratch == Scratch::Architected { 1 } else { wave_size(self.target) };
            base = code.register_with(SGPR, 1, Life::Brief);
            code.push(Item::Inst(Inst::from(SMovB32::new(base, word((bytes - offset) * scale))).view()));
        }
        let is_aligned = machine::as_virtual(data).is_some_and(|data| data.offset.is_multiple_of(2));
        let width =
            if self.scratch == Scratch::Architected && is_aligned { 1 << data.width().min(4).ilog2() } else { 1 };
        let data = words(data, 0, width);
        let mut inst: Inst = match (self.scratch, is_load, width) {
            (Scratch::Buffer(first), ..) => {
                let (descriptor, base) =
                    (Operand::register(SGPR, first, 4), if base.is_absent() { ZERO } else { base });
                if is_load {
                    BufferLoadB32::new(data, Off, descriptor, base).into()
                } else {
                    BufferStoreB32::new(data, Off, descriptor, base).into()
                }
            }
            (_, true, 1) => ScratchLoadB32::new(data, Off, base).into(),
            (_, true, 2) => ScratchLoadB64::new(data, Off, base).into(),
            (_, true, _) => ScratchLoadB128::new(data, Off, base).into(),
            (_, false, 1) => ScratchStoreB32::new(Off, data, base).into(),
            (_, false, 2) => ScratchStoreB64::new(Off, data, base).into(),
            (_, false, _) => ScratchStoreB128::new(Off, data, base).into(),
        };
        super::emitter::field(&inst, "offset").into_iter().for_each(|at| inst.operands_mut()[at] = word(offset));
        (width, inst)
    }
}
