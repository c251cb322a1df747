//! The vocabulary of the key `semantics`, which says what an instruction computes.
//!
//! Semantics are a pure function for one lane. The types of its parameters and of its result are [`Port`]s, which say
//! where each value comes from and where it goes: an operand, an implicit register, memory, a jump. An emulator moves the
//! values, and knows no instruction. An instruction set has a module `semantics` that exports all of this crate, and
//! adds its own ports and functions.

mod arithmetic;
mod bits;
mod float;
mod format;
mod function;
pub mod inputs;
mod outputs;
mod port;
mod value;
mod vectors;

pub use arithmetic::*;
pub use bits::*;
pub use float::*;
pub use format::{FloatFormat, Rounding, Specials};
pub use function::{Context, Lanes, MAX_INPUTS, Semantics, Signature};
pub use outputs::*;
pub use port::{Element, MAX_LANES, Place, Port, Row, Shape, Space, Split};
pub use value::{Across, Input, Output, Outputs, Uniform};
pub use vectors::with_wide_vectors;
