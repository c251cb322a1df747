//! Exit statuses, error messages, and what a failure leaves behind.

use crate::Folder;

fn places(errors: &str) -> Vec<&str> {
    errors.lines().map(|line| line.split_once(": error: ").unwrap().0).collect()
}

#[test]
fn every_fault_of_every_file_is_reported_with_its_place() {
    let folder = Folder::new()
        .with("a.s", "s_nop 0\r\n  v_ad_f32 v0, v1, v2\r\n\r\nv_mov_b32 s0, v1\r\n")
        .with("good.s", "s_nop 0")
        .with("stdin", "/* two\nlines */ s_nop 0 0")
        .with("a.hex", "00 00 b0 bf\n00 00 b0\n00 zz\n");
    let errors = folder.errors(1, "asm --cpu gfx1100 --hex a.s good.s absent.s -");
    assert_eq!(places(&errors), ["a.s:2:3", "a.s:4:11", "absent.s", "<stdin>:2:18"]);
    assert!(errors.contains("did you mean `v_add_f32`?"), "{errors}");
    assert_eq!(places(&folder.errors(1, "disasm --cpu gfx1100 --hex a.hex")), ["a.hex:2:1", "a.hex:3:4"]);
}

#[test]
fn what_cannot_be_compiled_is_named_with_its_line() {
    for (cpu, convention) in [("gfx1100", "amdgpu_kernel"), ("sm_80", "ptx_kernel")] {
        let module = format!("define {convention} void @k() {{\n  call void null()\n  ret void\n}}\n");
        let errors = Folder::new().with("k.ll", module).errors(1, &format!("compile --cpu {cpu} k.ll"));
        assert_eq!(
            errors,
            "k.ll:2:13: error: a call through a pointer is not supported; call the function by its name\n"
        );
    }
}

#[test]
fn a_failure_keeps_an_older_file_and_leaves_no_new_one() {
    let folder = Folder::new().with("good.s", "s_nop 0").with("bad", "nonsense").with("old.s", "kept");
    let count = folder.file_count();
    for command in
        ["asm --cpu gfx1100 --hex good.s bad", "compile --cpu gfx1100 bad", "compile --cpu sm_80 bad", "disasm bad"]
    {
        for output in ["old.s", "new.s"] {
            assert!(folder.errors(1, &format!("{command} -o {output}")).starts_with("bad:"), "{command}");
            assert_eq!((folder.read("old.s"), folder.file_count()), (b"kept".to_vec(), count), "{command}");
        }
    }
    assert_eq!(places(&folder.errors(1, "asm --cpu gfx1100 --hex good.s -o absent/out")), ["absent/out"]);
}

#[test]
fn wrong_usage_ends_with_status_two_and_says_what_to_do() {
    let folder = Folder::new();
    for (arguments, advice) in [
        ("", "Usage"),
        ("assemble", "unrecognized subcommand"),
        ("asm --hex -", "name the processor with `--cpu`"),
        ("asm --cpu sm_80 --hex -", "name an AMDGPU processor"),
        ("features gfx11000", "did you mean `gfx1100`?"),
        ("features sm80", "did you mean `sm_80`?"),
        ("features gfx1250 --features +cluster", "did you mean `clusters`?"),
        ("features gfx900 --features +wavefrontsize32", "gfx900 cannot have `wavefrontsize32`"),
        ("asm --cpu gfx1100:xnack+ --hex -", "gfx1100 has no setting for `xnack`"),
        ("features gfx1100 --ptx 8.0", "`--ptx` is for targets such as sm_80"),
        ("features sm_80 --wave64", "`--wave64` is for AMDGPU"),
        ("features sm_80 --ptx 6.0", "sm_80 needs PTX 7.0 or later"),
        ("features sm_80 -mattr=+ptx79", "unknown PTX version `7.9`"),
        ("compile --cpu gfx1100 divide.ll -o k.bin", "`--emit`"),
        ("compile --cpu gfx1100 divide.ll -o k.ptx", "gfx1100 has no PTX"),
        ("compile --cpu sm_80 divide_ptx.ll -o k.hsaco", "write a .ptx file"),
        ("compile --cpu gfx1100 divide.ll --print-after nothing", "no pass is called `nothing`"),
    ] {
        let errors = folder.errors(2, arguments);
        assert!(errors.contains(advice), "{arguments}: {errors}");
    }
}
