//! Joins vector instructions that can be issued together.

use opsmith_amdgpu_defs::classes::VALU;
use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_amdgpu_defs::encodings::VOPD;
use opsmith_amdgpu_defs::instructions::VDualMovB32;
use opsmith_amdgpu_defs::registers::MODE;
use opsmith_codegen::ir::Type;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Desc, Encoded, Form, Inst, Instruction, Issue, Operand, Register, Target, Value, View};
use rustc_hash::FxHashMap;

/// How many instructions further on a partner is looked for.
const WINDOW: usize = 8;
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

    #[inline]
    fn among(view: View<'_>, first_bit: impl Fn(Register) -> Option<u32>) -> Self {
        let mut touched = Self::default();
        for (declared, operand) in view.declared() {
            let Value::Register(register) = operand.value() else { continue };
            let Some(first) = first_bit(register) else { continue };
            let bits = u128::from(!u64::MAX.unbounded_shl(register.width.into())).rotate_left(first);
            *(if declared.role.is_def() { &mut touched.writes } else { &mut touched.reads }) |= bits;
        }
        touched
    }

    fn of(view: View<'_>) -> Self {
        Self::among(view, |it| Some(it.index + if it.bank == VGPR { 0 } else { 96 + 4 * u32::from(it.bank.0) }))
    }

    pub fn of_vgprs(view: View<'_>) -> Self {
        Self::among(view, |register| (register.bank == VGPR).then_some(register.index))
    }

    /// Whether an instruction that touches `later` must stay after this one.
    fn holds_back(self, later: Self) -> bool {
        self.writes & (later.reads | later.writes) != 0 || self.reads & later.writes != 0
    }
}

/// Whether it is the second half of a pair.
#[inline]
pub(super) fn is_second(item: Item<'_>) -> bool {
    matches!(item, Item::Inst(view) if view.form.is_some_and(|form| form.layout().issue == Issue::Second))
}

#[derive(Clone, Copy)]
struct Twin {
    desc: &'static Desc,
    /// Its form, if it can come first.
    first: Option<Form>,
    commutes: bool,
}

impl Twin {
    fn of(desc: &Desc, target: &Target) -> Option<Self> {
        let twin = VOPD::twin(desc, crate::isa(target), target)?;
        let short = || twin.forms(target).filter(|form| form.layout().size == PAIR_BYTES);
        let first = short().find(|form| form.layout().issue == Issue::First);
        short().next().map(|_| Self { desc: twin, first, commutes: super::equivalents::commutes(desc) })
    }

    /// Makes `inst` the twin of `view`, with its two factors swapped if `swaps`.
    fn write(self, view: View<'_>, swaps: bool, inst: &mut Inst) {
        inst.reset(self.desc);
        let given =
            view.declared().filter(|(declared, _)| !declared.kind.is_immediate() && declared.kind.types != [Type::I1]);
        inst.operands_mut().iter_mut().zip(given).for_each(|(place, (_, operand))| *place = operand);
        if swaps {
            inst.operands_mut().swap(1, 2);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Nothing may pass it.
    Fixed,
    Passable,
    /// With the place of its twin.
    Pairable(u16),
    /// It has joined an earlier one.
    Taken,
}

struct Pairer<'a> {
    target: &'a Target,
    twins: Vec<Twin>,
    standings: Vec<Standing>,
    halves: [Inst; 2],
}

pub(super) fn pair(code: &mut Code, target: &Target) {
    if !VDualMovB32::DESC.exists_on(target) {
        return;
    }
    let (mut twins, mut known) = (Vec::new(), FxHashMap::default());
    let standing = |item| {
        let Item::Inst(view @ View { form: Some(form), .. }) = item else { return Standing::Fixed };
        // Only what has no effects beyond its operands may be passed.
        let is_passable = form.layout().facts.classes.contains(VALU)
            && form.layout().issue == Issue::Alone
            && view.desc.facts.uses.always.without(MODE).0 == 0
            && view.desc.facts.defs.always.0 == 0;
        if !is_passable {
            return Standing::Fixed;
        } else if form.layout().size > 4 || view.operands.iter().any(|it| !it.flags.is_empty() || it.width() > 1) {
            return Standing::Passable;
        }
        *known.entry(std::ptr::from_ref(view.desc)).or_insert_with(|| {
            let place = Standing::Pairable(twins.len() as u16);
            Twin::of(view.desc, target).map(|twin| twins.push(twin)).map_or(Standing::Passable, |()| place)
        })
    };
    let standings = code.items().map(standing).collect();
    let (mut pairer, entries) = (Pairer { target, twins, standings, halves: Default::default() }, code.take());
    for (index, &entry) in entries.iter().enumerate() {
        let view = |at: usize| if let Item::Inst(view) = code.view(&entries[at]) { Some(view) } else { None };
        let standing = pairer.standings[index];
        match standing {
            Standing::Taken => {}
            Standing::Pairable(twin) if let Some((both, bytes)) = pairer.find_partner(index, twin, view) => {
                for (part, bytes) in both.parts().zip([&bytes[..], &[]]) {
                    code.push(Item::Inst(part));
                    code.settle_last(part.form, bytes);
                }
            }
            _ => code.keep(entry),
        }
    }
}

impl Pairer<'_> {
    fn find_partner<'c>(
        &mut self,
        index: usize,
        twin: u16,
        view: impl Fn(usize) -> Option<View<'c>>,
    ) -> Option<(Inst, Encoded)> {
        let (own, twin) = (view(index)?, self.twins[usize::from(twin)]);
        // What the instructions before `passed` touch, which is worked out only for a likely partner.
        let (mut touched, mut passed) = (Touched::default(), index);
        for at in index + 1..self.standings.len().min(index + 1 + WINDOW) {
            let other_twin = match self.standings[at] {
                Standing::Fixed => return None,
                Standing::Pairable(twin) => self.twins[usize::from(twin)],
                _ => continue,
            };
            let other = view(at)?;
            if bank(own.operands[0], 2) == bank(other.operands[0], 2) || twin.first.or(other_twin.first).is_none() {
                continue;
            }
            for between in (std::mem::replace(&mut passed, at)..at).filter(|&at| self.standings[at] != Standing::Taken)
            {
                touched = touched.and(Touched::of(view(between)?));
            }
            if !touched.holds_back(Touched::of(other))
                && let Some(both) = self.joined([(own, twin), (other, other_twin)])
            {
                self.standings[at] = Standing::Taken;
                return Some(both);
            }
        }
        None
    }

    fn joined(&mut self, mut halves: [(View<'_>, Twin); 2]) -> Option<(Inst, Encoded)> {
        if halves[0].1.first.is_none() {
            halves.swap(0, 1);
        }
        let can_swap = halves.map(|(view, twin)| twin.commutes && view.operands[1].bank() == Some(VGPR));
        for swaps in [[false, false], [true, false], [false, true]] {
            let [one, other] = [0, 1].map(|at| halves[at].0.operands[1 + usize::from(swaps[at] && can_swap[at])]);
            // The encoder has all the rules. The one that fails most often is quicker to test here.
            let is_clash = one != other && bank(one, 4).is_some() && bank(one, 4) == bank(other, 4);
            if is_clash || (0..2).any(|at| swaps[at] && !can_swap[at]) {
                continue;
            }
            (0..2).for_each(|at| halves[at].1.write(halves[at].0, swaps[at], &mut self.halves[at]));
            let mut both = self.halves[0].clone().paired_with(self.halves[1].view());
            both.set_form(halves[0].1.first);
            if let Ok(bytes) = both.encode(self.target) {
                return Some((both, bytes));
            }
        }
        None
    }
}

/// In which of `count` banks a VGPR lies.
fn bank(operand: Operand, count: u32) -> Option<u32> {
    super::registers::vgpr_number(operand).map(|number| number % count)
}
