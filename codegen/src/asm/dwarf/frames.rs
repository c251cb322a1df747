//! The `.cfi_` directives, and the call frames that they describe.

use gimli::Register;
use gimli::write::{
    CallFrameInstruction as Rule, CommonInformationEntry, DebugFrame, FrameDescriptionEntry, FrameTable,
};
use opsmith_core::{Cursor, ParseError};

use super::{Written, address, encoding};
use crate::asm::symbols::Location;
use crate::asm::tokens::read_rest;
use crate::asm::{Origin, Program};

/// What a directive says.
#[derive(Clone, Copy)]
pub(in crate::asm) enum Frame {
    Sections,
    Start,
    End,
    Base,
    BaseRegister,
    BaseOffset,
    Saved,
    Moved,
    Restored,
    Undefined,
    Unchanged,
    Remember,
    Recall,
}

struct Procedure {
    start: Location,
    origin: Origin,
    rules: Vec<(u32, Rule)>,
}

#[derive(Default)]
pub(super) struct Frames {
    /// The first `.cfi_startproc`.
    pub origin: Option<Origin>,
    open: Option<Procedure>,
    closed: Vec<FrameDescriptionEntry>,
}

impl Program {
    /// Carries out the directive at `at`.
    pub(in crate::asm) fn frame(&mut self, at: usize, cursor: &mut Cursor<'_>, frame: Frame) -> Result<(), ParseError> {
        let rule = match frame {
            // Nothing unwinds at run time, so the frames always go to `.debug_frame`.
            Frame::Sections => return cursor.expect(read_rest(&mut { *cursor })),
            Frame::Start => {
                cursor.eat_word("simple");
                let procedure = Procedure { start: self.here(), origin: self.origin(at), rules: Vec::new() };
                self.dwarf.frames.origin.get_or_insert(procedure.origin);
                let unclosed = self.dwarf.frames.open.replace(procedure);
                return unclosed
                    .map_or(Ok(()), |_| Err(ParseError::new(at, "the last `.cfi_startproc` is still open")));
            }
            Frame::End => None,
            Frame::Base => Some(Rule::Cfa(self.register(cursor)?, self.offset(cursor)?)),
            Frame::BaseRegister => Some(Rule::CfaRegister(self.register(cursor)?)),
            Frame::BaseOffset => Some(Rule::CfaOffset(self.offset(cursor)?)),
            Frame::Saved => Some(Rule::Offset(self.register(cursor)?, self.offset(cursor)?)),
            Frame::Moved => Some(Rule::Register(self.register(cursor)?, self.register(cursor)?)),
            Frame::Restored => Some(Rule::Restore(self.register(cursor)?)),
            Frame::Undefined => Some(Rule::Undefined(self.register(cursor)?)),
            Frame::Remember => Some(Rule::RememberState),
            Frame::Recall => Some(Rule::RestoreState),
            Frame::Unchanged => Some(Rule::SameValue(self.register(cursor)?)),
        };
        let (here, frames) = (self.here(), &mut self.dwarf.frames);
        let Some(mut open) = frames.open.take_if(|open| open.start.section == here.section) else {
            return Err(ParseError::new(at, "there is no `.cfi_startproc` for this in the current section"));
        };
        let offset = u32::try_from(here.offset - open.start.offset).unwrap_or(u32::MAX);
        if let Some(rule) = rule {
            open.rules.push((offset, rule));
            frames.open = Some(open);
        } else {
            let mut entry = FrameDescriptionEntry::new(address(open.start), offset);
            open.rules.into_iter().for_each(|(offset, rule)| entry.add_instruction(offset, rule));
            frames.closed.push(entry);
        }
        Ok(())
    }

    fn register(&mut self, cursor: &mut Cursor<'_>) -> Result<Register, ParseError> {
        let number = self.unsigned(cursor, "a register's DWARF number", u16::MAX.into())?;
        cursor.eat(",");
        Ok(Register(number as u16))
    }

    fn offset(&mut self, cursor: &mut Cursor<'_>) -> Result<i32, ParseError> {
        let start = *cursor;
        self.integer(cursor)?.try_into().map_err(|_| start.error("this does not fit in 32 bits"))
    }
}

impl Frames {
    pub fn write(self, program: &mut Program, origin: Origin) -> Result<(), String> {
        if let Some(open) = self.open {
            program.report(open.origin, "this has no `.cfi_endproc`");
        }
        let (word, return_address) = (program.conventions.nop.len(), Register(program.conventions.return_address));
        let (mut table, mut written) = (FrameTable::default(), DebugFrame(Written::default()));
        let common = table.add_cie(CommonInformationEntry::new(encoding(4), word as u8, word as i8, return_address));
        self.closed.into_iter().for_each(|entry| table.add_fde(common, entry));
        table.write_debug_frame(&mut written).map_err(|error| error.to_string())?;
        program.append_dwarf(".debug_frame", written.0, None, origin)
    }
}
