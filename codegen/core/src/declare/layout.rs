//! Encodings.

use super::bits::Field;
use super::implicit::{Classes, Implicit};
use crate::compile_time::each;
use crate::inst::{Inst, View};
use crate::predicate::{Condition, Predicate};
use crate::target::Target;

/// A rule that ties operands together. It returns the rule in words, and the operand that breaks it.
pub type Rule = fn(&Inst, &Target) -> Result<(), Violation>;

/// A broken [`Rule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The operand to point at, among all of the instruction's.
    pub operand: usize,
    /// What the rule asks for.
    pub rule: &'static str,
}

/// What an instruction or an encoding states beside its operands and bits. An instruction has its own facts and those
/// of its encoding.
#[derive(Debug)]
pub struct Facts {
    /// The registers that are read implicitly.
    pub uses: Implicit,
    /// The registers that are written implicitly.
    pub defs: Implicit,
    /// The classes that apply.
    pub classes: Classes,
    /// The rules that the operands must obey.
    pub rules: &'static [Rule],
    /// How the operands give an address in memory. An instruction's own takes the place of its encoding's.
    pub address: Opaque,
    /// How long it takes. An instruction's own takes the place of its encoding's.
    pub timing: Option<TimingRule>,
}

/// How many cycles an instruction takes, each counted from its issue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// Until the next instruction can be issued.
    pub issue: u16,
    /// Until its unit takes another instruction.
    pub interval: u16,
    /// Until its results can be read.
    pub latency: u16,
}

/// Gives the [`Timing`] of an instruction on a target. The view may lack its operands.
pub type TimingRule = fn(View<'_>, &Target) -> Timing;

/// Semantics, which only an emulator looks into. This crate just carries them, so that they can be left out.
pub type Opaque = Option<&'static (dyn std::any::Any + Send + Sync)>;

/// When the mnemonic is printed with a layout's suffix. The assembler always takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// Always.
    Always,
    /// If the instruction has operands beside its modifiers.
    WithOperands,
    /// If it also has another such form to tell it from.
    IfAmbiguous,
    /// Never.
    Never,
}

/// A layout's place in a word that may hold two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issue {
    /// The instruction has the word to itself.
    Alone,
    /// The first of two.
    First,
    /// The second of two.
    Second,
}

/// One arrangement of bits.
#[derive(Debug)]
pub struct Layout {
    /// The name of its struct.
    pub name: &'static str,
    /// Where it exists.
    pub predicate: &'static Predicate,
    /// The size in bytes, without a literal.
    pub size: u8,
    /// The bits that identify it, among the first 128. With some past the first 64, it is a prefixed layout: it wins
    /// over an instruction that is only the prefix.
    pub fixed_mask: u128,
    /// Their values.
    pub fixed_bits: u128,
    /// Where the opcode goes, among the first 128 bits.
    pub opcode: Field,
    /// Where the operands go.
    pub fields: &'static [Field],
    /// How many bytes a literal after it may have: 0, 4 or 8.
    pub literal: u8,
    /// What it adds to the mnemonic.
    pub suffix: &'static str,
    /// When that is printed.
    pub shown: Shown,
    /// Whether it shares its word.
    pub issue: Issue,
    /// What holds for every instruction in it.
    pub facts: Facts,
}

/// A layout as a member of an encoding.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// The layout.
    pub layout: &'static Layout,
    /// Added to an instruction's opcode in this layout.
    pub opcode_offset: u32,
}

/// One layout, or several that an instruction may choose from. [`encoding`](crate::encoding) declares one.
pub trait Encoding {
    /// Where one of its layouts exists.
    type Requires: Condition;
    /// The name of its struct.
    const NAME: &'static str;
    /// The layouts, the preferred one first.
    const MEMBERS: &'static [Member];
    /// How its instructions are written, if they are text only.
    const SYNTAX: Option<&'static crate::dotted::Syntax> = None;
}

/// Joins the members of several encodings, each with a further opcode offset.
#[doc(hidden)]
pub const fn join<const N: usize>(encodings: &[(&[Member], u32)]) -> [Member; N] {
    let mut joined = [encodings[0].0[0]; N];
    let mut count = 0;
    each!((members, offset) in encodings => {
        each!(member in members => {
            joined[count] = Member { layout: member.layout, opcode_offset: member.opcode_offset + *offset };
            count += 1;
        });
    });
    joined
}
