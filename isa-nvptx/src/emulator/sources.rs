//! The steps that fill the rows for the inputs of an instruction. A register that needs none is read where it is.

use std::array::from_fn;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{broadcast, flush, map_words};
use opsmith_core::{Flags, Operand, Value};
use smallvec::SmallVec;

use super::plan::Scope;
use super::program::words_of;
use super::specials;
use super::start::Loaded;
use super::warp::{ALL, FRAME_ADDRESS, Path, STAGED, Warp, words, words_mut};
use crate::semantics::{FloatFormat, Row, field, join, ones};
use crate::text::Named;
use crate::tree::{FunctionId, VariableId};
use crate::types::DataType;
use crate::{Space, Special};

/// Two rows for a value on its way into a part of another.
pub(super) const SPARE: u32 = STAGED - 2;

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub row: u32,
    pub fill: Fill,
}

#[derive(Clone, Copy)]
pub(super) enum Fill {
    /// Only lane 0 gets this word.
    Uniform(u32),
    Constant(u32),
    /// These bits of another row.
    Copy {
        from: u32,
        mask: u32,
    },
    /// The same, moved up and added to what is there.
    Insert {
        from: u32,
        mask: u32,
        shift: u32,
    },
    /// The opposite of a predicate.
    Not {
        from: u32,
    },
    /// Adds to the value in this row and the next.
    Add(u64),
    /// Makes that value, an address in `.const`, a generic one.
    Generic,
    /// Flushes the denormals in so many rows.
    Flush(FloatFormat, u32),
    /// Fills two rows.
    Special(Special, u8),
    Lane,
    Active,
    /// Drops the lanes that have ended from a mask.
    Live,
    Tally,
}

/// Adds to the 64-bit value that each lane has in the first two rows.
#[inline(always)]
pub(super) fn add_wide(rows: &mut [Row], offset: u64) {
    let [low, high, ..] = rows else { return };
    for (low, high) in words_mut(low).iter_mut().zip(words_mut(high)) {
        let (sum, carries) = (low.wrapping_add(offset as u32), *low > !(offset as u32));
        (*low, *high) = (sum, high.wrapping_add((offset >> 32) as u32).wrapping_add(carries.into()));
    }
}

fn set_wide(rows: &mut [Row], value: impl Fn(usize, u64) -> u64) {
    let [low, high, ..] = rows else { return };
    for (lane, (low, high)) in words_mut(low).iter_mut().zip(high).enumerate() {
        let new = value(lane, join(*high, *low));
        (*low, *high) = (new as u32, (new >> 32) as u32);
    }
}

impl Source {
    #[inline(always)]
    pub fn fetch(&self, warp: &mut Warp, path: Path, loaded: &Loaded) {
        let row = self.row as usize;
        match self.fill {
            Fill::Uniform(word) => warp.rows[row][0] = word,
            Fill::Constant(word) => broadcast(&mut warp.rows[row], ALL, word),
            _ => self.compute(warp, path, loaded),
        }
    }

    fn compute(&self, warp: &mut Warp, path: Path, loaded: &Loaded) {
        let (row, rows) = (self.row as usize, &mut warp.rows[..]);
        match self.fill {
            Fill::Uniform(word) | Fill::Constant(word) => broadcast(&mut rows[row], ALL, word),
            Fill::Copy { from, mask } => {
                *words_mut(&mut rows[row]) = words(&rows[path.row(from)]).map(|word| word & mask)
            }
            Fill::Insert { from, mask, shift } => {
                let from = *words(&rows[path.row(from)]);
                rows[row].iter_mut().zip(from).for_each(|(word, part)| *word |= (part & mask) << shift);
            }
            Fill::Not { from } => {
                *words_mut(&mut rows[row]) = words(&rows[path.row(from)]).map(|word| (word == 0).into())
            }
            Fill::Add(offset) => add_wide(&mut rows[row..], offset),
            Fill::Generic => set_wide(&mut rows[row..], |_, address| loaded.windows.generic(Space::Const, address)),
            Fill::Flush(format, count) => flush(&mut rows[row..row + count as usize], ALL, format),
            Fill::Special(special, part) => {
                let reader = specials::Reader { loaded, warp: warp.number, block: warp.block, clock: warp.clock };
                set_wide(&mut rows[row..], |lane, _| reader.read(special, part, lane as u32).unwrap_or(0));
            }
            Fill::Lane => *words_mut(&mut rows[row]) = from_fn(|lane| lane as u32),
            Fill::Active => broadcast(&mut rows[row], ALL, path.lanes as u32),
            Fill::Live => map_words(&mut rows[row], ALL, |mask| mask & warp.live as u32),
            Fill::Tally => [rows[row][0], rows[row + 1][0]] = warp.tally,
        }
    }
}

/// Each element of the vectors among `operands`, and the others as they are.
pub(super) fn elements(operands: &[Operand]) -> SmallVec<[Operand; 8]> {
    let element = |operand: Operand, index: u8| match (operand.value(), Special::of(operand)) {
        (Value::Virtual(register), _) if register.width > 1 => {
            Operand::new(Value::Virtual(opsmith_core::Virtual { offset: index + 1, width: 1, ..register }))
        }
        (_, Some((special, _))) if operand.width() > 1 => special.part(index),
        _ => operand,
    };
    operands.iter().flat_map(|&operand| (0..operand.width().max(1)).map(move |index| element(operand, index))).collect()
}

/// The bits that a value of this type takes in a row.
pub(super) fn bits_of(ty: DataType) -> u32 {
    if ty == DataType::Pred { 32 } else { ty.bits() }
}

/// Collects the steps for some inputs.
pub(super) struct Sources<'a> {
    pub scope: Scope<'a>,
    pub steps: Vec<Source>,
}

impl Scope<'_> {
    /// The first row and the type of a register, or of one element of a vector.
    pub fn register(self, operand: Operand) -> Option<(u32, DataType)> {
        let (Value::Virtual(register), ty) = (operand.value(), DataType::of(operand)?) else { return None };
        let first = self.routine.registers[register.id as usize];
        Some((first + u32::from(register.offset.saturating_sub(1)) * words_of(ty), ty))
    }
}

impl<'a> Sources<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, steps: Vec::new() }
    }

    pub fn push(&mut self, row: u32, fill: Fill) {
        self.steps.push(Source { row, fill });
    }

    /// Fills `count` rows with a number.
    pub fn constant(&mut self, row: u32, count: u32, value: u64, is_uniform: bool) {
        for index in 0..count {
            let word = field(value, 32 * index, 32) as u32;
            self.push(row + index, if is_uniform { Fill::Uniform(word) } else { Fill::Constant(word) });
        }
    }

    /// Fills `count` rows with the lowest `bits` of those from `from` on, and zeros.
    pub fn copy(&mut self, row: u32, count: u32, from: u32, bits: u32) {
        for index in 0..count {
            let mask = ones(bits.saturating_sub(32 * index));
            self.push(row + index, if mask == 0 { Fill::Constant(0) } else { Fill::Copy { from: from + index, mask } });
        }
    }

    /// Fills `count` rows with an operand. A constant has the type `ty`.
    pub fn value(&mut self, row: u32, count: u32, operand: Operand, ty: DataType) -> Result<(), Cause> {
        let loaded = self.scope.loaded;
        match (operand.value(), self.scope.register(operand), Special::of(operand)) {
            (_, Some((from, DataType::Pred)), _) if operand.flags.contains(Flags::NEG) => {
                self.push(row, Fill::Not { from })
            }
            (_, Some((from, own)), _) => self.copy(row, count, from, bits_of(own)),
            (.., Some((special, part))) => {
                let unknown = || Cause::Unsupported(format!("`%{}`", special.name()));
                specials::Reader { loaded, warp: 0, block: [0; 3], clock: 0 }
                    .read(special, part, 0)
                    .ok_or_else(unknown)?;
                self.push(SPARE, Fill::Special(special, part));
                self.copy(row, count, SPARE, 64);
            }
            (Value::Symbol(symbol), ..) => {
                let variable = VariableId::of(operand).map(|id| loaded.addresses[id.0 as usize]);
                let address = variable.or(FunctionId::of(operand).map(|id| loaded.program.address_of(id)));
                let address = address.unwrap_or(0).wrapping_add_signed(symbol.addend);
                if is_in_frame(operand) {
                    self.copy(SPARE, 2, FRAME_ADDRESS, 32);
                    self.push(SPARE, Fill::Add(address));
                    self.copy(row, count, SPARE, 64);
                } else {
                    self.constant(row, count, address, false);
                }
            }
            _ if ty == DataType::Pred => self.constant(row, count, (operand.number() != 0).into(), false),
            _ => self.constant(row, count, field(operand.number() as u64, 0, ty.bits()), false),
        }
        Ok(())
    }

    /// Fills `count` rows with values of the type `ty`, side by side, and then zeros.
    pub fn list(&mut self, row: u32, count: u32, values: &[Operand], ty: DataType) -> Result<(), Cause> {
        let (bits, size) = (bits_of(ty), words_of(ty));
        let whole = if bits < 32 { 0 } else { (values.len() as u32).min(count / size) };
        self.constant(row + whole * size, count - whole * size, 0, false);
        for (at, &value) in (0..32 * count).step_by(bits as usize).zip(values) {
            if bits >= 32 {
                self.value(row + at / 32, size.min(count - at / 32), value, ty)?;
            } else {
                self.value(SPARE, 1, value, ty)?;
                self.push(row + at / 32, Fill::Insert { from: SPARE, mask: ones(bits), shift: at % 32 });
            }
        }
        Ok(())
    }
}

/// Whether a symbol is a variable of which each call has its own.
pub(super) fn is_in_frame(operand: Operand) -> bool {
    matches!(Named::of(operand), Some(Named::Local | Named::Parameter | Named::Result | Named::Argument))
}
