//! The lines of a macro or a repetition, and the places in them where arguments go.

use std::fmt::Write;

use opsmith_core::Cursor;

use super::arguments::Parameter;
use crate::asm::directives::{self, Class};
use crate::asm::limits::{Expanded, MAX_EXPANDED_LINE};

/// Lines without their comments.
pub(super) struct Body {
    pub file: u32,
    /// Each line ends in a newline.
    text: String,
    /// Where that is, and the line's number in the file.
    lines: Vec<(usize, u32)>,
}

impl Body {
    pub fn new(file: u32) -> Self {
        Self { file, text: String::new(), lines: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, line: &str, number: u32) {
        self.text.push_str(line);
        self.lines.push((self.text.len(), number));
        self.text.push('\n');
    }

    #[inline]
    fn lines(&self) -> impl Iterator<Item = (&str, u32)> {
        self.lines
            .iter()
            .scan(0, |start, &(end, number)| Some((&self.text[std::mem::replace(start, end + 1)..end], number)))
    }

    /// What reading it once counts for, beside the bytes of the lines that are not skipped.
    pub fn size(&self) -> Expanded {
        Expanded { lines: self.lines.len() as u64 + 1, bytes: 0 }
    }

    /// The text, with the empty lines that it has had since the line `opening`.
    pub fn into_text(self, opening: u32) -> String {
        if self.lines.last().is_none_or(|&(_, last)| last.wrapping_sub(opening) as usize == self.lines.len()) {
            return self.text;
        }
        let (mut text, mut last) = (String::new(), opening);
        for (line, number) in self.lines() {
            text.extend((last.saturating_add(1)..number).map(|_| '\n'));
            text.extend([line, "\n"]);
            last = number;
        }
        text
    }
}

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

/// The bytes from `start` to `end` of a line give way to something else.
struct Hole {
    start: usize,
    end: usize,
    filling: Filling,
}

#[derive(Clone, Copy)]
pub(super) struct Counters {
    /// How many macro calls came before. `.rept` leaves `\@` as it is.
    pub calls: Option<u64>,
    /// How many calls of this macro, or rounds of this repetition.
    pub own: u64,
}

/// What is worked out once for a body that is read many times.
pub(super) struct Template {
    holes: Vec<Hole>,
    /// For each line: where its holes end, and whether it counts in a branch that is skipped.
    lines: Vec<(usize, bool)>,
    /// A line may end the expansion early.
    pub may_exit: bool,
}

pub(super) struct Line<'a> {
    text: &'a str,
    holes: &'a [Hole],
    pub number: u32,
    pub may_be_conditional: bool,
}

impl Template {
    /// With `is_alternate`, a parameter needs no backslash, and `&` ends its name.
    pub fn new(body: &Body, parameters: &[Parameter], is_alternate: bool) -> Self {
        let mut template = Self { holes: Vec::new(), lines: Vec::with_capacity(body.lines.len()), may_exit: false };
        for (line, _) in body.lines() {
            let first = template.holes.len();
            find_holes(line, parameters, is_alternate, &mut template.holes);
            let cursor = Cursor::new(line);
            let name = cursor.peek_name();
            let class = directives::find(name).map(|(class, _)| class);
            let is_open = template.holes.get(first).is_some_and(|hole| hole.start <= cursor.offset() + name.len());
            template.lines.push((template.holes.len(), is_open || class == Some(Class::Conditional)));
            template.may_exit |= class == Some(Class::Exit);
        }
        template
    }

    #[inline]
    pub fn lines<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = Line<'a>> {
        body.lines().zip(&self.lines).scan(0, |start, ((text, number), &(end, may_be_conditional))| {
            Some(Line { text, holes: &self.holes[std::mem::replace(start, end)..end], number, may_be_conditional })
        })
    }
}

fn find_holes(line: &str, parameters: &[Parameter], is_alternate: bool, holes: &mut Vec<Hole>) {
    let (bytes, mut at) = (line.as_bytes(), 0);
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
    while at < bytes.len() {
        let skipped = if is_alternate { Some(0) } else { memchr::memchr(b'\\', &bytes[at..]) };
        let Some(start) = skipped.map(|skipped| at + skipped) else { break };
        let (filling, len) = match bytes[start..] {
            [b'\\', b'@', ..] => (Some(Filling::Calls), 2),
            [b'\\', b'+', ..] => (Some(Filling::OwnCount), 2),
            [b'\\', b'(', b')', ..] => (Some(Filling::Nothing), 3),
            _ => {
                let from = start + usize::from(bytes[start] == b'\\');
                let end = from + bytes[from..].iter().take_while(in_name).count();
                let index = parameters.iter().position(|parameter| parameter.name.as_bytes() == &bytes[from..end]);
                let joins = is_alternate && index.is_some() && bytes.get(end) == Some(&b'&');
                (index.map(Filling::Argument), (end - start + usize::from(joins)).max(1))
            }
        };
        at = start + len;
        holes.extend(filling.map(|filling| Hole { start, end: at, filling }));
    }
}

impl<'a> Line<'a> {
    /// The line with its holes filled, unless that is too long.
    #[inline]
    pub fn filled<'v>(
        &self,
        argument: impl Fn(usize) -> &'v str,
        counters: Counters,
        buffer: &'a mut String,
    ) -> Option<&'a str> {
        if self.holes.is_empty() {
            return Some(self.text);
        }
        buffer.clear();
        let mut done = 0;
        for hole in self.holes {
            buffer.push_str(&self.text[done..hole.start]);
            done = hole.end;
            match (hole.filling, counters.calls) {
                (Filling::Argument(index), _) => buffer.push_str(argument(index)),
                (Filling::Calls, Some(calls)) => _ = write!(buffer, "{calls}"),
                (Filling::Calls, None) => done = hole.start,
                (Filling::OwnCount, _) => _ = write!(buffer, "{}", counters.own),
                (Filling::Nothing, _) => {}
            }
            if buffer.len() > MAX_EXPANDED_LINE {
                return None;
            }
        }
        buffer.push_str(&self.text[done..]);
        Some(buffer.trim_ascii_end())
    }
}
