//! What an instruction does with registers, in one numbering of all the files.

use std::fmt;

use opsmith_amdgpu_defs::codes::banks;
use opsmith_core::{Bank, Register};

/// Why an instruction touches a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Reads it, for none of the next four purposes.
    Source,
    /// Reads a bit for each lane.
    Mask,
    /// Reads what a product is added to.
    Sum,
    /// Reads the number of a lane.
    Lane,
    /// Reads what goes to memory.
    Data,
    /// Reads it without naming it.
    Implied,
    Result,
    /// Writes it without naming it.
    ImpliedResult,
}

/// The register files, as far as hazards tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Vgpr,
    Agpr,
    Sgpr,
    Vcc,
    Exec,
    M0,
    Hardware,
    /// No register: see [`Span::LDS`].
    Memory,
}

/// Each bank's file, its first word in the one numbering, and its size. The first 128 words are the general scalars, and
/// the low VGPRs lie so that their footprints differ from those of the low SGPRs.
const BANKS: [(Bank, File, u16, u16); 11] = [
    (banks::VGPR, File::Vgpr, 544, 1024),
    (banks::AGPR, File::Agpr, 256, 256),
    (banks::SGPR, File::Sgpr, 0, 106),
    (banks::TTMP, File::Sgpr, 112, 16),
    (banks::VCC, File::Vcc, 106, 2),
    (banks::EXEC, File::Exec, 128, 2),
    (banks::FLAT_SCRATCH, File::Sgpr, 108, 2),
    (banks::XNACK_MASK, File::Sgpr, 110, 2),
    (banks::TBA, File::Sgpr, 132, 2),
    (banks::TMA, File::Sgpr, 134, 2),
    (banks::M0, File::M0, 130, 1),
];
const FIRST_HARDWARE: u16 = 192;

/// Consecutive halves of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u16,
    end: u16,
}

impl Span {
    pub const NONE: Self = Self::words(0, 0);
    /// Stands for what LDS accesses do, which a barrier publishes.
    pub const LDS: Self = Self::words(140, 1);
    /// Stands for what loads put straight into LDS.
    pub const COPIED: Self = Self::words(141, 1);
    /// Stands for what scalar loads have yet to read.
    pub const UNREAD: Self = Self::words(142, 1);

    const fn words(first: u16, count: u16) -> Self {
        Self { start: 2 * first, end: 2 * (first + count) }
    }

    /// The span of registers that hold values, with its file.
    #[inline]
    pub fn of(register: Register) -> Option<(Self, File)> {
        let &(_, file, first, _) = BANKS.get(usize::from(register.bank.0))?;
        Some((Self::words(first + register.index as u16, register.width.into()), file))
    }

    /// A whole bank.
    pub fn whole(bank: Bank) -> Self {
        let (_, _, first, size) = BANKS[usize::from(bank.0)];
        Self::words(first, size)
    }

    pub const fn hardware(id: u16) -> Self {
        Self::words(FIRST_HARDWARE + id, 1)
    }

    /// One half of its first register.
    pub fn half(self, is_upper: bool) -> Self {
        let start = self.start + u16::from(is_upper);
        Self { start, end: start + 1 }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Its parts below and above `other`. Either may be empty.
    pub fn without(self, other: Self) -> [Self; 2] {
        [Self { end: other.start.min(self.end), ..self }, Self { start: other.end.max(self.start), ..self }]
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    pub fn end_word(self) -> u16 {
        self.end.div_ceil(2)
    }

    pub fn first_word(self) -> u16 {
        self.start / 2
    }

    pub fn word_count(self) -> u16 {
        self.end_word() - self.first_word()
    }

    /// A bit for each word, modulo 64. Spans whose footprints are disjoint do not overlap.
    #[inline]
    pub fn footprint(self) -> u64 {
        let ones = 1u64.checked_shl(self.word_count().into()).unwrap_or(0).wrapping_sub(1);
        ones.rotate_left(self.first_word().into())
    }

    /// A bit for each general scalar in it.
    #[inline]
    pub fn scalars(self) -> u128 {
        ((1u128 << self.word_count().min(127)) - 1).checked_shl(self.first_word().into()).unwrap_or(0)
    }

    /// Its registers, unless it stands for something else.
    pub fn register(self) -> Option<Register> {
        let word = self.first_word();
        let &(bank, _, first, _) = BANKS.iter().find(|(_, _, first, size)| (*first..first + size).contains(&word))?;
        (!self.is_empty()).then(|| Register { bank, index: (word - first).into(), width: self.word_count() as u8 })
    }
}

/// As assembly spells its registers.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Register { bank, index, width }) = self.register() else {
            return match self.first_word().checked_sub(FIRST_HARDWARE) {
                Some(id) => write!(f, "hwreg({id})"),
                None => f.write_str("LDS"),
            };
        };
        let (name, size) = (banks::NAMES[usize::from(bank.0)], BANKS[usize::from(bank.0)].3);
        match (size, width) {
            (3.., 1) => write!(f, "{name}{index}"),
            (3.., _) => write!(f, "{name}[{index}:{}]", index + u32::from(width) - 1),
            (2, 1) => write!(f, "{name}_{}", if index == 0 { "lo" } else { "hi" }),
            _ => f.write_str(name),
        }
    }
}

/// One thing that an instruction does with some registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub span: Span,
    pub role: Role,
    pub file: File,
}

impl Touch {
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self.role, Role::Result | Role::ImpliedResult)
    }

    #[inline]
    pub fn kind(self) -> Kinds {
        Kinds(1 << (8 * self.file as u8 + self.role as u8))
    }
}

/// A set of pairs of a role and a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kinds(pub u64);

impl Kinds {
    /// Each of the roles with each of the files.
    pub const fn of(roles: &[Role], files: &[File]) -> Self {
        let (mut kinds, mut pair) = (0, 0);
        while pair < roles.len() * files.len() {
            kinds |= 1 << (8 * files[pair / roles.len()] as u8 + roles[pair % roles.len()] as u8);
            pair += 1;
        }
        Self(kinds)
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

const _: () = {
    let mut place = 0;
    while place < BANKS.len() {
        assert!(BANKS[place].0.0 as usize == place, "`BANKS` is in the order of the banks' numbers");
        place += 1;
    }
};
