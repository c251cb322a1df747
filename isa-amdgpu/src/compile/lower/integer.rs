//! Expansions on bits and integers, each for either unit.

use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::operands::S;
use opsmith_codegen::ir::{Op, Type, Value};
use opsmith_core::Operand;

use super::Lowering;
use crate::compile::emitter::{MaskOp, halves, word, words};

impl Lowering<'_> {
    /// Puts a uniform condition into SCC.
    pub(super) fn test(&mut self, condition: Value) {
        if self.out.scc != Some(condition) {
            self.out.combined(MaskOp::And, self.operand(condition), self.out.exec());
            self.out.scc = Some(condition);
        }
    }

    /// `and`, `or` or `xor` of conditions.
    pub(super) fn logic(&mut self, value: Value) -> Operand {
        let [left, right] = self.operands(value);
        let op = match self.function[value].op {
            Op::And => MaskOp::And,
            Op::Or => MaskOp::Or,
            _ => MaskOp::Xor,
        };
        self.out.combined(op, left, right)
    }

    pub(super) fn select(&mut self, value: Value) -> Operand {
        let [condition, if_true, if_false] = self.operands(value);
        if self.ty(value) == Type::I1 {
            let taken = self.out.combined(MaskOp::And, if_true, condition);
            let others = self.out.combined(MaskOp::Without, if_false, condition);
            return self.out.combined(MaskOp::Or, taken, others);
        }
        let result = self.register(value);
        for index in 0..result.width() {
            let [to, if_true, if_false] = [result, if_true, if_false].map(|whole| words(whole, index, 1));
            if self.scalar[value] {
                self.test(self.function.args(value)[0]);
                self.out.emit(SCselectB32::new(to, if_true, if_false));
            } else {
                self.out.emit(VCndmaskB32::new(to, if_false, if_true, condition));
            }
        }
        result
    }

    /// A sum or a difference of 64 bits.
    pub(super) fn add_with_carry(&mut self, value: Value) -> Operand {
        let result = self.register(value);
        let ([low, high], [[a_low, a_high], [b_low, b_high]]) = (halves(result), self.operands(value).map(halves));
        let carry = self.out.mask();
        match (self.scalar[value], self.function[value].op) {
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
                self.out.emit(VSubCoCiU32::new(high, S::NULL, a_high, b_high, carry));
            }
            (false, _) => {
                self.out.emit(VAddCoU32::new(low, carry, a_low, b_low));
                self.out.emit(VAddCoCiU32::new(high, S::NULL, a_high, b_high, carry));
            }
        }
        result
    }

    /// The product of two zero-extended words, which is the only 64-bit one that legalisation leaves.
    pub(super) fn widening_multiply(&mut self, value: Value) -> Option<Operand> {
        let args = self.function.args(value);
        let [left, right] = [args[0], args[1]].map(|arg| self.look_through(arg, Op::ZExt).first().copied());
        let (left, right) = (self.operand(left?), self.operand(right?));
        let result = self.register(value);
        let [low, high] = halves(result);
        if self.scalar[value] {
            self.out.emit(SMulI32::new(low, left, right));
            self.out.emit(SMulHiU32::new(high, left, right));
        } else {
            self.out.emit(VMulLoU32::new(low, left, right));
            self.out.emit(VMulHiU32::new(high, left, right));
        }
        Some(result)
    }

    /// The hardware gives -1 where there is no set bit, and the IR wants the width.
    pub(super) fn count_zeros(&mut self, value: Value) -> Operand {
        let ([source], count, result) = (self.operands(value), self.register(value), self.register(value));
        match (self.scalar[value], self.function[value].op) {
            (true, Op::Ctlz) => self.out.emit(SClzI32U32::new(count, source)),
            (true, _) => self.out.emit(SCtzI32B32::new(count, source)),
            (false, Op::Ctlz) => self.out.emit(VClzI32U32::new(count, source)),
            (false, _) => self.out.emit(VCtzI32B32::new(count, source)),
        }
        if self.scalar[value] {
            self.out.emit(SMinU32::new(result, word(32), count));
        } else {
            self.out.emit(VMinU32::new(result, word(32), count));
        }
        result
    }

    /// An `fneg` or an `fabs` that no user took as a modifier.
    pub(super) fn change_sign(&mut self, value: Value) -> Operand {
        let ([source], result) = (self.operands(value), self.register(value));
        let (top, sign) = (result.width() - 1, 1 << ((self.ty(value).bits() - 1) % 32));
        if top > 0 {
            self.out.assign(words(result, 0, 1), words(source, 0, 1));
        }
        let (to, from) = (words(result, top, 1), words(source, top, 1));
        match (self.scalar[value], self.function[value].op) {
            (true, Op::FNeg) => self.out.emit(SXorB32::new(to, word(sign), from)),
            (true, _) => self.out.emit(SAndB32::new(to, word(sign - 1), from)),
            (false, Op::FNeg) => self.out.emit(VXorB32::new(to, word(sign), from)),
            (false, _) => self.out.emit(VAndB32::new(to, word(sign - 1), from)),
        }
        result
    }
}
