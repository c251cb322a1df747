//! `opsmith run`.

use crate::Folder;

const LAUNCH: &str = include_str!("../../examples/matmul.json");

fn compiled() -> Folder {
    let folder = Folder::new().with("k.ll", include_str!("../../examples/matmul.ll")).with("k.json", LAUNCH);
    folder.output("compile --cpu gfx1100 k.ll -o k.hsaco");
    folder
}

#[test]
fn it_prints_the_buffers_however_the_launch_was_saved() {
    let folder = compiled().with("saved.json", format!("\u{feff}{}", LAUNCH.replace('\n', "\r\n\t")));
    let printed = folder.output("run k.hsaco --launch k.json");
    assert!(printed.starts_with(r#"{"args":[[192.0,384.0,192.0,"#) && printed.ends_with("4.0],null]}\n"));
    assert_eq!(folder.output("run k.hsaco --launch saved.json --threads 3"), printed);
}

#[test]
fn a_trace_goes_to_standard_error() {
    let traced =
        compiled().with("k.json", LAUNCH.replace("[1, 64, 1]", "[1, 1, 1]")).run("run k.hsaco --launch k.json --trace");
    assert!(traced.out.starts_with(r#"{"args":[[192.0,"#));
    assert!(
        traced.errors.starts_with("(0, 0, 0) wave 0 lanes 0xffffffff 0x") && traced.errors.ends_with("`s_endpgm`\n")
    );
}

#[test]
fn a_fault_names_its_file_and_prints_no_results() {
    let folder = compiled();
    for (old, new, message) in [
        ("\"matmul\"", "\"matmull\"", "k.hsaco: error: there is no kernel `matmull`; did you mean `matmul`?"),
        ("\"grid\"", "\"gird\"", "k.json: error: unknown field `gird`"),
        ("[1.5]", "[true]", "k.json: error: argument 1: true is no f32"),
        ("\"i32\"", "\"i64\"", "k.json: error: argument 3 has 8 bytes, and the kernel takes 4"),
        ("4096}", "999999999999}", "k.json: error: argument 0: the buffers take more than"),
        ("4096}", "4000}", "k.hsaco: error: kernel `matmul`, workgroup (0, 62, 0), wave 1, lane 0, at 0x"),
    ] {
        let folder = Folder::new().with("k.hsaco", folder.read("k.hsaco")).with("k.json", LAUNCH.replace(old, new));
        let errors = folder.errors(1, "run k.hsaco --launch k.json");
        assert!(errors.starts_with(message), "{errors}");
    }
    assert!(folder.errors(1, "run k.hsaco --launch k.json --step-limit 50").contains("past the limit of 50 steps"));
}
