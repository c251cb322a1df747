//! Unfolds the shapes, groups and loops of `declare!` into plain structs.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Ident, Literal, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Field, ItemStruct, LitStr, Token, Visibility, braced, bracketed, parenthesized, token};

use crate::list::List;

mod keyword {
    syn::custom_keyword!(shape);
    syn::custom_keyword!(group);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Instruction,
    Encoding,
}

/// One struct, with the keys of its groups and then its own.
pub struct Declaration {
    pub subject: Subject,
    pub keys: Vec<TokenStream>,
    pub item: ItemStruct,
}

impl Declaration {
    pub fn all_keys(&self) -> TokenStream {
        let keys = self.keys.iter().cloned().flat_map(split);
        quote!(#(#keys),*)
    }
}

struct Shape {
    /// Each parameter with its default.
    parameters: Vec<(String, Option<TokenStream>)>,
    fields: TokenStream,
}

type Bindings = HashMap<String, TokenStream>;

#[derive(Default)]
struct Template {
    shapes: HashMap<String, Shape>,
    groups: Vec<TokenStream>,
    declarations: Vec<Declaration>,
}

pub fn expand(input: TokenStream) -> darling::Result<Vec<Declaration>> {
    let mut template = Template::default();
    template.items(input)?;
    Ok(template.declarations)
}

impl Template {
    fn items(&mut self, tokens: TokenStream) -> syn::Result<()> {
        let items = |input: ParseStream<'_>| {
            while !input.is_empty() {
                let attributes = input.call(Attribute::parse_outer)?;
                if input.peek(keyword::shape) {
                    self.shape(input)?;
                } else if input.peek(keyword::group) {
                    self.group(input)?;
                } else if input.peek(Token![for]) {
                    self.repeat(input)?;
                } else {
                    self.declaration(attributes, input)?;
                }
            }
            Ok(())
        };
        items.parse2(tokens)
    }

    fn shape(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        input.parse::<keyword::shape>()?;
        let name: Ident = input.parse()?;
        let generics: syn::Generics = input.parse()?;
        let default = |parameter: &syn::TypeParam| parameter.default.as_ref().map(|(_, ty)| ty.to_token_stream());
        let parameters = generics.type_params().map(|one| (one.ident.to_string(), default(one))).collect();
        self.shapes.insert(name.to_string(), Shape { parameters, fields: body(input)? });
        Ok(())
    }

    fn group(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        input.parse::<keyword::group>()?;
        let keys;
        parenthesized!(keys in input);
        self.groups.push(keys.parse()?);
        self.items(body(input)?)?;
        self.groups.pop();
        Ok(())
    }

    fn repeat(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        input.parse::<Token![for]>()?;
        let (names, rows);
        parenthesized!(names in input);
        let names = names.parse::<List<Ident>>()?.0;
        input.parse::<Token![in]>()?;
        bracketed!(rows in input);
        let items = body(input)?;
        for row in rows.parse::<List<Group>>()?.0 {
            let values = split(row.stream());
            if values.len() != names.len() {
                return Err(syn::Error::new(row.span(), format!("this row needs {} values", names.len())));
            }
            let mut bindings = Bindings::new();
            for (name, value) in names.iter().zip(values) {
                // A value may refer to those before it in its row.
                let value = substitute(unbrace(value), &bindings, true);
                bindings.insert(name.to_string(), value);
            }
            self.items(substitute(items.clone(), &bindings, true))?;
        }
        Ok(())
    }

    fn declaration(&mut self, mut attributes: Vec<Attribute>, input: ParseStream<'_>) -> syn::Result<()> {
        let visibility: Visibility = input.parse()?;
        let keyword: Token![struct] = input.parse()?;
        let name = joined_name(input)?;
        let generics: syn::Generics = input.parse()?;
        let fields = if input.parse::<Option<Token![;]>>()?.is_some() {
            quote!(;)
        } else {
            let fields = self.fields(body(input)?, 0)?;
            quote!({ #(#fields),* })
        };
        let subject_of = |attribute: &Attribute| match attribute.path().get_ident()?.to_string().as_str() {
            "instruction" => Some(Subject::Instruction),
            "encoding" => Some(Subject::Encoding),
            _ => None,
        };
        let found = attributes.iter().enumerate().find_map(|(index, attribute)| Some((index, subject_of(attribute)?)));
        let Some((index, subject)) = found else {
            return Err(syn::Error::new(name.span(), "this struct needs `#[instruction(..)]` or `#[encoding(..)]`"));
        };
        let own = attributes.remove(index).meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        if !attributes.iter().any(|attribute| attribute.path().is_ident("doc")) {
            return Err(syn::Error::new(name.span(), "say in a doc comment what this is for"));
        }
        let item = syn::parse2(quote!(#(#attributes)* #visibility #keyword #name #generics #fields))?;
        self.declarations.push(Declaration { subject, keys: self.groups.iter().cloned().chain([own]).collect(), item });
        Ok(())
    }

    /// The fields of a struct, with shapes spread out. A field replaces an earlier one of its name.
    fn fields(&self, tokens: TokenStream, depth: usize) -> syn::Result<Vec<Field>> {
        let mut fields: Vec<Field> = Vec::new();
        for entry in split(tokens) {
            let one = |input: ParseStream<'_>| match input.parse::<Option<Token![..]>>()? {
                Some(_) => self.spread(input, depth),
                None => Ok(vec![Field::parse_named(input)?]),
            };
            for field in one.parse2(entry)? {
                match fields.iter_mut().find(|earlier| earlier.ident == field.ident) {
                    Some(earlier) => *earlier = field,
                    None => fields.push(field),
                }
            }
        }
        Ok(fields)
    }

    fn spread(&self, input: ParseStream<'_>, depth: usize) -> syn::Result<Vec<Field>> {
        let name: Ident = input.parse()?;
        let error = |message: &str| syn::Error::new(name.span(), message);
        let shape = self.shapes.get(&name.to_string()).ok_or_else(|| error("no earlier shape has this name"))?;
        if depth > self.shapes.len() {
            return Err(error("this shape contains itself"));
        }
        let given = if input.is_empty() { None } else { Some(input.parse::<syn::AngleBracketedGenericArguments>()?) };
        let mut given = given.iter().flat_map(|given| &given.args).map(ToTokens::to_token_stream);
        let mut bindings = Bindings::new();
        for (parameter, default) in &shape.parameters {
            let default = default.clone().map(|default| substitute(default, &bindings, false));
            let value = given.next().or(default).ok_or_else(|| error("this shape needs more arguments"))?;
            bindings.insert(parameter.clone(), value);
        }
        if given.next().is_some() {
            return Err(error("this shape takes fewer arguments"));
        }
        self.fields(substitute(shape.fields.clone(), &bindings, false), depth + 1)
    }
}

fn body(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let inside;
    braced!(inside in input);
    inside.parse()
}

fn joined_name(input: ParseStream<'_>) -> syn::Result<Ident> {
    let first: Ident = input.parse()?;
    let mut name = first.to_string();
    while !(input.peek(token::Brace) || input.peek(Token![;]) || input.peek(Token![<])) {
        name += &input.parse::<TokenTree>()?.to_string();
    }
    let mut name: Ident = syn::parse_str(&name).map_err(|_| syn::Error::new(first.span(), "this makes no name"))?;
    name.set_span(first.span());
    Ok(name)
}

/// Splits at the commas that are outside all brackets, angle brackets included.
pub fn split(tokens: TokenStream) -> Vec<TokenStream> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    let (mut depth, mut in_operator) = (0, false);
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let punct = if let TokenTree::Punct(punct) = &token { Some(punct) } else { None };
        let shift = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == '<');
        match punct.map(|punct| punct.as_char()) {
            Some(',') if depth == 0 => {
                pieces.push(piece.drain(..).collect());
                continue;
            }
            Some('<') if !in_operator && !shift => depth += 1,
            Some('>') if depth > 0 => depth -= 1,
            _ => {}
        }
        in_operator = punct.is_some_and(|punct| punct.as_char() == '<' && punct.spacing() == Spacing::Joint && shift);
        piece.push(token);
    }
    pieces.push(piece.into_iter().collect());
    pieces.retain(|piece: &TokenStream| !piece.is_empty());
    pieces
}

/// A value in a loop's row goes in braces if it is empty or has commas.
fn unbrace(value: TokenStream) -> TokenStream {
    match syn::parse2::<Group>(value.clone()) {
        Ok(group) if group.delimiter() == Delimiter::Brace => group.stream(),
        _ => value,
    }
}

/// Replaces names by their values: `$name` and `{name}` in strings if `marked`, or else the bare name.
pub fn substitute(tokens: TokenStream, bindings: &Bindings, marked: bool) -> TokenStream {
    let mut output = Vec::new();
    for token in tokens {
        let after_mark = matches!(output.last(), Some(TokenTree::Punct(mark)) if mark.as_char() == '$');
        match token {
            TokenTree::Ident(name) if after_mark == marked && bindings.contains_key(&name.to_string()) => {
                output.truncate(output.len() - usize::from(marked));
                output.extend(bindings[&name.to_string()].clone());
            }
            TokenTree::Group(group) => {
                let mut replaced = Group::new(group.delimiter(), substitute(group.stream(), bindings, marked));
                replaced.set_span(group.span());
                output.push(replaced.into());
            }
            TokenTree::Literal(literal) if marked => output.push(interpolate(literal, bindings).into()),
            other => output.push(other),
        }
    }
    output.into_iter().collect()
}

fn interpolate(literal: Literal, bindings: &Bindings) -> Literal {
    let text_of = |tokens: TokenStream| syn::parse2::<LitStr>(tokens).map(|text| text.value());
    if !literal.to_string().contains('{') {
        return literal;
    }
    let Ok(text) = text_of(literal.to_token_stream()) else { return literal };
    let replace = |text: String, (name, value): (&String, &TokenStream)| {
        text.replace(&format!("{{{name}}}"), &text_of(value.clone()).unwrap_or_else(|_| value.to_string()))
    };
    let mut replaced = Literal::string(&bindings.iter().fold(text, replace));
    replaced.set_span(literal.span());
    replaced
}
