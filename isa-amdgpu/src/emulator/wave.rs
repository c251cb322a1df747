//! The registers of a wave.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{
    JUNK, PRIVATE_WINDOW, Rows, SHARED_WINDOW, Ticket, fill_with_junk, first_lanes,
};
use opsmith_core::{Bank, Register, Target};

use super::outstanding::Outstanding;
use crate::codes::banks;
use crate::features;
use crate::object::{Descriptor, Setting};
use crate::semantics::{FloatFormat, Rounding, bit, field, join};

/// Where each scalar register lies among [`Wave::scalars`]. The SGPRs come first.
pub(super) mod scalars {
    pub const VCC: usize = 106;
    pub const TTMP: usize = 108;
    pub const M0: usize = 124;
    pub const EXEC: usize = 126;
    pub const FLAT_SCRATCH: usize = 128;
    pub const XNACK_MASK: usize = 130;
    pub const SCC: usize = 132;
    pub const MODE: usize = 133;
    pub const VGPR_BANKS: usize = 134;
    /// The top 16 bits of the private aperture, and above them those of the shared one.
    pub const MEMORY_BASES: usize = 135;
    /// A hardware register that is zero at the start, and has no effect.
    pub const IDLE: usize = 136;
    /// These stand in for no register: zero, the count of instructions, and the part of an access that is being located.
    pub const ZERO: usize = 137;
    pub const CLOCK: usize = 138;
    pub const PART: usize = 139;
}

/// The scalar banks: where each starts, how many registers it has, and their name.
pub(super) const SCALAR_BANKS: [(Bank, usize, usize, &str); 8] = [
    (banks::SGPR, 0, scalars::VCC, "s"),
    (banks::VCC, scalars::VCC, 2, "vcc"),
    (banks::TTMP, scalars::TTMP, 16, "ttmp"),
    (banks::M0, scalars::M0, 1, "m0"),
    (banks::EXEC, scalars::EXEC, 2, "exec"),
    (banks::FLAT_SCRATCH, scalars::FLAT_SCRATCH, 2, "flat_scratch"),
    (banks::XNACK_MASK, scalars::XNACK_MASK, 2, "xnack_mask"),
    (banks::SCC, scalars::SCC, 1, "scc"),
];

// Bits of MODE.
pub(super) const DX10_CLAMP: u32 = 8;
pub(super) const IEEE: u32 = 9;
pub(super) const FP16_OVERFLOW: u32 = 23;

/// The register MODE.
#[derive(Clone, Copy)]
pub(super) struct FloatMode(pub u32);

impl FloatMode {
    /// For an instruction that does not read MODE: round to the nearest, keep denormals, and clamp NaNs.
    pub const FIXED: Self = Self(0xf0 | 1 << DX10_CLAMP);

    /// f32 has two bits of its own, and f16 and f64 share the next two.
    fn bits(self, first: u32, format: FloatFormat) -> u32 {
        field(self.0, first + if format == FloatFormat::F32 { 0 } else { 2 }, 2)
    }

    pub fn rounding(self, format: FloatFormat) -> Rounding {
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::Zero][self.bits(0, format) as usize]
    }

    pub fn flushes_sources(self, format: FloatFormat) -> bool {
        self.bits(4, format) & 1 == 0 && format != FloatFormat::BF16
    }

    pub fn flushes_results(self, format: FloatFormat) -> bool {
        self.bits(4, format) & 2 == 0 && format != FloatFormat::BF16
    }

    pub fn has(self, flag: u32) -> bool {
        bit(self.0, flag)
    }
}

/// How many vector registers a kernel has. Their rows follow those that instructions use for their inputs.
#[derive(Clone, Copy)]
pub(super) struct Files {
    vgprs: usize,
    agprs: usize,
}

impl Files {
    /// The row that holds the number of each lane.
    pub const LANES: usize = 159;
    pub const FIRST: usize = 160;

    pub fn new(descriptor: &Descriptor, target: &Target) -> Self {
        let count = descriptor.get(Setting::NextFreeVgpr) as usize;
        match (descriptor.get(Setting::AccumOffset) as usize).min(count) {
            _ if !target.has::<features::mai_insts>() => Self { vgprs: count, agprs: 0 },
            0 => Self { vgprs: count, agprs: count },
            vgprs => Self { vgprs, agprs: count - vgprs },
        }
    }

    /// The rows of a bank, if it is one of vectors.
    pub fn rows(self, bank: Bank) -> Option<std::ops::Range<usize>> {
        let end = Self::FIRST + self.vgprs;
        [(banks::VGPR, Self::FIRST..end), (banks::AGPR, end..end + self.agprs)]
            .into_iter()
            .find_map(|(each, rows)| (each == bank).then_some(rows))
    }

    /// The name of the scalar with this index, or past them of a row.
    pub fn name(self, index: usize) -> String {
        let scalar = SCALAR_BANKS.iter().find(|&&(_, first, count, _)| (first..first + count).contains(&index));
        match (scalar, index.checked_sub(Self::FIRST)) {
            (Some((_, _, 1, name)), _) => (*name).to_owned(),
            (Some((_, first, 2, name)), _) => format!("{name}_{}", ["lo", "hi"][index - first]),
            (Some((_, first, _, name)), _) => format!("{name}{}", index - first),
            (None, Some(number)) if number < self.vgprs => format!("v{number}"),
            (None, Some(number)) => format!("a{}", number - self.vgprs),
            (None, None) if index == scalars::MODE => "mode".to_owned(),
            (None, None) => String::new(),
        }
    }

    /// The register that has this name.
    pub fn named(self, name: &str) -> Option<usize> {
        let bank = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let (bank, number) = match name.rsplit_once('_') {
            Some((pair, "lo")) => (pair, 0),
            Some((pair, "hi")) => (pair, 1),
            _ if name == "mode" => return Some(scalars::MODE),
            _ if name == "m0" || bank == name => (name, 0),
            _ => (bank, name[bank.len()..].parse().ok()?),
        };
        match bank {
            "v" => self.rows(banks::VGPR)?.nth(number),
            "a" => self.rows(banks::AGPR)?.nth(number),
            _ => SCALAR_BANKS
                .iter()
                .find(|it| it.3 == bank)
                .and_then(|&(_, first, count, _)| (first..first + count).nth(number)),
        }
    }

    pub fn end(self) -> usize {
        Self::FIRST + self.vgprs + self.agprs
    }
}

/// Consecutive registers. Scalars and vectors are numbered together, by their index and by their row.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: usize,
    pub words: usize,
    /// A bit for each half of a register that counts.
    pub halves: u8,
}

impl Span {
    pub fn scalars(first: usize, words: usize) -> Self {
        Self { first, words, halves: 0b11 }
    }

    /// The registers `moved` places after these. There are none for a register that is not stored.
    pub fn of(register: Register, moved: u32, files: Files) -> Result<Option<Self>, Cause> {
        let scalar = || SCALAR_BANKS.iter().find(|bank| bank.0 == register.bank).map(|bank| bank.1..bank.1 + bank.2);
        let Some(bank) = files.rows(register.bank).or_else(scalar) else { return Ok(None) };
        let (index, words) = (u64::from(register.index) + u64::from(moved), register.width.max(1));
        if index + u64::from(words) > bank.len() as u64 {
            return Err(Cause::Illegal("a register is past those that the kernel's descriptor asks for".into()));
        }
        Ok(Some(Self::scalars(bank.start + index as usize, words.into())))
    }

    pub fn registers(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.words
    }

    pub fn is_vector(&self) -> bool {
        self.first >= Files::FIRST
    }
}

pub(super) struct Wave {
    pub rows: Rows,
    /// There is room for any byte as an index.
    pub scalars: [u32; 256],
    pub lanes: u32,
    /// The address of the next instruction, and of the one that was begun last.
    pub pc: u64,
    pub current: u64,
    /// The lanes that were active when that one began.
    pub active: u64,
    pub outstanding: Outstanding,
    /// Its last arrival at the workgroup's barrier that it has not yet waited for.
    pub arrival: Option<Ticket>,
    pub is_waiting: bool,
}

impl Wave {
    pub fn new(files: Files, lanes: u32, target: &Target) -> Self {
        let (mut rows, outstanding) = (Rows::new(files.end()), Outstanding::new(files.end(), target));
        rows[Files::LANES] = std::array::from_fn(|lane| lane as u32);
        Self {
            rows,
            scalars: [0; _],
            lanes,
            pc: 0,
            current: 0,
            active: 0,
            outstanding,
            arrival: None,
            is_waiting: false,
        }
    }

    pub fn reset(&mut self, entry: u64) {
        fill_with_junk(&mut self.rows[Files::FIRST..], first_lanes(self.lanes));
        self.scalars = [JUNK; _];
        // An M0 that nobody has set must not let LDS accesses pass, where it bounds them.
        for index in [
            scalars::M0,
            scalars::EXEC + 1,
            scalars::SCC,
            scalars::VGPR_BANKS,
            scalars::IDLE,
            scalars::ZERO,
            scalars::CLOCK,
        ] {
            self.scalars[index] = 0;
        }
        self.scalars[scalars::MEMORY_BASES] = (SHARED_WINDOW >> 32 | PRIVATE_WINDOW >> 48) as u32;
        self.outstanding.settle();
        (self.pc, self.current, self.arrival, self.is_waiting) = (entry, entry, None, false);
    }

    /// The register at `first` that has a bit for each lane.
    #[inline]
    pub fn mask(&self, first: usize) -> u64 {
        join(if self.lanes == 64 { self.scalars[first + 1] } else { 0 }, self.scalars[first])
    }

    #[inline]
    pub fn set_mask(&mut self, first: usize, mask: u64) {
        self.scalars[first] = mask as u32;
        if self.lanes == 64 {
            self.scalars[first + 1] = (mask >> 32) as u32;
        }
    }

    /// What plans depend on, with the bits `heeded` of M0.
    #[inline]
    pub fn settings(&self, heeded: u32) -> Settings {
        let [mode, banks, m0] = [scalars::MODE, scalars::VGPR_BANKS, scalars::M0].map(|index| self.scalars[index]);
        Settings { mode, banks, m0: m0 & heeded }
    }
}

/// The registers that say how an instruction works, and which registers its operands mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub mode: u32,
    pub banks: u32,
    pub m0: u32,
}
