//! The fields of an instruction struct.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Meta};

use super::keys::optional;
use crate::facts::set;
use crate::list::{Assignment, List, field_index};
use crate::predicate::Predicate;

#[derive(Clone)]
pub struct Operand {
    pub name: Ident,
    pub ty: syn::Type,
    role: TokenStream,
    purposes: Vec<Ident>,
    pub only: Option<Predicate>,
    /// The constructor gives it its default value.
    pub defaulted: bool,
    pub tied_to: Option<Ident>,
    /// The type that it had on older processors, and which those are.
    pub formerly: Option<(syn::Type, Predicate)>,
}

impl Operand {
    pub fn is_source(&self) -> bool {
        self.role.to_string() == "Use" && !self.defaulted
    }

    /// The operand as an `OperandDesc`.
    pub fn desc(&self) -> TokenStream {
        let Self { ty, role, .. } = self;
        let (name, only) = (self.name.to_string(), optional(self.only.as_ref().map(Predicate::value)));
        let kind = quote_spanned!(ty.span()=> <#ty as __opsmith::OperandType>::KIND);
        let purposes = set(&quote!(Purposes), "purposes", self.purposes.iter());
        quote!(__opsmith::OperandDesc::new(#name, #kind, __opsmith::Role::#role, #purposes, #only))
    }
}

/// The index of the field with this name.
pub fn index_of(operands: &[Operand], name: &Ident) -> syn::Result<u8> {
    field_index(operands.iter().map(|operand| &operand.name), name)
}

/// Reads the fields, and takes the markers off them whether or not they are right.
pub fn take(fields: &mut syn::Fields) -> syn::Result<Vec<Operand>> {
    let is_marker = |attribute: &mut syn::Attribute| {
        ["def", "tied", "purpose", "only", "formerly", "modifiers"]
            .iter()
            .any(|marker| attribute.path().is_ident(marker))
    };
    let markers: Vec<Vec<_>> = fields.iter_mut().map(|field| field.attrs.extract_if(.., is_marker).collect()).collect();
    let is_def = |markers: &[syn::Attribute]| markers.iter().any(|marker| marker.path().is_ident("def"));
    let mut defaulted = false;
    let mut operands = Vec::new();
    for (field, own) in fields.iter().zip(&markers) {
        let name = field.ident.clone().ok_or_else(|| syn::Error::new(field.span(), "an operand needs a name"))?;
        let (mut role, mut only, mut tied_to, mut formerly) = (quote!(Use), None, None, None);
        let mut purposes = Vec::new();
        for marker in own {
            match &marker.meta {
                Meta::Path(path) if path.is_ident("def") => role = quote!(Def),
                Meta::Path(path) if path.is_ident("modifiers") => defaulted = true,
                Meta::List(list) if list.path.is_ident("only") => only = Some(list.parse_args()?),
                Meta::List(list) if list.path.is_ident("purpose") => purposes.extend(list.parse_args::<List<_>>()?.0),
                Meta::List(list) if list.path.is_ident("formerly") => {
                    let Assignment(ty, predicate) = list.parse_args()?;
                    formerly = Some((ty, predicate));
                }
                Meta::List(list) if list.path.is_ident("def") && list.tokens.to_string() == "early_clobber" => {
                    role = quote!(EarlyClobber);
                }
                Meta::List(list) if list.path.is_ident("tied") => {
                    let def: Ident = list.parse_args()?;
                    let index = fields.iter().position(|field| field.ident.as_ref() == Some(&def));
                    let index = index.filter(|&index| is_def(&markers[index])).ok_or_else(|| {
                        syn::Error::new(def.span(), "an operand is tied to a field that is marked `#[def]`")
                    })? as u8;
                    (role, tied_to) = (quote!(Tied(#index)), Some(def));
                }
                other => {
                    let known = "`#[def]`, `#[def(early_clobber)]`, `#[tied(field)]`, `#[purpose(NAME)]`, \
                        `#[only(predicate)]`, `#[formerly(Type = predicate)]` or `#[modifiers]`";
                    return Err(syn::Error::new(other.span(), format!("write {known}")));
                }
            }
        }
        operands.push(Operand { name, ty: field.ty.clone(), role, purposes, only, defaulted, tied_to, formerly });
    }
    Ok(operands)
}

/// The operands with the types that they had on older processors, and which those are, if any type has changed.
pub fn former(operands: &[Operand]) -> syn::Result<Option<(Vec<Operand>, Predicate)>> {
    let mut changed = operands.iter().filter_map(|operand| Some((&operand.name, &operand.formerly.as_ref()?.1)));
    let Some((_, older)) = changed.next() else { return Ok(None) };
    if let Some((name, _)) = changed.find(|(_, other)| other.to_string() != older.to_string()) {
        let message = format!("the fields of a struct change their types together; write `{older}` here too");
        return Err(syn::Error::new(name.span(), message));
    }
    let retyped = |operand: &Operand| Operand {
        ty: operand.formerly.as_ref().map_or(&operand.ty, |(ty, _)| ty).clone(),
        ..operand.clone()
    };
    Ok(Some((operands.iter().map(retyped).collect(), older.clone())))
}
