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

#[macro_use]
mod operands;
pub mod addresses;
pub mod rules;
#[cfg(feature = "emulator")]
pub mod semantics;
mod special;
mod targets;
pub mod text;
pub mod types;

pub use operands::*;
#[cfg(not(feature = "emulator"))]
pub use opsmith_core::no_semantics as semantics;
use opsmith_core::prelude::*;
pub use special::Special;
pub use targets::{Version, features, processors};

/// The encodings.
pub mod encodings {
    use opsmith_core::prelude::*;

    /// Text, which is all that PTX has.
    // Only this crate's own pages can reach what its operand types tell rustdoc.
    #[cfg_attr(doc, encoding(syntax = crate::text::SYNTAX, written))]
    #[cfg_attr(not(doc), encoding(syntax = crate::text::SYNTAX))]
    pub struct PTX;
}

/// The implicit registers.
pub mod registers {
    opsmith_core::members! { opsmith_core::Registers:
        /// The carry of extended arithmetic.
        CC,
        /// The thread's stack pointer.
        SP,
    }
}

/// What operands and modifiers are for.
pub mod purposes {
    opsmith_core::members! { opsmith_core::Purposes:
        /// Semantics need not read it: the emulator heeds it by itself, or it changes no result.
        PASSIVE,
        /// A `.cta_group` that must be the same throughout a kernel.
        KERNEL_GROUP,
    }
}

isa! {
    /// The instructions of PTX.
    pub static NVPTX;
    mod arithmetic;
    mod barriers;
    mod bits;
    mod caches;
    mod compare;
    mod control;
    mod convert;
    mod copies;
    mod devices;
    mod fabric;
    mod float;
    mod matrix;
    mod mbarrier;
    mod memory;
    mod moves;
    mod overrides;
    mod packed;
    mod sparse;
    mod tcgen05;
    mod tensors;
    mod textures;
    mod video;
    mod warp;
    mod wgmma;
    mod wmma;
}
