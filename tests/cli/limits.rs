//! Input past a limit of `docs/limits.md` is refused, and long input within them is taken, under caps on memory and
//! on CPU time.

use std::fs;
use std::process::Command;

use crate::{Folder, Outcome};

/// 512 MiB of data and a minute, which a build without optimisation stays far below.
const CAPPED: &str = r#"ulimit -d 524288 && ulimit -t 60 && exec "$@""#;

const ASM: &str = "asm --cpu gfx1100 input -o out.hsaco";
const COMPILE: &str = "compile --cpu gfx1100 input -o out.hsaco";
const COMPILE_PTX: &str = "compile --cpu sm_80 input -o out.ptx";
const CHECK_PTX: &str = "check input";
const RUN: &str = "run k.ptx --launch input";
const PTX_HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

fn capped(folder: &Folder, arguments: &str) -> Outcome {
    let mut command = Command::new("sh");
    command.args(["-c", CAPPED, "sh", env!("CARGO_BIN_EXE_opsmith")]);
    folder.run_as(command, arguments)
}

/// Runs each command on its input. It must fail with this in its errors, or else succeed if that is empty.
fn expect(cases: Vec<(&str, Vec<u8>, &str)>) {
    let folder = Folder::new().with("k.ptx", ptx("ret;"));
    let wrong = cases.into_iter().enumerate().filter_map(|(index, (arguments, input, message))| {
        fs::write(folder.0.path().join("input"), input).unwrap();
        let Outcome { status, errors, .. } = capped(&folder, arguments);
        let is_right = status == Some(i32::from(!message.is_empty())) && errors.contains(message);
        (!is_right).then(|| format!("case {index}, `{message}`: {status:?}, {errors:.250}"))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn nested(before: &str, open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{before}{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

fn each(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|this| piece(this, this + 1)).collect()
}

fn kernel(body: &str) -> String {
    format!("define spir_kernel void @k(ptr addrspace(1) %p, i1 %c) {{\n{body}\nret void\n}}\n")
}

fn ptx(body: &str) -> String {
    format!("{PTX_HEADER}.entry k() {{\n.reg .b32 %r;\n{body}\n}}\n")
}

macro_rules! cases {
    ($($arguments:expr, $input:expr => $message:expr;)*) => {
        expect(vec![$(($arguments, $input.into(), $message)),*])
    };
}

#[test]
fn of_the_assembler() {
    let metadata = |yaml: String| format!(".amdgpu_metadata\nx: {yaml}\n.end_amdgpu_metadata");
    cases! {
        ASM, nested(".long ", "(", "1", ")", 100_000) => "nests more than 100 deep";
        ASM, nested(".long ", "-", "1", "", 100_000) => "nests more than 100 deep";
        ASM, ".macro m\nm\n.endm\nm" => "nest more than 200 deep";
        ASM, ".include \"input\"" => "nest more than 64 deep";
        ASM, ".rept 1 << 20\n.rept 1 << 20\ns_nop 0\n.endr\n.endr" => "more than 33554432 lines";
        ASM, ".rept 1000\n.rept 1000\n.rept 1000\n.endr\n.endr\n.endr" => "expands to more than";
        ASM, ".macro m a\nm \\a\\a\n.endm\nm x" => "more than 1048576 bytes";
        ASM, ".rept 1 << 20\nabsent\n.endr" => "unknown instruction";
        ASM, format!(".macro m {}\n.endm", each(1001, |this, _| format!("a{this} "))) => "1000 parameters at most";
        ASM, "a: .fill 1 + b - a\nb:" => "does not settle";
        ASM, ".fill 1 << 40" => "larger than 1 GiB";
        ASM, "s_nop 0\n.p2align 40" => "from 0 to 31";
        ASM, ".bss\n.zero 1 << 33" => "more than 4294967296 bytes";
        ASM, ".file 70000 \"a.c\"" => "from 0 to 65536";
        ASM, metadata(nested("", "[", "", "]", 100)) => "more than 64 deep";
        ASM, metadata(nested("\n  ", "- ", "1", "", 100_000)) => "more than 64 deep";
        ASM, nested("", ".if 1\n", "", ".endif\n", 20_000) => "";
        ASM, format!(".long a0\n{}a20000 = 1", each(20_000, |this, next| format!("a{this} = a{next} + 1\n"))) => "";
        ASM, format!(".long 1{}\na:", " + (a - a)".repeat(20_000)) => "";
    }
}

#[test]
fn of_the_compiler() {
    let load = |ty: &str| kernel(&format!("%v = load volatile {ty}, ptr addrspace(1) %p"));
    let calls = |depth, times| {
        let callers = each(depth, |this, next| {
            format!("define void @f{this}() {{\n{}ret void\n}}\n", format!("call void @f{next}()\n").repeat(times))
        });
        format!("{callers}define void @f{depth}() {{\nfence seq_cst\nret void\n}}\n{}", kernel("call void @f0()"))
    };
    let heads = each(300, |this, next| format!("h{this}:\nfence seq_cst\nbr label %h{next}\n"));
    let tails =
        each(300, |this, next| format!("t{this}:\nfence seq_cst\nbr i1 %c, label %h{}, label %t{next}\n", 299 - this));
    let variable = |space: u8, ty: &str| {
        let used = kernel(&format!("store volatile i8 0, ptr addrspace({space}) @g"));
        format!("@g = addrspace({space}) global {ty}\n{used}")
    };
    let frame = |bytes: u64, space| {
        kernel(&format!(
            "%a = alloca [{bytes} x i8], addrspace({space})\nstore volatile i8 0, ptr addrspace({space}) %a"
        ))
    };
    let by_value = "define spir_kernel void @k(ptr addrspace(4) byref([600000 x i8]) %a) {\nret void\n}";
    let parameters =
        format!("define ptx_kernel void @k(i8 %z{}) {{\nret void\n}}", each(5000, |at, _| format!(", i64 %a{at}")));
    let sized = format!(
        "{}attributes #0 = {{ \"amdgpu-flat-work-group-size\"=\"1,2048\" }}",
        kernel("").replace(") {", ") #0 {")
    );
    let blocks = each(5000, |this, next| format!("b{this}:\nbr label %b{next}\n"));
    cases! {
        COMPILE, load(&nested("", "{", "i8", "}", 100_000)) => "more than 64 deep";
        COMPILE, kernel(&nested("store i32 ", "add (i32 1, i32 ", "1", ")", 100_000)) => "more than 64 deep";
        COMPILE, load("<129 x i8>") => "1 to 128 lanes";
        COMPILE, load("i4097") => "`i4097` is not supported";
        COMPILE, load("[4097 x i8]") => "at most 4096 members";
        COMPILE, kernel(&format!("br label %h0\n{heads}h300:\nbr label %t0\n{tails}t300:")) => "loops nest more than 256 deep";
        COMPILE, calls(300, 1) => "more than 256 calls deep";
        COMPILE, calls(40, 2) => "4194304 instructions";
        COMPILE, variable(1, "{ [300000000 x i8], i8 } { [300000000 x i8] zeroinitializer, i8 1 }") => "more than 256 MiB";
        COMPILE, variable(1, "[2000000000 x i8] zeroinitializer") => "1073741824 bytes of variables";
        COMPILE, variable(3, "[70000 x i8] undef") => "65536 bytes of workgroup memory";
        COMPILE, frame(200_000, 5) => "131072 bytes of private memory";
        COMPILE, by_value => "more than 524288 bytes";
        COMPILE, sized => "1 to 1024 work-items";
        COMPILE_PTX, frame(600_000, 0).replace("spir_", "ptx_") => "512 KiB of local memory";
        COMPILE_PTX, variable(3, "[70000 x i8] undef").replace("spir_", "ptx_") => "48 KiB of static shared memory";
        COMPILE_PTX, parameters => "beyond 32764";
        COMPILE, kernel(&format!("br label %b0\n{blocks}b5000:")) => "";
        COMPILE, kernel("") + &nested("!0 = ", "!{", "", "}", 100_000) => "";
    }
}

#[test]
fn of_ptx_and_launches() {
    let launch = |more: &str| format!(r#"{{"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], {more}}}"#);
    let recursive = format!("{PTX_HEADER}.func f() {{\ncall f;\n}}\n.entry k() {{\ncall f;\n}}");
    cases! {
        CHECK_PTX, ptx(&nested("", "{", "", "}", 100_000)) => "at most 1000 deep";
        CHECK_PTX, ptx(&(nested("mov.b32 %r, ", "(", "1", ")", 100_000) + ";")) => "at most 100 deep";
        CHECK_PTX, format!("{PTX_HEADER}.global .b8 a{};", "[1]".repeat(101)) => "at most 100 dimensions";
        CHECK_PTX, ptx("t: .branchtargets L<2000000000>;") => "too many targets";
        CHECK_PTX, ptx(".reg .b32 %many<2000000000>;") => "";
        RUN, launch(r#""args": [{"type": "u8", "buffer_len": 5000000000}]"#) => "more than 4294967296 bytes";
        RUN, launch(&format!(r#""args": [{{"type": "u8", "value": {}}}]"#, nested("", "[", "", "]", 100_000))) => "recursion limit";
        RUN, launch(r#""dynamic_shared": 4000000000"#) => "the limit is 1048576";
        RUN, r#"{"kernel": "k", "grid": [65536, 65536, 2], "block": [1, 1, 1]}"# => "4294967296 workgroups";
        RUN, r#"{"kernel": "k", "grid": [1, 1, 1], "block": [1025, 1, 1]}"# => "1024 work-items";
    }
    let folder = Folder::new().with("k.ptx", recursive).with("input", launch(r#""dims": 1"#));
    assert!(capped(&folder, RUN).errors.contains("10000"));
}

#[test]
fn of_files() {
    let bundle = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &5000_u64.to_le_bytes(), &[0; 200_000]].concat();
    let compressed = [&b"CCOB\x03\0\0\0"[..], &32_u64.to_le_bytes(), &(5_u64 << 30).to_le_bytes(), &[0; 8]].concat();
    cases! {
        "disasm input", bundle => "the limit is 4096";
        "disasm input", compressed => "the limit is 4294967296";
    }
    // A file with holes takes no room.
    let folder = Folder::new();
    fs::File::create(folder.0.path().join("input")).unwrap().set_len(3 << 30).unwrap();
    for (arguments, message) in [(COMPILE, "256 MiB"), (CHECK_PTX, "2 GiB"), ("run input --launch input", "2 GiB")] {
        let Outcome { status, errors, .. } = capped(&folder, arguments);
        assert!(status == Some(1) && errors.contains(message), "{arguments}: {errors}");
    }
}
