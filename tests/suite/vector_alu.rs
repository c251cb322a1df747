//! Corners of the vector ALU that the reference sets reach only by chance.

use opsmith::Decoder;
use opsmith::amdgpu::AMDGPU;

use crate::{assemble, target};

#[test]
fn limits_that_differ_between_processors() {
    for (line, taken, refused) in [
        ("v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7] row_share:1", "gfx1251", "gfx1250"),
        ("v_mad_co_u64_u32 v[0:1], s0, v2, v3, v[4:5] row_share:1", "gfx1251", "gfx1250"),
        ("v_cvt_pkaccum_u8_f32 v0, v1, v2 clamp", "gfx803", "gfx602"),
        ("v_cvt_f32_bf16 v0, v1 mul:2", "gfx950", "gfx1250"),
        ("v_rndne_f64 v[0:1], lit64(0x1234)", "gfx1250", "gfx810"),
        ("v_rndne_f64 v[0:1], |0x1234|", "gfx1030", "gfx900"),
    ] {
        assert!(assemble(&target(taken), line).is_ok(), "{line}");
        assert!(assemble(&target(refused), line).is_err(), "{line}");
    }
}

#[test]
fn limits_beside_what_is_allowed() {
    for (cpu, taken, refused) in [
        ("gfx1251", "v_fract_f64 v[0:1], v[2:3] row_share:1", "v_rcp_f64 v[0:1], v[2:3] row_share:1"),
        ("gfx1250", "v_rcp_f16 v0.l, v1.l clamp", "v_rcp_bf16 v0.l, v1.l clamp"),
        ("gfx1150", "v_fma_mix_f32 v0, v1, v2, s3 row_shl:1", "v_fma_mix_f32 v0, v1, s2, v3 row_shl:1"),
        ("gfx1200", "v_dot4_f32_fp8_fp8 v0, v1, v2, s3", "v_dot4_f32_fp8_fp8 v0, v1, v2, s3 row_shl:1"),
        ("gfx1100", "v_add_f16 v0, v1, v2", "v_add_f16 v0.h, v1, v2"),
    ] {
        assert!(assemble(&target(cpu), taken).is_ok(), "{taken}");
        assert!(assemble(&target(cpu), refused).is_err(), "{refused}");
    }
}

#[test]
fn a_small_integer_in_a_wide_literal_is_its_upper_half() {
    let target = target("gfx1250");
    let mut decoder = Decoder::new(&AMDGPU, &target);
    for (literal, bits) in [("0x40", 0x40_u64 << 32), ("0xffffffff", 0xffff_ffff << 32), ("lit64(0x40)", 0x40)] {
        let line = format!("v_fmamk_f64 v[2:3], v[2:3], {literal}, v[32:33]");
        let bytes = assemble(&target, &line).unwrap();
        assert_eq!(bytes[4..], bits.to_le_bytes());
        assert_eq!(decoder.decode(&bytes).unwrap().0.to_text(&target), line);
    }
}
