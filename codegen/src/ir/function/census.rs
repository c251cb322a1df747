//! What kinds of instructions a function has ever had, so that a pass with nothing to do can skip it at once.

use super::Function;
use crate::ir::{Inst, Op};

const VECTORS: usize = Op::COUNT;
const ODD_INTS: usize = Op::COUNT + 1;
const GENERIC_POINTERS: usize = Op::COUNT + 2;
const SHORT_FLOATS: usize = Op::COUNT + 3;

/// A bit for each operation, and then one for each kind of result that few functions have.
#[derive(Clone, Debug, Default)]
pub(super) struct Census([u64; SHORT_FLOATS / 64 + 1]);

impl Census {
    #[inline]
    pub fn count(&mut self, &Inst { op, ty, .. }: &Inst) {
        let mut note = |bit: usize, holds: bool| self.0[bit / 64] |= u64::from(holds) << (bit % 64);
        note(op.index(), true);
        note(VECTORS, ty.is_vector());
        note(ODD_INTS, ty.is_odd_int());
        note(GENERIC_POINTERS, ty.space() == Some(0));
        note(SHORT_FLOATS, ty.is_float() && ty.lane_bits() == 16);
    }

    #[inline]
    fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }
}

impl Function {
    /// False only if the function has no such operation.
    #[inline]
    pub fn may_have(&self, op: Op) -> bool {
        self.census.has(op.index())
    }

    /// The same for results that are vectors.
    pub fn may_have_vectors(&self) -> bool {
        self.census.has(VECTORS)
    }

    /// The same for results that are [odd integers](crate::ir::Type::is_odd_int).
    pub fn may_have_odd_ints(&self) -> bool {
        self.census.has(ODD_INTS)
    }

    /// The same for addresses in the generic space.
    pub fn may_have_generic_pointers(&self) -> bool {
        self.census.has(GENERIC_POINTERS)
    }

    /// The same for floats of 16 bits.
    pub fn may_have_short_floats(&self) -> bool {
        self.census.has(SHORT_FLOATS)
    }
}
