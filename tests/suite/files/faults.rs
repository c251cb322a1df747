//! What the assembler says of a bad source, and its limits.

use fastrand::Rng;

use super::{assembled, kernels};
use crate::samples::garbled;

#[test]
fn a_fault_names_its_place_and_its_cause() {
    let kernel = |settings| format!(".amdhsa_kernel k | .amdhsa_next_free_sgpr 0 | {settings} | .end_amdhsa_kernel");
    for (source, place, cause) in [
        ("loop: s_branch lopo", "1:16", "`lopo` is not defined"),
        ("a: | a:", "2:1", "`a` is already defined"),
        ("s_branch far | .zero 1 << 18 | far:", "1:10", "out of reach"),
        (".byte 256", "1:7", "does not fit in 8 bits"),
        (".long 1 / 0", "1:9", "division by zero"),
        (".lnog 1", "1:1", "unknown directive"),
        ("s_nop 0 | .if 1", "2:1", "no `.endif`"),
        (".macro m | s_nop 0", "1:1", "no `.endm`"),
        ("/* | s_nop 0", "1:1", "no `*/`"),
        (".macro m a:req | .endm | m", "3:2", "needs an argument for `a`"),
        (".error \"too wide\"", "1:1", "too wide"),
        (".bss | .long 1", "2:7", "nothing but zeros"),
        (".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"", "1:16", "the source is for"),
        (&kernel(".amdhsa_next_free_vgpr 600"), "3:1", "next_free_vgpr"),
        (&kernel(".amdhsa_next_free_vgpr 1 | .amdhsa_accum_offset 4"), "4:1", "accum_offset"),
        (&kernel(""), "1:1", "next_free_vgpr"),
        (".amdgpu_metadata | amdhsa.version: [1, 2] | amdhsa.kernels: 3 | .end_amdgpu_metadata", "3:17", "list"),
    ] {
        let faults = assembled("gfx1100", source).unwrap_err();
        assert!(
            faults.starts_with(&format!("<source>:{place}: error: ")) && faults.contains(cause),
            "{source}: {faults}"
        );
    }
}

#[test]
fn a_fault_in_a_macro_shows_the_chain_once() {
    let source = r".macro inner n | s_nop 1 / \n | .endm | .macro outer | .rept 9 | inner 0 | .endr | .endm | outer";
    let expected = "<source>:2:9: error: division by zero
<source>:6:1: note: in this call of `inner`
<source>:5:1: note: in this repetition
<source>:9:1: note: in this call of `outer`";
    assert_eq!(assembled("gfx1100", source).unwrap_err(), expected);
}

#[test]
fn a_warning_does_not_hide_an_error_at_its_place() {
    let faults = assembled("gfx600", "image_atomic_add v31, v[204:206], s[44:51] dmask:-1 glc").unwrap_err();
    assert!(faults.contains(": warning: ") && faults.contains(": error: "), "{faults}");
}

#[test]
fn a_damaged_source_assembles_or_gives_placed_errors() {
    let (mut random, source) = (Rng::with_seed(1), kernels());
    let results = (0..300).map(|_| assembled("gfx1100", &garbled(&source, &mut random)));
    let faults: Vec<_> = results.filter_map(Result::err).collect();
    assert!(faults.len() > 100 && faults.iter().flat_map(|all| all.lines()).all(|line| line.starts_with("<source>:")));
}
