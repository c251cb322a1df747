//! The data that declarations expand to. All of it is built and checked during constant evaluation.

pub mod binding;
pub mod bits;
pub mod checks;
pub mod desc;
pub mod implicit;
pub mod kind;
pub mod layout;
pub mod operand_type;
pub mod run;
