//! Tidies the branches of allocated code, and helps those that cannot reach their goals.

use opsmith_amdgpu_defs::classes::{ENDS, JUMPS};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_codegen::machine::{Code, Item, Label};
use opsmith_core::{Desc, Inst, Instruction, Target, View};
use rustc_hash::FxHashMap;

/// How many items lie between two islands. Even with a wait and a cure for each, a branch can pass them all.
const ISLAND_DISTANCE: usize = 3000;
/// How many jumps in a row a branch is led past.
const MAX_HOPS: usize = 4;

const OPPOSITES: [[&Desc; 2]; 2] =
    [[SCbranchScc0::DESC, SCbranchScc1::DESC], [SCbranchExecz::DESC, SCbranchExecnz::DESC]];

fn push_branch(desc: &'static Desc, goal: Label, target: &Target, code: &mut Code) {
    code.push(Item::Inst(View { desc, form: desc.forms(target).next(), operands: &[goal.operand()] }));
}

fn jump_goal(item: Item<'_>) -> Option<Label> {
    item.target().filter(|_| matches!(item, Item::Inst(view) if view.desc == SBranch::DESC))
}

/// Leads branches past jumps, turns a branch over a jump around, and drops what is needless or cannot be reached.
pub(super) fn straighten(code: &mut Code, target: &Target) {
    let count = code.items().len();
    let is_label = |code: &Code, index: usize| index < count && matches!(code.item(index), Item::Label(_));
    let first_inst = |code: &Code, index: usize| (index..=count).find(|&index| !is_label(code, index)).unwrap_or(count);
    // For each label, the instruction that it stands before.
    let (mut places, mut next) = (vec![count; code.label_count()], count);
    for (index, item) in code.items().enumerate().rev() {
        if let Item::Label(label) = item { places[label.0 as usize] = next } else { next = index }
    }
    let mut goals = vec![None; count];
    let mut is_named = vec![false; code.label_count()];
    let mut is_entered = vec![false; count + 1];
    for (index, item) in code.items().enumerate() {
        let further = |goal: &Label| {
            Some(places[goal.0 as usize]).filter(|&place| place < count).and_then(|place| jump_goal(code.item(place)))
        };
        goals[index] = std::iter::successors(item.target(), further).take(MAX_HOPS).last();
        goals[index].into_iter().for_each(|goal| is_entered[places[goal.0 as usize]] = true);
    }
    let mut descs = FxHashMap::default();
    let (mut keep, mut is_reached) = (vec![true; count], true);
    for index in 0..count {
        let Item::Inst(view) = code.item(index) else { continue };
        is_reached |= is_entered[index];
        if !is_reached || !keep[index] {
            keep[index] = false;
            continue;
        }
        is_reached = !view.desc.facts.classes.intersects(JUMPS | ENDS);
        let Some(goal) = goals[index] else { continue };
        let (after, place) = (first_inst(code, index + 1), places[goal.0 as usize]);
        let opposite =
            OPPOSITES.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&desc| desc == view.desc)?]));
        if place == after && (opposite.is_some() || view.desc == SBranch::DESC) {
            (keep[index], is_reached) = (false, true);
            continue;
        } else if let Some(opposite) = opposite
            && after < count
            && jump_goal(code.item(after)).is_some()
            && !is_entered[after]
            && place == first_inst(code, after + 1)
        {
            (goals[index], keep[after]) = (goals[after], false);
            descs.insert(index, opposite);
        }
        goals[index].into_iter().for_each(|goal| is_named[goal.0 as usize] = true);
    }
    for (index, &goal) in goals.iter().enumerate() {
        match (code.item(index), goal) {
            (Item::Label(label), _) => keep[index] = is_named[label.0 as usize],
            (Item::Inst(view), Some(goal)) if keep[index] => {
                let desc = descs.get(&index).copied().unwrap_or(view.desc);
                code.redirect(index, desc, desc.forms(target).next(), goal);
            }
            _ => {}
        }
    }
    code.retain(&keep);
}

/// Puts islands of jumps into the code, and lets each branch hop through all that lie on its way.
pub(super) fn add_islands(code: &Code, target: &Target) -> Code {
    let mut output = code.emptied();
    // A stretch ends before an instruction other than the second of a pair.
    let stretch_of = |index: usize| (index - usize::from(super::pairs::is_second(code.item(index)))) / ISLAND_DISTANCE;
    let mut stretches = vec![0; code.label_count()];
    for (index, item) in code.items().enumerate() {
        if let Item::Label(label) = item {
            stretches[label.0 as usize] = stretch_of(index);
        }
    }
    // Island `n` lies before stretch `n`, and has a jump for each goal that some branch passes it for.
    let mut islands = vec![Vec::new(); code.items().len() / ISLAND_DISTANCE + 2];
    let (mut hops, mut first_hops) = (FxHashMap::default(), FxHashMap::default());
    for (index, goal) in code.items().enumerate().filter_map(|(index, item)| Some((index, item.target()?))) {
        let (from, to, mut onward) = (stretch_of(index), stretches[goal.0 as usize], goal);
        let passed: Vec<_> = if to > from { (from + 1..=to).rev().collect() } else { (to + 1..=from).collect() };
        for island in passed {
            onward = *hops.entry((island, goal.0)).or_insert_with(|| {
                let own = output.label();
                islands[island].push((own, onward));
                own
            });
        }
        first_hops.insert(index, onward);
    }
    for (index, item) in code.items().enumerate() {
        let island = std::mem::take(&mut islands[stretch_of(index)]);
        if !island.is_empty() {
            let shore = output.label();
            push_branch(SBranch::DESC, shore, target, &mut output);
            for (own, onward) in island {
                output.push(Item::Label(own));
                push_branch(SBranch::DESC, onward, target, &mut output);
            }
            output.push(Item::Label(shore));
        }
        output.push(item);
        if let (Item::Inst(view), Some(&goal)) = (item, first_hops.get(&index)) {
            let last = output.items().len() - 1;
            output.redirect(last, view.desc, view.form, goal);
        }
    }
    output
}

/// Puts an `s_nop` after the branches with these numbers, which must be sorted.
pub(super) fn lengthen(code: &mut Code, numbers: &[usize], target: &Target) {
    let mut nop = Inst::from(SNop::new(0));
    nop.set_form(SNop::DESC.forms(target).next());
    let branches = code.items().enumerate().filter(|(_, item)| item.target().is_some()).enumerate();
    let chosen = branches.filter(|(number, _)| numbers.binary_search(number).is_ok());
    code.insert(chosen.map(|(_, (index, _))| (index + 1, &nop)).collect::<Vec<_>>());
}
