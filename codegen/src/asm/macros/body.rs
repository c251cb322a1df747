//! The lines of a macro, a repetition or a dialect's block.

use std::ops::Range;

/// The directives that start a body which nests, and those that end it.
#[derive(Clone, Copy)]
pub(super) enum Brackets {
    Macro,
    Repetition,
    Block(&'static str),
}

impl Brackets {
    /// How a line that starts with `name` changes the nesting.
    #[inline]
    pub fn step(self, name: &str) -> i32 {
        let among = |names: &[&str]| i32::from(names.iter().any(|other| name.eq_ignore_ascii_case(other)));
        match self {
            Self::Macro => among(&[".macro"]) - among(&[".endm", ".endmacro"]),
            Self::Repetition => among(&[".rept", ".rep", ".irp", ".irpc"]) - among(&[".endr"]),
            Self::Block(end) => -among(&[end]),
        }
    }

    pub fn end(self) -> &'static str {
        match self {
            Self::Macro => ".endm",
            Self::Repetition => ".endr",
            Self::Block(end) => end,
        }
    }
}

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
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Each line's part of the text, and its number.
    pub fn lines(&self) -> impl Iterator<Item = (Range<usize>, u32)> {
        self.lines.iter().scan(0, |start, &(end, number)| Some((std::mem::replace(start, end + 1)..end, number)))
    }

    /// The text, with the empty lines that it has had since the line `opening`.
    pub fn into_text(self, opening: u32) -> String {
        if self.lines.last().is_none_or(|&(_, last)| last.wrapping_sub(opening) as usize == self.lines.len()) {
            return self.text;
        }
        let (mut text, mut last) = (String::new(), opening);
        for (line, number) in self.lines() {
            text.extend((last.saturating_add(1)..number).map(|_| '\n'));
            text.extend([&self.text[line], "\n"]);
            last = number;
        }
        text
    }
}
