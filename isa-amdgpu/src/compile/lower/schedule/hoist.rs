//! Issues loads early and together, each with the few instructions that work out its address. Where an instruction
//! would wait for an earlier one, others that are ready come between them.

use std::ops::Range;

use opsmith_codegen::ir::{Block, Flags, Op, Value};
use smallvec::SmallVec;

use super::super::Lowering;
use super::Pressure;
use super::graph::{Graph, Id, Kind};
use crate::compile::target::space;

/// The most instructions that a load passes, that it brings along, and that stand between two looks for loads.
const WINDOW: usize = 192;
const MAX_BROUGHT: usize = 10;
const INTERVAL: usize = 24;
/// After this many loads that cannot move, a look ends.
const MAX_FAILURES: usize = 6;
/// A load does not move up to where its address would take longer than this.
const MAX_STALL: u32 = 12;
/// How far ahead an instruction that is ready is looked for, and how many are weighed.
const FILLER_WINDOW: usize = 128;
const MAX_FILLERS: usize = 6;
/// A comparison stays near its users, so that its mask can lie in VCC.
const TEST_WINDOW: usize = 12;

/// The pressure that moving an instruction up may lead to.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub far: Pressure,
    pub near: Pressure,
    pub fillers: Pressure,
}

#[derive(Clone, Copy)]
struct Slot {
    id: Id,
    /// How many of its operands have not been issued, or `ISSUED`.
    missing: u32,
    /// When those that have been are ready.
    ready: u32,
}

const ISSUED: u32 = u32::MAX;

/// Instructions go by their positions in the order that they come in.
pub(super) struct Hoister<'a> {
    lowering: &'a Lowering<'a>,
    graph: &'a Graph,
    budget: Budget,
    block: Block,
    first: Id,
    /// For each node: its position, and how many instructions of the block have yet to read it.
    uses: Vec<(u32, u32)>,
    slots: Vec<Slot>,
    /// A bit for each pure instruction whose operands have been issued.
    free: Vec<u64>,
    profile: Vec<Pressure>,
    clock: u32,
    hoisted: Vec<Id>,
}

impl<'a> Hoister<'a> {
    pub fn new(lowering: &'a Lowering<'a>, graph: &'a Graph, budget: Budget) -> Self {
        let (uses, (slots, free, profile, hoisted)) = (vec![(0, 0); graph.nodes.len()], Default::default());
        Self { lowering, graph, budget, block: Block::ENTRY, first: 0, uses, slots, free, profile, clock: 0, hoisted }
    }

    /// Changes `order`, in which the nodes `inner` have the pressures of `profile`.
    pub fn hoist(&mut self, block: Block, inner: Range<Id>, order: &mut [Id], profile: &[Pressure]) {
        let (graph, mut loads, mut writes) = (self.graph, Vec::new(), Vec::new());
        (self.block, self.first, self.clock) = (block, inner.start, 0);
        self.slots.clear();
        self.hoisted.clear();
        self.free.clear();
        self.free.resize(order.len().div_ceil(64), 0);
        profile.clone_into(&mut self.profile);
        for (at, &id) in order.iter().enumerate() {
            self.uses[id as usize].0 = at as u32;
            graph.reads(id).iter().for_each(|&read| self.uses[read as usize].1 += 1);
            let missing = graph.reads(id).iter().filter(|&&read| read >= inner.start).count() as u32;
            self.slots.push(Slot { id, missing, ready: 0 });
            match graph[id].kind {
                Kind::Write => writes.push(at),
                kind if kind.is_load() => loads.push(at),
                kind => self.free[at / 64] |= u64::from(missing == 0 && kind.is_pure()) << (at % 64),
            }
        }
        let (mut loads, mut writes, mut next_look) = (&loads[..], &writes[..], 0);
        for now in 0..order.len() {
            if self.slots[now].missing != ISSUED {
                if now >= next_look || loads.first() == Some(&now) || self.slots[now].ready > self.clock + MAX_STALL {
                    self.look(now, loads, writes);
                    next_look = now + INTERVAL;
                }
                while self.slots[now].missing != ISSUED && self.slots[now].ready > self.clock && self.fill(now) {}
            }
            if self.slots[now].missing != ISSUED {
                self.issue(now);
            }
            loads = loads.strip_prefix(&[now]).unwrap_or(loads);
            writes = writes.strip_prefix(&[now]).unwrap_or(writes);
        }
        order.copy_from_slice(&self.hoisted);
    }

    fn issue(&mut self, at: usize) {
        let (graph, Slot { id, mut ready, .. }) = (self.graph, self.slots[at]);
        self.slots[at].missing = ISSUED;
        self.free[at / 64] &= !(1 << (at % 64));
        self.hoisted.push(id);
        if graph[id].kind != Kind::Free {
            self.clock = self.clock.max(ready) + 1;
            ready = self.clock;
        }
        graph.reads(id).iter().for_each(|&read| self.uses[read as usize].1 -= 1);
        for reader in graph.readers(id) {
            let at = self.uses[reader as usize].0 as usize;
            let slot = &mut self.slots[at];
            (slot.missing, slot.ready) = (slot.missing - 1, slot.ready.max(ready + u32::from(graph[id].latency)));
            self.free[at / 64] |= u64::from(slot.missing == 0 && graph[reader].kind.is_pure()) << (at % 64);
        }
    }

    /// What the pressure rises by if the instruction is issued next.
    #[inline]
    fn growth(&self, at: usize) -> Pressure {
        let (graph, id) = (self.graph, self.slots[at].id);
        let ends = |&&read: &&Id| self.uses[read as usize].1 == 1 && graph[read].last_block <= self.block.as_u32();
        graph.reads(id).iter().filter(ends).fold(graph[id].size, |growth, &read| growth - graph[read].size)
    }

    fn has_room(&self, passed: Range<usize>, growth: Pressure, budget: Pressure) -> bool {
        let [vectors, scalars] =
            [0, 1].map(|bank| if growth.0[bank] > 0 { (budget - growth).0[bank] } else { i32::MAX });
        self.profile[passed].iter().all(|pressure| pressure.0[0] <= vectors && pressure.0[1] <= scalars)
    }

    fn move_up(&mut self, now: usize, at: usize) {
        let growth = self.growth(at);
        if growth != Pressure::NONE {
            self.profile[now..at].iter_mut().for_each(|pressure| *pressure = *pressure + growth);
        }
        self.issue(at);
    }

    /// Issues an instruction from further on that need not wait, if there is one. It best takes no more registers.
    fn fill(&mut self, now: usize) -> bool {
        let (mut best, mut weighed) = (None, 0);
        'search: for word in now / 64..self.free.len().min((now + FILLER_WINDOW) / 64 + 1) {
            let mut bits = self.free[word];
            while bits != 0 && weighed < MAX_FILLERS {
                let at = 64 * word + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let kind = self.graph[self.slots[at].id].kind;
                let is_late = self.slots[at].ready > self.clock && kind != Kind::Free;
                if at == now || is_late || (kind == Kind::Test && at > now + TEST_WINDOW) {
                    continue;
                }
                let growth = self.growth(at);
                if growth.0[0] <= 0 && growth.0[1] <= 0 {
                    best = Some(at);
                    break 'search;
                } else if best.is_none() && self.has_room(now..at, growth, self.budget.fillers) {
                    best = Some(at);
                }
                weighed += 1;
            }
        }
        best.map(|at| self.move_up(now, at)).is_some()
    }

    /// Issues those of the `loads` ahead that can be issued `now`.
    fn look(&mut self, now: usize, loads: &[usize], writes: &[usize]) {
        let mut failures = 0;
        for &at in loads.iter().take_while(|&&at| at < now + WINDOW) {
            if self.slots[at].missing == ISSUED {
                continue;
            } else if at == now && self.slots[at].ready <= self.clock + MAX_STALL {
                self.issue(at);
                continue;
            }
            let (load, mut brought) = (&self.graph[self.slots[at].id], SmallVec::new());
            let budget = if load.kind == Kind::NearLoad { self.budget.near } else { self.budget.far };
            let mut passed = writes.iter().take_while(|&&write| write < at);
            if self.has_room(now..at, load.size, budget)
                && self.gather(at, &mut brought, MAX_BROUGHT)
                && passed.all(|&write| self.lowering.may_pass(load.value, self.graph[self.slots[write].id].value))
            {
                brought.into_iter().for_each(|at| self.move_up(now, at));
            } else {
                failures += 1;
                if failures == MAX_FAILURES {
                    return;
                }
            }
        }
    }

    /// Adds what the instruction needs and then itself, unless that is too much or would wait for a load.
    fn gather(&self, at: usize, brought: &mut SmallVec<[usize; MAX_BROUGHT + 1]>, depth: usize) -> bool {
        let Slot { id, missing, ready } = self.slots[at];
        if ready > self.clock + MAX_STALL {
            return false;
        }
        for &read in self.graph.reads(id).iter().filter(|&&read| missing > 0 && read >= self.first) {
            let needed = self.uses[read as usize].0 as usize;
            if self.slots[needed].missing != ISSUED
                && !brought.contains(&needed)
                && !(self.graph[read].kind.is_pure() && depth > 0 && self.gather(needed, brought, depth - 1))
            {
                return false;
            }
        }
        brought.push(at);
        brought.len() <= MAX_BROUGHT
    }
}

impl Lowering<'_> {
    /// Whether the plain `load` gives the same if it comes before `write` instead of after it.
    fn may_pass(&self, load: Value, write: Value) -> bool {
        let (function, address) = (self.function, self.function.args(load)[0]);
        let (flags, own) = (function[load].flags, self.ty(address).space());
        if flags.contains(Flags::INVARIANT) || flags.contains(Flags::UNCLOBBERED) || own == Some(space::CONSTANT) {
            return true;
        } else if function[write].op != Op::Store || !function[write].access().is_some_and(|access| access.is_plain()) {
            return false;
        }
        let written = function.args(write)[0];
        let other = self.ty(written).space();
        let ((base, start), (other_base, other_start)) = (self.base_and_offset(address), self.base_and_offset(written));
        let distance = start.wrapping_sub(other_start);
        let is_apart =
            distance >= function.accessed_type(write).bytes().into() || distance <= -i64::from(self.ty(load).bytes());
        if own == other {
            base == other_base && is_apart
        } else {
            own != Some(space::FLAT) && other != Some(space::FLAT)
        }
    }
}
