//! Every feature and processor. A `pub` feature is one that clang lists in `target-features`.

use opsmith_core::prelude::*;

processors! {
    /// Waves of 32 lanes.
    pub feature wavefrontsize32 = gfx10..;
    /// Waves of 64 lanes.
    pub feature wavefrontsize64 = ..gfx10;
    choice { wavefrontsize32 = gfx10.., wavefrontsize64 = not(gfx1250_insts) }

    /// What gfx7 added.
    pub feature ci_insts = gfx7..;
    /// What gfx8 added.
    pub feature gfx8_insts = gfx8..;
    /// What gfx9 added.
    pub feature gfx9_insts = gfx9..;
    /// What CDNA 2 added.
    pub feature gfx90a_insts;
    /// What CDNA 3 added.
    pub feature gfx940_insts;
    /// What CDNA 4 added.
    pub feature gfx950_insts;
    /// What gfx10 added.
    pub feature gfx10_insts = gfx10..;
    /// What RDNA 2 added.
    pub feature gfx10_3_insts = gfx11..;
    /// What gfx11 added.
    pub feature gfx11_insts = gfx11..;
    /// What gfx12 added.
    pub feature gfx12_insts = gfx12..;
    /// What gfx1250 added.
    pub feature gfx1250_insts;

    /// Arithmetic on 16-bit values.
    pub feature _16_bit_insts = gfx8..;
    /// A source can come from another lane.
    pub feature dpp = gfx8..;
    /// A source of 64 bits can come from another lane too.
    feature dpp_64bit = gfx90a_insts;
    /// With DPP, the second source can be a scalar.
    feature dpp_scalar_src1 = gfx12..;
    /// An instruction can work on a byte or a half of each register.
    feature sdwa = gfx8..gfx11;
    /// Multiplying and adding f32 with two roundings.
    feature mad_f32_insts = not(any(gfx940_insts, gfx10_3_insts));
    /// Multiplying and adding a mix of f16 and f32, with two roundings.
    feature mad_mix_insts;
    /// The same with one rounding.
    feature fma_mix_insts = gfx10..;
    /// Interpolation of parameters that are held in registers.
    feature vinterp = all(gfx11.., not(gfx1250_insts));
    /// The halves of a VGPR are operands of their own, written `v0.l` and `v0.h`.
    feature true16 = gfx11..;
    /// A tuple of vector registers starts at an even one.
    feature aligned_vgprs = any(gfx90a_insts, gfx1250_insts);
    /// A wave can have 1024 VGPRs, and its mode says which 256 of them a field names.
    feature _1024_vgprs = gfx1250_insts;
    /// A SIMD has half as many VGPRs again as usual.
    feature large_vgpr_file;
    /// A literal can have 64 bits.
    feature wide_literals = gfx1250_insts;
    /// Registers and caches can correct errors, so a target id may say `sramecc+` or `sramecc-`.
    feature sramecc_support = any(all(gfx9, dl_insts), gfx1250_insts);
    /// A memory access can be replayed after a page fault, so a target id may say `xnack+` or `xnack-`.
    feature xnack_support = any(gfx9, all(gfx10, not(gfx10_3_insts)), gfx1250_insts);
    /// The hardware sets up each wave's scratch memory, so a kernel takes no SGPRs for that.
    feature architected_flat_scratch = any(gfx940_insts, gfx11..);
    /// A wave starts with wrong SGPRs unless it is given exactly 96.
    feature sgpr_init_bug;
    /// By default a workgroup stays on one compute unit.
    feature cumode;
    /// By default the waves of a workgroup may start on different compute units.
    feature tgsplit;
    /// Every LDS access is clamped by M0.
    feature lds_needs_m0 = ..gfx9;
    /// The data share that all workgroups see.
    feature global_data_share = all(..gfx12, not(gfx90a_insts));
    /// LDS atomics whose operand lies in LDS too.
    feature ds_src2_insts = not(any(gfx90a_insts, gfx10_3_insts));
    /// Exports and parameter interpolation, which the accelerators lack.
    feature graphics_insts = not(any(gfx90a_insts, gfx1250_insts));
    /// Loads, stores and atomics on images, and plain sampling.
    feature image_insts = not(any(gfx940_insts, gfx1250_insts));
    /// Gathers, and every other way to sample.
    feature extended_image_insts = graphics_insts;
    /// Ray tracing, and loading several samples of a texel.
    feature bvh_insts = all(gfx10_3_insts, image_insts);
    /// Each 16-bit channel of a texel takes a whole register.
    feature unpacked_d16;
    /// Arithmetic on floats in the scalar unit.
    feature salu_float = gfx12..;
    /// The face and the coordinates of a cube map.
    pub feature cube_insts = gfx6..;
    /// Packing two floats as normalised integers.
    pub feature cvt_pknorm_vop2_insts = gfx6..;
    /// The average of packed bytes.
    pub feature lerp_inst = gfx6..;
    /// Sums of absolute differences.
    pub feature sad_insts = gfx6..;
    /// Four such sums at once.
    pub feature qsad_insts = gfx7..;
    /// Reading the shader clock through scalar memory.
    pub feature s_memtime_inst = ..gfx11;
    /// Reading the constant clock through scalar memory.
    pub feature s_memrealtime = gfx8..gfx11;
    /// Stores through the scalar cache.
    feature scalar_stores = all(gfx8.., not(gfx10_3_insts));
    /// Atomics through the scalar cache.
    feature scalar_atomics = all(gfx9.., not(gfx10_3_insts));
    /// The accumulating fma, and xnor.
    pub feature dl_insts = gfx10..;
    /// Minimum and maximum of a sum.
    pub feature add_min_max_insts = gfx1250_insts;
    /// The same on packed halves.
    pub feature pk_add_min_max_insts = gfx1250_insts;
    /// A shift that packs its results as bytes.
    pub feature ashr_pk_insts = any(gfx950_insts, gfx1250_insts);
    /// Any bitwise function of three inputs.
    pub feature bitop3_insts = any(gfx950_insts, gfx1250_insts);
    /// A step of a pseudo-random generator.
    pub feature prng_inst = any(gfx950_insts, gfx1250_insts);
    /// Exchanging rows of 16 lanes.
    pub feature permlane16_swap = any(gfx950_insts, gfx1250_insts);
    /// Exchanging halves of a wave.
    pub feature permlane32_swap = gfx950_insts;
    /// The hyperbolic tangent.
    pub feature tanh_insts = gfx1250_insts;
    /// Conversions from and to bf16.
    pub feature bf16_cvt_insts = gfx1250_insts;
    /// Packed arithmetic on bf16.
    pub feature bf16_pk_insts = gfx1250_insts;
    /// Transcendental functions of bf16.
    pub feature bf16_trans_insts = gfx1250_insts;

    /// Signed dot products of bytes and nibbles.
    pub feature dot1_insts;
    /// Dot products of 16-bit integers.
    pub feature dot2_insts;
    /// The accumulating dot product of nibbles.
    pub feature dot3_insts;
    /// The accumulating dot product of 16-bit integers.
    pub feature dot4_insts;
    /// The accumulating dot product of f16.
    pub feature dot5_insts;
    /// The accumulating dot product of bytes.
    pub feature dot6_insts;
    /// Unsigned dot products of bytes and nibbles.
    pub feature dot7_insts = gfx11..;
    /// Dot products whose factors may differ in signedness.
    pub feature dot8_insts = gfx11..;
    /// Dot products with a 16-bit result.
    pub feature dot9_insts = all(gfx11.., not(gfx1250_insts));
    /// The dot product of f16 into f32.
    pub feature dot10_insts = dot9_insts;
    /// Dot products of 8-bit floats.
    pub feature dot11_insts = all(gfx12, not(gfx1250_insts));
    /// The dot product of bf16 into f32.
    pub feature dot12_insts = any(dot9_insts, gfx950_insts);
    /// The accumulating dot product of bf16.
    pub feature dot13_insts = gfx950_insts;

    /// Matrix instructions, and the accumulation registers.
    pub feature mai_insts;
    /// Matrix instructions on 8-bit floats.
    pub feature fp8_insts;
    /// Matrix instructions on f32 of reduced precision.
    pub feature xf32_insts;
    /// Conversions from and to 8-bit floats.
    pub feature fp8_conversion_insts = any(fp8_insts, gfx12..);
    /// The 8-bit float with five bits of exponent and no sign.
    pub feature fp8e5m3_insts = gfx1250_insts;
    /// Scaled conversions of fp8.
    pub feature fp8_cvt_scale_insts = gfx950_insts;
    /// Scaled conversions of bf8.
    pub feature bf8_cvt_scale_insts = gfx950_insts;
    /// Scaled conversions of 4-bit floats.
    pub feature fp4_cvt_scale_insts = gfx950_insts;
    /// Scaled conversions of 6-bit floats.
    pub feature fp6bf6_cvt_scale_insts = gfx950_insts;
    /// Scaled conversions from 16-bit to 6-bit floats.
    pub feature f16bf16_to_fp6bf6_cvt_scale_insts = gfx950_insts;
    /// Conversions to 16-bit floats that round stochastically.
    pub feature f32_to_f16bf16_cvt_sr_insts = gfx950_insts;
    /// Conversions through a table.
    pub feature tensor_cvt_lut_insts = gfx1250_insts;

    /// Atomic addition of f32 that returns the old value.
    pub feature atomic_fadd_rtn_insts = any(gfx90a_insts, gfx11..);
    /// Atomic minimum and maximum of f32 in global memory.
    pub feature atomic_fmin_fmax_global_f32 = any(..gfx8, gfx10..);
    /// Atomic minimum and maximum of f64 in global memory.
    pub feature atomic_fmin_fmax_global_f64 = any(..gfx8, gfx90a_insts, gfx10, gfx1250_insts);
    /// Atomic addition of packed f16 in buffers and global memory.
    pub feature atomic_buffer_global_pk_add_f16_insts = any(gfx90a_insts, gfx12..);
    /// Atomic addition of packed bf16 in buffers.
    pub feature atomic_buffer_pk_add_bf16_inst = any(gfx950_insts, gfx12..);
    /// Atomic addition of packed bf16 in global memory.
    pub feature atomic_global_pk_add_bf16_inst = any(gfx940_insts, gfx12..);
    /// Atomic addition of packed 16-bit floats in LDS.
    pub feature atomic_ds_pk_add_16_insts = any(gfx940_insts, gfx12..);
    /// Atomic addition of packed 16-bit floats at a flat address.
    pub feature atomic_flat_pk_add_16_insts = any(gfx940_insts, gfx12..);

    /// The opcodes and layouts that gfx8 brought, and that gfx10 gave up for those of gfx6.
    feature gcn3_encoding = gfx8..gfx10;
    /// Buffer accesses that convert from and to a format.
    feature formatted_buffer_insts = not(gfx1250_insts);
    /// A scratch address may have a part in a VGPR and one in an SGPR, or either, or neither.
    feature free_scratch_address = any(gfx940_insts, gfx11..);

    /// Workgroups that run together as a cluster.
    pub feature clusters = gfx1250_insts;
    /// Loads that serve several workgroups of a cluster.
    pub feature mcast_load_insts = gfx1250_insts;
    /// Transposing loads of 4-bit and 6-bit elements.
    pub feature transpose_load_f4f6_insts = gfx1250_insts;
    /// Prefetching vector memory.
    pub feature vmem_pref_insts = gfx1250_insts;
    /// Waking the waves that wait at a barrier.
    pub feature s_wakeup_barrier_inst = gfx1250_insts;
    /// Raising the priority of a whole workgroup.
    pub feature setprio_inc_wg_inst = gfx1250_insts;

    /// GCN 1.
    generation gfx6 { gfx600(0x20, tahiti), gfx601(0x21, pitcairn, verde), gfx602(0x3a, hainan, oland) }
    /// GCN 2.
    generation gfx7 {
        gfx700(0x22, kaveri), gfx701(0x23, hawaii), gfx702(0x24), gfx703(0x25, kabini, mullins),
        gfx704(0x26, bonaire), gfx705(0x3b),
    }
    /// GCN 3 and 4.
    generation gfx8 {
        gfx801(0x28, carrizo): xnack_support + unpacked_d16,
        gfx802(0x29, iceland, tonga): unpacked_d16 + sgpr_init_bug,
        gfx803(0x2a, fiji, polaris10, polaris11): unpacked_d16, gfx805(0x3c, tongapro): gfx802,
        gfx810(0x2b, stoney): xnack_support,
    }
    /// GCN 5, and CDNA 1 to 4.
    generation gfx9 {
        gfx9_generic(0x51),
        gfx900(0x2c): mad_mix_insts,
        gfx902(0x2d): gfx900, gfx909(0x31): gfx900, gfx90c(0x32): gfx900,
        gfx904(0x2e): fma_mix_insts,
        gfx906(0x2f): gfx904 + dl_insts + dot1_insts + dot2_insts + dot7_insts + dot10_insts,
        gfx908(0x30): gfx906 + mai_insts + dot3_insts + dot4_insts + dot5_insts + dot6_insts,
        gfx90a(0x3f): gfx908 + gfx90a_insts,
        gfx9_4_generic(0x5f): gfx90a + gfx940_insts,
        gfx942(0x4c): gfx9_4_generic + fp8_insts + xf32_insts,
        gfx950(0x4f): gfx9_4_generic + fp8_insts + gfx950_insts,
    }
    /// RDNA 1 and 2.
    generation gfx10 {
        gfx1010(0x33), gfx1013(0x42): bvh_insts, gfx10_1_generic(0x52),
        gfx1011(0x34): dot1_insts + dot2_insts + dot5_insts + dot6_insts + dot7_insts + dot10_insts,
        gfx1012(0x35): gfx1011,
        gfx1030(0x36): gfx1011 + gfx10_3_insts,
        gfx1031(0x37): gfx1030, gfx1032(0x38): gfx1030, gfx1033(0x39): gfx1030, gfx1034(0x3e): gfx1030,
        gfx1035(0x3d): gfx1030, gfx1036(0x45): gfx1030, gfx10_3_generic(0x53): gfx1030,
    }
    /// RDNA 3 and 3.5.
    generation gfx11: dot5_insts {
        gfx1100(0x41): large_vgpr_file, gfx1101(0x46): gfx1100,
        gfx1102(0x47), gfx1103(0x44), gfx11_generic(0x54),
        gfx1150(0x43): salu_float + dpp_scalar_src1,
        gfx1151(0x4a): gfx1150 + large_vgpr_file, gfx1152(0x55): gfx1150, gfx1153(0x58): gfx1150,
    }
    /// RDNA 4, and the gfx125x accelerators.
    generation gfx12 {
        gfx1200(0x48): large_vgpr_file, gfx1201(0x4e): gfx1200, gfx12_generic(0x59),
        gfx1250(0x49): gfx1250_insts,
        gfx1251(0x5a): gfx1250 + dpp_64bit,
    }
}
