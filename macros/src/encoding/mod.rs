//! Expands `#[encoding]`.

pub mod fields;

use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, LitInt, Token};

use self::fields::{BitRange, Bits, Field, MAX_BITS, Mask};
use crate::facts::{Facts, flatten};
use crate::list::{Assignment, List, keys};
use crate::page;
use crate::predicate::join;
use crate::template::{Declaration, split};

#[derive(FromMeta)]
pub struct Keys {
    #[darling(multiple)]
    pub fixed: Vec<List<Assignment<BitRange, LitInt>>>,
    size: Option<u8>,
    literal: Flag,
    wide_literal: Flag,
    pub suffix: Option<String>,
    shown: Option<Shown>,
    issue: Option<Issue>,
    syntax: Option<Expr>,
    /// For rustdoc: the type of each field of its instructions has a `written!`.
    pub written: Flag,
    pub forms: Option<List<Choice>>,
    #[darling(flatten)]
    pub facts: Facts,
}

impl Keys {
    /// The bytes of a layout with these fields.
    pub fn size(&self, fields: &[Field<'_>]) -> u8 {
        self.size.unwrap_or(self.bytes_reached(fields).next_multiple_of(4) as u8)
    }

    fn bytes_reached(&self, fields: &[Field<'_>]) -> usize {
        let ranges = flatten(&self.fixed).map(|fixed| fixed.0).chain(fields.iter().flat_map(Field::ranges));
        ranges.map(|range| range.high / 8 + 1).max().unwrap_or(0)
    }
}

#[derive(Debug, FromMeta)]
enum Shown {
    Always,
    WithOperands,
    IfAmbiguous,
    Never,
}

#[derive(Debug, FromMeta)]
enum Issue {
    Alone,
    First,
    Second,
}

/// `VOP3` or `VOP3 + 0x100`.
pub struct Choice(pub Ident, pub Option<Expr>);

impl Parse for Choice {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(input.parse()?, input.parse::<Option<Token![+]>>()?.map(|_| input.parse()).transpose()?))
    }
}

pub fn expand(declaration: Declaration) -> TokenStream {
    let syn::ItemStruct { attrs, vis, ident, fields, .. } = &declaration.item;
    let mut record = page::Record::of(&declaration);
    let body = keys(declaration.all_keys()).and_then(|keys: Keys| match &keys.forms {
        Some(forms) if forms.0.is_empty() || !fields.is_empty() || split(declaration.all_keys()).len() > 1 => {
            let message = "a choice names some encodings and nothing else; give those its other keys and its fields";
            Err(syn::Error::new(ident.span(), message).into())
        }
        Some(forms) => {
            record.needs.extend(forms.0.iter().map(|choice| choice.0.clone()));
            Ok(union(&forms.0))
        }
        None => layout(&declaration.item, &keys),
    });
    let offer = record.offer(vis);
    let name = ident.to_string();
    let implementation = body.map_or_else(darling::Error::write_errors, |(items, body)| {
        quote! {
            const _: () = {
                #items
                impl __opsmith::Encoding for #ident {
                    const NAME: &'static str = #name;
                    #body
                }
            };
        }
    });
    quote! {
        #(#attrs)*
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #vis struct #ident;
        #offer
        #implementation
    }
}

/// The items that an implementation of `Encoding` needs beside it, and its body.
type Expansion = (TokenStream, TokenStream);

fn union(choices: &[Choice]) -> Expansion {
    let member = |choice: &Choice, item: TokenStream| {
        let name = &choice.0;
        quote!(<#name as __opsmith::Encoding>::#item)
    };
    let members: Vec<_> = choices.iter().map(|choice| member(choice, quote!(MEMBERS))).collect();
    let offsets = choices.iter().map(|choice| choice.1.as_ref().map_or(quote!(0), ToTokens::to_token_stream));
    let requires =
        join(&quote!(Any), &choices.iter().map(|choice| member(choice, quote!(Requires))).collect::<Vec<_>>());
    let body = quote! {
        type Requires = #requires;
        const MEMBERS: &'static [__opsmith::Member] =
            &__opsmith::expansion::join::<{ 0 #(+ #members.len())* }>(&[#((#members, #offsets)),*]);
    };
    (quote!(), body)
}

fn layout(item: &syn::ItemStruct, keys: &Keys) -> darling::Result<Expansion> {
    let fields = item.fields.iter().map(Field::new).collect::<syn::Result<Vec<_>>>()?;
    let mut errors = darling::Error::accumulator();
    let (fixed_mask, fixed_bits) = fixed(keys, &mut errors);
    check_overlaps(&fields, fixed_mask, &mut errors);
    errors.handle(keys.facts.check_conditions(fields.iter().map(|field| field.name)).map_err(Into::into));
    let (size, least, most) = (keys.size(&fields), keys.bytes_reached(&fields), MAX_BITS / 8);
    if !(least..=most).contains(&size.into()) {
        let message = format!("with these bits, `size` must be from {least} to {most}");
        errors.push(syn::Error::new(item.ident.span(), message).into());
    }
    errors.finish()?;

    let (opcode, operands): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.name == "opcode");
    let no_opcode = Field { name: &format_ident!("opcode"), ty: &syn::parse_quote!(u32), bits: Bits::default() };
    let opcode = opcode.first().copied().unwrap_or(&no_opcode);
    if (fixed_mask | opcode.mask())[128..].any() {
        return Err(
            darling::Error::custom("the opcode and the fixed bits must be below bit 128").with_span(&item.ident)
        );
    }

    let (name, fixed_mask) =
        (item.ident.to_string(), u128::from(fixed_mask.data[1]) << 64 | u128::from(fixed_mask.data[0]));
    let (predicate, facts, check) = (keys.facts.predicate(), keys.facts.value(), keys.facts.check_satisfiable());
    let (predicate_value, literal) =
        (predicate.value(), if keys.wide_literal.is_present() { 8 } else { 4 * u8::from(keys.literal.is_present()) });
    let suffix = keys.suffix.as_deref().unwrap_or_default();
    let shown = keys.shown.as_ref().unwrap_or(if suffix.is_empty() { &Shown::Never } else { &Shown::WithOperands });
    let [shown, issue] = [format!("{shown:?}"), format!("{:?}", keys.issue.as_ref().unwrap_or(&Issue::Alone))]
        .map(|variant| format_ident!("{variant}"));
    let items = quote! {
        #check
        static LAYOUT: __opsmith::Layout = __opsmith::Layout {
            name: #name,
            predicate: #predicate_value,
            size: #size,
            fixed_mask: #fixed_mask,
            fixed_bits: #fixed_bits,
            opcode: #opcode,
            fields: &[#(#operands),*],
            literal: #literal,
            suffix: #suffix,
            shown: __opsmith::Shown::#shown,
            issue: __opsmith::Issue::#issue,
            facts: #facts,
        };
    };
    let syntax = keys.syntax.iter();
    let body = quote! {
        type Requires = #predicate;
        #(const SYNTAX: Option<&'static __opsmith::dotted::Syntax> = Some(&#syntax);)*
        const MEMBERS: &'static [__opsmith::Member] = &[__opsmith::Member { layout: &LAYOUT, opcode_offset: 0 }];
    };
    Ok((items, body))
}

fn fixed(keys: &Keys, errors: &mut darling::error::Accumulator) -> (Mask, u128) {
    let (mut mask, mut bits) = (Mask::ZERO, 0);
    for Assignment(range, written) in flatten(&keys.fixed) {
        let value = errors.handle(written.base10_parse::<u128>().map_err(Into::into)).unwrap_or(0);
        if value.checked_shr(range.width() as u32).is_some_and(|excess| excess != 0) {
            let message =
                format!("{written} does not fit in {} bits; widen the range, or mend the value", range.width());
            errors.push(darling::Error::custom(message).with_span(written));
        }
        if (mask & range.mask()).any() {
            errors.push(syn::Error::new(range.span, "some of these bits are fixed already; fix each once").into());
        }
        mask |= range.mask();
        bits |= value.checked_shl(range.low as u32).unwrap_or(0);
    }
    (mask, bits)
}

fn check_overlaps(fields: &[Field<'_>], fixed: Mask, errors: &mut darling::error::Accumulator) {
    for (index, field) in fields.iter().enumerate() {
        let allowed =
            |other: &&Field<'_>| field.bits.overlays.contains(other.name) || other.bits.overlays.contains(field.name);
        let others = fields[..index].iter().filter(|other| !allowed(other));
        let others = others.map(|other| (other.mask(), Some(other.name))).chain([(fixed, None)]);
        let clash = others
            .flat_map(|other| field.ranges().map(move |range| (range, other)))
            .find_map(|(range, other)| (range.mask() & other.0).first_one().map(|bit| (range.span, bit, other.1)));
        if let Some((span, bit, other)) = clash {
            let name = field.name;
            let message = match other {
                Some(other) => format!(
                    "`{name}` overlaps `{other}` at bit {bit}; move one of them, or add `overlays({other})` if no \
                     instruction has both"
                ),
                None => format!("`{name}` overlaps the fixed bits at bit {bit}; move it, or narrow `fixed(..)`"),
            };
            errors.push(syn::Error::new(span, message).into());
        }
    }
}
