//! Follows what is outstanding along every path of a routine, and finds what must be put in.
//!
//! A block starts wherever a branch leads. It is walked again whenever more can reach it, and its last walk counts. Each
//! walk goes on as if the cures so far were in place, so one missing wait is found once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use opsmith_amdgpu_defs::classes;
use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::counters::{Counter, Counts, Flat, Queue};
use opsmith_core::{Register, Target};

use super::cure::Cure;
use super::hazards::{Dangers, Rules, Violation};
use super::need::{Need, Origin, Reason};
use super::routine::{Routine, Step};
use super::touch::Span;
use super::waits::{Counters, Outstanding, Pending};
use super::{Entry, Purpose};

/// Where the calling convention keeps the address to return to.
const RETURN_ADDRESS: Register = Register { bank: banks::SGPR, index: 30, width: 2 };

#[derive(Clone, Default)]
struct State {
    outstanding: Outstanding,
    dangers: Dangers,
}

#[derive(Default)]
struct Block {
    start: u32,
    state: State,
    /// Its part of [`Analysis::needs`].
    needs: Range<usize>,
    is_queued: bool,
}

/// Analyses one routine after another, for one target.
pub(crate) struct Analysis {
    pub routine: Routine,
    rules: Rules,
    counters: Counters,
    /// For each step.
    reactions: Vec<u32>,
    blocks: Vec<Block>,
    /// The blocks to walk, by their round and their number.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    needs: Vec<Need>,
    /// A branch that was taken, and the trail before it.
    trails: Vec<(u32, u32)>,
    /// Whether the routine calls places in itself, which follow no calling convention.
    has_subroutines: bool,
    /// If waits are on trial: for each step, what registers need it to wait for.
    needed: Vec<Counts>,
}

impl Analysis {
    pub fn new(target: &Target, purpose: Purpose, flat: Flat) -> Self {
        let (routine, rules) = (Routine::new(target, purpose, flat), Rules::new(target, purpose));
        let (reactions, blocks, queue, needs, trails, has_subroutines, needed) = Default::default();
        Self {
            routine,
            rules,
            counters: Counters::new(target),
            reactions,
            blocks,
            queue,
            needs,
            trails,
            has_subroutines,
            needed,
        }
    }

    /// What must be put into the routine, in the order of the code.
    pub fn needs(&mut self, entry: Entry) -> Vec<Need> {
        self.settle(entry);
        self.blocks.iter().flat_map(|block| &self.needs[block.needs.clone()]).copied().collect()
    }

    /// For each step, the loosest counts that would do in place of its own.
    pub fn loosest_counts(&mut self, entry: Entry) -> Vec<Counts> {
        self.needed = vec![Counts::NONE; self.routine.steps.len()];
        self.settle(entry);
        std::mem::take(&mut self.needed)
    }

    /// The branches that are taken from an origin on, in their order. Of more than `most`, the first are left out.
    pub fn branches(&self, origin: Origin, most: usize) -> Vec<u32> {
        let at = |trail: u32| self.trails.get((trail as usize).wrapping_sub(1));
        let mut branches: Vec<_> =
            std::iter::successors(at(origin.trail), |link| at(link.1)).take(most).map(|it| it.0).collect();
        branches.reverse();
        branches
    }

    fn is_mending(&self) -> bool {
        self.routine.purpose == Purpose::Mend
    }

    fn settle(&mut self, entry: Entry) {
        let Self { routine: Routine { steps, .. }, rules, .. } = self;
        self.reactions.clear();
        self.reactions.extend(steps.iter().map(|step| rules.classify(step)));
        rules.narrow_to(&self.reactions, self.routine.purpose == Purpose::Mend && steps.iter().any(Step::leaves));
        self.has_subroutines = steps.iter().any(|step| step.goal.is_some() && step.traits.is(classes::CALLS));
        let goals = steps.iter().filter_map(|step| step.goal).filter(|&goal| (goal as usize) < steps.len());
        let mut starts: Vec<_> = goals.chain([0]).collect();
        starts.sort_unstable();
        starts.dedup();
        self.blocks = starts.into_iter().map(|start| Block { start, is_queued: true, ..Block::default() }).collect();
        self.queue.extend((0..self.blocks.len() as u32).map(|block| Reverse((0, block))));
        self.needs.clear();
        self.trails.clear();
        let is_called = entry == Entry::Function && self.is_mending();
        self.blocks[0].state.dangers.clear(is_called);

        let mut state = State::default();
        while let Some(Reverse(turn @ (_, number))) = self.queue.pop() {
            let (number, first_need) = (number as usize, self.needs.len());
            let block = &mut self.blocks[number];
            block.is_queued = false;
            state.outstanding.copy_from(&block.state.outstanding);
            state.dangers.copy_from(&block.state.dangers);
            let (start, next) = (block.start, self.blocks.get(number + 1).map(|next| next.start));
            if is_called && start == 0 {
                self.await_caller();
            }
            for index in start..next.unwrap_or(self.routine.steps.len() as u32) {
                self.visit(index, &mut state, turn);
            }
            self.blocks[number].needs = first_need..self.needs.len();
            if next.is_some() {
                self.flow_into(number + 1, &state, None, turn);
            }
        }
    }

    /// A caller need not wait for its loads, so a function starts by doing that.
    fn await_caller(&mut self) {
        let steps =
            self.routine.steps.iter().take_while(|step| step.traits.is(classes::CONTROL) && step.goal.is_none());
        let present = steps.fold(Counts::NONE, |counts, step| counts.and(step.counts));
        let has_results = |counter: &Counter| !matches!(counter, Counter::Store | Counter::Translation);
        let missing = Counter::ALL.into_iter().filter(has_results).filter(|&counter| present.get(counter) != Some(0));
        let cure = Cure::Wait(missing.fold(Counts::NONE, |counts, counter| counts.until(counter, 0)));
        if !self.routine.steps.is_empty() && !cure.instructions(&self.routine.target).is_empty() {
            let origin = Origin { step: 0, trail: 0 };
            self.needs.push(Need { step: 0, cure, reason: Reason::Entry, origin, span: Span::NONE, role: None });
        }
    }

    #[inline]
    fn visit(&mut self, index: u32, state: &mut State, turn: (u32, u32)) {
        let step = &self.routine.steps[index as usize];
        let (leaves, counts) = (step.leaves(), step.counts);
        if counts != Counts::NONE {
            match self.needed.is_empty() {
                true => state.outstanding.wait(counts),
                false => state.outstanding.wait_on_trial(counts, index),
            }
        }
        if !state.outstanding.is_empty() {
            self.await_results(index, leaves, state);
        }
        let drains = leaves && self.is_mending();
        let reaction = self.rules.reaction(self.reactions[index as usize]);
        if (drains || state.dangers.concern(reaction, &self.rules)) && self.needed.is_empty() {
            self.keep_distance(index, drains, state);
        }
        let Self { routine, rules, .. } = &*self;
        let (step, origin) = (&routine.steps[index as usize], Origin { step: index, trail: 0 });
        if !step.queues.is_empty() {
            state.outstanding.issue(step, routine.touches(step), origin, &self.counters);
        }
        state.dangers.pass((step, rules.reaction(self.reactions[index as usize])), origin, (routine, rules));
        let (is_call, goes_on) = (step.traits.is(classes::CALLS), step.goes_on());
        let goal = step.goal;
        if let Some(block) = goal.and_then(|goal| self.blocks.binary_search_by_key(&goal, |it| it.start).ok()) {
            self.flow_into(block, state, Some(index), turn);
        }
        // A function waits for everything before it returns.
        if is_call || !goes_on {
            state.outstanding.clear();
            state.dangers.clear(is_call && self.is_mending());
        }
    }

    /// Waits for the results that a step touches, and then for the reads of what it overwrites.
    #[inline]
    fn await_results(&mut self, index: u32, leaves: bool, state: &mut State) {
        let step = &self.routine.steps[index as usize];
        let returns = || {
            let reads = |span| self.routine.touches(step).iter().any(|touch| touch.span == span);
            step.traits.is(classes::JUMPS)
                && !self.has_subroutines
                && Span::of(RETURN_ADDRESS).is_some_and(|(span, _)| reads(span))
        };
        let drains = leaves && (self.is_mending() || returns());
        // No wait may stand in a clause, so it goes before.
        let members = if step.traits.is(classes::CLAUSE) && self.is_mending() { step.number } else { 0 };
        let users = index as usize..self.routine.steps.len().min(index as usize + 1 + usize::from(members));
        if !self.needed.is_empty() {
            let user = (!drains).then(|| (step, self.routine.touches(step)));
            // A wait that is missing must not stand in for one on trial.
            return state.outstanding.credit(user, &self.counters, &mut self.needed);
        }
        loop {
            let mut need: Option<Need> = None;
            let mut note = |pending: &Pending, span, role| {
                let (cure, reason) = (Cure::Wait(pending.cure()), Reason::Outstanding(pending.queue));
                let new = Need { step: index, cure, reason, origin: pending.origin, span, role };
                let is_last = |need: &Need| {
                    matches!(need.reason, Reason::Outstanding(Queue::Translations | Queue::ScalarTranslations))
                };
                // A wait for a result often proves a translation too.
                need = Some(match need {
                    Some(known) if is_last(&known) == is_last(&new) => known.and(new),
                    Some(known) if is_last(&new) => known,
                    _ => new,
                });
            };
            for user in &self.routine.steps[users.clone()] {
                for (pending, touch) in state.outstanding.clashes(user, self.routine.touches(user), &self.counters) {
                    note(pending, pending.span.shared_with(touch.span), Some(touch.role));
                }
            }
            if drains {
                let is_owed = |pending: &&Pending| self.is_mending() || !pending.queue.holds_sources();
                state.outstanding.unproved().filter(is_owed).for_each(|pending| note(pending, pending.span, None));
            }
            let Some(need) = need else { return };
            self.apply(need, state);
        }
    }

    fn keep_distance(&mut self, index: u32, drains: bool, state: &mut State) {
        loop {
            let Self { routine, rules, .. } = &*self;
            let step = (&routine.steps[index as usize], rules.reaction(self.reactions[index as usize]));
            let mut need: Option<Need> = None;
            state.dangers.violations(
                step,
                drains,
                (routine, rules),
                |Violation { hazard, origin, span, role, cure }| {
                    let new = Need { step: index, cure, reason: Reason::Hazard(hazard), origin, span, role };
                    need = Some(need.map_or(new, |known| known.and(new)));
                },
            );
            let Some(need) = need else { return };
            self.apply(need, state);
        }
    }

    /// Records a need, and goes past its cure.
    fn apply(&mut self, need: Need, state: &mut State) {
        self.needs.push(need);
        let mut cure = need.cure;
        if let Cure::Wait(counts) = &mut cure {
            *counts = counts.on(&self.routine.target);
            state.outstanding.wait(*counts);
        }
        let step = cure.step();
        let reaction = self.rules.classify(&step);
        let origin = Origin { step: need.step, trail: 0 };
        state.dangers.pass((&step, self.rules.reaction(reaction)), origin, (&self.routine, &self.rules));
    }

    /// Lets `state` reach a block, by a `branch` or from the block before. One further up waits for the next round.
    fn flow_into(&mut self, number: usize, state: &State, branch: Option<u32>, (round, current): (u32, u32)) {
        let branch = branch.filter(|_| !self.is_mending());
        let Self { blocks, trails, routine, rules, .. } = self;
        let mut follow = |origin: Origin| {
            let Some(branch) = branch else { return origin };
            if trails.last() != Some(&(branch, origin.trail)) {
                trails.push((branch, origin.trail));
            }
            Origin { trail: trails.len() as u32, ..origin }
        };
        let block = &mut blocks[number];
        let is_news = block.state.outstanding.join(&state.outstanding, &mut follow)
            | block.state.dangers.join(&state.dangers, (routine, rules), &mut follow);
        if is_news && !std::mem::replace(&mut block.is_queued, true) {
            self.queue.push(Reverse((round + u32::from(number as u32 <= current), number as u32)));
        }
    }
}
