//! Faults in a source, and the chain of macros and includes that leads to each.

use std::fmt::{self, Display};
use std::rc::Rc;

use opsmith_core::{Diagnostic, Place, shown};
use rustc_hash::FxHashSet;

/// A fault or a warning. It displays as `FILE:LINE:COL: error: message`, with a line for each of its notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The name of the source, or the path of an included file.
    pub file: String,
    /// The place in that file, and the message. In a macro, the column counts with the arguments put in.
    pub diagnostic: Diagnostic,
    /// A warning does not stop the assembly.
    pub is_warning: bool,
    /// The line, with a macro's arguments put in. It is empty if the fault showed only at the end of the source.
    pub line: String,
    /// The macro calls, repetitions and includes that led there, the innermost first.
    pub notes: Vec<Note>,
}

/// A step on the way to a [`Fault`]. It displays as `FILE:LINE:COL: note: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The file that has the macro call, the repetition or the include.
    pub file: String,
    /// The place in it, and which of those it is.
    pub diagnostic: Diagnostic,
}

impl Fault {
    /// An error that has neither the text of its line nor notes.
    pub fn error(file: impl Into<String>, diagnostic: Diagnostic) -> Self {
        Self { file: file.into(), diagnostic, is_warning: false, line: String::new(), notes: Vec::new() }
    }
}

fn write_line(f: &mut fmt::Formatter<'_>, file: &str, level: &str, diagnostic: &Diagnostic) -> fmt::Result {
    let Diagnostic { place: Place { line, column }, message } = diagnostic;
    write!(f, "{}:{line}:{column}: {level}: {}", shown(file), shown(message))
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(f, &self.file, "note", &self.diagnostic)
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(f, &self.file, if self.is_warning { "warning" } else { "error" }, &self.diagnostic)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl std::error::Error for Fault {}

/// A place in one of the files that were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// A place in the source and the way there, kept to report a fault that shows later.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    site: Site,
    /// The innermost step, among [`Trail::kept`].
    step: Option<u32>,
}

impl Origin {
    /// The place that `place` stands for in a text that starts on the next line.
    pub fn below(self, place: Place) -> Self {
        Self {
            site: Site { line: self.site.line.saturating_add(place.line), column: place.column, ..self.site },
            ..self
        }
    }
}

/// Why the assembler reads lines from elsewhere.
#[derive(Clone)]
pub(super) enum Detour {
    Include,
    Repetition,
    Macro(Rc<str>),
}

struct Step {
    detour: Detour,
    from: Site,
    /// Where it is in [`Trail::kept`], once an origin needs it.
    kept: Option<u32>,
}

/// Of a longer chain, only both ends are shown.
const MOST_NOTES: usize = 20;

/// Where the assembler is, how it got there, and what it has found.
#[derive(Default)]
pub(super) struct Trail {
    pub files: Vec<String>,
    pub file: u32,
    pub line: u32,
    /// Where further lines start in a statement that a comment stretches over several.
    pub folds: Vec<usize>,
    steps: Vec<Step>,
    kept: Vec<(Detour, Origin)>,
    pub faults: Vec<Fault>,
    /// Each place with a fault, the line of the source that led there, and whether it is only a warning. A repetition
    /// reports a fault once.
    reported: FxHashSet<(Site, Site, bool)>,
    /// How often an error has come again there.
    pub repeated_errors: u32,
}

impl Trail {
    /// The place of byte `offset` in the current statement.
    #[inline]
    pub fn site(&self, offset: usize) -> Site {
        let folded = self.folds.partition_point(|&fold| fold <= offset);
        let column = offset - self.folds[..folded].last().unwrap_or(&0) + 1;
        let line = self.line.saturating_add(folded as u32);
        Site { file: self.file, line, column: column.try_into().unwrap_or(u32::MAX) }
    }

    #[inline]
    pub fn enter(&mut self, detour: Detour, from: Site) {
        self.folds.clear();
        self.steps.push(Step { detour, from, kept: None });
    }

    #[inline]
    pub fn leave(&mut self) {
        self.steps.pop();
    }

    pub fn origin(&mut self, site: Site) -> Origin {
        let first_new = self.steps.iter().rposition(|step| step.kept.is_some()).map_or(0, |last| last + 1);
        let mut outer = self.steps[..first_new].last().and_then(|step| step.kept);
        for step in &mut self.steps[first_new..] {
            self.kept.push((step.detour.clone(), Origin { site: step.from, step: outer }));
            step.kept = Some(self.kept.len() as u32 - 1);
            outer = step.kept;
        }
        Origin { site, step: outer }
    }

    #[cold]
    pub fn report(&mut self, origin: Origin, message: String, line: &str, is_warning: bool) {
        let step = |origin: Origin| origin.step.map(|step| &self.kept[step as usize]);
        let chain = || std::iter::successors(step(origin), |(_, outer)| step(*outer));
        let outermost = chain().last().map_or(origin.site, |(_, outer)| outer.site);
        if !self.reported.insert((origin.site, outermost, is_warning)) {
            self.repeated_errors += u32::from(!is_warning);
            return;
        }
        let file = |site: Site| self.files[site.file as usize].clone();
        let diagnostic = |Site { line, column, .. }, message| Diagnostic { place: Place { line, column }, message };
        let (count, end) = (chain().count(), MOST_NOTES / 2);
        let shown = chain().enumerate().filter(|&(index, _)| index < end || index + end >= count);
        let notes = shown.map(|(index, (detour, Origin { site, .. }))| {
            let mut message = match detour {
                Detour::Include => "in the file included here".to_owned(),
                Detour::Repetition => "in this repetition".to_owned(),
                Detour::Macro(name) => format!("in this call of `{name:.64}`"),
            };
            if index + 1 == end && count > MOST_NOTES {
                message += &format!(", inside {} more that are not shown", count - MOST_NOTES);
            }
            Note { file: file(*site), diagnostic: diagnostic(*site, message) }
        });
        let line = if self.folds.is_empty() { line.to_owned() } else { String::new() };
        let (site, notes) = (origin.site, notes.collect());
        self.faults.push(Fault { file: file(site), diagnostic: diagnostic(site, message), is_warning, line, notes });
    }
}
