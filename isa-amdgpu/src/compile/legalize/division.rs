//! Integer division, from an estimate of the reciprocal that errs downward.

use opsmith_codegen::ir::{Detail, Flags, Op, Type, Value};

use super::words::is_signed;
use super::{Legalizer, WORD};
use crate::compile::intrinsics::RECIPROCAL;

/// Below this, the quotient of two floats cannot be rounded up to the next whole number.
const SMALL: u64 = 1 << 20;
/// 2 to the power of 32.
const WORD_RANGE: f64 = (1_u64 << 32) as f64;

impl Legalizer<'_> {
    /// A quotient or a remainder of words or of 64 bits.
    pub(super) fn divide(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let is_remainder = matches!(op, Op::URem | Op::SRem);
        if !is_signed(op) {
            return self.unsigned_division(dividend, divisor)[usize::from(is_remainder)];
        }
        let [(top, top_signs), (bottom, bottom_signs)] = [dividend, divisor].map(|number| self.magnitude(number));
        let signs = if is_remainder { top_signs } else { self.binary(Op::Xor, top_signs, bottom_signs) };
        let result = self.unsigned_division(top, bottom)[usize::from(is_remainder)];
        self.with_sign(result, signs)
    }

    /// As `without_sign`, keeping what is known of the size.
    fn magnitude(&mut self, number: Value) -> (Value, Value) {
        if self.ty(number) != WORD {
            let Some(word) = self.narrowed(number, true) else { return self.without_sign(number) };
            let (magnitude, signs) = self.magnitude(word);
            return (self.widen(magnitude, false), self.join([signs; 2]));
        }
        let (known, (magnitude, signs)) = (self.known(number), self.without_sign(number));
        if !known.is_natural() && self.bits(magnitude).is_none() {
            self.known[magnitude] = super::Known::at_most(1 << (known.signed_bits() - 1));
        }
        (magnitude, signs)
    }

    /// The quotient and the remainder.
    fn unsigned_division(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let ty = self.ty(dividend);
        if ty != WORD
            && let Some([top, bottom]) = self.both_narrowed([dividend, divisor], false)
        {
            return self.unsigned_division(top, bottom).map(|word| self.widen(word, false));
        }
        if ty != WORD
            && let Some(top) = self.narrowed(dividend, false)
        {
            // A divisor of more than a word goes into one no time.
            let [low, high] = self.halves(divisor);
            let (fits, zero) = (self.compare_with(Op::IEq, high, 0), self.word(0));
            let [quotient, remainder] = self.unsigned_division(top, low);
            let words = [self.select(fits, quotient, zero), self.select(fits, remainder, top)];
            return words.map(|word| self.widen(word, false));
        }
        let is_small = ty == WORD && self.known(dividend).largest().max(self.known(divisor).largest()) < SMALL;
        let mut quotient = if is_small {
            let [top, bottom] = [dividend, divisor].map(|word| self.op(Op::UiToFp, Type::F32, &[word]));
            let reciprocal = self.call(RECIPROCAL, Type::F32, &[bottom]);
            let quotient = self.arithmetic(Op::FMul, &[top, reciprocal]);
            let quotient = self.estimate_as_word(quotient);
            self.known[quotient] = super::Known::at_most(SMALL as u32);
            quotient
        } else {
            let (mut reciprocal, negated) = (self.scaled_reciprocal(divisor), self.negate(divisor));
            // Each of Newton's steps doubles the number of right bits.
            for _ in 0..ty.bits() / 32 {
                let error = self.binary(Op::Mul, negated, reciprocal);
                let step = self.binary(Op::UMulHigh, reciprocal, error);
                reciprocal = self.binary(Op::Add, reciprocal, step);
            }
            self.binary(Op::UMulHigh, dividend, reciprocal)
        };
        let product = self.binary(Op::Mul, quotient, divisor);
        let mut remainder = self.binary(Op::Sub, dividend, product);
        for _ in 0..if is_small { 1 } else { 2 } {
            let is_short = self.compare(Op::IUge, remainder, divisor);
            let (more, less) = (self.with(Op::Add, quotient, 1), self.binary(Op::Sub, remainder, divisor));
            (quotient, remainder) = (self.select(is_short, more, quotient), self.select(is_short, less, remainder));
        }
        [quotient, remainder]
    }

    /// A little less than the range of the divisor's type, divided by it.
    fn scaled_reciprocal(&mut self, divisor: Value) -> Value {
        let floats =
            self.words(divisor).iter().map(|&word| self.op(Op::UiToFp, Type::F32, &[word])).collect::<Vec<_>>();
        let (whole, scale) = match floats[..] {
            [low, high] => {
                let range = self.number(Type::F32, WORD_RANGE);
                (self.arithmetic(Op::Fma, &[high, range, low]), f32::from_bits(0x5f7f_fffc))
            }
            _ => (floats[0], f32::from_bits(0x4f7f_fffe)),
        };
        let reciprocal = self.call(RECIPROCAL, Type::F32, &[whole]);
        let scaled = self.times(reciprocal, scale.into());
        if floats.len() == 1 {
            return self.estimate_as_word(scaled);
        }
        let halves = self.split_float(scaled).map(|half| self.estimate_as_word(half));
        self.join(halves)
    }

    /// `exact` marks the conversion as one after which uniform work is best done by the scalar unit again.
    fn estimate_as_word(&mut self, float: Value) -> Value {
        self.pure(Op::FpToUi, WORD, &[float], Flags::EXACT, Detail::None)
    }

    /// What a float has below 2 to the power of 32, and how many times it has that.
    pub(super) fn split_float(&mut self, float: Value) -> [Value; 2] {
        let scaled = self.times(float, 1.0 / WORD_RANGE);
        let (high, range) = (self.whole(Op::Floor, scaled), self.number(self.ty(float), -WORD_RANGE));
        [self.arithmetic(Op::Fma, &[high, range, float]), high]
    }
}
