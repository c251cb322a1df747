//! Comparisons.

use opsmith_semantics::{Float, Real, bit};

use super::{Packing, Whole, format_of};
use crate::types::DataType;
use crate::{Compare, Logic};

impl Compare {
    /// Whether it holds. This has no branch that depends on the comparison, so that one loop serves all.
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let [less, equal, greater, unordered] = [1_u8, 2, 4, 8];
        let outcomes = match self {
            Self::Eq => equal,
            Self::Ne => less | greater,
            Self::Lt | Self::Lo => less,
            Self::Le | Self::Ls => less | equal,
            Self::Gt | Self::Hi => greater,
            Self::Ge | Self::Hs => greater | equal,
            Self::Equ => unordered | equal,
            Self::Neu => unordered | less | greater,
            Self::Ltu => unordered | less,
            Self::Leu => unordered | less | equal,
            Self::Gtu => unordered | greater,
            Self::Geu => unordered | greater | equal,
            Self::Num => less | equal | greater,
            Self::Nan => unordered,
        };
        let (is_less, is_equal, is_greater) = (a < b, a == b, a > b);
        let found = [is_less, is_equal, is_greater, !(is_less | is_equal | is_greater)];
        found[0] & bit(outcomes, 0)
            | found[1] & bit(outcomes, 1)
            | found[2] & bit(outcomes, 2)
            | found[3] & bit(outcomes, 3)
    }
}

/// `truth`, combined with `other` if there is one.
#[inline(always)]
pub fn combined(truth: bool, logic: Option<Logic>, other: Option<bool>) -> bool {
    let Some(other) = other else { return truth };
    let (keeps_both, keeps_one) = (logic != Some(Logic::Xor), logic != Some(Logic::And));
    truth & other & keeps_both | (truth ^ other) & keeps_one
}

/// The answer of a comparison and its opposite, or for pairs the two answers, each combined with `c`.
#[inline(always)]
pub fn answers<T>(compare: Compare, a: T, b: T, logic: Option<Logic>, c: Option<bool>) -> (bool, bool)
where
    T: Packing<One: PartialOrd>,
{
    let ([a_low, a_high], [b_low, b_high]) = (a.ends(), b.ends());
    let first = compare.holds(a_low, b_low);
    let second = if T::COUNT == 1 { !first } else { compare.holds(a_high, b_high) };
    (combined(first, logic, c), combined(second, logic, c))
}

/// The same answers as numbers of the type `ty`: 1.0 or all ones, and zero.
#[inline(never)]
pub fn answer_as<T>(ty: DataType, compare: Compare, a: T, b: T, logic: Option<Logic>, c: Option<bool>) -> u32
where
    T: Packing<One: PartialOrd>,
{
    let yes = format_of(ty).map_or(u32::MAX, |format| (format.bias() as u32) << format.fraction);
    match answers(compare, a, b, logic, c) {
        (only, _) if T::COUNT == 1 => u32::from(only) * yes,
        (low, high) => (yes & 0xffff) * (u32::from(low) | u32::from(high) << 16),
    }
}

/// All ones in each element for which a comparison holds.
#[inline(always)]
pub fn answer_each<T: Packing<One: Whole>>(compare: Compare, a: T, b: T) -> T {
    a.zip(b, |a, b| opsmith_semantics::fit(-i64::from(compare.holds(a, b)), false))
}

/// Whether a float is at least zero. With `ftz`, a denormal is.
#[inline(always)]
pub fn is_at_least_zero<T: Real>(value: Float<T>, ftz: bool) -> bool {
    (if ftz { value.flushed() } else { value }).wide() >= 0.0
}
