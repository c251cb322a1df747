//! Reading inputs, and writing an output whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use opsmith::Diagnostic;

use crate::failure::Failure;

pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Input {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let mut bytes = Vec::new();
        let (name, read) = if is_standard_stream(path) {
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes))
        } else {
            (path.display().to_string(), File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)))
        };
        read.map_err(|error| Failure::in_file(&name, error))?;
        Ok(Self { name, bytes })
    }
}

/// Turns each file into an output, and writes these in a row. Nothing is written unless all are sound.
pub fn convert<T>(
    paths: &[PathBuf],
    output: Option<PathBuf>,
    each: impl Fn(&[u8]) -> Result<T, Vec<Diagnostic>>,
    bytes: fn(&T) -> &[u8],
) -> Result<(), Failure> {
    let converted = Failure::gather(paths.iter().map(|path| {
        let input = Input::read(path)?;
        each(&input.bytes).map_err(|faults| Failure::in_text(input, faults))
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
