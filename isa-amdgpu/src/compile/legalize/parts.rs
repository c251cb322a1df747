//! Taking values apart into words and lanes, and putting them together.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Op, Type, Value};

use super::{Legalizer, Values, WORD, carrier};
use crate::compile::intrinsics::PACK;

pub(super) fn word_count(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

impl Legalizer<'_> {
    /// The same registers as another type.
    pub(super) fn rename(&mut self, mut value: Value, ty: Type) -> Value {
        // A load of less than a word is what tells the upper bits of its register.
        if let &[inner] = self.parts_of(value, Op::Bitcast)
            && self.ty(value) != ty
            && self.builder.function[inner].access().is_none_or(|_| self.ty(inner).bits() >= 32)
        {
            value = inner;
        }
        match self.bits(value) {
            _ if self.ty(value) == ty => value,
            Some(bits) if !ty.is_vector() => self.constant(ty, bits),
            _ => self.op(Op::Bitcast, ty, &[value]),
        }
    }

    /// The words of `value` from `first` on that make up a `ty`.
    pub(super) fn part(&mut self, value: Value, first: u32, ty: Type) -> Value {
        let count = word_count(ty);
        if word_count(self.ty(value)) == count {
            return self.rename(value, ty);
        } else if let Some(bits) = self.bits(value) {
            let word = self.word((bits >> (32 * first)) as u32);
            return self.rename(word, ty);
        }
        let args = Values::from_slice(self.builder.function.args(value));
        match self.builder.function[value].op {
            Op::Bitcast => self.part(args[0], first, ty),
            Op::ExtractElement => self.part(args[0], first + self.bits(args[1]).unwrap_or(0) as u32, ty),
            Op::BuildVector => {
                let size = word_count(self.ty(args[0]));
                if first % size + count <= size {
                    return self.part(args[(first / size) as usize], first % size, ty);
                }
                let words: Values = (first..first + count).map(|index| self.part(value, index, WORD)).collect();
                self.tuple(&words, ty)
            }
            _ => {
                let first = self.word(first);
                let part = self.op(Op::ExtractElement, if count == 1 { WORD } else { ty }, &[value, first]);
                self.rename(part, ty)
            }
        }
    }

    pub(super) fn words(&mut self, value: Value) -> Values {
        (0..word_count(self.ty(value))).map(|index| self.part(value, index, WORD)).collect()
    }

    pub(super) fn halves(&mut self, value: Value) -> [Value; 2] {
        [0, 1].map(|index| self.part(value, index, WORD))
    }

    /// Parts of one size, side by side.
    pub(super) fn tuple(&mut self, parts: &[Value], ty: Type) -> Value {
        let size = word_count(self.ty(parts[0]));
        let origin = |part: Value| {
            let part = self.parts_of(part, Op::Bitcast).first().copied().unwrap_or(part);
            let &[whole, first] = self.parts_of(part, Op::ExtractElement) else { return None };
            Some((whole, self.bits(first)? as u32))
        };
        let in_a_row = origin(parts[0]).filter(|&(whole, first)| {
            (0..).zip(parts).all(|(index, &part)| origin(part) == Some((whole, first + index * size)))
        });
        match (parts, in_a_row) {
            (&[only], _) => self.rename(only, ty),
            (_, Some((whole, first))) => self.part(whole, first, ty),
            (&[low, high], _)
                if size == 1
                    && let Some((low, high)) = self.bits(low).zip(self.bits(high)) =>
            {
                let both = self.constant(Type::I64, high << 32 | low);
                self.rename(both, ty)
            }
            _ => self.op(Op::BuildVector, ty, parts),
        }
    }

    pub(super) fn join(&mut self, halves: [Value; 2]) -> Value {
        self.tuple(&halves, Type::I64)
    }

    /// The lane `index` of a vector, whose lanes have the type `ty`.
    pub(super) fn lane(&mut self, vector: Value, index: u32, ty: Type) -> Value {
        let start = index * ty.bits();
        if ty.bits() >= 32 {
            return self.part(vector, start / 32, ty);
        }
        let word = self.part(vector, start / 32, WORD);
        let lane = self.with(Op::LShr, word, start % 32);
        self.rename(lane, carrier(ty))
    }

    /// The vector `ty` of these lanes.
    pub(super) fn pack(&mut self, lanes: &[Value], ty: Type) -> Value {
        let bits = ty.lane_bits();
        if bits >= 32 {
            return self.tuple(lanes, ty);
        }
        let lanes: Values = lanes.iter().map(|&lane| self.rename(lane, WORD)).collect();
        let words: Values = lanes.chunks((32 / bits) as usize).map(|lanes| self.packed_word(lanes, bits)).collect();
        self.tuple(&words, ty)
    }

    /// A word that starts with the lowest `bits` of each of `lanes`. What lies above them is undefined.
    pub(super) fn packed_word(&mut self, lanes: &[Value], bits: u32) -> Value {
        let &[low, .., _] = lanes else { return lanes[0] };
        let (lower, upper) = lanes.split_at(lanes.len().next_power_of_two() / 2);
        let (width, is_lane) = (bits * lower.len() as u32, |(at, &lane): (u32, &Value)| {
            at == 0 || self.with_constant(lane, Op::LShr) == Some((low, at * bits))
        });
        if (0..).zip(lanes).all(is_lane) {
            return low;
        }
        let (low, high) = (self.packed_word(lower, bits), self.packed_word(upper, bits));
        // Packed arithmetic can pick both halves from one word by itself.
        let [low_word, high_word] = [low, high].map(|half| self.with_constant(half, Op::LShr).map_or(half, |it| it.0));
        let is_clean = (self.known(low).largest() >> width == 0 && low_word != high_word)
            || self.bits(low).or(self.bits(high)).is_some();
        if width == 16 && !is_clean && self.has::<condition!(gfx9..)>() {
            return self.call(PACK, WORD, &[low, high]);
        }
        let (low, high) = (self.with(Op::And, low, !(u32::MAX << width)), self.with(Op::Shl, high, width));
        self.binary(Op::Or, high, low)
    }
}
