//! Instructions that only make the code faster: `s_clause` before a row of loads, and `s_delay_alu` before an
//! instruction whose operand is not ready, so that another wave can use the time.

use opsmith_amdgpu_defs::classes::{MATRIX, SALU, SMEM, TRANS, VALU, VMEM, WAITS};
use opsmith_amdgpu_defs::instructions::{SClause, SDelayAlu};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::ir::Op;
use opsmith_core::pattern::{Root, Term};
use opsmith_core::{Classes, Desc, Issue, Layout, Operand, Target, View};

use super::pairs::Touched;

const CLAUSE_LENGTHS: std::ops::RangeInclusive<usize> = 3..=32;
/// How many instructions after the first the second one of a delay can lie.
const MAX_SKIP: usize = 5;
/// The cycles until a result is ready, for the vector ALU and for its transcendental unit.
pub(super) const LATENCIES: [u32; 2] = [5, 10];
/// For each of the two, the code for its last instruction, and how many earlier ones have a code.
const CODES: [(u16, usize); 2] = [(1, 4), (5, 3)];

/// Gives nothing if the target has no such instructions.
pub(super) fn add_hints(code: &Code, target: &Target) -> Option<Code> {
    SClause::DESC.exists_on(target).then_some(())?;
    let mut hints = vec![None; code.items().len()];
    // Where an access may be replayed, no load of a clause may overwrite the address of another.
    if !target.has::<features::xnack_support>() {
        find_clauses(code, &mut hints);
    }
    if SDelayAlu::DESC.exists_on(target) {
        find_delays(code, target, &mut hints);
    }
    let mut output = code.emptied();
    for (item, hint) in code.items().zip(hints) {
        if let Some((desc, imm)) = hint {
            output.push(Item::Inst(View {
                desc,
                form: desc.forms(target).next(),
                operands: &[Operand::integer(imm.into())],
            }));
        }
        output.push(item);
    }
    Some(output)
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
    let mut items = code.items().enumerate();
    while let Some((index, item)) = items.next() {
        let Item::Inst(view) = item else {
            (now, open) = (now + LATENCIES[1], None);
            continue;
        };
        let (classes, mut touched) = (classes(view), Touched::default());
        if classes.intersects(VALU | SALU) {
            touched = Touched::of(view);
        }
        if view.form.is_some_and(|form| form.layout().issue == Issue::First)
            && let Some((_, Item::Inst(second))) = items.next()
        {
            touched = touched.and(Touched::of(second));
        }
        let pending = (0..2).flat_map(|unit| (0..CODES[unit].1).map(move |age| (unit, age)));
        let pending =
            pending.filter(|&(unit, age)| recent[unit][age].0 & touched.reads != 0 && recent[unit][age].1 > now);
        if let Some((unit, age)) =
            pending.max_by_key(|&(unit, age)| recent[unit][age].1).filter(|_| classes.intersects(VALU))
        {
            let code = CODES[unit].0 + age as u16;
            match open.take().filter(|&(_, skip)| skip <= MAX_SKIP) {
                Some((first, skip)) => {
                    hints[first].iter_mut().for_each(|(_, imm)| *imm |= (skip as u16) << 4 | code << 7)
                }
                None => (hints[index], open) = (Some((SDelayAlu::DESC, code)), Some((index, 0))),
            }
            now = recent[unit][age].1;
        }
        if classes.intersects(VALU) {
            let unit = usize::from(classes.intersects(TRANS));
            recent[unit].rotate_right(1);
            recent[unit][0] = (if classes.intersects(MATRIX) { 0 } else { touched.writes }, now + LATENCIES[unit]);
        }
        now += match () {
            _ if classes.intersects(WAITS | VMEM) => LATENCIES[1],
            _ if classes.intersects(VALU) => mask_width(target).into(),
            _ => 1,
        };
        open = open
            .filter(|_| item.target().is_none() && (hints[index].is_none() || classes.intersects(VALU)))
            .map(|(first, skip)| (first, skip + 1));
    }
}
