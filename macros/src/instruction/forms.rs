//! The key `form`, which makes one instruction of a generic struct for each combination of types.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident, ItemStruct};

use super::keys::Keys;
use super::operands::Operand;
use crate::facts::item;
use crate::list::{Entry, List, keys};
use crate::predicate::Predicate;
use crate::template::{Declaration, split, substitute};

/// A struct with its type parameters filled in.
pub struct Instance {
    pub keys: Keys,
    pub operands: Vec<Operand>,
    types: Vec<Ident>,
    /// The fields that its form names in `with`.
    pub modifiers: Vec<Ident>,
}

impl Instance {
    /// `.f32.s32`.
    pub fn suffixes(&self) -> String {
        self.types.iter().map(|ty| format!(".{ty}")).collect()
    }

    pub fn rust_type(&self, name: &Ident) -> TokenStream {
        let types = self.types.iter().map(marker);
        quote!(#name<#(#types),*>)
    }
}

/// `bf16` is `types::Bf16`.
fn marker(ty: &Ident) -> TokenStream {
    item("types", &Ident::new(&capitalised(ty), ty.span()))
}

pub fn capitalised(name: &Ident) -> String {
    let word = |word: &str| {
        let mut word = word.to_owned();
        word.get_mut(..1).map(str::make_ascii_uppercase);
        word
    };
    name.to_string().split('_').map(word).collect()
}

/// Removes each `name(..)` from `keys`, and returns what stood in their brackets.
fn take(keys: &mut Vec<TokenStream>, name: &str) -> Vec<TokenStream> {
    let mut taken = Vec::new();
    keys.retain(|key| {
        let mut tokens = key.clone().into_iter();
        match (tokens.next(), tokens.next()) {
            (Some(TokenTree::Ident(word)), Some(TokenTree::Group(inside))) if word == name => {
                taken.push(inside.stream())
            }
            _ => return true,
        }
        false
    });
    taken
}

struct Form {
    combinations: Vec<Vec<Ident>>,
    modifiers: Vec<Entry<Ident, Predicate>>,
    keys: Vec<TokenStream>,
}

impl Form {
    fn new(written: TokenStream, item: &ItemStruct, operands: &[Operand]) -> syn::Result<Self> {
        let mut keys = split(written);
        let (lists, mut combinations) = (take(&mut keys, "types"), vec![Vec::new()]);
        for list in &lists {
            let types = syn::parse2::<List<Ident>>(list.clone())?.0;
            let longer = |start: Vec<Ident>| types.iter().map(move |ty| start.iter().chain([ty]).cloned().collect());
            combinations = combinations.into_iter().flat_map(longer).collect();
        }
        if lists.len() != item.generics.params.len() || combinations.is_empty() {
            return Err(Error::new(item.ident.span(), "each `form(..)` needs one `types(..)` for each type parameter"));
        }
        let mut modifiers = Vec::new();
        for list in take(&mut keys, "with") {
            modifiers.extend(syn::parse2::<List<Entry<Ident, _>>>(list)?.0);
        }
        let is_modifier = |name: &Ident| operands.iter().any(|operand| operand.name == *name && operand.defaulted);
        match modifiers.iter().find(|entry| !is_modifier(&entry.0)) {
            Some(Entry(name, _)) => {
                Err(Error::new(name.span(), "name a field of the struct that follows `#[modifiers]`"))
            }
            None => Ok(Self { combinations, modifiers, keys }),
        }
    }

    fn modifier(&self, name: &Ident) -> Option<&Entry<Ident, Predicate>> {
        self.modifiers.iter().find(|entry| entry.0 == *name)
    }
}

/// The instructions that a struct stands for: at least one.
pub fn instances(declaration: &Declaration, operands: &[Operand]) -> darling::Result<Vec<Instance>> {
    let mut shared = split(declaration.all_keys());
    let mut forms = take(&mut shared, "form");
    forms.resize(forms.len().max(1), TokenStream::new());
    let forms = forms.into_iter().map(|form| Form::new(form, &declaration.item, operands));
    let forms = forms.collect::<syn::Result<Vec<_>>>()?;
    let mut instances = Vec::new();
    for form in &forms {
        for types in &form.combinations {
            let parameters = declaration.item.generics.type_params().map(|parameter| parameter.ident.to_string());
            let bindings = parameters.zip(types.iter().map(marker)).collect();
            let mut operands = operands.to_vec();
            for operand in operands.iter_mut().filter(|_| !types.is_empty()) {
                operand.ty = syn::parse2(substitute(operand.ty.to_token_stream(), &bindings, false))?;
                if forms.iter().any(|other| other.modifier(&operand.name).is_some()) {
                    let nowhere = Some(Predicate::Any(Vec::new()));
                    operand.only = form.modifier(&operand.name).map_or(nowhere, |entry| entry.1.clone());
                }
            }
            let (own, modifiers) = (&form.keys, form.modifiers.iter().map(|entry| entry.0.clone()).collect());
            let mut keys: Keys = keys(quote!(#(#shared,)* #(#own,)*))?;
            for semantics in keys.semantics.iter_mut().filter(|_| !types.is_empty()) {
                semantics.0 = syn::parse2(substitute(semantics.0.to_token_stream(), &bindings, false))?;
            }
            instances.push(Instance { keys, operands, types: types.clone(), modifiers });
        }
    }
    Ok(instances)
}

/// What keeps a generic struct to its forms: a bound for its constructor, and the items that go with it.
pub fn gates(
    item: &ItemStruct,
    mnemonic: &str,
    operands: &[Operand],
    instances: &[Instance],
) -> (TokenStream, TokenStream) {
    if item.generics.params.is_empty() {
        return Default::default();
    }
    let (name, (generics, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let gate = |gate: &Ident, passing: Vec<&Instance>, message: String, advice: &str| {
        let suffixes: Vec<_> = passing.iter().map(|instance| instance.suffixes()).collect();
        let note = format!("{advice}: {}", suffixes.join(", "));
        let types = passing.iter().map(|instance| instance.rust_type(name));
        quote! {
            #[diagnostic::on_unimplemented(message = #message, label = "no such form is declared", note = #note)]
            pub trait #gate {}
            #(#[diagnostic::do_not_recommend] impl #gate for #types {})*
        }
    };
    let declared = format_ident!("{name}Form");
    let message = format!("`{{Self}}` is no form of `{mnemonic}`");
    let mut items = gate(&declared, instances.iter().collect(), message, "use one of its types");
    for Operand { name: field, ty, .. } in operands {
        let having: Vec<_> = instances.iter().filter(|instance| instance.modifiers.contains(field)).collect();
        if having.is_empty() {
            continue;
        }
        let (has, setter) = (format_ident!("{name}With{}", capitalised(field)), format_ident!("with_{field}"));
        let message = format!("`{field}` does not exist for `{{Self}}`");
        items.extend(gate(
            &has,
            having,
            message,
            &format!("drop `{setter}`, or use a type for which `{mnemonic}` has it"),
        ));
        items.extend(quote! {
            impl #generics #name #arguments {
                /// The value of this modifier.
                pub fn #field(&self) -> #ty {
                    self.#field
                }

                /// Sets this modifier, which only some types have.
                pub fn #setter(self, value: impl ::core::convert::Into<#ty>) -> Self where Self: #has {
                    Self { #field: value.into(), ..self }
                }
            }
        });
    }
    (quote!(where Self: #declared), items)
}

/// A text-only instruction has many modifiers, so each gets a setter. Those that some form lacks have theirs already.
pub fn setters(item: &ItemStruct, operands: &[Operand], instances: &[Instance]) -> TokenStream {
    if instances[0].keys.has_opcode() {
        return TokenStream::new();
    }
    let is_gated = |field: &Ident| instances.iter().any(|instance| instance.modifiers.contains(field));
    let setters = operands.iter().filter(|operand| operand.defaulted && !is_gated(&operand.name)).map(|operand| {
        let (Operand { name: field, ty, .. }, setter) = (operand, format_ident!("with_{}", operand.name));
        quote! {
            /// Sets this field.
            #[inline]
            pub fn #setter(self, value: impl ::core::convert::Into<#ty>) -> Self {
                Self { #field: value.into(), ..self }
            }
        }
    });
    let (name, (generics, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    quote!(#[allow(dead_code, clippy::needless_update)] impl #generics #name #arguments { #(#setters)* })
}
