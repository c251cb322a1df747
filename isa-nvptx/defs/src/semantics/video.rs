//! The steps that the video instructions share: selecting parts, saturating, and merging.

use opsmith_semantics::{field, join, with_field};

use super::{Marked, bounds, integer_of};
use crate::types::DataType;
use crate::{Compare, Overflow, Reduction, Scale};

/// What a video instruction does with two parts.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// Adds them.
    Sum,
    /// Subtracts the second.
    Difference,
    /// Halves their sum, and rounds away from zero.
    Average,
    /// Takes the difference without its sign.
    Distance,
    /// Takes the lesser.
    Lesser,
    /// Takes the greater.
    Greater,
    /// Shifts the first to the left.
    Left(Overflow),
    /// Shifts the first to the right.
    Right(Overflow),
    /// 1 if the comparison holds.
    Test(Compare),
}

impl Operation {
    fn of(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Sum => a + b,
            Self::Difference => a - b,
            Self::Average => (a + b + i128::from(a + b >= 0)) >> 1,
            Self::Distance => (a - b).abs(),
            Self::Lesser => a.min(b),
            Self::Greater => a.max(b),
            Self::Left(mode) => a << mode.limit(b as u32),
            Self::Right(mode) => a >> mode.limit(b as u32),
            Self::Test(compare) => compare.holds(a, b).into(),
        }
    }
}

fn part(bits: u64, first: u32, size: u32, ty: DataType) -> i128 {
    if integer_of(ty).1 { field(bits as i64, first, size).into() } else { field(bits, first, size).into() }
}

impl Marked {
    /// The digits of its selector, from the last.
    fn digits(self) -> impl Iterator<Item = u32> + Clone {
        self.selector.into_iter().rev().filter_map(|letter| char::from(letter).to_digit(10))
    }

    /// The first bit and the size of the one part that it selects.
    fn span(self) -> (u32, u32) {
        let size = if self.selector[0] == b'b' { 8 } else { 16 };
        self.digits().next().map_or((0, 32), |index| (index * size, size))
    }

    fn value(self, ty: DataType) -> i128 {
        let (first, size) = self.span();
        part(self.word.into(), first, size, ty)
    }
}

/// What the words of a video instruction say.
#[derive(Clone, Copy, Debug)]
pub struct Video {
    /// The types of the result and of the two sources.
    pub types: [DataType; 3],
    /// Whether the result saturates.
    pub sat: bool,
    /// How it is combined with `c`, if it is not merged.
    pub then: Option<Reduction>,
}

impl Video {
    fn held(self, value: i128, size: u32) -> i128 {
        let (least, greatest) = bounds((size, integer_of(self.types[0]).1));
        if self.sat { value.clamp(least, greatest) } else { value }
    }

    /// The result for one part of each source.
    #[inline(never)]
    pub fn single(self, operation: Operation, [d, a, b]: [Marked; 3], c: Option<u32>) -> u32 {
        let ((first, size), c) = (d.span(), c.unwrap_or(0));
        let result = self.held(operation.of(a.value(self.types[1]), b.value(self.types[2])), size);
        match (self.then, part(c.into(), 0, 32, self.types[0])) {
            (None, _) => with_field(c, first, size, result as u32),
            (Some(Reduction::Min), c) => result.min(c) as u32,
            (Some(Reduction::Max), c) => result.max(c) as u32,
            (Some(_), c) => (result + c) as u32,
        }
    }

    /// The result for `count` parts, which each source selects from those of both.
    #[inline(never)]
    pub fn several(self, operation: Operation, count: u32, [d, a, b]: [Marked; 3], c: u32) -> u32 {
        let (both, size) = (join(b.word, a.word), 32 / count);
        let written = (0..count).filter(|&index| d.selector[0] == 0 || d.digits().any(|digit| digit == index));
        written.fold(c, |merged, index| {
            let of = |source: Marked, usual, ty| {
                part(both, size * source.digits().nth(index as usize).unwrap_or(usual), size, ty)
            };
            let result =
                self.held(operation.of(of(a, index, self.types[1]), of(b, count + index, self.types[2])), size) as u32;
            if self.then.is_some() {
                merged.wrapping_add(result)
            } else {
                with_field(merged, index * size, size, result)
            }
        })
    }

    /// `a * b + c`. The signs of the sources say whether the result has one, whatever its type.
    #[inline(never)]
    pub fn multiply_add(self, [a, b, c]: [Marked; 3], plus_one: bool, scale: Option<Scale>) -> u32 {
        let ([_, left, right], is_negated) = (self.types, a.is_negated != b.is_negated);
        let is_signed = integer_of(left).1 || integer_of(right).1 || is_negated || c.is_negated;
        let ty = if is_signed { DataType::S32 } else { DataType::U32 };
        let product = a.value(left) * b.value(right) * if is_negated { -1 } else { 1 };
        let sum = product + c.value(ty) * if c.is_negated { -1 } else { 1 } + i128::from(plus_one);
        let shift = scale.map_or(0, |scale| if scale == Scale::By7 { 7 } else { 15 });
        Self { types: [ty; 3], ..self }.held(sum >> shift, 32) as u32
    }
}
