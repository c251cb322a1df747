//! Whole texts of instructions, for any instruction set: assembly to bytes, and lines of hexadecimal bytes to assembly.
//!
//! Each function goes on after a fault, and returns all that it met.

mod hex;
mod statements;

use opsmith_core::{Diagnostic, Encoded, Inst, Isa, Parser, Target};

pub use hex::{assemble_to_hex, disassemble_hex};
pub use statements::decode_text;

/// Assembles `source`, and hands each instruction to `emit` with its bytes.
pub fn assemble_with(
    isa: &'static Isa,
    target: &Target,
    source: &str,
    mut emit: impl FnMut(&Inst, &Encoded),
) -> Result<(), Vec<Diagnostic>> {
    let mut parser = Parser::new(isa, target);
    statements::each(source, |line| parser.parse(line).map(|(inst, bytes)| emit(inst, &bytes)))
}

/// The machine code for `source`.
pub fn assemble(isa: &'static Isa, target: &Target, source: &str) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let mut code = Vec::new();
    assemble_with(isa, target, source, |_, bytes| code.extend_from_slice(bytes)).map(|()| code)
}
