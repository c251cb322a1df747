//! Expands `#[encoding]`.

use bitvec::BitArr;
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitInt, Token, parenthesized};

use crate::facts::{Facts, flatten};
use crate::list::{Assignment, List, keys};
use crate::predicate::join;
use crate::template::Declaration;

const MAX_BITS: usize = 192;
type Mask = BitArr!(for MAX_BITS, in u64);

#[derive(FromMeta)]
struct Keys {
    #[darling(multiple)]
    fixed: Vec<List<Assignment<BitRange, LitInt>>>,
    size: Option<u8>,
    literal: Flag,
    wide_literal: Flag,
    suffix: Option<String>,
    shown: Option<Shown>,
    issue: Option<Issue>,
    syntax: Option<Expr>,
    forms: Option<List<Choice>>,
    #[darling(flatten)]
    facts: Facts,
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
struct Choice(Ident, Option<Expr>);

impl Parse for Choice {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(input.parse()?, input.parse::<Option<Token![+]>>()?.map(|_| input.parse()).transpose()?))
    }
}

/// `5`, `0..=7` or `!56`.
#[derive(Clone, Copy)]
struct BitRange {
    low: usize,
    high: usize,
    mirrored: bool,
    span: Span,
}

impl Parse for BitRange {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mirrored = input.parse::<Option<Token![!]>>()?.is_some();
        let first: LitInt = input.parse()?;
        let last = if input.parse::<Option<Token![..=]>>()?.is_some() { input.parse()? } else { first.clone() };
        let (low, high, span) = (first.base10_parse()?, last.base10_parse()?, first.span());
        if low > high || high >= MAX_BITS {
            return Err(syn::Error::new(span, format!("give the low bit first, and no bit above {}", MAX_BITS - 1)));
        }
        Ok(Self { low, high, mirrored, span })
    }
}

impl BitRange {
    fn mask(self) -> Mask {
        let mut mask = Mask::ZERO;
        mask[self.low..=self.high].fill(!self.mirrored);
        mask
    }

    fn width(self) -> usize {
        self.high - self.low + 1
    }

    /// One piece for each word of 64 bits that the range touches.
    fn pieces(self) -> impl Iterator<Item = TokenStream> {
        (self.low / 64..=self.high / 64).map(move |word| {
            let (low, high) = (self.low.max(word * 64) as u8, self.high.min(word * 64 + 63) as u8);
            let (width, mirrored) = (high - low + 1, self.mirrored);
            quote!(__opsmith::Piece { low: #low, width: #width, mirrored: #mirrored })
        })
    }
}

/// The inside of `#[bits(..)]`.
#[derive(Default)]
struct Bits {
    ranges: Vec<BitRange>,
    flags: Vec<(Ident, BitRange)>,
    unused: Option<Expr>,
    required: bool,
    overlays: Vec<Ident>,
}

impl Parse for Bits {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut bits = Self::default();
        while !input.is_empty() {
            match input.parse::<Option<Ident>>()? {
                None => bits.ranges.push(input.parse()?),
                Some(key) if key == "required" => bits.required = true,
                Some(key) if key == "overlays" => {
                    let names;
                    parenthesized!(names in input);
                    bits.overlays = names.parse::<List<_>>()?.0;
                }
                Some(key) => {
                    input.parse::<Token![=]>()?;
                    if key == "unused" {
                        bits.unused = Some(input.parse()?);
                    } else {
                        bits.flags.push((key, input.parse()?));
                    }
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(bits)
    }
}

struct Field<'a> {
    name: &'a Ident,
    ty: &'a syn::Type,
    bits: Bits,
}

impl<'a> Field<'a> {
    fn new(field: &'a syn::Field) -> syn::Result<Self> {
        let name = field.ident.as_ref().ok_or_else(|| syn::Error::new(field.span(), "a field needs a name"))?;
        let bits = field.attrs.iter().find(|attribute| attribute.path().is_ident("bits"));
        Ok(Self { name, ty: &field.ty, bits: bits.map(syn::Attribute::parse_args).transpose()?.unwrap_or_default() })
    }

    fn ranges(&self) -> impl Iterator<Item = BitRange> {
        self.bits.ranges.iter().copied().chain(self.bits.flags.iter().map(|(_, bit)| *bit))
    }

    fn mask(&self) -> Mask {
        self.ranges().fold(Mask::ZERO, |mask, range| mask | range.mask())
    }
}

impl ToTokens for Field<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Bits { ranges, flags, unused, required, .. } = &self.bits;
        let (name, ty) = (self.name.to_string(), self.ty);
        let pieces = ranges.iter().flat_map(|range| range.pieces());
        let width = ranges.iter().map(|range| range.width()).sum::<usize>() as u8;
        let flags = flags.iter().map(|(flag, bit)| {
            let (flag, bit) = (Ident::new(&flag.to_string().to_uppercase(), flag.span()), bit.low as u8);
            quote!((__opsmith::Flags::#flag, #bit))
        });
        let unused = unused.as_ref().map_or(quote!(0), ToTokens::to_token_stream);
        let window = quote_spanned!(ty.span()=> <#ty as __opsmith::FieldType>::WINDOW);
        tokens.extend(quote! {
            __opsmith::Field {
                name: __opsmith::Name::new(#name),
                pieces: &[#(#pieces),*],
                width: #width,
                window: #window,
                flags: &[#(#flags),*],
                unused: #unused,
                required: #required,
            }
        });
    }
}

pub fn expand(declaration: Declaration) -> TokenStream {
    let syn::ItemStruct { attrs, vis, ident, .. } = &declaration.item;
    let body = keys(declaration.all_keys()).and_then(|keys: Keys| match &keys.forms {
        Some(forms) => Ok(union(&forms.0)),
        None => layout(&declaration.item, &keys),
    });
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
    errors.finish()?;

    let used = fields.iter().fold(fixed_mask, |mask, field| mask | field.mask());
    let size = keys.size.unwrap_or(used.last_one().map_or(0, |bit| (bit / 32 + 1) * 4) as u8);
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
