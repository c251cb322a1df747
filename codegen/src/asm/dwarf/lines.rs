//! `.file` and `.loc`, and the line table that they make.

use std::collections::BTreeMap;

use gimli::LineEncoding;
use gimli::write::{DebugLine, DebugLineStr, FileId, FileInfo, LineProgram, LineString, LineStringTable, StringTable};
use opsmith_core::{Cursor, ParseError};

use super::{Dwarf, Written, address, encoding};
use crate::CompactSort;
use crate::asm::symbols::Location;
use crate::asm::tokens::read_string;
use crate::asm::{Origin, Program};
use crate::object::{Section, SectionFlags, SectionKind};

/// The highest number of a file. Gaps below it take room in the table.
const MAX_FILE: u64 = 1 << 16;

#[derive(Clone, Default, PartialEq)]
struct File {
    folder: String,
    name: String,
    md5: Option<[u8; 16]>,
    source: Option<String>,
}

#[derive(Clone, Copy)]
struct Row {
    location: Location,
    file: u32,
    line: u32,
    column: u32,
    isa: u32,
    discriminator: u32,
    is_statement: bool,
    basic_block: bool,
    prologue_end: bool,
    epilogue_begin: bool,
}

#[derive(Default)]
pub(super) struct Lines {
    /// The first numbered `.file`.
    pub origin: Option<Origin>,
    files: BTreeMap<u32, File>,
    rows: Vec<Row>,
}

impl Dwarf {
    /// A `.loc` before padding is meant for the instruction after it.
    pub(in crate::asm) fn skip_padding(&mut self, before: Location, after: Location) {
        self.lines
            .rows
            .last_mut()
            .filter(|row| row.location == before)
            .into_iter()
            .for_each(|row| row.location = after);
    }
}

/// Reads a string that DWARF can hold.
fn read_text(cursor: &mut Cursor<'_>) -> Result<String, ParseError> {
    let (start, text) = (*cursor, read_string(cursor)?);
    if text.contains('\0') { Err(start.error("this string cannot have a zero in it")) } else { Ok(text) }
}

impl Program {
    /// `.file "NAME"`, or `.file NUMBER "FOLDER" "NAME" md5 SUM source "TEXT"`.
    pub(in crate::asm) fn name_file(&mut self, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        if cursor.peek() == b'"' {
            return read_text(cursor).map(|name| self.file_names.push(name));
        }
        let (start, number) = (*cursor, self.unsigned(cursor, "a file's number", MAX_FILE)? as u32);
        let mut file = File { name: read_text(cursor)?, ..File::default() };
        if cursor.peek() == b'"' {
            file.folder = std::mem::replace(&mut file.name, read_text(cursor)?);
        }
        while !cursor.at_end() {
            if cursor.one_of("`md5` or `source`", &["md5", "source"])? == 1 {
                file.source = Some(read_text(cursor)?);
                continue;
            }
            let sum = cursor.peek_word().strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
            file.md5 = Some(sum.ok_or_else(|| cursor.expected("128 bits in hexadecimal"))?.to_be_bytes());
            cursor.word();
        }
        let origin = self.origin(start.offset());
        let lines = &mut self.dwarf.lines;
        lines.origin.get_or_insert(origin);
        match *lines.files.entry(number).or_insert_with(|| file.clone()) == file {
            true => Ok(()),
            false => Err(start.error(format_args!("the number {number} already stands for another file"))),
        }
    }

    /// `.loc FILE LINE COLUMN`, and flags.
    pub(in crate::asm) fn locate(&mut self, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        let number = |cursor: &mut Cursor<'_>, what| cursor.integer_in(what, 0, u32::MAX.into()).map(|n| n as u32);
        let optional =
            |cursor: &mut Cursor<'_>, what| if cursor.peek().is_ascii_digit() { number(cursor, what) } else { Ok(0) };
        let (start, location, lines) = (*cursor, self.here(), &mut self.dwarf.lines);
        let mut row = Row {
            location,
            file: number(cursor, "a file's number")?,
            line: optional(cursor, "a line")?,
            column: optional(cursor, "a column")?,
            isa: 0,
            discriminator: 0,
            is_statement: lines.rows.last().is_none_or(|last| last.is_statement),
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
        };
        if !lines.files.contains_key(&row.file) {
            return Err(start.error(format_args!("no `.file` has the number {}", row.file)));
        }
        while !cursor.at_end() {
            let flag = *cursor;
            match cursor.word() {
                "is_stmt" => row.is_statement = cursor.integer_in("`is_stmt`", 0, 1)? == 1,
                "isa" => row.isa = number(cursor, "`isa`")?,
                "discriminator" => row.discriminator = number(cursor, "a discriminator")?,
                "basic_block" => row.basic_block = true,
                "prologue_end" => row.prologue_end = true,
                "epilogue_begin" => row.epilogue_begin = true,
                _ => return Err(flag.expected("a flag such as `is_stmt` or `prologue_end`")),
            }
        }
        lines.rows.push(row);
        Ok(())
    }
}

/// A line table's header in the making.
struct Table {
    program: LineProgram,
    strings: LineStringTable,
    /// By the source's numbers, which the other debugging sections use too.
    files: Vec<Option<FileId>>,
}

impl Table {
    fn new(files: &BTreeMap<u32, File>, instruction_size: u8) -> Self {
        // Only version 5 has a file 0, sums and sources.
        let is_new = files.iter().any(|(&number, file)| number == 0 || file.md5.is_some() || file.source.is_some());
        let (encoding, mut strings) = (encoding(if is_new { 5 } else { 4 }), LineStringTable::default());
        let mut string = |text: &str| LineString::new(text.as_bytes(), encoding, &mut strings);
        let root = files.values().next().cloned().unwrap_or_default();
        let root_folder = if is_new { root.folder.as_str() } else { "" };
        let steps = LineEncoding { minimum_instruction_length: instruction_size, ..LineEncoding::default() };
        let mut program = LineProgram::new(encoding, steps, string(root_folder), None, string(&root.name), None);
        program.file_has_md5 = files.values().all(|file| file.md5.is_some());
        program.file_has_source = files.values().any(|file| file.source.is_some());
        let mut ids = Vec::new();
        for number in 0..=files.keys().last().copied().unwrap_or(0) {
            let unused = File { name: format!("<unused {number}>"), ..File::default() };
            let file = files.get(&number).unwrap_or(if number == 0 { &root } else { &unused });
            let (mut folder, name) = match file.name.rsplit_once('/') {
                Some((folder, name)) if number > 0 && file.folder.is_empty() && !folder.is_empty() => {
                    (folder.into(), name)
                }
                _ => (file.folder.clone(), file.name.as_str()),
            };
            let name = string(if name.is_empty() && !is_new { "<unnamed>" } else { name });
            let info = FileInfo {
                md5: file.md5.unwrap_or_default(),
                source: file.source.as_deref().map(&mut string),
                ..FileInfo::default()
            };
            // gimli gives equal files one number, so a repeated one gets another spelling of its folder. The bits of its
            // number choose that, so that few tries are needed.
            ids.push((number > 0 || is_new).then(|| {
                let mut bits = number;
                loop {
                    let known = program.files().size_hint().0;
                    let place = if folder.is_empty() {
                        program.default_directory()
                    } else {
                        program.add_directory(string(&folder))
                    };
                    let id = program.add_file(name.clone(), place, Some(info.clone()));
                    if number == 0 || program.files().size_hint().0 > known {
                        break id;
                    }
                    folder += if folder.is_empty() { "." } else { ["/.", "//."][bits as usize & 1] };
                    bits >>= 1;
                }
            }));
        }
        Self { program, strings, files: ids }
    }
}

impl Lines {
    pub fn write(mut self, program: &mut Program, origin: Origin) -> Result<(), String> {
        let mut table = Table::new(&self.files, program.conventions.nop.len() as u8);
        self.rows.order_by_key(|row| row.location.section);
        for rows in self.rows.chunk_by(|a, b| a.location.section == b.location.section) {
            let start = rows[0].location;
            table.program.begin_sequence(Some(address(start)));
            for row in rows {
                let next = table.program.row();
                next.address_offset = row.location.offset - start.offset;
                next.file = table.files[row.file as usize].unwrap_or(next.file);
                (next.line, next.column) = (row.line.into(), row.column.into());
                (next.isa, next.discriminator) = (row.isa.into(), row.discriminator.into());
                (next.is_statement, next.basic_block) = (row.is_statement, row.basic_block);
                (next.prologue_end, next.epilogue_begin) = (row.prologue_end, row.epilogue_begin);
                table.program.generate_row();
            }
            table.program.end_sequence(program.sections.object[start.section].size() - start.offset);
        }
        let (mut lines, mut strings) = (DebugLine(Written::default()), DebugLineStr(Written::default()));
        let encoding = table.program.encoding();
        let written = table.program.write(&mut lines, encoding, &mut table.strings, &mut StringTable::default());
        written.and_then(|_| table.strings.write(&mut strings)).map_err(|error| error.to_string())?;
        let empty = Section::new(".debug_line_str", SectionKind::PROGBITS, SectionFlags::MERGE | SectionFlags::STRINGS);
        let strings = Section { entry_size: 1, bytes: strings.0.bytes.into_vec().into(), ..empty };
        let offsets = (strings.size() > 0).then(|| program.sections.append(strings)).transpose()?;
        program.append_dwarf(".debug_line", lines.0, offsets, origin)
    }
}
