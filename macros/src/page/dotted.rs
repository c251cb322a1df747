//! The syntax of a text-only instruction, with the words and operands that its clauses allow on some target.
//!
//! It is what `explain` shows for one target. That works from constants, which no macro can evaluate.

use std::fmt::Write;

use syn::parse::{ParseStream, Parser};
use syn::{GenericArgument, Ident, ItemStruct, LitStr, PathArguments, Type};

use super::text::grouped;
use super::{Processors, Record};
use crate::instruction::clauses::{self, Test};
use crate::instruction::forms::Instance;
use crate::instruction::operands::Operand;

/// The name of a field's type, and whether that stands in an `Option`.
fn type_name(ty: &Type) -> Option<(&Ident, bool)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    match &last.arguments {
        PathArguments::AngleBracketed(inside)
            if last.ident == "Option"
                && let Some(GenericArgument::Type(inner)) = inside.args.first() =>
        {
            Some((type_name(inner)?.0, true))
        }
        _ => Some((&last.ident, false)),
    }
}

/// The types whose records the page needs.
pub fn types(item: &ItemStruct) -> impl Iterator<Item = &Ident> {
    item.fields.iter().filter_map(|field| Some(type_name(&field.ty)?.0))
}

struct Field {
    name: String,
    /// As its type's record has it: `one_of`, `switch`, or the place of an operand.
    style: String,
    /// What it can be if it is given: the words of a modifier, or for an operand an empty one.
    choices: Vec<String>,
    is_optional: bool,
}

impl Field {
    fn new(operand: &Operand, known: &[Record], table: &Processors) -> syn::Result<Self> {
        let found = type_name(&operand.ty)
            .and_then(|(ty, is_optional)| Some((known.iter().find(|record| record.name == *ty)?, is_optional)));
        let (record, is_optional) = found.ok_or_else(|| syn::Error::new_spanned(&operand.ty, "expected a path"))?;
        let read = |input: ParseStream<'_>| {
            let style = input.parse::<Option<Ident>>()?.map(|style| style.to_string()).unwrap_or_default();
            Ok((style, Vec::from_iter(std::iter::from_fn(|| input.parse::<LitStr>().ok()).map(|word| word.value()))))
        };
        let (style, mut choices) = read.parse2(record.keys.clone())?;
        let exists = operand.only.as_ref().is_none_or(|only| table.passing(only).contains(&true));
        choices.resize(if exists { choices.len().max(1) } else { 0 }, String::new());
        Ok(Self { name: operand.name.to_string(), is_optional: is_optional || style == "switch", style, choices })
    }

    fn is_modifier(&self) -> bool {
        matches!(&*self.style, "one_of" | "switch")
    }
}

/// One choice of types.
struct Form {
    fields: Vec<Field>,
    /// The words that each line has, with their dots.
    fixed: String,
    clauses: Vec<(Test, Test)>,
}

/// The choice for each field that is given.
type Line<'a> = Vec<Option<&'a str>>;

fn is_meant(word: &str, wanted: &str) -> bool {
    let rest = wanted.strip_suffix("::*").and_then(|stem| word.strip_prefix(stem));
    word == wanted || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

impl Form {
    /// A test of the target, or of the value of an operand, has no answer.
    fn passes(&self, test: &Test, line: &Line<'_>) -> Option<bool> {
        let given = |field: &u8| line[usize::from(*field)];
        match test {
            Test::Word(Some(field), wanted) => Some(given(field).is_some_and(|word| is_meant(word, wanted))),
            Test::Word(None, wanted) => {
                Some(line.iter().flatten().copied().chain(self.fixed.split('.')).any(|word| is_meant(word, wanted)))
            }
            Test::Given(field) => Some(given(field).is_some()),
            Test::Within(field, ..) => given(field).is_none().then_some(true),
            Test::Has(field, _) => given(field).is_none().then_some(false),
            Test::On(..) => None,
            Test::Not(inner) => self.passes(inner, line).map(|passes| !passes),
            Test::All(terms) | Test::Any(terms) => {
                let decisive = matches!(test, Test::Any(_));
                let answers = Vec::from_iter(terms.iter().map(|term| self.passes(term, line)));
                if answers.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    (!answers.contains(&None)).then_some(!decisive)
                }
            }
        }
    }

    fn depends_on(&self, test: &Test, field: usize) -> bool {
        match test {
            Test::Word(None, wanted) => self.fields[field].choices.iter().any(|word| is_meant(word, wanted)),
            Test::Word(Some(own), _) | Test::Given(own) | Test::Within(own, ..) | Test::Has(own, _) => {
                usize::from(*own) == field
            }
            Test::On(..) => false,
            Test::Not(inner) => self.depends_on(inner, field),
            Test::All(terms) | Test::Any(terms) => terms.iter().any(|term| self.depends_on(term, field)),
        }
    }

    /// Whether the clauses can be met with this choice for one field, by giving others of the set `free`.
    fn allows<'a>(&'a self, mut line: Line<'a>, field: usize, choice: Option<&'a str>, mut free: u32) -> bool {
        (line[field], free) = (choice, free & !(1 << field));
        let breaks = |(when, then): &&(Test, Test)| {
            self.passes(when, &line) == Some(true) && self.passes(then, &line) == Some(false)
        };
        let Some((when, then)) = self.clauses.iter().find(breaks) else { return true };
        (0..line.len()).filter(|&other| self.depends_on(when, other) || self.depends_on(then, other)).any(|other| {
            let was_free = free >> other & 1 == 1;
            free &= !(1 << other);
            was_free && self.fields[other].choices.iter().any(|word| self.allows(line.clone(), other, Some(word), free))
        })
    }

    /// Drops the choices that no line has, and finds the fields that none can do without.
    fn narrow(&mut self) {
        let least = Vec::from_iter(self.fields.iter().map(|it| (!it.is_optional && !it.is_modifier()).then_some("")));
        for index in 0..self.fields.len() {
            let (field, allows) = (&self.fields[index], |choice| self.allows(least.clone(), index, choice, !0));
            let choices = field.choices.iter().filter(|word| allows(Some(word.as_str()))).cloned().collect();
            let is_optional = field.is_optional && allows(None);
            (self.fields[index].choices, self.fields[index].is_optional) = (choices, is_optional);
        }
    }
}

/// The line of a form up to its types and after them, and the words for each name in it.
fn describe(name: &Ident, instance: &Instance, known: &[Record], table: &Processors) -> syn::Result<[String; 3]> {
    let Instance { keys, operands, .. } = instance;
    let (mnemonic, [prefix, suffix], (first, last)) = (keys.mnemonic(name), keys.fixed_words(), keys.ends(operands)?);
    let lead = mnemonic.find('.').map_or("", |dot| &mnemonic[dot..]);
    let clauses = keys.require.iter().map(|written| clauses::read(written.0.clone(), operands));
    let mut form = Form {
        fields: operands.iter().map(|operand| Field::new(operand, known, table)).collect::<syn::Result<_>>()?,
        fixed: [lead, &prefix, &suffix, &instance.suffixes()].concat(),
        clauses: clauses.collect::<syn::Result<Vec<_>>>()?.concat(),
    };
    form.narrow();

    let (mut modifiers, mut list, mut legend) = ([const { String::new() }; 3], Vec::<String>::new(), String::new());
    for (index, field) in form.fields.iter().enumerate() {
        let optional = |text: String| if field.is_optional { format!("{{{text}}}") } else { text };
        let (name, comma) = (&field.name, if list.is_empty() { " " } else { ", " });
        let modifiers = &mut modifiers[usize::from(1 + (last >> index & 1) - (first >> index & 1))];
        match (&*field.style, &field.choices[..], &mut list[..]) {
            (_, [], _) | ("Guard", ..) => {}
            (_, [only], _) if field.is_modifier() => *modifiers += &optional(format!(".{only}")),
            (_, words, _) if field.is_modifier() => {
                *modifiers += &optional(format!(".{name}"));
                _ = writeln!(legend, "- *{name}*: `.{}`", words.join("` `."));
            }
            ("Piped", _, [first, ..]) => *first += &optional(format!("|{name}")),
            ("Inside", _, [.., last]) if let Some(end) = last.rfind(']') => {
                last.insert_str(end, &optional(format!(", {name}")))
            }
            ("Address", ..) => list.push(optional(format!("{comma}[{name}]"))),
            _ => list.push(optional(format!("{comma}{name}"))),
        }
    }
    let [first, middle, last] = modifiers;
    Ok([[mnemonic, first, prefix, middle, suffix].concat(), last + &list.concat(), legend])
}

/// Forms that differ only in their types share a line.
pub fn syntax(item: &ItemStruct, instances: &[Instance], known: &[Record], table: &Processors) -> syn::Result<String> {
    let forms = instances.iter().map(|one| Ok((describe(&item.ident, one, known, table)?, one.suffixes())));
    let mut text = String::new();
    for ([start, end, legend], types) in grouped(forms.collect::<syn::Result<Vec<_>>>()?.into_iter()) {
        _ = match &types[..] {
            [only] => writeln!(text, "```text\n{start}{only}{end}\n```\n{legend}"),
            _ => writeln!(text, "```text\n{start}.types{end}\n```\n{legend}- *types*: `{}`\n", types.join("` `")),
        };
    }
    Ok(format!(
        "{text}`opsmith explain {}` shows this for one target, with the rules between the fields.\n",
        item.ident
    ))
}
