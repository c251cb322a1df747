//! The target-neutral assembler driver and compiler of opsmith.

pub mod analysis;
pub mod asm;
#[cfg(feature = "emulator")]
pub mod emulator;
pub mod ir;
pub mod llvm;
pub mod machine;
pub mod object;
pub mod passes;
pub mod select;
