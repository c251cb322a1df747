//! Intrinsics, inline assembly, and what else a module can hold beside plain code.

use crate::{FLUSHING, compile, kernel, mnemonics};

const PARAMETERS: &str = "ptr addrspace(1) %g, ptr addrspace(3) %s, i32 %i, float %f, double %d, i1 %c, <2 x half> %h";

#[test]
fn the_words_of_a_name_become_modifiers() {
    let halves = |count| vec!["<2 x half> %h"; count].join(", ");
    let mma = format!("mma.m16n8k16.row.col.f32.f32({}, float %f, float 0.0, float %f, float %f)", halves(6));
    let half_mma = format!("mma.m16n8k8.row.col.f16.f16({})", halves(5));
    for (result, call, expected) in [
        ("float", "fma.rz.f(float %f, float %f, float %f)", "fma.rz.f32"),
        ("float", "add.rp.ftz.f(float %f, float %f)", "add.rp.ftz.f32"),
        ("double", "sqrt.rm.d(double %d)", "sqrt.rm.f64"),
        ("float", "ex2.approx.ftz.f32(float %f)", "ex2.approx.ftz.f32"),
        ("i64", "d2ull.rp(double %d)", "cvt.rpi.u64.f64"),
        ("float", "i2f.rz(i32 %i)", "cvt.rz.f32.s32"),
        ("i32", "idp4a.u.s(i32 %i, i32 %i, i32 1)", "dp4a.u32.s32"),
        ("i32", "prmt.rc8(i32 %i, i32 %i, i32 1)", "prmt.b32.rc8"),
        ("float", "shfl.sync.bfly.f32(i32 -1, float %f, i32 1, i32 31)", "shfl.sync.bfly.b32"),
        ("{i32, i1}", "shfl.sync.up.i32p(i32 -1, i32 %i, i32 1, i32 0)", "shfl.sync.up.b32"),
        ("i32", "vote.ballot.sync(i32 -1, i1 %c)", "vote.sync.ballot.b32"),
        ("i1", "vote.any.sync(i32 -1, i1 %c)", "vote.sync.any.pred"),
        ("{i32, i1}", "match.all.sync.i32p(i32 -1, i32 %i)", "match.all.sync.b32"),
        ("i32", "redux.sync.umax(i32 %i, i32 -1)", "redux.sync.max.u32"),
        ("i32", "redux.sync.max(i32 %i, i32 -1)", "redux.sync.max.s32"),
        ("i32", "barrier0.popc(i32 %i)", "bar.red.popc.u32"),
        ("i16", "f2h.rn.ftz(float %f)", "cvt.rn.ftz.f16.f32"),
        ("bfloat", "f2bf16.rz.relu(float %f)", "cvt.rz.relu.bf16.f32"),
        (
            "i64",
            "mbarrier.arrive.drop.noComplete.shared(ptr addrspace(3) %s, i32 %i)",
            "mbarrier.arrive_drop.noComplete.shared.b64",
        ),
        ("void", "prefetch.global.L2(ptr addrspace(1) %g)", "prefetch.global.L2"),
        (
            "{i32, i32}",
            "mma.m8n8k32.row.col.u4.s4(i32 %i, i32 %i, i32 0, i32 0)",
            "mma.sync.aligned.m8n8k32.row.col.s32.u4.s4.s32",
        ),
        (
            "{i32, i32}",
            "mma.m8n8k16.row.col.s8(i32 %i, i32 %i, i32 0, i32 0)",
            "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32",
        ),
        ("void", "membar.gl()", "membar.gl"),
        (
            "void",
            "cp.async.cg.shared.global.16.s(ptr addrspace(3) %s, ptr addrspace(1) %g, i32 %i)",
            "cp.async.cg.shared.global",
        ),
        ("void", "cp.async.wait.group(i32 1)", "cp.async.wait_group"),
        (
            "i32",
            "ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %s)",
            "ldmatrix.sync.aligned.m8n8.x1.shared.b16",
        ),
        (
            "{i32, i32}",
            "ldmatrix.sync.aligned.m8n8.x2.trans.b16(ptr addrspace(3) %s)",
            "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16",
        ),
        ("{float, float, float, float}", &mma, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"),
        ("{<2 x half>, <2 x half>}", &half_mma, "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16"),
        (
            "{i32, i32}",
            "mma.m8n8k16.row.col.satfinite.s8.u8(i32 %i, i32 %i, i32 0, i32 0)",
            "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32",
        ),
    ] {
        let words = mnemonics("sm_80", &kernel(PARAMETERS, FLUSHING, &format!("call {result} @llvm.nvvm.{call}")));
        assert_eq!(words.last().unwrap(), expected);
    }
}

#[test]
fn an_intrinsic_that_does_not_exist_here_is_refused() {
    for (target, call) in [("sm_75", "redux.sync.add"), ("sm_80", "redux.sync.rn"), ("sm_80", "shfl.sync.up.i32")] {
        let error = compile(target, &kernel(PARAMETERS, "", &format!("call i32 @llvm.nvvm.{call}(i32 %i, i32 -1)")));
        assert_eq!(error.unwrap_err(), format!("2:1: error: `llvm.nvvm.{call}` is not supported for {target}"));
    }
}

fn with_assembly(target: &str, call: &str) -> Result<String, String> {
    let source = kernel(PARAMETERS, "", &format!("store i32 0, ptr addrspace(1) %g; {call}"));
    opsmith_nvptx::compile(source.as_bytes(), &opsmith_nvptx::target(target, None).unwrap())
        .map_err(|it| it[0].to_string())
}

#[test]
fn inline_assembly_gets_its_operands_and_is_checked() {
    let call = r#"call {i32, float} asm sideeffect "add.s32 $0, $2, $4;\0Amov.f32 $1, $3;", "=r,=f,0,f,n"(i32 %i, float %f, i32 -7)"#;
    let ptx = with_assembly("sm_80", call).unwrap();
    assert!(
        ptx.contains("mov.b32 %r2, %r0;\n\t// inline assembly\n\tadd.s32 %r2, %r2, -7;\nmov.f32 %r3, %r1;\n"),
        "{ptx}"
    );
    let later = r#"call i32 asm sideeffect "bmsk.wrap.b32 $0, 1, 2;", "=r"()"#;
    assert!(with_assembly("sm_80", later).unwrap().starts_with(".version 7.6\n"));
    assert!(with_assembly("sm_60", later).unwrap_err().starts_with("3:1: error: in inline assembly: "));
    let narrow = with_assembly("sm_80", r#"call void asm "", "h"(i32 %i)"#);
    assert_eq!(narrow.unwrap_err(), "3:1: error: the constraint `h` cannot hold `i32`");
}

#[test]
fn variables_are_declared_after_those_that_they_point_to() {
    let variables =
        "@list = addrspace(1) global [2 x ptr] [ptr addrspacecast (ptr addrspace(4) @text to ptr), ptr null]
        @text = private addrspace(4) constant [3 x i8] c\"hi\\00\"\n@unused = internal global i32 1\n";
    let ptx = compile("sm_80", &(variables.to_owned() + &kernel("", "", ""))).unwrap();
    let declarations =
        ".const .align 1 .b8 text[3] = {104, 105};\n\n.visible .global .align 8 .u64 list[2] = {generic(text)};";
    assert!(ptx.contains(declarations) && !ptx.contains("unused"), "{ptx}");
}

#[test]
fn an_argument_that_is_only_read_is_not_copied() {
    let read = "%at = getelementptr i32, ptr %a, i32 %i; %x = load i32, ptr %at; store i32 %x, ptr %out";
    let ptx = |body: &str| {
        compile(
            "sm_80",
            &format!("@g = global i8 0\n{}", kernel("ptr byval([99 x i32]) %a, i32 %i, ptr %out", "", body)),
        )
        .unwrap()
    };
    assert!(ptx(read).contains(".param .align 4 .b8 $param0[396]") && !ptx(read).contains(".local"));
    assert!(ptx(&format!("store i32 1, ptr %a; {read}")).contains(".local .align 4 .b8 $frame[396]"));
}

#[test]
fn printing_calls_the_driver() {
    let source = "@format = private constant [2 x i8] c\"x\\00\"\ndeclare i32 @vprintf(ptr, ptr)\n".to_owned();
    let source = source + &kernel("", "", "call i32 @vprintf(ptr @format, ptr null)");
    let ptx = opsmith_nvptx::compile(source.as_bytes(), &opsmith_nvptx::target("sm_80", None).unwrap()).unwrap();
    assert!(ptx.contains("call ($result), vprintf, ($argument0, $argument1);"), "{ptx}");
    assert_eq!(opsmith_nvptx::check(ptx.as_bytes(), None), Ok(()));
}
