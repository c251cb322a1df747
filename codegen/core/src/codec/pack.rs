//! Chooses a form for an instruction, checks its operands against it, and writes the bits.

use super::error::{EncodeError, Misfit};
use super::{Encoded, MAX_BYTES};
use crate::declare::bits::{Bits, Field};
use crate::declare::desc::{Form, Role};
use crate::declare::kind::{Kind, Room, Values, Width};
use crate::declare::layout::Issue;
use crate::declare::run::Meaning;
use crate::inst::{Inst, View};
use crate::operand::{Flags, Operand, Value};
use crate::target::Target;

/// The bits of one instruction, while its operands are written.
#[derive(Clone, Copy)]
struct Packer<'a> {
    target: &'a Target,
    bits: Bits,
    /// The literal's bits, or the symbol that stands for them, and its size, which is 0 without one.
    literal: (Operand, usize),
    /// The first operand that has no bits yet: a virtual register or a symbol.
    unresolved: Option<usize>,
}

/// An operand that does not fit a form. Of several forms, the one that got furthest explains it best.
#[derive(Clone, Copy)]
struct Failure {
    progress: usize,
    operand: usize,
    misfit: Misfit,
}

impl Packer<'_> {
    /// Writes one part of an instruction, whose operands start at `start`. Those outside `touched` have their defaults.
    #[inline(always)]
    fn part(&mut self, view: View<'_>, form: Form, start: usize, touched: u16) -> Result<(), Failure> {
        self.bits = self.bits.with(form.binding.preset);
        form.layout().opcode.write(&mut self.bits, form.opcode.into());
        // Modifiers come last and rule out most forms, so they are tried first.
        let count = view.desc.operands.len();
        let mut left = u32::from(touched | !form.binding.quiet) & ((1 << count) - 1);
        while let Some(index) = left.checked_ilog2().map(|index| index as usize) {
            left ^= 1 << index;
            if form.binding.quiet >> index & 1 == 1 && view.operands[index] == view.desc.operands[index].kind.default {
                continue;
            }
            if self.plain_register(view, form, index).is_none()
                && let Err(misfit) = self.operand(view, form, index, start)
            {
                // A list of the wrong length gets less far than one with a wrong element.
                let progress = 2 * (count - index) - usize::from(matches!(misfit, Misfit::Count(_)));
                return Err(Failure { progress, operand: start + index, misfit });
            }
        }
        Ok(())
    }

    /// Writes what most operands are: whole registers that fit. Anything else is left to [`operand`](Self::operand).
    #[inline(always)]
    fn plain_register(&mut self, view: View<'_>, form: Form, index: usize) -> Option<()> {
        let (declared, operand) = (&view.desc.operands[index], &view.operands[index]);
        let (Value::Register(register), None) = (operand.value(), declared.only) else { return None };
        let field = form.binding.field(index)?;
        let is_whole = (operand.flags | (declared.kind.flags & Flags::HIGH)).is_empty();
        let is_sized = matches!(declared.kind.width, Width::Fixed(width) if width == register.width);
        let (_, code) =
            (is_whole && is_sized).then(|| declared.kind.register_code(register, register.width, self.target))??;
        field.stored(code).map(|stored| field.write(&mut self.bits, stored.into()))
    }

    #[inline(never)]
    fn operand(&mut self, view: View<'_>, form: Form, index: usize, start: usize) -> Result<(), Misfit> {
        let declared = &view.desc.operands[index];
        let (kind, operand) = (declared.kind, view.operands[index]);
        if !declared.is_available(operand, self.target) {
            return Err(Misfit::Unavailable);
        }
        let Some(field) = form.binding.field(index) else {
            return match declared.role {
                Role::Tied(def) if ties(operand, view.operands[usize::from(def)]) => Ok(()),
                Role::Tied(_) => Err(Misfit::Untied),
                _ => Err(Misfit::NoField),
            };
        };
        let place = Place { kind, field, literal: form.layout().literal, index: start + index };
        let width = match kind.width {
            _ if operand.is_absent() && field.pieces.is_empty() => return Ok(()),
            Width::Fixed(width) => width,
            Width::Computed(width) => match width(&view.related(index), self.target) {
                0 if operand.is_absent() => {
                    field.write(&mut self.bits, field.unused.into());
                    return Ok(());
                }
                0 => return Err(Misfit::Unwanted),
                width => width,
            },
            Width::Scattered(widths) => {
                let elements = view.list(index);
                let room =
                    Room { capacity: field.capacity(), written: elements.first().map_or(0, |first| first.width()) };
                return self.list(&place, elements, &widths(&view.related(index), self.target, room));
            }
        };
        let stored = self.value(&place, operand, width)?;
        field.write(&mut self.bits, stored.into());
        Ok(())
    }

    fn list(&mut self, place: &Place, elements: &[Operand], widths: &[u8]) -> Result<(), Misfit> {
        let capacity = place.field.capacity();
        if elements.len() != widths.len() || !(1..=capacity).contains(&widths.len()) {
            return Err(Misfit::Count(widths.len()));
        }
        let mut stored = 0;
        for (element, &width) in elements.iter().zip(widths).rev() {
            stored = stored << place.field.code_width() | u128::from(self.value(place, *element, width)?);
        }
        place.field.write(&mut self.bits, stored);
        Ok(())
    }

    /// Writes an operand's flags and literal, and returns what its field must hold.
    #[inline(always)]
    fn value(&mut self, place: &Place, mut operand: Operand, width: u8) -> Result<u64, Misfit> {
        let Place { kind, field, .. } = *place;
        let mut unstored = operand.flags - Flags::SPELLING;
        if !unstored.is_empty() {
            (operand, unstored) = self.flags(place, operand)?;
        }
        if matches!(operand.value(), Value::Virtual(_) | Value::Symbol(_)) {
            self.unresolved = Some(place.index);
        }
        let mut code = match (kind.values, operand.value()) {
            (Values::Coded(_), _) => self.code(place, operand, width)?,
            (_, Value::Integer(number)) if kind.allows_number(number, self.target) => number,
            (_, Value::Symbol(_)) => return Ok(0),
            _ => return Err(Misfit::Kind { width }),
        };
        if let Some((first, bit)) = field.window.halves
            && kind.flags.contains(Flags::HIGH)
            && code >= first
        {
            if code & bit != 0 {
                return Err(Misfit::Field);
            }
            code |= if unstored.contains(Flags::HIGH) { bit } else { 0 };
            unstored -= Flags::HIGH;
        }
        // A virtual register may be placed anywhere, so it never counts as the one register that a field implies.
        let implied_virtual = field.pieces.is_empty() && matches!(operand.value(), Value::Virtual(_));
        match field.stored(code) {
            _ if !unstored.is_empty() => Err(Misfit::Flags(unstored)),
            Some(stored) if !implied_virtual => Ok(stored),
            None if !matches!(kind.values, Values::Coded(_)) => Err(Misfit::Range(field.range())),
            _ => Err(Misfit::Field),
        }
    }

    /// Writes the flags that have a bit. Returns the operand, and the flags that are left.
    fn flags(&mut self, place: &Place, operand: Operand) -> Result<(Operand, Flags), Misfit> {
        let mut unstored = operand.flags - Flags::SPELLING;
        if !place.kind.flags.contains(unstored) {
            return Err(Misfit::Flags(unstored - place.kind.flags));
        }
        for &(flag, bit) in place.field.flags.iter().filter(|(flag, _)| operand.flags.contains(*flag)) {
            self.bits.set(bit);
            unstored -= flag;
        }
        let folded = place.kind.fold.filter(|_| place.field.flags.is_empty()).and_then(|fold| fold(operand));
        Ok(folded.map_or((operand, unstored), |folded| (folded, folded.flags - Flags::SPELLING)))
    }

    #[inline(always)]
    fn code(&mut self, place: &Place, operand: Operand, width: u8) -> Result<i64, Misfit> {
        let (run, code) = place.kind.code(operand, width, place.literal, self.target).ok_or(Misfit::Kind { width })?;
        if let Meaning::Literal(literal) = run.meaning {
            let stored = match operand.value() {
                Value::Integer(number) => Operand::integer(literal.stored(number).unwrap_or_default() as i64),
                symbol => Operand::new(symbol),
            };
            if place.literal == 0 {
                return Err(Misfit::Field);
            }
            let earlier = std::mem::replace(&mut self.literal, (stored, literal.size()));
            if earlier.1 != 0 && earlier != self.literal {
                return Err(Misfit::SecondLiteral);
            }
        }
        Ok(code)
    }

    #[inline]
    fn finish(&self, form: Form) -> Encoded {
        let mut bytes = [0; MAX_BYTES];
        let words = bytes.as_chunks_mut().0.iter_mut().zip(self.bits.0);
        words.for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        let size = usize::from(form.layout().size);
        let (literal, literal_size) = self.literal;
        bytes[size..size + 8].copy_from_slice(&literal.number().to_le_bytes());
        Encoded { bytes, len: (size + literal_size) as u8 }
    }
}

/// Where an operand goes.
struct Place {
    kind: &'static Kind,
    field: &'static Field,
    /// How many bytes the layout has for a literal.
    literal: u8,
    index: usize,
}

/// Until registers are allocated, a tied operand may differ from its def.
fn ties(tied: Operand, def: Operand) -> bool {
    tied.is_absent() || tied.value() == def.value() || matches!(tied.value(), Value::Virtual(_))
}

/// An instruction in the form that was chosen for it.
pub(crate) struct Packed {
    pub encoded: Encoded,
    pub unresolved: Option<usize>,
}

/// Gives `inst` the first of `forms` that holds its operands. `touched` has a bit for each operand of its first part that
/// may differ from its default.
#[inline(always)]
pub(crate) fn pack(
    inst: &mut Inst,
    target: &Target,
    forms: impl Iterator<Item = Form>,
    touched: u16,
) -> Result<Packed, EncodeError> {
    let given = inst.first.form;
    let issue = if inst.second.is_some() { Issue::First } else { Issue::Alone };
    let mut best: Option<Failure> = None;
    for form in forms.filter(|form| form.layout().issue == issue) {
        inst.first.form = Some(form);
        match pack_as(inst, form, target, touched) {
            Ok(packed) => return Ok(packed),
            Err(failure) if best.is_none_or(|best| best.progress <= failure.progress) => best = Some(failure),
            Err(_) => {}
        }
    }
    inst.first.form = given;
    Err(match best {
        Some(Failure { operand, misfit, .. }) => EncodeError::operand(inst, target, operand, misfit),
        None => EncodeError::no_form(inst, target),
    })
}

#[inline(always)]
fn pack_as(inst: &mut Inst, form: Form, target: &Target, touched: u16) -> Result<Packed, Failure> {
    let mut packer = Packer { target, bits: Bits::ZERO, literal: (Operand::ABSENT, 0), unresolved: None };
    packer.part(inst.view(), form, 0, touched)?;
    if let Some(second) = &mut inst.second {
        let same_word =
            |other: &Form| other.layout().issue == Issue::Second && other.layout().size == form.layout().size;
        second.form = second.desc.forms(target).find(same_word);
        let second = *second;
        let unpaired = Failure { progress: 0, operand: second.start, misfit: Misfit::NotSecond };
        packer.part(inst.view_from(second), second.form.ok_or(unpaired)?, second.start, u16::MAX)?;
    }
    let second_rules = inst.second.map_or(&[][..], |second| second.desc.facts.rules);
    for rules in [form.layout().facts.rules, inst.desc().facts.rules, second_rules] {
        for rule in rules {
            rule(inst, target).map_err(|broken| Failure {
                progress: usize::MAX,
                operand: broken.operand,
                misfit: Misfit::Rule(broken.rule),
            })?;
        }
    }
    Ok(Packed { encoded: packer.finish(form), unresolved: packer.unresolved })
}
