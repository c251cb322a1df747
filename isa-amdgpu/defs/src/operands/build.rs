//! Writing operands in Rust: `v(0)`, `-v(1).abs()`, `s(4)`, `1.0`.
//!
//! Each operand type converts only from what it can hold, so a negated integer source does not compile.

use std::ops;

use half::{bf16, f16};
use opsmith_core::{Bank, Flags, Operand, OperandType, Register, Symbol, Value, Virtual, Width};

use super::*;
use crate::codes::banks;

macro_rules! registers {
    ($($(#[$doc:meta])* $Name:ident, $function:ident, $BANK:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $Name(Operand);

        /// The register with this number. As an operand of several registers, it is the first of them.
        pub const fn $function(index: u32) -> $Name {
            $Name(Operand::register(banks::$BANK, index, 1))
        }

        impl $Name {
            /// Part `offset` of a register that has no place yet.
            pub const fn unplaced(id: u32, offset: u8) -> Self {
                Self(Operand::new(Value::Virtual(Virtual { bank: banks::$BANK, id, offset, width: 1 })))
            }

            /// `width` registers from this one on, for an operand whose type does not fix that.
            pub const fn wide(self, width: u8) -> Self {
                Self(self.0.with_width(width))
            }

            /// The one register that lies `offset` after the first of these.
            pub const fn at(self, offset: u8) -> Self {
                Self(Operand::new(match self.0.value() {
                    Value::Register(Register { bank, index, .. }) => {
                        Value::Register(Register { bank, index: index.saturating_add(offset as u32), width: 1 })
                    }
                    Value::Virtual(own) => Value::Virtual(Virtual { offset: own.offset.saturating_add(offset), width: 1, ..own }),
                    other => other,
                }))
            }

            /// The absolute value.
            pub const fn abs(self) -> Absolute<Self> {
                Absolute(self, Flags::ABS)
            }
        }

        impl ops::Neg for $Name {
            type Output = Negated<Self>;

            fn neg(self) -> Negated<Self> {
                Negated(self)
            }
        }

        impl From<$Name> for Operand {
            fn from(register: $Name) -> Self {
                register.0
            }
        }
    )*};
}

registers! {
    /// A vector register.
    V, v, VGPR;
    /// An accumulation register.
    A, a, AGPR;
    /// A scalar register.
    S, s, SGPR;
}

impl V {
    /// The upper half.
    pub const fn high(self) -> Self {
        Self(self.0.with_flags(Flags::HIGH))
    }
}

impl S {
    /// `vcc_lo`, or `vcc` as an operand of two registers.
    pub const VCC: Self = Self::special(banks::VCC, 1);
    /// `exec_lo`, or `exec` as an operand of two registers.
    pub const EXEC: Self = Self::special(banks::EXEC, 1);
    /// `m0`.
    pub const M0: Self = Self::special(banks::M0, 1);
    /// `null`.
    pub const NULL: Self = Self::special(banks::NULL, 0);

    const fn special(bank: Bank, width: u8) -> Self {
        Self(Operand::register(bank, 0, width))
    }
}

/// No register, where an operand can be switched off.
#[derive(Clone, Copy, Debug)]
pub struct Off;

/// A negated register.
#[derive(Clone, Copy, Debug)]
pub struct Negated<R>(R);

/// A register's absolute value, which may be negated.
#[derive(Clone, Copy, Debug)]
pub struct Absolute<R>(R, Flags);

impl<R> ops::Neg for Absolute<R> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0, self.1 ^ Flags::NEG)
    }
}

/// A single register takes the width that the operand's type fixes.
fn sized<T: OperandType>(register: impl Into<Operand>) -> T {
    let operand = register.into();
    T::from_operand(match T::KIND.width {
        Width::Fixed(width) if operand.width() == 1 => operand.with_width(width),
        _ => operand,
    })
}

fn flagged<T: OperandType>(inner: impl OperandType, flags: Flags) -> T {
    let operand = inner.to_operand();
    T::from_operand(operand.with_flags(operand.flags | flags))
}

macro_rules! conversions {
    ($From:ty => $($To:ident$(<$T:ident>)?),*; $convert:expr) => {$(
        impl$(<$T: Data>)? From<$From> for $To$(<$T>)? {
            fn from(value: $From) -> Self {
                $convert(value)
            }
        }
    )*};
}

conversions!(V => VectorData<T>; sized);
conversions!(A => VectorData<T>; sized);
conversions!(V => UnalignedData<T>, SamplesData; sized);
conversions!(A => UnalignedData<T>, ImageData, ExchangedTexel, ComparedTexel; sized);
conversions!(V => VgprOrLds; sized);
conversions!(S => Verdict, ExecCopy; sized);
conversions!(Off => ExecCopy; |_| Self::from_operand(Operand::ABSENT));
conversions!(A => Agpr, Sums<T>, SizedByCbsz, SizedByBlgp; sized);
conversions!(V => Sums<T>, SizedByCbsz, SizedByBlgp, Factor<T>, Tile<T>, TileOrInline<T>, FormattedA, FormattedB,
    RegisterOrInline<T>, Unfolded<T>; sized);
conversions!(V => BytePair, RegisterOrLiteral, VgprOrState<T>; sized);
conversions!(S => BytePair, RegisterOrLiteral, RegisterOrInline<T>, Unfolded<T>, DualMask; sized);
conversions!(V => Vgpr<T>, Src<T>, Returned<T>, BufferData<T>, BufferAddress, GlobalAddress,
    VgprOrOff, ImageData, ExchangedTexel, ComparedTexel, GatheredData; sized);
conversions!(S => Sgpr<T>, LoadedSgpr<T>, LaneSgpr, Descriptor<T>, MaskOut, MaskIn, ReadSgpr, Src<T>, ScalarSrc<T>,
    ScalarOrInline<T>, GlobalBase, GlobalBaseOrExec, ScratchBase, ScalarOffset; sized);
conversions!(S => Barrier, CountRegister, LowerHalf<T>; sized);
conversions!(i32 => Barrier; |id: i32| Self::from_operand(Operand::integer(id.into())));
conversions!(Off => Returned<T>, BufferAddress, VgprOrOff, GlobalBase, GlobalBaseOrExec, ScratchBase;
    |_| Self::from_operand(Operand::ABSENT));
conversions!(V => Loaded<T>, HalfChannels<T>, Transposed<T>, UnalignedTriple, ScratchAddress; sized);
conversions!(A => Loaded<T>, HalfChannels<T>, Returned<T>, BufferData<T>; sized);
conversions!(S => FlatBase, FlatBaseOrExec, TensorGroup, TypedOffset; sized);
conversions!(Off => Loaded<T>, BufferData<T>, ScratchAddress, TensorGroup; |_| Self::from_operand(Operand::ABSENT));
conversions!(u32 => TypedOffset; |bits: u32| Self::from_operand(constant_bits::<u32>(bits.into())));
conversions!(Symbol => Src<T>, ScalarSrc<T>, Literal<T>, Label; |symbol| Self::from_operand(Value::Symbol(symbol).into()));
conversions!(i16 => Label; |words: i16| Self::from_operand(Operand::integer(words.into())));
conversions!(u32 => LiteralBits; |bits: u32| Self::from_operand(constant_bits::<u32>(bits.into())));

macro_rules! exchanged {
    ($($Register:ty),*) => {$(
        impl<T: Data, Inner: OperandType + From<$Register>> From<$Register> for Exchanged<T, Inner> {
            fn from(register: $Register) -> Self {
                sized(register)
            }
        }
    )*};
}

exchanged!(V, A, S);

/// A constant converts to a source of its own type only, which is what gives `1.0` its type.
macro_rules! constants {
    ($($Type:ty: $bits:expr;)*) => {$(
        constants!(@ $Type, $bits, Src, ScalarSrc, ScalarOrInline, Literal);

        impl From<$Type> for FloatSrc<$Type> {
            fn from(value: $Type) -> Self {
                Self::from_operand(Src::<$Type>::from(value).to_operand())
            }
        }
    )*};
    (@ $Type:ty, $bits:expr, $($To:ident),*) => {$(
        impl From<$Type> for $To<$Type> {
            fn from(value: $Type) -> Self {
                Self::from_operand(constant_bits::<$Type>($bits(value) as u64))
            }
        }
    )*};
}

constants! {
    u16: u16::from;
    i16: i16::from;
    u32: u32::from;
    i32: i32::from;
    u64: u64::from;
    i64: i64::from;
    f16: f16::to_bits;
    bf16: bf16::to_bits;
    f32: f32::to_bits;
    f64: f64::to_bits;
}

macro_rules! wrappers {
    ($($Wrapper:ident: $($From:ty => $R:ty, $split:expr),*;)*) => {$($(
        impl<Inner: OperandType + From<$R>> From<$From> for $Wrapper<Inner> {
            fn from(value: $From) -> Self {
                let (register, flags): ($R, Flags) = $split(value);
                flagged(Inner::from(register), flags)
            }
        }
    )*)*};
}

fn plain<R>(register: R) -> (R, Flags) {
    (register, Flags::empty())
}

fn negated<R>(Negated(register): Negated<R>) -> (R, Flags) {
    (register, Flags::NEG)
}

fn absolute<R>(Absolute(register, flags): Absolute<R>) -> (R, Flags) {
    (register, flags)
}

wrappers! {
    Bare: V => V, plain, S => S, plain;
    Sext: V => V, plain, S => S, plain;
    Neg: V => V, plain, S => S, plain, Negated<V> => V, negated, Negated<S> => S, negated;
    NegAbs: V => V, plain, S => S, plain, Negated<V> => V, negated, Negated<S> => S, negated;
    NegAbs: Absolute<V> => V, absolute, Absolute<S> => S, absolute;
}
