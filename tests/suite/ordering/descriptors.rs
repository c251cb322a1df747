//! Descriptors and metadata against the code.

use opsmith::amdgpu::object::{ObjectFile, link};

use super::*;

fn kernel(body: &str, directives: &str) -> String {
    format!(
        ".globl k; .p2align 8; .type k,@function; k: {body}; .rodata; .p2align 6; .amdhsa_kernel k; \
         .amdhsa_next_free_vgpr 4; .amdhsa_next_free_sgpr 6; {directives}; .end_amdhsa_kernel"
    )
}

fn metadata(symbol: &str, wave_size: u32, vgprs: u32, lds: u32) -> String {
    format!(
        "; .amdgpu_metadata; {{amdhsa.version: [1, 2], amdhsa.kernels: [{{.name: k, .symbol: {symbol}, \
         .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: {lds}, \
         .private_segment_fixed_size: 0, .wavefront_size: {wave_size}, .sgpr_count: 6, .vgpr_count: {vgprs}, \
         .max_flat_workgroup_size: 64}}]}}; .end_amdgpu_metadata"
    )
}

fn messages(findings: Vec<Finding>) -> String {
    findings.into_iter().map(|finding| format!("{} [{}]", finding.message, finding.kind)).collect::<Vec<_>>().join("\n")
}

/// What a source gives. Its code object is changed by `spoil` first, if that is given.
fn told(name: &str, code: &str, spoil: Option<fn(&mut [u8])>) -> String {
    let Some(spoil) = spoil else { return messages(check(name, code)) };
    let mut file = ObjectFile::new(Header::new(target(name)), assemble(name, code, false).object);
    spoil(file.object.sections.iter_mut().find(|section| section.name == ".rodata").unwrap().bytes.to_mut());
    let linked = link(&[("k", &file)]).unwrap();
    messages(Checker::new(Options::default()).file(std::io::Cursor::new(linked)).unwrap())
}

const AS_OBJECT: Option<fn(&mut [u8])> = Some(|_| {});

#[test]
fn a_sound_kernel_passes() {
    let body = "s_load_b32 s5, s[0:1], 0; v_mov_b32 v3, 0; s_endpgm";
    let code = kernel(body, ".amdhsa_user_sgpr_kernarg_segment_ptr 1") + &metadata("k.kd", 32, 4, 0);
    assert_eq!(told("gfx1100", &code, None) + &told("gfx1100", &code, AS_OBJECT), "");
}

#[test]
fn registers_stay_within_their_counts() {
    let using = |text: &str, directives| kernel(&format!("{text}; s_endpgm"), directives);
    let beyond = |register, name, room| {
        format!("{register} is used here, but `{name}` leaves room for only {room}; raise it by 1 [register-count]")
    };
    assert_eq!(told("gfx1100", &using("v_mov_b32 v4, 0", ""), None), beyond("v4", ".amdhsa_next_free_vgpr", 4));
    assert_eq!(told("gfx1100", &using("v_mov_b32 v7, 0", ""), AS_OBJECT), "");
    assert_eq!(told("gfx1100", &using("v_mov_b32 v8, 0", ""), AS_OBJECT), beyond("v8", ".amdhsa_next_free_vgpr", 8));
    assert_eq!(told("gfx900", &using("s_mov_b32 s6, 0", ""), None), beyond("s6", ".amdhsa_next_free_sgpr", 6));
    assert_eq!(
        told("gfx900", &using("s_mov_b32 vcc_lo, s14", ""), AS_OBJECT),
        beyond("s14", ".amdhsa_next_free_sgpr", 14)
    );
    let accumulator = using("v_accvgpr_write_b32 a0, 0", ".amdhsa_accum_offset 4");
    assert_eq!(told("gfx942", &accumulator, None), beyond("a0", ".amdhsa_next_free_vgpr", 0));
    let listed = using("v_mov_b32 v3, 0", "") + &metadata("k.kd", 32, 3, 0);
    assert_eq!(told("gfx1100", &listed, AS_OBJECT), beyond("v3", ".vgpr_count", 3));
    let shift = using("v_lshlrev_b64 v[0:1], v7, v[2:3]", ".amdhsa_accum_offset 8").replace("vgpr 4", "vgpr 8");
    assert!(told("gfx90a", &shift, None).ends_with("[shift-by-last-vgpr]"));
    assert_eq!(told("gfx942", &shift, None), "");
}

#[test]
fn wave_sizes_agree() {
    let saves = kernel("s_and_saveexec_b64 s[0:1], s[2:3]; s_endpgm", "");
    assert_eq!(
        told("gfx1100", &saves, AS_OBJECT),
        "this saves a mask of 64 lanes, but the descriptor asks for waves of 32 [wave-size]"
    );
    assert_eq!(told("gfx1100 +wavefrontsize64", &saves, AS_OBJECT), "");
    let listed = kernel("s_endpgm", "") + &metadata("k.kd", 64, 4, 0);
    assert_eq!(
        told("gfx1100", &listed, None),
        "the metadata's `.wavefront_size` is 64, but the descriptor's is 32 [wave-size]"
    );
}

#[test]
fn user_sgprs_add_up() {
    let pointer = ".amdhsa_user_sgpr_kernarg_segment_ptr 1";
    let uncounted = told("gfx1100", &kernel("s_endpgm", pointer), Some(|descriptor| descriptor[52] &= !0x3e));
    assert_eq!(uncounted, "the descriptor counts 0 user SGPRs, but enables 2 [user-sgprs]");
    let misplaced = told("gfx1100", &kernel("s_load_b32 s0, s[4:5], 0; s_endpgm", pointer), None);
    assert!(
        misplaced.ends_with("does not fill it; the address of the arguments is in s[0:1] [user-sgprs]"),
        "{misplaced}"
    );
}

#[test]
fn metadata_and_descriptors_match() {
    let plain = kernel("s_endpgm", "");
    assert!(
        told("gfx1100", &(plain.clone() + &metadata("k.kd", 32, 4, 256)), None)
            .contains("is 256, but the descriptor's is 0")
    );
    let other = told("gfx1100", &(plain.clone() + &metadata("other.kd", 32, 4, 0)), None);
    assert!(
        other.contains("`other`, which has no descriptor") && other.contains("does not list this kernel"),
        "{other}"
    );
    assert!(told("gfx1100", &plain.replace(".p2align 8", "s_endpgm"), None).ends_with("[entry]"));
}

#[test]
fn code_does_not_run_off_the_end() {
    let off = "after this the kernel can run off its end; add `s_endpgm` there [runs-off-end]";
    assert_eq!(told("gfx900", &kernel("v_mov_b32 v0, 0; .p2align 8", ""), None), off);
    assert_eq!(told("gfx1100", &kernel("s_cbranch_scc0 1f; s_endpgm; 1:", ""), AS_OBJECT), off);
    assert!(
        told("gfx1100", &kernel("v_mov_b32 v0, 0; s_code_end", ""), None).contains("a word that is no instruction")
    );
    assert_eq!(told("gfx1100", &kernel("1: s_branch 1b; v_mov_b32 v0, 0", ""), None), "");
}
