//! The compiler's one IR: SSA in flat arenas.
//!
//! A [`Value`] is the index of the [`Inst`] that makes it. Constants, parameters and addresses of globals are
//! leaves, which stand in no block. There are no aggregates, and `undef` and `poison` are a kind of zero.

mod assembly;
mod builder;
mod evaluate;
mod function;
mod inst;
mod list;
mod module;
mod print;
mod target;
mod typing;
mod verify;

pub use assembly::{Constraint, InlineAsm, Piece};
pub use builder::{Builder, WITHIN_OBJECT};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use evaluate::{classes, evaluate, float_code, float_format, updated};
pub use function::{Block, Function, Replacements, Value};
pub use inst::{Access, Detail, Inst, Ordering, Scope};
pub use module::{Attributes, Denormals, Global, GlobalVariable, Globals, Layout, Module, Param, Relocation};
pub use opsmith_core::ir::{Flags, Intrinsic, Op, Signature, Spelling, Type};
pub use target::{Divergence, Target};
pub(crate) use typing::is_well_typed;
pub use verify::verify;
