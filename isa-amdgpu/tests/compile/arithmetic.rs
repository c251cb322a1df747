//! Division, interpolation, minima and maxima, and the choice of unit.

use crate::{FLUSHING, Listing, gfx1100, kernel, lanewise};

const START: &str = "v_div_scale_f32 v_div_scale_f32 v_rcp_f32";
const STEPS: &str = "s_waitcnt_depctr v_fma_f32 v_fmac_f32 v_mul_f32 v_fma_f32 v_fmac_f32 v_fma_f32";
const END: &str = "v_div_fmas_f32 v_div_fixup_f32";
const BY_RECIPROCAL: &str = "v_rcp_f32 s_waitcnt_depctr v_mul_f32";

fn divide(attributes: &str, flags: &str, metadata: &str) -> Listing {
    lanewise(attributes, "float", "float", &format!("%r = fdiv {flags} float %a, %b{metadata}"))
}

#[test]
fn exact_division_touches_the_mode_only_in_a_flushing_function() {
    assert_eq!(divide("", "", "").mnemonics(), format!("{START} {STEPS} {END}"));
    let flushing = divide(FLUSHING, "", "");
    assert_eq!(flushing.mnemonics(), format!("{START} s_denorm_mode {STEPS} s_denorm_mode {END}"));
    flushing.has(&["v_rcp_f32", "s_denorm_mode 15", "s_waitcnt_depctr depctr_va_vdst(0)"]);
    flushing.has(&["s_denorm_mode 12", "v_div_fmas_f32"]);
}

#[test]
fn the_mode_of_the_other_types_outlasts_a_division() {
    let listing = divide(r#""denormal-fp-math"="preserve-sign,preserve-sign""#, "", "");
    assert_eq!((listing.count("s_denorm_mode 3"), listing.count("s_denorm_mode 0")), (1, 1));
}

#[test]
fn the_old_denormal_feature_counts_unless_the_attribute_speaks() {
    let old = r#""target-features"="-fp32-denormals""#;
    assert_eq!(divide(old, "", "").count("s_denorm_mode"), 2);
    assert_eq!(divide(&format!(r#"{old} "denormal-fp-math-f32"="ieee,ieee""#), "", "").count("s_denorm_mode"), 0);
}

#[test]
fn rough_division_scales_when_flushing_and_splits_off_exponents_when_not() {
    let scaled = divide(FLUSHING, "", ", !fpmath !0");
    assert_eq!(scaled.mnemonics(), format!("v_cmp_lt_f32 v_cndmask_b32 v_mul_f32 {BY_RECIPROCAL} v_mul_f32"));
    scaled.has(&["v_cmp_lt_f32_e64 vcc_lo, 0x6f800000, |v"]);

    let split = "v_frexp_mant_f32 v_frexp_mant_f32 v_frexp_exp_i32_f32 v_frexp_exp_i32_f32";
    let expected = format!("{split} {BY_RECIPROCAL} v_sub_nc_u32 v_ldexp_f32");
    assert_eq!(divide("", "", ", !fpmath !0").mnemonics(), expected);
    assert_eq!(divide("", "arcp", "").mnemonics(), expected);
}

#[test]
fn fast_division_multiplies_by_the_reciprocal() {
    for (attributes, flags) in [("", "fast"), (FLUSHING, "fast"), (FLUSHING, "arcp")] {
        assert_eq!(divide(attributes, flags, "").mnemonics(), BY_RECIPROCAL);
    }
}

#[test]
fn vectors_are_loaded_whole_and_divided_lane_by_lane() {
    for (lanes, store) in [(2, "global_store_b64"), (4, "global_store_b128")] {
        let ty = format!("<{lanes} x float>");
        let listing = lanewise("", &ty, &ty, &format!("%r = fdiv {ty} %a, %b"));
        assert_eq!(listing.count("v_div_fixup_f32"), lanes);
        assert_eq!(listing.count(store), 1);
    }
}

fn interpolate(result: &str, name: &str, high: &str) -> String {
    let call = format!("call {result} @llvm.amdgcn.interp.{name}(float %na, float %nb, float %c{high})");
    let body = format!("%na = fneg float %a; %nb = fneg float %b; %r = {call}");
    lanewise("", "float", result, &body).computation().join("; ")
}

#[test]
fn interpolation_takes_in_negations_and_the_high_half() {
    assert_eq!(interpolate("float", "inreg.p10", ""), "v_interp_p10_f32 v0, -v0, -v1, v2 wait_exp:0");
    assert_eq!(interpolate("float", "inreg.p2", ""), "v_interp_p2_f32 v0, -v0, -v1, v2 wait_exp:0");
    for (name, rounding) in [("inreg.p10.f16", ""), ("p10.rtz.f16", "_rtz")] {
        let expected = format!("v_interp_p10{rounding}_f16_f32 v0, -v0.h, -v1, v2.h op_sel:[1,0,1,0] wait_exp:0");
        assert_eq!(interpolate("float", name, ", i1 true"), expected);
    }
    let expected = "v_interp_p2_f16_f32 v0.l, -v0.h, -v1, v2 op_sel:[1,0,0,0] wait_exp:0";
    assert_eq!(interpolate("half", "inreg.p2.f16", ", i1 true"), expected);
}

#[test]
fn negating_a_word_does_not_negate_its_low_half() {
    let expected = "v_xor_b32_e32 v0, 0x80000000, v0; v_interp_p2_f16_f32 v0.l, v0.l, -v1, v2 wait_exp:0";
    assert_eq!(interpolate("half", "inreg.p2.f16", ", i1 false"), expected);
}

fn extremum(attributes: &str, name: &str, ty: &str, suffix: &str) -> Listing {
    lanewise(attributes, ty, ty, &format!("%r = call {ty} @llvm.{name}.{suffix}({ty} %a, {ty} %b)"))
}

#[test]
fn only_minimum_and_maximum_test_for_nans() {
    for side in ["min", "max"] {
        assert_eq!(extremum("", &format!("{side}num"), "float", "f32").mnemonics(), format!("v_{side}_f32"));
        let strict = extremum("", &format!("{side}imum"), "float", "f32");
        assert_eq!(strict.mnemonics(), format!("v_{side}_f32 v_cmp_o_f32 v_cndmask_b32"));
        strict.has(&["v_cndmask_b32_e32 v0, 0x7fc00000, v"]);
    }
}

#[test]
fn bfloat_is_widened_and_keeps_its_denormals() {
    assert_eq!(extremum("", "minnum", "bfloat", "bf16").mnemonics(), "v_lshlrev_b32 v_and_b32 v_min_f32");
    assert_eq!(extremum(FLUSHING, "maximum", "bfloat", "bf16").count("v_max_f32"), 0);
    assert_eq!(extremum("", "minimum", "<2 x bfloat>", "v2bf16").count("v_cmp_o_f32"), 2);
}

#[test]
fn uniform_values_stay_on_the_scalar_unit() {
    let body = "%m = mul i32 %n, 7; %c = icmp ult i32 %m, 9; %s = select i1 %c, i32 %m, i32 %n; \
                %r = sub i32 %s, %id; store i32 %r, ptr addrspace(1) %p";
    Listing::new(&kernel("", body), &gfx1100()).has(&[
        "s_mul_i32",
        "s_cmp_gt_u32",
        "s_cselect_b32",
        "v_sub_nc_u32_e32",
    ]);
}

#[test]
fn sources_change_places_for_the_short_form_and_move_for_the_bus() {
    assert_eq!(lanewise("", "i32", "i32", "%r = xor i32 %a, 1000").computation(), ["v_xor_b32_e32 v1, 0x3e8, v1"]);
    let two_literals = lanewise("", "float", "float", "%r = call float @llvm.fma.f32(float %a, float 3.0, float 5.0)");
    assert_eq!(two_literals.mnemonics(), "s_mov_b32 v_fmaak_f32");
}

#[test]
fn the_clocks_are_read_without_scalar_memory() {
    let body = "%a = call i64 @llvm.readcyclecounter(); %b = call i64 @llvm.readsteadycounter(); \
                %r = xor i64 %a, %b; store i64 %r, ptr addrspace(1) %p";
    for (name, reads) in [("gfx1100", 1), ("gfx1201", 3)] {
        let listing = Listing::new(&kernel("", body), &crate::FAMILY.target(name).unwrap());
        assert_eq!((listing.count("HW_REG_SHADER_CYCLES"), listing.count("MSG_RTN_GET_REALTIME")), (reads, 1));
    }
}

#[test]
fn on_gfx90a_a_wide_shift_never_takes_its_amount_from_the_last_vgpr() {
    let body = r#"%by = call i32 asm sideeffect "", "={v7}"(); %x = call i64 asm sideeffect "", "={v[0:1]}"(); "#
        .to_owned()
        + "%wide = zext i32 %by to i64; %r = shl i64 %x, %wide; store i64 %r, ptr addrspace(1) %p";
    for (name, count) in [("gfx90a", 9), ("gfx942", 8)] {
        let text = crate::assembly(&kernel("", &body), &crate::FAMILY.target(name).unwrap());
        assert!(text.contains("v7, v[0:1]") && text.contains(&format!("next_free_vgpr {count}\n")), "{text}");
    }
}
