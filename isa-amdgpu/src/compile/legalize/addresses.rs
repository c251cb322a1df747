//! Addresses: of arguments, variables and the frame, their offsets, and their spaces.
//!
//! A constant offset comes last, where an access can take it. On a private address it has `nuw` only if what comes
//! before is known not to be negative, which the hardware checks by itself.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Detail, Flags, Global, Op, Type, Value};

use super::{Legalizer, WORD, carrier};
use crate::compile::arguments::{PRIVATE_BASE, SHARED_BASE};
use crate::compile::intrinsics::*;
use crate::compile::target::{CONSTANT_POINTER, space};

/// On gfx1250, a flat address in scratch memory has the lane's number from this bit of its upper word on.
const LANE_SHIFT: u32 = 20;

impl Legalizer<'_> {
    /// Gives the parameters, the variables and the frame their values at the start of the kernel.
    pub(super) fn leaves(&mut self, variables: &[(Global, Value)]) {
        for (param, offset) in std::mem::take(&mut self.builder.function.params).into_iter().zip(self.layout.offsets())
        {
            let (ty, address) = (self.ty(param.value), self.argument_address(offset));
            self.builder.place = self.builder.function[param.value].place;
            let value = match param.in_memory {
                Some(_) => address,
                None => self.load(ty, address, Access::plain(4).at(offset.into()), Flags::INVARIANT),
            };
            self.new[param.value] = Some(self.rename(value, carrier(ty)));
        }
        for &(global, leaf) in variables {
            let address = match self.layout.shared_address(global) {
                Some(address) => self.constant(self.ty(leaf), address.into()),
                None => self.op(Op::Freeze, self.ty(leaf), &[leaf]),
            };
            self.new[leaf] = Some(address);
        }
        if self.builder.function.may_have(Op::Frame) {
            for leaf in self.builder.function.values() {
                if self.builder.function[leaf].op == Op::Frame {
                    self.new[leaf] = Some(self.constant(self.ty(leaf), 0));
                }
            }
        }
    }

    pub(super) fn argument_address(&mut self, offset: u32) -> Value {
        let (base, offset) =
            (self.call(KERNARG_POINTER, CONSTANT_POINTER, &[]), self.constant(Type::I64, offset.into()));
        self.offset(base, offset, Flags::NONE)
    }

    /// An address without its constant offset, and that offset.
    pub(super) fn without_offset(&self, address: Value) -> (Value, i64) {
        match *self.parts_of(address, Op::PtrAdd) {
            [base, offset] if let Some(offset) = self.builder.function.constant_signed(offset) => (base, offset),
            _ => (address, 0),
        }
    }

    pub(super) fn offset(&mut self, address: Value, bytes: Value, mut flags: Flags) -> Value {
        let (ty, (mut base, mut offset)) = (self.ty(address), self.without_offset(address));
        if base != address {
            flags = flags & self.builder.function[address].flags;
        }
        if let Some(start) = self.bits(base).filter(|_| ty.bits() == 32) {
            (base, offset) = (self.constant(ty, 0), offset.wrapping_add(start as i32 as i64));
        }
        match self.builder.function.constant_signed(bytes) {
            Some(more) => offset = offset.wrapping_add(more),
            None if ty.bits() == 32 => {
                let (index, more) = self.with_constant(bytes, Op::Add).unwrap_or((bytes, 0));
                let word = self.rename(base, WORD);
                let sum = self.binary(Op::Add, word, index);
                flags = if more == 0 { flags } else { Flags::NONE };
                (base, offset) = (self.rename(sum, ty), offset.wrapping_add((more as i32).into()));
            }
            None => {
                flags = if offset == 0 { flags } else { Flags::NONE };
                base = self.op(Op::PtrAdd, ty, &[base, bytes]);
            }
        }
        if let Some(start) = self.bits(base) {
            return self.constant(ty, start.wrapping_add(offset as u64));
        } else if ty.bits() == 32 {
            let word = self.rename(base, WORD);
            flags = if self.known(word).is_natural() { Flags::NUW } else { flags };
        }
        let offset = self.constant(ty.lane_as_int(), offset as u64);
        match self.bits(offset) {
            Some(0) => base,
            _ => self.pure(Op::PtrAdd, ty, &[base, offset], flags & (Flags::NUW | Flags::INBOUNDS), Detail::None),
        }
    }

    /// The upper word of the flat addresses of workgroup or private memory.
    fn aperture(&mut self, space: u8) -> Value {
        if self.has::<condition!(gfx9..)>() {
            let space = self.word(space.into());
            let start = self.call(APERTURE, Type::I64, &[space]);
            return self.part(start, 1, WORD);
        }
        let hidden = self.layout.hidden_start();
        let address =
            self.argument_address(hidden + if space == space::WORKGROUP { SHARED_BASE } else { PRIVATE_BASE });
        self.load(WORD, address, Access::plain(4), Flags::INVARIANT)
    }

    /// Whether each lane's scratch memory has flat addresses of its own.
    fn is_global_scratch(&self, space: u8) -> bool {
        space == space::PRIVATE && self.has::<features::gfx1250_insts>()
    }

    pub(super) fn lies_in(&mut self, address: Value, space: u8) -> Value {
        let (high, aperture) = (self.part(address, 1, WORD), self.aperture(space));
        if !self.is_global_scratch(space) {
            return self.compare(Op::IEq, high, aperture);
        }
        let difference = self.binary(Op::Xor, high, aperture);
        self.compare_with(Op::IUlt, difference, 1 << (LANE_SHIFT + 6))
    }

    /// In the spaces of 32 bits, a null pointer has all bits set.
    pub(super) fn change_space(&mut self, address: Value, ty: Type) -> Option<Value> {
        let (from, null, zero) = (self.ty(address), self.word(u32::MAX), self.constant(Type::I64, 0));
        let bits = self.rename(address, from.lane_as_int());
        let narrow = if from.bits() == 32 { from.space()? } else { ty.space()? };
        let start = self.is_global_scratch(narrow).then(|| {
            let space = self.word(narrow.into());
            self.call(APERTURE, Type::I64, &[space])
        });
        let changed = match (from.bits(), ty.bits()) {
            (64, 64) => bits,
            (64, _) if from.space() == Some(space::FLAT) => {
                let is_null = self.compare(Op::IEq, bits, zero);
                let within = start.map_or(bits, |start| self.binary(Op::Sub, bits, start));
                let low = self.part(within, 0, WORD);
                self.select(is_null, null, low)
            }
            (_, 64) if ty.space() == Some(space::FLAT) => {
                let flat = match start {
                    Some(start) => {
                        let none = self.word(0);
                        let lane = self.call(COUNT_LOW_LANES, WORD, &[null, none]);
                        let high = self.with(Op::Shl, lane, LANE_SHIFT);
                        let own = self.join([bits, high]);
                        self.binary(Op::Add, start, own)
                    }
                    None => {
                        let aperture = self.aperture(narrow);
                        self.join([bits, aperture])
                    }
                };
                let is_null = if self.known(bits).is_natural() {
                    self.constant(Type::I1, 0)
                } else {
                    self.compare(Op::IEq, bits, null)
                };
                self.select(is_null, zero, flat)
            }
            _ => return None,
        };
        Some(self.rename(changed, ty))
    }
}
