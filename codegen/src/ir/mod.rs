//! The compiler's one IR: SSA in flat arenas.
//!
//! A [`Value`] is the index of the [`Inst`] that makes it. Constants, parameters and addresses of globals are
//! leaves, which stand in no block. There are no aggregates and no undefined values: `undef` and `poison` are zero.

mod builder;
mod function;
mod inst;
mod module;
mod print;
mod target;
mod typing;
mod verify;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use function::{Block, Function, Replacements, Value};
pub use inst::{Access, Detail, Inst, Ordering, Scope};
pub use module::{Attributes, Denormals, Global, GlobalVariable, Module, Param};
pub use opsmith_core::ir::{Flags, Intrinsic, Op, Scalar, Signature, Spelling, Type};
pub use target::{Divergence, Target};
pub use verify::verify;
