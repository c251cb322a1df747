//! Where assembly text comes from. A file is read a window at a time, so that a large one takes little memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::limits::MAX_BYTES;

/// The text in a file. It is UTF-8 unless a byte-order mark says otherwise.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // Where lines end in CR alone, a comment would otherwise swallow the rest of the file.
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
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
        if stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            return Err(io::Error::other(format!("a stream can have {} GiB at most", MAX_BYTES >> 30)));
        }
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

/// Decodes a stream as [`decode_text`] does, and holds a part of it.
pub(super) struct Window<'a> {
    stream: Box<dyn Read + 'a>,
    decoder: encoding_rs::Decoder,
    /// Whether lines end in CR alone. The first line's end decides.
    bare_returns: Option<bool>,
    text: String,
    /// Whether the window reaches the end of the stream.
    pub is_last: bool,
}

impl<'a> Window<'a> {
    pub fn new(stream: Box<dyn Read + 'a>) -> Self {
        let decoder = encoding_rs::UTF_8.new_decoder();
        Self { stream, decoder, bare_returns: None, text: String::new(), is_last: false }
    }

    /// Drops the first `done` bytes, and reads about `more`.
    pub fn slide(&mut self, done: usize, more: usize) -> io::Result<()> {
        self.text.drain(..done);
        // A statement that outgrows the window is scanned anew each time, so the window doubles.
        let (kept, wanted) = (self.text.len(), self.text.len() + more.max(self.text.len()));
        let mut piece = [0; 1 << 14];
        while self.text.len() < wanted && !self.is_last {
            let len = match self.stream.read(&mut piece) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read?,
            };
            self.is_last = len == 0;
            self.decode(&piece[..len]);
        }
        let has = |byte| memchr::memchr(byte, self.text.as_bytes());
        self.bare_returns = self.bare_returns.or_else(|| match has(b'\n') {
            Some(_) => Some(false),
            None => has(b'\r').filter(|first| self.is_last || first + 1 < self.text.len()).map(|_| true),
        });
        if self.bare_returns == Some(true) {
            let start = kept.saturating_sub(1);
            let start = self.text.floor_char_boundary(start);
            let mended = self.text[start..].replace('\r', "\n");
            self.text.replace_range(start.., &mended);
        }
        Ok(())
    }

    fn decode(&mut self, mut bytes: &[u8]) {
        // The decoder touches every page of spare capacity, which for a growing window would be quadratic.
        let mut decoded = String::new();
        loop {
            decoded.clear();
            decoded.reserve(bytes.len() + 16);
            let (result, read, _) = self.decoder.decode_to_string(bytes, &mut decoded, self.is_last);
            self.text.push_str(&decoded);
            bytes = &bytes[read..];
            if result == encoding_rs::CoderResult::InputEmpty {
                break;
            }
        }
    }

    /// The whole lines in the window.
    pub fn lines(&self) -> &str {
        let end = || memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |newline| newline + 1);
        if self.is_last { &self.text } else { &self.text[..end()] }
    }
}
