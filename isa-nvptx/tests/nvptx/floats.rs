//! Which instructions floating-point operations become.

use crate::{FLUSHING, compile, kernel, mnemonics};

/// What computes `expression` of `%a` and `%b`, in which `T` stands for `ty`.
fn selected(target: &str, attributes: &str, ty: &str, expression: &str) -> Vec<String> {
    let body = format!("%r = {expression}; store T %r, ptr %out").replace('T', ty);
    let mut words = mnemonics(target, &kernel(&format!("ptr %out, {ty} %a, {ty} %b"), attributes, &body));
    words.retain(|word| !word.starts_with("st.") && !word.starts_with("cvta."));
    words
}

#[test]
fn division_is_as_accurate_as_it_must_be() {
    let cases = [
        ("fdiv T %a, %b", "div.rn"),
        ("fdiv T %a, %b, !fpmath !0", "div.full"),
        ("fdiv arcp T %a, %b", "div.full"),
        ("fdiv fast T %a, %b", "div.approx"),
    ];
    for (expression, stem) in cases {
        for (ty, lanes) in [("float", 1), ("<2 x float>", 2), ("<4 x float>", 4)] {
            assert_eq!(selected("sm_80", "", ty, expression), vec![format!("{stem}.f32"); lanes]);
            assert_eq!(selected("sm_80", FLUSHING, ty, expression), vec![format!("{stem}.ftz.f32"); lanes]);
        }
    }
    assert_eq!(selected("sm_80", FLUSHING, "double", "fdiv fast T %a, %b"), ["div.rn.f64"]);
    assert_eq!(selected("sm_80", "", "float", "fdiv T 1.0, %b"), ["rcp.rn.f32"]);
}

#[test]
fn minimum_and_maximum_flush_only_where_the_type_can() {
    let all_flushing = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
    for (name, stem, nan) in
        [("minnum", "min", ""), ("maxnum", "max", ""), ("minimum", "min", ".NaN"), ("maximum", "max", ".NaN")]
    {
        let select = |attributes, ty, suffix| {
            selected("sm_80", attributes, ty, &format!("call T @llvm.{name}.{suffix}(T %a, T %b)"))
        };
        assert_eq!(select("", "float", "f32"), [format!("{stem}{nan}.f32")]);
        assert_eq!(select(FLUSHING, "float", "f32"), [format!("{stem}.ftz{nan}.f32")]);
        assert_eq!(select(FLUSHING, "half", "f16"), [format!("{stem}{nan}.f16")]);
        assert_eq!(select(all_flushing, "half", "f16"), [format!("{stem}.ftz{nan}.f16")]);
        for attributes in ["", FLUSHING, all_flushing] {
            assert_eq!(select(attributes, "bfloat", "bf16"), [format!("{stem}{nan}.bf16")]);
            assert_eq!(select(attributes, "<2 x bfloat>", "v2bf16"), [format!("{stem}{nan}.bf16x2")]);
        }
    }
}

#[test]
fn the_older_attribute_flushes_too() {
    assert_eq!(selected("sm_80", r#""nvptx-f32ftz"="true""#, "float", "fadd T %a, %b"), ["add.rn.ftz.f32"]);
    assert_eq!(selected("sm_80", r#""nvptx-f32ftz"="false""#, "float", "fadd T %a, %b"), ["add.rn.f32"]);
}

#[test]
fn a_sign_changes_without_flushing_and_leaves_the_bits_of_a_nan() {
    assert_eq!(selected("sm_80", FLUSHING, "float", "fneg nnan T %a"), ["neg.f32"]);
    assert_eq!(selected("sm_80", "", "float", "fneg T %a"), ["xor.b32"]);
    assert_eq!(selected("sm_80", "", "double", "call T @llvm.fabs.f64(T %a)"), ["and.b64"]);
    assert_eq!(
        selected("sm_80", "", "float", "fadd T %a, %b; %n = fneg T %r; %c = fmul T %n, %b; store T %c, ptr %out")[1],
        "neg.f32"
    );
    assert_eq!(selected("sm_50", "", "half", "fneg T %a"), ["xor.b16"]);
}

#[test]
fn only_operations_that_may_fuse_go_without_a_rounding_mode() {
    assert_eq!(selected("sm_80", "", "float", "fmul T %a, %b"), ["mul.rn.f32"]);
    assert_eq!(selected("sm_80", "", "float", "fmul contract T %a, %b"), ["mul.f32"]);
}

#[test]
fn what_a_target_lacks_is_done_another_way_or_refused() {
    assert_eq!(selected("sm_90", "", "bfloat", "fadd T %a, %b"), ["add.rn.bf16"]);
    assert_eq!(selected("sm_80", "", "bfloat", "fadd T %a, %b"), ["mov.b16", "fma.rn.bf16"]);
    let widened = ["cvt.f32.f16", "cvt.f32.f16", "add.rn.f32", "cvt.rn.f16.f32"];
    assert_eq!(selected("sm_50", "", "half", "fadd T %a, %b"), widened);

    let minimum =
        kernel("ptr %p, float %a", "", "%r = call float @llvm.minimum.f32(float %a, float %a); store float %r, ptr %p");
    assert!(compile("sm_75", &minimum).unwrap().contains("setp.nan.f32"));
    let would_flush = kernel("ptr %p, bfloat %a", FLUSHING, "%r = fdiv bfloat %a, %a; store bfloat %r, ptr %p");
    assert!(compile("sm_80", &would_flush).unwrap().contains("div.rn.f32"));
}
