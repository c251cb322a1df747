//! Arithmetic that integers, floats and packed values share. Integers wrap around, and no input makes anything panic.

use std::array::from_fn;
use std::cmp::Ordering::{Greater, Less};

use crate::float::{Float, Real};

/// An integer, a [`Float`], or an array of either, whose elements are computed one by one.
pub trait Number: Copy {
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once.
    fn times_plus(self, factor: Self, addend: Self) -> Self;
    /// The lesser value, or the one that is no NaN.
    fn lesser(self, other: Self) -> Self;
    /// The greater value, or the one that is no NaN.
    fn greater(self, other: Self) -> Self;
    /// The value with the other sign.
    fn negated(self) -> Self;
    /// The value without its sign.
    fn magnitude(self) -> Self;
}

macro_rules! number {
    ([$($generics:tt)*] $Type:ty { $($method:ident($($name:ident),*) = $value:expr;)* }) => {
        impl<$($generics)*> Number for $Type {
            $(number!(@$method $($name),* = $value);)*
        }
    };
    (@$method:ident $first:ident $(, $name:ident)* = $value:expr) => {
        #[inline(always)]
        fn $method(self $(, $name: Self)*) -> Self {
            let $first = self;
            $value
        }
    };
}

macro_rules! integers {
    ($($Integer:ty),*) => {$(
        number!([] $Integer {
            plus(a, b) = a.wrapping_add(b);
            minus(a, b) = a.wrapping_sub(b);
            times(a, b) = a.wrapping_mul(b);
            times_plus(a, b, c) = a.wrapping_mul(b).wrapping_add(c);
            lesser(a, b) = a.min(b);
            greater(a, b) = a.max(b);
            negated(a) = a.wrapping_neg();
            magnitude(a) = a.abs_diff(0) as Self;
        });
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

number!([T: Real] Float<T> {
    plus(a, b) = a + b;
    minus(a, b) = a - b;
    times(a, b) = a * b;
    times_plus(a, b, c) = a.fma(b, c);
    lesser(a, b) = a.extreme_number(b, Less);
    greater(a, b) = a.extreme_number(b, Greater);
    negated(a) = -a;
    magnitude(a) = a.with_sign(false);
});

number!([T: Number, const N: usize] [T; N] {
    plus(a, b) = each(add, a, b);
    minus(a, b) = each(sub, a, b);
    times(a, b) = each(mul, a, b);
    times_plus(a, b, c) = each3(fma, a, b, c);
    lesser(a, b) = each(min, a, b);
    greater(a, b) = each(max, a, b);
    negated(a) = a.map(neg);
    magnitude(a) = a.map(abs);
});

macro_rules! functions {
    ([$T:ident: $Bound:path] $Type:ty; $($(#[$doc:meta])* $function:ident($($name:ident),*) = $value:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $function<$T: $Bound>($($name: $Type),*) -> $Type {
            $value
        }
    )*};
}

functions! { [T: Number] T;
    /// `a + b`.
    add(a, b) = a.plus(b);
    /// `a - b`.
    sub(a, b) = a.minus(b);
    /// `a * b`.
    mul(a, b) = a.times(b);
    /// `a * b + c`, rounded once.
    fma(a, b, c) = a.times_plus(b, c);
    /// The lesser value, or the one that is no NaN.
    min(a, b) = a.lesser(b);
    /// The greater value, or the one that is no NaN.
    max(a, b) = a.greater(b);
    /// `-a`.
    neg(a) = a.negated();
    /// `|a|`.
    abs(a) = a.magnitude();
}

// Hardware approximates the last seven. Here they are computed in double precision, and rounded.
functions! { [T: Real] Float<T>;
    /// The lesser value, or a NaN if either is one.
    minimum(a, b) = a.extreme(b, Less);
    /// The greater value, or a NaN if either is one.
    maximum(a, b) = a.extreme(b, Greater);
    /// The square root.
    sqrt(a) = a.sqrt();
    /// `1 / a`.
    rcp(a) = a.with_value(1.0) / a;
    /// `1 / sqrt(a)`.
    rsq(a) = a.map(|value| 1.0 / value.sqrt());
    /// 2 to the power of `a`.
    exp2(a) = a.map(libm::exp2);
    /// The logarithm to the base 2.
    log2(a) = a.map(libm::log2);
    /// The sine of an angle in radians.
    sin(a) = a.map(libm::sin);
    /// The cosine of an angle in radians.
    cos(a) = a.map(libm::cos);
    /// The hyperbolic tangent.
    tanh(a) = a.map(libm::tanh);
}

/// `function` of each pair of elements.
#[inline(always)]
pub fn each<A: Copy, B: Copy, R, const N: usize>(function: impl Fn(A, B) -> R, a: [A; N], b: [B; N]) -> [R; N] {
    from_fn(|index| function(a[index], b[index]))
}

/// `function` of each triple of elements.
#[inline(always)]
pub fn each3<T: Copy, R, const N: usize>(function: impl Fn(T, T, T) -> R, a: [T; N], b: [T; N], c: [T; N]) -> [R; N] {
    from_fn(|index| function(a[index], b[index], c[index]))
}
