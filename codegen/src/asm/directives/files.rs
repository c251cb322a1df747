//! `.include` and `.incbin`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use opsmith_core::{Cursor, ParseError};

use super::Outcome;
use crate::asm::Source;
use crate::asm::reader::Reader;
use crate::asm::tokens::{expect_end, read_string};

/// Reads a file's name. It is looked for as it stands, in the include folders, and beside the file that names it.
fn read_path(reader: &Reader<'_>, cursor: &mut Cursor<'_>) -> Result<PathBuf, ParseError> {
    let (start, name) = (*cursor, read_string(cursor)?);
    let Some(folders) = &reader.options.include_folders else {
        return Err(start.error("this assembler is not allowed to read files"));
    };
    let folders = folders.iter().chain(reader.folders.last().into_iter().flatten()).map(PathBuf::as_path);
    let found = [Path::new("")].into_iter().chain(folders).map(|folder| folder.join(&name)).find(|path| path.is_file());
    found.ok_or_else(|| start.error(format_args!("there is no file `{name:.200}`; `-I` adds a folder to look in")))
}

fn unreadable(start: Cursor<'_>, path: &Path) -> impl FnOnce(io::Error) -> ParseError {
    move |error| start.error(format_args!("`{}` cannot be read: {error}", path.display()))
}

pub(super) fn include(reader: &mut Reader<'_>, at: usize, cursor: &mut Cursor<'_>) -> Outcome {
    let (start, path) = (*cursor, read_path(reader, cursor)?);
    expect_end(cursor)?;
    Source::open(&path).and_then(|source| reader.include(&source, at)).map_err(unreadable(start, &path))
}

/// `.incbin "FILE", SKIP, COUNT`
pub(super) fn include_bytes(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>) -> Outcome {
    let (start, path) = (*cursor, read_path(reader, cursor)?);
    let program = &mut reader.program;
    let len = path.metadata().map_err(unreadable(start, &path))?.len();
    let skip = if cursor.eat(",") && cursor.peek() != b',' { program.unsigned(cursor, "the offset", len)? } else { 0 };
    let count = if cursor.eat(",") { program.unsigned(cursor, "the count", i64::MAX as u64)? } else { len };
    let (count, mut bytes) = (count.min(len - skip), Vec::new());
    program.sections.allow(count).map_err(|why| start.error(why))?;
    let read = File::open(&path).and_then(|mut file| {
        file.seek(SeekFrom::Start(skip))?;
        file.take(count).read_to_end(&mut bytes)
    });
    read.map_err(unreadable(start, &path))?;
    program.emit(&bytes, start.offset())
}
