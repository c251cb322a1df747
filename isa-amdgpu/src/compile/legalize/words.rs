//! Integer arithmetic on words and on what is narrower.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Detail, Flags, Intrinsic, Op, Type, Value, evaluate};

use super::{Legalizer, Values, WORD};
use crate::compile::intrinsics::*;

pub(super) fn is_signed(op: Op) -> bool {
    use Op::*;
    matches!(op, SDiv | SRem | AShr | SMin | SMax | Abs | SAddSat | SSubSat | SMulHigh | ISgt | ISge | ISlt | ISle)
}

impl Legalizer<'_> {
    pub(super) fn integer(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Option<Value> {
        match (ty.bits(), op) {
            (_, Op::And | Op::Or | Op::Xor) if ty.is_vector() => {
                let [left, right] = [args[0], args[1]].map(|side| self.rename(side, WORD));
                let word = self.binary(op, left, right);
                Some(self.rename(word, ty))
            }
            _ if ty.is_vector() => Some(self.op(op, ty, args)),
            (1, Op::And | Op::Or | Op::Xor) => Some(self.logic(op, args[0], args[1])),
            (64, _) => self.wide(op, args, flags),
            (32, _) => self.on_words(op, args),
            (1, _) => {
                let words: Values = args.iter().map(|&arg| self.extend(arg, 1, false)).collect();
                let word = self.narrow(op, 1, &words)?;
                Some(self.lowest_bit(word))
            }
            (bits, _) => self.narrow(op, bits, args),
        }
    }

    /// The lowest `bits` of a word, or a condition, extended to a whole word.
    pub(super) fn extend(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        if self.ty(value) == Type::I1 {
            let [on, off] = [if signed { u32::MAX } else { 1 }, 0].map(|bits| self.word(bits));
            return self.select(value, on, off);
        } else if !signed {
            return self.with(Op::And, value, u32::MAX >> (32 - bits));
        } else if self.known(value).signed_bits() <= bits {
            return value;
        } else if let Some(number) = self.bits(value) {
            return self.word(((number as i32) << (32 - bits) >> (32 - bits)) as u32);
        }
        match self.with_constant(value, Op::LShr).filter(|(_, start)| start + bits <= 32).unwrap_or((value, 0)) {
            (word, start) if start + bits == 32 => self.with(Op::AShr, word, start),
            (word, start) => self.field(SIGNED_FIELD, word, start, bits),
        }
    }

    fn field(&mut self, how: Intrinsic, word: Value, start: u32, bits: u32) -> Value {
        let [start, bits] = [start, bits].map(|number| self.word(number));
        self.call(how, WORD, &[word, start, bits])
    }

    pub(super) fn lowest_bit(&mut self, word: Value) -> Value {
        let bit = self.with(Op::And, word, 1);
        self.compare_with(Op::INe, bit, 0)
    }

    /// An operation on fewer than 32 bits is done on a word, whose upper bits are filled in where they matter.
    fn narrow(&mut self, op: Op, bits: u32, args: &[Value]) -> Option<Value> {
        use Op::*;
        let (spare, last) = (32 - bits, args[args.len() - 1]);
        let extended =
            |this: &mut Self| args.iter().map(|&arg| this.extend(arg, bits, is_signed(op))).collect::<Values>();
        Some(match op {
            Add | Sub | And | Or | Xor => self.binary(op, args[0], last),
            Mul => self.product(args[0], last, Flags::U24),
            // An amount that is valid has no bit among those that the instruction ignores.
            Shl if bits >= 8 => self.binary(op, args[0], last),
            LShr | AShr if bits >= 8 => {
                let word = self.extend(args[0], bits, op == AShr);
                self.binary(op, word, last)
            }
            Cttz => {
                let stopped = self.with(Or, last, 1 << bits);
                self.call(TRAILING_ZEROS, WORD, &[stopped])
            }
            Bswap | BitReverse => {
                let whole = self.on_words(op, args)?;
                self.with(LShr, whole, spare)
            }
            Fshl | Fshr => {
                let (both, amount) = (self.packed_word(&[args[1], args[0]], bits), self.with(And, last, bits - 1));
                let shifted = self.binary(if op == Fshl { Shl } else { LShr }, both, amount);
                self.with(LShr, shifted, if op == Fshl { bits } else { 0 })
            }
            UAddSat | SAddSat | SSubSat | UMulHigh | SMulHigh | Ctlz => {
                let (args, top) = (extended(self), 1_u32 << (bits - 1));
                let exact = self.on_words(
                    match op {
                        SSubSat => Sub,
                        UMulHigh | SMulHigh => Mul,
                        Ctlz => Ctlz,
                        _ => Add,
                    },
                    &args,
                )?;
                match op {
                    Ctlz => self.with(Sub, exact, spare),
                    UMulHigh | SMulHigh => self.with(LShr, exact, bits),
                    UAddSat => self.with(UMin, exact, u32::MAX >> spare),
                    _ => {
                        let capped = self.with(SMin, exact, top - 1);
                        self.with(SMax, capped, top.wrapping_neg())
                    }
                }
            }
            _ => {
                let args = extended(self);
                self.on_words(op, &args)?
            }
        })
    }

    pub(super) fn on_words(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        use Op::*;
        let (first, last) = (args[0], args[args.len() - 1]);
        Some(match op {
            UDiv | URem | SDiv | SRem => self.divide(op, first, last),
            UAddSat | USubSat | SAddSat | SSubSat if !self.has::<condition!(gfx9..)>() => {
                self.saturate(op, first, last)
            }
            Ctlz | Cttz => {
                let count = self.call(if op == Ctlz { LEADING_ZEROS } else { TRAILING_ZEROS }, WORD, args);
                self.with(UMin, count, 32)
            }
            Abs => {
                let negated = self.negate(first);
                self.binary(SMax, first, negated)
            }
            Bswap if !self.has::<condition!(gfx8..)>() => {
                let [odd, even] = [8, 24].map(|by| self.funnel(first, first, by));
                let (odd, even) = (self.with(And, odd, 0xff00_ff00), self.with(And, even, 0x00ff_00ff));
                self.binary(Or, odd, even)
            }
            Fshl | Fshr if let Some(by) = self.bits(last) => match (op, by as u32 % 32) {
                (Fshl, 0) => first,
                (_, by) => self.funnel(first, args[1], if op == Fshl { 32 - by } else { by }),
            },
            Fshl if first == args[1] => {
                let amount = self.negate(last);
                self.op(Fshr, WORD, &[first, first, amount])
            }
            Fshl => {
                // One step to the right comes first, so that an amount of zero needs no shift by 32.
                let (high, low) = (self.with(LShr, first, 1), self.funnel(first, args[1], 1));
                let amount = self.with(Xor, last, u32::MAX);
                self.op(Fshr, WORD, &[high, low, amount])
            }
            _ if args.len() == 2 => self.binary(op, first, last),
            _ => self.op(op, WORD, args),
        })
    }

    /// The lower word of `high:low`, shifted right.
    pub(super) fn funnel(&mut self, high: Value, low: Value, by: u32) -> Value {
        match (self.bits(high), self.bits(low)) {
            _ if by == 0 => low,
            (Some(high), Some(low)) => self.word(((high << 32 | low) >> by) as u32),
            (Some(0), _) => self.with(Op::LShr, low, by),
            (_, Some(0)) => self.with(Op::Shl, high, 32 - by),
            _ => {
                let by = self.word(by);
                self.op(Op::Fshr, WORD, &[high, low, by])
            }
        }
    }

    /// A saturating sum or difference of words or of 64 bits, from plain ones.
    pub(super) fn saturate(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (ty, adds) = (self.ty(left), matches!(op, Op::UAddSat | Op::SAddSat));
        let (plain, zero) = (self.binary(if adds { Op::Add } else { Op::Sub }, left, right), self.constant(ty, 0));
        let (wraps, limit) = match op {
            Op::UAddSat => (self.compare(Op::IUlt, plain, left), self.constant(ty, u64::MAX)),
            Op::USubSat => (self.compare(Op::IUlt, left, right), zero),
            _ => {
                let fell = self.compare(Op::ISlt, plain, left);
                let should_fall = self.compare(if adds { Op::ISlt } else { Op::ISgt }, right, zero);
                let (signs, top) = (self.with(Op::AShr, plain, ty.bits() - 1), self.constant(ty, 1 << (ty.bits() - 1)));
                (self.logic(Op::Xor, fell, should_fall), self.binary(Op::Xor, signs, top))
            }
        };
        self.select(wraps, limit, plain)
    }

    pub(super) fn negate(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        self.binary(Op::Sub, zero, value)
    }

    pub(super) fn with(&mut self, op: Op, left: Value, right: u32) -> Value {
        let right = self.constant(self.ty(left), right.into());
        self.binary(op, left, right)
    }

    /// An operation on two words, or on two numbers of 64 bits, that needs no division.
    pub(super) fn binary(&mut self, op: Op, mut left: Value, mut right: Value) -> Value {
        use Op::*;
        if self.ty(left) == Type::I64 {
            return self.wide_binary(op, left, right, Flags::NONE);
        } else if op.commutes() && self.bits(left).is_some() {
            (left, right) = (right, left);
        }
        let (known, other) = (self.known(left), self.known(right));
        let Some(number) = self.bits(right).map(|bits| bits as u32) else {
            return match op {
                And if known.zeros | other.zeros == u32::MAX => self.word(0),
                Shl | LShr | AShr if self.bits(left) == Some(0) => left,
                Shl | LShr | AShr if let Some((amount, 31)) = self.with_constant(right, And) => {
                    self.binary(op, left, amount)
                }
                Mul | UMulHigh | SMulHigh => self.multiply(op, left, right),
                Or if let Some((one, mask)) = self.with_constant(left, And)
                    && let Some((other, rest)) = self.with_constant(right, And)
                    && mask == !rest =>
                {
                    let differing = self.binary(Xor, one, other);
                    let differing = self.with(And, differing, mask);
                    self.binary(Xor, differing, other)
                }
                _ => self.op(op, WORD, &[left, right]),
            };
        };
        let number = if matches!(op, Shl | LShr | AShr) { number % 32 } else { number };
        if let Some(folded) =
            self.bits(left).and_then(|bits| evaluate(op, WORD, WORD, &[bits.into(), number.into()], &|_| false))
        {
            return self.word(folded as u32);
        }
        let inner = self.builder.function[left].op;
        match (op, number, self.with_constant(left, inner).map(|(word, own)| (inner, word, own))) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0, _) | (Mul, 1, _) => left,
            (Mul | UMulHigh | SMulHigh, 0, _) => right,
            (And, ..) if number | known.zeros == u32::MAX => left,
            (And, ..) if number & !known.zeros == 0 => self.word(0),
            (LShr, ..) if known.largest() >> number == 0 => self.word(0),
            (UMin, ..) if known.largest() <= number.into() => left,
            (Sub, ..) => self.with(Add, left, number.wrapping_neg()),
            (AShr, ..) if known.is_natural() => self.with(LShr, left, number),
            (Mul, ..) if number.is_power_of_two() => self.with(Shl, left, number.ilog2()),
            (Mul | UMulHigh | SMulHigh, ..) => self.multiply(op, left, right),
            (SMin, _, Some((SMax, word, low))) if low as i32 <= number as i32 => self.median(true, word, low, number),
            (SMax, _, Some((SMin, word, high))) if number as i32 <= high as i32 => {
                self.median(true, word, number, high)
            }
            (UMin, _, Some((UMax, word, low))) if low <= number => self.median(false, word, low, number),
            (UMax, _, Some((UMin, word, high))) if number <= high => self.median(false, word, number, high),
            (Add, _, Some((Add, word, own))) => self.with(Add, word, own.wrapping_add(number)),
            (And, _, Some((And, word, own))) => self.with(And, word, own & number),
            (Shl, _, Some((Shl, word, own))) | (LShr, _, Some((LShr, word, own))) if own + number < 32 => {
                self.with(op, word, own + number)
            }
            (AShr, _, Some((AShr, word, own))) => self.with(op, word, (own + number).min(31)),
            (Shl, _, Some((And, word, own))) if (!own) << number == 0 => self.with(Shl, word, number),
            (Shl, _, Some((LShr | AShr, word, own))) if own == number => self.with(And, word, u32::MAX << number),
            (LShr, _, Some((And, word, own))) if (own >> number).wrapping_add(1).is_power_of_two() => {
                let shifted = self.with(LShr, word, number);
                self.with(And, shifted, own >> number)
            }
            (And, _, Some((LShr, word, start))) if number.wrapping_add(1).is_power_of_two() => {
                self.field(UNSIGNED_FIELD, word, start, number.count_ones())
            }
            (AShr, _, Some((Shl, word, own))) if own <= number => {
                let shifted = self.with(LShr, word, number - own);
                self.extend(shifted, 32 - number, true)
            }
            _ => {
                let right = self.word(number);
                self.op(op, WORD, &[left, right])
            }
        }
    }

    fn median(&mut self, signed: bool, word: Value, low: u32, high: u32) -> Value {
        let [low, high] = [low, high].map(|limit| self.word(limit));
        let median = self.call(if signed { SIGNED_MEDIAN } else { UNSIGNED_MEDIAN }, WORD, &[word, low, high]);
        self.known[median] = self.known(low).between(self.known(high), signed);
        median
    }

    fn multiply(&mut self, op: Op, left: Value, right: Value) -> Value {
        let known = [left, right].map(|factor| self.known(factor));
        let flags = match op {
            Op::UMulHigh if (known[0].largest() * known[1].largest()) >> 32 == 0 => return self.word(0),
            Op::Mul | Op::UMulHigh if known.iter().all(|factor| factor.largest() >> 24 == 0) => Flags::U24,
            Op::Mul | Op::SMulHigh if known.iter().all(|factor| factor.signed_bits() <= 24) => Flags::I24,
            _ => Flags::NONE,
        };
        self.pure(op, WORD, &[left, right], flags, Detail::None)
    }

    /// A product of which at most the lowest 24 bits matter.
    fn product(&mut self, left: Value, right: Value, flags: Flags) -> Value {
        match self.bits(right).filter(|factor| factor.is_power_of_two()) {
            Some(_) => self.binary(Op::Mul, left, right),
            None => self.builder.detailed(Op::Mul, WORD, &[left, right], flags, Detail::None),
        }
    }
}
