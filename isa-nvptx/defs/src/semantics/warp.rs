//! What lanes compute together. `members` has a bit for each that takes part.

use opsmith_semantics::{Across, Arrive, Await, Input, bit, field};

use super::{Ballot, Expect};
use crate::{Poll, Shuffle, Tally};

/// What a shuffle reads from a lane that takes no part.
const UNDEFINED: u32 = 0xdeadbeef;

/// Only waits for the members.
#[inline]
pub fn meet(_members: u32) {}

/// The value of another lane, and whether that is within `bounds`: the last lane, and from bit 8 on a mask for groups.
#[inline]
pub fn shuffle(
    mode: Shuffle,
    values: Across<'_, u32>,
    lane: u32,
    operand: u32,
    bounds: u32,
    members: u32,
) -> (u32, bool) {
    let (operand, group) = (operand % 32, field(bounds, 8, 5));
    let limit = lane & group | (bounds % 32) & !group;
    let source = match mode {
        Shuffle::Up => lane.wrapping_sub(operand),
        Shuffle::Down => lane + operand,
        Shuffle::Butterfly => lane ^ operand,
        Shuffle::Index => lane & group | operand & !group,
    };
    let is_within = if mode == Shuffle::Up { source as i32 >= limit as i32 } else { source <= limit };
    let source = if is_within { source } else { lane };
    (if bit(members, source) { values.at(source) } else { UNDEFINED }, is_within)
}

/// The members whose value passes a test.
#[inline]
fn members_where<'a, T: Input>(values: Across<'a, T>, members: u32, test: impl Fn(T::Seen<'a>) -> bool) -> u32 {
    (0..32).fold(0, |passing, lane| passing | u32::from(test(values.at(lane))) << lane) & members
}

/// The ballot, or 1 if the poll holds.
pub fn vote(mode: Poll, votes: Across<'_, bool>, members: u32) -> u32 {
    let ballot = members_where(votes, members, |vote| vote);
    match mode {
        Poll::All => (ballot == members).into(),
        Poll::Any => (ballot != 0).into(),
        Poll::Uniform => (ballot == members || ballot == 0).into(),
        Poll::Ballot => ballot,
    }
}

/// The members that have the value of this lane, and whether all do. With [`Poll::All`] they are all or none.
pub fn matching<'a, T: Input<Seen<'a>: PartialEq>>(
    mode: Poll,
    values: Across<'a, T>,
    lane: u32,
    members: u32,
) -> (u32, bool) {
    let same = members_where(values, members, |value| value == values.at(lane));
    (if mode == Poll::All && same != members { 0 } else { same }, same == members)
}

/// The values of the members, combined.
#[inline]
pub fn fold_members<'a, T: Input>(
    values: Across<'a, T>,
    members: u32,
    combine: impl Fn(T::Seen<'a>, T::Seen<'a>) -> T::Seen<'a>,
) -> T::Seen<'a> {
    let first = values.at(members.trailing_zeros());
    (0..32).filter(|&lane| bit(members, lane)).skip(1).map(|lane| values.at(lane)).fold(first, combine)
}

/// Arrives at a barrier of the block, and waits for so many threads, or for all.
#[inline]
pub fn synchronise(barrier: u32, threads: Option<u32>) -> (Arrive<u32>, Expect<u32>, Await<u32>) {
    (Arrive(barrier), Expect(threads.unwrap_or(0)), Await(barrier))
}

/// The same with a vote, which always waits. The result is from how many said yes and no.
#[inline]
pub fn tally(
    op: Tally,
    barrier: u32,
    threads: Option<u32>,
    vote: bool,
    [yes, no]: [u32; 2],
) -> (u32, Arrive<u32>, Expect<u32>, Ballot<bool>) {
    let result = match op {
        Tally::Count => yes,
        Tally::All => (no == 0).into(),
        Tally::Any => (yes != 0).into(),
    };
    (result, Arrive(barrier), Expect(threads.unwrap_or(0)), Ballot(vote))
}
