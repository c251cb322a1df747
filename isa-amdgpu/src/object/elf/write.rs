//! Writes an ELF file.

use std::borrow::Cow;

use object::write::elf::{Encoder, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};
use object::{LittleEndian, elf};
use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Binding, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind};

use super::{BINDINGS, KINDS, SHN_LDS, VISIBILITIES, to_code};
use crate::object::spelling::shown;
use crate::object::{Header, ObjectError, ObjectFile, fault};

/// A section that is not loaded from the file needs no more alignment there, whatever it asks for in memory.
const MAX_FILE_ALIGN: u64 = 256;

pub(in crate::object) fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_AMDGPU)
}

impl ObjectFile<'_> {
    /// The bytes of a relocatable object. [`link`](crate::object::link) writes code objects.
    pub fn write(&self) -> Result<Vec<u8>, ObjectError> {
        if self.is_linked() {
            return Err(fault!("a code object cannot be written as a relocatable one"));
        }
        write(&self.header, &self.object, &Loading::default())
    }
}

/// How a code object is loaded. For a relocatable object this is empty.
#[derive(Default)]
pub(in crate::object) struct Loading {
    pub segments: Vec<ProgramHeader>,
    /// Where each loaded section lies in the file. Those come first.
    pub offsets: Vec<u64>,
}

/// A table of strings that end in a zero.
pub(in crate::object) struct Strings(pub Vec<u8>);

impl Strings {
    pub fn new() -> Self {
        Self(vec![0])
    }

    /// Appends a name, and returns its offset.
    pub fn add(&mut self, name: &str) -> Result<u32, ObjectError> {
        if name.contains('\0') {
            return Err(fault!("the name `{}` holds a zero byte, which ELF cannot store", shown(name)));
        }
        if name.is_empty() {
            return Ok(0);
        }
        let offset = self.0.len().try_into().map_err(|_| fault!("the names take more than 4 GiB"))?;
        self.0.extend(name.as_bytes());
        self.0.push(0);
        Ok(offset)
    }
}

/// A section's place in the table of a file. The groups come before their members.
fn section_index(object: &Object<'_>, section: SectionId) -> u32 {
    1 + object.groups.len() as u32 + section.0
}

/// Appends a symbol to a table. Returns its section's index if that is too large for the entry.
pub(in crate::object) fn encode_symbol(
    table: &mut Vec<u8>,
    object: &Object<'_>,
    symbol: &Symbol<'_>,
    st_name: u32,
) -> Option<u32> {
    let address = object.address_of(symbol).unwrap_or(0);
    let (section, st_shndx, st_value) = match symbol.place {
        Place::Undefined => (None, elf::SHN_UNDEF, 0),
        Place::Absolute(value) => (None, elf::SHN_ABS, value),
        Place::Section(section, _) => (Some(section_index(object, section)), elf::SHN_UNDEF, address),
        Place::Common { align } => (None, elf::SHN_COMMON, align),
        Place::Shared { align } => (None, SHN_LDS, align),
    };
    let kind =
        if let SymbolKind::Other(code) = symbol.kind { elf::SymbolType(code) } else { to_code(&KINDS, symbol.kind) };
    let st_info = elf::SymbolInfo::new(to_code(&BINDINGS, symbol.binding), kind);
    let st_other = to_code(&VISIBILITIES, symbol.visibility).into();
    encoder().symbol(table, &Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size: symbol.size })
}

/// Appends a relocation to a table. `base` is its section's address.
pub(in crate::object) fn encode_relocation(table: &mut Vec<u8>, relocation: &Relocation, base: u64, r_sym: u32) {
    let (r_offset, r_type) = (base + relocation.offset, elf::RelocationType(relocation.kind));
    encoder().relocation(table, true, &Rel { r_offset, r_sym, r_type, r_addend: relocation.addend });
}

/// The symbols as a file holds them, the local ones first.
struct SymbolTable {
    entries: Vec<u8>,
    names: Strings,
    /// The section of each symbol, if some index is too large for an entry.
    large_indices: Option<Vec<u8>>,
    /// By [`SymbolId`].
    indices: Vec<u32>,
    local_count: u32,
}

impl SymbolTable {
    fn new(object: &Object<'_>) -> Result<Self, ObjectError> {
        let mut order: Vec<_> = object.symbols().collect();
        order.order_by_key(|(_, symbol)| symbol.binding != Binding::Local);
        let local_count = 1 + order.partition_point(|(_, symbol)| symbol.binding == Binding::Local) as u32;
        let (mut entries, mut names, mut large) = (Vec::new(), Strings::new(), vec![0]);
        let mut indices = vec![0; order.len()];
        encoder().null_symbol(&mut entries);
        for (index, (id, symbol)) in (1..).zip(order) {
            indices[id.0 as usize] = index;
            large.push(encode_symbol(&mut entries, object, symbol, names.add(&symbol.name)?).unwrap_or(0));
        }
        let large_indices = large.iter().any(|&index| index != 0).then(|| words(large));
        Ok(Self { entries, names, large_indices, indices, local_count })
    }

    fn index(&self, symbol: Option<SymbolId>) -> u32 {
        symbol.map_or(0, |symbol| self.indices[symbol.0 as usize])
    }
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The sections of a file, tables included. An offset of zero is yet to be chosen.
struct Parts<'a> {
    list: Vec<(SectionHeader, Cow<'a, [u8]>)>,
    names: Strings,
}

impl<'a> Parts<'a> {
    fn push(&mut self, name: &str, header: SectionHeader, bytes: impl Into<Cow<'a, [u8]>>) -> Result<(), ObjectError> {
        let bytes = bytes.into();
        let sh_size = header.sh_size.max(bytes.len() as u64);
        self.list.push((SectionHeader { sh_name: self.names.add(name)?, sh_size, ..header }, bytes));
        Ok(())
    }
}

fn section_header(object: &Object<'_>, section: &Section<'_>) -> SectionHeader {
    let sh_type = elf::SectionType(section.kind.0);
    SectionHeader {
        sh_type,
        sh_flags: elf::SectionFlags(section.flags.bits()),
        sh_addr: section.address,
        sh_size: section.size(),
        sh_link: section.link.map_or(0, |link| section_index(object, link)),
        // Only the null symbol is local there.
        sh_info: (sh_type == elf::SHT_DYNSYM).into(),
        sh_addralign: section.align,
        sh_entsize: section.entry_size,
        ..SectionHeader::default()
    }
}

/// The order is: groups, the object's sections, their relocations, and the tables of symbols and names.
fn parts<'a>(object: &'a Object<'_>, offsets: &[u64]) -> Result<Parts<'a>, ObjectError> {
    let symbols = SymbolTable::new(object)?;
    let mut symtab = section_index(object, SectionId(object.sections.len() as u32));
    let mut relocation_indices = vec![None; object.sections.len()];
    for (id, _) in object.sections().filter(|(_, section)| !section.relocations.is_empty()) {
        relocation_indices[id.0 as usize] = Some(symtab);
        symtab += 1;
    }

    let mut parts = Parts { list: Vec::new(), names: Strings::new() };
    let mut group_flags = vec![elf::SectionFlags(0); object.sections.len()];
    for group in &object.groups {
        let members = group.sections.iter().flat_map(|&section| {
            group_flags[section.0 as usize] = elf::SHF_GROUP;
            [Some(section_index(object, section)), relocation_indices[section.0 as usize]]
        });
        let contents = words([group.comdat.into()].into_iter().chain(members.flatten()));
        let sh_info = symbols.index(Some(group.signature));
        parts.push(
            ".group",
            SectionHeader { sh_link: symtab, sh_info, ..encoder().comdat_section_header() },
            contents,
        )?;
    }
    for (index, section) in object.sections.iter().enumerate() {
        let mut header = section_header(object, section);
        header.sh_flags |= group_flags[index];
        header.sh_offset = offsets.get(index).copied().unwrap_or(0);
        parts.push(&section.name, header, &*section.bytes)?;
    }
    for (id, section) in object.sections().filter(|(_, section)| !section.relocations.is_empty()) {
        let mut table = Vec::new();
        section.relocations.iter().for_each(|one| encode_relocation(&mut table, one, 0, symbols.index(one.symbol)));
        let mut header = encoder().relocation_section_header(true);
        header.sh_flags |= group_flags[id.0 as usize];
        (header.sh_link, header.sh_info) = (symtab, section_index(object, id));
        parts.push(&format!(".rela{}", section.name), header, table)?;
    }
    parts.push(".symtab", encoder().symtab_section_header(symtab + 1, symbols.local_count), symbols.entries)?;
    parts.push(".strtab", encoder().strtab_section_header(), symbols.names.0)?;
    if let Some(indices) = symbols.large_indices {
        parts.push(".symtab_shndx", encoder().symtab_shndx_section_header(symtab), indices)?;
    }
    let sh_name = parts.names.add(".shstrtab")?;
    let names = std::mem::take(&mut parts.names.0);
    let header = SectionHeader { sh_name, sh_size: names.len() as u64, ..encoder().strtab_section_header() };
    parts.list.push((header, names.into()));
    Ok(parts)
}

pub(in crate::object) fn write(
    header: &Header,
    object: &Object<'_>,
    loading: &Loading,
) -> Result<Vec<u8>, ObjectError> {
    let (encoder, mut parts) = (encoder(), parts(object, &loading.offsets)?.list);
    let mut end = encoder.file_header_size();
    for (header, bytes) in &mut parts {
        if header.sh_offset == 0 {
            header.sh_offset = end.next_multiple_of(header.sh_addralign.clamp(1, MAX_FILE_ALIGN));
        }
        end = end.max(header.sh_offset + bytes.len() as u64);
    }
    let is_linked = !loading.segments.is_empty();
    let layout = FileHeaderLayout {
        e_phoff: if is_linked { encoder.file_header_size() } else { 0 },
        segment_num: loading.segments.len() as u32,
        e_shoff: end.next_multiple_of(8),
        section_num: parts.len() as u32 + 1,
        shstrtab_index: parts.len() as u32,
    };
    let size = layout.e_shoff + u64::from(layout.section_num) * encoder.section_header_size();
    let mut file = Vec::with_capacity(size as usize);
    let header = header.to_elf(if is_linked { elf::ET_DYN } else { elf::ET_REL });
    encoder.file_header(&mut file, &header, &layout).map_err(|error| fault!("{error}"))?;
    loading.segments.iter().for_each(|segment| encoder.program_header(&mut file, segment));
    for (header, bytes) in parts.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        file.resize(header.sh_offset as usize, 0);
        file.extend_from_slice(bytes);
    }
    file.resize(layout.e_shoff as usize, 0);
    encoder.null_section_header(&mut file, &layout);
    parts.iter().for_each(|(header, _)| encoder.section_header(&mut file, header));
    Ok(file)
}
