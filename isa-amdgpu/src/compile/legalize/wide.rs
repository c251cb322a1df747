//! Integer arithmetic on 64 bits. Sums, shifts, comparisons and products of two words stay whole.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Detail, Flags, Op, Type, Value, evaluate};

use super::words::is_signed;
use super::{Legalizer, WORD};
use crate::compile::intrinsics::{LEADING_ZEROS, TRAILING_ZEROS};

const LONG: Type = Type::I64;

impl Legalizer<'_> {
    pub(super) fn widen(&mut self, word: Value, signed: bool) -> Value {
        let high = if signed { self.with(Op::AShr, word, 31) } else { self.word(0) };
        self.join([word, high])
    }

    /// The word that `value` is the extension of, if that is plain to see.
    pub(super) fn narrowed(&self, value: Value, signed: bool) -> Option<Value> {
        let value = self.parts_of(value, Op::Bitcast).first().copied().unwrap_or(value);
        let &[low, high] = self.parts_of(value, Op::BuildVector) else { return None };
        let fits = match self.with_constant(high, Op::AShr) {
            _ if self.bits(high) == Some(0) => !signed || self.known(low).is_natural(),
            Some((word, 31)) => {
                signed && (word == low || self.with_constant(low, Op::AShr).is_some_and(|it| it.0 == word))
            }
            _ => false,
        };
        (fits && self.ty(low) == WORD).then_some(low)
    }

    /// The same for two values, of which one may be a constant.
    pub(super) fn both_narrowed(&mut self, values: [Value; 2], signed: bool) -> Option<[Value; 2]> {
        let [left, right] = values.map(|value| match self.bits(value) {
            Some(bits) => {
                let fits = if signed { i32::try_from(bits as i64).is_ok() } else { bits >> 32 == 0 };
                fits.then(|| self.word(bits as u32))
            }
            None => self.narrowed(value, signed),
        });
        Some([left?, right?])
    }

    pub(super) fn narrow_comparison(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        if matches!((op, self.bits(right)), (Op::ISlt | Op::ISge, Some(0)) | (Op::ISgt, Some(u64::MAX))) {
            let [left, right] = [left, right].map(|side| self.part(side, 1, WORD));
            return Some(self.compare(op, left, right));
        }
        let unsigned = if is_signed(op) { None } else { self.both_narrowed([left, right], false) };
        let [left, right] = unsigned.or_else(|| self.both_narrowed([left, right], true))?;
        Some(self.compare(op, left, right))
    }

    pub(super) fn wide(&mut self, op: Op, args: &[Value], flags: Flags) -> Option<Value> {
        use Op::*;
        let (first, last) = (args[0], args[args.len() - 1]);
        Some(match op {
            UDiv | URem | SDiv | SRem => self.divide(op, first, last),
            UAddSat | USubSat | SAddSat | SSubSat => self.saturate(op, first, last),
            Abs => self.without_sign(first).0,
            Ctpop => {
                let [low, high] = self.halves(first).map(|half| self.op(Ctpop, WORD, &[half]));
                let count = self.binary(Add, low, high);
                self.widen(count, false)
            }
            Ctlz | Cttz => {
                let how = if op == Ctlz { LEADING_ZEROS } else { TRAILING_ZEROS };
                let [low, high] = self.halves(first).map(|half| self.call(how, WORD, &[half]));
                // Where a word has no one, its count has all bits set, and stays so.
                let (near, far) = if op == Ctlz { (high, low) } else { (low, high) };
                let far = self.with(Or, far, 32);
                let count = self.binary(UMin, near, far);
                let count = self.with(UMin, count, 64);
                self.widen(count, false)
            }
            Bswap | BitReverse => {
                let [low, high] = self.halves(first).map(|half| self.on_words(op, &[half]));
                self.join([high?, low?])
            }
            Fshl | Fshr => self.wide_funnel(op, first, args[1], last),
            _ => self.wide_binary(op, first, last, flags),
        })
    }

    /// The magnitude of a word or of 64 bits, and all ones if it was negative.
    pub(super) fn without_sign(&mut self, value: Value) -> (Value, Value) {
        let signs = self.with(Op::AShr, value, self.ty(value).bits() - 1);
        (self.with_sign(value, signs), signs)
    }

    /// `value`, negated if `signs` is all ones.
    pub(super) fn with_sign(&mut self, value: Value, signs: Value) -> Value {
        let flipped = self.binary(Op::Xor, value, signs);
        self.binary(Op::Sub, flipped, signs)
    }

    fn wide_funnel(&mut self, op: Op, high: Value, low: Value, amount: Value) -> Value {
        if let Some(by) = self.bits(amount).map(|by| by as u32 % 64) {
            let words = [self.halves(low), self.halves(high), self.halves(high)].concat();
            let by = if op == Op::Fshl { 64 - by } else { by };
            let halves =
                [0, 1].map(|at| self.funnel(words[at + by as usize / 32 + 1], words[at + by as usize / 32], by % 32));
            return self.join(halves);
        }
        // In two steps, because the whole width is no valid amount. The instructions take six bits of it.
        let amount = self.part(amount, 0, WORD);
        let rest = self.with(Op::Xor, amount, u32::MAX);
        let (main, way, other, back) =
            if op == Op::Fshl { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
        let other = self.with(back, other, 1);
        let (main, other) = (self.op(way, LONG, &[main, amount]), self.op(back, LONG, &[other, rest]));
        self.binary(Op::Or, main, other)
    }

    pub(super) fn wide_binary(&mut self, op: Op, mut left: Value, mut right: Value, flags: Flags) -> Value {
        use Op::*;
        if op.commutes() && self.bits(left).is_some() {
            (left, right) = (right, left);
        }
        let (constants, number) = (self.bits(left).zip(self.bits(right)), self.bits(right));
        if let Some(folded) = constants.and_then(|(a, b)| evaluate(op, LONG, LONG, &[a.into(), b.into()], &|_| false)) {
            return self.constant(LONG, folded as u64);
        }
        match (op, number) {
            (Add | Sub | Shl | LShr | AShr, Some(0)) => left,
            (Sub, Some(number)) => {
                let negated = self.constant(LONG, number.wrapping_neg());
                self.wide_binary(Add, left, negated, flags.without(Flags::NUW))
            }
            (Add | Sub, _) => self.wide_sum(op, left, right),
            (Mul, Some(factor)) if factor.is_power_of_two() => self.wide_shift(Shl, left, factor.ilog2()),
            (Mul, _) => self.wide_product(left, right),
            (UMulHigh | SMulHigh, _) => self.wide_high_product(op, left, right),
            (Shl | LShr | AShr, Some(by)) => self.wide_shift(op, left, by as u32 % 64),
            (Shl | LShr | AShr, None) => {
                let amount = self.part(right, 0, WORD);
                let amount = self.with_constant(amount, And).filter(|&(_, mask)| mask == 63).map_or(amount, |it| it.0);
                self.op(op, LONG, &[left, amount])
            }
            (SMin | SMax | UMin | UMax, _) => {
                let less = self.compare(if is_signed(op) { ISlt } else { IUlt }, left, right);
                if matches!(op, SMin | UMin) { self.select(less, left, right) } else { self.select(less, right, left) }
            }
            _ => {
                let (left, right) = (self.halves(left), self.halves(right));
                let halves = [0, 1].map(|index| self.binary(op, left[index], right[index]));
                self.join(halves)
            }
        }
    }

    fn wide_sum(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ([a, b], [c, d]) = (self.halves(left), self.halves(right));
        let (one, other) = (self.known(a), self.known(c));
        let cannot_carry =
            if op == Op::Add { (one.largest() + other.largest()) >> 32 == 0 } else { other.largest() == 0 };
        if cannot_carry {
            let halves = [self.binary(op, a, c), self.binary(op, b, d)];
            return self.join(halves);
        } else if one.signed_bits().max(other.signed_bits()) < 32 && self.both_narrowed([left, right], true).is_some() {
            let word = self.binary(op, a, c);
            return self.widen(word, true);
        }
        self.op(op, LONG, &[left, right])
    }

    fn wide_shift(&mut self, op: Op, value: Value, by: u32) -> Value {
        let ([low, high], zero) = (self.halves(value), self.word(0));
        let halves = match op {
            _ if by == 0 => return value,
            Op::Shl if by >= 32 => [zero, self.with(op, low, by - 32)],
            Op::LShr if by >= 32 => [self.with(op, high, by - 32), zero],
            Op::AShr if by >= 32 => [self.with(op, high, by - 32), self.with(op, high, 31)],
            Op::Shl if self.bits(high) == Some(0) => [self.with(op, low, by), self.with(Op::LShr, low, 32 - by)],
            Op::Shl if self.known(low).signs >= by && self.narrowed(value, true).is_some() => {
                let word = self.with(op, low, by);
                return self.widen(word, true);
            }
            // Two words cost little more than one slow shift, and often only one of them is needed.
            Op::LShr | Op::AShr => [self.funnel(high, low, by), self.with(op, high, by)],
            _ => {
                let by = self.word(by);
                return self.op(op, LONG, &[value, by]);
            }
        };
        if op == Op::Shl && self.bits(halves[0]).or(self.bits(halves[1])).is_none() {
            let by = self.word(by);
            return self.op(op, LONG, &[value, by]);
        }
        self.join(halves)
    }

    /// All 64 bits of the product of two words.
    pub(super) fn full_product(&mut self, left: Value, right: Value, signed: bool) -> Value {
        let known = [left, right].map(|factor| self.known(factor));
        let fits_word = match signed {
            true => known[0].signed_bits() + known[1].signed_bits() <= 32,
            false => (known[0].largest() * known[1].largest()) >> 32 == 0,
        };
        if fits_word {
            let word = self.binary(Op::Mul, left, right);
            return self.widen(word, signed);
        } else if self.has::<features::gfx6>() || self.bits(left).and(self.bits(right)).is_some() {
            let halves =
                [Op::Mul, if signed { Op::SMulHigh } else { Op::UMulHigh }].map(|op| self.binary(op, left, right));
            return self.join(halves);
        }
        self.pure(Op::Mul, LONG, &[left, right], if signed { Flags::SEXT } else { Flags::NONE }, Detail::None)
    }

    fn wide_product(&mut self, left: Value, right: Value) -> Value {
        for signed in [false, true] {
            if let Some([left, right]) = self.both_narrowed([left, right], signed) {
                return self.full_product(left, right, signed);
            }
        }
        // The full product of the low words, and the low words of the two cross products.
        let ([a, b], [c, d]) = (self.halves(left), self.halves(right));
        let product = self.full_product(a, c, false);
        let [low, mut high] = self.halves(product);
        for (one, other) in [(a, d), (b, c)] {
            let cross = self.binary(Op::Mul, one, other);
            high = self.binary(Op::Add, high, cross);
        }
        self.join([low, high])
    }

    fn wide_high_product(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ([a, b], [c, d]) = (self.halves(left), self.halves(right));
        // A product of two words has room for two more words.
        let product_plus = |this: &mut Self, one, other, word| {
            let (product, addend) = (this.full_product(one, other, false), this.widen(word, false));
            this.binary(Op::Add, product, addend)
        };
        let lowest = self.binary(Op::UMulHigh, a, c);
        let first = product_plus(self, b, c, lowest);
        let [middle, carry] = self.halves(first);
        let (second, top) = (product_plus(self, a, d, middle), product_plus(self, b, d, carry));
        let carry = self.with(Op::LShr, second, 32);
        let mut high = self.binary(Op::Add, top, carry);
        for (one, other) in [(left, right), (right, left)].into_iter().filter(|_| op == Op::SMulHigh) {
            let signs = self.with(Op::AShr, one, 63);
            let excess = self.binary(Op::And, signs, other);
            high = self.binary(Op::Sub, high, excess);
        }
        high
    }
}
