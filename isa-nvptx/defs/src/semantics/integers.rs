//! Carries, products, shifts and bit fields, as PTX has them.

use opsmith_semantics::{Input, Integer, Number, add_carrying, bit, dot, field, fit, join, ones, shl, shr};

use super::{CarryOut, Packing};
use crate::types::Widens;
use crate::{Overflow, Permutation};

/// An integer of up to 64 bits, with wrapping arithmetic.
pub trait Whole: Integer + Number {
    /// Its bits, without a sign.
    #[inline(always)]
    fn unsigned(self) -> u64 {
        self.exact() as u64 & ones::<u64>(Self::SIZE)
    }
}

impl<T: Integer + Number> Whole for T {}

/// `a + b + carry`, and the carry of the bits, whatever their sign.
#[inline(always)]
pub fn with_carry<T: Whole>(a: T, b: T, carry: bool) -> (T, CarryOut<bool>) {
    let (result, overflows) = add_carrying(a.unsigned(), b.unsigned(), carry);
    (T::from_low_bits(result), CarryOut(overflows || result > ones(T::SIZE)))
}

/// `a + b` or `a - b`, which saturates with `sat`. The carry is only right if it is `kept`. A difference has one if it
/// does not borrow.
#[inline(always)]
pub fn plus_or_minus<T: Packing<One: Whole>>(
    subtracts: bool,
    a: T,
    b: T,
    sat: bool,
    kept: bool,
) -> (T, CarryOut<bool>) {
    // Up to 32 bits, computing everything is quicker than a branch, which keeps the loop from vectorising.
    let is_narrow = T::One::SIZE <= 32;
    let wrapped = a.zip(b, |a, b| if subtracts { a.minus(b) } else { a.plus(b) });
    let held = a.zip(b, |a, b| saturating(subtracts, a, b));
    let (x, y, result) = (a.ends()[0], b.ends()[0], wrapped.ends()[0]);
    let y = if subtracts { !y } else { y };
    let carries = x & y | (x | y) & !result;
    (if is_narrow && sat { held } else { wrapped }, CarryOut((is_narrow || kept) && bit(carries, T::One::SIZE - 1)))
}

#[inline(always)]
fn saturating<T: Whole>(subtracts: bool, a: T, b: T) -> T {
    if subtracts { a.saturating_sub(b) } else { a.saturating_add(b) }
}

/// `a + b`, which saturates with `sat`.
#[inline(always)]
pub fn accumulate<T: Whole>(a: T, b: T, sat: bool) -> (T, CarryOut<bool>) {
    let (sum, carry_out) = with_carry(a, b, false);
    (if sat && T::SIZE <= 32 { fit(a.exact() + b.exact(), true) } else { sum }, carry_out)
}

/// The integer that holds the whole product of two `T`.
pub type Twice<T> = <<T as Widens>::Wide as Input>::Seen<'static>;

/// The whole product of two integers of up to 32 bits.
#[inline(always)]
pub fn wide_product<W: Whole>(a: impl Into<W>, b: impl Into<W>) -> W {
    a.into().times(b.into())
}

/// The product of the lowest 24 bits, from the bit `first` on.
#[inline(always)]
pub fn product24<T: Whole>(a: T, b: T, first: u32) -> T {
    fit((field(a, 0, 24).exact() * field(b, 0, 24).exact()) >> first, false)
}

/// The product without carries, from the bit `first` on.
pub fn carryless_product(a: u64, b: u64, first: u32) -> u64 {
    ((0..64).filter(|&place| bit(b, place)).fold(0, |sum, place| sum ^ u128::from(a) << place) >> first) as u64
}

/// The products of the bytes of two words, added up.
#[inline(always)]
pub fn dot_bytes<A: Whole, B: Whole>(a: A, b: B) -> i32 {
    dot(8, (a.exact() as u32, A::min_value() < A::zero()), (b.exact() as u32, B::min_value() < B::zero())) as i32
}

/// The products of the halves of `a` and the bytes of `b` from `first` on, added up.
#[inline(always)]
pub fn dot_halves(a: impl Whole, b: impl Whole, first: u32) -> i32 {
    let product = |index: u32| field(a, 16 * index, 16).exact() * field(b, 8 * (first + index), 8).exact();
    (product(0) + product(1)) as i32
}

/// The quotient, rounded towards zero. Dividing by zero gives all ones.
#[inline(always)]
pub fn quotient<T: Whole>(a: T, b: T) -> T {
    if b.is_zero() { !T::zero() } else { a.checked_div(&b).unwrap_or(a) }
}

/// What is left of that. Dividing by zero gives all ones here too.
#[inline(always)]
pub fn remainder<T: Whole>(a: T, b: T) -> T {
    if b.is_zero() { !T::zero() } else { a.minus(quotient(a, b).times(b)) }
}

/// The start or the length of a field in a `T`. In 32 bits only its lowest byte counts.
#[inline(always)]
pub fn extent<T: Whole>(_: T, count: u32) -> u32 {
    if T::SIZE == 32 { count % 256 } else { count.min(255) }
}

/// With `relu`, zero for each negative integer.
#[inline(always)]
pub fn not_negative<T: Packing<One: Whole>>(value: T, relu: bool) -> T {
    value.apply(|one| if relu { one.greater(T::One::from_low_bits(0)) } else { one })
}

/// Shifts left. A count past the size gives zero.
#[inline(always)]
pub fn shift_left<T: Whole>(value: T, count: u32) -> T {
    if count < T::SIZE { shl(value, count) } else { T::zero() }
}

/// Shifts right. A count past the size leaves only the sign, if the type has one.
#[inline(always)]
pub fn shift_right<T: Whole>(value: T, count: u32) -> T {
    if count < T::SIZE { shr(value, count) } else { shr(value, T::SIZE - 1) >> 1 }
}

impl Overflow {
    /// A count of bits, from 0 to 32.
    #[inline(always)]
    pub fn limit(self, count: u32) -> u32 {
        if self == Self::Clamp { count.min(32) } else { count % 32 }
    }
}

/// The place of the highest bit that is no sign, or its distance from the top. All ones if there is none.
#[inline(always)]
pub fn highest_bit<T: Whole>(value: T, from_top: bool) -> u32 {
    match (if value < T::zero() { !value } else { value }).leading_zeros() {
        zeros if zeros == T::SIZE => u32::MAX,
        zeros if from_top => zeros,
        zeros => T::SIZE - 1 - zeros,
    }
}

/// The place of the `nth` set bit from `base` on, upwards or downwards. All ones if there is none.
pub fn nth_set_bit(mask: u32, base: u32, nth: i32) -> u32 {
    if nth == i32::MIN {
        return 0;
    }
    let places = (0..if nth == 0 { 1 } else { 32 }).map(|step| base.wrapping_add_signed(step * nth.signum()));
    let mut set = places.take_while(|&place| place < 32).filter(|&place| bit(mask, place));
    set.nth(nth.unsigned_abs().saturating_sub(1) as usize).unwrap_or(u32::MAX)
}

/// Four of the eight bytes of `a` and `b`.
#[inline(always)]
pub fn permute(a: u32, b: u32, selector: u32, mode: Option<Permutation>) -> [u8; 4] {
    let (bytes, start) = (join(b, a), selector % 4);
    [0, 1, 2, 3].map(|place: u32| {
        let choice = match mode {
            None => field(selector, 4 * place, 4),
            Some(Permutation::Forward) => start + place,
            Some(Permutation::Backward) => (start + 8 - place) % 8,
            Some(Permutation::ReplicateByte) => start,
            Some(Permutation::ClampLeft) => start.max(place),
            Some(Permutation::ClampRight) => start.min(place),
            Some(Permutation::ReplicateHalf) => start % 2 * 2 + place % 2,
        };
        let byte = shr(bytes, 8 * choice) as i8;
        (if choice < 8 { byte } else { byte >> 7 }) as u8
    })
}

/// `a` above `b`, each held to `size` bits, and `rest` above both.
#[inline(always)]
pub fn pack_saturated(a: i32, b: i32, rest: u32, (size, is_signed): (u32, bool)) -> u32 {
    let greatest: i32 = ones(size - u32::from(is_signed));
    let held = |value: i32| value.clamp(if is_signed { !greatest } else { 0 }, greatest) as u32 & ones::<u32>(size);
    shift_left(rest, 2 * size) | held(a) << size | held(b)
}
