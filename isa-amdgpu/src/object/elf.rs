//! A code object as an ELF file.

use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};
use opsmith_core::Target;

use super::{ENTRY_ALIGN, Kernel, LINE_BYTES, PREFETCH_BYTES, VERSION, descriptor, metadata, padding};

const OS_ABI_HSA: elf::OsAbi = elf::OsAbi(64);
const NOTE_METADATA: u32 = 32;
const REL64: elf::RelocationType = elf::RelocationType(5);
const PAGE: u64 = 0x1000;
const SEGMENTS: usize = 5;
const DYNAMIC_ENTRIES: usize = 6;
const DYNAMIC_ENTRY_SIZE: usize = size_of::<elf::Dyn64<Endianness>>();

/// Who reads an ELF file next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// A linker.
    Relocatable,
    /// The runtime's loader.
    Loadable,
}

/// The ELF file that holds `kernels`. It fails only if a table outgrows the format.
pub fn write_elf(kernels: &[Kernel<Vec<u8>>], target: &Target, linkage: Linkage) -> Result<Vec<u8>> {
    let (text, entries) = text(kernels, target);
    let names = kernels.iter().flat_map(|kernel| [kernel.name.clone(), kernel.descriptor_symbol()]).collect();
    let contents = Contents { kernels, note: note(kernels, target), text, entries, names };
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    let layout = Layout::reserve(&contents, linkage, &mut writer)?;
    layout.write_headers(target, &mut writer)?;
    layout.write_loaded(&mut writer);
    layout.write_links(&mut writer)?;
    layout.write_symbols(&mut writer);
    layout.write_section_headers(&mut writer);
    Ok(file)
}

struct Contents<'a> {
    kernels: &'a [Kernel<Vec<u8>>],
    note: Vec<u8>,
    text: Vec<u8>,
    /// Where each kernel starts in the text.
    entries: Vec<u64>,
    /// Two symbols for each kernel: that of its code, and then that of its descriptor.
    names: Vec<String>,
}

#[derive(Clone, Copy)]
struct Section {
    name: StringId,
    index: SectionIndex,
    offset: u64,
    size: u64,
    align: u64,
}

impl Section {
    fn reserve(writer: &mut Writer<'_>, name: &'static str, size: usize, align: usize) -> Self {
        let (name, index) = (writer.add_section_name(name.as_bytes()), writer.reserve_section_index());
        let (size, align) = (size as u64, align as u64);
        Self { name, index, offset: writer.reserve(size, align), size, align }
    }

    /// A section whose entries the writer counts, so that `reserve` must tell it of them.
    fn table(writer: &mut Writer<'_>, name: &'static str, reserve: impl FnOnce(&mut Writer<'_>) -> u64) -> Self {
        let empty = Self::reserve(writer, name, 0, 8);
        let offset = reserve(writer);
        Self { offset, size: writer.reserved_len() - offset, ..empty }
    }
}

/// Where the tables for a dynamic loader start.
struct Tables {
    symbols: u64,
    hash: u64,
    strings: u64,
}

/// Where each part of a file goes.
struct Layout<'a> {
    contents: &'a Contents<'a>,
    note: Section,
    /// Only a loadable file has them.
    tables: Option<Tables>,
    descriptors: Section,
    text: Section,
    /// The dynamic section, or else the relocations.
    links: Section,
    symtab: SectionIndex,
    strings: Vec<StringId>,
}

impl<'a> Layout<'a> {
    fn reserve(contents: &'a Contents<'a>, linkage: Linkage, writer: &mut Writer<'a>) -> Result<Self> {
        let (is_loadable, count) = (linkage == Linkage::Loadable, contents.kernels.len());
        writer.reserve_file_header();
        writer.reserve_program_headers(if is_loadable { SEGMENTS as u32 } else { 0 });
        writer.reserve_null_section_index();
        let note = Section::reserve(writer, ".note", contents.note.len(), 4);
        let tables = is_loadable.then(|| Self::reserve_tables(&contents.names, writer)).transpose()?;
        let descriptors = Section::reserve(writer, ".rodata", count * descriptor::SIZE, descriptor::SIZE);
        let text = Section::reserve(writer, ".text", contents.text.len(), ENTRY_ALIGN);
        let links = match linkage {
            Linkage::Loadable => Section::table(writer, ".dynamic", |writer| writer.reserve_dynamic(DYNAMIC_ENTRIES)),
            Linkage::Relocatable => {
                Section::table(writer, ".rela.rodata", |writer| writer.reserve_relocations(count, true))
            }
        };

        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_null_symbol_index();
        let mut strings = Vec::with_capacity(contents.names.len());
        for (name, section) in contents.names.iter().zip([text.index, descriptors.index].into_iter().cycle()) {
            writer.reserve_symbol_index(Some(section));
            strings.push(writer.add_string(name.as_bytes()));
        }
        writer.reserve_symtab();
        writer.require_strtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(Self { contents, note, tables, descriptors, text, links, symtab, strings })
    }

    fn reserve_tables(names: &'a [String], writer: &mut Writer<'a>) -> Result<Tables> {
        writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        writer.reserve_null_dynamic_symbol_index();
        for name in names {
            writer.reserve_dynamic_symbol_index();
            writer.add_dynamic_string(name.as_bytes());
        }
        writer.require_dynstr();
        let count = writer.dynamic_symbol_count();
        let (symbols, hash) = (writer.reserve_dynsym(), writer.reserve_hash(count, count));
        Ok(Tables { symbols, hash, strings: writer.reserve_dynstr()? })
    }

    /// Each segment is shifted by a page more than the one before, so that no two share a page in memory.
    fn address(&self, section: &Section) -> u64 {
        let segment = section.index.0.saturating_sub(self.descriptors.index.0);
        if self.tables.is_some() { section.offset + u64::from(segment) * PAGE } else { 0 }
    }

    fn descriptor_address(&self, kernel: usize) -> u64 {
        self.address(&self.descriptors) + (kernel * descriptor::SIZE) as u64
    }

    fn entry_address(&self, kernel: usize) -> u64 {
        self.address(&self.text) + self.contents.entries[kernel]
    }

    fn symbol(&self, index: usize, st_name: u32) -> Sym {
        let kernel = index / 2;
        let (section, kind, st_value, size) = match index % 2 {
            0 => (&self.text, elf::STT_FUNC, self.entry_address(kernel), self.contents.kernels[kernel].code.len()),
            _ => (&self.descriptors, elf::STT_OBJECT, self.descriptor_address(kernel), descriptor::SIZE),
        };
        Sym {
            section: Some(section.index.0),
            st_name,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
            st_other: elf::STV_PROTECTED.into(),
            st_shndx: elf::SHN_UNDEF,
            st_value,
            st_size: size as u64,
        }
    }

    fn write_headers(&self, target: &Target, writer: &mut Writer<'_>) -> Result<()> {
        writer.write_file_header(&FileHeader {
            os_abi: OS_ABI_HSA,
            abi_version: VERSION - 2,
            e_type: if self.tables.is_some() { elf::ET_DYN } else { elf::ET_REL },
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(target.processor().id),
        })?;
        if self.tables.is_none() {
            return Ok(());
        }
        let span = |section: &Section| (section.offset, self.address(section), section.size);
        let segments: [_; SEGMENTS] = [
            (elf::PT_LOAD, elf::PF_R, (0, 0, self.descriptors.offset + self.descriptors.size), PAGE),
            (elf::PT_LOAD, elf::PF_R | elf::PF_X, span(&self.text), PAGE),
            (elf::PT_LOAD, elf::PF_R | elf::PF_W, span(&self.links), PAGE),
            (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, span(&self.links), self.links.align),
            (elf::PT_NOTE, elf::PF_R, span(&self.note), self.note.align),
        ];
        writer.write_align_program_headers();
        for (p_type, p_flags, (p_offset, p_vaddr, p_filesz), p_align) in segments {
            let (p_paddr, p_memsz) = (p_vaddr, p_filesz);
            let header = ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align };
            writer.write_program_header(&header);
        }
        Ok(())
    }

    fn write_loaded(&self, writer: &mut Writer<'a>) {
        let Contents { kernels, note, text, names, .. } = self.contents;
        writer.pad_until(self.note.offset);
        writer.write(note);
        if self.tables.is_some() {
            writer.write_null_dynamic_symbol();
            for (index, name) in names.iter().enumerate() {
                let name = writer.dynamic_string_offset(Some(writer.get_dynamic_string(name.as_bytes())));
                writer.write_dynamic_symbol(&self.symbol(index, name));
            }
            let count = writer.dynamic_symbol_count();
            writer.write_hash(count, count, |index| Some(elf::hash(names[index.checked_sub(1)? as usize].as_bytes())));
            writer.write_dynstr();
        }
        writer.pad_until(self.descriptors.offset);
        for (index, kernel) in kernels.iter().enumerate() {
            let distance = self.tables.as_ref().map(|_| self.entry_address(index) - self.descriptor_address(index));
            writer.write(&kernel.descriptor.bytes(distance.unwrap_or(0) as i64));
        }
        writer.pad_until(self.text.offset);
        writer.write(text);
    }

    fn write_links(&self, writer: &mut Writer<'_>) -> Result<()> {
        writer.pad_until(self.links.offset);
        let Some(tables) = &self.tables else {
            // The distance counts from the start of the descriptor, and a relocation from its own place.
            let within = descriptor::ENTRY_OFFSET as u64;
            for kernel in 0..self.contents.kernels.len() {
                let (r_offset, r_sym) = (self.descriptor_address(kernel) + within, 2 * kernel as u32 + 1);
                writer.write_relocation(true, &Rel { r_offset, r_sym, r_type: REL64, r_addend: within as i64 });
            }
            return Ok(());
        };
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, tables.symbols),
            (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>() as u64),
            (elf::DT_STRTAB, tables.strings),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_HASH, tables.hash),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().try_for_each(|(tag, value)| writer.write_dynamic(tag, value))
    }

    fn write_symbols(&self, writer: &mut Writer<'_>) {
        writer.write_null_symbol();
        for (index, &name) in self.strings.iter().enumerate() {
            writer.write_symbol(&self.symbol(index, writer.string_offset(Some(name))));
        }
        writer.write_strtab();
        writer.write_shstrtab();
    }

    fn write_section_headers(&self, writer: &mut Writer<'_>) {
        let header = |writer: &Writer<'_>, section: &Section, sh_type, sh_flags| SectionHeader {
            sh_name: writer.section_name_offset(Some(section.name)),
            sh_type,
            sh_flags,
            sh_addr: self.address(section),
            sh_offset: section.offset,
            sh_size: section.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.align,
            sh_entsize: 0,
        };
        writer.write_null_section_header();
        writer.write_section_header(&header(writer, &self.note, elf::SHT_NOTE, elf::SHF_ALLOC));
        if let Some(tables) = &self.tables {
            writer.write_dynsym_section_header(tables.symbols, 1);
            writer.write_hash_section_header(tables.hash);
            writer.write_dynstr_section_header(tables.strings);
        }
        writer.write_section_header(&header(writer, &self.descriptors, elf::SHT_PROGBITS, elf::SHF_ALLOC));
        writer.write_section_header(&header(
            writer,
            &self.text,
            elf::SHT_PROGBITS,
            elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        ));
        if self.tables.is_some() {
            let plain = header(writer, &self.links, elf::SHT_DYNAMIC, elf::SHF_ALLOC | elf::SHF_WRITE);
            let (sh_link, sh_entsize) = (writer.dynstr_index().0, DYNAMIC_ENTRY_SIZE as u64);
            writer.write_section_header(&SectionHeader { sh_link, sh_entsize, ..plain });
        } else {
            let (Section { name, offset, .. }, count) = (self.links, self.contents.kernels.len());
            writer.write_relocation_section_header(name, self.descriptors.index, self.symtab, offset, count, true);
        }
        writer.write_symtab_section_header(1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

/// All code, and where each kernel starts in it.
fn text(kernels: &[Kernel<Vec<u8>>], target: &Target) -> (Vec<u8>, Vec<u64>) {
    let padding = padding(target);
    let pad = |text: &mut Vec<u8>, align: usize, extra: usize| {
        let missing = text.len().next_multiple_of(align) + extra - text.len();
        text.extend(padding.iter().cycle().take(missing));
    };
    let (mut text, mut entries) = (Vec::new(), Vec::new());
    for kernel in kernels {
        pad(&mut text, ENTRY_ALIGN, 0);
        entries.push(text.len() as u64);
        text.extend(&kernel.code);
    }
    pad(&mut text, LINE_BYTES, PREFETCH_BYTES);
    (text, entries)
}

fn note(kernels: &[Kernel<Vec<u8>>], target: &Target) -> Vec<u8> {
    const OWNER: &[u8] = b"AMDGPU\0";
    let mut packed = Vec::new();
    rmpv::encode::write_value(&mut packed, &metadata::document(kernels, target)).expect("a vector takes any bytes");
    let mut note = [OWNER.len() as u32, packed.len() as u32, NOTE_METADATA].map(u32::to_le_bytes).concat();
    for part in [OWNER, &packed] {
        note.extend(part);
        note.resize(note.len().next_multiple_of(4), 0);
    }
    note
}
