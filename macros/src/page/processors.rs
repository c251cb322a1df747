//! Which processors pass a predicate.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident};
use syn::LitStr;

use super::{Record, TABLE};
use crate::predicate::Predicate;
use crate::processors::onward_name;

/// For each processor, whether it is a member.
pub type Set = Vec<bool>;

pub struct Processors {
    names: Vec<String>,
    /// By the name of each type in the module `features`.
    passing: BTreeMap<String, Set>,
}

impl Processors {
    pub fn new(names: impl Iterator<Item = String>, passing: impl Iterator<Item = (String, Set)>) -> Self {
        Self { names: names.collect(), passing: passing.collect() }
    }

    /// Each page reads the table anew, which is quickest from two strings.
    pub fn offer(&self) -> TokenStream {
        let digits = |set: &Set| set.iter().map(|&passes| if passes { '1' } else { '0' }).collect::<String>();
        let rows: Vec<_> = self.passing.iter().map(|(name, set)| format!("{name}={}", digits(set))).collect();
        let [keys, item] = [&self.names, &rows].map(|words| words.join(" ").into_token_stream());
        Record { name: format_ident!("{TABLE}"), needs: Vec::new(), keys, item }.offer(&syn::parse_quote!(pub))
    }

    pub(super) fn read(record: &Record) -> syn::Result<Self> {
        let [names, rows] = [&record.keys, &record.item].map(|text| syn::parse2::<LitStr>(text.clone()));
        let row = |(name, digits): (&str, &str)| (name.to_owned(), digits.bytes().map(|digit| digit == b'1').collect());
        let (names, rows) = (names?.value(), rows?.value());
        Ok(Self::new(
            names.split(' ').map(str::to_owned),
            rows.split(' ').filter_map(|one| one.split_once('=')).map(row),
        ))
    }

    pub fn passing(&self, predicate: &Predicate) -> Set {
        (0..self.names.len()).map(|processor| predicate.holds(&mut self.test(processor))).collect()
    }

    fn test(&self, processor: usize) -> impl FnMut(&syn::Ident, bool) -> bool {
        move |name, onward| {
            let later = onward.then(|| self.passing.get(&onward_name(name).to_string())).flatten();
            later.or_else(|| self.passing.get(&name.to_string())).is_some_and(|set| set[processor])
        }
    }

    /// The members, with a run of neighbours as its ends.
    pub fn words(&self, set: &Set) -> String {
        let marked: Vec<_> = self.names.iter().zip(set).collect();
        let runs = marked.chunk_by(|a, b| a.1 == b.1).filter(|run| *run[0].1).map(|run| match run {
            [(first, _), _, .., (last, _)] => format!("{first} to {last}"),
            _ => run.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", "),
        });
        runs.collect::<Vec<_>>().join(", ")
    }
}
