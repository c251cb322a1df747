//! The type suffixes, as the type parameters of instructions.

use opsmith_core::ir::Type;

use crate::Class;

/// How the constants of a type are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constants {
    /// It has none: a value must be in a register.
    None,
    /// As integers.
    Integer,
    /// As floats of its width.
    Float,
    /// As either.
    Bits,
}

/// A type suffix.
pub trait Scalar {
    /// The registers that hold it.
    const CLASS: Class;
    /// How its constants are written.
    const CONSTANTS: Constants;
    /// The types of the IR that it stands for.
    const IR: &'static [Type];
}

macro_rules! scalars {
    ($($(#[$doc:meta])* $Name:ident: $class:ident, $constants:ident, [$($ir:expr),*];)*) => {$(
        $(#[$doc])*
        pub enum $Name {}

        impl Scalar for $Name {
            const CLASS: Class = Class::$class;
            const CONSTANTS: Constants = Constants::$constants;
            const IR: &'static [Type] = &[$($ir),*];
        }
    )*};
}

const F16X2: Type = Type::F16.with_lanes(2);
const BF16X2: Type = Type::BF16.with_lanes(2);

scalars! {
    /// True or false.
    Pred: Predicate, None, [Type::I1];
    /// 8 bits, in the lower half of a 16-bit register.
    B8: Bits16, Integer, [Type::I8];
    /// 16 bits of any meaning.
    B16: Bits16, Integer, [Type::I16, Type::F16, Type::BF16];
    /// 32 bits of any meaning.
    B32: Bits32, Bits, [Type::I32, Type::F32, F16X2, BF16X2];
    /// 64 bits of any meaning.
    B64: Bits64, Bits, [Type::I64, Type::F64];
    /// An unsigned byte, in the lower half of a 16-bit register.
    U8: Bits16, Integer, [Type::I8];
    /// An unsigned 16-bit integer.
    U16: Bits16, Integer, [Type::I16];
    /// An unsigned 32-bit integer.
    U32: Bits32, Integer, [Type::I32];
    /// An unsigned 64-bit integer.
    U64: Bits64, Integer, [Type::I64];
    /// A signed byte, in the lower half of a 16-bit register.
    S8: Bits16, Integer, [Type::I8];
    /// A signed 16-bit integer.
    S16: Bits16, Integer, [Type::I16];
    /// A signed 32-bit integer.
    S32: Bits32, Integer, [Type::I32];
    /// A signed 64-bit integer.
    S64: Bits64, Integer, [Type::I64];
    /// Half precision.
    F16: Bits16, None, [Type::F16];
    /// Two of half precision in one register.
    F16x2: Bits32, None, [F16X2];
    /// The upper half of single precision.
    Bf16: Bits16, None, [Type::BF16];
    /// Two of those in one register.
    Bf16x2: Bits32, None, [BF16X2];
    /// Single precision.
    F32: Bits32, Float, [Type::F32];
    /// Double precision.
    F64: Bits64, Float, [Type::F64];
}
