//! The encodings. An instruction's field goes into the encoding's field of the same name.

mod memory;
mod scalar;
mod vector;

pub use memory::*;
pub use scalar::*;
pub use vector::*;
