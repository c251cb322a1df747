//! The target-neutral assembler driver and compiler of opsmith.

pub mod analysis;
pub mod asm;
pub mod driver;
#[cfg(feature = "emulator")]
pub mod emulator;
#[cfg(feature = "emulator")]
pub mod interpreter;
pub mod ir;
pub mod llvm;
pub mod machine;
pub mod object;
pub mod passes;
pub mod select;
