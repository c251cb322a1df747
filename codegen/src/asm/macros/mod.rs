//! Macros and repetitions: collecting their lines, which `expand` reads again.

mod arguments;
mod body;
mod expand;
mod formula;
mod shortcuts;
mod template;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use opsmith_core::{Cursor, ParseError};
use rustc_hash::FxHashMap;

use self::arguments::{Arguments, Parameter};
use self::body::{Body, Brackets};
use self::shortcuts::Shortcuts;
use self::template::Template;
use super::fault::Site;
use super::reader::{Flow, Reader};
use super::tokens::{expect_end, read_name, read_rest};

pub(super) struct Macro {
    name: Rc<str>,
    parameters: Vec<Parameter>,
    body: Body,
    /// Without and with `.altmacro`. Many macros are never called.
    templates: [OnceCell<Template>; 2],
    calls: Cell<u64>,
}

#[derive(Default)]
pub(super) struct Macros {
    by_name: FxHashMap<Rc<str>, Rc<Macro>>,
    /// Grows whenever a line may come to mean something else.
    pub changes: u64,
    calls: u64,
    /// Whether `.altmacro` holds.
    is_alternate: bool,
    depth: usize,
    /// Buffers of expansions that have ended.
    spare_arguments: Vec<Arguments>,
    spare_lines: Vec<String>,
    shortcuts: Shortcuts,
}

impl Macros {
    #[inline]
    pub fn find(&self, name: &str) -> Option<Rc<Macro>> {
        self.by_name.get(name).cloned()
    }

    pub fn set_alternate(&mut self, is_alternate: bool) -> Outcome {
        self.changes += u64::from(std::mem::replace(&mut self.is_alternate, is_alternate) != is_alternate);
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }
}

/// What becomes of the lines that are being collected.
enum Purpose {
    Define(Rc<str>, Vec<Parameter>),
    Repeat(u64),
    /// They are read once for each argument, which the parameter stands for.
    Iterate(Parameter, Arguments),
    /// They go to the dialect.
    Block,
    /// The directive that they belong to has a fault.
    Discard,
}

pub(super) struct Collection {
    purpose: Purpose,
    brackets: Brackets,
    depth: i32,
    start: Site,
    body: Body,
}

type Outcome = Result<(), ParseError>;

impl Reader<'_> {
    /// Collects the lines that follow. They are skipped even if their directive has a fault.
    fn begin(&mut self, brackets: Brackets, at: usize, purpose: Result<Purpose, ParseError>) -> Outcome {
        let (purpose, outcome) =
            purpose.map_or_else(|error| (Purpose::Discard, Err(error)), |purpose| (purpose, Ok(())));
        let start = self.program.trail.site(at);
        self.collection = Some(Collection { purpose, brackets, depth: 1, start, body: Body::new(start.file) });
        outcome
    }

    pub(super) fn begin_macro(&mut self, at: usize, cursor: &mut Cursor<'_>) -> Outcome {
        let start = *cursor;
        let purpose = read_name(cursor).and_then(|name| {
            if self.macros.by_name.contains_key(name) {
                return Err(start.error(format_args!("the macro `{name:.64}` is already defined")));
            }
            Ok(Purpose::Define(name.into(), arguments::read_parameters(cursor)?))
        });
        self.begin(Brackets::Macro, at, purpose)
    }

    pub(super) fn begin_rept(&mut self, at: usize, cursor: &mut Cursor<'_>) -> Outcome {
        let start = *cursor;
        let count = self.program.integer(cursor);
        let count = count.and_then(|count| count.try_into().map_err(|_| start.error("this count is negative")));
        self.begin(Brackets::Repetition, at, count.map(Purpose::Repeat))
    }

    /// Starts `.irp`, or with `by_character` `.irpc`.
    pub(super) fn begin_irp(&mut self, at: usize, cursor: &mut Cursor<'_>, by_character: bool) -> Outcome {
        let purpose = read_name(cursor).and_then(|name| {
            cursor.eat(",");
            let values = match by_character {
                true => Arguments::characters(read_rest(cursor)),
                false => Arguments::read_all(cursor, self.macros.is_alternate.then_some(&mut self.program))?,
            };
            Ok(Purpose::Iterate(Parameter::named(name), values))
        });
        self.begin(Brackets::Repetition, at, purpose)
    }

    pub(super) fn begin_block(&mut self, end: &'static str, at: usize) {
        _ = self.begin(Brackets::Block(end), at, Ok(Purpose::Block));
    }

    /// Takes a line while a body is being collected.
    pub(super) fn collect(&mut self, text: &str) -> Outcome {
        let mut cursor = Cursor::new(text);
        let Some(collection) = &mut self.collection else { return Ok(()) };
        if let [b'.', b'e' | b'i' | b'm' | b'r' | b'E' | b'I' | b'M' | b'R', ..] = cursor.rest() {
            collection.depth += collection.brackets.step(cursor.peek_name());
        }
        let Some(Collection { purpose, start, body, .. }) = self.collection.take_if(|open| open.depth == 0) else {
            let Site { line, column, .. } = self.program.trail.site(cursor.offset());
            let indent = cursor.offset() + 1 - column as usize;
            self.collection.iter_mut().for_each(|open| open.body.push(&text[indent..], line));
            return Ok(());
        };
        match purpose {
            Purpose::Define(name, parameters) => {
                let (templates, calls) = Default::default();
                self.macros.changes += 1;
                self.macros.by_name.insert(name.clone(), Rc::new(Macro { name, parameters, body, templates, calls }));
            }
            Purpose::Repeat(count) => self.repeat(&body, start, count, None),
            Purpose::Iterate(parameter, values) => {
                self.repeat(&body, start, values.len() as u64, Some((parameter, values)));
            }
            Purpose::Block => {
                let (lines, opening) = (body.into_text(start.line), self.program.trail.origin(start));
                self.transcript.iter_mut().for_each(|transcript| transcript.block(&lines, cursor.remainder()));
                self.dialect.block(&lines, opening, &mut self.program);
            }
            Purpose::Discard => {}
        }
        cursor.advance(cursor.peek_name().len());
        expect_end(&cursor)
    }

    /// A body must end in the file or the body that it starts in.
    #[inline]
    pub(super) fn expect_no_collection(&mut self) {
        if let Some(Collection { brackets, start, .. }) = self.collection.take().filter(|_| self.flow != Flow::Abort) {
            let origin = self.program.trail.origin(start);
            self.program.report(origin, format_args!("this has no `{}`", brackets.end()));
        }
    }

    pub(super) fn purge(&mut self, cursor: &mut Cursor<'_>) -> Outcome {
        let (start, name) = (*cursor, read_name(cursor)?);
        let purged = self.macros.by_name.remove(name);
        self.macros.changes += 1;
        purged.map(drop).ok_or_else(|| start.error(format_args!("there is no macro `{name:.64}`")))
    }

    pub(super) fn exit_macro(&mut self, at: usize) -> Outcome {
        if self.macros.depth == 0 {
            return Err(ParseError::new(at, "this is not inside a macro"));
        }
        self.flow = Flow::Exit;
        Ok(())
    }
}
