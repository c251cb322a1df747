//! The bugs that a run finds.

use opsmith::emulator::{Cause, Fault, Launch, RunError};

use super::{finally, kernel, wave};

const ADDRESS: &str = "s_load_b64 s[4:5], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_waitcnt lgkmcnt(0)\n";

/// Runs gfx1100 code in two workgroups of 64, with a buffer of 64 words at s[4:5] and each lane's offset in v1.
fn run(code: &str) -> (Result<(), Box<Fault>>, Vec<u32>) {
    let mut words: Vec<u32> = (0..64).collect();
    let mut launch = Launch::new([2, 1, 1], [64, 1, 1]).buffer(&mut words);
    launch.step_limit = 10_000;
    let result = launch.run(&kernel("gfx1100", &(ADDRESS.to_owned() + code)));
    (result.map_err(|error| if let RunError::Fault(fault) = error { fault } else { panic!("{error}") }), words)
}

fn fault(code: &str) -> Box<Fault> {
    let (result, words) = run(code);
    assert!(words.into_iter().eq(0..64), "a failed run leaves the buffers alone");
    result.unwrap_err()
}

#[test]
fn a_missing_wait_names_both_instructions_and_the_cure() {
    let loads = "global_load_b32 v2, v1, s[4:5]\nglobal_load_b32 v3, v1, s[4:5]\n";
    let message = fault(&format!("{loads}v_not_b32 v4, v2")).to_string();
    for part in ["kernel `k`", "`v_not_b32_e32 v4, v2`", "`global_load_b32 v2, v1, s[4:5]`", "`s_waitcnt vmcnt(1)`"] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(run(&format!("{loads}s_waitcnt vmcnt(1)\nv_not_b32 v4, v2")).0, Ok(()));
    for early in [
        format!("{loads}s_waitcnt vmcnt(1)\nv_not_b32 v4, v3"),
        format!("{loads}v_mov_b32 v3, 0"),
        "s_load_b32 s6, s[4:5], 0\ns_load_b32 s7, s[4:5], 4\ns_waitcnt lgkmcnt(1)\ns_not_b32 s8, s6".to_owned(),
        "ds_load_b32 v2, v1\ns_waitcnt vmcnt(0)\nv_not_b32 v4, v2".to_owned(),
    ] {
        assert!(matches!(fault(&early).cause, Cause::MissingWait { .. }), "{early}");
    }
}

#[test]
fn a_flat_load_counts_for_lds_only_if_it_goes_there() {
    let code = |base| {
        format!(
            "s_mov_b64 s[6:7], {base}\nv_mov_b32 v2, s6\nv_mov_b32 v3, s7\nflat_load_b32 v4, v[2:3]\ns_waitcnt vmcnt(0)\nv_not_b32 v5, v4"
        )
    };
    assert_eq!(run(&code("s[4:5]")).0, Ok(()));
    assert!(fault(&code("src_shared_base")).to_string().contains("`s_waitcnt lgkmcnt(0)`"));
}

#[test]
fn a_flat_access_of_global_memory_keeps_its_place_among_those_of_lds() {
    let start = "ds_load_b32 v5, v1\nv_mov_b32 v2, s4\nv_mov_b32 v3, s5\nflat_load_b32 v4, v[2:3]";
    let code = |count| format!("{start}\ns_waitcnt lgkmcnt({count})\nv_not_b32 v6, v5");
    assert_eq!(run(&code(1)).0, Ok(()));
    assert!(matches!(fault(&code(2)).cause, Cause::MissingWait { .. }));
}

#[test]
fn an_access_outside_a_buffer_names_its_lane() {
    let stored = fault("global_store_b32 v1, v0, s[4:5] offset:8");
    assert_eq!((stored.workgroup, stored.wave, stored.lane), ([0; 3], 1, 30));
    assert_eq!(stored.cause.to_string(), "it stores 4 bytes at offset 256 of argument 0, which has 256 bytes");
    for outside in [
        "global_load_b32 v2, v1, s[4:5] offset:-4",
        "global_store_b64 v1, v[0:1], s[4:5]",
        "ds_store_b32 v1, v0 offset:4096",
        "v_mov_b32 v2, 0\nflat_load_b32 v3, v[1:2]",
    ] {
        assert!(matches!(fault(outside).cause, Cause::Access(_)), "{outside}");
    }
}

#[test]
fn a_widened_load_and_a_checked_buffer_are_no_faults() {
    assert_eq!(run("global_load_b128 v[4:7], v1, s[4:5]").0, Ok(()));
    let (result, words) = run("s_mov_b32 s6, 8\ns_mov_b32 s7, 0x31016000\nv_mov_b32 v2, 7
        buffer_store_b32 v2, v1, s[4:7], 0 offen");
    assert_eq!((result, &words[..4]), (Ok(()), &[7, 7, 2, 3][..]));
}

#[test]
fn a_buffer_may_start_below_zero() {
    let code = "s_load_dwordx2 s[4:5], s[0:1], 0\ns_movk_i32 s8, -8\ns_mov_b32 s9, 0xffff\ns_waitcnt lgkmcnt(0)
        v_add_i32 v2, vcc, s4, 12\nv_mov_b32 v3, s5\nbuffer_store_dword v0, v[2:3], s[8:11], 0 addr64";
    let mut words = [9_u32; 2];
    Launch::new([1; 3], [1; 3])
        .buffer(&mut words)
        .run(&kernel("gfx600", &format!("s_mov_b64 s[10:11], 0\n{code}")))
        .unwrap();
    assert_eq!(words, [9, 0]);
}

#[test]
fn a_run_that_cannot_go_on_says_why() {
    assert_eq!(fault("s_branch -1").cause, Cause::StepLimit(10_000));
    let products = "1: v_wmma_i32_16x16x16_iu4 v[8:15], v[2:3], v[4:5], 0\ns_branch 1b";
    assert_eq!(fault(products).cause, Cause::StepLimit(10_000));
    assert_eq!(fault("s_trap 2").cause, Cause::Trap);
    assert_eq!(fault("exp mrt0 v0, v0, v0, v0").cause, Cause::NoSemantics("exp".into()));
    assert!(matches!(fault("s_setpc_b64 s[4:5]").cause, Cause::Illegal(_)));
    assert!(matches!(fault(".long 0xffffffff").cause, Cause::Illegal(_)));
    let never_signalled = Launch::new([1; 3], [64, 1, 1]).run(&kernel("gfx1201", "s_barrier_wait -1"));
    assert!(matches!(never_signalled, Err(RunError::Fault(fault)) if fault.cause == Cause::Deadlock));
}

#[test]
fn registers_and_lds_start_as_junk() {
    let mut wave = wave("gfx1100", "v_lshlrev_b32 v1, 2, v0\nds_load_b32 v2, v1\ns_waitcnt lgkmcnt(0)");
    for register in ["v2", "v3", "s20", "vcc_lo"] {
        assert!(!finally(&mut wave, register).contains(&0), "{register}");
    }
}

#[test]
fn random_code_ends_in_a_result_or_an_error() {
    let mut random = fastrand::Rng::with_seed(9);
    for set in crate::samples::sets() {
        let code = set.code();
        let mut failures = 0;
        for _ in 0..20 {
            let bytes = (0..3).flat_map(|_| crate::samples::flipped(&code[random.usize(..code.len())].0, &mut random));
            let lines: Vec<_> = bytes.map(|byte| format!(".byte {byte}")).collect();
            let mut launch = Launch::new([1; 3], [70, 1, 1]);
            launch.step_limit = 100;
            failures += usize::from(launch.run(&super::kernel_with(&set.target, &lines.join("\n"), "")).is_err());
        }
        assert!(failures > 0, "{}", set.target);
    }
}
