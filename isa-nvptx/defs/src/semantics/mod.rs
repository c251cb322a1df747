//! The words of PTX's semantics: the shared vocabulary, and what only PTX has.
//!
//! The emulator applies `.ftz`, `.sat`, `.relu` and the rounding to floats, unless the semantics read that modifier. An
//! instruction with `.v2`, `.v4` or `.v8` runs its semantics once for each element.

mod compare;
mod convert;
mod floats;
mod integers;
mod matrix;
mod memory;
mod ports;
mod tiles;
mod values;
mod video;
mod warp;

pub use compare::*;
pub use convert::*;
pub use floats::*;
pub use integers::*;
pub use matrix::*;
pub use memory::*;
pub use opsmith_semantics::*;
pub use ports::{inputs, *};
pub use tiles::*;
pub use values::*;
pub use video::*;
pub use warp::*;
