//! What moves when instructions are put in.

use super::*;

const LOAD: &str = "ds_load_b32 v1, v0";
const USE: &str = "v_mov_b32 v2, v1";
const WAIT: &str = "s_waitcnt lgkmcnt(0)";

#[test]
fn branches_keep_their_goals() {
    assert_mended(
        "gfx1100",
        &format!("s_cbranch_scc0 1f; 2: {USE}; {LOAD}; s_cbranch_scc1 2b; 1: s_endpgm"),
        &format!("s_cbranch_scc0 1f; 2: {WAIT}; {USE}; {LOAD}; s_cbranch_scc1 2b; 1: s_endpgm"),
    );
    assert_mended(
        "gfx1100",
        &format!("s_cbranch_scc0 4; {USE}; {LOAD}; s_cbranch_scc1 -4; s_endpgm"),
        &format!("s_cbranch_scc0 5; {WAIT}; {USE}; {LOAD}; s_cbranch_scc1 -5; s_endpgm"),
    );
}

#[test]
fn relocated_addresses_count_what_is_put_between() {
    let code = |wait: &str, low: &str, high: &str, symbol: &str| {
        format!(
            "v_mov_b32 v0, s0; s_getpc_b64 s[0:1]; .Lpc:; {wait}; s_add_co_u32 s0, s0, {symbol}@rel32@lo+{low}; \
             s_add_co_ci_u32 s1, s1, {symbol}@rel32@hi+{high}; s_endpgm; .Lcode: s_endpgm; .p2align 6; .Lword: .long 0; \
             .rodata; table: .long 1"
        )
    };
    for symbol in ["table", "elsewhere", ".Lcode", ".Lword"] {
        let mended = code("s_wait_alu depctr_sa_sdst(0)", "8", "16", symbol);
        assert_mended("gfx1201", &code("", "4", "12", symbol), &mended);
    }
}

#[test]
fn distances_from_the_program_counter_keep_their_goals() {
    let code = |distance: &str, wait: &str| {
        format!(
            "s_getpc_b64 s[0:1]; .Lpc: s_add_u32 s0, s0, {distance}; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]; \
             {LOAD}; {wait}; {USE}; .fill 9, 4, 0xbf800000; .Lgoal: s_endpgm"
        )
    };
    assert_mended("gfx1100", &code(".Lgoal-.Lpc", ""), &code(".Lgoal-.Lpc", WAIT));
    assert_mended("gfx1100", &code("60", ""), &code("64", WAIT));
    // With the wait, the constant no longer fits an inline code, and its literal adds to the distance.
    let longer = |distance, wait| code(distance, wait).replace(".fill 9", ".fill 10");
    assert_mended("gfx1100", &longer("64", ""), &longer("72", WAIT));
}

#[test]
fn each_expansion_of_a_macro_gets_its_own() {
    let code = format!(".macro use; {USE}; .endm; use; {LOAD}; use; use");
    assert_mended("gfx1100", &code, &format!("{USE}; {LOAD}; {WAIT}; {USE}; {USE}"));
}

#[test]
fn gfx10_1_never_branches_over_63_words() {
    let code = |words| format!("s_cbranch_scc0 {words}; .rept {words}; s_nop 0; .endr; s_endpgm");
    assert_eq!(check("gfx1010", &code(63))[0].kind, "branch-offset");
    assert_eq!(check("gfx1030", &code(63)), []);
    assert_mended("gfx1010", &code(63), &code(64));
}

#[test]
fn plain_assembly_pads_that_branch_and_adds_no_wait() {
    let bytes = |processor, padding| {
        let source =
            format!("s_cbranch_scc0 1f\n{padding}\n.rept 62\ns_not_b32 s0, 0\n.endr\ns_not_b32 s1, 1\n1: s_endpgm");
        let source = format!("s_load_dword s0, s[2:3], 0\n{source}");
        opsmith::amdgpu::assemble(&crate::target(processor), &source).unwrap().object.sections[0].bytes.to_vec()
    };
    assert_eq!(bytes("gfx1010", ""), bytes("gfx1030", "s_nop 0"));
    assert_eq!(bytes("gfx1030", "").len(), 8 + 65 * 4);
}

#[test]
fn a_function_waits_for_its_caller() {
    let code = |wait| format!(".type f,@function; f: {wait}; {USE}; s_setpc_b64 s[30:31]");
    assert_mended("gfx1100", &code(""), &code("s_waitcnt 0"));
    assert_mended("gfx1100", &code("s_waitcnt 0"), &code("s_waitcnt 0"));
}

#[test]
fn a_wait_goes_before_a_clause() {
    let clause = "s_clause 1; global_load_b32 v2, v0, s[0:1]; global_load_b32 v3, v1, s[0:1]";
    assert_mended("gfx1100", &format!("{LOAD}; {clause}"), &format!("{LOAD}; {WAIT}; {clause}"));
}

#[test]
fn padding_that_goes_is_made_up_for() {
    let code = |wait, nop| {
        format!("ds_read_b32 v1, v0; {wait}; v_mov_b32 v2, v1; .p2align 4; {nop}; v_mov_b32_dpp v3, v2 row_shr:1")
    };
    assert_mended("gfx900", &code("", ""), &code(WAIT, "s_nop 0; s_nop 0"));
}

#[test]
fn what_cannot_be_mended_is_refused_with_its_line() {
    let target = target("gfx1100");
    let refusal = |code: String| {
        let (assembler, mut dialect) = (Assembler::new(&AMDGPU, &target), Dialect::new(Header::new(target)));
        assemble_mended(&assembler, &mut dialect, &Source::new("k.s", &lines(&code))).unwrap_err()[0].to_string()
    };
    let expected =
        "k.s:1:1: error: an instruction after this is given as data, and needs `s_waitcnt lgkmcnt(0)` before it";
    assert_eq!(refusal(format!("{LOAD}; .long 0x7e040301")), expected);
    let expected = "k.s:4:1: error: instructions cannot be put in: which lines are assembled depends on sizes";
    assert_eq!(refusal(format!("a: {LOAD}; {USE}; .if . - a == 12; s_nop 0; .endif; s_endpgm")), expected);
}
