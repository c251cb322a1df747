//! What a check finds, and where.

use std::fmt;

use opsmith_codegen::asm::Location;

use super::Written;
use crate::object::ObjectFile;
use crate::object::spelling::shown;
use crate::ordering::Step;
use crate::ordering::units::{Reader, Unit};

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The code may give wrong results.
    Error,
    /// The code could be faster.
    Hint,
}

/// A place in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The name of the source, or the path of an included file.
    pub file: String,
    /// The line and the column. For an instruction from a macro, they are in the macro's body.
    pub place: opsmith_core::Place,
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// Its address, as the listing has it.
    pub address: u64,
    /// Where the source has it, if there is one.
    pub line: Option<Line>,
    /// Its text.
    pub text: String,
}

/// A fault in code, or a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// How much it matters.
    pub level: Level,
    /// A short name, such as `missing-wait` or that of a [`Hazard`](crate::ordering::Hazard).
    pub kind: &'static str,
    /// All of it in one sentence, with the cure.
    pub message: String,
    /// The number and the target of the code object, if the file holds several.
    pub member: Option<String>,
    /// The kernel or the function.
    pub symbol: Option<String>,
    /// The instruction that it is about.
    pub site: Option<Site>,
    /// The earlier instruction that this one comes too soon after.
    pub cause: Option<Site>,
    /// The branches that are taken between the two. No other is. Of more than 16, these are the last.
    pub path: Vec<Site>,
    /// The registers, as assembly spells them.
    pub register: Option<String>,
    /// The instructions to put before the site. For a hint, those to put in its place.
    pub cure: Vec<String>,
}

impl Finding {
    pub(super) fn new(kind: &'static str, message: String) -> Self {
        let (member, symbol, site, cause, path, register, cure) = Default::default();
        Self { level: Level::Error, kind, message, member, symbol, site, cause, path, register, cure }
    }

    /// Its lines, as a compiler writes them, for the file of this name.
    pub fn display<'a>(&'a self, file: &'a str) -> impl fmt::Display + 'a {
        let start = move |out: &mut fmt::Formatter<'_>, site: Option<&Site>| {
            if let Some(Line { file, place }) = site.and_then(|site| site.line.as_ref()) {
                return write!(out, "{}:{}:{}", shown(file), place.line, place.column);
            }
            write!(out, "{}", shown(file))?;
            self.member.iter().try_for_each(|member| write!(out, "({})", shown(member)))?;
            site.iter().try_for_each(|site| write!(out, ":{:#x}", site.address))
        };
        fmt::from_fn(move |out| {
            start(out, self.site.as_ref())?;
            write!(out, ": {}: {} [{}]", self.level, self.message, self.kind)?;
            let own = self.site.iter().filter(|site| site.line.is_none()).map(|site| (site, "this is", &*site.text));
            let others = self.cause.iter().map(|site| (site, "it comes after", &*site.text));
            let branches = self.path.iter().map(|site| (site, "on the path that takes this", site.mnemonic()));
            for (index, (site, words, text)) in own.chain(others).chain(branches).enumerate() {
                writeln!(out)?;
                start(out, Some(site))?;
                write!(out, ": note: {words} `{text}`")?;
                let symbol = self.symbol.iter().filter(|_| index == 0 && site.line.is_none());
                symbol.into_iter().try_for_each(|symbol| write!(out, " in {}", shown(symbol)))?;
            }
            Ok(())
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Error { "error" } else { "hint" })
    }
}

impl Site {
    pub(super) fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// Its place in words, for a finding at `from`.
    pub(super) fn seen_from(&self, from: &Self) -> String {
        match (&self.line, &from.line) {
            (Some(own), Some(other)) if own.file == other.file => format!("line {}", own.place.line),
            (Some(own), _) => format!("{}:{}", shown(&own.file), own.place.line),
            (None, _) => format!("{:#x}", self.address),
        }
    }
}

/// A unit that has been read, and where its findings go.
pub(super) struct Scene<'a> {
    pub file: &'a ObjectFile<'a>,
    pub unit: &'a Unit<'a>,
    pub written: &'a Written<'a>,
    pub reader: &'a mut Reader,
    pub findings: &'a mut Vec<Finding>,
    /// For each step, whether branches lead to it from the start.
    pub is_reached: Vec<bool>,
}

impl Scene<'_> {
    /// The steps that are reached, each with its number.
    pub fn steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.reader.analysis.routine.steps.iter().enumerate().filter(|&(index, _)| self.is_reached[index])
    }

    pub fn site(&mut self, step: usize) -> Site {
        let (section, offset) = (&self.file.object[self.unit.section], self.reader.offsets[step]);
        let decoded = self.reader.decoder.decode(&section.bytes[offset..]);
        let text =
            decoded.map_or_else(|_| "<no instruction>".into(), |(inst, _)| inst.to_text(&self.unit.target).to_string());
        // An instruction that is given as data goes by the line before it.
        let here = Location { section: self.unit.section, offset: offset as u64 };
        let before = self.written.instructions.partition_point(|placed| placed.location <= here);
        let placed = self.written.instructions[..before].last().filter(|it| it.location.section == self.unit.section);
        let line = placed.map(|placed| Line {
            file: self.written.files[placed.file as usize].clone(),
            place: opsmith_core::Place { line: placed.line, column: placed.column },
        });
        Site { address: section.address.wrapping_add(offset as u64), line, text }
    }

    pub fn report(&mut self, step: usize, finding: Finding) {
        let site = finding.site.clone().or_else(|| Some(self.site(step)));
        self.findings.push(Finding { site, symbol: self.unit.name.map(str::to_owned), ..finding });
    }
}
