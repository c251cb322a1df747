//! Reading, checking and printing one instruction.
//!
//! In an [`Inst`], a modifier is the place of its word in its enum, or absent. The other operands are these:
//!
//! | text | value |
//! |---|---|
//! | `%r1`, `%v.y` | a [`Virtual`](opsmith_core::Virtual), whose bank is its [`DataType`](crate::types::DataType) |
//! | `!%p1`, `-%r1` | the same, with [`Flags::NEG`](opsmith_core::Flags::NEG) |
//! | `7`, `1.5` | an integer, which for a float is its bits in the operand's type |
//! | `(1.5)`, `{%r1, 1.5}` | a constant of another nature than its operand: its bits as written, with `Flags::LITERAL` |
//! | `name+8` | a [`Symbol`](opsmith_core::Symbol), whose relocation is a [`Named`] |
//! | `%tid.x` | what [`Special::of`](crate::Special::of) reads |
//! | `_` | [`SINK`] |
//! | `[a]`, `[a+8]` | the base alone, or a list of the base and the offset |
//! | `{a, b}`, `(a, b)` | a list |
//! | `%r1.b0` | a list of the register and the selector's letters, the first in the lowest byte |

mod argument;
mod constant;
mod explain;
mod fit;
mod gates;
mod layout;
mod lexer;
mod names;
pub(crate) mod print;
mod reader;
pub(crate) mod slot;
mod spelling;
mod synopsis;

use opsmith_core::dotted::Syntax;
use opsmith_core::{EncodeError, Inst, Kind, MAX_OPERANDS, Operand, ParseError, Target, View};
use rustc_hash::FxHashMap;

pub use self::names::{Named, Names, Numbered};
pub use self::print::print;
pub use self::slot::SINK;
pub(crate) use self::spelling::Spelling;
// The reader of modules is in another crate.
use self::layout::Layout;
#[doc(hidden)]
pub use self::{
    constant::{Constant, WARP_SIZE},
    gates::{Availability, refusal},
    lexer::{Lexer, same_word},
    names::Lookup,
    reader::Reader,
};

/// How PTX is written, for its encoding.
pub static SYNTAX: Syntax = Syntax {
    parse: |desc, line, target| read_line(Reader::only(desc, target), line),
    check: |view, target| Checker::new(target).check(view),
    print: |view, symbols, text| print(view, &Numbered(symbols), text),
    synopsis: synopsis::synopsis,
};

/// The instruction on `line`, if `target` has it. Its names must be those of [`Numbered`]. The `;` may be left out.
pub fn parse(line: &str, target: &Target) -> Result<Inst, ParseError> {
    read_line(Reader::new(target), line)
}

fn read_line(mut reader: Reader, line: &str) -> Result<Inst, ParseError> {
    let (source, mut inst) = (format!("{line}\n;"), Inst::default());
    let mut lexer = Lexer::new(source.as_bytes(), 0);
    let read = reader.read(&mut lexer, &mut Numbered(&[]), &mut inst);
    read.map_err(|error| ParseError::new(error.offset().min(line.len()), error.message()))?;
    if lexer.rest().len() > 1 { Err(lexer.expected("the end of the line")) } else { Ok(inst) }
}

/// Whether a field of this kind can hold `operand` with some modifiers.
#[doc(hidden)]
#[inline]
pub fn admits(kind: &'static Kind, operand: Operand) -> bool {
    slot::Slot::of(kind).is_some_and(|slot| slot.admits(slot::Group::Single, &[operand]).is_ok())
}

/// How the values of an operand belong together.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Each has the operand's type.
    Each,
    /// They share the bits of that type.
    Parts,
    /// They are a base and an offset.
    Address,
    /// They are a register and a selector.
    Selected,
    /// They are the arguments or the results of a call.
    Passed,
}

/// That of a field of this kind, and the type of its values. A modifier has neither.
#[doc(hidden)]
pub fn arrangement(kind: &'static Kind) -> Option<(Arrangement, crate::types::DataType)> {
    let slot = slot::Slot::of(kind)?;
    let arrangement = match slot.group {
        _ if slot.place == slot::Place::Address => Arrangement::Address,
        _ if slot.takes.contains(slot::Takes::PARTS) => Arrangement::Parts,
        slot::Group::Selected => Arrangement::Selected,
        slot::Group::Parentheses => Arrangement::Passed,
        _ => Arrangement::Each,
    };
    Some((arrangement, slot.ty))
}

/// Whether a field of this kind has its values in braces even if there is only one.
#[doc(hidden)]
pub fn needs_list(kind: &'static Kind) -> bool {
    slot::Slot::of(kind)
        .is_some_and(|slot| slot.group == slot::Group::Braces && !slot.takes.contains(slot::Takes::BARE))
}

/// Checks instructions that were built and not read. It remembers what it has worked out for each spelling.
pub struct Checker {
    target: Target,
    layouts: FxHashMap<(usize, [u8; MAX_OPERANDS]), Layout>,
}

impl Checker {
    /// A checker for `target`, which may be [held to a version](crate::Version::restrict).
    pub fn new(target: &Target) -> Self {
        Self { target: *target, layouts: FxHashMap::default() }
    }

    /// Checks that the target has the instruction, with these operands and modifiers.
    pub fn check(&mut self, view: View<'_>) -> Result<(), EncodeError> {
        let (spelling, target) = (Spelling::of(view), &self.target);
        let key = (std::ptr::from_ref(view.desc).addr(), spelling.settings);
        let layout = self.layouts.entry(key).or_insert_with(|| Layout::new(spelling, target));
        layout.check(view, target).map_err(|fault| {
            let (field, message) = layout.explain(fault, Some(view), target);
            EncodeError::stated(view.desc, target, field, message)
        })
    }
}
