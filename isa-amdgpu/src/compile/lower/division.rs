//! Correctly rounded `fdiv`: Newton's method, on operands that are scaled so that no step overflows.

use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Block, Denormals, Type, Value};
use opsmith_core::{Flags, Operand};

use super::Lowering;
use crate::compile::denormal_mode;
use crate::compile::emitter::{MaskOp, word, words};
use crate::compile::intrinsics::{FINISH_DIVISION, SCALE_DIVISION};

/// The bits of MODE that say what becomes of `float` denormals.
const SINGLE_DENORMALS: HardwareBits = HardwareBits::new(1, 4, 2);

impl Lowering<'_> {
    fn set_single_denormals(&mut self, denormals: Denormals) {
        if SDenormMode::DESC.exists_on(self.out.target) {
            self.out
                .emit(SDenormMode::new(denormal_mode(self.function.other_denormals) << 2 | denormal_mode(denormals)));
        } else {
            self.out.emit(SSetregImm32B32::new(SINGLE_DENORMALS, u32::from(denormal_mode(denormals))));
        }
    }

    /// `left * right + addend` into a new register.
    fn fused(&mut self, left: Operand, right: Operand, addend: Operand) -> Operand {
        let result = self.out.code.register(VGPR, right.width());
        match right.width() {
            1 => self.out.emit(VFmaF32::new(result, left, right, addend)),
            _ => self.out.emit(VFmaF64::new(result, left, right, addend)),
        }
        result
    }

    /// A call of the intrinsic for the first or the last step.
    pub(super) fn division_step(&mut self, block: Block, call: Value) -> Option<Operand> {
        let (function, args) = (self.function, self.function.args(call));
        let ty = self.ty(*args.first()?);
        let have_type =
            |values: &[Value]| matches!(ty, Type::F32 | Type::F64) && values.iter().all(|&it| self.ty(it) == ty);
        match (function[call].intrinsic()?, args, function.members(block, call)) {
            (SCALE_DIVISION, &[dividend, divisor, which], &[scaled, flag])
                if have_type(&[divisor, scaled]) && self.ty(flag) == Type::I1 =>
            {
                let (width, takes_dividend) = (self.width(scaled), function.constant_bits(which)? != 0);
                let [dividend, divisor] = [dividend, divisor].map(|it| self.out.in_vgpr(self.operand(it), width));
                let (result, mask) = (self.out.code.register(VGPR, width), self.out.mask());
                let first = if takes_dividend { dividend } else { divisor };
                match ty {
                    Type::F32 => self.out.emit(VDivScaleF32::new(result, mask, first, divisor, dividend)),
                    _ => self.out.emit(VDivScaleF64::new(result, mask, first, divisor, dividend)),
                }
                (self.homes[scaled], self.homes[flag]) = (result, mask);
                Some(Operand::ABSENT)
            }
            (FINISH_DIVISION, &[left, right, addend, flag], _)
                if have_type(&[right, addend, call]) && self.ty(flag) == Type::I1 =>
            {
                let (width, result) = (self.width(call), self.register(call));
                let [left, right, addend] = [left, right, addend].map(|it| self.out.in_vgpr(self.operand(it), width));
                self.out.assign(self.out.vcc(), self.operand(flag));
                match ty {
                    Type::F32 => self.out.emit(VDivFmasF32::new(result, left, right, addend)),
                    _ => self.out.emit(VDivFmasF64::new(result, left, right, addend)),
                }
                Some(result)
            }
            _ => None,
        }
    }

    pub(super) fn divide(&mut self, value: Value) -> Operand {
        let (width, spare, vcc) = (self.width(value), self.out.discarded_mask(), self.out.vcc());
        let [dividend, mut divisor] = self.operands(value);
        // The first source must be the very operand that one of the others is.
        divisor = self.out.in_vgpr(divisor, width);
        let dividend = if dividend.bank().is_some() { dividend } else { self.out.in_vgpr(dividend, width) };
        let [bottom, top, rough, first, scaled, result] = [(); 6].map(|()| self.out.code.register(VGPR, width));
        let minus_bottom = bottom.with_flags(Flags::NEG);
        // VCC tells the last step whether to scale back. No step in between writes it.
        if self.ty(value) == Type::F32 {
            let (one, flushes) = (word(1_f32.to_bits()), self.function.f32_denormals == Denormals::Flush);
            self.out.emit(VDivScaleF32::new(bottom, spare, divisor, divisor, dividend));
            self.out.emit(VDivScaleF32::new(top, vcc, dividend, divisor, dividend));
            self.out.emit(VRcpF32::new(rough, bottom));
            flushes.then(|| self.set_single_denormals(Denormals::Keep));
            let error = self.fused(minus_bottom, rough, one);
            let reciprocal = self.fused(error, rough, rough);
            self.out.emit(VMulF32::new(first, top, reciprocal));
            let rest = self.fused(minus_bottom, first, top);
            let second = self.fused(rest, reciprocal, first);
            let rest = self.fused(minus_bottom, second, top);
            flushes.then(|| self.set_single_denormals(Denormals::Flush));
            self.out.emit(VDivFmasF32::new(scaled, rest, reciprocal, second));
            self.out.emit(VDivFixupF32::new(result, scaled, divisor, dividend));
            return result;
        }
        self.out.emit(VDivScaleF64::new(bottom, spare, divisor, divisor, dividend));
        self.out.emit(VDivScaleF64::new(top, vcc, dividend, divisor, dividend));
        if self.out.target.has::<features::gfx6>() {
            // The first generation's mask is unreliable. It should say that just one of the two was scaled.
            let [one, other] = [(divisor, bottom), (dividend, top)].map(|(before, after)| {
                let is_same = self.out.mask();
                self.out.emit(VCmpEqU32::new(is_same, words(before, 1, 1), words(after, 1, 1)));
                is_same
            });
            self.out.combine(MaskOp::Xor, vcc, one, other);
        }
        self.out.emit(VRcpF64::new(rough, bottom));
        let reciprocal = (0..2).fold(rough, |reciprocal, _| {
            let error = self.fused(minus_bottom, reciprocal, Operand::integer(1_f64.to_bits() as i64));
            self.fused(error, reciprocal, reciprocal)
        });
        self.out.emit(VMulF64::new(first, top, reciprocal));
        let rest = self.fused(minus_bottom, first, top);
        self.out.emit(VDivFmasF64::new(scaled, rest, reciprocal, first));
        self.out.emit(VDivFixupF64::new(result, scaled, divisor, dividend));
        result
    }
}
