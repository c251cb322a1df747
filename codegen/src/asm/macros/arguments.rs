//! A macro's parameters, and the arguments of a call.

use std::ops::Range;

use opsmith_core::{Cursor, ParseError, suggestion};

use super::Macro;
use crate::asm::Program;
use crate::asm::statements::quoted_len;
use crate::asm::tokens::{read_name, read_rest};

/// More than any call could be read for.
const MAX_PARAMETERS: usize = 1000;

#[derive(Default)]
pub(super) struct Parameter {
    pub name: String,
    default: String,
    is_required: bool,
    /// It takes the rest of the line.
    is_variadic: bool,
}

impl Parameter {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Reads `a, b=1 c:req d:vararg`.
pub(super) fn read_parameters(cursor: &mut Cursor<'_>) -> Result<Vec<Parameter>, ParseError> {
    let mut parameters: Vec<Parameter> = Vec::new();
    cursor.eat(",");
    while !cursor.at_end() {
        let start = *cursor;
        let mut parameter = Parameter::named(read_name(cursor)?);
        if parameters.last().is_some_and(|last| last.is_variadic) {
            return Err(start.error("no parameter can follow one with `:vararg`"));
        }
        if parameters.iter().any(|other| other.name == parameter.name) {
            return Err(start.error(format_args!("there is already a parameter `{:.64}`", parameter.name)));
        }
        if parameters.len() == MAX_PARAMETERS {
            return Err(start.error(format_args!("a macro can have {MAX_PARAMETERS} parameters at most")));
        }
        if cursor.eat(":") {
            parameter.is_variadic = cursor.one_of("`req` or `vararg`", &["req", "vararg"])? == 1;
            parameter.is_required = !parameter.is_variadic;
        }
        if cursor.eat("=") {
            read_plain(cursor, &mut parameter.default)?;
        }
        parameters.push(parameter);
        cursor.eat(",");
    }
    Ok(parameters)
}

#[derive(Default)]
pub(super) struct Arguments {
    text: String,
    spans: Vec<Range<usize>>,
}

impl Arguments {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.text[self.spans[index].clone()]
    }

    /// The work to read them, as bytes. With defaults, that can be far more than the line has.
    pub fn size(&self) -> usize {
        self.text.len() + self.spans.len()
    }

    pub fn has_backslash(&self) -> bool {
        self.text.contains('\\')
    }

    /// Each character of a text, which may stand in quotes.
    pub fn characters(text: &str) -> Self {
        let text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
        Self { text: text.into(), spans: text.char_indices().map(|(at, c)| at..at + c.len_utf8()).collect() }
    }

    /// Reads any number of arguments. With `alternate`, `.altmacro` holds.
    pub fn read_all(cursor: &mut Cursor<'_>, mut alternate: Option<&mut Program>) -> Result<Self, ParseError> {
        let mut all = Self::default();
        while !cursor.at_end() {
            let span = all.read_one(cursor, alternate.as_deref_mut())?;
            all.spans.push(span);
            cursor.eat(",");
        }
        Ok(all)
    }

    /// Reads an argument for each parameter of a macro.
    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        called: &Macro,
        mut alternate: Option<&mut Program>,
    ) -> Result<(), ParseError> {
        let (name, parameters) = (&called.name, &called.parameters);
        self.text.clear();
        self.spans.clear();
        self.spans.resize(parameters.len(), 0..0);
        let (has_keywords, mut position) = (cursor.rest().contains(&b'='), Some(0));
        while !cursor.at_end() {
            let keyword = if has_keywords { read_keyword(cursor, called)? } else { None };
            let index = keyword.or(position).ok_or_else(|| cursor.error("after an argument by name, all need one"))?;
            position = keyword.is_none().then_some(index + 1);
            let Some(parameter) = parameters.get(index) else {
                return Err(cursor.error(format_args!("too many arguments: `{name:.64}` takes {}", parameters.len())));
            };
            self.spans[index] = match parameter.is_variadic {
                true => self.keep(read_rest(cursor)),
                false => self.read_one(cursor, alternate.as_deref_mut())?,
            };
            cursor.eat(",");
        }
        for (index, parameter) in parameters.iter().enumerate() {
            if !self.spans[index].is_empty() {
                continue;
            }
            if parameter.is_required {
                return Err(cursor.error(format_args!("`{name:.64}` needs an argument for `{:.64}`", parameter.name)));
            }
            self.spans[index] = self.keep(&parameter.default);
        }
        Ok(())
    }

    fn keep(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn read_one(
        &mut self,
        cursor: &mut Cursor<'_>,
        alternate: Option<&mut Program>,
    ) -> Result<Range<usize>, ParseError> {
        let start = self.text.len();
        match (cursor.peek(), alternate) {
            (b'%', Some(program)) => {
                cursor.advance(1);
                self.text.push_str(itoa::Buffer::new().format(program.integer(cursor)?));
            }
            (b'<', Some(_)) if read_bracketed(cursor, &mut self.text) => {}
            _ => read_plain(cursor, &mut self.text)?,
        }
        Ok(start..self.text.len())
    }
}

/// Reads `name=` if that is next, and returns the parameter's place.
fn read_keyword(cursor: &mut Cursor<'_>, called: &Macro) -> Result<Option<usize>, ParseError> {
    let (keyword, mut after) = (cursor.peek_name(), *cursor);
    after.advance(keyword.len());
    if keyword.is_empty() || after.rest().starts_with(b"==") || !after.eat("=") {
        return Ok(None);
    }
    let names = || called.parameters.iter().map(|parameter| parameter.name.as_str());
    let Some(index) = names().position(|name| name == keyword) else {
        let hint = suggestion(keyword, names());
        return Err(cursor.error(format_args!("`{:.64}` has no parameter `{keyword:.64}`{hint}", called.name)));
    };
    *cursor = after;
    Ok(Some(index))
}

/// Reads `<text>`, in which `!` escapes the next character. Returns whether it is closed.
fn read_bracketed(cursor: &mut Cursor<'_>, out: &mut String) -> bool {
    let (start, mut characters) = (out.len(), cursor.remainder()[1..].chars());
    while let Some(character) = characters.next() {
        match character {
            '>' => {
                cursor.advance(cursor.rest().len() - characters.as_str().len());
                return true;
            }
            '!' => out.extend(characters.next()),
            _ => out.push(character),
        }
    }
    out.truncate(start);
    false
}

/// Reads an argument up to a comma or a blank. Neither counts in parentheses or quotes, nor a blank beside an operator.
fn read_plain(cursor: &mut Cursor<'_>, out: &mut String) -> Result<(), ParseError> {
    let is_operator = |byte: &u8| b"+-~/*=|^&!<>".contains(byte);
    let (text, bytes) = (cursor.remainder(), cursor.rest());
    let (mut at, mut copied, mut depth) = (0, 0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        let mut next = at + 1;
        match byte {
            b',' if depth == 0 => break,
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b' ' | b'\t' if depth == 0 => {
                next += bytes[next..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                if !bytes[..at].last().into_iter().chain(bytes.get(next)).any(is_operator) {
                    break;
                }
                out.push_str(&text[copied..at]);
                copied = next;
            }
            b'"' => {
                let unclosed = || ParseError::new(cursor.offset() + at, "this quote is not closed");
                next = at + quoted_len(&bytes[at..]).ok_or_else(unclosed)?;
                out.extend([&text[copied..at], &text[at + 1..next - 1]]);
                copied = next;
            }
            b'\'' if bytes.get(at + 2) == Some(&b'\'') => next = at + 3,
            _ => {}
        }
        at = next;
    }
    if depth > 0 {
        return Err(cursor.error("a parenthesis in this argument is not closed"));
    }
    out.push_str(&text[copied..at]);
    cursor.advance(at);
    Ok(())
}
