//! Blocks, branches and phis, along the [route](super::route).

use opsmith_amdgpu_defs::codes::banks::SGPR;
use opsmith_amdgpu_defs::counters::Counts;
use opsmith_amdgpu_defs::instructions::*;
use opsmith_codegen::ir::{Block, EntityRef, Op, Type, Value};
use opsmith_codegen::machine::{Edge, Label, as_virtual};
use opsmith_core::{Diagnostic, Operand};
use smallvec::SmallVec;

use super::Lowering;
use super::route::{self, Join, Step};
use crate::compile::emitter::{MaskOp, ZERO};
use crate::object::Setting;
use crate::resources::Resources;

/// Up to this many instructions run without a lane sooner than they are jumped over.
const CHEAP_INSTRUCTIONS: usize = 4;

struct Route {
    steps: Vec<Step>,
    /// For each stop, the lanes that wait for it.
    masks: Vec<Option<Operand>>,
    end: Label,
}

impl Route {
    fn label(&self, at: usize) -> Operand {
        if at + 1 == self.steps.len() { self.end } else { Label(at as u32) }.operand()
    }
}

impl Lowering<'_> {
    /// The function has `count` instructions.
    pub(super) fn blocks(&mut self, count: usize) -> Result<Vec<(Setting, u32)>, Diagnostic> {
        let function = self.function;
        for &phi in function.blocks().flat_map(|block| function.phis(block)) {
            self.homes[phi] = if self.gathers(phi) { self.out.gathering_mask() } else { self.register(phi) };
        }
        let steps = route::plan(function, self.loops, &self.uniformity);
        let mut route = Route { masks: vec![None; steps.len()], steps, end: self.out.code.label() };
        let (mut settings, orders) = (
            Vec::new(),
            self.schedule(count, Resources::of(self.out.target).vgprs_for_workgroup(self.start.workgroup_size)),
        );
        for block in function.blocks() {
            if self.loops.headed_by(block).is_some() {
                self.out.raised[1] = Counts::ZERO;
            }
            self.out.place(Label(block.as_u32()));
            if block == Block::ENTRY {
                settings = self.start();
            }
            if !route.steps[block.index()].is_absent {
                self.block(block, orders.of(block), &mut route)?;
            }
        }
        self.out.place(route.end);
        self.out.emit(SEndpgm::new());
        Ok(settings)
    }

    fn gathers(&self, phi: Value) -> bool {
        self.ty(phi) == Type::I1 && self.uniformity.is_divergent(phi)
    }

    fn block(&mut self, block: Block, inner: &[Value], route: &mut Route) -> Result<(), Diagnostic> {
        let (at, exec, function) = (block.index(), self.out.exec(), self.function);
        let step = route.steps[at].clone();
        match (step.join, route.masks[at]) {
            (Join::Gathered, Some(waiting)) if step.is_carried => self.out.combine(MaskOp::Or, exec, exec, waiting),
            (_, Some(waiting)) => self.out.assign(exec, waiting),
            _ => {}
        }
        for &stop in &step.clears {
            let mask = *route.masks[stop].insert(self.out.gathering_mask());
            self.out.assign(mask, ZERO);
        }
        let runs_empty = step.may_be_empty && self.can_run_empty(block, inner, &step);
        if step.may_be_empty && !runs_empty {
            self.out.emit(SCbranchExecz::new(route.label(step.stops[0])));
        }
        (0..inner.len()).try_for_each(|at| self.instruction(block, inner[at], &inner[at + 1..]))?;
        self.set_phis(step.bypasses.unwrap_or(block));
        self.connect(block, &step, route.steps.len() - 1);
        let condition = function.terminator(block).and_then(|last| function.args(last).first().copied());
        match (&step.goals[..], condition) {
            (&[header], _) if header <= at && runs_empty => {
                self.out.emit(SCbranchExecnz::new(route.label(header)));
                self.go(&step, step.stops[1], route);
            }
            (&[on, off], Some(condition)) if step.jumps => {
                self.save(&step, route);
                self.test(condition);
                if on == step.next {
                    self.out.emit(SCbranchScc0::new(route.label(off)));
                } else {
                    self.out.emit(SCbranchScc1::new(route.label(on)));
                    self.go(&step, off, route);
                }
            }
            (&[goal], _) if step.jumps => {
                self.save(&step, route);
                self.go(&step, goal, route);
            }
            (goals, condition) => self.part(&step, condition.filter(|_| goals.len() == 2), route),
        }
        Ok(())
    }

    /// Whether the block does no harm without a lane, is soon over, and then leads to where skipping it would.
    fn can_run_empty(&self, block: Block, inner: &[Value], step: &Step) -> bool {
        let is_harmless = |&value: &Value| {
            let inst = &self.function[value];
            inst.access().is_none() && !matches!(inst.op, Op::Intrinsic | Op::InlineAsm | Op::FDiv)
        };
        let sets_scalar = |&(phi, _): &(Value, Value)| self.bank(phi) == SGPR && !self.gathers(phi);
        let leads_on = match step.goals[..] {
            [goal] if goal <= block.index() => true,
            [goal] => {
                let is_preheader =
                    goal < self.function.block_count() && self.loops.headed_by(Block::new(goal)).is_some();
                step.stops[0] == step.next && !is_preheader && !self.outgoing.of(block).iter().any(sets_scalar)
            }
            _ => false,
        };
        leads_on && inner.len() <= CHEAP_INSTRUCTIONS && inner.iter().all(is_harmless)
    }

    /// Tells the allocator where a lane can go from here, and what may run while it waits.
    fn connect(&mut self, block: Block, step: &Step, end: usize) {
        for &goal in step.goals.iter().filter(|&&goal| goal < end) {
            let left = self.loops.enclosing(block).take_while(|&id| self.loops[id].latch.index() < goal);
            let circling = left.filter(|&id| self.uniformity.is_divergent_loop(id)).last();
            let others_from = match circling {
                Some(id) => self.loops[id].header.index(),
                None if step.jumps => goal,
                None => block.index() + 1,
            };
            self.out.code.connect(Edge { from: block.as_u32(), to: goal as u32, others_from: others_from as u32 });
        }
    }

    fn set_phis(&mut self, from: Block) {
        let outgoing = SmallVec::<[_; 8]>::from_slice(self.outgoing.of(from));
        let id = |operand| as_virtual(operand).map(|register| register.id);
        // The registers of all phis were made in one row.
        let homes =
            outgoing.first().zip(outgoing.last()).map(|(first, last)| id(self.homes[first.0])..=id(self.homes[last.0]));
        let mut moves = SmallVec::<[_; 8]>::new();
        for &(phi, source) in &outgoing {
            let (home, mut source) = (self.homes[phi], self.operand(source));
            // Around a loop one phi may feed another, so such are read before any is written.
            if source != home && homes.as_ref().is_some_and(|homes| homes.contains(&id(source))) {
                source = self.out.moved(source, self.bank(phi), home.width());
            }
            moves.extend((source != home).then_some((phi, home, source)));
        }
        for (phi, home, source) in moves {
            if self.gathers(phi) { self.out.assign_lanes(home, source) } else { self.out.assign(home, source) }
        }
    }

    fn save(&mut self, step: &Step, route: &mut Route) {
        if let Some(stop) = step.saves {
            let mask = *route.masks[stop].insert(self.out.gathering_mask());
            self.out.assign(mask, self.out.exec());
        }
    }

    fn go(&mut self, step: &Step, goal: usize, route: &Route) {
        match goal {
            _ if goal == step.next => {}
            _ if goal + 1 == route.steps.len() => self.out.emit(SEndpgm::new()),
            _ => self.out.emit(SBranch::new(route.label(goal))),
        }
    }

    /// Leaves running only the lanes that go to the next block, and has the others wait.
    fn part(&mut self, step: &Step, condition: Option<Value>, route: &mut Route) {
        let (exec, condition) = (self.out.exec(), condition.map(|condition| self.operand(condition)));
        let edges = step.goals.iter().copied().zip([MaskOp::And, MaskOp::Without]);
        for (goal, op) in
            edges.clone().filter(|&(goal, _)| goal != step.next && route.steps[goal].join == Join::Gathered)
        {
            match (route.masks[goal], condition) {
                (Some(waiting), _) => {
                    let lanes = condition.map_or(exec, |condition| self.out.combined(op, exec, condition));
                    self.out.combine(MaskOp::Or, waiting, waiting, lanes);
                }
                (None, _) => {
                    let waiting = *route.masks[goal].insert(self.out.gathering_mask());
                    match condition {
                        Some(condition) => self.out.combine(op, waiting, exec, condition),
                        None => self.out.assign(waiting, exec),
                    }
                }
            }
        }
        let onward = edges.clone().find(|&(goal, _)| goal == step.next).map(|(_, op)| op).zip(condition);
        match (onward, step.saves) {
            (Some((MaskOp::And, condition)), Some(stop)) => {
                let saved = *route.masks[stop].insert(self.out.gathering_mask());
                match exec.width() {
                    1 => self.out.emit(SAndSaveexecB32::new(saved, condition)),
                    _ => self.out.emit(SAndSaveexecB64::new(saved, condition)),
                }
            }
            (Some((op, condition)), _) => {
                self.save(step, route);
                self.out.combine(op, exec, exec, condition);
            }
            (None, _) => {
                self.save(step, route);
                let stop = &route.steps[step.stops[1]];
                if stop.join == Join::Gathered && stop.is_carried {
                    self.out.assign(exec, ZERO);
                }
                self.go(step, step.stops[1], route);
            }
        }
    }
}
