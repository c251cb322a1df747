//! Target ids, and switching features.

use opsmith::amdgpu::{self, Emit, KernelBuilder, features::FAMILY};
use opsmith::nvptx;

use crate::{assemble, target};

#[test]
fn a_target_id_holds_its_settings_and_prints_them_in_one_order() {
    for (id, sramecc, xnack, printed) in [
        ("gfx90a", None, None, "gfx90a"),
        ("gfx90a:sramecc+:xnack-", Some(true), Some(false), "gfx90a:sramecc+:xnack-"),
        ("gfx942:xnack+:sramecc-", Some(false), Some(true), "gfx942:sramecc-:xnack+"),
        ("carrizo:xnack+", None, Some(true), "gfx801:xnack+"),
        ("gfx10-1-generic:xnack-", None, Some(false), "gfx10-1-generic:xnack-"),
    ] {
        let named = target(id);
        assert_eq!((named.setting("sramecc"), named.setting("xnack")), (sramecc, xnack), "{id}");
        assert_eq!(named.to_string(), printed);
        assert_eq!(named, target(printed));
        assert_eq!(named.features(), target(named.processor().name).features());
    }
}

#[test]
fn a_wrong_target_id_is_refused_with_the_reason() {
    for (id, reason) in [
        ("gfx1100:xnack+", "gfx1100 has no setting for `xnack`"),
        ("gfx900:sramecc-", "gfx900 has no setting for `sramecc`"),
        ("gfx90a:xnack+:xnack-", "sets `xnack` twice"),
        ("gfx90a:xnack+:sramecc+:xnack+", "sets `xnack` twice"),
        ("gfx90a:xnack", "ends in `+` or `-`"),
        ("gfx90a:", "ends in `+` or `-`"),
        ("gfx90a:xnak+", "did you mean `xnack`?"),
        ("gfx90b:xnack+", "unknown processor `gfx90b`"),
    ] {
        let error = FAMILY.target(id).unwrap_err().to_string();
        assert!(error.contains(reason), "{id}: {error}");
    }
}

#[test]
fn a_setting_may_be_switched_like_a_feature() {
    assert_eq!(target("gfx90a:sramecc+:xnack+").adjusted("-xnack"), Ok(target("gfx90a:sramecc+:xnack-")));
    assert_eq!(target("gfx1010:xnack+").adjusted("+wavefrontsize64").unwrap().setting("xnack"), Some(true));
    assert_ne!(target("gfx90a:xnack-"), target("gfx90a"));
}

#[test]
fn a_feature_brings_its_instructions_and_takes_them_away() {
    for (without, with, feature, line) in [
        ("gfx900", "gfx906", "dot10-insts", "v_dot2_f32_f16 v0, v1, v2, v3"),
        ("gfx900", "gfx906", "dl-insts", "v_xnor_b32 v0, v1, v2"),
        ("gfx942", "gfx950", "prng-inst", "v_prng_b32 v0, v1"),
        ("gfx1100", "gfx1150", "salu-float", "s_add_f32 s0, s1, s2"),
    ] {
        let bytes = assemble(&target(with), line).unwrap();
        assert!(assemble(&target(without), line).is_err(), "{line}");
        assert_eq!(assemble(&target(without).adjusted(&format!("+{feature}")).unwrap(), line), Ok(bytes));
        let error = assemble(&target(with).adjusted(&format!("-{feature}")).unwrap(), line).unwrap_err();
        assert!(error.ends_with(&format!("does not exist on {with} with these features")), "{error}");
    }
}

#[test]
fn an_unknown_or_impossible_feature_is_refused_with_the_reason() {
    for (processor, changes, reason) in [
        ("gfx1250", "+cluster", "unknown feature `cluster`; did you mean `clusters`?"),
        ("gfx900", "+gfx10", "unknown feature `gfx10`"),
        ("gfx900", "+wavefrontsize32", "gfx900 cannot have `wavefrontsize32`, which needs `gfx10..`"),
        ("gfx1250", "+wavefrontsize64", "gfx1250 cannot have `wavefrontsize64`"),
        ("gfx1030", "+wavefrontsize32,+wavefrontsize64", "exactly one of"),
        ("gfx1030", "+xnack", "gfx1030 has no setting for `xnack`"),
    ] {
        let error = target(processor).adjusted(changes).unwrap_err().to_string();
        assert!(error.contains(reason), "{changes}: {error}");
    }
}

#[test]
fn a_target_of_another_instruction_set_is_refused() {
    let (sm_80, gfx1100) = (nvptx::target("sm_80", None).unwrap(), target("gfx1100"));
    for error in [
        amdgpu::compile(b"", &sm_80, Emit::Object).unwrap_err().to_string(),
        amdgpu::assemble(&sm_80, "s_endpgm").map(drop).unwrap_err().to_string(),
        KernelBuilder::new("k", [1; 3], &sm_80).finish(Emit::Object).unwrap_err().to_string(),
        nvptx::compile(b"", &gfx1100).unwrap_err().to_string(),
        nvptx::check(b".version 8.0 .target sm_80", Some(&gfx1100)).unwrap_err().to_string(),
    ] {
        assert!(error.contains("is a target of another instruction set"), "{error}");
    }
}
