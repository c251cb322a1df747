//! Tests of the built-in instruction sets.

mod allocation;
mod any_input;
mod data_share;
mod images;
mod implicit;
mod lone_struct;
mod reference;
mod round_trip;
mod samples;
mod unresolved;
mod vector_memory;

use opsmith::Target;
use opsmith::amdgpu::{features, require_declared};

fn target(name: &str) -> Target {
    features::FAMILY.target(name).unwrap()
}

/// Every AMDGPU processor whose instructions are declared, in each wave size that it has.
fn declared_targets() -> Vec<Target> {
    let declared = features::FAMILY.targets().filter(|target| require_declared(target).is_ok());
    let waves = |target: Target| ["+wavefrontsize32", "+wavefrontsize64"].map(|wave| target.adjusted(wave).ok());
    let targets: Vec<_> = declared.flat_map(waves).flatten().collect();
    assert!(!targets.is_empty());
    targets
}
