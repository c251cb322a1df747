//! Matrix products whose operands are spread over the whole wave, from gfx11 on.
//!
//! A product of `MxNxK` multiplies a matrix of M by K with one of K by N, and adds one of M by N. In a sparse one the
//! first factor keeps two elements of every four, and `index` says which. In the tables, `sums`, `factors` and `kept`
//! count the registers of each lane in a wave of 32 from gfx12 on.

use crate::prelude::*;

declare! {
    shape Dense<Sum, A, B = A> {
        #[def(early_clobber)] pub vdst: Tile<Sum>, pub src0: Factor<A>, pub src1: Factor<B>,
        pub src2: TileOrInline<Sum>,
    }
    shape Sparse<Sum, Kept, B, Index = u32> {
        #[def(early_clobber)] pub vdst: Tile<Sum>, pub src0: Factor<Kept>, pub src1: Factor<B>,
        #[purpose(SPARSITY)] pub index: Vgpr<Index>, #[tied(vdst)] #[purpose(SUM)] pub src2: Tile<Sum>,
    }

    shape Signs { #[modifiers] pub neg_lo: NegLow, pub neg_hi: NegHigh }
    shape SumSigns { #[modifiers] pub neg_lo: SumNegLow, pub neg_hi: SumNegHigh }
    shape FactorSigns { #[modifiers] pub neg_lo: FactorsNegLow, pub neg_hi: FactorsNegHigh }
    shape Signedness { #[modifiers] pub neg_lo: FactorsNegLow, pub clamp: Clamp }
    shape Reuse { #[modifiers] pub matrix_a_reuse: ReuseA, pub matrix_b_reuse: ReuseB }

    // On gfx11 a sum of 16 bits lies in either half of its register, and every product has all the bits for signs.
    shape HalfSigns {
        #[modifiers] #[only(gfx11)] pub op_sel: SelectLow, #[only(gfx11)] pub op_sel_hi: SelectHigh, ..Signs,
    }
    shape FirstSignedness {
        #[modifiers] pub neg_lo: FactorsNegLow, #[only(gfx11)] pub neg_hi: NegHigh, pub clamp: Clamp,
    }

    group(encoding = "WMMA", classes(MATRIX)) {
        for (S, s, F, f, size, sums, factors, Modifiers, operands, settings, since, opcode) in [
            (F32, f32, F16, f16, 16x16x16, 8, 4, Signs,
                {src0 as _, src1 as _, src2 as _}, signs(neg_lo, neg_hi), gfx11, 64),
            (F32, f32, Bf16, bf16, 16x16x16, 8, 4, Signs,
                {src0 as _, src1 as _, src2 as _}, signs(neg_lo, neg_hi), gfx11, 65),
            (F16, f16, F16, f16, 16x16x16, 4, 4, HalfSigns,
                {src0 as _, src1 as _, src2 as _, 0}, signs(neg_lo, neg_hi).beside(vdst, op_sel), gfx11, 66),
            (Bf16, bf16, Bf16, bf16, 16x16x16, 4, 4, HalfSigns,
                {src0 as _, src1 as _, src2 as _, 0}, signs(neg_lo, neg_hi).beside(vdst, op_sel), gfx11, 67),
            (I32, i32, Iu8, iu8, 16x16x16, 8, 2, FirstSignedness,
                {neg_lo, src0 as _, src1 as _, src2 as _, clamp}, integers(neg_lo, clamp), gfx11, 68),
            (I32, i32, Iu4, iu4, 16x16x16, 8, 1, FirstSignedness,
                {neg_lo, src0 as _, src1 as _, src2 as _, clamp}, integers(neg_lo, clamp), gfx11, 69),
            (I32, i32, Iu4, iu4, 16x16x32, 8, 2, Signedness,
                {neg_lo, src0 as _, src1 as _, src2 as _, clamp}, integers(neg_lo, clamp), gfx12, 74),
        ] {
            /// A product of {size} in `{f}`, summed in `{s}`.
            #[instruction(opcode($since = $opcode), name = "v_wmma_{s}_{size}_{f}", semantics = |lane|
                Product::new("{size}", [Elements::$S, Elements::$F], src0, src1).$settings.over_wave(src2, lane),
                select = "llvm.amdgcn.wmma.{s}.{size}.{f}"($operands) as _)]
            pub struct VWmma $S X $size $F { ..Dense<Words<$s, $sums>, [u32; $factors]>, ..$Modifiers }
        }

        for (S, s, F, f, size, sums, kept, factors, Key, Modifiers, settings, opcode) in [
            (F32, f32, F16, f16, 16x16x32, 8, 4, 8, IndexKey, FactorSigns, signs(neg_lo, neg_hi), 80),
            (F32, f32, Bf16, bf16, 16x16x32, 8, 4, 8, IndexKey, FactorSigns, signs(neg_lo, neg_hi), 81),
            (F16, f16, F16, f16, 16x16x32, 4, 4, 8, IndexKey, FactorSigns, signs(neg_lo, neg_hi), 82),
            (Bf16, bf16, Bf16, bf16, 16x16x32, 4, 4, 8, IndexKey, FactorSigns, signs(neg_lo, neg_hi), 83),
            (I32, i32, Iu8, iu8, 16x16x32, 8, 2, 4, IndexKey, Signedness, integers(neg_lo, clamp), 84),
            (I32, i32, Iu4, iu4, 16x16x32, 8, 1, 2, HalfIndexKey, Signedness, integers(neg_lo, clamp), 85),
            (I32, i32, Iu4, iu4, 16x16x64, 8, 2, 4, LongIndexKey, Signedness, integers(neg_lo, clamp), 86),
        ] {
            /// Adds a sparse product of {size} in `{f}` to the `{s}` in the result's registers.
            #[instruction(opcode(gfx12 = $opcode), name = "v_swmmac_{s}_{size}_{f}",
                semantics = |index: Across<u32>, lane| Product::new("{size}", [Elements::$S, Elements::$F], src0, src1)
                    .sparse(index, index_key).$settings.over_wave(src2, lane))]
            pub struct VSwmmac $S X $size $F {
                ..Sparse<Words<$s, $sums>, [u32; $kept], [u32; $factors]>,
                #[modifiers] pub index_key: $Key, ..$Modifiers,
            }
        }

        for (F, a, b, offset) in [(Fp8Fp8, fp8, fp8, 0), (Fp8Bf8, fp8, bf8, 1), (Bf8Fp8, bf8, fp8, 2), (Bf8Bf8, bf8, bf8, 3)] {
            /// A product of 16x16x16, of `{a}` by `{b}`, summed in `f32`.
            #[instruction(opcode(gfx12 = 70 + $offset), name = "v_wmma_f32_16x16x16_{a}_{b}",
                semantics = |lane| Product::new("16x16x16", [Elements::F32, Elements::$F], src0, src1)
                    .signs(neg_lo, neg_hi).over_wave(src2, lane),
                select = "llvm.amdgcn.wmma.f32.16x16x16.{a}.{b}"(src0 as _, src1 as _, src2 as _) as _)]
            pub struct VWmmaF32X16x16x16 $F { ..Dense<Words<f32, 8>, [u32; 2]>, ..SumSigns }
            /// Adds a sparse product of 16x16x32, of `{a}` by `{b}`, to the `f32` in the result's registers.
            #[instruction(opcode(gfx12 = 87 + $offset), name = "v_swmmac_f32_16x16x32_{a}_{b}",
                semantics = |index: Across<u32>, lane| Product::new("16x16x32", [Elements::F32, Elements::$F], src0, src1)
                    .sparse(index, index_key).over_wave(src2, lane))]
            pub struct VSwmmacF32X16x16x32 $F {
                ..Sparse<Words<f32, 8>, [u32; 2], [u32; 4]>, #[modifiers] pub index_key: IndexKey,
            }
        }
    }

    group(encoding = "WMMA", predicate = gfx1250_insts, classes(MATRIX, PASSES_8)) {
        /// A product of 16x16x4 in `f32`.
        #[instruction(opcode = 93, name = "v_wmma_f32_16x16x4_f32", classes(SINGLE))]
        pub struct VWmmaF32X16x16x4F32 { ..Dense<Words<f32, 8>, [u32; 2]>, ..Reuse, ..Signs, pub neg_hi: SumNegHigh }

        for (S, s, F, f, sums, opcode) in [
            (F32, f32, F16, f16, 8, 96), (F16, f16, F16, f16, 4, 97),
            (F32, f32, Bf16, bf16, 8, 98), (Bf16, bf16, Bf16, bf16, 4, 99),
        ] {
            /// A product of 16x16x32 in `{f}`, summed in `{s}`.
            #[instruction(opcode = $opcode, name = "v_wmma_{s}_16x16x32_{f}")]
            pub struct VWmma $S X16x16x32 $F { ..Dense<Words<$s, $sums>, [u32; 8]>, ..Reuse, ..Signs }
        }
        /// A product of 16x16x32 in `bf16`, summed in `f32` and rounded to `bf16`.
        #[instruction(opcode = 100, name = "v_wmma_bf16f32_16x16x32_bf16")]
        pub struct VWmmaBf16f32X16x16x32Bf16 {
            ..Dense<Words<bf16, 4>, [u32; 8]>, pub src2: TileOrInline<Words<f32, 8>>, ..Reuse, ..Signs,
        }
        /// A product of 16x16x64 in bytes, summed in `i32`.
        #[instruction(opcode = 114, name = "v_wmma_i32_16x16x64_iu8", classes(PASSES_16))]
        pub struct VWmmaI32X16x16x64Iu8 { ..Dense<Words<i32, 8>, [u32; 8]>, ..Reuse, ..Signedness }

        for (S, s, F, f, size, sums, Index, Modifiers, opcode, PACE) in [
            (F32, f32, F16, f16, 16x16x64, 8, u32, FactorSigns, 101, {}),
            (F32, f32, Bf16, bf16, 16x16x64, 8, u32, FactorSigns, 102, {}),
            (F16, f16, F16, f16, 16x16x64, 4, u32, FactorSigns, 103, {}),
            (Bf16, bf16, Bf16, bf16, 16x16x64, 4, u32, FactorSigns, 104, {}),
            (Bf16f32, bf16f32, Bf16, bf16, 16x16x64, 8, u32, FactorSigns, 105, {}),
            (I32, i32, Iu8, iu8, 16x16x128, 8, u64, Signedness, 123, PASSES_16),
        ] {
            /// Adds a sparse product of {size} in `{f}` to the `{s}` in the result's registers.
            #[instruction(opcode = $opcode, name = "v_swmmac_{s}_{size}_{f}", classes($PACE))]
            pub struct VSwmmac $S X $size $F {
                ..Sparse<[u32; $sums], [u32; 8], [u32; 16], $Index>,
                #[modifiers] pub index_key: IndexKey, ..Reuse, ..$Modifiers,
            }
        }

        for (F, f, factor_offset) in [
            (Fp8Fp8, fp8_fp8, 0), (Fp8Bf8, fp8_bf8, 1), (Bf8Fp8, bf8_fp8, 2), (Bf8Bf8, bf8_bf8, 3),
        ] {
            for (S, s, sums, offset) in [(F32, f32, 8, $factor_offset), (F16, f16, 4, 4 + $factor_offset)] {
                for (size, factors, opcode) in [(16x16x64, 8, 106), (16x16x128, 16, 128)] {
                    /// A product of {size} in `{f}`, summed in `{s}`.
                    #[instruction(opcode = $opcode + $offset, name = "v_wmma_{s}_{size}_{f}")]
                    pub struct VWmma $S X $size $F { ..Dense<Words<$s, $sums>, [u32; $factors]>, ..Reuse, ..SumSigns }
                }
                /// Adds a sparse product of 16x16x128 in `{f}` to the `{s}` in the result's registers.
                #[instruction(opcode = 115 + $offset, name = "v_swmmac_{s}_16x16x128_{f}")]
                pub struct VSwmmac $S X16x16x128 $F {
                    ..Sparse<Words<$s, $sums>, [u32; 8], [u32; 16], u64>, #[modifiers] pub index_key: IndexKey, ..Reuse,
                }
            }
        }
    }

    // Products of narrow floats, which can be scaled in blocks.
    shape AnyNarrow { ..Dense<Words<f32, 8>, u32>, pub src0: FormattedA, pub src1: FormattedB }
    shape Nibbles { ..Dense<Words<f32, 16>, [u32; 16], [u32; 8]> }
    shape Formats { #[modifiers] pub matrix_a_fmt: FormatA, pub matrix_b_fmt: FormatB }
    shape Scales<T> { pub scale0: RegisterOrInline<T>, pub scale1: RegisterOrInline<T> }
    shape Scaling {
        #[modifiers] pub matrix_a_scale: ScaleRowA, pub matrix_b_scale: ScaleRowB,
        pub matrix_a_scale_fmt: ScaleFormatA, pub matrix_b_scale_fmt: ScaleFormatB, ..Reuse,
    }

    group(predicate = gfx1250_insts) {
        for (F, f, size, elements, Operands, formats, opcode, PACE) in [
            (F8f6f4, f8f6f4, 16x16x128, "floats of 8, 6 or 4 bits", AnyNarrow, {..Formats}, 51, PASSES_16),
            (F4, f4, 32x16x128, "floats of 4 bits", Nibbles, {}, 136, PASSES_8),
        ] {
            /// A product of {size} in {elements}, summed in `f32`.
            #[instruction(encoding = "WMMA", opcode = $opcode, name = "v_wmma_f32_{size}_{f}", classes(MATRIX, $PACE))]
            pub struct VWmmaF32X $size $F { ..$Operands, $formats, ..SumSigns }

            for (Scale, scale, block, T) in [(Scale, scale, 32, u32), (Scale16, scale16, 16, u64)] {
                /// A product of {size} in {elements}, with a scale for every {block} of them, summed in `f32`.
                #[instruction(encoding = "WMMA_SCALE{block}", opcode = $opcode, name = "v_wmma_{scale}_f32_{size}_{f}",
                    classes(MATRIX, $PACE))]
                pub struct VWmma $Scale F32X $size $F { ..$Operands, ..Scales<$T>, $formats, ..Scaling, ..SumSigns }
            }
        }

        for (Name, block, T, opcode) in [(ScalePairedB32, 32, u32, 53), (Scale16PairedB64, 16, u64, 58)] {
            /// Gives the next product a scale for every {block} elements of its factors.
            #[instruction(encoding = "WMMA_SCALES", opcode = $opcode)]
            pub struct VWmmaLd $Name { ..Scales<$T>, ..Scaling }
        }
    }
}
