//! Finds the instruction that a mnemonic stands for, or says why there is none.

use std::collections::BTreeMap;
use std::sync::OnceLock;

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

/// The mnemonics of an instruction set, for one target.
pub(super) struct Vocabulary {
    isa: &'static Isa,
    /// The target's own, and the suffixes of all forms. They are listed when the first word is unknown.
    known: OnceLock<[Vec<&'static str>; 2]>,
}

impl Vocabulary {
    pub fn new(isa: &'static Isa) -> Self {
        Self { isa, known: OnceLock::new() }
    }
}

impl Names for Vocabulary {
    #[inline]
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        self.isa.named(name)
    }

    fn unknown(&self, name: &str, target: &Target) -> String {
        let [mnemonics, suffixes] = self.known.get_or_init(|| {
            let (all, mut suffixes) = (self.isa.instructions.iter(), Vec::new());
            for binding in all.clone().flat_map(|desc| desc.placements).flat_map(|placement| placement.bindings) {
                suffixes.extend(Some(binding.layout.suffix).filter(|suffix| !suffixes.contains(suffix)));
            }
            [all.filter(|desc| desc.exists_on(target)).map(|desc| desc.mnemonic(target)).collect(), suffixes]
        });
        let stem =
            stems(name).find(|stem| suffixes.iter().any(|suffix| suffix.eq_ignore_ascii_case(&name[stem.len()..])));
        format!("unknown instruction `{name:.64}`{}", suggestion(stem.unwrap_or(name), mnemonics.iter().copied()))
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

/// The words that have been looked up. A program uses few, again and again.
pub(super) struct Recent {
    found: Table<(Key, Found), 4096>,
    /// What is wrong with those that are no mnemonic here, which takes long to put into words.
    refused: BTreeMap<Key, String>,
}

/// A word's length, and pieces that cover all of a word of up to 32 bytes.
type Key = (usize, [u64; 4]);

impl Recent {
    pub fn new() -> Self {
        Self { found: Table::new(), refused: BTreeMap::new() }
    }

    /// What `find` gives for `word`, which is at `offset` in its line.
    #[inline(always)]
    pub fn get(
        &mut self,
        word: &str,
        offset: usize,
        find: impl FnOnce() -> Result<Found, ParseError>,
    ) -> Result<Found, ParseError> {
        let bytes = word.as_bytes();
        let key = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if !(1..=32).contains(&bytes.len()) => return find(),
            (Some(first), Some(last)) => {
                let inner = |at: usize| bytes[at.min(bytes.len() - 8)..].first_chunk().unwrap_or(last);
                [first, inner(8), inner(16), last].map(|chunk| u64::from_le_bytes(*chunk))
            }
            _ => [bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), 0, 0, 0],
        };
        let (hash, key) = (key[0] ^ key[1].rotate_left(21) ^ key[3].rotate_left(43), (bytes.len(), key));
        // Compared as vectors, the key would first have to go through memory.
        let differences = |known: &Key| (0..4).fold((known.0 ^ key.0) as u64, |all, at| all | known.1[at] ^ key.1[at]);
        match self.found.find(hash, |(known, _)| differences(known) == 0) {
            Some(place) => Ok(self.found[place].1),
            None => self.learn(hash, key, offset, find),
        }
    }

    #[cold]
    fn learn(
        &mut self,
        hash: u64,
        key: Key,
        offset: usize,
        find: impl FnOnce() -> Result<Found, ParseError>,
    ) -> Result<Found, ParseError> {
        const MAX_REFUSED: usize = 4096;
        if let Some(message) = self.refused.get(&key) {
            return Err(ParseError::new(offset, message));
        }
        if self.found.room() == 0 || self.refused.len() == MAX_REFUSED {
            self.found.clear();
            self.refused.clear();
        }
        let found = find().inspect_err(|error| _ = self.refused.insert(key, error.message().into()))?;
        self.found.insert(hash, (key, found));
        Ok(found)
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
