//! Input past a limit of `docs/limits.md` is refused, and long input within them is taken, under caps on memory and
//! on CPU time.

use std::fs;
use std::process::Command;

use crate::{Folder, Outcome};

const ASM: &str = "asm --cpu gfx1100 input -o out.hsaco";
const COMPILE: &str = "compile --cpu gfx1100 input -o out.hsaco";
const COMPILE_PTX: &str = "compile --cpu sm_80 input -o out.ptx";
const CHECK_PTX: &str = "check input";
const RUN: &str = "run k.ptx --launch input";
const RUN_KERNEL: &str = "run input --launch k.json";
const PTX_HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

/// With 512 MiB of data and a minute, which a build without optimisation stays far below.
fn capped(folder: &Folder, arguments: &str) -> Outcome {
    capped_at(512, folder, arguments)
}

fn capped_at(mebibytes: u32, folder: &Folder, arguments: &str) -> Outcome {
    let (mut command, script) =
        (Command::new("sh"), format!(r#"ulimit -d {} && ulimit -t 60 && exec "$@""#, mebibytes << 10));
    command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_opsmith")]);
    folder.run_as(command, arguments)
}

/// Runs each command on its input. It must fail with this in its errors, or else succeed if that is empty.
fn expect(cases: Vec<(&str, Vec<u8>, &str)>) {
    let launch = r#"{"kernel": "k", "grid": [1, 1, 1], "block": [1024, 1, 1]}"#;
    let folder = Folder::new().with("k.ptx", ptx("ret;")).with("k.json", launch);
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

/// The relocatable object of a source.
fn object(source: &str) -> Vec<u8> {
    let folder = Folder::new().with("k.s", source);
    folder.output("asm --cpu gfx1100 k.s -o k.o");
    folder.read("k.o")
}

macro_rules! cases {
    ($($arguments:expr, $input:expr => $message:expr;)*) => {
        expect(vec![$(($arguments, $input.into(), $message)),*])
    };
}

#[test]
fn of_the_assembler() {
    let metadata = |yaml: String| format!(".amdgpu_metadata\nx: {yaml}\n.end_amdgpu_metadata");
    // The padding of each branch brings the one before to 63 words.
    let branches =
        ".rept 20\ns_cbranch_scc0 62\n.rept 39\ns_nop 0\n.endr\n.endr\ns_cbranch_scc0 63\n.rept 64\ns_nop 0\n.endr";
    cases! {
        ASM, nested(".long ", "(", "1", ")", 100_000) => "nests more than 100 deep";
        ASM, nested(".long ", "-", "1", "", 100_000) => "nests more than 100 deep";
        ASM, ".macro m\nm\n.endm\nm" => "nest more than 200 deep";
        ASM, ".include \"input\"" => "nest more than 64 deep";
        ASM, ".rept 1 << 20\n.rept 1 << 20\ns_nop 0\n.endr\n.endr" => "more than 33554432 lines";
        ASM, ".rept 1000\n.rept 1000\n.rept 1000\n.endr\n.endr\n.endr" => "expands to more than";
        ASM, format!(".rept 1 << 20\ns_nop 0{}\n.endr", " + 0".repeat(1000)) => "more than 2 GiB of text";
        ASM, format!(".macro m a={}\n.endm\n.rept 1 << 20\nm\n.endr", "x".repeat(100_000)) => "more than 2 GiB of text";
        ASM, ".macro m a\nm \\a\\a\n.endm\nm x" => "more than 1048576 bytes";
        ASM, ".rept 1 << 20\nabsent\n.endr" => "unknown instruction";
        ASM, format!(".macro m {}\n.endm", each(1001, |this, _| format!("a{this} "))) => "1000 parameters at most";
        ASM, "a: .fill 1 + b - a\nb:" => "does not settle";
        ASM, ".fill 1 << 40" => "larger than 1 GiB";
        ASM, "s_nop 0\n.p2align 40" => "from 0 to 31";
        ASM, ".amdgpu_lds a, 4, 1 << 31" => "from 0 to 1073741824";
        ASM, ".rept 17\n.ignored_bits VOP3_WORDS, 1 << \\+\n.endr" => "16 such rules at most";
        "asm --cpu gfx1010 input -o out.o", branches => "do not settle in 16 passes";
        ASM, ".bss\n.zero 1 << 33" => "more than 4294967296 bytes";
        ASM, ".file 70000 \"a.c\"" => "from 0 to 65536";
        ASM, metadata(nested("", "[", "", "]", 100)) => "more than 64 deep";
        ASM, metadata(nested("\n  ", "- ", "1", "", 100_000)) => "more than 64 deep";
        ASM, nested("", ".if 1\n", "", ".endif\n", 20_000) => "";
        ASM, format!(".long a0\n{}a20000 = 1", each(20_000, |this, next| format!("a{this} = a{next} + 1\n"))) => "";
        ASM, format!(".long 1{}\na:", " + (a - a)".repeat(20_000)) => "";
        ASM, format!(".if 0\n{} ;\n.endif", r"\'".repeat(200_000)) => "";
        ASM, ".rept 3000\n.file \\+ \"same.c\"\n.endr" => "";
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
    let parameters = |count| {
        format!("define ptx_kernel void @k(i8 %z{}) {{\nret void\n}}", each(count, |at, _| format!(", i64 %a{at}")))
    };
    let shared = |bytes: u32| variable(3, &format!("[{bytes} x i8] undef")).replace("spir_", "ptx_");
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
        COMPILE, frame(2_000_000_000, 5) => "more than 1 GiB";
        COMPILE, by_value => "more than 524288 bytes";
        COMPILE, sized => "1 to 1024 work-items";
        COMPILE_PTX, frame(600_000, 0).replace("spir_", "ptx_") => "512 KiB of local memory";
        COMPILE_PTX, shared(70_000) => "48 KiB of static shared memory";
        "compile --cpu sm_120a input", shared(99 * 1024 + 1) => "99 KiB of static shared memory";
        "compile --cpu sm_90a input", shared(227 * 1024 + 1) => "too much for any target";
        "compile --cpu sm_60 input", parameters(600) => "over 4352 bytes";
        COMPILE_PTX, parameters(5000) => "beyond 32764";
        COMPILE, kernel(&format!("br label %b0\n{blocks}b5000:")) => "";
        COMPILE, kernel("") + &nested("!0 = ", "!{", "", "}", 100_000) => "";
    }
}

#[test]
fn of_ptx_and_launches() {
    let launch = |more: &str| format!(r#"{{"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], {more}}}"#);
    let recursive = format!("{PTX_HEADER}.func f() {{\ncall f;\n}}\n.entry k() {{\ncall f;\n}}");
    let moves = each(33_000, |at, _| format!("mov.b64 %x{at}.x, 0;\n"));
    let many_arguments = "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1
        .amdhsa_kernarg_size 1 << 31\n.end_amdhsa_kernel";
    cases! {
        CHECK_PTX, ptx(&nested("", "{", "", "}", 100_000)) => "at most 1000 deep";
        CHECK_PTX, ptx(&(nested("mov.b32 %r, ", "(", "1", ")", 100_000) + ";")) => "at most 100 deep";
        CHECK_PTX, format!("{PTX_HEADER}.global .b8 a{};", "[1]".repeat(101)) => "at most 100 dimensions";
        CHECK_PTX, ptx("t: .branchtargets L<2000000000>;") => "too many targets";
        CHECK_PTX, ptx(&format!("mov.b32 %r, {{{}%r}};", "%r, ".repeat(9000))) => "at most 8192 operands";
        CHECK_PTX, format!("{PTX_HEADER}.const .b8 c[65537];") => "holds 65536";
        CHECK_PTX, ptx(".reg .b32 %many<2000000000>;") => "";
        RUN, launch(r#""args": [{"type": "u8", "buffer_len": 5000000000}]"#) => "more than 4294967296 bytes";
        RUN, launch(&format!(r#""args": [{{"type": "u8", "value": {}}}]"#, nested("", "[", "", "]", 100_000))) => "recursion limit";
        RUN, launch(r#""dynamic_shared": 4000000000"#) => "the limit is 1048576";
        RUN, r#"{"kernel": "k", "grid": [65536, 65536, 2], "block": [1, 1, 1]}"# => "4294967296 workgroups";
        RUN, r#"{"kernel": "k", "grid": [1, 1, 1], "block": [1025, 1, 1]}"# => "1024 work-items";
        RUN, launch(&format!(r#""args": [{}]"#, [r#"{"type": "u8", "buffer_len": 1}"#; 2001].join(","))) => "2000 buffers";
        RUN_KERNEL, ptx(".local .b8 l[600000];\nld.local.b32 %r, [l];") => "the limit is 524288";
        RUN_KERNEL, ptx("ld.global.b32 %r, [g];").replace(".entry", ".global .b8 g[2000000000];\n.entry") => "more than 1073741824 bytes";
        RUN_KERNEL, ptx(&format!(".reg .v2 .b64 %x<33000>;\n{moves}")) => "131072 words of registers";
        RUN_KERNEL, object(many_arguments) => "at most 1048576";
    }
    let folder = Folder::new().with("k.ptx", recursive).with("input", launch(r#""dims": 1"#));
    assert!(capped(&folder, RUN).errors.contains("10000"));
}

#[test]
fn of_binaries() {
    let numbers = |numbers: &[u64]| Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
    let bundle = |start: &[u64], rest: &[u8]| [b"__CLANG_OFFLOAD_BUNDLE__", &numbers(start)[..], rest].concat();
    // A frame of zstd with one block, which holds its data as it is.
    let compressed = |claimed: u64, data: &[u8]| {
        let packed = [b"\x28\xb5\x2f\xfd\0\x38", &(data.len() << 3 | 1).to_le_bytes()[..3], data].concat();
        [b"CCOB\x03\0\x01\0", &numbers(&[32 + packed.len() as u64, claimed, 0])[..], &packed].concat()
    };
    let large_entry = bundle(&[1, 88, 3 << 30, 32], b"hipv4-amdgcn-amd-amdhsa--gfx1100\x7fELF");
    let mut joined_names = object(".rept 2000\nname\\+:\n.endr");
    for at in 0..joined_names.len() {
        if joined_names[at..].starts_with(b"\0name") {
            joined_names[at] = b'_';
        }
    }
    let deep_note = ".section .note\n.long 7, 100000, 32\n.asciz \"AMDGPU\\0\"\n.fill 100000, 1, 0x91";
    let underscores = format!(".globl .L{0}1\n.L{0}1:\n.rept 5000\ns_branch 0\n.endr", "_".repeat(100_000));
    cases! {
        "disasm input", bundle(&[5000], &[0; 200_000]) => "the limit is 4096";
        "disasm input", bundle(&[1, 0, 0, 1025], &[0; 2000]) => "the limit is 1024";
        "disasm input", compressed(5 << 30, b"") => "the limit is 4294967296";
        "disasm input", compressed(88 + (3 << 30), &large_entry) => "over 2147483648 bytes";
        "disasm input", joined_names => "the names overlap too much";
        "disasm --metadata input", object(deep_note) => "depth limit";
        "disasm --source input", object(&underscores) => "";
    }
    // Each parameter is a pair of the one before.
    let pairs = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|last| format!("S0_IS{last}_S{last}_E"));
    let name = format!("_Z1f1a1bIS_S_E{}", pairs.collect::<String>());
    let folder = Folder::new().with("k.o", object(&format!("{name}: s_nop 0")));
    assert!(capped(&folder, "disasm -C k.o").out.contains(&name));
}

#[test]
fn of_files() {
    let folder = Folder::new().with("input", " ".repeat(200)).with("k.o", "\x7fELF").with("k.s", ".incbin \"input\"");
    // A file with holes takes no room.
    for name in ["input", "k.o"] {
        fs::File::options().write(true).open(folder.0.path().join(name)).unwrap().set_len(3 << 30).unwrap();
    }
    for (mebibytes, arguments, message) in [
        (512, COMPILE, "256 MiB"),
        (512, CHECK_PTX, "2 GiB"),
        (512, "run input --launch input", "2 GiB"),
        (512, "asm k.o -o out.hsaco", "2 GiB"),
        (512, "asm --cpu gfx1100 k.s", "larger than 1 GiB"),
        (512, ASM, "out of memory"),
        (3072, "asm --cpu gfx1100 /dev/zero", "1 GiB at most"),
    ] {
        let Outcome { status, errors, .. } = capped_at(mebibytes, &folder, arguments);
        assert!(status == Some(1) && errors.contains(message), "{arguments}: {errors}");
    }
}
