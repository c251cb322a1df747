//! Arithmetic and comparisons on floats, each rounded once.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use super::{Float, Real, host, soft_rounding};
use crate::format::{FloatFormat, Rounding};

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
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
