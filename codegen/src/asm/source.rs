//! Where assembly text comes from. A file is read a window at a time, so that a large one takes little memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::limits::MAX_BYTES;

/// The text in a file. It is UTF-8 unless a byte-order mark says otherwise.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = decode(encoding, &bytes[mark..]);
    // Where lines end in CR alone, a comment would otherwise swallow the rest of the file.
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// The decoder first asks the processor for its features, which in a virtual machine is 5% of a small job. Sound UTF-8
/// does without.
fn decode<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Cow<'a, str> {
    match str::from_utf8(bytes) {
        Ok(text) if encoding == UTF_8 => text.into(),
        _ => encoding.decode_without_bom_handling(bytes).0,
    }
}

/// An assembly text and its name.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    name: String,
    contents: Contents<'a>,
}

#[derive(Clone, Debug)]
enum Contents<'a> {
    Bytes(Cow<'a, [u8]>),
    File(PathBuf),
}

impl<'a> Source<'a> {
    /// A text in memory. Faults in it are reported under `name`.
    pub fn new(name: impl Into<String>, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { name: name.into(), contents: Contents::Bytes(text.as_ref().into()) }
    }

    /// A file. Its folder is searched for what it includes.
    pub fn open(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        match path.metadata()?.is_file() {
            true => Ok(Self { name, contents: Contents::File(path.into()) }),
            false => Self::read(name, File::open(path)?),
        }
    }

    /// All that a stream has.
    pub fn read(name: impl Into<String>, stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        hold(stream, u64::MAX, &mut bytes)?;
        Ok(Self { name: name.into(), contents: Contents::Bytes(bytes.into()) })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its bytes, from the start.
    pub fn bytes(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.contents {
            Contents::Bytes(bytes) => Box::new(&**bytes),
            Contents::File(path) => Box::new(File::open(path)?),
        })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Contents::File(path) = &self.contents { Some(path) } else { None }
    }
}

/// Appends up to `more` bytes of a stream, and returns how many there were.
fn hold(stream: impl Read, more: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let count = stream.take(more.min((MAX_BYTES + 1).saturating_sub(bytes.len() as u64))).read_to_end(bytes)?;
    match bytes.len() as u64 {
        ..=MAX_BYTES => Ok(count),
        _ => Err(io::Error::other(format!("a text that is read whole can have {} GiB at most", MAX_BYTES >> 30))),
    }
}

/// Holds a part of a stream, and decodes it as [`decode_text`] does.
pub(super) struct Window<'a> {
    stream: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    is_first: bool,
    /// Whether the window reaches the end of the stream.
    pub is_last: bool,
}

impl<'a> Window<'a> {
    pub fn new(stream: Box<dyn Read + 'a>) -> Self {
        Self { stream, bytes: Vec::new(), is_first: true, is_last: false }
    }

    /// Reads about `more` bytes, and hands the whole lines that it has to `take`, with whether they are the last. That
    /// returns how many of their bytes it is done with.
    pub fn slide(&mut self, more: usize, take: impl FnOnce(&str, bool) -> usize) -> io::Result<()> {
        // A statement that outgrows the window is scanned anew each time, so the window doubles.
        let more = more.max(self.bytes.len());
        self.bytes.try_reserve(more + 1)?;
        self.is_last = hold(&mut self.stream, more as u64, &mut self.bytes)? < more;
        let is_unusual = |start: &[u8]| Encoding::for_bom(start).is_some() || !start.contains(&b'\n');
        if std::mem::take(&mut self.is_first) && is_unusual(&self.bytes) {
            hold(&mut self.stream, u64::MAX, &mut self.bytes)?;
            self.stream = Box::new(io::Cursor::new(decode_text(&std::mem::take(&mut self.bytes)).into_owned()));
            return self.slide(more, take);
        }
        let whole_lines = || memchr::memrchr(b'\n', &self.bytes).map_or(0, |newline| newline + 1);
        let end = if self.is_last { self.bytes.len() } else { whole_lines() };
        let text = decode(UTF_8, &self.bytes[..end]);
        let left = text.as_bytes()[take(&text, self.is_last)..].to_vec();
        self.bytes.splice(..end, left);
        Ok(())
    }
}
