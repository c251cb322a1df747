//! The steps around a correctly rounded division.

use opsmith_semantics::{Float, FloatFormat, Real, Rounding};

/// The power of two by which the steps scale, and the difference of exponents from which a quotient needs that.
const fn scaling(format: FloatFormat) -> (i32, i32) {
    if format.bits() == 64 { (128, 768) } else { (64, 96) }
}

/// Scales `value`, which is the denominator or the numerator. The flag says that the quotient must be scaled back.
pub fn div_scale<T: Real>(value: Float<T>, denominator: Float<T>, numerator: Float<T>) -> (Float<T>, bool) {
    let (power, far) = scaling(T::FORMAT);
    let is_tiny = |size: f64| size.abs() < T::FORMAT.decode(T::FORMAT.least_normal());
    let (tiny_inverse, tiny_quotient) =
        (is_tiny(1.0 / denominator.wide()), is_tiny(numerator.wide() / denominator.wide()));
    let only = |scaled: Float<T>, power| (if value == scaled { value.ldexp(power) } else { value }, true);
    match (tiny_inverse, tiny_quotient) {
        _ if numerator.wide() == 0.0 || denominator.wide() == 0.0 => (value.map(|_| f64::NAN), false),
        _ if numerator.biased_exponent() - denominator.biased_exponent() >= far => only(denominator, power),
        _ if denominator.is_denormal() => (value.ldexp(power), false),
        (true, true) => only(denominator, -power),
        (true, false) => (value.ldexp(-power), false),
        (false, true) => only(numerator, power),
        _ if numerator.biased_exponent() <= i32::from(T::FORMAT.fraction) + 1 => (value.ldexp(power), false),
        _ => (value, false),
    }
}

/// The last fma of a division. If `scaled`, a great quotient is scaled up and a small one down, before it is rounded.
#[inline]
pub fn div_fmas<T: Real>(error: Float<T>, inverse: Float<T>, quotient: Float<T>, scaled: bool) -> Float<T> {
    let (power, _) = scaling(T::FORMAT);
    match scaled {
        false => error.fma(inverse, quotient),
        true if quotient.biased_exponent() > T::FORMAT.bias() => error.scaled_fma(inverse, quotient, power),
        true => error.scaled_fma(inverse, quotient, -power),
    }
}

/// `quotient` with the right sign, or the true result where the steps cannot give it.
pub fn div_fixup<T: Real>(quotient: Float<T>, denominator: Float<T>, numerator: Float<T>) -> Float<T> {
    let is_special = |value: Float<T>| value.wide() == 0.0 || !value.wide().is_finite();
    let negative = numerator.is_negative() != denominator.is_negative();
    let extreme = |exponent| quotient.with_value(1.0).with_sign(negative).ldexp(exponent);
    let distance = numerator.biased_exponent() - denominator.biased_exponent();
    match quotient {
        _ if is_special(numerator) || is_special(denominator) => numerator.rounding(Rounding::Nearest) / denominator,
        _ if T::FORMAT == FloatFormat::F16 => quotient.with_sign(negative),
        _ if distance < -T::FORMAT.bias() - i32::from(T::FORMAT.fraction) => extreme(i32::MIN),
        _ if !quotient.wide().is_finite() => extreme(i32::MAX),
        _ => quotient.with_sign(negative),
    }
}
