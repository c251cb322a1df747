//! The syntax of `processors!`.

use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, LitInt, LitStr, Token, braced, parenthesized};

use crate::list::{Assignment, Entry, List};
use crate::predicate::Predicate;

mod keyword {
    syn::custom_keyword!(feature);
    syn::custom_keyword!(choice);
    syn::custom_keyword!(generation);
}

#[derive(Default)]
pub struct Table {
    pub features: Vec<Feature>,
    pub choices: Vec<Vec<Assignment<Ident, Predicate>>>,
    pub generations: Vec<Generation>,
}

pub struct Feature {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub listed: bool,
    pub default: Option<Predicate>,
}

pub struct Generation {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub terms: Terms,
    pub processors: Vec<Processor>,
}

pub struct Processor {
    pub name: Ident,
    /// The name was written in quotes, and keeps its underscores.
    pub verbatim: bool,
    pub id: LitInt,
    pub aliases: Vec<Ident>,
    pub terms: Terms,
}

/// `: base + feature - feature`, as each name and whether it is added.
pub struct Terms(pub Vec<(Ident, bool)>);

impl Parse for Terms {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut terms = Vec::new();
        let mut first = input.parse::<Option<Token![:]>>()?.is_some();
        loop {
            let removed = input.parse::<Option<Token![-]>>()?.is_some();
            if !(removed || first || input.parse::<Option<Token![+]>>()?.is_some()) {
                return Ok(Self(terms));
            }
            terms.push((input.parse()?, !removed));
            first = false;
        }
    }
}

impl Parse for Processor {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let quoted = input.parse::<Option<LitStr>>()?;
        let name = quoted.as_ref().map_or_else(|| input.parse(), LitStr::parse)?;
        let inside;
        parenthesized!(inside in input);
        let id = inside.parse()?;
        inside.parse::<Option<Token![,]>>()?;
        Ok(Self { name, verbatim: quoted.is_some(), id, aliases: inside.parse::<List<_>>()?.0, terms: input.parse()? })
    }
}

impl Parse for Table {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut table = Self::default();
        while !input.is_empty() {
            let docs = input.call(Attribute::parse_outer)?;
            let listed = input.parse::<Option<Token![pub]>>()?.is_some();
            let inside;
            if input.parse::<Option<keyword::feature>>()?.is_some() {
                let Entry(name, default) = input.parse()?;
                input.parse::<Token![;]>()?;
                table.features.push(Feature { docs, name, listed, default });
            } else if input.parse::<Option<keyword::choice>>()?.is_some() {
                braced!(inside in input);
                table.choices.push(inside.parse::<List<_>>()?.0);
            } else {
                let expected = input.error("expected `feature`, `choice` or `generation`");
                input.parse::<keyword::generation>().map_err(|_| expected)?;
                let (name, terms) = (input.parse()?, input.parse()?);
                braced!(inside in input);
                table.generations.push(Generation { docs, name, terms, processors: inside.parse::<List<_>>()?.0 });
            }
        }
        Ok(table)
    }
}
