//! Which sections stay, and which definition each name has.

use std::collections::hash_map::Entry;

use opsmith_codegen::object::{Binding, Place, SectionFlags, SectionId, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Input;
use crate::object::spelling::shown;
use crate::object::{ObjectError, fault};

/// A name that the objects share.
pub(super) struct Global<'i> {
    /// The object that defines it, or else the first that names it.
    pub input: usize,
    /// Its place is in that object.
    pub symbol: Symbol<'i>,
}

pub(super) struct Resolution<'i> {
    /// In the order in which they first occur.
    pub globals: Vec<Global<'i>>,
    pub by_name: FxHashMap<&'i str, usize>,
    dropped: FxHashSet<(usize, SectionId)>,
}

/// Of two symbols with one name, the stronger holds.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakUse,
    Use,
    Weak,
    Common,
    Definition,
}

fn strength(symbol: &Symbol<'_>) -> Strength {
    match (symbol.place, symbol.binding) {
        (Place::Undefined, Binding::Weak) => Strength::WeakUse,
        (Place::Undefined, _) => Strength::Use,
        (_, Binding::Weak) => Strength::Weak,
        (Place::Common { .. } | Place::Shared { .. }, _) => Strength::Common,
        _ => Strength::Definition,
    }
}

impl<'i> Resolution<'i> {
    pub fn new(inputs: &[Input<'i>]) -> Result<Self, Vec<ObjectError>> {
        let mut this = Self { globals: Vec::new(), by_name: FxHashMap::default(), dropped: dropped_sections(inputs) };
        let mut faults = Vec::new();
        for (input, &(name, file)) in inputs.iter().enumerate() {
            for symbol in file.object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local) {
                let mut own = Global { input, symbol: Symbol { name: (*symbol.name).into(), ..*symbol } };
                if matches!(symbol.place, Place::Section(section, _) if !this.keeps(input, section)) {
                    (own.symbol.place, own.symbol.size) = (Place::Undefined, 0);
                }
                match this.by_name.entry(&symbol.name) {
                    Entry::Vacant(entry) => {
                        entry.insert(this.globals.len());
                        this.globals.push(own);
                    }
                    Entry::Occupied(entry) => {
                        let known = &mut this.globals[*entry.get()];
                        if !known.join(own) {
                            let (symbol, other) = (shown(&symbol.name), inputs[known.input].0);
                            faults.push(fault!("duplicate symbol `{symbol}`: both {other} and {name} define it"));
                        }
                    }
                }
            }
        }
        if faults.is_empty() { Ok(this) } else { Err(faults) }
    }

    pub fn keeps(&self, input: usize, section: SectionId) -> bool {
        !self.dropped.contains(&(input, section))
    }
}

impl Global<'_> {
    /// Takes in another symbol of the same name. Returns whether the two can both stand.
    fn join(&mut self, other: Self) -> bool {
        let (own, new) = (&mut self.symbol, &other.symbol);
        let visibility = own.visibility.max(new.visibility);
        match (own.place, new.place) {
            (Place::Absolute(own), Place::Absolute(new)) if own == new => {}
            _ if strength(own) == Strength::Definition && strength(new) == Strength::Definition => return false,
            (Place::Common { align }, Place::Common { align: new_align }) => {
                (own.place, own.size) = (Place::Common { align: align.max(new_align) }, own.size.max(new.size));
            }
            _ if strength(new) > strength(own) => *self = other,
            _ => {}
        }
        self.symbol.visibility = visibility;
        true
    }
}

/// The sections that are meant for no code object, and the later copies of each group.
fn dropped_sections(inputs: &[Input<'_>]) -> FxHashSet<(usize, SectionId)> {
    let (mut dropped, mut signatures) = (FxHashSet::default(), FxHashSet::default());
    for (input, (_, file)) in inputs.iter().enumerate() {
        let object = &file.object;
        for group in object.groups.iter().filter(|group| group.comdat) {
            if !signatures.insert(object.name_of(&object[group.signature])) {
                dropped.extend(group.sections.iter().map(|&section| (input, section)));
            }
        }
        for (id, section) in object.sections() {
            let lost_its_owner = section.link.is_some_and(|owner| dropped.contains(&(input, owner)));
            if lost_its_owner || section.flags.contains(SectionFlags::EXCLUDE) || section.name == ".note.GNU-stack" {
                dropped.insert((input, id));
            }
        }
    }
    dropped
}
