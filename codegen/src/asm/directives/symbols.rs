//! The values and the attributes of symbols.

use opsmith_core::Cursor;

use super::Outcome;
use super::data::MAX_ALIGN_BITS;
use crate::asm::reader::Reader;
use crate::asm::symbols::Definition;
use crate::asm::tokens::{each_listed, read_name};
use crate::asm::{Attributes, Program};
use crate::object::{Binding, Place, SymbolKind};

/// `.set NAME, VALUE`. With `once`, the name can have no other value.
#[inline]
pub(super) fn assign(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, once: bool) -> Outcome {
    let (start, name) = (*cursor, read_name(cursor)?);
    cursor.expect(",")?;
    if once && reader.program.symbols.is_defined(name) {
        return Err(start.error(format_args!("`{name:.200}` is already defined")));
    }
    reader.assign(name, start.offset(), cursor)?;
    if once {
        let id = reader.program.symbols.intern(name);
        reader.program.symbols[id].is_fixed = true;
    }
    Ok(())
}

pub(super) fn each(reader: &mut Reader<'_>, cursor: &mut Cursor<'_>, change: fn(&mut Attributes)) -> Outcome {
    each_listed(cursor, |cursor| read_name(cursor).map(|name| change(reader.program.attributes(name))))
}

/// `.type NAME, @function`
pub(super) fn kind(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    const TLS: u8 = 6;
    let name = read_name(cursor)?;
    cursor.eat(",");
    let start = *cursor;
    _ = ["@", "%", "#"].into_iter().any(|sign| cursor.eat(sign));
    program.attributes(name).kind = match read_name(cursor)? {
        "function" | "STT_FUNC" => SymbolKind::Function,
        "object" | "STT_OBJECT" | "common" | "STT_COMMON" => SymbolKind::Object,
        "notype" | "STT_NOTYPE" => SymbolKind::None,
        "tls_object" | "STT_TLS" => SymbolKind::Other(TLS),
        _ => return Err(start.error("expected `@function`, `@object` or `@notype`")),
    };
    Ok(())
}

pub(super) fn size(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    let id = program.symbols.intern(read_name(cursor)?);
    cursor.expect(",")?;
    let (origin, term) = (program.origin(cursor.offset()), program.expression(cursor)?);
    program.sizes.push((id, term, origin));
    Ok(())
}

/// `.comm NAME, SIZE, POWER`. A local symbol gets its zeros here, and any other from the linker.
pub(super) fn common(program: &mut Program, cursor: &mut Cursor<'_>, is_local: bool) -> Outcome {
    let (start, name) = (*cursor, read_name(cursor)?);
    cursor.expect(",")?;
    let size = program.unsigned(cursor, "the size", i64::MAX as u64)?;
    let align = 1 << if cursor.eat(",") { program.unsigned(cursor, "the power of two", MAX_ALIGN_BITS)? } else { 0 };
    if !is_local && program.attributes(name).binding != Some(Binding::Local) {
        return program.reserve(name, Place::Common { align }, size, start.offset());
    }
    let zeros = program.sections.named(".bss");
    let location = program.sections.within(zeros, |sections| {
        let padding = sections.align(align);
        sections.fill(&[0], padding)?;
        let location = sections.here();
        sections.fill(&[0], size).map(|()| location)
    });
    program.symbols.define(name, Definition::Label(location.map_err(|why| start.error(why))?), start.offset())?;
    let attributes = program.attributes(name);
    (attributes.kind, attributes.size) = (SymbolKind::Object, Some(size));
    Ok(())
}
