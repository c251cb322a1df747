//! Results that compiled code seldom shows: modes, modifiers, NaNs and moves between lanes.

use super::{finally, wave};

/// Each row has a processor, code with `;` between its lines, the first words of v1, v2 and v3, and then that of v0.
fn expect(rows: &[(&str, &str, [u32; 3], u32)]) {
    for &(processor, code, sources, result) in rows {
        let mut wave = wave(processor, &code.replace(';', "\n"));
        for (name, word) in ["v1", "v2", "v3", "v0"].into_iter().zip(sources.into_iter().chain([0x1111_2222])) {
            wave.set_register(0, name, |_| word.into()).unwrap();
        }
        assert_eq!(format!("{:#x}", finally(&mut wave, "v0")[0]), format!("{result:#x}"), "{processor}: {code}");
    }
}

const ONE: u32 = 0x3f80_0000;
const TWO: u32 = 0x4000_0000;
const TINY: u32 = 0x3080_0000;
const QUIET: u32 = 0x7fc0_0001;
const SIGNALLING: u32 = 0x7f80_0001;

#[test]
fn floats_obey_the_mode() {
    expect(&[
        ("gfx1100", "v_add_f32 v0, v1, v2", [ONE, TINY, 0], ONE),
        ("gfx1100", "s_round_mode 1; v_add_f32 v0, v1, v2", [ONE, TINY, 0], ONE + 1),
        ("gfx1100", "s_round_mode 3; v_sub_f32 v0, v1, v2", [ONE, TINY, 0], ONE - 1),
        ("gfx1100", "s_round_mode 2; v_sub_f32 v0, v1, v1", [ONE, 0, 0], 0x8000_0000),
        ("gfx1100", "s_round_mode 1; v_cvt_f32_u32 v0, v1", [0x100_0001, 0, 0], 0x4b80_0001),
        ("gfx1100", "s_round_mode 4; v_cvt_f16_f32 v0.l, v1", [ONE + 1, 0, 0], 0x1111_3c01),
        ("gfx1100", "s_denorm_mode 0; v_mul_f32 v0, v1, v2", [0x40_0000, TWO, 0], 0),
        ("gfx1100", "s_denorm_mode 3; v_mul_f32 v0, v1, v2", [0x40_0000, TWO, 0], 0x80_0000),
        ("gfx1100", "s_denorm_mode 1; v_mul_f32 v0, 0.5, v1", [0x80_0000, 0, 0], 0),
        (
            "gfx803",
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_mul_f32 v0, 0.5, v1",
            [0x80_0000, 0, 0],
            0x40_0000,
        ),
        ("gfx803", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_mad_f32 v0, 0.5, v1, 0", [0x80_0000, 0, 0], 0),
    ]);
}

#[test]
fn modifiers_apply_in_order() {
    expect(&[
        ("gfx1100", "v_add_f32 v0, -|v1|, v2 clamp", [ONE, TINY, 0], 0),
        ("gfx1100", "v_add_f32 v0, v1, v1 clamp", [ONE, 0, 0], ONE),
        ("gfx1100", "v_add_f32 v0, v1, v1 clamp", [QUIET, 0, 0], 0),
        ("gfx1100", "v_add_f32 v0, v1, v1 div:2", [ONE, 0, 0], TWO),
        ("gfx1100", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0; v_add_f32 v0, v1, v1 div:2", [ONE, 0, 0], ONE),
        ("gfx1100", "v_add_nc_u32 v0, v1, v1 clamp", [0x9000_0000, 0, 0], u32::MAX),
        ("gfx1100", "v_pk_add_u16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]", [0x1_0002, 0x10_0020, 0], 0x12_0021),
        ("gfx1100", "v_pk_add_f16 v0, v1, v1 neg_lo:[1,0]", [0x3c00_3c00, 0, 0], 0x4000_0000),
        ("gfx1100", "v_fma_mix_f32 v0, v1, v2, 0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", [0x4000_0000, ONE, 0], TWO),
        ("gfx1201", "v_add_f16 v0.h, v1.h, v1.l", [0x3c00_4000, 0, 0], 0x4200_2222),
        ("gfx803", "v_add_f16 v0, v1, v1", [0x3c00, 0, 0], 0x4000),
        (
            "gfx900",
            "v_mov_b32_sdwa v0, sext(v1) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1",
            [0x8000, 0, 0],
            0xff80_2222,
        ),
        (
            "gfx900",
            "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0",
            [0x80, 0, 0],
            0xffff_8000,
        ),
    ]);
}

#[test]
fn each_instruction_has_its_own_nans() {
    expect(&[
        ("gfx1100", "v_max_f32 v0, v1, v2", [QUIET, ONE, 0], ONE),
        ("gfx1100", "v_max_f32 v0, v1, v2", [SIGNALLING, ONE, 0], QUIET),
        ("gfx1201", "v_max_num_f32 v0, v1, v2", [SIGNALLING, ONE, 0], ONE),
        ("gfx1201", "v_maximum_f32 v0, v1, v2", [ONE, QUIET, 0], QUIET),
        ("gfx1100", "v_min_f32 v0, v1, v2", [0, 0x8000_0000, 0], 0x8000_0000),
        ("gfx1100", "v_mul_dx9_zero_f32 v0, v1, v2", [0, QUIET, 0], 0),
        ("gfx1100", "v_cvt_i32_f32 v0, v1", [QUIET, 0, 0], 0),
        ("gfx1100", "v_div_fixup_f32 v0, v1, v2, v3", [QUIET, 0x8000_0000, ONE], 0xff80_0000),
    ]);
}

#[test]
fn bytes_are_the_floats_of_their_processor() {
    expect(&[
        ("gfx942", "v_cvt_f32_fp8 v0, v1", [0x40, 0, 0], ONE),
        ("gfx950", "v_cvt_f32_fp8 v0, v1", [0x40, 0, 0], TWO),
        ("gfx1201", "v_cvt_f32_bf8 v0, v1 byte_sel:2", [0x3c_0000, 0, 0], ONE),
        ("gfx1201", "v_cvt_pk_fp8_f32 v0.h, v1, v2", [ONE, 0x4400_0000, 0], 0x7f38_2222),
        ("gfx942", "v_cvt_pk_bf8_f32 v0, v1, v2", [ONE, 0x8000_0000, 0], 0x1111_0040),
        ("gfx1201", "v_dot4_f32_fp8_bf8 v0, v1, v2, v3", [0x38, 0x3c, ONE], TWO),
    ]);
}

#[test]
fn lds_can_be_its_own_source() {
    let code = "s_mov_b32 m0, -1; s_mov_b64 exec, 1; ds_write2_b32 v1, v2, v3 offset1:3; ds_sub_src2_u32 v1 offset:3; ds_read_b32 v0, v1";
    expect(&[("gfx803", code, [16, 10, 3], 7)]);
}

#[test]
fn values_move_between_lanes() {
    const KEPT: u64 = 99;
    type Source = fn(u64) -> u64;
    let rows: [(&str, &str, Source); 9] = [
        ("gfx1100", "v_mov_b32 v1, v0 quad_perm:[1,0,3,2]", |lane| lane ^ 1),
        ("gfx1100", "v_mov_b32 v1, v0 row_shr:1", |lane| if lane % 16 == 0 { KEPT } else { lane - 1 }),
        ("gfx1100", "v_mov_b32 v1, v0 row_shl:2 bound_ctrl:1", |lane| if lane % 16 > 13 { 0 } else { lane + 2 }),
        ("gfx1100", "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7),
        ("gfx803", "v_mov_b32 v1, v0 row_bcast:31 row_mask:0xc", |lane| if lane < 32 { KEPT } else { 31 }),
        ("gfx803", "v_mov_b32 v1, v0 wave_ror:1", |lane| (lane + 63) % 64),
        ("gfx1100:64", "v_permlane64_b32 v1, v0", |lane| lane ^ 32),
        ("gfx1100", "s_mov_b32 s2, 0\nv_permlanex16_b32 v1, v0, s2, s2", |lane| lane & 16 ^ 16),
        ("gfx942", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)\ns_waitcnt lgkmcnt(0)", |lane| lane ^ 4),
    ];
    for (processor, code, source) in rows {
        let mut wave = wave(processor, code);
        wave.set_register(0, "v1", |_| KEPT).unwrap();
        let moved = finally(&mut wave, "v1");
        assert_eq!(moved, Vec::from_iter((0..moved.len() as u64).map(source)), "{code}");
    }
}

/// The steps that compilers emit give the correctly rounded quotient, whatever the exponents are.
#[test]
fn division_is_exact() {
    let code = "s_denorm_mode 15
        v_div_scale_f32 v3, null, v2, v2, v1\nv_rcp_f32 v4, v3\nv_fma_f32 v5, -v3, v4, 1.0\nv_fmac_f32 v4, v5, v4
        v_div_scale_f32 v5, vcc_lo, v1, v2, v1\nv_mul_f32 v6, v5, v4\nv_fma_f32 v7, -v3, v6, v5\nv_fmac_f32 v6, v7, v4
        v_fma_f32 v3, -v3, v6, v5\nv_div_fmas_f32 v3, v3, v4, v6\nv_div_fixup_f32 v0, v3, v2, v1\ns_branch k";
    let (mut wave, mut random) = (wave("gfx1100", code), fastrand::Rng::with_seed(6));
    for _ in 0..1000 {
        let pairs = [(); 32].map(|()| [(); 2].map(|()| f32::from_bits(random.u32(..) >> (random.u8(..40) / 32 * 9))));
        for (index, name) in ["v1", "v2"].into_iter().enumerate() {
            wave.set_register(0, name, |lane| pairs[lane][index].to_bits().into()).unwrap();
        }
        (0..13).for_each(|_| drop(wave.step().unwrap()));
        for ([a, b], bits) in pairs.into_iter().zip(wave.register(0, "v0").unwrap()) {
            let quotient = f32::from_bits(bits as u32);
            assert!(quotient.to_bits() == (a / b).to_bits() || (a / b).is_nan() && quotient.is_nan(), "{a:e} / {b:e}");
        }
    }
}
