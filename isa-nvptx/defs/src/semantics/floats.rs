//! What PTX adds to the shared arithmetic of floats.

use std::cmp::Ordering;
pub use std::cmp::Ordering::{Greater, Less};

use opsmith_semantics::{Float, FloatFormat, Real, abs, rcp};

use super::Packing;
use crate::FloatClass;

/// The NaN that NVIDIA calls canonical: every bit but the sign.
#[inline(always)]
pub const fn canonical_nan(format: FloatFormat) -> u64 {
    format.sign() - 1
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
        _ => {
            value.with_code(if value.is_nan() { canonical_nan(T::FORMAT) } else { value.code() } >> 32 << 32).flushed()
        }
    };
    cut(function(cut(a)))
}

/// `a / b`, but `a` times zero if the reciprocal of `b` is a denormal.
#[inline(always)]
pub fn quick_quotient<T: Real>(a: Float<T>, b: Float<T>) -> Float<T> {
    if rcp(b).is_denormal() { a * rcp(b).flushed() } else { a / b }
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
