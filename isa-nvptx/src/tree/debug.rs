//! What a module says about its source. The names in here stay text, as `ptxas` leaves most of them unchecked.

use opsmith_nvptx_defs::types::DataType;

/// `.file`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The number that a [`Position`] knows it by.
    pub index: u32,
    /// The text between the quotes.
    pub path: String,
    /// The time of its last change and then its size, as far as they are stated.
    pub details: Vec<u64>,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The index of a [`File`].
    pub file: u32,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// `.loc`: where the instructions after it come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The place.
    pub position: Position,
    /// For code of an inlined function.
    pub inlined: Option<Box<Inlined>>,
    /// Whether it is a `.loc_intermediate`, a place in a [`Source`].
    pub is_intermediate: bool,
}

/// Which function was inlined, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inlined {
    /// The label or the section that has the function's name.
    pub function_name: String,
    /// How far behind that the name starts.
    pub addend: u64,
    /// The call.
    pub at: Position,
}

/// The text of an intermediate language, in an `.nv_intermediate_source_section`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The name of the language.
    pub language: String,
    /// The index of a [`File`].
    pub file: u32,
    /// All between `.source_begin` and `.source_end`.
    pub text: String,
}

/// `.metadata_section`: what tools are told about the module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// `.metadata_domain`.
    pub domain: Option<u32>,
    /// Each `.metadata`: its index, and its values, the first of which names it.
    pub nodes: Vec<(u32, Vec<Metadatum>)>,
}

/// A value in [`Metadata`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Metadatum {
    /// The text between quotes.
    Text(String),
    /// `.b32`.
    Number(u32),
    /// `.metadata_index`: an earlier node.
    Node(u32),
    /// `.metadata_label`: a name for `trace.mark`.
    Label(String),
}

/// `.section`: DWARF data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Its name, with the dot.
    pub name: String,
    /// What is in it.
    pub data: Vec<Datum>,
}

/// A part of a [`Section`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A label.
    Label(String),
    /// Numbers of one width.
    Numbers(DataType, Vec<i128>),
    /// The address of a name, and what is added to it.
    Address(DataType, String, u64),
    /// The address of the first label, less that of the second.
    Difference(DataType, String, String),
}
