//! Builds kernels in Rust, with no text in between. One [`Kernel`] compiles for any target.
//!
//! Types are values, so a framework can choose them at run time. Nothing converts by itself, except that a Rust number
//! takes the type of what it meets. A wrong use makes [`Kernel::build`] fail, with the place of the call.

mod builder;
mod control;
mod lower;
mod memory;
mod types;
mod value;

use std::panic::Location;

use opsmith_core::Faults;

pub use self::builder::Builder;
use self::builder::Step;
#[doc(hidden)]
pub use self::lower::Intrinsics;
pub use self::memory::{Array, Variable};
pub use self::types::Type;
pub use self::value::{Input, Value};
use crate::BuildError;
use crate::driver::{Fault, Request};

/// A well-typed kernel, for the function `compile_kernels` of a target.
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    workgroup: [u32; 3],
    steps: Vec<Step>,
    blocks: u32,
}

impl Kernel {
    /// The kernel that `body` describes. It must be launched with `workgroup` work-items along x, y and z.
    #[track_caller]
    pub fn build(name: &str, workgroup: [u32; 3], body: impl FnOnce(&Builder)) -> Result<Self, BuildError> {
        let builder = Builder::new(workgroup);
        body(&builder);
        let (steps, blocks) = builder.finish()?;
        Ok(Self { name: name.into(), workgroup, steps, blocks })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size of its workgroups.
    pub fn workgroup(&self) -> [u32; 3] {
        self.workgroup
    }
}

/// Runs a back end on the kernels, and traces its faults to their calls.
#[doc(hidden)]
pub fn compile<T>(
    kernels: &[&Kernel],
    intrinsics: &Intrinsics,
    back_end: impl FnOnce(&Request) -> Result<T, Faults<Fault>>,
) -> Result<T, Faults<BuildError>> {
    let make = |target: &dyn crate::ir::Target| lower::module(kernels, intrinsics, target);
    let traced = |Fault { diagnostic, .. }| {
        let location = lower::step_at(kernels, diagnostic.place).map_or(Location::caller(), |step| step.location);
        BuildError::new(location, diagnostic.message)
    };
    back_end(&Request { built: Some(&make), ..Request::new(&[]) })
        .map_err(|faults| faults.into_iter().map(traced).collect())
}
