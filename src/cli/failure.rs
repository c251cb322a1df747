//! What can go wrong, and how it is told.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use opsmith::{Faults, Place, asm, shown};

use crate::files::{Input, wants_colour};

pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// The file of this name is wrong as a whole, or out of reach.
    File(String, String),
    /// A fault that lies in no one file.
    Other(String),
    Text(Input, Faults),
    InAssembly(Faults<asm::Fault>),
    Several(Vec<Failure>),
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn in_file(name: impl Display, message: impl Display) -> Self {
        Self::File(name.to_string(), message.to_string())
    }

    /// Every result, or else every failure.
    pub fn gather<T>(results: impl Iterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let mut failures = Vec::new();
        let values = results.filter_map(|result| result.map_err(|failure| failures.push(failure)).ok()).collect();
        if failures.is_empty() { Ok(values) } else { Err(Self::Several(failures)) }
    }

    pub fn report(self) -> ExitCode {
        let mut errors = BufWriter::with_capacity(1 << 16, io::stderr().lock());
        // With standard error gone, the exit status is all that is left to tell.
        let _ = self.write(&mut errors, io::stderr().is_terminal());
        let status = if self.is_usage() { 2 } else { 1 };
        // The process is about to end, and freeing many faults takes as long as writing them.
        std::mem::forget(self);
        ExitCode::from(status)
    }

    fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_)) || matches!(self, Self::Several(all) if all.iter().any(Self::is_usage))
    }

    fn write(&self, out: &mut impl Write, with_source: bool) -> io::Result<()> {
        match self {
            Self::Usage(message) | Self::Other(message) => writeln!(out, "error: {}", shown(message)),
            Self::File(name, message) => writeln!(out, "{}: error: {}", shown(name), shown(message)),
            Self::Several(all) => all.iter().try_for_each(|failure| failure.write(out, with_source)),
            Self::InAssembly(faults) => faults.iter().try_for_each(|fault| {
                writeln!(out, "{fault}")?;
                let line = Some(&fault.line).filter(|line| with_source && !line.is_empty());
                line.map_or(Ok(()), |line| writeln!(out, "{}", excerpt(line, fault.diagnostic.place)))
            }),
            Self::Text(input, faults) => {
                let source = asm::decode_text(if with_source { &input.bytes } else { &[] });
                let lines: Vec<_> = source.lines().collect();
                faults.iter().try_for_each(|fault| {
                    writeln!(out, "{}:{fault}", shown(&input.name))?;
                    let line = lines.get((fault.place.line as usize).wrapping_sub(1));
                    line.map_or(Ok(()), |line| writeln!(out, "{}", excerpt(line, fault.place)))
                })
            }
        }
    }
}

/// The source line, with a caret under the place.
pub fn excerpt(line: &str, place: Place) -> String {
    let at = line.floor_char_boundary((place.column as usize).saturating_sub(1));
    let snippet =
        Snippet::source(line).line_start(place.line as usize).annotation(AnnotationKind::Primary.span(at..at));
    let renderer = if wants_colour(&io::stderr()) { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[Group::with_level(Level::ERROR).element(snippet)])
}
