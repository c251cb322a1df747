//! Instructions that have no bits, only text: `@guard name.prefix.modifiers.suffix.types a, b`.
//!
//! This module holds what their declarations expand to. The [`Syntax`] that their encoding names reads, checks and
//! prints them.
//!
//! The key `require(..)` lists the [`Clause`]s that tie the words and the operands of an instruction together:
//!
//! | syntax | meaning |
//! |---|---|
//! | `.relaxed`, `.L2::64B` | the mnemonic has this word, as a modifier or as a type |
//! | `.shared::*` | it has `.shared`, with or without more after `::` |
//! | `scope`, `policy` | this modifier or operand is given |
//! | `to(.global \| .shared)` | this modifier is one of these words |
//! | `size(4 \| 8..=16)` | this operand is one of these numbers, or no constant at all |
//! | `state(sink)` | this operand has a [`Property`] from the module `rules` |
//! | `on(sm90.., ptx78)` | the target passes all these predicates |
//! | `!a`, `a & b`, `a \| b`, `(a)` | not, and, or |
//! | `a => b`, `a <=> b`, `b` | a clause: `a` needs `b`; each needs the other; `b` always holds |

use std::fmt;

use crate::declare::desc::Desc;
use crate::inst::{Inst, View};
use crate::operand::Operand;
use crate::predicate::Predicate;
use crate::syntax::{ParseError, Text};
use crate::target::Target;

/// The fixed words after a mnemonic, each with its dot, and the rules for the others.
#[derive(Debug)]
pub struct Words {
    /// Those that belong to the name, and so must come first and in their order.
    pub lead: &'static str,
    /// Those that are printed before the modifiers.
    pub prefix: &'static str,
    /// Those that are printed after them.
    pub suffix: &'static str,
    /// The types, which come next.
    pub types: &'static str,
    /// The modifiers that are printed before the prefix, as a set of indices.
    pub first: u16,
    /// The modifiers that are printed after the types, as a set of indices.
    pub last: u16,
    /// The clauses of each `require`.
    pub clauses: &'static [&'static [Clause]],
}

impl Words {
    /// The mnemonic stands alone.
    pub const NONE: Self = Self { lead: "", prefix: "", suffix: "", types: "", first: 0, last: 0, clauses: &[] };
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}{}", self.lead, self.prefix, self.suffix, self.types)
    }
}

/// A rule: wherever one test holds, so must another.
#[derive(Debug)]
pub struct Clause {
    /// Where it applies.
    pub when: Test,
    /// What it asks for.
    pub then: Test,
}

/// A statement about an instruction and its target. Fields go by their indices, and words have no dot.
#[derive(Debug)]
pub enum Test {
    /// The instruction has this word; in this field, if one is named.
    Word(Option<u8>, &'static str),
    /// The field is not left out.
    Given(u8),
    /// The field is no constant, or one from the first number to the second.
    Within(u8, i64, i64),
    /// The field has this property.
    Has(u8, &'static Property),
    /// The target passes.
    On(&'static Predicate),
    /// The test fails.
    Not(&'static Test),
    /// All hold.
    All(&'static [Test]),
    /// One holds.
    Any(&'static [Test]),
}

/// Something that an operand can be.
#[derive(Debug)]
pub struct Property {
    /// What, for messages: "a multiple of 32".
    pub description: &'static str,
    /// Whether the operand, or the elements of a list, are that.
    pub test: fn(&[Operand]) -> bool,
}

/// How the instructions of a text-only encoding are read, checked and printed.
#[derive(Debug)]
pub struct Syntax {
    /// Reads a line as this instruction.
    pub parse: fn(&'static Desc, &str, &Target) -> Result<Inst, ParseError>,
    /// Checks that the target has the instruction, with these operands and modifiers.
    pub check: fn(View<'_>, &Target) -> Result<(), crate::EncodeError>,
    /// Prints it, with the name of each symbol by its number.
    pub print: fn(View<'_>, &[String], &mut Text),
    /// Shows people how it is written for the target.
    pub synopsis: fn(&'static Desc, &Target) -> Synopsis,
}

/// An instruction as a manual would show it.
#[derive(Debug)]
pub struct Synopsis {
    /// How it is written, with the names of its fields.
    pub line: String,
    /// What each field may be, unless the target has no use for it.
    pub fields: Vec<Option<String>>,
}

/// What a text-only instruction has instead of bits.
#[derive(Clone, Copy, Debug)]
pub struct Spelled {
    /// Its own words.
    pub words: &'static Words,
    /// The syntax of its encoding.
    pub syntax: &'static Syntax,
}
