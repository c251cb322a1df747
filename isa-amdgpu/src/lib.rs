//! The AMDGPU target of opsmith: code objects, listings and the back end.

mod assembler;
pub mod binary;
pub mod check;
mod compile;
mod disassembly;
#[cfg(feature = "emulator")]
pub mod emulator;
mod flow;
mod handwritten;
pub mod object;
pub mod ordering;
pub mod resources;
mod start;
pub mod stats;

pub use assembler::{Dialect, assemble, stated_header};
pub use compile::{Emit, compile, compile_request};
pub use disassembly::{Disassembly, DisassemblyError, DisassemblyOptions, Listing};
pub use handwritten::{KernelBuilder, RunTime};
#[doc(no_inline)]
pub use opsmith_amdgpu_defs::*;
use opsmith_codegen::BuildError;
use opsmith_codegen::jit::{self, Intrinsics};
use opsmith_core::{Faults, Isa, Target, TargetError};

/// The target with an id such as `gfx1100` or `gfx90a:xnack-`.
pub fn target(id: &str) -> Result<Target, TargetError> {
    features::FAMILY.target(id)
}

/// Compiles kernels that were built in Rust into one module.
pub fn compile_kernels(kernels: &[&jit::Kernel], target: &Target, emit: Emit) -> Result<Vec<u8>, Faults<BuildError>> {
    const INTRINSICS: Intrinsics = Intrinsics {
        local_id: "llvm.amdgcn.workitem.id",
        group_id: "llvm.amdgcn.workgroup.id",
        barrier: "llvm.amdgcn.s.barrier",
        barrier_needs_fences: true,
    };
    jit::compile(kernels, &INTRINSICS, |request| compile_request(request, target, emit))
}

/// The instructions for `target`: [`AMDGPU`], unless it names a set that extends this.
fn isa(target: &Target) -> &'static Isa {
    target.isa_or(&AMDGPU)
}
