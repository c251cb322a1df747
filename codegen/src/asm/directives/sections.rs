//! Choosing the section that bytes go to.

use opsmith_core::{Cursor, ParseError};

use super::Outcome;
use crate::asm::Program;
use crate::asm::sections::{self, Key};
use crate::asm::tokens::{read_bytes, read_name, read_string};
use crate::object::{Section, SectionFlags, SectionKind};

/// The letter for a section that is in a group.
const GROUP: char = 'G';

/// `.text` and its like.
pub(super) fn usual(program: &mut Program, cursor: &mut Cursor<'_>, name: &str) -> Outcome {
    let section = program.sections.named(name);
    program.sections.switch(section);
    subsection(program, cursor)
}

pub(super) fn subsection(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    let start = *cursor;
    match cursor.at_end() || program.integer(cursor)? == 0 {
        true => Ok(()),
        false => Err(start.error("subsections are not supported; use a section such as `.text.1`")),
    }
}

/// `.section NAME, "FLAGS", @KIND, ENTRY_SIZE, LINKED, GROUP, comdat, unique, NUMBER`, as far as the flags ask for those.
pub(super) fn switch(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    let start = *cursor;
    let mut key = Key::named(read_section_name(cursor)?);
    let (usual_kind, usual_flags) = sections::usual(&key.name);
    let (given_flags, is_grouped) = if cursor.eat(",") { read_flags(cursor)? } else { Default::default() };
    let given_kind = cursor.eat(",").then(|| read_kind(program, cursor)).transpose()?;
    let (flags, mut entry_size, mut linked) = (usual_flags | given_flags, 0, None);
    if flags.contains(SectionFlags::MERGE) {
        cursor.expect(",")?;
        entry_size = program.unsigned(cursor, "the size of an entry", u32::MAX.into())?;
    }
    if flags.contains(SectionFlags::LINK_ORDER) && cursor.expect(",").map(|()| !cursor.eat_word("0"))? {
        linked = Some(program.symbols.intern(read_name(cursor)?));
    }
    if is_grouped {
        cursor.expect(",")?;
        key.group = Some((read_section_name(cursor)?.into(), eat_argument(cursor, "comdat")));
    }
    if eat_argument(cursor, "unique") {
        cursor.expect(",")?;
        key.unique = Some(program.integer(cursor)?);
    }
    let kind = given_kind.unwrap_or(usual_kind);
    let id = program.sections.find(key, |name| Section { entry_size, ..Section::new(name, kind, flags) });
    program.sections.links.extend(linked.map(|symbol| (id, symbol)));
    program.sections.switch(id);
    let section = program.sections.current();
    if given_kind.is_some_and(|kind| kind != section.kind) || !given_flags.is_empty() && flags != section.flags {
        return Err(start.error(format_args!("section `{:.64}` already has another kind or other flags", section.name)));
    }
    Ok(())
}

/// Unlike a symbol's name, a section's may have any sign in it.
fn read_section_name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, ParseError> {
    match cursor.remainder().split([',', ' ', '\t', '"', '\0']).next() {
        Some(name) if !name.is_empty() => cursor.expect(name).map(|()| name),
        _ => read_name(cursor),
    }
}

fn eat_argument(cursor: &mut Cursor<'_>, word: &str) -> bool {
    let mut ahead = *cursor;
    let found = ahead.eat(",") && ahead.eat_word(word);
    *cursor = if found { ahead } else { *cursor };
    found
}

/// Reads `"aw"` or `#alloc, #write`. Also returns whether the section is in a group.
fn read_flags(cursor: &mut Cursor<'_>) -> Result<(SectionFlags, bool), ParseError> {
    let (start, known, mut flags) = (*cursor, SectionFlags::SPELLINGS, SectionFlags::empty());
    while cursor.eat("#") {
        flags |= known[cursor.one_of("a flag such as `alloc`", &known.map(|(.., name)| name))?].0;
        if !cursor.eat(",") {
            return Ok((flags, false));
        }
    }
    let letters = read_string(cursor)?;
    for letter in letters.chars().filter(|&letter| letter != GROUP) {
        let flag = known.iter().find(|flag| flag.1 == letter);
        flags |= flag.ok_or_else(|| start.error(format_args!("unknown flag `{letter}`")))?.0;
    }
    Ok((flags, letters.contains(GROUP)))
}

fn read_kind(program: &mut Program, cursor: &mut Cursor<'_>) -> Result<SectionKind, ParseError> {
    let start = *cursor;
    _ = cursor.eat("@") || cursor.eat("%");
    if cursor.peek().is_ascii_digit() {
        return program.unsigned(cursor, "a section's kind", u32::MAX.into()).map(|kind| SectionKind(kind as u32));
    }
    let name = read_name(cursor)?;
    let kind = SectionKind::NAMES.iter().find(|known| known.1 == name).map(|known| known.0);
    kind.ok_or_else(|| start.error("expected a kind such as `@progbits`, `@nobits` or `@note`"))
}

pub(super) fn push(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    program.sections.stack.push((program.sections.current, program.sections.previous));
    switch(program, cursor)
}

pub(super) fn pop(program: &mut Program, at: usize) -> Outcome {
    let saved =
        program.sections.stack.pop().ok_or_else(|| ParseError::new(at, "there is no `.pushsection` for this"))?;
    (program.sections.current, program.sections.previous) = saved;
    Ok(())
}

pub(super) fn previous(program: &mut Program, at: usize) -> Outcome {
    let previous = program.sections.previous.ok_or_else(|| ParseError::new(at, "no section came before this one"))?;
    program.sections.switch(previous);
    Ok(())
}

/// `.ident`, which adds a string to `.comment`.
pub(super) fn comment(program: &mut Program, cursor: &mut Cursor<'_>) -> Outcome {
    let (start, text) = (*cursor, read_bytes(cursor)?);
    let is_first = !program.sections.by_key.contains_key(&Key::named(".comment"));
    let bytes = [&b"\0"[..is_first.into()], &text, b"\0"].concat().into();
    let empty = Section::new(".comment", SectionKind::PROGBITS, SectionFlags::MERGE | SectionFlags::STRINGS);
    program.sections.append(Section { entry_size: 1, bytes, ..empty }).map(drop).map_err(|why| start.error(why))
}
