//! Symbols, relocations, descriptors, metadata and line tables in a relocatable object.

use opsmith::amdgpu::object::{ObjectFile, Setting};
use opsmith::object::{Binding, Place, SymbolKind, Visibility};

use super::{assembled, kernels, object, section};

#[test]
fn what_is_written_reads_back() {
    let made = object(&kernels());
    let bytes = made.write().unwrap();
    let read = ObjectFile::read(&bytes).unwrap();
    assert_eq!(read.header.version, 5);
    for name in [".text", ".data", ".rodata", ".note"] {
        assert_eq!(section(&read, name).bytes, section(&made, name).bytes, "{name}");
    }
    let symbol = |name| read.object.symbols.iter().find(|symbol| symbol.name == name).unwrap();
    let (code, table) = (symbol("fill"), symbol("table"));
    assert_eq!(
        (code.kind, code.binding, code.visibility),
        (SymbolKind::Function, Binding::Global, Visibility::Protected)
    );
    assert_eq!((table.kind, table.binding, table.size), (SymbolKind::Object, Binding::Local, 12));
    assert_eq!(symbol("rounds").place, Place::Absolute(3));
}

#[test]
fn operators_choose_relocations() {
    let file = object(
        "s_mov_b32 s0, x@abs32@lo | s_mov_b32 s0, x@abs32@hi | s_mov_b32 s0, x@rel32@lo+4 | s_mov_b32 s0, x@rel32@hi+12
         s_mov_b32 s0, x@gotpcrel32@lo | .quad x - 1 | .long x - . | .amdgpu_lds x, 16, 8",
    );
    let relocations = section(&file, ".text").relocations.iter().map(|one| (one.offset, one.kind, one.addend));
    assert_eq!(
        relocations.collect::<Vec<_>>(),
        [(4, 1, 0), (12, 2, 0), (20, 10, 4), (28, 11, 12), (36, 8, 0), (40, 3, -1), (48, 4, 0)]
    );
    assert!(file.object.symbols.iter().any(|symbol| (symbol.place, symbol.size) == (Place::Shared { align: 8 }, 16)));
}

/// The three words of resources are `llvm-mc`'s.
#[test]
fn a_descriptor_has_the_defaults_of_its_generation() {
    for (cpu, more, expected) in [
        ("gfx803", "", [0, 0x00ac_00c4, 0x80]),
        ("gfx942", ".amdhsa_accum_offset 8", [1, 0x00ac_00c2, 0x80]),
        ("gfx1100", "", [0, 0xe0ac_0002, 0x80]),
        ("gfx1201", "", [0, 0xe00c_0002, 0x80]),
    ] {
        let source = format!(
            ".amdhsa_kernel k | .amdhsa_next_free_vgpr n | .amdhsa_next_free_sgpr 20 | {more} | .end_amdhsa_kernel | n = 17"
        );
        let file = assembled(cpu, &source).unwrap();
        let words = section(&file, ".text").bytes[44..56].as_chunks().0.iter().copied().map(u32::from_le_bytes);
        assert_eq!(words.collect::<Vec<_>>(), expected, "{cpu}");
    }
}

#[test]
fn kernels_have_their_descriptors_and_their_metadata() {
    let file = object(&kernels());
    let found = file.kernels();
    let fill = found.iter().find(|kernel| kernel.name == "fill").unwrap();
    assert_eq!((found.len(), fill.descriptor.get(Setting::NextFreeVgpr), fill.descriptor.wave_size()), (2, 8, 32));
    assert_eq!(file.launches().unwrap().len(), 1);
}

#[test]
fn metadata_is_message_pack_with_sorted_keys() {
    let file = object(".amdgpu_metadata | amdhsa.version: [1, 300] ; a | amdhsa.kernels: [] | .end_amdgpu_metadata");
    let packed = b"\x82\xaeamdhsa.kernels\x90\xaeamdhsa.version\x92\x01\xcd\x01\x2c";
    assert_eq!(section(&file, ".note").bytes[20..][..packed.len()], *packed);
}

#[test]
fn locations_make_a_line_table() {
    let file = object(".file 1 \"kernel.cl\" | .loc 1 7 0 | s_nop 0 | .loc 1 9 0 | s_endpgm");
    let table = section(&file, ".debug_line");
    assert!(table.bytes.windows(9).any(|name| name == b"kernel.cl"));
    assert_eq!(table.relocations.len(), 1);
}
