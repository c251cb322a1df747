//! The listing of one object.

use std::fmt::Write as _;
use std::io::{self, Write};

use opsmith_codegen::object::SectionId;
use opsmith_core::Target;

use super::DisassemblyOptions;
use super::lines::Code;
use super::names::Query;
use super::regions::{self, presented};
use super::stream::Printers;
use crate::features;
use crate::object::{Kernel, ObjectError, ObjectFile, spelling};

/// The code in an object, ready to be written out in the layout of `llvm-objdump -d`.
/// [`Disassembly`](super::Disassembly) also reads bundles and libraries, and has options.
pub struct Listing<'a>(pub(super) ObjectFile<'a>);

/// What to say of a kernel whose waves are not those of `target`, for which its instructions are spelt.
pub(super) fn wave_remark(kernel: &Kernel<'_>, target: &Target) -> Option<&'static str> {
    match (kernel.descriptor.wave_size(), target.has::<features::wavefrontsize32>()) {
        (64, true) => Some("; This kernel's waves have 64 lanes. With --wave64, its lane masks are spelt as pairs.\n"),
        (32, false) => Some("; This kernel's waves have 32 lanes, but its lane masks are spelt as pairs.\n"),
        _ => None,
    }
}

impl<'a> Listing<'a> {
    /// Reads the structure of an object. After this, nothing in the file can make the listing fail.
    pub fn new(file: &'a [u8]) -> Result<Self, ObjectError> {
        ObjectFile::read(file).map(Self)
    }

    /// The target that the file names.
    pub fn target(&self) -> Target {
        self.0.header.target
    }

    /// Writes the listing, with `title` as the file's name. A word that is no instruction is shown as data.
    pub fn write(&self, title: &str, target: &Target, output: &mut dyn Write) -> io::Result<()> {
        self.write_with(title, target, &DisassemblyOptions::default(), &mut Printers::default(), output)
    }

    pub(super) fn write_with(
        &self,
        title: &str,
        target: &Target,
        options: &DisassemblyOptions,
        printers: &mut Printers,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let (object, query) = (&self.0.object, options.kernel.as_deref().map(Query::new));
        let (kernels, symbols) = (self.0.kernels(), regions::symbols_by_section(object));
        let mut remarks = vec![Vec::new(); object.sections.len()];
        for kernel in &kernels {
            if let Some(((SectionId(section), offset), remark)) = kernel.entry.zip(wave_remark(kernel, target)) {
                remarks[section as usize].push((offset as usize, remark));
            }
        }
        let mut lead = format!("\n{}:\tfile format elf64-amdgpu\n", presented(title, false));
        for id in regions::code_sections(object) {
            let (section, symbols) = (&object[id], &symbols[id.0 as usize]);
            let size = section.bytes.len();
            let ranges = regions::picked(query.as_ref(), size, symbols);
            if ranges.is_empty() {
                continue;
            }
            _ = writeln!(lead, "\nDisassembly of section {}:", presented(&section.name, false));
            output.write_all(std::mem::take(&mut lead).as_bytes())?;
            let regions = regions::regions(&section.name, size, symbols, options.demangle);
            let relocations = if options.relocations { &section.relocations[..] } else { &[] };
            let mut code = Code { object, section, regions, relocations, remarks: remarks[id.0 as usize].split_off(0) };
            code.remarks.sort_unstable();
            ranges.into_iter().try_for_each(|range| printers.write(&code, range, (target, options.colour), output))?;
        }
        output.write_all(lead.as_bytes())?;
        let mut kernels = kernels.iter().filter(|kernel| query.as_ref().is_none_or(|query| query.matches(kernel.name)));
        if options.descriptors {
            kernels.clone().try_for_each(|kernel| output.write_all(descriptor(kernel).as_bytes()))?;
        }
        if let Some(mut metadata) = options.metadata.then(|| self.0.metadata().ok().flatten()).flatten() {
            if query.is_some() {
                let symbols: rustc_hash::FxHashSet<_> =
                    kernels.by_ref().map(|kernel| &*object[kernel.symbol].name).collect();
                metadata.retain_kernels(|symbol| symbols.contains(symbol));
            }
            output.write_all(format!("\n{}", metadata.block()).as_bytes())?;
        }
        Ok(())
    }
}

fn descriptor(kernel: &Kernel<'_>) -> String {
    let name = kernel.name.escape_debug().to_string();
    let mut text = format!("\n\t.amdhsa_kernel {}\n", spelling::symbol(&name));
    kernel.descriptor.values().for_each(|(setting, value)| _ = writeln!(text, "\t\t{} {value}", setting.directive()));
    if let Err(why) = kernel.descriptor.settings() {
        _ = writeln!(text, "\t\t; {why}");
    }
    text + "\t.end_amdhsa_kernel\n"
}
