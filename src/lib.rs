//! An assembler, a disassembler and a compiler for AMDGPU and PTX, all derived from instruction structs.
//!
//! | to | use |
//! |---|---|
//! | compile LLVM IR text | `amdgpu::compile`, `nvptx::compile`; with a [`driver::Request`], their `compile_request` |
//! | assemble or disassemble a text | [`asm`] |
//! | check, read, change or print PTX | `nvptx::check`, `nvptx::stats`, `nvptx::Module` |
//! | list an ELF object | `amdgpu::Listing` |
//! | run a kernel on the CPU | `emulator::Launch`, with the `emulator::Kernel` of a target |
//! | decode or parse one instruction at a time | [`Decoder`], [`Parser`], [`Inst`] |
//! | build an instruction in Rust | [`Instruction`], and the structs of `amdgpu::instructions` and `nvptx` |
//! | declare instructions | [`instruction`], [`encoding`], [`processors!`], [`declare!`], [`isa!`] |
//!
//! The names at the top serve every instruction set. Each target has a module, behind a Cargo feature of its name; the
//! feature `cli` adds the command. The compiler's IR and passes are no part of this interface.

#[cfg(feature = "amdgpu")]
pub use opsmith_amdgpu as amdgpu;
#[cfg(feature = "emulator")]
pub use opsmith_codegen::emulator;
pub use opsmith_codegen::{asm, driver, object};
pub use opsmith_core::*;
#[cfg(feature = "nvptx")]
pub use opsmith_nvptx as nvptx;
