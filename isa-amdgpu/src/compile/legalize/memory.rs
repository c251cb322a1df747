//! Accesses, as those of integers and of words that one instruction can move.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{
    Access, Detail, Flags, Function, Inst, Op, Ordering, SecondaryMap, Signature, Type, Value, WITHIN_OBJECT,
};

use super::parts::word_count;
use super::{Known, Legalizer, Values, WORD, as_bits, carrier};
use crate::compile::intrinsics::*;
use crate::compile::target::{space, widest_access};

/// The arguments up to this byte are loaded together at the start.
const POOLED_BYTES: i64 = 512;

/// The loads of less than a word whose users all take them as signed.
pub(super) fn signed_loads(function: &Function) -> SecondaryMap<Value, bool> {
    let mut signed = SecondaryMap::new();
    if function.may_have(Op::SExt) || function.may_have(Op::SiToFp) {
        for wanted in [true, false] {
            for (_, user) in function.instructions() {
                let (op, args) = (function[user].op, function.args(user));
                if matches!(op, Op::SExt | Op::SiToFp) == wanted && (wanted || matches!(op, Op::ZExt | Op::UiToFp)) {
                    signed[args[0]] = wanted && function[args[0]].op == Op::Load && function[args[0]].ty.bits() < 32;
                }
            }
        }
    }
    signed
}

impl Legalizer<'_> {
    pub(super) fn access(&mut self, value: Value, inst: Inst, args: &[Value]) -> Option<Value> {
        let (access, ty, address) = (inst.access()?, self.builder.function.accessed_type(value), args[0]);
        if access.ordering != Ordering::Plain && (ty.bits() > 64 || access.align < ty.bytes()) {
            return None;
        }
        let result = match inst.op {
            Op::Load => {
                let sign = if self.signed_loads[value] { Flags::SEXT } else { Flags::NONE };
                self.load(ty, address, access, inst.flags | sign)
            }
            Op::Store => {
                let data = if ty == Type::I1 { self.extend(args[1], 1, false) } else { args[1] };
                return Some(self.store(ty, address, data, access, inst.flags));
            }
            _ if inst.op.signature() == Signature::FloatAtomic => return None,
            op => {
                let mut data: Values = args[1..].iter().map(|&data| self.rename(data, as_bits(ty))).collect();
                // Outside workgroup memory, the new and the expected value are one operand.
                if let [expected, new] = data[..]
                    && self.ty(address).space() != Some(space::WORKGROUP)
                {
                    data =
                        Values::from_slice(&[self.tuple(&[new, expected], WORD.with_lanes(2 * word_count(ty) as u8))]);
                }
                data.insert(0, address);
                self.builder.detailed(op, as_bits(ty), &data, inst.flags, inst.detail)
            }
        };
        Some(self.rename(result, carrier(ty)))
    }

    /// The offsets and sizes of the accesses that move `bytes`. None but the first in a word starts within it.
    fn pieces(&self, address: Value, bytes: u32, access: Access) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (space, target) = (self.ty(address).space().unwrap_or(space::FLAT), *self.target);
        let has_triples = !self.has::<features::gfx6>();
        // Before gfx9, a flat access does not follow the way that scratch memory interleaves the lanes' words.
        let may_be_scratch = space == space::FLAT && self.layout.has_flat_scratch && access.ordering == Ordering::Plain;
        let most = if may_be_scratch && !self.has::<condition!(gfx9..)>() { 4 } else { bytes };
        let size_at = move |offset: u32| {
            let room = (bytes - offset).min(most).min(widest_access(space, access.at(offset.into()).align, &target));
            let room = if offset.is_multiple_of(4) { room } else { room.min(1 << offset.trailing_zeros()) };
            (offset < bytes)
                .then(|| (offset, if (12..16).contains(&room) && has_triples { 12 } else { 1 << room.ilog2() }))
        };
        std::iter::successors(size_at(0), move |&(offset, size)| size_at(offset + size))
    }

    fn piece(&mut self, op: Op, ty: Type, args: &[Value], offset: u32, access: Access, flags: Flags) -> Value {
        let mut args = Values::from_slice(args);
        if offset != 0 {
            let bytes = self.constant(self.ty(args[0]).lane_as_int(), offset.into());
            args[0] = self.offset(args[0], bytes, WITHIN_OBJECT);
        }
        self.builder.detailed(op, ty, &args, flags, Detail::Access(access.at(offset.into())))
    }

    /// A load of `ty`. Less than a word comes as a word.
    pub(super) fn load(&mut self, ty: Type, address: Value, mut access: Access, mut flags: Flags) -> Value {
        if ty == Type::I1 {
            let byte = self.load(Type::I8, address, access, flags);
            return self.lowest_bit(byte);
        }
        let (base, start) = self.without_offset(address);
        let (input, mut bytes) = (self.builder.function[base].intrinsic(), ty.bytes());
        let is_constant = self.ty(address).space() == Some(space::CONSTANT) && access.is_plain();
        if matches!(input, Some(KERNARG_POINTER | DISPATCH_POINTER | QUEUE_POINTER)) && is_constant {
            access.align = Access::plain(16).at(start as u64).align;
            if start % 4 > 0 && start % 4 + i64::from(bytes) <= 4 {
                let aligned = self.constant(Type::I64, start as u64 & !3);
                let aligned = self.offset(base, aligned, Flags::NONE);
                let word = self.load(WORD, aligned, access, flags.without(Flags::SEXT));
                return self.with(Op::LShr, word, 8 * (start % 4) as u32);
            } else if input == Some(KERNARG_POINTER)
                && access.align >= 4
                && (0..=POOLED_BYTES - i64::from(bytes)).contains(&start)
            {
                let words: Values =
                    (0..word_count(ty)).map(|word| self.argument_word(start as u32 / 4 + word)).collect();
                return self.tuple(&words, if bytes < 4 { WORD } else { ty });
            }
        }
        // The scalar unit loads only whole words.
        if is_constant && access.align >= 4 {
            bytes = bytes.next_multiple_of(4);
        }
        let mut words = Values::new();
        for (offset, size) in self.pieces(address, bytes, access) {
            flags = if size == bytes && size < 4 { flags } else { flags.without(Flags::SEXT) };
            let piece =
                self.piece(Op::Load, as_bits(Type::I8.with_lanes(size as u8)), &[address], offset, access, flags);
            if size == bytes && size >= 4 {
                return if ty.bytes() < 4 { piece } else { self.rename(piece, ty) };
            } else if size >= 4 {
                words.extend(self.words(piece));
                continue;
            }
            let (word, bits) = (self.rename(piece, WORD), 8 * size);
            self.known[word] =
                if flags.contains(Flags::SEXT) { Known::signed(bits) } else { Known::with_zeros(u32::MAX << bits) };
            let placed = self.with(Op::Shl, word, 8 * (offset % 4));
            let lower = if offset.is_multiple_of(4) { None } else { words.pop() };
            let word = lower.map_or(placed, |lower| self.binary(Op::Or, placed, lower));
            words.push(word);
        }
        self.tuple(&words, if ty.bytes() < 4 { WORD } else { ty })
    }

    fn argument_word(&mut self, index: u32) -> Value {
        let number = self.word(index);
        self.call(ARGUMENT_WORD, WORD, &[number])
    }

    fn store(&mut self, ty: Type, address: Value, data: Value, access: Access, flags: Flags) -> Value {
        let mut last = address;
        for (offset, size) in self.pieces(address, ty.bytes(), access) {
            let piece = as_bits(Type::I8.with_lanes(size as u8));
            let part = match size {
                4.. => self.part(data, offset / 4, piece),
                _ => {
                    let word = self.part(data, offset / 4, WORD);
                    let word = self.with(Op::LShr, word, 8 * (offset % 4));
                    self.op(Op::Trunc, piece, &[word])
                }
            };
            last = self.piece(Op::Store, Type::VOID, &[address, part], offset, access, flags);
        }
        last
    }
}
