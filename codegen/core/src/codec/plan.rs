//! The quick way to read the operands of one form: cut out each one's bits, and look up what they meant before.

use super::memo::{Memo, Step};
use super::unpack::Unpacker;
use crate::declare::bits::Bits;
use crate::declare::desc::{Desc, Form, MAX_OPERANDS, Role};
use crate::declare::kind::Width;
use crate::declare::layout::Issue;
use crate::inst::Inst;
use crate::operand::Operand;

/// A field of up to this many bits is nearly always zero, unlike an offset.
const SWITCH_BITS: u8 = 4;
/// Copying this many defaults at once costs less than a loop over fewer.
const DEFAULTS: usize = 6;

/// One form of one instruction, prepared for decoding.
pub(super) struct Plan {
    identity_mask: u64,
    identity: u64,
    /// The bits that have a meaning of their own, which is rare: flags, switches, and modifiers that must not be set.
    special: Bits,
    pub issue: Issue,
    pub size: u8,
    tied: bool,
    /// The operands that wait for the others, as a set of indices.
    late: u16,
    /// Those, and the others that the first look at the memory cannot settle.
    open: u16,
    /// With no special bit set, the operands from this one on have their defaults.
    eager: u8,
    /// Those defaults.
    defaults: [Operand; DEFAULTS],
    count: u8,
    desc: &'static Desc,
    form: Form,
    steps: [Step; MAX_OPERANDS],
}

impl Plan {
    pub fn new(desc: &'static Desc, form: Form, memo: &mut Memo) -> Self {
        let mut plan = Self {
            identity_mask: form.binding.identity_mask,
            identity: form.identity(),
            special: form.binding.claimed.with(form.binding.forbidden),
            issue: form.layout().issue,
            size: form.layout().size,
            tied: desc.operands.iter().any(|declared| matches!(declared.role, Role::Tied(_))),
            late: 0,
            open: 0,
            eager: desc.operands.len() as u8,
            count: desc.operands.len() as u8,
            defaults: [Operand::ABSENT; _],
            desc,
            form,
            steps: Default::default(),
        };
        for (index, declared) in desc.operands.iter().enumerate() {
            plan.steps[index] = memo.step(declared, form.binding.field(index));
            plan.late |= u16::from(declared.is_sized_by_others()) << index;
            plan.open |= plan.late | u16::from(plan.steps[index].has_bit_apart()) << index;
        }
        for index in (0..desc.operands.len()).rev() {
            let field = form.binding.field(index);
            if desc.operands.len() - index > DEFAULTS
                || form.binding.quiet >> index & 1 == 0
                || field.is_some_and(|field| field.width > SWITCH_BITS)
            {
                break;
            }
            field.inspect(|field| field.write(&mut plan.special, !0));
            plan.eager = index as u8;
        }
        for (default, declared) in plan.defaults.iter_mut().zip(&desc.operands[plan.eager.into()..]) {
            *default = declared.kind.default;
        }
        plan
    }

    #[inline]
    pub fn serves(&self, word: u64, second: bool) -> bool {
        word & self.identity_mask == self.identity && (self.issue == Issue::Second) == second
    }

    /// Does what [`Unpacker::unpack`] does, but does not say why it fails.
    #[inline(always)]
    pub fn run<const SECOND: bool>(&self, unpacker: &mut Unpacker<'_>, memo: &mut Memo, inst: &mut Inst) -> Option<()> {
        let mut bits = unpacker.bits;
        let special = bits.intersects(self.special);
        if special || unpacker.bytes.len() < usize::from(self.size) {
            unpacker.check(self.desc, self.form).ok()?;
            bits = bits.without(self.form.binding.claimed);
        }
        let words = [bits.0[0], bits.0[1], bits.0[2], 0];
        let mut open = self.open;
        let operands = unpacker.begin(inst, self.desc, self.form, SECOND, self.eager.into(), &self.defaults);
        let read = &mut operands[..usize::from(if special { self.count } else { self.eager })];
        for (index, (operand, step)) in read.iter_mut().zip(&self.steps).enumerate() {
            if !memo.copy(*step, &words, operand) {
                open |= 1 << index;
            }
        }
        if open != 0 {
            self.fill(unpacker, memo, inst, &words, open)?;
        }
        if special || self.tied {
            unpacker.finish(self.form, inst);
        }
        Some(())
    }

    /// Fills in the operands that the first look at the memory left open.
    #[inline(never)]
    fn fill(
        &self,
        unpacker: &mut Unpacker<'_>,
        memo: &mut Memo,
        inst: &mut Inst,
        words: &[u64; 4],
        open: u16,
    ) -> Option<()> {
        let part = inst.last();
        let mut set = u32::from(open & !self.late) | u32::from(self.late) << MAX_OPERANDS;
        while set != 0 {
            let (late, index) =
                (set.trailing_zeros() as usize >= MAX_OPERANDS, set.trailing_zeros() as usize % MAX_OPERANDS);
            set &= set - 1;
            let mut step = self.steps[index].for_top_bit(words);
            if late && let Width::Computed(width) = self.desc.operands[index].kind.width {
                step = step.for_width(width(&inst.view_from(part).related(index), unpacker.target));
            }
            let decoded = memo.get(step, words, || unpacker.decode(self.form, inst, index).ok())?;
            inst.operands[part.start + index] =
                unpacker.resolve(decoded, self.form, part.desc, index, |value| memo.may_have_code(value)).ok()?;
        }
        Some(())
    }
}
