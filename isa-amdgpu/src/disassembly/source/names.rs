//! How the source spells each symbol, and the labels that it adds.

use opsmith_codegen::object::{Binding, SectionId, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use crate::object::spelling::{self, can_spell, shown};
use crate::object::{ObjectError, ObjectFile, fault};

pub(super) struct Names<'a> {
    file: &'a ObjectFile<'a>,
    symbols: Vec<String>,
    /// What the added labels start with, before a digit. No symbol does.
    prefix: String,
}

impl<'a> Names<'a> {
    /// A linked file may have several local symbols of one name. The later ones get a number.
    pub fn new(file: &'a ObjectFile<'a>) -> Result<Self, ObjectError> {
        let object = &file.object;
        if let Some(section) = object.sections.iter().find(|section| !can_spell(&section.name)) {
            return Err(fault!("assembly cannot spell the name of the section `{}`", shown(&section.name)));
        }
        // An added label goes on with a digit, so a count of underscores that no symbol has there keeps them apart.
        let marks = object.symbols.iter().filter_map(|symbol| {
            let rest = symbol.name.strip_prefix(".L")?;
            let bare = rest.trim_start_matches('_');
            bare.starts_with(|c: char| c.is_ascii_digit()).then_some(rest.len() - bare.len())
        });
        let marks: FxHashSet<_> = marks.collect();
        let prefix = format!(".L{}", "_".repeat((0..).take_while(|count| marks.contains(count)).count()));

        let all: FxHashSet<_> = object.symbols.iter().map(|symbol| &*symbol.name).collect();
        let shared = object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
        let mut taken: FxHashSet<_> = shared.map(|symbol| &*symbol.name).collect();
        let symbols = object.symbols().map(|(SymbolId(index), symbol)| {
            let name = &*symbol.name;
            match (symbol.kind, symbol.binding) {
                (SymbolKind::Section, _) => Ok(spelling::symbol(object.name_of(symbol)).to_string()),
                (SymbolKind::File, _) => Ok(String::new()),
                (_, Binding::Local) if !(can_spell(name) && name != "." && taken.insert(name)) => {
                    let mut other = format!("{}.{index}", if can_spell(name) { name } else { "unnamed" });
                    while all.contains(&*other) {
                        other.push('_');
                    }
                    Ok(spelling::symbol(&other).to_string())
                }
                _ if can_spell(name) => Ok(spelling::symbol(name).to_string()),
                _ => Err(fault!("assembly cannot spell the name of the symbol `{}`", shown(name))),
            }
        });
        Ok(Self { file, symbols: symbols.collect::<Result<_, _>>()?, prefix })
    }

    pub fn symbol(&self, symbol: SymbolId) -> &str {
        &self.symbols[symbol.0 as usize]
    }

    /// The label for a place. In a linked file it has the address that the listing shows.
    pub fn label(&self, id: SectionId, offset: u64) -> String {
        match &self.file.object[id] {
            section if section.address != 0 && offset < section.size() => {
                format!("{}0{:x}", self.prefix, section.address.wrapping_add(offset))
            }
            _ => format!("{}{}_{offset:x}", self.prefix, id.0),
        }
    }

    /// The label after what a symbol names.
    pub fn end(&self, symbol: SymbolId) -> String {
        format!("{}{}_stop", self.prefix, symbol.0)
    }
}
