//! What PTX adds to the shared arithmetic of floats.

use std::cmp::Ordering;
pub use std::cmp::Ordering::{Greater, Less};

use opsmith_semantics::{Float, FloatFormat, Number, Real, abs, add, fma, mul, rcp};

use super::{Misuse, Misused, Packing, require};
use crate::{FloatClass, Round};

/// The NaN that NVIDIA calls canonical: every bit but the sign.
#[inline(always)]
pub const fn canonical_nan(format: FloatFormat) -> u64 {
    format.sign() - 1
}

/// A result of arithmetic. Below double precision, each NaN is the canonical one.
#[inline(always)]
pub fn computed<T: Real, P: Packing<One = Float<T>>>(value: P) -> P {
    let is_narrow = T::FORMAT != FloatFormat::F64;
    value.apply(|one| if is_narrow && one.is_nan() { one.with_code(canonical_nan(T::FORMAT)) } else { one })
}

/// `neg` and `abs` count as arithmetic, and leave the sign of a NaN alone.
#[inline(always)]
pub fn signed_by<T: Real, P: Packing<One = Float<T>>>(function: fn(Float<T>) -> Float<T>, value: P) -> P {
    computed(value.apply(|one| function(one).or_nan_of([one])))
}

/// Whether `.ftz` takes a result for zero, given the same from operands that double it. It does if the result would lie
/// below the least normal number were there no end to the exponents, even if rounding to a denormal reaches that.
#[inline(always)]
pub(super) fn is_tiny(format: FloatFormat, result: u64, doubled: u64) -> bool {
    result % format.sign() <= format.least_normal() && doubled % format.sign() < 2 * format.least_normal()
}

/// `function` of a factor, another operand and an addend.
#[inline(always)]
fn scaling<T: Real, P>(ftz: bool, operands: [P; 3], function: impl Fn(P, P, P) -> P) -> P
where
    P: Packing<One = Float<T>> + Number,
{
    if !ftz || T::FORMAT == FloatFormat::F64 {
        return computed(function(operands[0], operands[1], operands[2]));
    }
    let [a, b, c] = [0, 1, 2].map(|index| operands[index].apply(Float::flushed));
    computed(function(a, b, c).zip(function(add(a, a), b, add(c, c)), |result, doubled| {
        let zero = result.with_code(result.code() & T::FORMAT.sign());
        if is_tiny(T::FORMAT, result.code(), doubled.code()) { zero } else { result }
    }))
}

/// `a * b`.
#[inline(always)]
pub fn multiplied<T: Real, P: Packing<One = Float<T>> + Number>(a: P, b: P, ftz: bool) -> P {
    scaling(ftz, [a, b, a], |a, b, _| mul(a, b))
}

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fused<T: Real, P: Packing<One = Float<T>> + Number>(a: P, b: P, c: P, ftz: bool) -> P {
    scaling(ftz, [a, b, c], fma)
}

/// `ptxas` takes other roundings for `fma.bf16`, and makes code of them that computes in f16.
pub fn only_nearest(round: Round) -> Misused<u8> {
    require(round == Round::Nearest, Misuse::Rounding)
}

/// `a / b`. In double precision, `ftz` does nothing.
#[inline(always)]
pub fn divided<T: Real>(a: Float<T>, b: Float<T>, ftz: bool) -> Float<T> {
    scaling(ftz, [a, b, a], |a, b, _| a / b)
}

/// `.sat`: the code of the nearest value from 0 to 1, and of zero for a NaN.
#[inline(always)]
pub fn saturated(format: FloatFormat, code: u64) -> u64 {
    if code > format.infinity() { 0 } else { code.min(format.bias() as u64 * format.least_normal()) }
}

/// `.relu`: the code of zero for a negative value, and the canonical NaN for any.
#[inline(always)]
pub fn rectified(format: FloatFormat, code: u64) -> u64 {
    match code {
        _ if code % format.sign() > format.infinity() => canonical_nan(format),
        _ if code >= format.sign() => 0,
        _ => code,
    }
}

/// The modifiers of `min` and `max`.
#[derive(Clone, Copy, Debug)]
pub struct Extreme {
    /// `Less` for the lesser value.
    pub wanted: Ordering,
    /// A NaN wins.
    pub nan: bool,
    /// The signs do not count.
    pub abs: bool,
    /// The result has the sign of the product.
    pub xorsign: bool,
}

impl Extreme {
    /// Of two values, or of three.
    #[inline(always)]
    pub fn of<T: Real, P: Packing<One = Float<T>>>(self, a: P, b: P, c: Option<P>) -> P {
        let first = a.zip(b, |a, b| self.of_two(a, b));
        c.map_or(first, |c| first.zip(c, |first, c| self.of_two(first, c)))
    }

    fn of_two<T: Real>(self, a: Float<T>, b: Float<T>) -> Float<T> {
        let (x, y) = if self.abs { (abs(a), abs(b)) } else { (a, b) };
        match if self.nan { x.extreme(y, self.wanted) } else { x.extreme_number(y, self.wanted) } {
            chosen if chosen.is_nan() && T::FORMAT != FloatFormat::F64 => a.with_code(canonical_nan(T::FORMAT)),
            chosen if self.xorsign => chosen.with_sign(a.is_negative() != b.is_negative()),
            chosen => chosen,
        }
    }
}

/// An estimate. With `.ftz`, one in double precision reads and writes only the upper word.
#[inline(always)]
pub fn estimate<T: Real>(function: fn(Float<T>) -> Float<T>, a: Float<T>, ftz: bool) -> Float<T> {
    let is_coarse = ftz && T::FORMAT == FloatFormat::F64;
    let cut = |value: Float<T>| match value {
        _ if !ftz => value,
        _ if !is_coarse => value.flushed(),
        _ => value.with_code(value.code() >> 32 << 32).flushed(),
    };
    let result = function(cut(a));
    computed(cut(if is_coarse && result.is_nan() { a.with_code(canonical_nan(T::FORMAT)) } else { result }))
}

/// `a / b`, but `a` times zero if the reciprocal of `b` is a denormal.
#[inline(always)]
pub fn quick_quotient<T: Real>(a: Float<T>, b: Float<T>) -> Float<T> {
    computed(if rcp(b).is_denormal() { a * rcp(b).flushed() } else { a / b })
}

impl FloatClass {
    /// Whether a float is of the class. Zeros count as normal.
    #[inline(always)]
    pub fn has<T: Real>(self, value: Float<T>) -> bool {
        match self {
            Self::Finite => value.wide().is_finite(),
            Self::Infinite => value.wide().is_infinite(),
            Self::Number => !value.is_nan(),
            Self::NotANumber => value.is_nan(),
            Self::Normal => value.wide().is_finite() && !value.is_denormal(),
            Self::Subnormal => value.is_denormal(),
        }
    }
}
