//! Branches, loops, lane masks and hazards.

use crate::{Listing, gfx1100, kernel, wave64};

fn counting_to(limit: &str) -> String {
    kernel(
        "",
        &format!(
            "br label %loop; loop:; %i = phi i32 [0, %entry], [%next, %loop]; %next = add i32 %i, 1; \
             %more = icmp ult i32 %next, {limit}; br i1 %more, label %loop, label %done; \
             done:; store i32 %next, ptr addrspace(1) %p"
        ),
    )
}

#[test]
fn a_uniform_loop_leaves_exec_alone() {
    let listing = Listing::new(&counting_to("%n"), &gfx1100());
    listing.has(&["s_add_i32", "s_cmp_lt_u32", "s_cbranch_scc1"]);
    assert_eq!(listing.count("exec"), 0);
}

#[test]
fn a_value_that_leaves_a_divergent_loop_is_kept_for_each_lane() {
    let listing = Listing::new(&counting_to("%id"), &gfx1100());
    listing.has(&["v_add_nc_u32", "v_cmp_lt_u32"]);
    listing.has(&["s_cbranch_execnz", "s_mov_b32 exec_lo"]);
    Listing::new(&counting_to("%id"), &wave64()).has(&["s_cbranch_execnz", "s_mov_b64 exec"]);
}

#[test]
fn conditional_subtraction_is_a_compare_and_swap_loop() {
    for (operation, otherwise) in [("usub_cond", "v_cndmask_b32_e32 v2, v1,"), ("usub_sat", "v_cndmask_b32_e32 v2, 0,")]
    {
        let body = format!(
            "%cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id; \
             %old = atomicrmw {operation} ptr addrspace(3) %cell, i32 %n monotonic; store i32 %old, ptr addrspace(1) %p"
        );
        let source = format!("@cells = addrspace(3) global [64 x i32] poison\n{}", kernel("", &body));
        let listing = Listing::new(&source, &gfx1100());
        listing.has(&["ds_load_b32", "s_waitcnt lgkmcnt(0)", "s_mov_b32", ".L", "v_subrev_nc_u32"]);
        listing.has(&["v_cmp_le_u32", otherwise, "ds_cmpstore_rtn_b32", "s_waitcnt lgkmcnt(0)", "v_cmp_eq"]);
        listing.has(&["v_cmp_eq", "s_and_not1_b32 exec_lo, exec_lo"]);
        listing.has(&["s_cbranch_execnz", "s_mov_b32 exec_lo"]);
    }
}

#[test]
fn a_load_from_the_last_round_is_waited_for() {
    let body = "br label %loop; loop:; %x = phi i32 [0, %entry], [%v, %again]; \
                %i = phi i32 [0, %entry], [%next, %again]; \
                %y = xor i32 %x, %id; store i32 %y, ptr addrspace(1) %p; %next = add i32 %i, 1; \
                %more = icmp ult i32 %next, %n; br i1 %more, label %again, label %done; \
                again:; %at = getelementptr i32, ptr addrspace(1) %p, i32 %id; %v = load i32, ptr addrspace(1) %at; \
                br label %loop; done:";
    let listing = Listing::new(&kernel("", body), &gfx1100());
    listing.has(&["global_load_b32", "s_branch"]);
    listing.has(&[".L", "s_waitcnt vmcnt(0)", "v_xor_b32"]);
}

#[test]
fn only_wave64_has_the_hazards_of_lane_masks() {
    let body = "%c = icmp ult i32 %id, 5; %s = select i1 %c, i32 %n, i32 %id; %d = icmp ult i32 %s, 9; \
                %t = select i1 %d, i32 3, i32 %s; %e = icmp eq i32 %t, 3; br i1 %e, label %then, label %done; \
                then:; store i32 %t, ptr addrspace(1) %p; br label %done; done:";
    assert_eq!(Listing::new(&kernel("", body), &gfx1100()).count("depctr"), 0);
    let listing = Listing::new(&kernel("", body), &wave64());
    listing.has(&["v_cmp_gt_u32_e32 vcc", "s_waitcnt_depctr depctr_va_vcc(0)"]);
}
