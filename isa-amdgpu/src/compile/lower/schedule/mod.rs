//! The order in which the instructions of each block are lowered.
//!
//! The order of the source stands, except in two ways. A block that needs more registers than leave room for all waves
//! is `compact`ed, or has its loads `defer`red. Then loads, and what can fill a wait, are `hoist`ed, as far as that costs no wave.

mod compact;
mod defer;
mod graph;
mod hoist;

use std::ops::{Add, Range, Sub};

use opsmith_codegen::ir::{Block, EntityRef, Op, Value};
use opsmith_codegen::select::Choice;

use self::graph::{Graph, Id};
use self::hoist::{Budget, Hoister};
use super::Lowering;
use crate::compile::intrinsics::*;
use crate::resources::Resources;

/// What moves, temporaries and the gaps between tuples add to the estimate of the VGPRs.
const MARGIN: i32 = 4;
/// The most VGPRs that are spent on early loads.
const MAX_EXTRA: i32 = 32;
const SCALAR_BUDGET: i32 = 72;

/// Words of VGPRs and of SGPRs.
#[derive(Clone, Copy, PartialEq)]
struct Pressure([i32; 2]);

impl Pressure {
    const NONE: Self = Self([0; 2]);
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }
}

fn peak(profile: &[Pressure]) -> i32 {
    profile.iter().map(|pressure| pressure.0[0]).max().unwrap_or(0)
}

/// Which nodes are live, in a walk up one block.
struct Live {
    /// The walk in which each node was last found live.
    marks: Vec<u32>,
    walk: u32,
    block: Block,
}

impl Live {
    fn start(&mut self, block: Block) {
        (self.walk, self.block) = (self.walk + 1, block);
    }

    #[inline]
    fn has(&self, graph: &Graph, id: Id) -> bool {
        self.marks[id as usize] == self.walk || graph[id].last_block > self.block.as_u32()
    }

    /// Says whether that is news.
    #[inline]
    fn add(&mut self, graph: &Graph, id: Id) -> bool {
        let is_new = !self.has(graph, id);
        self.marks[id as usize] = self.walk;
        is_new
    }

    /// Works out the pressure after each instruction of `order`, given that at the block's end.
    fn profile(&mut self, graph: &Graph, block: Block, order: &[Id], mut pressure: Pressure, profile: &mut [Pressure]) {
        self.start(block);
        for (&id, after) in order.iter().zip(profile).rev() {
            *after = pressure;
            if self.has(graph, id) {
                pressure = pressure - graph[id].size;
            }
            for &read in graph.reads(id) {
                if self.add(graph, read) {
                    pressure = pressure + graph[read].size;
                }
            }
        }
    }
}

/// For each block, the instructions between its phis and its terminator that need lowering.
pub(super) struct Schedule {
    values: Vec<Value>,
    ends: Vec<u32>,
}

impl Schedule {
    pub fn of(&self, block: Block) -> &[Value] {
        &self.values[self.ends[block.index()] as usize..self.ends[block.index() + 1] as usize]
    }
}

fn span(ids: &Range<Id>) -> Range<usize> {
    ids.start as usize..ids.end as usize
}

impl Lowering<'_> {
    /// The function has `count` instructions, and a wave can have `limit` VGPRs.
    pub(super) fn schedule(&self, count: usize, limit: u32) -> Schedule {
        let (function, target, graph) = (self.function, self.out.target, self.graph(count));
        // What is live at the end of each block.
        let mut ends = vec![Pressure::NONE; function.block_count() + 1];
        for (block, [phis, inner]) in graph.blocks.iter().enumerate() {
            for node in &graph.nodes[phis.start as usize..inner.end as usize] {
                let last = block.max(node.last_block as usize);
                ends[block] = ends[block] + node.size;
                ends[last] = ends[last] - node.size;
            }
        }
        (1..ends.len()).for_each(|at| ends[at] = ends[at] + ends[at - 1]);

        let (resources, limit) = (Resources::of(target), limit.min(256) as i32);
        let room_for = |waves: u32| (resources.vgprs_for_waves(waves) as i32).min(limit) - MARGIN;
        let mut order: Vec<_> = (0..graph.nodes.len() as Id).collect();
        let (mut profile, mut highest) = (vec![Pressure::NONE; order.len()], 0);
        let mut live = Live { marks: vec![0; order.len()], walk: 0, block: Block::ENTRY };
        let is_free = |inner: &Range<Id>| inner.len() > 2 && !inner.clone().any(|id| self.pins_block(graph[id].value));
        for (block, [_, inner]) in function.blocks().zip(&graph.blocks) {
            let (order, profile, end) = (&mut order[span(inner)], &mut profile[span(inner)], ends[block.index()]);
            live.profile(&graph, block, order, end, profile);
            let enough = room_for(resources.max_waves).min(60).max(end.0[0] + 2);
            for defers in [true, false] {
                if peak(profile) <= enough || !is_free(inner) {
                    break;
                }
                let tried =
                    if defers { graph.defer(inner.clone()) } else { graph.compact(block, inner.clone(), &mut live) };
                let mut other = profile.to_vec();
                live.profile(&graph, block, &tried, end, &mut other);
                if peak(&other) + 2 < peak(profile) {
                    order.copy_from_slice(&tried);
                    profile.copy_from_slice(&other);
                }
            }
            highest = highest.max(peak(profile));
        }
        let waves = resources.waves_with_vgprs(((highest + MARGIN) as u32).max(32));
        let within = |extra: i32| {
            let vgprs = room_for(waves).min(highest + extra.min(MAX_EXTRA)).max(highest.min(limit - MARGIN));
            Pressure([vgprs, SCALAR_BUDGET])
        };
        let budget = Budget { far: within(MAX_EXTRA), near: within(highest / 2 + 2), fillers: within(highest / 4 + 1) };
        let mut hoister = Hoister::new(self, &graph, budget);
        let mut schedule = Schedule { values: Vec::with_capacity(count), ends: vec![0] };
        let mut is_placed = vec![false; function.value_count()];
        for (block, [_, inner]) in function.blocks().zip(&graph.blocks) {
            let (order, body) = (&mut order[span(inner)], function.body(block));
            if is_free(inner) && order.iter().any(|&id| graph[id].latency > 0) {
                hoister.hoist(block, inner.clone(), order, &profile[span(inner)]);
            }
            // A renaming comes just before its first user.
            let rest = body[..body.len() - 1].iter().copied().filter(|&value| graph.is_renaming(value));
            for value in order.iter().map(|&id| graph[id].value).chain(rest) {
                self.place(value, &graph, &mut is_placed, &mut schedule.values);
            }
            schedule.ends.push(schedule.values.len() as u32);
        }
        schedule
    }

    fn place(&self, value: Value, graph: &Graph, is_placed: &mut [bool], values: &mut Vec<Value>) {
        if self.function[value].op.is_leaf() || std::mem::replace(&mut is_placed[value.index()], true) {
            return;
        }
        for &arg in self.function.args(value) {
            if !is_placed[arg.index()] && graph.is_renaming(arg) {
                self.place(arg, graph, is_placed, values);
            }
        }
        values.extend((!matches!(self.selection.get(value), Choice::Absorbed)).then_some(value));
    }

    /// Whether the author of the block has asked for its order, or may rely on it.
    fn pins_block(&self, value: Value) -> bool {
        let inst = &self.function[value];
        inst.op == Op::InlineAsm
            || matches!(inst.intrinsic(), Some(SCHEDULING_BARRIER | SCHEDULING_GROUP | SET_M0 | SET_HARDWARE))
    }
}
