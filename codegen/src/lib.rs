//! The target-neutral assembler driver and compiler of opsmith.

pub mod analysis;
pub mod asm;
mod build_error;
pub mod driver;
#[cfg(feature = "emulator")]
pub mod emulator;
#[cfg(feature = "emulator")]
pub mod interpreter;
pub mod ir;
pub mod jit;
pub mod llvm;
pub mod machine;
pub mod object;
pub mod passes;
pub mod reference;
pub mod select;
mod sort;

pub use build_error::BuildError;
#[cfg(feature = "emulator")]
pub use opsmith_semantics as semantics;
pub use sort::CompactSort;
