//! Conversions between types, and packing.

use crate::prelude::*;

declare! {
    shape FromInteger<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: Src<S> }
    shape FromFloat<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: FloatSrc<S> }
    shape FromFloats<D, S> { ..FromFloat<D, S>, pub src1: FloatSrc<S> }

    shape Double { #[modifiers] pub clamp: Clamp, pub omod: Omod, pub dpp: WideDpp }
    shape Widening { ..Double, #[modifiers] pub dpp: WideningDpp }
    shape Single { #[modifiers] pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp, pub sdwa: Sdwa }
    shape Half { #[modifiers] pub op_sel: OpSel, ..Single }
    shape Unscaled { #[modifiers] #[only(gfx8..)] pub clamp: Clamp, pub dpp: Dpp }
    shape UnscaledHalf { #[modifiers] pub op_sel: OpSel, ..Unscaled }
    shape UnscaledParts { ..Unscaled, pub sdwa: Sdwa }
    // An integer result saturates from gfx8 on.
    shape ToWord { ..Single, #[modifiers] #[only(gfx8..)] pub clamp: Clamp }
    shape FromDouble { ..Double, #[modifiers] #[only(gfx8..)] pub clamp: Clamp }
    shape Exact { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }

    group(encoding = "VOP1") {
        group(uses(MODE)) {
            for (F, I, Float, Integer, Up, Down, from, to, to_float, to_integer) in [
                (F16, I16, f16, i16, Half, Half, si_to_fp, fp_to_si, {gfx8 = 58, gfx10 = 81}, {gfx8 = 60, gfx10 = 83}),
                (F16, U16, f16, u16, Half, Half, ui_to_fp, fp_to_ui, {gfx8 = 57, gfx10 = 80}, {gfx8 = 59, gfx10 = 82}),
                (F32, I32, f32, i32, Single, ToWord, si_to_fp, fp_to_si, {gfx6 = 5}, {gfx6 = 8}),
                (F32, U32, f32, u32, Single, ToWord, ui_to_fp, fp_to_ui, {gfx6 = 6}, {gfx6 = 7}),
                (F64, I32, f64, i32, Widening, FromDouble, si_to_fp, fp_to_si, {gfx6 = 4}, {gfx6 = 3}),
                (F64, U32, f64, u32, Widening, FromDouble, ui_to_fp, fp_to_ui, {gfx6 = 22}, {gfx6 = 21}),
            ] {
                /// Converts `{Integer}` to `{Float}`.
                #[instruction(opcode($to_float), select = $from(src0),
                    semantics = |floats| floats.convert::<$Float, _>(src0))]
                pub struct VCvt $F $I { ..FromInteger<$Float, $Integer>, ..$Up }
                /// Converts `{Float}` to `{Integer}`, rounding toward zero and saturating. A NaN gives zero.
                #[instruction(opcode($to_integer), select = $to(src0), semantics = src0.integer::<$Integer>())]
                pub struct VCvt $I $F { ..FromFloat<$Integer, $Float>, ..$Down }
            }

            for (Types, D, S, Modifiers, opcode, op) in [
                (F16F32, f16, f32, Half, 10, fp_trunc), (F32F16, f32, f16, Half, 11, fp_ext),
                (F32F64, f32, f64, Double, 15, fp_trunc), (F64F32, f64, f32, Widening, 16, fp_ext),
            ] {
                /// Converts `{S}` to `{D}`.
                #[instruction(opcode = $opcode, select = $op(src0), semantics = src0.to::<$D>())]
                pub struct VCvt $Types { ..FromFloat<$D, $S>, ..$Modifiers }
            }
            /// Converts `bf16` to `f32`.
            #[instruction(opcode(gfx950_insts = 91, bf16_cvt_insts = 114), rules(no_inline_brain),
                semantics = src0.to::<f32>())]
            pub struct VCvtF32Bf16 {
                ..FromFloat<f32, bf16>, ..Half, #[modifiers] #[only(gfx9)] pub clamp: Clamp, #[only(gfx9)] pub omod: Omod,
            }

            for (Types, D, S, Modifiers, opcodes) in [
                (I16F16, i16, f16, Half, {gfx8 = 67, gfx10 = 90}),
                (I32F32, i32, f32, UnscaledParts, {gfx6 = 63, gfx8 = 51, gfx10 = 63}),
                (I32F64, i32, f64, FromDouble, {gfx6 = 60, gfx8 = 48, gfx10 = 60}),
            ] {
                /// The exponent that goes with a significand from 0.5 up to 1; zero for an infinity or a NaN.
                #[instruction(opcode($opcodes), select = frexp_exponent(src0),
                    semantics = fit::<$D>(src0.frexp().1.into(), false))]
                pub struct VFrexpExp $Types { ..FromFloat<$D, $S>, ..$Modifiers }
            }

            for (I, D, range, unsigned) in [(I16, i16, "-1 to 1", 0), (U16, u16, "0 to 1", 1)] {
                /// Maps the floats from {range} onto the whole range of `{D}`.
                #[instruction(opcode(gfx9 = 77 + $unsigned, gfx10 = 99 + $unsigned),
                    semantics = normalised::<$D, _>(src0))]
                pub struct VCvtNorm $I F16 { ..FromFloat<$D, f16>, ..Half }
            }
        }

        /// Converts to the nearest integer, and a tie to the one above.
        #[instruction(opcode = 12, formerly("v_cvt_rpi_i32_f32" = ..gfx11),
            semantics = (src0.wide() + 0.5).floor() as i32)]
        pub struct VCvtNearestI32F32 { ..FromFloat<i32, f32>, ..UnscaledParts }
        /// Converts to the next integer below.
        #[instruction(opcode = 13, formerly("v_cvt_flr_i32_f32" = ..gfx11), semantics = src0.wide().floor() as i32)]
        pub struct VCvtFloorI32F32 { ..FromFloat<i32, f32>, ..UnscaledParts }
        /// Converts a signed 4-bit count of sixteenths to a float.
        #[instruction(opcode = 14, semantics = |floats| floats.round::<f32>(f64::from(field(src0, 0, 4)) / 16.0))]
        pub struct VCvtOffF32I4 { ..FromInteger<f32, i32>, ..Single }

        for (N, first) in [(0, 0), (1, 8), (2, 16), (3, 24)] {
            /// Converts byte {N} to a float.
            #[instruction(opcode = 17 + $N, semantics = |floats, src0: [u8; 4]| floats.convert::<f32, _>(src0[$N]),
                select = ui_to_fp(amdgcn::ubfe(src0, $first, 8)))]
            pub struct VCvtF32Ubyte $N { ..FromInteger<f32, u32>, ..Single }
        }

        /// Sign-extends a 16-bit value.
        #[instruction(opcode(gfx11 = 106), semantics = i32::from(src0))]
        pub struct VCvtI32I16 { ..FromInteger<i32, i16>, ..Exact }
        /// Zero-extends a 16-bit value.
        #[instruction(opcode(gfx11 = 107), semantics = u32::from(src0))]
        pub struct VCvtU32U16 { ..FromInteger<u32, u16>, ..Exact }
        /// Saturates two signed halves to unsigned bytes, and packs those.
        #[instruction(opcode(gfx9 = 79, gfx10 = 98), semantics = src0.map(saturate::<u8>))]
        pub struct VSatPkU8I16 {
            ..FromInteger<u16, [i16; 2]>, #[modifiers] pub op_sel: OpSel, pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa,
        }
        for (I, kind, opcode) in [(I, "signed", 115), (U, "unsigned", 116)] {
            /// Saturates four {kind} bytes to nibbles, and packs those.
            #[instruction(opcode(gfx1250_insts = $opcode))]
            pub struct VSatPk4 $I 4 $I 8 { ..FromInteger<u16, u32>, ..Exact }
        }
    }

    /// Converts two floats to f16, rounding toward zero, and packs them.
    #[instruction(encoding = "VOP2", opcode(gfx6 = 47, gfx8 = VOP3(662), gfx10 = 47), uses(MODE),
        formerly("v_cvt_pkrtz_f16_f32" = ..gfx11),
        semantics = [src0, src1].map(|one| one.rounding(Rounding::Zero).to::<f16>()),
        select = amdgcn::cvt_pkrtz(src0, src1))]
    pub struct VCvtPkRtzF16F32 { ..FromFloats<[f16; 2], f32>, ..Single }

    group(encoding = "VOP3") {
        for (F, D, gfx950, gfx1250) in [(F16, f16, 615, 879), (Bf16, bf16, 616, 877)] {
            /// Converts two floats to `{D}`, rounding to the nearest, and packs them.
            #[instruction(opcode(gfx950_insts = $gfx950, gfx1250_insts = $gfx1250),
                semantics = [src0, src1].map(Float::to::<$D>))]
            pub struct VCvtPk $F F32 { ..FromFloats<[$D; 2], f32>, #[modifiers] pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }
        }
        /// Packs two f16.
        #[instruction(opcode(gfx9 = 672, gfx10 = 785), uses(MODE), semantics = [src0, src1])]
        pub struct VPackB32F16 { ..FromFloats<[f16; 2], f16>, ..UnscaledHalf }
        /// Converts `src0` to a byte, which takes the place of byte `src1` of `src2`.
        #[instruction(opcode(gfx6 = 350, gfx8 = 477, gfx10 = 350, gfx11 = 550), uses(MODE),
            select = amdgcn::cvt_pk_u8_f32(src0, src1, src2))]
        pub struct VCvtPkU8F32 { ..FromFloat<u32, f32>, pub src1: Src<u32>, pub src2: Src<u32>, ..Unscaled }
        /// Converts `src0` to a byte, which takes the place of byte `src1` of the result's register.
        #[instruction(opcode(gfx6 = VOP2(44), gfx8 = 496, gfx10 = none), uses(MODE))]
        pub struct VCvtPkaccumU8F32 {
            ..FromFloat<u32, f32>, pub src1: Src<u32>, #[tied(vdst)] #[purpose(REST)] pub old: Vgpr<u32>,
            #[modifiers] #[only(gfx8..)] pub clamp: Clamp,
        }

        for (I, D, Word, range, unsigned) in [(I, i16, i32, "-1 to 1", 0), (U, u16, u32, "0 to 1", 1)] {
            /// Converts two floats to `{D}`, and packs them.
            #[instruction(opcode(gfx11 = 774 + $unsigned), uses(MODE),
                semantics = [src0, src1].map(Float::integer::<$D>))]
            pub struct VCvtPk $I 16 F32 { ..FromFloats<[$D; 2], f32>, ..Unscaled }
            /// Maps two floats from {range} onto the whole range of `{D}`, and packs them.
            #[instruction(opcode(gfx9 = 665 + $unsigned, gfx10 = 786 + $unsigned), uses(MODE),
                formerly("v_cvt_pknorm_{D}_f16" = ..gfx11), semantics = [src0, src1].map(normalised::<$D, _>))]
            pub struct VCvtPkNorm $I 16 F16 { ..FromFloats<[$D; 2], f16>, ..UnscaledHalf }
            /// Maps two floats from {range} onto the whole range of `{D}`, and packs them.
            #[instruction(predicate = cvt_pknorm_vop2_insts, formerly("v_cvt_pknorm_{D}_f32" = ..gfx11),
                opcode(gfx6 = VOP2(45 + $unsigned), gfx8 = 660 + $unsigned, gfx10 = 872 + $unsigned, gfx11 = 801 + $unsigned),
                semantics = [src0, src1].map(normalised::<$D, _>), select = "llvm.amdgcn.cvt.pknorm.{D}"(src0, src1))]
            pub struct VCvtPkNorm $I 16 F32 { ..FromFloats<[$D; 2], f32>, ..Unscaled }
            /// Saturates two integers to `{D}`, and packs them.
            #[instruction(opcode(gfx6 = VOP2(49 - $unsigned), gfx8 = 664 - $unsigned, gfx10 = 875 - $unsigned, gfx11 = 804 - $unsigned),
                semantics = [src0, src1].map(saturate::<$D>), select = "llvm.amdgcn.cvt.pk.{D}"(src0, src1))]
            pub struct VCvtPk $I 16 $I 32 { ..FromInteger<[$D; 2], $Word>, pub src1: Src<$Word>, #[modifiers] pub dpp: Dpp }
        }
    }
}
