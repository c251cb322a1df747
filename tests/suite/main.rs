//! Tests of the built-in instruction sets.

mod allocation;
mod any_input;
mod compound;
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
use opsmith::amdgpu::features;

fn target(name: &str) -> Target {
    features::FAMILY.target(name).unwrap()
}

/// Every AMDGPU processor, in each wave size that it has.
fn all_targets() -> Vec<Target> {
    let waves = |target: Target| ["+wavefrontsize32", "+wavefrontsize64"].map(|wave| target.adjusted(wave).ok());
    let targets: Vec<_> = features::FAMILY.targets().flat_map(waves).flatten().collect();
    assert!(!targets.is_empty());
    targets
}
