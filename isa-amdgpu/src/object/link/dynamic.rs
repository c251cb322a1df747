//! The tables that a dynamic loader reads: symbols, their hash tables, relocations, and the list of these.

use object::elf;
use object::write::elf::GnuHashTable;
use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{
    Binding, Object, Place, Relocation, Section, SectionFlags, SectionId, SectionKind, SymbolId,
};
use rustc_hash::FxHashMap;

use crate::object::elf::write::{Strings, encode_relocation, encode_symbol, encoder};
use crate::object::{ObjectError, relocation};

pub(super) const LIST: &str = ".dynamic";

pub(super) struct Tables {
    /// The symbols that a loader sees, each with the offset of its name.
    exported: Vec<(SymbolId, u32)>,
    symbols: SectionId,
    gnu_hash: SectionId,
    hash: SectionId,
    strings: SectionId,
    relocations: Option<SectionId>,
    relative_count: u64,
    list: SectionId,
}

impl Tables {
    /// Adds the tables at their full sizes. `relocations` says of each whether it names no symbol.
    pub fn reserve(object: &mut Object<'_>, relocations: Vec<bool>) -> Result<Self, ObjectError> {
        let (exported, names, gnu_hash, hash) = hashed_symbols(object)?;
        let (encoder, room) = (encoder(), |count: usize, size: u64| vec![0; count * size as usize]);
        let mut add = |name: &'static str, kind: elf::SectionType, align, entry_size, bytes: Vec<u8>| {
            let section = Section::new(name, SectionKind(kind.0), SectionFlags::ALLOC);
            object.add_section(Section { align, entry_size, bytes: bytes.into(), ..section })
        };
        let (symbol_size, relocation_size) = (encoder.sym_size(), encoder.rel_size(true));
        let this = Self {
            symbols: add(".dynsym", elf::SHT_DYNSYM, 8, symbol_size, room(exported.len() + 1, symbol_size)),
            gnu_hash: add(".gnu.hash", elf::SHT_GNU_HASH, 8, 0, gnu_hash),
            hash: add(".hash", elf::SHT_HASH, 4, 4, hash),
            strings: add(".dynstr", elf::SHT_STRTAB, 1, 0, names.0),
            relocations: (!relocations.is_empty())
                .then(|| add(".rela.dyn", elf::SHT_RELA, 8, relocation_size, room(relocations.len(), relocation_size))),
            relative_count: relocations.iter().filter(|&&is_relative| is_relative).count() as u64,
            list: add(LIST, elf::SHT_DYNAMIC, 8, encoder.dyn_size(), Vec::new()),
            exported,
        };
        for table in [this.gnu_hash, this.hash].into_iter().chain(this.relocations) {
            object[table].link = Some(this.symbols);
        }
        for table in [this.symbols, this.list] {
            object[table].link = Some(this.strings);
        }
        object[this.list].flags |= SectionFlags::WRITE;
        object[this.list].bytes = this.list(object).into();
        Ok(this)
    }

    /// Fills in the symbols, once the sections are in their final order.
    pub fn fill_symbols(&self, object: &mut Object<'_>) {
        let mut table = Vec::new();
        encoder().null_symbol(&mut table);
        for &(symbol, name) in &self.exported {
            encode_symbol(&mut table, object, &object[symbol], name);
        }
        if let Some(section) = object.sections.iter_mut().rfind(|section| section.kind.0 == elf::SHT_DYNSYM.0) {
            section.bytes = table.into();
        }
    }

    /// Fills in the relocations and the list, once the sections have addresses.
    pub fn fill_addresses(&self, object: &mut Object<'_>, relocations: &mut [(SectionId, Relocation)]) {
        if let Some(section) = self.relocations {
            let indices: FxHashMap<_, _> = self.exported.iter().map(|&(symbol, _)| symbol).zip(1..).collect();
            relocations.order_by_key(|(section, one)| {
                (one.kind != relocation::RELATIVE64, object[*section].address + one.offset)
            });
            let mut table = Vec::new();
            for (section, one) in relocations {
                encode_relocation(&mut table, one, object[*section].address, one.symbol.map_or(0, |id| indices[&id]));
            }
            object[section].bytes = table.into();
        }
        object[self.list].bytes = self.list(object).into();
    }

    fn list(&self, object: &Object<'_>) -> Vec<u8> {
        let mut entries = Vec::new();
        if let Some(table) = self.relocations.map(|table| &object[table]) {
            entries.extend([(elf::DT_RELA, table.address), (elf::DT_RELASZ, table.size())]);
            entries.push((elf::DT_RELAENT, table.entry_size));
            entries.extend((self.relative_count > 0).then_some((elf::DT_RELACOUNT, self.relative_count)));
        }
        entries.extend([
            (elf::DT_SYMTAB, object[self.symbols].address),
            (elf::DT_SYMENT, object[self.symbols].entry_size),
            (elf::DT_STRTAB, object[self.strings].address),
            (elf::DT_STRSZ, object[self.strings].size()),
            (elf::DT_GNU_HASH, object[self.gnu_hash].address),
            (elf::DT_HASH, object[self.hash].address),
        ]);
        for (kind, start, size) in [
            (SectionKind::INIT_ARRAY, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
            (SectionKind::FINI_ARRAY, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
        ] {
            let array = object.sections.iter().find(|section| section.kind == kind);
            entries.extend(array.into_iter().flat_map(|array| [(start, array.address), (size, array.size())]));
        }
        entries.push((elf::DT_NULL, 0));
        entries.into_iter().flat_map(|(tag, value)| [tag.0 as u64, value]).flat_map(u64::to_le_bytes).collect()
    }
}

type HashedSymbols = (Vec<(SymbolId, u32)>, Strings, Vec<u8>, Vec<u8>);

/// The symbols that a loader sees, their names, and the two hash tables. GNU's decides their order.
fn hashed_symbols(object: &Object<'_>) -> Result<HashedSymbols, ObjectError> {
    let (mut names, mut exported) = (Strings::new(), Vec::new());
    for (id, symbol) in object.symbols().filter(|(_, symbol)| symbol.binding != Binding::Local) {
        let hash = (symbol.place != Place::Undefined).then(|| elf::gnu_hash(symbol.name.as_bytes()));
        exported.push((id, names.add(&symbol.name)?, hash));
    }
    let (count, defined) = (exported.len() as u32 + 1, exported.iter().filter(|one| one.2.is_some()).count() as u32);
    let shape = GnuHashTable {
        bucket_count: (defined / 4).max(1),
        // About twelve bits for each symbol.
        bloom_count: (defined * 3 / 16 + 1).next_power_of_two(),
        bloom_shift: 26,
        symbol_base: count - defined,
        symbol_count: defined,
    };
    exported.order_by_key(|(.., hash)| hash.map(|hash| hash % shape.bucket_count));
    let (mut gnu_hash, mut hash) = (Vec::new(), Vec::new());
    let nth = |index: u32| exported.get((index as usize).wrapping_sub(1));
    encoder()
        .gnu_hash_table(&mut gnu_hash, &shape, |at| nth(shape.symbol_base + at).and_then(|one| one.2).unwrap_or(0));
    encoder().hash_table(&mut hash, count, count, |at| Some(elf::hash(object[nth(at)?.0].name.as_bytes())));
    Ok((exported.into_iter().map(|(id, name, _)| (id, name)).collect(), names, gnu_hash, hash))
}
