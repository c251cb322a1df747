//! The state spaces, atomic updates, asynchronous copies and barriers in memory.

use super::{each, run, run_on};

#[test]
fn loads_extend_and_stores_truncate() {
    let mut data = [0x8081_8283, 0, 0, 0, 0, 0, 0, 0];
    let code = "ld.global.v4.s8 {%rd0, %rd1, _, %rd3}, [%data]; st.global.v2.b64 [%data+16], {%rd1, %rd3};
        ld.v2.u16 {%r0, %r1}, [%data]; st.v2.u8 [%data+4], {%r1, %r0}; ld.global.s32 %rd0, [%data]; st.b64 [%data+8], %rd0;";
    run_on(&mut data, 1, "", code).unwrap();
    assert_eq!(data, [0x8081_8283, 0x8381, 0x8081_8283, !0, !0x7d, !0, !0x7f, !0]);
}

#[test]
fn a_vector_load_may_replace_its_address_and_run_past_the_end() {
    let mut data = [1, 2, 3];
    run_on(&mut data, 1, "", "mov.b64 %rd0, %data; ld.v2.b64 {%rd0, %rd1}, [%rd0]; st.b32 [%data], %rd1;").unwrap();
    assert_eq!(data, [3, 2, 3]);
    run_on(&mut data, 1, "", "ld.v4.b32 {%r0, %r1, %r2, %r3}, [%data]; st.b32 [%data], %r3;").unwrap();
    assert_eq!(data[0], 0xdeadbeef);
}

#[test]
fn generic_addresses_reach_every_space() {
    let outside =
        ".const .u32 pad = 1, c = 10; .global .u32 g = 20; .shared .u32 s; .global .u64 both[2] = {generic(c), g};";
    let code = ".local .u32 l; .local .u64 all[5]; st.u32 [l], %t; st.u32 [s], 30; ld.const.u32 %r1, [pad];
        ld.global.u64 %rd0, [both]; st.local.u64 [all], %rd0; ld.u64 %rd0, [both+8]; st.local.u64 [all+8], %rd0;
        cvta.shared.u64 %rd0, s; st.local.u64 [all+16], %rd0; cvta.local.u64 %rd0, l; st.local.u64 [all+24], %rd0;
        and.b32 %r1, %t, 3; mov.u64 %rd0, all; mad.wide.u32 %rd0, %r1, 8, %rd0; ld.local.u64 %rd0, [%rd0]; ld.u32 %r0, [%rd0];
        isspacep.const %p0, %rd0; @%p0 cvta.to.const.u64 %rd1, %rd0; @%p0 ld.const.u32 %r1, [%rd1]; @%p0 add.u32 %r0, %r0, %r1;
        isspacep.global %p0, %rd0; @%p0 add.u32 %r0, %r0, 200; isspacep.shared %p0, %rd0; @%p0 add.u32 %r0, %r0, 300;
        isspacep.local %p0, %rd0; @%p0 cvta.to.local.u64 %rd1, %rd0; @%p0 ld.local.u32 %r1, [%rd1]; @%p0 add.u32 %r0, %r0, %r1;";
    assert_eq!(run(40, outside, code), each(40, |t| [20, 220, 330, 2 * t][t as usize % 4]));
}

#[test]
fn parameters_have_addresses() {
    let code = "mov.u64 %rd0, data; ld.param.u64 %rd1, [%rd0]; cvta.param.u64 %rd0, %rd0; ld.u64 %rd2, [%rd0];
        setp.eq.u64 %p0, %rd1, %data; set.eq.and.u32.u64 %r0, %rd2, %data, %p0;";
    assert_eq!(run(1, "", code), [u32::MAX]);
}

#[test]
fn the_stack_grows_for_each_lane() {
    let code = ".local .b32 first; st.local.b32 [first], 1; stacksave.u64 %rd3; mad.wide.u32 %rd0, %t, 4, 4;
        alloca.u64 %rd1, %rd0, 16; alloca.u64 %rd2, 4; add.u64 %rd0, %rd0, %rd1; st.local.b32 [%rd0+-4], %t;
        st.local.b32 [%rd2], 0; ld.local.b32 %r0, [%rd0+-4]; ld.local.b32 %r1, [first]; add.u32 %r0, %r0, %r1;
        stackrestore.u64 %rd3; alloca.u64 %rd2, 4, 16; setp.ne.u64 %p0, %rd1, %rd2; @%p0 trap;";
    assert_eq!(run(32, "", code), each(32, |t| t + 1));
}

#[test]
fn atomics_take_turns_from_the_lowest_lane() {
    let update = |start: u32, code: &str| {
        let mut data = [start, start];
        run_on(&mut data, 5, "", code).unwrap();
        data
    };
    assert_eq!(update(0, "red.global.inc.u32 [%data], 2; red.dec.u32 [%data+4], 2;"), [2, 1]);
    assert_eq!(update(!0, "red.max.s32 [%data], %t; red.max.u32 [%data+4], %t;"), [4, !0]);
    assert_eq!(update(3, "atom.cas.b32 %r0, [%data], %t, 9; atom.exch.b32 %r0, [%data+4], %t;"), [9, 4]);
    assert_eq!(update(!0, "red.add.u64 [%data], 1;"), [4, 0]);
    assert_eq!(update(0, "mov.b32 %r1, 0x3c00c000; red.add.noftz.f16x2 [%data], %r1;"), [0x4500c900, 0]);
    assert_eq!(update(0, "red.global.add.v2.f32 [%data], {%t, %t};"), [0, 0], "global memory flushes denormals");
    let shared = ".shared .b32 x; st.b32 [x], 0; red.add.f32 [x], 0f00000001; ld.b32 %r0, [x]; st.b32 [%data], %r0;";
    assert_eq!(update(0, shared), [5, 0]);
}

#[test]
fn a_copy_fills_the_rest_with_zeros() {
    let code = ".shared .align 16 .b32 x[32]; mov.u32 %r1, x; mad.lo.u32 %r1, %t, 16, %r1; setp.eq.u32 %p0, %t, 7;
        mul.lo.u32 %r2, %t, 2; @!%p0 cp.async.cg.shared.global [%r1], [%data], 16, %r2; cp.async.commit_group;
        mov.b64 %rd1, 0; @%p0 cp.async.ca.shared.global [%r1], [%rd1], 16, %p0; cp.async.commit_group; cp.async.wait_group 0;
        ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%r1]; mad.wide.u32 %rd0, %t, 16, %data; st.v4.b32 [%rd0], {%r0, %r1, %r2, %r3};";
    let mut data = [u32::MAX; 32];
    run_on(&mut data, 8, "", code).unwrap();
    let bytes = data.as_chunks::<4>().0.iter().map(|words| words.iter().map(|word| word.count_ones() / 8).sum::<u32>());
    assert_eq!(Vec::from_iter(bytes), [0, 2, 4, 6, 8, 10, 12, 0]);
}

#[test]
fn a_barrier_in_memory_orders_copies_and_phases() {
    let code = ".shared .b64 gate; .shared .b32 x[64]; setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 64;
        st.global.b32 [%own], %t; bar.sync 0; mov.u32 %r1, x; mad.lo.u32 %r2, %t, 4, %r1;
        cp.async.ca.shared.global [%r2], [%own], 4; cp.async.mbarrier.arrive.shared.b64 [gate];
        mbarrier.arrive.shared.b64 %rd0, [gate]; first: mbarrier.test_wait.shared.b64 %p0, [gate], %rd0; @!%p0 bra first;
        xor.b32 %r2, %t, 63; mad.lo.u32 %r2, %r2, 4, %r1; ld.shared.b32 %r0, [%r2];
        setp.lt.u32 %p0, %t, 5; @%p0 bra second; mbarrier.arrive_drop.b64 _, [gate]; bra end;
        second: mbarrier.arrive.b64 %rd0, [gate]; wait: mbarrier.try_wait.parity.b64 %p0, [gate], 1; @!%p0 bra wait;
        bar.warp.sync 0x1f; setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.arrive.noComplete.b64 %rd0, [gate], 2;
        @%p0 mbarrier.pending_count.b64 %r0, %rd0; end:";
    assert_eq!(run(64, "", code), each(64, |t| if t == 0 { 5 } else { 63 - t }));
}

#[test]
fn a_wait_for_a_barrier_may_have_a_time_limit() {
    let code = ".shared .b64 gate; mbarrier.init.shared.b64 [gate], 1; mbarrier.arrive.shared.b64 %rd0, [gate];
        mbarrier.try_wait.shared.b64 %p0, [gate], %rd0, 100; mbarrier.try_wait.parity.shared.b64 %p1, [gate], 1, 100;
        selp.u32 %r0, 1, 0, %p0; selp.u32 %r0, 2, %r0, %p1;";
    assert_eq!(run(1, "", code), [1]);
}
