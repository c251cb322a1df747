//! The offsets and modifiers of scalar memory instructions.

use opsmith_core::{Cursor, Kind, Name, Operand, ParseError, Reading, Site, Style, Text, Values, operand_type};

use super::build::S;
use super::memory::Offset;
use super::register::Sgpr;
use super::syntax::{print_register, register};
use crate::codes::banks;

const OFFSET: &[Name] = &[Name::new("offset")];
const SOFFSET: &[Name] = &[Name::new("soffset")];

operand_type! {
    /// The register that a scalar load adds to its address. For `null`, the text has the constant offset in its place.
    pub struct ScalarOffset = Kind {
        expected: "a scalar register or an offset",
        default: Operand::register(banks::NULL, 0, 0),
        related: OFFSET,
        style: Style::Omittable,
        print: print_scalar_offset,
        parse: parse_scalar_offset,
        ..*Sgpr::<u32>::KIND
    };
    /// The constant that a scalar load adds to its address.
    pub struct ScalarImmediate(i32) = Kind {
        related: SOFFSET,
        print: |text, site| {
            if site.related()[0].bank() != Some(banks::NULL) {
                text.str("offset:");
                text.signed_hex(site.operand().number());
            }
        },
        ..*Offset::KIND
    };
    /// The constant that a scalar load adds to its offset into a buffer.
    pub struct ScalarBufferImmediate(u32) = Kind { values: Values::Range(0, 0xf_ffff), ..*ScalarImmediate::KIND };
}

fn print_scalar_offset(text: &mut Text, site: Site<'_>) {
    match site.related()[0].number() {
        offset if offset != 0 && site.operand().bank() == Some(banks::NULL) => text.signed_hex(offset),
        _ => print_register(text, site.operand()),
    }
}

fn parse_scalar_offset(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if let Some(register) = register(cursor)? {
        return Ok(register);
    }
    let start = cursor.offset();
    let offset = Operand::integer(cursor.integer()?);
    reading.set_related(0, offset, start);
    Ok(S::NULL.into())
}
