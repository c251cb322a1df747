//! The sections of a page, in Markdown.

use std::fmt::Write;

use syn::Ident;

use super::layout::{self, Layout};
use super::processors::Set;
use super::{Processors, Record, dotted};
use crate::facts::flatten;
use crate::instruction::forms::{self, Instance};
use crate::instruction::operands::{self, Operand};
use crate::list::Entry;
use crate::predicate::Predicate;
use crate::template::Declaration;

/// One layout of an instruction, with one opcode.
struct Placed<'a> {
    instance: &'a Instance,
    layout: Layout,
    opcode: String,
    processors: Set,
}

pub fn page(mut declaration: Declaration, known: &[Record], table: &Processors) -> darling::Result<String> {
    let operands = operands::take(&mut declaration.item.fields)?;
    let (name, instances) = (&declaration.item.ident, forms::instances(&declaration, &operands)?);
    let mut placed = Vec::new();
    for instance in &instances {
        // The newest generation comes first.
        for row in instance.keys.rows(name)?.into_iter().rev() {
            for layout in layout::members(&row.encoding, known, &[])? {
                let has = |field: &Ident| operands.iter().any(|operand| operand.name == *field);
                let suits = layout.fields().iter().all(|field| !field.bits.required || has(field.name));
                let processors =
                    table.passing(&Predicate::All(vec![row.predicate.clone(), layout.keys.facts.predicate()]));
                if suits && processors.contains(&true) {
                    let opcode = layout::sum([&row.opcode].into_iter().chain(&layout.offsets));
                    placed.push(Placed { instance, layout, opcode, processors });
                }
            }
        }
    }
    let lines = match known.first().is_some_and(Record::has_written_types) {
        true => dotted::syntax(&declaration.item, &instances, known, table)?,
        false => syntax(&declaration.item, &operands, &instances),
    };
    let sections = [
        ("Syntax", lines + &other_names(&instances[0], table)),
        ("Processors", processors(&placed, table)),
        ("Implicit registers", implicit(&placed)),
        ("Bit layout", layouts(&placed, table)),
    ];
    let filled = sections.iter().filter(|(_, text)| !text.is_empty());
    Ok(filled.map(|(title, text)| format!("\n\n# {title}\n\n{text}\n")).collect())
}

/// The distinct keys in their order, each with its values.
pub fn grouped<K: PartialEq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn distinct(words: impl Iterator<Item = String>) -> Vec<String> {
    grouped(words.map(|word| (word, ()))).into_iter().map(|group| group.0).collect()
}

fn union(placed: &[&Placed<'_>]) -> Set {
    let count = placed.first().map_or(0, |one| one.processors.len());
    (0..count).map(|processor| placed.iter().any(|one| one.processors[processor])).collect()
}

fn syntax(item: &syn::ItemStruct, operands: &[Operand], instances: &[Instance]) -> String {
    let names = |defaulted| {
        let written =
            operands.iter().filter(move |operand| operand.tied_to.is_none() && operand.defaulted == defaulted);
        written.map(|operand| operand.name.to_string())
    };
    let (given, optional) = (Vec::from_iter(names(false)), Vec::from_iter(names(true)));
    let types: String = item.generics.type_params().map(|parameter| format!(".{}", parameter.ident)).collect();
    // Only its type says whether a field of a text-only instruction is a word or an operand.
    let has_words = !instances[0].keys.has_opcode() && item.generics.params.len() + optional.len() > 0;
    let lines = distinct(instances.iter().map(|Instance { keys, .. }| {
        let start = keys.mnemonic(&item.ident) + &keys.fixed_words().concat();
        let modifiers: String = optional.iter().map(|name| format!(" [{name}]")).collect();
        match has_words {
            true => format!("{start}[.words]{types} operands"),
            false => format!("{start} {}", given.join(", ")).trim_end().to_owned() + &modifiers,
        }
    }));
    let mut text = format!("```text\n{}\n```\n", lines.join("\n"));
    if has_words {
        for (label, names) in [("Required", given), ("Optional", optional)].iter().filter(|list| !list.1.is_empty()) {
            _ = writeln!(text, "{label}: `{}`.", names.join("`, `"));
        }
        let name = &item.ident;
        _ = writeln!(text, "\nA field whose type is a word joins the mnemonic. `explain {name}` spells out each form.");
    }
    text
}

fn other_names(instance: &Instance, table: &Processors) -> String {
    let mut text = String::new();
    for (name, printed) in instance.keys.other_names() {
        _ = match printed {
            Some(printed) => writeln!(text, "\nIts name is `{name}` on {}.", table.words(&table.passing(printed))),
            None => writeln!(text, "\n`{name}` is an alias."),
        };
    }
    text
}

fn processors(placed: &[Placed<'_>], table: &Processors) -> String {
    let each = placed.chunk_by(|a, b| std::ptr::eq(a.instance, b.instance)).map(|own| {
        let (instance, having) = (own[0].instance, union(&own.iter().collect::<Vec<_>>()));
        let needs = Some(instance.keys.facts.predicate().to_string()).filter(|needs| needs != "all()");
        let place = table.words(&having) + &needs.map_or(String::new(), |needs| format!(", where `{needs}` holds"));
        let modifiers: Vec<_> = instance.modifiers.iter().map(|modifier| format!("`{modifier}`")).collect();
        ((place, modifiers.join(", ")), instance.suffixes())
    });
    match &grouped(each)[..] {
        [((place, _), types)] if types[0].is_empty() => format!("{place}."),
        rows => rows.iter().fold("| types | own modifiers | processors |\n|---|---|---|\n".into(), |text, row| {
            let ((place, modifiers), types) = row;
            let types: Vec<_> =
                types.iter().filter(|types| !types.is_empty()).map(|types| format!("`{types}`")).collect();
            format!("{text}| {} | {modifiers} | {place} |\n", types.join(" "))
        }),
    }
}

fn implicit(placed: &[Placed<'_>]) -> String {
    let list = |side: usize| {
        let entries = placed.iter().flat_map(|Placed { instance, layout, .. }| {
            let [own, shared] =
                [&instance.keys.facts, &layout.keys.facts].map(|facts| facts.implicit().into_iter().nth(side));
            let applies = |entry: &&Entry<Ident, _>| flatten(&instance.keys.ignores).all(|ignored| *ignored != entry.0);
            own.into_iter().flatten().chain(shared.into_iter().flatten().filter(applies))
        });
        let words = distinct(entries.map(|Entry(register, when)| match when {
            Some(when) => format!("`{register}` if `{when}`"),
            None => format!("`{register}`"),
        }));
        if words.is_empty() { "none".into() } else { words.join(", ") }
    };
    format!("Reads: {}. Writes: {}.", list(0), list(1))
}

fn layouts(placed: &[Placed<'_>], table: &Processors) -> String {
    let mut text = String::new();
    for ((name, opcode), alike) in grouped(placed.iter().map(|one| ((&one.layout.item.ident, &one.opcode), one))) {
        let Placed { instance, layout, .. } = alike[0];
        let picture = layout.picture(|field| {
            let is_operand =
                instance.operands.iter().any(|operand| operand.name == *field && operand.tied_to.is_none());
            match flatten(&instance.keys.fixed).find(|fixed| fixed.0 == *field) {
                _ if field == "opcode" => Some(format!("opcode = {opcode}")),
                Some(fixed) => Some(format!("{field} = {}", layout::sum([&fixed.1].into_iter()))),
                None => is_operand.then(|| field.to_string()),
            }
        });
        if !picture.is_empty() {
            let (open, on) = (if text.is_empty() { " open" } else { "" }, table.words(&union(&alike)));
            let suffix =
                layout.keys.suffix.as_ref().map_or(String::new(), |suffix| format!(" (<code>{suffix}</code>)"));
            _ = writeln!(
                text,
                "<details{open}><summary><code>{name}</code>{suffix} on {on}</summary>{picture}</details>"
            );
        }
    }
    text
}
