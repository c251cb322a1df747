//! A module, its variables, and what a function states about itself.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use opsmith_core::Place;

use super::{Function, Value};

/// The functions and variables of one source text.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The `target triple` and where it stands. The back end judges it.
    pub triple: Option<(String, Place)>,
    /// The global variables.
    pub globals: PrimaryMap<Global, GlobalVariable>,
    /// The defined functions, in the order of the source.
    pub functions: Vec<Function>,
}

/// The index of a [`GlobalVariable`] in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global, "@");

/// A variable outside any function. It has no initial value.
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
    /// Where the source has it.
    pub place: Place,
}

/// A parameter of a function.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name, unless the source only numbers it.
    pub name: Option<String>,
    /// The leaf that stands for it.
    pub value: Value,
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
