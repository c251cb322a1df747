//! Float operations that are AMD's own.

use std::f64::consts::TAU;

use opsmith_core::Target;
use opsmith_semantics::{Float, FloatFormat, Integer, Mode, Real, Rounding, Specials};
use opsmith_semantics::{abs, bit, field, max, min, saturate};

use crate::features;

/// `function` as the transcendental unit computes it: to the nearest, and for f32 without denormals.
#[inline]
pub fn estimate<T: Real>(function: impl Fn(Float<T>) -> Float<T>, value: Float<T>) -> Float<T> {
    let flush = |value: Float<T>| if T::FORMAT == FloatFormat::F32 { value.flushed() } else { value };
    flush(function(flush(value).rounding(Rounding::Nearest)))
}

/// The sine of an angle in full turns.
pub fn sin_turns<T: Real>(angle: Float<T>) -> Float<T> {
    angle.map(|turns| {
        let near = if turns.abs() <= 0.5 { turns } else { turns - turns.round() };
        libm::sin(TAU * if near.abs() > 0.25 { 0.5_f64.copysign(near) - near } else { near })
    })
}

/// The cosine of an angle in full turns.
pub fn cos_turns<T: Real>(angle: Float<T>) -> Float<T> {
    angle.map(|turns| libm::sin(TAU * (0.25 - (turns - turns.round()).abs())))
}

/// The same value, but `size` with its sign in place of an infinity.
pub fn finite_or<T: Real>(value: Float<T>, size: u64) -> Float<T> {
    if value.wide().is_infinite() { value.with_code(size).with_sign(value.is_negative()) } else { value }
}

/// The part above the next lower whole number, which stays below 1.
pub fn fract<T: Real>(value: Float<T>) -> Float<T> {
    let (part, one) = (value - value.whole(Rounding::Down), value.with_value(1.0));
    if part >= one { one.with_code(one.code() - 1) } else { part }
}

/// `a * b + c`, rounded twice and without denormals.
#[inline]
pub fn mad<T: Real>(a: Float<T>, b: Float<T>, c: Float<T>) -> Float<T> {
    ((a.flushed() * b.flushed()).flushed() + c.flushed()).flushed()
}

/// Two factors, which are both zero if one is, so that zero times anything gives zero.
#[inline]
pub fn zero_wins<R>(a: Float<f32>, b: Float<f32>, with: impl Fn(Float<f32>, Float<f32>) -> R) -> R {
    if a.wide() == 0.0 || b.wide() == 0.0 { with(a.with_code(0), b.with_code(0)) } else { with(a, b) }
}

/// `a * b` for a lighting model, or the lowest finite value if `b` is no more than that or `gate` is not positive.
pub fn lit_product(a: Float<f32>, b: Float<f32>, gate: Float<f32>) -> Float<f32> {
    let lowest = a.with_value(f32::MIN.into());
    if b > lowest && gate.wide() > 0.0 { zero_wins(a, b, |a, b| a * b) } else { lowest }
}

/// The middle one of three floats, or with a NaN among them the least.
#[inline]
pub fn float_median<T: Real>(a: Float<T>, b: Float<T>, c: Float<T>) -> Float<T> {
    if a.is_nan() || b.is_nan() || c.is_nan() { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }
}

/// Whether `relations` has the bit for how `a` compares with `b`: 1 for less, 2 for equal, 4 for greater and 8 for
/// unordered. That number is also a comparison's place among the opcodes.
#[inline]
pub fn relates<T: Real>(a: Float<T>, b: Float<T>, relations: u8) -> bool {
    let (a, b, wanted) = (a.wide(), b.wide(), |number: u8| bit(relations, number));
    wanted(0) & (a < b) | wanted(1) & (a == b) | wanted(2) & (a > b) | wanted(3) & (a.is_nan() | b.is_nan())
}

/// Whether `classes` has the bit for the class of `value`.
#[inline]
pub fn in_class<T: Real>(value: Float<T>, classes: u16) -> bool {
    let size = abs(value).code();
    let rank =
        u8::from(size != 0) + u8::from(size >= T::FORMAT.least_normal()) + u8::from(size >= T::FORMAT.infinity());
    bit(
        classes,
        match value.is_negative() {
            _ if value.is_nan() => u8::from(!value.is_signalling()),
            true => 5 - rank,
            false => 6 + rank,
        },
    )
}

/// Maps the floats up to 1 in size onto the range of `I`.
pub fn normalised<I: Integer, T: Real>(value: Float<T>) -> I {
    saturate((value.wide().clamp(-1.0, 1.0) * I::max_value().exact() as f64).round_ties_even() as i64)
}

/// Adds the dot product of two pairs to `sum`, a step at a time.
#[inline]
pub fn dot2<T: Real, S: Real>(a: [Float<T>; 2], b: [Float<T>; 2], sum: Float<S>) -> Float<S> {
    a[1].to::<f32>().fma(b[1].to(), a[0].to::<f32>().fma(b[0].to(), sum.to())).to()
}

/// The 8-bit float with four bits of exponent. CDNA 3 has formats of its own, without minus zero.
pub fn fp8(target: &Target) -> FloatFormat {
    FloatFormat::new(4, 3, if has_own_bytes(target) { Specials::ZeroNan } else { Specials::TopNan })
}

/// The 8-bit float with five bits of exponent.
pub fn bf8(target: &Target) -> FloatFormat {
    FloatFormat::new(5, 2, if has_own_bytes(target) { Specials::ZeroNan } else { Specials::Ieee })
}

fn has_own_bytes(target: &Target) -> bool {
    target.has::<features::gfx940_insts>() && !target.has::<features::gfx950_insts>()
}

/// The 8-bit float in the byte of `word` with this number.
pub fn from_byte(format: FloatFormat, word: impl Into<u32>, number: u8) -> Float<f32> {
    Mode::default().round(format.decode(field(word.into(), 8 * u32::from(number), 8).into()))
}

/// The nearest 8-bit float. If the mode keeps halves finite, it does so here too.
pub fn to_byte(format: FloatFormat, value: Float<f32>) -> u8 {
    let (greatest, exact) = (format.decode(format.greatest()), value.wide());
    let held = if value.mode.finite_halves && exact.is_finite() { exact.clamp(-greatest, greatest) } else { exact };
    format.encode(held, Rounding::Nearest) as u8
}

/// Adds the dot product of the 8-bit floats of two words to `sum`, a step at a time.
pub fn dot4(first: (FloatFormat, u32), second: (FloatFormat, u32), sum: Float<f32>) -> Float<f32> {
    let step = |sum, byte| from_byte(first.0, first.1, byte).fma(from_byte(second.0, second.1, byte), sum);
    (0..4).fold(sum, step)
}

/// For a direction: the face of a cube map that it points at, its two coordinates there, and twice its greatest part.
pub fn cube(x: Float<f32>, y: Float<f32>, z: Float<f32>) -> [Float<f32>; 4] {
    let (axis, major) = match (abs(x), abs(y), abs(z)) {
        (along_x, along_y, along_z) if along_z >= along_x && along_z >= along_y => (2, z),
        (along_x, along_y, _) if along_y >= along_x => (1, y),
        _ => (0, x),
    };
    let face = 2 * axis + usize::from(major.wide() < 0.0);
    let [s, t] = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    [x.with_value(face as f64), s, t, major + major]
}

/// The first 1201 bits of 2/π after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The 53 bits of 2/π that are piece number `piece` of those that matter for reducing `angle`.
pub fn angle_piece(angle: Float<f64>, piece: u32) -> Float<f64> {
    let exponent = angle.biased_exponent();
    let skipped = (piece % 32) as usize * 53 + (exponent - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    let scale = if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32;
    angle.rounding(Rounding::Zero).with_value(bits as f64).ldexp(scale)
}
