//! Expands `isa!`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Ident, Path, Token, Visibility};

syn::custom_keyword!(extends);

pub struct Input {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    modules: Vec<Ident>,
    /// Each list of instructions, and where a clash in it is reported.
    sources: Vec<(TokenStream, Span)>,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![static]>()?;
        let name = input.parse()?;
        input.parse::<Token![;]>()?;
        let (mut modules, mut sources) = (Vec::new(), Vec::new());
        while !input.is_empty() {
            if input.parse::<Option<Token![mod]>>()?.is_some() {
                let module: Ident = input.parse()?;
                sources.push((quote!(#module::INSTRUCTIONS), module.span()));
                modules.push(module);
            } else if input.parse::<Option<extends>>()?.is_some() {
                let other: Path = input.parse()?;
                sources.push((quote!(#other.instructions), other.span()));
            } else {
                input.parse::<Token![use]>().map_err(|_| input.error("expected `mod`, `use` or `extends`"))?;
                let path: Path = input.parse()?;
                let list = match path.is_ident("self") {
                    true => quote!(self::INSTRUCTIONS),
                    false => quote!(<#path as __opsmith::Instruction>::EDITIONS),
                };
                sources.push((list, path.span()));
            }
            input.parse::<Token![;]>()?;
        }
        Ok(Self { attributes, visibility, name, modules, sources })
    }
}

impl Input {
    pub fn expand(&self) -> TokenStream {
        let Self { attributes, visibility, name, modules, sources } = self;
        let lists = sources.iter().map(|(list, _)| list);
        let checks = sources.iter().enumerate().map(|(index, (_, span))| {
            quote_spanned!(*span=> const _: () = __opsmith::expansion::Tables::check(&TABLES, #index, &features::FAMILY);)
        });
        quote! {
            #(mod #modules; pub use #modules::*;)*

            #(#attributes)*
            #[allow(long_running_const_eval)]
            #visibility static #name: __opsmith::Isa = {
                const SOURCES: &[__opsmith::expansion::Source] = &[#(#lists),*];
                const SIZES: __opsmith::expansion::Sizes = __opsmith::expansion::Sizes::of(SOURCES);
                static TABLES: __opsmith::expansion::Tables<{ SIZES.descs }, { SIZES.names }, { SIZES.rows }> =
                    __opsmith::expansion::Tables::new(SOURCES);
                static PATTERNS: __opsmith::expansion::Index<{ SIZES.patterns }> =
                    __opsmith::expansion::Index::new(SOURCES);
                #(#checks)*
                TABLES.isa(&features::FAMILY, registers::NAMES, &PATTERNS)
            };
        }
    }
}
