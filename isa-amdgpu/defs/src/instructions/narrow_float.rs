//! Conversions from and to floats of 8, 6 and 4 bits, and those that scale or round stochastically.
//!
//! `fp8` has four bits of exponent and `bf8` five; `fp6` has two and `bf6` three. Stochastic rounding adds random bits
//! from a source below the last place before it cuts the rest off. A result that fills only part of its register keeps
//! the rest, which is the operand `old`.

use crate::prelude::*;

declare! {
    shape Unary<D, S> { #[def] pub vdst: Vgpr<D>, pub src0: S }
    shape Binary<D, S, T> { ..Unary<D, S>, pub src1: T }
    shape Ternary<D, S, T, U> { ..Binary<D, S, T>, pub src2: U }
    shape Keeps<D> { #[tied(vdst)] #[purpose(REST)] pub old: Vgpr<D> }
    shape Selects { #[modifiers] pub op_sel: OpSel }

    // On gfx1250, `clamp` makes fp8 the format with five bits of exponent and no sign.
    for (F, f, clamps, format, is_unsigned, bf8) in [
        (Fp8, fp8, any(fp8_insts, fp8e5m3_insts), {#[only(fp8e5m3_insts)] pub clamp: Clamp}, clamp, 0),
        (Bf8, bf8, fp8_insts, {}, false, 1),
    ] {
        group(predicate = fp8_conversion_insts, uses(MODE)) {
            /// Converts one byte from `{f}` to `f32`.
            #[instruction(encoding = "VOP1_BYTES", opcode(gfx9 = 84 + $bf8, gfx12 = 108 + $bf8),
                semantics = |processor| (from_byte($f(processor), src0, source_byte), Unmodelled($is_unsigned)))]
            pub struct VCvtF32 $F {
                ..Unary<f32, Src<u32>>, #[modifiers] pub source_byte: SourceByte, #[only($clamps)] pub clamp: Clamp,
                #[only(fp8_insts)] pub omod: Omod, pub dpp: Dpp, pub sdwa: SourceSdwa,
            }
            /// Converts two bytes from `{f}` to `f32`.
            #[instruction(encoding = "VOP1_BYTES", opcode(gfx9 = 86 + $bf8, gfx12 = 110 + $bf8),
                semantics = |processor| [0, 1].map(|byte| from_byte($f(processor), src0, byte)))]
            pub struct VCvtPkF32 $F {
                ..Unary<[f32; 2], BytePair>, ..Selects, #[only(fp8_insts)] pub clamp: Clamp,
                #[only(fp8_insts)] pub omod: Omod, #[only(fp8_insts)] pub dpp: WideDpp, pub sdwa: SourceSdwa,
            }
            /// Converts two `f32` to `{f}`, into one half of the result.
            #[instruction(encoding = "VOP3", opcode(gfx9 = 674 + $bf8, gfx12 = 873 + $bf8),
                semantics = |processor| ([src0, src1].map(|one| to_byte($f(processor), one)), Unmodelled($is_unsigned)))]
            pub struct VCvtPk $F F32 {
                ..Binary<u16, FloatSrc<f32>, FloatSrc<f32>>, ..Keeps<u16>, ..Selects, $format, pub dpp: Dpp,
            }
            /// Converts `f32` to `{f}` with the random bits of `src1`, into one byte of the result.
            #[instruction(encoding = "VOP3", opcode(gfx9 = 676 + $bf8, gfx12 = 875 + $bf8))]
            pub struct VCvtSr $F F32 {
                ..Binary<u32, FloatSrc<f32>, Src<u32>>, ..Keeps<u32>,
                #[modifiers] pub byte_op_sel: ByteOpSel, pub result_byte: ResultByte, $format, pub dpp: Dpp,
            }
        }

        group(predicate = gfx1250_insts) {
            /// Converts one byte from `{f}` to `f16`.
            #[instruction(encoding = "VOP1", opcode = 119 + $bf8, uses(MODE))]
            pub struct VCvtF16 $F {
                ..Unary<f16, Src<u32>>,
                #[modifiers] pub result_op_sel: HalvesOpSel, pub source_byte: SourceByte, pub dpp: Dpp,
            }
            /// Converts two bytes from `{f}` to `f16`.
            #[instruction(encoding = "VOP1_BARE", opcode = 117 + $bf8, uses(MODE))]
            pub struct VCvtPkF16 $F { ..Unary<[f16; 2], Src<u16>>, ..Selects, pub dpp: Dpp }
            /// Converts two `f16` to `{f}`, into one half of the result.
            #[instruction(encoding = "VOP3", opcode = 882 + $bf8)]
            pub struct VCvtPk $F F16 {
                ..Unary<u16, NegAbs<RegisterOrLiteral>>, ..Keeps<u16>, ..Selects, pub clamp: Clamp, pub dpp: Dpp,
            }
            /// Converts `f16` to `{f}` with the random bits of `src1`, into one byte of the result.
            #[instruction(encoding = "VOP3", opcode = 884 + $bf8)]
            pub struct VCvtSr $F F16 {
                ..Binary<u32, FloatSrc<f16>, Src<u32>>, ..Keeps<u32>,
                #[modifiers] pub source_op_sel: OpSel, pub result_byte: ResultByte, pub dpp: Dpp,
            }
        }
    }

    for (F, T, one, two) in [(F16, f16, 678, 880), (Bf16, bf16, 679, 878)] {
        /// Converts `f32` to `{T}` with the random bits of `src1`, into one half of the result.
        #[instruction(encoding = "VOP3", predicate = f32_to_f16bf16_cvt_sr_insts, opcode = $one, uses(MODE))]
        pub struct VCvtSr $F F32 { ..Binary<$T, FloatSrc<f32>, Src<u32>>, ..Keeps<$T>, ..Selects }
        /// Converts two `f32` to `{T}` with the random bits of `src2`, and packs them.
        #[instruction(encoding = "VOP3", predicate = gfx1250_insts, opcode = $two)]
        pub struct VCvtSrPk $F F32 {
            ..Ternary<[$T; 2], FloatSrc<f32>, FloatSrc<f32>, Src<u32>>,
            #[modifiers] pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp,
        }
    }

    // The last source of a scaled conversion is an f32 whose exponent multiplies a narrow float that is read, and
    // divides one that is written. First those of one or two values, where `op_sel` says which bytes hold them.
    group(encoding = "VOP3", uses(MODE)) {
        for (N, n, feature, to_f32, to_f16, to_bf16) in [
            (Fp8, fp8, fp8_cvt_scale_insts, 569, 584, 617),
            (Bf8, bf8, bf8_cvt_scale_insts, 570, 585, 618),
            (Fp4, fp4, fp4_cvt_scale_insts, 575, 592, 593),
        ] {
            for (W, T, opcode) in [(F32, f32, $to_f32), (F16, f16, $to_f16), (Bf16, bf16, $to_bf16)] {
                /// Scales two `{n}` up to `{T}`.
                #[instruction(predicate = $feature, opcode = $opcode)]
                pub struct VCvtScalef32Pk $W $N { ..Binary<[$T; 2], Src<u32>, FloatSrc<f32>>, ..Selects }
            }
        }

        for (N, n, feature, bf8) in [(Fp8, fp8, fp8_cvt_scale_insts, 0), (Bf8, bf8, bf8_cvt_scale_insts, 1)] {
            group(predicate = $feature) {
                for (W, T, old, opcode) in [(F32, f32, {}, 571), (F16, f16, {..Keeps<f16>}, 586)] {
                    /// Scales one `{n}` up to `{T}`.
                    #[instruction(opcode = $opcode + $bf8)]
                    pub struct VCvtScalef32 $W $N { ..Binary<$T, Src<u32>, FloatSrc<f32>>, $old, ..Selects }
                }
                /// Scales two `f32` down to `{n}`, into one half of the result.
                #[instruction(opcode = 565 + $bf8)]
                pub struct VCvtScalef32Pk $N F32 {
                    ..Ternary<u16, FloatSrc<f32>, FloatSrc<f32>, FloatSrc<f32>>, ..Keeps<u16>, ..Selects,
                }
                for (W, T, opcode) in [(F16, f16, 576), (Bf16, bf16, 580)] {
                    /// Scales two `{T}` down to `{n}`, into one half of the result.
                    #[instruction(opcode = $opcode + $bf8)]
                    pub struct VCvtScalef32Pk $N $W {
                        ..Binary<u16, FloatSrc<[$T; 2]>, FloatSrc<f32>>, ..Keeps<u16>, ..Selects,
                    }
                }
                for (W, T, opcode) in [(F32, f32, 567), (F16, f16, 578), (Bf16, bf16, 582)] {
                    /// Scales one `{T}` down to `{n}` with the random bits of `src1`, into one byte of the result.
                    #[instruction(opcode = $opcode + $bf8)]
                    pub struct VCvtScalef32Sr $N $W {
                        ..Ternary<u32, FloatSrc<$T>, Src<u32>, FloatSrc<f32>>, ..Keeps<u32>, ..Selects,
                    }
                }
            }
        }

        group(predicate = fp4_cvt_scale_insts) {
            /// Scales two `f32` down to `fp4`, into one byte of the result.
            #[instruction(opcode = 573)]
            pub struct VCvtScalef32PkFp4F32 {
                ..Ternary<u32, FloatSrc<f32>, FloatSrc<f32>, FloatSrc<f32>>, ..Keeps<u32>, ..Selects,
            }
            for (W, T, opcode) in [(F16, f16, 588), (Bf16, bf16, 589)] {
                /// Scales two `{T}` down to `fp4`, into one byte of the result.
                #[instruction(opcode = $opcode)]
                pub struct VCvtScalef32PkFp4 $W {
                    ..Binary<u32, FloatSrc<[$T; 2]>, FloatSrc<f32>>, ..Keeps<u32>, #[modifiers] pub op_sel: ByteOpSel,
                }
            }
            for (W, T, Source, opcode) in [(F32, f32, VgprOrState, 574), (F16, f16, Src, 590), (Bf16, bf16, Src, 591)] {
                /// Scales two `{T}` down to `fp4` with the random bits of `src1`, into one byte of the result.
                #[instruction(opcode = $opcode)]
                pub struct VCvtScalef32SrPkFp4 $W {
                    ..Ternary<u32, NegAbs<$Source<[$T; 2]>>, Src<u32>, FloatSrc<f32>>, ..Keeps<u32>, ..Selects,
                }
            }
        }
    }

    // Those of many values, which are packed into whole registers.
    shape Many<D, S> { #[def(early_clobber)] pub vdst: Vgpr<D>, pub src0: Vgpr<S> }
    shape Scaled<D, S> { ..Many<D, S>, pub src1: Src<f32> }
    shape Stochastic<D, S> { ..Many<D, S>, pub src1: Src<u32>, pub src2: Src<f32> }

    group(encoding = "VOP3", uses(MODE)) {
        for (N, n, bf6) in [(Fp6, fp6, 0), (Bf6, bf6, 1)] {
            /// Scales twice 16 `f32` down to `{n}`, taking them from the two sources in turn.
            #[instruction(predicate = fp6bf6_cvt_scale_insts, opcode = 594 + $bf6,
                name = "v_cvt_scalef32_2xpk16_{n}_f32")]
            pub struct VCvtScalef32TwicePk16 $N F32 {
                ..Many<[u32; 6], [u32; 16]>, pub src1: Vgpr<[u32; 16]>, pub src2: Src<f32>,
            }

            for (W, T, words, up, stochastic) in [
                (F32, f32, 32, 598 + $bf6, 596 + $bf6),
                (F16, f16, 16, 608 + 2 * $bf6, 604 + 2 * $bf6),
                (Bf16, bf16, 16, 609 + 2 * $bf6, 605 + 2 * $bf6),
            ] {
                /// Scales 32 `{n}` up to `{T}`.
                #[instruction(predicate = fp6bf6_cvt_scale_insts, opcode = $up)]
                pub struct VCvtScalef32Pk32 $W $N { ..Scaled<[u32; $words], [u32; 6]> }
                /// Scales 32 `{T}` down to `{n}` with the random bits of `src1`.
                #[instruction(predicate = fp6bf6_cvt_scale_insts, opcode = $stochastic)]
                pub struct VCvtScalef32SrPk32 $N $W { ..Stochastic<[u32; 6], [u32; $words]> }
            }
            for (W, T, opcode) in [(F16, f16, 600), (Bf16, bf16, 601)] {
                /// Scales 32 `{T}` down to `{n}`.
                #[instruction(predicate = f16bf16_to_fp6bf6_cvt_scale_insts, opcode = $opcode + 2 * $bf6)]
                pub struct VCvtScalef32Pk32 $N $W { ..Scaled<[u32; 6], [u32; 16]> }
            }
        }
    }

    // `narrow` and `wide` count registers. Each group in braces has the opcodes for scaling up, scaling down, and
    // scaling down stochastically.
    for (N, n, count, narrow, with_f32, with_f16, with_bf16) in [
        (Fp4, fp4, 8, 1, {673, 688, 663}, {671, 691, 697}, {672, 696, 700}),
        (Fp8, fp8, 8, 2, {682, 707, 664}, {680, 708, 703}, {681, 692, 704}),
        (Bf8, bf8, 8, 2, {685, 709, 665}, {683, 710, 705}, {684, 693, 706}),
        (Fp6, fp6, 16, 3, {713, 717, 723}, {711, 719, 725}, {712, 721, 727}),
        (Bf6, bf6, 16, 3, {716, 718, 724}, {714, 720, 726}, {715, 722, 728}),
    ] {
        for (W, T, wide, up, down, stochastic) in [
            (F32, f32, $count, $with_f32), (F16, f16, $count / 2, $with_f16), (Bf16, bf16, $count / 2, $with_bf16),
        ] {
            group(encoding = "VOP3", predicate = gfx1250_insts) {
                /// Scales {count} `{n}` up to `{T}`, by powers of two that are bytes of `src1`.
                #[instruction(opcode = $up)]
                pub struct VCvtScalePk $count $W $N {
                    ..Many<[u32; $wide], [u32; $narrow]>, pub src1: Src<u32>,
                    #[modifiers] pub scale_sel: ScaleSelect,
                }
                /// Scales {count} `{T}` down to `{n}`.
                #[instruction(opcode = $down, uses(MODE))]
                pub struct VCvtScalef32Pk $count $N $W { ..Scaled<[u32; $narrow], [u32; $wide]> }
                /// Scales {count} `{T}` down to `{n}` with the random bits of `src1`.
                #[instruction(opcode = $stochastic, uses(MODE))]
                pub struct VCvtScalef32SrPk $count $N $W { ..Stochastic<[u32; $narrow], [u32; $wide]> }
            }
        }
    }
}
