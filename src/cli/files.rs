//! Reading inputs, and writing an output whole or not at all.

use std::fs::{self, File};
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use opsmith::Faults;

use crate::failure::Failure;
use crate::progress::{self, Counted, Measure};

pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn is_plain_file(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_file()
}

/// What messages call an input.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// Shows on a terminal that this input is being worked on.
pub fn announce(path: &Path) {
    progress::begin(path.file_name().unwrap_or_default().display(), Measure::Bytes);
}

/// Whether a stream wants colours, by the convention of <https://no-color.org>.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// The most bytes of a file that is read whole.
pub const MAX_BYTES: u64 = 2 << 30;

impl Input {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Self::read_at_most(path, MAX_BYTES)
    }

    /// A longer file is refused before it is read.
    pub fn read_at_most(path: &Path, limit: u64) -> Result<Self, Failure> {
        let read = match is_standard_stream(path) {
            true => read_whole(io::stdin(), 0, limit),
            false => File::open(path).and_then(|file| read_whole(&file, file.metadata()?.len(), limit)),
        };
        let name = name_of(path);
        Ok(Self { bytes: read.map_err(|error| Failure::in_file(&name, error))?, name })
    }

    /// All of a file that [`open`] has given.
    pub fn from_start(name: &str, mut file: impl Seekable) -> io::Result<Self> {
        let size = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        Ok(Self { name: name.into(), bytes: read_whole(file, size, MAX_BYTES)? })
    }
}

/// A stream may have more than its stated `size`.
pub fn read_whole(stream: impl Read, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.try_reserve_exact(size as usize)?;
        if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let (count, unit) = if limit >> 30 > 0 { (limit >> 30, "GiB") } else { (limit >> 20, "MiB") };
    Err(io::Error::other(format!("this input can have {count} {unit} at most")))
}

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// A file is read in parts, as it may be huge. A pipe can only be read whole.
pub fn open(path: &Path) -> Result<(String, Box<dyn Seekable>), Failure> {
    if is_plain_file(path) {
        let file = File::open(path).map_err(|error| Failure::in_file(path.display(), error))?;
        return Ok((name_of(path), Box::new(Counted(file))));
    }
    Input::read(path).map(|Input { name, bytes }| (name, Box::new(Cursor::new(bytes)) as _))
}

/// Turns each file into an output, and writes these in a row. Nothing is written unless all are sound.
pub fn convert<T>(
    paths: &[PathBuf],
    output: Option<PathBuf>,
    each: impl Fn(&[u8]) -> Result<T, Faults>,
    bytes: fn(&T) -> &[u8],
) -> Result<(), Failure> {
    let converted = Failure::gather(paths.iter().map(|path| {
        let input = Input::read(path)?;
        each(&input.bytes).map_err(|faults| Failure::Text(input, faults))
    }))?;
    write_output(output, |out| converted.iter().try_for_each(|one| out.write_all(bytes(one))))
}

/// Lets `write` fill the file at `path`, or else standard output.
pub fn write_output(
    path: Option<PathBuf>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    match path.filter(|path| !is_standard_stream(path)) {
        Some(path) => replace(&path, write).map_err(|error| Failure::in_file(path.display(), error)),
        None => {
            // A pipe may lead to a pager, or to anything else that writes to the terminal.
            progress::end();
            let mut out = io::stdout().lock();
            match write(&mut out).and_then(|()| out.flush()) {
                // A reader such as `head` has seen all that it wants.
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::in_file("<stdout>", error)),
                _ => Ok(()),
            }
        }
    }
}

/// Writes beside the file and then renames, so that a failure keeps what was there.
fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced, only written to.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path)?);
    }
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    write(file.as_file_mut())?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
