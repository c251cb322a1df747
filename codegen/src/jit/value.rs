//! Values, and the operations on them.

use std::cmp::Ordering;
use std::{fmt, ops};

use super::builder::Action;
use super::types::Class;
use super::{Builder, Type};
use crate::ir::Op;

/// What a work-item has computed. It has Rust's operators, between two values of one type or with a Rust number.
///
/// Integers wrap. Any result may come of a shift by the width or more, a division by zero, or a cast of a float that is
/// out of range.
#[derive(Clone, Copy)]
pub struct Value<'k> {
    pub(super) builder: &'k Builder,
    pub(super) id: u32,
    pub(super) ty: Type,
}

/// A [`Value`], or a Rust number that takes the type which its place asks for.
#[derive(Clone, Copy)]
pub enum Input<'k> {
    /// A value.
    Value(Value<'k>),
    /// An integer, which may become any number that holds it.
    Integer(i128),
    /// A number that becomes the nearest float.
    Float(f64),
    /// A truth.
    Bool(bool),
}

impl Input<'_> {
    pub(super) fn ty(&self) -> Option<Type> {
        if let Self::Value(value) = self { Some(value.ty) } else { None }
    }
}

impl fmt::Display for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "a value of `{}`", value.ty),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Bool(truth) => write!(f, "{truth}"),
        }
    }
}

macro_rules! inputs {
    ($($Variant:ident as $Held:ty: $($Type:ty),*;)*) => {$($(
        impl<'k> From<$Type> for Input<'k> {
            fn from(given: $Type) -> Self {
                Self::$Variant(given as $Held)
            }
        }
    )*)*};
}

inputs! {
    Value as Value<'k>: Value<'k>;
    Integer as i128: i32, u32, i64, u64, usize;
    Float as f64: f32, f64;
    Bool as bool: bool;
}

/// The operation for truths, for integers with and without a sign, and for floats.
type Choice = [Option<Op>; 4];

macro_rules! choice {
    (@ _) => { None };
    (@ $op:ident) => { Some(Op::$op) };
    ($($op:tt)*) => { [$(choice!(@ $op)),*] };
}

impl<'k> Value<'k> {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    #[track_caller]
    fn apply(self, name: &str, choice: Choice, others: &[Input<'k>]) -> Self {
        let Self { builder, ty, .. } = self;
        let Some(op) = choice[ty.class as usize] else {
            return builder.fail(format_args!("`{name}` does not exist for `{ty}`"));
        };
        let mut args = [self; 3];
        for (arg, &other) in args[1..].iter_mut().zip(others) {
            *arg = builder.typed(ty, other);
        }
        let result = if op.inverted().is_some() { Type::BOOL.vector(ty.lanes()) } else { ty };
        builder.add(Action::Plain(op), result, &args[..=others.len()])
    }

    /// `self * factor + addend` for floats, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Into<Input<'k>>, addend: impl Into<Input<'k>>) -> Self {
        self.apply("mul_add", choice!(_ _ _ Fma), &[factor.into(), addend.into()])
    }

    /// For a condition: one of two values. At least one of them must be no Rust number, to give the type.
    #[track_caller]
    pub fn select(self, if_true: impl Into<Input<'k>>, if_false: impl Into<Input<'k>>) -> Self {
        let (builder, if_true, if_false) = (self.builder, if_true.into(), if_false.into());
        let Some(ty) = if_true.ty().or(if_false.ty()) else {
            return builder.fail("the type of the result is open; make one of the numbers a `constant`");
        };
        if self.ty != Type::BOOL && self.ty != Type::BOOL.vector(ty.lanes()) {
            return builder.fail(format_args!("`{}` cannot choose between values of `{ty}`", self.ty));
        }
        builder.add(Action::Plain(Op::Select), ty, &[self, builder.typed(ty, if_true), builder.typed(ty, if_false)])
    }

    /// The value in another type with as many lanes, as Rust's `as` gives it. Any number but zero is true.
    #[track_caller]
    pub fn cast(self, to: Type) -> Self {
        let (builder, from) = (self.builder, self.ty);
        let op = match (from.class, to.class, from.ir.bits().cmp(&to.ir.bits())) {
            _ if from.lanes() != to.lanes() => return builder.fail(format_args!("`{from}` cannot be cast to `{to}`")),
            _ if from.ir == to.ir => return Self { ty: to, ..self },
            (_, Class::Bool, _) => return self.ne(0),
            (Class::Float, Class::Float, Ordering::Equal) => return self.cast(Type::F32.vector(to.lanes())).cast(to),
            (Class::Float, Class::Float, Ordering::Less) => Op::FpExt,
            (Class::Float, Class::Float, _) => Op::FpTrunc,
            (Class::Float, Class::Signed, _) => Op::FpToSi,
            (Class::Float, ..) => Op::FpToUi,
            (Class::Signed, Class::Float, _) => Op::SiToFp,
            (_, Class::Float, _) => Op::UiToFp,
            (.., Ordering::Greater) => Op::Trunc,
            (Class::Signed, ..) => Op::SExt,
            _ => Op::ZExt,
        };
        builder.add(Action::Plain(op), to, &[self])
    }

    /// Its bits as another type of number with as many.
    #[track_caller]
    pub fn bitcast(self, to: Type) -> Self {
        match self.ty {
            from if from.ir == to.ir => Self { ty: to, ..self },
            from if from.ir.bits() == to.ir.bits() && from.class != Class::Bool && to.class != Class::Bool => {
                self.builder.add(Action::Plain(Op::Bitcast), to, &[self])
            }
            from => self.builder.fail(format_args!("the bits of `{from}` cannot be taken as `{to}`")),
        }
    }

    /// One lane of a vector.
    #[track_caller]
    pub fn lane(self, index: u8) -> Self {
        match self.ty {
            ty if index < ty.lanes() => self.builder.add(Action::Lane(index), ty.scalar(), &[self]),
            ty => self.builder.fail(format_args!("`{ty}` has no lane {index}")),
        }
    }

    /// The vector that has this scalar in each of its lanes.
    #[track_caller]
    pub fn splat(self, lanes: u8) -> Self {
        match self.ty {
            ty if ty.lanes() == 1 => self.builder.add(Action::Splat, ty.vector(lanes), &[self]),
            ty => self.builder.fail(format_args!("`{ty}` is a vector already")),
        }
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($other:ident)?) = $bool:tt $signed:tt $unsigned:tt $float:tt;)*) => {
        impl<'k> Value<'k> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(self $(, $other: impl Into<Input<'k>>)?) -> Self {
                self.apply(stringify!($name), choice!($bool $signed $unsigned $float), &[$($other.into())?])
            }
        )*}
    };
}

methods! {
    /// Whether it equals `other`. Like the next comparisons, it is false for a NaN.
    eq(other) = IEq IEq IEq FOeq;
    /// Whether it is less.
    lt(other) = _ ISlt IUlt FOlt;
    /// Whether it is less or equal.
    le(other) = _ ISle IUle FOle;
    /// Whether it is greater.
    gt(other) = _ ISgt IUgt FOgt;
    /// Whether it is greater or equal.
    ge(other) = _ ISge IUge FOge;
    /// Whether it differs, as a NaN does from everything.
    ne(other) = INe INe INe FUne;
    /// The lesser. Of a number and a NaN, that is the number.
    min(other) = _ SMin UMin MinNum;
    /// The greater, likewise.
    max(other) = _ SMax UMax MaxNum;
    /// The absolute value.
    abs() = _ Abs _ FAbs;
    /// How many bits are set.
    count_ones() = _ Ctpop Ctpop _;
    /// How many of the highest bits are clear.
    leading_zeros() = _ Ctlz Ctlz _;
    /// How many of the lowest bits are clear.
    trailing_zeros() = _ Cttz Cttz _;
    /// The square root.
    sqrt() = _ _ _ Sqrt;
    /// The whole number below.
    floor() = _ _ _ Floor;
    /// The whole number above.
    ceil() = _ _ _ Ceil;
    /// The whole number towards zero.
    trunc() = _ _ _ FTrunc;
    /// The nearest whole number, and of two the even one.
    round_ties_even() = _ _ _ Rint;
    /// Two to this power. Like the next functions, it is as exact as the hardware makes it, and not every type has it.
    exp2() = _ _ _ Exp2;
    /// The logarithm to the base two.
    log2() = _ _ _ Log2;
    /// The exponential function.
    exp() = _ _ _ Exp;
    /// The natural logarithm.
    ln() = _ _ _ Log;
    /// The sine.
    sin() = _ _ _ Sin;
    /// The cosine.
    cos() = _ _ _ Cos;
}

macro_rules! operators {
    ($($Trait:ident $method:ident $sign:literal = $bool:tt $signed:tt $unsigned:tt $float:tt;)*) => {$(
        impl<'k, T: Into<Input<'k>>> ops::$Trait<T> for Value<'k> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.apply($sign, choice!($bool $signed $unsigned $float), &[other.into()])
            }
        }

        // With one type of each sort on the left, a literal there needs no suffix.
        operators!(@ $Trait $method i32 f64);
    )*};
    (@ $Trait:ident $method:ident $($Number:ty)*) => {$(
        impl<'k> ops::$Trait<Value<'k>> for $Number {
            type Output = Value<'k>;

            #[track_caller]
            fn $method(self, other: Value<'k>) -> Value<'k> {
                ops::$Trait::$method(other.builder.constant(other.ty, self), other)
            }
        }
    )*};
}

operators! {
    Add add "+" = _ Add Add FAdd;
    Sub sub "-" = _ Sub Sub FSub;
    Mul mul "*" = _ Mul Mul FMul;
    Div div "/" = _ SDiv UDiv FDiv;
    Rem rem "%" = _ SRem URem FRem;
    BitAnd bitand "&" = And And And _;
    BitOr bitor "|" = Or Or Or _;
    BitXor bitxor "^" = Xor Xor Xor _;
    Shl shl "<<" = _ Shl Shl _;
    Shr shr ">>" = _ AShr LShr _;
}

impl ops::Neg for Value<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        if self.ty.class == Class::Signed { 0 - self } else { self.apply("-", choice!(_ _ _ FNeg), &[]) }
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        let ones = self.builder.add(Action::Constant(u64::MAX), self.ty, &[]);
        self.apply("!", choice!(Xor Xor Xor _), &[ones.into()])
    }
}
