//! Damaged files give a result or an error with its place, and never a panic.

use fastrand::Rng;
use opsmith::amdgpu::{self, AMDGPU, Emit, Listing};
use opsmith::{Diagnostic, Faults, Place, asm, nvptx};

use crate::samples::{flipped, garbled, nearest};
use crate::{all_targets, target};

const KERNEL: &str = include_str!("../../examples/divide.ll");
const PTX_KERNEL: &str = include_str!("../../examples/divide_ptx.ll");

/// Asserts that each fault lies in `source`, and returns whether there was one.
#[track_caller]
fn has_placed_faults<T>(result: Result<T, Faults>, source: &str) -> bool {
    let Err(faults) = result else { return false };
    assert!(!faults.is_empty(), "{source:?}");
    for Diagnostic { place: Place { line, column }, message } in faults {
        let text = source.split('\n').nth(line as usize - 1);
        let is_inside = text.is_some_and(|text| (1..=text.len() + 1).contains(&(column as usize)));
        assert!(is_inside && !message.is_empty(), "{source:?}: {line}:{column}: {message}");
    }
    true
}

#[test]
fn any_text_assembles_or_gives_a_placed_error() {
    let mut random = Rng::with_seed(1);
    for target in all_targets() {
        let lines: Vec<_> = nearest(&target).code().iter().map(|(_, text)| garbled(text, &mut random)).collect();
        for source in lines.chunks(8).map(|lines| lines.join("\n")) {
            assert!(has_placed_faults(asm::assemble(&AMDGPU, &target, &source), &source), "{source}");
        }
    }
}

#[test]
fn any_lines_of_bytes_disassemble_or_give_a_placed_error() {
    let mut random = Rng::with_seed(2);
    for target in all_targets() {
        let rows = nearest(&target).rows("vectors");
        let source = rows.iter().map(|[hex, _, _, _]| garbled(hex, &mut random)).collect::<Vec<_>>().join("\n");
        assert!(has_placed_faults(asm::disassemble_hex(&AMDGPU, &target, &source, true), &source));
    }
}

#[test]
fn any_module_compiles_or_gives_a_placed_error() {
    let (gfx1100, sm_80) = (target("gfx1100"), nvptx::target("sm_80", None).unwrap());
    let (mut random, mut refused) = (Rng::with_seed(3), 0);
    for _ in 0..1000 {
        let (module, ptx) = (garbled(KERNEL, &mut random), garbled(PTX_KERNEL, &mut random));
        let object = amdgpu::compile(module.as_bytes(), &gfx1100, Emit::CodeObject);
        refused += usize::from(has_placed_faults(object, &module));
        refused += usize::from(has_placed_faults(nvptx::compile(ptx.as_bytes(), &sm_80), &ptx));
    }
    assert!((1..2000).contains(&refused), "{refused} were refused");
}

/// Whether `file` has a listing. Once it is read, writing must succeed and give text.
fn is_listed(file: &[u8]) -> bool {
    let Ok(listing) = Listing::new(file) else { return false };
    let mut text = Vec::new();
    listing.write("file", &listing.target(), &mut text).unwrap();
    assert!(String::from_utf8(text).unwrap().contains("file format elf64-amdgpu"));
    true
}

#[test]
fn a_cut_or_damaged_object_is_listed_or_refused() {
    let mut random = Rng::with_seed(4);
    for emit in [Emit::CodeObject, Emit::Object] {
        let object = amdgpu::compile(KERNEL.as_bytes(), &target("gfx1100"), emit).unwrap();
        assert!(is_listed(&object));
        // The section headers come last, so no part of a file is a whole one.
        assert!((0..object.len()).all(|len| !is_listed(&object[..len])));
        let listed = (0..1000).filter(|_| is_listed(&flipped(&object, &mut random))).count();
        assert!((1..1000).contains(&listed), "{listed} were listed");
    }
}
