//! Tables of what each value of a field has stood for, filled as the values turn up.

use super::unpack::Decoded;
use crate::declare::bits::{Field, Piece, Window};
use crate::declare::desc::{MAX_OPERANDS, OperandDesc};
use crate::declare::kind::{Kind, Values, Width};
use crate::declare::run::{Literal, Meaning};
use crate::name::scatter;
use crate::operand::{Operand, Value};

/// The most bits that index a table.
const INDEX_BITS: u8 = 9;
/// An operand whose width depends on others has one table for each width below this.
const WIDTHS: usize = 8;
const MAX_ENTRIES: usize = 1 << 18;
const MAX_TABLES: usize = 1024;

/// A field never stands for a list here, so lists mark the entries that hold no operand.
const UNKNOWN: Operand = Operand::new(Value::List { start: 0, len: 0 });
const LITERALS: [Literal; 5] = [Literal::Signed, Literal::Unsigned, Literal::Positive, Literal::Upper, Literal::Wide];

/// Where one operand's bits are, and the table for them. By default it has none, and nothing is remembered.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    table: u32,
    /// The low bits of a plain number, which need no table because they just add to it.
    added: u32,
    index_mask: u16,
    word: u8,
    shift: u8,
    index_shift: u8,
    /// The field's top bit, if it lies apart from the others. It chooses the half of the table.
    apart: Option<u8>,
}

impl Step {
    /// Whether its entry is only found after [`for_top_bit`](Self::for_top_bit).
    pub fn has_bit_apart(self) -> bool {
        self.apart.is_some()
    }

    /// The same bits, in the half of the table that the top bit chooses.
    #[inline]
    pub fn for_top_bit(self, words: &[u64; 4]) -> Self {
        let top = self.apart.map_or(0, |bit| words[usize::from(bit / 64)] >> (bit % 64) & 1);
        Self { table: self.table + ((top as u32) << (INDEX_BITS - 1)), ..self }
    }

    /// The same bits, for an operand that has turned out to be `width` wide.
    #[inline]
    pub fn for_width(self, width: u8) -> Self {
        let fits = usize::from(width) < WIDTHS && self.table != 0;
        if fits { Self { table: self.table + (u32::from(width) << INDEX_BITS), ..self } } else { Self::default() }
    }

    /// The place of the entry, and what is added to it.
    #[inline]
    fn locate(self, words: &[u64; 4]) -> (usize, i64) {
        let word = words[usize::from(self.word) % 4];
        let index = (word >> (self.index_shift % 64)) as u16 & self.index_mask;
        (self.table as usize + usize::from(index), ((word >> (self.shift % 64)) as u32 & self.added).into())
    }
}

#[inline]
fn hash(value: i64) -> usize {
    (scatter(value as u64) >> 52) as usize
}

/// Everything that the meaning of some bits depends on, besides the target.
#[derive(PartialEq)]
struct Reader {
    kind: usize,
    only: usize,
    /// The field's pieces as they lie from its lowest bit on, and its window.
    field: Option<(u64, Window)>,
    apart: bool,
}

pub(super) struct Memo {
    /// All tables. The first entry belongs to none, and stays unknown.
    entries: Vec<Operand>,
    tables: Vec<(Reader, u32)>,
    /// A bit for the hash of each constant that has a code of its own in some operand seen so far.
    coded: Box<[u64; 64]>,
}

impl Memo {
    pub fn new() -> Self {
        let mut memo = Self {
            entries: Vec::with_capacity(MAX_ENTRIES),
            tables: Vec::with_capacity(MAX_TABLES),
            coded: Box::new([0; _]),
        };
        memo.clear();
        memo
    }

    /// Whether one more instruction might not find room.
    pub fn is_full(&self) -> bool {
        self.tables.len() + MAX_OPERANDS > MAX_TABLES
            || self.entries.len() + MAX_OPERANDS * (WIDTHS << INDEX_BITS) > MAX_ENTRIES
    }

    pub fn clear(&mut self) {
        self.tables.clear();
        self.entries.clear();
        self.entries.push(UNKNOWN);
    }

    /// Whether a constant may have a code of its own in an operand that has a step.
    #[inline]
    pub fn may_have_code(&self, value: i64) -> bool {
        self.coded[hash(value) / 64] >> (hash(value) % 64) & 1 == 1
    }

    fn note_constants(&mut self, kind: &Kind) {
        for run in kind.runs() {
            if let Meaning::Integers { first, step } = run.meaning {
                let values = (0..i64::from(run.count)).map(|index| first + index * i64::from(step));
                values.for_each(|value| self.coded[hash(value) / 64] |= 1 << (hash(value) % 64));
            }
        }
    }

    /// Finds or makes the table for an operand in a field.
    pub fn step(&mut self, declared: &OperandDesc, field: Option<&Field>) -> Step {
        let (pieces, apart) = match field.map_or(&[][..], |field| field.pieces) {
            [rest, top @ Piece { width: 1, mirrored: false, .. }] if rest.width == INDEX_BITS - 1 => {
                (std::slice::from_ref(rest), Some(top.low))
            }
            pieces => (pieces, None),
        };
        let low = pieces.iter().map(|piece| piece.low).min().unwrap_or(0);
        let span = pieces.iter().map(|piece| piece.low + piece.width - low).max().unwrap_or(0);
        // The top bit of a number may be its sign, so that one always goes through the table.
        let added = if field.is_some_and(|field| is_plain_number(declared, field)) { span - 1 } else { 0 };
        let shift = low % 64;
        if span - added > INDEX_BITS
            || shift + span > 64
            || pieces.len() > 4
            || matches!(declared.kind.width, Width::Scattered(_))
        {
            self.note_constants(declared.kind);
            return Step::default();
        }
        let (mut mask, mut shape) = (0, 0);
        for piece in pieces {
            mask |= piece.mask() << (piece.low - low);
            shape =
                shape << 16 | u64::from(piece.low - low) << 8 | u64::from(piece.width) << 1 | u64::from(piece.mirrored);
        }
        let reader = Reader {
            kind: std::ptr::from_ref(declared.kind).addr(),
            only: declared.only.map_or(0, |only| std::ptr::from_ref(only).addr()),
            field: field.map(|field| (shape, field.window)),
            apart: apart.is_some(),
        };
        let index_bits = span - added + u8::from(apart.is_some());
        let size = if declared.is_sized_by_others() { WIDTHS << INDEX_BITS } else { 1 << index_bits };
        let table = self.table(reader, size, declared.kind);
        Step {
            table,
            added: (1 << added) - 1,
            index_mask: (mask >> added) as u16,
            word: low / 64,
            shift,
            index_shift: shift + added,
            apart,
        }
    }

    fn table(&mut self, reader: Reader, size: usize, kind: &Kind) -> u32 {
        self.tables.iter().find(|known| known.0 == reader).map(|known| known.1).unwrap_or_else(|| {
            self.note_constants(kind);
            let start = self.entries.len();
            self.entries.resize(start + size, UNKNOWN);
            self.tables.push((reader, start as u32));
            start as u32
        })
    }

    /// Copies the operand that the bits of `step` stand for, and returns whether that is known and no literal.
    #[inline]
    pub fn copy(&self, step: Step, words: &[u64; 4], operand: &mut Operand) -> bool {
        let (place, added) = step.locate(words);
        let entry = self.entries.get(place).unwrap_or(&UNKNOWN);
        *operand = *entry;
        operand.advance(added);
        !matches!(entry.value(), Value::List { .. })
    }

    /// What the bits of `step` stand for. `decode` is asked if they are new.
    #[inline]
    pub fn get(&mut self, step: Step, words: &[u64; 4], decode: impl FnOnce() -> Option<Decoded>) -> Option<Decoded> {
        let mut operand = UNKNOWN;
        self.copy(step, words, &mut operand);
        match operand.value() {
            Value::List { start: 0, .. } => decode().inspect(|decoded| self.keep(step, words, *decoded)),
            Value::List { start, .. } => Some(Decoded::Literal(LITERALS[start - 1])),
            _ => Some(Decoded::Operand(operand)),
        }
    }

    fn keep(&mut self, step: Step, words: &[u64; 4], decoded: Decoded) {
        let (place, added) = step.locate(words);
        if step.table != 0 {
            self.entries[place] = match decoded {
                Decoded::Operand(operand) => operand,
                Decoded::Literal(literal) => {
                    let start = LITERALS.iter().position(|known| *known == literal).map_or(0, |index| index + 1);
                    Operand::new(Value::List { start, len: 0 })
                }
            };
            self.entries[place].advance(-added);
        }
    }
}

/// Whether every value of the field is allowed, and each is one more than the one before.
fn is_plain_number(declared: &OperandDesc, field: &Field) -> bool {
    let (lowest, highest) = field.range();
    let whole = match declared.kind.values {
        Values::Field => true,
        Values::Range(low, high) => low <= lowest && highest <= high,
        _ => false,
    };
    let dense = || highest - lowest + 1 == 1 << field.width && field.window.scale == 0 && field.window.flip == 0;
    let straight = matches!(field.pieces, [only] if !only.mirrored && only.width <= 32);
    whole && straight && dense() && declared.kind.accepts.is_none() && declared.only.is_none()
}
