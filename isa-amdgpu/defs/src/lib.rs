//! AMDGPU's processors, encodings and instructions, declared for opsmith.

pub mod classes;
pub mod codes;
pub mod encodings;
pub mod instructions;
pub mod operands;
pub mod registers;
pub mod rules;
mod table;

pub use instructions::AMDGPU;
pub use table::{features, processors};

/// What a file that declares or builds AMDGPU instructions needs in scope.
pub mod prelude {
    pub use half::{bf16, f16};
    pub use opsmith_core::prelude::*;

    pub use crate::operands::*;
    pub use crate::{classes, encodings, features, registers, rules};
}

/// Refuses a processor that the table knows, but whose instructions are not all declared.
pub fn require_declared(target: &opsmith_core::Target) -> Result<(), opsmith_core::TargetError> {
    if target.has::<features::declared>() {
        return Ok(());
    }
    let declared = features::FAMILY.targets().filter(opsmith_core::Target::has::<features::declared>);
    let names: Vec<_> = declared.map(|other| other.processor().name).collect();
    let message = format!("the instructions of {target} are not declared yet; those of {} are", names.join(", "));
    Err(opsmith_core::TargetError(message))
}
