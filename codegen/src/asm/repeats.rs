//! Remembers the bytes of recent instructions by their text. In a compiler's output, about every other one comes again.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::symbols::RegisterCounts;

const ENTRIES: usize = 1 << 12;
/// Before so many instructions, the table would cost more than it saves.
const FIRST_INSTRUCTIONS: usize = 1000;

#[derive(Clone, Copy)]
struct Entry {
    text: [u8; 50],
    text_len: u8,
    code_len: u8,
    code: [u8; 12],
    registers: RegisterCounts,
}

#[derive(Default)]
pub(super) struct Repeats {
    entries: Vec<Entry>,
    /// How many instructions have come while there was no table.
    missed: usize,
    /// [`Macros::changes`](super::macros::Macros::changes) for the entries. A macro may take an instruction's name.
    changes: u64,
}

impl Repeats {
    #[inline]
    fn place(text: &[u8]) -> usize {
        FxBuildHasher.hash_one(text) as usize % ENTRIES
    }

    /// The bytes and the registers of the instruction `text`, if it is one that was kept.
    #[inline]
    pub fn find(&self, text: &[u8], changes: u64) -> Option<(&[u8], &RegisterCounts)> {
        let may_be_kept = !self.entries.is_empty() && self.changes == changes && text.first()?.is_ascii_alphabetic();
        let entry = may_be_kept.then(|| &self.entries[Self::place(text)])?;
        (entry.text[..entry.text_len.into()] == *text).then(|| (&entry.code[..entry.code_len.into()], &entry.registers))
    }

    /// Keeps an instruction that depends on no symbol, unless it is long.
    #[inline]
    pub fn keep(&mut self, text: &[u8], changes: u64, code: &[u8], registers: RegisterCounts) {
        if self.changes != changes {
            *self = Self { changes, ..Self::default() };
        }
        if self.entries.is_empty() {
            self.missed += 1;
            if self.missed == FIRST_INSTRUCTIONS {
                self.entries = vec![Entry { text: [0; _], text_len: 0, code_len: 0, code: [0; _], registers }; ENTRIES];
            }
            return;
        }
        let entry = &mut self.entries[Self::place(text)];
        if let (Some(own_text), Some(own_code)) = (entry.text.get_mut(..text.len()), entry.code.get_mut(..code.len())) {
            own_text.copy_from_slice(text);
            own_code.copy_from_slice(code);
            (entry.text_len, entry.code_len, entry.registers) = (text.len() as u8, code.len() as u8, registers);
        }
    }
}
