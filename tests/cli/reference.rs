//! `explain`, `export`, and graphs from `disasm`.

use serde_json::{Value, json};

use crate::Folder;

fn parsed(arguments: &str) -> Value {
    serde_json::from_str(&Folder::new().output(arguments)).unwrap()
}

#[test]
fn explain_draws_the_bits_and_compares_generations() {
    let text = Folder::new().output("explain --cpu gfx1100 s_and_b32");
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "s_and_b32 sdst, src0, src1",
        "implicitly: writes SCC",
        "| | opcode | sdst | src1 | src0 | | 10 | 0010110 |",
        "s_and_b32 SOP2 14 writes SCC gfx600 to",
        "s_and_b32 SOP2 12 writes SCC gfx801 to",
    ] {
        assert!(squeezed.contains(part), "{part}\n{text}");
    }
}

#[test]
fn explain_takes_any_name_and_says_what_is_wrong() {
    for name in ["ds_read_b32", "ds_load_b32", "DsLoadB32"] {
        let found = &parsed(&format!("explain --json --cpu gfx900 {name}"))[0];
        assert_eq!((&found["name"], &found["uses"]), (&json!("ds_read_b32"), &json!(["EXEC", "M0 if gds"])));
    }
    assert_eq!(parsed("explain --json --cpu gfx942 ds_read_b32")[0]["uses"], json!(["EXEC"]));
    assert_eq!(parsed("explain --json v_add_f32_e64")[0]["rust_name"], "VAddF32");
    let folder = Folder::new();
    assert!(folder.errors(1, "explain v_add_f33").contains("did you mean `v_add_f32`?"));
    assert!(folder.errors(1, "explain --cpu gfx900 s_code_end").contains("does not exist on gfx900"));
    assert!(folder.errors(1, "explain min.f99").contains("`min` has no form with these words"));
}

#[test]
fn explain_shows_only_the_modifiers_that_a_ptx_target_has() {
    let syntax = |arguments| parsed(&format!("explain --json {arguments}"))[0]["syntax"].clone();
    assert_eq!(syntax("--cpu sm_70 neg.f32"), "neg{.ftz}.f32 d, a");
    assert_eq!(syntax("--cpu sm_90 neg.bf16"), "neg.bf16 d, a");
    assert_eq!(syntax("--cpu sm_70 min.f32"), "min{.ftz}.f32 d, a, b");
    assert_eq!(syntax("--cpu sm_100 min.f32"), "min{.ftz}{.NaN}{.xorsign}{.abs}.f32 d, a, b{, c}");
}

#[test]
fn the_exported_bits_spell_an_instruction() {
    let export = parsed("export --cpu gfx600");
    let instructions = export["instructions"].as_array().unwrap();
    let entry = instructions.iter().find(|entry| entry["name"] == "v_mul_f32").unwrap();
    let word = entry["forms"][0]["bits"].as_array().unwrap().iter().fold(0, |word, bits| {
        let operand = if bits["name"] == "src0" { 256 + 7 } else { 3 };
        word | bits["value"].as_u64().unwrap_or(operand) << bits["low"].as_u64().unwrap()
    });
    let hex = (word as u32).to_le_bytes().map(|byte| format!("{byte:02x}")).join(" ");
    assert_eq!(Folder::new().with("stdin", hex).output("disasm --cpu gfx600 --hex -"), "v_mul_f32_e32 v3, v7, v3\n");
    assert!(instructions.iter().all(|entry| entry["description"] != ""));
}

#[test]
fn a_graph_has_the_edges_and_keeps_a_name_as_text() {
    let source = ".type \"a&b}{\",@function\n\"a&b}{\": s_nop 0\n1: s_cbranch_scc0 1b\ns_endpgm";
    let folder = Folder::new().with("k.s", source);
    folder.output("asm --cpu gfx1100 k.s -o k.o");
    let graph = folder.output("disasm --graph k.o");
    for part in ["label=\"a&amp;b}{\";", "b1 -> b1\n", "b1 -> b2 [style=dashed]", "0x8:\\l  s_endpgm\\l"] {
        assert!(graph.contains(part), "{part}\n{graph}");
    }
}
