//! Between an [`ObjectFile`](super::ObjectFile) and the bytes of an ELF file.

pub(super) mod read;
pub(super) mod write;

use object::elf;
use opsmith_codegen::object::{Binding, SymbolKind, Visibility};

/// The section index of a symbol in workgroup memory.
const SHN_LDS: elf::SymbolSection = elf::SymbolSection(0xff00);

const KINDS: [(SymbolKind, elf::SymbolType); 5] = [
    (SymbolKind::None, elf::STT_NOTYPE),
    (SymbolKind::Object, elf::STT_OBJECT),
    (SymbolKind::Function, elf::STT_FUNC),
    (SymbolKind::Section, elf::STT_SECTION),
    (SymbolKind::File, elf::STT_FILE),
];

const BINDINGS: [(Binding, elf::SymbolBind); 3] =
    [(Binding::Local, elf::STB_LOCAL), (Binding::Global, elf::STB_GLOBAL), (Binding::Weak, elf::STB_WEAK)];

const VISIBILITIES: [(Visibility, elf::SymbolVisibility); 4] = [
    (Visibility::Default, elf::STV_DEFAULT),
    (Visibility::Protected, elf::STV_PROTECTED),
    (Visibility::Hidden, elf::STV_HIDDEN),
    (Visibility::Internal, elf::STV_INTERNAL),
];

fn to_code<T: PartialEq, Code: Copy>(table: &[(T, Code)], value: T) -> Code {
    table.iter().find(|(known, _)| *known == value).unwrap_or(&table[0]).1
}

fn from_code<T: Copy, Code: PartialEq>(table: &[(T, Code)], code: Code) -> Option<T> {
    table.iter().find(|(_, known)| *known == code).map(|(value, _)| *value)
}
