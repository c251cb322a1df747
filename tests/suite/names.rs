//! Mnemonics across the generations, and the errors for those that a processor lacks.

use opsmith::Parser;
use opsmith::amdgpu::AMDGPU;

use crate::{assemble, target};

#[test]
fn an_older_name_is_the_same_instruction_and_prints_as_the_processor_calls_it() {
    for (old, new, former, current, operands) in [
        ("gfx600", "gfx1250", "ds_read_b32", "ds_load_b32", "v0, v1"),
        ("gfx803", "gfx1100", "s_andn2_b32", "s_and_not1_b32", "s0, s1, s2"),
        ("gfx1100", "gfx1200", "v_max_f32_e32", "v_max_num_f32_e32", "v0, v1, v2"),
    ] {
        let [before, after] = [(old, former), (new, current)].map(|(processor, name)| {
            let (target, line) = (target(processor), format!("{former} {operands}"));
            let inst = Parser::new(&AMDGPU, &target).parse(&line).unwrap().0.clone();
            assert_eq!(inst.to_text(&target), format!("{name} {operands}"));
            inst.desc()
        });
        assert_eq!(before, after);
    }
}

#[test]
fn an_error_says_where_a_mnemonic_exists_or_what_to_write() {
    for (processor, mnemonic, advice) in [
        ("gfx1100", "v_permlane32_swap_b32", "does not exist on gfx1100; it exists on gfx950"),
        ("gfx1201", "s_wait_tensorcnt", "does not exist on gfx1201; it exists on gfx1250, gfx1251"),
        ("gfx900", "v_mfma_f32_32x32x1f32", "it exists on 5 processors: gfx908, gfx90a, ..., gfx950"),
        ("gfx900", "ds_load_b32", "is called `ds_read_b32` on gfx900"),
        ("gfx900", "v_add_nc_u32_e32", "is called `v_add_u32` on gfx900"),
        ("gfx1100", "v_max_num_f32", "is called `v_max_f32` on gfx1100"),
        ("gfx900", "ds_raed_b32", "did you mean `ds_read_b32`?"),
        ("gfx1100", "ds_laod_b32", "did you mean `ds_load_b32`?"),
    ] {
        let error = assemble(&target(processor), mnemonic).unwrap_err();
        assert!(error.ends_with(advice), "{mnemonic}: {error}");
    }
}

#[test]
fn a_register_means_the_same_however_it_is_spelt() {
    let target = crate::target("gfx1100");
    for (usual, others) in [
        (
            "v[8:9], 0, v[10:11]",
            ["v[010:011], 0, v[0xa:0xb]", "v[ 8 : 9 ] , 0 , v[10:10+1]", "[v8, v9], 0, [v010, v11]"],
        ),
        ("v[254:255], v0, s[2:3]", ["v[254:255],v0,s[2:3]", "v[254:255]\t,\tv00, s[2:3]", "v[0xfe:255], v[0], s[2:3]"]),
    ] {
        let assemble = |operands| crate::assemble(&target, &format!("v_lshlrev_b64 {operands}"));
        assert!(assemble(usual).is_ok());
        others.into_iter().for_each(|other| assert_eq!(assemble(other), assemble(usual), "{other}"));
    }
    for wrong in ["v1000", "v1x", "v[1:0]", "v[1:1", "v[0:32]", "v1.l"] {
        assert!(crate::assemble(&target, &format!("v_mov_b32 v0, {wrong}")).is_err(), "{wrong}");
    }
}
