//! Reads the lines of a macro or a repetition again, with arguments put in.

use std::ops::Range;

use opsmith_core::Cursor;

use super::arguments::{Arguments, Parameter};
use super::body::Body;
use super::template::{Counters, Template};
use super::{Collection, Macro, Outcome, Purpose};
use crate::asm::fault::{Detour, Site};
use crate::asm::limits::{Expanded, MAX_EXPANDED_LINE, MAX_MACRO_DEPTH};
use crate::asm::reader::{Flow, Reader};

/// A body, and what goes into its holes.
#[derive(Clone, Copy)]
struct Expansion<'a> {
    body: &'a Body,
    template: &'a Template,
    /// The first parameter stands for the argument at `first`.
    arguments: &'a Arguments,
    first: usize,
    counters: Counters,
}

/// What reading some lines once counts for, beside the bytes of those that are not skipped.
fn size(lines: &Range<usize>) -> Expanded {
    Expanded { lines: lines.len() as u64 + 1, bytes: 0 }
}

impl Reader<'_> {
    /// Expands a macro whose name is at `at` and whose arguments `cursor` stands on.
    pub(in crate::asm) fn call(&mut self, called: &Macro, at: usize, mut cursor: Cursor<'_>) -> Outcome {
        let mut arguments = self.macros.spare_arguments.pop().unwrap_or_default();
        let read = arguments.read(&mut cursor, called, self.macros.is_alternate.then_some(&mut self.program));
        self.expanded.bytes += arguments.size() as u64;
        if read.is_ok() {
            self.call_with(called, at, &arguments);
        }
        self.macros.spare_arguments.push(arguments);
        read
    }

    pub(super) fn call_with(&mut self, called: &Macro, at: usize, arguments: &Arguments) {
        let (body, is_alternate) = (&called.body, self.macros.is_alternate);
        let template = called.templates[usize::from(is_alternate)]
            .get_or_init(|| Template::new(body, &called.parameters, is_alternate));
        let counters = Counters { calls: Some(self.macros.calls), own: called.calls.get() };
        self.macros.calls += 1;
        called.calls.set(counters.own + 1);
        self.nested(Detour::Macro(called.name.clone()), self.program.trail.site(at), |reader| {
            reader.expand(&Expansion { body, template, arguments, first: 0, counters }, 0..body.len());
        });
    }

    /// Reads a body `count` times, or once for each argument in a list.
    pub(super) fn repeat(&mut self, body: &Body, start: Site, count: u64, list: Option<(Parameter, Arguments)>) {
        let (parameter, arguments) = list.unzip();
        let template = &Template::new(body, parameter.as_slice(), self.macros.is_alternate);
        let arguments = &arguments.unwrap_or_default();
        self.rounds(start, count, 0..body.len(), |reader, round| {
            let counters = Counters { calls: parameter.as_ref().map(|_| reader.macros.calls), own: round };
            Expansion { body, template, arguments, first: round as usize, counters }
        });
    }

    fn rounds<'a>(&mut self, start: Site, count: u64, lines: Range<usize>, each: impl Fn(&Self, u64) -> Expansion<'a>) {
        self.nested(Detour::Repetition, start, |reader| {
            for round in 0..count {
                let (before, changes, expansion) =
                    (reader.expanded, reader.program.symbols.changes, each(reader, round));
                reader.expand(&expansion, lines.clone());
                if reader.flow != Flow::Continue {
                    break;
                }
                if round == 0 && !expansion.template.may_exit {
                    // Where nothing changes, the other rounds cost as much as the first. Too many are refused at once.
                    let may_be_list = count <= expansion.arguments.len() as u64;
                    let is_steady = !may_be_list && changes == reader.program.symbols.changes;
                    let each = if is_steady { reader.expanded.since(before) } else { size(&lines) };
                    if !reader.allows(reader.expanded.plus(each, count - 1)) {
                        break;
                    }
                }
            }
        });
    }

    /// Runs `work` one level deeper.
    #[inline]
    fn nested(&mut self, detour: Detour, from: Site, work: impl FnOnce(&mut Self)) {
        if self.macros.depth == MAX_MACRO_DEPTH {
            let message = format!("macros and repetitions nest more than {MAX_MACRO_DEPTH} deep");
            return self.abort(from.column as usize - 1, message);
        }
        let conditions = self.conditions.depth();
        self.macros.depth += 1;
        self.detour(detour, from, work);
        self.macros.depth -= 1;
        if self.flow == Flow::Exit {
            self.conditions.close_down_to(conditions);
            self.flow = Flow::Continue;
        }
    }

    fn expand(&mut self, expansion: &Expansion<'_>, mut lines: Range<usize>) {
        let &Expansion { body, template, arguments, first, counters } = expansion;
        if !self.spend(size(&lines)) {
            return;
        }
        let mut buffer = self.macros.spare_lines.pop().unwrap_or_default();
        while let Some(index) = lines.next().filter(|_| self.flow == Flow::Continue) {
            let (line, was_collecting) = (&template.lines[index], self.collection.is_some());
            if !line.may_be_conditional && self.conditions.is_skipping() {
                continue;
            }
            (self.program.trail.file, self.program.trail.line) = (body.file, line.number);
            let Some(text) = template.fill(body, line, |index| arguments.get(first + index), counters, &mut buffer)
            else {
                return self.abort(0, format!("this line grows to more than {MAX_EXPANDED_LINE} bytes"));
            };
            self.expanded.bytes += text.len() as u64;
            self.expanded_line(text);
            match (line.end.filter(|&end| end < lines.end && !was_collecting), &self.collection) {
                (Some(end), None) if line.may_be_conditional && self.conditions.is_skipping() => lines.start = end,
                // Its lines have nothing left to fill in, so they need not be collected.
                (Some(end), &Some(Collection { purpose: Purpose::Repeat(count), start, .. }))
                    if !arguments.has_backslash() =>
                {
                    (self.collection, lines.start) = (None, end + 1);
                    self.rounds(start, count, index + 1..end, |_, _| *expansion);
                }
                _ => {}
            }
        }
        self.macros.spare_lines.push(buffer);
        self.expect_no_collection();
    }
}
