//! The checks on a declaration that need more than its own tokens.
//!
//! The macros call each under the span of the tokens that it is about, so that is where rustc points.

use super::binding::{Binding, field_named};
use super::bits::Field;
use super::desc::{OperandDesc, Placement, Role};
use super::kind::{Kind, Values};
use super::layout::Member;
use super::run::Meaning;
use crate::compile_time::{Message, each, fail};
use crate::dotted::{Spelled, Syntax, Words};
use crate::name::Name;
use crate::predicate::Predicate;

/// Some processor must pass a predicate.
#[track_caller]
pub const fn satisfiable(predicate: &Predicate, written: &str) {
    if predicate.processors().0 == 0 {
        fail!("no processor satisfies `", written, "`; drop one of its terms, or give a processor these features");
    }
}

/// An encoding must exist on some processor that has the instruction.
#[track_caller]
pub const fn encoding_exists(both: &Predicate, encoding: &str, written: &str) {
    if both.processors().0 == 0 {
        fail!(
            "the encoding ",
            encoding,
            " exists on no processor that satisfies `",
            written,
            "`; change the predicate, or name an encoding that these processors have"
        );
    }
}

/// Builds a placement, whose opcode must fit every layout that it reaches.
#[track_caller]
pub const fn placement(predicate: &'static Predicate, opcode: i64, bindings: &'static [Binding]) -> Placement {
    if bindings.len() > u64::BITS as usize {
        fail!("an instruction has at most ", { u64::BITS }, " forms with one opcode; split its encoding");
    }
    each!(binding in bindings => {
        let layout = binding.layout;
        let highest = layout.opcode.range().1 - binding.opcode_offset as i64;
        if (opcode < 0 || opcode > highest) && layout.predicate.processors().0 & predicate.processors().0 != 0 {
            fail!("opcode ", { opcode }, " does not fit the ", { layout.opcode.width }, "-bit opcode field of ",
                layout.name, "; give one from 0 to ", { highest });
        }
    });
    Placement { predicate, opcode: opcode as u32, bindings }
}

/// Only an encoding without an opcode field lets an instruction go without an opcode.
#[track_caller]
pub const fn needs_no_opcode(encodings: &[&[Member]]) {
    let layout = encodings[0][0].layout;
    if layout.opcode.width != 0 {
        fail!(layout.name, " has an opcode field; add `opcode = ..`");
    }
}

/// An encoding with a syntax of its own makes an instruction text only.
pub const fn spelled(words: &'static Words, syntax: Option<&'static Syntax>) -> Option<Spelled> {
    if let Some(syntax) = syntax { Some(Spelled { words, syntax }) } else { None }
}

/// The file and the line of the caller's tokens.
#[track_caller]
pub const fn here() -> (&'static str, u32) {
    let location = std::panic::Location::caller();
    (location.file(), location.line())
}

/// An operand needs a field of its name that holds all its values, in at least one layout of its encodings.
#[track_caller]
pub const fn operand_fits(operand: &OperandDesc, encodings: &[&[Member]]) {
    let mut narrow = None;
    each!(members in encodings => {
        each!(member in members => {
            match field_named(member.layout, &operand.name) {
                Some(field) if holds(field, operand.kind) => return,
                Some(field) => narrow = Some((member.layout.name, field)),
                None if member.layout.size == 0 => return,
                None => {}
            }
        });
    });
    match narrow {
        _ if matches!(operand.role, Role::Tied(_)) => {}
        Some((layout, field)) => fail!(
            "`",
            operand.name.as_str(),
            "` is ",
            operand.kind.expected,
            ", which does not fit the ",
            { field.width },
            "-bit field of ",
            layout,
            " (codes ",
            { field.range().0 },
            " to ",
            { field.range().1 },
            "); give it a narrower type, or choose another encoding"
        ),
        None => no_such_field(&operand.name, encodings[0]),
    }
}

/// A fixed value needs a field of its name that holds it, likewise.
#[track_caller]
pub const fn value_fits(name: &'static str, value: u64, encodings: &[&[Member]]) {
    let (name, mut narrow) = (Name::new(name), None);
    each!(members in encodings => {
        each!(member in members => {
            match field_named(member.layout, &name) {
                Some(field) if value.unbounded_shr(field.width as u32) == 0 => return,
                Some(field) => narrow = Some((member.layout.name, field.width)),
                None => {}
            }
        });
    });
    let Some((layout, width)) = narrow else { no_such_field(&name, encodings[0]) };
    fail!("`", name.as_str(), "` of ", layout, " has ", { width }, " bit(s), which cannot hold ", { value });
}

#[track_caller]
const fn no_such_field(name: &Name, members: &[Member]) -> ! {
    let layout = members[0].layout;
    let mut message = Message::new().text(layout.name).text(" has no field `").text(name.as_str());
    message = message.text("`; use one of its names:");
    each!(field in layout.fields => {
        message = message.text(" ").text(field.name.as_str());
    });
    message.fail()
}

const fn holds(field: &Field, kind: &Kind) -> bool {
    let (lowest, highest) = field.range();
    match kind.values {
        Values::Field => true,
        Values::Stated(_) => false,
        Values::Range(low, high) => lowest <= low && high <= highest,
        Values::Coded(lists) => {
            each!(runs in lists => {
                each!(run in runs => {
                    let inside = lowest <= run.first as i64 && (run.first + run.count - 1) as i64 <= highest;
                    if !inside && !matches!(run.meaning, Meaning::Absent) {
                        return false;
                    }
                });
            });
            true
        }
    }
}
