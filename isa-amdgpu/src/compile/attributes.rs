//! The attributes of a function that bear on its code.

use opsmith_codegen::ir::{Denormals, Function};
use opsmith_core::{Diagnostic, Target};

use super::wave_size;
use crate::resources::MAX_WORKGROUP_SIZE;

/// Checks `target-features` against the target, and applies the older way to state denormal modes. Where the newer
/// attributes speak too, they decide.
pub(super) fn apply_features(function: &mut Function, target: &Target) -> Result<(), Diagnostic> {
    let Function { attributes, f32_denormals, other_denormals, place, .. } = function;
    let is_unset = |key| attributes.get(key).is_none();
    let all_unset = is_unset("denormal-fp-math");
    for feature in attributes.get("target-features").unwrap_or_default().split(',') {
        let (is_on, name) = (!feature.starts_with('-'), feature.trim_start_matches(['+', '-']));
        let mode = if is_on { Denormals::Keep } else { Denormals::Flush };
        match (name, name.strip_prefix("wavefrontsize").and_then(|size| size.parse::<u32>().ok())) {
            ("fp32-denormals", _) if all_unset && is_unset("denormal-fp-math-f32") => *f32_denormals = mode,
            ("fp64-denormals" | "fp64-fp16-denormals", _) if all_unset => *other_denormals = mode,
            (_, Some(size)) if is_on != (size == wave_size(target)) => {
                let lanes = wave_size(target);
                let message = format!(
                    "the function asks for `{feature}`, but the target has waves of {lanes}; choose the other wave size"
                );
                return Err(Diagnostic::new(*place, message));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The most work-items that a workgroup of the kernel may have.
pub(super) fn max_workgroup_size(function: &Function) -> Result<u32, Diagnostic> {
    let required = function.required_workgroup_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    let stated = function.attributes.get("amdgpu-flat-work-group-size");
    let stated = stated.map(|range| range.split_once(',').and_then(|(_, most)| most.trim().parse().ok()).unwrap_or(0));
    match required.or(stated).unwrap_or(MAX_WORKGROUP_SIZE) {
        size @ 1..=MAX_WORKGROUP_SIZE => Ok(size),
        _ => {
            Err(Diagnostic::new(function.place, format!("a workgroup must have 1 to {MAX_WORKGROUP_SIZE} work-items")))
        }
    }
}
