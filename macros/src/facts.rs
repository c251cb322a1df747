//! The keys that instructions and encodings share.

use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Ident;

use crate::list::{Entry, List, Quotable, field_index};
use crate::predicate::Predicate;

/// Each key may be repeated, as it is when groups add theirs, and then all of them hold.
#[derive(FromMeta)]
pub struct Facts {
    #[darling(multiple)]
    predicate: Vec<Quotable<Predicate>>,
    #[darling(multiple)]
    uses: Vec<List<Entry<Ident, Predicate>>>,
    #[darling(multiple)]
    defs: Vec<List<Entry<Ident, Predicate>>>,
    #[darling(multiple)]
    classes: Vec<List<Ident>>,
    #[darling(multiple)]
    rules: Vec<List<Entry<Ident, Predicate>>>,
    /// The last one wins.
    #[darling(multiple)]
    address: Vec<Quotable<Ident>>,
    /// Likewise.
    #[darling(multiple)]
    timing: Vec<Quotable<Ident>>,
}

impl Facts {
    pub fn predicate(&self) -> Predicate {
        Predicate::All(self.predicate.iter().map(|predicate| predicate.0.clone()).collect())
    }

    /// A call that fails under the predicate if no processor passes it.
    pub fn check_satisfiable(&self) -> Option<TokenStream> {
        let predicate = self.predicate();
        let (value, written) = (predicate.value(), predicate.to_string());
        Some(quote_spanned!(predicate.span()?=> __opsmith::expansion::satisfiable(#value, #written);))
    }

    /// The implicit registers that are read, and those that are written.
    pub fn implicit(&self) -> [impl Iterator<Item = &Entry<Ident, Predicate>>; 2] {
        [flatten(&self.uses), flatten(&self.defs)]
    }

    /// An implicit register can only depend on one of `fields`. With another name it would never count.
    pub fn check_conditions<'a>(&self, fields: impl Iterator<Item = &'a Ident> + Clone) -> syn::Result<()> {
        let conditions = self.implicit().into_iter().flatten().filter_map(|entry| entry.1.as_ref());
        conditions.flat_map(Predicate::operands).try_for_each(|name| field_index(fields.clone(), name).map(drop))
    }

    /// The keys as a `Facts`.
    pub fn value(&self) -> TokenStream {
        let (uses, defs) = (implicit(&self.uses), implicit(&self.defs));
        let classes = set(&quote!(Classes), "classes", flatten(&self.classes));
        let rules = flatten(&self.rules).map(|Entry(name, only)| {
            let rule = item("rules", name);
            only.as_ref().map_or(
                rule.clone(),
                |only| quote!(|inst, target| if target.has::<#only>() { #rule(inst, target) } else { Ok(()) }),
            )
        });
        let address = self.address.last().map_or(quote!(None), |address| item("addresses", &address.0));
        let timing = self.timing.last().map(|timing| item("timings", &timing.0));
        let timing = timing.map_or(quote!(None), |timing| quote!(Some(#timing)));
        quote!(__opsmith::Facts {
            uses: #uses, defs: #defs, classes: #classes, rules: &[#(#rules),*], address: #address, timing: #timing,
        })
    }
}

pub fn flatten<T>(lists: &[List<T>]) -> impl Iterator<Item = &T> {
    lists.iter().flat_map(|list| &list.0)
}

/// `module::name`, all under the span of the name, so that rustc's suggestions land on it.
pub fn item(module: &str, name: &Ident) -> TokenStream {
    let module = Ident::new(module, name.span());
    quote_spanned!(name.span()=> #module::#name)
}

pub fn set<'a>(set: &TokenStream, module: &str, names: impl Iterator<Item = &'a Ident>) -> TokenStream {
    let members = names.map(|name| item(module, name));
    quote!(__opsmith::#set::NONE #(.union(#members))*)
}

pub fn registers<'a>(names: impl Iterator<Item = &'a Ident>) -> TokenStream {
    set(&quote!(Registers), "registers", names)
}

fn implicit(lists: &[List<Entry<Ident, Predicate>>]) -> TokenStream {
    let always = registers(flatten(lists).filter(|entry| entry.1.is_none()).map(|entry| &entry.0));
    let conditional = flatten(lists).filter_map(|Entry(name, when)| {
        let (register, when) = (item("registers", name), when.as_ref()?.when());
        Some(quote!((#register, #when)))
    });
    quote!(__opsmith::Implicit { always: #always, conditional: &[#(#conditional),*] })
}
