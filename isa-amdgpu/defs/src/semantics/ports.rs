//! The state of a wave that semantics can read and write, and how they see each operand type.

use half::f16;
use opsmith_semantics::{Input, Integer, Place, Uniform, input, outputs};

use crate::operands::*;
use crate::registers;

/// The numbers of the places that only AMDGPU has.
pub mod places {
    /// The lower half of an operand's register. Writing it keeps the other half.
    pub const LOWER: u8 = 0;
    /// The upper half of an operand's register. Writing it keeps the other half.
    pub const UPPER: u8 = 1;
    /// The register that is M0 places after an operand's.
    pub const INDEXED: u8 = 2;
    /// The same, by ten bits of M0: those of its lower half for a source, and of its upper for a result.
    pub const HALF_INDEXED: u8 = 3;
    /// An f32, or the f16 in a half, as `op_sel_hi` and `op_sel` say.
    pub const MIXED: u8 = 4;
    /// The same with bf16.
    pub const MIXED_BRAIN: u8 = 5;
    /// The bits of a hardware register that the operand `imm` names.
    pub const HARDWARE: u8 = 6;
    /// The four bits of M0 that say which operands are indexed.
    pub const INDEXED_OPERANDS: u8 = 7;
    /// Whether no lane has its bit in VCC.
    pub const VCCZ: u8 = 8;
    /// Whether no lane is active.
    pub const EXECZ: u8 = 9;
    /// The top bits of the VGPR numbers of the instructions that follow.
    pub const VGPR_BANKS: u8 = 10;
    /// A count that rises as the wave runs.
    pub const CLOCK: u8 = 11;
    /// An operand's registers in all lanes, active or not.
    pub const EVERY_LANE: u8 = 12;
    /// Whether the instruction is used in a way that its semantics do not cover.
    pub const UNMODELLED: u8 = 13;
}

/// What semantics can ask for beside their fields. The parameter `scc` is an `Scc`, and `exec: u32` an `Exec<u32>`.
pub mod inputs {
    pub use opsmith_semantics::inputs::*;
    use opsmith_semantics::{Place, Uniform};

    use super::{places, registers};

    opsmith_semantics::inputs! {
        /// The scalar unit's condition.
        Scc: Uniform<bool> = Place::Implicit(registers::SCC);
        /// The lane's bit of VCC.
        Vcc: bool = Place::Implicit(registers::VCC);
        /// The mask of active lanes.
        Exec: Uniform<u64> = Place::Implicit(registers::EXEC);
        /// M0.
        M0: Uniform<u32> = Place::Implicit(registers::M0);
        /// The register MODE.
        Mode: Uniform<u32> = Place::Implicit(registers::MODE);
        /// Whether no lane has its bit in VCC.
        Vccz: Uniform<bool> = Place::Own(places::VCCZ);
        /// Whether no lane is active.
        Execz: Uniform<bool> = Place::Own(places::EXECZ);
        /// The bits of a hardware register that the operand `imm` names.
        Hardware: Uniform<u32> = Place::Own(places::HARDWARE);
        /// A count that rises as the wave runs.
        Clock: Uniform<u64> = Place::Own(places::CLOCK);
    }
}

outputs! {
    /// Sets SCC.
    Scc = Place::Implicit(registers::SCC);
    /// Sets EXEC, or with a `bool` the lane's bit of it.
    Exec = Place::Implicit(registers::EXEC);
    /// Sets M0.
    M0 = Place::Implicit(registers::M0);
    /// Sets MODE.
    SetMode = Place::Implicit(registers::MODE);
    /// The lower half of a register, without the other.
    Lower = Place::Own(places::LOWER);
    /// The upper half of a register, without the other.
    Upper = Place::Own(places::UPPER);
    /// The register that is M0 places after the operand's.
    Indexed = Place::Own(places::INDEXED);
    /// The same, by the lower half of M0 for a source and by the upper for a result.
    HalfIndexed = Place::Own(places::HALF_INDEXED);
    /// Sets the bits of a hardware register that the operand `imm` names.
    Hardware = Place::Own(places::HARDWARE);
    /// Sets the bits of M0 that say which operands are indexed.
    IndexOperands = Place::Own(places::INDEXED_OPERANDS);
    /// Sets the top two bits of the VGPR numbers of the three sources and the result.
    VgprBanks = Place::Own(places::VGPR_BANKS);
    /// Writes an operand in all lanes, active or not. Words that it has no registers for are dropped.
    EveryLane = Place::Own(places::EVERY_LANE);
    /// Stops the run if the value is true, because the other results would be guesses.
    Unmodelled = Place::Own(places::UNMODELLED);
}

input! {
    [T: Input] Upper<T> => T, at Place::Own(places::UPPER);
    [T: Input] Indexed<T> => T, at Place::Own(places::INDEXED);
    [T: Input] HalfIndexed<T> => T, at Place::Own(places::HALF_INDEXED);
    [T: Input] Sgpr<T> => Uniform<T>;
    [T: Input] LoadedSgpr<T> => Uniform<T>;
    [T: Input] ScalarSrc<T> => Uniform<T>;
    [T: Input] ScalarOrInline<T> => Uniform<T>;
    [T: Input] Literal<T> => Uniform<T>;
    [] Mixed => f32, at Place::Own(places::MIXED);
    [] MixedBrain => f32, at Place::Own(places::MIXED_BRAIN);
    [] Splat => [f16; 2];
    [] VgprOrLds => u32;
    [] ReadSgpr => u32;
    [] Barrier => u32;
    [] LiteralBits => u32;
    [] WideLiteral => f64;
    [] MaskIn => bool;
    [] DualMask => bool;
    [] Clamp => Uniform<bool>;
    [] Count => Uniform<u16>;
    [] Bits16 => Uniform<u16>;
    [] Unsigned16 => Uniform<u16>;
    [] Swizzle => Uniform<u16>;
    [] Offset => Uniform<i32>;
    [] BytePair => u16;
    [] Agpr => u32;
}

macro_rules! settings {
    ($($Type:ident),*) => {
        input!($([] $Type => Uniform<u8>;)*);
    };
}

settings!(IndexedOperands, TruthTable, PermuteControl, SelectLow, SourceByte);
settings!(NegLow, NegHigh, FactorsNegLow, FactorsNegHigh, SumNegLow, SumNegHigh);
settings!(BroadcastSize, BroadcastBlock, LanePattern, LanePatternOrNeg, IndexKey, LongIndexKey, HalfIndexKey);

macro_rules! holding_their_parameter {
    ($($Type:ident),*) => {
        input!($([T: Input] $Type<T> => T;)*);
    };
}

holding_their_parameter!(Vgpr, VectorData, Src, Unfolded);
holding_their_parameter!(Bare, Neg, NegAbs, Sext, RegisterOrInline);

/// The bit of MODE that, on gfx8 and gfx9, adds the index in M0 to the numbers of VGPRs.
pub const INDEXING: u32 = 1 << 27;

/// The number of the barrier that all waves of a workgroup belong to.
pub const WORKGROUP: u32 = u32::MAX;

/// A result, with SCC set to the flag beside it.
#[inline]
pub fn flagged<T>((value, flag): (T, bool)) -> (T, Scc<bool>) {
    (value, Scc(flag))
}

/// A result, with SCC set to whether it is nonzero.
#[inline]
pub fn nonzero<T: Integer>(value: T) -> (T, Scc<bool>) {
    (value, Scc(!value.is_zero()))
}

/// A result and a new EXEC, with SCC set to whether any lane is left.
#[inline]
pub fn masking<T: Integer>(result: T, exec: T) -> (T, Exec<T>, Scc<bool>) {
    (result, Exec(exec), Scc(!exec.is_zero()))
}

/// A comparison's result, which also becomes the lane's bit of EXEC.
#[inline]
pub fn keep_if(holds: bool) -> (bool, Exec<bool>) {
    (holds, Exec(holds))
}
