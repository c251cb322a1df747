//! Conversions between types, and packing.

use crate::prelude::*;

declare! {
    shape FromInteger<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: Src<S> }
    shape FromFloat<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: FloatSrc<S> }
    shape FromFloats<D, S> { ..FromFloat<D, S>, pub src1: FloatSrc<S> }

    shape Double { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape Single { ..Double, pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }
    shape Unscaled { #[modifiers] pub clamp: Clamp, pub dpp: Dpp }
    shape UnscaledHalf { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub dpp: Dpp }
    shape Exact { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }

    group(encoding = "VOP1") {
        group(uses(MODE)) {
            for (F, I, Float, Integer, Modifiers, to_float, to_integer, from, to) in [
                (F16, I16, f16, i16, Half, 81, 83, si_to_fp, fp_to_si),
                (F16, U16, f16, u16, Half, 80, 82, ui_to_fp, fp_to_ui),
                (F32, I32, f32, i32, Single, 5, 8, si_to_fp, fp_to_si),
                (F32, U32, f32, u32, Single, 6, 7, ui_to_fp, fp_to_ui),
                (F64, I32, f64, i32, Double, 4, 3, si_to_fp, fp_to_si),
                (F64, U32, f64, u32, Double, 22, 21, ui_to_fp, fp_to_ui),
            ] {
                /// Converts `{Integer}` to `{Float}`.
                #[instruction(opcode = $to_float, select = $from(src0))]
                pub struct VCvt $F $I { ..FromInteger<$Float, $Integer>, ..$Modifiers }
                /// Converts `{Float}` to `{Integer}`, rounding toward zero and saturating. A NaN gives zero.
                #[instruction(opcode = $to_integer, select = $to(src0))]
                pub struct VCvt $I $F { ..FromFloat<$Integer, $Float>, ..$Modifiers }
            }

            for (Types, D, S, Modifiers, opcode, op) in [
                (F16F32, f16, f32, Half, 10, fp_trunc), (F32F16, f32, f16, Half, 11, fp_ext),
                (F32F64, f32, f64, Double, 15, fp_trunc), (F64F32, f64, f32, Double, 16, fp_ext),
            ] {
                /// Converts `{S}` to `{D}`.
                #[instruction(opcode = $opcode, select = $op(src0))]
                pub struct VCvt $Types { ..FromFloat<$D, $S>, ..$Modifiers }
            }

            for (Types, D, S, Modifiers, opcode) in [
                (I16F16, i16, f16, Half, 90), (I32F32, i32, f32, Unscaled, 63), (I32F64, i32, f64, Double, 60),
            ] {
                /// The exponent that goes with a significand from 0.5 up to 1; zero for an infinity or a NaN.
                #[instruction(opcode = $opcode)]
                pub struct VFrexpExp $Types { ..FromFloat<$D, $S>, ..$Modifiers }
            }

            for (I, D, range, opcode) in [(I16, i16, "-1 to 1", 99), (U16, u16, "0 to 1", 100)] {
                /// Maps the floats from {range} onto the whole range of `{D}`.
                #[instruction(opcode = $opcode)]
                pub struct VCvtNorm $I F16 { ..FromFloat<$D, f16>, ..Half }
            }
        }

        /// Converts to the nearest integer, and a tie to the one above.
        #[instruction(opcode = 12, aliases("v_cvt_rpi_i32_f32"))]
        pub struct VCvtNearestI32F32 { ..FromFloat<i32, f32>, ..Unscaled }
        /// Converts to the next integer below.
        #[instruction(opcode = 13, aliases("v_cvt_flr_i32_f32"))]
        pub struct VCvtFloorI32F32 { ..FromFloat<i32, f32>, ..Unscaled }
        /// Converts a signed 4-bit count of sixteenths to a float.
        #[instruction(opcode = 14)]
        pub struct VCvtOffF32I4 { ..FromInteger<f32, i32>, ..Single }

        for (N) in [(0), (1), (2), (3)] {
            /// Converts byte {N} to a float.
            #[instruction(opcode = 17 + $N)]
            pub struct VCvtF32Ubyte $N { ..FromInteger<f32, u32>, ..Single }
        }

        /// Sign-extends a 16-bit value.
        #[instruction(opcode = 106)]
        pub struct VCvtI32I16 { ..FromInteger<i32, i16>, ..Exact }
        /// Zero-extends a 16-bit value.
        #[instruction(opcode = 107)]
        pub struct VCvtU32U16 { ..FromInteger<u32, u16>, ..Exact }
        /// Saturates two signed halves to unsigned bytes, and packs those.
        #[instruction(opcode = 98)]
        pub struct VSatPkU8I16 { ..FromInteger<u16, [i16; 2]>, ..Exact }
    }

    /// Converts two floats to f16, rounding toward zero, and packs them.
    #[instruction(encoding = "VOP2", opcode = 47, uses(MODE), aliases("v_cvt_pkrtz_f16_f32"))]
    pub struct VCvtPkRtzF16F32 { ..FromFloats<[f16; 2], f32>, ..Single }

    group(encoding = "VOP3") {
        /// Packs two f16.
        #[instruction(opcode = 785, uses(MODE))]
        pub struct VPackB32F16 { ..FromFloats<[f16; 2], f16>, ..UnscaledHalf }
        /// Converts `src0` to a byte, which takes the place of byte `src1` of `src2`.
        #[instruction(opcode = 550, uses(MODE))]
        pub struct VCvtPkU8F32 { ..FromFloat<u32, f32>, pub src1: Src<u32>, pub src2: Src<u32>, ..Unscaled }

        for (I16, I32, D, Word, range, unsigned) in [(I16, I32, i16, i32, "-1 to 1", 0), (U16, U32, u16, u32, "0 to 1", 1)] {
            /// Converts two floats to `{D}`, and packs them.
            #[instruction(opcode = 774 + $unsigned, uses(MODE))]
            pub struct VCvtPk $I16 F32 { ..FromFloats<[$D; 2], f32>, ..Unscaled }
            /// Maps two floats from {range} onto the whole range of `{D}`, and packs them.
            #[instruction(opcode = 786 + $unsigned, uses(MODE), aliases("v_cvt_pknorm_{D}_f16"))]
            pub struct VCvtPkNorm $I16 F16 { ..FromFloats<[$D; 2], f16>, ..UnscaledHalf }
            /// Maps two floats from {range} onto the whole range of `{D}`, and packs them.
            #[instruction(predicate = cvt_pknorm_vop2_insts, opcode = 801 + $unsigned, aliases("v_cvt_pknorm_{D}_f32"))]
            pub struct VCvtPkNorm $I16 F32 { ..FromFloats<[$D; 2], f32>, ..Unscaled }
            /// Saturates two integers to `{D}`, and packs them.
            #[instruction(opcode = 804 - $unsigned)]
            pub struct VCvtPk $I16 $I32 { ..FromInteger<[$D; 2], $Word>, pub src1: Src<$Word>, #[modifiers] pub dpp: Dpp }
        }
    }
}
