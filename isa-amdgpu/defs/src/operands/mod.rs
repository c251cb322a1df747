//! The types of instructions' fields. Each states its constraints, its codes and its syntax.

mod buffer_format;
mod build;
mod cache;
mod control;
mod data;
mod dpp;
mod graphics;
mod hardware;
mod image;
mod matrix;
mod memory;
mod modifiers;
mod names;
mod register;
mod scalar_memory;
mod source;
mod swizzle;
mod syntax;
mod waits;

pub use buffer_format::*;
pub use build::*;
pub use cache::*;
pub use control::*;
pub use data::*;
pub use dpp::*;
pub use graphics::*;
pub use hardware::*;
pub use image::*;
pub use matrix::*;
pub use memory::*;
pub use modifiers::*;
pub use register::*;
pub use scalar_memory::*;
pub use source::*;
pub use swizzle::*;
pub use waits::*;
