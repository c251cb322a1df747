//! One pass over a source: each line goes to a label, an assignment, a macro, a directive or an instruction.

use std::io;
use std::path::PathBuf;

use opsmith_core::{Cursor, ParseError, Parser};

use super::ahead::Ahead;
use super::conditions::Conditions;
use super::directives::{self, Class};
use super::fault::{Detour, Site};
use super::fixups::{self, Fixup};
use super::limits::{Expanded, MAX_INCLUDE_DEPTH, MAX_REPEATED_ERRORS};
use super::macros::{Collection, Macros};
use super::repeats::Repeats;
use super::scope::Names;
use super::source::{Source, Window};
use super::statements::{self, Scanner, Unclosed};
use super::symbols::{Location, RegisterCounts};
use super::tokens::{expect_end, read_name};
use super::transcript::Transcript;
use super::{Assembler, Dialect, Directive, IgnoredBits, Placed, Program};

/// Whether to read on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Continue,
    /// `.exitm` leaves the innermost macro or repetition.
    Exit,
    /// `.end` ends the source.
    End,
    /// A limit was passed, or a file cannot be read.
    Abort,
}

/// Opening a file costs about as much as this many lines.
const LINES_PER_FILE: u64 = 200;

pub(super) struct Reader<'a> {
    pub options: &'a Assembler,
    pub dialect: &'a mut dyn Dialect,
    pub program: Program,
    pub parser: Parser,
    pub repeats: Repeats,
    pub ignored_bits: Option<Box<IgnoredBits>>,
    pub macros: Macros,
    pub conditions: Conditions,
    /// The body that lines are added to, in place of being carried out.
    pub collection: Option<Collection>,
    pub flow: Flow,
    pub expanded: Expanded,
    /// The folder of each file that is open, the innermost last.
    pub folders: Vec<Option<PathBuf>>,
    pub placed: Vec<Placed>,
    pub transcript: Option<Transcript>,
    /// What `.print` has said.
    pub printed: String,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Assembler, dialect: &'a mut dyn Dialect, hints: Vec<i64>) -> Self {
        let mut program = Program::new(options.target, dialect.conventions(), hints);
        program.predefine(IgnoredBits::SYMBOL, 1);
        dialect.start(&mut program);
        for (name, value) in &options.definitions {
            program.predefine(name, *value);
            program.attributes(name);
        }
        Self {
            options,
            dialect,
            program,
            parser: Parser::new(options.isa, &options.target),
            repeats: Repeats::default(),
            ignored_bits: None,
            macros: Macros::default(),
            conditions: Conditions::default(),
            collection: None,
            flow: Flow::Continue,
            expanded: Expanded::default(),
            folders: Vec::new(),
            placed: Vec::new(),
            printed: String::new(),
            transcript: options.transcript.map(Transcript::new),
        }
    }

    /// Reads a whole file.
    pub fn file(&mut self, source: &Source<'_>) -> io::Result<()> {
        let files = &mut self.program.trail.files;
        // Only recent files are compared, so that many includes take linear time.
        let known = files.iter().enumerate().rev().take(MAX_INCLUDE_DEPTH).find(|(_, name)| *name == source.name());
        let file = known.map(|(file, _)| file).unwrap_or_else(|| {
            files.push(source.name().into());
            files.len() - 1
        });
        let mut next = Site { file: file as u32, line: 1, column: 1 };
        (self.program.trail.file, self.program.trail.line) = (next.file, next.line);
        let (mut window, mut ahead) = (Window::new(source.bytes()?), Ahead::new(self.options));
        self.folders.push(source.path().and_then(|path| Some(path.parent()?.into())));
        let mut read = Ok(());
        while read.is_ok() && !window.is_last && self.flow == Flow::Continue {
            read =
                window.slide(ahead.window_size(self), |text, is_last| self.lines(text, is_last, &mut ahead, &mut next));
        }
        self.folders.pop();
        self.expect_no_collection();
        read
    }

    /// Reads the statements in a window, and returns how many bytes they take.
    fn lines(&mut self, text: &str, is_last: bool, ahead: &mut Ahead, next: &mut Site) -> usize {
        let first_line = next.line;
        let mut scanner = Scanner::new(self.program.conventions.comment);
        let mut at = 0;
        ahead.prepare(text, self);
        while at < text.len() && self.flow == Flow::Continue {
            if let Some((len, lines)) = ahead.take(at, self) {
                (at, next.line) = (at + len, next.line.saturating_add(lines));
                continue;
            }
            (self.program.trail.file, self.program.trail.line) = (next.file, next.line);
            let statement = match scanner.first(&text[at..]) {
                Ok(statement) => statement,
                Err(_) if !is_last => break,
                Err(Unclosed(offset)) => {
                    self.program.trail.folds.extend(statements::folds(&text[at..at + offset]));
                    self.abort(offset, Unclosed::MESSAGE.into());
                    break;
                }
            };
            if statement.is_blanked {
                let whole = &text[at..at + statement.len];
                self.program.trail.folds.extend(statements::folds(whole.strip_suffix('\n').unwrap_or(whole)));
                next.line = next.line.saturating_add(self.program.trail.folds.len() as u32);
            }
            if !statement.text.is_empty() {
                self.line(statement.text);
            }
            self.program.trail.folds.clear();
            (at, next.line) = (at + statement.len, next.line.saturating_add(1));
        }
        if self.folders.len() > 1 && self.flow == Flow::Continue {
            self.spend(Expanded { lines: LINES_PER_FILE + u64::from(next.line - first_line), bytes: at as u64 });
        }
        at
    }

    /// Reads `source` in place of the directive at `offset`.
    pub fn include(&mut self, source: &Source<'_>, offset: usize) -> io::Result<()> {
        if self.folders.len() > MAX_INCLUDE_DEPTH {
            self.abort(offset, format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"));
            return Ok(());
        }
        self.detour(Detour::Include, self.program.trail.site(offset), |reader| reader.file(source))
    }

    /// Runs `work`, which reads other lines, and comes back to the current one.
    #[inline]
    pub fn detour<T>(&mut self, detour: Detour, from: Site, work: impl FnOnce(&mut Self) -> T) -> T {
        let back = (self.program.trail.file, self.program.trail.line);
        self.program.trail.enter(detour, from);
        let result = work(self);
        self.program.trail.leave();
        (self.program.trail.file, self.program.trail.line) = back;
        result
    }

    /// Counts text that is expanded. Returns whether that is within the limits.
    #[inline]
    pub fn spend(&mut self, more: Expanded) -> bool {
        self.expanded = self.expanded.plus(more, 1);
        self.allows(self.expanded)
    }

    #[inline]
    pub fn allows(&mut self, expanded: Expanded) -> bool {
        expanded.check().map_err(|why| self.abort(0, why)).is_ok()
    }

    /// Reports a fault after which reading on would only bring more of it.
    #[cold]
    pub fn abort(&mut self, offset: usize, message: String) {
        let origin = self.program.origin(offset);
        self.program.report(origin, message);
        self.flow = Flow::Abort;
    }

    /// Whether lines are carried out now.
    #[inline]
    pub fn is_active(&self) -> bool {
        self.collection.is_none() && !self.conditions.is_skipping()
    }

    /// Takes a line without comments.
    #[inline]
    pub fn line(&mut self, text: &str) {
        let result = match &self.collection {
            None if !self.conditions.is_skipping() => self.statement(Cursor::new(text)),
            None => self.skip(Cursor::new(text)),
            Some(_) => self.collect(text),
        };
        result.unwrap_or_else(|error| self.report(&error, text));
    }

    /// Records a fault in the current line, which is `text`.
    #[cold]
    pub fn report(&mut self, error: &ParseError, text: &str) {
        let origin = self.program.origin(error.offset());
        self.program.trail.report(origin, error.message().into(), text, false);
        if self.program.trail.repeated_errors > MAX_REPEATED_ERRORS {
            self.flow = Flow::Abort;
        }
    }

    fn statement(&mut self, mut cursor: Cursor<'_>) -> Result<(), ParseError> {
        if let Some((code, registers)) = self.repeats.find(cursor.rest(), self.macros.changes) {
            self.program.symbols.registers.merge(registers);
            return self.program.emit(code, cursor.offset());
        }
        loop {
            let (start, mut name) = (cursor, cursor.peek_name());
            match cursor.peek() {
                _ if !name.is_empty() => cursor.advance(name.len()),
                b'"' => name = read_name(&mut cursor)?,
                b'#' => return Ok(()),
                _ if cursor.at_end() => return Ok(()),
                _ => return Err(cursor.expected("an instruction, a directive or a label")),
            }
            match cursor.rest() {
                [b':', ..] => self.label(name, start, cursor)?,
                [b'=', after @ ..] if after.first() != Some(&b'=') => {
                    cursor.advance(1);
                    self.echo(start);
                    return self.assign(name, start.offset(), &mut cursor).and_then(|()| expect_end(&cursor));
                }
                _ => {
                    return match self.macros.find(name) {
                        Some(called) => self.call(&called, start.offset(), cursor),
                        None if name.starts_with('.') => self.directive(name, start, cursor),
                        None if self.options.amendments.is_empty() => self.instruction(start),
                        None => self.amended_instruction(start),
                    };
                }
            }
            cursor.advance(1);
        }
    }

    fn label(&mut self, name: &str, start: Cursor<'_>, end: Cursor<'_>) -> Result<(), ParseError> {
        if let Some(transcript) = &mut self.transcript {
            transcript.label(end.since(start.offset()));
        }
        if !start.peek().is_ascii_digit() {
            return self.program.label(name, start.offset());
        }
        let number = name.parse().map_err(|_| start.error("a label that starts with a digit must be a number"))?;
        self.program.symbols.define_numeric(number, self.program.here());
        Ok(())
    }

    /// Gives the name at `offset` the value of the expression that `cursor` stands on.
    #[inline]
    pub fn assign(&mut self, name: &str, offset: usize, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        if name == "." {
            return directives::advance_to(self, cursor);
        }
        let term = directives::read_datum(&mut self.program, cursor)?;
        let Program { symbols, trail, .. } = &mut self.program;
        symbols.assign(name, term, || trail.origin(trail.site(offset))).map_err(|why| ParseError::new(offset, why))
    }

    #[inline]
    fn echo(&mut self, statement: Cursor<'_>) {
        if let Some(transcript) = &mut self.transcript {
            transcript.statement(statement.remainder());
        }
    }

    fn directive(&mut self, name: &str, start: Cursor<'_>, mut cursor: Cursor<'_>) -> Result<(), ParseError> {
        if let Some((class, carry_out)) = directives::find(name) {
            if class == Class::Output {
                self.echo(start);
            }
            carry_out(self, start.offset(), &mut cursor)?;
            return expect_end(&cursor);
        }
        self.echo(start);
        match self.dialect.directive(name, &mut cursor, &mut self.program)? {
            Directive::Unknown => return Err(start.error(directives::unknown(name, &self.macros))),
            Directive::Done => {}
            Directive::Block(end) => self.begin_block(end, start.offset()),
        }
        expect_end(&cursor)
    }

    #[inline]
    pub fn instruction(&mut self, start: Cursor<'_>) -> Result<(), ParseError> {
        let known_terms = self.program.expressions.len();
        let names = Names::new(&mut self.program);
        let (inst, bytes) = self.parser.parse_from(start.within(&names))?;
        let (is_constant, registers) = (!names.was_used.get(), RegisterCounts::of(inst));
        let program = &mut self.program;
        let location = program.here();
        program.emit(&bytes, start.offset())?;
        let mut code = &*bytes;
        if let Some(bits) = &mut self.ignored_bits
            && let Some(emitted) = program.emitted(location, code.len())
        {
            bits.apply(inst, emitted);
            code = emitted;
        }
        if is_constant && !self.options.needs_each_line() {
            self.repeats.keep(start.rest(), self.macros.changes, code, registers);
        }
        program.symbols.registers.merge(&registers);
        let first_fixup = program.fixups.len();
        if program.expressions.len() > known_terms {
            for (offset, slot, term) in fixups::slots(inst, bytes.len()) {
                let location = Location { offset: location.offset + offset as u64, ..location };
                let origin = program.origin(last_operand(start));
                program.fixups.push(Fixup { location, slot, term, origin });
            }
        }
        if self.options.places_instructions {
            let Site { file, line, column } = program.trail.site(start.offset());
            self.placed.push(Placed { location, size: bytes.len() as u8, file, line, column, inserted: 0 });
        }
        if let Some(transcript) = &mut self.transcript {
            transcript.instruction(inst, &bytes, start.remainder(), &program.fixups[first_fixup..], &program.target);
        }
        Ok(())
    }
}

/// Where a fault in an instruction's late operand is shown: at its last operand, which is nearly always the one.
fn last_operand(instruction: Cursor<'_>) -> usize {
    let mut cursor = instruction;
    let after_comma = memchr::memrchr(b',', cursor.rest()).map(|comma| comma + 1);
    cursor.advance(after_comma.unwrap_or(cursor.peek_name().len()));
    cursor.offset()
}
