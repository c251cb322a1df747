//! Floats that round as the machine's mode says, and give the same NaNs on every host.
//!
//! A result that is a NaN is the first operand that is one, made quiet, or else the quiet NaN with the sign set.

mod operations;
mod real;

use half::f16;
use num_traits::AsPrimitive;
use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round, StatusAnd};

pub use self::operations::sticky_sum;
pub use self::real::Real;
use crate::format::{FloatFormat, Rounding};
use crate::port::{Element, Port, Row, Shape};
use crate::value::Output;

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
}
