//! An explanation as pages of a manual.

use std::fmt::{self, Formatter};

use super::{Article, Entry, Explanation, Field, Generation};

const WIDTH: usize = 100;

/// Writes rows whose columns line up, under a heading. The last column is folded.
fn table(f: &mut Formatter<'_>, heading: &str, rows: &[Vec<String>]) -> fmt::Result {
    let Some(columns) = rows.first().map(Vec::len) else { return Ok(()) };
    let widths: Vec<_> = (0..columns - 1).map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0)).collect();
    writeln!(f, "\n{heading}")?;
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let start: String = cells.map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        folded(f, &format!("  {start}"), &row[columns - 1])
    })
}

/// Writes `text` after `start`, and under its end where the line is full.
fn folded(f: &mut Formatter<'_>, start: &str, text: &str) -> fmt::Result {
    let (mut line, room) = (start.to_owned(), WIDTH.max(start.len() + 40));
    for word in text.split(' ') {
        if line.len() > start.len() && line.len() + word.len() > room {
            writeln!(f, "{}", line.trim_end())?;
            line = " ".repeat(start.len());
        }
        line = line + word + " ";
    }
    writeln!(f, "{}", line.trim_end())
}

fn effects(uses: &[String], defs: &[String]) -> String {
    let lists = [("reads", uses), ("writes", defs)].into_iter().filter(|(_, list)| !list.is_empty());
    lists.map(|(verb, list)| format!("{verb} {}", list.join(", "))).collect::<Vec<_>>().join("; ")
}

fn field_row(Field { name, role, takes, registers, range, flags }: &Field) -> Vec<String> {
    let details = [
        registers.filter(|&count| count > 1).map(|count| format!("{count} registers")),
        range.map(|(low, high)| format!("from {low} to {high}")),
        (!flags.is_empty()).then(|| format!("with {}", flags.join(", "))),
    ];
    let takes = details.into_iter().flatten().fold(takes.clone(), |text, detail| format!("{text}; {detail}"));
    vec![name.to_string(), role.to_string(), takes]
}

fn with_needs(span: &str, needs: &[&str]) -> String {
    if needs.is_empty() { span.into() } else { format!("{span}; needs {}", needs.join(", ")) }
}

impl Article {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Entry { aliases, syntax, fields, uses, defs, needs, rules, forms, .. } = &self.entry;
        writeln!(f, "\nOn {}:\n  {syntax}", self.processor)?;
        for (label, text) in
            [("aliases", aliases.join(", ")), ("needs", needs.join(", ")), ("implicitly", effects(uses, defs))]
        {
            if !text.is_empty() {
                writeln!(f, "  {label}: {text}")?;
            }
        }
        table(f, "Fields:", &fields.iter().map(field_row).collect::<Vec<_>>())?;
        table(f, "Rules:", &rules.iter().map(|rule| vec![rule.clone()]).collect::<Vec<_>>())?;
        for form in forms {
            let suffix = if form.suffix.is_empty() { String::new() } else { format!(" ({})", form.suffix) };
            let literal = if form.literal > 0 { ", and a literal may follow" } else { "" };
            let unit = if form.size == 1 { "byte" } else { "bytes" };
            write!(f, "\n{}{suffix}: opcode {}, {} {unit}{literal}\n{form}", form.layout, form.opcode, form.size)?;
        }
        let row = |Generation { span, name, opcodes, uses, defs, .. }: &Generation| {
            let opcodes: Vec<_> = opcodes.iter().map(|(layout, opcode)| format!("{layout} {opcode}")).collect();
            vec![name.clone(), opcodes.join(", "), effects(uses, defs), span.clone()]
        };
        table(f, "Where it exists:", &self.generations.iter().map(row).collect::<Vec<_>>())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, alike) in self.0.chunk_by(|a, b| a.entry.rust_name == b.entry.rust_name).enumerate() {
            let Entry { name, rust_name, description, .. } = &alike[0].entry;
            let name = if alike.len() == 1 { name } else { name.split('.').next().unwrap_or(name) };
            writeln!(f, "{}{name} (struct {rust_name})", if index == 0 { "" } else { "\n" })?;
            folded(f, "  ", description)?;
            if let [only] = alike {
                only.write(f)?;
                continue;
            }
            let row = |article: &Article| {
                let spans: Vec<_> = article.generations.iter().map(|generation| &*generation.span).collect();
                vec![article.entry.syntax.clone(), with_needs(&spans.join(", "), &article.entry.needs)]
            };
            let heading = format!("Forms (ask for one, such as `{}`, to see its fields):", alike[0].entry.name);
            table(f, &heading, &alike.iter().map(row).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
