//! Spreads an address over the fields that an instruction has for it.

use opsmith_amdgpu_defs::classes::{BUFFER, LDS, SMEM};
use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Flags, Op, Value};
use opsmith_core::{Inst, Operand};

use super::{Lowering, Scratch};
use crate::compile::emitter::{ZERO, field, halves, word, words};
use crate::compile::policy;
use crate::compile::target::space;

/// The last word of a descriptor through which gfx6 reaches all of memory: words of data, in the order of their bytes.
const WHOLE_MEMORY_FORMAT: u32 = 0x100_f000;

/// The offsets below this fit any vector access that has one.
const COMMON_REACH: i64 = 2048;

/// A load that fills `result`, which has a power of two of SGPRs.
pub(super) fn scalar_load(result: Operand, base: Operand) -> Inst {
    match result.width() {
        1 => SLoadB32::new(result, base).into(),
        2 => SLoadB64::new(result, base).into(),
        4 => SLoadB128::new(result, base).into(),
        8 => SLoadB256::new(result, base).into(),
        _ => SLoadB512::new(result, base).into(),
    }
}

/// Fills the field with this name, if there is one.
pub(super) fn set(inst: &mut Inst, name: &str, operand: Operand) {
    if let Some(index) = field(inst, name) {
        inst.operands_mut()[index] = operand;
    }
}

impl Lowering<'_> {
    /// Emits `inst`, which does the access `value`.
    pub(super) fn access(&mut self, value: Value, access: Access, inst: &mut Inst) {
        let (op, address) = (self.function[value].op, self.function.args(value)[0]);
        let space = self.ty(address).space().unwrap_or(space::FLAT);
        self.set_address(inst, address, space);
        let returns = op.is_atomic_update() && !self.uses.of(value).is_empty();
        if op.is_atomic_update() && !returns && field(inst, "cache").is_some() {
            set(inst, "vdst", Operand::ABSENT);
        }
        if !self.is_scalar(value) {
            let policy = policy::of_access(op, access, self.function[value].flags, self.out.target) | u8::from(returns);
            set(inst, "cache", Operand::integer(policy.into()));
        }
        self.ordered(op, access, space, |this| this.out.add(inst));
    }

    /// Before gfx12 the scalar unit loads three words as two and one.
    pub(super) fn three_scalar_words(&mut self, load: Value) -> Operand {
        let (result, address) = (self.out.code.register(SGPR, 4), self.function.args(load)[0]);
        let (base, offset) = self.base_and_offset(address);
        for (first, width) in [(0, 2), (2, 1)] {
            let (mut inst, own) = (scalar_load(words(result, first, width), ZERO), 4 * i64::from(first));
            let base = base
                .filter(|_| offset > 0 && offset % 4 == 0 && self.set_offset(&mut inst, offset.saturating_add(own)));
            if base.is_none() {
                self.set_offset(&mut inst, own);
            }
            set(&mut inst, "sbase", self.operand(base.unwrap_or(address)));
            self.out.add(&mut inst);
        }
        words(result, 0, 3)
    }

    /// An address without its constant offset, and that offset. A constant has no other part.
    pub(super) fn base_and_offset(&self, address: Value) -> (Option<Value>, i64) {
        match *self.look_through(address, Op::PtrAdd) {
            [base, offset] if let Some(offset) = self.function.constant_signed(offset) => (Some(base), offset),
            _ => self.function.constant_signed(address).map_or((Some(address), 0), |offset| (None, offset)),
        }
    }

    pub(super) fn set_address(&mut self, inst: &mut Inst, mut address: Value, space: u8) {
        let classes = inst.view().classes(self.out.target);
        let (mut rest, mut excess) = (self.operand(address), 0);
        if let (Some(base), offset) = self.base_and_offset(address)
            && offset != 0
            && self.may_add(address, space, offset)
        {
            // Neighbours can share the sum with what lies beyond the instruction's reach.
            let beyond = [0, offset & !(COMMON_REACH - 1)]
                .into_iter()
                .take(if classes.intersects(SMEM) || space == space::PRIVATE { 1 } else { 2 });
            if let Some(beyond) =
                beyond.filter(|&beyond| beyond != offset).find(|&beyond| self.set_offset(inst, offset - beyond))
            {
                (address, rest, excess) = (base, self.operand(base), beyond);
            }
        } else if rest.bank().is_none() && self.ty(address).bits() == 32 && self.set_offset(inst, rest.number()) {
            rest = ZERO;
        }
        let has_base =
            classes.intersects(SMEM) || (space != space::FLAT && self.out.target.has::<condition!(gfx9..)>());
        let parts = if has_base && self.ty(address).bits() == 64 { self.scalar_base(address) } else { None };
        let parts = parts.map(|(base, offset)| (self.displaced(base, excess), offset));
        if parts.is_none() {
            rest = self.displaced(rest, excess);
        }
        match space {
            _ if classes.intersects(SMEM) => {
                let has_both = self.out.target.has::<condition!(gfx9..)>();
                let has_offset = field(inst, "offset").is_some_and(|at| inst.operands()[at] != ZERO);
                let parts = parts.filter(|(_, offset)| offset.bank() == Some(SGPR) && (has_both || !has_offset));
                // The low bits of the base and of the offset are dropped separately.
                let parts = parts.filter(|_| self.is_word_offset(address));
                set(inst, "sbase", parts.map_or(rest, |(base, _)| base));
                parts.into_iter().for_each(|(_, offset)| set(inst, "soffset", offset));
            }
            _ if classes.intersects(LDS) => set(inst, "addr", rest),
            space::PRIVATE if let Scratch::Buffer(first) = self.inputs.scratch => {
                set(inst, "srsrc", Operand::register(SGPR, first, 4));
                set(inst, "soffset", ZERO);
                set(inst, "offen", Operand::integer((rest != ZERO).into()));
                set(inst, "vaddr", if rest == ZERO { Operand::ABSENT } else { rest });
            }
            space::PRIVATE => {
                let is_scalar = rest.bank().is_none_or(|bank| bank == SGPR);
                set(inst, "vaddr", if is_scalar { Operand::ABSENT } else { rest });
                set(inst, "saddr", if is_scalar && rest != ZERO { rest } else { Operand::ABSENT });
            }
            _ if classes.intersects(BUFFER) => {
                let descriptor = self.out.code.register(SGPR, 4);
                self.out.assign(words(descriptor, 0, 2), ZERO);
                (2..)
                    .zip([0, WHOLE_MEMORY_FORMAT])
                    .for_each(|(at, bits)| self.out.assign(words(descriptor, at, 1), word(bits)));
                for (name, operand) in [("srsrc", descriptor), ("soffset", ZERO), ("addr64", word(1)), ("vaddr", rest)]
                {
                    set(inst, name, operand);
                }
            }
            _ => {
                set(inst, "vaddr", parts.map_or(rest, |(_, offset)| offset));
                parts.into_iter().for_each(|(base, _)| set(inst, "saddr", base));
            }
        }
    }

    /// The address `bytes` past `base`, which has 32 bits if it is a constant.
    pub(super) fn displaced(&mut self, base: Operand, bytes: i64) -> Operand {
        let (Some(bank), [low, high]) = (base.bank(), halves(Operand::integer(bytes))) else {
            return if bytes == 0 { base } else { Operand::integer(base.number().wrapping_add(bytes)) };
        };
        let key = [base, Operand::integer(bytes)];
        if let Some(known) = if bytes == 0 { Some(base) } else { self.out.recall(key, bank, base.width()) } {
            return known;
        }
        let (sum, spare) = (self.out.code.register(bank, base.width()), self.out.discarded_mask());
        match (bank, base.width()) {
            (VGPR, 1) if VAddNcU32::DESC.exists_on(self.out.target) => self.out.emit(VAddNcU32::new(sum, low, base)),
            (VGPR, 1) => self.out.emit(VAddCoU32::new(sum, spare, low, base)),
            (_, 1) => self.out.emit(SAddI32::new(sum, base, low)),
            _ => self.carry(Op::Add, sum, [low, high], halves(base)),
        }
        self.out.remember(key, sum);
        sum
    }

    /// Whether the hardware, which checks some addresses before it adds the offset, would agree with the sum.
    fn may_add(&self, address: Value, space: u8, offset: i64) -> bool {
        let (target, flags) = (self.out.target, self.function[address].flags);
        match space {
            space::PRIVATE => offset >= 0 && (flags.contains(Flags::NUW) || target.has::<condition!(gfx12..)>()),
            space::WORKGROUP => flags.contains(Flags::NUW) || !target.has::<features::gfx6>(),
            // The first processors of gfx10 ignore the offset if the address is global.
            space::FLAT => {
                flags.contains(Flags::INBOUNDS) && !target.has::<condition!(all(gfx10, not(gfx10_3_insts)))>()
            }
            _ => true,
        }
    }

    /// Puts `bytes` into the instruction's offset, if it can hold them.
    pub(super) fn set_offset(&self, inst: &mut Inst, bytes: i64) -> bool {
        let (target, Some(index)) = (self.out.target, field(inst, "offset")) else { return false };
        let (is_scalar, mut offset) = (inst.view().classes(target).intersects(SMEM), bytes);
        if is_scalar && (bytes < 0 || bytes % 4 != 0) {
            return false;
        } else if is_scalar && !target.has::<condition!(gfx8..)>() {
            offset /= 4;
        }
        let mut ranges =
            inst.desc().forms(target).filter_map(|form| form.binding.field(index)).map(|field| field.range());
        let fits = ranges.any(|(low, high)| (low..=high).contains(&offset));
        fits.then(|| inst.operands_mut()[index] = Operand::integer(offset)).is_some()
    }

    /// An address as a pair of SGPRs and an unsigned word that is added to it.
    fn scalar_base(&self, address: Value) -> Option<(Operand, Operand)> {
        let in_sgprs = |value| Some(self.operand(value)).filter(|operand| operand.bank() == Some(SGPR));
        let parts = match *self.look_through(address, Op::PtrAdd) {
            [base, offset]
                if self.function[offset].op != Op::Const
                    && let [low, high] = self.halves_of(offset)
                    && high == ZERO =>
            {
                // On gfx1250 the word has a sign.
                in_sgprs(base).zip(Some(low)).filter(|_| !self.out.target.has::<features::gfx1250_insts>())
            }
            _ => None,
        };
        parts.or_else(|| Some((in_sgprs(address)?, ZERO)))
    }

    /// Whether `address` adds a multiple of four to its base, as far as a shift shows that.
    fn is_word_offset(&self, address: Value) -> bool {
        let &[_, offset] = self.look_through(address, Op::PtrAdd) else { return false };
        let &[low, _] = self.look_through(offset, Op::BuildVector) else { return false };
        matches!(*self.look_through(low, Op::Shl), [_, by] if self.operand(by).number() >= 2)
    }
}
