//! The key `semantics`: an expression in the fields, or a closure that names further inputs.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat, Type};

use super::forms::capitalised;
use super::operands::Operand;
use crate::facts::item;

/// A call of the instruction set's `semantics::describe!`, with a typed parameter for each input.
///
/// That macro imports the vocabulary, so `alias` must give each field's type a name that nothing can shadow.
pub fn expand(written: &Expr, operands: &[Operand], mut alias: impl FnMut(&Type) -> Ident) -> syn::Result<TokenStream> {
    let (mut parameters, body) = match written {
        Expr::Closure(closure) => (closure.inputs.iter().map(parameter).collect::<Result<_, _>>()?, &*closure.body),
        _ => (Vec::new(), written),
    };
    let field = |name: &Ident| operands.iter().find(|operand| operand.name == *name);
    for name in variables(body.to_token_stream()) {
        if field(&name).is_some() && parameters.iter().all(|(listed, _)| *listed != name) {
            parameters.push((name, None));
        }
    }
    let typed = parameters.iter().map(|(name, ty)| match (field(name), ty) {
        (Some(_), Some(ty)) => quote!(#name: #ty),
        (Some(operand), None) => {
            let ty = alias(&operand.ty);
            quote!(#name: #ty)
        }
        (None, ty) => {
            let (input, ty) = (item("inputs", &Ident::new(&capitalised(name), name.span())), ty.iter());
            quote!(#name: #input #(<#ty>)*)
        }
    });
    Ok(quote!(semantics::describe!(| #(#typed),* | #body)))
}

fn parameter(pattern: &Pat) -> syn::Result<(Ident, Option<&Type>)> {
    match pattern {
        Pat::Ident(plain) => Ok((plain.ident.clone(), None)),
        Pat::Type(typed) => Ok((parameter(&typed.pat)?.0, Some(&typed.ty))),
        other => Err(syn::Error::new(other.span(), "name a field, or a member of the module `inputs` in lower case")),
    }
}

/// Each name that is no method or part of a path.
fn variables(tokens: TokenStream) -> Vec<Ident> {
    let (mut found, mut operator) = (Vec::new(), String::new());
    for token in tokens {
        match token {
            TokenTree::Punct(punct) => {
                operator.push(punct.as_char());
                continue;
            }
            TokenTree::Ident(name) if operator != "." && operator != "::" => found.push(name),
            TokenTree::Group(group) => found.extend(variables(group.stream())),
            _ => {}
        }
        operator.clear();
    }
    found
}
