//! Where spilled registers are kept.

use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Item, Life, Spiller, as_virtual};
use opsmith_core::{Bank, Inst, Operand, Target};

use super::emitter::{ZERO, field, word, words};
use super::lower::Scratch;
use super::wave_size;

/// The most bytes of scratch memory that a work-item may have.
pub(super) const MAX_SCRATCH_BYTES: u32 = 128 << 10;
/// The offsets that every processor's accesses of scratch memory can hold are below this.
const SCRATCH_REACH: u32 = 4096;

/// Keeps SGPRs in the lanes of VGPRs, and VGPRs in spare AGPRs or else in scratch memory.
pub(super) struct Keeper<'a> {
    target: &'a Target,
    scratch: Scratch,
    pub lanes: Vec<Operand>,
    lanes_taken: u32,
    agprs: Vec<Operand>,
    spare_agprs: u32,
    /// The words of scratch memory that are taken.
    pub words: u32,
    pub lacks_scratch: bool,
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

impl<'a> Keeper<'a> {
    /// Scratch memory is taken from after the `frame_bytes` on.
    pub fn new(scratch: Scratch, frame_bytes: u32, spare_agprs: u32, target: &'a Target) -> Self {
        let (lanes, lanes_taken, agprs, lacks_scratch) = Default::default();
        Self { target, scratch, lanes, lanes_taken, agprs, spare_agprs, words: frame_bytes.div_ceil(4), lacks_scratch }
    }

    /// An access of scratch memory for some of the first words of `data`, and how many those are.
    fn access(&self, code: &mut Code, data: Operand, bytes: u32, is_load: bool) -> (u8, Inst) {
        let (offset, mut base) = (bytes % SCRATCH_REACH, Operand::ABSENT);
        if bytes >= SCRATCH_REACH {
            // A buffer's scalar offset counts the bytes of all lanes.
            let scale = if self.scratch == Scratch::Architected { 1 } else { wave_size(self.target) };
            base = code.register_with(SGPR, 1, Life::Brief);
            code.push(Item::Inst(Inst::from(SMovB32::new(base, word((bytes - offset) * scale))).view()));
        }
        let is_aligned = as_virtual(data).is_some_and(|data| data.offset.is_multiple_of(2));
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
        field(&inst, "offset").into_iter().for_each(|at| inst.operands_mut()[at] = word(offset));
        (width, inst)
    }
}
