//! The GNU-style assembler, for any instruction set: labels, expressions, macros, sections and DWARF line tables.
//!
//! An [`Assembler`] takes its instructions from an [`Isa`], and further directives and the relocations from a
//! [`Dialect`]. [`assemble`] is the short way to plain code. Each function goes on after a fault, and returns all that it
//! met.

mod ahead;
mod amend;
mod conditions;
mod dialect;
mod directives;
mod dwarf;
mod fault;
mod finish;
mod fixups;
mod hex;
mod ignored_bits;
mod late;
pub mod limits;
mod macros;
mod program;
mod reader;
mod repeats;
mod scope;
mod sections;
mod source;
mod statements;
mod symbols;
mod tokens;
mod transcript;

use std::num::NonZero;
use std::path::PathBuf;

use opsmith_core::{Diagnostic, Faults, Isa, Place, Target, Text};

pub use self::amend::Amendment;
pub use self::dialect::{Conventions, Dialect, Directive, Function, PlainDialect, Reference};
pub use self::fault::{Fault, Note, Origin};
pub use self::hex::{assemble_to_hex, disassemble_hex};
#[doc(hidden)]
pub use self::ignored_bits::IgnoredBits;
use self::limits::MAX_PASSES;
pub use self::program::Program;
use self::reader::{Flow, Reader};
pub use self::source::{Source, decode_text};
pub use self::symbols::{Attributes, Location};
pub use self::tokens::{read_name, read_string};
pub use self::transcript::Shown;
use crate::object::Object;

/// What to assemble for, and how.
#[derive(Clone)]
pub struct Assembler {
    /// The instructions.
    pub isa: &'static Isa,
    /// The processor and its features.
    pub target: Target,
    /// Where `.include` and `.incbin` look, after the working folder and before that of the file that names them. With
    /// `None`, a source cannot read files.
    pub include_folders: Option<Vec<PathBuf>>,
    /// Symbols that have a value from the start.
    pub definitions: Vec<(String, i64)>,
    /// How many threads a large source may take; by default one for each core. The result does not depend on it.
    pub threads: Option<NonZero<usize>>,
    /// Whether instructions may leave values to a linker. Without that, the code is final.
    pub relocates: bool,
    /// Whether to fill [`Assembly::instructions`].
    pub places_instructions: bool,
    /// Changes to single instructions, in their order. They need `places_instructions`.
    pub amendments: Vec<Amendment>,
    /// What to write into [`Assembly::transcript`], if anything.
    pub transcript: Option<Shown>,
}

/// What a source assembles to.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The sections and symbols. The first section is `.text`.
    pub object: Object<'static>,
    /// The name of the source, and the paths of the files that it includes.
    pub files: Vec<String>,
    /// The instructions in the order of the source, if they were asked for.
    pub instructions: Vec<Placed>,
    /// The source with its macros expanded and its conditions decided, if that was asked for.
    pub transcript: String,
    /// What `.print` has said.
    pub printed: String,
    /// What `.warning` has said, and where bits of an operand were dropped.
    pub warnings: Vec<Fault>,
}

/// Where an instruction lies, and the line that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// Its first byte.
    pub location: Location,
    /// How many bytes it has.
    pub size: u8,
    /// A place in [`Assembly::files`].
    pub file: u32,
    /// The line in that file; for an instruction from a macro, the line in the macro's body.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// How many bytes an [`Amendment`] has put before it.
    pub inserted: u16,
}

impl Assembler {
    /// An assembler that reads no files and keeps nothing but the object.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        Self {
            isa,
            target: *target,
            include_folders: None,
            definitions: Vec::new(),
            threads: None,
            relocates: true,
            places_instructions: false,
            amendments: Vec::new(),
            transcript: None,
        }
    }

    /// Whether more is wanted of an instruction than its bytes.
    #[inline]
    fn needs_each_line(&self) -> bool {
        self.places_instructions || self.transcript.is_some()
    }

    /// Assembles `source`. If it has a fault, this returns all faults and warnings.
    pub fn assemble(&self, dialect: &mut dyn Dialect, source: &Source<'_>) -> Result<Assembly, Faults<Fault>> {
        let assembly = self.assemble_as_written(dialect, source)?;
        dialect.review(assembly, self, source)
    }

    /// The same, without the dialect's [review](Dialect::review).
    pub fn assemble_as_written(
        &self,
        dialect: &mut dyn Dialect,
        source: &Source<'_>,
    ) -> Result<Assembly, Faults<Fault>> {
        if let Err(foreign) = self.isa.serves(&self.target) {
            let diagnostic = Diagnostic::new(Place { line: 1, column: 1 }, foreign.0);
            return Err(vec![Fault::error(source.name(), diagnostic)].into());
        }
        let (mut hints, mut passes) = (Vec::new(), 0);
        loop {
            let mut reader = Reader::new(self, dialect, hints);
            passes += 1;
            if let Err(error) = reader.file(source) {
                reader.abort(0, format!("the file cannot be read: {error}"));
            }
            match (reader.flow != Flow::Abort).then(|| reader.program.end_source()).flatten() {
                Some((better, _)) if passes < MAX_PASSES => hints = better,
                Some((_, origin)) => {
                    reader.program.report(origin, "this size depends on itself, and does not settle");
                    return finish(reader);
                }
                None => return finish(reader),
            }
        }
    }
}

fn finish(mut reader: Reader<'_>) -> Result<Assembly, Faults<Fault>> {
    if let Some(site) = reader.conditions.innermost().filter(|_| reader.flow == Flow::Continue) {
        let origin = reader.program.trail.origin(site);
        reader.program.report(origin, "this has no `.endif`");
    }
    let has_error = |program: &Program| program.trail.faults.iter().any(|fault| !fault.is_warning);
    // After a source has stopped at a fault, all that it would have defined later is missing.
    let is_cut_short = reader.flow != Flow::Continue && has_error(&reader.program);
    let Reader { options, dialect, mut program, placed, transcript, printed, .. } = reader;
    if is_cut_short {
        return Err(program.trail.faults.into());
    }
    dialect.finish(&mut program);
    let object = program.take_object(options.relocates);
    if has_error(&program) {
        return Err(program.trail.faults.into());
    }
    let transcript = transcript.map(|transcript| transcript.text.to_string()).unwrap_or_default();
    Ok(Assembly {
        object,
        files: program.trail.files,
        instructions: placed,
        transcript,
        printed,
        warnings: program.trail.faults,
    })
}

impl Assembly {
    /// One line such as `00 00 b0 bf` for each of the [`instructions`](Self::instructions).
    pub fn hex(&self) -> Text {
        let mut text = Text::new();
        for Placed { location, size, .. } in &self.instructions {
            let bytes = self.object[location.section].bytes.iter().skip(location.offset as usize).take((*size).into());
            text.separated(" ", bytes, |text, &byte| text.lower_digits(byte.into(), 2));
            text.str("\n");
        }
        text
    }
}

/// The bytes of `.text` for a source that needs no dialect and no linker.
pub fn assemble(isa: &'static Isa, target: &Target, source: &str) -> Result<Vec<u8>, Faults> {
    let assembly = Assembler::new(isa, target).assemble(&mut PlainDialect, &Source::new("", source));
    assembly.map(|mut assembly| assembly.object.sections.swap_remove(0).bytes.into_owned()).map_err(diagnostics)
}

fn diagnostics(faults: Faults<Fault>) -> Faults {
    faults.into_iter().filter(|fault| !fault.is_warning).map(|fault| fault.diagnostic).collect()
}
