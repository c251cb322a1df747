//! Lets an instruction read a byte or a half of a register itself, where another would have taken that out for it.
//! That other one is lowered all the same, and dropped if nothing needs it.

use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Op, Type, Value};
use opsmith_codegen::select::{Choice, Input, Match};
use opsmith_core::{Desc, Flags, Inst, Name, Operand};

use super::Lowering;
use super::memory::set;
use crate::compile::emitter::{ZERO, words};
use crate::compile::intrinsics::{PACK, SIGNED_FIELD, UNSIGNED_FIELD};

const SDWA: Name = Name::new("sdwa");
const SELECT_HIGH: Name = Name::new("op_sel_hi");

/// Some bits of a word.
struct Field {
    word: Value,
    extent: (u32, u32),
    is_signed: bool,
}

/// The sources of a vector instruction: the number of each, its place among the operands, its value and its flags.
fn sources(found: Match<'_>) -> impl Iterator<Item = (usize, usize, Value, Flags)> {
    let values = found.inputs.iter().enumerate().filter_map(|(index, input)| match *input {
        Input::Value(value, flags) => Some((index, value, flags)),
        _ => None,
    });
    values.enumerate().map(|(number, (index, value, flags))| (number, index, value, flags))
}

fn has(desc: &Desc, name: &Name) -> bool {
    desc.operands.iter().any(|declared| declared.name.is(name))
}

impl Lowering<'_> {
    /// Changes `inst`, which computes `value` as `found` says, if a form of it can do more.
    pub(super) fn take_in_parts(&self, value: Value, found: Match<'_>, inst: &mut Inst) {
        let target = self.out.target;
        let other = match self.ty(value) {
            ty if ty.lanes == 2 && has(found.desc, &SELECT_HIGH) => self.with_selected_lanes(found, inst),
            _ if found.desc == VFmaF32::DESC => self.with_widened_halves(found, inst),
            _ if target.has::<features::sdwa>() => self.with_fields(found, inst),
            _ => None,
        };
        if let Some(mut other) = other
            && other.choose_form(target).is_ok()
        {
            *inst = other;
        }
    }

    fn renamed(&self, value: Value) -> Value {
        self.look_through(value, Op::Bitcast).first().copied().unwrap_or(value)
    }

    fn field(&self, value: Value) -> Option<Field> {
        let (inst, number) = (&self.function[value], |value: Value| Some(self.function.constant_bits(value)? as u32));
        let (word, extent, is_signed) = match (inst.op, self.look_through(value, inst.op)) {
            _ if inst.ty != Type::I32 => return None,
            (Op::And, &[word, mask]) => {
                (word, (0, number(mask)?.checked_add(1).filter(|it| it.is_power_of_two())?.ilog2()), false)
            }
            (Op::LShr | Op::AShr, &[word, by]) => (word, (number(by)?, 32 - number(by)?.min(32)), inst.op == Op::AShr),
            (Op::Intrinsic, &[word, start, bits])
                if matches!(inst.intrinsic(), Some(UNSIGNED_FIELD | SIGNED_FIELD)) =>
            {
                (word, (number(start)?, number(bits)?), inst.intrinsic() == Some(SIGNED_FIELD))
            }
            _ => return None,
        };
        Some(Field { word, extent, is_signed })
    }

    /// The register that has the 16 bits of `value`, and whether they are its upper half.
    pub(super) fn half(&self, value: Value) -> (Operand, bool) {
        match self.field(self.renamed(value)) {
            Some(Field { word, extent: (16, 16), .. }) if self.operand(word).bank() == Some(VGPR) => {
                (self.operand(word), true)
            }
            _ => (self.operand(self.renamed(value)), false),
        }
    }

    /// Whether each user of `value` is an instruction that `takes` it in.
    fn all_users(&self, value: Value, takes: impl Fn(&Desc) -> bool) -> bool {
        let users = self.uses.of(value);
        users.len() <= 8
            && users.iter().all(|&user| match self.selection.get(user) {
                Choice::Matched(found) => takes(found.desc),
                _ => users.len() == 1,
            })
    }

    fn with_fields(&self, found: Match<'_>, inst: &Inst) -> Option<Inst> {
        let (mut other, mut sdwa) = (None, Sdwa(0));
        for (number, index, source, flags) in sources(found).take(2) {
            if let Some(Field { word, extent, is_signed }) = self.field(self.renamed(source))
                && let Some(with_part) = sdwa.with_source_part(number, extent)
                && self.operand(word).bank() == Some(VGPR)
                && has(found.desc, &SDWA)
                && self.all_users(self.renamed(source), |desc| has(desc, &SDWA))
            {
                let sign = if is_signed { Flags::SEXT } else { Flags::empty() };
                other.get_or_insert_with(|| inst.clone()).operands_mut()[index] =
                    self.operand(word).with_flags(flags | sign);
                sdwa = with_part;
            }
        }
        other.iter_mut().for_each(|other| set(other, "sdwa", sdwa.to_operand()));
        other
    }

    /// The registers that hold both lanes of a pair, and for each whether it is their upper one.
    fn lanes(&self, pair: Value) -> Option<(Operand, [bool; 2])> {
        let (inner, lane_bits) = (self.renamed(pair), self.ty(pair).lane_bits());
        let &[low, high] = self.look_through(inner, self.function[inner].op) else { return None };
        let [low, high] = [low, high].map(|lane| match lane_bits {
            16 if self.function[inner].intrinsic() == Some(PACK) => Some(self.half(lane)),
            32 if self.function[inner].op == Op::BuildVector => {
                let &[whole, index] = self.look_through(self.renamed(lane), Op::ExtractElement) else { return None };
                let (whole, index) = (self.operand(whole), self.operand(index).number() as u8);
                (index | 1 < whole.width()).then(|| (words(whole, index & !1, 2), index & 1 == 1))
            }
            _ => None,
        });
        let ((whole, low), (other, high)) = low.zip(high)?;
        (whole == other && whole.bank().is_some()).then_some((whole, [low, high]))
    }

    fn with_selected_lanes(&self, found: Match<'_>, inst: &Inst) -> Option<Inst> {
        let (mut other, mut selects) = (None, [0, 0b111]);
        for (number, index, source, _) in sources(found) {
            let Some((whole, are_upper)) = self.lanes(source) else { continue };
            other.get_or_insert_with(|| inst.clone()).operands_mut()[index] = whole;
            selects = [0, 1].map(|lane| selects[lane] & !(1 << number) | i64::from(are_upper[lane]) << number);
        }
        other.map(|other| with_selects(other, selects))
    }

    fn with_widened_halves(&self, found: Match<'_>, inst: &Inst) -> Option<Inst> {
        let (mut other, mut selects) = (None, [0, 0]);
        for (number, index, source, flags) in sources(found) {
            let &[half] = self.look_through(source, Op::FpExt) else { continue };
            if VFmaMixF32::DESC.exists_on(self.out.target) && self.all_users(source, |desc| desc == VFmaF32::DESC) {
                let ((whole, is_upper), given) = (self.half(half), inst.operands());
                let mixed =
                    other.get_or_insert_with(|| Inst::from(VFmaMixF32::new(given[0], given[1], given[2], given[3])));
                mixed.operands_mut()[index] = whole.with_flags(flags);
                selects = [selects[0] | i64::from(is_upper) << number, selects[1] | 1 << number];
            }
        }
        // Its constants are halves.
        let has_no_constant = |other: &Inst| other.operands()[..4].iter().all(|&it| it.bank().is_some() || it == ZERO);
        other.filter(has_no_constant).map(|other| with_selects(other, selects))
    }
}

fn with_selects(mut inst: Inst, [low, high]: [i64; 2]) -> Inst {
    set(&mut inst, "op_sel", Operand::integer(low));
    set(&mut inst, "op_sel_hi", Operand::integer(high));
    inst
}
