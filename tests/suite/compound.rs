//! Words that hold two instructions: pairs that are issued together, and products with a prefix.

use opsmith::Decoder;
use opsmith::amdgpu::AMDGPU;

use crate::{assemble, target};

#[test]
fn both_halves_may_read_one_vgpr_from_gfx12_on() {
    let line = "v_dual_mul_f32 v10, v6, v1 :: v_dual_sub_f32 v13, v6, v2";
    assert_eq!(assemble(&target("gfx1200"), line).unwrap(), [0x06, 0x03, 0xca, 0xc8, 0x06, 0x05, 0x0c, 0x0a]);
    assert!(assemble(&target("gfx1100"), line).is_err());
    assert!(assemble(&target("gfx1200"), "v_dual_mul_f32 v10, v6, v1 :: v_dual_sub_f32 v13, v2, v2").is_err());
}

#[test]
fn a_long_pair_with_a_dot_product_obeys_the_banks() {
    let pair = |source| format!("v_dual_dot2acc_f32_bf16 v19, v4, v1 :: v_dual_bitop2_b32 v8, {source}, v2");
    assert!(assemble(&target("gfx1250"), &pair("v112")).is_err());
    assert!(assemble(&target("gfx1250"), &pair("v113")).is_ok());
}

#[test]
fn the_second_half_may_spell_out_a_default() {
    let line = "v_dual_mov_b32 v0, v1 :: v_dual_bitop2_b32 v3, v4, v6 bitop3:0";
    assert_eq!(assemble(&target("gfx1250"), line).unwrap(), [1, 0x21, 0x21, 0xcf, 4, 1, 0, 0, 0, 6, 0, 3]);
}

#[test]
fn a_prefix_is_read_alone_only_where_no_product_follows() {
    let target = target("gfx1250");
    let product = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[20:35], v[0:7], s0, s1";
    let whole = assemble(&target, product).unwrap();
    let alone = [&whole[..8], &[0; 8]].concat();
    let mut decoder = Decoder::new(&AMDGPU, &target);
    // Twice, since the decoder remembers what it has seen.
    for _ in 0..2 {
        for (bytes, text, size) in [(&alone, "v_wmma_ld_scale_paired_b32 s0, s1", 8), (&whole, product, 16)] {
            let (inst, read) = decoder.decode(bytes).unwrap();
            assert_eq!((inst.to_text(&target).as_str(), read), (text, size));
        }
    }
}
