//! Turns a draft into assembly, and leaves the waits, the labels and the file to the assembler.

use std::fmt::Display;

use opsmith_amdgpu_defs::features;
use opsmith_codegen::BuildError;
use opsmith_codegen::asm::{Assembler, Shown, Source};
use opsmith_core::Inst;

use super::{Caller, Draft, Line};
use crate::binary::{label_in, line_of};
use crate::check::{Checker, Options};
use crate::compile::{is_spellable, lone_kernel};
use crate::object::{Header, Launch, ObjectFile, Setting, link};
use crate::ordering::assemble_mended;
use crate::resources::{MAX_WORKGROUP_SIZE, Resources};
use crate::{Dialect, Emit, start};

/// Stands before the kernel's first line in the text of its module.
const START: &str = ".Lstart:\n";
const KEEP_DENORMALS: u32 = 3;

impl Draft {
    fn fault(&self, message: impl Display) -> BuildError {
        BuildError::new(self.caller, message)
    }

    pub(super) fn finish(mut self, emit: Emit) -> Result<Vec<u8>, BuildError> {
        let size = self.workgroup.into_iter().fold(1, u32::saturating_mul);
        crate::AMDGPU.serves(&self.target).map_err(|foreign| self.fault(foreign))?;
        if !is_spellable(&self.name) {
            return Err(self.fault(format_args!("a kernel cannot be called {:?}", self.name)));
        } else if !(1..=MAX_WORKGROUP_SIZE).contains(&size) {
            return Err(self.fault(format_args!("a workgroup must have 1 to {MAX_WORKGROUP_SIZE} work-items")));
        }
        let is_lost = |line: &&Line| label_in(&line.inst).is_some_and(|label| self.labels[&label].is_none());
        if let Some(line) = self.lines.iter().find(is_lost) {
            return Err(BuildError::new(line.caller, "this goes to a label that is never placed"));
        }

        let prologue = self.inputs.prologue(&mut self.settings, &self.target).map_err(|why| self.fault(why))?;
        let (own, caller) = (prologue.code.len(), self.caller);
        self.lines.splice(..0, prologue.code.into_iter().map(|inst| Line { inst, caller }));
        self.labels.values_mut().flatten().for_each(|line| *line += own);
        let [vgprs, agprs, sgprs] = self.allocate(own)?;
        self.describe([vgprs.max(prologue.vgprs), agprs, sgprs.max(prologue.sgprs)], size)?;

        let (code, callers) = self.code()?;
        let launch = Launch {
            size: self.inputs.argument_bytes(),
            align: self.inputs.arguments.iter().map(|(argument, _)| argument.size).fold(4, u32::max),
            arguments: self.inputs.arguments.iter().map(|(argument, _)| argument.clone()).collect(),
            max_workgroup_size: size,
            required_workgroup_size: Some(self.workgroup),
            uniform_workgroups: false,
            accumulation_registers: self.target.has::<features::mai_insts>().then_some(agprs),
        };
        let text = lone_kernel(&self.name, code, self.settings.clone(), launch, &self.target);
        self.assemble(&text.map_err(|why| self.fault(why))?, &callers, emit)
    }

    /// Completes the settings, if the hardware has room for a workgroup.
    fn describe(&mut self, [vgprs, agprs, sgprs]: [u32; 3], workgroup_size: u32) -> Result<(), BuildError> {
        let (target, resources) = (self.target, Resources::of(&self.target));
        let vectors @ [(_, needed), _] = start::vector_registers(vgprs, agprs, &target);
        let room = resources.vgprs_for_workgroup(workgroup_size);
        if needed > room {
            return Err(
                self.fault(format_args!("the kernel needs {needed} VGPRs, but its workgroup size allows {room}"))
            );
        } else if self.shared_bytes > resources.workgroup_lds_bytes {
            let (needed, room) = (self.shared_bytes, resources.workgroup_lds_bytes);
            return Err(self.fault(format_args!("the kernel needs {needed} bytes of LDS, but {target} has {room}")));
        }
        // This fails only if the user has chosen.
        _ = self.settings.set(Setting::Denormals32, KEEP_DENORMALS);
        let others = [(Setting::NextFreeSgpr, sgprs), (Setting::GroupSegmentSize, self.shared_bytes)];
        let mut chosen = vectors.into_iter().chain(others).filter(|(setting, _)| setting.exists_on(&target));
        chosen.try_for_each(|(setting, value)| self.settings.set(setting, value)).map_err(|why| self.fault(why))
    }

    /// The lines of assembly, and the call that each stands for.
    fn code(&self) -> Result<(String, Vec<Caller>), BuildError> {
        let (mut code, mut callers) = (START.to_owned(), vec![self.caller]);
        for (at, is_entered) in self.labelled().into_iter().enumerate() {
            if is_entered {
                code += &format!(".L{at}:\n");
                callers.push(self.caller);
            }
            if let Some(Line { inst, caller }) = self.lines.get(at) {
                code += &self.line(inst).map_err(|why| BuildError::new(caller, why))?;
                callers.push(caller);
            }
        }
        Ok((code, callers))
    }

    fn line(&self, inst: &Inst) -> Result<String, opsmith_core::EncodeError> {
        line_of(inst, &self.target, |label| format!(".L{}", self.labels[&label].unwrap_or_default()))
    }

    fn assemble(&self, text: &str, callers: &[Caller], emit: Emit) -> Result<Vec<u8>, BuildError> {
        let first = text[..text.find(&format!("\n{START}")).unwrap_or(0)].lines().count() + 1;
        let at_line = |line: u32, message: &str| {
            let caller = (line as usize).checked_sub(first).and_then(|line| callers.get(line));
            BuildError::new(caller.unwrap_or(&self.caller), message)
        };
        let mut dialect = Dialect::new(Header::new(self.target));
        let assembler = Assembler {
            places_instructions: true,
            transcript: (emit == Emit::Assembly).then_some(Shown::Statements),
            ..Assembler::new(crate::isa(&self.target), &self.target)
        };
        let assembly = assemble_mended(&assembler, &mut dialect, &Source::new("", text))
            .map_err(|faults| at_line(faults[0].diagnostic.place.line, &faults[0].diagnostic.message))?;
        let file = ObjectFile::new(dialect.header(), assembly.object);
        let findings = Checker::new(Options::default()).object(&file).map_err(|why| self.fault(why))?;
        if let Some(finding) = findings.first() {
            let address = finding.site.as_ref().map(|site| site.address);
            let placed = assembly.instructions.iter().find(|placed| Some(placed.location.offset) == address);
            return Err(at_line(placed.map_or(0, |placed| placed.line), &finding.message));
        }
        match emit {
            Emit::Assembly => Ok(assembly.transcript.into_bytes()),
            Emit::Object => file.write().map_err(|why| self.fault(why)),
            Emit::CodeObject => link(&[(&self.name, &file)]).map_err(|why| self.fault(why)),
        }
    }
}
