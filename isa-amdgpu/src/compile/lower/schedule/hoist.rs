//! Issues loads early and together, each with the few instructions that work out its address. Where an instruction
//! would wait for the one before it, others that are ready come between them.

use opsmith_codegen::ir::Value;
use smallvec::SmallVec;

use super::super::Lowering;
use super::{Budget, Graph, Kind, Pressure, sum};

/// The most instructions that a load passes, that it brings along, and that stand between two looks for loads.
const WINDOW: usize = 192;
const MAX_BROUGHT: usize = 10;
const INTERVAL: usize = 24;
/// After this many loads that cannot move, a look ends.
const MAX_FAILURES: usize = 6;
/// How far ahead an instruction that is ready is looked for.
const FILLER_WINDOW: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// A load whose result nothing has read yet, or a renaming of that.
    InFlight,
    Done,
}

struct Hoister<'a> {
    lowering: &'a Lowering<'a>,
    graph: &'a Graph,
    order: &'a [Value],
    states: Vec<State>,
    profile: Vec<Pressure>,
    budget: Budget,
    /// For each instruction, one more than the position of its last operand, and when its result is ready.
    timing: Vec<(u32, u32)>,
    clock: u32,
    hoisted: Vec<Value>,
}

impl Lowering<'_> {
    pub(super) fn hoist(
        &self,
        graph: &mut Graph,
        order: &[Value],
        profile: Vec<Pressure>,
        budget: Budget,
    ) -> Vec<Value> {
        (0..).zip(order).for_each(|(at, &value)| graph.nodes[value].position = at);
        let of_kind = |kind| (0..order.len()).filter(|&at| graph.nodes[order[at]].kind == kind).collect::<Vec<_>>();
        let (loads, writes) = (of_kind(Kind::Load), of_kind(Kind::Write));
        let (states, hoisted) = (vec![State::Waiting; order.len()], Vec::with_capacity(order.len()));
        let mut hoister =
            Hoister { lowering: self, graph, order, states, profile, budget, timing: Vec::new(), clock: 0, hoisted };
        let last_operand =
            |&value: &Value| self.function.args(value).iter().filter_map(|&arg| hoister.position(arg)).max();
        hoister.timing = order.iter().map(|value| (last_operand(value).map_or(0, |at| at as u32 + 1), 0)).collect();
        let (mut loads, mut writes, mut last_look) = (&loads[..], &writes[..], None);
        for (now, &value) in order.iter().enumerate() {
            let is_due = last_look.is_none_or(|last| now >= last + INTERVAL) || loads.first() == Some(&now);
            if is_due && hoister.states[now] == State::Waiting {
                hoister.look(now, loads, writes);
                last_look = Some(now);
            }
            if hoister.states[now] == State::Waiting {
                while hoister.operands_ready(now) > hoister.clock && hoister.fill(now) {}
                hoister.issue(now);
                let node = &hoister.graph.nodes[value];
                for read in node.reads.iter().filter(|_| !node.is_renaming) {
                    hoister.position(*read).into_iter().for_each(|at| hoister.states[at] = State::Done);
                }
            }
            loads = loads.strip_prefix(&[now]).unwrap_or(loads);
            writes = writes.strip_prefix(&[now]).unwrap_or(writes);
        }
        hoister.hoisted
    }
}

impl Hoister<'_> {
    fn position(&self, value: Value) -> Option<usize> {
        Some(self.graph.nodes[value].position as usize).filter(|&at| self.order.get(at) == Some(&value))
    }

    fn issue(&mut self, at: usize) {
        self.states[at] =
            if self.graph.nodes[self.order[at]].kind == Kind::Load { State::InFlight } else { State::Done };
        self.hoisted.push(self.order[at]);
        let (node, ready) = (&self.graph.nodes[self.order[at]], self.operands_ready(at));
        if !node.is_renaming {
            self.clock = self.clock.max(ready) + 1;
        }
        self.timing[at].1 = if node.is_renaming { ready } else { self.clock + u32::from(node.latency) };
    }

    fn operands_ready(&self, at: usize) -> u32 {
        let operands = self.lowering.function.args(self.order[at]).iter().filter_map(|&arg| self.position(arg));
        operands.map(|at| self.timing[at].1).max().unwrap_or(0)
    }

    /// Issues an instruction from further on that need not wait, if there is one.
    fn fill(&mut self, now: usize) -> bool {
        for at in now + 1..self.order.len().min(now + FILLER_WINDOW) {
            let is_free =
                |last: u32| last.checked_sub(1).is_none_or(|last| self.states[last as usize] != State::Waiting);
            if self.states[at] != State::Waiting || !is_free(self.timing[at].0) {
                continue;
            }
            let node = &self.graph.nodes[self.order[at]];
            let is_ready = node.is_renaming || self.operands_ready(at) <= self.clock;
            if node.kind == Kind::Pure
                && is_ready
                && self.gather(at, &mut SmallVec::new(), 0)
                && self.makes_room(now, at, self.budget.fillers)
            {
                self.issue(at);
                return true;
            }
        }
        false
    }

    /// Takes the registers that the instruction `at` needs to come `now`, if the budget has them.
    fn makes_room(&mut self, now: usize, at: usize, budget: Pressure) -> bool {
        let size = self.graph.nodes[self.order[at]].size;
        let fits =
            |pressure: &Pressure| (0..2).all(|bank| size[bank] == 0 || pressure[bank] + size[bank] <= budget[bank]);
        let has_room = size == [0; 2] || self.profile[now..at].iter().all(fits);
        self.profile[now..at]
            .iter_mut()
            .take_while(|_| has_room)
            .for_each(|pressure| *pressure = sum(*pressure, size, 1));
        has_room
    }

    /// Issues those of the `loads` ahead that can be issued `now`.
    fn look(&mut self, now: usize, loads: &[usize], writes: &[usize]) {
        let mut failures = 0;
        for &at in loads.iter().take_while(|&&at| at < now + WINDOW) {
            if self.states[at] != State::Waiting {
                continue;
            }
            let (load, mut brought) = (self.order[at], SmallVec::new());
            let mut passed = writes.iter().take_while(|&&write| write < at);
            let can_move = self.gather(at, &mut brought, MAX_BROUGHT)
                && passed.all(|&write| self.lowering.may_pass(load, self.order[write]))
                && self.makes_room(now, at, self.budget.loads);
            if at == now {
                self.issue(at);
            } else if can_move {
                brought.into_iter().for_each(|at| self.issue(at));
            } else {
                failures += 1;
                if failures == MAX_FAILURES {
                    return;
                }
            }
        }
    }

    /// Adds what the instruction needs and then itself, unless that is too much or would wait for a load.
    fn gather(&self, at: usize, brought: &mut SmallVec<[usize; MAX_BROUGHT]>, depth: usize) -> bool {
        let value = self.order[at];
        let mut reads = self.graph.nodes[value].reads.iter().filter_map(|&read| self.position(read));
        if reads.any(|read| self.states[read] == State::InFlight) {
            return false;
        }
        for needed in self.lowering.function.args(value).iter().filter_map(|&arg| self.position(arg)) {
            if self.states[needed] == State::Waiting && !brought.contains(&needed) {
                let is_pure = self.graph.nodes[self.order[needed]].kind == Kind::Pure;
                if !(is_pure && depth > 0 && self.gather(needed, brought, depth - 1)) {
                    return false;
                }
            }
        }
        brought.push(at);
        brought.len() <= MAX_BROUGHT
    }
}
