//! `asm` and `disasm`.

use crate::Folder;

const SOURCE: &str = "v_add_f32_e32 v0, 1.0, v1\ns_endpgm\n";
const HEX: &str = "f2 02 00 06\n00 00 b0 bf\n";

#[test]
fn standard_input_goes_to_standard_output() {
    assert_eq!(Folder::new().with("stdin", SOURCE).output("asm --cpu gfx1100 --hex -"), HEX);
    assert_eq!(Folder::new().with("stdin", HEX).output("disasm -mcpu=gfx1100 --hex - -o -"), SOURCE);
}

#[test]
fn several_inputs_come_out_in_their_order() {
    let folder =
        Folder::new().with("a.s", SOURCE).with("b.s", "s_nop 1").with("out", "older and longer than the new text is");
    assert_eq!(folder.output("asm --cpu gfx1100 --hex b.s a.s -o out"), "");
    assert_eq!(folder.read("out"), format!("01 00 80 bf\n{HEX}").as_bytes());
}

#[test]
fn a_source_reads_the_same_however_it_was_typed_or_saved() {
    let utf16 = format!("\u{feff}{SOURCE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let typed = [
        SOURCE.replace('\n', "\r\n"),
        format!("; a\n{SOURCE}").replace('\n', "\r"),
        format!("\u{feff}{SOURCE}"),
        SOURCE.trim_end().to_owned(),
        "\tv_add_f32\tv0 ,1.0,\tv1  \n\n  \ns_endpgm\t\n".to_owned(),
        "V_ADD_F32_E32 v0, 1.0, v1\nS_EndPgm".to_owned(),
        "# a\nv_add_f32 v0, /* b */ 1.0, v1 ; é\n// c\ns_endpgm".to_owned(),
    ];
    for source in typed.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Folder::new().with("a.s", &source).output("asm --cpu GFX1100 --hex a.s"), HEX, "{source:?}");
    }
}

#[test]
fn bytes_may_be_spelt_in_several_ways() {
    for hex in ["0xf2,0x02,0x00,0x06\r\n[0x00,0x00,0xB0,0xBF]\r\n", "\u{feff}F2\t02 00 06 \n\n00, 00, b0, bf"] {
        assert_eq!(Folder::new().with("a.hex", hex).output("disasm --cpu gfx1100 --hex a.hex"), SOURCE);
    }
}

#[test]
fn effects_follow_the_text() {
    let listed = Folder::new().with("stdin", "f2 02 00 06").output("disasm --cpu gfx1100 --hex --effects -");
    assert_eq!(listed, "v_add_f32_e32 v0, 1.0, v1 ; implicit-defs:  ; implicit-uses: exec,mode\n");
}

#[test]
fn options_adjust_the_target() {
    let folder = Folder::new().with("mask.hex", "00 03 02 02").with("step.s", "v_interp_p2_f32 v0, v1, v2, v3");
    assert!(folder.output("disasm --cpu gfx1100 --hex mask.hex").ends_with(", vcc_lo\n"));
    for wave64 in ["--wave64", "--features +wavefrontsize64", "-mattr=+wavefrontsize64"] {
        assert!(folder.output(&format!("disasm --cpu gfx1100 {wave64} --hex mask.hex")).ends_with(", vcc\n"));
    }
    assert!(folder.errors(1, "asm --cpu gfx1100 --features -vinterp --hex step.s").contains("with these features"));
}

#[test]
fn an_object_lists_the_code_that_was_compiled() {
    let folder = Folder::new();
    let assembly = folder.output("compile --cpu gfx1100 divide.ll");
    let compiled: Vec<_> = assembly
        .lines()
        .filter_map(|line| line.strip_prefix('\t'))
        .take_while(|line| *line != "s_endpgm")
        .filter(|line| !line.starts_with('.'))
        .collect();
    assert!(compiled.iter().any(|line| line.starts_with("v_div_fixup_f32")), "{assembly}");
    for name in ["k.hsaco", "k.o"] {
        folder.output(&format!("compile --cpu gfx1100 divide.ll -o {name}"));
        let listing = folder.output(&format!("disasm {name}"));
        assert!(listing.starts_with(&format!("\n{name}:\tfile format elf64-amdgpu\n")), "{listing}");
        let code = listing.split_once(" <divide>:\n").unwrap().1.lines();
        let listed: Vec<_> =
            code.map(|line| line.split("//").next().unwrap().trim()).take_while(|line| *line != "s_endpgm").collect();
        assert_eq!(listed, compiled);
    }
}
