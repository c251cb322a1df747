//! The encodings. An instruction's field goes into the encoding's field of the same name.

mod data_share;
mod dual;
mod graphics;
mod image;
mod matrix;
mod memory;
mod scalar;
mod scalar_memory;
mod vector;

pub use data_share::*;
pub use dual::*;
pub use graphics::*;
pub use image::*;
pub use matrix::*;
pub use memory::*;
pub use scalar::*;
pub use scalar_memory::*;
pub use vector::*;
