//! Expansions on bits and integers, each for either unit.

use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Block, Flags, Op, Type, Value};
use opsmith_codegen::select::Choice;
use opsmith_core::Operand;

use super::Lowering;
use crate::compile::emitter::{ALL_LANES, MaskOp, ZERO, halves, word, words};
use crate::compile::intrinsics::{SIGNED_FIELD, UNSIGNED_FIELD};

impl Lowering<'_> {
    /// Puts a uniform condition into SCC.
    pub(super) fn test(&mut self, condition: Value) {
        match self.selection.get(condition) {
            _ if self.out.scc == Some(condition) => {}
            // Comparing again costs no more than testing a mask, which may then be needless.
            Choice::Matched(found) if self.is_scalar(condition) => _ = self.matched(Block::ENTRY, condition, found),
            _ => _ = self.out.combined(MaskOp::And, self.operand(condition), self.out.exec()),
        }
        self.out.scc = Some(condition);
    }

    /// `and`, `or` or `xor` of conditions.
    pub(super) fn logic(&mut self, value: Value) -> Operand {
        let (args, [left, right]) = (self.function.args(value), self.operands(value));
        let inverted = |side: usize| match *self.look_through(args[side], Op::Xor) {
            [inner, yes] if self.operand(yes) == ALL_LANES => Some(self.operand(inner)),
            _ => None,
        };
        let (op, left, right) = match (self.function[value].op, inverted(0), inverted(1)) {
            (Op::And, _, Some(right)) => (MaskOp::Without, left, right),
            (Op::And, Some(left), _) => (MaskOp::Without, right, left),
            (Op::And, ..) => (MaskOp::And, left, right),
            (Op::Or, ..) => (MaskOp::Or, left, right),
            _ => (MaskOp::Xor, left, right),
        };
        self.out.combined(op, left, right)
    }

    /// A choice between two words.
    pub(super) fn select(&mut self, value: Value) -> Operand {
        let ([condition, on, off], result) = (self.operands(value), self.register(value));
        if self.is_scalar(value) {
            // Moves for the operands leave SCC alone.
            self.test(self.function.args(value)[0]);
            self.out.emit(SCselectB32::new(result, on, off));
        } else {
            self.out.emit(VCndmaskB32::new(result, off, on, condition));
        }
        result
    }

    /// A sum or a difference of 64 bits.
    pub(super) fn add_with_carry(&mut self, value: Value) -> Operand {
        let (result, args, op) = (self.register(value), self.function.args(value), self.function[value].op);
        let is_vector_sum = op != Op::Sub && !self.is_scalar(value);
        if is_vector_sum && let Some((word, by, signed)) = self.scaled_word(args[1]) {
            let (base, scale, spare) = (self.operand(args[0]), self::word(1 << by), self.out.discarded_mask());
            match signed {
                true => self.out.emit(VMadI64I32::new(result, spare, word, scale, base)),
                false => self.out.emit(VMadU64U32::new(result, spare, word, scale, base)),
            }
            return result;
        } else if !is_vector_sum || !VLshlAddU64::DESC.exists_on(self.out.target) {
            self.carry(op, result, self.halves_of(args[0]), self.halves_of(args[1]));
            return result;
        }
        let shifted = |side: usize| match *self.look_through(args[side], Op::Shl) {
            [inner, by] if (1..=4).contains(&self.operand(by).number()) => Some([inner, by, args[1 - side]]),
            _ => None,
        };
        let [left, by, right] = match shifted(1).or_else(|| shifted(0)) {
            Some(parts) => parts.map(|part| self.operand(part)),
            None => [self.operand(args[0]), ZERO, self.operand(args[1])],
        };
        self.out.emit(VLshlAddU64::new(result, left, by, right));
        result
    }

    /// A word in a VGPR that is extended and shifted left, the amount, and whether it has a sign. One product does that
    /// and a sum in the time of the separate steps.
    fn scaled_word(&self, value: Value) -> Option<(Operand, i64, bool)> {
        let &[extended, by] = self.look_through(value, Op::Shl) else { return None };
        let &[low, high] = self.look_through(extended, Op::BuildVector) else { return None };
        let signed =
            matches!(*self.look_through(high, Op::AShr), [own, by] if own == low && self.operand(by).number() == 31);
        let (word, by) = (self.operand(low), self.operand(by).number());
        let is_possible = (signed || self.operand(high) == ZERO)
            && (1..31).contains(&by)
            && VMadU64U32::DESC.exists_on(self.out.target);
        (is_possible && word.bank() == Some(VGPR)).then_some((word, by, signed))
    }

    /// The same word by word, in the unit that has the registers of `result`.
    pub(super) fn carry(
        &mut self,
        op: Op,
        result: Operand,
        [a_low, a_high]: [Operand; 2],
        [b_low, b_high]: [Operand; 2],
    ) {
        let ([low, high], spare) = (halves(result), self.out.discarded_mask());
        let carry = if self.out.target.has::<condition!(gfx10..)>() { self.out.mask() } else { self.out.vcc() };
        match (result.bank() == Some(SGPR), op) {
            (true, Op::Sub) => {
                self.out.emit(SSubU32::new(low, a_low, b_low));
                self.out.emit(SSubbU32::new(high, a_high, b_high));
            }
            (true, _) => {
                self.out.emit(SAddU32::new(low, a_low, b_low));
                self.out.emit(SAddcU32::new(high, a_high, b_high));
            }
            (false, Op::Sub) => {
                self.out.emit(VSubCoU32::new(low, carry, a_low, b_low));
                self.out.emit(VSubCoCiU32::new(high, spare, a_high, b_high, carry));
            }
            (false, _) => {
                self.out.emit(VAddCoU32::new(low, carry, a_low, b_low));
                self.out.emit(VAddCoCiU32::new(high, spare, a_high, b_high, carry));
            }
        }
    }

    /// All 64 bits of the product of two words.
    pub(super) fn scalar_product(&mut self, value: Value) -> Operand {
        let ([left, right], result) = (self.operands(value), self.register(value));
        let [low, high] = halves(result);
        self.out.emit(SMulI32::new(low, left, right));
        match self.function[value].flags.contains(Flags::SEXT) {
            true => self.out.emit(SMulHiI32::new(high, left, right)),
            false => self.out.emit(SMulHiU32::new(high, left, right)),
        }
        result
    }

    /// The scalar unit takes the start and the width of a field in one operand.
    pub(super) fn scalar_field(&mut self, value: Value) -> Option<Operand> {
        let how = self.function[value].intrinsic().filter(|_| self.is_scalar(value) && self.ty(value) == Type::I32);
        let how = how.filter(|how| [UNSIGNED_FIELD, SIGNED_FIELD].contains(how))?;
        let ([source, start, width], result) = (self.operands(value), self.register(value));
        let extent = word((start.number() as u32 % 32) | ((width.number() as u32 % 32) << 16));
        match how {
            UNSIGNED_FIELD => self.out.emit(SBfeU32::new(result, source, extent)),
            _ => self.out.emit(SBfeI32::new(result, source, extent)),
        }
        Some(result)
    }

    /// An `fneg` or an `fabs` that no user took as a modifier.
    pub(super) fn change_sign(&mut self, value: Value) -> Operand {
        let ([source], result) = (self.operands(value), self.register(value));
        let (top, sign) = (result.width() - 1, 1 << ((self.ty(value).bits() - 1) % 32));
        if top > 0 {
            self.out.assign(words(result, 0, 1), words(source, 0, 1));
        }
        let (to, from) = (words(result, top, 1), words(source, top, 1));
        match (self.is_scalar(value), self.function[value].op) {
            (true, Op::FNeg) => self.out.emit(SXorB32::new(to, word(sign), from)),
            (true, _) => self.out.emit(SAndB32::new(to, word(sign - 1), from)),
            (false, Op::FNeg) => self.out.emit(VXorB32::new(to, word(sign), from)),
            (false, _) => self.out.emit(VAndB32::new(to, word(sign - 1), from)),
        }
        result
    }
}
