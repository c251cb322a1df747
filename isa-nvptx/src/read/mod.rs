//! Reads and checks a module in one pass.
//!
//! The same parser serves a caller that wants the tree and one that wants only the faults. For the latter it keeps no
//! statement and no initial value, and forgets each scope's variables at its end.
//!
//! A method returns an error where it cannot tell how the text goes on, and its caller finds the next statement. Any
//! other fault is noted, and the declaration still counts, so that its uses bring no further errors.

mod body;
mod calls;
mod debug;
mod functions;
mod header;
mod initializers;
mod metadata;
mod names;
mod recovery;
mod scopes;
mod signatures;
mod survey;
mod tokens;
mod usage;
mod variables;

use std::fmt::Display;

use opsmith_codegen::CompactSort;
use opsmith_codegen::asm::decode_text;
use opsmith_core::{Diagnostic, Faults, Inst, Isa, ParseError, Place, Target};
use opsmith_nvptx_defs::text::{Lexer, Reader};
use opsmith_nvptx_defs::{NVPTX, features};

use self::functions::Functions;
use self::header::Header;
use self::names::Resolver;
use self::survey::Survey;
use self::tokens::Tokens;
pub use self::tokens::is_reserved;
use self::usage::Usage;
use crate::gates::{self, Gate};
use crate::tree::{Item, Linkage, Module, Statement, TargetOption};

/// So that an offset fits 32 bits.
const MAX_SOURCE_BYTES: usize = 2 << 30;

type Result<T = (), E = ParseError> = std::result::Result<T, E>;

/// Every fault in a PTX module, in the order of the text. No tree is built, and little memory is used.
///
/// With a `target`, the question is whether the module would be legal there instead of on its own `.target`. Its
/// `.version` then rises to the first that knows this processor, unless `target` is held to a version.
pub fn check(source: &[u8], target: Option<&Target>) -> Result<(), Faults> {
    check_with(&NVPTX, source, target)
}

/// The same as [`check`], for an instruction set that extends PTX.
pub fn check_with(isa: &'static Isa, source: &[u8], target: Option<&Target>) -> Result<(), Faults> {
    read(isa, &decode_text(source), Goal::Faults(target)).map(drop)
}

/// What a caller wants to know.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// On this target, or else on the module's own.
    Faults(Option<&'a Target>),
    Tree,
    /// The tree, and where it would be legal.
    Survey,
}

/// What is known of a module without faults. Its tree is whole unless only the faults were wanted.
pub struct Outcome {
    pub module: Module,
    pub usage: Usage,
    pub survey: Option<Survey>,
}

pub fn read(isa: &'static Isa, text: &str, goal: Goal<'_>) -> Result<Outcome, Faults> {
    let (mut tokens, mut faults) = (Tokens::new(text), Vec::new());
    let header = match text.len() {
        ..=MAX_SOURCE_BYTES => Header::read(&mut tokens, goal, &mut faults),
        _ => Err(ParseError::new(0, format_args!("a module has at most {} GiB", MAX_SOURCE_BYTES >> 30))),
    };
    match header {
        Ok(header) => {
            let mut parser = Parser::new(isa, tokens, header, goal, faults);
            parser.items();
            let Parser { module, names: Resolver { variables, usage, .. }, survey, .. } = parser;
            if parser.faults.is_empty() {
                return Ok(Outcome { module: Module { variables, ..module }, usage, survey });
            }
            faults = parser.faults;
        }
        Err(fault) => faults.push(fault),
    }
    faults.order_by_key(ParseError::offset);
    faults.dedup_by_key(|fault| fault.offset());
    let mut lines = Lines::default();
    Err(faults.into_iter().map(|fault| Diagnostic::new(lines.place(text, fault.offset()), fault.message())).collect())
}

/// Turns offsets into places. Each offset is at least the one before it.
#[derive(Default)]
pub struct Lines {
    offset: usize,
    passed: u32,
    line_start: usize,
}

impl Lines {
    pub fn place(&mut self, text: &str, offset: usize) -> Place {
        let between = text.as_bytes().get(self.offset..offset).unwrap_or_default();
        if let Some(last) = memchr::memrchr(b'\n', between) {
            self.passed += memchr::memchr_iter(b'\n', between).count() as u32;
            self.line_start = self.offset + last + 1;
        }
        self.offset = offset;
        Place { line: self.passed + 1, column: (offset.saturating_sub(self.line_start) + 1) as u32 }
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// Whether the tree is wanted.
    keeps: bool,
    /// What has been read, but for the variables, which `names` has.
    module: Module,
    /// The module's processor, held to its version.
    target: Target,
    /// Whether an instruction can have a `.cta_group`.
    has_groups: bool,
    header: Header,
    names: Resolver,
    functions: Functions<'a>,
    debug: debug::Known<'a>,
    /// Those of the function that is being read.
    statements: Vec<Statement>,
    /// The bytes of the `.const` variables so far.
    constant_bytes: u64,
    /// How much more text the ranges in lists of targets may stand for.
    spare_letters: usize,
    reader: Reader,
    /// It takes the place of `reader` and `target`.
    survey: Option<Survey>,
    inst: Inst,
    lines: Lines,
    faults: Vec<ParseError>,
    /// The text ended too soon, so that what seems to be missing may only have been cut off.
    is_cut_off: bool,
}

impl<'a> Parser<'a> {
    fn new(isa: &'static Isa, tokens: Tokens<'a>, header: Header, goal: Goal<'_>, faults: Vec<ParseError>) -> Self {
        let keeps = !matches!(goal, Goal::Faults(_));
        let Header { version, processor, target, address_size, .. } = header;
        let (options, address_size) = (header.options.iter().map(|it| it.0).collect(), address_size.map(|it| it.0));
        Self {
            module: Module { version, options, address_size, ..Module::new(&processor) },
            names: Resolver::new(keeps),
            spare_letters: tokens.text.len() + (1 << 18),
            functions: Functions::default(),
            debug: debug::Known::default(),
            statements: Vec::new(),
            constant_bytes: 0,
            reader: Reader::with_isa(isa, &target),
            survey: matches!(goal, Goal::Survey).then(|| Survey::new(&target)),
            inst: Inst::default(),
            lines: Lines::default(),
            is_cut_off: false,
            has_groups: target.has::<features::family_specific>(),
            tokens,
            keeps,
            target,
            header,
            faults,
        }
    }

    fn items(&mut self) {
        if let Some((32, offset)) = self.header.address_size {
            self.require(gates::NARROW_ADDRESSES, offset);
        }
        while !self.tokens.at_end() {
            let start = *self.tokens;
            if let Err(fault) = self.item() {
                self.recover_item(start, fault);
            }
        }
        self.check_usage();
        if !self.is_cut_off {
            self.check_definitions();
            self.check_debug_data();
        }
    }

    fn item(&mut self) -> Result {
        let start = self.tokens.offset();
        match self.tokens.peek_text() {
            ".pragma" => self.pragmas(None, |parser, pragma| parser.keep_item(|| Item::Pragma(pragma.to_owned()))),
            ".file" => self.file(),
            ".section" => self.section(),
            ".metadata_section" => self.metadata(),
            ".nv_intermediate_source_section" => self.sources(),
            ".alias" => self.alias().map(|id| self.keep_item(|| Item::Alias(id))),
            word @ (".version" | ".target" | ".address_size") => {
                Err(ParseError::new(start, format_args!("`{word}` belongs at the start of the module, and only there")))
            }
            _ if self.tokens.peek() == b'#' => self.tokens.line_marker(),
            _ => {
                let linkage = self.tokens.keyword(Linkage::named);
                match self.tokens.peek_text() {
                    ".func" | ".entry" => self.function(linkage, start),
                    _ => self.variables(linkage, "a variable, a function or a directive"),
                }
            }
        }
    }

    /// Reads a `.pragma`. `in_kernel` is absent outside a body.
    fn pragmas(&mut self, in_kernel: Option<bool>, mut keep: impl FnMut(&mut Self, &str)) -> Result {
        self.tokens.word();
        loop {
            let (start, text) = (self.tokens.offset(), self.tokens.string()?);
            if let Some(gates::Pragma { gate, is_for_kernels }) = gates::of_pragma(text) {
                match in_kernel {
                    Some(is_kernel) if is_kernel || !is_for_kernels => self.require(gate, start),
                    _ if is_for_kernels => self.fault(start, format_args!("{} belongs in a kernel's body", gate.what)),
                    _ => self.fault(start, format_args!("{} belongs in a body", gate.what)),
                }
            }
            keep(self, text);
            if !self.tokens.eat(b',') {
                return self.tokens.expect(b';');
            }
        }
    }

    fn has_option(&self, option: TargetOption) -> bool {
        self.module.options.contains(&option)
    }

    fn keep_item(&mut self, item: impl FnOnce() -> Item) {
        self.module.items.extend(self.keeps.then(item));
    }

    fn keep(&mut self, statement: impl FnOnce() -> Statement) {
        self.statements.extend(self.keeps.then(statement));
    }

    #[cold]
    fn fault(&mut self, offset: usize, message: impl Display) {
        self.faults.push(ParseError::new(offset, message));
    }

    /// Notes the fault, if there is one.
    fn note(&mut self, offset: usize, result: Result<(), String>) {
        result.unwrap_or_else(|message| self.fault(offset, message));
    }

    fn require(&mut self, gate: Gate, offset: usize) {
        let passed = match &mut self.survey {
            Some(survey) => survey.pass(gate, offset),
            None => gate.check(&self.target).map_err(|message| ParseError::new(offset, message)),
        };
        self.faults.extend(passed.err());
    }

    /// For a size that some targets have room for, or all, or none.
    fn require_room(&mut self, gate: Result<Option<Gate>, String>, offset: usize) {
        match gate {
            Ok(gate) => gate.into_iter().for_each(|gate| self.require(gate, offset)),
            Err(message) => self.fault(offset, message),
        }
    }

    /// Leaves out the rest of the text, after a fault that leaves no way to go on.
    fn give_up(&mut self) {
        *self.tokens = Lexer::new(self.tokens.text.as_bytes(), usize::MAX);
        self.is_cut_off = true;
    }
}
