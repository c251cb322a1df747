//! Runs AMDGPU kernels on the CPU.
//!
//! Each instruction is decoded once, into a plan of where the inputs of its semantics come from and where the results
//! go. What is here knows registers and modifiers, and no instruction.

mod code;
mod execute;
mod fetch;
mod outstanding;
mod plan;
mod sinks;
mod sources;
mod start;
mod unit;
mod wave;

use std::ops::Range;
use std::sync::Arc;

use opsmith_codegen::emulator::machine::{Dispatch, Memory, Unit};
use opsmith_codegen::emulator::{self, RunError};
use opsmith_core::{Isa, Target, suggestion};

use crate::AMDGPU;
use crate::object::{Descriptor, Launch, ObjectError, ObjectFile, fault, link};

/// A kernel of a code object, ready for [`Launch::run`](emulator::Launch::run).
#[derive(Clone)]
pub struct Kernel {
    name: String,
    isa: &'static Isa,
    target: Target,
    descriptor: Descriptor,
    metadata: Option<Launch>,
    file: Arc<[u8]>,
    /// The address of its first instruction in the image.
    entry: u64,
    /// The part of the image that holds code.
    code: Range<u64>,
}

impl Kernel {
    /// Finds a kernel in a code object. A relocatable object is linked first.
    pub fn new(file: &[u8], name: &str) -> Result<Self, ObjectError> {
        let object = ObjectFile::read(file)?;
        if !object.is_linked() {
            return Self::new(&link(&[("the object", &object)]).map_err(|errors| errors[0].clone())?, name);
        }
        let kernels = object.kernels();
        let kernel = kernels.iter().find(|kernel| kernel.name == name).ok_or_else(|| {
            let nearest = suggestion(name, kernels.iter().map(|kernel| kernel.name));
            fault!("there is no kernel `{}`{nearest}", name.escape_debug())
        })?;
        let entry = kernel.entry.map(|(section, offset)| object.object[section].address.wrapping_add(offset));
        let mut segments = object.segments.iter().filter(|segment| segment.is_executable);
        let code = segments.find_map(|segment| {
            let code = segment.address..segment.address.saturating_add(segment.bytes.len() as u64);
            entry.filter(|entry| code.contains(entry)).map(|entry| (entry, code))
        });
        let (entry, code) =
            code.ok_or_else(|| fault!("the descriptor of `{}` points at no code", name.escape_debug()))?;
        let (target, descriptor, metadata) = (kernel.target, kernel.descriptor, object.launches()?.remove(name));
        Ok(Self { name: name.to_owned(), isa: &AMDGPU, target, descriptor, metadata, file: file.into(), entry, code })
    }

    /// The same kernel, read with an instruction set that extends [`AMDGPU`].
    pub fn with_isa(self, isa: &'static Isa) -> Self {
        Self { isa, ..self }
    }
}

impl emulator::Kernel for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn load(&self, dispatch: &Dispatch, memory: &mut Memory<'_>) -> Result<Box<dyn Unit>, RunError> {
        Ok(Box::new(unit::ComputeUnit::new(Arc::new(start::Loaded::new(self, dispatch, memory)?))))
    }
}
