//! The source as the assembler read it: macros expanded, conditions decided, instructions in their usual spelling.

use opsmith_core::{Inst, Target, Text};

use super::fixups::{Fixup, Slot};

/// Where the comment with the bytes starts, after the tab.
const COMMENT_COLUMN: usize = 40;

/// What a transcript shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// The statements.
    Statements,
    /// Also each instruction's bytes, as `llvm-mc -show-encoding` does. `A` stands for one that a symbol decides.
    Encodings,
}

pub(super) struct Transcript {
    pub text: Text,
    shown: Shown,
}

impl Transcript {
    pub fn new(shown: Shown) -> Self {
        Self { text: Text::new(), shown }
    }

    fn line(&mut self, parts: &[&str]) {
        parts.iter().chain(&["\n"]).for_each(|part| self.text.str(part));
    }

    pub fn label(&mut self, name: &str) {
        self.line(&[name.trim_ascii_end(), ":"]);
    }

    pub fn statement(&mut self, text: &str) {
        self.line(&["\t", text]);
    }

    pub fn block(&mut self, lines: &str, end: &str) {
        self.line(&[lines, "\t", end]);
    }

    pub fn instruction(&mut self, inst: &Inst, bytes: &[u8], written: &str, fixups: &[Fixup], target: &Target) {
        let text = &mut self.text;
        text.str("\t");
        let start = text.len();
        if fixups.is_empty() {
            inst.print(target, &[], text)
        } else {
            text.str(written)
        }
        if self.shown == Shown::Encodings {
            text.str(" ");
            text.pad_to(start + COMMENT_COLUMN);
            text.str("; encoding: [");
            text.separated(",", bytes.iter().enumerate(), |text, (index, &byte)| {
                if fixups.iter().any(|fixup| covers(fixup.slot, index, bytes.len())) {
                    return text.str("A");
                }
                text.str("0x");
                text.lower_digits(byte.into(), 2);
            });
            text.str("]");
        }
        text.str("\n");
    }
}

/// Whether a slot has bits in byte `index` of an instruction of `len` bytes.
fn covers(slot: Slot, index: usize, len: usize) -> bool {
    match slot {
        Slot::Data(size) | Slot::Literal(size) => index + usize::from(size) >= len,
        Slot::Field { field, .. } => field.pieces.iter().any(|piece| {
            (usize::from(piece.low) / 8..usize::from(piece.low + piece.width).div_ceil(8)).contains(&index)
        }),
    }
}
