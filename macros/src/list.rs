//! Adapters between darling's keys and syntax that syn parses.

use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Lit, Meta, Token};

/// Reads the keys of an attribute.
pub fn keys<T: FromMeta>(tokens: TokenStream) -> darling::Result<T> {
    T::from_list(&NestedMeta::parse_meta_list(tokens)?)
}

/// The index of the field with this name.
pub fn field_index<'a>(fields: impl Iterator<Item = &'a Ident> + Clone, name: &Ident) -> syn::Result<u8> {
    fields.clone().position(|field| field == name).map(|index| index as u8).ok_or_else(|| {
        let names: Vec<_> = fields.map(Ident::to_string).collect();
        syn::Error::new(name.span(), format!("this is no field of the struct; use one of: {}", names.join(", ")))
    })
}

/// `key(a, b, c)`.
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Parse> Parse for List<T> {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(Punctuated::<T, Token![,]>::parse_terminated(input)?.into_iter().collect()))
    }
}

impl<T: Parse> FromMeta for List<T> {
    fn from_meta(meta: &Meta) -> darling::Result<Self> {
        Ok(meta.require_list()?.parse_args()?)
    }
}

/// `key(anything)`.
pub struct Bracketed(pub TokenStream);

impl FromMeta for Bracketed {
    fn from_meta(meta: &Meta) -> darling::Result<Self> {
        Ok(Self(meta.require_list()?.tokens.clone()))
    }
}

/// `key = value`, where the value may also stand in a string.
pub struct Quotable<T>(pub T);

impl<T: Parse> FromMeta for Quotable<T> {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        Ok(Self(match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => text.parse()?,
            _ => syn::parse2(quote::quote!(#expr))?,
        }))
    }
}

/// `left` or `left = right`.
pub struct Entry<L, R>(pub L, pub Option<R>);

impl<L: Parse, R: Parse> Parse for Entry<L, R> {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let left = input.parse()?;
        Ok(Self(left, input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?))
    }
}

/// `left = right`.
pub struct Assignment<L, R>(pub L, pub R);

impl<L: Parse, R: Parse> Parse for Assignment<L, R> {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let left = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Self(left, input.parse()?))
    }
}
