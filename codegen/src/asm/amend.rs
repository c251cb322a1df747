//! Changes to single instructions of a source, for a tool that has looked at an earlier assembly of it.

use opsmith_core::{Cursor, ParseError};

use super::reader::Reader;

/// What changes at one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amendment {
    /// Its place in [`Assembly::instructions`](super::Assembly::instructions).
    pub instruction: usize,
    /// Instructions that go before it, after its labels.
    pub before: Vec<String>,
    /// Which of its operands gets the addend. Past the end, that is the last.
    pub operand: usize,
    /// What is added to that operand.
    pub addend: i64,
}

impl Amendment {
    /// One that changes nothing.
    pub fn of(instruction: usize) -> Self {
        Self { instruction, ..Self::default() }
    }

    fn rewritten(&self, text: &str) -> String {
        let (name, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let mut depth = 0;
        let separates = |sign| {
            depth += i32::from(matches!(sign, '(' | '[')) - i32::from(matches!(sign, ')' | ']'));
            sign == ',' && depth == 0
        };
        let mut operands: Vec<_> = operands.split(separates).map(|operand| operand.trim().to_owned()).collect();
        let place = self.operand.min(operands.len() - 1);
        operands[place] = format!("({}){:+}", operands[place], self.addend);
        format!("{name} {}", operands.join(", "))
    }
}

impl Reader<'_> {
    /// Takes an instruction, with its amendment if it has one.
    pub(super) fn amended_instruction(&mut self, start: Cursor<'_>) -> Result<(), ParseError> {
        let (amendments, number) = (&self.options.amendments, self.placed.len());
        let Ok(found) = amendments.binary_search_by_key(&number, |amendment| amendment.instruction) else {
            return self.instruction(start);
        };
        let (amendment, first) = (&amendments[found], self.program.here().offset);
        let at_start = |error: ParseError| start.error(error.message());
        amendment.before.iter().try_for_each(|text| self.instruction(Cursor::new(text)).map_err(at_start))?;
        let inserted = self.placed.split_off(number);
        match amendment.addend {
            0 => self.instruction(start)?,
            _ => self.instruction(Cursor::new(&amendment.rewritten(start.remainder()))).map_err(at_start)?,
        }
        if let Some(placed) = self.placed.last_mut() {
            placed.inserted = inserted.last().map_or(0, |_| (placed.location.offset - first) as u16);
        }
        Ok(())
    }
}
