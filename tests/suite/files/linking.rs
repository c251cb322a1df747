//! The linker.

use opsmith::amdgpu::object::{ObjectFile, link};

use super::{assembled, kernels, linked, object, section};

fn address(file: &ObjectFile<'_>, name: &str) -> u64 {
    file.object.symbols.iter().find(|symbol| symbol.name == name).and_then(|one| file.object.address_of(one)).unwrap()
}

fn faults(sources: [(&str, &str); 2]) -> String {
    let [a, b] = sources.map(|(cpu, source)| assembled(cpu, source).unwrap());
    link(&[("a.s", &a), ("b.s", &b)]).unwrap_err().iter().map(|fault| format!("{fault}\n")).collect()
}

#[test]
fn descriptors_and_pointers_reach_their_goals_once_loaded() {
    let (bytes, base) = (linked(&kernels()), 0x7000_0000);
    let file = ObjectFile::read(&bytes).unwrap();
    let image = file.image(base).unwrap();
    let quad = |at: u64| u64::from_le_bytes(*image[at as usize..].first_chunk().unwrap());
    let [pointers, table, fill, descriptor] = ["pointers", "table", "fill", "fill.kd"].map(|name| address(&file, name));
    assert_eq!([quad(pointers), quad(pointers + 8)], [base + table, base + fill]);
    assert_eq!((descriptor + quad(descriptor + 16), fill % 256), (fill, 0));
}

#[test]
fn objects_see_each_other_and_a_strong_symbol_wins() {
    let user = object(".weak f | f: s_getpc_b64 s[0:1] | s_add_u32 s0, s0, f@rel32@lo+4");
    let bytes = link(&[("a", &user), ("b", &object(".globl f | s_nop 0 | f: s_endpgm"))]).unwrap();
    let file = ObjectFile::read(&bytes).unwrap();
    let code = section(&file, ".text");
    assert_eq!((address(&file, "f") - code.address, &code.bytes[8..12]), (16, &[12, 0, 0, 0][..]));
}

#[test]
fn debug_information_may_name_sections_and_what_was_optimised_away() {
    let part = object(".section .debug_info | .long .debug_abbrev, gone | .section .debug_abbrev | .long 1");
    let bytes = link(&[("a", &part), ("b", &part)]).unwrap();
    let file = ObjectFile::read(&bytes).unwrap();
    assert_eq!(section(&file, ".debug_info").bytes, [0, 0, 4, 0].map(u32::to_le_bytes).concat());
}

#[test]
fn each_version_is_kept() {
    for version in 4..=6 {
        let bytes = linked(&format!(".amdhsa_code_object_version {version} | s_endpgm"));
        assert_eq!((bytes[8], ObjectFile::read(&bytes).unwrap().header.version), (version - 2, version));
    }
}

#[test]
fn an_error_names_the_symbol_or_the_input() {
    let defines = ("gfx1100", ".globl f | f: s_endpgm");
    assert_eq!(faults([defines, defines]), "duplicate symbol `f`: both a.s and b.s define it\n");
    assert_eq!(faults([defines, ("gfx1100", ".data | .quad f, g")]), "b.s: .data+0x8: undefined symbol `g`\n");
    assert!(faults([defines, ("gfx900", "")]).starts_with("b.s is for amdgcn-amd-amdhsa--gfx900"));
    assert!(faults([defines, ("gfx1100", ".amdhsa_code_object_version 4")]).contains("version 4"));
}
