//! Code objects of version 6: kernels with their descriptors and metadata, as ELF files or as assembly.

mod assembly;
mod descriptor;
mod elf;
mod metadata;

pub use assembly::{is_symbol_name, write_assembly};
pub use descriptor::{Descriptor, Setting};
pub use elf::{Linkage, write_elf};
pub use metadata::{Argument, ArgumentKind, Launch};

use opsmith_amdgpu_defs::instructions::SCodeEnd;
use opsmith_core::{Instruction, Target};

/// The triple of every code object.
pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

const VERSION: u8 = 6;
const ENTRY_ALIGN: usize = 256;
/// The size of a line of the instruction cache.
const LINE_BYTES: usize = 128;
/// The processor fetches this far past the last line that holds code.
const PREFETCH_BYTES: usize = 3 * LINE_BYTES;

/// One kernel. Its `Code` is bytes for an ELF file, and lines for assembly.
#[derive(Clone, Debug)]
pub struct Kernel<Code> {
    /// The symbol of its code. That of its descriptor adds [`DESCRIPTOR_SUFFIX`].
    pub name: String,
    /// Its instructions.
    pub code: Code,
    /// What the hardware must know to start it.
    pub descriptor: Descriptor,
    /// What the runtime must know beside that.
    pub launch: Launch,
}

/// Marks the symbol of a descriptor, which is what a loader takes for a kernel.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";

impl<Code> Kernel<Code> {
    fn descriptor_symbol(&self) -> String {
        format!("{}{DESCRIPTOR_SUFFIX}", self.name)
    }
}

fn target_id(target: &Target) -> String {
    format!("{TRIPLE}--{target}")
}

/// The word that fills the gaps between kernels.
fn padding(target: &Target) -> [u8; 4] {
    SCodeEnd::new().encode(target).ok().and_then(|bytes| bytes.first_chunk().copied()).unwrap_or_default()
}
