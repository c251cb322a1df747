//! What can go wrong, and how it is told.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use opsmith::{Diagnostic, Faults, asm, shown};

use crate::files::{Input, wants_colour};

pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// A file as a whole is wrong, or out of reach.
    File(String),
    Text(Input, Faults),
    InAssembly(Faults<asm::Fault>),
    Several(Vec<Failure>),
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn in_file(name: impl Display, message: impl Display) -> Self {
        Self::File(format!("{name}: error: {message}"))
    }

    pub fn in_text(input: Input, faults: Faults) -> Self {
        Self::Text(input, faults)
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
            Self::Usage(message) => writeln!(out, "error: {message}"),
            Self::File(message) => writeln!(out, "{}", shown(message)),
            Self::Several(all) => all.iter().try_for_each(|failure| failure.write(out, with_source)),
            Self::InAssembly(faults) => faults.iter().try_for_each(|fault| {
                writeln!(out, "{fault}")?;
                let line = Some(&fault.line).filter(|line| with_source && !line.is_empty());
                line.map_or(Ok(()), |line| writeln!(out, "{}", excerpt(line, &fault.diagnostic)))
            }),
            Self::Text(input, faults) => {
                let source = asm::decode_text(if with_source { &input.bytes } else { &[] });
                let lines: Vec<_> = source.lines().collect();
                faults.iter().try_for_each(|fault| {
                    writeln!(out, "{}:{fault}", shown(&input.name))?;
                    let line = lines.get((fault.place.line as usize).wrapping_sub(1));
                    line.map_or(Ok(()), |line| writeln!(out, "{}", excerpt(line, fault)))
                })
            }
        }
    }
}

/// The source line, with a caret under the fault.
fn excerpt(line: &str, fault: &Diagnostic) -> String {
    let at = line.floor_char_boundary((fault.place.column as usize).saturating_sub(1));
    let snippet =
        Snippet::source(line).line_start(fault.place.line as usize).annotation(AnnotationKind::Primary.span(at..at));
    let renderer = if wants_colour(&io::stderr()) { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[Group::with_level(Level::ERROR).element(snippet)])
}
