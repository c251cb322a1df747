//! Taking values apart into words and lanes, and putting them together.

use opsmith_codegen::ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::{Legalizer, WORD};

impl Legalizer<'_> {
    /// The low or the high word of 64 bits.
    pub(super) fn half(&mut self, value: Value, index: u8) -> Value {
        let function = &*self.0.function;
        match (function.constant_bits(value), function[value].op, function.args(value)) {
            (Some(bits), ..) => self.word((bits >> (32 * index)) as u32),
            (_, Op::ZExt, &[low]) if function[low].ty == WORD => [low, self.word(0)][usize::from(index)],
            (_, Op::Bitcast, &[words]) if function[words].ty == WORD.with_lanes(2) => self.0.lane(words, index),
            _ => {
                let words = self.0.bitcast(value, WORD.with_lanes(2));
                self.0.lane(words, index)
            }
        }
    }

    pub(super) fn join(&mut self, halves: [Value; 2]) -> Value {
        if self.0.function.constant_bits(halves[1]) == Some(0) {
            return self.op(Op::ZExt, Type::I64, &halves[..1]);
        }
        let words = self.0.vector(&halves);
        self.0.bitcast(words, Type::I64)
    }

    /// A lane of 8 or 16 bits. Vectors are packed in registers as they are in memory.
    pub(super) fn extract(&mut self, vector: Value, index: u32, ty: Type) -> Option<Value> {
        if !matches!(ty.bits(), 8 | 16) {
            return None;
        }
        let words = self.0.bitcast(vector, WORD.with_lanes(self.ty(vector).bits().div_ceil(32) as u8));
        let word = self.0.lane(words, (index * ty.bits() / 32) as u8);
        let lane = self.with_word(Op::LShr, word, index * ty.bits() % 32);
        Some(self.rename(lane, ty))
    }

    pub(super) fn pack(&mut self, lanes: &[Value], ty: Type) -> Value {
        let bits = ty.lane_bits();
        let mut words = SmallVec::<[_; 4]>::new();
        for lanes in lanes.chunks(32 / bits as usize) {
            let mut word = self.word(0);
            for (shift, &lane) in (0..).step_by(bits as usize).zip(lanes) {
                let lane = self.rename(lane, ty.lane_as_int());
                let lane = if shift + bits == 32 { self.rename(lane, WORD) } else { self.op(Op::ZExt, WORD, &[lane]) };
                let lane = self.with_word(Op::Shl, lane, shift);
                word = self.binary(Op::Or, word, lane);
            }
            words.push(word);
        }
        let words = self.0.vector(&words);
        self.0.bitcast(words, ty)
    }
}
