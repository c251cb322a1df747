//! The quick way to read the operands of one form: cut out each one's bits, and look up what they meant before.

use tinyvec::ArrayVec;

use super::unpack::Unpacker;
use crate::declare::bits::{Bits, Field, Window};
use crate::declare::desc::{Desc, Form, MAX_OPERANDS, OperandDesc, Role};
use crate::declare::kind::{Values, Width};
use crate::declare::layout::Issue;
use crate::inst::Inst;
use crate::operand::Operand;

/// A key has this many bits from the instruction, and above them says whose bits they are.
const BITS: u32 = 21;
/// Of those, a register's field has this many, and its width goes above them.
const CODE_BITS: u32 = 12;
const MAX_READERS: usize = 1 << (32 - BITS);
const ENTRIES: usize = 1 << 13;

/// Everything that the meaning of some bits depends on, besides the target.
#[derive(PartialEq)]
struct Reader {
    kind: usize,
    only: usize,
    /// The field's pieces as they lie from its lowest bit on, and its window.
    field: Option<(u64, Window)>,
}

/// The operands that the bits of fields have stood for.
pub(super) struct Memo {
    /// Each carries its key.
    entries: Box<[Operand; ENTRIES]>,
    readers: Vec<Reader>,
}

impl Memo {
    pub fn new() -> Self {
        Self { entries: Box::new([Operand::ABSENT; _]), readers: Vec::with_capacity(MAX_READERS) }
    }

    pub fn is_full(&self) -> bool {
        self.readers.len() + MAX_OPERANDS >= MAX_READERS
    }

    pub fn clear(&mut self) {
        self.entries.fill(Operand::ABSENT);
        self.readers.clear();
    }

    /// The upper part of the keys for one way to read bits. It is never 0, which marks an empty entry.
    fn prefix(&mut self, reader: Reader) -> u32 {
        let known = self.readers.iter().position(|known| *known == reader);
        let index = known.unwrap_or_else(|| {
            self.readers.push(reader);
            self.readers.len() - 1
        });
        (index as u32 + 1) << BITS
    }

    #[inline]
    fn entry(&mut self, key: u32) -> &mut Operand {
        &mut self.entries[(key.wrapping_mul(0x9e37_79b1) >> (32 - ENTRIES.ilog2())) as usize]
    }
}

/// How to find the key of one operand. With a prefix of 0 the operand has no key, and is always worked out anew.
#[derive(Clone, Copy, Default)]
struct Step {
    prefix: u32,
    mask: u32,
    word: u8,
    shift: u8,
}

impl Step {
    fn new(declared: &OperandDesc, field: Option<&Field>, memo: &mut Memo) -> Self {
        let pieces = field.map_or(&[][..], |field| field.pieces);
        let low = pieces.iter().map(|piece| piece.low).min().unwrap_or(0);
        let end = pieces.iter().map(|piece| u32::from(piece.low + piece.width)).max().unwrap_or(0);
        let room = if matches!(declared.kind.values, Values::Coded(_)) { CODE_BITS } else { BITS };
        let (span, shift) = (end - u32::from(low), low % 64);
        if span > room
            || u32::from(shift) + span > 64
            || pieces.len() > 4
            || matches!(declared.kind.width, Width::Scattered(_))
        {
            return Self::default();
        }
        let relative = pieces.iter().map(|piece| (u64::from(piece.low - low), piece));
        let mask = relative.clone().fold(0, |mask, (low, piece)| mask | piece.mask() << low) as u32;
        let shape = relative.fold(0, |shape, (low, piece)| {
            shape << 16 | low << 8 | u64::from(piece.width) << 1 | u64::from(piece.mirrored)
        });
        let reader = Reader {
            kind: std::ptr::from_ref(declared.kind).addr(),
            only: declared.only.map_or(0, |only| std::ptr::from_ref(only).addr()),
            field: field.map(|field| (shape, field.window)),
        };
        Self { prefix: memo.prefix(reader), mask, word: low / 64, shift }
    }

    #[inline]
    fn key(self, words: &[u64; 4]) -> u32 {
        self.prefix | (words[usize::from(self.word) % 4] >> (self.shift % 64)) as u32 & self.mask
    }
}

/// One form of one instruction, prepared for decoding.
pub(super) struct Plan {
    identity_mask: u64,
    identity: u64,
    second: bool,
    /// Some operand is tied, or has a width that depends on others.
    dependent: bool,
    desc: &'static Desc,
    pub form: Form,
    steps: ArrayVec<[Step; MAX_OPERANDS]>,
    /// The operands that wait for the others, as a set of indices.
    late: u32,
}

impl Plan {
    pub fn new(desc: &'static Desc, form: Form, memo: &mut Memo) -> Self {
        let operands = desc.operands.iter().enumerate();
        let late = operands
            .clone()
            .fold(0, |late, (index, declared)| late | u32::from(declared.is_sized_by_others()) << index);
        Self {
            identity_mask: form.binding.identity_mask,
            identity: form.identity(),
            second: form.layout().issue == Issue::Second,
            dependent: late != 0 || desc.operands.iter().any(|declared| matches!(declared.role, Role::Tied(_))),
            desc,
            form,
            steps: operands.map(|(index, declared)| Step::new(declared, form.binding.field(index), memo)).collect(),
            late,
        }
    }

    #[inline]
    pub fn serves(&self, word: u64, second: bool) -> bool {
        word & self.identity_mask == self.identity && self.second == second
    }

    /// Does what [`Unpacker::unpack`] does, but does not say why it fails.
    #[inline]
    pub fn run<const SECOND: bool>(&self, unpacker: &mut Unpacker<'_>, memo: &mut Memo, inst: &mut Inst) -> Option<()> {
        let binding = self.form.binding;
        unpacker.check(self.desc, self.form).ok()?;
        let Bits([first, second, third]) = unpacker.bits.without(binding.claimed);
        let words = [first, second, third, 0];

        let mut unknown = 0u32;
        let operands = unpacker.begin(inst, self.desc, self.form, SECOND);
        for (index, (operand, step)) in operands.iter_mut().zip(&self.steps).enumerate() {
            let key = step.key(&words);
            let (known, its_key) = memo.entry(key).split_key();
            *operand = known;
            unknown |= u32::from(its_key != key || key == 0) << index;
        }
        if unknown != 0 || self.dependent || unpacker.bits.intersects(binding.claimed) {
            self.finish(unpacker, memo, inst, &words, unknown & !self.late)?;
        }
        Some(())
    }

    /// Fills in what the first look at the memory left open.
    fn finish(
        &self,
        unpacker: &mut Unpacker<'_>,
        memo: &mut Memo,
        inst: &mut Inst,
        words: &[u64; 4],
        unknown: u32,
    ) -> Option<()> {
        let start = inst.last().start;
        for index in members(unknown) {
            inst.operands[start + index] = self.look_up(unpacker, memo, inst, index, self.steps[index].key(words))?;
        }
        for index in members(self.late) {
            let mut key = self.steps[index].key(words);
            if let Width::Computed(width) = self.desc.operands[index].kind.width {
                // One more than the width, so that no key of the first look is the same.
                key |=
                    (u32::from(width(&inst.view_from(inst.last()).related(index), unpacker.target)) + 1) << CODE_BITS;
            }
            inst.operands[start + index] = self.look_up(unpacker, memo, inst, index, key)?;
        }
        unpacker.finish(self.form, inst);
        Some(())
    }

    #[inline]
    fn look_up(
        &self,
        unpacker: &mut Unpacker<'_>,
        memo: &mut Memo,
        inst: &mut Inst,
        index: usize,
        key: u32,
    ) -> Option<Operand> {
        let keyed = self.steps[index].prefix != 0;
        let (known, its_key) = memo.entry(key).split_key();
        if keyed && its_key == key {
            return Some(known);
        }
        let literals = unpacker.literals;
        let operand = unpacker.operand(self.form, inst, index).ok()?;
        if keyed && unpacker.literals == literals {
            *memo.entry(key) = operand.with_key(key);
        }
        Some(operand)
    }
}

#[inline]
fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
