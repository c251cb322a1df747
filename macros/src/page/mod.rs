//! The part of an instruction's rustdoc page that derives from its declaration.
//!
//! A macro sees only its own tokens, but the page also needs those of the encodings and of the table of processors. So
//! each of these offers a macro of its own name, which calls `page!` again with its [`Record`] added. The chain starts
//! in an attribute that only rustdoc expands. If the encoding says `written`, the types of the fields offer such macros too.

mod dotted;
mod layout;
mod processors;
mod text;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Ident, Visibility};

pub use self::processors::Processors;
use crate::encoding;
use crate::instruction::forms::Instance;
use crate::list::keys;
use crate::template::{Declaration, Subject};

/// What the table of processors is offered as, in the module `features`.
const TABLE: &str = "__table";

/// A declaration on its way to `page!`: `NAME [needs] {keys} {item}`.
pub struct Record {
    name: Ident,
    /// The encodings that it names.
    pub needs: Vec<Ident>,
    keys: TokenStream,
    item: TokenStream,
}

impl ToTokens for Record {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, needs, keys, item } = self;
        tokens.extend(quote!(#name [#(#needs)*] {#keys} {#item}));
    }
}

impl Record {
    pub fn of(declaration: &Declaration) -> Self {
        let syn::ItemStruct { ident, generics, fields, semi_token, .. } = &declaration.item;
        let (keys, item) = (declaration.all_keys(), quote!(struct #ident #generics #fields #semi_token));
        Self { name: ident.clone(), needs: Vec::new(), keys, item }
    }

    /// For an instruction: the attribute that starts the chain.
    pub fn attribute(mut self, instances: &[Instance]) -> darling::Result<TokenStream> {
        for Instance { keys, .. } in instances {
            self.needs.extend(keys.rows(&self.name)?.into_iter().map(|row| row.encoding));
        }
        self.needs.dedup();
        Ok(quote!(#[cfg_attr(all(doc, not(doctest)), doc = __opsmith::expansion::page!(#self))]))
    }

    /// The macro that adds this record to a chain.
    pub fn offer(&self, visibility: &Visibility) -> TokenStream {
        // An exported macro lies at the root of its crate, where another of this name may be.
        let (mut hasher, span) = (DefaultHasher::new(), proc_macro::Span::call_site());
        (span.file(), span.line(), span.column()).hash(&mut hasher);
        let (name, unique) = (&self.name, format_ident!("__{}_{:x}", self.name, hasher.finish()));
        let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
        quote! {
            #[doc(hidden)] #[allow(non_local_definitions, unused_macros, clippy::crate_in_macro_def)] #export
            macro_rules! #unique { ($($known:tt)*) => { __opsmith::expansion::page!($($known)* #self) }; }
            #[doc(hidden)] #[allow(unused_imports)]
            #visibility use #unique as #name;
        }
    }

    fn read(tokens: &[TokenTree]) -> Option<Self> {
        let [TokenTree::Ident(name), TokenTree::Group(needs), TokenTree::Group(keys), TokenTree::Group(item)] = tokens
        else {
            return None;
        };
        let ident = |token| if let TokenTree::Ident(name) = token { Some(name) } else { None };
        let needs = needs.stream().into_iter().filter_map(ident).collect();
        Some(Self { name: name.clone(), needs, keys: keys.stream(), item: item.stream() })
    }

    fn has_written_types(&self) -> bool {
        keys::<encoding::Keys>(self.keys.clone()).is_ok_and(|keys| keys.written.is_present())
    }

    fn declaration(&self, subject: Subject) -> syn::Result<Declaration> {
        Ok(Declaration { subject, keys: vec![self.keys.clone()], item: syn::parse2(self.item.clone())? })
    }
}

/// The attribute that makes each mnemonic a search term. It belongs on the constructor: rustdoc drops the aliases of a
/// struct that is exported from a private module.
pub fn aliases(name: &Ident, instances: &[Instance]) -> TokenStream {
    let mut names = BTreeSet::new();
    for Instance { keys, .. } in instances {
        names.extend([keys.mnemonic(name)].into_iter().chain(keys.other_names().map(|(name, _)| name)));
    }
    quote!(#[doc(alias(#(#names),*))])
}

/// The macro that an operand type offers, for its own crate.
pub fn written(input: TokenStream) -> darling::Result<TokenStream> {
    let (name, keys) = (|input: ParseStream<'_>| Ok((input.parse()?, input.parse()?))).parse2(input)?;
    Ok(Record { name, needs: Vec::new(), keys, item: TokenStream::new() }.offer(&syn::parse_quote!(pub(crate))))
}

/// The next call in the chain, or at its end the page as a string.
pub fn expand(input: TokenStream) -> darling::Result<TokenStream> {
    let tokens: Vec<_> = input.clone().into_iter().collect();
    let records: Vec<_> = tokens.chunks(4).filter_map(Record::read).collect();
    let is_known = |name: &&Ident| records.iter().skip(1).any(|record| record.name == **name);
    if let Some(missing) = records.iter().flat_map(|record| &record.needs).find(|name| !is_known(name)) {
        return Ok(quote!(encodings::#missing!(#input)));
    }
    if let [instruction, encoding, ..] = &records[..]
        && encoding.has_written_types()
        && let Some(missing) =
            dotted::types(&instruction.declaration(Subject::Instruction)?.item).find(|ty| !is_known(ty))
    {
        return Ok(quote!(#missing!(#input)));
    }
    match &records[..] {
        [instruction, known @ .., table] if table.name == TABLE => {
            let declaration = instruction.declaration(Subject::Instruction)?;
            Ok(text::page(declaration, known, &Processors::read(table)?)?.into_token_stream())
        }
        _ => {
            let table = format_ident!("{TABLE}");
            Ok(quote!(features::#table!(#input)))
        }
    }
}
