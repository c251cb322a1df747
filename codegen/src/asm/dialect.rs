//! What an instruction set adds to the assembler beside its instructions.

use opsmith_core::{Bank, Cursor, Faults, ParseError, Target};

use super::{Assembler, Assembly, Fault, Origin, Program, Source};

/// The directives and the conventions of an instruction set. Every method has a default that adds nothing.
pub trait Dialect {
    /// What never changes in the course of a source.
    fn conventions(&self) -> Conventions {
        Conventions::PLAIN
    }

    /// Runs before the first line, to define symbols and to forget an earlier pass over the source.
    fn start(&mut self, _: &mut Program) {}

    /// Carries out the directive `name`, whose arguments `cursor` stands on.
    fn directive(&mut self, _name: &str, _: &mut Cursor<'_>, _: &mut Program) -> Result<Directive, ParseError> {
        Ok(Directive::Unknown)
    }

    /// Takes the lines of a [`Directive::Block`], without comments. The first is the one after `opening`.
    fn block(&mut self, _text: &str, _opening: Origin, _: &mut Program) {}

    /// Runs after the last line, when every symbol has its value.
    fn finish(&mut self, _: &mut Program) {}

    /// Has the last word on what a source has come to. To get around a fault of the hardware, it may amend the source
    /// and call [`Assembler::assemble_as_written`].
    fn review(&mut self, assembly: Assembly, _: &Assembler, _: &Source<'_>) -> Result<Assembly, Faults<Fault>> {
        Ok(assembly)
    }
}

/// The dialect that adds nothing.
pub struct PlainDialect;

impl Dialect for PlainDialect {}

/// What a dialect makes of a directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// It is none of the dialect's.
    Unknown,
    /// It is carried out.
    Done,
    /// The lines up to this directive are no assembly, and go to [`Dialect::block`].
    Block(&'static str),
}

/// The fixed facts of a [`Dialect`].
#[derive(Clone, Copy, Debug)]
pub struct Conventions {
    /// Starts a comment anywhere in a line. `//`, `/* */` and a `#` in place of a statement always do.
    pub comment: u8,
    /// The instruction that pads code. Its size is the alignment of code.
    pub nop: &'static [u8],
    /// What expressions can call.
    pub functions: &'static [Function],
    /// Symbols that stay one above the highest register that instructions have named in a bank.
    pub register_counters: &'static [(&'static str, Bank)],
    /// The relocation that an operator after a symbol, such as `@lo`, asks for.
    pub operator: fn(&str) -> Option<u32>,
    /// The relocation for a value that only a linker can work out, if there is one.
    pub relocation: fn(Reference) -> Option<u32>,
    /// A label in an instruction's literal means the distance to it, unless the expression subtracts.
    pub literals_are_distances: bool,
    /// The DWARF number of the register that holds the return address.
    pub return_address: u16,
}

impl Conventions {
    /// No functions and no relocations, and zeros as padding.
    pub const PLAIN: Self = Self {
        comment: b';',
        nop: &[0],
        functions: &[],
        register_counters: &[],
        operator: |_| None,
        relocation: |_| None,
        literals_are_distances: false,
        return_address: 0,
    };
}

/// A function in expressions.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// What it is called.
    pub name: &'static str,
    /// Its value, or what it wants instead of these arguments.
    pub apply: fn(&[i64], &Target) -> Result<i64, &'static str>,
}

/// A use of a symbol that needs a relocation.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// What the symbol's operator asks for.
    pub operator: Option<u32>,
    /// How many whole bytes take the value. It is `None` for a field of an instruction.
    pub size: Option<u8>,
    /// Whether the distance from there is meant, and not the address.
    pub is_distance: bool,
}
