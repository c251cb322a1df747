//! Tests of the built-in instruction sets.

mod allocation;
mod any_input;
mod builders;
mod compound;
mod data_share;
mod emulator;
mod files;
mod fuzzed;
mod generations;
mod images;
mod implicit;
mod lone_struct;
mod names;
mod new_instruction;
mod ordering;
mod own_isa;
mod reference;
mod reported;
mod round_trip;
mod samples;
mod sort;
mod stats;
mod targets;
mod unresolved;
mod vector_alu;
mod vector_memory;

use opsmith::amdgpu::{AMDGPU, features};
use opsmith::{Parser, Target};

fn target(name: &str) -> Target {
    features::FAMILY.target(name).unwrap()
}

/// The bytes of one line, or the error's message.
fn assemble(target: &Target, line: &str) -> Result<Vec<u8>, String> {
    let mut parser = Parser::new(&AMDGPU, target);
    parser.parse(line).map(|(_, bytes)| bytes.to_vec()).map_err(|error| error.message().to_owned())
}

/// Every AMDGPU processor, in each wave size that it has.
fn all_targets() -> Vec<Target> {
    let waves = |target: Target| ["+wavefrontsize32", "+wavefrontsize64"].map(|wave| target.adjusted(wave).ok());
    let targets: Vec<_> = features::FAMILY.targets().flat_map(waves).flatten().collect();
    assert!(!targets.is_empty());
    targets
}
