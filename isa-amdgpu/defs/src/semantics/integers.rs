//! Integer and bit operations that are AMD's own.

use std::array::from_fn;

use opsmith_semantics::{Integer, Number, add_carrying, bit, dot, field, fit, max, min, ones, shl, shr, sub_borrowing};

/// `a + b`, which `clamp` saturates.
#[inline]
pub fn sum<T: Integer>(a: T, b: T, clamp: bool) -> T {
    if clamp { a.saturating_add(b) } else { a.overflowing_add(&b).0 }
}

/// `a - b`, which `clamp` saturates.
#[inline]
pub fn difference<T: Integer>(a: T, b: T, clamp: bool) -> T {
    if clamp { a.saturating_sub(b) } else { a.overflowing_sub(&b).0 }
}

/// `a + b + carry` and the next carry. `clamp` saturates the sum.
#[inline]
pub fn carried_sum(a: u32, b: u32, carry: bool, clamp: bool) -> (u32, bool) {
    let (sum, carry) = add_carrying(a, b, carry);
    (if clamp & carry { u32::MAX } else { sum }, carry)
}

/// `a - b - borrow` and the next borrow. `clamp` saturates the difference.
#[inline]
pub fn carried_difference(a: u32, b: u32, borrow: bool, clamp: bool) -> (u32, bool) {
    let (difference, borrow) = sub_borrowing(a, b, borrow);
    (if clamp & borrow { 0 } else { difference }, borrow)
}

/// `a * b + c` for factors of up to 24 bits, which `clamp` saturates.
#[inline]
pub fn product_sum<F: Integer, T: Integer>(a: F, b: F, c: T, clamp: bool) -> T {
    fit(a.exact() * b.exact() + c.exact(), clamp)
}

/// `a * b + c` in 64 bits, which `clamp` saturates, and the bit above those.
#[inline]
pub fn wide_product_sum<F: Integer, T: Integer>(a: F, b: F, c: T, clamp: bool) -> (T, bool) {
    let product = T::from_low_bits(a.exact().wrapping_mul(b.exact()) as u64);
    let (low, overflows) = product.overflowing_add(&c);
    (sum(product, c, clamp), overflows != (low < T::zero()))
}

/// Adds the [`dot`] product of two words to `sum`, which `clamp` saturates.
#[inline]
pub fn dot_sum<T: Integer>(size: u32, a: (u32, bool), b: (u32, bool), sum: T, clamp: bool) -> T {
    fit(dot(size, a, b) + sum.exact(), clamp)
}

/// The lowest 24 bits, extended.
#[inline]
pub fn low24<T: Integer>(value: T) -> T {
    field(value, 0, 24)
}

/// The middle one of three integers.
#[inline]
pub fn median<T: Integer + Number>(a: T, b: T, c: T) -> T {
    max(min(a, b), min(max(a, b), c))
}

/// The zeros above the highest one; -1 if there is no one.
#[inline]
pub fn leading_zeros<T: Integer>(value: T) -> u32 {
    if value.is_zero() { u32::MAX } else { value.leading_zeros() }
}

/// The zeros below the lowest one; -1 if there is no one.
#[inline]
pub fn trailing_zeros<T: Integer>(value: T) -> u32 {
    if value.is_zero() { u32::MAX } else { value.trailing_zeros() }
}

/// The leading bits that equal the sign; -1 if all do.
#[inline]
pub fn leading_signs<T: Integer>(value: T) -> u32 {
    leading_zeros(if value < T::zero() { !value } else { value })
}

/// `count` ones, shifted left. Both numbers wrap around at the size of the result.
#[inline]
pub fn bit_mask<T: Integer>(count: u32, first: u32) -> T {
    shl(ones(count % T::SIZE), first)
}

/// The bit field whose first bit is in the lower half of `control`, and whose width is in the upper.
#[inline]
pub fn packed_field<T: Integer>(value: T, control: u32) -> T {
    field(value, control % T::SIZE, field(control, 16, 7))
}

/// The value whose bit with each number is `function` of that number.
pub fn from_bits<T: Integer>(function: impl Fn(u32) -> bool) -> T {
    T::from_low_bits((0..T::SIZE).fold(0, |bits, number| bits | u64::from(function(number)) << number))
}

/// Whether any bit of the group of four with this number is set.
pub fn any_in_quad<T: Integer>(value: T, quad: u32) -> bool {
    !field(value, 4 * quad, 4).is_zero()
}

/// The byte of `bytes` that a selector below 8 names. The next four repeat the sign of a half, and the others are fixed.
#[inline]
pub fn selected_byte(bytes: u64, selector: u8) -> u8 {
    match selector {
        0..8 => shr(bytes, 8 * selector) as u8,
        8..12 if !bit(bytes, 16 * (selector - 8) + 15) => 0,
        12 => 0,
        _ => u8::MAX,
    }
}

/// The sum of the absolute differences of the bytes. With `masked`, those that are zero in `reference` are left out.
#[inline]
pub fn byte_distance(bytes: u32, reference: u32, masked: bool) -> u32 {
    let pairs = bytes.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    pairs.map(|(byte, reference)| if masked && reference == 0 { 0 } else { u32::from(byte.abs_diff(reference)) }).sum()
}

/// The sum of the absolute differences of the halves.
#[inline]
pub fn half_distance(a: u32, b: u32) -> u32 {
    (a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)
}

/// The mean of two bytes, rounded up if `up` is odd.
#[inline]
pub fn rounded_mean(a: u8, b: u8, up: u8) -> u8 {
    ((u16::from(a) + u16::from(b) + u16::from(up & 1)) / 2) as u8
}

/// Adds to each of `sums` the [`byte_distance`] of the word that starts at that byte of `bytes`.
pub fn sliding_distances<T: Integer>(bytes: u64, reference: u32, sums: [T; 4], masked: bool, clamp: bool) -> [T; 4] {
    let distance = |index: usize| byte_distance((bytes >> (8 * index)) as u32, reference, masked);
    from_fn(|index| fit(sums[index].exact() + i64::from(distance(index)), clamp))
}

/// `old - amount`, or `otherwise` if that is below zero.
#[inline]
pub fn sub_or(old: u32, amount: u32, otherwise: u32) -> u32 {
    old.checked_sub(amount).unwrap_or(otherwise)
}
