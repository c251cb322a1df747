//! Branches, calls, launches and stepping.

use opsmith::emulator::{Argument, Launch, RunError};
use opsmith::nvptx::emulator::{Kernel, KernelError};

use super::{each, kernel, module, run, warp};

#[test]
fn lanes_loop_for_different_times_and_meet_again() {
    let code = "mov.b32 %r1, 0; mov.b32 %r2, 0;
        again: setp.ge.u32 %p0, %r1, %t; @%p0 bra done; add.u32 %r1, %r1, 1; add.u32 %r2, %r2, %r1; bra again;
        done: activemask.b32 %r3; popc.b32 %r3, %r3; mad.lo.u32 %r0, %r2, 100, %r3;";
    assert_eq!(run(40, "", code), each(40, |t| t * (t + 1) / 2 * 100 + if t < 32 { 32 } else { 8 }));
}

#[test]
fn lanes_meet_again_whatever_the_order_of_the_blocks() {
    let cold = "setp.lt.u32 %p0, %t, 3; @%p0 bra cold; join: activemask.b32 %r0; bra end; cold: bra join; end:";
    assert_eq!(run(32, "", cold), [u32::MAX; 32]);
    let exit_first = "mov.b32 %r1, 0; bra head; after: activemask.b32 %r0; bra end;
        head: setp.ge.u32 %p0, %r1, %t; @%p0 bra after; add.u32 %r1, %r1, 1; bra head; end:";
    assert_eq!(run(32, "", exit_first), [u32::MAX; 32]);
}

#[test]
fn a_list_of_labels_is_indexed_by_each_lane() {
    let code = "list: .branchtargets a, b, c; rem.u32 %r1, %t, 3; mov.b32 %r0, 0; brx.idx %r1, list;
        a: add.u32 %r0, %r0, 1; b: add.u32 %r0, %r0, 10; c: add.u32 %r0, %r0, 100;";
    assert_eq!(run(32, "", code), each(32, |t| [111, 110, 100][t as usize % 3]));
}

#[test]
fn a_lock_within_a_warp_lets_its_holder_run() {
    let code = "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.v2.b32 [state], {%t, %t}; bar.sync 0;
        spin: atom.shared.cas.b32 %r1, [state], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;
        ld.volatile.shared.b32 %r0, [state+4]; add.u32 %r1, %r0, 1; st.volatile.shared.b32 [state+4], %r1;
        atom.shared.exch.b32 %r1, [state], 0;";
    let mut tickets = run(96, ".shared .align 8 .b32 state[2];", code);
    tickets.sort_unstable();
    assert_eq!(tickets, each(96, |t| t));
}

#[test]
fn each_lane_recurses_to_its_own_depth() {
    let sum = ".func (.param .b32 total) sum(.param .b32 n) { .reg .b32 %a, %b; .reg .pred %q; .local .b32 kept;
        ld.param.b32 %a, [n]; st.local.b32 [kept], %a; st.param.b32 [total], 0; setp.eq.u32 %q, %a, 0; @%q ret;
        sub.u32 %b, %a, 1; { .param .b32 x; .param .b32 y; st.param.b32 [x], %b; call (y), sum, (x); ld.param.b32 %b, [y]; }
        add.u32 %b, %b, %a; ld.local.b32 %a, [kept]; add.u32 %b, %b, %a; st.param.b32 [total], %b; }";
    assert_eq!(run(50, sum, "call (%r0), sum, (%t);"), each(50, |t| t * (t + 1)));
}

#[test]
fn lanes_call_different_functions_through_a_table() {
    let outside = ".func (.reg .b32 %y) twice(.reg .b32 %x, .reg .f32 %f) { add.u32 %y, %x, %x; }
        .func (.reg .b32 %y) bits(.reg .b32 %x, .reg .f32 %f) { bar.sync 0; mov.b32 %y, %f; }
        .global .u64 table[2] = {twice, bits};";
    let code = "and.b32 %r1, %t, 1; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r1, 8, %rd0; ld.global.u64 %rd0, [%rd0];
        call (%r0), %rd0, (%t, 1.0), table;";
    assert_eq!(run(64, outside, code), each(64, |t| if t % 2 == 0 { 2 * t } else { 1_f32.to_bits() }));
}

#[test]
fn an_aggregate_is_passed_by_value() {
    let outside = ".func (.param .align 4 .b8 out[22]) turn(.param .align 4 .b8 in[22]) { .reg .b16 %x; .reg .b64 %a;
        mov.u64 %a, in; ld.local.b16 %x, [%a+20]; st.param.b16 [out], %x; ld.param.b16 %x, [in]; st.param.b16 [out+20], %x; }";
    let code = ".param .align 4 .b8 x[22]; .param .align 4 .b8 y[22]; st.param.b16 [x], %t; st.param.b16 [x+20], 7;
        call (y), turn, (x); ld.param.b16 %rs0, [y]; ld.param.b16 %rs1, [y+20]; mov.b32 %r0, {%rs0, %rs1};";
    assert_eq!(run(32, outside, code), each(32, |t| t << 16 | 7));
}

#[test]
fn the_grid_gives_the_same_on_any_number_of_threads() {
    let code = "ld.param.u64 %rd0, [data]; mov.u32 %r0, %ctaid.y; mov.u32 %r1, %nctaid.x; mov.u32 %r2, %ctaid.x;
        mad.lo.u32 %r0, %r0, %r1, %r2; mov.u32 %r1, %tid.z; mad.lo.u32 %r0, %r0, 3, %r1; mov.b32 %r3, 0;
        slow: add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 500; @%p0 bra slow;
        atom.global.add.u32 %r1, [%rd0], 1; mad.wide.u32 %rd0, %r0, 4, %rd0; st.global.b32 [%rd0+4], %r1;";
    for threads in [1, 3] {
        let mut data = [0_u32; 1 + 3 * 48];
        let mut launch = Launch::new([8, 6, 1], [1, 1, 3]).buffer(&mut data);
        launch.threads = Some(threads);
        launch.run(&kernel("sm_80", "", code)).unwrap();
        assert_eq!((data[0], &data[1..]), (144, &each(144, |t| t)[..]));
    }
}

#[test]
fn shared_memory_of_the_launch_lies_after_the_kernels_own() {
    let source = ".version 8.0 .target sm_80 .address_size 64 .shared .b8 own[5]; .extern .shared .align 8 .b8 more[];
        .entry k(.param .u64 out, .param .u64 given) { .reg .b64 %a; .reg .b32 %r<4>; ld.param.u64 %a, [out];
        mov.u32 %r0, own; mov.u32 %r1, more; ld.param.u32 %r2, [given]; mov.u32 %r3, %dynamic_smem_size;
        st.global.v4.b32 [%a], {%r0, %r1, %r2, %r3}; }";
    let mut places = [9_u32; 4];
    let mut launch = Launch::new([1; 3], [1; 3]).buffer(&mut places).argument(Argument::Shared(4));
    launch.dynamic_shared = 20;
    launch.run(&Kernel::new(source.as_bytes(), "k").unwrap()).unwrap();
    assert_eq!(places, [0, 8, 32, 20]);
}

#[test]
fn a_launch_must_suit_the_kernel() {
    let refusal = |source: &str, threads| {
        let kernel = Kernel::new(source.as_bytes(), "k").unwrap();
        match Launch::new([1; 3], [threads, 1, 1]).value(0_u64).run(&kernel) {
            Err(RunError::Launch(message)) => message,
            other => panic!("{other:?}"),
        }
    };
    let plain = module("sm_90", "", "ret;");
    let cases = [
        (plain.replace("data)", "data) .reqntid 32"), "the kernel needs a block of [32, 1, 1]"),
        (plain.replace("data)", "data) .maxntid 4, 8"), "at most 32 threads"),
        (plain.replace("data)", "data) .reqnctapercluster 2"), "a cluster of several blocks"),
        (plain.replace(".u64 data", ".u32 data"), "argument 0 has 8 bytes, and the kernel takes 4"),
        (module("sm_90", ".extern .global .b32 x;", "ld.b32 %r0, [x];"), "`x`, which is `.extern`"),
        (module("sm_90", ".global .b8 x[4000000000];", "ld.b32 %r0, [x];"), "variables take more than"),
        (module("sm_90", "", ".local .b8 x[4000000000]; ld.b32 %r0, [x];"), "each work-item needs 4000000000 bytes"),
    ];
    for (source, words) in cases {
        assert!(refusal(&source, 33).contains(words), "{}", refusal(&source, 33));
    }
    let error = |source: &str, name| Kernel::new(source.as_bytes(), name).err().unwrap();
    assert_eq!(
        error(&plain.replace(" k(", " scale("), "scala").to_string(),
        "there is no kernel `scala`; did you mean `scale`?"
    );
    assert!(matches!(error(&plain.replace("ret", "rat"), "k"), KernelError::Illegal(_)));
}

#[test]
fn a_step_shows_the_lanes_and_what_they_wrote() {
    let mut warp = warp(
        "sm_80",
        ".shared .b32 x;\nsetp.lt.u32 %p0, %r1, 2;\n@%p0 add.cc.u32 %r0, %r1, -1;\n@%p0 st.shared.b32 [x], 7;",
    );
    warp.set_register(0, "%r1", |lane| lane as u64).unwrap();
    let lines: Vec<_> = std::iter::from_fn(|| warp.step().unwrap()).map(|step| step.to_string()).collect();
    let shared = "; [0x1000000000000000] = 0x7";
    assert_eq!(
        lines,
        [
            "(0, 0, 0) wave 0 lanes 0xffffffff line 7 `setp.lt.u32 %p0, %r1, 2`; %p0 = 0x1*2 0x0*30",
            "(0, 0, 0) wave 0 lanes 0x3 line 8 `@%p0 add.cc.u32 %r0, %r1, -1`; %r0 = 0xffffffff 0x0; CC = 0x0 0x1",
            &format!("(0, 0, 0) wave 0 lanes 0x3 line 9 `@%p0 st.shared.b32 [x], 7`{shared}{shared}"),
            "(0, 0, 0) wave 0 lanes 0xffffffff the end of `k`",
        ]
    );
}
