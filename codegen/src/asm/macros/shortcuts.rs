//! Remembers what expanded lines mean, since the same few come again and again.
//!
//! A shortcut does just what [`Reader::line`] would. Wherever that is in doubt, as at any fault, the line is read in
//! full. The table has a fixed size, and a line gets a shortcut only once it has come a few times.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use opsmith_core::{Cursor, Encoded};
use rustc_hash::FxBuildHasher;

use super::Macro;
use super::arguments::Arguments;
use super::formula::Formula;
use crate::asm::conditions::IS_TRUE;
use crate::asm::directives::{self, Class, Handler};
use crate::asm::reader::Reader;
use crate::asm::scope::Numbers;
use crate::asm::symbols::{Id, RegisterCounts};
use crate::asm::tokens::expect_end;

const SLOTS: usize = 1 << 12;
/// Making a shortcut costs about as much as reading a line this often.
const READINGS: u8 = 3;
const MAX_LINE: usize = 256;

enum Shortcut {
    None,
    Assign(Id, Formula),
    If(Formula),
    ElseIf(Formula),
    /// With the offset of its arguments.
    Directive(Handler, usize),
    Call(Rc<Macro>, Arguments),
    Instruction(RefCell<Assembled>),
}

/// What an instruction came to when its symbols had these values.
#[derive(Default)]
struct Assembled {
    used: Vec<(Id, i64)>,
    code: Option<(Encoded, RegisterCounts)>,
    /// It has had a fault, or a name that is no number.
    is_unusual: bool,
}

struct Known {
    text: Box<str>,
    hash: u32,
    /// [`Macros::changes`](super::Macros::changes) when it was read.
    changes: u64,
    /// The offset of its first word.
    at: usize,
    is_conditional: bool,
    shortcut: Shortcut,
}

/// The last line that fell here, and how often it has been read in full.
#[derive(Clone, Default)]
struct Slot {
    hash: u32,
    readings: u8,
    known: Option<Rc<Known>>,
}

#[derive(Default)]
pub(super) struct Shortcuts(Vec<Slot>);

impl Reader<'_> {
    /// Takes a line of a macro or a repetition.
    #[inline]
    pub(super) fn expanded_line(&mut self, text: &str) {
        let may_recall = self.collection.is_none() && text.len() <= MAX_LINE && !self.options.needs_each_line();
        let known = may_recall.then(|| self.recall(text)).flatten();
        let known = known.filter(|known| known.is_conditional || !self.conditions.is_skipping());
        if known.and_then(|known| self.take(&known)).is_none() {
            self.line(text);
        }
    }

    #[inline]
    fn recall(&mut self, text: &str) -> Option<Rc<Known>> {
        let changes = self.macros.changes;
        let (hash, slots) = (FxBuildHasher.hash_one((changes, text.as_bytes())), &mut self.macros.shortcuts.0);
        if slots.is_empty() {
            slots.resize(SLOTS, Slot::default());
        }
        let (place, hash) = (hash as usize % SLOTS, (hash >> 32) as u32);
        let slot = &mut slots[place];
        if slot.hash != hash {
            (slot.hash, slot.readings) = (hash, 0);
        }
        // The shortcut stays while other lines only pass through its slot.
        if let Some(known) = slot.known.as_ref().filter(|known| known.hash == hash) {
            return (known.changes == changes && *known.text == *text).then(|| known.clone());
        }
        if slot.readings < READINGS {
            slot.readings += 1;
            return None;
        }
        let known = Rc::new(self.study(text, hash));
        self.macros.shortcuts.0[place].known = Some(known.clone());
        Some(known)
    }

    #[inline(never)]
    fn study(&self, text: &str, hash: u32) -> Known {
        let mut cursor = Cursor::new(text);
        let (at, name) = (cursor.offset(), cursor.peek_name());
        cursor.advance(name.len());
        let (formula, directive) = (|cursor| Formula::read(cursor, &self.program.symbols), directives::find(name));
        let assignment = |name: &str, mut cursor: Cursor<'_>, sign| {
            let id = self.program.symbols.find(name).filter(|_| name != "." && cursor.eat(sign))?;
            Formula::read(cursor, &self.program.symbols).map(|formula| Shortcut::Assign(id, formula))
        };
        let mut is_conditional = false;
        let shortcut = match (cursor.peek(), self.macros.find(name), directive) {
            (b':', ..) => None,
            (b'=', ..) => assignment(name, cursor, "="),
            (_, Some(_), _) if self.macros.is_alternate && text.contains(['%', '<']) => None,
            (_, Some(called), _) => {
                let mut arguments = Arguments::default();
                let is_read = arguments.read(&mut cursor, &called, None).is_ok();
                (is_read && arguments.size() <= 4 * MAX_LINE).then_some(Shortcut::Call(called, arguments))
            }
            (_, None, Some((class, handler))) => {
                is_conditional = class.is_conditional();
                let quicker = match name {
                    ".if" => formula(cursor).map(Shortcut::If),
                    ".elseif" => formula(cursor).map(Shortcut::ElseIf),
                    ".set" => {
                        let (name, mut after) = (cursor.peek_name(), cursor);
                        after.advance(name.len());
                        assignment(name, after, ",").filter(|_| !cursor.peek().is_ascii_digit())
                    }
                    _ => None,
                };
                quicker.or((class != Class::Output).then_some(Shortcut::Directive(handler, cursor.offset())))
            }
            _ => name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| Shortcut::Instruction(RefCell::default())),
        };
        let (changes, shortcut) = (self.macros.changes, shortcut.unwrap_or(Shortcut::None));
        Known { text: text.into(), hash, changes, at, is_conditional, shortcut }
    }

    /// Carries out a line, unless it must be read in full.
    #[inline]
    fn take(&mut self, &Known { ref text, at, ref shortcut, .. }: &Known) -> Option<()> {
        let (symbols, mut cursor) = (&mut self.program.symbols, Cursor::new(""));
        let outcome = match shortcut {
            Shortcut::None => return None,
            Shortcut::Instruction(_) if self.ignored_bits.is_some() => return None,
            Shortcut::Assign(id, formula) => return symbols.reassign(*id, formula.value(symbols)?),
            Shortcut::Instruction(assembled) => return self.emit_again(text, &mut assembled.borrow_mut()),
            Shortcut::Call(called, arguments) => {
                self.call_with(called, at, arguments);
                Ok(())
            }
            Shortcut::If(formula) => {
                let holds = formula.value(symbols)? != 0;
                self.begin_if(at, &mut cursor, IS_TRUE, holds)
            }
            Shortcut::ElseIf(formula) => {
                let holds = formula.value(symbols)? != 0;
                self.branch(at, &mut cursor, IS_TRUE, holds)
            }
            Shortcut::Directive(carry_out, arguments) => {
                cursor = Cursor::new(text);
                cursor.advance(arguments - at);
                carry_out(self, at, &mut cursor).and_then(|()| expect_end(&cursor))
            }
        };
        outcome.unwrap_or_else(|error| self.report(&error, text));
        Some(())
    }

    fn emit_again(&mut self, text: &str, assembled: &mut Assembled) -> Option<()> {
        let (Assembled { used, code, is_unusual }, symbols) = (assembled, &self.program.symbols);
        if !*is_unusual && (code.is_none() || used.iter().any(|&(id, number)| symbols.number(id) != Some(number))) {
            let numbers = Numbers::new(symbols, std::mem::take(used));
            let parsed = self.parser.parse_from(Cursor::new(text).within(&numbers));
            *code = parsed.ok().map(|(inst, bytes)| (bytes, RegisterCounts::of(inst)));
            (*used, *is_unusual) = (numbers.used.into_inner(), code.is_none());
        }
        let (bytes, registers) = code.as_ref()?;
        self.program.sections.emit(bytes).ok()?;
        self.program.symbols.registers.merge(registers);
        Some(())
    }
}
