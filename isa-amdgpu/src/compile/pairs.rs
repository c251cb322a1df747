//! Joins vector instructions that can be issued together. An instruction's twin for that has `dual` in its name.

use opsmith_amdgpu_defs::classes::VALU;
use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_amdgpu_defs::instructions::VDualMovB32;
use opsmith_amdgpu_defs::registers::MODE;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Desc, Inst, Instruction, Issue, Operand, Role, Target, Value, View};
use rustc_hash::FxHashMap;

/// How many instructions further on a partner is looked for.
const WINDOW: usize = 6;
/// The size of a pair without a literal. The longer kind saves no bytes, and is left alone.
const PAIR_BYTES: u8 = 8;

/// The registers that an instruction reads and writes. Several may share a bit, which only loses a chance.
#[derive(Clone, Copy, Default)]
pub(super) struct Touched {
    pub reads: u128,
    pub writes: u128,
}

impl Touched {
    pub fn and(self, other: Self) -> Self {
        Self { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }

    pub fn of(view: View<'_>) -> Self {
        let mut touched = Self::default();
        for (declared, operand) in view.declared() {
            let Value::Register(register) = operand.value() else { continue };
            let first = register.index + if register.bank == VGPR { 0 } else { 96 + 4 * u32::from(register.bank.0) };
            let bits = (!u128::MAX.unbounded_shl(register.width.into())).rotate_left(first);
            *(if declared.role.is_def() { &mut touched.writes } else { &mut touched.reads }) |= bits;
        }
        touched
    }

    /// Whether an instruction that touches `later` must stay after this one.
    fn holds_back(self, later: Self) -> bool {
        self.writes & (later.reads | later.writes) != 0 || self.reads & later.writes != 0
    }
}

/// The twin of an instruction, and whether it can come first.
type Twin = (&'static Desc, bool);

fn twin(desc: &Desc, target: &Target) -> Option<Twin> {
    let name = format!("v_dual_{}", desc.name.as_str().strip_prefix("v_")?);
    let twin = crate::isa(target).named(&name).find(|twin| twin.exists_on(target))?;
    let short = || twin.forms(target).filter(|form| form.layout().size == PAIR_BYTES);
    short().next().map(|_| (twin, short().any(|form| form.layout().issue == Issue::First)))
}

/// The instruction as its twin, with its two factors swapped if `swaps`.
fn half(view: View<'_>, twin: &'static Desc, swaps: bool) -> Inst {
    let mut inst = Inst::new(twin);
    let given =
        view.declared().filter(|(declared, _)| !declared.kind.is_immediate() && declared.name.as_str() != "mask");
    inst.operands_mut().iter_mut().zip(given).for_each(|(place, (_, operand))| *place = operand);
    if swaps {
        inst.operands_mut().swap(1, 2);
    }
    inst
}

/// Gives nothing if the target has no pairs.
pub(super) fn pair(code: &Code, target: &Target) -> Option<Code> {
    if !VDualMovB32::DESC.exists_on(target) {
        return None;
    }
    let mut twins = FxHashMap::default();
    let candidates: Vec<_> = code
        .items()
        .map(|item| {
            let Item::Inst(view) = item else { return None };
            let layout = view.form?.layout();
            // Only what has no effects beyond its operands may be passed.
            let is_passable = layout.facts.classes.contains(VALU)
                && view.desc.facts.uses.always.without(MODE).0 == 0
                && view.desc.facts.defs.always.0 == 0;
            let is_short = is_passable
                && layout.size == 4
                && view.operands.iter().all(|it| it.flags.is_empty() && (it.width() <= 1));
            let twin = is_short
                .then(|| *twins.entry(std::ptr::from_ref(view.desc)).or_insert_with(|| twin(view.desc, target)))
                .flatten();
            (is_passable && layout.issue == Issue::Alone).then(|| (view, Touched::of(view), twin))
        })
        .collect();
    let (mut output, mut is_taken) = (code.emptied(), vec![false; candidates.len()]);
    for (index, item) in code.items().enumerate() {
        let partner = candidates[index].filter(|_| !is_taken[index]).and_then(|(own, touched, twin)| {
            let (twin, mut passed) = (twin?, Touched::default());
            for at in (index + 1..candidates.len().min(index + 1 + WINDOW)).filter(|&at| !is_taken[at]) {
                let (other, its, other_twin) = candidates[at]?;
                let is_free = !passed.holds_back(its) && !touched.holds_back(its);
                if let Some(both) = other_twin
                    .filter(|_| is_free)
                    .and_then(|other_twin| joined((own, twin), (other, other_twin), target))
                {
                    return Some((at, both));
                }
                passed = passed.and(its);
            }
            None
        });
        match partner {
            Some((at, both)) => {
                is_taken[at] = true;
                both.parts().for_each(|part| output.push(Item::Inst(part)));
            }
            None if is_taken[index] => {}
            None => output.push(item),
        }
    }
    Some(output)
}

fn joined(one: (View<'_>, Twin), other: (View<'_>, Twin), target: &Target) -> Option<Inst> {
    let number = |operand: Operand| if let Value::Register(register) = operand.value() { register.index } else { 0 };
    let is_possible = (number(one.0.operands[0]) ^ number(other.0.operands[0])) & 1 == 1 && (one.1.1 || other.1.1);
    let ((first, (x, _)), (second, (y, _))) =
        is_possible.then_some(if one.1.1 { (one, other) } else { (other, one) })?;
    let can_swap = |view: View<'_>| {
        let is_product = view.desc.operands.get(3).is_some_and(|addend| matches!(addend.role, Role::Tied(_)));
        (view.desc.commutes.is_some() || is_product) && view.operands[1].bank() == Some(VGPR)
    };
    let ways = [(false, false), (can_swap(first), false), (false, can_swap(second))];
    ways.into_iter().enumerate().filter(|&(at, way)| at == 0 || way != (false, false)).find_map(|(_, way)| {
        let mut both = half(first, x, way.0).paired_with(half(second, y, way.1));
        both.set_form(
            x.forms(target).find(|form| form.layout().size == PAIR_BYTES && form.layout().issue == Issue::First),
        );
        both.choose_form(target).is_ok().then_some(both)
    })
}
