//! The operands that are one register, constant or symbol.

use opsmith_core::{Flags, Operand};

use super::tools::*;

/// The symbols that have an address which an instruction can take.
pub(super) const VARIABLES: &[Named] = &[
    Named::Global,
    Named::Const,
    Named::Shared,
    Named::Local,
    Named::KernelParameter,
    Named::Parameter,
    Named::Result,
];

/// Any register of 32 bits, for data that the instruction does not look into. `ptxas` counts predicates among those.
pub(crate) const WORD: Slot = Slot::register(DataType::B32).also_holding(Registers::only(DataType::Pred));

operands! {
    /// A register that holds a `T`.
    pub struct Reg<T> = Slot::register(T::TYPE), as T::IR;
    /// A register, or a constant if `T` has any. A predicate may be negated.
    pub struct Src<T> from T = Slot::source(T::TYPE), as T::IR;
    /// A register, or `_` to discard the result.
    pub struct Dst<T> from T = Slot::register(T::TYPE).taking(Takes::SINK), as T::IR;
    /// A second result, after a `|`.
    pub struct Also at Piped from Pred = Slot::register(DataType::Pred);
    /// The same, or `_`.
    pub struct AlsoDst at Piped from Pred = Slot::register(DataType::Pred).taking(Takes::SINK);
    /// The predicate that must be true for the instruction to run, or false if it is negated. It may be absent.
    pub struct Guard at Guard from Pred = Slot::GUARD;
    /// An integer constant.
    pub struct Imm = Slot::source(DataType::S32).holding(Registers::NONE);
    /// A register of 32 bits with any type.
    pub struct Word from B32 = WORD.taking(Takes::SINGLE);
    /// The same as a result.
    pub struct DstWord from B32 = WORD;
    /// How data is cached, as `createpolicy` says it.
    pub struct Policy: PASSIVE from U64 = Slot::source(DataType::U64), as U64::IR;
    /// A place in the code.
    pub struct Label: PASSIVE = Slot::symbol(&[Named::Label]);
    /// What can be copied into a register: another, a constant, a special register, or the address of a symbol.
    pub struct Copied<T> from T = copied(T::TYPE), as T::IR;
    /// An address as a value: in a register, or that of a variable in the instruction's space.
    pub struct Pointer<T> from T = Slot::source(T::TYPE).refined_by(|slot, words| {
        slot.symbols = super::address::variables(words.modifier("space"));
    }), as T::IR;
}

const fn copied(ty: DataType) -> Slot {
    let slot = Slot::source(ty).taking(Takes::SPECIAL);
    match (ty.nature(), ty) {
        (Nature::Predicate, _) => slot,
        (Nature::Float, _) => Slot::source(ty).naming(&[Named::Function, Named::Kernel]),
        (_, DataType::U64) => copied(DataType::S64).naming(&[Named::Texture, Named::Sampler, Named::Surface]),
        _ => slot.naming(VARIABLES).naming(&[Named::Function, Named::Kernel]),
    }
}

impl<T: Scalar> Reg<T> {
    /// The untyped register with this number that holds a `T`. Bytes go in registers of 16 bits.
    pub fn new(id: u32) -> Self {
        let bits = if T::TYPE.bits() == 8 && T::TYPE.nature() != Nature::Format { 16 } else { T::TYPE.bits() };
        Self::from_operand(DataType::untyped(bits).register(id))
    }
}

/// `!p`.
impl std::ops::Not for Reg<Pred> {
    type Output = Negated;

    fn not(self) -> Negated {
        Negated(self.to_operand().with_flags(Flags::NEG))
    }
}

/// The opposite of a predicate, as a [`Guard`] or a [`Src`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Negated(Operand);

/// Each of these converts to an operand type by a way to an [`Operand`].
macro_rules! conversions {
    ($($From:ty => $($To:ty),+: $convert:expr;)*) => {$($(
        impl From<$From> for $To {
            fn from(value: $From) -> Self {
                Self::from_operand($convert(value))
            }
        }
    )+)*};
}

conversions! {
    Negated => Guard, Src<Pred>: |negated: Negated| negated.0;
    i32 => Imm, Src<B16>, Src<U16>, Src<S16>, Src<B32>, Src<U32>, Src<S32>: |number: i32| Operand::integer(number.into());
    i32 => Copied<B16>, Copied<B32>, Copied<U32>, Copied<S32>: |number: i32| Operand::integer(number.into());
    i64 => Src<B64>, Src<U64>, Src<S64>, Copied<B64>, Copied<U64>, Copied<S64>, Policy: Operand::integer;
    f32 => Src<F32>, Copied<F32>: |number: f32| Operand::integer(number.to_bits().into());
    f64 => Src<F64>, Copied<F64>: |number: f64| Operand::integer(number.to_bits() as i64);
}
