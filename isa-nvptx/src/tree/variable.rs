//! Variables, and the values that they start with.

use opsmith_nvptx_defs::types::DataType;

use super::{FunctionId, Linkage, VariableId};

keywords! {
    /// Where a variable lives.
    StateSpace {
        Reg ".reg",
        Global ".global",
        Const ".const",
        Shared ".shared",
        Local ".local",
        Param ".param",
    }
}

impl StateSpace {
    /// Whether the loader fills it.
    pub(crate) fn takes_initial_value(self) -> bool {
        matches!(self, Self::Global | Self::Const)
    }
}

keywords! {
    /// A type whose layout only the driver knows.
    Opaque {
        Texture ".texref",
        Sampler ".samplerref",
        Surface ".surfref",
    }
}

/// The type of a variable, or of each element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A type, and how many lanes have it: 1, or 2 with `.v2`, or 4 with `.v4`.
    Data(DataType, u8),
    /// A texture, a sampler or a surface.
    Opaque(Opaque),
}

impl Element {
    /// Its bytes. An opaque type has none.
    pub const fn size(self) -> u32 {
        match self {
            Self::Data(ty, lanes) => ty.bits().div_ceil(8) * lanes as u32,
            Self::Opaque(_) => 0,
        }
    }
}

impl From<DataType> for Element {
    fn from(ty: DataType) -> Self {
        Self::Data(ty, 1)
    }
}

/// A variable, a parameter, or a declaration of registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The 8 of `%r<8>`, which declares `%r0` to `%r7`. Outside `.reg`, each of these that is used is also a variable
    /// of its own, which no item or statement declares.
    pub count: Option<u32>,
    /// Who else sees it.
    pub linkage: Option<Linkage>,
    /// Where it lives.
    pub space: StateSpace,
    /// Its type.
    pub element: Element,
    /// `.align`, if it is stated.
    pub align: Option<u32>,
    /// The lengths of an array, the outermost first. That is 0 where neither a number nor the initialiser gives it.
    pub dimensions: Vec<u64>,
    /// What a kernel's parameter points to.
    pub pointer: Option<Pointer>,
    /// `.attribute(.managed)`: the host can reach it too.
    pub is_managed: bool,
    /// The identifier in `.attribute(.unified(..))`.
    pub unified: Option<Box<[u64; 2]>>,
    /// What follows `=`.
    pub initializer: Option<Box<Initializer>>,
}

impl Variable {
    /// A single value with no attributes.
    pub fn new(name: impl Into<String>, space: StateSpace, element: impl Into<Element>) -> Self {
        let (count, linkage, align, dimensions, pointer, is_managed, unified, initializer) = Default::default();
        let (name, element) = (name.into(), element.into());
        Self { name, count, linkage, space, element, align, dimensions, pointer, is_managed, unified, initializer }
    }

    /// Its bytes, or [`u64::MAX`] if there are more.
    pub fn size(&self) -> u64 {
        self.dimensions.iter().fold(self.element.size().into(), |size, &length| size.saturating_mul(length))
    }

    /// The alignment that is stated, or else that of its type.
    pub fn alignment(&self) -> u32 {
        self.align.unwrap_or(self.element.size().max(1))
    }

    /// Where it ends if it is placed, aligned, after so many bytes.
    pub(crate) fn end_after(&self, bytes: u64) -> u64 {
        let size = self.size().saturating_mul(self.count.unwrap_or(1).into());
        bytes.checked_next_multiple_of(self.alignment().into()).unwrap_or(bytes).saturating_add(size)
    }

    /// Whether it is an array with no length.
    pub fn is_unsized(&self) -> bool {
        self.dimensions.first() == Some(&0)
    }
}

/// `.ptr`, and what follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    /// What is there. Without it, the address is generic.
    pub pointee: Option<Pointee>,
    /// The alignment of what is there.
    pub align: Option<u32>,
}

/// What a pointer leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// Memory in this space.
    Memory(StateSpace),
    /// A texture, a sampler or a surface.
    Opaque(Opaque),
}

/// The value that a variable starts with.
#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// Numbers and addresses. As in `ptxas`, they follow each other with no gap after a row that is short of values.
    Data {
        /// The first bytes of the variable, little-endian. The others are zero, and so are those of each address.
        bytes: Vec<u8>,
        /// The values that are addresses, in the order of their offsets.
        addresses: Vec<Address>,
    },
    /// The fields of a texture, a sampler or a surface.
    Fields(Vec<(&'static str, FieldValue)>),
}

/// What a field of a texture, a sampler or a surface is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldValue {
    /// A number.
    Number(i64),
    /// A mode, such as `nearest`.
    Word(&'static str),
}

/// A value in an initialiser that is known only once the module is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// The byte of the variable where the value starts.
    pub offset: u64,
    /// Whose address it is.
    pub symbol: Symbol,
    /// What is added to the address.
    pub addend: i64,
    /// `generic(..)`: the address is generic, and not one within the symbol's space.
    pub is_generic: bool,
    /// With a mask such as `0xff00(..)`: the value is only this byte of the sum, counted from the lowest.
    pub byte: Option<u8>,
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A variable.
    Variable(VariableId),
    /// A function or a kernel.
    Function(FunctionId),
}
