//! Reads the YAML that compilers write, several times as fast as a parser of the whole language.
//!
//! That is lists and maps by indentation, with a simple scalar or a list of words on each line.

use std::collections::VecDeque;

use saphyr_parser::{Event, ScalarStyle};

/// Gives the events of a document. It ends early, with collections left open, at anything that is not plain.
pub(super) struct PlainYaml<'a> {
    rest: &'a str,
    events: VecDeque<Event<'a>>,
    /// The column of each open collection, and whether that is a list.
    open: Vec<(usize, bool)>,
    /// Whether the start of the document, a key or a dash has yet to get its value.
    wants_value: bool,
}

impl<'a> Iterator for PlainYaml<'a> {
    type Item = Event<'a>;

    #[inline]
    fn next(&mut self) -> Option<Event<'a>> {
        while self.events.is_empty() {
            self.line()?;
        }
        self.events.pop_front()
    }
}

impl<'a> PlainYaml<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\n');
        Self {
            rest: text.strip_prefix("---\n").unwrap_or(text),
            events: VecDeque::new(),
            open: Vec::new(),
            wants_value: true,
        }
    }

    fn line(&mut self) -> Option<()> {
        let end = memchr::memchr(b'\n', self.rest.as_bytes()).unwrap_or(self.rest.len());
        let line = &self.rest[..end];
        if self.rest.is_empty() || line == "..." {
            let is_whole = !self.wants_value && !self.open.is_empty();
            return is_whole.then(|| self.close(0));
        }
        self.rest = self.rest.get(end + 1..).unwrap_or_default();
        let mut text = after_spaces(line);
        let is_item = text.starts_with("- ");
        while let Some(item) = text.strip_prefix("- ") {
            self.entry(line.len() - text.len(), true)?;
            text = after_spaces(item);
        }
        let key = word(text);
        if let Some(value) = text[key.len()..].strip_prefix(':') {
            (!key.is_empty() && !key.ends_with(' ') && (value.is_empty() || value.starts_with(' '))).then_some(())?;
            self.entry(line.len() - text.len(), false)?;
            self.scalar(key, ScalarStyle::Plain);
            text = after_spaces(value);
        } else if !is_item && !text.is_empty() {
            return None;
        }
        if text.is_empty() { Some(()) } else { self.value(text) }
    }

    /// Starts an item of a list, or a key of a map.
    fn entry(&mut self, column: usize, is_list: bool) -> Option<()> {
        if !std::mem::replace(&mut self.wants_value, true) {
            self.close(column + 1);
            return (self.open.last() == Some(&(column, is_list))).then_some(());
        }
        self.open.last().is_none_or(|outer| outer.0 < column).then_some(())?;
        self.open.push((column, is_list));
        self.events.push_back(if is_list { Event::SequenceStart(0, None) } else { Event::MappingStart(0, None) });
        Some(())
    }

    /// Ends the collections from this column on.
    fn close(&mut self, column: usize) {
        while let Some((_, is_list)) = self.open.pop_if(|open| open.0 >= column) {
            self.events.push_back(if is_list { Event::SequenceEnd } else { Event::MappingEnd });
        }
    }

    fn value(&mut self, text: &'a str) -> Option<()> {
        self.wants_value = false;
        let Some(items) = text.strip_prefix('[') else { return self.whole_scalar(text) };
        self.events.push_back(Event::SequenceStart(0, None));
        let items = items.strip_suffix(']')?;
        if !items.is_empty() {
            items.split(',').try_for_each(|item| self.whole_scalar(after_spaces(item)))?;
        }
        self.events.push_back(Event::SequenceEnd);
        Some(())
    }

    fn whole_scalar(&mut self, text: &'a str) -> Option<()> {
        let is_literal = |&byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\'' | b'"' | b'\\');
        match text.as_bytes() {
            [b'\'', inner @ .., b'\''] | [b'"', inner @ .., b'"'] if inner.iter().all(is_literal) => {
                self.scalar(&text[1..text.len() - 1], ScalarStyle::SingleQuoted);
            }
            _ if is_word(text) => self.scalar(text, ScalarStyle::Plain),
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn scalar(&mut self, text: &'a str, style: ScalarStyle) {
        self.events.push_back(Event::Scalar(text.into(), style, 0, None));
    }
}

#[inline]
fn after_spaces(text: &str) -> &str {
    &text[text.bytes().take_while(|&byte| byte == b' ').count()..]
}

/// Whether `text` can stand without quotes.
#[inline]
pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.ends_with(' ') && word(text).len() == text.len()
}

/// The start of `text` that needs no quotes. It is short enough to be a key, which YAML limits.
#[inline]
fn word(text: &str) -> &str {
    const MAX_LEN: usize = 1000;
    const IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'+' | b'*' | b' ');
            byte += 1;
        }
        table
    };
    match text.as_bytes() {
        [b'-' | b'*', ..] | [b'.', b'.', ..] => "",
        bytes => &text[..bytes.iter().take(MAX_LEN).take_while(|&&byte| IS_PLAIN[usize::from(byte)]).count()],
    }
}

#[cfg(test)]
mod tests {
    use saphyr_parser::Parser;

    use super::*;

    /// The events up to the end of the first node, if that ends.
    fn first_node<'a>(events: impl Iterator<Item = Event<'a>>) -> Option<Vec<String>> {
        let (mut seen, mut depth) = (Vec::new(), 0);
        for event in events.filter(|event| !matches!(event, Event::StreamStart | Event::DocumentStart(_))) {
            depth += i32::from(matches!(event, Event::SequenceStart(..) | Event::MappingStart(..)));
            depth -= i32::from(matches!(event, Event::SequenceEnd | Event::MappingEnd));
            seen.push(match event {
                Event::Scalar(text, style, ..) => format!("{text:?} {}", style == ScalarStyle::Plain),
                other => format!("{other:?}"),
            });
            if depth == 0 {
                return Some(seen);
            }
        }
        None
    }

    #[test]
    fn whatever_it_reads_the_whole_language_reads_alike() {
        let sample =
            "---\na.b:\n  - .c: 1\n    .d:\n      - 'x y*'\n      - - \"z\"\n\n  - e f\ng: [1, h]\ni: []\n...\n";
        let (signs, mut read) = (" \n-:'\",[]#*.a\t", 0);
        let changed = (0..sample.len()).flat_map(|at| {
            let (before, after) = sample.split_at(at);
            let put = move |sign| [format!("{before}{sign}{after}"), format!("{before}{sign}{}", &after[1..])];
            signs.chars().flat_map(put).chain([format!("{before}{}", &after[1..]), before.to_owned()])
        });
        assert!(first_node(PlainYaml::new(sample)).is_some());
        for text in changed {
            let Some(plain) = first_node(PlainYaml::new(&text)) else { continue };
            let whole = Parser::new_from_str(&text).map_while(Result::ok).map(|(event, _)| event);
            assert_eq!(Some(plain), first_node(whole), "{text}");
            read += 1;
        }
        assert!(read > 100);
    }
}
