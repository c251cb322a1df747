//! What an instruction struct expands to.

use super::binding::Binding;
use super::bits::Bits;
use super::implicit::{Effects, Purposes, Registers};
use super::kind::{Kind, MAX_RELATED, Width};
use super::layout::{Facts, Layout, Opaque};
use crate::compile_time::{each, fail};
use crate::dotted::Spelled;
use crate::name::Name;
use crate::pattern::Pattern;
use crate::predicate::{Always, Condition, Predicate};
use crate::target::Target;

/// The most fields that an instruction struct can have.
pub const MAX_OPERANDS: usize = 16;

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads it.
    Use,
    /// Writes it.
    Def,
    /// Writes it before all sources are read, so that it must not share a register with one.
    EarlyClobber,
    /// Reads it from the registers of the def with this index. It is neither written in text nor encoded.
    Tied(u8),
}

impl Role {
    /// Whether the operand is written.
    #[inline]
    pub const fn is_def(self) -> bool {
        matches!(self, Self::Def | Self::EarlyClobber)
    }
}

/// One field of an instruction struct.
#[derive(Clone, Copy, Debug)]
pub struct OperandDesc {
    /// The field's name.
    pub name: Name,
    /// Its constraints: register class, width, alignment, range and modifiers.
    pub kind: &'static Kind,
    /// Whether it is read or written.
    pub role: Role,
    /// What it is for, as its field and its type say.
    pub purposes: Purposes,
    /// Where it may differ from its default, if not everywhere.
    pub only: Option<&'static Predicate>,
    /// The index of each operand that the kind calls related; past the end if there is none.
    pub(crate) related: [u8; MAX_RELATED],
}

impl OperandDesc {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        kind: &'static Kind,
        role: Role,
        purposes: Purposes,
        only: Option<&'static Predicate>,
    ) -> Self {
        let purposes = purposes.union(kind.purposes);
        Self { name: Name::new(name), kind, role, purposes, only, related: [u8::MAX; MAX_RELATED] }
    }

    /// Whether it has one of these purposes.
    #[inline]
    pub const fn serves(&self, purposes: Purposes) -> bool {
        self.purposes.intersects(purposes)
    }

    /// Whether it may hold `value` on `target`, as far as [`only`](Self::only) decides.
    #[inline]
    pub fn is_available(&self, value: crate::Operand, target: &Target) -> bool {
        self.only.is_none_or(|only| value == self.kind.default || only.holds(target))
    }

    /// The index of the operand that the kind's `place`th related name stands for, if the instruction has it.
    #[inline]
    pub const fn related(&self, place: usize) -> Option<usize> {
        if self.related[place] == u8::MAX { None } else { Some(self.related[place] as usize) }
    }

    /// Whether its width is only known once the other operands are.
    #[inline]
    pub(crate) const fn is_sized_by_others(&self) -> bool {
        !matches!(self.kind.width, Width::Fixed(_)) && !self.kind.related.is_empty()
    }

    /// Whether the instruction goes without this operand on `target`, whatever the others are.
    #[inline]
    pub fn is_dropped(&self, target: &Target) -> bool {
        matches!(self.kind.width, Width::Computed(width) if self.kind.related.is_empty() && width(&Default::default(), target) == 0)
    }

    /// Finds each operand's related ones.
    #[doc(hidden)]
    #[track_caller]
    pub const fn link<const N: usize>(unlinked: [Self; N]) -> [Self; N] {
        if N > MAX_OPERANDS {
            fail!("an instruction has at most ", { MAX_OPERANDS }, " fields; merge some modifiers into one type");
        }
        let mut operands = unlinked;
        each!(index, operand in &unlinked => {
            each!(place, name in operand.kind.related => {
                if let Some(found) = position(&unlinked, name) {
                    operands[index].related[place] = found as u8;
                }
            });
        });
        operands
    }
}

pub(crate) const fn position(operands: &[OperandDesc], name: &Name) -> Option<usize> {
    each!(index, operand in operands => {
        if operand.name.is(name) {
            return Some(index);
        }
    });
    None
}

/// An instruction's opcode and encoding on some processors.
#[derive(Debug)]
pub struct Placement {
    /// Where it holds.
    pub predicate: &'static Predicate,
    /// The opcode, before a layout's offset.
    pub opcode: u32,
    /// How the operands fit each layout of the encoding, the preferred one first.
    pub bindings: &'static [Binding],
}

/// An instruction in one layout.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// How the operands fit the layout.
    pub binding: &'static Binding,
    /// The value of the layout's opcode field.
    pub opcode: u32,
}

impl Form {
    /// The layout.
    #[inline]
    pub const fn layout(self) -> &'static Layout {
        self.binding.layout
    }

    /// Whether a mnemonic with this suffix asks for it.
    #[inline]
    pub fn has_suffix(self, suffix: &str) -> bool {
        self.layout().suffix.eq_ignore_ascii_case(suffix)
    }

    /// The value of a bit that no operand fills: a fixed one, one of the opcode, or one of a field that is left unused.
    pub const fn preset_bit(self, bit: u8) -> bool {
        self.identifying_bits().with(self.binding.preset).get(bit)
    }

    /// The fixed bits and the opcode.
    #[inline]
    pub(crate) const fn identifying_bits(self) -> Bits {
        let fixed = self.layout().fixed_bits;
        let mut bits = Bits([fixed as u64, (fixed >> 64) as u64, 0]);
        self.layout().opcode.write(&mut bits, self.opcode as u128);
        bits
    }

    /// The values of the bits in [`Binding::identity_mask`].
    #[inline]
    pub(crate) const fn identity(self) -> u64 {
        self.identifying_bits().0[0]
    }

    /// The values of the bits in [`Binding::further_mask`].
    #[inline]
    pub(crate) const fn further_identity(self) -> u64 {
        self.identifying_bits().0[1]
    }
}

impl Placement {
    #[inline]
    pub(crate) const fn form(&self, binding: &'static Binding) -> Form {
        Form { binding, opcode: self.opcode + binding.opcode_offset }
    }
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.binding, other.binding) && self.opcode == other.opcode
    }
}

/// Another name of an instruction.
#[derive(Debug)]
pub struct Alias {
    /// The name.
    pub name: Name,
    /// Where the assembler takes it.
    pub accepted: &'static Predicate,
    /// Where it is the instruction's own name, and so is printed.
    pub printed: Option<&'static Predicate>,
}

/// Every fact about one instruction. [`instruction`](crate::instruction) derives it from the struct.
#[derive(Debug)]
pub struct Desc {
    /// The mnemonic.
    pub name: Name,
    /// What follows the mnemonic, if the instruction is text only.
    pub spelled: Option<Spelled>,
    /// Its other names.
    pub aliases: &'static [Alias],
    /// The struct's fields, in their order.
    pub operands: &'static [OperandDesc],
    /// Where it exists, and how it is encoded there.
    pub placements: &'static [Placement],
    /// What it states itself. Its encoding adds to this.
    pub facts: &'static Facts,
    /// Implicit registers of the encoding that this instruction does not touch.
    pub ignores: Registers,
    /// The pieces of IR that it computes.
    pub patterns: &'static [Pattern],
    /// The indices of two sources that can change places.
    pub commutes: Option<[u8; 2]>,
    /// What it computes.
    pub semantics: Opaque,
    /// The same instruction on older processors, if some fields have other types there. Each exists where the other
    /// does not.
    pub former: Option<&'static Desc>,
    /// The file and the line of the declaration.
    pub declared: (&'static str, u32),
    /// The name of its struct.
    pub rust_name: &'static str,
    /// The struct's doc comment, as one line.
    pub description: &'static str,
}

/// Some of the forms that an instruction has with one opcode.
#[derive(Clone, Copy)]
pub(crate) struct Candidates {
    placement: &'static Placement,
    /// The indices of their bindings, as a set.
    chosen: u64,
}

impl Candidates {
    #[inline]
    pub fn forms(self) -> impl Iterator<Item = Form> {
        members(self.chosen).map(move |index| self.placement.form(&self.placement.bindings[index]))
    }
}

impl Desc {
    /// Itself, or its [`former`](Self::former) edition if `target` has that.
    #[inline]
    pub fn on(&'static self, target: &Target) -> &'static Self {
        self.former.filter(|former| former.exists_on(target)).unwrap_or(self)
    }

    /// Its forms on `target`, the preferred one first.
    #[inline]
    pub fn forms(&'static self, target: &Target) -> impl Iterator<Item = Form> {
        let placement = self.placement(target);
        let bindings = placement.bindings.iter().filter(|binding| binding.layout.predicate.holds(target));
        bindings.map(|binding| placement.form(binding))
    }

    /// Those of them that are `wanted`, to go through many times.
    pub(crate) fn candidates(&self, target: &Target, wanted: impl Fn(Form) -> bool) -> Candidates {
        let placement = self.placement(target);
        let suits =
            |binding: &'static Binding| binding.layout.predicate.holds(target) && wanted(placement.form(binding));
        let chosen = placement.bindings.iter().rev().fold(0, |set, binding| set << 1 | u64::from(suits(binding)));
        Candidates { placement, chosen }
    }

    #[inline]
    fn placement(&self, target: &Target) -> &'static Placement {
        static NOWHERE: Placement = Placement { predicate: Always::PREDICATE, opcode: 0, bindings: &[] };
        self.placements.iter().find(|placement| placement.predicate.holds(target)).unwrap_or(&NOWHERE)
    }

    /// Whether `target` has this instruction.
    #[inline]
    pub fn exists_on(&'static self, target: &Target) -> bool {
        self.forms(target).next().is_some()
    }

    /// The mnemonic that is printed for `target`.
    #[inline]
    pub fn mnemonic(&self, target: &Target) -> &'static str {
        let own = self.aliases.iter().find(|alias| alias.printed.is_some_and(|printed| printed.holds(target)));
        own.map_or(&self.name, |alias| &alias.name).as_str()
    }

    /// Whether this is its name on some processor.
    #[inline]
    pub(crate) fn has_name(&self, name: &str) -> bool {
        let same = |own: &Name| own.as_str() == name || own.as_str().eq_ignore_ascii_case(name);
        same(&self.name) || self.aliases.iter().any(|alias| same(&alias.name))
    }

    /// Whether one of its forms has this suffix on some processor.
    #[inline]
    pub fn has_suffix(&self, suffix: &str) -> bool {
        let mut bindings = self.placements.iter().flat_map(|placement| placement.bindings);
        bindings.any(|binding| binding.layout.suffix.eq_ignore_ascii_case(suffix))
    }

    /// Whether the assembler takes `name`, which is one of its names, for it on `target`.
    #[inline]
    pub(crate) fn answers_to(&'static self, name: &str, target: &Target) -> bool {
        let mut aliases = self.aliases.iter().filter(|alias| alias.name.as_str().eq_ignore_ascii_case(name)).peekable();
        let accepted = match aliases.peek() {
            Some(_) => aliases.any(|alias| alias.accepted.holds(target)),
            None => self.mnemonic(target).as_ptr() == self.name.as_str().as_ptr(),
        };
        accepted && self.exists_on(target)
    }

    /// The field with this name.
    pub const fn operand(&self, name: &'static str) -> Option<&'static OperandDesc> {
        match position(self.operands, &Name::new(name)) {
            Some(index) => Some(&self.operands[index]),
            None => None,
        }
    }

    /// The index of the first field with one of these purposes.
    #[inline]
    pub fn serving(&self, purposes: Purposes) -> Option<usize> {
        self.operands.iter().position(|declared| declared.serves(purposes))
    }

    /// The implicit registers that count in every form, whatever the target and the operands.
    pub const fn certain_effects(&self) -> Effects {
        let (mut defs, mut uses) = (!0, !0);
        each!(placement in self.placements => {
            each!(binding in placement.bindings => {
                defs &= binding.layout.facts.defs.always.0;
                uses &= binding.layout.facts.uses.always.0;
            });
        });
        Effects {
            defs: Registers(defs).without(self.ignores).union(self.facts.defs.always),
            uses: Registers(uses).without(self.ignores).union(self.facts.uses.always),
        }
    }
}

impl PartialEq for Desc {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The members of a set of indices, in ascending order.
#[inline(always)]
pub(crate) fn members(set: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut set = set.into();
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
