//! An assembler, a disassembler and a compiler for AMDGPU and PTX, all derived from instruction structs.
//!
//! The names at the top are those of every instruction set; each target has a module, behind a Cargo feature of its
//! name.

#[cfg(feature = "amdgpu")]
pub use opsmith_amdgpu as amdgpu;
pub use opsmith_codegen::asm;
pub use opsmith_core::*;
