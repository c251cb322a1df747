//! The reader of LLVM IR text, with opaque or typed pointers.
//!
//! A first pass makes an outline of the module and skips everything in brackets, because types, attributes and
//! metadata may be used before they are defined. A second pass reads each variable and function. Whatever the IR
//! cannot express is an error that names it.

mod body;
mod calls;
mod constants;
mod globals;
mod header;
mod lexer;
mod memory;
mod operations;
mod outline;
mod tokens;
mod types;

use opsmith_core::{Diagnostic, Place};
use rustc_hash::FxHashMap;

use self::body::Locals;
use self::outline::Outline;
use self::tokens::Tokens;
use self::types::Types;
use crate::ir::{Block, Builder, Function, Global, Module, Target, verify};

/// How deeply types and constant expressions may nest.
pub const MAX_NESTING: u32 = 64;
/// How many lanes a vector may have.
pub const MAX_LANES: u8 = 64;
/// How many bytes a source may have.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

const START: Place = Place { line: 1, column: 1 };

type Result<T> = std::result::Result<T, Diagnostic>;

/// Reads a module and verifies its functions.
pub fn read(source: &[u8], target: &dyn Target) -> Result<Module> {
    if source.starts_with(b"BC\xc0\xde") || source.starts_with(b"\xde\xc0\x17\x0b") {
        return Err(Diagnostic::new(START, "this is LLVM bitcode; turn it into text with `llvm-dis`"));
    }
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Diagnostic::new(START, format!("the source is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    // Comments may be in any encoding.
    let text = crate::asm::decode_text(source);
    let tokens = Tokens::new(&text);
    let outline = Outline::new(tokens, target)?;
    let mut reader = Reader {
        tokens,
        outline: &outline,
        target,
        module: Module { triple: outline.triple.clone(), ..Module::default() },
        types: Types::default(),
        globals: FxHashMap::default(),
        depth: 0,
        function: Function::new(String::new(), START),
        locals: Locals::default(),
        block: Block::ENTRY,
        place: START,
    };
    for variable in &outline.variables {
        reader.global_variable(*variable)?;
    }
    for definition in &outline.definitions {
        reader.tokens = *definition;
        reader.header()?;
        reader.body()?;
        verify(&reader.function)?;
        let function = std::mem::replace(&mut reader.function, Function::new(String::new(), START));
        reader.module.functions.push(function);
    }
    Ok(reader.module)
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    outline: &'a Outline<'a>,
    target: &'a dyn Target,
    module: Module,
    types: Types<'a>,
    /// A variable that may be dropped keeps its error until something uses it.
    globals: FxHashMap<&'a str, Result<Global>>,
    depth: u32,
    function: Function,
    locals: Locals<'a>,
    block: Block,
    /// Where the instruction that is being read starts.
    place: Place,
}

impl Reader<'_> {
    fn build(&mut self) -> Builder<'_> {
        Builder { function: &mut self.function, block: self.block, place: self.place }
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
}

fn unsupported(place: Place, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(place, format!("{what} is not supported"))
}
