//! The offsets and other immediates of scalar memory instructions.

use opsmith_core::{Cursor, Kind, Name, Operand, ParseError, Reading, Site, Style, Target, Text, Values, operand_type};

use super::parse::register;
use super::print::print_register;
use crate::codes::banks;
use crate::prelude::*;

const OFFSET: &[Name] = &[Name::new("offset")];
const SOFFSET: &[Name] = &[Name::new("soffset")];

operand_type! {
    /// The register that a scalar access adds to its address. `null` stands for none, even on processors without that
    /// register, and then the text has the constant offset in its place.
    pub struct ScalarOffset = Kind {
        expected: "a scalar register or an offset",
        default: Operand::register(banks::NULL, 0, 0),
        related: OFFSET,
        style: Style::Omittable,
        print: print_scalar_offset,
        parse: parse_scalar_offset,
        ..*ReadSgpr::KIND
    };
    /// The constant that a scalar access adds to its address: words before gfx8, and bytes from then on.
    pub struct ScalarImmediate(i64) =
        Kind { related: SOFFSET, style: Style::Annotation(&["offset"]), print: print_immediate, ..*Offset::KIND };
    /// The constant that a scalar access adds to its offset into a buffer.
    pub struct ScalarBufferImmediate(u32) =
        Kind { values: Values::Range(0, u32::MAX as i64), ..*ScalarImmediate::KIND };
    /// The number of bytes that a prefetch adds to its address.
    pub struct PrefetchOffset(i32) = Kind { print: |text, site| text.signed_hex(site.operand().number()), ..Kind::NUMBER };
    /// The offset into a buffer at which a prefetch starts.
    pub struct BufferPrefetchOffset(u32) = Kind { values: Values::Range(0, 0x7f_ffff), ..*PrefetchOffset::KIND };
    /// A number of cache lines.
    pub struct Lines(u8) = Kind::NUMBER;
}

/// Whether the text names the register and leaves the constant out where both could be shown and the constant is zero.
fn hides_zero(target: &Target) -> bool {
    target.has::<condition!(gfx10..gfx12)>()
}

fn print_scalar_offset(text: &mut Text, site: Site<'_>) {
    let offset = site.related()[0].number();
    if site.operand().bank() == Some(banks::NULL) && (offset != 0 || !hides_zero(site.target)) {
        return text.signed_hex(offset);
    }
    print_register(text, site.operand());
}

fn print_immediate(text: &mut Text, site: Site<'_>) {
    let offset = site.operand().number();
    let has_field = || site.view.form.is_some_and(|form| form.binding.field(site.index).is_some());
    if site.related()[0].bank() != Some(banks::NULL) && (offset != 0 || (!hides_zero(site.target) && has_field())) {
        text.str("offset:");
        text.signed_hex(offset);
    }
}

fn parse_scalar_offset(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let start = *cursor;
    match register(cursor)? {
        Some(register) if register.bank() == Some(banks::NULL) && reading.target.has::<condition!(..gfx10)>() => {
            Err(start.error(format_args!("{} has no `null`; write the offset 0", reading.target)))
        }
        Some(register) => Ok(register),
        None => {
            reading.set_related(0, Operand::integer(cursor.integer()?), start.offset());
            Ok(S::NULL.into())
        }
    }
}
