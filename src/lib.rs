//! An assembler, a disassembler, checkers, an emulator and a compiler for AMDGPU and PTX, all derived from instruction
//! structs. The same tools serve an instruction set of your own.
//!
//! | to | use |
//! |---|---|
//! | build a kernel in Rust, and compile it for any target | [`jit::Kernel`]; `amdgpu::compile_kernels`, `nvptx::compile_kernels` |
//! | compile LLVM IR text | `amdgpu::compile`, `nvptx::compile`; with a [`driver::Request`], their `compile_request` |
//! | write a kernel from instruction structs | `amdgpu::KernelBuilder`, with `amdgpu::instructions` |
//! | analyse or change machine code | `amdgpu::binary` |
//! | assemble a text, or list a file | `amdgpu::assemble`, `amdgpu::Disassembly`; for any instruction set, [`asm`] |
//! | find missing waits and hazards | `amdgpu::check` |
//! | check, read, change or print PTX | `nvptx::check`, `nvptx::stats`, `nvptx::Module` |
//! | run a kernel on the CPU | `emulator::Launch`, with the `emulator::Kernel` of a target |
//! | decode, parse or encode one instruction | [`Decoder`], [`Parser`], [`Inst`], [`Instruction`] |
//! | look up instructions | [`mod@reference`] |
//! | declare instructions, or a whole set | [`prelude`], [`mod@declare`], `semantics` |
//!
//! | Cargo feature | adds |
//! |---|---|
//! | `amdgpu`, `nvptx` | the module of that name |
//! | `emulator` | the emulators, and the semantics of each instruction |
//! | `serde` | `Serialize` for the types of [`mod@reference`] |
//! | `cli` | the command, and all of the above; this is the default |
//!
//! No call prints, exits or panics on its input. Each error implements [`std::error::Error`] and names its place. A call
//! that goes on after a fault returns all of them as [`Faults`].

#[cfg(feature = "amdgpu")]
pub use opsmith_amdgpu as amdgpu;
pub use opsmith_codegen::{BuildError, asm, driver, jit, object, reference};
#[cfg(feature = "emulator")]
pub use opsmith_codegen::{emulator, semantics};
pub use opsmith_core::{
    Bank, Classes, DecodeError, Decoder, Desc, Diagnostic, Effects, EncodeError, Encoded, Faults, Flags, Inst,
    Instruction, Isa, Operand, ParseError, Parser, Place, Register, Registers, StaticTarget, Symbol, Target,
    TargetError, Text, Value, View, Virtual, prelude, shown,
};
#[cfg(feature = "nvptx")]
pub use opsmith_nvptx as nvptx;

/// What declarations are made of, for a new type of operand or a new instruction set, and for a tool that reads a
/// [`Desc`] closely. The attributes and their macros are in the [`prelude`].
pub mod declare {
    #[cfg(not(feature = "emulator"))]
    pub use opsmith_core::no_semantics;
    pub use opsmith_core::{
        Alias, Binding, Condition, Cursor, Encoding, Exists, Facts, Family, Feature, Field, FieldType, Form, Holds,
        Implicit, Issue, Kind, Layout, Literal, Meaning, Name, Number, Opaque, OperandDesc, OperandType, Piece,
        Placement, Predicate, Processor, Purposes, Reading, Related, Role, Room, Rule, Run, Site, Steps, Style, Term,
        Timing, TimingRule, Values, Violation, When, Width, Widths, Window, dotted, field_type, ir, members,
        operand_type, pattern,
    };
}
