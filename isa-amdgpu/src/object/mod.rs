//! AMDGPU's ELF files: reading, writing and linking them, with their kernel descriptors and metadata.
//!
//! An [`ObjectFile`] is a [`Header`] and the [`Object`] that any instruction set uses. [`link`] turns relocatable ones
//! into a code object, and [`ObjectFile::kernels`] and [`ObjectFile::image`] give what a loader needs of that.

mod container;
mod descriptor;
mod elf;
mod header;
mod link;
mod load;
mod metadata;
pub mod relocation;
pub(crate) mod spelling;

use opsmith_codegen::object::Object;

pub use self::container::{Container, MAX_BUNDLE_BYTES, MAX_UNPACKED_BYTES, Member};
pub(crate) use self::container::{processor, runs_on, visit_objects};
pub use self::descriptor::{Descriptor, DescriptorError, InitialSgprs, Setting, Settings};
pub(crate) use self::elf::read::Extent;
pub use self::header::{Header, System};
pub use self::link::link;
pub(crate) use self::load::AddressMap;
pub use self::load::{Kernel, Segment};
pub use self::metadata::{Argument, ArgumentKind, Launch, Metadata};

/// Marks the symbol of a descriptor, which is what a loader takes for a kernel.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";
/// The alignment of a kernel's first instruction.
pub const ENTRY_ALIGN: u64 = 256;
/// The most bytes that a code object may take once it is loaded, and the largest alignment in it.
pub const MAX_IMAGE_BYTES: u64 = 1 << 32;

/// A relocatable object or a code object.
#[derive(Clone, Debug)]
pub struct ObjectFile<'a> {
    /// What it is made for.
    pub header: Header,
    /// Its sections and symbols. In a code object, the relocations are those that are left to the loader.
    pub object: Object<'a>,
    /// What a loader puts into memory. A relocatable object has none.
    pub segments: Vec<Segment<'a>>,
}

impl<'a> ObjectFile<'a> {
    /// A relocatable object.
    pub fn new(header: Header, object: Object<'a>) -> Self {
        Self { header, object, segments: Vec::new() }
    }

    /// Whether this is a code object, whose sections have their addresses.
    pub fn is_linked(&self) -> bool {
        !self.segments.is_empty()
    }
}

/// Why a file cannot be read, written or linked. The message names the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ObjectError(pub String);

/// An [`ObjectError`] from a format string.
macro_rules! fault {
    ($($message:tt)+) => { $crate::object::ObjectError(format!($($message)+)) };
}
pub(crate) use fault;
