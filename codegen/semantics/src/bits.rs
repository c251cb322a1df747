//! Shifts, bit fields and carries. No input makes anything panic.

use num_traits::ops::overflowing::{OverflowingAdd, OverflowingSub};
use num_traits::{AsPrimitive, PrimInt};

/// An integer of up to 64 bits.
pub trait Integer:
    PrimInt + OverflowingAdd + OverflowingSub + AsPrimitive<u32> + AsPrimitive<u64> + AsPrimitive<i128>
{
    /// Its size.
    const SIZE: u32 = 8 * size_of::<Self>() as u32;

    /// The low bits of `value`.
    fn from_low_bits(value: u64) -> Self;

    /// Its value, for arithmetic that cannot overflow. The greatest `u64` come out negative.
    #[inline(always)]
    fn exact(self) -> i64 {
        AsPrimitive::<u64>::as_(self) as i64
    }
}

macro_rules! integers {
    ($($Integer:ty),*) => {$(
        impl Integer for $Integer {
            #[inline(always)]
            fn from_low_bits(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

#[inline(always)]
fn wrapped<T: Integer>(count: impl Integer) -> usize {
    (AsPrimitive::<u32>::as_(count) % T::SIZE) as usize
}

/// Shifts left, by a count that wraps around at the value's size.
#[inline(always)]
pub fn shl<T: Integer>(value: T, count: impl Integer) -> T {
    value << wrapped::<T>(count)
}

/// Shifts right in the same way, filling with the sign if the type has one.
#[inline(always)]
pub fn shr<T: Integer>(value: T, count: impl Integer) -> T {
    value >> wrapped::<T>(count)
}

/// Whether the bit with this number is set. The number wraps around at the value's size.
#[inline(always)]
pub fn bit<T: Integer>(value: T, number: impl Integer) -> bool {
    shr(value, number) & T::one() == T::one()
}

/// A value whose lowest `count` bits are set: all of them, if it has no more.
#[inline(always)]
pub fn ones<T: Integer>(count: u32) -> T {
    if count < T::SIZE { !(!T::zero() << count as usize) } else { !T::zero() }
}

/// `count` bits from the bit `first` on, extended as the type says. Bits past the top repeat the sign, or are zero.
#[inline(always)]
pub fn field<T: Integer>(value: T, first: u32, count: u32) -> T {
    let shifted = if first < T::SIZE { value >> first as usize } else { value >> (T::SIZE - 1) as usize >> 1 };
    let spare = T::SIZE.saturating_sub(count) as usize;
    if count == 0 { T::zero() } else { shifted << spare >> spare }
}

/// `value`, with `count` bits from the bit `first` on replaced by the low ones of `new`. Bits past the top are dropped.
#[inline(always)]
pub fn with_field<T: Integer>(value: T, first: u32, count: u32, new: T) -> T {
    if first < T::SIZE { blend(shl(ones(count), first), shl(new, first), value) } else { value }
}

/// The bits of `set` where `mask` has a one, and those of `clear` elsewhere.
#[inline(always)]
pub fn blend<T: Integer>(mask: T, set: T, clear: T) -> T {
    set & mask | clear & !mask
}

/// The bitwise function whose result for the bits `a`, `b` and `c` is bit `4 * a + 2 * b + c` of `table`.
#[inline(always)]
pub fn truth_table<T: Integer>(table: u8, a: T, b: T, c: T) -> T {
    let entry = |index: u8| if bit(table, index) { !T::zero() } else { T::zero() };
    let by_c = |first| blend(c, entry(first + 1), entry(first));
    blend(a, blend(b, by_c(6), by_c(4)), blend(b, by_c(2), by_c(0)))
}

/// The value of `T` that is nearest to an integer.
#[inline(always)]
pub fn saturate<T: Integer>(exact: impl Into<i64>) -> T {
    let greatest = if T::SIZE == 64 { i64::MAX } else { T::max_value().exact() };
    T::from_low_bits(exact.into().clamp(T::min_value().exact(), greatest) as u64)
}

/// An integer as a `T`: the nearest value if `saturating`, and otherwise its low bits.
#[inline(always)]
pub fn fit<T: Integer>(exact: i64, saturating: bool) -> T {
    if saturating { saturate(exact) } else { T::from_low_bits(exact as u64) }
}

/// The same value in a type that holds it.
#[inline(always)]
pub fn widen<T>(value: impl Into<T>) -> T {
    value.into()
}

/// Two words as one value.
#[inline(always)]
pub fn join(upper: u32, lower: u32) -> u64 {
    u64::from(upper) << 32 | u64::from(lower)
}

/// The upper half of the whole product.
#[inline(always)]
pub fn mul_high<T: Integer>(a: T, b: T) -> T {
    T::from_low_bits(match T::SIZE {
        64 => (AsPrimitive::<i128>::as_(a).wrapping_mul(b.as_()) >> 64) as u64,
        size => AsPrimitive::<u64>::as_(a).wrapping_mul(b.as_()) >> size,
    })
}

/// `a + b + carry`, and whether that overflows.
#[inline(always)]
pub fn add_carrying<T: Integer>(a: T, b: T, carry: bool) -> (T, bool) {
    let (partial, first) = a.overflowing_add(&b);
    let (sum, second) = partial.overflowing_add(&T::from_low_bits(carry.into()));
    (sum, first != second)
}

/// `a - b - borrow`, and whether that overflows.
#[inline(always)]
pub fn sub_borrowing<T: Integer>(a: T, b: T, borrow: bool) -> (T, bool) {
    let (partial, first) = a.overflowing_sub(&b);
    let (difference, second) = partial.overflowing_sub(&T::from_low_bits(borrow.into()));
    (difference, first != second)
}

/// Counts up, and from `limit` goes back to zero.
#[inline(always)]
pub fn count_up<T: Integer>(old: T, limit: T) -> T {
    if old >= limit { T::zero() } else { old + T::one() }
}

/// Counts down, and from zero, or from above `limit`, goes to `limit`.
#[inline(always)]
pub fn count_down<T: Integer>(old: T, limit: T) -> T {
    if old <= T::zero() || old > limit { limit } else { old - T::one() }
}

/// The dot product of the `size`-bit elements of two words, each of which may have signs.
#[inline(always)]
pub fn dot(size: u32, (a, a_signed): (u32, bool), (b, b_signed): (u32, bool)) -> i64 {
    let element = |word: u32, signed, index: u32| match signed {
        true => i64::from(field(word as i32, index * size, size)),
        false => i64::from(field(word, index * size, size)),
    };
    (0..32 / size).map(|index| element(a, a_signed, index) * element(b, b_signed, index)).sum()
}
