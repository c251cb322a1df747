//! Floats that round as the machine's mode says, and give the same NaNs on every host.
//!
//! A result that is a NaN is the first operand that is one, made quiet, or else the quiet NaN with the sign set.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use half::{bf16, f16};
use num_traits::AsPrimitive;
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float as _, FloatConvert, Round, StatusAnd};

use crate::format::{FloatFormat, Rounding};
use crate::function::Context;
use crate::port::{Element, Port, Row, Shape};
use crate::value::{Input, Output};

/// How floats behave in one instruction. Denormals are flushed by the machine, before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// How results round.
    pub rounding: Rounding,
    /// Whether `min` and `max` give a NaN for a signalling one, as they did in IEEE 754-2008.
    pub signalling: bool,
    /// Whether an f16 that overflows becomes the greatest finite one.
    pub finite_halves: bool,
}

/// A host type that names a float format. Semantics see it as a [`Float`].
pub trait Real: Copy + 'static {
    /// The format.
    const FORMAT: FloatFormat;
    /// The integer of its size.
    type Bits: Output + AsPrimitive<u64>;

    /// The value with this code.
    fn from_code(code: u64) -> Self;
    /// Its code.
    fn code(self) -> Self::Bits;

    /// Its exact value.
    #[inline]
    fn wide(self) -> f64 {
        Self::FORMAT.decode(self.code().as_())
    }

    /// The value nearest to `value`.
    #[inline]
    fn nearest(value: f64) -> Self {
        Self::from_code(Self::FORMAT.encode(value, Rounding::Nearest))
    }

    /// Whether it is a NaN.
    fn is_nan(self) -> bool;
}

macro_rules! reals {
    ($($Real:ty: $FORMAT:ident, $Bits:ty $(, $native:ident)?;)*) => {$(
        impl Real for $Real {
            const FORMAT: FloatFormat = FloatFormat::$FORMAT;
            type Bits = $Bits;

            #[inline(always)]
            fn from_code(code: u64) -> Self {
                Self::from_bits(code as $Bits)
            }

            #[inline(always)]
            fn code(self) -> $Bits {
                self.to_bits()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$Real>::is_nan(self)
            }

            $(
                #[inline(always)]
                fn wide(self) -> f64 {
                    self.into()
                }

                #[inline(always)]
                fn nearest($native: f64) -> Self {
                    $native as Self
                }
            )?
        }

        impl Input for $Real {
            const PORT: Port = <Float<Self> as Output>::PORT;
            type Seen<'a> = Float<Self>;

            #[inline(always)]
            fn get(rows: &[Row], lane: usize, at: usize, context: Context<'_>) -> Float<Self> {
                Float { value: Self::from_bits(<$Bits>::get(rows, lane, at, context)), mode: context.mode }
            }
        }
    )*};
}

reals! { f16: F16, u16; bf16: BF16, u16; f32: F32, u32, value; f64: F64, u64, value; }

/// A float of the format `T`, with the mode that it computes in.
#[derive(Clone, Copy, Debug)]
pub struct Float<T> {
    value: T,
    /// The mode, which results inherit from their first operand.
    pub mode: Mode,
}

impl<T: Real> Output for Float<T> {
    const PORT: Port = Port::operand(Shape { element: Element::Float(T::FORMAT), bits: T::FORMAT.bits(), count: 1 });

    #[inline(always)]
    fn put(self, rows: &mut [Row], lane: usize, at: usize) {
        self.value.code().put(rows, lane, at);
    }
}

impl Mode {
    /// The float with this code.
    #[inline(always)]
    pub fn coded<T: Real>(self, code: u64) -> Float<T> {
        Float { value: T::from_code(code), mode: self }
    }

    /// `value`, rounded.
    #[inline(always)]
    pub fn round<T: Real>(self, value: f64) -> Float<T> {
        let is_held_back = T::FORMAT == FloatFormat::F16 && self.finite_halves && value.is_finite();
        let value = if is_held_back { value.clamp(f16::MIN.into(), f16::MAX.into()) } else { value };
        match self.rounding {
            Rounding::Nearest => Float { value: T::nearest(value), mode: self },
            rounding => self.coded(T::FORMAT.encode(value, rounding)),
        }
    }

    /// An integer, rounded once.
    #[inline(always)]
    pub fn convert<T: Real, I: AsPrimitive<i128> + AsPrimitive<f64>>(self, integer: I) -> Float<T> {
        if size_of::<I>() <= 4 {
            return self.round(integer.as_());
        }
        self.round_soft(|round| Double::from_i128_r(integer.as_(), round))
    }

    /// A value that `double` can round to double precision in any way, rounded once.
    fn round_soft<T: Real>(self, double: impl Fn(Round) -> StatusAnd<Double>) -> Float<T> {
        self.round(if T::FORMAT == FloatFormat::F64 {
            host(double(soft_rounding(self.rounding)).value)
        } else {
            let cut = double(Round::TowardZero);
            f64::from_bits(cut.value.to_bits() as u64 | u64::from(!cut.status.is_empty()))
        })
    }
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn host(value: Double) -> f64 {
    f64::from_bits(value.to_bits() as u64)
}

fn soft_rounding(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::Zero => Round::TowardZero,
        Rounding::NearestAway => Round::NearestTiesToAway,
    }
}

/// The sum, with its last bit set if it is inexact. Rounding that to a narrower format is like rounding once.
#[inline(always)]
pub fn sticky_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    let (too_far, inexact) = (error * sum < 0.0, error.abs() > 0.0);
    f64::from_bits(sum.to_bits().wrapping_sub(too_far.into()) | u64::from(inexact))
}

impl<T: Real> Float<T> {
    /// Its code.
    #[inline(always)]
    pub fn code(self) -> u64 {
        self.value.code().as_()
    }

    /// Its exact value.
    #[inline(always)]
    pub fn wide(self) -> f64 {
        self.value.wide()
    }

    /// A float of the same format and mode with this code.
    #[inline(always)]
    pub fn with_code(self, code: u64) -> Self {
        self.mode.coded(code)
    }

    /// A float of the same format and mode with this value, rounded.
    #[inline(always)]
    pub fn with_value(self, value: f64) -> Self {
        self.mode.round(value)
    }

    /// The same value, whose results round in another way.
    #[inline(always)]
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { mode: Mode { rounding, ..self.mode }, ..self }
    }

    /// Whether it is a NaN.
    #[inline(always)]
    pub fn is_nan(self) -> bool {
        self.value.is_nan()
    }

    /// Whether it is a signalling NaN.
    #[inline(always)]
    pub fn is_signalling(self) -> bool {
        self.is_nan() && self.code() & T::FORMAT.quiet() == 0
    }

    /// Whether its sign is set.
    #[inline(always)]
    pub fn is_negative(self) -> bool {
        self.code() & T::FORMAT.sign() != 0
    }

    /// Whether it is a denormal other than zero.
    #[inline(always)]
    pub fn is_denormal(self) -> bool {
        self.flushed().code() != self.code()
    }

    /// The bits of its exponent, as a number.
    #[inline(always)]
    pub fn biased_exponent(self) -> i32 {
        ((self.code() & T::FORMAT.infinity()) >> T::FORMAT.fraction) as i32
    }

    /// A NaN made quiet.
    #[inline(always)]
    pub fn quieted(self) -> Self {
        self.with_code(self.code() | T::FORMAT.quiet())
    }

    /// A zero of its sign if it is a denormal.
    #[inline(always)]
    pub fn flushed(self) -> Self {
        self.with_code(T::FORMAT.flush(self.code()))
    }

    /// The same size with this sign.
    #[inline(always)]
    pub fn with_sign(self, negative: bool) -> Self {
        self.with_code(self.code() & !T::FORMAT.sign() | if negative { T::FORMAT.sign() } else { 0 })
    }

    /// Replaces a NaN that was computed from `operands` by the one that they call for.
    #[inline(always)]
    pub fn or_nan_of<const N: usize>(self, operands: [Self; N]) -> Self {
        let mut first = T::from_code(T::FORMAT.sign() | T::FORMAT.infinity());
        for operand in operands.iter().rev() {
            first = if operand.is_nan() { operand.value } else { first };
        }
        Self { value: if self.is_nan() { Self { value: first, ..self }.quieted().value } else { self.value }, ..self }
    }

    /// `function` of it, computed in double precision and rounded.
    #[inline(always)]
    pub fn map(self, function: impl FnOnce(f64) -> f64) -> Self {
        self.with_value(function(self.wide())).or_nan_of([self])
    }

    /// The same value in another format, rounded.
    #[inline(always)]
    pub fn to<U: Real>(self) -> Float<U> {
        let nan = || self.mode.coded(U::FORMAT.encode(T::FORMAT.decode(self.quieted().code()), Rounding::Zero));
        if self.is_nan() { nan() } else { self.mode.round(self.wide()) }
    }

    /// The whole number that `rounding` gives.
    #[inline(always)]
    pub fn whole(self, rounding: Rounding) -> Self {
        self.map(|value| rounding.whole(value))
    }

    /// The integer next toward zero, or the nearest that `I` holds. A NaN gives zero.
    #[inline(always)]
    pub fn integer<I: Copy + 'static>(self) -> I
    where
        f64: AsPrimitive<I>,
    {
        self.wide().as_()
    }

    /// Whether the host's own operations on it round as the mode asks.
    #[inline(always)]
    fn is_native(self) -> bool {
        self.mode.rounding == Rounding::Nearest
    }

    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        let (a, b, c) = (self.wide(), factor.wide(), addend.wide());
        let result = match T::FORMAT {
            _ if !self.is_native() => self.directed_fma(b, c),
            FloatFormat::F64 => self.with_value(a.mul_add(b, c)),
            FloatFormat::F32 => {
                let [a, b, c] = [self.code(), factor.code(), addend.code()];
                let [a, b, c] = [f32::from_code(a), f32::from_code(b), f32::from_code(c)];
                self.with_code(a.mul_add(b, c).code().into())
            }
            _ => self.with_value(sticky_sum(a * b, c)),
        };
        result.or_nan_of([self, factor, addend])
    }

    #[cold]
    fn directed_fma(self, factor: f64, addend: f64) -> Self {
        let (a, rounding) = (self.wide(), self.mode.rounding);
        self.with_value(match T::FORMAT {
            FloatFormat::F64 => host(soft(a).mul_add_r(soft(factor), soft(addend), soft_rounding(rounding)).value),
            // Only here do opposite values add up to minus zero.
            _ if rounding == Rounding::Down => -sticky_sum(-a * factor, -addend),
            _ => sticky_sum(a * factor, addend),
        })
    }

    /// `(self * factor + addend) * 2^exponent`, rounded once.
    pub fn scaled_fma(self, factor: Self, addend: Self, exponent: i32) -> Self {
        let [a, b, c]: [Quad; 3] = [self, factor, addend].map(|float| soft(float.wide()).convert(&mut false).value);
        let cut = a.mul_add_r(b, c, Round::TowardZero);
        if !cut.value.is_finite_non_zero() {
            return self.fma(factor, addend);
        }
        let sticky = Quad::from_bits(cut.value.to_bits() | u128::from(!cut.status.is_empty())).scalbn(exponent);
        self.mode.round_soft(|round| sticky.convert_r(round, &mut false))
    }

    /// `self * 2^exponent`, rounded once.
    pub fn ldexp(self, exponent: i32) -> Self {
        let round = soft_rounding(self.mode.rounding);
        self.map(|value| match T::FORMAT {
            FloatFormat::F64 => host(soft(value).scalbn_r(exponent.clamp(-4096, 4096), round)),
            _ => libm::scalbn(value, exponent.clamp(-512, 512)),
        })
    }

    /// The significand from 0.5 up to 1 and its exponent. Zeros, infinities and NaNs stay, with the exponent 0.
    pub fn frexp(self) -> (Self, i32) {
        let (significand, exponent) = libm::frexp(self.wide());
        (self.map(|_| significand), exponent)
    }

    /// The square root, correctly rounded.
    pub fn sqrt(self) -> Self {
        self.map(|value| {
            let root = value.sqrt();
            if T::FORMAT != FloatFormat::F64 || self.is_native() || !root.is_normal() {
                return root;
            }
            // Scaling keeps the residue from underflowing.
            let scale = if value < 1.0 { 2.0_f64.powi(100) } else { 1.0 };
            let excess = (root * scale).mul_add(root * scale, -value * scale * scale);
            match self.mode.rounding {
                Rounding::Up if excess < 0.0 => root.next_up(),
                Rounding::Down | Rounding::Zero if excess > 0.0 => root.next_down(),
                _ => root,
            }
        })
    }

    /// The lesser or the greater number, where minus zero is less than zero. A NaN gives a NaN.
    #[inline(always)]
    pub fn extreme(self, other: Self, wanted: Ordering) -> Self {
        let sign_wins = self == other && self.is_negative() == wanted.is_lt();
        let chosen = if self.partial_cmp(&other) == Some(wanted) || sign_wins || self.is_nan() { self } else { other };
        chosen.or_nan_of([self, other])
    }

    /// The same, but a NaN loses to a number, unless it signals and the mode heeds that.
    #[inline(always)]
    pub fn extreme_number(self, other: Self, wanted: Ordering) -> Self {
        let signals = |one: Self| self.mode.signalling && one.is_signalling();
        match (self.is_nan(), other.is_nan()) {
            _ if signals(self) => self.quieted(),
            _ if signals(other) => other.quieted(),
            (true, false) => other,
            (false, true) => self,
            _ => self.extreme(other, wanted),
        }
    }
}

impl<T: Real> Add for Float<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.wide(), other.wide());
        if self.is_native() { self.with_value(a + b) } else { self.directed_fma(1.0, b) }.or_nan_of([self, other])
    }
}

impl<T: Real> Sub for Float<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl<T: Real> Mul for Float<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.wide(), other.wide());
        // A zero with the product's own sign changes nothing in any mode.
        let directed = || self.directed_fma(b, 0.0_f64.copysign(a * b));
        if self.is_native() { self.with_value(a * b) } else { directed() }.or_nan_of([self, other])
    }
}

impl<T: Real> Div for Float<T> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let (a, b) = (self.wide(), other.wide());
        let quotient = match T::FORMAT {
            FloatFormat::F64 if !self.is_native() => {
                host(soft(a).div_r(soft(b), soft_rounding(self.mode.rounding)).value)
            }
            _ => a / b,
        };
        self.with_value(quotient).or_nan_of([self, other])
    }
}

impl<T: Real> Neg for Float<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.with_code(self.code() ^ T::FORMAT.sign())
    }
}

impl<T: Real> PartialEq for Float<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.wide() == other.wide()
    }
}

impl<T: Real> PartialOrd for Float<T> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.wide().partial_cmp(&other.wide())
    }
}
