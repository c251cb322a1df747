//! Blocks, branches and phis.
//!
//! A function whose branches are all uniform takes them as they stand. In any other, the wave visits every block in
//! order. A block runs with the lanes that have taken an edge to it, which gather in a mask of its own, and is skipped
//! if there are none. What ends a block lies past that skip: with no lane running, it adds no lane to any mask.

use opsmith_amdgpu_defs::codes::banks::SGPR;
use opsmith_amdgpu_defs::instructions::*;
use opsmith_codegen::ir::{Block, EntityRef, Op, SecondaryMap, Type, Value};
use opsmith_codegen::machine::Label;
use opsmith_core::{Diagnostic, Operand};
use smallvec::SmallVec;

use super::{Lowering, ZERO};
use crate::compile::emitter::MaskOp;

/// For each block, the lanes that wait for it.
type Waiting = SecondaryMap<Block, Option<Operand>>;

fn after(block: Block) -> Block {
    Block::new(block.index() + 1)
}

impl Lowering<'_> {
    pub(super) fn blocks(&mut self) -> Result<(), Diagnostic> {
        let function = self.function;
        let labels: Vec<_> = function.blocks().map(|_| self.out.code.label()).collect();
        for &phi in function.blocks().flat_map(|block| function.phis(block)) {
            self.homes[phi] = self.register(phi);
            function.incoming(phi).for_each(|(from, source)| self.outgoing[from].push((phi, source)));
        }
        let mut ends = function.blocks().filter_map(|block| function.terminator(block));
        if !ends.any(|end| function[end].op == Op::Branch && self.uniformity.is_divergent(end)) {
            return function.blocks().try_for_each(|block| self.uniform_block(block, &labels));
        }
        let mut waiting = Waiting::new();
        function.blocks().try_for_each(|block| self.masked_block(block, &labels, &mut waiting))?;
        self.out.emit(SEndpgm::new());
        Ok(())
    }

    /// The instructions between a block's phis and its terminator.
    fn inner(&self, block: Block) -> std::ops::Range<usize> {
        self.function.phis(block).len()..self.function.body(block).len() - 1
    }

    fn condition(&self, block: Block) -> Option<Value> {
        self.function.args(self.function.terminator(block)?).first().copied()
    }

    fn body(&mut self, block: Block) -> Result<(), Diagnostic> {
        self.function.body(block)[self.inner(block)].iter().try_for_each(|&value| self.instruction(value))?;
        if let &[next] = self.function.successors(block) {
            self.set_phis(block, next);
        }
        Ok(())
    }

    fn set_phis(&mut self, from: Block, to: Block) {
        let mut moves = SmallVec::<[_; 8]>::new();
        for (phi, source) in std::mem::take(&mut self.outgoing[from]) {
            let (home, mut source) = (self.homes[phi], self.operand(source));
            // Around a loop one phi may feed another, so all are read before any is written.
            if to <= from && source.bank().is_some() {
                source = self.out.moved(source, self.bank(phi), home.width());
            }
            moves.push((phi, home, source));
        }
        for (phi, home, source) in moves {
            if self.ty(phi) == Type::I1 && self.uniformity.is_divergent(phi) {
                self.out.assign_lanes(home, source);
            } else {
                self.out.assign(home, source);
            }
        }
    }

    fn uniform_block(&mut self, block: Block, labels: &[Label]) -> Result<(), Diagnostic> {
        let label = |block: Block| labels[block.index()].operand();
        self.out.place(labels[block.index()]);
        self.body(block)?;
        let otherwise = match (self.function.successors(block), self.condition(block)) {
            (&[if_true, if_false], Some(condition)) => {
                self.test(condition);
                if if_true == after(block) {
                    self.out.emit(SCbranchScc0::new(label(if_false)));
                    if_true
                } else {
                    self.out.emit(SCbranchScc1::new(label(if_true)));
                    if_false
                }
            }
            (&[next], _) => next,
            _ => {
                self.out.emit(SEndpgm::new());
                return Ok(());
            }
        };
        if otherwise != after(block) {
            self.out.emit(SBranch::new(label(otherwise)));
        }
        Ok(())
    }

    /// EXEC holds the block's lanes at the start, and those of the next block at the end.
    fn masked_block(&mut self, block: Block, labels: &[Label], waiting: &mut Waiting) -> Result<(), Diagnostic> {
        let (successors, exec, next) = (self.function.successors(block), self.out.exec(), after(block));
        if let Some(id) = self.loops.headed_by(block) {
            self.clear_exits(block, self.loops[id].latch, waiting);
        }
        self.out.place(labels[block.index()]);
        if !self.inner(block).is_empty() || !self.outgoing[block].is_empty() {
            let skip = self.out.code.label();
            if block != Block::ENTRY {
                self.out.emit(SCbranchExecz::new(skip.operand()));
            }
            self.body(block)?;
            self.out.place(skip);
        }

        let condition = self.condition(block).map(|condition| self.operand(condition));
        let edges = successors.iter().copied().zip([MaskOp::And, MaskOp::Without]);
        for (to, op) in edges.clone().filter(|&(to, _)| to != next) {
            if to <= block {
                self.out.emit(SCbranchExecnz::new(labels[to.index()].operand()));
                continue;
            }
            let lanes = condition.map_or(exec, |condition| self.out.combined(op, exec, condition));
            match waiting[to] {
                Some(earlier) => self.out.combine(MaskOp::Or, earlier, earlier, lanes),
                None if lanes == exec => waiting[to] = Some(self.out.moved(exec, SGPR, exec.width())),
                None => waiting[to] = Some(lanes),
            }
        }
        let onward = edges.clone().find(|&(to, _)| to == next);
        if let Some(((_, op), condition)) = onward.zip(condition) {
            self.out.combine(op, exec, exec, condition);
        }
        match waiting[next] {
            Some(lanes) if onward.is_some() => self.out.combine(MaskOp::Or, exec, exec, lanes),
            Some(lanes) => self.out.assign(exec, lanes),
            None => {}
        }
        Ok(())
    }

    /// Lanes leave a loop in any round, so the masks in which they gather are cleared before it.
    fn clear_exits(&mut self, header: Block, latch: Block, waiting: &mut Waiting) {
        for block in (header.index()..=latch.index()).map(Block::new) {
            for &exit in self.function.successors(block) {
                if exit > latch && waiting[exit].is_none() {
                    waiting[exit] = Some(self.out.moved(ZERO, SGPR, self.out.exec().width()));
                }
            }
        }
    }
}
