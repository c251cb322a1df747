//! Moving values between lanes.

use opsmith_core::Target;
use opsmith_semantics::{Across, Float, Input, Real, bit, field, ones};

use crate::prelude::*;

/// What lane `from` holds if it is active, and otherwise zero.
#[inline]
pub fn if_active(values: Across<'_, u32>, from: u32, active: u64) -> u32 {
    if bit(active, from % values.lanes()) { values.at(from) } else { 0 }
}

/// How many lanes below `lane` have their bit in `mask`.
#[inline]
pub fn rank(mask: u64, lane: u32) -> u32 {
    (mask & ones::<u64>(lane)).count_ones()
}

/// The lane that an address of a permutation through LDS names. On gfx10 and gfx11 it stays within 32 lanes.
#[inline]
pub fn addressed_lane(address: u32, offset: i32, lane: u32, target: &Target) -> u32 {
    let named = address.wrapping_add_signed(offset) / 4;
    if target.has::<condition!(gfx10..gfx12)>() { lane & 32 | (named % 32) } else { named % 64 }
}

/// What the highest active lane sends whose `destination` is `lane`, or zero if there is none.
pub fn sent_to(lane: u32, values: Across<'_, u32>, active: u64, destination: impl Fn(u32) -> u32) -> u32 {
    let sender = (0..values.lanes()).rfind(|&from| bit(active, from) && destination(from) % values.lanes() == lane);
    sender.map_or(0, |from| values.at(from))
}

/// What lane `from` holds, for a permutation whose `control` says what an inactive one gives: its value, zero or `old`.
pub fn permuted(values: Across<'_, u32>, from: u32, active: u64, control: u8, old: u32) -> u32 {
    match (bit(active, from) || bit(control, 0), bit(control, 1)) {
        (true, _) => values.at(from),
        (false, true) => 0,
        (false, false) => old,
    }
}

/// Exchanges the odd groups of `size` lanes of `first` with the even groups of `second`.
pub fn swap_groups(first: Across<'_, u32>, second: Across<'_, u32>, lane: u32, size: u32) -> (u32, u32) {
    let (even, odd) = (lane & !size, lane | size);
    let source = if lane == even { first } else { second };
    (source.at(even), source.at(odd))
}

/// The lane of its row that `lane` reads, by its four bits of `selectors`.
pub fn selected_in_row(selectors: u64, lane: u32) -> u32 {
    lane & !15 | field(selectors, lane % 16 * 4, 4) as u32
}

/// The parameter that the lane `place` of a quad holds, as an f32.
pub fn in_quad<'a, T, F: Real>(values: Across<'a, T>, lane: u32, place: u32) -> Float<f32>
where
    T: Input<Seen<'a> = Float<F>>,
{
    values.at(lane & !3 | place).to()
}
