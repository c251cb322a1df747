//! The one space of 512 codes that every register and source field selects from, and the fields' windows on it.

use opsmith_core::{Bank, Meaning, Run, Window, field_type};

use crate::prelude::*;

/// The register files, and the special registers, each of which counts as a file of its own.
pub mod banks {
    use opsmith_core::Bank;

    macro_rules! banks {
        ($($(#[$doc:meta])* $NAME:ident = $text:literal),* $(,)?) => {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Number { $($NAME),* }
            $($(#[$doc])* pub const $NAME: Bank = Bank(Number::$NAME as u8);)*
            /// What each bank is called in assembly.
            pub const NAMES: &[&str] = &[$($text),*];
        };
    }

    banks! {
        /// The vector registers.
        VGPR = "v",
        /// The accumulation registers, a second vector file beside the matrix unit.
        AGPR = "a",
        /// The scalar registers.
        SGPR = "s",
        /// The scalar registers of the trap handler.
        TTMP = "ttmp",
        /// The two words of the condition mask.
        VCC = "vcc",
        /// The two words of the mask of active lanes.
        EXEC = "exec",
        /// The two words of the base of scratch memory.
        FLAT_SCRATCH = "flat_scratch",
        /// The two words of the mask of lanes whose access must be replayed.
        XNACK_MASK = "xnack_mask",
        /// The two words of the trap handler's address.
        TBA = "tba",
        /// The two words of the address of the trap handler's data.
        TMA = "tma",
        /// M0.
        M0 = "m0",
        /// Reads as zero, and discards what is written.
        NULL = "null",
        /// The condition bit, as a number.
        SCC = "src_scc",
        /// The first flat address that goes to LDS.
        SHARED_BASE = "src_shared_base",
        /// The last such address.
        SHARED_LIMIT = "src_shared_limit",
        /// The first flat address that goes to scratch memory.
        PRIVATE_BASE = "src_private_base",
        /// The last such address.
        PRIVATE_LIMIT = "src_private_limit",
        /// Whether the condition mask is zero.
        VCCZ = "src_vccz",
        /// Whether no lane is active.
        EXECZ = "src_execz",
        /// The last wave that has left its section of ordered pixel shading.
        POPS_EXITING_WAVE_ID = "src_pops_exiting_wave_id",
        /// The lower word of the flat address of the wave's scratch memory.
        FLAT_SCRATCH_BASE_LO = "src_flat_scratch_base_lo",
        /// The upper word of that address.
        FLAT_SCRATCH_BASE_HI = "src_flat_scratch_base_hi",
        /// The word of LDS that M0 points at.
        LDS_DIRECT = "src_lds_direct",
    }

    /// Whether the registers of a bank are written with a number.
    pub const fn is_numbered(bank: Bank) -> bool {
        bank.0 <= TTMP.0
    }

    /// Whether a bank is a pair of words called `_lo` and `_hi`.
    pub const fn is_pair(bank: Bank) -> bool {
        bank.0 > TTMP.0 && bank.0 < M0.0
    }
}

const FIRST_VGPR: u32 = 256;
const VCC_CODE: u32 = 106;
pub(crate) const NULL_CODE: u32 = 124;
pub(crate) const EXEC_CODE: u32 = 126;
pub(crate) const WIDE_LITERAL_CODE: u32 = 254;
pub(crate) const LITERAL_CODE: u32 = 255;

const fn scalars(first: u32, count: u32, bank: Bank) -> Run {
    Run::new(first, count, Meaning::Registers { bank, max_alignment: 4 })
}

const fn named(code: u32, bank: Bank) -> Run {
    Run::new(code, 1, Meaning::Named(bank))
}

/// A list of runs.
pub type Runs = &'static [Run];

/// A file of vector registers. Where tuples must be aligned, they start at an even one. Where there are more than
/// the 256 that a field can name at a time, a tuple may reach into the next.
const fn vectors(first: u32, bank: Bank) -> [Run; 3] {
    let aligned = Run::new(first, 256, Meaning::Registers { bank, max_alignment: 2 });
    [
        Run::new(first, 256, Meaning::Registers { bank, max_alignment: 1 }).on::<condition!(not(aligned_vgprs))>(),
        aligned.on::<condition!(all(aligned_vgprs, not(_1024_vgprs)))>(),
        Run { open_ended: true, ..aligned }.on::<features::_1024_vgprs>(),
    ]
}

/// The vector registers.
pub const VGPRS: Runs = &vectors(FIRST_VGPR, banks::VGPR);
/// The accumulation registers, in a field for a VGPR's number that has one more bit for them.
pub const AGPRS: Runs = &vectors(2 * FIRST_VGPR, banks::AGPR);
/// Both files of vector registers, for the few tuples that may start anywhere on every processor.
pub const UNALIGNED_VECTORS: Runs = &[
    Run { open_ended: true, ..Run::new(FIRST_VGPR, 256, Meaning::Registers { bank: banks::VGPR, max_alignment: 1 }) }
        .on::<features::_1024_vgprs>(),
    Run::new(FIRST_VGPR, 256, Meaning::Registers { bank: banks::VGPR, max_alignment: 1 }),
    Run::new(2 * FIRST_VGPR, 256, Meaning::Registers { bank: banks::AGPR, max_alignment: 1 }),
];
/// The scalar registers that hold any value, and so can form tuples.
pub const SGPRS: Runs = &[
    scalars(0, 106, banks::SGPR).on::<condition!(gfx10..)>(),
    scalars(0, 102, banks::SGPR).on::<condition!(gfx8..gfx10)>(),
    scalars(VCC_CODE, 2, banks::VCC),
    scalars(0, 104, banks::SGPR).on::<condition!(..gfx8)>(),
    scalars(108, 16, banks::TTMP).on::<condition!(gfx9..)>(),
    scalars(112, 12, banks::TTMP).on::<condition!(..gfx9)>(),
    scalars(102, 2, banks::FLAT_SCRATCH).on::<condition!(gfx8..gfx10)>(),
    scalars(104, 2, banks::FLAT_SCRATCH).on::<features::gfx7>(),
    scalars(104, 2, banks::XNACK_MASK).on::<condition!(all(xnack_support, ..gfx10))>(),
    scalars(108, 2, banks::TBA).on::<condition!(..gfx9)>(),
    scalars(110, 2, banks::TMA).on::<condition!(..gfx9)>(),
];
/// The registers that gfx10 can write, for an operand that only gfx10 lets be one.
pub const GFX10_SCALARS: Runs = &[
    scalars(0, 106, banks::SGPR).on::<features::gfx10>(),
    scalars(VCC_CODE, 2, banks::VCC).on::<features::gfx10>(),
    scalars(108, 16, banks::TTMP).on::<features::gfx10>(),
    scalars(124, 1, banks::M0).on::<features::gfx10>(),
    scalars(EXEC_CODE, 2, banks::EXEC).on::<features::gfx10>(),
];
/// `null`.
pub const NULL: Runs = &[
    named(NULL_CODE, banks::NULL).on::<condition!(gfx11..)>(),
    named(NULL_CODE + 1, banks::NULL).on::<features::gfx10>(),
];
/// `m0`.
pub const M0: Runs =
    &[scalars(125, 1, banks::M0).on::<condition!(gfx11..)>(), scalars(124, 1, banks::M0).on::<condition!(..gfx11)>()];
/// `exec` and its words.
pub const EXEC: Runs = &[scalars(EXEC_CODE, 2, banks::EXEC)];
/// The state that can be read like a register, but not written.
pub const READ_ONLY: Runs = &[
    named(235, banks::SHARED_BASE).on::<condition!(gfx9..)>(),
    named(236, banks::SHARED_LIMIT).on::<condition!(gfx9..)>(),
    named(237, banks::PRIVATE_BASE).on::<condition!(gfx9..)>(),
    named(238, banks::PRIVATE_LIMIT).on::<condition!(gfx9..)>(),
    named(230, banks::FLAT_SCRATCH_BASE_LO).on::<features::gfx1250_insts>(),
    named(231, banks::FLAT_SCRATCH_BASE_HI).on::<features::gfx1250_insts>(),
    named(239, banks::POPS_EXITING_WAVE_ID).on::<condition!(gfx9..gfx11)>(),
    named(251, banks::VCCZ).on::<condition!(..gfx11)>(),
    named(252, banks::EXECZ).on::<condition!(..gfx11)>(),
    named(253, banks::SCC),
];
/// That state without the four bounds of the apertures, which have 64 bits.
pub const READ_ONLY_WORDS: Runs = READ_ONLY.split_at(4).1;
/// A word of LDS as a vector instruction's source.
pub const LDS_DIRECT: Runs = &[named(254, banks::LDS_DIRECT).on::<condition!(all(..gfx11, not(gfx90a_insts)))>()];
/// The integers from -16 to 64.
pub const SMALL_INTEGERS: Runs = &[Run::new(128, 65, Meaning::Integers { first: 0, step: 1 }), negative_integers(-1)];
/// `off` in a field for a scalar address.
pub const NO_SCALAR: Runs = &[
    Run::new(NULL_CODE, 1, Meaning::Absent).on::<condition!(gfx11..)>(),
    Run::new(NULL_CODE + 1, 1, Meaning::Absent).on::<features::gfx10>(),
    Run::new(EXEC_CODE + 1, 1, Meaning::Absent).on::<condition!(..gfx10)>(),
];
/// `exec_lo` alone, in a field where the code of `exec_hi` has meant `off`.
pub const EXEC_LO: Runs = &[scalars(EXEC_CODE, 1, banks::EXEC)];
/// `off` in a field for a vector register whose top bit switches it on.
pub const NO_VECTOR: Runs = &[Run::new(0, FIRST_VGPR, Meaning::Absent)];

/// The codes of -1 to -16, for a type in which -1 has the value `minus_one`.
pub(crate) const fn negative_integers(minus_one: i64) -> Run {
    Run::new(193, 16, Meaning::Integers { first: minus_one, step: -1 })
}

/// The code of the first inline float.
pub(crate) const FIRST_FLOAT: u32 = 240;

/// From the first VGPR on, this bit of a code selects the upper half.
const UPPER_HALVES: Option<(i64, i64)> = Some((FIRST_VGPR as i64, 128));

field_type! {
    /// Any code, as far as the field's bits reach.
    pub struct AnyCode = Window::codes(0);
    /// Any code. A 16-bit operand gives up the upper 128 VGPRs for the upper halves of the others.
    pub struct AnyCodeOrHalf = Window { halves: UPPER_HALVES, ..Window::codes(0) };
    /// A VGPR's number.
    pub struct VgprNumber = Window::codes(FIRST_VGPR as i64);
    /// A VGPR's number, or for a 16-bit operand one half of the first 128.
    pub struct VgprOrHalf = Window { halves: UPPER_HALVES, ..Window::codes(FIRST_VGPR as i64) };
    /// A VGPR's whole code.
    pub struct VgprCode = Window { lowest: FIRST_VGPR as i64, ..Window::codes(0) };
    /// An even VGPR's number, halved.
    pub struct EvenVgprNumber = Window { scale: 1, ..Window::codes(FIRST_VGPR as i64) };
    /// No bits: the switch is on.
    pub struct ImpliedOn = Window { base: 1, ..Window::UNSIGNED };
    /// The numbers of several VGPRs.
    pub struct VgprList = Window { element: 8, ..Window::codes(FIRST_VGPR as i64) };
    /// The code of a scalar pair, halved.
    pub struct ScalarPair = Window { scale: 1, ..Window::codes(0) };
    /// The code of four or more scalars, quartered.
    pub struct ScalarQuad = Window { scale: 2, ..Window::codes(0) };
    /// No bits: the operand is `vcc`.
    pub struct ImpliedVcc = Window { implies: registers::VCC, ..Window::codes(VCC_CODE as i64) };
    /// No bits: the operand is `vcc`, which counts as named and not as implicit.
    pub struct NamedVcc = Window::codes(VCC_CODE as i64);
    /// A VGPR's number, or with the top bit set a scalar's code.
    pub struct VgprUnlessScalar = Window { flip: FIRST_VGPR as i64, ..Window::codes(0) };
    /// No bits: the operand is the literal of 64 bits.
    pub struct ImpliedWideLiteral = Window::codes(WIDE_LITERAL_CODE as i64);
    /// No bits: the operand is the literal.
    pub struct ImpliedLiteral = Window::codes(LITERAL_CODE as i64);
}
