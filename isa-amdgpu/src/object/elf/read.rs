//! Reads an ELF file, and refuses one that contradicts itself.

use std::borrow::Cow;
use std::fmt::Display;

use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::write::elf::Rel;
use object::{LittleEndian as LE, ReadRef, SectionIndex, StringTable};
use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{
    Binding, Group, Object, Place, Relocation, Section, SectionFlags, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind,
};
use rustc_hash::FxHashMap;

use super::{BINDINGS, KINDS, SHN_LDS, VISIBILITIES, from_code};
use crate::object::load::AddressMap;
use crate::object::relocation::Kind;
use crate::object::spelling::shown;
use crate::object::{Header, ObjectError, ObjectFile, Segment, fault};

type Elf = FileHeader64<LE>;

/// Names may share bytes, but all of them together can be only so many times as long as the file.
const MAX_NAME_SHARING: u64 = 16;

/// The kinds of section that an [`Object`] holds in another way or not at all. The last is LLVM's list of symbols
/// whose addresses matter.
const TABLES: [elf::SectionType; 12] = [
    elf::SHT_NULL,
    elf::SHT_SYMTAB,
    elf::SHT_STRTAB,
    elf::SHT_RELA,
    elf::SHT_REL,
    elf::SHT_HASH,
    elf::SHT_GNU_HASH,
    elf::SHT_DYNAMIC,
    elf::SHT_DYNSYM,
    elf::SHT_GROUP,
    elf::SHT_SYMTAB_SHNDX,
    elf::SectionType(0x6fff_4c03),
];

/// How much of a file is read. Most of a library's bytes are debug information and metadata.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The sections that are loaded, but no notes.
    Code,
    /// The notes too.
    Notes,
    /// Every section, and the bytes of the segments.
    Whole,
}

impl Extent {
    fn covers(self, kind: SectionKind, flags: SectionFlags) -> bool {
        match (self, kind) {
            (Self::Whole, _) | (Self::Notes, SectionKind::NOTE) => true,
            (Self::Code, SectionKind::NOTE) => false,
            _ => flags.intersects(SectionFlags::ALLOC | SectionFlags::EXECUTE),
        }
    }
}

impl<'a> ObjectFile<'a> {
    /// Reads a relocatable object or a code object. Each section's relocations are put in order.
    pub fn read(bytes: &'a [u8]) -> Result<Self, ObjectError> {
        Self::read_from(bytes, Extent::Whole)
    }

    pub(crate) fn read_from(data: impl ReadRef<'a>, extent: Extent) -> Result<Self, ObjectError> {
        let elf = Elf::parse(data).map_err(|error| fault!("not a sound 64-bit ELF file: {error}"))?;
        let header = Header::from_elf(&object::write::elf::FileHeader::from_raw(LE, elf))?;
        let (size, table) = (data.len().unwrap_or(0), elf.e_shoff(LE));
        let headers = elf.sections(LE, data).map_err(|error| {
            fault!("the section headers at {table:#x} do not fit this file of {size:#x} bytes: {error}")
        })?;
        let file = Self { header, object: Object::default(), segments: segments(elf, data, extent == Extent::Whole)? };
        let (ids, name_budget) = (vec![None; headers.len()], size.saturating_mul(MAX_NAME_SHARING));
        let mut reader = Reader { data, headers, file, ids, name_budget, symbol_ids: FxHashMap::default() };
        reader.check_extents(size)?;
        reader.sections(elf, extent)?;
        reader.symbols(elf::SHT_SYMTAB)?;
        reader.symbols(elf::SHT_DYNSYM)?;
        let loaded = reader.file.sections_by_address(SectionFlags::ALLOC);
        for (index, section) in headers.enumerate() {
            reader.group(index, section)?;
            reader.relocations(index, section, &loaded)?;
        }
        for section in &mut reader.file.object.sections {
            section.relocations.order_by_key(|relocation| relocation.offset);
        }
        Ok(reader.file)
    }
}

fn segments<'a>(elf: &Elf, data: impl ReadRef<'a>, is_whole: bool) -> Result<Vec<Segment<'a>>, ObjectError> {
    let headers = elf.program_headers(LE, data);
    let headers = headers.map_err(|error| fault!("the program headers at {:#x}: {error}", elf.e_phoff(LE)))?;
    let mut segments: Vec<Segment<'a>> = Vec::new();
    for (index, header) in headers.iter().enumerate().filter(|(_, header)| header.p_type(LE) == elf::PT_LOAD) {
        let bytes = if is_whole { header.data(LE, data) } else { Ok(&[][..]) };
        let (address, size, flags) = (header.p_vaddr(LE), header.p_memsz(LE), header.p_flags(LE).0);
        let bytes = bytes.ok().filter(|bytes| bytes.len() as u64 <= size);
        let bytes = bytes.ok_or_else(|| fault!("segment {index} reaches past the file, or past its size in memory"))?;
        if segments.last().is_some_and(|last| address < last.address.saturating_add(last.size)) {
            return Err(fault!("segment {index} starts at {address:#x}, before the end of the one before"));
        }
        let (is_writable, is_executable) = (flags & elf::PF_W.0 != 0, flags & elf::PF_X.0 != 0);
        segments.push(Segment { address, size, bytes, is_writable, is_executable });
    }
    Ok(segments)
}

fn in_section(index: SectionIndex, complaint: impl Display) -> ObjectError {
    fault!("section {}: {complaint}", index.0)
}

struct Reader<'a, R: ReadRef<'a>> {
    data: R,
    headers: SectionTable<'a, Elf, R>,
    file: ObjectFile<'a>,
    /// What each section of the file has become.
    ids: Vec<Option<SectionId>>,
    /// The same for each symbol of each table.
    symbol_ids: FxHashMap<SectionIndex, Vec<Option<SymbolId>>>,
    name_budget: u64,
}

impl<'a, R: ReadRef<'a>> Reader<'a, R> {
    fn check_extents(&self, file_size: u64) -> Result<(), ObjectError> {
        let mut total = 0u64;
        for (index, section) in self.headers.enumerate().filter(|(_, section)| section.sh_type(LE) != elf::SHT_NULL) {
            let (start, size) = section.file_range(LE).unwrap_or_default();
            total = total.saturating_add(size);
            if size > 0 && start.saturating_add(size) > file_size {
                let complaint = format!("{size:#x} bytes at {start:#x} reach past the file's end at {file_size:#x}");
                return Err(in_section(index, complaint));
            } else if total > file_size {
                return Err(in_section(index, "it overlaps other sections"));
            }
        }
        Ok(())
    }

    /// A table of strings, read in one piece.
    fn strings(&self, index: SectionIndex) -> Result<StringTable<'a>, ObjectError> {
        let bytes = self.headers.section(index).and_then(|section| section.data(LE, self.data));
        let bytes = bytes.map_err(|error| in_section(index, format_args!("it should hold names: {error}")))?;
        Ok(StringTable::new(bytes))
    }

    fn name(&mut self, strings: StringTable<'a>, offset: u32) -> Result<Cow<'a, str>, &'static str> {
        let name = strings.get(offset).map_err(|()| "its name lies outside the table of names")?;
        self.name_budget = self.name_budget.checked_sub(name.len() as u64).ok_or("the names overlap too much")?;
        Ok(String::from_utf8_lossy(name))
    }

    fn id(&self, index: usize) -> Option<SectionId> {
        *self.ids.get(index)?
    }

    fn sections(&mut self, elf: &Elf, extent: Extent) -> Result<(), ObjectError> {
        if self.headers.is_empty() {
            return Err(fault!("the file has no section headers"));
        }
        let names = self.strings(elf.section_strings_index(LE, self.data).map_err(|error| fault!("{error}"))?)?;
        for (index, header) in self.headers.enumerate() {
            let flags = SectionFlags::from_bits_retain(header.sh_flags(LE).0 & !elf::SHF_GROUP.0);
            if TABLES.contains(&header.sh_type(LE)) || !extent.covers(SectionKind(header.sh_type(LE).0), flags) {
                continue;
            }
            let name = self.name(names, header.sh_name(LE)).map_err(|why| in_section(index, why))?;
            let mut section = Section::new(name, SectionKind(header.sh_type(LE).0), flags);
            (section.align, section.entry_size) = (header.sh_addralign(LE).max(1), header.sh_entsize(LE));
            if !section.align.is_power_of_two() {
                return Err(in_section(index, format_args!("its alignment {} is no power of two", section.align)));
            }
            section.address = header.sh_addr(LE);
            match section.kind {
                SectionKind::NOBITS => section.zeros = header.sh_size(LE),
                _ if header.sh_size(LE) == 0 => {}
                _ => section.bytes = header.data(LE, self.data).map_err(|error| in_section(index, error))?.into(),
            }
            self.ids[index.0] = Some(self.file.object.add_section(section));
        }
        for (index, header) in self.headers.enumerate() {
            if let Some(id) = self.id(index.0) {
                self.file.object[id].link = self.id(header.link(LE).0);
            }
        }
        Ok(())
    }

    /// Reads a table of symbols. One that an earlier table has under the same name is the same symbol.
    fn symbols(&mut self, kind: elf::SectionType) -> Result<(), ObjectError> {
        let table = self.headers.symbols(LE, self.data, kind).map_err(|error| fault!("the symbol table: {error}"))?;
        if table.is_empty() {
            return Ok(());
        }
        let names = self.strings(table.string_section())?;
        let shared = self.file.object.symbols().filter(|(_, symbol)| symbol.binding != Binding::Local);
        let known: FxHashMap<_, _> = shared.map(|(id, symbol)| (symbol.name.clone(), id)).collect();
        let mut ids = vec![None; table.len()];
        for (index, entry) in table.enumerate().skip(1) {
            let broken = |why: &dyn Display| in_section(table.section(), format_args!("symbol {}: {why}", index.0));
            let name = self.name(names, entry.st_name(LE)).map_err(|why| broken(&why))?;
            let value = entry.st_value(LE);
            let place = match (entry.st_shndx(LE), table.symbol_section(LE, entry, index)) {
                (elf::SHN_UNDEF, _) => Place::Undefined,
                (elf::SHN_ABS, _) => Place::Absolute(value),
                (elf::SHN_COMMON, _) => Place::Common { align: value },
                (SHN_LDS, _) => Place::Shared { align: value },
                (_, Ok(Some(section))) if section.0 < self.ids.len() => match self.id(section.0) {
                    Some(id) => Place::Section(id, value.wrapping_sub(self.file.object[id].address)),
                    None => continue,
                },
                _ => return Err(broken(&format_args!("`{}` lies in a section that does not exist", shown(&name)))),
            };
            ids[index.0] = Some(known.get(&name).copied().unwrap_or_else(|| {
                self.file.object.add_symbol(Symbol {
                    name,
                    place,
                    size: entry.st_size(LE),
                    kind: from_code(&KINDS, entry.st_type()).unwrap_or(SymbolKind::Other(entry.st_type().0)),
                    binding: from_code(&BINDINGS, entry.st_bind()).unwrap_or(Binding::Global),
                    visibility: from_code(&VISIBILITIES, entry.st_visibility()).unwrap_or_default(),
                })
            }));
        }
        self.symbol_ids.insert(table.section(), ids);
        Ok(())
    }

    /// The symbol with this index in the table that `section` links to.
    fn symbol(&self, section: &SectionHeader64<LE>, index: u32) -> Option<SymbolId> {
        *self.symbol_ids.get(&section.link(LE))?.get(index as usize)?
    }

    fn group(&mut self, index: SectionIndex, header: &SectionHeader64<LE>) -> Result<(), ObjectError> {
        if let Some((flags, members)) = header.group(LE, self.data).map_err(|error| in_section(index, error))? {
            let sections: Vec<_> = members.iter().filter_map(|member| self.id(member.get(LE) as usize)).collect();
            if !sections.is_empty() {
                let signature = self.symbol(header, header.sh_info(LE));
                let signature = signature.ok_or_else(|| in_section(index, "the group's symbol does not exist"))?;
                self.file.object.groups.push(Group { signature, comdat: flags.0 & elf::GRP_COMDAT.0 != 0, sections });
            }
        }
        Ok(())
    }

    fn relocations(
        &mut self,
        index: SectionIndex,
        header: &SectionHeader64<LE>,
        loaded: &AddressMap,
    ) -> Result<(), ObjectError> {
        // In a code object, only the loader's relocations are still to be applied.
        let (is_linked, owner) = (self.file.is_linked(), self.id(header.sh_info(LE) as usize));
        if if is_linked { header.sh_flags(LE).0 & elf::SHF_ALLOC.0 == 0 } else { owner.is_none() } {
            return Ok(());
        }
        let explicit = header.rela(LE, self.data).map_err(|error| in_section(index, error))?;
        let implicit = header.rel(LE, self.data).map_err(|error| in_section(index, error))?;
        let explicit = explicit.iter().flat_map(|table| table.0).map(|entry| Rel::from_rela(LE, entry, false));
        let entries = explicit.chain(implicit.iter().flat_map(|table| table.0).map(|entry| Rel::from_rel(LE, entry)));
        for (number, Rel { r_offset, r_sym, r_type, r_addend }) in entries.enumerate() {
            let broken = |why| in_section(index, format_args!("relocation {number} {why}"));
            let place = if is_linked { loaded.place(r_offset) } else { owner.map(|owner| (owner, r_offset)) };
            let size = Kind::of(r_type.0).map_or(0, Kind::size);
            let found = place.and_then(|(id, offset)| {
                Some((id, offset, self.file.object[id].bytes.get(usize::try_from(offset).ok()?..)?.get(..size)?))
            });
            let (section, offset, field) = found.ok_or_else(|| broken("lies outside its section"))?;
            let addend = if implicit.is_some() { signed(field) } else { r_addend };
            let symbol = (r_sym != 0).then(|| self.symbol(header, r_sym).ok_or_else(|| broken("names no symbol")));
            let relocation = Relocation { offset, kind: r_type.0, symbol: symbol.transpose()?, addend };
            self.file.object[section].relocations.push(relocation);
        }
        Ok(())
    }
}

/// The signed number in a field of any size.
fn signed(field: &[u8]) -> i64 {
    let sign = field.last().map_or(0, |&top| i64::from(top as i8) >> 8);
    field.iter().rev().fold(sign, |value, &byte| value << 8 | i64::from(byte))
}
