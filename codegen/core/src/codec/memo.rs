//! Tables of what each value of a field has stood for, filled as the values turn up.

use crate::declare::bits::{Field, Window};
use crate::declare::desc::{MAX_OPERANDS, OperandDesc};
use crate::declare::kind::{Kind, Values};
use crate::declare::run::{Literal, Meaning};
use crate::name::scatter;
use crate::operand::{Flags, Operand, Value};
use crate::table::Table;

/// The most bits that index a table.
pub(super) const INDEX_BITS: u8 = 9;
const MAX_ENTRIES: usize = 1 << 18;

/// What some bits stand for.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Operand(Operand),
    Literal(Literal),
    Invalid,
}

/// A field never stands for a list here, so a list marks an entry that is no operand, and starts at its place in this.
const MARKED: [Option<Entry>; 7] = [
    None,
    Some(Entry::Invalid),
    Some(Entry::Literal(Literal::Signed)),
    Some(Entry::Literal(Literal::Unsigned)),
    Some(Entry::Literal(Literal::Positive)),
    Some(Entry::Literal(Literal::Upper)),
    Some(Entry::Literal(Literal::Wide)),
];

const fn mark(start: usize) -> Operand {
    Operand::new(Value::List { start, len: 0 })
}

/// Everything that the meanings of some bits depend on, besides the target. Operands that agree in it share a table.
#[derive(PartialEq)]
pub(super) struct Meanings {
    /// The address and the length of the codes; or the addresses of the kind and of where it is available.
    values: (usize, usize),
    has_halves: bool,
    /// The bits that index the table, and the values of the field's other ones.
    bits: (u32, u128),
    field: (u8, Window),
    width: (u8, Option<u8>),
    flags: Flags,
}

impl Meanings {
    /// `computed` is the operand's width, if that is not fixed, and `flags` are those that lie beside the field.
    pub fn new(
        declared: &OperandDesc,
        field: &Field,
        mask: u32,
        others: u128,
        computed: Option<u8>,
        flags: Flags,
    ) -> Self {
        let kind = declared.kind;
        let values = match (kind.values, declared.only) {
            (Values::Coded(codes), None) => (codes.as_ptr().addr(), codes.len()),
            (_, only) => (std::ptr::from_ref(kind).addr(), only.map_or(0, |only| std::ptr::from_ref(only).addr())),
        };
        let (has_halves, width) = (kind.flags.contains(Flags::HIGH), (kind.fixed_width(), computed));
        Self { values, has_halves, bits: (mask, others), field: (field.width, field.window), width, flags }
    }

    fn hash(&self) -> u64 {
        let small = [self.width.0, self.width.1.unwrap_or(0), self.flags.bits(), self.field.0];
        scatter(self.values.0 as u64 ^ (self.bits.1 as u64) << 20) ^ u64::from(u32::from_le_bytes(small))
    }
}

pub(super) struct Memo {
    /// All tables.
    entries: Vec<Operand>,
    tables: Table<(Meanings, u32), 8192>,
    /// A bit for the hash of each constant that has a code of its own in an operand that was seen to be a literal.
    coded: Box<[u64; 64]>,
}

#[inline]
fn hash(value: i64) -> usize {
    (scatter(value as u64) >> 52) as usize
}

impl Memo {
    pub fn new() -> Self {
        Self { entries: Vec::with_capacity(MAX_ENTRIES), tables: Table::new(), coded: Box::new([0; _]) }
    }

    /// Whether one more plan might not find room.
    pub fn is_full(&self) -> bool {
        self.tables.room() < MAX_OPERANDS || self.entries.len() + MAX_OPERANDS * (1 << INDEX_BITS) > MAX_ENTRIES
    }

    pub fn clear(&mut self) {
        self.tables.clear();
        self.entries.clear();
    }

    /// Makes a table of one entry, and returns where it is.
    pub fn constant(&mut self, operand: Operand) -> u32 {
        self.entries.push(operand);
        self.entries.len() as u32 - 1
    }

    /// Finds or makes a table, and returns where it starts.
    pub fn table(&mut self, meanings: Meanings) -> u32 {
        if let Some(place) = self.tables.find(meanings.hash(), |known| known.0 == meanings) {
            return self.tables[place].1;
        }
        let start = self.entries.len();
        self.entries.resize(start + meanings.bits.0 as usize + 1, mark(0));
        self.tables.insert(meanings.hash(), (meanings, start as u32));
        start as u32
    }

    /// Copies some entries into `operands`, and returns whether none is a [mark](Self::is_mark).
    #[inline(always)]
    pub fn copy(&self, entries: impl Iterator<Item = u32>, operands: &mut [Operand]) -> bool {
        let copies = operands.iter_mut().zip(entries).map(|(operand, at)| {
            *operand = self.entries[at as usize];
            self.entries[at as usize]
        });
        !Operand::any_list(copies)
    }

    /// Whether a copy of an entry only marks that it must be asked for with [`entry`](Self::entry).
    #[inline(always)]
    pub fn is_mark(copy: Operand) -> bool {
        Operand::any_list([copy])
    }

    /// Whether an entry is known to be an operand.
    pub fn is_operand(&self, at: u32) -> bool {
        !Self::is_mark(self.entries[at as usize])
    }

    /// An entry of a table for `kind`. `decode` is asked if it is new.
    #[inline]
    pub fn entry(&mut self, at: u32, kind: &Kind, decode: impl FnOnce() -> Entry) -> Entry {
        let stored = self.entries[at as usize];
        let Value::List { start, .. } = stored.value() else { return Entry::Operand(stored) };
        MARKED[start].unwrap_or_else(|| self.keep(at, kind, decode()))
    }

    #[cold]
    fn keep(&mut self, at: u32, kind: &Kind, entry: Entry) -> Entry {
        self.entries[at as usize] = match entry {
            Entry::Operand(operand) => operand,
            Entry::Invalid => mark(1),
            Entry::Literal(literal) => {
                self.note_constants(kind);
                mark(2 + literal as usize)
            }
        };
        entry
    }

    fn note_constants(&mut self, kind: &Kind) {
        for run in kind.runs() {
            if let Meaning::Integers { first, step } = run.meaning {
                let values = (0..i64::from(run.count)).map(|index| first + index * i64::from(step));
                values.for_each(|value| self.coded[hash(value) / 64] |= 1 << (hash(value) % 64));
            }
        }
    }

    /// Whether a literal that an entry asked for may have a code of its own.
    #[inline]
    pub fn may_have_code(&self, value: i64) -> bool {
        self.coded[hash(value) / 64] >> (hash(value) % 64) & 1 == 1
    }
}
