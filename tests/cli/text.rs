//! Files as people save them, and names that could be taken for syntax.

use serde_json::Value;

use crate::Folder;

/// Each file, how its comments start, and a command that reads it.
const KINDS: [(&str, &str, &str); 5] = [
    (include_str!("../../examples/divide.ll"), ";", "compile --cpu gfx1100"),
    (include_str!("../../examples/faulty.ptx"), "//", "stats"),
    ("00 00 b0 bf\n", "", "disasm --cpu gfx1100 --hex"),
    (include_str!("../../examples/matmul.json"), "", "run k.hsaco --launch"),
    ("", ";", "stats"),
];

#[test]
fn every_kind_of_input_reads_alike_however_it_is_saved() {
    let mut folder = Folder::new().with("k.ll", include_str!("../../examples/matmul.ll"));
    folder.output("compile --cpu gfx1100 k.ll -o k.hsaco");
    let source = folder.output("disasm --source k.hsaco");
    for (text, comment, command) in KINDS {
        let (text, command) = (if text.is_empty() { &source } else { text }, format!("{command} entrée"));
        folder = folder.with("entrée", text);
        let expected = folder.output(&command);
        let remark = if comment.is_empty() { "" } else { &format!("{comment} déjà vu") };
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1 = format!("{text}{remark}").chars().map(|letter| letter as u8).collect();
        let texts = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            text.replace(", ", ",\t"),
            text.trim_end().into(),
            format!("\u{feff}{text}{remark}"),
        ];
        for (index, bytes) in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]).enumerate() {
            folder = folder.with("entrée", bytes);
            assert_eq!(folder.output(&command), expected, "{command}, variant {index}");
        }
    }
}

#[test]
fn a_name_stays_text_in_assembly_yaml_and_json() {
    for name in ["a: b #c; d // e", "[é], {f} 'g' &h", "true", "0x10", "/* i"] {
        let folder = Folder::new()
            .with("k.ll", format!("define amdgpu_kernel void @\"{name}\"(i32 %\"{name}\") {{\nret void\n}}"));
        folder.output("compile --cpu gfx1100 k.ll -o direct.hsaco");
        folder.output("compile --cpu gfx1100 k.ll -o compiled.s");
        folder.output("disasm --source direct.hsaco -o listed.s");
        let entries: Vec<Value> =
            serde_json::from_str(&folder.output("stats --json direct.hsaco compiled.s listed.s")).unwrap();
        assert_eq!(Vec::from_iter(entries.iter().map(|entry| &entry["name"])), [name; 3]);
        assert_eq!(folder.output("check compiled.s listed.s"), "");
    }
}

#[test]
fn a_control_character_never_reaches_the_terminal() {
    let folder = Folder::new()
        .with("k.ll", "define amdgpu_kernel void @k() {\ncall void @\"\x1b[2J\"()\nret void\n}")
        .with("print.s", ".print \"\\033[2J\"")
        .with("k.s", ".error \"\\033[2J\"")
        .with("k.ptx", ".version 8.0\n.target sm_80\n\x1b[2J")
        .with("k.json", r#"{"\u001b[2J": 1}"#);
    assert_eq!(folder.run("asm --cpu gfx1100 print.s").errors, "\\u{1b}[2J\n");
    assert!(folder.errors(2, "features \x1b[2J").contains("\\u{1b}[2J"));
    for command in ["compile --cpu gfx1100 k.ll", "asm --cpu gfx1100 k.s", "check k.ptx", "run k.ptx --launch k.json"] {
        let errors = folder.errors(1, command);
        assert!(errors.contains("error") && !errors.contains('\x1b'), "{errors:?}");
    }
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let folder = Folder::new();
    let help = folder.output("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next()).filter(|command| *command != "help");
    let with_example =
        Vec::from_iter(commands.map(|name| (name, folder.output(&format!("{name} -h")).contains("Example"))));
    assert!(with_example.len() > 10 && with_example.iter().all(|one| one.1), "{with_example:?}");
}

#[test]
fn completions_offer_commands_options_and_processors() {
    let script = Folder::new().output("completions bash");
    assert!(["disasm", "--insert-waits", "gfx1100", "sm_80"].iter().all(|word| script.contains(word)));
}
