//! The algebra of integers, conditions and choices.

use super::{Args, Simplifier};
use crate::ir::{Detail, Flags, Inst, Op, Signature, Type, Value, evaluate, float_code};

impl Simplifier<'_> {
    /// A value that equals the instruction. The instruction may also be changed in place.
    pub(super) fn simpler(&mut self, value: Value) -> Option<Value> {
        let Inst { op, ty, flags, detail, .. } = self.function[value];
        match (op, self.function.args(value)) {
            _ if !matches!(detail, Detail::None | Detail::Ulps(_)) => None,
            (Op::Phi, _) => self.phi(value),
            (Op::Freeze, &[same]) if self.function.is_undefined(same) => Some(self.function.constant(ty, 0)),
            (Op::Freeze, &[same]) => Some(same),
            (Op::ExtractElement, &[vector, index]) if self.function[vector].op == Op::BuildVector => {
                self.function.args(vector).get(usize::try_from(self.bits(index)?).ok()?).copied()
            }
            (Op::Branch, &[condition]) => {
                let (opposite, _) = self.constant_operation(Op::Xor, condition)?;
                self.function.args_mut(value)[0] = opposite;
                self.function.targets_mut(value).swap(0, 1);
                None
            }
            (_, args) if ty.is_vector() || !(1..=64).contains(&ty.bits()) || args.is_empty() => None,
            (_, args) if args.iter().all(|&arg| self.bits(arg).is_some()) => self.fold(op, ty, &Args::from_slice(args)),
            (Op::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false),
            (Op::PtrAdd, &[address, bytes]) => self.address(address, bytes, flags),
            (Op::Fshl | Op::Fshr, &[high, low, amount]) => self.funnel_shift(op, high, low, self.bits(amount)?),
            (_, &[from]) if op.signature() == Signature::Cast && !self.ty(from).is_vector() => self.cast(op, ty, from),
            (_, &[left, right])
                if self.bits(left).is_some()
                    && let Some(swapped) = op.swapped() =>
            {
                Some(self.flagged(swapped, ty, &[right, left], flags))
            }
            (_, &[left, right]) if left == right => self.with_itself(op, ty, left),
            (_, &[left, right]) => match (self.bits(left), self.bits(right), op.signature()) {
                (_, Some(bits), Signature::Int(_)) => self.with_constant(op, left, bits, flags),
                (_, Some(bits), Signature::IntCompare) => self.compared(op, left, bits),
                (_, Some(bits), _) if op == Op::FMul && bits == float_code(ty, 1.0) => {
                    (!self.function.flushes(ty)).then_some(left)
                }
                (Some(0), ..) if matches!(op, Op::Shl | Op::LShr | Op::AShr) => Some(left),
                _ if matches!(op, Op::UMulHigh | Op::SMulHigh) => self.narrow_high_half(op, left, right),
                _ => None,
            },
            _ => None,
        }
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let numbers: smallvec::SmallVec<[u128; 3]> =
            args.iter().filter_map(|&arg| self.bits(arg)).map(u128::from).collect();
        let result = evaluate(op, self.ty(args[0]), ty, &numbers, &|ty| self.function.flushes(ty));
        // Where arithmetic promises nothing, any value will do.
        let is_arithmetic =
            matches!(op.signature(), Signature::Int(_)) || matches!(op, Op::FpToSi | Op::FpToUi | Op::FrexpExponent);
        result.or(is_arithmetic.then_some(0)).map(|bits| self.function.constant(ty, bits as u64))
    }

    fn phi(&mut self, phi: Value) -> Option<Value> {
        let function = &*self.function;
        let mut others = function.args(phi).iter().copied().filter(|&arg| arg != phi && !function.is_undefined(arg));
        let Some(only) = others.next() else { return function.args(phi).iter().copied().find(|&arg| arg != phi) };
        (others.all(|other| other == only) && self.comes_before(only)).then_some(only)
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if let Some((opposite, _)) = self.constant_operation(Op::Xor, condition) {
            return Some(self.op(Op::Select, self.ty(if_true), &[opposite, if_false, if_true]));
        }
        Some(match (self.bits(condition), self.bits(if_true), self.bits(if_false)) {
            (Some(0), ..) => if_false,
            (Some(_), ..) => if_true,
            _ if if_true == if_false => if_true,
            _ if self.ty(if_true) != Type::I1 => return None,
            (_, Some(1), _) => self.binary(Op::Or, condition, if_false),
            (_, _, Some(0)) => self.binary(Op::And, condition, if_true),
            (_, Some(_), _) => {
                let opposite = self.with(Op::Xor, condition, 1);
                self.binary(Op::And, opposite, if_false)
            }
            (_, _, Some(_)) => {
                let opposite = self.with(Op::Xor, condition, 1);
                self.binary(Op::Or, opposite, if_true)
            }
            _ => return None,
        })
    }

    fn funnel_shift(&mut self, op: Op, high: Value, low: Value, amount: u64) -> Option<Value> {
        let width = u64::from(self.ty(high).bits());
        let left = if op == Op::Fshl { amount % width } else { width - amount % width };
        match (self.bits(high), self.bits(low)) {
            _ if amount.is_multiple_of(width) => Some(if op == Op::Fshl { high } else { low }),
            (_, Some(0)) => Some(self.with(Op::Shl, high, left)),
            (Some(0), _) => Some(self.with(Op::LShr, low, width - left)),
            _ => None,
        }
    }

    fn with_itself(&mut self, op: Op, ty: Type, value: Value) -> Option<Value> {
        use Op::*;
        match op {
            And | Or | SMin | SMax | UMin | UMax => Some(value),
            Sub | Xor | INe | IUgt | IUlt | ISgt | ISlt => Some(self.function.constant(ty, 0)),
            IEq | IUge | IUle | ISge | ISle => Some(self.function.constant(ty, 1)),
            UMulHigh | SMulHigh => self.narrow_high_half(op, value, value),
            _ => None,
        }
    }

    fn with_constant(&mut self, op: Op, left: Value, bits: u64, flags: Flags) -> Option<Value> {
        use Op::*;
        let ty = self.ty(left);
        let ones = u64::MAX >> (64 - ty.bits());
        Some(match (op, bits) {
            _ if let Some(known) = self.function.folded_with(op, left, bits) => known,
            (Sub, _) => {
                // The most negative number is its own opposite, which turns the overflow around.
                let flags = if bits == ones / 2 + 1 { Flags::NONE } else { flags & Flags::NSW };
                let opposite = self.function.constant(ty, bits.wrapping_neg());
                self.flagged(Add, ty, &[left, opposite], flags)
            }
            (Mul, _) if bits.is_power_of_two() => {
                let amount = self.function.constant(ty, bits.ilog2().into());
                self.flagged(Shl, ty, &[left, amount], if bits <= ones / 2 { flags } else { Flags::NONE })
            }
            (Xor, _)
                if ty == Type::I1
                    && let Some(opposite) = self.function[left].op.inverted() =>
            {
                let (args, flags) = (Args::from_slice(self.function.args(left)), self.function[left].flags);
                self.flagged(opposite, ty, &args, flags)
            }
            (Add | And | Or | Xor, _) if let Some((inner, other)) = self.constant_operation(op, left) => {
                let both = evaluate(op, ty, ty, &[bits.into(), other.into()], &|_| false)? as u64;
                // Two steps in one direction that do not wrap make one that does not.
                let is_steady = bits.max(other).max(both) <= ones / 2;
                let flags = if is_steady { flags & self.function[left].flags } else { Flags::NONE };
                let both = self.function.constant(ty, both);
                self.flagged(op, ty, &[inner, both], flags)
            }
            (And, _) if self.possible_bits(left) & !bits == 0 => left,
            (LShr, _) if self.possible_bits(left) >> bits == 0 => self.function.constant(ty, 0),
            (UDiv | SDiv | URem | SRem, _) if !ty.is_odd_int() => return self.divide(op, left, bits, flags),
            (UMulHigh | SMulHigh, _) => {
                let right = self.function.constant(ty, bits);
                return self.narrow_high_half(op, left, right);
            }
            _ => return None,
        })
    }

    /// The bits that can be set in an integer of up to 64, as far as its own operation shows.
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        let ones = |value: Value| u64::MAX >> 64_u32.saturating_sub(self.ty(value).bits());
        match (self.function[value].op, self.function.args(value)) {
            (Op::ZExt, &[narrow]) => ones(narrow),
            (Op::And, &[_, mask]) => self.bits(mask).unwrap_or(ones(value)),
            (Op::LShr, &[_, amount]) => ones(value) >> self.bits(amount).unwrap_or(0).min(63),
            _ => ones(value),
        }
    }

    fn compared(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        let is_equality = matches!(op, Op::IEq | Op::INe);
        let condition = match (self.function[left].op, self.function.args(left)) {
            _ if matches!((op, bits), (Op::IUlt | Op::IUge, 0)) => {
                return Some(self.function.constant(Type::I1, (op == Op::IUge).into()));
            }
            _ if !is_equality || bits > 1 => return None,
            _ if self.ty(left) == Type::I1 => left,
            (Op::ZExt, &[narrow]) if self.ty(narrow) == Type::I1 => narrow,
            _ => return None,
        };
        Some(self.with(Op::Xor, condition, ((op == Op::IEq) != (bits == 1)).into()))
    }
}
