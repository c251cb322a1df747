//! Whole files: the assembler's language, objects, linking, listings, bundles, and source that assembles again.

mod containers;
mod expansion;
mod faults;
mod language;
mod linking;
mod objects;
mod patching;

use std::io::Cursor;

use opsmith::amdgpu::object::{ObjectFile, link};
use opsmith::amdgpu::{self, Disassembly, DisassemblyOptions};
use opsmith::object::Section;

use crate::target;

/// Two kernels for gfx1100, with a table and metadata.
fn kernels() -> String {
    let helpers = include_str!("../../sources/helpers.inc");
    include_str!("../../sources/kernels.s").replace(".include \"helpers.inc\"", helpers)
}

/// In the sources of these tests, ` | ` stands for a line's end.
fn assembled(cpu: &str, source: &str) -> Result<ObjectFile<'static>, String> {
    amdgpu::assemble(&target(cpu), &source.replace(" | ", "\n")).map_err(|faults| faults.to_string())
}

#[track_caller]
fn object(source: &str) -> ObjectFile<'static> {
    assembled("gfx1100", source).unwrap_or_else(|faults| panic!("{source}\n{faults}"))
}

#[track_caller]
fn linked(source: &str) -> Vec<u8> {
    link(&[("source", &object(source))]).unwrap()
}

#[track_caller]
fn section<'a>(file: &'a ObjectFile<'a>, name: &str) -> &'a Section<'a> {
    file.object.sections.iter().find(|section| section.name == name).unwrap()
}

#[track_caller]
fn words(source: &str) -> Vec<u32> {
    section(&object(source), ".text").bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The output, or else the error. Nothing may be written before an error.
fn disassembled(file: &[u8], options: DisassemblyOptions) -> Result<String, String> {
    let mut text = Vec::new();
    let disassembly = Disassembly::new("file", Cursor::new(file), &options).map_err(Into::into);
    let written = disassembly.and_then(|mut disassembly| disassembly.write(&mut text));
    assert!(written.is_ok() || text.is_empty());
    written.map(|()| String::from_utf8(text).unwrap()).map_err(|error| error.to_string())
}
