//! The order in which the instructions of each block are lowered.
//!
//! The order of the source stands, except in two ways. A block that needs more registers than leave room for all waves
//! is `compact`ed. Then loads are `hoist`ed, as far as that costs no wave.

mod compact;
mod hoist;

use opsmith_amdgpu_defs::classes::TRANS;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{self, Block, EntityRef, Flags, Op, SecondaryMap, Type, Value};
use opsmith_codegen::select::Choice;
use smallvec::SmallVec;

use super::Lowering;
use crate::compile::hints::LATENCIES;
use crate::compile::intrinsics::*;
use crate::compile::registers::{vector_file, waves_per_simd};
use crate::compile::target::{Amdgpu, space};

/// What moves, temporaries and the gaps between tuples add to the estimate of the VGPRs.
const MARGIN: i32 = 4;
/// The most VGPRs that are spent on early loads.
const MAX_EXTRA: i32 = 32;
/// The same for keeping the vector ALU busy.
const MAX_FILLER_EXTRA: i32 = 4;
const SCALAR_BUDGET: i32 = 72;

/// Words of VGPRs and of SGPRs.
type Pressure = [i32; 2];

/// The pressure that moving an instruction up may lead to.
#[derive(Clone, Copy)]
struct Budget {
    loads: Pressure,
    fillers: Pressure,
}

/// How an instruction is tied to its place, beyond its operands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Pure,
    Load,
    /// It keeps its order with the others of the last two kinds, but writes no memory.
    Ordered,
    Write,
}

#[derive(Clone, Default)]
struct Node {
    /// The registers of its result. It has none if that only renames those of others.
    size: Pressure,
    kind: Kind,
    /// How many other instructions can be issued before its result is ready.
    latency: u8,
    /// The values whose registers it reads, or for a renaming stands for.
    reads: SmallVec<[Value; 3]>,
    is_renaming: bool,
    /// The last block in which its registers are needed, and one more if that is to the end.
    last_block: u32,
    /// Its position in the order of the block that is being worked on.
    position: u32,
}

struct Graph {
    nodes: SecondaryMap<Value, Node>,
    homes: SecondaryMap<Value, Block>,
    /// For `profile`: the round in which each value was last found live.
    marks: SecondaryMap<Value, u32>,
    round: u32,
}

impl Graph {
    /// The pressure after each instruction of `order`, given that at the block's end.
    fn profile(&mut self, block: Block, order: &[Value], mut pressure: Pressure) -> Vec<Pressure> {
        self.round += 1;
        let mut profile = vec![pressure; order.len()];
        for (at, &value) in order.iter().enumerate().rev() {
            (profile[at], self.nodes[value].position) = (pressure, at as u32);
            if self.is_live(value, block) {
                pressure = sum(pressure, self.nodes[value].size, -1);
            }
            for &read in self.nodes[value].reads.iter().filter(|_| !self.nodes[value].is_renaming) {
                if !self.is_live(read, block) {
                    self.marks[read] = self.round;
                    pressure = sum(pressure, self.nodes[read].size, 1);
                }
            }
        }
        profile
    }

    fn is_live(&self, value: Value, block: Block) -> bool {
        self.marks[value] == self.round || self.nodes[value].last_block > block.as_u32()
    }
}

fn sum(pressure: Pressure, size: Pressure, times: i32) -> Pressure {
    [pressure[0] + times * size[0], pressure[1] + times * size[1]]
}

fn peak(profile: &[Pressure]) -> i32 {
    profile.iter().map(|pressure| pressure[0]).max().unwrap_or(0)
}

impl Lowering<'_> {
    /// For each block, the instructions between its phis and its terminator. A wave can have `limit` VGPRs.
    pub(super) fn schedule(&self, limit: u32) -> Vec<Vec<Value>> {
        let (function, target) = (self.function, self.out.target);
        let inner = |block| function.body(block)[function.phis(block).len()..function.body(block).len() - 1].to_vec();
        let mut orders: Vec<_> = function.blocks().map(inner).collect();
        let mut graph = self.graph();
        // What is live at the end of each block.
        let mut ends = vec![[0; 2]; orders.len() + 1];
        for (block, value) in function.instructions() {
            let Node { size, last_block, .. } = graph.nodes[value];
            ends[block.index()] = sum(ends[block.index()], size, 1);
            let last = last_block.max(block.as_u32()) as usize;
            ends[last] = sum(ends[last], size, -1);
        }
        (1..ends.len()).for_each(|at| ends[at] = sum(ends[at], ends[at - 1], 1));

        let ((file, granule), limit) = (vector_file(target), limit.min(256) as i32);
        let room_for = |waves: u32| ((file / waves.max(1) / granule * granule) as i32).min(limit) - MARGIN;
        let (mut profiles, mut highest) = (Vec::with_capacity(orders.len()), 0);
        for (block, order) in function.blocks().zip(&mut orders) {
            let mut profile = graph.profile(block, order, ends[block.index()]);
            let is_free = !order.iter().any(|&value| self.pins_block(value));
            if is_free && peak(&profile) > room_for(waves_per_simd(target)).min(60) {
                let compacted = graph.compact(function, block, order);
                let other = graph.profile(block, &compacted, ends[block.index()]);
                if peak(&other) + 2 < peak(&profile) {
                    (*order, profile) = (compacted, other);
                }
            }
            highest = highest.max(peak(&profile));
            profiles.push(is_free.then_some(profile));
        }
        let waves =
            (file / ((highest + MARGIN) as u32).next_multiple_of(granule)).min(waves_per_simd(target).min(file / 32));
        let within =
            |extra: i32| [room_for(waves).min(highest + extra).max(highest.min(limit - MARGIN)), SCALAR_BUDGET];
        let budget = Budget { loads: within(MAX_EXTRA), fillers: within(MAX_FILLER_EXTRA) };
        for (order, profile) in orders.iter_mut().zip(profiles) {
            let can_gain = |&value: &Value| graph.nodes[value].kind == Kind::Load || graph.nodes[value].latency > 0;
            if let Some(profile) = profile.filter(|_| order.len() > 2 && order.iter().any(can_gain)) {
                *order = self.hoist(&mut graph, order, profile, budget);
            }
        }
        orders
    }

    /// Whether the author of the block has asked for its order, or may rely on it.
    fn pins_block(&self, value: Value) -> bool {
        let inst = &self.function[value];
        inst.op == Op::InlineAsm
            || matches!(inst.intrinsic(), Some(SCHEDULING_BARRIER | SCHEDULING_GROUP | SET_M0 | SET_HARDWARE))
    }

    fn graph(&self) -> Graph {
        let (function, count) = (self.function, self.function.value_count());
        let has_latency = self.out.target.has::<condition!(gfx10..)>();
        let mut graph = Graph {
            nodes: SecondaryMap::with_capacity(count),
            homes: SecondaryMap::with_capacity(count),
            marks: SecondaryMap::new(),
            round: 0,
        };
        for (block, value) in function.instructions() {
            let (inst, args) = (&function[value], function.args(value));
            let is_offset = inst.op == Op::PtrAdd
                && function[args[1]].op == Op::Const
                && self.uses.of(value).iter().all(|&user| function[user].access().is_some());
            let is_absorbed = matches!(self.selection.get(value), Choice::Absorbed);
            let mut node = Node {
                is_renaming: is_offset
                    || is_absorbed
                    || matches!(inst.op, Op::Bitcast | Op::Trunc | Op::ExtractElement),
                ..Node::default()
            };
            if !node.is_renaming && inst.ty != Type::I1 {
                node.size[usize::from(self.bank(value) != super::VGPR)] = self.width(value).into();
            }
            node.kind = match (inst.access(), inst.intrinsic()) {
                (Some(access), _) if inst.op == Op::Load && access.is_plain() => Kind::Load,
                (Some(_), _) => Kind::Write,
                (_, Some(intrinsic)) if ir::Target::is_pure(&Amdgpu(self.out.target), intrinsic) => Kind::Pure,
                (_, Some(intrinsic)) if ir::Target::may_write(&Amdgpu(self.out.target), intrinsic) => Kind::Write,
                (_, Some(_)) => Kind::Ordered,
                _ => Kind::Pure,
            };
            // Before gfx10, an instruction takes as long to issue as its result takes to be ready.
            if node.kind == Kind::Pure
                && !self.is_scalar(value)
                && has_latency
                && let Choice::Matched(found) = self.selection.get(value)
            {
                node.latency = LATENCIES[usize::from(found.desc.facts.classes.contains(TRANS))] as u8 - 1;
            }
            for &arg in args.iter().filter(|&&arg| inst.op != Op::Phi && !function[arg].op.is_leaf()) {
                let own = &graph.nodes[arg];
                if own.is_renaming {
                    node.reads.extend(own.reads.iter().copied().take(4))
                } else {
                    node.reads.push(arg)
                }
            }
            if !node.is_renaming {
                node.reads.iter().for_each(|&read| self.note_read(&mut graph, read, block, inst.op.is_terminator()));
            }
            (graph.nodes[value], graph.homes[value]) = (node, block);
        }
        for &phi in function.blocks().flat_map(|block| function.phis(block)) {
            for (from, source) in function.incoming(phi) {
                let own = &graph.nodes[source];
                let reads = if own.is_renaming { own.reads.clone() } else { [source][..].into() };
                reads.into_iter().for_each(|read| self.note_read(&mut graph, read, from, true));
            }
        }
        graph
    }

    /// What comes from outside a loop lives to its end.
    fn note_read(&self, graph: &mut Graph, read: Value, block: Block, is_last: bool) {
        let entered = self.loops.enclosing(block).take_while(|&id| self.loops[id].header > graph.homes[read]).last();
        let last = entered.map_or(block.as_u32() + u32::from(is_last), |id| self.loops[id].latch.as_u32() + 1);
        graph.nodes[read].last_block = graph.nodes[read].last_block.max(last);
    }

    /// An address without its constant offset, and that offset. A constant has no other part.
    pub(super) fn base_and_offset(&self, address: Value) -> (Option<Value>, i64) {
        match *self.look_through(address, Op::PtrAdd) {
            [base, offset] if let Some(offset) = self.function.constant_signed(offset) => (Some(base), offset),
            _ => self.function.constant_signed(address).map_or((Some(address), 0), |offset| (None, offset)),
        }
    }

    /// Whether the plain `load` gives the same if it comes before `write` instead of after it.
    fn may_pass(&self, load: Value, write: Value) -> bool {
        let (function, address) = (self.function, self.function.args(load)[0]);
        let (flags, own) = (function[load].flags, self.ty(address).space());
        if flags.contains(Flags::INVARIANT) || flags.contains(Flags::UNCLOBBERED) || own == Some(space::CONSTANT) {
            return true;
        } else if function[write].op != Op::Store || !function[write].access().is_some_and(ir::Access::is_plain) {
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
