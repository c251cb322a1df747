//! Works out which processor has which feature.

use std::collections::HashMap;

use bitvec::BitArr;
use syn::Ident;

use super::table::{Processor, Table, Terms};
use crate::predicate::Predicate;

pub const MAX_FEATURES: usize = 192;
pub type Features = BitArr!(for MAX_FEATURES, in u64);

/// The features that lists of terms have switched on, and those that they have switched off.
#[derive(Clone, Copy, Default)]
struct Stated {
    on: Features,
    off: Features,
}

pub struct Resolved<'a> {
    table: &'a Table,
    /// The bit of each feature, and after them of each generation.
    bits: HashMap<&'a Ident, usize>,
    pub processors: Vec<(&'a Processor, Features)>,
    /// Every distinct set of features that a processor can have through its choices alone.
    pub configurations: Vec<Features>,
    /// Names that are not declared. Left to rustc, they get its suggestions.
    pub unknown: Vec<Ident>,
}

impl<'a> Resolved<'a> {
    pub fn new(table: &'a Table) -> Self {
        let names = table.features.iter().map(|one| &one.name).chain(table.generations.iter().map(|one| &one.name));
        let bits = names.zip(0..).collect();
        let mut resolved =
            Self { table, bits, processors: Vec::new(), configurations: Vec::new(), unknown: Vec::new() };
        let mut bases = HashMap::new();
        for generation in &table.generations {
            let shared = resolved.apply(Stated::default(), &generation.terms, &bases);
            bases.insert(&generation.name, shared);
            for processor in &generation.processors {
                let stated = resolved.apply(shared, &processor.terms, &bases);
                bases.insert(&processor.name, stated);
                resolved.add(processor, &generation.name, stated);
            }
        }
        resolved
    }

    fn apply(&mut self, mut stated: Stated, terms: &Terms, bases: &HashMap<&Ident, Stated>) -> Stated {
        for (name, on) in &terms.0 {
            if let Some(base) = bases.get(name) {
                stated = Stated { on: stated.on & !base.off | base.on, off: stated.off & !base.on | base.off };
            } else if let Some(bit) = self.bit(name) {
                stated.on.set(bit, *on);
                stated.off.set(bit, !on);
            }
        }
        stated
    }

    fn add(&mut self, processor: &'a Processor, generation: &Ident, stated: Stated) {
        let mut features = stated.on;
        features.set(self.bits[generation], true);
        for (bit, feature) in self.table.features.iter().enumerate() {
            if feature.default.as_ref().is_some_and(|default| self.holds(default, features)) && !stated.off[bit] {
                features.set(bit, true);
            }
        }
        self.processors.push((processor, features));

        let mut configurations = vec![features];
        for choice in &self.table.choices {
            let all: Vec<_> = choice.iter().filter_map(|alternative| self.bit(&alternative.0)).collect();
            let allowed: Vec<_> = choice.iter().zip(&all).filter(|(one, _)| self.holds(&one.1, features)).collect();
            let choose = |mut features: Features, chosen: usize| {
                all.iter().for_each(|&bit| features.set(bit, bit == chosen));
                features
            };
            let chosen = allowed.iter().flat_map(|(_, bit)| configurations.iter().map(|&other| choose(other, **bit)));
            configurations = chosen.chain([features]).collect();
        }
        for configuration in configurations {
            if !self.configurations.contains(&configuration) {
                self.configurations.push(configuration);
            }
        }
    }

    pub fn bit(&mut self, name: &Ident) -> Option<usize> {
        let bit = self.bits.get(name).copied();
        if bit.is_none() && !self.unknown.contains(name) {
            self.unknown.push(name.clone());
        }
        bit
    }

    /// The bits of which one is set where `bit..` holds.
    pub fn onward(&self, bit: usize) -> Features {
        let mut set = Features::ZERO;
        set[bit..if bit < self.table.features.len() { bit + 1 } else { self.bits.len() }].fill(true);
        set
    }

    fn holds(&mut self, predicate: &Predicate, features: Features) -> bool {
        predicate.holds(&mut |name, onward| {
            self.bit(name).is_some_and(|bit| if onward { (self.onward(bit) & features).any() } else { features[bit] })
        })
    }
}
