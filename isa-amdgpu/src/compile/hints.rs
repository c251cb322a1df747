//! Instructions that only make the code faster: `s_clause` before a row of loads, and `s_delay_alu` before an
//! instruction whose operand is not ready, so that another wave can use the time.

use opsmith_amdgpu_defs::classes::{MATRIX, SMEM, TRANS, VALU, VMEM, WAITS};
use opsmith_amdgpu_defs::instructions::{SClause, SDelayAlu, VAddF32, VRcpF32};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::ir::Op;
use opsmith_core::pattern::{Root, Term};
use opsmith_core::{Classes, Desc, Inst, Issue, Layout, Operand, Target, View};

use super::pairs::Touched;

const CLAUSE_LENGTHS: std::ops::RangeInclusive<usize> = 3..=32;
/// How many instructions after the first the second one of a delay can lie.
const MAX_SKIP: usize = 5;
/// For the vector ALU and its transcendental unit, the code for its last instruction, and how many earlier ones have a code.
const CODES: [(u16, usize); 2] = [(1, 4), (5, 3)];

/// The cycles until a result is ready, for the vector ALU and for its transcendental unit.
pub(super) fn latencies(target: &Target) -> [u32; 2] {
    let timing = |desc| View { desc, form: None, operands: &[] }.timing(target).unwrap_or_default();
    [VAddF32::DESC, VRcpF32::DESC].map(|desc| timing(desc).latency.into())
}

/// For each item of the code without them, the hint that stands before it.
pub(super) struct Hints(Vec<Hint>);

impl Hints {
    pub fn add(code: &mut Code, target: &Target) -> Self {
        let mut hints = vec![None; code.items().len()];
        // Where an access may be replayed, no load of a clause may overwrite the address of another.
        if SClause::DESC.exists_on(target) && !target.has::<features::xnack_support>() {
            find_clauses(code, &mut hints);
        }
        if SDelayAlu::DESC.exists_on(target) {
            find_delays(code, target, &mut hints);
        }
        let mut inst = Inst::default();
        for (entry, hint) in code.take().into_iter().zip(&hints) {
            if let &Some((desc, imm)) = hint {
                inst.reset(desc);
                inst.operands_mut()[0] = Operand::integer(imm.into());
                code.push(Item::Inst(inst.view()));
                inst.encode(target).into_iter().for_each(|bytes| code.settle_last(inst.form(), &bytes));
            }
            code.keep(entry);
        }
        Self(hints)
    }

    pub fn remove(self, code: &mut Code) {
        let keep: Vec<_> = self.0.iter().flat_map(|hint| hint.map(|_| false).into_iter().chain([true])).collect();
        code.retain(&keep);
    }
}

type Hint = Option<(&'static Desc, u16)>;

fn classes(view: View<'_>) -> Classes {
    view.desc.facts.classes | view.form.map_or(Classes::NONE, |form| form.layout().facts.classes)
}

fn find_clauses(code: &Code, hints: &mut [Hint]) {
    let (mut start, mut kind) = (0, None::<*const Layout>);
    for (index, item) in code.items().map(Some).chain([None]).enumerate() {
        let own = match item {
            Some(Item::Inst(view)) if classes(view).intersects(SMEM | VMEM) => {
                let reads_only = view
                    .desc
                    .patterns
                    .iter()
                    .any(|pattern| matches!(pattern.node.term, Term::Operation(Root::Op(Op::Load), ..)));
                view.form.filter(|_| reads_only).map(|form| std::ptr::from_ref(form.layout()))
            }
            _ => None,
        };
        if own != kind || index - start == *CLAUSE_LENGTHS.end() {
            if kind.is_some() && CLAUSE_LENGTHS.contains(&(index - start)) {
                hints[start] = Some((SClause::DESC, (index - start - 1) as u16));
            }
            (start, kind) = (index, own);
        }
    }
}

fn find_delays(code: &Code, target: &Target, hints: &mut [Hint]) {
    // For each unit, what its last instructions write and when that is ready, the latest first.
    let (mut recent, mut now) = ([[(0_u128, 0_u32); 4]; 2], 0);
    // A delay that has room for a second one, and how many instructions have followed it.
    let mut open: Option<(usize, usize)> = None;
    let (mut items, latencies) = (code.items().enumerate(), latencies(target));
    while let Some((index, item)) = items.next() {
        let Item::Inst(view) = item else {
            (now, open) = (now + latencies[1], None);
            continue;
        };
        let (classes, mut touched) = (classes(view), Touched::default());
        // A comparison hands its mask on without a delay.
        if classes.intersects(VALU) {
            touched = Touched::of_vgprs(view);
        }
        if view.form.is_some_and(|form| form.layout().issue == Issue::First)
            && let Some((_, Item::Inst(second))) = items.next()
        {
            touched = touched.and(Touched::of_vgprs(second));
        }
        let (mut pending, mut ready) = (None, now);
        for (unit, recent) in recent.iter().enumerate().filter(|_| touched.reads != 0) {
            for (age, &(writes, own)) in recent[..CODES[unit].1].iter().enumerate() {
                if own > ready && writes & touched.reads != 0 {
                    (pending, ready) = (Some((unit, age)), own);
                }
            }
        }
        if let Some((unit, age)) = pending {
            let code = CODES[unit].0 + age as u16;
            match open.take().filter(|&(_, skip)| skip <= MAX_SKIP) {
                Some((first, skip)) => {
                    hints[first].iter_mut().for_each(|(_, imm)| *imm |= (skip as u16) << 4 | code << 7)
                }
                None => (hints[index], open) = (Some((SDelayAlu::DESC, code)), Some((index, 0))),
            }
            now = ready;
        }
        if classes.intersects(VALU) {
            let unit = usize::from(classes.intersects(TRANS));
            let (own, [first, second, third, _]) =
                (if classes.intersects(MATRIX) { 0 } else { touched.writes }, recent[unit]);
            recent[unit] = [(own, now + latencies[unit]), first, second, third];
        }
        now += match () {
            _ if classes.intersects(WAITS | VMEM) => latencies[1],
            _ if classes.intersects(VALU) => mask_width(target).into(),
            _ => 1,
        };
        open = open
            .filter(|_| item.target().is_none() && (hints[index].is_none() || classes.intersects(VALU)))
            .map(|(first, skip)| (first, skip + 1));
    }
}
