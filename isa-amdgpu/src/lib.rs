//! The AMDGPU target of opsmith: code objects, listings and the back end.

mod assembler;
pub mod check;
mod compile;
mod disassembly;
#[cfg(feature = "emulator")]
pub mod emulator;
pub mod flow;
pub mod object;
pub mod ordering;
pub mod resources;
pub mod stats;

pub use assembler::{Dialect, assemble, stated_header};
pub use compile::{Emit, compile, compile_request};
pub use disassembly::{Disassembly, DisassemblyError, DisassemblyOptions, Listing};
pub use opsmith_amdgpu_defs::*;
