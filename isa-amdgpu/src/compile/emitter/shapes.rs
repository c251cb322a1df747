//! Remembers which kinds of operands an instruction is known to take, so that most need not be tried in its forms.

use std::hash::{Hash, Hasher};

use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_core::{Operand, Value, View, Virtual};
use rustc_hash::FxHasher;

const PLACES: usize = 256;
/// Every source that takes one of these numbers takes all.
const SMALL: std::ops::RangeInclusive<i64> = 1..=64;

/// The hashes of shapes that fit a form. One that is taken for another fails when it is encoded.
pub(super) struct Shapes([u64; PLACES]);

/// The hash of an instruction without the numbers of its virtual registers.
#[derive(Clone, Copy)]
pub(super) struct Shape(u64);

impl Shape {
    #[inline]
    pub fn of(view: View<'_>) -> Self {
        let mut hasher = FxHasher::default();
        hasher.write_usize(std::ptr::from_ref(view.desc).addr());
        for (declared, operand) in view.declared() {
            let plain = match operand.value() {
                // A scalar register that is read twice goes over the constant bus once.
                Value::Virtual(own) if own.bank != VGPR => {
                    let id =
                        view.operands.iter().position(|other| other.value() == operand.value()).unwrap_or(0) as u32;
                    Value::Virtual(Virtual { id, ..own }).into()
                }
                Value::Virtual(own) => Value::Virtual(Virtual { id: 0, ..own }).into(),
                Value::Integer(number) if SMALL.contains(&number) && !declared.kind.is_immediate() => {
                    Operand::integer(1)
                }
                _ => operand,
            };
            plain.with_flags(operand.flags).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}

impl Shapes {
    pub fn new() -> Self {
        Self([u64::MAX; PLACES])
    }

    #[inline]
    pub fn contains(&self, shape: Shape) -> bool {
        self.0[shape.0 as usize % PLACES] == shape.0
    }

    pub fn insert(&mut self, shape: Shape) {
        self.0[shape.0 as usize % PLACES] = shape.0;
    }
}
