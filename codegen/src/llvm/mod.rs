//! The reader of LLVM IR text, with opaque or typed pointers.
//!
//! A first pass makes an outline of each source and skips everything in brackets, because types, attributes and
//! metadata may be used before they are defined. A second pass reads each visible variable and function, and what those
//! use. It takes aggregates apart, turns constant expressions into instructions and spells out composite intrinsics.
//! Whatever the IR cannot express is an error that names it.

mod addresses;
mod aggregates;
mod assembly;
mod body;
mod calls;
mod constants;
mod control;
mod globals;
mod header;
mod initializers;
mod intrinsics;
mod lexer;
mod locals;
mod memory;
mod metadata;
mod operations;
mod outline;
mod symbols;
mod tokens;
mod types;

use std::borrow::Cow;

use opsmith_core::{Diagnostic, Place};
use smallvec::SmallVec;

use self::locals::Locals;
use self::outline::Outline;
use self::symbols::{Pending, Symbols};
use self::tokens::Tokens;
use self::types::Types;
use crate::ir::{Block, Builder, Function, Module, Target, Type, Value, verify};

/// How deeply types and constant expressions may nest.
pub const MAX_NESTING: u32 = 64;
/// How many lanes a vector may have.
pub const MAX_LANES: u8 = 128;
/// How many bits an integer may have, and a vector of integers of an odd width.
pub const MAX_INT_BITS: u32 = 4096;
/// How many scalars and vectors an aggregate may hold if it is a value.
pub const MAX_MEMBERS: u64 = 4096;
/// How many bytes a source may have, and the initial values of all variables without their final zeros.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

const START: Place = Place { line: 1, column: 1 };

type Result<T> = std::result::Result<T, Diagnostic>;
/// A value of any type: the scalars and vectors in it.
type Values = SmallVec<[Value; 4]>;

/// Reads a module and verifies its functions.
pub fn read(source: &[u8], target: &dyn Target) -> Result<Module> {
    link(&[source], target)
}

/// The same for several sources, whose lines are numbered as if each followed the one before.
pub fn link(sources: &[&[u8]], target: &dyn Target) -> Result<Module> {
    // Comments may be in any encoding.
    let texts: Vec<_> = sources.iter().map(|source| crate::asm::decode_text(source)).collect();
    let mut outlines = Vec::with_capacity(sources.len());
    for ((source, text), line) in sources.iter().zip(&texts).zip(first_lines(&texts)) {
        let start = Place { line, ..START };
        if source.starts_with(b"BC\xc0\xde") || source.starts_with(b"\xde\xc0\x17\x0b") {
            return Err(Diagnostic::new(start, "this is LLVM bitcode; turn it into text with `llvm-dis`"));
        } else if source.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::new(start, format!("the source is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        outlines.push(Outline::new(Tokens::new(text, line), target)?);
    }
    let triples = outlines.iter().filter_map(|outline| outline.triple.clone()).collect();
    let mut reader = Reader {
        tokens: Tokens::new("", 1),
        outlines: &outlines,
        unit: 0,
        target,
        module: Module { triples, ..Module::default() },
        types: Types::default(),
        symbols: Symbols::new(&outlines)?,
        depth: 0,
        function: Function::new(String::new(), START),
        locals: Locals::default(),
        block: Block::ENTRY,
        place: START,
    };
    reader.everything()?;
    Ok(reader.module)
}

/// The number that the first line of each text gets.
pub(crate) fn first_lines(texts: &[Cow<str>]) -> Vec<u32> {
    let mut lines = vec![1_u32];
    for text in &texts[..texts.len().saturating_sub(1)] {
        let count = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
        lines.push(lines[lines.len() - 1].saturating_add(count as u32));
    }
    lines
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    outlines: &'a [Outline<'a>],
    /// The index of the source that `tokens` is in.
    unit: usize,
    target: &'a dyn Target,
    module: Module,
    types: Types<'a>,
    symbols: Symbols<'a>,
    depth: u32,
    function: Function,
    locals: Locals<'a>,
    block: Block,
    /// Where the instruction that is being read starts.
    place: Place,
}

impl<'a> Reader<'a> {
    fn everything(&mut self) -> Result<()> {
        self.ask_for_visible()?;
        while let Some((unit, tokens, pending)) = self.symbols.pending.pop_front() {
            (self.unit, self.tokens, self.block) = (unit, tokens, Block::ENTRY);
            match pending {
                Pending::Initializer(global, ty) => self.initializer(global, ty)?,
                Pending::Function { is_kernel, lines } => {
                    self.header(is_kernel)?;
                    // Passes add about half as much again. Most lines of a very long body may be blank.
                    self.function.reserve(2 * lines.min(1 << 16) as usize);
                    self.body()?;
                    verify(&self.function)?;
                    let function = std::mem::replace(&mut self.function, Function::new(String::new(), START));
                    self.module.functions.push(function);
                }
            }
        }
        Ok(())
    }

    fn outline(&self) -> &'a Outline<'a> {
        &self.outlines[self.unit]
    }

    fn build(&mut self) -> Builder<'_> {
        Builder { function: &mut self.function, block: self.block, place: self.place }
    }

    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// A fault in the instruction that is being read.
    fn fault(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.place, message)
    }

    /// Runs `read` one level deeper. All recursion passes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.tokens.error(format!("types or constants nest more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Runs `read` at another place, perhaps in another source, and comes back.
    fn detour<T>(&mut self, unit: usize, start: Tokens<'a>, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = (std::mem::replace(&mut self.unit, unit), std::mem::replace(&mut self.tokens, start));
        let result = read(self);
        (self.unit, self.tokens) = resume;
        result
    }
}

fn unsupported(place: Place, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(place, format!("{what} is not supported"))
}
