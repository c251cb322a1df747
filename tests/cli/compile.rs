//! `compile`.

use crate::Folder;

const RELOCATABLE: u8 = 1;
const SHARED: u8 = 3;

#[test]
fn the_extension_or_emit_chooses_the_output() {
    let folder = Folder::new();
    let written = |name: &str, options: &str| {
        assert_eq!(folder.output(&format!("compile --cpu gfx1100 divide.ll -o {name} {options}")), "");
        folder.read(name)
    };
    for (name, options, kind) in
        [("k.hsaco", "", SHARED), ("k.co", "", SHARED), ("k.o", "", RELOCATABLE), ("k.s", "--emit obj", RELOCATABLE)]
    {
        let file = written(name, options);
        assert_eq!((&file[..4], file[16]), (&b"\x7fELF"[..], kind), "{name}");
    }
    assert_eq!(written("k.co", ""), written("k.bin", "--emit hsaco"));
    assert_eq!(written("k.s", ""), folder.output("compile --cpu gfx1100 divide.ll").as_bytes());
}

#[test]
fn ptx_goes_to_a_file_or_to_standard_output() {
    let folder = Folder::new();
    let ptx = folder.output("compile --cpu sm_80 divide_ptx.ll");
    assert!(ptx.starts_with(".version 7.0\n.target sm_80\n") && ptx.contains("div.rn.f32"), "{ptx}");
    folder.output("compile --cpu sm_80 divide_ptx.ll -o k.ptx");
    assert_eq!(folder.read("k.ptx"), ptx.as_bytes());
}

#[test]
fn several_files_link_and_each_fault_names_its_own() {
    let kernel = "declare i32 @seven()\ndefine ptx_kernel void @k(ptr %p) {\n%x = call i32 @seven()\nstore i32 %x, ptr %p\nret void\n}";
    let folder = Folder::new()
        .with("k.ll", kernel)
        .with("good.ll", "define i32 @seven() {\nret i32 7\n}\n")
        .with("bad.ll", "define i32 @seven() {\n%x = call i32 @llvm.odd()\nret i32 %x\n}\n");
    assert!(folder.output("compile --cpu sm_80 k.ll good.ll").contains(", 7;"));
    assert!(folder.errors(1, "compile --cpu sm_80 k.ll").starts_with("k.ll:3:15: error: the function `@seven` is not"));
    assert!(folder.errors(1, "compile --cpu sm_80 k.ll bad.ll").starts_with("bad.ll:2:1: error: `llvm.odd`"));
    assert!(
        folder
            .errors(1, "compile --cpu sm_80 good.ll k.ll bad.ll")
            .starts_with("bad.ll:1:12: error: `@seven` is defined twice")
    );
}

#[test]
fn the_version_of_ptx_is_asked_for_in_either_style() {
    for options in ["--cpu sm_80 --ptx 8.0", "-mcpu=sm_80 -mattr=+ptx80", "--cpu sm_80 --features +ptx80,+sm_80"] {
        assert!(Folder::new().output(&format!("compile {options} divide_ptx.ll")).starts_with(".version 8.0\n"));
    }
}

#[test]
fn a_module_compiles_the_same_however_it_was_saved() {
    for (cpu, name) in [("gfx1100", "divide.ll"), ("sm_80", "divide_ptx.ll")] {
        let folder = Folder::new();
        let expected = folder.output(&format!("compile --cpu {cpu} {name}"));
        let windows = format!(
            "\u{feff}{}",
            String::from_utf8(folder.read(name)).unwrap().replace('\n', "\r\n").replace("  ", "\t")
        );
        let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for source in [windows.into_bytes(), utf16] {
            assert_eq!(Folder::new().with("stdin", source).output(&format!("compile --cpu {cpu} -")), expected);
        }
    }
}
