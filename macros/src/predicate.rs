//! The predicate language: features, ranges of generations, `all`, `any` and `not`.

use std::fmt;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Token, parenthesized, token};

use crate::list::List;

#[derive(Clone)]
pub enum Predicate {
    Name(Ident),
    /// This generation or a later one.
    Onward(Ident),
    /// `operand(name)`, which only an implicit register may depend on.
    Operand(Ident),
    /// `register(name)`, likewise.
    Register(Ident),
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

impl Predicate {
    pub fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    fn terms(&self) -> &[Self] {
        match self {
            Self::Not(inner) => std::slice::from_ref(inner),
            Self::All(terms) | Self::Any(terms) => terms,
            _ => &[],
        }
    }

    /// Where its last name was written.
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::Name(name) | Self::Onward(name) | Self::Operand(name) | Self::Register(name) => Some(name.span()),
            _ => self.terms().iter().rev().find_map(Self::span),
        }
    }

    /// The operands that it depends on.
    pub fn operands(&self) -> Vec<&Ident> {
        match self {
            Self::Operand(name) | Self::Register(name) => vec![name],
            _ => self.terms().iter().flat_map(Self::operands).collect(),
        }
    }

    fn reads_operand(&self) -> bool {
        !self.operands().is_empty()
    }

    /// Whether it holds. `has` is asked for each name, and whether later generations count too.
    pub fn holds(&self, has: &mut impl FnMut(&Ident, bool) -> bool) -> bool {
        match self {
            Self::Name(name) | Self::Operand(name) | Self::Register(name) => has(name, false),
            Self::Onward(name) => has(name, true),
            Self::Not(inner) => !inner.holds(has),
            Self::All(terms) => terms.iter().all(|term| term.holds(has)),
            Self::Any(terms) => terms.iter().any(|term| term.holds(has)),
        }
    }

    /// The predicate as a `&'static Predicate`.
    pub fn value(&self) -> TokenStream {
        quote!(<#self as __opsmith::Condition>::PREDICATE)
    }

    /// The predicate as a `When`.
    pub fn when(&self) -> TokenStream {
        let terms = self.terms().iter().map(Self::when);
        match self {
            Self::Operand(name) => {
                let name = name.to_string();
                quote!(__opsmith::When::Operand(__opsmith::Name::new(#name)))
            }
            Self::Register(name) => {
                let name = name.to_string();
                quote!(__opsmith::When::Register(__opsmith::Name::new(#name)))
            }
            Self::Not(_) if self.reads_operand() => quote!(__opsmith::When::Not(&#(#terms)*)),
            Self::All(_) if self.reads_operand() => quote!(__opsmith::When::All(&[#(#terms),*])),
            Self::Any(_) if self.reads_operand() => quote!(__opsmith::When::Any(&[#(#terms),*])),
            _ => {
                let value = self.value();
                quote!(__opsmith::When::On(#value))
            }
        }
    }

    /// The rest of a range, after its first generation if it has one.
    fn range(first: Option<Ident>, input: ParseStream<'_>) -> syn::Result<Self> {
        let end = if input.parse::<Option<Token![..=]>>()?.is_some() {
            let last: Ident = input.parse()?;
            Some(Self::Any(vec![Self::Onward(last.clone()).not(), Self::Name(last)]))
        } else {
            input.parse::<Token![..]>()?;
            input.parse::<Option<Ident>>()?.map(|end| Self::Onward(end).not())
        };
        Ok(Self::All(first.map(Self::Onward).into_iter().chain(end).collect()))
    }
}

impl Parse for Predicate {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(Token![..]) {
            return Self::range(None, input);
        }
        let name: Ident = input.parse()?;
        if input.peek(Token![..]) {
            return Self::range(Some(name), input);
        }
        if !input.peek(token::Paren) {
            return Ok(Self::Name(name));
        }
        let inside;
        parenthesized!(inside in input);
        match name.to_string().as_str() {
            "all" => Ok(Self::All(inside.parse::<List<_>>()?.0)),
            "any" => Ok(Self::Any(inside.parse::<List<_>>()?.0)),
            "not" => Ok(inside.parse::<Self>()?.not()),
            "operand" => Ok(Self::Operand(inside.parse()?)),
            "register" => Ok(Self::Register(inside.parse()?)),
            _ => Err(syn::Error::new(name.span(), "predicates combine with `all(..)`, `any(..)` and `not(..)`")),
        }
    }
}

/// Joins types with a binary type constructor, in a balanced tree so that a long list stays shallow.
pub fn join(connective: &TokenStream, types: &[TokenStream]) -> Option<TokenStream> {
    match types {
        [] => None,
        [only] => Some(only.clone()),
        _ => {
            let (left, right) = types.split_at(types.len() / 2);
            let (left, right) = (join(connective, left), join(connective, right));
            Some(quote!(__opsmith::#connective<#left, #right>))
        }
    }
}

/// The predicate as a type.
impl ToTokens for Predicate {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let terms: Vec<_> = self.terms().iter().map(ToTokens::to_token_stream).collect();
        tokens.extend(match self {
            Self::Name(name) => quote_spanned!(name.span()=> features::#name),
            Self::Onward(name) => quote_spanned!(name.span()=> <features::#name as __opsmith::Feature>::Onward),
            Self::Operand(name) | Self::Register(name) => {
                quote_spanned!(name.span()=> compile_error!("only an implicit register can depend on an operand"))
            }
            Self::Not(_) => quote!(__opsmith::Not<#(#terms)*>),
            Self::All(_) => join(&quote!(All), &terms).unwrap_or(quote!(__opsmith::Always)),
            Self::Any(_) => join(&quote!(Any), &terms).unwrap_or(quote!(__opsmith::Not<__opsmith::Always>)),
        });
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms().iter().map(Self::to_string).filter(|term| term != "all()").collect::<Vec<_>>();
        match self {
            Self::Name(name) => write!(f, "{name}"),
            Self::Onward(name) => write!(f, "{name}.."),
            Self::Operand(name) => write!(f, "operand({name})"),
            Self::Register(name) => write!(f, "register({name})"),
            Self::Not(inner) => match &**inner {
                Self::Onward(name) => write!(f, "..{name}"),
                _ => write!(f, "not({inner})"),
            },
            _ if terms.len() == 1 => f.write_str(&terms[0]),
            Self::All(_) => write!(f, "all({})", terms.join(", ")),
            Self::Any(_) => write!(f, "any({})", terms.join(", ")),
        }
    }
}
