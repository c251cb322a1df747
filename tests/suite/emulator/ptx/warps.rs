//! What lanes and warps do together.

use super::{each, run};

#[test]
fn shuffles_stay_within_their_groups() {
    let shuffle = |operands: &str| run(32, "", &format!("shfl.sync.{operands}, -1; @!%p0 add.u32 %r0, %r0, 100;"));
    assert_eq!(shuffle("up.b32 %r0|%p0, %t, 2, 0x1800"), each(32, |t| if t % 8 < 2 { t + 100 } else { t - 2 }));
    assert_eq!(shuffle("down.b32 %r0|%p0, %t, 3, 0x101f"), each(32, |t| if t % 16 > 12 { t + 100 } else { t + 3 }));
    assert_eq!(shuffle("bfly.b32 %r0|%p0, %t, 5, 31"), each(32, |t| t ^ 5));
    assert_eq!(shuffle("idx.b32 %r0|%p0, %t, 38, 0x1c1f"), each(32, |t| t / 4 * 4 + 2));
}

#[test]
fn lanes_meet_at_different_instructions() {
    let code = "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra even;
        add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1; add.u32 %r0, %r3, 1000; bra end;
        even: shfl.sync.idx.b32 %r4, %t, 4, 31, 0x55555555; shfl.sync.bfly.b32 %r0, %r4, 3, 31, -1; end:";
    assert_eq!(run(32, "", code), each(32, |t| if t % 2 == 0 { (t ^ 3) + 100 } else { 1004 }));
}

#[test]
fn each_group_has_its_own_mask_and_ended_lanes_do_not_count() {
    let start =
        "setp.ge.u32 %p0, %t, 28; @%p0 exit; and.b32 %r1, %t, 24; shl.b32 %r1, 0xff, %r1; setp.lt.u32 %p0, %t, 12;";
    let check = |code: &str, by_group: [u32; 4]| {
        assert_eq!(run(32, "", &format!("{start}{code}"))[..28], each(28, |t| by_group[t as usize / 8]), "{code}");
    };
    check("vote.sync.ballot.b32 %r0, !%p0, %r1;", [0, 0xf000, 0xff_0000, 0xf00_0000]);
    check("vote.sync.uni.pred %p1, %p0, %r1; selp.b32 %r0, 1, 0, %p1;", [1, 0, 1, 1]);
    check("vote.sync.all.pred %p1, !%p0, %r1; selp.b32 %r0, 1, 0, %p1;", [0, 0, 1, 1]);
    check("redux.sync.add.u32 %r0, %t, %r1;", [28, 92, 156, 102]);
    check("neg.s32 %r2, %t; redux.sync.max.s32 %r0, %r2, %r1;", [0, -8, -16, -24].map(|it| it as u32));
    check("selp.b64 %rd0, 0x100000000, 0, %p0; match.all.sync.b64 %r0, %rd0, %r1;", [0xff, 0, 0xff_0000, 0xf00_0000]);
    check("shr.u32 %r2, %t, 4; match.any.sync.b32 %r0, %r2, -1;", [0xffff, 0xffff, 0xfff_0000, 0xfff_0000]);
    check("elect.sync %r0|%p1, %r1;", [0, 8, 16, 24]);
}

#[test]
fn a_barrier_waits_for_all_threads_that_have_not_ended() {
    let code = ".shared .b32 x[100]; setp.ge.u32 %p0, %t, 70; @%p0 exit; mov.u32 %r1, x; mad.lo.u32 %r2, %t, 4, %r1;
        and.b32 %r3, %t, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra even; st.shared.b32 [%r2], %t; barrier.sync 3; bra read;
        even: st.shared.b32 [%r2], %t; barrier.sync 3;
        read: mad.lo.s32 %r2, %t, -4, %r1; ld.shared.b32 %r0, [%r2+276];";
    assert_eq!(run(100, "", code)[..70], each(70, |t| 69 - t));
}

#[test]
fn a_barrier_counts_votes() {
    let code = "setp.lt.u32 %p0, %t, 45; bar.red.popc.u32 %r0, 0, !%p0; bar.red.and.pred %p1, 0, %p0; bar.red.or.pred %p0, 0, %p0;
        @%p1 add.u32 %r0, %r0, 100; @%p0 add.u32 %r0, %r0, 1000;";
    assert_eq!(run(70, "", code), [1025; 70]);
}

#[test]
fn a_producer_arrives_without_waiting() {
    let code = ".shared .b32 x; mov.b32 %r0, 0; setp.lt.u32 %p0, %t, 32; @%p0 bra consume; setp.lt.u32 %p0, %t, 64; @%p0 bra end;
        st.shared.b32 [x], 7; bar.arrive 1, 64; bra end; consume: bar.sync 1, 64; ld.shared.b32 %r0, [x]; end: bar.sync 0;";
    assert_eq!(run(96, "", code), each(96, |t| if t < 32 { 7 } else { 0 }));
}
