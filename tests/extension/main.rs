//! A crate of a user's own, which adds to AMDGPU and declares an instruction set from nothing.

mod new_instruction;
mod own_isa;
