//! Reads the operands of an instruction whose form is known.

use super::DecodeError;
use crate::declare::bits::{Bits, Field};
use crate::declare::desc::{Desc, Form};
use crate::declare::kind::{Kind, Room, Values, Width};
use crate::declare::run::{Literal, Meaning};
use crate::inst::Inst;
use crate::operand::{Flags, Operand};
use crate::target::Target;

/// What a code stands for.
#[derive(Clone, Copy)]
pub(super) enum Decoded {
    Operand(Operand),
    Literal(Literal),
}

/// The bytes of one instruction, while its operands are read.
pub(super) struct Unpacker<'a> {
    pub bytes: &'a [u8],
    pub bits: Bits,
    pub target: &'a Target,
    /// The size of the literal, once an operand has asked for one.
    pub literal_size: usize,
}

impl<'a> Unpacker<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], target: &'a Target) -> Self {
        Self { bytes, bits: Bits::load(bytes), target, literal_size: 0 }
    }

    /// Whether the opcode and the fixed bits are those of `form`.
    #[inline]
    pub fn is(&self, form: Form) -> bool {
        self.bits.0[0] & form.binding.identity_mask == form.identity()
            && self.bits.0[1] & form.binding.further_mask == form.further_identity()
    }

    /// Makes `inst` the instruction `desc`, with the operands that the bits give it.
    pub fn unpack(&mut self, desc: &'static Desc, form: Form, inst: &mut Inst) -> Result<(), DecodeError> {
        if self.bytes.len() < usize::from(form.layout().size) {
            return Err(DecodeError::Truncated);
        }
        if self.bits.unlike(form.binding.preset).intersects(form.binding.forbidden) {
            return Err(DecodeError::Modifier { mnemonic: desc.mnemonic(self.target) });
        }
        self.literal_size = 0;
        inst.reset(desc);
        inst.set_form(Some(form));
        for late in [false, true] {
            let mut due = desc.operands.iter().enumerate().filter(|(_, other)| other.is_sized_by_others() == late);
            due.try_for_each(|(index, _)| self.operand(form, inst, index))?;
        }
        inst.tie();
        Ok(())
    }

    /// Fills in operand `index` of `inst`.
    pub fn operand(&mut self, form: Form, inst: &mut Inst, index: usize) -> Result<(), DecodeError> {
        let desc = inst.desc();
        let operand = match self.decode(form, inst, index)? {
            Decoded::Operand(operand) => operand,
            Decoded::Literal(literal) => self.literal(literal, form, desc, index, |_| true)?,
        };
        inst.operands[index] = operand.with_flags(operand.flags | self.flags(form, desc, index));
        Ok(())
    }

    /// The flags of operand `index` that have bits beside its field.
    pub fn flags(&self, form: Form, desc: &Desc, index: usize) -> Flags {
        let flags = form.binding.field(index).map_or(&[][..], |field| field.flags);
        let set = flags.iter().filter(|(_, bit)| self.bits.get(*bit));
        set.fold(Flags::empty(), |flags, (flag, _)| flags | *flag) & desc.operands[index].kind.flags
    }

    /// What the field of operand `index` of `inst` stands for, without the flags beside it.
    pub fn decode(&self, form: Form, inst: &mut Inst, index: usize) -> Result<Decoded, DecodeError> {
        let view = inst.view();
        let (desc, target) = (view.desc, self.target);
        let declared = &desc.operands[index];
        let kind = declared.kind;
        let Some(field) = form.binding.field(index) else { return Ok(Decoded::Operand(kind.default)) };
        let stored = field.read(&self.bits.without(form.binding.claimed));
        let single = |width| decode(kind, field, stored as u64, width, target);
        let decoded = match kind.width {
            Width::Fixed(width) => single(width),
            Width::Computed(width) => match width(&view.related(index), target) {
                0 => Some(Decoded::Operand(Operand::ABSENT)),
                width => single(width),
            },
            Width::Scattered(widths) => {
                match widths(&view.related(index), target, Room { capacity: field.capacity(), written: 0 })[..] {
                    [] => None,
                    [width] => single(width),
                    ref widths => unpack_list(kind, field, stored, widths, target, inst).map(Decoded::Operand),
                }
            }
        };
        let available =
            |decoded: &Decoded| !matches!(decoded, Decoded::Operand(one) if !declared.is_available(*one, target));
        decoded.filter(available).ok_or_else(|| self.invalid(desc, index))
    }

    /// Reads the literal that operand `index` is. `may_have_code` can rule out that a value needs none.
    #[inline]
    pub fn literal(
        &mut self,
        literal: Literal,
        form: Form,
        desc: &Desc,
        index: usize,
        may_have_code: impl FnOnce(i64) -> bool,
    ) -> Result<Operand, DecodeError> {
        if literal.size() > form.layout().literal.into() {
            return Err(self.invalid(desc, index));
        }
        let rest = &self.bytes[usize::from(form.layout().size)..];
        let stored = match literal {
            Literal::Wide => rest.first_chunk().map(|bytes| u64::from_le_bytes(*bytes)),
            _ => rest.first_chunk().map(|bytes| u32::from_le_bytes(*bytes).into()),
        };
        let value = literal.value(stored.ok_or(DecodeError::Truncated)?);
        self.literal_size = self.literal_size.max(literal.size());
        if literal != Literal::Wide && !may_have_code(value) {
            return Ok(Operand::integer(value));
        }
        let usual = desc.operands[index].kind.integer_code(value, form.layout().literal, self.target);
        let flags = match usual.map(|(run, _)| run.meaning) {
            Some(Meaning::Literal(usual)) if usual.size() >= literal.size() => Flags::empty(),
            _ if literal == Literal::Wide => Flags::SPELLING,
            _ => Flags::LITERAL,
        };
        Ok(Operand::integer(value).with_flags(flags))
    }

    #[cold]
    fn invalid(&self, desc: &Desc, index: usize) -> DecodeError {
        DecodeError::Operand { mnemonic: desc.mnemonic(self.target), operand: desc.operands[index].name.as_str() }
    }
}

/// What the low bits of `stored` stand for in `field`.
fn decode(kind: &Kind, field: &Field, stored: u64, width: u8, target: &Target) -> Option<Decoded> {
    let mut code = field.code(stored);
    let mut flags = Flags::empty();
    if code < field.window.lowest {
        return None;
    }
    if let Some((first, bit)) = field.window.halves
        && kind.flags.contains(Flags::HIGH)
        && code >= first
    {
        flags.set(Flags::HIGH, code & bit != 0);
        code &= !bit;
    }
    if let Values::Coded(_) = kind.values {
        return kind.find_run(|run| {
            let operand = run.operand(code, width).filter(|_| run.predicate.holds(target))?;
            Some(match run.meaning {
                Meaning::Literal(literal) => Decoded::Literal(literal),
                _ => Decoded::Operand(operand.with_flags(flags)),
            })
        });
    }
    kind.allows_number(code, target).then_some(Decoded::Operand(Operand::integer(code)))
}

fn unpack_list(
    kind: &Kind,
    field: &Field,
    stored: u128,
    widths: &[u8],
    target: &Target,
    inst: &mut Inst,
) -> Option<Operand> {
    let elements = widths.iter().enumerate().map_while(|(place, &width)| {
        match decode(kind, field, (stored >> (place * usize::from(field.window.element))) as u64, width, target)? {
            Decoded::Operand(operand) => Some(operand),
            Decoded::Literal(_) => None,
        }
    });
    let before = inst.operands.len();
    let list = inst.list(elements);
    (inst.operands.len() - before == widths.len() && widths.len() <= field.capacity()).then_some(list)
}
