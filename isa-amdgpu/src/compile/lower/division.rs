//! `fdiv` on `float`, as exact as the instruction and its function ask for.

use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::operands::S;
use opsmith_codegen::ir::{self, Denormals, Value};
use opsmith_core::{Flags, Operand};

use super::Lowering;
use crate::compile::denormal_mode;

/// The error of the sequences that take one reciprocal and do not refine it.
const ROUGH_ULPS: f32 = 2.5;

impl Lowering<'_> {
    pub(super) fn divide(&mut self, value: Value) -> Operand {
        let (inst, [dividend, divisor]) = (self.function[value], self.operands(value));
        let flushes = self.function.f32_denormals == Denormals::Flush;
        let by_reciprocal = inst.flags.contains(ir::Flags::ARCP);
        if inst.flags.contains(ir::Flags::AFN) || (by_reciprocal && flushes) {
            self.times_reciprocal(dividend, divisor)
        } else if !by_reciprocal && inst.ulps() < ROUGH_ULPS {
            self.divide_exactly(dividend, divisor)
        } else if flushes {
            self.divide_scaled(dividend, divisor)
        } else {
            self.divide_significands(dividend, divisor)
        }
    }

    /// Runs `steps` with `float` denormals kept, whatever the function does elsewhere.
    pub(super) fn keeping_denormals(&mut self, steps: impl FnOnce(&mut Self)) {
        if self.function.f32_denormals == Denormals::Keep {
            return steps(self);
        }
        let others = denormal_mode(self.function.other_denormals) << 2;
        self.out.emit(SDenormMode::new(others | denormal_mode(Denormals::Keep)));
        steps(self);
        self.out.emit(SDenormMode::new(others | denormal_mode(Denormals::Flush)));
    }

    fn times_reciprocal(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let [reciprocal, quotient] = self.out.vgprs();
        self.out.emit(VRcpF32::new(reciprocal, divisor));
        self.out.emit(VMulF32::new(quotient, dividend, reciprocal));
        quotient
    }

    /// The reciprocal of a huge divisor would be flushed to zero, so such a divisor is scaled down first.
    fn divide_scaled(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        const HUGE: f32 = (1_u128 << 96) as f32;
        const SHRINK: f32 = 1.0 / (1_u64 << 32) as f32;
        let (is_huge, [scale, scaled, result]) = (self.out.mask(), self.out.vgprs());
        self.out.emit(VCmpLtF32::new(is_huge, HUGE, divisor.with_flags(Flags::ABS)));
        let [one, shrink] = [1.0, SHRINK].map(|factor| super::word(f32::to_bits(factor)));
        self.out.emit(VCndmaskB32::new(scale, one, shrink, is_huge));
        self.out.emit(VMulF32::new(scaled, divisor, scale));
        let quotient = self.times_reciprocal(dividend, scaled);
        self.out.emit(VMulF32::new(result, scale, quotient));
        result
    }

    /// The reciprocal flushes its input and its result, so it only sees a significand.
    fn divide_significands(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let [[top, top_exponent], [bottom, bottom_exponent]] = [dividend, divisor].map(|whole| {
            let [significand, exponent] = self.out.vgprs();
            self.out.emit(VFrexpMantF32::new(significand, whole));
            self.out.emit(VFrexpExpI32F32::new(exponent, whole));
            [significand, exponent]
        });
        let [exponent, result] = self.out.vgprs();
        self.out.emit(VSubNcU32::new(exponent, top_exponent, bottom_exponent));
        let quotient = self.times_reciprocal(top, bottom);
        self.out.emit(VLdexpF32::new(result, quotient, exponent));
        result
    }

    /// Newton's method, on operands that are scaled so that no step overflows. The last step rounds correctly.
    fn divide_exactly(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let [dividend, divisor] = [dividend, divisor].map(|operand| self.out.in_vgpr(operand));
        let [bottom, top, rough, error, reciprocal, first, first_rest, second, rest, scaled, result] = self.out.vgprs();
        let minus_bottom = bottom.with_flags(Flags::NEG);
        self.out.emit(VDivScaleF32::new(bottom, S::NULL, divisor, divisor, dividend));
        // VCC tells the last step whether to scale back. No step in between writes it.
        self.out.emit(VDivScaleF32::new(top, self.out.vcc(), dividend, divisor, dividend));
        self.out.emit(VRcpF32::new(rough, bottom));
        self.keeping_denormals(|Self { out, .. }| {
            out.emit(VFmaF32::new(error, minus_bottom, rough, 1.0));
            out.emit(VFmaF32::new(reciprocal, error, rough, rough));
            out.emit(VMulF32::new(first, top, reciprocal));
            out.emit(VFmaF32::new(first_rest, minus_bottom, first, top));
            out.emit(VFmacF32 { src2: first.into(), ..VFmacF32::new(second, first_rest, reciprocal) });
            out.emit(VFmaF32::new(rest, minus_bottom, second, top));
        });
        self.out.emit(VDivFmasF32::new(scaled, rest, reciprocal, second));
        self.out.emit(VDivFixupF32::new(result, scaled, divisor, dividend));
        result
    }
}
