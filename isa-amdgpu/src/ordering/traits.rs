//! What hazards ask about an instruction: its declared classes, and what follows from its operands.

use std::ops::{BitOr, BitOrAssign};

use opsmith_amdgpu_defs::classes;
use opsmith_amdgpu_defs::counters::{Counter, Counts};
use opsmith_amdgpu_defs::operands::Dependencies;
use opsmith_core::Classes;

/// The classes in the lower 64 bits, and the traits of this module above them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Traits(pub u128);

macro_rules! traits {
    ($($(#[$doc:meta])* $NAME:ident),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($NAME),* }
        $($(#[$doc])* pub(crate) const $NAME: Traits = Traits(1 << (64 + Place::$NAME as u32));)*
    };
}

traits! {
    /// Every instruction has this one.
    ANY,
    /// Names the place that it may jump to.
    BRANCH,
    DPP,
    /// Puts its result into a part of a register, other than the lower half.
    SHIFTED_RESULT,
    /// Replaces a part of its result's register and keeps the rest.
    MERGED_RESULT,
    /// Copies one lane to a scalar.
    READS_LANE,
    /// Touches an accumulation register.
    ACCUMULATORS,
    /// A product on the systolic array.
    SYSTOLIC,
    /// A product whose first factor is sparse.
    SPARSE,
    WRITES_HALF_OF_VCC,
    WRITES_ALL_OF_VCC,
    /// Has `src_lds_direct` as a source.
    READS_LDS_WORD,
    READS_SCRATCH_BASE,
    /// Writes s102 or s103, whose codes those of the scratch base resemble.
    WRITES_SCRATCH_ALIAS,
    /// Reads or writes MODE as a hardware register.
    NAMES_MODE,
    /// Likewise TRAPSTS.
    NAMES_TRAP_STATUS,
    /// Likewise one of the registers of gfx12 that hold status and exception flags.
    NAMES_STATUS,
    DEALLOCATES,

    /// A memory instruction with a result.
    RETURNS,
    /// A memory instruction with data.
    STORES,
    /// Its data has more than 64 bits.
    WIDE_DATA,
    /// Its data is of floats, as only an atomic's is.
    FLOAT_DATA,
    /// A memory instruction whose result shares a register with a source.
    OVERWRITES_SOURCE,
    /// A buffer access with a register as `soffset`.
    SCALAR_OFFSET,
    /// A buffer access with bit 1 or 2 set in its offset.
    UNEVEN_OFFSET,
    /// A scalar access through a buffer's descriptor.
    SCALAR_BUFFER,
    /// An image access of four words or more.
    LONG_ADDRESS,
    GDS,
    /// Copies between memory and the place in LDS that M0 gives.
    COPIES,
    ASYNC,

    AWAITS_VA_VDST,
    AWAITS_VA_SDST,
    AWAITS_VA_VCC,
    AWAITS_SA_SDST,
    AWAITS_VM_VSRC,
    /// Waits until no vector store is outstanding.
    AWAITS_STORES,
    /// Likewise for scalar accesses.
    AWAITS_SCALARS,
    /// Likewise for all that `s_waitcnt` counts.
    AWAITS_ALL,
}

impl Traits {
    pub const fn of(classes: Classes) -> Self {
        Self(classes.0 as u128)
    }

    #[inline]
    pub const fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    #[inline]
    pub const fn is(self, any: Classes) -> bool {
        self.has(Self::of(any))
    }

    #[inline]
    pub const fn when(self, holds: bool) -> Self {
        Self(if holds { self.0 } else { 0 })
    }

    /// What it says of an instruction that it waits for `counts`.
    pub fn awaiting(counts: Counts) -> Self {
        let is_empty = |counter| counts.get(counter) == Some(0);
        AWAITS_STORES.when(is_empty(Counter::Store))
            | AWAITS_SCALARS.when(is_empty(Counter::Scalar))
            | AWAITS_ALL.when([Counter::Load, Counter::Export, Counter::Lds].into_iter().all(is_empty))
    }

    /// The same for the counters of the ALUs.
    pub fn awaiting_alu(dependencies: Dependencies) -> Self {
        let awaits = |counter, this: Self| this.when(dependencies.count(counter) == 0);
        awaits(Dependencies::VA_VDST, AWAITS_VA_VDST)
            | awaits(Dependencies::VA_SDST, AWAITS_VA_SDST)
            | awaits(Dependencies::VA_VCC, AWAITS_VA_VCC)
            | awaits(Dependencies::SA_SDST, AWAITS_SA_SDST)
            | awaits(Dependencies::VM_VSRC, AWAITS_VM_VSRC)
    }

    /// Whether it goes to any memory.
    #[inline]
    pub fn is_access(self) -> bool {
        self.is(classes::VMEM | classes::SMEM | classes::LDS)
    }
}

impl BitOr for Traits {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Traits {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
