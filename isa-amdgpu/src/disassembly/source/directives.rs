//! The directives that start sections and describe symbols.

use std::fmt::Write;

use opsmith_codegen::object::{
    Binding, Group, Place, Section, SectionFlags, SectionKind, Symbol, SymbolKind, Visibility,
};
use opsmith_core::Text;

use super::names::Names;
use crate::object::spelling;

/// Starts a section. `twins` is how many before it had the same name and group.
pub(super) fn section(text: &mut Text, section: &Section<'_>, group: Option<&Group>, twins: u32, names: &Names<'_>) {
    let flags = if section.entry_size == 0 { section.flags - SectionFlags::MERGE } else { section.flags };
    let spelt = SectionFlags::SPELLINGS.iter().filter(|(flag, ..)| (flags - SectionFlags::LINK_ORDER).contains(*flag));
    let letters: String = spelt.map(|&(_, letter, _)| letter).collect();
    _ = write!(text, "\n\t.section {},\"{letters}{}\",@", spelling::symbol(&section.name), group.map_or("", |_| "G"));
    match SectionKind::NAMES.iter().find(|(kind, _)| *kind == section.kind) {
        Some((_, name)) => text.str(name),
        None => text.hex(section.kind.0.into()),
    }
    if flags.contains(SectionFlags::MERGE) {
        _ = write!(text, ",{}", section.entry_size);
    }
    if let Some(group) = group {
        _ = write!(text, ",{}{}", names.symbol(group.signature), if group.comdat { ",comdat" } else { "" });
    }
    if twins > 0 {
        _ = write!(text, ",unique,{twins}");
    }
    text.str("\n");
    if section.align > 1 {
        _ = writeln!(text, "\t.p2align {}", section.align.ilog2());
    }
}

/// Who can see a symbol.
pub(super) fn reach(text: &mut Text, name: &str, binding: Binding, visibility: Visibility) {
    let binding = match binding {
        Binding::Local => None,
        Binding::Global => Some("globl"),
        Binding::Weak => Some("weak"),
    };
    let visibility = match visibility {
        Visibility::Default => None,
        Visibility::Protected => Some("protected"),
        Visibility::Hidden => Some("hidden"),
        Visibility::Internal => Some("internal"),
    };
    [binding, visibility].into_iter().flatten().for_each(|directive| _ = writeln!(text, "\t.{directive} {name}"));
}

/// All that a symbol has beside its place and its size.
pub(super) fn attributes(text: &mut Text, symbol: &Symbol<'_>, name: &str, visibility: Visibility) {
    reach(text, name, symbol.binding, visibility);
    match symbol.kind {
        SymbolKind::Function => _ = writeln!(text, "\t.type {name},@function"),
        SymbolKind::Object => _ = writeln!(text, "\t.type {name},@object"),
        _ => {}
    }
}

/// Declares a symbol, unless it lies in a section.
pub(super) fn placeless_symbol(text: &mut Text, symbol: &Symbol<'_>, name: &str) {
    let size = symbol.size;
    match symbol.place {
        Place::Section(..) => return,
        _ if symbol.kind == SymbolKind::File => {
            text.str("\t.file ");
            string(text, symbol.name.as_bytes());
            return text.str("\n");
        }
        Place::Undefined => {}
        Place::Absolute(value) => _ = writeln!(text, "\t.set {name}, {}", value as i64),
        Place::Common { align } => _ = writeln!(text, "\t.comm {name}, {size}, {}", align.max(1).ilog2()),
        Place::Shared { align } => _ = writeln!(text, "\t.amdgpu_lds {name}, {size}, {align}"),
    }
    attributes(text, symbol, name, symbol.visibility);
    if size > 0 && matches!(symbol.place, Place::Undefined | Place::Absolute(_)) {
        _ = writeln!(text, "\t.size {name}, {size}");
    }
}

/// Any bytes, in quotes.
pub(super) fn string(text: &mut Text, bytes: &[u8]) {
    text.str("\"");
    for &byte in bytes {
        _ = match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => text.write_char(byte.into()),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text.str("\"");
}
