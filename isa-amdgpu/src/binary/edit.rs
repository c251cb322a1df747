//! Changes the instructions of a file, by way of the source that the disassembler writes for it.

use std::collections::BTreeMap;
use std::panic::Location;

use opsmith_codegen::BuildError;
use opsmith_codegen::asm::{Assembler, Source};
use opsmith_codegen::object::SectionId;
use opsmith_core::{Inst, Symbol, Value};

use super::{Function, Located, RegisterSet, Touched, check_standing_alone, line_of, room};
use crate::Dialect;
use crate::disassembly::{Change, edited_source};
use crate::flow::WORD;
use crate::object::{Header, ObjectFile, Setting, link};
use crate::ordering::assemble_mended;
use crate::start::PRELOAD_PROLOGUE;

/// Collects changes to the code of an object or a code object, and writes the file again.
///
/// Each change names an instruction by its index in a [`Function`] of that file, and no change moves those indices.
/// Branches, addresses that count from the program counter, symbols and relocations are mended. Descriptors and
/// metadata grow to hold the registers that new instructions name. A clause that a change falls into is dissolved.
pub struct Editor<'a> {
    file: &'a ObjectFile<'a>,
    changes: BTreeMap<(SectionId, usize), Change>,
    labels: u32,
    /// What new instructions touch in each kernel. Those in a function count for all kernels, under no name.
    touched: BTreeMap<Option<String>, RegisterSet>,
    error: Option<BuildError>,
}

fn label_name(number: u32) -> String {
    format!(".Ledit{number}")
}

impl<'a> Editor<'a> {
    /// No changes to `file` yet.
    pub fn new(file: &'a ObjectFile<'a>) -> Self {
        Self { file, changes: BTreeMap::new(), labels: 0, touched: BTreeMap::new(), error: None }
    }

    /// Puts `inst` before the instruction with this index, after any that were put there earlier. A branch to that
    /// instruction reaches these first.
    #[track_caller]
    pub fn insert(&mut self, function: &Function, index: usize, inst: impl Into<Inst>) {
        let inst = inst.into();
        self.change(function, index, |this, at| {
            check_standing_alone(&inst, &function.target, |label| label < this.labels)?;
            if inst.operands().iter().any(|operand| matches!(operand.value(), Value::Virtual(_))) {
                return Err("an editor takes only physical registers".into());
            }
            let line = line_of(&inst, &function.target, label_name).map_err(|why| why.to_string())?;
            this.changes.entry(at.place).or_default().before += &line;
            let (kernel, own) = (function.descriptor.and(function.name.clone()), Touched::by(&inst, &function.target));
            let touched = this.touched.entry(kernel).or_default();
            *touched = *touched | own.defs | own.uses;
            Ok(())
        });
    }

    /// Takes out the instruction with this index.
    #[track_caller]
    pub fn remove(&mut self, function: &Function, index: usize) {
        self.change(function, index, |this, at| {
            this.changes.entry(at.place).or_default().removed = at.size;
            Ok(())
        });
    }

    /// Puts `inst` in its place.
    #[track_caller]
    pub fn replace(&mut self, function: &Function, index: usize, inst: impl Into<Inst>) {
        self.insert(function, index, inst);
        self.remove(function, index);
    }

    /// A label for a new branch to go to. It stands right before the instruction with this index, after all that is put
    /// there.
    #[track_caller]
    pub fn label(&mut self, function: &Function, index: usize) -> Symbol {
        let id = self.labels;
        self.labels += 1;
        self.change(function, index, |this, at| {
            this.changes.entry(at.place).or_default().labels += &format!("{}:\n", label_name(id));
            Ok(())
        });
        Symbol { id, relocation: 0, addend: 0 }
    }

    /// Makes a change at an instruction, or keeps the first fault.
    #[track_caller]
    fn change(
        &mut self,
        function: &Function,
        index: usize,
        make: impl FnOnce(&mut Self, &Located) -> Result<(), String>,
    ) {
        let made = self.find(function, index).and_then(|at| {
            at.clause.into_iter().for_each(|clause| self.changes.entry(clause).or_default().removed = WORD);
            make(self, at)
        });
        if let (Err(why), None) = (made, &self.error) {
            self.error = Some(BuildError::new(Location::caller(), why));
        }
    }

    fn find<'f>(&self, function: &'f Function, index: usize) -> Result<&'f Located, String> {
        let count = function.instructions.len();
        let at =
            function.instructions.get(index).ok_or_else(|| format!("the function has only {count} instructions"))?;
        let section = self.file.object.sections.get(at.place.0.0 as usize);
        let preloads = function.descriptor.is_some_and(|descriptor| descriptor.get(Setting::PreloadLength) > 0);
        if section.is_none_or(|section| section.bytes.len() < at.place.1 + at.size) {
            Err("this function is not of the editor's file".into())
        } else if preloads && at.address.wrapping_sub(function.instructions[0].address) < PRELOAD_PROLOGUE {
            Err(format!("the first {PRELOAD_PROLOGUE} bytes of a kernel that preloads its arguments cannot change"))
        } else {
            Ok(at)
        }
    }

    /// The changed file, of the same kind, with whatever waits and nops its code now lacks. That leans to the safe side,
    /// as [`assemble_mended`] does, in the whole file.
    #[track_caller]
    pub fn write(self) -> Result<Vec<u8>, BuildError> {
        self.finish(true)
    }

    /// The same without new waits and nops.
    #[track_caller]
    pub fn write_unmended(self) -> Result<Vec<u8>, BuildError> {
        self.finish(false)
    }

    #[track_caller]
    fn finish(self, mends: bool) -> Result<Vec<u8>, BuildError> {
        let caller = Location::caller();
        self.error.clone().map_or(Ok(()), Err)?;
        self.assembled(mends).map_err(|why| BuildError::new(caller, why))
    }

    fn assembled(&self, mends: bool) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (file, target) = (room::made_for(self.file, &self.touched)?, self.file.code_target());
        let source = edited_source(&file, &target, &self.changes)?;
        let (assembler, mut dialect) =
            (Assembler::new(crate::isa(&target), &target), Dialect::new(Header { target, ..file.header }));
        let source = Source::new("", &source);
        let assembly = match mends {
            true => assemble_mended(&assembler, &mut dialect, &source),
            false => assembler.assemble(&mut dialect, &source),
        };
        let assembly = assembly.map_err(|faults| faults[0].diagnostic.message.clone())?;
        let edited = ObjectFile::new(dialect.header(), assembly.object);
        Ok(if file.is_linked() { link(&[("the edited file", &edited)])? } else { edited.write()? })
    }
}
