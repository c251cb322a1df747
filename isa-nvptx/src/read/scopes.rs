//! The names in scope: one stack of entries, and a table that leads to the innermost entry of each name.
//!
//! A range such as `%r<2000000000>` is one entry, under its stem.

use std::hash::Hasher;

use hashbrown::HashTable;
use opsmith_nvptx_defs::text::{Named, same_word};
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::FxHasher;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum What {
    /// With its lanes.
    Register(DataType, u8),
    Symbol(Named),
    /// A label that has been used, but not defined yet.
    Awaited,
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub what: What,
    pub id: u32,
}

/// Each kind of entry has names of its own.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Single,
    Range,
    /// The stem of single variables such as `a7`. It keeps their lowest number, which a later range must not reach.
    Stem,
}

struct Entry {
    /// Where the name is in `Scopes::letters`.
    start: u32,
    end: u32,
    /// The entry of this name and kind that it hides, or `NONE`.
    hidden: u32,
    /// The length of a range, or the lowest number of a stem.
    count: u32,
    id: u32,
    what: What,
    kind: Kind,
    depth: u16,
}

const NONE: u32 = u32::MAX;

impl Entry {
    #[inline(always)]
    fn name<'a>(&self, letters: &'a [u8]) -> &'a [u8] {
        &letters[self.start as usize..self.end as usize]
    }

    fn meaning(&self) -> Meaning {
        Meaning { what: self.what, id: self.id }
    }
}

/// A declaration that a name leads to.
#[derive(Clone, Copy)]
pub struct Found {
    pub meaning: Meaning,
    /// The number in the name, if a range declares it.
    pub member: Option<u32>,
    /// Whether it is in the innermost scope.
    pub is_here: bool,
}

#[derive(Default)]
pub struct Scopes {
    entries: Vec<Entry>,
    letters: Vec<u8>,
    innermost: HashTable<u32>,
    /// 0 outside the functions.
    depth: u16,
}

#[inline(always)]
fn hash(name: &[u8], kind: Kind) -> u64 {
    let mut hasher = FxHasher::with_seed(kind as usize);
    hasher.write(name);
    hasher.finish()
}

/// The stem and the number of a name such as `%r12`.
#[inline(always)]
fn split(name: &[u8]) -> Option<(&[u8], u32)> {
    let (mut stem, mut number, mut weight) = (name, 0u64, 1u64);
    while let [rest @ .., digit @ b'0'..=b'9'] = stem {
        (stem, number, weight) = (rest, number + u64::from(digit - b'0') * weight, (weight * 10).min(1 << 32));
        if number > u32::MAX.into() {
            return None;
        }
    }
    (stem.len() < name.len()).then_some((stem, number as u32))
}

impl Scopes {
    pub fn depth(&self) -> u16 {
        self.depth
    }

    pub fn open(&mut self) {
        self.depth += 1;
    }

    /// Ends the innermost scope, and shows `leaving` each of its names.
    pub fn close(&mut self, mut leaving: impl FnMut(&[u8], Meaning)) {
        while let Some(entry) = self.entries.pop_if(|entry| entry.depth == self.depth) {
            let (name, index) = (entry.name(&self.letters), self.entries.len() as u32);
            leaving(name, entry.meaning());
            match self.innermost.find_entry(hash(name, entry.kind), |&other| other == index) {
                Ok(slot) if entry.hidden == NONE => _ = slot.remove(),
                Ok(slot) => *slot.into_mut() = entry.hidden,
                Err(_) => {}
            }
            self.letters.truncate(entry.start as usize);
        }
        self.depth -= 1;
    }

    #[inline(always)]
    fn index(&self, name: &[u8], kind: Kind) -> Option<usize> {
        let is_it = |&index: &u32| {
            let entry = &self.entries[index as usize];
            entry.kind == kind && same_word(entry.name(&self.letters), name)
        };
        self.innermost.find(hash(name, kind), is_it).map(|&index| index as usize)
    }

    /// The entry in the innermost scope.
    fn here(&mut self, name: &[u8], kind: Kind) -> Option<&mut Entry> {
        self.index(name, kind).map(|index| &mut self.entries[index]).filter(|entry| entry.depth == self.depth)
    }

    /// The innermost range that has this name.
    #[inline(always)]
    fn range(&self, name: &[u8]) -> Option<(&Entry, Option<u32>)> {
        let (stem, number) = split(name)?;
        let mut entry = &self.entries[self.index(stem, Kind::Range)?];
        while number >= entry.count {
            entry = self.entries.get(entry.hidden as usize)?;
        }
        Some((entry, Some(number)))
    }

    /// The range of the innermost scope that has this name, and the number in the name.
    #[inline(always)]
    pub fn member_here(&self, name: &[u8]) -> Option<(Meaning, u32)> {
        let (entry, member) = self.range(name)?;
        (entry.depth == self.depth).then_some((entry.meaning(), member?))
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Found> {
        let (entry, member) = match self.range(name) {
            Some(range) if range.0.depth == self.depth => range,
            range => match self.index(name, Kind::Single).map(|index| &self.entries[index]) {
                Some(single) if range.is_none_or(|range| range.0.depth < single.depth) => (single, None),
                _ => range?,
            },
        };
        Some(Found { meaning: entry.meaning(), member, is_here: entry.depth == self.depth })
    }

    /// What this single name means in the innermost scope.
    pub fn single_here(&mut self, name: &[u8]) -> Option<Meaning> {
        self.here(name, Kind::Single).map(|entry| entry.meaning())
    }

    /// Gives a single name a meaning in the innermost scope, instead of any that it has there.
    pub fn set(&mut self, name: &[u8], meaning: Meaning) {
        match self.here(name, Kind::Single) {
            Some(entry) => (entry.what, entry.id) = (meaning.what, meaning.id),
            None => self.push(name, Kind::Single, 0, meaning),
        }
    }

    /// Declares a variable, or a range of `count`. Says whether all its names were free in the innermost scope.
    pub fn declare(&mut self, name: &[u8], count: Option<u32>, meaning: Meaning) -> bool {
        if let Some(count) = count {
            let is_free = self.here(name, Kind::Range).is_none();
            match self.here(name, Kind::Range) {
                Some(entry) => entry.count = entry.count.max(count),
                None => self.push(name, Kind::Range, count, meaning),
            }
            return is_free && self.here(name, Kind::Stem).is_none_or(|stem| stem.count >= count);
        }
        if self.find(name).is_some_and(|found| found.is_here && found.meaning.what != What::Awaited) {
            return false;
        }
        self.set(name, meaning);
        // A range that comes later does not clash with `a01`.
        if let Some((stem, number)) = split(name).filter(|(stem, _)| !matches!(name[stem.len()..], [b'0', _, ..])) {
            match self.here(stem, Kind::Stem) {
                Some(entry) => entry.count = entry.count.min(number),
                None => self.push(stem, Kind::Stem, number, meaning),
            }
        }
        true
    }

    fn push(&mut self, name: &[u8], kind: Kind, count: u32, Meaning { what, id }: Meaning) {
        let Self { entries, letters, innermost, depth } = self;
        let (index, start) = (entries.len() as u32, letters.len() as u32);
        let key = |&index: &u32| (entries[index as usize].name(letters), entries[index as usize].kind);
        let rehash = |index: &u32| hash(key(index).0, key(index).1);
        let slot = innermost.entry(hash(name, kind), |index| key(index) == (name, kind), rehash).or_insert(NONE);
        let hidden = std::mem::replace(slot.into_mut(), index);
        letters.extend_from_slice(name);
        entries.push(Entry { start, end: letters.len() as u32, hidden, count, id, what, kind, depth: *depth });
    }
}
