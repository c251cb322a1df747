//! Inline assembly. Its operands are numbered from the first output through the last input.

/// What an [`Op::InlineAsm`](super::Op::InlineAsm) carries. Several outputs are its [members](super::Op::Member).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlineAsm {
    /// The text.
    pub template: Vec<Piece>,
    /// One for each result.
    pub outputs: Vec<Constraint>,
    /// One for each operand of the instruction.
    pub inputs: Vec<Constraint>,
    /// What else it changes, such as `vcc` or `memory`.
    pub clobbers: Vec<String>,
    /// Whether it must run even if nothing uses its outputs.
    pub has_effects: bool,
}

/// A part of the text of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// These characters.
    Text(String),
    /// The operand with this number, and the letters that say how to print it.
    Operand(usize, String),
    /// A number that differs for each copy of the assembly.
    Unique,
}

/// Where an operand of inline assembly must be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// The target's letters, or a register in braces. A tied input has the code of its output.
    pub code: String,
    /// Whether this output is written before all inputs have been read.
    pub is_early: bool,
    /// The output whose registers this input shares.
    pub tied: Option<usize>,
}
