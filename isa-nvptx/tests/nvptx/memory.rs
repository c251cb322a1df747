//! Accesses, atomics and control flow.

use crate::{compile, instructions, kernel, mnemonics};

fn accesses(target: &str, attributes: &str, body: &str) -> Vec<String> {
    mnemonics(
        target,
        &kernel("ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(4) %c, i32 %v", attributes, body),
    )
}

#[test]
fn conditional_subtraction_is_a_compare_and_swap_loop() {
    for op in ["usub_cond", "usub_sat"] {
        let words = accesses("sm_80", "", &format!("%r = atomicrmw {op} ptr addrspace(3) %s, i32 %v monotonic"));
        let (load, swap) = ("ld.relaxed.sys.shared.b32", "atom.relaxed.sys.shared.cas.b32");
        let step = ["sub.s32", "setp.ge.u32", "selp.b32", swap, "setp.eq.b32", "mov.b32", "bra"];
        assert_eq!(words, [&[load, "mov.b32"][..], &step].concat());
    }
}

#[test]
fn orderings_follow_the_memory_model_or_use_barriers() {
    let update = r#"%r = atomicrmw add ptr addrspace(1) %g, i32 %v syncscope("device") seq_cst"#;
    assert_eq!(accesses("sm_80", "", update), ["fence.sc.gpu", "atom.acq_rel.gpu.global.add.u32"]);
    assert_eq!(accesses("sm_60", "", update), ["membar.gl", "atom.gpu.global.add.u32", "membar.gl"]);
    let pass_on = "%r = load atomic i32, ptr addrspace(1) %g acquire, align 4; \
                   store atomic i32 %r, ptr addrspace(3) %s syncscope(\"block\") release, align 4";
    assert_eq!(accesses("sm_80", "", pass_on), ["ld.acquire.sys.global.b32", "st.release.cta.shared.b32"]);
    let fenced = ["ld.volatile.global.b32", "membar.sys", "membar.cta", "st.volatile.shared.b32"];
    assert_eq!(accesses("sm_50", "", pass_on), fenced);
}

#[test]
fn a_float_is_added_in_one_step_if_the_target_can() {
    let add =
        |target, ty| accesses(target, "", &format!("%r = atomicrmw fadd ptr addrspace(1) %g, {ty} 1.0 monotonic"));
    assert_eq!(add("sm_80", "float"), ["atom.relaxed.sys.global.add.f32"]);
    assert!(add("sm_50", "double").iter().any(|word| word.contains(".cas.")));
}

#[test]
fn an_access_is_no_wider_than_its_alignment() {
    let load = |ty, align| {
        let body = format!("%r = load {ty}, ptr addrspace(4) %c, align {align}; store {ty} %r, ptr addrspace(1) %g");
        accesses("sm_80", "", &body).into_iter().filter(|word| word.starts_with("ld")).collect::<Vec<_>>()
    };
    assert_eq!(load("<4 x float>", 16), ["ld.global.nc.v4.b32"]);
    assert_eq!(load("<4 x float>", 8), ["ld.global.nc.v2.b32"; 2]);
    assert_eq!(load("float", 1), ["ld.global.nc.b8"; 4]);
}

#[test]
fn constant_memory_cannot_be_written() {
    let error = compile("sm_80", &kernel("ptr addrspace(4) %c", "", "store i32 1, ptr addrspace(4) %c")).unwrap_err();
    assert_eq!(error, "2:1: error: `store` cannot write to constant memory");
}

#[test]
fn phis_that_feed_each_other_change_at_once() {
    let body = "entry:; br label %loop; loop:; %a = phi i32 [1, %entry], [%b, %loop]; \
                %b = phi i32 [2, %entry], [%a, %loop]; %go = load volatile i32, ptr %p; \
                %again = icmp ne i32 %go, %a; br i1 %again, label %loop, label %end; end:";
    let ptx = compile("sm_80", &kernel("ptr %p", "", body)).unwrap();
    let copies: Vec<_> = instructions(&ptx).filter_map(|line| line.strip_prefix("mov.b32 ")).collect();
    assert_eq!(copies, ["%r0, 1", "%r1, 2", "%r3, %r1", "%r4, %r0", "%r0, %r3", "%r1, %r4"]);
}

#[test]
fn a_loop_ends_in_one_branch_and_keeps_what_is_read_after_it() {
    let body = "entry:; br label %loop; loop:; %i = phi i32 [0, %entry], [%next, %loop]; %next = add i32 %i, 1; \
                %again = icmp ult i32 %next, %n; br i1 %again, label %loop, label %end, !llvm.loop !1; end:; \
                store i32 %i, ptr addrspace(1) %p";
    let rolled = "!1 = distinct !{!1, !2}\n!2 = !{!\"llvm.loop.unroll.disable\"}";
    let ptx = compile("sm_80", &(kernel("ptr addrspace(1) %p, i32 %n", "", body) + rolled)).unwrap();
    let expected = "$block1:\n\t.pragma \"nounroll\";\n\tmov.b32 %r0, %r1;\n\tadd.s32 %r3, %r0, 1;\n\
                    \tsetp.lt.u32 %p0, %r3, %r2;\n\tmov.b32 %r1, %r3;\n\t@%p0 bra $block1;\n\
                    $block3:\n\tst.global.b32 [%rd0], %r0;";
    assert!(ptx.contains(expected), "{ptx}");
}
