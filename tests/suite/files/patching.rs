//! Source that assembles to the same object, and stays right when it is edited.

use opsmith::amdgpu::DisassemblyOptions;
use opsmith::amdgpu::object::ObjectFile;
use opsmith::object::Place;

use super::{assembled, disassembled, kernels, linked, object, section, words};
use crate::samples::sets;

fn source(file: &[u8]) -> String {
    disassembled(file, DisassemblyOptions { source: true, ..Default::default() }).unwrap()
}

#[track_caller]
fn assert_same_contents(one: &[u8], other: &[u8]) {
    let [one, other] = [one, other].map(|file| ObjectFile::read(file).unwrap());
    for name in [".text", ".data", ".rodata", ".note"] {
        let [one, other] = [&one, &other].map(|file| section(file, name));
        assert_eq!(
            (one.address, &one.bytes, one.relocations.len()),
            (other.address, &other.bytes, other.relocations.len())
        );
    }
}

#[test]
fn the_source_of_an_object_or_a_code_object_gives_it_again() {
    let (relocatable, loadable) = (object(&kernels()).write().unwrap(), linked(&kernels()));
    assert_same_contents(&object(&source(&relocatable)).write().unwrap(), &relocatable);
    assert_same_contents(&linked(&source(&loadable)), &loadable);
    assert!([".amdhsa_kernel fill", ".amdgpu_metadata"].iter().all(|block| source(&loadable).contains(block)));
}

#[test]
fn a_common_symbol_keeps_its_alignment() {
    let again = object(&source(&object(".comm x, 16, 3").write().unwrap()));
    assert!(again.object.symbols.iter().any(|symbol| symbol.place == Place::Common { align: 8 }));
}

#[test]
fn added_instructions_move_branches_and_addresses_along() {
    let edit = |source: &str| {
        source.replace("s_addc_u32", "s_nop 7\ns_addc_u32").replace("s_branch", ".fill 99, 4, 1\ns_branch")
    };
    let patched = linked(&edit(&source(&linked(&kernels()))));
    assert_same_contents(&patched, &linked(&edit(&kernels()).replace("@hi+12", "@hi+16")));
}

#[test]
fn bits_that_an_instruction_ignores_are_kept_without_hiding_it() {
    // The third source, which these do not have, is a constant in the first two. The last word is no instruction.
    let code = [0xd510_0304, 0x0202_0703, 0xd72c_0006, 0x0202_0011, 0xd72c_0006, 0x0002_0011, u32::MAX];
    let data: String = code.iter().map(|word| format!(".long {word}\n")).collect();
    let source = source(&object(&data).write().unwrap());
    assert_eq!(
        (source.matches(".long").count(), source.matches("\tv_mul_lo_u32 v6, s17, v0").count()),
        (1, 2),
        "{source}"
    );
    assert_eq!(words(&source), code);
    let fused = "v_fma_f32 v4, v1, v2, v3";
    assert_eq!(words(&source.replace("v_max_f32_e64 v4, |v3|, |v3|", fused))[..2], words(fused));
}

#[test]
fn the_sampled_code_of_every_generation_comes_back() {
    for set in sets().iter().filter(|set| crate::target(&set.target.to_string()) == set.target) {
        let (cpu, code) =
            (set.target.to_string(), set.code().into_iter().flat_map(|(bytes, _)| bytes).collect::<Vec<_>>());
        let data: String = code.iter().map(|byte| format!(".byte {byte}\n")).collect();
        let again = assembled(&cpu, &source(&assembled(&cpu, &data).unwrap().write().unwrap())).unwrap();
        assert_eq!(section(&again, ".text").bytes, code, "{cpu}");
    }
}
