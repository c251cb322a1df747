//! Which values are the same in all lanes that compute them together.
//!
//! The function's blocks must be [ordered](crate::passes::order_blocks), and the answers hold for the way of running
//! it that is described there. A value diverges if
//! - the target says so, or it is the result of an atomic update, or an operand diverges;
//! - it is a phi where lanes can arrive along different edges at once. All of them came through the block's immediate
//!   dominator, so that takes a divergent branch or loop between the two blocks in the order;
//! - it is used after a loop that lanes leave in different rounds.

use super::{LoopId, Loops, Uses};
use crate::ir::{Block, Divergence, Function, Op, SecondaryMap, Target, Value};

/// The divergent values, branches and loops of a function.
#[derive(Default)]
pub struct Uniformity {
    values: SecondaryMap<Value, bool>,
    escaping: SecondaryMap<Value, bool>,
    loops: SecondaryMap<LoopId, bool>,
}

impl Uniformity {
    /// Analyses a function whose blocks are ordered.
    pub fn new(function: &Function, loops: &Loops, uses: &Uses, target: &dyn Target) -> Self {
        let mut last_uses = SecondaryMap::<Value, Block>::new();
        for (block, user) in function.instructions().take_while(|_| loops.iter().next().is_some()) {
            // A header's phi reads its operand in the latch.
            let reader =
                function.targets(user).iter().filter(|_| function[user].op == Op::Phi).fold(block, |a, &b| a.max(b));
            for &arg in function.args(user) {
                last_uses[arg] = last_uses[arg].max(reader);
            }
        }
        let mut solver = Solver { function, loops, uses, target, last_uses, work: Vec::new(), found: Self::default() };
        let params = function.params.iter().map(|param| param.value);
        for value in params.chain(function.instructions().map(|(_, value)| value)) {
            if solver.divergence(value) == Divergence::Always {
                solver.mark(value);
            }
        }
        while solver.sweep() {}
        solver.found
    }

    /// Whether lanes can hold different values. For a conditional branch: whether they can go different ways.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value]
    }

    /// Whether lanes can leave the loop in different rounds, or by different exits.
    pub fn is_divergent_loop(&self, id: LoopId) -> bool {
        self.loops[id]
    }

    /// Whether the value is made in a divergent loop and used after it. Writing it must then leave alone the lanes
    /// that have left, even if it is a condition held as one bit for each lane.
    pub fn escapes_divergent_loop(&self, value: Value) -> bool {
        self.escaping[value]
    }
}

/// How far the edges out of the swept part of a loop go.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// The furthest block that any edge goes to.
    any: Block,
    /// The furthest block at which some of the loop's lanes may be waiting while others run.
    parted: Block,
}

struct Solver<'a> {
    function: &'a Function,
    loops: &'a Loops,
    uses: &'a Uses,
    target: &'a dyn Target,
    last_uses: SecondaryMap<Value, Block>,
    work: Vec<Value>,
    found: Uniformity,
}

impl Solver<'_> {
    fn divergence(&self, value: Value) -> Divergence {
        match self.function[value].op {
            Op::Param | Op::Load | Op::Intrinsic | Op::InlineAsm => self.target.divergence(self.function, value),
            op if op.is_atomic_update() => Divergence::Always,
            _ => Divergence::WithOperands,
        }
    }

    /// Marks a value and all that depends on it. Says whether that is news.
    fn mark(&mut self, value: Value) -> bool {
        if std::mem::replace(&mut self.found.values[value], true) {
            return false;
        }
        self.work.push(value);
        while let Some(value) = self.work.pop() {
            for &user in self.uses.of(value) {
                if !self.found.values[user] && self.divergence(user) != Divergence::Never {
                    self.found.values[user] = true;
                    self.work.push(user);
                }
            }
        }
        true
    }

    /// Marks what diverges through control flow. Says whether it marked a value, which a back edge may carry to a
    /// branch that was already swept.
    fn sweep(&mut self) -> bool {
        let (function, loops) = (self.function, self.loops);
        let mut reaches = SecondaryMap::<LoopId, Reach>::new();
        let mut last_parting = None;
        let mut changed = false;
        for block in function.blocks() {
            if loops.headed_by(block).is_none() && last_parting >= Some(loops.dominators.immediate(block)) {
                for &phi in function.phis(block) {
                    changed |= self.mark(phi);
                }
            }
            let parts = function
                .terminator(block)
                .is_some_and(|last| function[last].op == Op::Branch && self.found.values[last]);
            if parts {
                last_parting = Some(block);
            }
            let Some(id) = loops.innermost(block) else { continue };
            let furthest = function.successors(block).iter().copied().fold(block, Block::max);
            reaches[id].extend(block, furthest, parts);
            if block == loops[id].latch {
                let Reach { any, parted } = reaches[id];
                let diverges = parted > block;
                if diverges {
                    last_parting = Some(block);
                    changed |= self.mark_loop(id);
                }
                // To the loop around it, a whole loop is one branch.
                if let Some(parent) = loops[id].parent {
                    reaches[parent].extend(loops[id].header, any, diverges);
                }
            }
        }
        changed
    }

    fn mark_loop(&mut self, id: LoopId) -> bool {
        if std::mem::replace(&mut self.found.loops[id], true) {
            return false;
        }
        let (function, this) = (self.function, self.loops[id]);
        let mut changed = false;
        for block in this.blocks() {
            for &value in function.body(block) {
                if self.last_uses[value] > this.latch {
                    self.found.escaping[value] = true;
                    changed |= self.mark(value);
                }
            }
        }
        changed
    }
}

impl Reach {
    fn extend(&mut self, from: Block, to: Block, parts: bool) {
        self.any = self.any.max(to);
        if parts || from < self.parted {
            self.parted = self.parted.max(to);
        }
    }
}
