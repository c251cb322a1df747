//! The distances that depend on the two instructions. Most count a matrix product's passes.

use opsmith_amdgpu_defs::{classes, features};

use super::language::Meeting;
use crate::ordering::touch::Role;
use crate::ordering::traits;

impl Meeting<'_> {
    fn passes(&self) -> u8 {
        self.producer.number
    }

    fn is_same_operation(&self) -> bool {
        self.producer.desc == self.consumer.desc
    }

    fn is_cdna3(&self) -> bool {
        self.target.has::<features::gfx940_insts>()
    }

    /// 1 from CDNA 4 on.
    fn cdna4(&self) -> u8 {
        self.target.has::<features::gfx950_insts>().into()
    }

    /// Picks by the size of a product of f64, and is `None` for any other.
    fn of_doubles(&self, small: u8, large: u8) -> Option<u8> {
        self.producer.traits.is(classes::DOUBLE).then(|| if self.passes() == 4 { small } else { large })
    }

    /// When a product of narrower types has written all of its result.
    fn settled(&self) -> u8 {
        match self.producer.traits.has(traits::SYSTOLIC) {
            true => self.passes() + 3 + if self.passes() > 2 { self.cdna4() } else { 0 },
            false => self.passes() + 2,
        }
    }
}

pub(super) fn product_to_alu(meeting: &Meeting<'_>) -> u8 {
    meeting.of_doubles(6, 11 + 8 * meeting.cdna4()).unwrap_or_else(|| meeting.settled())
}

pub(super) fn product_to_memory(meeting: &Meeting<'_>) -> u8 {
    meeting.of_doubles(9, 18).unwrap_or_else(|| meeting.settled())
}

pub(super) fn product_to_write(meeting: &Meeting<'_>) -> u8 {
    meeting.of_doubles(6, 11).unwrap_or_else(|| meeting.settled())
}

/// A chain of products hands its sum on directly, as long as the registers and, from CDNA 3 on, the operation stay.
pub(super) fn product_to_sum(meeting: &Meeting<'_>) -> u8 {
    let [is_systolic, feeds_systolic] = [meeting.producer, meeting.consumer].map(|it| it.traits.has(traits::SYSTOLIC));
    let (passes, is_same) = (meeting.passes(), meeting.is_same_operation());
    let in_chain = match meeting.of_doubles(4, 0) {
        Some(distance) => distance * u8::from(is_same),
        None => 2 * u8::from(meeting.is_cdna3() && passes == 2),
    };
    let apart = match meeting.of_doubles(4, 9 + 8 * meeting.cdna4()) {
        _ if feeds_systolic && !is_systolic => 0,
        Some(distance) => distance,
        None if !meeting.is_cdna3() => passes + u8::from(!feeds_systolic),
        None if !is_systolic => passes,
        None => passes + 1 + if feeds_systolic || passes > 2 { meeting.cdna4() } else { 0 },
    };
    match meeting.is_exact {
        true if is_same || !meeting.is_cdna3() => in_chain,
        true => in_chain.max(apart),
        false => apart,
    }
}

/// A product reads its sum a little at each pass.
pub(super) fn sum_to_write(meeting: &Meeting<'_>) -> u8 {
    meeting.passes() - 1
}

pub(super) fn dot_to_other(meeting: &Meeting<'_>) -> u8 {
    if meeting.is_same_operation() && matches!(meeting.role, Role::Sum | Role::Result) { 0 } else { 3 }
}

pub(super) fn cdna1_product_to_accumulator(meeting: &Meeting<'_>) -> u8 {
    match meeting.role {
        Role::Result => meeting.passes() - 1,
        _ if !meeting.consumer.traits.is(classes::MATRIX) => meeting.passes() + 2,
        _ if meeting.is_exact => 0,
        Role::Sum => 2,
        _ => 4,
    }
}

pub(super) fn cdna1_write_to_read(meeting: &Meeting<'_>) -> u8 {
    if meeting.role == Role::Sum { 1 } else { 3 }
}

pub(super) fn cdna1_sum_to_write(meeting: &Meeting<'_>) -> u8 {
    meeting.passes().saturating_sub(3)
}

/// On gfx1250, other vector instructions run beside a product for so long.
pub(super) fn beside_product(meeting: &Meeting<'_>) -> u8 {
    let slots = meeting.passes() / if meeting.producer.traits.has(traits::SPARSE) { 4 } else { 2 };
    slots + u8::from(meeting.consumer.traits.is(classes::MATRIX))
}

/// A parameter load itself waits until at most its count of vector instructions are unfinished. Transcendental ones do
/// not finish in order with the rest.
pub(super) fn before_parameter_load(meeting: &Meeting<'_>) -> u8 {
    let count = meeting.consumer.number;
    if count > 0 && meeting.producer.traits.is(classes::TRANS) { 15 } else { count }
}
