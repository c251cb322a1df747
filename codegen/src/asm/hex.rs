//! Machine code as text: one instruction's bytes on each line.

use opsmith_core::{Cursor, Decoder, Diagnostic, Faults, Isa, ParseError, Place, Registers, Target, Text};

use super::statements::{self, Scanner, Unclosed};
use super::{Assembler, Conventions, PlainDialect, Source, diagnostics};

/// Assembles `source` into one line such as `00 00 b0 bf` for each instruction.
pub fn assemble_to_hex(isa: &'static Isa, target: &Target, source: &str) -> Result<Text, Faults> {
    let assembler = Assembler { places_instructions: true, ..Assembler::new(isa, target) };
    assembler.assemble(&mut PlainDialect, &Source::new("", source)).map(|assembly| assembly.hex()).map_err(diagnostics)
}

/// Calls `statement` with each line that has something besides blanks and comments, and collects its faults.
fn each_statement(source: &str, mut statement: impl FnMut(&str) -> Result<(), ParseError>) -> Result<(), Faults> {
    let (mut rest, mut line) = (source.strip_prefix('\u{feff}').unwrap_or(source), 1u32);
    let (mut scanner, mut faults) = (Scanner::new(Conventions::PLAIN.comment), Vec::new());
    while !rest.is_empty() {
        let (len, result) = match scanner.first(rest) {
            Ok(found) if Cursor::new(found.text).at_end() || found.text.trim_start().starts_with('#') => {
                (found.len, Ok(()))
            }
            Ok(found) => (found.len, statement(found.text)),
            Err(Unclosed(offset)) => (rest.len(), Err(ParseError::new(offset, Unclosed::MESSAGE))),
        };
        if let Err(error) = result {
            let (count, start) =
                statements::folds(&rest[..error.offset()]).fold((0, 0), |(count, _), at| (count + 1, at));
            let place = Place { line: line.saturating_add(count), column: (error.offset() - start + 1) as u32 };
            faults.push(Diagnostic::new(place, error.message()));
        }
        line = line.saturating_add(statements::folds(&rest[..len]).count() as u32);
        rest = &rest[len..];
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.into()) }
}

/// Disassembles lines such as `00 01`, `0x00,0x01` or `[0x00,0x01]`, each of which is one instruction.
///
/// With `effects`, each line ends in `; implicit-defs: a,b ; implicit-uses: c,d`.
pub fn disassemble_hex(isa: &'static Isa, target: &Target, source: &str, effects: bool) -> Result<Text, Faults> {
    let (mut decoder, mut bytes, mut text) = (Decoder::new(isa, target), Vec::new(), Text::new());
    let mut names: Vec<_> = isa.registers.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    names.sort();
    let disassembled = each_statement(source, |line| {
        let start = Cursor::new(line);
        read_bytes(start, &mut bytes)?;
        let (inst, size) =
            decoder.disassemble(&bytes, &mut text).map_err(|error| start.error(format_args!("{error} on {target}")))?;
        if size < bytes.len() {
            let (text, count) = (inst.to_text(target), bytes.len());
            return Err(start.error(format_args!(
                "`{text}` has {size} bytes, but the line has {count}; give one instruction a line"
            )));
        }
        if effects {
            let effects = inst.effects(target);
            for (label, set) in [(" ; implicit-defs: ", effects.defs), (" ; implicit-uses: ", effects.uses)] {
                let members = names.iter().filter(|(_, bit)| set.contains(Registers(1 << bit)));
                text.str(label);
                text.separated(",", members, |text, (name, _)| text.str(name));
            }
        }
        text.str("\n");
        Ok(())
    });
    disassembled.map(|()| text)
}

fn read_bytes(mut cursor: Cursor<'_>, bytes: &mut Vec<u8>) -> Result<(), ParseError> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let bracketed = cursor.eat("[");
    bytes.clear();
    while !cursor.at_end() && cursor.peek() != b']' {
        let word = cursor.peek_word().as_bytes();
        let byte = match word {
            [b'0', b'x' | b'X', high, low] | [high, low] => {
                digit(high).zip(digit(low)).map(|(high, low)| high << 4 | low)
            }
            [b'0', b'x' | b'X', low] => digit(low),
            _ => None,
        };
        bytes.push(byte.ok_or_else(|| cursor.expected("a byte as two hexadecimal digits"))?);
        cursor.advance(word.len());
        cursor.eat(",");
    }
    if bracketed {
        cursor.expect("]")?;
    }
    if cursor.at_end() { Ok(()) } else { Err(cursor.expected("the end of the line")) }
}
