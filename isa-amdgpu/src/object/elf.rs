//! A code object as an ELF file.

use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};
use opsmith_core::Target;

use super::{ENTRY_ALIGN, Kernel, LINE_BYTES, PREFETCH_BYTES, VERSION, descriptor, metadata, padding};

const OS_ABI_HSA: elf::OsAbi = elf::OsAbi(64);
const NOTE_METADATA: u32 = 32;
const RELOCATION_REL64: elf::RelocationType = elf::RelocationType(5);
const PAGE: u64 = 0x1000;
const SEGMENTS: u32 = 5;
const DYNAMIC_ENTRIES: usize = 6;

/// Who reads an ELF file next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// A linker.
    Relocatable,
    /// The runtime's loader.
    Loadable,
}

/// The ELF file that holds `kernels`. It fails only if a table outgrows the format.
pub fn write_elf(kernels: &[Kernel<Vec<u8>>], target: &Target, linkage: Linkage) -> object::write::Result<Vec<u8>> {
    let loadable = linkage == Linkage::Loadable;
    let (text, entries) = text(kernels, target);
    let note = note(kernels, target);
    let descriptor_names: Vec<_> = kernels.iter().map(Kernel::descriptor_symbol).collect();
    // Each kernel has two symbols: its code and then its descriptor.
    let names = kernels.iter().zip(&descriptor_names).flat_map(|(kernel, descriptor)| [&kernel.name, descriptor]);
    let names: Vec<_> = names.map(String::as_bytes).collect();
    let symbol_count = names.len() as u32 + 1;

    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(if loadable { SEGMENTS } else { 0 });
    writer.reserve_null_section_index();
    let [note_name, rodata_name, text_name] =
        [".note", ".rodata", ".text"].map(|name| writer.add_section_name(name.as_bytes()));
    let [_, rodata_index, text_index] = [(); 3].map(|()| writer.reserve_section_index());
    let note_at = writer.reserve(note.len() as u64, 4);
    let mut strings = Vec::with_capacity(names.len());
    writer.reserve_null_symbol_index();
    for (name, section) in names.iter().zip([text_index, rodata_index].into_iter().cycle()) {
        writer.reserve_symbol_index(Some(section));
        strings.push((writer.add_string(name), loadable.then(|| writer.add_dynamic_string(name))));
    }
    let mut tables = None;
    if loadable {
        writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        writer.reserve_dynamic_section_index();
        writer.reserve_null_dynamic_symbol_index();
        names.iter().for_each(|_| _ = writer.reserve_dynamic_symbol_index());
        writer.require_dynstr();
        tables =
            Some((writer.reserve_dynsym(), writer.reserve_hash(symbol_count, symbol_count), writer.reserve_dynstr()?));
    }
    let rela_name = (!loadable).then(|| (writer.add_section_name(b".rela.rodata"), writer.reserve_section_index()).0);
    let rodata_size = (kernels.len() * descriptor::SIZE) as u64;
    let rodata_at = writer.reserve(rodata_size, descriptor::SIZE as u64);
    let text_at = writer.reserve(text.len() as u64, ENTRY_ALIGN as u64);
    let links_at = if loadable {
        writer.reserve_dynamic(DYNAMIC_ENTRIES)
    } else {
        writer.reserve_relocations(kernels.len(), true)
    };
    let links_size = writer.reserved_len() - links_at;
    let symtab_index = writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.require_strtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    // Each segment is shifted by a page more than the one before, so that none shares a page in memory.
    let address = |offset: u64, segment: u64| if loadable { offset + segment * PAGE } else { 0 };
    let (rodata_address, text_address) = (address(rodata_at, 0), address(text_at, 1));
    let descriptor_address = |kernel: usize| rodata_address + (kernel * descriptor::SIZE) as u64;
    let symbol = |index: usize, st_name| {
        let kernel = index / 2;
        let (section, kind, st_value, size) = match index % 2 {
            0 => (text_index, elf::STT_FUNC, text_address + entries[kernel], kernels[kernel].code.len()),
            _ => (rodata_index, elf::STT_OBJECT, descriptor_address(kernel), descriptor::SIZE),
        };
        Sym {
            section: Some(section.0),
            st_name,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
            st_other: elf::STV_PROTECTED.into(),
            st_shndx: elf::SHN_UNDEF,
            st_value,
            st_size: size as u64,
        }
    };

    writer.write_file_header(&FileHeader {
        os_abi: OS_ABI_HSA,
        abi_version: VERSION - 2,
        e_type: if loadable { elf::ET_DYN } else { elf::ET_REL },
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: elf::FileFlags(target.processor().id),
    })?;
    if loadable {
        writer.write_align_program_headers();
        for (p_type, p_flags, p_offset, size, segment, p_align) in [
            (elf::PT_LOAD, elf::PF_R, 0, rodata_at + rodata_size, 0, PAGE),
            (elf::PT_LOAD, elf::PF_R | elf::PF_X, text_at, text.len() as u64, 1, PAGE),
            (elf::PT_LOAD, elf::PF_R | elf::PF_W, links_at, links_size, 2, PAGE),
            (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, links_at, links_size, 2, 8),
            (elf::PT_NOTE, elf::PF_R, note_at, note.len() as u64, 0, 4),
        ] {
            let (p_vaddr, p_filesz, p_memsz) = (address(p_offset, segment), size, size);
            let header =
                ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz, p_memsz, p_align };
            writer.write_program_header(&header);
        }
    }
    writer.pad_until(note_at);
    writer.write(&note);
    if loadable {
        writer.write_null_dynamic_symbol();
        for (index, &(_, name)) in strings.iter().enumerate() {
            writer.write_dynamic_symbol(&symbol(index, writer.dynamic_string_offset(name)));
        }
        writer.write_hash(symbol_count, symbol_count, |index| Some(elf::hash(names[index.checked_sub(1)? as usize])));
        writer.write_dynstr();
    }
    writer.pad_until(rodata_at);
    for (index, kernel) in kernels.iter().enumerate() {
        let distance = if loadable { text_address + entries[index] - descriptor_address(index) } else { 0 };
        writer.write(&kernel.descriptor.bytes(distance as i64));
    }
    writer.pad_until(text_at);
    writer.write(&text);
    writer.pad_until(links_at);
    if let Some((dynsym_at, hash_at, dynstr_at)) = tables {
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, dynsym_at),
            (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>() as u64),
            (elf::DT_STRTAB, dynstr_at),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_HASH, hash_at),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().try_for_each(|(tag, value)| writer.write_dynamic(tag, value))?;
    } else {
        for index in 0..kernels.len() {
            // The distance counts from the start of the descriptor, and a relocation from its own place.
            let within = descriptor::ENTRY_OFFSET as u64;
            let (r_offset, r_sym) = (descriptor_address(index) + within, 2 * index as u32 + 1);
            writer.write_relocation(true, &Rel { r_offset, r_sym, r_type: RELOCATION_REL64, r_addend: within as i64 });
        }
    }
    writer.write_null_symbol();
    for (index, &(name, _)) in strings.iter().enumerate() {
        writer.write_symbol(&symbol(index, writer.string_offset(Some(name))));
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    let code = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
    for (name, sh_type, sh_flags, sh_addr, sh_offset, sh_size, align) in [
        (note_name, elf::SHT_NOTE, elf::SHF_ALLOC, address(note_at, 0), note_at, note.len() as u64, 4),
        (rodata_name, elf::SHT_PROGBITS, elf::SHF_ALLOC, rodata_address, rodata_at, rodata_size, descriptor::SIZE),
        (text_name, elf::SHT_PROGBITS, code, text_address, text_at, text.len() as u64, ENTRY_ALIGN),
    ] {
        let (sh_name, sh_addralign) = (writer.section_name_offset(Some(name)), align as u64);
        let (sh_link, sh_info, sh_entsize) = (0, 0, 0);
        writer.write_section_header(&SectionHeader {
            sh_name,
            sh_type,
            sh_flags,
            sh_addr,
            sh_offset,
            sh_size,
            sh_link,
            sh_info,
            sh_addralign,
            sh_entsize,
        });
    }
    if let Some((dynsym_at, hash_at, dynstr_at)) = tables {
        writer.write_dynsym_section_header(dynsym_at, 1);
        writer.write_hash_section_header(hash_at);
        writer.write_dynstr_section_header(dynstr_at);
        writer.write_dynamic_section_header(address(links_at, 2));
    }
    if let Some(name) = rela_name {
        writer.write_relocation_section_header(name, rodata_index, symtab_index, links_at, kernels.len(), true);
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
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
