//! The steps that write the results of an instruction to registers.

use opsmith_codegen::emulator::machine::{map_elements, merge};
use opsmith_core::Operand;

use super::plan::Scope;
use super::program::words_of;
use super::sources::bits_of;
use super::warp::{ALL, Path, words, words_mut};
use crate::semantics::{FloatFormat, MAX_LANES, Row};
use crate::types::{DataType, Nature};

/// Writes one row of a register.
#[derive(Clone, Copy)]
pub(super) struct Sink {
    pub from: u32,
    pub to: u32,
    pub part: Part,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Whole,
    /// The word is shifted left, and then right with its sign or without.
    Shifted {
        left: u32,
        right: u32,
        is_signed: bool,
    },
    Zero,
}

impl Sink {
    #[inline(always)]
    pub fn commit(&self, outputs: &[Row], rows: &mut [Row], path: Path) {
        let (from, to) = (&outputs[self.from as usize], &mut rows[(self.to + path.base) as usize]);
        match self.part {
            Part::Whole if path.lanes == ALL => *words_mut(to) = *words(from),
            _ => self.merge(from, to, path.lanes & ALL),
        }
    }

    fn merge(&self, from: &Row, to: &mut Row, lanes: u64) {
        let changed = match self.part {
            Part::Whole => return merge(to, from, lanes & ALL, u32::MAX),
            Part::Shifted { left, right, is_signed: true } => {
                words(from).map(|word| ((word << left) as i32 >> right) as u32)
            }
            Part::Shifted { left, right, .. } => words(from).map(|word| word << left >> right),
            Part::Zero => [0; 32],
        };
        let mut row = [0; MAX_LANES];
        *words_mut(&mut row) = changed;
        merge(to, &row, lanes & ALL, u32::MAX);
    }
}

/// What a modifier does to the floats in some rows of the results.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub rows: (usize, usize),
    pub format: FloatFormat,
    pub change: fn(FloatFormat, u64) -> u64,
}

impl Finish {
    pub fn apply(&self, outputs: &mut [Row]) {
        let rows = &mut outputs[self.rows.0..self.rows.1];
        map_elements(rows, ALL, self.format.bits(), |code| (self.change)(self.format, code));
    }
}

impl Scope<'_> {
    /// The steps that give each of `registers` one of the values of the type `ty` that lie side by side in `count` rows
    /// from `from` on. A wider register is filled with zeros, or with the sign if the type has one.
    pub fn sinks(self, from: u32, count: u32, registers: &[Operand], ty: DataType) -> Vec<Sink> {
        let (bits, is_signed, mut sinks) = (bits_of(ty), ty.nature() == Nature::Signed, Vec::new());
        for (at, &register) in (0..).step_by(bits as usize).zip(registers) {
            let Some((to, own)) = self.register(register) else { continue };
            let (first, last) = (from + at / 32, (at + bits - 1) / 32);
            let left = 32 * (last + 1) - at - bits;
            sinks.extend((0..words_of(own)).map(|index| {
                let (from, part) = match index {
                    _ if last.min(at / 32 + index) >= count => (from, Part::Zero),
                    0 if bits < 32 && (at % 32 != 0 || bits < own.bits()) => {
                        (first, Part::Shifted { left, right: 32 - bits, is_signed })
                    }
                    _ if 32 * index < bits => (first + index, Part::Whole),
                    _ if is_signed => (from + last, Part::Shifted { left, right: 31, is_signed }),
                    _ => (from, Part::Zero),
                };
                Sink { from, to: to + index, part }
            }));
        }
        sinks
    }
}
