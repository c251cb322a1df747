//! The instructions of CDNA's matrix unit, and the moves from and to its accumulation registers.
//!
//! A product of `MxNxK` multiplies a matrix of M by K with one of K by N, and adds one of M by N. The small ones do so
//! for several independent blocks at once. In the tables, `sums` and `factors` count the registers of each lane.

use crate::prelude::*;

declare! {
    shape Product<Sum, Factor> {
        #[def(early_clobber)] pub vdst: VectorData<Sum>, pub src0: VectorData<Factor>, pub src1: VectorData<Factor>,
        pub src2: Sums<Sum>,
    }
    shape Broadcast { #[modifiers] pub cbsz: BroadcastSize, pub abid: BroadcastBlock }
    shape Dense<Sum, Factor> { ..Product<Sum, Factor>, ..Broadcast, pub blgp: LanePattern }
    shape Narrow<Sum> { ..Product<Sum, u32>, pub src0: SizedByCbsz, pub src1: SizedByBlgp }

    group(encoding = "MAI", classes(MATRIX), rules(whole_overlap)) {
        // CDNA 3 put the count of blocks into these names.
        for (S, s, F, f, size, blocks, sums, factors, opcode, PACE) in [
            (F32, f32, F32, f32, 32x32x1, "_2b", 32, 1, 64, {PASSES_16, SINGLE}),
            (F32, f32, F32, f32, 16x16x1, "_4b", 16, 1, 65, {PASSES_8, SINGLE}),
            (F32, f32, F32, f32, 4x4x1, "_16b", 4, 1, 66, {PASSES_2, SINGLE}),
            (F32, f32, F32, f32, 32x32x2, "", 16, 1, 68, {PASSES_16, SINGLE}),
            (F32, f32, F32, f32, 16x16x4, "", 4, 1, 69, {PASSES_8, SINGLE}),
            (F32, f32, F16, f16, 32x32x4, "_2b", 32, 2, 72, PASSES_16),
            (F32, f32, F16, f16, 16x16x4, "_4b", 16, 2, 73, PASSES_8),
            (F32, f32, F16, f16, 4x4x4, "_16b", 4, 2, 74, PASSES_2),
            (F32, f32, F16, f16, 32x32x8, "", 16, 2, 76, {PASSES_16, HALVED_ON_CDNA3}),
            (F32, f32, F16, f16, 16x16x16, "", 4, 2, 77, {PASSES_8, HALVED_ON_CDNA3}),
            (I32, i32, I8, i8, 32x32x4, "_2b", 32, 1, 80, PASSES_16),
            (I32, i32, I8, i8, 16x16x4, "_4b", 16, 1, 81, PASSES_8),
            (I32, i32, I8, i8, 4x4x4, "_16b", 4, 1, 82, PASSES_2),
        ] {
            /// A product of {size} in `{f}`, summed in `{s}`.
            #[instruction(opcode = $opcode, name = "v_mfma_{s}_{size}{blocks}_{f}", classes($PACE),
                formerly("v_mfma_{s}_{size}{f}" = not(gfx940_insts)),
                semantics = |src0: Across<[u32; $factors]>, src1: Across<[u32; $factors]>, lane|
                    Product::new("{size}", [Elements::$S, Elements::$F], src0, src1)
                        .in_unit([cbsz, abid, blgp], src2, lane),
                select = "llvm.amdgcn.mfma.{s}.{size}{f}"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
            pub struct VMfma $S X $size $F { ..Dense<Words<$s, $sums>, [u32; $factors]> }
        }

        for (size, blocks, sums, first, later, PACE) in [
            (32x32x4, "_2b", 32, 99, 93, PASSES_16), (16x16x4, "_4b", 16, 100, 94, PASSES_8),
            (4x4x4, "_16b", 4, 101, 95, PASSES_2),
            (32x32x8, "", 16, 102, 96, {PASSES_16, HALVED_ON_CDNA3}),
            (16x16x16, "", 4, 103, 97, {PASSES_8, HALVED_ON_CDNA3}),
        ] {
            /// A product of {size} in `bf16`, summed in `f32`.
            #[instruction(opcode(gfx90a_insts = $first, gfx940_insts = $later), name = "v_mfma_f32_{size}{blocks}_bf16",
                formerly("v_mfma_f32_{size}bf16_1k" = not(gfx940_insts)), classes($PACE),
                aliases("v_mfma_f32_{size}bf16" = gfx940_insts),
                semantics = |src0: Across<u64>, src1: Across<u64>, lane|
                    Product::new("{size}", [Elements::F32, Elements::Bf16], src0, src1)
                        .in_unit([cbsz, abid, blgp], src2, lane),
                select = "llvm.amdgcn.mfma.f32.{size}bf16.1k"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
            pub struct VMfmaF32X $size Bf16 { ..Dense<Words<f32, $sums>, [u32; 2]> }
        }

        for (size, blocks, sums, opcode, PACE) in [(16x16x4, "", 8, 110, PASSES_8), (4x4x4, "_4b", 2, 111, PASSES_4)] {
            /// A product of {size} in `f64`.
            #[instruction(predicate = gfx90a_insts, opcode = $opcode, name = "v_mfma_f64_{size}{blocks}_f64",
                formerly("v_mfma_f64_{size}f64" = not(gfx940_insts)), classes(DOUBLE, $PACE),
                semantics = |src0: Across<u64>, src1: Across<u64>, lane|
                    Product::new("{size}", [Elements::F64, Elements::F64], src0, src1)
                        .in_unit([cbsz, abid, blgp], src2, lane),
                select = "llvm.amdgcn.mfma.f64.{size}f64"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
            pub struct VMfmaF64X $size F64 { ..Dense<Words<f64, $sums>, f64>, pub blgp: LanePatternOrNeg }
        }

        for (S, s, F, f, size, sums, opcode, PACE) in [
            (I32, i32, I8, i8, 32x32x8, 16, 84, PASSES_16), (I32, i32, I8, i8, 16x16x16, 4, 85, PASSES_8),
            (F32, f32, Bf16, bf16, 32x32x2, 32, 104, PASSES_16), (F32, f32, Bf16, bf16, 16x16x2, 16, 105, PASSES_8),
            (F32, f32, Bf16, bf16, 4x4x2, 4, 107, PASSES_2),
            (F32, f32, Bf16, bf16, 32x32x4, 16, 108, PASSES_16), (F32, f32, Bf16, bf16, 16x16x8, 4, 109, PASSES_8),
        ] {
            /// A product of {size} in `{f}`, summed in `{s}`, at half the rate of those that CDNA 3 kept.
            #[instruction(predicate = not(gfx940_insts), opcode = $opcode, name = "v_mfma_{s}_{size}{f}", classes($PACE),
                semantics = |src0: Across<u32>, src1: Across<u32>, lane|
                    Product::new("{size}", [Elements::$S, Elements::$F], src0, src1)
                        .in_unit([cbsz, abid, blgp], src2, lane),
                select = "llvm.amdgcn.mfma.{s}.{size}{f}"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
            pub struct VMfma $S X $size $F HalfRate { ..Dense<Words<$s, $sums>, u32> }
        }

        for (S, s, F, f, size, sums, factors, feature, opcode, PACE) in [
            (F32, f32, Xf32, xf32, 16x16x8, 4, 2, xf32_insts, 62, PASSES_4),
            (F32, f32, Xf32, xf32, 32x32x4, 16, 2, xf32_insts, 63, PASSES_8),
            (I32, i32, I8, i8, 32x32x16, 16, 2, gfx940_insts, 86, PASSES_8),
            (I32, i32, I8, i8, 16x16x32, 4, 2, gfx940_insts, 87, PASSES_4),
            (I32, i32, I8, i8, 16x16x64, 4, 4, gfx950_insts, 54, PASSES_4),
            (I32, i32, I8, i8, 32x32x32, 16, 4, gfx950_insts, 56, PASSES_8),
            (F32, f32, Bf16, bf16, 16x16x32, 4, 4, gfx950_insts, 53, PASSES_4),
            (F32, f32, Bf16, bf16, 32x32x16, 16, 4, gfx950_insts, 55, PASSES_8),
            (F32, f32, F16, f16, 16x16x32, 4, 4, gfx950_insts, 84, PASSES_4),
            (F32, f32, F16, f16, 32x32x16, 16, 4, gfx950_insts, 85, PASSES_8),
        ] {
            /// A product of {size} in `{f}`, summed in `{s}`.
            #[instruction(predicate = $feature, opcode = $opcode, name = "v_mfma_{s}_{size}_{f}",
                aliases("v_mfma_{s}_{size}{f}"), classes($PACE),
                semantics = |src0: Across<[u32; $factors]>, src1: Across<[u32; $factors]>, lane|
                    Product::new("{size}", [Elements::$S, Elements::$F], src0, src1)
                        .in_unit([cbsz, abid, blgp], src2, lane),
                select = "llvm.amdgcn.mfma.{s}.{size}.{f}"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
            pub struct VMfma $S X $size $F { ..Dense<Words<$s, $sums>, [u32; $factors]> }
        }

        for (F, a, b, offset) in [
            (Bf8Bf8, bf8, bf8, 0), (Bf8Fp8, bf8, fp8, 1), (Fp8Bf8, fp8, bf8, 2), (Fp8Fp8, fp8, fp8, 3),
        ] {
            for (size, sums, opcode, PACE) in [(16x16x32, 4, 112, PASSES_4), (32x32x16, 16, 116, PASSES_8)] {
                /// A product of {size}, of `{a}` by `{b}`, summed in `f32`.
                #[instruction(predicate = fp8_insts, opcode = $opcode + $offset, name = "v_mfma_f32_{size}_{a}_{b}",
                    classes($PACE),
                    semantics = |src0: Across<u64>, src1: Across<u64>, lane|
                        Product::new("{size}", [Elements::F32, Elements::$F], src0, src1)
                            .in_unit([cbsz, abid, blgp], src2, lane),
                    select = "llvm.amdgcn.mfma.f32.{size}.{a}.{b}"(src0 as _, src1 as _, src2 as _, cbsz, abid, blgp) as _)]
                pub struct VMfmaF32X $size $F { ..Dense<Words<f32, $sums>, [u32; 2]> }
            }
        }
    }

    for (size, sums, opcode, PACE) in [(16x16x128, 4, 45, PASSES_8), (32x32x64, 16, 46, PASSES_16)] {
        group(predicate = gfx950_insts, opcode = $opcode, classes(MATRIX, $PACE)) {
            /// A product of {size}, summed in `f32`. `cbsz` and `blgp` say which narrow floats the factors hold.
            #[instruction(encoding = "MAI", name = "v_mfma_f32_{size}_f8f6f4")]
            pub struct VMfmaF32X $size F8f6f4 {
                ..Narrow<Words<f32, $sums>>, #[modifiers] pub cbsz: BroadcastSize, pub blgp: LanePattern,
            }
            /// The same, with each factor scaled by the power of two in one byte of a VGPR.
            #[instruction(encoding = "MAI_SCALED", name = "v_mfma_scale_f32_{size}_f8f6f4")]
            pub struct VMfmaScaleF32X $size F8f6f4 {
                ..Narrow<Words<f32, $sums>>, pub scale0: Vgpr<u32>, pub scale1: Vgpr<u32>,
                #[modifiers] pub op_sel: ScaleByteLow, pub op_sel_hi: ScaleByteHigh,
                pub cbsz: BroadcastSize, pub blgp: LanePattern,
            }
        }
    }

    // Sparse products. The first factor keeps two elements of every four, and `index` says which.
    shape Sparse<Sum, Kept, Factor> {
        #[def] pub vdst: VectorData<Sum>, pub src0: VectorData<Kept>, pub src1: VectorData<Factor>,
        #[purpose(SPARSITY)] pub index: Vgpr<u32>, #[tied(vdst)] #[purpose(SUM)] pub src2: VectorData<Sum>, ..Broadcast,
    }

    // The longer products of CDNA 4 lay their factors out in another way, and have no semantics.
    for (unit, emulated) in [({encoding = "MAI_GFX90A", classes(MATRIX, $PACE)}, {
        semantics = |src0: Across<u64>, src1: Across<[u32; 4]>, index: Across<u32>, lane|
            Product::new("{size}", [Elements::$S, Elements::$F], src0, src1)
                .sparse(index, if cbsz % 4 == 0 { abid } else { 0 }).in_unit([0; 3], src2, lane)
    })] {
        for (S, s, F, f, small, large, kept, keys, small_opcode, large_opcode) in [
            (F32, f32, F16, f16, 16x16x32, 32x32x16, 2, {predicate = gfx940_insts, $emulated}, 98, 100),
            (F32, f32, Bf16, bf16, 16x16x32, 32x32x16, 2, {predicate = gfx940_insts, $emulated}, 102, 104),
            (I32, i32, I8, i8, 16x16x64, 32x32x32, 2, {predicate = gfx940_insts, $emulated}, 106, 108),
            (F32, f32, F16, f16, 16x16x64, 32x32x32, 4, predicate = gfx950_insts, 90, 91),
            (F32, f32, Bf16, bf16, 16x16x64, 32x32x32, 4, predicate = gfx950_insts, 57, 70),
            (I32, i32, I8, i8, 16x16x128, 32x32x64, 4, predicate = gfx950_insts, 58, 71),
        ] {
            for (size, sums, opcode, PACE) in [($small, 4, $small_opcode, PASSES_4), ($large, 16, $large_opcode, PASSES_8)] {
                /// Adds a sparse product of {size} in `{f}` to the `{s}` in the result's registers.
                #[instruction($unit, opcode = $opcode, name = "v_smfmac_{s}_{size}_{f}",
                    aliases("v_smfmac_{s}_{size}{f}"), $keys,
                    select = "llvm.amdgcn.smfmac.{s}.{size}.{f}"(src0 as _, src1 as _, src2 as _, index, cbsz, abid) as _)]
                pub struct VSmfmac $S X $size $F { ..Sparse<Words<$s, $sums>, [u32; $kept], [u32; 2 * $kept]> }
            }
        }

        for (S, F, a, b, offset, long_small, long_large) in [
            (F32, Bf8Bf8, bf8, bf8, 0, 59, 75), (F32, Bf8Fp8, bf8, fp8, 1, 60, 78),
            (F32, Fp8Bf8, fp8, bf8, 2, 61, 79), (F32, Fp8Fp8, fp8, fp8, 3, 67, 83),
        ] {
            for (size, sums, kept, keys, opcode, PACE) in [
                (16x16x64, 4, 2, {predicate = fp8_insts, $emulated}, 120 + $offset, PASSES_4),
                (32x32x32, 16, 2, {predicate = fp8_insts, $emulated}, 124 + $offset, PASSES_8),
                (16x16x128, 4, 4, predicate = gfx950_insts, $long_small, PASSES_4),
                (32x32x64, 16, 4, predicate = gfx950_insts, $long_large, PASSES_8),
            ] {
                /// Adds a sparse product of {size}, of `{a}` by `{b}`, to the `f32` in the result's registers.
                #[instruction($unit, opcode = $opcode, name = "v_smfmac_f32_{size}_{a}_{b}",
                    aliases("v_smfmac_f32_{size}{a}{b}"), $keys,
                    select = "llvm.amdgcn.smfmac.f32.{size}.{a}.{b}"(src0 as _, src1 as _, src2 as _, index, cbsz, abid) as _)]
                pub struct VSmfmacF32X $size $F { ..Sparse<Words<f32, $sums>, [u32; $kept], [u32; 2 * $kept]> }
            }
        }
    }

    group(encoding = "VOP3P") {
        /// Copies an accumulation register to a VGPR.
        #[instruction(predicate = mai_insts, opcode = 88, aliases("v_accvgpr_read"), semantics = src0)]
        pub struct VAccvgprReadB32 { #[def] pub vdst: Vgpr<u32>, pub src0: Agpr }
        /// Copies a word to an accumulation register.
        #[instruction(predicate = mai_insts, opcode = 89, rules(accumulator_source), aliases("v_accvgpr_write"),
            semantics = src0)]
        pub struct VAccvgprWriteB32 { #[def] pub vdst: Agpr, pub src0: RegisterOrInline<u32> }
        /// Gives the next product the scales of its two factors.
        #[instruction(predicate = gfx950_insts, opcode = 44)]
        pub struct VMfmaLdScaleB32 {
            pub src0: RegisterOrInline<u32>, pub src1: RegisterOrInline<u32>,
            #[modifiers] pub op_sel: SelectLow, pub op_sel_hi: SelectHigh,
        }
    }
    /// Copies one accumulation register to another.
    #[instruction(encoding = "VOP1_SHORT", predicate = gfx90a_insts, opcode = 82, semantics = src0)]
    pub struct VAccvgprMovB32 { #[def] pub vdst: Agpr, pub src0: Agpr }
}
