//! How semantics see each type suffix, operand type and modifier.

use std::marker::PhantomData;

use half::{bf16, f16};
use opsmith_core::{Operand, OperandType};
use opsmith_semantics::{Context, Float, Input, Place, Port, Real, Row, Uniform, input};

use super::places;
use crate::types::*;
use crate::*;

input! {
    [] Pred => bool;
    [] B8 => u8; [] B16 => u16; [] B32 => u32; [] B64 => u64; [] B128 => [u64; 2];
    [] U8 => u8; [] U16 => u16; [] U32 => u32; [] U64 => u64;
    [] S8 => i8; [] S16 => i16; [] S32 => i32; [] S64 => i64;
    [] F16 => f16; [] Bf16 => bf16; [] F32 => f32; [] F64 => f64;
    [] F16x2 => [f16; 2]; [] Bf16x2 => [bf16; 2]; [] F32x2 => [f32; 2];
    [] U16x2 => [u16; 2]; [] S16x2 => [i16; 2]; [] U8x4 => [u8; 4]; [] S8x4 => [i8; 4];
    [] Word => u32;
    [] Imm => Uniform<u32>;
    [] AnyPointer => u64;
    [] Callee => u64;
    [T] Ftz<T> => Uniform<bool>;
    [S] Address<S> => u64;
    [T: Coded] Convertible<T> => T::Code;
    [T] Roomy<T> => i32;
}

macro_rules! each_as {
    (parameter: $($Type:ident),*) => { input!($([T: Input] $Type<T> => T;)*); };
    (marked: $($Type:ident),*) => { input!($([T] $Type<T> => Marked;)*); };
    (switch: $($Type:ident),*) => { input!($([] $Type => Uniform<bool>;)*); };
    (word: $($Type:ident),*) => { input!($([] $Type => Chosen<$Type>;)*); };
}

each_as!(parameter: Reg, Src, Copied, Pointer, Parts, Stored, SrcLanes, Broadcast, Reducible);
each_as!(marked: Part, Factor, Addend, DstPart, Halves, DstHalves, Bytes, DstBytes);
each_as!(switch: Sat, Satfinite, Relu, Nan, Absolute, Noftz, Carry, Xorsign, ShiftAmount, Transpose, PlusOne);
each_as!(switch: NoComplete, NoIncrement);
each_as!(word: Overflow, Logic, Space, Reduction, Compare, Permutation, FloatClass, Rounding, Shuffle, Poll, Tally);
each_as!(word: Shape, Round, Major, Repeat, BitStep, Scale);
input!([] SourceSize => Marked;);

/// A modifier that is one of the words of the enum `E`.
pub struct Chosen<E>(PhantomData<E>);

impl<E: OperandType + Copy> Input for Chosen<E> {
    const PORT: Port = <Uniform<u32>>::PORT;
    type Seen<'a> = E;

    #[inline(always)]
    fn get(rows: &[Row], _: usize, at: usize, context: Context<'_>) -> E {
        E::from_operand(Operand::integer(u32::get(rows, 0, at, context).into()))
    }
}

impl Input for DataType {
    const PORT: Port = <Uniform<u32>>::PORT;
    type Seen<'a> = Self;

    #[inline(always)]
    fn get(rows: &[Row], _: usize, at: usize, context: Context<'_>) -> Self {
        Self::at(u32::get(rows, 0, at, context) as usize)
    }
}

/// A word, with what is written around its register. For a result, only that counts.
#[derive(Clone, Copy, Debug)]
pub struct Marked {
    /// The register's value.
    pub word: u32,
    /// The letters of a selector such as `.b0`, and then zeros.
    pub selector: [u8; 8],
    /// Whether a `-` stands before it.
    pub is_negated: bool,
    /// Whether the register is a predicate.
    pub is_predicate: bool,
}

impl Marked {
    /// The mark of a negated register.
    pub const NEGATED: u32 = 1;
    /// The mark of a predicate.
    pub const PREDICATE: u32 = 2;
}

impl Input for Marked {
    const PORT: Port = <[u32; 4]>::PORT.at(Place::Own(places::MARKED));
    type Seen<'a> = Self;

    #[inline(always)]
    fn get(rows: &[Row], lane: usize, at: usize, context: Context<'_>) -> Self {
        let (word, marks) = (u32::get(rows, lane, at, context), u32::get(rows, 0, at + 96, context));
        let selector = u64::get(rows, 0, at + 32, context).to_le_bytes();
        Self { word, selector, is_negated: marks & Self::NEGATED != 0, is_predicate: marks & Self::PREDICATE != 0 }
    }
}

/// A type that is converted as its bits.
pub trait Coded: Scalar {
    /// The unsigned integer of its size.
    type Code: opsmith_semantics::Integer + Input;
}

macro_rules! coded {
    ($($Code:ty: $($Type:ident)*;)*) => {$($(
        impl Coded for $Type {
            type Code = $Code;
        }
    )*)*};
}

coded! {
    u8: U8 S8 E2m1x2;
    u16: U16 S16 F16 Bf16 E4m3x2 E5m2x2 E2m3x2 E3m2x2;
    u32: U32 S32 F32 Tf32 F16x2 Bf16x2;
    u64: U64 S64 F64;
}

/// One number, or several in one register.
pub trait Packing: Copy {
    /// Each of them.
    type One: Copy;
    /// How many there are.
    const COUNT: usize;

    /// `function` of each pair.
    fn zip(self, other: Self, function: impl Fn(Self::One, Self::One) -> Self::One) -> Self;

    /// The lowest and the highest.
    fn ends(self) -> [Self::One; 2];

    /// `function` of each.
    #[inline(always)]
    fn apply(self, function: impl Fn(Self::One) -> Self::One) -> Self {
        self.zip(self, |one, _| function(one))
    }
}

macro_rules! single {
    ($([$($generics:tt)*] $Type:ty),*) => {$(
        impl<$($generics)*> Packing for $Type {
            type One = Self;
            const COUNT: usize = 1;

            #[inline(always)]
            fn zip(self, other: Self, function: impl Fn(Self, Self) -> Self) -> Self {
                function(self, other)
            }

            #[inline(always)]
            fn ends(self) -> [Self; 2] {
                [self; 2]
            }
        }
    )*};
}

single!([] u16, [] u32, [] u64, [] i16, [] i32, [] i64, [T: Real] Float<T>);

impl<T: Copy, const N: usize> Packing for [T; N] {
    type One = T;
    const COUNT: usize = N;

    #[inline(always)]
    fn zip(self, other: Self, function: impl Fn(T, T) -> T) -> Self {
        opsmith_semantics::each(function, self, other)
    }

    #[inline(always)]
    fn ends(self) -> [T; 2] {
        [self[0], self[N - 1]]
    }
}
