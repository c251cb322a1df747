//! The meaning of the names in an expression.

use std::cell::{Cell, RefCell};

use opsmith_core::{Cursor, Operator, ParseError, Scope, Term, suggestion};
use smallvec::SmallVec;

use super::Program;
use super::late::Node;
use super::symbols::{Definition, Id, Symbols};
use super::tokens::{read_character, read_name};

/// A program's symbols, as a cursor sees them.
pub(super) struct Names<'p> {
    program: RefCell<&'p mut Program>,
    /// Whether it was asked for a name, or told a warning.
    pub was_used: Cell<bool>,
}

impl<'p> Names<'p> {
    #[inline]
    pub fn new(program: &'p mut Program) -> Self {
        Self { program: RefCell::new(program), was_used: false.into() }
    }

    #[inline(never)]
    fn read_other(&self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Term, ParseError> {
        let start = *cursor;
        match cursor.peek() {
            b'\'' => return read_character(cursor).map(|byte| Term::Number(byte.into())),
            b'0'..=b'9' => return self.numeric_label(cursor),
            _ => {}
        }
        let name = read_name(cursor).map_err(|_| start.expected("a number or a symbol"))?;
        if cursor.peek() == b'(' {
            return self.call(name, start, cursor, depth);
        }
        let program = &mut **self.program.borrow_mut();
        if name == "." {
            return Ok(program.expressions.add(Node::Here(program.here())));
        }
        let id = program.symbols.intern(name);
        let operator = read_operator(cursor, program)?;
        Ok(program.refer(id, operator))
    }

    fn numeric_label(&self, cursor: &mut Cursor<'_>) -> Result<Term, ParseError> {
        let (start, program) = (*cursor, &mut **self.program.borrow_mut());
        let word = cursor.word();
        let (digits, direction) = word.split_at(word.len() - 1);
        let id = digits.parse().ok().and_then(|label| program.symbols.numeric(label, direction == "f"));
        let id = id.ok_or_else(|| start.error(format_args!("there is no label `{digits}` before this")))?;
        let operator = read_operator(cursor, program)?;
        Ok(program.refer(id, operator))
    }

    fn call(&self, name: &str, start: Cursor<'_>, cursor: &mut Cursor<'_>, depth: u32) -> Result<Term, ParseError> {
        let functions = self.program.borrow().conventions.functions;
        let Some(function) = functions.iter().find(|function| function.name == name) else {
            let hint = suggestion(name, functions.iter().map(|function| function.name));
            return Err(start.error(format_args!("unknown function `{name:.64}`{hint}")));
        };
        let mut arguments = SmallVec::<[Term; 8]>::new();
        while arguments.is_empty() && cursor.eat("(") || cursor.eat(",") {
            arguments.push(cursor.nested_expression(depth)?);
        }
        cursor.expect(")")?;
        let program = &mut **self.program.borrow_mut();
        let number = |term: &Term| if let Term::Number(number) = *term { Some(number) } else { None };
        match arguments.iter().map(number).collect::<Option<SmallVec<[i64; 8]>>>() {
            Some(numbers) => {
                (function.apply)(&numbers, &program.target).map(Term::Number).map_err(|why| start.error(why))
            }
            None => Ok(program.expressions.call(function, &arguments)),
        }
    }
}

/// Reads what may follow a symbol to ask for a relocation, such as `@rel32@lo`.
fn read_operator(cursor: &mut Cursor<'_>, program: &Program) -> Result<Option<u32>, ParseError> {
    if cursor.peek() != b'@' {
        return Ok(None);
    }
    let len = cursor.rest().iter().take_while(|&&byte| byte == b'@' || byte.is_ascii_alphanumeric()).count();
    let operator = &cursor.remainder()[..len];
    let relocation = (program.conventions.operator)(operator);
    let relocation = relocation.ok_or_else(|| cursor.error(format_args!("unknown operator `{operator:.64}`")))?;
    cursor.advance(len);
    Ok(Some(relocation))
}

impl Scope for Names<'_> {
    fn read(&self, cursor: &mut Cursor<'_>, depth: u32) -> Result<Term, ParseError> {
        self.was_used.set(true);
        let number = self.program.borrow().symbols.read_number(cursor);
        number.map_or_else(|| self.read_other(cursor, depth), |(_, number)| Ok(Term::Number(number)))
    }

    fn defines(&self, name: &str) -> bool {
        self.was_used.set(true);
        self.program.borrow().symbols.is_defined(name)
    }

    fn warn(&self, offset: usize, message: &str) -> Result<(), ParseError> {
        self.was_used.set(true);
        let mut program = self.program.borrow_mut();
        let origin = program.origin(offset);
        program.trail.report(origin, message.into(), "", true);
        Ok(())
    }

    fn combine(&self, operator: Operator, left: Term, right: Term) -> Term {
        self.program.borrow_mut().expressions.add(Node::Operation(operator, left, right))
    }

    fn settle(&self, late: u32) -> Result<i64, String> {
        self.program.borrow_mut().evaluate(Term::Late(late))
    }
}

/// The symbols that are numbers. Each that is used is noted.
pub(super) struct Numbers<'a> {
    symbols: &'a Symbols,
    pub used: RefCell<Vec<(Id, i64)>>,
    /// The line has some other name, and is left to the reader.
    pub has_other: Cell<bool>,
}

impl<'a> Numbers<'a> {
    /// `used` only lends its room.
    pub fn new(symbols: &'a Symbols, mut used: Vec<(Id, i64)>) -> Self {
        used.clear();
        Self { symbols, used: used.into(), has_other: false.into() }
    }
}

impl Scope for Numbers<'_> {
    fn read(&self, cursor: &mut Cursor<'_>, _: u32) -> Result<Term, ParseError> {
        let number = self.symbols.read_number(cursor);
        self.has_other.set(number.is_none());
        self.used.borrow_mut().extend(number);
        number.map(|(_, number)| Term::Number(number)).ok_or_else(|| cursor.error(""))
    }

    fn defines(&self, _: &str) -> bool {
        true
    }

    fn warn(&self, offset: usize, message: &str) -> Result<(), ParseError> {
        Err(ParseError::new(offset, message))
    }
}

impl Symbols {
    /// Reads a name if it plainly stands for a number.
    #[inline]
    pub(super) fn read_number(&self, cursor: &mut Cursor<'_>) -> Option<(Id, i64)> {
        let name = cursor.peek_name();
        let id = self.find(name)?;
        let Definition::Number(number) = self[id].definition else { return None };
        let mut after = *cursor;
        after.advance(name.len());
        (!matches!(after.peek(), b'@' | b'(') && !cursor.peek().is_ascii_digit()).then(|| {
            *cursor = after;
            (id, number)
        })
    }
}

impl Program {
    /// Whether a symbol is defined, and so is each that it depends on.
    pub(super) fn has_value(&mut self, name: &str) -> bool {
        self.symbols.find(name).is_some_and(|id| match self.symbols[id].definition {
            Definition::Alias(_) => {
                let own = self.expressions.add(Node::Symbol(id, None));
                self.expressions.evaluate(own, &self.symbols, &self.target).is_ok()
            }
            other => other != Definition::Undefined,
        })
    }

    /// The term for a symbol. Whatever depends on labels stays late, as in LLVM, so that it always takes a literal.
    pub(super) fn refer(&mut self, id: Id, operator: Option<u32>) -> Term {
        let late = self.expressions.add(Node::Symbol(id, operator));
        if !matches!(self.symbols[id].definition, Definition::Undefined | Definition::Label(_))
            && let Ok(value) = self.expressions.evaluate(late, &self.symbols, &self.target)
            && let Some(number) = value.as_number().filter(|_| !value.has_labels)
        {
            return Term::Number(number);
        }
        self.symbols[id].is_captured = true;
        late
    }
}
