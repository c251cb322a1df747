//! The code that makes a struct a typed view of an instruction. It is kept thin: there are thousands of structs.

use proc_macro2::TokenStream;
use quote::quote;

use super::operands::Operand;

/// The struct itself, and the traits that it does not derive on its own. One that is wrong has no `documentation`.
pub fn definition(item: &syn::ItemStruct, documentation: Option<&TokenStream>) -> TokenStream {
    let (name, attributes) = (&item.ident, &item.attrs);
    let Some(documentation) = documentation else { return quote!(#item) };
    let own_derives = item.attrs.iter().any(|attribute| attribute.path().is_ident("derive"));
    let (generics, arguments, _) = item.generics.split_for_impl();
    let exists = (!item.generics.params.is_empty()).then(|| quote!(where Self: __opsmith::Instruction));
    let derives = (!own_derives).then(|| {
        quote! {
            impl #generics ::core::marker::Copy for #name #arguments {}
            impl #generics ::core::clone::Clone for #name #arguments {
                #[inline]
                fn clone(&self) -> Self { *self }
            }
            impl #generics ::core::cmp::PartialEq for #name #arguments #exists {
                #[inline]
                fn eq(&self, other: &Self) -> bool { __opsmith::expansion::equal(self, other) }
            }
            impl #generics ::core::fmt::Debug for #name #arguments #exists {
                #[inline]
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    __opsmith::expansion::debug(self, f)
                }
            }
        }
    });
    let syn::ItemStruct { vis, struct_token, generics: parameters, fields, semi_token, .. } = item;
    quote! {
        #(#attributes)* #documentation #[allow(missing_docs)]
        #vis #struct_token #name #parameters #fields #semi_token
        #derives
    }
}

pub fn implementation(
    name: &TokenStream,
    operands: &[Operand],
    requires: &TokenStream,
    desc: &TokenStream,
) -> TokenStream {
    let names: Vec<_> = operands.iter().map(|operand| &operand.name).collect();
    let indices: Vec<_> = (0..operands.len()).collect();
    quote! {
        impl __opsmith::Instruction for #name {
            type Requires = #requires;
            const DESC: &'static __opsmith::Desc = #desc;

            #[inline]
            fn store(&self, _inst: &mut __opsmith::Inst) {
                #(__opsmith::OperandType::store(&self.#names, _inst, #indices);)*
            }

            #[inline]
            fn load(_view: __opsmith::View<'_>) -> Self {
                Self { #(#names: __opsmith::OperandType::load(_view, #indices)),* }
            }
        }
    }
}

/// `bound` is a `where` clause for `new`, and `aliases` an attribute.
pub fn constructor(
    item: &syn::ItemStruct,
    operands: &[Operand],
    bound: &TokenStream,
    aliases: &TokenStream,
) -> TokenStream {
    let (name, (generics, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let names = operands.iter().map(|operand| &operand.name);
    let given = || operands.iter().filter(|operand| !operand.defaulted && operand.tied_to.is_none());
    let (given_names, given_types): (Vec<_>, Vec<_>) = given().map(|operand| (&operand.name, &operand.ty)).unzip();
    let values = operands.iter().map(|operand| match (&operand.tied_to, &operand.name) {
        (Some(def), _) => quote!(__opsmith::expansion::tied(&#def)),
        (None, _) if operand.defaulted => quote!(__opsmith::OperandType::unset()),
        (None, name) => quote!(#name),
    });
    let tied_first = operands.iter().map(|operand| operand.tied_to.is_none());
    let mut fields: Vec<_> = tied_first.zip(names.zip(values).map(|(name, value)| quote!(#name: #value))).collect();
    // A tied operand copies its def, so it is set before the def is moved.
    fields.sort_by_key(|(later, _)| *later);
    let fields = fields.iter().map(|(_, field)| field);
    quote! {
        #[allow(dead_code, clippy::new_without_default, clippy::too_many_arguments, clippy::redundant_field_names)]
        impl #generics #name #arguments {
            /// The instruction with these operands, and its modifiers at their defaults.
            #aliases
            #[inline]
            pub fn new(#(#given_names: impl ::core::convert::Into<#given_types>),*) -> Self #bound {
                #(let #given_names = ::core::convert::Into::<#given_types>::into(#given_names);)*
                Self { #(#fields),* }
            }
        }
    }
}
