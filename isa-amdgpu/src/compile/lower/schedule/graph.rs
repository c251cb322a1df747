//! The instructions of a kernel as the scheduler sees them: what each reads, what it takes, and how it is tied to its place.
//!
//! A value that only renames registers, or that its users compute, is no node. It stands for the nodes that it reads.

use std::ops::Range;

use opsmith_amdgpu_defs::classes::TRANS;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{self, Block, EntityRef, Op, Type, Value};
use opsmith_codegen::select::Choice;

use super::super::{Lowering, VGPR};
use super::Pressure;
use crate::compile::hints::latencies;
use crate::compile::intrinsics::{ARGUMENT_WORD, Nature, nature};
use crate::compile::target::{Amdgpu, space};

/// How many instructions are worth putting between a load and its first use, by how near the memory is.
const NEAR_LATENCY: u8 = 24;
const FAR_LATENCY: u8 = 96;

pub(super) type Id = u32;

/// How an instruction is tied to its place, beyond its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Pure,
    /// It is pure, and mostly gives no code.
    Free,
    /// It is pure, and gives a lane mask.
    Test,
    /// A load from workgroup memory.
    NearLoad,
    FarLoad,
    /// It keeps its order with the others of the last two kinds, but writes no memory.
    Ordered,
    Write,
}

impl Kind {
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Pure | Self::Free | Self::Test)
    }

    pub fn is_load(self) -> bool {
        matches!(self, Self::NearLoad | Self::FarLoad)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub value: Value,
    /// The registers of its result.
    pub size: Pressure,
    pub kind: Kind,
    /// How many other instructions can be issued before its result is ready.
    pub latency: u8,
    /// The last block in which its registers are needed, and one more if that is to the end.
    pub last_block: u32,
    block: Block,
    reads: (u32, u32),
    first_reader: u32,
}

#[derive(Clone, Copy)]
enum Meaning {
    Node(Id),
    /// The nodes that it stands for, as a part of [`Graph::reads`].
    Renaming(u32, u32),
}

pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// For each block, the nodes of its phis, and those of its other instructions.
    pub blocks: Vec<[Range<Id>; 2]>,
    meanings: Vec<Meaning>,
    reads: Vec<Id>,
    /// A reader, and the place of the next one of the same node.
    readers: Vec<(Id, u32)>,
}

impl Graph {
    /// The nodes whose registers it reads, each once.
    #[inline]
    pub fn reads(&self, id: Id) -> &[Id] {
        let (start, end) = self[id].reads;
        &self.reads[start as usize..end as usize]
    }

    /// The instructions of its own block that read it.
    #[inline]
    pub fn readers(&self, id: Id) -> impl Iterator<Item = Id> {
        let link = |at: u32| self.readers.get(at as usize);
        std::iter::successors(link(self[id].first_reader), move |&&(_, next)| link(next)).map(|&(reader, _)| reader)
    }

    pub fn is_renaming(&self, value: Value) -> bool {
        matches!(self.meanings[value.index()], Meaning::Renaming(..))
    }

    /// Adds the nodes that `values` stand for to `reads`.
    fn gather(&mut self, values: &[Value]) -> (u32, u32) {
        let start = self.reads.len();
        for value in values {
            let add = |reads: &mut Vec<Id>, id| reads.extend((!reads[start..].contains(&id)).then_some(id));
            match self.meanings[value.index()] {
                Meaning::Node(id) => add(&mut self.reads, id),
                Meaning::Renaming(first, end) => {
                    for at in first..end {
                        let id = self.reads[at as usize];
                        add(&mut self.reads, id);
                    }
                }
            }
        }
        (start as u32, self.reads.len() as u32)
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Lowering<'_> {
    pub(super) fn graph(&self, count: usize) -> Graph {
        let (function, cycles) = (self.function, latencies(self.out.target));
        let mut graph = Graph {
            nodes: Vec::with_capacity(count),
            blocks: Vec::with_capacity(function.block_count()),
            meanings: vec![Meaning::Renaming(0, 0); function.value_count()],
            reads: Vec::with_capacity(3 * count),
            readers: Vec::with_capacity(2 * count),
        };
        for block in function.blocks() {
            let (first, body) = (graph.nodes.len() as Id, function.body(block));
            let inner = first + function.phis(block).len() as Id;
            for &value in &body[..body.len() - 1] {
                let reads = graph.gather(if function[value].op == Op::Phi { &[] } else { function.args(value) });
                if self.only_renames(value) {
                    graph.meanings[value.index()] = Meaning::Renaming(reads.0, reads.1);
                    continue;
                }
                let (id, kind, mut size) = (graph.nodes.len() as Id, self.kind(value), Pressure::NONE);
                size.0[usize::from(self.bank(value) != VGPR)] = self.width(value).into();
                let (latency, first_reader) = (self.latency(value, kind, cycles), u32::MAX);
                graph.nodes.push(Node { value, size, kind, latency, last_block: 0, block, reads, first_reader });
                graph.meanings[value.index()] = Meaning::Node(id);
                self.note_reads(&mut graph, reads, block, false);
                for &read in graph.reads[reads.0 as usize..].iter().filter(|&&read| read >= inner) {
                    let first = &mut graph.nodes[read as usize].first_reader;
                    graph.readers.push((id, std::mem::replace(first, graph.readers.len() as u32)));
                }
            }
            graph.blocks.push([first..inner, inner..graph.nodes.len() as Id]);
            let reads = graph.gather(function.args(body[body.len() - 1]));
            self.note_reads(&mut graph, reads, block, true);
            for &(_, source) in self.outgoing.of(block) {
                let reads = graph.gather(&[source]);
                self.note_reads(&mut graph, reads, block, true);
            }
        }
        graph
    }

    fn only_renames(&self, value: Value) -> bool {
        let function = self.function;
        match function[value].op {
            Op::Bitcast | Op::Trunc | Op::ExtractElement => true,
            Op::PtrAdd
                if function[function.args(value)[1]].op == Op::Const
                    && self.uses.of(value).iter().all(|&user| function[user].access().is_some()) =>
            {
                true
            }
            _ => matches!(self.selection.get(value), Choice::Absorbed),
        }
    }

    fn kind(&self, value: Value) -> Kind {
        let inst = &self.function[value];
        match (inst.access(), inst.intrinsic()) {
            (Some(access), _) if inst.op == Op::Load && access.is_plain() => {
                let is_near = self.ty(self.function.args(value)[0]).space() == Some(space::WORKGROUP);
                if is_near { Kind::NearLoad } else { Kind::FarLoad }
            }
            (Some(_), _) => Kind::Write,
            (_, Some(intrinsic)) => match nature(intrinsic) {
                Some(Nature::Input) => Kind::Free,
                Some(Nature::LaneInput | Nature::Arithmetic) => Kind::Pure,
                Some(Nature::Effect | Nature::Barrier) => Kind::Write,
                _ if ir::Target::may_write(&Amdgpu(self.out.target), intrinsic) => Kind::Write,
                _ => Kind::Ordered,
            },
            _ if inst.op == Op::BuildVector => Kind::Free,
            _ if inst.ty == Type::I1 => Kind::Test,
            _ => Kind::Pure,
        }
    }

    fn latency(&self, value: Value, kind: Kind, cycles: [u32; 2]) -> u8 {
        let target = self.out.target;
        let is_slow =
            || matches!(self.selection.get(value), Choice::Matched(found) if found.desc.facts.classes.contains(TRANS));
        match kind {
            Kind::NearLoad => NEAR_LATENCY,
            Kind::FarLoad => FAR_LATENCY,
            Kind::Free if self.function[value].intrinsic() == Some(ARGUMENT_WORD) => NEAR_LATENCY,
            _ if self.is_scalar(value) => 0,
            Kind::Pure if target.has::<condition!(gfx10..)>() => {
                (cycles[usize::from(is_slow())] - 1) as u8 / mask_width(target)
            }
            // Before gfx10, an instruction takes as long to issue as its result takes to be ready, but for hazards.
            Kind::Pure if target.has::<features::gfx940_insts>() => is_slow().into(),
            Kind::Test if target.has::<features::gfx940_insts>() => 2,
            _ => 0,
        }
    }

    /// What comes from outside a loop lives to its end.
    #[inline]
    fn note_reads(&self, graph: &mut Graph, (start, end): (u32, u32), block: Block, is_last: bool) {
        for &read in &graph.reads[start as usize..end as usize] {
            let node = &mut graph.nodes[read as usize];
            let around = self.loops.enclosing(block).take_while(|&id| self.loops[id].header > node.block);
            let entered = if node.block == block { None } else { around.last() };
            let last = entered.map_or(block.as_u32() + u32::from(is_last), |id| self.loops[id].latch.as_u32() + 1);
            node.last_block = node.last_block.max(last);
        }
    }
}
