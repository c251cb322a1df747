//! What is known about the bits of a word.

use opsmith_codegen::ir::{Intrinsic, Op, Type, Value};

use super::{Legalizer, WORD};
use crate::compile::intrinsics::*;

#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// The bits that are zero.
    pub zeros: u32,
    /// How many bits below the highest equal it.
    pub signs: u32,
}

impl Known {
    pub fn at_most(largest: u32) -> Self {
        Self::with_zeros(!u32::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0))
    }

    pub fn with_zeros(zeros: u32) -> Self {
        Self { zeros, signs: zeros.leading_ones().saturating_sub(1) }
    }

    pub fn signed(bits: u32) -> Self {
        Self { zeros: 0, signs: 32 - bits }
    }

    /// What holds from this number up to `high`.
    pub fn between(self, high: Self, signed: bool) -> Self {
        if signed && !self.is_natural() {
            return Self::signed(self.signed_bits().max(high.signed_bits()));
        }
        Self::at_most(high.largest() as u32)
    }

    /// A number that the word, taken as unsigned, does not exceed.
    pub fn largest(self) -> u64 {
        (!self.zeros).into()
    }

    /// How many bits hold the word with its sign.
    pub fn signed_bits(self) -> u32 {
        32 - self.signs
    }

    pub fn is_natural(self) -> bool {
        self.zeros >> 31 == 1
    }
}

impl Legalizer<'_> {
    pub(super) fn known(&self, value: Value) -> Known {
        match self.bits(value) {
            Some(bits) => {
                let bits = bits as u32;
                Known { zeros: !bits, signs: bits.leading_zeros().max(bits.leading_ones()) - 1 }
            }
            None => self.known[value],
        }
    }

    pub(super) fn deduce(&self, op: Op, intrinsic: Option<Intrinsic>, ty: Type, args: &[Value]) -> Known {
        if ty != WORD || args.is_empty() {
            return Known::default();
        }
        let (left, right) = (self.known(args[0]), self.known(args[args.len() - 1]));
        let amount = self.bits(args[args.len() - 1]).map(|amount| amount as u32 % 32);
        let bounded = |largest: u64, low: u32| {
            u32::try_from(largest).map_or(0, |largest| Known::at_most(largest).zeros)
                | !u32::MAX.checked_shl(low).unwrap_or(0)
        };
        let (low, other_low) = (left.zeros.trailing_ones(), right.zeros.trailing_ones());
        let signs = left.signs.min(right.signs);
        let (zeros, signs) = match (op, amount) {
            (Op::And, _) => (left.zeros | right.zeros, signs),
            (Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMax, _) => (left.zeros & right.zeros, signs),
            (Op::Select, _) => (self.known(args[1]).zeros & right.zeros, self.known(args[1]).signs.min(right.signs)),
            (Op::UMin, _) => (bounded(left.largest().min(right.largest()), 0), signs),
            (Op::Add, _) => (bounded(left.largest() + right.largest(), low.min(other_low)), signs.saturating_sub(1)),
            (Op::Sub, _) => (bounded(u64::MAX, low.min(other_low)), signs.saturating_sub(1)),
            (Op::Mul, _) => {
                let signs = 32_u32.saturating_sub(left.signed_bits() + right.signed_bits());
                (bounded(left.largest() * right.largest(), low + other_low), signs)
            }
            (Op::UMulHigh, _) => (bounded((left.largest() * right.largest()) >> 32, 0), 0),
            (Op::Shl, Some(by)) => (!(!left.zeros << by), left.signs.saturating_sub(by)),
            (Op::LShr, Some(by)) => (!(!left.zeros >> by), 0),
            (Op::LShr, None) => (bounded(left.largest(), 0), 0),
            (Op::AShr, by) => (0, (left.signs + by.unwrap_or(0)).min(31)),
            (Op::Ctpop, _) => (bounded(32, 0), 0),
            (Op::Intrinsic, Some(width @ 1..)) if intrinsic == Some(UNSIGNED_FIELD) => (u32::MAX << width, 0),
            (Op::Intrinsic, Some(width @ 1..)) if intrinsic == Some(SIGNED_FIELD) => (0, 32 - width),
            (Op::Intrinsic, _) if matches!(intrinsic, Some(COUNT_LOW_LANES | COUNT_HIGH_LANES)) => {
                (bounded(right.largest() + 32, 0), 0)
            }
            _ => (0, 0),
        };
        Known { zeros, signs: signs.max(Known::with_zeros(zeros).signs) }
    }
}
