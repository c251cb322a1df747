//! The words of AMDGPU's semantics: the shared vocabulary, and what only these processors have.

mod division;
mod floats;
mod integers;
mod lanes;
mod matrix;
mod memory;
mod ports;

pub use division::*;
pub use floats::*;
pub use integers::*;
pub use lanes::*;
pub use matrix::*;
pub use memory::*;
pub use opsmith_semantics::*;
pub use ports::{inputs, *};
