//! A PTX module as a tree, to read, walk, change and print.
//!
//! Names are resolved. An operand holds a number, and each name is stored once:
//!
//! | operand | its number is an index into |
//! |---|---|
//! | a register | [`Body::registers`] |
//! | a variable or a parameter | [`Module::variables`] |
//! | a function or a kernel | [`Module::functions`] |
//! | a label | [`Body::labels`] |
//!
//! ```
//! use opsmith_nvptx::tree::{Module, Statement};
//!
//! let source = ".version 8.0 .target sm_80 .entry k() { .reg .b32 %x; mov.b32 %x, 2 * 3; trap; }";
//! let mut module = Module::parse(source.as_bytes()).unwrap();
//! let kernel = module.function("k").unwrap();
//! module[kernel].name = "renamed".to_owned();
//! let body = module[kernel].body.as_mut().unwrap();
//! assert!(matches!(body.statements.pop(), Some(Statement::Instruction(_))));
//! assert!(module.to_string().ends_with(".entry renamed()\n{\n\t.reg .b32 %x;\n\tmov.b32 %x, 6;\n}\n"));
//! ```

/// An enum whose values are words of PTX.
macro_rules! keywords {
    ($(#[$doc:meta])* $Name:ident { $($(#[$about:meta])* $Value:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Name {
            $(#[doc = concat!("`", $word, "`.")] $(#[$about])* $Value,)*
        }

        impl $Name {
            /// How it is written.
            pub const fn word(self) -> &'static str {
                match self {
                    $(Self::$Value => $word,)*
                }
            }

            pub(crate) fn named(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$Value),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $Name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }
    };
}

mod body;
mod debug;
mod function;
mod print;
mod variable;

use std::ops::{Index, IndexMut};

pub use body::{Body, Operation, Register, Statement};
pub use debug::{Datum, File, Inlined, Location, Metadata, Metadatum, Position, Section, Source};
pub use function::{Attribute, Function, Setting, Signature};
use opsmith_codegen::asm::decode_text;
use opsmith_core::{Faults, Isa, Operand, Target, Value};
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::DataType;
use opsmith_nvptx_defs::{NVPTX, Version};
pub use variable::{Address, Element, FieldValue, Initializer, Opaque, Pointee, Pointer, StateSpace, Symbol, Variable};

use crate::read::{Goal, read};

keywords! {
    /// Who else sees a variable or a function. Without one, only its own module does.
    Linkage {
        /// Another module defines it.
        Extern ".extern",
        /// Other modules can use it.
        Visible ".visible",
        /// The same, but another definition wins.
        Weak ".weak",
        /// Several modules may define the variable, and the largest wins.
        Common ".common",
    }
}

keywords! {
    /// A word after the processor in `.target`.
    TargetOption {
        /// The module has DWARF sections.
        Debug "debug",
        /// A texture holds its sampler. This is the default.
        UnifiedTextures "texmode_unified",
        /// Textures and samplers are declared apart.
        IndependentTextures "texmode_independent",
    }
}

/// A number that some kinds of symbol have.
macro_rules! ids {
    ($($(#[$doc:meta])* $Id:ident for $kinds:pat,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $Id(pub u32);

        impl $Id {
            /// That of `operand`, if it is such a symbol.
            #[inline]
            pub fn of(operand: Operand) -> Option<Self> {
                use Named::*;
                match (operand.value(), Named::of(operand)) {
                    (Value::Symbol(symbol), Some($kinds)) => Some(Self(symbol.id)),
                    _ => None,
                }
            }
        }
    )*};
}

ids! {
    /// An index into [`Module::variables`].
    VariableId for Global | Const | Shared | Local | KernelParameter | Parameter | Result | Argument
        | Texture | Sampler | Surface,
    /// An index into [`Module::functions`].
    FunctionId for Function | Kernel,
    /// An index into [`Body::labels`].
    LabelId for Label | BranchTargets | CallTargets | Prototype | Event,
}

/// A PTX file. It displays as PTX, without the comments that it was read with.
///
/// Only what [`items`](Self::items) leads to is printed. So to drop something, remove its item or its statement and
/// leave the tables as they are. Printing panics if a number is outside its table.
#[derive(Clone, Debug)]
pub struct Module {
    /// `.version`.
    pub version: Version,
    /// The processor of `.target`.
    pub target: Target,
    /// The rest of `.target`.
    pub options: Vec<TargetOption>,
    /// `.address_size`, if it is stated.
    pub address_size: Option<u32>,
    /// What follows the header, in order.
    pub items: Vec<Item>,
    /// The variables of every scope, parameters and declarations of registers among them.
    pub variables: Vec<Variable>,
    /// The functions and kernels.
    pub functions: Vec<Function>,
}

/// What can stand outside a function.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// A variable.
    Variable(VariableId),
    /// An `.extern` declaration of a variable, which a later item may define.
    Extern(VariableId),
    /// A function's header, without its body.
    Declaration(FunctionId),
    /// A function with its body.
    Function(FunctionId),
    /// The `.alias` directive of a function that has [another as its body](Function::alias_of).
    Alias(FunctionId),
    /// `.pragma`, with the text between the quotes.
    Pragma(String),
    /// `.file`.
    File(File),
    /// `.section`.
    Section(Section),
    /// `.nv_intermediate_source_section`.
    Sources(Vec<Source>),
    /// `.metadata_section`.
    Metadata(Metadata),
}

impl Module {
    /// An empty module with 64-bit addresses, at the version that `target` is held to or else the first that knows it.
    pub fn new(target: &Target) -> Self {
        let (version, options, address_size) = (Version::initial(target), Vec::new(), Some(64));
        let (items, variables, functions) = Default::default();
        Self { version, target: *target, options, address_size, items, variables, functions }
    }

    /// Reads a legal module. The errors are those of [`check`](crate::check).
    pub fn parse(source: &[u8]) -> Result<Self, Faults> {
        Self::parse_with(&NVPTX, source)
    }

    /// The same for an instruction set that extends PTX.
    pub fn parse_with(isa: &'static Isa, source: &[u8]) -> Result<Self, Faults> {
        read(isa, &decode_text(source), Goal::Tree).map(|outcome| outcome.module)
    }

    /// Whether the module is still legal. The places are those in its printed text.
    pub fn check(&self) -> Result<(), Faults> {
        crate::check(self.to_string().as_bytes(), None)
    }

    /// The function or kernel with this name.
    pub fn function(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().position(|function| function.name == name).map(|index| FunctionId(index as u32))
    }

    /// The variable with this name that is declared outside the functions.
    pub fn variable(&self, name: &str) -> Option<VariableId> {
        self.items.iter().find_map(|item| match *item {
            Item::Variable(id) | Item::Extern(id) if self[id].name == name => Some(id),
            _ => None,
        })
    }

    /// Puts a variable into the table, for an item, a statement or a signature to declare.
    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId(self.variables.len() as u32 - 1)
    }

    /// Declares a new register at the start of a function's body, and gives the operand that stands for it.
    pub fn add_register(&mut self, function: FunctionId, name: impl Into<String>, ty: DataType) -> Operand {
        let declaration = self.add_variable(Variable::new(name, StateSpace::Reg, ty));
        let body = self[function].body.get_or_insert_default();
        body.statements.insert(0, Statement::Variable(declaration));
        body.add_register(Register { declaration, member: None, ty, lanes: 1 })
    }

    /// Puts a function into the table, and at the end of the items.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        let id = FunctionId(self.functions.len() as u32);
        self.items.push(if function.body.is_some() { Item::Function(id) } else { Item::Declaration(id) });
        self.functions.push(function);
        id
    }
}

macro_rules! indexed {
    ($($Id:ty => $table:ident: $Output:ty),*) => {$(
        impl Index<$Id> for Module {
            type Output = $Output;

            fn index(&self, id: $Id) -> &$Output {
                &self.$table[id.0 as usize]
            }
        }

        impl IndexMut<$Id> for Module {
            fn index_mut(&mut self, id: $Id) -> &mut $Output {
                &mut self.$table[id.0 as usize]
            }
        }
    )*};
}

indexed!(VariableId => variables: Variable, FunctionId => functions: Function);
