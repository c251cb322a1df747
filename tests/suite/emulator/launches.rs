//! Launching and stepping through the library.

use opsmith::emulator::{Argument, Launch, RunError};

use super::{kernel, kernel_with, target, wave};

/// Spins for a while, then takes a ticket from the counter and stores it at the workgroup's place.
const TICKETS: &str = "s_load_b128 s[4:7], s[0:1], 0\ns_movk_i32 s8, 2000
    1: s_sub_u32 s8, s8, 1\ns_cbranch_scc0 1b
    v_mov_b32 v1, 1\nv_mov_b32 v2, 0\nv_lshlrev_b32 v3, 2, s2\ns_waitcnt lgkmcnt(0)
    global_atomic_add_u32 v1, v2, v1, s[4:5] glc\ns_waitcnt vmcnt(0)\nglobal_store_b32 v3, v1, s[6:7]";

#[test]
fn any_number_of_threads_gives_the_results_of_one() {
    for (code, counted) in [
        (TICKETS.to_owned(), 40),
        (TICKETS.replace("global_atomic_add_u32 v1, v2, v1, s[4:5] glc", "v_mov_b32 v1, s2"), 0),
    ] {
        for threads in [1, 2, 5] {
            let (mut counter, mut tickets) = ([0_u32], [0_u32; 40]);
            let mut launch = Launch::new([40, 1, 1], [1; 3]).buffer(&mut counter).buffer(&mut tickets);
            launch.threads = Some(threads);
            launch.run(&kernel("gfx1100", &code)).unwrap();
            assert_eq!((counter, tickets), ([counted], std::array::from_fn(|index| index as u32)));
        }
    }
}

#[test]
fn a_barrier_lets_waves_see_each_others_stores() {
    let code = "s_load_b64 s[4:5], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nds_store_b32 v1, v0\ns_waitcnt lgkmcnt(0)
        s_barrier\nv_xor_b32 v2, 0x1fc, v1\nds_load_b32 v2, v2\ns_waitcnt lgkmcnt(0)\nglobal_store_b32 v1, v2, s[4:5]";
    for processor in ["gfx1100", "gfx1100:64"] {
        let mut words = [0_u32; 128];
        Launch::new([1; 3], [128, 1, 1]).buffer(&mut words).run(&kernel(processor, code)).unwrap();
        assert!(words.into_iter().eq((0..128).rev()));
    }
}

#[test]
fn a_step_shows_what_it_wrote() {
    let mut wave = wave("gfx1100", "s_mov_b32 exec_lo, 0xf\nv_lshrrev_b32 v1, 1, v0\ns_add_u32 s5, -1, 3");
    let steps = std::iter::from_fn(|| wave.step().unwrap()).map(|step| step.to_string());
    let shown: Vec<_> = steps.map(|line| line.split_once('`').unwrap().1.to_owned()).collect();
    let expected = [
        "s_mov_b32 exec_lo, 15`; exec_lo = 0xf",
        "v_lshrrev_b32_e32 v1, 1, v0`; v1 = 0x0*2 0x1*2",
        "s_add_u32 s5, -1, 3`; s5 = 0x2; scc = 0x1",
        "s_endpgm`",
    ];
    assert_eq!(shown, expected);
    assert!(wave.set_register(0, "v256", |_| 0).is_err() && wave.register(1, "v0").is_none());
}

#[test]
fn a_launch_past_a_limit_is_refused() {
    let refusal =
        |launch: Launch<'_>, settings| match launch.run(&kernel_with(&target("gfx1100"), "s_endpgm", settings)) {
            Err(RunError::Launch(message)) => message,
            other => panic!("{other:?}"),
        };
    let one = || Launch::new([1; 3], [1; 3]);
    assert!(refusal(Launch::new([1; 3], [1025, 1, 1]), "").contains("1024"));
    assert!(refusal(Launch::new([0, 1, 1], [1; 3]), "").contains("not 0"));
    assert!(refusal(Launch::new([u32::MAX; 3], [1; 3]), "").contains("workgroups"));
    assert!(refusal(one().argument(Argument::Shared(u32::MAX)), "").contains("each workgroup"));
    assert!(refusal(one(), ".amdhsa_private_segment_fixed_size 0x7fffffff").contains("each work-item"));
}
