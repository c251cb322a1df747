//! A module, its variables, and what a function states about itself.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use opsmith_core::Place;

use super::{Function, Type, Value};

/// The functions and variables of the linked source texts.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The `target triple` of each source that has one, and where it stands. The back end judges them.
    pub triples: Vec<(String, Place)>,
    /// The global variables.
    pub globals: Globals,
    /// The functions that are visible, in the order of the source, and then the others that they call.
    pub functions: Vec<Function>,
}

/// The index of a [`GlobalVariable`] in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global, "@");

/// The variables of a module.
pub type Globals = PrimaryMap<Global, GlobalVariable>;

/// A variable outside any function.
#[derive(Clone, Debug)]
pub struct GlobalVariable {
    /// Its name, which may hold any character.
    pub name: String,
    /// Its address space.
    pub space: u8,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
    /// Whether the module only declares it, as for workgroup memory that is sized at launch.
    pub is_external: bool,
    /// Whether nothing writes to it.
    pub is_constant: bool,
    /// Whether the host can ask for it by name.
    pub is_visible: bool,
    /// The start of its initial value. The rest is zero.
    pub bytes: Vec<u8>,
    /// The addresses in its initial value, by rising offset. Their bytes are zero.
    pub addresses: Vec<Relocation>,
    /// Where the source has it.
    pub place: Place,
}

/// The address of a variable in the initial value of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it lies.
    pub offset: u64,
    /// Its type, whose space may be the generic one instead of the variable's.
    pub ty: Type,
    /// The variable.
    pub global: Global,
    /// The bytes that are added.
    pub addend: i64,
}

/// The extent of an object in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
}

/// A parameter of a function.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name, unless the source only numbers it.
    pub name: Option<String>,
    /// The leaf that stands for it.
    pub value: Value,
    /// For a kernel's argument that is no plain value. The leaf then is the address of its bytes, which after the
    /// shared passes lies in [`Target::parameter_space`](super::Target::parameter_space).
    pub in_memory: Option<Layout>,
    /// The stated alignment of what a pointer points to.
    pub align: Option<u32>,
    /// Whether memory that is written is not reached both through this pointer and in another way.
    pub is_noalias: bool,
    /// Whether nothing is written through this pointer.
    pub is_readonly: bool,
}

/// What floating-point operations do with denormal numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    /// They are kept.
    #[default]
    Keep,
    /// Inputs and results become a zero of the same sign.
    Flush,
}

/// The `"key"="value"` attributes of a function, in groups that functions share.
#[derive(Clone, Debug, Default)]
pub struct Attributes(Vec<Arc<[(String, String)]>>);

impl Attributes {
    /// The last value given for `key`. A key with no value has an empty one.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().flat_map(|group| group.iter()).rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn add(&mut self, group: Arc<[(String, String)]>) {
        self.0.push(group);
    }
}
