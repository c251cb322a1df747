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
