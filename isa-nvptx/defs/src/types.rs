//! The type suffixes: as the type parameters of instructions, and as the values of [`DataType`].

use std::fmt;

use opsmith_core::ir::Type;
use opsmith_core::{Bank, Operand, Value, Virtual};

/// How the bits of a type are read, which decides the registers and constants that can stand for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// True or false.
    Predicate,
    /// Bits of any meaning.
    Bits,
    /// An integer without a sign.
    Unsigned,
    /// An integer with one.
    Signed,
    /// A float that registers can be declared with.
    Float,
    /// A format that only instructions know. It lives in untyped registers.
    Format,
}

/// A type suffix, as a type.
pub trait Scalar {
    /// The same as a value.
    const TYPE: DataType;
    /// The types of the IR that it stands for.
    const IR: &'static [Type];
}

macro_rules! scalars {
    ($($Name:ident $word:literal $nature:ident $bits:literal $([$($ir:expr),*])?;)*) => {
        /// A type suffix, as a value. It displays with its dot.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DataType {
            $(#[doc = concat!("`.", $word, "`.")] $Name,)*
        }

        const FACTS: &[(DataType, &str, Nature, u8)] = &[$((DataType::$Name, $word, Nature::$nature, $bits)),*];

        $(
            #[doc = concat!("`.", $word, "`.")]
            pub enum $Name {}

            impl Scalar for $Name {
                const TYPE: DataType = DataType::$Name;
                const IR: &'static [Type] = &[$($($ir),*)?];
            }
        )*
    };
}

const F16X2: Type = Type::F16.with_lanes(2);
const BF16X2: Type = Type::BF16.with_lanes(2);

// The bits are those of the register that holds the type, which for the narrow elements of matrices is a whole word.
scalars! {
    Pred "pred" Predicate 1 [Type::I1];
    B16 "b16" Bits 16 [Type::I16, Type::F16, Type::BF16];
    B32 "b32" Bits 32 [Type::I32, Type::F32, F16X2, BF16X2];
    B64 "b64" Bits 64 [Type::I64, Type::F64];
    B8 "b8" Bits 8 [Type::I8];
    B128 "b128" Bits 128;
    U8 "u8" Unsigned 8 [Type::I8];
    U16 "u16" Unsigned 16 [Type::I16];
    U32 "u32" Unsigned 32 [Type::I32];
    U64 "u64" Unsigned 64 [Type::I64];
    S8 "s8" Signed 8 [Type::I8];
    S16 "s16" Signed 16 [Type::I16];
    S32 "s32" Signed 32 [Type::I32];
    S64 "s64" Signed 64 [Type::I64];
    F16 "f16" Float 16 [Type::F16];
    F16x2 "f16x2" Float 32 [F16X2];
    F32 "f32" Float 32 [Type::F32];
    F64 "f64" Float 64 [Type::F64];
    Bf16 "bf16" Format 16 [Type::BF16];
    Bf16x2 "bf16x2" Format 32 [BF16X2];
    Tf32 "tf32" Format 32;
    F32x2 "f32x2" Format 64;
    U16x2 "u16x2" Format 32;
    S16x2 "s16x2" Format 32;
    U8x4 "u8x4" Format 32;
    S8x4 "s8x4" Format 32;
    E4m3x2 "e4m3x2" Format 16;
    E5m2x2 "e5m2x2" Format 16;
    E2m3x2 "e2m3x2" Format 16;
    E3m2x2 "e3m2x2" Format 16;
    E2m1x2 "e2m1x2" Format 8;
    Ue8m0x2 "ue8m0x2" Format 16;
    Ue5m3x2 "ue5m3x2" Format 16;
    S2f6x2 "s2f6x2" Format 16;
    E4m3x4 "e4m3x4" Format 32;
    E5m2x4 "e5m2x4" Format 32;
    E2m3x4 "e2m3x4" Format 32;
    E3m2x4 "e3m2x4" Format 32;
    E2m1x4 "e2m1x4" Format 16;
    E2m1p4x4 "e2m1p4x4" Format 32;
    Ue8m0x4 "ue8m0x4" Format 32;
    E4m3 "e4m3" Format 32;
    E5m2 "e5m2" Format 32;
    E2m3 "e2m3" Format 32;
    E3m2 "e3m2" Format 32;
    E2m1 "e2m1" Format 32;
    U4 "u4" Format 32;
    S4 "s4" Format 32;
    U2 "u2" Format 32;
    S2 "s2" Format 32;
    B1 "b1" Format 32;
    B2 "b2" Format 32;
    B4 "b4" Format 32;
    Ue8m0 "ue8m0" Format 32;
    Ue4m3 "ue4m3" Format 32;
    B8x16 "b8x16" Format 32;
    B6x16P32 "b6x16_p32" Format 32;
    B4x16P64 "b4x16_p64" Format 32;
}

/// An integer type of which there is one twice as wide.
pub trait Widens: Scalar {
    /// That type.
    type Wide: Scalar;
}

macro_rules! widens {
    ($($Narrow:ident => $Wide:ident),*) => {$(
        impl Widens for $Narrow {
            type Wide = $Wide;
        }
    )*};
}

widens!(U16 => U32, U32 => U64, S16 => S32, S32 => S64);

impl DataType {
    /// How many types there are.
    pub(crate) const COUNT: usize = FACTS.len();

    /// The type at this place in the enum.
    pub(crate) const fn at(index: usize) -> Self {
        FACTS[index].0
    }

    /// The untyped registers of this width; for one bit, the predicates.
    pub const fn untyped(bits: u32) -> Self {
        match bits {
            1 => Self::Pred,
            ..=8 => Self::B8,
            9..=16 => Self::B16,
            17..=32 => Self::B32,
            33..=64 => Self::B64,
            _ => Self::B128,
        }
    }

    /// The type with this name, which has no dot.
    pub fn named(word: &[u8]) -> Option<Self> {
        FACTS.iter().find(|facts| facts.1.as_bytes() == word).map(|facts| facts.0)
    }

    /// Every type.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        FACTS.iter().map(|facts| facts.0)
    }

    /// The type that a register was declared with, if `operand` is one.
    #[inline]
    pub fn of(operand: Operand) -> Option<Self> {
        FACTS.get(usize::from(operand.bank()?.0)).map(|facts| facts.0)
    }

    /// Its name, without the dot.
    pub const fn name(self) -> &'static str {
        FACTS[self as usize].1
    }

    /// How its bits are read.
    pub const fn nature(self) -> Nature {
        FACTS[self as usize].2
    }

    /// The width of a register that holds it.
    pub const fn bits(self) -> u32 {
        FACTS[self as usize].3 as u32
    }

    /// The register with this number, which was declared with this type.
    #[inline]
    pub const fn register(self, id: u32) -> Operand {
        self.vector_register(id, 1)
    }

    /// The same for one that was declared with `.v2` or `.v4`. A part of it, such as `%v.y`, has a width of 1, and an
    /// offset that counts from 1.
    #[inline]
    pub const fn vector_register(self, id: u32, lanes: u8) -> Operand {
        Operand::new(Value::Virtual(Virtual { bank: Bank(self as u8), id, offset: 0, width: lanes }))
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}
