//! `asm` and `disasm` on whole files.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::Folder;

fn folder() -> Folder {
    let (kernels, helpers) = (include_str!("../sources/kernels.s"), include_str!("../sources/helpers.inc"));
    Folder::new().with("kernels.s", kernels).with("helpers.inc", helpers)
}

#[test]
fn the_flags_of_llvm_mc_work() {
    let folder = folder().with("stdin", "v_cndmask_b32 v[N], 0, v1, vcc");
    folder.output("asm -triple amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj -I . kernels.s -o theirs");
    folder.output("asm kernels.s -o ours.o");
    assert_eq!(folder.read("theirs"), folder.read("ours.o"));
    let shown = folder
        .output("asm -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 --defsym N=2 -show-encoding");
    assert!(
        shown.contains("v_cndmask_b32_e32 v2, 0, v1, vcc") && shown.contains("; encoding: [0x80,0x02,0x04,0x02]"),
        "{shown}"
    );
}

#[test]
fn sources_and_objects_link_and_come_back_as_source() {
    let folder = folder().with("more.s", ".amdhsa_code_object_version 5\n.data\n.quad fill");
    assert!(folder.errors(1, "asm --cpu gfx1100 more.s -o all.hsaco").contains("undefined symbol `fill`"));
    folder.output("asm kernels.s -o kernels.o");
    folder.output("asm --cpu gfx1100 kernels.o more.s -o all.hsaco");
    let before = folder.output("disasm --descriptors --metadata all.hsaco");
    folder.output("disasm --source all.hsaco -o all.s");
    folder.output("asm all.s -o all.hsaco");
    assert_eq!(folder.output("disasm --descriptors --metadata all.hsaco"), before);
}

#[test]
fn a_fault_in_an_included_file_shows_the_way_there() {
    let folder =
        Folder::new().with("a.s", "\n.include \"b.s\"").with("b.s", ".err").with("loop.s", ".include \"loop.s\"");
    let expected = "b.s:1:1: error: the source asks for an error\na.s:2:1: note: in the file included here\n";
    assert_eq!(folder.errors(1, "asm --cpu gfx1100 a.s -o a.o"), expected);
    assert!(folder.errors(1, "asm --cpu gfx1100 loop.s -o a.o").contains("includes nest more than 64 deep"));
}

#[test]
fn a_reader_that_leaves_early_ends_the_listing_quietly() {
    let folder = Folder::new().with("long.s", ".fill 50000, 4, 0xbf800000");
    folder.output("asm --cpu gfx1100 long.s -o long.o");
    let mut command = Command::new(env!("CARGO_BIN_EXE_opsmith"));
    command.args(["disasm", "long.o"]).current_dir(&folder.0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}
