//! Cuts a section of code at its symbols.

use std::borrow::Cow;
use std::ops::Range;

use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Object, Place, SectionFlags, SectionId, Symbol, SymbolKind};

use super::names::{self, Query};
use crate::object::spelling::shown;

/// Before code object version 3, a kernel's symbol has this type, and its code starts with a header of this size.
const OLD_KERNEL: (SymbolKind, usize) = (SymbolKind::Other(10), 256);

/// The bytes from one symbol to the next.
pub(super) struct Region<'a> {
    pub range: Range<usize>,
    /// The name that heads it, fit to be shown.
    pub name: Cow<'a, str>,
    /// The name by which branches call its start, if a plain label is there.
    pub label: Option<Cow<'a, str>>,
    /// Where its instructions start. What comes before is data.
    pub code_start: usize,
}

/// The symbols of each section, by their offsets and then their names.
pub(super) fn symbols_by_section<'a>(object: &'a Object<'a>) -> Vec<Vec<(u64, &'a Symbol<'a>)>> {
    let mut lists = vec![Vec::new(); object.sections.len()];
    for symbol in object.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Section && !symbol.name.is_empty()) {
        if let Place::Section(section, offset) = symbol.place {
            lists[section.0 as usize].push((offset, symbol));
        }
    }
    lists.iter_mut().for_each(|list| list.order_by_key(|&(offset, symbol)| (offset, &symbol.name)));
    lists
}

/// The sections that hold instructions.
pub(super) fn code_sections(object: &Object<'_>) -> impl Iterator<Item = SectionId> {
    let sections = object.sections().filter(|(_, section)| !section.bytes.is_empty());
    sections.filter(|(_, section)| section.flags.contains(SectionFlags::EXECUTE)).map(|(id, _)| id)
}

pub(super) fn presented(name: &str, demangles: bool) -> Cow<'_, str> {
    let name = demangles.then(|| names::demangled(name)).flatten().map_or(name.into(), Cow::Owned);
    let is_harmless = name.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if is_harmless { name } else { shown(&name).to_string().into() }
}

/// The regions of a section with this name, size and symbols. They cover it.
pub(super) fn regions<'a>(
    section: &'a str,
    size: usize,
    symbols: &[(u64, &'a Symbol<'a>)],
    demangles: bool,
) -> Vec<Region<'a>> {
    let symbols = &symbols[..symbols.partition_point(|&(offset, _)| offset < size as u64)];
    let mut places = symbols.chunk_by(|a, b| a.0 == b.0).peekable();
    let mut regions = Vec::new();
    let first = places.peek().map_or(size, |next| next[0].0 as usize);
    if first > 0 {
        regions.push(Region { range: 0..first, name: presented(section, false), label: None, code_start: 0 });
    }
    while let Some(here @ [.., (start, last)]) = places.next() {
        let range = *start as usize..places.peek().map_or(size, |next| next[0].0 as usize);
        let label = here.iter().find(|(_, symbol)| symbol.kind == SymbolKind::None);
        let code_start = match () {
            _ if here.iter().all(|(_, symbol)| symbol.kind == SymbolKind::Object) => range.end,
            _ if here.iter().any(|(_, symbol)| symbol.kind == OLD_KERNEL.0) => {
                range.end.min(range.start + OLD_KERNEL.1)
            }
            _ => range.start,
        };
        let label = label.map(|(_, symbol)| presented(&symbol.name, demangles));
        regions.push(Region { range, name: presented(&last.name, demangles), label, code_start });
    }
    regions
}

/// The bytes of each function that is asked for, or else all. One without a size reaches to the next symbol that is
/// no plain label.
pub(super) fn picked(query: Option<&Query>, size: usize, symbols: &[(u64, &Symbol<'_>)]) -> Vec<Range<usize>> {
    let Some(query) = query else { return std::iter::once(0..size).collect() };
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (index, &(start, symbol)) in symbols.iter().enumerate().filter(|(_, (start, _))| *start < size as u64) {
        if ranges.last().is_none_or(|last| last.end <= start as usize) && query.matches(&symbol.name) {
            let next =
                || symbols[index..].iter().find(|(offset, next)| *offset > start && next.kind != SymbolKind::None);
            let end = if symbol.size > 0 {
                start.saturating_add(symbol.size)
            } else {
                next().map_or(u64::MAX, |next| next.0)
            };
            ranges.push(start as usize..end.min(size as u64) as usize);
        }
    }
    ranges
}
