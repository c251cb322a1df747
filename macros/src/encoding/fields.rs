//! The fields of an encoding, and their bits.

use bitvec::BitArr;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitInt, Token, parenthesized};

use crate::list::List;

pub const MAX_BITS: usize = 192;
pub type Mask = BitArr!(for MAX_BITS, in u64);

/// `5`, `0..=7` or `!56`.
#[derive(Clone, Copy)]
pub struct BitRange {
    pub low: usize,
    pub high: usize,
    pub mirrored: bool,
    pub span: Span,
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
    pub fn mask(self) -> Mask {
        let mut mask = Mask::ZERO;
        mask[self.low..=self.high].fill(!self.mirrored);
        mask
    }

    pub fn width(self) -> usize {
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
pub struct Bits {
    pub ranges: Vec<BitRange>,
    pub flags: Vec<(Ident, BitRange)>,
    unused: Option<Expr>,
    pub required: bool,
    pub overlays: Vec<Ident>,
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

pub struct Field<'a> {
    pub name: &'a Ident,
    pub ty: &'a syn::Type,
    pub bits: Bits,
}

impl<'a> Field<'a> {
    pub fn new(field: &'a syn::Field) -> syn::Result<Self> {
        let name = field.ident.as_ref().ok_or_else(|| syn::Error::new(field.span(), "a field needs a name"))?;
        let bits = field.attrs.iter().find(|attribute| attribute.path().is_ident("bits"));
        Ok(Self { name, ty: &field.ty, bits: bits.map(syn::Attribute::parse_args).transpose()?.unwrap_or_default() })
    }

    pub fn ranges(&self) -> impl Iterator<Item = BitRange> {
        self.bits.ranges.iter().copied().chain(self.bits.flags.iter().map(|(_, bit)| *bit))
    }

    pub fn mask(&self) -> Mask {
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
