//! The value of the key `require`. The core's module `dotted` has the syntax.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, Result, Token, parenthesized, token};

use super::operands::{Operand, index_of};
use crate::facts::item;
use crate::list::List;
use crate::predicate::Predicate;

/// The clauses as a `&[Clause]`.
pub fn expand(written: TokenStream, operands: &[Operand]) -> Result<TokenStream> {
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
                pairs.push((quote!(__Test::All(&[])), first));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        let (when, then): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        Ok(quote!({
            use __opsmith::dotted::{Clause as __Clause, Test as __Test};
            &[#(__Clause { when: #when, then: #then }),*]
        }))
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
    fn any(self, input: ParseStream<'_>) -> Result<TokenStream> {
        let mut terms = vec![self.all(input)?];
        while input.parse::<Option<Token![|]>>()?.is_some() {
            terms.push(self.all(input)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { quote!(__Test::Any(&[#(#terms),*])) })
    }

    fn all(self, input: ParseStream<'_>) -> Result<TokenStream> {
        let mut terms = vec![self.term(input)?];
        while input.parse::<Option<Token![&]>>()?.is_some() {
            terms.push(self.term(input)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { quote!(__Test::All(&[#(#terms),*])) })
    }

    fn term(self, input: ParseStream<'_>) -> Result<TokenStream> {
        if input.parse::<Option<Token![!]>>()?.is_some() {
            let inner = self.term(input)?;
            return Ok(quote!(__Test::Not(&#inner)));
        } else if input.peek(token::Paren) {
            return self.bracketed(input);
        } else if input.parse::<Option<Token![.]>>()?.is_some() {
            let mut word = input.parse::<TokenTree>()?.to_string();
            while input.parse::<Option<Token![::]>>()?.is_some() {
                word = format!("{word}::{}", input.parse::<TokenTree>()?);
            }
            let field = super::keys::optional(self.field.map(|field| quote!(#field)));
            return Ok(quote!(__Test::Word(#field, #word)));
        }
        match self.field {
            Some(field) if input.peek(Ident) => {
                let property = item("rules", &input.parse()?);
                Ok(quote!(__Test::Has(#field, &#property)))
            }
            Some(field) => {
                let low = number(input)?;
                let high = if input.parse::<Option<Token![..=]>>()?.is_some() { number(input)? } else { low };
                Ok(quote!(__Test::Within(#field, #low, #high)))
            }
            None => self.named(input),
        }
    }

    fn named(self, input: ParseStream<'_>) -> Result<TokenStream> {
        let name: Ident =
            input.parse().map_err(|_| input.error("expected a word with its dot, a field or `on(..)`"))?;
        if name == "on" {
            let inside;
            parenthesized!(inside in input);
            let predicate = Predicate::All(inside.parse::<List<_>>()?.0).value();
            return Ok(quote_spanned!(name.span()=> __Test::On(#predicate)));
        }
        let field = index_of(self.operands, &name)?;
        if input.peek(token::Paren) {
            Self { field: Some(field), ..self }.bracketed(input)
        } else {
            Ok(quote!(__Test::Given(#field)))
        }
    }

    fn bracketed(self, input: ParseStream<'_>) -> Result<TokenStream> {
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
