//! `check` and `asm --insert-waits` on AMDGPU code.

use crate::Folder;

const MANUAL: &str = include_str!("../../docs/checking.md");
const KERNEL: &str = include_str!("../../examples/unordered.s");

fn folder() -> Folder {
    Folder::new().with("unordered.s", KERNEL)
}

#[test]
fn the_manual_shows_what_check_prints() {
    let errors = folder().errors(1, "check unordered.s").replace("unordered.s", "examples/unordered.s");
    assert!(MANUAL.contains(&format!("check examples/unordered.s\n{errors}")), "{errors}");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let windows = folder().with("unordered.s", format!("\u{feff}{}", KERNEL.replace('\n', "\r\n")));
    assert_eq!(windows.errors(1, "check unordered.s"), folder().errors(1, "check unordered.s"));
}

#[test]
fn an_object_fails_until_its_waits_are_put_in() {
    let folder = folder();
    for file in ["k.hsaco", "k.o", "k.s"] {
        folder.output(&format!("asm unordered.s -o {file}"));
        assert_eq!(folder.errors(1, &format!("check {file}")).matches(": error: ").count(), 3, "{file}");
        folder.output(&format!("asm --insert-waits unordered.s -o {file}"));
        assert_eq!(folder.output(&format!("check --hints {file}")), "");
    }
    assert!(folder.errors(1, "check --cpu gfx1100 k.o").contains("it holds no code for gfx1100"));
}

#[test]
fn an_object_is_found_in_an_archive() {
    let folder = folder();
    folder.output("asm unordered.s -o k.o");
    let object = folder.read("k.o");
    let head = format!("!<arch>\n{:<48}{:<10}`\n", "k.o/", object.len());
    let folder = folder.with("k.a", [head.as_bytes(), &object].concat());
    assert_eq!(folder.errors(1, "check k.a").matches(": error: ").count(), 3);
    assert!(folder.output("stats k.a").contains(" in 0.gfx942"));
}

#[test]
fn hex_shows_what_is_put_in() {
    let folder = Folder::new().with("stdin", "ds_load_b32 v1, v0\nv_mov_b32 v2, v1\n");
    assert_eq!(
        folder.output("asm --cpu gfx1100 --hex --insert-waits -"),
        "00 00 d8 d8 00 00 00 01\n07 fc 89 bf\n01 03 04 7e\n"
    );
}

#[test]
fn json_has_every_finding_and_every_fault() {
    let outcome = folder().with("bad.s", "v_nonsense\n").run("check --json --cpu gfx942 unordered.s bad.s");
    let entries: serde_json::Value = serde_json::from_str(&outcome.out).unwrap();
    let kinds: Vec<_> = entries.as_array().unwrap().iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(
        (outcome.status, &kinds[..]),
        (Some(1), &["missing-wait", "trans-forwarding", "missing-wait", "input"][..])
    );
    let first = &entries[0];
    assert!(first.as_object().unwrap().keys().eq(entries[3].as_object().unwrap().keys()));
    assert_eq!(
        (&first["line"], &first["cause"]["line"], &first["path"][0]["line"]),
        (&12.into(), &14.into(), &17.into())
    );
    assert_eq!((&first["register"], &first["cure"][0]), (&"v2".into(), &"s_waitcnt vmcnt(0)".into()));
}

#[test]
fn hints_do_not_fail() {
    let outcome = Folder::new().with("stdin", "s_waitcnt vmcnt(0)\n").run("check --hints --cpu gfx1100 -");
    assert_eq!(outcome.status, Some(0));
    assert!(outcome.errors.starts_with("<stdin>:1:1: hint: no register needs this wait"), "{outcome:?}");
}
