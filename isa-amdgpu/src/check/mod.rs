//! Finds missing waits, hazards, and descriptors that disagree with their code.

mod finding;
mod kernels;
mod order;

use std::io::{Read, Seek};

use opsmith_codegen::CompactSort;
use opsmith_codegen::asm::{Assembler, Fault, Source};
use opsmith_core::{Faults, Target};

use self::finding::Scene;
pub use self::finding::{Finding, Level, Line, Site};
use crate::Dialect;
use crate::object::{ObjectError, ObjectFile, Settings, visit_objects};
use crate::ordering::Purpose;
use crate::ordering::units::{Reader, units};

/// What to check, and how closely.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In a bundle or a library, check only the code objects that run on this.
    pub cpu: Option<Target>,
    /// Changes to the features of functions that are no kernel, such as `+wavefrontsize64`.
    pub features: String,
    /// Also list the waits that are stricter than the registers need.
    pub hints: bool,
}

/// Checks one file after another.
pub struct Checker {
    options: Options,
    readers: Vec<Reader>,
}

/// What only a source tells.
#[derive(Default)]
struct Written<'a> {
    files: &'a [String],
    /// In the order of their places.
    instructions: &'a [opsmith_codegen::asm::Placed],
    /// What each kernel's directives say.
    settings: &'a [(String, Settings)],
}

impl Checker {
    /// A checker with these options.
    pub fn new(options: Options) -> Self {
        Self { options, readers: Vec::new() }
    }

    /// Assembles a source, and checks its code. The findings name its lines.
    pub fn source(
        &mut self,
        assembler: &Assembler,
        dialect: &mut Dialect,
        source: &Source<'_>,
    ) -> Result<Vec<Finding>, Faults<Fault>> {
        let mut assembly =
            Assembler { places_instructions: true, ..assembler.clone() }.assemble_as_written(dialect, source)?;
        assembly.instructions.order_by_key(|placed| placed.location);
        let written =
            Written { files: &assembly.files, instructions: &assembly.instructions, settings: dialect.settings() };
        let file = ObjectFile::new(dialect.header(), assembly.object);
        Ok(self.findings(&file, &file.header.target, &written))
    }

    /// Checks an object or a code object.
    pub fn object(&mut self, file: &ObjectFile<'_>) -> Result<Vec<Finding>, ObjectError> {
        let target = file.code_target().adjusted(&self.options.features).map_err(|error| ObjectError(error.0))?;
        Ok(self.findings(file, &target, &Written::default()))
    }

    /// Checks an object, an offload bundle, or a library that embeds some.
    pub fn file(&mut self, file: impl Read + Seek) -> Result<Vec<Finding>, ObjectError> {
        let (cpu, mut findings) = (self.options.cpu, Vec::new());
        visit_objects(file, cpu.as_ref(), |file, member| {
            let found = self.object(file)?.into_iter();
            findings.extend(found.map(|finding| Finding { member: member.map(str::to_owned), ..finding }));
            Ok(())
        })?;
        Ok(findings)
    }

    fn findings(&mut self, file: &ObjectFile<'_>, target: &Target, written: &Written<'_>) -> Vec<Finding> {
        let (kernels, metadata) = (file.kernels(), file.metadata());
        let stated = kernels::Stated::new(metadata.as_ref().ok().and_then(Option::as_ref), written.settings);
        let mut findings = stated.loose_ends(&kernels, metadata.as_ref().err());
        for unit in units(file, &kernels, target) {
            let first = findings.len();
            let reader = Reader::for_target(&mut self.readers, &unit.target, Purpose::Report);
            reader.read(file, &unit);
            let mut scene =
                Scene { file, unit: &unit, written, reader, findings: &mut findings, is_reached: Vec::new() };
            scene.check_end();
            scene.check_order();
            scene.check_branches();
            scene.check_kernel(&stated);
            if self.options.hints {
                let at_best = scene.reader.analysis.loosest_counts(unit.entry);
                let reader = Reader::for_target(&mut self.readers, &unit.target, Purpose::Mend);
                reader.read(file, &unit);
                Scene { file, unit: &unit, written, reader, findings: &mut findings, is_reached: Vec::new() }
                    .give_hints(&at_best);
            }
            findings[first..].order_by_key(|finding| finding.site.as_ref().map(|site| site.address));
        }
        findings
    }
}
