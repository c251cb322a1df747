//! AMDGPU's processors, encodings and instructions, declared for opsmith.

pub mod addresses;
pub mod classes;
pub mod codes;
pub mod counters;
pub mod encodings;
pub mod instructions;
pub mod operands;
pub mod purposes;
pub mod registers;
pub mod rules;
#[cfg(feature = "emulator")]
pub mod semantics;
mod table;
pub mod timings;

pub use instructions::AMDGPU;
#[cfg(not(feature = "emulator"))]
pub use opsmith_core::no_semantics as semantics;
pub use table::{features, processors};

/// What a file that declares or builds AMDGPU instructions needs in scope.
pub mod prelude {
    pub use half::{bf16, f16};
    pub use opsmith_core::prelude::*;

    pub use crate::operands::*;
    pub use crate::{addresses, classes, encodings, features, purposes, registers, rules, semantics, timings};
}
