//! Compiled kernels and their variables as an object, or as assembly that makes the same object.

use std::fmt::{self, Write};

use opsmith_amdgpu_defs::instructions::{SCodeEnd, SNop};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Global, GlobalVariable, Globals, SecondaryMap};
use opsmith_codegen::object::{
    Binding, Object, Place, Relocation, Section, SectionFlags, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use opsmith_core::Target;

use crate::object::{
    DESCRIPTOR_SUFFIX, Descriptor, DescriptorError, ENTRY_ALIGN, Header, Launch, Metadata, ObjectFile, Settings,
    relocation, spelling,
};

/// The size of a line of the instruction cache.
pub(super) const LINE_BYTES: usize = 128;

/// A kernel's bytes.
pub(super) struct Machine {
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
}

/// A word of code that holds a part of the distance to a variable.
pub(super) struct Reference {
    pub offset: u64,
    pub kind: u32,
    pub global: Global,
    pub addend: i64,
}

/// One kernel. Its `Code` is a [`Machine`] for an object, and lines for assembly.
pub(super) struct Kernel<Code> {
    pub name: String,
    pub code: Code,
    pub settings: Settings,
    pub descriptor: Descriptor,
    pub launch: Launch,
    pub variables: Vec<Global>,
}

/// What goes into the output.
pub(super) struct Contents<Code> {
    pub kernels: Vec<Kernel<Code>>,
    pub globals: Globals,
    /// Those that take room in it.
    pub variables: Vec<Global>,
}

/// The word that fills the gaps between kernels, and how far the processor fetches past the last line with code.
fn padding(target: &Target) -> ([u8; 4], usize) {
    let filler = SCodeEnd::new().encode(target).or_else(|_| SNop::new(0).encode(target));
    let lines = match () {
        _ if target.has::<features::gfx90a_insts>() => 8,
        _ if target.has::<condition!(gfx10..)>() => 3,
        _ => 0,
    };
    (filler.ok().and_then(|bytes| bytes.first_chunk().copied()).unwrap_or_default(), lines * LINE_BYTES)
}

/// The name, kind and flags of the section for a variable. Addresses are written when the file is loaded.
fn home(variable: &GlobalVariable) -> (&'static str, SectionKind, SectionFlags) {
    let writable = SectionFlags::ALLOC | SectionFlags::WRITE;
    match (variable.is_constant, variable.addresses.is_empty()) {
        (true, true) => (".rodata", SectionKind::PROGBITS, SectionFlags::ALLOC),
        (false, true) if variable.bytes.iter().all(|&byte| byte == 0) => (".bss", SectionKind::NOBITS, writable),
        _ => (".data", SectionKind::PROGBITS, writable),
    }
}

impl<Code> Contents<Code> {
    fn metadata(&self, header: &Header) -> Metadata {
        Metadata::of_kernels(
            header,
            self.kernels.iter().map(|kernel| (&*kernel.name, &kernel.settings, &kernel.launch)),
        )
    }
}

impl Contents<Machine> {
    pub fn object(&self, target: &Target) -> ObjectFile<'static> {
        let (header, (padding, prefetched), mut object) = (Header::new(*target), padding(target), Object::default());
        let section = |name, flags, align| Section { align, ..Section::new(name, SectionKind::PROGBITS, flags) };
        let text = object.add_section(section(".text", SectionFlags::ALLOC | SectionFlags::EXECUTE, ENTRY_ALIGN));
        let rodata = object.add_section(section(".rodata", SectionFlags::ALLOC, Descriptor::SIZE as u64));
        let pad = |text: &mut Section<'_>, align: usize, extra: usize| {
            let missing = text.bytes.len().next_multiple_of(align) + extra - text.bytes.len();
            text.bytes.to_mut().extend(padding.iter().cycle().take(missing));
        };
        let define = |object: &mut Object<'_>, name: String, kind, section, bytes: &[u8]| {
            let (place, size) = (Place::Section(section, Section::size(&object[section])), bytes.len() as u64);
            object[section].bytes.to_mut().extend_from_slice(bytes);
            let (binding, visibility) = (Binding::Global, Visibility::Protected);
            object.add_symbol(Symbol { name: name.into(), place, size, kind, binding, visibility })
        };
        let mut starts = Vec::new();
        for Kernel { name, code, descriptor, .. } in &self.kernels {
            pad(&mut object[text], ENTRY_ALIGN as usize, 0);
            starts.push(object[text].size());
            let entry = define(&mut object, name.clone(), SymbolKind::Function, text, &code.bytes);
            let relocation = Descriptor::entry_relocation(object[rodata].size(), entry);
            object[rodata].relocations.push(relocation);
            define(&mut object, format!("{name}{DESCRIPTOR_SUFFIX}"), SymbolKind::Object, rodata, descriptor.bytes());
        }
        if prefetched > 0 {
            pad(&mut object[text], LINE_BYTES, prefetched);
        }
        let symbols = self.add_variables(&mut object);
        for (kernel, start) in self.kernels.iter().zip(starts) {
            object[text].relocations.extend(kernel.code.references.iter().map(
                |&Reference { offset, kind, global, addend }| Relocation {
                    offset: start + offset,
                    kind,
                    symbol: symbols[global],
                    addend,
                },
            ));
        }
        object.add_section(self.metadata(&header).to_section());
        ObjectFile::new(header, object)
    }

    fn add_variables(&self, object: &mut Object<'static>) -> SecondaryMap<Global, Option<SymbolId>> {
        let (mut symbols, mut places) = (SecondaryMap::new(), Vec::new());
        for &global in &self.variables {
            let (variable, (name, kind, flags)) = (&self.globals[global], home(&self.globals[global]));
            let known = object.sections().find(|(_, section)| section.name == name).map(|(id, _)| id);
            let id = known.unwrap_or_else(|| object.add_section(Section::new(name, kind, flags)));
            let section = &mut object[id];
            let start = section.size().next_multiple_of(variable.align.into());
            section.align = section.align.max(variable.align.into());
            if kind == SectionKind::NOBITS {
                section.zeros = start + variable.size;
            } else {
                section.bytes.to_mut().resize(start as usize, 0);
                section.bytes.to_mut().extend(&variable.bytes);
                section.bytes.to_mut().resize((start + variable.size) as usize, 0);
            }
            let (binding, visibility) = if variable.is_visible {
                (Binding::Global, Visibility::Protected)
            } else {
                (Binding::Local, Visibility::Default)
            };
            let (name, place, size) = (variable.name.clone().into(), Place::Section(id, start), variable.size);
            symbols[global] =
                Some(object.add_symbol(Symbol { name, place, size, kind: SymbolKind::Object, binding, visibility }));
            places.push((id, start));
        }
        for (&global, (id, start)) in self.variables.iter().zip(places) {
            object[id].relocations.extend(self.globals[global].addresses.iter().map(|address| Relocation {
                offset: start + address.offset,
                kind: relocation::ABS64,
                symbol: symbols[address.global],
                addend: address.addend,
            }));
        }
        symbols
    }
}

/// The assembly of a module that has one kernel with these lines of code, and no variables.
pub(crate) fn lone_kernel(
    name: &str,
    code: String,
    settings: Settings,
    launch: Launch,
    target: &Target,
) -> Result<String, DescriptorError> {
    let descriptor = settings.finish()?;
    let kernel = Kernel { name: name.into(), code, settings, descriptor, launch, variables: Vec::new() };
    Ok(Contents { kernels: vec![kernel], globals: Globals::new(), variables: Vec::new() }.assembly(target))
}

impl Contents<String> {
    pub fn assembly(&self, target: &Target) -> String {
        fmt::from_fn(|out| self.write(out, &Header::new(*target))).to_string()
    }

    fn write(&self, out: &mut impl Write, header: &Header) -> fmt::Result {
        let (padding, prefetched) = padding(&header.target);
        let padding = u32::from_le_bytes(padding);
        writeln!(out, "{}\t.text", header.directives())?;
        for (index, kernel) in self.kernels.iter().enumerate() {
            let name = spelling::symbol(&kernel.name);
            writeln!(out, "\n\t.globl {name}\n\t.protected {name}\n\t.type {name},@function")?;
            writeln!(out, "\t.p2alignl {}, {padding:#x}\n{name}:", ENTRY_ALIGN.ilog2())?;
            writeln!(out, "{}.Lend{index}:\n\t.size {name}, .Lend{index}-{name}", kernel.code)?;
        }
        if prefetched > 0 {
            writeln!(out, "\n\t.p2alignl {}, {padding:#x}", LINE_BYTES.ilog2())?;
            writeln!(out, "\t.fill {}, 4, {padding:#x}", prefetched / 4)?;
        }
        writeln!(out, "\n\t.section .rodata,\"a\",@progbits\n\t.p2align {}", Descriptor::SIZE.ilog2())?;
        self.kernels.iter().try_for_each(|kernel| write!(out, "{}", kernel.settings.block(&kernel.name)))?;
        self.variables.iter().try_for_each(|&global| self.write_variable(out, &self.globals[global]))?;
        write!(out, "\n{}", self.metadata(header).block())
    }

    fn write_variable(&self, out: &mut impl Write, variable: &GlobalVariable) -> fmt::Result {
        let ((section, kind, _), name) = (home(variable), spelling::symbol(&variable.name));
        writeln!(out, "\n\t.section {section}\n\t.type {name},@object")?;
        if variable.is_visible {
            writeln!(out, "\t.globl {name}\n\t.protected {name}")?;
        }
        writeln!(out, "\t.p2align {}\n{name}:", variable.align.ilog2())?;
        let (bytes, mut at) = (if kind == SectionKind::NOBITS { &[] } else { &variable.bytes[..] }, 0);
        for address in variable.addresses.iter().map(Some).chain([None]) {
            let end = address.map_or(variable.size, |address| address.offset) as usize;
            let given = &bytes[at.min(bytes.len())..end.min(bytes.len())];
            for line in given.chunks(16) {
                writeln!(out, "\t.byte {}", line.iter().map(u8::to_string).collect::<Vec<_>>().join(", "))?;
            }
            if at + given.len() < end {
                writeln!(out, "\t.zero {}", end - at - given.len())?;
            }
            if let Some(address) = address {
                writeln!(out, "\t.quad {}{:+}", spelling::symbol(&self.globals[address.global].name), address.addend)?;
            }
            at = end + 8;
        }
        writeln!(out, "\t.size {name}, {}", variable.size)
    }
}
