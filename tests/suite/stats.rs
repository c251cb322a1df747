//! Timings, the cycle estimate and occupancy.

use opsmith::amdgpu::object::{Header, ObjectFile};
use opsmith::amdgpu::resources::{Demand, Resource, Resources};
use opsmith::amdgpu::stats::{self, Cycles, KernelStats};
use opsmith::amdgpu::{AMDGPU, Dialect};
use opsmith::asm::{Assembler, Source};
use opsmith::{Parser, View};

use crate::{all_targets, target};

/// A kernel of these lines, which `|` separates.
fn kernel(cpu: &str, code: &str) -> KernelStats {
    let (target, code) = (target(cpu), code.replace('|', "\n"));
    let split = if cpu == "gfx942" { ".amdhsa_accum_offset 32" } else { "" };
    let text = format!(
        "k:\n{code}\ns_endpgm\n.p2align 8\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 128\n\
         .amdhsa_next_free_sgpr 16\n{split}\n.end_amdhsa_kernel\n"
    );
    let mut dialect = Dialect::new(Header::new(target));
    let object = Assembler::new(&AMDGPU, &target).assemble(&mut dialect, &Source::new("k.s", &text)).unwrap().object;
    stats::of_object(&ObjectFile::new(dialect.header(), object)).unwrap().remove(0)
}

#[test]
fn every_instruction_has_a_timing() {
    for target in all_targets() {
        for &desc in AMDGPU.instructions {
            for form in desc.forms(&target) {
                assert!(
                    View { desc, form: Some(form), operands: &[] }.timing(&target).is_some(),
                    "{}",
                    desc.name.as_str()
                );
            }
        }
    }
}

#[test]
fn slow_instructions_take_longer() {
    for (cpu, line, latency) in [
        ("gfx1100", "v_add_f32 v0, v1, v2", 5),
        ("gfx1100", "v_lshlrev_b64 v[0:1], 1, v[2:3]", 6),
        ("gfx1100", "v_mul_lo_u32 v0, v1, v2", 8),
        ("gfx1100", "v_rcp_f32 v0, v1", 10),
        ("gfx1100", "v_add_f64 v[0:1], v[2:3], v[4:5]", 36),
        ("gfx942", "v_add_f64 v[0:1], v[2:3], v[4:5]", 4),
        ("gfx942", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]", 44),
        ("gfx803", "v_mul_lo_u32 v0, v1, v2", 16),
    ] {
        let (target, mut parser) = (target(cpu), Parser::new(&AMDGPU, &target(cpu)));
        assert_eq!(parser.parse(line).unwrap().0.view().timing(&target).unwrap().latency, latency, "{line}");
    }
}

#[test]
fn a_result_holds_up_its_reader() {
    let cycles = |cpu, code| kernel(cpu, code).cycles;
    let chain = "v_add_f32 v0, v1, v2|v_add_f32 v3, v0, v0";
    assert_eq!(cycles("gfx1100", chain), Cycles { issue: 3, dependencies: 4, waits: 0 });
    assert_eq!(cycles("gfx1100", "v_add_f32 v0, v1, v2|v_add_f32 v3, v1, v1").total(), 3);
    assert_eq!(cycles("gfx942", chain), Cycles { issue: 12, dependencies: 0, waits: 0 });
}

#[test]
fn loads_that_are_issued_together_share_their_wait() {
    for (cpu, load, wait) in [
        ("gfx942", "global_load_dword", "s_waitcnt vmcnt(0)"),
        ("gfx1100", "global_load_b32", "s_waitcnt vmcnt(0)"),
        ("gfx1201", "global_load_b32", "s_wait_loadcnt 0"),
    ] {
        let [first, second] = [2, 3].map(|register| format!("{load} v{register}, v[0:1], off"));
        let together = kernel(cpu, &format!("{first}|{second}|{wait}")).cycles.waits;
        let apart = kernel(cpu, &format!("{first}|{wait}|{second}|{wait}")).cycles.waits;
        assert!((300..320).contains(&together) && apart == 2 * together, "{cpu}: {together}, {apart}");
    }
}

#[test]
fn loops_weigh_by_their_depth_wherever_their_blocks_lie() {
    let nested = kernel("gfx1100", "a: s_nop 0|b: s_nop 0|s_cbranch_scc0 b|s_cbranch_scc1 a");
    assert_eq!((nested.cycles.total(), nested.looped_cycles.total()), (19, 9 * 64 + 9 * 8 + 1));
    let aside = kernel("gfx1100", "s_cbranch_scc0 b|a: s_endpgm|b: s_nop 0|s_branch a");
    assert_eq!((aside.looped_cycles, aside.instructions()), (aside.cycles, 4));
    let (load, wait) = ("global_load_b32 v2, v[0:1], off", "s_waitcnt vmcnt(0)");
    let rotated = kernel("gfx1100", &format!("s_branch b|a: {wait}|b: {load}|s_cbranch_scc0 a|{wait}"));
    assert!(rotated.cycles.waits > 300 && rotated.looped_cycles.waits == 8 * rotated.cycles.waits);
    let early = kernel("gfx1100", "global_load_b32 v2, v[0:1], off|a: s_waitcnt vmcnt(0)|s_cbranch_scc0 a");
    assert_eq!(early.looped_cycles.waits, early.cycles.waits);
}

#[test]
fn occupancy_says_what_limits_it() {
    let stats = kernel("gfx1100", "");
    assert_eq!((stats.occupancy.waves, &*stats.occupancy.limits), (10, &[(Resource::Vgprs, Some(8))][..]));
    let demand = Demand { vgprs: 8, sgprs: 16, lds_bytes: 0, workgroup_size: 256, is_size_fixed: true };
    let text = |cpu, demand| Resources::of(&target(cpu)).occupancy(&demand).to_string();
    assert_eq!(text("gfx942", demand), "8 of 8 waves per SIMD");
    assert_eq!(
        text("gfx942", Demand { lds_bytes: 17_000, vgprs: 130, ..demand }),
        "3 of 8 waves per SIMD, limited by VGPRs (2 fewer would raise it) and by LDS (616 bytes fewer would raise it)"
    );
    let limited = "limited by SGPRs (2 fewer would raise it)";
    assert_eq!(text("gfx803", Demand { sgprs: 90, ..demand }), format!("8 of 10 waves per SIMD, {limited}"));
    let large = Demand { workgroup_size: 1024, ..demand };
    assert_eq!(text("gfx803", large), "8 of 10 waves per SIMD, limited by workgroup size");
}

#[test]
fn giving_up_the_excess_and_no_less_raises_occupancy() {
    let mut random = fastrand::Rng::with_seed(1);
    for resources in all_targets().iter().map(Resources::of).flat_map(|resources| [resources; 50]) {
        let (vgprs, sgprs, workgroup_size) = (random.u32(..=256), random.u32(..=108), random.u32(1..=1024));
        let demand = Demand { vgprs, sgprs, lds_bytes: random.u32(..1 << 15), workgroup_size, is_size_fixed: false };
        let occupancy = resources.occupancy(&demand);
        let waves_with = |kept: u32| {
            let mut less = demand;
            for &(resource, excess) in &occupancy.limits {
                *[&mut less.vgprs, &mut less.sgprs, &mut less.lds_bytes][resource as usize] -= excess.unwrap() - kept;
            }
            resources.occupancy(&less).waves
        };
        assert_eq!(waves_with(1), occupancy.waves, "{demand:?}");
        assert!(waves_with(0) > occupancy.waves || occupancy.waves == occupancy.max_waves, "{demand:?}");
    }
}
