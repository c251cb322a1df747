//! What is worked out once for a body that is read many times: where arguments go, and which lines belong together.

use std::ops::Range;

use opsmith_core::Cursor;

use super::arguments::Parameter;
use super::body::{Body, Brackets};
use crate::asm::directives::{self, Class};
use crate::asm::limits::MAX_EXPANDED_LINE;

#[derive(Clone, Copy)]
enum Filling {
    Argument(usize),
    /// `\@`
    Calls,
    /// `\+`
    OwnCount,
    /// `\()`, which only ends a name.
    Nothing,
}

/// Some bytes of the body, which give way to something else.
struct Hole {
    text: Range<usize>,
    filling: Filling,
}

#[derive(Clone, Copy)]
pub(super) struct Counters {
    /// How many macro calls came before. `.rept` leaves `\@` as it is.
    pub calls: Option<u64>,
    /// How many calls of this macro, or rounds of this repetition.
    pub own: u64,
}

pub(super) struct Line {
    text: Range<usize>,
    holes: Range<usize>,
    pub number: u32,
    /// It counts even in a branch that is skipped.
    pub may_be_conditional: bool,
    /// The line that ends the branch or the repetition which this one starts, if no argument can change that.
    pub end: Option<usize>,
}

pub(super) struct Template {
    holes: Vec<Hole>,
    pub lines: Vec<Line>,
    /// A line may end the expansion early.
    pub may_exit: bool,
}

impl Template {
    /// With `is_alternate`, a parameter needs no backslash, and `&` ends its name.
    pub fn new(body: &Body, parameters: &[Parameter], is_alternate: bool) -> Self {
        let holes = find_holes(body.text(), parameters, is_alternate && !parameters.is_empty());
        let (mut lines, mut may_exit) = (Vec::<Line>::with_capacity(body.len()), false);
        // The lines that start the branches and the repetitions which are open.
        let (mut branches, mut repetitions) = (Vec::new(), Vec::new());
        for (index, (text, number)) in body.lines().enumerate() {
            let first = lines.last().map_or(0, |last| last.holes.end);
            let own = first..first + holes[first..].iter().take_while(|hole| hole.text.start < text.end).count();
            let mut line = Line { text, holes: own, number, may_be_conditional: false, end: None };
            match directive(body.text(), &line, &holes[line.holes.clone()]) {
                None => (line.may_be_conditional, branches, repetitions) = (true, Vec::new(), Vec::new()),
                Some("") => {}
                Some(name) => {
                    let class = directives::find(name).map(|(class, _)| class);
                    line.may_be_conditional = class.is_some_and(Class::is_conditional);
                    may_exit |= class == Some(Class::Exit);
                    let (open, ends, starts) = match (class, Brackets::Repetition.step(name)) {
                        (Some(Class::If), _) => (&mut branches, false, true),
                        (Some(Class::Else), _) => (&mut branches, true, true),
                        (Some(Class::EndIf), _) => (&mut branches, true, false),
                        (_, step) => (&mut repetitions, step < 0, step > 0),
                    };
                    // What follows an `.endr` is a fault, which only collecting the lines reports.
                    let is_sound = line.may_be_conditional || body.text()[line.text.clone()].ends_with(name);
                    if let Some(start) = open.pop_if(|_| ends) {
                        let start: &mut Line = &mut lines[start];
                        start.end = is_sound.then_some(index);
                    }
                    open.extend(starts.then_some(index));
                }
            }
            lines.push(line);
        }
        Self { holes, lines, may_exit }
    }

    /// A line of `body` with its holes filled, unless that is too long.
    #[inline]
    pub fn fill<'a, 'v>(
        &self,
        body: &'a Body,
        line: &Line,
        argument: impl Fn(usize) -> &'v str,
        counters: Counters,
        buffer: &'a mut String,
    ) -> Option<&'a str> {
        let (text, mut done) = (body.text(), line.text.start);
        if line.holes.is_empty() {
            return Some(&text[line.text.clone()]);
        }
        buffer.clear();
        for hole in &self.holes[line.holes.clone()] {
            buffer.push_str(&text[done..hole.text.start]);
            done = hole.text.end;
            match (hole.filling, counters.calls) {
                (Filling::Argument(index), _) => buffer.push_str(argument(index)),
                (Filling::Calls, Some(calls)) => buffer.push_str(itoa::Buffer::new().format(calls)),
                (Filling::Calls, None) => done = hole.text.start,
                (Filling::OwnCount, _) => buffer.push_str(itoa::Buffer::new().format(counters.own)),
                (Filling::Nothing, _) => {}
            }
            if buffer.len() > MAX_EXPANDED_LINE {
                return None;
            }
        }
        buffer.push_str(&text[done..line.text.end]);
        Some(buffer.trim_ascii_end())
    }
}

/// The directive that a line starts with, which is empty if it has none. It is `None` if the arguments decide.
fn directive<'a>(text: &'a str, line: &Line, holes: &[Hole]) -> Option<&'a str> {
    let mut cursor = Cursor::new(&text[line.text.clone()]);
    let start = line.text.start + cursor.offset();
    let name = if cursor.peek() == b'.' { cursor.peek_name() } else { "" };
    let Some(hole) = holes.first().filter(|hole| hole.text.start <= start + name.len()) else { return Some(name) };
    cursor.advance(hole.text.end - start);
    let is_assignment = cursor.since(0).ends_with([' ', '\t']) && cursor.eat("=") && cursor.peek() != b'=';
    is_assignment.then_some("")
}

fn find_holes(text: &str, parameters: &[Parameter], takes_bare_names: bool) -> Vec<Hole> {
    let (bytes, mut at, mut holes) = (text.as_bytes(), 0, Vec::new());
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
    let next = |rest: &[u8]| match takes_bare_names {
        true => rest.iter().position(|byte| in_name(byte) || *byte == b'\\'),
        false => memchr::memchr(b'\\', rest),
    };
    while let Some(start) = next(&bytes[at..]).map(|skipped| at + skipped) {
        let (filling, len) = match bytes[start..] {
            [b'\\', b'@', ..] => (Some(Filling::Calls), 2),
            [b'\\', b'+', ..] => (Some(Filling::OwnCount), 2),
            [b'\\', b'(', b')', ..] => (Some(Filling::Nothing), 3),
            _ => {
                let from = start + usize::from(bytes[start] == b'\\');
                let end = from + bytes[from..].iter().take_while(|byte| in_name(byte)).count();
                let index = parameters.iter().position(|parameter| parameter.name.as_bytes() == &bytes[from..end]);
                let joins = takes_bare_names && index.is_some() && bytes.get(end) == Some(&b'&');
                (index.map(Filling::Argument), end - start + usize::from(joins))
            }
        };
        at = start + len;
        holes.extend(filling.map(|filling| Hole { text: start..at, filling }));
    }
    holes
}
