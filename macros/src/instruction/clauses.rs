//! The value of the key `require`. The core's module `dotted` has the syntax.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, Result, Token, parenthesized, token};

use super::operands::{Operand, index_of};
use crate::facts::item;
use crate::list::List;
use crate::predicate::Predicate;

/// The core's `dotted::Test`, before it is a constant.
#[derive(Clone)]
pub enum Test {
    Word(Option<u8>, String),
    Given(u8),
    Within(u8, i64, i64),
    Has(u8, Ident),
    On(Span, Predicate),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl ToTokens for Test {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Word(field, word) => {
                let field = super::keys::optional(field.map(|field| quote!(#field)));
                quote!(__Test::Word(#field, #word))
            }
            Self::Given(field) => quote!(__Test::Given(#field)),
            Self::Within(field, low, high) => quote!(__Test::Within(#field, #low, #high)),
            Self::Has(field, property) => {
                let property = item("rules", property);
                quote!(__Test::Has(#field, &#property))
            }
            Self::On(span, predicate) => {
                let predicate = predicate.value();
                quote_spanned!(*span=> __Test::On(#predicate))
            }
            Self::Not(inner) => quote!(__Test::Not(&#inner)),
            Self::All(terms) => quote!(__Test::All(&[#(#terms),*])),
            Self::Any(terms) => quote!(__Test::Any(&[#(#terms),*])),
        });
    }
}

/// The clauses as a `&[Clause]`.
pub fn expand(written: TokenStream, operands: &[Operand]) -> Result<TokenStream> {
    let (when, then): (Vec<_>, Vec<_>) = read(written, operands)?.into_iter().unzip();
    Ok(quote!({
        use __opsmith::dotted::{Clause as __Clause, Test as __Test};
        &[#(__Clause { when: #when, then: #then }),*]
    }))
}

/// For each clause: where it applies, and what it asks for.
pub fn read(written: TokenStream, operands: &[Operand]) -> Result<Vec<(Test, Test)>> {
    let reader = Reader { operands, field: None };
    let clauses = |input: ParseStream<'_>| {
        let mut pairs = Vec::new();
        while !input.is_empty() {
            let first = reader.any(input)?;
            let both_ways = input.parse::<Option<Token![<]>>()?.is_some();
            if both_ways || input.peek(Token![=>]) {
                input.parse::<Token![=>]>()?;
                let second = reader.any(input)?;
                pairs.extend(both_ways.then(|| (second.clone(), first.clone())));
                pairs.push((first, second));
            } else {
                pairs.push((Test::All(Vec::new()), first));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(pairs)
    };
    clauses.parse2(written)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    operands: &'a [Operand],
    /// The field in whose brackets the tests stand.
    field: Option<u8>,
}

impl Reader<'_> {
    fn any(self, input: ParseStream<'_>) -> Result<Test> {
        let mut terms = vec![self.all(input)?];
        while input.parse::<Option<Token![|]>>()?.is_some() {
            terms.push(self.all(input)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Test::Any(terms) })
    }

    fn all(self, input: ParseStream<'_>) -> Result<Test> {
        let mut terms = vec![self.term(input)?];
        while input.parse::<Option<Token![&]>>()?.is_some() {
            terms.push(self.term(input)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Test::All(terms) })
    }

    fn term(self, input: ParseStream<'_>) -> Result<Test> {
        if input.parse::<Option<Token![!]>>()?.is_some() {
            return Ok(Test::Not(Box::new(self.term(input)?)));
        } else if input.peek(token::Paren) {
            return self.bracketed(input);
        } else if input.parse::<Option<Token![.]>>()?.is_some() {
            let mut word = input.parse::<TokenTree>()?.to_string();
            while input.parse::<Option<Token![::]>>()?.is_some() {
                word = format!("{word}::{}", input.parse::<TokenTree>()?);
            }
            return Ok(Test::Word(self.field, word));
        }
        match self.field {
            Some(field) if input.peek(Ident) => Ok(Test::Has(field, input.parse()?)),
            Some(field) => {
                let low = number(input)?;
                let high = if input.parse::<Option<Token![..=]>>()?.is_some() { number(input)? } else { low };
                Ok(Test::Within(field, low, high))
            }
            None => self.named(input),
        }
    }

    fn named(self, input: ParseStream<'_>) -> Result<Test> {
        let name: Ident =
            input.parse().map_err(|_| input.error("expected a word with its dot, a field or `on(..)`"))?;
        if name == "on" {
            let inside;
            parenthesized!(inside in input);
            return Ok(Test::On(name.span(), Predicate::All(inside.parse::<List<_>>()?.0)));
        }
        let field = index_of(self.operands, &name)?;
        if input.peek(token::Paren) {
            Self { field: Some(field), ..self }.bracketed(input)
        } else {
            Ok(Test::Given(field))
        }
    }

    fn bracketed(self, input: ParseStream<'_>) -> Result<Test> {
        let inside;
        parenthesized!(inside in input);
        let test = self.any(&inside)?;
        if inside.is_empty() { Ok(test) } else { Err(Error::new(inside.span(), "expected `&`, `|` or `)`")) }
    }
}

fn number(input: ParseStream<'_>) -> Result<i64> {
    let sign = if input.parse::<Option<Token![-]>>()?.is_some() { -1 } else { 1 };
    Ok(sign * input.parse::<LitInt>()?.base10_parse::<i64>()?)
}
