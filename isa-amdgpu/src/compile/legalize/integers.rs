//! Integer arithmetic of each width, and the bounds that let some of it be done on one word.

use opsmith_codegen::ir::{Op, Signature, Type, Value};
use smallvec::SmallVec;

use super::{BOUND_DEPTH, Legalizer, WORD};
use crate::compile::attributes::MAX_WORKGROUP_SIZE;
use crate::compile::target::WORKITEM_ID;

impl Legalizer<'_> {
    /// An operation on fewer than 32 bits is done on a word, whose upper bits are filled in where they matter.
    pub(super) fn narrow(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        use Op::*;
        let is_mask = self.ty(args[0]) == Type::I1;
        let extend = match op {
            And | Or | Xor if is_mask => return None,
            Add | Sub | Mul | And | Or | Xor if !is_mask => None,
            Add | Sub | Mul | Shl | LShr | UMin | UMax | USubSat | Ctpop | IEq | INe | IUgt | IUge | IUlt | IUle => {
                Some(ZExt)
            }
            AShr | SMin | SMax | Abs | ISgt | ISge | ISlt | ISle => Some(SExt),
            _ => return None,
        };
        let widen = |&arg| match extend {
            Some(extend) => self.op(extend, WORD, &[arg]),
            None => self.rename(arg, WORD),
        };
        let words: SmallVec<[_; 2]> = args.iter().map(widen).collect();
        if op.signature() == Signature::IntCompare {
            return Some(self.0.op(op, ty, &words));
        }
        let result = self.op(op, WORD, &words);
        Some(self.op(Trunc, ty, &[result]))
    }

    pub(super) fn one_word(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let constant = |arg: &Value| self.0.function.constant_bits(*arg).map(|bits| bits as u32);
        Some(match (op, constant(&args[0]), args.last().and_then(constant)) {
            (Op::Mul | Op::And, Some(0), _) | (Op::Mul | Op::And, _, Some(0)) => self.word(0),
            (Op::Add | Op::Or | Op::Xor | Op::Shl | Op::LShr, _, Some(0)) | (Op::Mul, _, Some(1)) => args[0],
            (Op::Add | Op::Or | Op::Xor, Some(0), _) => args[1],
            (Op::Mul, _, Some(factor)) if factor.is_power_of_two() => self.with_word(Op::Shl, args[0], factor.ilog2()),
            (Op::Abs, ..) => {
                let zero = self.word(0);
                let negated = self.binary(Op::Sub, zero, args[0]);
                self.binary(Op::SMax, args[0], negated)
            }
            (Op::Fshl, _, Some(amount)) if amount.is_multiple_of(32) => args[0],
            (Op::Fshl, _, Some(amount)) => {
                let amount = self.word(32 - amount % 32);
                self.0.op(Op::Fshr, WORD, &[args[0], args[1], amount])
            }
            (Op::Fshl, ..) => {
                // One step to the right comes first, so that an amount of zero needs no shift by 32.
                let one = self.word(1);
                let (high, low) =
                    (self.binary(Op::LShr, args[0], one), self.0.op(Op::Fshr, WORD, &[args[0], args[1], one]));
                let amount = self.with_word(Op::Xor, args[2], u32::MAX);
                self.0.op(Op::Fshr, WORD, &[high, low, amount])
            }
            _ => return None,
        })
    }

    /// 64-bit addition, subtraction, shifts and comparisons have instructions, or need a carry, and so stay.
    pub(super) fn wide(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let &[left, right] = args else { return None };
        if self.bound_of(op, args, BOUND_DEPTH) <= u32::MAX.into() && matches!(op, Op::Add | Op::Mul | Op::Shl) {
            let lows = [left, right].map(|arg| self.half(arg, 0));
            let low = self.op(op, WORD, &lows);
            return Some(self.op(Op::ZExt, Type::I64, &[low]));
        }
        match (op, self.0.function.constant_bits(right)) {
            (Op::Mul, Some(factor)) if factor.is_power_of_two() => {
                Some(self.0.with_constant(Op::Shl, left, factor.ilog2().into()))
            }
            (Op::Mul, _) => {
                // The full product of the low words, and the low words of the two cross products.
                let [[a, b], [c, d]] = [left, right].map(|arg| [0, 1].map(|index| self.half(arg, index)));
                let [wide_a, wide_c] = [a, c].map(|low| self.0.op(Op::ZExt, Type::I64, &[low]));
                let product = self.0.binary(Op::Mul, wide_a, wide_c);
                let [low, mut high] = [0, 1].map(|index| self.half(product, index));
                for (one, other) in [(a, d), (b, c)] {
                    let cross = self.binary(Op::Mul, one, other);
                    high = self.binary(Op::Add, high, cross);
                }
                Some(self.join([low, high]))
            }
            (Op::And | Op::Or | Op::Xor, _) => {
                let halves = [0, 1].map(|index| {
                    let words = [left, right].map(|arg| self.half(arg, index));
                    self.op(op, WORD, &words)
                });
                Some(self.join(halves))
            }
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => {
                let less =
                    self.0.compare(if matches!(op, Op::SMin | Op::SMax) { Op::ISlt } else { Op::IUlt }, left, right);
                let (if_less, otherwise) =
                    if matches!(op, Op::SMin | Op::UMin) { (left, right) } else { (right, left) };
                Some(self.0.select(less, if_less, otherwise))
            }
            _ => None,
        }
    }

    /// A number that the integer `value`, taken as unsigned, does not exceed.
    pub(super) fn bound(&self, value: Value, depth: u32) -> u64 {
        let function = &*self.0.function;
        let largest = u64::MAX >> (64 - function[value].ty.bits());
        match (function.constant_bits(value), function[value].intrinsic()) {
            (Some(bits), _) => bits,
            (_, Some(intrinsic)) if WORKITEM_ID.contains(&intrinsic) => (MAX_WORKGROUP_SIZE - 1).into(),
            _ if depth == 0 => largest,
            _ => self.bound_of(function[value].op, function.args(value), depth - 1).min(largest),
        }
    }

    pub(super) fn bound_of(&self, op: Op, args: &[Value], depth: u32) -> u64 {
        let bound = |index: usize| self.bound(args[index], depth);
        match op {
            Op::ZExt | Op::LShr => bound(0),
            Op::And => bound(0).min(bound(1)),
            Op::Add | Op::Or => bound(0).saturating_add(bound(1)),
            Op::Mul => bound(0).saturating_mul(bound(1)),
            Op::Shl if bound(1) < 32 => bound(0).saturating_mul(1 << bound(1)),
            _ => u64::MAX,
        }
    }
}
