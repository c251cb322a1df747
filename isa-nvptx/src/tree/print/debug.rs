//! Writes `.loc`, `.file` and the sections.

use std::fmt::{self, Write};

use super::{Printer, optional};
use crate::tree::*;

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.file, self.line, self.column)
    }
}

impl Printer<'_> {
    pub(super) fn location(&mut self, location: &Location) -> fmt::Result {
        let word = if location.is_intermediate { ".loc_intermediate" } else { ".loc" };
        write!(self.text, "{word} {}", location.position)?;
        let Some(Inlined { function_name, addend, at }) = location.inlined.as_deref() else { return Ok(()) };
        write!(self.text, ", function_name {function_name}")?;
        optional(&mut self.text, "+", Some(addend).filter(|addend| **addend != 0), "")?;
        write!(self.text, ", inlined_at {at}")
    }

    pub(super) fn file(&mut self, file: &File) -> fmt::Result {
        write!(self.text, ".file {} ", file.index)?;
        self.string(&file.path)?;
        file.details.iter().try_for_each(|number| write!(self.text, ", {number}"))
    }

    pub(super) fn sources(&mut self, sources: &[Source]) -> fmt::Result {
        self.text.str(".nv_intermediate_source_section\n{\n");
        for Source { language, file, text } in sources {
            self.text.str("\t.code_block\n\t{\n\t\t.ir_name: ");
            self.string(language)?;
            writeln!(self.text, "\n\t\t.sourceFileName: {file}\n\t\t.source_begin{text}.source_end\n\t}}")?;
        }
        self.text.write_char('}')
    }

    pub(super) fn metadata(&mut self, metadata: &Metadata) -> fmt::Result {
        self.text.str(".metadata_section\n{\n");
        optional(&mut self.text, "\t.metadata_domain ", metadata.domain, "\n")?;
        for (index, values) in &metadata.nodes {
            write!(self.text, "\t.metadata {index} {{")?;
            for (place, value) in values.iter().enumerate() {
                self.text.str(if place == 0 { " " } else { ", " });
                match value {
                    Metadatum::Text(text) => self.string(text)?,
                    Metadatum::Number(number) => write!(self.text, ".b32 {number}")?,
                    Metadatum::Node(index) => write!(self.text, ".metadata_index {index}")?,
                    Metadatum::Label(name) => {
                        self.text.str(".metadata_label ");
                        self.string(name)?;
                    }
                }
            }
            self.text.str(" }\n");
        }
        self.text.write_char('}')
    }

    pub(super) fn section(&mut self, section: &Section) -> fmt::Result {
        const NUMBERS_IN_LINE: usize = 16;
        writeln!(self.text, ".section {}\n{{", section.name)?;
        for datum in &section.data {
            match datum {
                Datum::Label(name) => writeln!(self.text, "{name}:")?,
                Datum::Address(ty, name, 0) => writeln!(self.text, "\t{ty} {name}")?,
                Datum::Address(ty, name, addend) => writeln!(self.text, "\t{ty} {name}+{addend}")?,
                Datum::Difference(ty, end, start) => writeln!(self.text, "\t{ty} {end}-{start}")?,
                Datum::Numbers(ty, numbers) => {
                    for line in numbers.chunks(NUMBERS_IN_LINE) {
                        write!(self.text, "\t{ty} ")?;
                        self.text.separated(", ", line, |text, number| _ = write!(text, "{number}"));
                        self.text.str("\n");
                    }
                }
            }
        }
        self.text.write_char('}')
    }
}
