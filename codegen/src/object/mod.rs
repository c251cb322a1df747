//! An object file in memory: what an assembler or a compiler makes, and what a linker or a disassembler reads.
//!
//! It follows ELF's model, but holds none of a file's tables. Names and bytes may borrow from a file that was read.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

/// Sections and symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object<'a> {
    /// The sections, in the order of the file.
    pub sections: Vec<Section<'a>>,
    /// The symbols, in any order.
    pub symbols: Vec<Symbol<'a>>,
    /// The sets of sections that a linker keeps or drops together.
    pub groups: Vec<Group>,
}

/// A place in [`Object::sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub u32);

/// A place in [`Object::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

impl<'a> Object<'a> {
    /// Appends a section.
    pub fn add_section(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    /// Appends a symbol.
    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// Each section with its id.
    pub fn sections(&self) -> impl Iterator<Item = (SectionId, &Section<'a>)> {
        (0..).map(SectionId).zip(&self.sections)
    }

    /// Each symbol with its id.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol<'a>)> {
        (0..).map(SymbolId).zip(&self.symbols)
    }

    /// A symbol's name, or that of the section that it stands for.
    pub fn name_of<'s>(&'s self, symbol: &'s Symbol<'_>) -> &'s str {
        match (symbol.kind, symbol.place) {
            (SymbolKind::Section, Place::Section(section, _)) => &self[section].name,
            _ => &symbol.name,
        }
    }

    /// What a symbol stands for once the sections have their addresses, if this object says.
    pub fn address_of(&self, symbol: &Symbol<'_>) -> Option<u64> {
        match symbol.place {
            Place::Section(section, offset) => Some(self[section].address.wrapping_add(offset)),
            Place::Absolute(value) => Some(value),
            _ => None,
        }
    }
}

macro_rules! index_by {
    ($($Id:ty => $field:ident: $Item:ident),+) => {$(
        impl<'a> Index<$Id> for Object<'a> {
            type Output = $Item<'a>;

            fn index(&self, id: $Id) -> &Self::Output {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$Id> for Object<'_> {
            fn index_mut(&mut self, id: $Id) -> &mut Self::Output {
                &mut self.$field[id.0 as usize]
            }
        }
    )+};
}

index_by!(SectionId => sections: Section, SymbolId => symbols: Symbol);

/// A named run of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// Such as `.text`. Several sections may share a name.
    pub name: Cow<'a, str>,
    /// What it holds.
    pub kind: SectionKind,
    /// How it is loaded and linked.
    pub flags: SectionFlags,
    /// A power of two.
    pub align: u64,
    /// The size of each entry, if it is a table or can be merged.
    pub entry_size: u64,
    /// Where it is loaded. This is zero until it is linked.
    pub address: u64,
    /// Its contents. A [`SectionKind::NOBITS`] section has none.
    pub bytes: Cow<'a, [u8]>,
    /// The size of a [`SectionKind::NOBITS`] section.
    pub zeros: u64,
    /// The section that it describes, with [`SectionFlags::LINK_ORDER`].
    pub link: Option<SectionId>,
    /// The places in it that a linker or a loader fills in.
    pub relocations: Vec<Relocation>,
}

impl<'a> Section<'a> {
    /// An empty section, aligned to one byte.
    pub fn new(name: impl Into<Cow<'a, str>>, kind: SectionKind, flags: SectionFlags) -> Self {
        let (name, bytes, relocations) = (name.into(), Cow::default(), Vec::new());
        Self { name, kind, flags, align: 1, entry_size: 0, address: 0, bytes, zeros: 0, link: None, relocations }
    }

    /// How many bytes it takes in memory.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeros
    }
}

/// What a section holds, by ELF's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionKind(pub u32);

impl SectionKind {
    /// Code or data.
    pub const PROGBITS: Self = Self(1);
    /// Notes for other tools.
    pub const NOTE: Self = Self(7);
    /// Zeros that take no room in the file.
    pub const NOBITS: Self = Self(8);
    /// The addresses of functions to run first.
    pub const INIT_ARRAY: Self = Self(14);
    /// The addresses of functions to run last.
    pub const FINI_ARRAY: Self = Self(15);
    /// The addresses of functions to run even before those of [`Self::INIT_ARRAY`].
    pub const PREINIT_ARRAY: Self = Self(16);

    /// What `.section` calls each, after an `@`.
    pub const NAMES: [(Self, &str); 6] = [
        (Self::PROGBITS, "progbits"),
        (Self::NOTE, "note"),
        (Self::NOBITS, "nobits"),
        (Self::INIT_ARRAY, "init_array"),
        (Self::FINI_ARRAY, "fini_array"),
        (Self::PREINIT_ARRAY, "preinit_array"),
    ];
}

bitflags::bitflags! {
    /// How a section is loaded and linked, by ELF's bits. Membership of a [`Group`] needs no flag.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SectionFlags: u64 {
        /// The program may change it.
        const WRITE = 1;
        /// It is loaded.
        const ALLOC = 2;
        /// It holds instructions.
        const EXECUTE = 4;
        /// A linker may merge equal entries.
        const MERGE = 0x10;
        /// Its entries are strings that end in a zero.
        const STRINGS = 0x20;
        /// It keeps the order of [`Section::link`].
        const LINK_ORDER = 0x80;
        /// Each thread has a copy.
        const TLS = 0x400;
        /// Its bytes are compressed.
        const COMPRESSED = 0x800;
        /// A linker keeps it even if nothing refers to it.
        const RETAIN = 0x20_0000;
        /// A linker drops it.
        const EXCLUDE = 0x8000_0000;
    }
}

impl SectionFlags {
    /// Each flag's letter in `.section`, and its name after `#` if it has one.
    pub const SPELLINGS: [(Self, char, &str); 9] = [
        (Self::ALLOC, 'a', "alloc"),
        (Self::EXCLUDE, 'e', "exclude"),
        (Self::WRITE, 'w', "write"),
        (Self::EXECUTE, 'x', "execinstr"),
        (Self::MERGE, 'M', ""),
        (Self::STRINGS, 'S', ""),
        (Self::TLS, 'T', "tls"),
        (Self::RETAIN, 'R', ""),
        (Self::LINK_ORDER, 'o', ""),
    ];
}

/// Sections that a linker keeps or drops together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The symbol whose name identifies the group.
    pub signature: SymbolId,
    /// Whether a linker keeps only the first group of that name.
    pub comdat: bool,
    /// The members.
    pub sections: Vec<SectionId>,
}

/// A named value. The default is a local, undefined symbol without a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Empty for a [`SymbolKind::Section`].
    pub name: Cow<'a, str>,
    /// Its value.
    pub place: Place,
    /// The size of what it names.
    pub size: u64,
    /// What it names.
    pub kind: SymbolKind,
    /// Whether other objects see it.
    pub binding: Binding,
    /// Whether a loader sees it.
    pub visibility: Visibility,
}

impl Symbol<'_> {
    /// The symbol for the start of a section, which relocations use in place of a local label.
    pub fn of_section(section: SectionId) -> Self {
        Self { place: Place::Section(section, 0), kind: SymbolKind::Section, ..Self::default() }
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// In another object.
    #[default]
    Undefined,
    /// Nowhere: it is a number.
    Absolute(u64),
    /// At this offset in a section.
    Section(SectionId, u64),
    /// In zeroed memory that the linker sets aside.
    Common {
        /// The alignment of that memory.
        align: u64,
    },
    /// In the memory that a workgroup shares, at a place that the linker chooses.
    Shared {
        /// The alignment of that place.
        align: u64,
    },
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    /// It is a plain label or a number.
    #[default]
    None,
    /// Data.
    Object,
    /// Code.
    Function,
    /// The start of a section.
    Section,
    /// The source file.
    File,
    /// What ELF gives this other number.
    Other(u8),
}

/// Whether other objects see a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// They do not.
    #[default]
    Local,
    /// They do.
    Global,
    /// They do, and may define it themselves.
    Weak,
}

/// Whether a loader sees a symbol. Later variants are stricter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// It does, and another module may take the name.
    #[default]
    Default,
    /// It does, but this module's uses mean this definition.
    Protected,
    /// It does not.
    Hidden,
    /// It does not, and no other module gets the address by any means.
    Internal,
}

/// A place in a section whose bytes depend on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in the section.
    pub offset: u64,
    /// How the bytes are worked out, by the number that the instruction set's ABI gives it.
    pub kind: u32,
    /// The symbol whose address is meant. Without one, that address is zero.
    pub symbol: Option<SymbolId>,
    /// What is added to the address.
    pub addend: i64,
}
