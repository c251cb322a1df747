//! Turns the YAML of `.amdgpu_metadata` into MessagePack, and holds it against the schema on the way.
//!
//! A library's metadata can be as long as its code, so no tree is built.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use opsmith_codegen::CompactSort;
use opsmith_core::{Diagnostic, Place, suggestion};
use rmpv::Value;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::MAX_DEPTH;
use super::plain_yaml::PlainYaml;
use super::schema::{DOCUMENT, Key, Shape};

/// The parser of the whole language takes a fifth of the time to assemble a library's source. So it reads only what is
/// not plain, and what has a fault, whose place it knows.
pub(super) fn pack(text: &str) -> Result<Vec<u8>, Diagnostic> {
    let (mut plain, start) = (PlainYaml::new(text), Marker::new(0, 1, 0));
    pack_events(|| plain.next().map(|event| (event, start)).ok_or_else(|| fault(start, ""))).or_else(|_| {
        let mut parser = Parser::new_from_str(text);
        pack_events(|| match parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start)),
            Some(Err(error)) => Err(fault(*error.marker(), format!("the metadata is not YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, start)),
        })
    })
}

fn pack_events<'a>(events: impl FnMut() -> Result<Located<'a>, Diagnostic>) -> Result<Vec<u8>, Diagnostic> {
    let mut reader = Reader { events, packed: Vec::new(), entries: Vec::new() };
    loop {
        match reader.next()? {
            (Event::StreamStart | Event::DocumentStart(_), _) => {}
            first => {
                reader.node(first, Slot { key: "the metadata", shape: DOCUMENT, depth: 0 })?;
                return Ok(reader.packed);
            }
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

/// What a node turned out to be.
#[derive(Clone, Copy)]
enum Found<'t> {
    Integer,
    Boolean,
    Text(&'t str),
    OtherScalar,
    /// With so many items.
    List(usize),
    /// With these of the schema's keys, a bit for each.
    Map(u64),
}

/// A key and its value.
struct Entry<'a> {
    rank: Rank,
    key: Cow<'a, str>,
    at: Marker,
    packed: Range<usize>,
}

struct Reader<'a, F> {
    events: F,
    packed: Vec<u8>,
    /// Those of the maps that are open.
    entries: Vec<Entry<'a>>,
}

const INFALLIBLE: &str = "a vector takes any bytes";

fn fault(at: Marker, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Place { line: at.line() as u32, column: at.col() as u32 + 1 }, message)
}

impl<'a, F: FnMut() -> Result<Located<'a>, Diagnostic>> Reader<'a, F> {
    #[inline]
    fn next(&mut self) -> Result<Located<'a>, Diagnostic> {
        (self.events)()
    }

    fn node(&mut self, (event, at): Located<'a>, slot: Slot) -> Result<(), Diagnostic> {
        if slot.depth > MAX_DEPTH {
            return Err(fault(at, format!("the metadata nests more than {MAX_DEPTH} deep")));
        }
        let start = self.packed.len();
        let found = match &event {
            Event::Scalar(text, ScalarStyle::Plain, _, None) if text.is_empty() => {
                let found = if let Shape::Map(_) = slot.shape { Found::Map(0) } else { Found::List(0) };
                self.close(start, found, 0)
            }
            Event::Scalar(text, _, _, tag) => {
                let tag = tag.as_ref().filter(|tag| !tag.is_yaml_core_schema()).map(|tag| tag.suffix.as_str());
                self.write(text, scalar(text, tag, slot.shape).map_err(|message| fault(at, message))?.as_ref())
            }
            Event::SequenceStart(..) => self.sequence(slot)?,
            Event::MappingStart(..) => self.mapping(slot)?,
            Event::Alias(_) => return Err(fault(at, "the metadata cannot use an alias; write the value out")),
            _ => return Err(fault(at, "the metadata is empty")),
        };
        check(found, slot).map_err(|message| fault(at, message))
    }

    /// Writes a scalar, which is a string unless it has another value.
    fn write<'t>(&mut self, text: &'t str, value: Option<&Value>) -> Found<'t> {
        let Some(value) = value else {
            rmp::encode::write_str(&mut self.packed, text).expect(INFALLIBLE);
            return Found::Text(text);
        };
        rmpv::encode::write_value(&mut self.packed, value).expect(INFALLIBLE);
        match value {
            Value::Integer(_) => Found::Integer,
            Value::Boolean(_) => Found::Boolean,
            _ => Found::OtherScalar,
        }
    }

    /// Puts the length of a list or a map before its contents, which are written from `start` on.
    fn close(&mut self, start: usize, found: Found<'static>, len: usize) -> Found<'static> {
        let end = self.packed.len();
        let write = if let Found::Map(_) = found { rmp::encode::write_map_len } else { rmp::encode::write_array_len };
        write(&mut self.packed, len as u32).expect(INFALLIBLE);
        let head = self.packed.len() - end;
        self.packed[start..].rotate_right(head);
        found
    }

    fn sequence(&mut self, slot: Slot) -> Result<Found<'static>, Diagnostic> {
        let shape = match slot.shape {
            Shape::List(item) => *item,
            Shape::Integers(_) => Shape::Integer,
            _ => Shape::Any,
        };
        let (start, mut len) = (self.packed.len(), 0);
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(self.close(start, Found::List(len), len)),
                item => self.node(item, slot.inner(slot.key, shape))?,
            }
            len += 1;
        }
    }

    fn mapping(&mut self, slot: Slot) -> Result<Found<'static>, Diagnostic> {
        let known: &[Key] = if let Shape::Map(keys) = slot.shape { keys } else { &[] };
        let (start, first, mut seen) = (self.packed.len(), self.entries.len(), 0);
        loop {
            let (key, at) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(text, ..), at) => (text, at),
                (_, at) => return Err(fault(at, "a key in the metadata must be a word or a number")),
            };
            let (key, value, inner) = match known.iter().position(|known| known.name == key) {
                Some(index) => {
                    seen |= 1 << index;
                    (known[index].name.into(), None, slot.inner(known[index].name, known[index].shape))
                }
                None => match guess(&key) {
                    Some(value) => (value.to_string().into(), Some(value), slot.inner("", Shape::Any)),
                    None => (key, None, slot.inner("", Shape::Any)),
                },
            };
            let from = self.packed.len();
            self.write(&key, value.as_ref());
            self.next().and_then(|first| self.node(first, inner))?;
            self.entries.push(Entry {
                rank: value.as_ref().map_or(TEXT, rank),
                key,
                at,
                packed: from..self.packed.len(),
            });
        }
        self.sort(start, first)?;
        let len = self.entries.drain(first..).len();
        Ok(self.close(start, Found::Map(seen), len))
    }

    /// Puts the entries from `first` on in order, which are written from `start` on.
    fn sort(&mut self, start: usize, first: usize) -> Result<(), Diagnostic> {
        let entries = &mut self.entries[first..];
        let order = |a: &Entry<'_>, b: &Entry<'_>| (a.rank, &a.key).cmp(&(b.rank, &b.key));
        if entries.is_sorted_by(|a, b| order(a, b).is_lt()) {
            return Ok(());
        }
        entries.order_by(order);
        if let Some([_, twice]) = entries.array_windows().find(|[a, b]| order(a, b).is_eq()) {
            return Err(fault(twice.at, format!("the key {:?} is given twice", twice.key)));
        }
        let end = self.packed.len();
        entries.iter().for_each(|entry| self.packed.extend_from_within(entry.packed.clone()));
        self.packed.drain(start..end);
        Ok(())
    }
}

/// Keys are sorted by their type, and then by value.
type Rank = (u8, i128);
const TEXT: Rank = (3, 0);

fn rank(key: &Value) -> Rank {
    match key {
        Value::Integer(number) => (0, number.as_u64().map_or(number.as_i64().unwrap_or(0).into(), i128::from)),
        Value::Boolean(on) => (1, i128::from(*on)),
        Value::String(_) => TEXT,
        _ => (2, 0),
    }
}

pub(super) fn key_order(a: &Value, b: &Value) -> Ordering {
    rank(a).cmp(&rank(b)).then_with(|| a.as_str().cmp(&b.as_str()))
}

/// What a scalar stands for, unless it is a string. Quotes do not make it one: only the tag `!str` does.
fn scalar(text: &str, tag: Option<&str>, shape: Shape) -> Result<Option<Value>, String> {
    let typed = match tag {
        Some("str") if !matches!(shape, Shape::Integer | Shape::Boolean) => return Ok(None),
        None | Some("str") => return Ok(guess(text)),
        Some("int") => integer(text),
        Some("bool") => text.parse().ok().map(Value::Boolean),
        Some("float") => float(text),
        Some("nil") => Some(Value::Nil),
        Some(tag) => return Err(format!("unknown tag `!{}`", tag.escape_debug())),
    };
    typed.map(Some).ok_or_else(|| format!("{text:?} is no `!{}`", tag.unwrap_or_default()))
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

fn check(found: Found<'_>, Slot { key, shape, .. }: Slot) -> Result<(), String> {
    let wanted = match (shape, found) {
        (Shape::Any, _)
        | (Shape::Integer, Found::Integer)
        | (Shape::Boolean, Found::Boolean)
        | (Shape::Text, Found::Text(_))
        | (Shape::List(_), Found::List(_)) => return Ok(()),
        (Shape::Integers(count), Found::List(len)) if len == count => return Ok(()),
        (Shape::Map(keys), Found::Map(seen)) => {
            let missing = keys.iter().zip(0..).find(|(known, index)| known.is_required && seen >> index & 1 == 0);
            return missing
                .map_or(Ok(()), |(missing, _)| Err(format!("`{}` is missing from {}", missing.name, owner(key))));
        }
        (Shape::OneOf(words), Found::Text(word)) if words.contains(&word) => return Ok(()),
        (Shape::OneOf(words), Found::Text(word)) => {
            return Err(format!("{word:?} is no `{key}`{}", suggestion(word, words.iter().copied())));
        }
        (Shape::OneOf(words), _) => format!("a word such as `{}`", words[0]),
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
