//! The object in the making, as directives see it.

use std::fmt::Display;

use opsmith_core::{Cursor, Operator, ParseError, Target, Term};

use super::dialect::Conventions;
use super::dwarf::Dwarf;
use super::fault::{Origin, Trail};
use super::fixups::{Fixup, Slot};
use super::late::{Expressions, Failure, Node};
use super::scope::Names;
use super::sections::Sections;
use super::symbols::{Attributes, Definition, Id, Location, Symbols};
use crate::object::{Binding, Place, Section, SymbolKind};

/// The sections and symbols that a source has made so far. A [`Dialect`](super::Dialect) works on this.
///
/// A method that takes `at`, an offset in the current statement, returns a fault at that place. One that takes an
/// [`Origin`] also serves once the statement has passed, and records the fault itself.
pub struct Program {
    pub(super) target: Target,
    pub(super) conventions: Conventions,
    pub(super) trail: Trail,
    pub(super) symbols: Symbols,
    pub(super) expressions: Expressions,
    pub(super) sections: Sections,
    pub(super) fixups: Vec<Fixup>,
    /// What `.size` says of each symbol.
    pub(super) sizes: Vec<(Id, Term, Origin)>,
    /// What `.file` names without a number.
    pub(super) file_names: Vec<String>,
    pub(super) dwarf: Dwarf,
    /// The sizes that depend on later lines, in order, as the last pass found them.
    pub(super) hints: Vec<i64>,
    /// Those of this pass, each with the value that it was taken to have.
    pub(super) guesses: Vec<(Term, i64, Origin)>,
}

impl Program {
    pub(super) fn new(target: Target, conventions: Conventions, hints: Vec<i64>) -> Self {
        let mut symbols = Symbols::default();
        for &(name, bank) in conventions.register_counters {
            let id = symbols.intern(name);
            symbols[id].definition = Definition::Counter(bank);
        }
        Self {
            target,
            conventions,
            trail: Trail::default(),
            symbols,
            expressions: Expressions::default(),
            sections: Sections::new(conventions.nop.len() as u64),
            fixups: Vec::new(),
            sizes: Vec::new(),
            file_names: Vec::new(),
            dwarf: Dwarf::default(),
            hints,
            guesses: Vec::new(),
        }
    }

    /// The target that instructions are read for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Reads an expression, which may depend on later lines.
    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor<'_>) -> Result<Term, ParseError> {
        let names = Names::new(self);
        let mut ahead = cursor.within(&names);
        let term = ahead.expression()?;
        cursor.advance(ahead.offset() - cursor.offset());
        Ok(term)
    }

    /// Reads an expression whose value must be known by now.
    #[inline]
    pub fn integer(&mut self, cursor: &mut Cursor<'_>) -> Result<i64, ParseError> {
        let start = cursor.offset();
        match self.expression(cursor)? {
            Term::Number(number) => Ok(number),
            late => self.evaluate(late).map_err(|why| ParseError::new(start, why)),
        }
    }

    /// The same, where the value must be from 0 to `highest`.
    pub fn unsigned(&mut self, cursor: &mut Cursor<'_>, what: &str, highest: u64) -> Result<u64, ParseError> {
        let start = *cursor;
        let value = u64::try_from(self.integer(cursor)?).ok().filter(|value| *value <= highest);
        value.ok_or_else(|| start.error(format_args!("{what} must be from 0 to {highest}")))
    }

    /// The number that `term` stands for. Before [`finish`](super::Dialect::finish), later lines do not count.
    pub fn number(&mut self, term: Term, origin: Origin) -> Option<i64> {
        self.evaluate(term).map_err(|why| self.report(origin, why)).ok()
    }

    pub(super) fn evaluate(&mut self, term: Term) -> Result<i64, String> {
        self.expressions.number(term, &self.symbols, &self.target).map_err(|why| why.message(&self.symbols))
    }

    /// Reads an expression that decides how many bytes follow. If it depends on later lines, this gives a guess, and the
    /// source is read again until every guess holds.
    pub(super) fn size(&mut self, term: Term, offset: usize) -> Result<i64, ParseError> {
        match self.expressions.number(term, &self.symbols, &self.target) {
            Err(Failure::Pending(_)) => {
                let (guess, origin) = (self.hints.get(self.guesses.len()).copied().unwrap_or(0), self.origin(offset));
                self.guesses.push((term, guess, origin));
                Ok(guess)
            }
            known => known.map_err(|why| ParseError::new(offset, why.message(&self.symbols))),
        }
    }

    /// The place of byte `offset` in the current statement.
    pub fn origin(&mut self, offset: usize) -> Origin {
        self.trail.origin(self.trail.site(offset))
    }

    /// Records a fault.
    pub fn report(&mut self, origin: Origin, message: impl Display) {
        self.trail.report(origin, message.to_string(), "", false);
    }

    /// Gives a symbol a first value, which does not put it into the object.
    pub fn predefine(&mut self, name: &str, value: i64) {
        let id = self.symbols.intern(name);
        self.symbols[id].definition = Definition::Number(value);
    }

    /// Defines a label here.
    pub fn label(&mut self, name: &str, at: usize) -> Result<(), ParseError> {
        self.symbols.define(name, Definition::Label(self.here()), at)
    }

    /// Defines a symbol for `size` bytes that the linker sets aside in `place`. Saying the same again does no harm.
    pub fn reserve(&mut self, name: &str, place: Place, size: u64, at: usize) -> Result<(), ParseError> {
        let id = self.symbols.intern(name);
        let was_listed = self.symbols[id].is_listed;
        if (self.symbols[id].definition, self.symbols[id].attributes.size) != (Definition::Reserved(place), Some(size))
        {
            self.symbols.define(name, Definition::Reserved(place), at)?;
        }
        // As in LLVM, shared memory that nothing uses or exports stays out of the object.
        self.symbols[id].is_listed = was_listed || !matches!(place, Place::Shared { .. });
        let attributes = &mut self.symbols[id].attributes;
        (attributes.kind, attributes.size) = (SymbolKind::Object, Some(size));
        Ok(())
    }

    /// What is said of a symbol. Asking puts it into the object.
    pub fn attributes(&mut self, name: &str) -> &mut Attributes {
        let id = self.symbols.intern(name);
        self.symbols[id].is_listed = true;
        &mut self.symbols[id].attributes
    }

    /// The binding that a symbol would have if the source ended here.
    pub fn binding(&mut self, name: &str) -> Binding {
        let id = self.symbols.intern(name);
        self.symbols.binding(id)
    }

    /// Where the next byte goes.
    #[inline]
    pub fn here(&self) -> Location {
        self.sections.here()
    }

    /// Appends bytes to the current section.
    #[inline]
    pub fn emit(&mut self, bytes: &[u8], at: usize) -> Result<(), ParseError> {
        self.sections.emit(bytes).map_err(|why| ParseError::new(at, why))
    }

    /// Bytes that were emitted, to change.
    pub fn emitted(&mut self, from: Location, len: usize) -> Option<&mut [u8]> {
        self.sections.object[from.section].bytes.to_mut().get_mut(from.offset as usize..)?.get_mut(..len)
    }

    /// Appends a section's bytes, at its alignment, to the section of its name. The current one stays as it is.
    pub fn append(&mut self, section: Section<'static>, origin: Origin) -> Option<Location> {
        self.sections.append(section).map_err(|why| self.report(origin, why)).ok()
    }

    /// Asks for the relocation `kind` of `name + addend`, in `size` bytes that were emitted at `location`.
    pub fn relocate(&mut self, location: Location, size: u8, kind: u32, name: &str, addend: i64, origin: Origin) {
        let id = self.symbols.intern(name);
        let symbol = self.refer(id, Some(kind));
        let term = self.expressions.add(Node::Operation(Operator::Add, symbol, Term::Number(addend)));
        self.fixups.push(Fixup { location, slot: Slot::Data(size), term, origin });
    }
}
