//! The bugs that a run finds.

use opsmith::emulator::{Cause, Fault};

use super::{run, run_on};

fn fault(outside: &str, code: &str) -> Box<Fault> {
    let mut data = [0; 64];
    let fault = run_on(&mut data, 64, outside, &format!("st.b32 [%own], 1;{code}")).expect_err(code);
    assert_eq!(data, [0; 64], "a failed run leaves the buffers alone");
    fault
}

#[test]
fn a_fault_names_its_place() {
    assert_eq!(
        fault("", "\nst.global.b32 [%own+8], 0;").to_string(),
        "kernel `k`, workgroup (0, 0, 0), wave 1, lane 30, at line 9 `st.global.b32 [%own+8], 0`: \
        it stores 4 bytes at offset 256 of argument 0, which has 256 bytes"
    );
}

#[test]
fn each_misuse_has_its_message() {
    let outside = ".shared .align 16 .b32 s[4]; .const .b32 c = 1; .global .b32 g, h; .extern .func missing();
        .func forever() { call forever; } .func hungry() { .local .b8 x[9000]; st.b8 [x], 0; call hungry; }";
    let cases = [
        ("ld.global.b32 %r0, [%own+-4];", "at offset -4 of argument 0"),
        ("ld.global.b8 %r0, [%rd0];", "is outside every buffer"),
        ("ld.global.b64 %rd0, [%own];", "the address 0x1000000004 is not a multiple of 8"),
        ("st.v4.b8 [%own+2], {%t, %t, %t, %t};", "not a multiple of 4"),
        ("st.shared.b32 [s+16], 0;", "offset 16 of the workgroup's memory"),
        (".local .b32 l; ld.local.b32 %r0, [l+4];", "offset 4 of the work-item's own memory"),
        ("ld.b32 %r0, [h]; ld.b32 %r0, [g+4];", "offset 4 of `g`"),
        ("cvta.const.u64 %rd0, c; st.b32 [%rd0], 0;", "the constant memory, which is read only"),
        ("mov.u64 %rd0, s; ld.b32 %r0, [%rd0];", "is outside every buffer"),
        ("cvta.shared.u64 %rd0, s; ld.shared.b32 %r0, [%rd0];", "convert that with `cvta.to`"),
        ("again: bra again;", "past the limit of 200000 steps"),
        ("trap;", "the kernel trapped"),
        ("shr.u32 %r0, %t, 5; bar.sync %r0;", "this barrier cannot complete"),
        ("bar.sync 0, 96;", "this barrier cannot complete"),
        ("setp.lt.u32 %p0, %t, 5; @%p0 bar.warp.sync -1; bar.sync 0;", "this barrier cannot complete"),
        ("bar.sync %t;", "name different barriers"),
        ("mov.b32 %r0, 16; bar.sync %r0;", "a number below 16"),
        ("vote.sync.any.pred %p0, %p0, 0xffff;", "not in its own mask"),
        ("setp.eq.u32 %p0, %t, 9; @%p0 exit; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %t;", "lane 9 has ended"),
        ("list: .branchtargets a; brx.idx %t, list; a:", "the index is 1, and the list has 1 labels"),
        ("call missing;", "a call of `missing`, which the module does not define, cannot be emulated"),
        ("call forever;", "nest more than 10000 deep"),
        ("call hungry;", "the stack overflows"),
        ("shape: .callprototype _(); call %rd0, shape;", "where there is no function"),
        ("shape: .callprototype _(.reg .b32 _); mov.u64 %rd0, forever; call %rd0, (%t), shape;", "another signature"),
        ("mbarrier.arrive.b64 %rd0, [s];", "no `mbarrier.init`"),
        ("mbarrier.init.b64 [s], 3; mbarrier.arrive.b64 %rd0, [s], 4;", "leaves its range"),
        ("cp.async.ca.shared.global [s], [%data+4], 8;", "not aligned to its size"),
        ("cp.async.ca.shared.global [s], [%data], 4, %t;", "reads more bytes than it writes"),
        ("suld.b.1d.b32.trap {%r0}, [%data, {%t}];", "`suld.b.b32` has no semantics"),
        ("fma.rn.oob.f16 %rs0, %rs0, %rs0, %rs0;", "`oob` on this instruction cannot be emulated"),
        ("mov.b32 %r0, %reserved_smem_offset_cap;", "`%reserved_smem_offset_cap` cannot be emulated"),
    ];
    let messages = cases.map(|(code, words)| (fault(outside, code).to_string(), words));
    let wrong: Vec<_> = messages.iter().filter(|(message, words)| !message.contains(words)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_missing_wait_names_the_copy_and_the_cure() {
    let copy = |offset| format!("cp.async.ca.shared.global [s+{offset}], [%data], 4;");
    let two = format!(".shared .b32 s[2]; {} cp.async.commit_group; {}", copy(0), copy(4));
    let message = fault("", &format!("{two} ld.shared.b32 %r0, [s];")).to_string();
    for part in ["`ld.shared.b32 %r0, [s]`", "`cp.async.ca.shared.global [s+0], [%data], 4`", "`cp.async.wait_group`"] {
        assert!(message.contains(part), "{message}");
    }
    for early in ["cp.async.commit_group; cp.async.wait_group 1;", "cp.async.wait_group 0;", "bar.sync 0;"] {
        assert!(
            matches!(fault("", &format!("{two}{early} ld.b32 %r0, [s+4];")).cause, Cause::MissingWait { .. }),
            "{early}"
        );
    }
    for waited in
        ["cp.async.commit_group; cp.async.wait_group 1; ld.b32 %r0, [s];", "cp.async.wait_all; ld.b32 %r0, [s+4];"]
    {
        assert_eq!(run(1, "", &format!("st.b32 [%data], 5; {two}{waited}")), [5]);
    }
}

#[test]
fn registers_and_memory_start_as_junk() {
    let unset = ["", ".shared .b32 x; ld.b32 %r0, [x];", ".local .b32 x; ld.b32 %r0, [x];", "call (%r0), f;"];
    for code in unset.into_iter().chain(["shfl.sync.down.b32 %r0, %t, 4, 31, -1;"]) {
        assert!(run(4, ".func (.reg .b32 %y) f() { ret; }", code).iter().all(|word| word >> 28 == 0xd), "{code}");
    }
}

#[test]
fn an_instruction_that_no_lane_runs_needs_no_semantics() {
    assert_eq!(run(1, "", "mov.b32 %r0, 3; mov.pred %p0, 0; @%p0 suld.b.1d.b32.trap {%r0}, [%data, {%t}];"), [3]);
}
