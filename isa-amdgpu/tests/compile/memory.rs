//! Addresses, waits and the memory model.

use crate::{Listing, gfx1100, kernel};

const LOADS: &str = "s_waitcnt vmcnt(0)";
const STORES: &str = "s_waitcnt_vscnt null, 0x0";

fn listing(body: &str) -> Listing {
    Listing::new(&kernel("", body), &gfx1100())
}

#[test]
fn typed_pointers_give_the_same_code() {
    let source = |pointer: &str| {
        format!(
            "define amdgpu_kernel void @k({pointer} %out, float %a, float %b) {{\n%r = fdiv float %a, %b\n\
             %at = getelementptr float, {pointer} %out, i64 2\nstore float %r, {pointer} %at\nret void\n}}"
        )
    };
    let typed = Listing::new(&source("float addrspace(1)*"), &gfx1100());
    typed.has(&["v_div_fixup_f32", "v_mov_b32", "global_store_b32 v1, v0, s[0:1] offset:8"]);
    assert_eq!(typed.0, Listing::new(&source("ptr addrspace(1)"), &gfx1100()).0);
}

#[test]
fn an_argument_may_reach_past_those_that_are_loaded_at_the_start() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(4) byref([200 x i32]) %words, ptr addrspace(1) %p) {
        %at = getelementptr i32, ptr addrspace(4) %words, i64 127
        %pair = load <2 x i32>, ptr addrspace(4) %at, align 4
        store <2 x i32> %pair, ptr addrspace(1) %p
        ret void
    }";
    let listing = Listing::new(source, &gfx1100());
    assert!(listing.0.iter().any(|line| line.starts_with("s_load_b64") && line.ends_with("0x1fc")));
}

#[test]
fn loads_in_order_get_the_loosest_wait() {
    let loads = ["a", "b", "c"].map(|name| format!("%{name}.at = getelementptr i32, ptr addrspace(1) %p, i32 %{name}.index; %{name} = load i32, ptr addrspace(1) %{name}.at"));
    let indices = "%a.index = and i32 %id, 1; %b.index = and i32 %id, 2; %c.index = and i32 %id, 4";
    let product = "%x = mul i32 %a, %a; %y = mul i32 %x, %b; %r = mul i32 %y, %c; store i32 %r, ptr addrspace(1) %p";
    let listing = Listing::new(&kernel("", &format!("{indices}; {}; {product}", loads.join("; "))), &gfx1100());
    listing.has(&["global_load_b32", "s_waitcnt vmcnt(2)", "v_mul_lo_u32"]);
    listing.has(&["s_waitcnt vmcnt(1)", "v_mul_lo_u32", "s_waitcnt vmcnt(0)", "v_mul_lo_u32"]);
}

#[test]
fn an_index_that_may_be_negative_takes_a_whole_address() {
    let store = "%at = getelementptr i32, ptr addrspace(1) %p, i32 %i; store i32 1, ptr addrspace(1) %at";
    let wide = listing(&format!("%i = sub i32 %id, 1; {store}"));
    wide.has(&["v_add_co_u32", "v_add_co_ci_u32"]);
    assert_eq!(wide.count(", off"), 1);
    assert_eq!(listing(&format!("%i = add i32 %id, 1; {store}")).count("v_add_co"), 0);
}

#[test]
fn an_acquire_empties_the_caches_that_its_scope_does_not_share() {
    let load =
        |scope| listing(&format!("%v = load atomic i32, ptr addrspace(1) %p syncscope({scope:?}) acquire, align 4"));
    let (device, workgroup, wave) = (load("agent"), load("workgroup"), load("wavefront"));
    device.has(&["global_load_b32 v0, v0, s[0:1] glc", LOADS, "buffer_gl1_inv", "buffer_gl0_inv"]);
    workgroup.has(&["global_load_b32 v0, v0, s[0:1] glc", LOADS, "buffer_gl0_inv"]);
    assert_eq!(wave.count("glc") + wave.count("_inv"), 0);
}

#[test]
fn a_release_waits_for_all_earlier_accesses() {
    let store = "store i32 %id, ptr addrspace(1) %p";
    let release = listing(&format!("{store}; %v = atomicrmw add ptr addrspace(1) %p, i32 %id release"));
    release.has(&[STORES, "global_atomic_add_u32"]);
    assert_eq!((release.count("global_atomic_add_u32"), release.count("_inv")), (1, 0));
    let fence = r#"fence syncscope("workgroup")"#;
    let barrier = listing(&format!("{store}; {fence} release; call void @llvm.amdgcn.s.barrier(); {fence} acquire"));
    barrier.has(&[STORES, "s_barrier", "buffer_gl0_inv"]);
}

#[test]
fn a_volatile_access_passes_the_caches_and_is_waited_for() {
    let listing = listing("%v = load volatile i32, ptr addrspace(1) %p; store volatile i32 %v, ptr addrspace(1) %p");
    listing.has(&["global_load_b32 v1, v0, s[0:1] glc dlc", LOADS]);
    listing.has(&["global_store_b32 v0, v1, s[0:1] dlc", STORES]);
}

#[test]
fn a_volatile_access_to_a_buffer_passes_the_caches_too() {
    let body = "%d = load <4 x i32>, ptr addrspace(1) %p; \
        %v = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %d, i32 %id, i32 0, i32 -2147483648); \
        call void @llvm.amdgcn.raw.buffer.store.i32(i32 %v, <4 x i32> %d, i32 %id, i32 0, i32 -2147483648)";
    assert_eq!(["offen glc dlc", "offen dlc"].map(|policy| listing(body).count(policy)), [1, 1]);
}

#[test]
fn no_store_overtakes_a_scalar_load_of_memory_that_may_change() {
    let after = |metadata: &str, step: &str| {
        listing(&format!(
            "%old = load i32, ptr addrspace(1) %p{metadata}; {step}; \
             %far = getelementptr i32, ptr addrspace(1) %p, i32 9; store i32 %old, ptr addrspace(1) %far"
        ))
    };
    let store = "store i32 %id, ptr addrspace(1) %p";
    after("", store).has(&["s_waitcnt lgkmcnt(0)", "global_store_b32"]);
    after("", "call void @llvm.amdgcn.s.barrier()").has(&["s_waitcnt lgkmcnt(0)", "s_barrier"]);
    after(", !invariant.load !{}", store).has(&["global_store_b32", "s_waitcnt lgkmcnt(0)"]);
}

#[test]
fn a_flat_access_is_split_where_the_processor_gets_a_wide_one_wrong() {
    let loads = |name: &str, space: u8, align: u32| {
        let pointer = format!("ptr addrspace({space})");
        let body = format!(
            "%near = inttoptr i32 %id to {pointer}; %flat = addrspacecast {pointer} %near to ptr; \
             %far = addrspacecast ptr addrspace(1) %p to ptr; %c = icmp ult i32 %id, %n; \
             %any = select i1 %c, ptr %flat, ptr %far; %v = load volatile <4 x i32>, ptr %any, align {align}"
        );
        Listing::new(&kernel("", &body), &crate::FAMILY.target(name).unwrap()).count("flat_load")
    };
    assert_eq!([loads("gfx803", 5, 16), loads("gfx803", 3, 16), loads("gfx900", 5, 16)], [4, 1, 1]);
    assert_eq!([loads("gfx1010", 3, 8), loads("gfx1010", 3, 16), loads("gfx1030", 3, 8)], [2, 1, 1]);
}
