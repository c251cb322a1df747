//! The keys of `#[instruction]`.

use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Ident, LitStr, Meta};

use super::operands::{Operand, index_of};
use crate::facts::{Facts, flatten};
use crate::list::{Assignment, Bracketed, Entry, List, Quotable};
use crate::predicate::Predicate;

#[derive(FromMeta)]
pub struct Keys {
    /// A struct's own comes after its group's, and wins.
    #[darling(multiple)]
    encoding: Vec<Quotable<Ident>>,
    opcode: Option<Opcodes>,
    name: Option<String>,
    prefix: Option<String>,
    suffix: Option<String>,
    #[darling(multiple)]
    first: Vec<List<Ident>>,
    #[darling(multiple)]
    last: Vec<List<Ident>>,
    #[darling(multiple)]
    pub require: Vec<Bracketed>,
    #[darling(multiple)]
    aliases: Vec<List<Entry<LitStr, Predicate>>>,
    #[darling(multiple)]
    called: Vec<List<Assignment<LitStr, Predicate>>>,
    #[darling(multiple)]
    formerly: Vec<List<Assignment<LitStr, Predicate>>>,
    #[darling(multiple)]
    renamed: Vec<List<Assignment<LitStr, Predicate>>>,
    #[darling(multiple)]
    pub ignores: Vec<List<Ident>>,
    #[darling(multiple)]
    pub fixed: Vec<List<Assignment<Ident, Expr>>>,
    #[darling(multiple)]
    pub select: Vec<Quotable<Expr>>,
    pub commutes: Flag,
    /// The last one wins.
    #[darling(multiple)]
    pub semantics: Vec<Quotable<Expr>>,
    #[darling(flatten)]
    pub facts: Facts,
}

/// Each opcode, with the generation or feature from which on it holds.
struct Opcodes(Vec<(Option<Ident>, Expr)>);

impl FromMeta for Opcodes {
    fn from_meta(meta: &Meta) -> darling::Result<Self> {
        Ok(Self(match meta {
            Meta::NameValue(pair) => vec![(None, pair.value.clone())],
            _ => List::from_meta(meta)?.0.into_iter().map(|Assignment(key, value)| (Some(key), value)).collect(),
        }))
    }
}

/// An encoding and an opcode, and where they hold.
pub struct Row {
    pub predicate: Predicate,
    pub encoding: Ident,
    pub opcode: Expr,
}

impl Keys {
    pub fn rows(&self, name: &Ident) -> syn::Result<Vec<Row>> {
        let unnumbered = [(None, syn::parse_quote!(0))];
        let opcodes = self.opcode.as_ref().map_or(&unnumbered[..], |opcodes| &opcodes.0);
        let mut rows = Vec::new();
        for (index, (key, value)) in opcodes.iter().enumerate() {
            let (encoding, opcode) = match value {
                Expr::Path(path) if path.path.is_ident("none") => continue,
                Expr::Call(call) if call.args.len() == 1 => {
                    let function = &call.func;
                    (Some(syn::parse2(quote!(#function))?), call.args[0].clone())
                }
                _ => (self.encoding.last().map(|encoding| encoding.0.clone()), value.clone()),
            };
            let encoding =
                encoding.ok_or_else(|| syn::Error::new(name.span(), "name its encoding: `encoding = \"..\"`"))?;
            let later = opcodes[index + 1..].iter().filter_map(|(key, _)| Some(Predicate::Onward(key.clone()?).not()));
            let terms = [self.facts.predicate()].into_iter().chain(key.clone().map(Predicate::Onward)).chain(later);
            rows.push(Row { predicate: Predicate::All(terms.collect()), encoding, opcode });
        }
        if rows.is_empty() {
            return Err(syn::Error::new(name.span(), "give it an opcode on at least one generation"));
        }
        Ok(rows)
    }

    pub fn has_opcode(&self) -> bool {
        self.opcode.is_some()
    }

    pub fn mnemonic(&self, name: &Ident) -> String {
        self.name.clone().unwrap_or_else(|| snake_case(&name.to_string()))
    }

    /// The mnemonic, and a `&Words` that for a text-only one takes all from its first dot on. `types` has a dot before each.
    pub fn spelling(
        &self,
        name: &Ident,
        types: &str,
        operands: &[Operand],
        clauses: &[Ident],
    ) -> syn::Result<(String, TokenStream)> {
        let mut mnemonic = self.mnemonic(name);
        let lead = mnemonic.split_off(mnemonic.find('.').filter(|_| !self.has_opcode()).unwrap_or(mnemonic.len()));
        let [prefix, suffix] = self.fixed_words();
        let (first, last) = self.ends(operands)?;
        if self.has_opcode() && (prefix.len() + suffix.len() + clauses.len() > 0 || first | last != 0) {
            let message = "`prefix`, `suffix`, `first`, `last` and `require` are for text-only instructions, which have no opcode";
            return Err(syn::Error::new(name.span(), message));
        }
        let words = quote! {
            &__opsmith::dotted::Words {
                lead: #lead, prefix: #prefix, suffix: #suffix, types: #types,
                first: #first, last: #last, clauses: &[#(#clauses),*],
            }
        };
        Ok((mnemonic, words))
    }

    /// The modifiers that are printed first, and those that are printed last, as sets of indices.
    pub fn ends(&self, operands: &[Operand]) -> syn::Result<(u16, u16)> {
        let bit = |field| index_of(operands, field).map(|at| 1u16.unbounded_shl(at.into()));
        let set = |fields| flatten(fields).try_fold(0, |set, field| bit(field).map(|bit| set | bit));
        Ok((set(&self.first)?, set(&self.last)?))
    }

    /// The prefix and the suffix, each with its dot.
    pub fn fixed_words(&self) -> [String; 2] {
        [&self.prefix, &self.suffix].map(|words| words.as_ref().map_or(String::new(), |words| format!(".{words}")))
    }

    /// Its other names, each with where it is printed, if it is anywhere.
    pub fn other_names(&self) -> impl Iterator<Item = (String, Option<&Predicate>)> {
        let printed = [&self.called, &self.renamed, &self.formerly].into_iter().flat_map(|names| flatten(names));
        let printed = printed.map(|Assignment(name, only)| (name.value(), Some(only)));
        printed.chain(flatten(&self.aliases).map(|Entry(name, _)| (name.value(), None)))
    }

    /// Each other name as an `Alias`.
    pub fn aliases(&self, mnemonic: &str) -> Vec<TokenStream> {
        let everywhere = Predicate::All(Vec::new());
        let aliases =
            flatten(&self.aliases).map(|Entry(name, only)| (name, only.as_ref().unwrap_or(&everywhere), None));
        let own = LitStr::new(mnemonic, proc_macro2::Span::call_site());
        let kept = flatten(&self.renamed).take(1).map(|_| (&own, &everywhere, None));
        let called =
            flatten(&self.called).chain(flatten(&self.renamed)).map(|Assignment(name, only)| (name, only, Some(only)));
        let formerly = flatten(&self.formerly).map(|Assignment(name, only)| (name, &everywhere, Some(only)));
        let alias = |(name, accepted, printed): (&LitStr, &Predicate, Option<&Predicate>)| {
            let (accepted, printed) = (accepted.value(), optional(printed.map(Predicate::value)));
            quote!(__opsmith::Alias { name: __opsmith::Name::new(#name), accepted: #accepted, printed: #printed })
        };
        called.chain(formerly).chain(aliases).chain(kept).map(alias).collect()
    }
}

pub fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
