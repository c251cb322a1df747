//! Runs PTX kernels on the CPU.
//!
//! Each instruction is planned once: where the inputs of its semantics come from, and where the results go. What is
//! here knows registers, state spaces and modifiers, and no instruction.

mod access;
mod calls;
mod constants;
mod copies;
mod effects;
mod inputs;
mod meetings;
mod order;
mod plan;
mod program;
mod sinks;
mod sources;
mod specials;
mod start;
mod trace;
mod unit;
mod warp;

use std::sync::Arc;

use opsmith_codegen::emulator::machine::{Dispatch, Memory, Unit};
use opsmith_codegen::emulator::{self, RunError};
use opsmith_core::{Faults, Isa, suggestion};

use self::program::Program;
use crate::{Module, NVPTX};

/// A kernel of a PTX module, ready for [`Launch::run`](emulator::Launch::run).
#[derive(Clone)]
pub struct Kernel(Arc<Program>);

/// Why a module gives no [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KernelError {
    /// The module is not legal. These are the errors of [`check`](crate::check).
    #[error("{0}")]
    Illegal(Faults),
    /// It has no such kernel, or one that the emulator cannot hold.
    #[error("{0}")]
    Unusable(String),
}

impl Kernel {
    /// Finds a kernel in the text of a module.
    pub fn new(source: &[u8], name: &str) -> Result<Self, KernelError> {
        Self::with_isa(&NVPTX, source, name)
    }

    /// The same for an instruction set that extends [`NVPTX`].
    pub fn with_isa(isa: &'static Isa, source: &[u8], name: &str) -> Result<Self, KernelError> {
        let module = Module::parse_with(isa, source).map_err(KernelError::Illegal)?;
        let is_kernel = |function: &crate::tree::Function| function.is_kernel && function.body.is_some();
        let kernel = module.function(name).filter(|&id| is_kernel(&module[id])).ok_or_else(|| {
            let kernels = module.functions.iter().filter(|function| is_kernel(function));
            let nearest = suggestion(name, kernels.map(|kernel| kernel.name.as_str()));
            KernelError::Unusable(format!("there is no kernel `{}`{nearest}", name.escape_debug()))
        })?;
        Program::new(module, kernel).map(|program| Self(Arc::new(program))).map_err(KernelError::Unusable)
    }
}

impl emulator::Kernel for Kernel {
    fn name(&self) -> &str {
        &self.0.function(self.0.kernel()).name
    }

    fn load(&self, dispatch: &Dispatch, memory: &mut Memory<'_>) -> Result<Box<dyn Unit>, RunError> {
        let loaded = start::Loaded::new(self.0.clone(), dispatch, memory).map_err(RunError::Launch)?;
        Ok(Box::new(unit::Multiprocessor::new(Arc::new(loaded))))
    }
}
