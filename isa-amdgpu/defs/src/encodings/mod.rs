//! The encodings. An instruction's field goes into the encoding's field of the same name.

mod buffer;
mod data_share;
mod dual;
mod flat;
mod graphics;
mod image;
mod matrix;
mod narrow_float;
mod scalar;
mod scalar_memory;
mod vector;
mod vector_long;
mod vector_short;

pub use buffer::*;
pub use data_share::*;
pub use dual::*;
pub use flat::*;
pub use graphics::*;
pub use image::*;
pub use matrix::*;
pub use narrow_float::*;
pub use scalar::*;
pub use scalar_memory::*;
pub use vector::*;
pub use vector_long::*;
pub use vector_short::*;
