//! Matches the fields of an instruction struct with those of a layout, when the crate is compiled.

use super::bits::{Bits, Field};
use super::desc::{MAX_OPERANDS, OperandDesc, Role, position};
use super::implicit::{Effects, Registers};
use super::layout::{Layout, Member, Shown};
use crate::compile_time::each;
use crate::name::Name;

/// How a list of operands fits one layout. Instructions with the same fields share it.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The layout.
    pub layout: &'static Layout,
    pub(crate) opcode_offset: u32,
    /// For each operand, the index of its field; past the end if there is none.
    fields: [u8; MAX_OPERANDS],
    /// The bits that say which instruction this is: the fixed ones and the opcode.
    pub(crate) identity_mask: u64,
    /// Those among the next 64 bits, which only a layout with a prefix has.
    pub(crate) further_mask: u64,
    /// The bits that are set whatever the opcode and the operands.
    pub(crate) preset: Bits,
    /// The bits of modifiers that this instruction lacks, and of fields that it fixes. Where one of them is not as
    /// preset, the word means something else.
    pub(crate) forbidden: Bits,
    /// The bits that hold an operand's flags. A field that overlaps them keeps only its other bits.
    pub(crate) claimed: Bits,
    /// The registers that operands without bits stand for.
    pub(crate) implied: Effects,
    /// The operands that leave all bits clear when they have their default, as a set of indices.
    pub(crate) quiet: u16,
    /// The operands that can show in the text. A modifier without a field has its default, and does not.
    pub(crate) printed: u16,
    pub(crate) shows_suffix: bool,
}

impl Binding {
    /// The field of operand `index`.
    #[inline]
    pub const fn field(&self, index: usize) -> Option<&'static Field> {
        let field = self.fields[index] as usize;
        if field < self.layout.fields.len() { Some(&self.layout.fields[field]) } else { None }
    }

    /// How many of `members` can hold an instruction with these operands.
    #[doc(hidden)]
    pub const fn count(operands: &[OperandDesc], members: &[Member]) -> usize {
        let mut count = 0;
        each!(member in members => {
            count += suits(operands, member.layout) as usize;
        });
        count
    }

    /// Binds the operands to those members. `fixed` gives values to fields that no operand fills.
    #[doc(hidden)]
    pub const fn all<const N: usize>(operands: &[OperandDesc], members: &[Member], fixed: &[(Name, u64)]) -> [Self; N] {
        let mut bindings = [Self::empty(&members[0]); N];
        let mut count = 0;
        each!(member in members => {
            if suits(operands, member.layout) {
                bindings[count] = Self::new(operands, member, fixed);
                count += 1;
            }
        });
        let has_operands = matches!(operands, [first, ..] if first.kind.style.is_positional());
        while count > 0 {
            count -= 1;
            bindings[count].shows_suffix = shows_suffix(bindings[count].layout, has_operands, &bindings);
        }
        bindings
    }

    const fn empty(member: &Member) -> Self {
        let mut opcode = Bits::ZERO;
        member.layout.opcode.write(&mut opcode, !0);
        Self {
            layout: member.layout,
            opcode_offset: member.opcode_offset,
            fields: [u8::MAX; MAX_OPERANDS],
            identity_mask: member.layout.fixed_mask as u64 | opcode.0[0],
            further_mask: (member.layout.fixed_mask >> 64) as u64 | opcode.0[1],
            preset: Bits::ZERO,
            forbidden: Bits::ZERO,
            claimed: Bits::ZERO,
            implied: Effects { defs: Registers::NONE, uses: Registers::NONE },
            quiet: 0,
            printed: 0,
            shows_suffix: false,
        }
    }

    const fn new(operands: &[OperandDesc], member: &Member, fixed: &[(Name, u64)]) -> Self {
        let mut binding = Self::empty(member);
        let mut occupied = Bits::ZERO;
        each!(place, field in member.layout.fields => {
            each!((_, bit) in field.flags => {
                binding.forbidden.set(*bit);
            });
            match position(operands, &field.name) {
                Some(index) if !matches!(operands[index].role, Role::Tied(_)) => {
                    binding.fields[index] = place as u8;
                    binding.claim(field, &operands[index]);
                    field.write(&mut occupied, !0);
                }
                _ => binding.leave(field, fixed),
            }
        });
        each!(index, operand in operands => {
            binding.quiet |= (is_quiet(operand, binding.field(index)) as u16) << index;
            let has_place = operand.kind.style.is_positional() || binding.field(index).is_some();
            binding.printed |= ((has_place && !matches!(operand.role, Role::Tied(_))) as u16) << index;
        });
        let fixed = member.layout.fixed_bits;
        binding.preset = binding.preset.without(occupied).with(Bits([fixed as u64, (fixed >> 64) as u64, 0]));
        binding.forbidden = binding.forbidden.without(occupied).without(binding.claimed);
        binding
    }

    const fn claim(&mut self, field: &Field, operand: &OperandDesc) {
        each!((flag, bit) in field.flags => {
            if operand.kind.flags.contains(*flag) {
                self.claimed.set(*bit);
            }
        });
        let implied = if operand.role.is_def() { &mut self.implied.defs } else { &mut self.implied.uses };
        *implied = implied.union(field.window.implies);
    }

    const fn leave(&mut self, field: &Field, fixed: &[(Name, u64)]) {
        let (mut value, mut bound) = (field.unused, if field.window.selector { 0 } else { !field.unused });
        each!((name, given) in fixed => {
            if name.is(&field.name) {
                (value, bound) = (*given, !0);
            }
        });
        field.write(&mut self.preset, value as u128);
        if bound != 0 {
            field.write(&mut self.forbidden, bound as u128);
        }
    }
}

pub(crate) const fn field_named(layout: &'static Layout, name: &Name) -> Option<&'static Field> {
    each!(field in layout.fields => {
        if field.name.is(name) {
            return Some(field);
        }
    });
    None
}

const fn is_quiet(operand: &OperandDesc, field: Option<&Field>) -> bool {
    let kind = operand.kind;
    match field {
        Some(field) => kind.is_immediate() && kind.accepts.is_none() && kind.default.number() == field.code(0),
        None => true,
    }
}

/// Whether the instruction has the operands that the layout requires.
const fn suits(operands: &[OperandDesc], layout: &Layout) -> bool {
    each!(field in layout.fields => {
        if field.required && position(operands, &field.name).is_none() {
            return false;
        }
    });
    true
}

const fn shows_suffix(layout: &Layout, has_operands: bool, siblings: &[Binding]) -> bool {
    if has_operands && matches!(layout.shown, Shown::IfAmbiguous) {
        each!(sibling in siblings => {
            let other = sibling.layout;
            if matches!(other.shown, Shown::IfAmbiguous) && !other.suffix.eq_ignore_ascii_case(layout.suffix) {
                return true;
            }
        });
    }
    matches!((layout.shown, has_operands), (Shown::Always, _) | (Shown::WithOperands, true))
}
