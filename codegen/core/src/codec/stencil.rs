//! The quick way to print what a [`Plan`] has decoded: the bits that find an operand find its text too.

use super::memo::Memo;
use super::plan::{Lookup, Plan, USUAL_LOOKUPS};
use crate::declare::bits::Bits;
use crate::declare::desc::members;
use crate::inst::View;
use crate::syntax::{Site, Text};
use crate::table::Table;
use crate::target::Target;

const MAX_PIECES: usize = 1 << 17;

/// A short text, with its length in the last byte.
#[derive(Clone, Copy)]
struct Piece<const N: usize>([u8; N]);

impl<const N: usize> Piece<N> {
    const UNKNOWN: Self = Self([0x80; N]);

    fn new(text: &[u8]) -> Option<Self> {
        let mut bytes = [text.len() as u8; N];
        bytes[..N - 1].get_mut(..text.len())?.copy_from_slice(text);
        Some(Self(bytes))
    }

    #[inline(always)]
    fn len(&self) -> u8 {
        self.0[N - 1]
    }
}

/// Whether an operand of the list has been written before this one, and after it.
type Commas = (bool, bool);

/// The text of the instructions of one plan.
#[derive(Clone, Copy)]
pub(super) struct Stencil {
    mnemonic: Piece<48>,
    /// The first operands, each with its separator.
    lookups: [Lookup; USUAL_LOOKUPS],
    commas: [Commas; USUAL_LOOKUPS],
    /// Those operands, and the later ones that may show, as sets of indices.
    first: u16,
    later: u16,
}

/// What the text in a table depends on: the table of the operands, their kind's address, and their place.
type Key = (u32, usize, Commas);

/// The tables of all stencils.
pub(super) struct Texts {
    /// The first one is empty, and stands in for the operands that a stencil lacks.
    pieces: Vec<Piece<16>>,
    tables: Table<(Key, u32), 8192>,
}

impl Texts {
    pub fn new() -> Self {
        let mut pieces = Vec::with_capacity(MAX_PIECES);
        pieces.push(Piece([0; _]));
        Self { pieces, tables: Table::new() }
    }

    pub fn clear(&mut self) {
        self.pieces.truncate(1);
        self.tables.clear();
    }

    /// Finds or makes the table for the texts of `operands`, if there is room.
    fn table(&mut self, operands: Lookup, site: Site<'_>, commas: Commas) -> Option<Lookup> {
        let key = (operands.table, std::ptr::from_ref(site.kind()).addr(), commas);
        let (hash, start) = (u64::from(key.0) << 32 ^ key.1 as u64, self.pieces.len());
        if let Some(place) = self.tables.find(hash, |known| known.0 == key) {
            return Some(operands.in_table(self.tables[place].1));
        }
        (self.tables.room() > 0 && start + operands.len() <= MAX_PIECES).then(|| {
            self.pieces.resize(start + operands.len(), Piece::UNKNOWN);
            self.tables.insert(hash, (key, start as u32));
            operands.in_table(start as u32)
        })
    }
}

impl Stencil {
    /// Prints the instruction of `plan`, and makes a stencil of it, unless the mnemonic is too long.
    #[cold]
    pub fn new(plan: &Plan, target: &Target, texts: &mut Texts, text: &mut Text) -> Option<Self> {
        let (view, start) = (plan.inst().view(), text.len());
        view.print_mnemonic(target, text);
        let mnemonic = Piece::new(&text.as_bytes()[start..]);
        let (mut lookups, mut commas) = <([Lookup; USUAL_LOOKUPS], [Commas; USUAL_LOOKUPS])>::default();
        let (mut first, mut later, mut comma) = (0, 0, false);
        for index in view.printed() {
            let (site, start, before) = (Site { view: &view, index, target, symbols: &[] }, text.len(), comma);
            comma = site.print(comma, text);
            let stands_alone = !site.kind().prints_in_context();
            if stands_alone && plan.is_fixed(index) && text.len() == start {
                continue;
            }
            let operands = plan.lookup(index).filter(|_| stands_alone && later == 0);
            match operands.and_then(|operands| texts.table(operands, site, (before, comma))) {
                Some(lookup) => (lookups[index], commas[index], first) = (lookup, (before, comma), first | 1 << index),
                None => later |= 1 << index,
            }
        }
        Some(Self { mnemonic: mnemonic?, lookups, commas, first, later })
    }

    /// Prints the instruction that `plan` has decoded from `bits`.
    #[inline(always)]
    pub fn print(&self, plan: &Plan, bits: &Bits, target: &Target, memo: &Memo, texts: &mut Texts, text: &mut Text) {
        let pieces = self.lookups.map(|lookup| &texts.pieces[lookup.entry(bits) as usize]);
        let are_known = pieces.iter().fold(0, |all, piece| all | piece.len()) < Piece::<16>::UNKNOWN.len();
        // With a place that is a byte, no copy can end outside.
        text.write::<{ 256 + 16 }>(|room| {
            room[..48].copy_from_slice(&self.mnemonic.0);
            let end = pieces.iter().fold(self.mnemonic.len(), |at, piece| {
                room[usize::from(at)..][..16].copy_from_slice(&piece.0);
                at.wrapping_add(piece.len())
            });
            if are_known { end } else { self.mnemonic.len() }.into()
        });
        if !are_known {
            self.print_first(plan, bits, target, memo, texts, text);
        } else if self.later != 0 {
            self.print_later(plan.inst().view(), self.commas.iter().any(|commas| commas.1), target, text);
        }
    }

    /// Prints all operands, and keeps the text of those that are new.
    #[inline(never)]
    fn print_first(&self, plan: &Plan, bits: &Bits, target: &Target, memo: &Memo, texts: &mut Texts, text: &mut Text) {
        let (view, mut comma) = (plan.inst().view(), false);
        for index in members(self.first) {
            let (piece, commas) = (&mut texts.pieces[self.lookups[index].entry(bits) as usize], self.commas[index]);
            if piece.len() != Piece::<16>::UNKNOWN.len() && comma == commas.0 {
                text.first_of(&piece.0, piece.len().into());
                comma = commas.1;
                continue;
            }
            let (start, before) = (text.len(), comma);
            comma = Site { view: &view, index, target, symbols: &[] }.print(comma, text);
            if (before, comma) == commas && plan.lookup(index).is_some_and(|lookup| memo.is_operand(lookup.entry(bits)))
            {
                *piece = Piece::new(&text.as_bytes()[start..]).unwrap_or(Piece::UNKNOWN);
            }
        }
        self.print_later(view, comma, target, text);
    }

    #[inline(never)]
    fn print_later(&self, view: View<'_>, mut comma: bool, target: &Target, text: &mut Text) {
        for index in members(self.later) {
            comma = Site { view: &view, index, target, symbols: &[] }.print(comma, text);
        }
    }
}
