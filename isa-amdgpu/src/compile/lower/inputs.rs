//! The registers with which the hardware starts a kernel, and what the kernel makes of them first.

use opsmith_amdgpu_defs::codes::banks::{self, SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Detail, Intrinsic, Op, Type, Value};
use opsmith_codegen::machine::Life;
use opsmith_core::{Operand, Symbol};

use super::Lowering;
use super::memory::scalar_load;
use crate::compile::emitter::{ZERO, halves, word, words};
use crate::compile::intrinsics::*;
use crate::compile::target::{CONSTANT_POINTER, space};
use crate::object::{Setting, relocation};
use crate::start;

/// Where the scratch descriptor lies if inline assembly may ask for the lowest SGPRs. Every processor has these.
const HIGH_DESCRIPTOR: u32 = 84;
/// The hardware registers that gfx10 has in place of `flat_scratch`.
const FLAT_SCRATCH_REGISTERS: [u16; 2] = [20, 21];

/// What a kernel needs beyond what its instructions show.
#[derive(Clone, Copy)]
pub(in crate::compile) struct Start {
    pub has_scratch: bool,
    pub has_flat_scratch: bool,
    pub argument_bytes: u32,
    pub workgroup_size: u32,
}

/// How a kernel reaches its scratch memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::compile) enum Scratch {
    /// It has not asked for what that takes.
    #[default]
    Unavailable,
    /// By instructions of its own.
    Architected,
    /// As a buffer, whose descriptor stays in the SGPRs from this one on.
    Buffer(u32),
}

#[derive(Default)]
pub(super) struct Inputs {
    registers: Vec<(Intrinsic, Type, Operand)>,
    /// The words of the arguments that are loaded at the start.
    arguments: Vec<Operand>,
    /// Whether the first VGPR holds more than the work-item's x.
    is_packed: bool,
    pub scratch: Scratch,
    pub initial_sgprs: u32,
}

impl Lowering<'_> {
    /// Asks for the inputs that the function uses, which come packed in a fixed order, and sets up what follows.
    pub(super) fn start(&mut self) -> Vec<(Setting, u32)> {
        let (function, target, start) = (self.function, self.out.target, self.start);
        let (mut called, mut wanted_words) = (Vec::new(), 0_u128);
        for (_, value) in function.instructions() {
            match function[value].intrinsic() {
                Some(ARGUMENT_WORD) => {
                    wanted_words |= 1_u128.unbounded_shl(self.operands::<1>(value)[0].number() as u32)
                }
                Some(intrinsic) if !called.contains(&intrinsic) => called.push(intrinsic),
                _ => {}
            }
        }
        called.extend((wanted_words != 0).then_some(KERNARG_POINTER));
        let has_buffer = start.has_scratch && !target.has::<features::architected_flat_scratch>();
        let has_flat = has_buffer && start.has_flat_scratch && !target.has::<features::gfx6>();
        let mut settings = Vec::new();
        let mut next = 0;
        let mut ask = |this: &mut Self, next: &mut u32, setting: Setting, width: u8, is_wanted: bool| {
            settings.extend(setting.exists_on(target).then_some((setting, is_wanted.into())));
            *next += u32::from(is_wanted) * u32::from(width);
            is_wanted.then(|| this.initial(SGPR, *next - u32::from(width), width))
        };
        let descriptor = ask(self, &mut next, Setting::PrivateSegmentBuffer, 4, has_buffer);
        for (intrinsic, setting, ty) in [
            (DISPATCH_POINTER, Setting::DispatchPointer, CONSTANT_POINTER),
            (QUEUE_POINTER, Setting::QueuePointer, CONSTANT_POINTER),
            (KERNARG_POINTER, Setting::KernargPointer, CONSTANT_POINTER),
            (DISPATCH_ID, Setting::DispatchId, Type::I64),
        ] {
            let register = ask(self, &mut next, setting, 2, called.contains(&intrinsic));
            self.inputs.registers.extend(register.map(|register| (intrinsic, ty, register)));
        }
        let flat = ask(self, &mut next, Setting::FlatScratchInit, 2, has_flat);
        let id_count = WORKGROUP_ID.iter().filter(|id| called.contains(id)).count();
        next = next.max(start::least_user_sgprs(id_count as u32, target));
        let user_count = next;
        for (id, setting) in WORKGROUP_ID.into_iter().zip(start::WORKGROUP_IDS) {
            let register = ask(self, &mut next, setting, 1, called.contains(&id));
            self.inputs.registers.extend(register.map(|register| (id, Type::I32, register)));
        }
        let wave_offset = ask(self, &mut next, Setting::ScratchWaveOffset, 1, has_buffer);
        let last_axis = WORKITEM_ID.iter().rposition(|id| called.contains(id)).unwrap_or(0) as u32;
        settings.extend([(Setting::UserSgprCount, user_count), (Setting::WorkitemId, last_axis)]);
        settings.extend(
            Setting::ReserveFlatScratch.exists_on(target).then_some((Setting::ReserveFlatScratch, has_flat.into())),
        );

        self.inputs.initial_sgprs = next;
        self.inputs.is_packed = start::packs_workitem_id(last_axis, target);
        for axis in 0..=if self.inputs.is_packed { 0 } else { last_axis } {
            let register = self.initial(VGPR, axis, 1);
            self.inputs.registers.push((WORKITEM_ID[axis as usize], Type::I32, register));
        }
        start::first_instruction(target).into_iter().for_each(|inst| self.out.emit(inst));
        self.load_arguments(wanted_words, start.argument_bytes / 4);
        self.inputs.scratch = match descriptor.zip(wave_offset) {
            Some((descriptor, wave_offset)) => self.open_scratch(descriptor, wave_offset, flat),
            None if target.has::<features::architected_flat_scratch>() => Scratch::Architected,
            None => Scratch::Unavailable,
        };
        settings
    }

    fn initial(&mut self, bank: opsmith_core::Bank, index: u32, width: u8) -> Operand {
        // The scratch descriptor is not the allocator's to place, unless it has to make way.
        let has_assembly = self.function.may_have(Op::InlineAsm);
        if width == 4 && !has_assembly {
            return Operand::register(bank, index, width);
        }
        let input = self.out.code.register_with(bank, width, Life::Input(index));
        if has_assembly { self.out.moved(input, bank, width) } else { input }
    }

    /// Loads the `wanted` ones of `count` words, with few instructions and without many registers for the gaps.
    fn load_arguments(&mut self, mut wanted: u128, count: u32) {
        let Some(&(.., base)) = self.inputs.registers.iter().find(|input| input.0 == KERNARG_POINTER) else { return };
        self.inputs.arguments = vec![ZERO; 128 - wanted.leading_zeros() as usize];
        while wanted != 0 {
            let first = wanted.trailing_zeros();
            // A pair keeps its alignment only if the load starts at an even word.
            let start = if wanted >> first & 2 != 0 { first & !1 } else { first };
            let pays = |size: &u32| {
                let own = (wanted >> start) as u32 & !(u32::MAX << size);
                start + size <= count.next_multiple_of(4) && own >> (size / 2) != 0 && 2 * own.count_ones() >= *size
            };
            let size = [16, 8, 4, 2].into_iter().find(pays).unwrap_or(1);
            let start = if size == 1 { first } else { start };
            let loaded = self.out.code.register(SGPR, size as u8);
            let mut inst = scalar_load(loaded, base);
            self.set_offset(&mut inst, (4 * start).into());
            self.out.add(&mut inst);
            let places = self.inputs.arguments.iter_mut().skip(start as usize).take(size as usize);
            (0..).zip(places).for_each(|(index, place)| *place = words(loaded, index, 1));
            wanted &= u128::MAX.unbounded_shl(start + size);
        }
    }

    /// Points the descriptor, and `flat_scratch` if that is wanted, at the wave's share of the scratch memory.
    fn open_scratch(&mut self, given: Operand, wave_offset: Operand, flat: Option<Operand>) -> Scratch {
        let first = if self.function.may_have(Op::InlineAsm) { HIGH_DESCRIPTOR } else { 0 };
        let own = Operand::register(SGPR, first, 4);
        self.out.assign(words(own, 2, 2), words(given, 2, 2));
        self.add_word(words(own, 0, 2), words(given, 0, 2), wave_offset);
        let (target, flat_scratch) = (self.out.target, Operand::register(banks::FLAT_SCRATCH, 0, 2));
        match flat {
            Some(flat) if target.has::<condition!(gfx10..)>() => {
                let sum = self.out.code.register(SGPR, 2);
                self.add_word(sum, flat, wave_offset);
                for (half, id) in halves(sum).into_iter().zip(FLAT_SCRATCH_REGISTERS) {
                    self.out.emit(SSetregB32::new(HardwareBits::new(id, 0, 32), half));
                }
            }
            Some(flat) if target.has::<features::gfx9>() => self.add_word(flat_scratch, flat, wave_offset),
            Some(flat) => {
                // These hold the size for a lane, and the offset in units of 256 bytes.
                let ([offset, size], [low, high], sum) =
                    (halves(flat), halves(flat_scratch), self.out.code.register(SGPR, 1));
                self.out.emit(SAddU32::new(sum, offset, wave_offset));
                self.out.assign(low, size);
                self.out.emit(SLshrB32::new(high, sum, word(8)));
            }
            None => {}
        }
        Scratch::Buffer(first)
    }

    fn add_word(&mut self, to: Operand, pair: Operand, addend: Operand) {
        self.out.emit(SAddU32::new(words(to, 0, 1), words(pair, 0, 1), addend));
        self.out.emit(SAddcU32::new(words(to, 1, 1), words(pair, 1, 1), ZERO));
    }

    /// A call of an intrinsic that gives an input.
    pub(super) fn input(&mut self, value: Value) -> Option<Operand> {
        let (intrinsic, ty, target) = (self.function[value].intrinsic()?, self.ty(value), self.out.target);
        let axis =
            |ids: [Intrinsic; 3]| ids.iter().position(|&id| id == intrinsic && ty == Type::I32).map(|at| at as u32);
        match intrinsic {
            ARGUMENT_WORD => self.inputs.arguments.get(self.operands::<1>(value)[0].number() as usize).copied(),
            APERTURE => Some(self.aperture(self.operands::<1>(value)[0].number() as u8)),
            _ if let Some(axis) = axis(WORKITEM_ID)
                && self.inputs.is_packed =>
            {
                let (packed, id) = (self.inputs.registers.last()?.2, self.register(value));
                self.out.emit(start::unpack_workitem_id(id, packed, axis));
                Some(id)
            }
            _ if let Some(axis) = axis(WORKGROUP_ID)
                && target.has::<condition!(gfx12..)>() =>
            {
                let id = self.out.code.register(SGPR, 1);
                self.out.emit(start::unpack_workgroup_id(id, axis, target)?);
                Some(id)
            }
            _ => self.inputs.registers.iter().find(|input| (input.0, input.1) == (intrinsic, ty)).map(|input| input.2),
        }
    }

    fn aperture(&mut self, space: u8) -> Operand {
        let (start, named) = (self.out.code.register(SGPR, 2), |bank| Operand::register(bank, 0, 0));
        if space == space::PRIVATE && self.out.target.has::<features::gfx1250_insts>() {
            for (half, bank) in
                halves(start).into_iter().zip([banks::FLAT_SCRATCH_BASE_LO, banks::FLAT_SCRATCH_BASE_HI])
            {
                self.out.emit(SMovB32::new(half, named(bank)));
            }
        } else {
            self.out.emit(SMovB64::new(
                start,
                named(if space == space::PRIVATE { banks::PRIVATE_BASE } else { banks::SHARED_BASE }),
            ));
        }
        start
    }

    /// The address of a variable, by its distance from the code. The addends are worked out once the code has its size.
    pub(super) fn variable_address(&mut self, leaf: Value) -> Option<Operand> {
        let Detail::Global(global) = self.function[leaf].detail else { return None };
        let [here, address] = [(); 2].map(|()| self.out.code.register(SGPR, 2));
        let [low, high] = [relocation::REL32_LO, relocation::REL32_HI].map(|kind| Symbol {
            id: global.as_u32(),
            relocation: kind as u8,
            addend: 0,
        });
        self.out.emit(SGetpcB64::new(here));
        let mut upper = words(here, 1, 1);
        if self.out.target.has::<condition!(all(gfx12, not(gfx1250_insts)))>() {
            // There the counter comes without its sign.
            upper = self.out.code.register(SGPR, 1);
            self.out.emit(SSextI32I16::new(upper, words(here, 1, 1)));
        }
        self.out.emit(SAddU32::new(words(address, 0, 1), words(here, 0, 1), low));
        self.out.emit(SAddcU32::new(words(address, 1, 1), upper, high));
        (self.ty(leaf).bits() == 64).then_some(address)
    }
}
