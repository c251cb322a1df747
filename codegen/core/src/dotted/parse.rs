//! Reads a text-only instruction.

use super::{Words, check};
use crate::declare::desc::{Desc, MAX_OPERANDS};
use crate::declare::kind::Style;
use crate::inst::Inst;
use crate::isa::Isa;
use crate::name::suggestion;
use crate::syntax::{Cursor, ParseError, Reading};
use crate::target::Target;

/// The instruction of `isa` on `line`, which has no label, no comment and no final semicolon.
pub fn parse(isa: &Isa, line: &str, target: &Target) -> Result<Inst, ParseError> {
    parse_among(|name| isa.named(name).collect(), line, target)
}

/// A word after the mnemonic, and where its dot is.
type Word<'a> = (&'a str, usize);

struct Line<'a> {
    /// What follows the `@`.
    guard: Option<Cursor<'a>>,
    start: usize,
    name: &'a str,
    operands: Cursor<'a>,
    /// The instructions of this name.
    candidates: Vec<&'static Desc>,
    target: &'a Target,
}

pub(crate) fn parse_among(
    named: impl Fn(&str) -> Vec<&'static Desc>,
    text: &str,
    target: &Target,
) -> Result<Inst, ParseError> {
    let token = |cursor: &mut Cursor<'_>| {
        let (start, len) = (cursor.offset(), cursor.rest().iter().take_while(|byte| !b" \t".contains(byte)).count());
        cursor.advance(len);
        &text[start..start + len]
    };
    let mut cursor = Cursor::new(text);
    let guard = cursor.eat("@").then_some(cursor);
    if guard.is_some() {
        token(&mut cursor);
    }
    let (start, whole) = (cursor.offset(), token(&mut cursor));
    let name = whole.split('.').next().unwrap_or_default();
    let word = |(dot, _)| (whole[dot + 1..].split('.').next().unwrap_or_default(), start + dot);
    let words: Vec<Word<'_>> = whole.match_indices('.').map(word).collect();
    let mut candidates = named(name);
    candidates.retain(|desc| desc.mnemonic(target) == name);
    let line = Line { guard, start, name, operands: cursor, candidates, target };

    // Of the instructions that have the words, the one that explains most of the line has the best message.
    let mut best: Option<((usize, usize), ParseError)> = None;
    for &desc in &line.candidates {
        let Some(modifiers) = desc.words.and_then(|fixed| without(&words, fixed)) else { continue };
        let known = modifiers.iter().filter(|(word, _)| modifier(desc, word).is_some()).count();
        match line.read(desc, &modifiers) {
            Ok(inst) => return Ok(inst),
            Err(error) => {
                let rank = (words.len() - modifiers.len() + known, error.offset());
                best = best.filter(|best| best.0 >= rank).or(Some((rank, error)));
            }
        }
    }
    Err(best.map_or_else(|| line.no_form(whole), |(_, error)| error))
}

/// The words that are left when the fixed ones are taken out, if all of those are there.
fn without<'a>(words: &[Word<'a>], fixed: &Words) -> Option<Vec<Word<'a>>> {
    let mut left = words.to_vec();
    for (list, is_ordered) in [(fixed.lead, false), (fixed.tail, false), (fixed.types, true)] {
        let mut from = 0;
        for wanted in list.split('.').skip(1) {
            let at = from + left[from..].iter().position(|(word, _)| *word == wanted)?;
            left.remove(at);
            from = if is_ordered { at } else { 0 };
        }
    }
    Some(left)
}

/// The field that has this keyword, and the value that it stands for.
fn modifier(desc: &Desc, word: &str) -> Option<(usize, usize)> {
    desc.operands.iter().enumerate().find_map(|(index, declared)| {
        let value = declared.kind.style.keywords().iter().position(|keyword| *keyword == word && !word.is_empty())?;
        Some((index, value))
    })
}

/// Whether some processor has the instruction with this modifier.
fn takes(desc: &Desc, word: &str) -> bool {
    modifier(desc, word).is_some_and(|(index, _)| desc.operands[index].only.is_none_or(|only| !only.is_never()))
}

impl Line<'_> {
    fn read(&self, desc: &'static Desc, modifiers: &[Word<'_>]) -> Result<Inst, ParseError> {
        let (mut inst, mut offsets) = (Inst::new(desc), [self.start; MAX_OPERANDS]);
        for &(word, offset) in modifiers {
            let found = modifier(desc, word).filter(|_| takes(desc, word));
            let (index, value) = found.ok_or_else(|| ParseError::new(offset, self.no_modifier(desc, word)))?;
            if std::mem::replace(&mut offsets[index], offset) != self.start {
                return Err(ParseError::new(
                    offset,
                    format_args!("`.{word}` repeats or contradicts an earlier modifier"),
                ));
            }
            inst.operands_mut()[index] = crate::Operand::integer(value as i64);
        }
        let (mut guard, mut operands) = (self.guard, self.operands);
        for (index, declared) in desc.operands.iter().enumerate() {
            let mut read = |cursor: &mut Cursor<'_>| {
                offsets[index] = cursor.offset();
                let operand = (declared.kind.parse)(cursor, &mut Reading::new(&mut inst, index, self.target))?;
                inst.operands_mut()[index] = operand;
                Ok(())
            };
            match declared.kind.style {
                Style::Leading if let Some(mut cursor) = guard.take() => {
                    read(&mut cursor)?;
                    if cursor.offset() != self.start {
                        return Err(cursor.expected("an instruction"));
                    }
                }
                Style::Positional if operands.offset() == self.operands.offset() => read(&mut operands)?,
                Style::Positional => operands.expect(",").and_then(|()| read(&mut operands))?,
                _ => {}
            }
        }
        if let Some(guard) = guard {
            return Err(guard.error(format_args!("`{}` takes no guard", self.name)));
        } else if !operands.at_end() {
            return Err(operands.expected(format_args!("the end of `{}`", self.name)));
        }
        let offset = |index: Option<usize>| index.and_then(|index| offsets.get(index)).map_or(self.start, |it| *it);
        check(&inst, self.target).map_err(|error| ParseError::new(offset(error.operand_index()), error))?;
        Ok(inst)
    }

    #[cold]
    fn no_modifier(&self, desc: &Desc, word: &str) -> String {
        let (name, own) = (self.name, desc.words.unwrap_or(&Words::NONE));
        let having = self.candidates.iter().filter(|other| takes(other, word));
        match list(having.copied()) {
            others if others.is_empty() => {
                let known = desc.operands.iter().flat_map(|declared| declared.kind.style.keywords()).copied();
                format!(
                    "`{name}{own}` has no modifier `.{word:.64}`{}",
                    suggestion(word, known.filter(|it| takes(desc, it)))
                )
            }
            others => format!("`.{word}` does not exist for `{own}`; `{name}` takes it with {others}"),
        }
    }

    #[cold]
    fn no_form(&self, whole: &str) -> ParseError {
        let message = match list(self.candidates.iter().copied()) {
            _ if self.candidates.is_empty() => format!("unknown instruction `{:.64}`", self.name),
            forms => format!("`{whole:.64}` does not exist; `{}` takes {forms}", self.name),
        };
        ParseError::new(self.start, message)
    }
}

/// The words of the first few instructions.
fn list(descs: impl Iterator<Item = &'static Desc>) -> String {
    const SHOWN: usize = 12;
    let all: Vec<_> = descs.filter_map(|desc| Some(desc.words?.to_string())).collect();
    if all.len() > SHOWN {
        format!("{} and {} more", all[..SHOWN].join(", "), all.len() - SHOWN)
    } else {
        all.join(", ")
    }
}
