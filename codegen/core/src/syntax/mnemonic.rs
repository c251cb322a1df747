//! Finds the instruction that a mnemonic stands for, or says why there is none.

use super::cursor::{Cursor, ParseError};
use crate::codec::EncodeError;
use crate::declare::desc::{Candidates, Desc, OperandDesc};
use crate::isa::Isa;
use crate::name::suggestion;
use crate::table::Table;
use crate::target::Target;

/// Where mnemonics are looked up: in an instruction set, or in one struct.
pub(super) trait Names {
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a;
    fn unknown(&self, name: &str, target: &Target) -> String;
}

impl Names for Isa {
    #[inline]
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        Isa::named(self, name)
    }

    fn unknown(&self, name: &str, target: &Target) -> String {
        let known = self.instructions.iter().filter(|desc| desc.exists_on(target)).map(|desc| desc.mnemonic(target));
        let stem = stems(name).find(|stem| self.instructions.iter().any(|desc| desc.has_suffix(&name[stem.len()..])));
        format!("unknown instruction `{name:.64}`{}", suggestion(stem.unwrap_or(name), known))
    }
}

impl Names for &'static Desc {
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        self.has_name(name).then_some(*self).into_iter()
    }

    fn unknown(&self, name: &str, target: &Target) -> String {
        format!("expected `{}`, found `{name:.64}`", self.mnemonic(target))
    }
}

/// The word without its last part, and without its last two: what is left when a form's suffix is taken off.
#[inline]
fn stems(word: &str) -> impl Iterator<Item = &str> {
    word.bytes().enumerate().rev().filter(|(_, byte)| *byte == b'_').take(2).map(|(end, _)| &word[..end])
}

/// What a mnemonic stands for.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub desc: &'static Desc,
    /// The forms that answer to its suffix.
    pub forms: Candidates,
    /// The operands in the list after it, as a set of indices.
    pub positional: u16,
}

/// Looks up the mnemonic that `cursor` stands on.
pub(super) fn find(names: &impl Names, cursor: &Cursor<'_>, target: &Target) -> Result<Found, ParseError> {
    let word = cursor.peek_name();
    let found = [word].into_iter().chain(stems(word)).find_map(|name| {
        let suffix = &word[name.len()..];
        let fits =
            |desc: &&'static Desc| desc.answers_to(name, target) && (suffix.is_empty() || desc.has_suffix(suffix));
        let desc = names.named(name).find(fits)?;
        let forms = desc.candidates(target, |form| suffix.is_empty() || form.has_suffix(suffix));
        let listed = |set, declared: &OperandDesc| set << 1 | u16::from(declared.kind.style.is_positional());
        Some(Found { desc, forms, positional: desc.operands.iter().rev().fold(0, listed) })
    });
    found.ok_or_else(|| no_mnemonic(names, cursor, target))
}

/// The mnemonics that have been found. A program uses few, again and again.
pub(super) struct Recent(Table<(Key, Found), 4096>);

/// A word's length, and pieces that cover all of a word of up to 32 bytes.
type Key = (usize, [u64; 4]);

impl Recent {
    pub fn new() -> Self {
        Self(Table::new())
    }

    /// What `find` gives for `word`.
    #[inline(always)]
    pub fn get(&mut self, word: &str, find: impl FnOnce() -> Result<Found, ParseError>) -> Result<Found, ParseError> {
        let bytes = word.as_bytes();
        let key = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if bytes.len() > 32 => return find(),
            (Some(first), Some(last)) => {
                let inner = |at: usize| bytes[at.min(bytes.len() - 8)..].first_chunk().unwrap_or(last);
                [first, inner(8), inner(16), last].map(|chunk| u64::from_le_bytes(*chunk))
            }
            _ => [bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), 0, 0, 0],
        };
        let (hash, key) = (key[0] ^ key[1].rotate_left(21) ^ key[3].rotate_left(43), (bytes.len(), key));
        // Compared as vectors, the key would first have to go through memory.
        let differences = |known: &Key| (0..4).fold((known.0 ^ key.0) as u64, |all, at| all | known.1[at] ^ key.1[at]);
        match self.0.find(hash, |(known, _)| differences(known) == 0) {
            Some(place) => Ok(self.0[place].1),
            None => find().inspect(|found| self.keep(hash, key, *found)),
        }
    }

    #[cold]
    fn keep(&mut self, hash: u64, key: Key, found: Found) {
        if self.0.room() == 0 {
            self.0.clear();
        }
        self.0.insert(hash, (key, found));
    }
}

#[cold]
fn no_mnemonic(names: &impl Names, cursor: &Cursor<'_>, target: &Target) -> ParseError {
    let word = cursor.peek_name();
    let candidates =
        || [word].into_iter().chain(stems(word)).flat_map(|name| names.named(name).map(move |desc| (name, desc)));
    let plausible = || candidates().filter(|(name, desc)| *name == word || desc.has_suffix(&word[name.len()..]));
    if let Some((name, desc)) = plausible().find(|(_, desc)| desc.exists_on(target)) {
        return cursor.error(format_args!("`{name}` is called `{}` on {target}", desc.mnemonic(target)));
    }
    // Of several instructions with one name, this processor's own may only lack a feature.
    let stock = target.family().target(target.processor().name).unwrap_or(*target);
    match plausible().min_by_key(|(_, desc)| (!desc.exists_on(&stock), desc.former.is_none())) {
        Some((_, desc)) => cursor.error(EncodeError::missing(desc, target)),
        None if word.is_empty() => cursor.expected("an instruction"),
        None => cursor.error(names.unknown(word, target)),
    }
}
