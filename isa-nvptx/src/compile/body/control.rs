//! Labels, branches, and the copies that stand for phis.
//!
//! Where an edge has only such copies, they go before the branch. A loop then ends in one conditional branch to its
//! header; `ptxas` would get there from any other shape by repeating the body.

use opsmith_codegen::analysis::{Loops, Outgoing};
use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Value};
use opsmith_core::{self as core, Flags, Operand};
use opsmith_nvptx_defs::text::{Named, Names, Numbered};
use opsmith_nvptx_defs::{Bra, Brx};

use super::{Body, Result};

pub struct Flow {
    outgoing: Outgoing,
    /// The blocks whose copies their predecessor makes.
    is_hoisted: SecondaryMap<Block, bool>,
    /// The phis that are read after their loop, and so get their next values in a register of their own.
    escapes: SecondaryMap<Value, bool>,
    /// The register that the copies for each phi write.
    entries: SecondaryMap<Value, Operand>,
    /// The headers of the loops that are not to be unrolled.
    is_rolled: SecondaryMap<Block, bool>,
}

impl Flow {
    pub fn new(function: &Function, loops: &Loops, rolled: &[Block]) -> Self {
        let (is_hoisted, escapes, entries, is_rolled) = Default::default();
        let mut flow = Self { outgoing: Outgoing::new(function), is_hoisted, escapes, entries, is_rolled };
        rolled.iter().for_each(|&header| flow.is_rolled[header] = true);
        let mut ways_in = SecondaryMap::<Block, u32>::with_capacity(function.block_count());
        function.blocks().flat_map(|block| function.successors(block)).for_each(|&next| ways_in[next] += 1);
        for block in function.blocks() {
            let Some(last) = function.terminator(block) else { continue };
            // Copies for the way out of a loop would run in each round, and overwrite what an outer loop's phis hold.
            let is_edge = |&next: &Block| {
                ways_in[next] == 1
                    && function[function.body(next)[0]].op == Op::Jump
                    && loops.innermost(next) == loops.innermost(block)
            };
            let edges =
                function.targets(last).iter().copied().filter(is_edge).filter(|_| function[last].op == Op::Branch);
            if let Some(edge) = edges.min_by_key(|&edge| function.successors(edge)[0]) {
                flow.is_hoisted[edge] = true;
            }
            if let Some(id) = loops.innermost(block).filter(|_| function.rolled_loops.contains(&function[last].place)) {
                flow.is_rolled[loops[id].header] = true;
            }
        }
        if loops.iter().any(|(_, it)| flow.is_hoisted[it.latch]) {
            let last_reads = last_reads(function);
            for (_, it) in loops.iter().filter(|(_, it)| flow.is_hoisted[it.latch]) {
                function
                    .phis(it.header)
                    .iter()
                    .for_each(|&phi| flow.escapes[phi] = last_reads[phi] > it.latch.as_u32());
            }
        }
        flow
    }

    pub fn is_written(&self, block: Block) -> bool {
        !self.is_hoisted[block]
    }
}

/// The last block that reads the register of each value. A branch reads its condition after the copies.
fn last_reads(function: &Function) -> SecondaryMap<Value, u32> {
    let mut last = SecondaryMap::<Value, u32>::with_capacity(function.value_count());
    for &phi in function.blocks().flat_map(|block| function.phis(block)) {
        function.incoming(phi).for_each(|(from, arg)| last[arg] = last[arg].max(from.as_u32()));
    }
    for block in function.blocks().rev() {
        for &user in function.body(block).iter().rev() {
            let place = match function[user].op {
                Op::Phi => continue,
                Op::Branch => u32::MAX,
                // These may have no register of their own.
                Op::Bitcast
                | Op::PtrToInt
                | Op::IntToPtr
                | Op::AddrSpaceCast
                | Op::PtrAdd
                | Op::BuildVector
                | Op::ExtractElement => last[user].max(block.as_u32()),
                _ => block.as_u32(),
            };
            function.args(user).iter().for_each(|&arg| last[arg] = last[arg].max(place));
        }
    }
    last
}

fn label(block: Block) -> Operand {
    Named::Label.symbol(block.as_u32())
}

impl Body<'_> {
    /// Their registers are the first of each class.
    pub(super) fn define_phis(&mut self) {
        let function = self.function;
        for &phi in function.blocks().flat_map(|block| function.phis(block)) {
            let home = self.define(phi);
            self.flow.entries[phi] = if self.flow.escapes[phi] { self.fresh(function[phi].ty) } else { home };
        }
        self.phi_counts = self.counts;
    }

    pub(super) fn start_block(&mut self, block: Block) {
        if block != Block::ENTRY {
            Numbered(&[]).write(label(block), &mut self.text);
            self.text.str(if self.flow.is_rolled[block] { ":\n\t.pragma \"nounroll\";\n" } else { ":\n" });
        }
    }

    pub(super) fn control(&mut self, block: Block, value: Value) -> Result {
        let function = self.function;
        match (function[value].op, function.args(value), function.targets(value)) {
            (Op::Phi, ..) if self.flow.escapes[value] => {
                self.copy(self.homes[value], self.flow.entries[value], function[value].ty)
            }
            (Op::Jump, _, &[to]) => self.fill_phis(block, to).and_then(|()| self.jump(block, to, Operand::ABSENT)),
            (Op::Branch, &[condition], &[if_true, if_false]) => {
                let condition = self.register_of(condition)?;
                let (if_true, if_false) = (self.past_edge(if_true)?, self.past_edge(if_false)?);
                if self.follows(block, if_true) {
                    return self.jump(block, if_false, condition.with_flags(Flags::NEG));
                }
                self.jump(block, if_true, condition)?;
                self.jump(block, if_false, Operand::ABSENT)
            }
            (Op::Switch, &[index, ..], [_, table @ ..]) => {
                // The name is made of a number that no variable has.
                let name = Named::BranchTargets.symbol(self.variables.names.len() as u32 + block.as_u32());
                let index = self.register_of(index)?;
                self.text.str("\t");
                Numbered(&[]).write(name, &mut self.text);
                self.text.str(": .branchtargets ");
                self.text.separated(", ", table, |text, &to| Numbered(&[]).write(label(to), text));
                self.text.str(";\n");
                self.emit(Brx::new(index, name))
            }
            _ => Ok(()),
        }
    }

    /// Where a branch to `block` goes. If that block is left out, its copies are made here.
    fn past_edge(&mut self, block: Block) -> Result<Block> {
        match *self.function.successors(block) {
            [to] if self.flow.is_hoisted[block] => self.fill_phis(block, to).map(|()| to),
            _ => Ok(block),
        }
    }

    fn follows(&self, block: Block, next: Block) -> bool {
        next > block
            && (block.as_u32() + 1..next.as_u32()).all(|between| self.flow.is_hoisted[Block::from_u32(between)])
    }

    fn jump(&mut self, from: Block, to: Block, guard: Operand) -> Result {
        if self.follows(from, to) { Ok(()) } else { self.emit(Bra { guard: guard.into(), ..Bra::new(label(to)) }) }
    }

    /// The phis of a block take their values all at once, so that one that feeds another is saved first.
    fn fill_phis(&mut self, from: Block, to: Block) -> Result {
        let function = self.function;
        let mut copies = smallvec::SmallVec::<[_; 16]>::new();
        for at in 0..self.flow.outgoing.of(from).len() {
            let (phi, arg) = self.flow.outgoing.of(from)[at];
            let ty = function[phi].ty;
            let source = self.home(arg);
            let is_phi =
                matches!(source.value(), core::Value::Virtual(it) if it.id < self.phi_counts[usize::from(it.bank.0)]);
            if source != self.flow.entries[phi] && !function.is_undefined(arg) {
                copies.push((phi, if is_phi && to <= from { self.fresh_copy(source, ty)? } else { source }));
            }
        }
        copies.into_iter().try_for_each(|(phi, source)| self.copy(self.flow.entries[phi], source, function[phi].ty))
    }
}
