//! The data shares and exports, on every generation.

use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::{AMDGPU, features::FAMILY};
use opsmith::{Decoder, Inst, Operand, Parser};

use crate::samples::bytes;
use crate::target;

#[test]
fn every_ds_instruction_uses_m0_exactly_where_the_rule_says() {
    const TAKE_A_VALUE: [&str; 6] = ["addtid", "append", "consume", "gws", "ordered_count", "gs_reg"];
    const TOUCH_NO_MEMORY: [&str; 2] = ["swizzle", "permute"];
    for target in FAMILY.targets() {
        let is_ds = |inst: &Inst| inst.view().classes(&target).contains(classes::LDS);
        let present = AMDGPU.instructions.iter().filter(|desc| desc.exists_on(&target));
        let insts: Vec<_> = present.map(|desc| Inst::new(desc)).filter(is_ds).collect();
        assert!(insts.len() > 100, "{target}");
        for mut inst in insts {
            let name = inst.desc().mnemonic(&target);
            let is = |words: &[&str]| words.iter().any(|word| name.contains(word));
            let uses_m0 = |inst: &Inst| inst.effects(&target).uses.contains(registers::M0);
            let clamped = target.has::<condition!(..gfx9)>() && !is(&TOUCH_NO_MEMORY);
            assert_eq!(uses_m0(&inst), clamped || is(&TAKE_A_VALUE), "{target}: {name}");
            if let Some(gds) = inst.desc().operands.iter().position(|operand| operand.name.as_str() == "gds") {
                inst.operands_mut()[gds] = Operand::integer(1);
                assert_eq!(uses_m0(&inst), !is(&TOUCH_NO_MEMORY), "{target}: {name} gds");
            }
        }
    }
}

#[test]
fn registers_that_share_bits_encode_and_decode() {
    for (processor, text, hex) in [
        ("gfx950", "ds_read_b96_tr_b6 v[5:7], v2 offset:48", "30 00 c2 d9 02 00 00 05"),
        ("gfx950", "ds_read_b96_tr_b6 a[5:7], v2", "00 00 c2 db 02 00 00 05"),
        ("gfx1250", "ds_load_tr6_b96 v[5:7], v2", "00 00 ec db 02 00 00 05"),
        ("gfx90a", "ds_add_rtn_u32 a0, v1, a2", "00 00 40 da 01 02 00 00"),
        ("gfx90a", "ds_gws_init a2 gds", "00 00 33 db 02 00 00 00"),
        ("gfx600", "exp mrt0 v0, v0, v2, v2 compr", "0f 04 00 f8 00 02 00 00"),
        ("gfx900", "v_interp_p2_f16 v13, |v9|, attr0.x, v9 op_sel:[1,0,0,1]", "0d 4a 77 d2 00 12 26 04"),
    ] {
        let target = target(processor);
        assert_eq!(*Parser::new(&AMDGPU, &target).parse(text).unwrap().1, bytes(hex), "{text}");
        assert_eq!(Decoder::new(&AMDGPU, &target).decode(&bytes(hex)).unwrap().0.to_text(&target), text);
    }
}

#[test]
fn an_error_names_what_the_shared_bits_rule_out() {
    for (processor, text, reason) in [
        ("gfx90a", "ds_add_rtn_u32 a0, v1, v2", "all VGPRs or all accumulation registers"),
        ("gfx90a", "ds_add_u32 v1, v2 gds", "not available on gfx90a"),
        ("gfx90a", "ds_gws_init v1 gds", "`count`"),
        ("gfx950", "ds_read_b64_tr_b4 v[5:6], v2", "`vdst`"),
        ("gfx900", "exp mrt0 v0, v1, v2, v3 compr", "must repeat the first"),
    ] {
        let error = Parser::new(&AMDGPU, &target(processor)).parse(text).map(drop).unwrap_err();
        assert!(error.message().contains(reason), "{text}: {error}");
    }
}
