//! The debugging sections that an assembler makes itself: the line table and the call frames.

mod frames;
mod lines;

use gimli::write::{self, EndianVec, RelocateWriter, RelocationTarget};
use gimli::{Encoding, Format, LittleEndian};
use opsmith_core::{Operator, Term};

pub(super) use self::frames::Frame;
use self::frames::Frames;
use self::lines::Lines;
use super::fixups::{Fixup, Slot};
use super::late::Node;
use super::symbols::Location;
use super::{Origin, Program};
use crate::object::{Section, SectionFlags, SectionId, SectionKind};

#[derive(Default)]
pub(super) struct Dwarf {
    lines: Lines,
    frames: Frames,
}

fn encoding(version: u16) -> Encoding {
    Encoding { format: Format::Dwarf32, version, address_size: 8 }
}

/// An address for gimli, whose symbols are the object's sections here.
fn address(location: Location) -> write::Address {
    write::Address::Symbol { symbol: location.section.0 as usize, addend: location.offset as i64 }
}

/// What gimli writes for one section.
struct Written {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Default for Written {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Written {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl Program {
    pub(super) fn write_dwarf(&mut self) {
        let Dwarf { lines, frames } = std::mem::take(&mut self.dwarf);
        if let Some(origin) = lines.origin {
            lines.write(self, origin).unwrap_or_else(|why| self.report(origin, why));
        }
        if let Some(origin) = frames.origin {
            frames.write(self, origin).unwrap_or_else(|why| self.report(origin, why));
        }
    }

    /// Appends to the section `name`. An offset that gimli wrote counts from `offsets`, or else from this part's start.
    fn append_dwarf(
        &mut self,
        name: &'static str,
        written: Written,
        offsets: Option<Location>,
        origin: Origin,
    ) -> Result<(), String> {
        let empty = Section::new(name, SectionKind::PROGBITS, SectionFlags::empty());
        let start = self.sections.append(Section { bytes: written.bytes.into_vec().into(), ..empty })?;
        for relocation in written.relocations {
            let base = self.expressions.add(Node::Here(match relocation.target {
                RelocationTarget::Symbol(section) => Location { section: SectionId(section as u32), offset: 0 },
                RelocationTarget::Section(_) => offsets.unwrap_or(start),
            }));
            let term = self.expressions.add(Node::Operation(Operator::Add, base, Term::Number(relocation.addend)));
            let location = Location { offset: start.offset + relocation.offset as u64, ..start };
            self.fixups.push(Fixup { location, slot: Slot::Data(relocation.size), term, origin });
        }
        Ok(())
    }
}
