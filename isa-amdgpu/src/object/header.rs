//! What an ELF header says of the processor and the runtime.

use object::elf;
use object::write::elf::FileHeader;
use opsmith_amdgpu_defs::features;
use opsmith_core::Target;

use super::{ObjectError, fault};

/// The part of `e_flags` that names the processor.
const MACHINE_MASK: u32 = 0xff;
/// A generic processor has a version, here, which grows when it comes to cover more.
const GENERIC_VERSION_SHIFT: u32 = 24;
/// The ABI version in a header is this much less than the code object version.
const FIRST_VERSION: u8 = 2;

/// A setting of the target id, and where `e_flags` holds it.
struct IdSetting {
    name: &'static str,
    is_supported: fn(&Target) -> bool,
    /// Of two bits: 0 if the processor lacks it, 1 for either way, 2 for off and 3 for on.
    shift: u32,
    /// Before version 4 there is one bit.
    old_bit: u32,
}

const ID_SETTINGS: [IdSetting; 2] = [
    IdSetting { name: "sramecc", is_supported: Target::has::<features::sramecc_support>, shift: 10, old_bit: 0x200 },
    IdSetting { name: "xnack", is_supported: Target::has::<features::xnack_support>, shift: 8, old_bit: 0x100 },
];

/// The runtime that loads a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// None in particular.
    Unknown = 0,
    /// ROCm's, which HIP and OpenCL use.
    Hsa = 64,
    /// AMD's graphics drivers.
    Pal = 65,
    /// Mesa's.
    Mesa = 66,
}

impl System {
    const ALL: [Self; 4] = [Self::Unknown, Self::Hsa, Self::Pal, Self::Mesa];

    /// Its triple, such as `amdgcn-amd-amdhsa`.
    pub fn triple(self) -> &'static str {
        match self {
            Self::Unknown => "amdgcn-unknown-unknown",
            Self::Hsa => "amdgcn-amd-amdhsa",
            Self::Pal => "amdgcn-amd-amdpal",
            Self::Mesa => "amdgcn-mesa-mesa3d",
        }
    }

    /// The system of a triple, which may be cut short or go on. There is none unless the triple starts with `amdgcn`.
    pub fn of_triple(triple: &str) -> Option<Self> {
        let mut parts = triple.split('-');
        (parts.next()? == "amdgcn").then_some(())?;
        let named = |part| Self::ALL[1..].iter().find(|system| system.triple().rsplit('-').next() == Some(part));
        Some(parts.find_map(named).copied().unwrap_or(Self::Unknown))
    }
}

/// What a file is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    /// The processor and the settings of its target id. The wave size is each kernel's own.
    pub target: Target,
    /// The runtime.
    pub system: System,
    /// The code object version, which only [`System::Hsa`] heeds.
    pub version: u8,
}

impl Header {
    /// The code object versions that can be written. Older ones can be read.
    pub const VERSIONS: std::ops::RangeInclusive<u8> = 4..=6;

    /// For ROCm's runtime, in the newest version.
    pub fn new(target: Target) -> Self {
        Self { target, system: System::Hsa, version: *Self::VERSIONS.end() }
    }

    /// As `.amdgcn_target` and the metadata spell it: `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn target_id(&self) -> String {
        format!("{}--{}", self.system.triple(), self.target)
    }

    /// The lines of assembly that ask for this header.
    pub(crate) fn directives(&self) -> String {
        let target = format!("\t.amdgcn_target \"{}\"\n", self.target_id());
        let version = self.version.clamp(*Self::VERSIONS.start(), *Self::VERSIONS.end());
        if self.system == System::Hsa { format!("{target}\t.amdhsa_code_object_version {version}\n") } else { target }
    }

    /// Whether the processor stands for a whole family. Versions before 6 cannot say so.
    pub(super) fn is_generic(&self) -> bool {
        self.target.processor().name.ends_with("-generic")
    }

    fn has_old_flags(&self) -> bool {
        self.system != System::Hsa || self.version < 4
    }

    pub(super) fn to_elf(self, e_type: elf::FileType) -> FileHeader {
        let mut flags = self.target.processor().id;
        for setting in ID_SETTINGS.iter().filter(|setting| (setting.is_supported)(&self.target)) {
            flags |= match (self.has_old_flags(), self.target.setting(setting.name)) {
                (true, on) => setting.old_bit * u32::from(on != Some(false)),
                (false, on) => on.map_or(1, |on| 2 + u32::from(on)) << setting.shift,
            };
        }
        if self.is_generic() && self.system == System::Hsa && self.version >= 6 {
            flags |= 1 << GENERIC_VERSION_SHIFT;
        }
        FileHeader {
            os_abi: elf::OsAbi(self.system as u8),
            abi_version: if self.system == System::Hsa { self.version.saturating_sub(FIRST_VERSION) } else { 0 },
            e_type,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(flags),
        }
    }

    pub(super) fn from_elf(header: &FileHeader) -> Result<Self, ObjectError> {
        if header.e_machine != elf::EM_AMDGPU {
            return Err(fault!("this ELF file is not for AMDGPU: its `e_machine` is {}", header.e_machine.0));
        }
        let (flags, machine) = (header.e_flags.0, header.e_flags.0 & MACHINE_MASK);
        let target = features::FAMILY.targets().find(|target| target.processor().id == machine);
        let target = target.ok_or_else(|| fault!("`e_flags` names the unknown processor {machine:#x}"))?;
        let system = System::ALL.into_iter().find(|&system| system as u8 == header.os_abi.0);
        let mut read = Self { system: system.unwrap_or(System::Unknown), ..Self::new(target) };
        if read.system == System::Hsa {
            read.version = header.abi_version.saturating_add(FIRST_VERSION);
        }
        for setting in ID_SETTINGS.iter().filter(|setting| (setting.is_supported)(&target)) {
            let sign = match (read.has_old_flags(), flags >> setting.shift & 3) {
                (true, _) if flags & setting.old_bit == 0 => '-',
                (false, 2) => '-',
                (false, 3) => '+',
                _ => continue,
            };
            read.target =
                read.target.adjusted(&format!("{sign}{}", setting.name)).map_err(|error| fault!("{error}"))?;
        }
        Ok(read)
    }
}
