//! Turns a program into an object, once the source has ended.

use opsmith_core::Term;
use rustc_hash::FxHashMap;

use super::Program;
use super::fixups::{Anchor, Pending, Slot};
use super::late::Node;
use super::symbols::{Definition, Id, Location, TEMPORARY};
use crate::object::{Binding, Group, Object, Place, Relocation, Section, Symbol, SymbolId, SymbolKind};

impl Program {
    /// Ends the source. Returns better hints if a size was guessed wrongly, and the first such size's place.
    pub(super) fn end_source(&mut self) -> Option<(Vec<i64>, super::Origin)> {
        self.name_sections();
        self.expressions.is_complete = true;
        let (mut hints, mut wrong) = (Vec::new(), None);
        for (term, guess, origin) in std::mem::take(&mut self.guesses) {
            let size = self.number(term, origin).unwrap_or(guess);
            wrong = wrong.or((size != guess).then_some(origin));
            hints.push(size);
        }
        wrong.map(|origin| (hints, origin))
    }

    /// A section's name stands for its start, unless the source gives it another meaning.
    fn name_sections(&mut self) {
        for (section, Section { name, .. }) in self.sections.object.sections() {
            if let Some(symbol) = self.symbols.find(name).map(|id| &mut self.symbols[id])
                && (symbol.definition, symbol.attributes.binding) == (Definition::Undefined, None)
            {
                (symbol.definition, symbol.is_listed) = (Definition::Label(Location { section, offset: 0 }), false);
            }
        }
    }

    /// Takes the object out. It is of use only if there is no fault afterwards.
    pub(super) fn take_object(&mut self, relocates: bool) -> Object<'static> {
        self.write_dwarf();
        let mut pending = Vec::new();
        for fixup in std::mem::take(&mut self.fixups) {
            match self.resolve(&fixup, relocates || matches!(fixup.slot, Slot::Data(_))) {
                Ok(relocation) => pending.extend(relocation),
                Err(why) => self.report(fixup.origin, why),
            }
        }
        for (id, term, origin) in std::mem::take(&mut self.sizes) {
            self.symbols[id].attributes.size = self.number(term, origin).map(|size| size as u64);
        }
        let numbers = self.list_symbols(&pending);
        self.add_relocations(&pending, &numbers);
        self.add_groups(&numbers);
        for (section, id) in std::mem::take(&mut self.sections.links) {
            if let Definition::Label(location) = self.symbols[id].definition {
                self.sections.object[section].link = Some(location.section);
            }
        }
        std::mem::take(&mut self.sections.object)
    }

    /// Puts the symbols into the object, and returns the number that each has there.
    fn list_symbols(&mut self, pending: &[Pending]) -> Vec<Option<SymbolId>> {
        let mut is_wanted: Vec<_> = self.symbols.ids().map(|id| self.is_named_in_object(id)).collect();
        for relocation in pending {
            if let Anchor::Symbol(id) = relocation.anchor {
                is_wanted[id.0 as usize] = true;
            }
        }
        for name in std::mem::take(&mut self.file_names) {
            let file =
                Symbol { name: name.into(), place: Place::Absolute(0), kind: SymbolKind::File, ..Symbol::default() };
            self.sections.object.add_symbol(file);
        }
        let places: Vec<_> = self.symbols.ids().map(|id| self.place(id, &mut is_wanted)).collect();
        let numbers = self.symbols.ids().zip(places).map(|(id, place)| {
            let (place, attributes) = (place.filter(|_| is_wanted[id.0 as usize])?, self.symbols[id].attributes);
            Some(self.sections.object.add_symbol(Symbol {
                name: self.symbols.name(id).to_owned().into(),
                place,
                size: attributes.size.unwrap_or(0),
                kind: attributes.kind,
                binding: self.symbols.binding(id),
                visibility: attributes.visibility,
            }))
        });
        numbers.collect()
    }

    fn is_named_in_object(&self, id: Id) -> bool {
        let is_exported = self.symbols[id].attributes.binding.is_some_and(|binding| binding != Binding::Local);
        self.symbols[id].is_listed && (is_exported || !self.symbols.name(id).starts_with(TEMPORARY))
    }

    /// Where a symbol is, unless an object cannot say that.
    fn place(&mut self, id: Id, is_wanted: &mut [bool]) -> Option<Place> {
        let alias = match self.symbols[id].definition {
            Definition::Undefined => return Some(Place::Undefined),
            Definition::Number(number) => return Some(Place::Absolute(number as u64)),
            Definition::Counter(bank) => return Some(Place::Absolute(self.symbols.registers.get(bank) as u64)),
            Definition::Label(location) => return Some(Place::Section(location.section, location.offset)),
            Definition::Reserved(place) => return Some(place),
            Definition::Alias(alias) if is_wanted[id.0 as usize] => self.symbols.aliases[alias as usize],
            Definition::Alias(_) => return None,
        };
        let own = self.expressions.add(Node::Symbol(id, None));
        let value = self.expressions.evaluate(own, &self.symbols, &self.target);
        let value = value.and_then(|_| self.expressions.evaluate(Term::Late(alias.late), &self.symbols, &self.target));
        let value = value.map_err(|why| self.report(alias.origin, why.message(&self.symbols))).ok()?;
        let base = value.plus.and_then(|base| base.symbol);
        match (value.as_number(), value.as_location()) {
            (Some(number), _) => Some(Place::Absolute(number as u64)),
            (_, Some(location)) => {
                if let Some(inherited) = base.map(|base| self.symbols[base].attributes) {
                    let own = &mut self.symbols[id].attributes;
                    own.size = own.size.or(inherited.size);
                    own.kind = if own.kind == SymbolKind::None { inherited.kind } else { own.kind };
                }
                Some(Place::Section(location.section, location.offset))
            }
            // Another name for what another object defines only brings that symbol in.
            _ => {
                base.into_iter().for_each(|base| is_wanted[base.0 as usize] = true);
                None
            }
        }
    }

    fn add_relocations(&mut self, pending: &[Pending], numbers: &[Option<SymbolId>]) {
        let object = &mut self.sections.object;
        let mut of_sections = vec![None; object.sections.len()];
        for &Pending { location, kind, anchor, addend } in pending {
            let symbol = match anchor {
                Anchor::Zero => None,
                Anchor::Symbol(id) => numbers[id.0 as usize],
                Anchor::Section(section) => Some(
                    *of_sections[section.0 as usize]
                        .get_or_insert_with(|| object.add_symbol(Symbol::of_section(section))),
                ),
            };
            object[location.section].relocations.push(Relocation { offset: location.offset, kind, symbol, addend });
        }
    }

    fn add_groups(&mut self, numbers: &[Option<SymbolId>]) {
        let object = &mut self.sections.object;
        let members = self.sections.by_key.iter().filter_map(|(key, &section)| Some((section, key.group.as_ref()?)));
        let mut members: Vec<_> = members.collect();
        members.sort_unstable();
        let mut groups = FxHashMap::default();
        for (section, (name, comdat)) in members {
            let group = *groups.entry(name).or_insert_with(|| {
                let known = self.symbols.find(name).and_then(|id| numbers[id.0 as usize]);
                let place = Place::Section(section, 0);
                let signature = known.unwrap_or_else(|| {
                    object.add_symbol(Symbol { name: name.clone().into(), place, ..Symbol::default() })
                });
                object.groups.push(Group { signature, comdat: *comdat, sections: Vec::new() });
                object.groups.len() - 1
            });
            object.groups[group].sections.push(section);
        }
    }
}
