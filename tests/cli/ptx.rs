//! `check` and `stats` on PTX.

use crate::Folder;

const MANUAL: &str = include_str!("../../docs/ptx.md");

fn folder() -> Folder {
    Folder::new().with("faulty.ptx", include_str!("../../examples/faulty.ptx"))
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    let errors = folder().errors(1, "check faulty.ptx").replace("faulty.ptx", "examples/faulty.ptx");
    assert!(MANUAL.contains(&format!("check examples/faulty.ptx\n{errors}```")), "{errors}");
    let report = folder().output("stats faulty.ptx");
    assert!(MANUAL.contains(&format!("stats examples/faulty.ptx\n{report}```")), "{report}");
}

#[test]
fn options_replace_the_header() {
    let folder = folder();
    assert_eq!(folder.output("check --cpu sm_90 faulty.ptx"), "");
    assert!(folder.errors(1, "check --cpu sm_80 --ptx 8.0 faulty.ptx").starts_with("faulty.ptx:12:"));
    assert!(folder.errors(2, "check --cpu sm_90 --ptx 7.0 faulty.ptx").contains("sm_90 needs PTX 7.8"));
}

#[test]
fn what_is_compiled_passes_and_each_input_is_named() {
    let folder = folder().with("stdin", ".target sm_80");
    folder.output("compile --cpu sm_80 divide_ptx.ll -o divide.ptx");
    let errors = folder.errors(1, "check - divide.ptx faulty.ptx");
    assert_eq!(Vec::from_iter(errors.lines().map(|line| &line[..7])), ["<stdin>", "faulty.", "faulty."]);
    let reports = folder.output("stats divide.ptx faulty.ptx");
    assert!(reports.starts_with("divide.ptx:\nlowest target: sm_50") && reports.contains("\n\nfaulty.ptx:\n"));
}
