//! PTX: a [checker](check), a [tree] to read, change and print, and a back end for LLVM IR text.
//!
//! ```
//! let source = "define ptx_kernel void @set(ptr addrspace(1) %p) {\n store i32 7, ptr addrspace(1) %p\n ret void\n}";
//! let ptx = opsmith_nvptx::compile(source.as_bytes(), &opsmith_nvptx::target("sm_80", None).unwrap()).unwrap();
//! assert!(ptx.contains("st.global.b32 [%rd0], 7;"));
//! ```

mod compile;
#[cfg(feature = "emulator")]
pub mod emulator;
mod gates;
mod read;
mod stats;
pub mod tree;

pub use compile::{compile, compile_request};
use opsmith_codegen::BuildError;
use opsmith_codegen::jit::{self, Intrinsics};
use opsmith_core::{Faults, Target, TargetError};
#[doc(no_inline)]
pub use opsmith_nvptx_defs::{text::parse, *};
pub use read::{check, check_with};
pub use stats::{FunctionStats, Need, Stats, stats};
pub use tree::Module;

/// The target with a name such as `sm_80`. Without a version such as `8.0`, [`compile`] states the lowest that serves.
pub fn target(name: &str, version: Option<&str>) -> Result<Target, TargetError> {
    let target = features::FAMILY.target(name)?;
    version.map_or(Ok(target), |version| version.parse::<Version>()?.restrict(&target))
}

/// Compiles kernels that were built in Rust into one module.
pub fn compile_kernels(kernels: &[&jit::Kernel], target: &Target) -> Result<String, Faults<BuildError>> {
    const INTRINSICS: Intrinsics = Intrinsics {
        local_id: "llvm.nvvm.read.ptx.sreg.tid",
        group_id: "llvm.nvvm.read.ptx.sreg.ctaid",
        barrier: "llvm.nvvm.barrier0",
        barrier_needs_fences: false,
    };
    jit::compile(kernels, &INTRINSICS, |request| compile_request(request, target))
}

/// The features of `target` as clang lists them: a version, and the processor itself.
pub fn listed_features(target: &Target) -> [String; 2] {
    [Version::initial(target).feature(), target.to_string()]
}
