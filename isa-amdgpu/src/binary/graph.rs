//! A control-flow graph in the language of Graphviz.

use std::fmt::{self, Display};

use super::Function;
use crate::object::spelling::shown;

/// Text inside a label in quotes, where a backslash and an ampersand would start an escape.
fn label(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        text.split_inclusive(['"', '\\', '&']).try_for_each(|run| match run.as_bytes() {
            [.., sign @ (b'"' | b'\\')] => write!(out, "{}\\{}", &run[..run.len() - 1], char::from(*sign)),
            [.., b'&'] => write!(out, "{run}amp;"),
            _ => out.write_str(run),
        })
    })
}

impl Function {
    /// Its blocks with their instructions, as a graph for `dot`. An edge is dashed if no branch is taken on it.
    pub fn graphviz(&self) -> impl Display {
        fmt::from_fn(|out| {
            let name = shown(self.name.as_deref().unwrap_or_default()).to_string();
            let name = label(&name);
            writeln!(out, "digraph {{\n  label=\"{name}\"; labelloc=t\n  node [shape=box, fontname=monospace]")?;
            for (index, block) in self.blocks.iter().enumerate() {
                let instructions = &self.instructions[block.instructions.clone()];
                write!(out, "  b{index} [label=\"{:#x}:\\l", instructions[0].address)?;
                instructions.iter().try_for_each(|at| write!(out, "  {}\\l", label(&at.inst.to_text(&self.target))))?;
                writeln!(out, "\"{}]", if block.leaves { ", peripheries=2" } else { "" })?;
                for &next in &block.successors {
                    writeln!(out, "  b{index} -> b{next}{}", if next == index + 1 { " [style=dashed]" } else { "" })?;
                }
            }
            writeln!(out, "}}")
        })
    }
}
