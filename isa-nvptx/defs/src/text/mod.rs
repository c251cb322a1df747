//! Reading, checking and printing one instruction.

mod constant;
mod lexer;
mod names;

pub use constant::Constant;
pub use lexer::Lexer;
pub use names::{Lookup, Named, Names, Numbered};
use opsmith_core::{Inst, ParseError, Target, Text, View};

/// Reads and checks the instructions of one module.
pub struct Reader {
    target: Target,
}

impl Reader {
    /// A reader for `target`, which may be [held to a version](crate::Version::restrict).
    pub fn new(target: &Target) -> Self {
        Self { target: *target }
    }

    /// Reads an instruction from its guard or mnemonic through its `;`. The offset of an error counts from the start of
    /// the source.
    pub fn read(&mut self, lexer: &mut Lexer<'_>, _: &mut impl Lookup, inst: &mut Inst) -> Result<(), ParseError> {
        let len = memchr::memchr(b';', lexer.rest()).ok_or_else(|| lexer.expected("`;`"))?;
        let _ = lexer.clone().mnemonic();
        let line = String::from_utf8_lossy(&lexer.rest()[..len]);
        *inst = opsmith_core::dotted::parse(&crate::NVPTX, &line, &self.target)
            .map_err(|error| ParseError::new(lexer.offset() + error.offset(), error.message()))?;
        lexer.advance(len + 1);
        Ok(())
    }
}

/// Writes an instruction, without its `;`.
pub fn print(view: View<'_>, _: &impl Names, text: &mut Text) {
    if let Some(target) = crate::features::FAMILY.targets().next() {
        view.print(&target, &[], text);
    }
}
