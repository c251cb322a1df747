//! Minima and maxima of `float` and `bfloat`, beyond the plain ones that a pattern covers.

use opsmith_amdgpu_defs::instructions::*;
use opsmith_codegen::ir::{Flags, Op, Type, Value};
use opsmith_core::Operand;

use super::Lowering;
use crate::compile::emitter::word;

const QUIET_NAN: u32 = 0x7fc0_0000;
/// A `bfloat` is the upper half of a `float`.
const BFLOAT_SHIFT: u32 = 16;

impl Lowering<'_> {
    pub(super) fn extremum(&mut self, value: Value) -> Option<Operand> {
        let ([left, right], [result]) = (self.operands(value), self.out.vgprs());
        match self.ty(value) {
            Type::F32 => self.float_extremum(value, result, [left, right]),
            Type::BF16 => {
                let [wide_left, wide_right, wide] = self.out.vgprs();
                self.out.emit(VLshlrevB32::new(wide_left, word(BFLOAT_SHIFT), left));
                self.out.emit(VLshlrevB32::new(wide_right, word(BFLOAT_SHIFT), right));
                // That `float` is flushed says nothing about `bfloat`.
                self.keeping_denormals(|this| this.float_extremum(value, wide, [wide_left, wide_right]));
                // The result is an operand or a quiet NaN, so that cutting it off rounds nothing.
                self.out.emit(VLshrrevB32::new(result, word(BFLOAT_SHIFT), wide));
            }
            _ => return None,
        }
        Some(result)
    }

    /// The instructions pass over a quiet NaN, but not over a signalling one.
    fn float_extremum(&mut self, value: Value, result: Operand, mut sources: [Operand; 2]) {
        let inst = self.function[value];
        let meets_nans = !inst.flags.contains(Flags::NNAN);
        if meets_nans && matches!(inst.op, Op::MinimumNum | Op::MaximumNum) {
            sources = sources.map(|source| {
                let [quiet] = self.out.vgprs();
                self.out.emit(VMaxF32::new(quiet, source, source));
                quiet
            });
        }
        let keeps_nans = meets_nans && matches!(inst.op, Op::Minimum | Op::Maximum);
        let ([left, right], [number]) = (sources, if keeps_nans { self.out.vgprs() } else { [result] });
        match inst.op {
            Op::MinNum | Op::Minimum | Op::MinimumNum => self.out.emit(VMinF32::new(number, left, right)),
            _ => self.out.emit(VMaxF32::new(number, left, right)),
        }
        if keeps_nans {
            let are_numbers = self.out.mask();
            self.out.emit(VCmpOF32::new(are_numbers, left, right));
            self.out.emit(VCndmaskB32::new(result, word(QUIET_NAN), number, are_numbers));
        }
    }
}
