//! Orders the sections, and gives them addresses and segments.

use object::elf;
use object::write::elf::ProgramHeader;
use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Object, Place, Section, SectionFlags, SectionId, SectionKind};

use super::{dynamic, relocate};
use crate::object::elf::write::{Loading, encoder};
use crate::object::{MAX_IMAGE_BYTES, ObjectError, fault};

const PAGE: u64 = 0x1000;

/// The sections of one class make one segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    ReadOnly,
    Code,
    WritableCode,
    /// Only the loader writes to it.
    Relocated,
    Writable,
    NotLoaded,
}

fn class(section: &Section<'_>) -> Class {
    let is_relocated = [".data.rel.ro", dynamic::LIST, relocate::SLOTS].contains(&&*section.name)
        || matches!(section.kind, SectionKind::INIT_ARRAY | SectionKind::FINI_ARRAY | SectionKind::PREINIT_ARRAY);
    let [is_loaded, is_code, is_writable] =
        [SectionFlags::ALLOC, SectionFlags::EXECUTE, SectionFlags::WRITE].map(|flag| section.flags.contains(flag));
    match (is_code, is_writable) {
        _ if !is_loaded => Class::NotLoaded,
        (false, false) => Class::ReadOnly,
        (true, false) => Class::Code,
        (true, true) => Class::WritableCode,
        (false, true) if is_relocated => Class::Relocated,
        (false, true) => Class::Writable,
    }
}

impl Class {
    fn permissions(self) -> elf::ProgramFlags {
        match self {
            Self::ReadOnly | Self::NotLoaded => elf::PF_R,
            Self::Code => elf::PF_R | elf::PF_X,
            Self::WritableCode => elf::PF_R | elf::PF_W | elf::PF_X,
            Self::Relocated | Self::Writable => elf::PF_R | elf::PF_W,
        }
    }
}

/// The sections in the order of the file, each with its class.
pub(super) struct Order(Vec<(SectionId, Class)>);

pub(super) fn order(object: &Object<'_>) -> Order {
    let mut sections: Vec<_> = object.sections().collect();
    sections.order_by_key(|(_, section)| {
        let rank = match (class(section), section.kind) {
            (Class::NotLoaded, _) | (_, SectionKind::NOTE) => 0,
            (_, SectionKind::NOBITS) => 4,
            _ if section.name == relocate::SLOTS => 3,
            (Class::ReadOnly, SectionKind::PROGBITS) => 2,
            _ => 1,
        };
        (class(section), rank)
    });
    Order(sections.into_iter().map(|(id, section)| (id, class(section))).collect())
}

/// Puts the sections in their order, which changes their ids.
pub(super) fn reorder(object: &mut Object<'_>, order: &Order) {
    let mut old: Vec<_> = std::mem::take(&mut object.sections).into_iter().map(Some).collect();
    let mut new_ids = vec![SectionId(0); old.len()];
    for (id, _) in &order.0 {
        new_ids[id.0 as usize] = SectionId(object.sections.len() as u32);
        object.sections.extend(old[id.0 as usize].take());
    }
    let new_id = |old: SectionId| new_ids[old.0 as usize];
    object.sections.iter_mut().for_each(|section| section.link = section.link.map(new_id));
    for symbol in &mut object.symbols {
        if let Place::Section(section, _) = &mut symbol.place {
            *section = new_id(*section);
        }
    }
}

fn segment(
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
    at: (u64, u64),
    size: u64,
    p_align: u64,
) -> ProgramHeader {
    let (p_offset, p_vaddr) = at;
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz: size, p_memsz: size, p_align }
}

/// Gives the sections their addresses. Each segment starts on a new page in memory, but not in the file.
pub(super) fn place(object: &mut Object<'_>, order: &Order) -> Result<Loading, ObjectError> {
    let loaded = &order.0[..order.0.partition_point(|&(_, class)| class != Class::NotLoaded)];
    let classes = || loaded.chunk_by(|a, b| a.1 == b.1);
    let notes = loaded.iter().filter(|&&(id, _)| object[id].kind == SectionKind::NOTE).count();
    // Beside those there are the headers' own, the dynamic list's, the relocated part's and the stack's.
    let header_count = classes().count() + notes + 4;
    let (start, size) = (encoder().file_header_size(), header_count as u64 * encoder().program_header_size());
    let mut loading = Loading::default();
    loading.segments.push(segment(elf::PT_PHDR, elf::PF_R, (start, start), size, 8));

    let (mut others, mut file_end, mut end) = (Vec::new(), start + size, start + size);
    for sections in classes() {
        let (first, class) = sections[0];
        let page = sections.iter().map(|&(id, _)| object[id].align).fold(PAGE, u64::max);
        let mut load = segment(elf::PT_LOAD, class.permissions(), (0, 0), end, page);
        if class != Class::ReadOnly {
            end = (end.next_multiple_of(page) + end % page).next_multiple_of(object[first].align);
            let offset = file_end + end.wrapping_sub(file_end) % page;
            load = segment(elf::PT_LOAD, class.permissions(), (offset, end), 0, page);
        }
        for &(id, _) in sections {
            let section = &mut object[id];
            section.address = end.next_multiple_of(section.align);
            end = section.address + section.size();
            if end > MAX_IMAGE_BYTES {
                return Err(fault!("with their alignments, the sections take more than {MAX_IMAGE_BYTES} bytes"));
            }
            load.p_memsz = end - load.p_vaddr;
            let offset = match section.kind {
                SectionKind::NOBITS => load.p_offset + load.p_filesz,
                _ => {
                    load.p_filesz = load.p_memsz;
                    load.p_offset + section.address - load.p_vaddr
                }
            };
            loading.offsets.push(offset);
            let own = |kind| segment(kind, load.p_flags, (offset, section.address), section.size(), section.align);
            match elf::SectionType(section.kind.0) {
                elf::SHT_NOTE => others.push(own(elf::PT_NOTE)),
                elf::SHT_DYNAMIC => others.push(own(elf::PT_DYNAMIC)),
                _ => {}
            }
        }
        if class == Class::Relocated {
            others.push(ProgramHeader { p_type: elf::PT_GNU_RELRO, p_flags: elf::PF_R, p_align: 1, ..load });
        }
        file_end = load.p_offset + load.p_filesz;
        loading.segments.push(load);
    }
    others.push(segment(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, (0, 0), 0, 0));
    others.order_by_key(|segment| segment.p_type == elf::PT_NOTE);
    loading.segments.append(&mut others);
    Ok(loading)
}
