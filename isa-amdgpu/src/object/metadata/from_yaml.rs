//! Reads the YAML of `.amdgpu_metadata`, and holds it against the schema on the way.

use std::cmp::Ordering;

use opsmith_core::{Diagnostic, Place, suggestion};
use rmpv::Value;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::MAX_DEPTH;
use super::schema::{DOCUMENT, Key, Shape};

pub(super) fn read(text: &str) -> Result<Value, Diagnostic> {
    let mut reader = Reader { parser: Parser::new_from_str(text) };
    loop {
        match reader.next()? {
            (Event::StreamStart | Event::DocumentStart(_), _) => {}
            first => return reader.node(first, Slot { key: "the metadata", shape: DOCUMENT, depth: 0 }),
        }
    }
}

type Located<'a> = (Event<'a>, Marker);

/// Where a node stands.
#[derive(Clone, Copy)]
struct Slot {
    key: &'static str,
    shape: Shape,
    depth: usize,
}

impl Slot {
    fn inner(self, key: &'static str, shape: Shape) -> Self {
        Self { key, shape, depth: self.depth + 1 }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
}

fn fault(at: Marker, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Place { line: at.line() as u32, column: at.col() as u32 + 1 }, message)
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Located<'a>, Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start)),
            Some(Err(error)) => Err(fault(*error.marker(), format!("the metadata is not YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, Marker::new(0, 1, 0))),
        }
    }

    fn node(&mut self, (event, at): Located<'a>, slot: Slot) -> Result<Value, Diagnostic> {
        if slot.depth > MAX_DEPTH {
            return Err(fault(at, format!("the metadata nests more than {MAX_DEPTH} deep")));
        }
        let value = match event {
            Event::Scalar(text, ScalarStyle::Plain, _, None) if text.is_empty() => match slot.shape {
                Shape::Map(_) => Value::Map(Vec::new()),
                _ => Value::Array(Vec::new()),
            },
            Event::Scalar(text, _, _, tag) => {
                let tag = tag.as_ref().filter(|tag| !tag.is_yaml_core_schema()).map(|tag| tag.suffix.as_str());
                scalar(&text, tag, slot.shape).map_err(|message| fault(at, message))?
            }
            Event::SequenceStart(..) => self.sequence(slot)?,
            Event::MappingStart(..) => self.mapping(slot)?,
            Event::Alias(_) => return Err(fault(at, "the metadata cannot use an alias; write the value out")),
            _ => return Err(fault(at, "the metadata is empty")),
        };
        check(&value, slot).map_err(|message| fault(at, message))?;
        Ok(value)
    }

    fn sequence(&mut self, slot: Slot) -> Result<Value, Diagnostic> {
        let shape = match slot.shape {
            Shape::List(item) => *item,
            Shape::Integers(_) => Shape::Integer,
            _ => Shape::Any,
        };
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::Array(items)),
                item => items.push(self.node(item, slot.inner(slot.key, shape))?),
            }
        }
    }

    fn mapping(&mut self, slot: Slot) -> Result<Value, Diagnostic> {
        let known: &[Key] = if let Shape::Map(keys) = slot.shape { keys } else { &[] };
        let mut entries = Vec::new();
        loop {
            let (text, at) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(text, ..), at) => (text, at),
                (_, at) => return Err(fault(at, "a key in the metadata must be a word or a number")),
            };
            let (key, inner) = match known.iter().find(|known| known.name == text) {
                Some(known) => (known.name.into(), slot.inner(known.name, known.shape)),
                None => (guess(&text).unwrap_or_else(|| text.into()), slot.inner("", Shape::Any)),
            };
            let first = self.next()?;
            entries.push((key, self.node(first, inner)?, at));
        }
        entries.sort_by(|a, b| key_order(&a.0, &b.0));
        if let Some([_, (key, _, at)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(fault(*at, format!("the key {key} is given twice")));
        }
        Ok(Value::Map(entries.into_iter().map(|(key, value, _)| (key, value)).collect()))
    }
}

/// Keys are sorted by their type, and then by value.
pub(super) fn key_order(a: &Value, b: &Value) -> Ordering {
    let rank = |key: &Value| match key {
        Value::Integer(number) => (0, number.as_u64().map_or(number.as_i64().unwrap_or(0).into(), i128::from)),
        Value::Boolean(on) => (1, i128::from(*on)),
        Value::String(_) => (3, 0),
        _ => (2, 0),
    };
    rank(a).cmp(&rank(b)).then_with(|| a.as_str().cmp(&b.as_str()))
}

/// Quotes do not make a scalar a string: only the tag `!str` does.
fn scalar(text: &str, tag: Option<&str>, shape: Shape) -> Result<Value, String> {
    let typed = match tag {
        Some("str") if !matches!(shape, Shape::Integer | Shape::Boolean) => Some(text.into()),
        None | Some("str") => guess(text).or_else(|| Some(text.into())),
        Some("int") => integer(text),
        Some("bool") => text.parse().ok().map(Value::Boolean),
        Some("float") => float(text),
        Some("nil") => Some(Value::Nil),
        Some(tag) => return Err(format!("unknown tag `!{}`", tag.escape_debug())),
    };
    typed.ok_or_else(|| format!("{text:?} is no `!{}`", tag.unwrap_or_default()))
}

/// What a scalar without a tag stands for, unless it is a string.
pub(super) fn guess(text: &str) -> Option<Value> {
    integer(text).or_else(|| text.parse().ok().map(Value::Boolean)).or_else(|| float(text))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', b'o', ..] => (8, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    let size = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') { 0i64.checked_sub_unsigned(size).map(Value::from) } else { Some(size.into()) }
}

/// Whatever is in the range of an `f32` is stored as one. As in C, no digits at all make a zero.
fn float(text: &str) -> Option<Value> {
    let value: f64 = if text.is_empty() { 0.0 } else { text.trim_start().parse().ok()? };
    Some(if (value as f32).is_normal() { Value::F32(value as f32) } else { Value::F64(value) })
}

fn check(value: &Value, Slot { key, shape, .. }: Slot) -> Result<(), String> {
    let wanted = match (shape, value) {
        (Shape::Any, _)
        | (Shape::Integer, Value::Integer(_))
        | (Shape::Boolean, Value::Boolean(_))
        | (Shape::Text, Value::String(_))
        | (Shape::List(_), Value::Array(_)) => return Ok(()),
        (Shape::Integers(count), Value::Array(items)) if items.len() == count => return Ok(()),
        (Shape::Map(keys), Value::Map(_)) => {
            let missing = keys.iter().find(|known| known.is_required && value[known.name].is_nil());
            return missing.map_or(Ok(()), |missing| Err(format!("`{}` is missing from {}", missing.name, owner(key))));
        }
        (Shape::OneOf(words), _) => match value.as_str() {
            Some(word) if words.contains(&word) => return Ok(()),
            word => {
                let hint = suggestion(word.unwrap_or_default(), words.iter().copied());
                return Err(format!("{value} is no `{key}`{hint}"));
            }
        },
        (Shape::Integer, _) => "an integer".into(),
        (Shape::Boolean, _) => "`true` or `false`".into(),
        (Shape::Text, _) => "a string; `!str` before a value makes it one".into(),
        (Shape::Integers(count), _) => format!("a list of {count} integers"),
        (Shape::List(_), _) => "a list".into(),
        (Shape::Map(_), _) => return Err(format!("{} must be a map", owner(key))),
    };
    Err(format!("`{key}` needs {wanted}"))
}

/// Every map but the outermost is an entry of a list.
fn owner(key: &str) -> String {
    if key.contains(' ') { key.into() } else { format!("this entry of `{key}`") }
}
