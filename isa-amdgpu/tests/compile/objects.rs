//! ELF files, descriptors and metadata.

use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol};
use opsmith_amdgpu::{Emit, compile};
use opsmith_core::Target;
use rmpv::Value;

use crate::{assembly, gfx1100, kernel, wave64};

fn two_kernels() -> String {
    let body = "%h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(); %v = load i32, ptr addrspace(4) %h; \
                %g = call i32 @llvm.amdgcn.workgroup.id.y(); %s = add i32 %v, %g; \
                store i32 %s, ptr addrspace(3) @cells";
    let first = "@cells = addrspace(3) global [3 x i32] poison\ndefine amdgpu_kernel void @first() {\nret void\n}";
    format!("{first}\n{}", kernel(r#""amdgpu-no-queue-ptr" "amdgpu-flat-work-group-size"="1,256""#, body))
}

fn build(target: &Target, emit: Emit) -> Vec<u8> {
    compile(two_kernels().as_bytes(), target, emit).unwrap()
}

fn descriptor(file: &ElfFile64<Endianness>) -> (u64, Vec<u32>) {
    let address = file.symbol_by_name("k.kd").unwrap().address();
    let bytes = file.section_by_name(".rodata").unwrap().data_range(address, 64).unwrap().unwrap();
    (address, bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn a_loader_finds_the_code_through_the_descriptor() {
    let bytes = build(&gfx1100(), Emit::CodeObject);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    assert_eq!((file.kind(), file.elf_header().e_flags(Endianness::Little).0), (ObjectKind::Dynamic, 0x41));
    let mut names: Vec<_> = file.dynamic_symbols().map(|symbol| symbol.name().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["first", "first.kd", "k", "k.kd"]);
    let ((address, words), entry) = (descriptor(&file), file.symbol_by_name("k").unwrap().address());
    assert_eq!((address + u64::from(words[4]), entry % 256), (entry, 0));
    // Workgroup memory, scratch memory and arguments; then the resources, and which inputs come.
    assert_eq!(words[..3], [12, 0, 16 + 256]);
    assert_eq!(words[12..15], [0xe0af_0000, 1 << 8 | 15 << 1, 1 << 10 | 1 << 3]);
}

#[test]
fn a_linker_gets_a_relocation_for_each_descriptor() {
    let bytes = build(&wave64(), Emit::Object);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let relocations = file.section_by_name(".rodata").unwrap().relocations();
    let places: Vec<_> = relocations.map(|(offset, relocation)| (offset, relocation.addend())).collect();
    assert_eq!((file.kind(), places), (ObjectKind::Relocatable, vec![(16, 16), (80, 16)]));
    assert_eq!(descriptor(&file).1[13..15], [1 << 8 | 2 << 1, 1 << 3]);
}

#[test]
fn the_note_lists_the_explicit_and_the_hidden_arguments() {
    let bytes = build(&gfx1100(), Emit::CodeObject);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let (header, mut packed) = file.section_by_name(".note").unwrap().data().unwrap().split_at(20);
    assert_eq!(&header[8..], b"\x20\0\0\0AMDGPU\0\0");
    let document = rmpv::decode::read_value(&mut packed).unwrap();
    let kernel = &document["amdhsa.kernels"][1];
    assert_eq!((&kernel[".symbol"], &kernel[".max_flat_workgroup_size"]), (&"k.kd".into(), &256.into()));
    let describe = |argument: &Value| format!("{} {}", argument[".value_kind"].as_str().unwrap(), argument[".offset"]);
    let arguments: Vec<_> = kernel[".args"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(arguments[..3], ["global_buffer 0", "by_value 8", "hidden_block_count_x 16"]);
    assert_eq!(arguments.last().unwrap(), "hidden_completion_action 128");
}

#[test]
fn names_stay_text_in_assembly() {
    let text =
        assembly("define amdgpu_kernel void @\"a;b\"(i32 %\"12\", i32 %n, i32 %\"x\\0Ay\") {\nret void\n}", &gfx1100());
    for line in [r#""a;b":"#, r#".name: "a\x3bb""#, r#"!str "12""#, r#"!str "n""#, r#""x\x0ay""#] {
        assert!(text.contains(line), "no {line} in\n{text}");
    }
}
