//! Expands `#[instruction]`.

pub mod clauses;
pub mod forms;
pub mod keys;
pub mod operands;
mod pattern;
mod semantics;
mod typed;

use std::collections::HashMap;

use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

use self::forms::Instance;
use self::keys::{Keys, Row};
use self::operands::Operand;
use crate::facts::{self, flatten};
use crate::list::Assignment;
use crate::page;
use crate::predicate::{Predicate, join};
use crate::template::Declaration;

/// The constants behind the instructions of one macro call.
///
/// Most instructions have the same fields and facts as their neighbours. Each distinct piece is emitted once, which
/// spares rustc from evaluating it again and the program from holding it twice.
#[derive(Default)]
struct Pool {
    names: HashMap<String, Ident>,
    items: TokenStream,
    descs: Vec<TokenStream>,
}

/// An instruction with one type for each field. It has a second edition if older processors have other types.
struct Edition<'a> {
    description: &'a str,
    operands: &'a [Operand],
    /// Where the fields have these types, if not everywhere.
    limit: Option<Predicate>,
    /// The `Desc` of the older edition.
    former: Option<Ident>,
}

impl Pool {
    /// The name of the item that `define` makes of `value`.
    fn intern(&mut self, value: &TokenStream, define: impl FnOnce(&Ident) -> TokenStream) -> Ident {
        let name = format_ident!("__{}", self.names.len());
        let emit = || {
            self.items.extend(define(&name));
            name
        };
        self.names.entry(value.to_string()).or_insert_with(emit).clone()
    }

    fn constant(&mut self, ty: TokenStream, value: TokenStream) -> Ident {
        self.intern(&value, |name| quote!(static #name: #ty = #value;))
    }

    fn alias(&mut self, ty: TokenStream) -> Ident {
        self.intern(&ty, |name| quote!(type #name = #ty;))
    }

    /// An unused constant would never be evaluated, so each check stands in an anonymous one.
    fn check(&mut self, calls: TokenStream) {
        self.intern(&calls, |_| quote!(const _: () = { #calls };));
    }

    /// Adds one instruction, and returns the type that says where it exists.
    fn add(&mut self, name: &Ident, description: &str, instance: &Instance) -> syn::Result<Ident> {
        let mut edition = Edition { description, operands: &instance.operands, limit: None, former: None };
        if let Some((operands, older)) = operands::former(&instance.operands)? {
            let (desc, _) = self.describe(
                name,
                instance,
                &Edition { description, operands: &operands, limit: Some(older.clone()), former: None },
            )?;
            (edition.limit, edition.former) = (Some(older.not()), Some(self.constant(quote!(__opsmith::Desc), desc)));
        }
        let (desc, requires) = self.describe(name, instance, &edition)?;
        self.descs.push(desc);
        Ok(requires)
    }

    /// The `Desc` of one edition, and the type that says where any edition exists.
    fn describe(&mut self, name: &Ident, instance: &Instance, edition: &Edition) -> syn::Result<(TokenStream, Ident)> {
        let (keys, operands) = (&instance.keys, edition.operands);
        let rows = keys.rows(name)?;
        keys.facts.check_conditions(operands.iter().map(|operand| &operand.name))?;
        let (count, descs) = (operands.len(), operands.iter().map(Operand::desc));
        let signature = quote!(__opsmith::OperandDesc::link([#(#descs),*]));
        let signature = self.constant(quote!([__opsmith::OperandDesc; #count]), signature);
        self.check_fields(name, keys, operands, &signature, &rows);

        let (placements, requires): (Vec<_>, Vec<_>) =
            rows.iter().map(|row| self.place(keys, &signature, row, edition)).unzip();
        let facts = self.constant(quote!(__opsmith::Facts), keys.facts.value());
        let mut clauses = Vec::new();
        for written in &keys.require {
            let list = clauses::expand(written.0.clone(), operands)?;
            clauses.push(self.constant(quote!(&[__opsmith::dotted::Clause]), list));
        }
        let (mnemonic, words) = keys.spelling(name, &instance.suffixes(), operands, &clauses)?;
        let (aliases, syntax) = (keys.aliases(&keys.mnemonic(name)), member(&rows[0].encoding, quote!(SYNTAX)));
        let spelled = quote!(__opsmith::expansion::spelled(#words, #syntax));
        let spelled = self.constant(quote!(Option<__opsmith::dotted::Spelled>), spelled);
        let ignores = facts::registers(flatten(&keys.ignores));
        let patterns = keys.select.iter().map(|written| pattern::expand(&written.0, operands, &signature));
        let patterns = patterns.collect::<syn::Result<Vec<_>>>()?;
        let commutes = pattern::commuting(keys.commutes, operands)?;
        let semantics =
            keys.semantics.last().map_or(Ok(quote!(None)), |written| self.semantics(&written.0, operands))?;
        let declared = quote_spanned!(name.span()=> __opsmith::expansion::here());
        let former = keys::optional(edition.former.as_ref().map(|former| quote!(&#former)));
        let (rust_name, description) = (name.to_string(), edition.description);
        let desc = quote! {
            __opsmith::Desc {
                name: __opsmith::Name::new(#mnemonic),
                spelled: #spelled,
                aliases: &[#(#aliases),*],
                operands: &#signature,
                placements: &[#(#placements),*],
                facts: &#facts,
                ignores: #ignores,
                patterns: &[#(#patterns),*],
                commutes: #commutes,
                semantics: #semantics,
                former: #former,
                declared: #declared,
                rust_name: #rust_name,
                description: #description,
            }
        };
        Ok((desc, self.alias(join(&quote!(Any), &requires).unwrap_or_default())))
    }

    fn semantics(&mut self, written: &syn::Expr, operands: &[Operand]) -> syn::Result<TokenStream> {
        let described = semantics::expand(written, operands, |ty| self.alias(quote!(#ty)))?;
        let name = self.constant(quote!(__opsmith::Opaque), described);
        Ok(quote!(#name))
    }

    fn check_fields(&mut self, name: &Ident, keys: &Keys, operands: &[Operand], signature: &Ident, rows: &[Row]) {
        let mut encodings: Vec<_> = rows.iter().map(|row| &row.encoding).collect();
        encodings.dedup();
        let members = encodings.into_iter().map(|encoding| member(encoding, quote!(MEMBERS)));
        let members = quote!(&[#(#members),*]);
        let members = self.constant(quote!(&[&[__opsmith::Member]]), members);
        let fits = operands.iter().enumerate().map(|(index, operand)| {
            quote_spanned!(operand.name.span()=> __opsmith::expansion::operand_fits(&#signature[#index], #members);)
        });
        let fixed = flatten(&keys.fixed).map(|Assignment(field, value)| {
            let text = field.to_string();
            quote_spanned!(field.span()=> __opsmith::expansion::value_fits(#text, #value, #members);)
        });
        let numbered = quote_spanned!(name.span()=> __opsmith::expansion::needs_no_opcode(#members););
        self.check(fits.chain(fixed).chain((!keys.has_opcode()).then_some(numbered)).collect());
    }

    /// The `Placement` for one row, and the type that says where the instruction exists through it.
    fn place(&mut self, keys: &Keys, signature: &Ident, row: &Row, edition: &Edition) -> (TokenStream, TokenStream) {
        let Row { predicate, encoding, opcode } = row;
        let [members, name, layouts] =
            [quote!(MEMBERS), quote!(NAME), quote!(Requires)].map(|item| member(encoding, item));
        let own = self.alias(quote!(#predicate));
        let both = self.alias(quote!(__opsmith::All<#own, #layouts>));
        let (satisfiable, written) = (keys.facts.check_satisfiable(), predicate.to_string());
        let exists = quote_spanned! {encoding.span()=>
            __opsmith::expansion::encoding_exists(<#both as __opsmith::Condition>::PREDICATE, #name, #written);
        };
        self.check(quote!(#satisfiable #exists));

        let fixed = flatten(&keys.fixed).map(|Assignment(field, value)| {
            let field = field.to_string();
            quote!((__opsmith::Name::new(#field), #value))
        });
        let bindings = self.constant(
            quote!([__opsmith::Binding; __opsmith::Binding::count(&#signature, #members)]),
            quote!(__opsmith::Binding::all(&#signature, #members, &[#(#fixed),*])),
        );
        let own = edition.limit.as_ref().map_or(quote!(#own), |limit| quote!(__opsmith::All<#own, #limit>));
        let placement = quote_spanned! {opcode.span()=>
            __opsmith::expansion::placement(<#own as __opsmith::Condition>::PREDICATE, #opcode, &#bindings)
        };
        (placement, quote!(#both))
    }
}

fn member(encoding: &Ident, item: TokenStream) -> TokenStream {
    let encoding = facts::item("encodings", encoding);
    quote!(<#encoding as __opsmith::Encoding>::#item)
}

/// The doc comment, as one line.
fn description(item: &syn::ItemStruct) -> String {
    let lines = item.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines: Vec<_> = lines.filter_map(|line| String::from_meta(&line.meta).ok()).collect();
    lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ")
}

/// With `collect`, the instructions are also listed in a constant for `isa!`.
pub fn expand(declarations: Vec<Declaration>, collect: bool) -> TokenStream {
    let mut pool = Pool::default();
    let (mut output, mut implementations, mut listed) = (TokenStream::new(), TokenStream::new(), Vec::new());
    for mut declaration in declarations {
        let record = page::Record::of(&declaration);
        let operands = operands::take(&mut declaration.item.fields);
        let (name, description) = (&declaration.item.ident, description(&declaration.item));
        let described = operands.map_err(darling::Error::from).and_then(|operands| {
            let instances = forms::instances(&declaration, &operands)?;
            for instance in &instances {
                let (index, ty) = (pool.descs.len(), instance.rust_type(name));
                let requires = pool.add(name, &description, instance)?;
                implementations.extend(typed::implementation(
                    &ty,
                    &operands,
                    &quote!(#requires),
                    &quote!(&DESCS[#index]),
                ));
                let desc = quote!(<#ty as __opsmith::Instruction>::DESC);
                if operands.iter().any(|operand| operand.formerly.is_some()) {
                    listed.push(quote!(#desc.former.unwrap()));
                }
                listed.push(desc);
            }
            let mnemonic = instances[0].keys.mnemonic(name);
            let (bound, methods) = forms::gates(&declaration.item, &mnemonic, &operands, &instances);
            let methods = [methods, forms::setters(&declaration.item, &operands, &instances)].into_iter().collect();
            let aliases = page::aliases(name, &instances);
            implementations.extend([methods, typed::constructor(&declaration.item, &operands, &bound, &aliases)]);
            record.attribute(&instances)
        });
        // The struct stands even if its attribute is wrong, so that its uses add no errors of their own.
        output.extend(typed::definition(&declaration.item, described.as_ref().ok()));
        output.extend(described.err().map(darling::Error::write_errors));
    }
    let Pool { items, descs, .. } = pool;
    let count = descs.len();
    let list = collect.then(|| {
        quote! {
            #[allow(dead_code)]
            pub(crate) const INSTRUCTIONS: __opsmith::expansion::Source = &[#(#listed),*];
        }
    });
    quote! {
        #output
        #[allow(dead_code, non_camel_case_types, unused_parens, clippy::identity_op, clippy::erasing_op, clippy::eq_op)]
        const _: () = {
            #items
            static DESCS: [__opsmith::Desc; #count] = [#(#descs),*];
            #implementations
        };
        #list
    }
}
