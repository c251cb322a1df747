//! Compiled kernels as an object, or as assembly that makes the same object.

use std::fmt::{self, Write};

use opsmith_amdgpu_defs::instructions::SCodeEnd;
use opsmith_codegen::object::{
    Binding, Object, Place, Section, SectionFlags, SectionKind, Symbol, SymbolKind, Visibility,
};
use opsmith_core::{Instruction, Target};

use crate::object::{
    DESCRIPTOR_SUFFIX, Descriptor, ENTRY_ALIGN, Header, Launch, Metadata, ObjectFile, Settings, spelling,
};

/// The size of a line of the instruction cache.
pub(super) const LINE_BYTES: usize = 128;
/// The processor fetches this far past the last line that holds code.
const PREFETCH_BYTES: usize = 3 * LINE_BYTES;

/// One kernel. Its `Code` is bytes for an object, and lines for assembly.
pub(super) struct Kernel<Code> {
    pub name: String,
    pub code: Code,
    pub settings: Settings,
    pub descriptor: Descriptor,
    pub launch: Launch,
}

/// The word that fills the gaps between kernels.
fn padding(target: &Target) -> [u8; 4] {
    SCodeEnd::new().encode(target).ok().and_then(|bytes| bytes.first_chunk().copied()).unwrap_or_default()
}

fn metadata<Code>(kernels: &[Kernel<Code>], header: &Header) -> Metadata {
    Metadata::of_kernels(header, kernels.iter().map(|kernel| (&*kernel.name, &kernel.settings, &kernel.launch)))
}

pub(super) fn object(kernels: &[Kernel<Vec<u8>>], target: &Target) -> ObjectFile<'static> {
    let (header, padding, mut object) = (Header::new(*target), padding(target), Object::default());
    let section = |name, flags, align| Section { align, ..Section::new(name, SectionKind::PROGBITS, flags) };
    let text = object.add_section(section(".text", SectionFlags::ALLOC | SectionFlags::EXECUTE, ENTRY_ALIGN));
    let rodata = object.add_section(section(".rodata", SectionFlags::ALLOC, Descriptor::SIZE as u64));
    let pad = |text: &mut Section<'_>, align: usize, extra: usize| {
        let missing = text.bytes.len().next_multiple_of(align) + extra - text.bytes.len();
        text.bytes.to_mut().extend(padding.iter().cycle().take(missing));
    };
    let define = |object: &mut Object<'_>, name: String, kind, section, bytes: &[u8]| {
        let section_bytes = Section::size(&object[section]);
        let (place, size) = (Place::Section(section, section_bytes), bytes.len() as u64);
        object[section].bytes.to_mut().extend_from_slice(bytes);
        let (binding, visibility) = (Binding::Global, Visibility::Protected);
        object.add_symbol(Symbol { name: name.into(), place, size, kind, binding, visibility })
    };
    for Kernel { name, code, descriptor, .. } in kernels {
        pad(&mut object[text], ENTRY_ALIGN as usize, 0);
        let entry = define(&mut object, name.clone(), SymbolKind::Function, text, code);
        let relocation = Descriptor::entry_relocation(object[rodata].size(), entry);
        object[rodata].relocations.push(relocation);
        define(&mut object, format!("{name}{DESCRIPTOR_SUFFIX}"), SymbolKind::Object, rodata, descriptor.bytes());
    }
    pad(&mut object[text], LINE_BYTES, PREFETCH_BYTES);
    object.add_section(metadata(kernels, &header).to_section());
    ObjectFile::new(header, object)
}

pub(super) fn assembly(kernels: &[Kernel<String>], target: &Target) -> String {
    fmt::from_fn(|out| module(out, kernels, &Header::new(*target))).to_string()
}

fn module(out: &mut impl Write, kernels: &[Kernel<String>], header: &Header) -> fmt::Result {
    let padding = u32::from_le_bytes(padding(&header.target));
    writeln!(out, "{}\t.text", header.directives())?;
    for (index, kernel) in kernels.iter().enumerate() {
        let name = spelling::symbol(&kernel.name);
        writeln!(out, "\n\t.globl {name}\n\t.protected {name}\n\t.type {name},@function")?;
        writeln!(out, "\t.p2alignl {}, {padding:#x}\n{name}:", ENTRY_ALIGN.ilog2())?;
        writeln!(out, "{}.Lend{index}:\n\t.size {name}, .Lend{index}-{name}", kernel.code)?;
    }
    writeln!(out, "\n\t.p2alignl {}, {padding:#x}", LINE_BYTES.ilog2())?;
    writeln!(out, "\t.fill {}, 4, {padding:#x}", PREFETCH_BYTES / 4)?;
    writeln!(out, "\n\t.section .rodata,\"a\",@progbits\n\t.p2align {}", Descriptor::SIZE.ilog2())?;
    kernels.iter().try_for_each(|kernel| write!(out, "{}", kernel.settings.block(&kernel.name)))?;
    write!(out, "\n{}", metadata(kernels, header).block())
}
