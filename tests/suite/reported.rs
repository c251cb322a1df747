//! Kinds of fault that were reported against other toolchains, each with the right answer. Those of pairs, images,
//! the data shares and vector memory are with the other tests of their topic.

use opsmith::amdgpu::registers::{EXEC, M0};
use opsmith::amdgpu::{AMDGPU, features};
use opsmith::prelude::*;
use opsmith::{DecodeError, Decoder, Parser};

use crate::samples::bytes;
use crate::{all_targets, assemble, target};

#[test]
fn a_decimal_constant_is_converted_to_the_operands_own_type() {
    for (line, hex) in [
        ("v_dot2_bf16_bf16 v9, v3, v4, 3.0", "09 00 67 d6 03 09 fe 03 40 40 00 00"),
        ("v_dot2_f16_f16 v9, v3, v4, 3.0", "09 00 66 d6 03 09 fe 03 00 42 00 00"),
        // Just above and just below a tie.
        ("v_dot2_bf16_bf16 v9, v3, v4, 3.007812500001", "09 00 67 d6 03 09 fe 03 41 40 00 00"),
        ("v_dot2_f16_f16 v9, v3, v4, 3.000976562501", "09 00 66 d6 03 09 fe 03 01 42 00 00"),
        ("v_dot2_f16_f16 v9, v3, v4, 3.002929687499", "09 00 66 d6 03 09 fe 03 01 42 00 00"),
    ] {
        assert_eq!(assemble(&target("gfx1200"), line), Ok(bytes(hex)), "{line}");
    }
}

#[test]
fn a_gather_has_the_opcode_of_its_generation_whatever_the_address_size() {
    let line = "image_gather4h v[8:11], v[4:5], s[16:23], s[4:7] dmask:0x2";
    assert_eq!(assemble(&target("gfx900"), line), Ok(bytes("00 02 08 f1 04 08 24 00")));
}

#[test]
fn only_a_short_form_takes_a_literal_of_64_bits_whatever_its_value() {
    let gfx1250 = target("gfx1250");
    for constant in ["lit64(2.0)", "lit64(1)", "lit64(3.0)", "0.1"] {
        let line = |form| format!("v_mul_f64_{form} v[2:3], {constant}, v[6:7]");
        assert_eq!(assemble(&gfx1250, &line("e32")).map(|bytes| bytes.len()), Ok(12), "{constant}");
        let error = assemble(&gfx1250, &line("e64")).unwrap_err();
        assert!(error.contains("needs a literal of 64 bits"), "{constant}: {error}");
    }
}

#[test]
fn an_inline_bf16_is_refused_where_the_wrong_half_would_be_read() {
    let gfx1250 = target("gfx1250");
    for function in ["cos", "cvt_f32", "exp", "log", "rcp", "rsq", "sin", "sqrt", "tanh"] {
        for form in ["", "_e32", "_e64"] {
            let error = assemble(&gfx1250, &format!("v_{function}_bf16{form} v3, 4.0")).unwrap_err();
            assert!(error.contains("the wrong half of an inline bf16"), "{function}{form}: {error}");
        }
    }
    assert_eq!(assemble(&gfx1250, "v_sqrt_bf16 v3, lit(4.0)"), Ok(bytes("ff f4 06 7e 80 40 00 00")));
    assert!(assemble(&target("gfx950"), "v_cvt_f32_bf16 v3, 4.0").is_ok());
}

#[test]
fn before_gfx10_a_long_form_that_selects_a_literal_is_invalid_whatever_follows() {
    for target in all_targets().into_iter().filter(|target| target.has::<condition!(..gfx10)>()) {
        let mut code = assemble(&target, "v_mul_f32_e64 v3, s0, v7").unwrap();
        code[4] = 0xff;
        for code in [code.clone(), [code, vec![1; 4]].concat()] {
            let error = Decoder::new(&AMDGPU, &target).decode(&code).unwrap_err();
            assert_eq!(error, DecodeError::Operand { mnemonic: "v_mul_f32", operand: "src0" }, "{target}");
        }
    }
}

#[test]
fn m0_is_neither_inherited_by_a_new_lds_atomic_nor_lost_where_it_holds_an_address() {
    for (processor, line, uses) in [
        ("gfx1200", "ds_cond_sub_u32 v1, v2", EXEC),
        ("gfx1200", "ds_cond_sub_rtn_u32 v3, v1, v2", EXEC),
        ("gfx1200", "ds_sub_clamp_u32 v1, v2", EXEC),
        ("gfx1200", "ds_sub_clamp_rtn_u32 v3, v1, v2", EXEC),
        ("gfx900", "ds_read_addtid_b32 v3", EXEC | M0),
    ] {
        let target = target(processor);
        assert_eq!(Parser::new(&AMDGPU, &target).parse(line).unwrap().0.effects(&target).uses, uses, "{line}");
    }
}
