//! The targets and instructions of PTX.
//!
//! An instruction is generic over its [`types`], and has a modifier only for the types that PTX gives it to:
//!
//! ```
//! use opsmith_core::Instruction;
//! use opsmith_nvptx_defs::{Min, Reg, processors::Sm80, types::F16};
//!
//! let min = Min::<F16>::new(Reg::new(0), Reg::new(1), Reg::new(2)).with_ftz(true);
//! assert_eq!(min.print_for::<Sm80>().unwrap(), "min.ftz.f16 %rs0, %rs1, %rs2");
//! ```
//!
//! ```compile_fail,E0277
//! use opsmith_nvptx_defs::{Min, Reg, types::Bf16};
//!
//! let min = Min::<Bf16>::new(Reg::new(0), Reg::new(1), Reg::new(2)).with_ftz(true);
//! ```

mod modifiers;
mod operands;
pub mod rules;
mod syntax;
mod targets;
pub mod text;
pub mod types;

pub use modifiers::*;
pub use operands::*;
use opsmith_core::prelude::*;
pub use syntax::{Class, Named};
pub use targets::{Version, features, processors};
use types::Scalar;

/// The encodings.
pub mod encodings {
    use opsmith_core::prelude::*;

    /// Text, which is all that PTX has.
    #[encoding]
    pub struct PTX;
}

/// The implicit registers.
pub mod registers {
    /// The name of each. No declared instruction has one.
    pub const NAMES: &[&str] = &[];
}

/// The classes of instructions.
pub mod classes {
    opsmith_core::members! { opsmith_core::Classes:
        /// It stands for an intrinsic that does nothing but give a result.
        PURE,
    }
}

isa! {
    /// The instructions of PTX.
    pub static NVPTX;
    mod arithmetic;
    mod bits;
    mod compare;
    mod control;
    mod convert;
    mod float;
    mod memory;
}
