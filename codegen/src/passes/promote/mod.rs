//! An `alloca` that is only read and written at constant offsets becomes values.
//!
//! Its bytes are cut into pieces wherever a lane of an access starts or ends. Each piece is a variable, which gets phis
//! on the iterated dominance frontier of the blocks that write it.

mod pieces;

use smallvec::SmallVec;

use self::pieces::Pieces;
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Builder, Detail, Function, Inst, Op, Replacements, SecondaryMap, Type, Value};

/// What became of the slots.
pub(super) struct Outcome {
    pub some_went: bool,
    pub some_stay: bool,
}

/// Works on blocks in reverse postorder.
pub(super) fn promote_slots(function: &mut Function) -> Outcome {
    let pieces = Pieces::new(function);
    let outcome = Outcome { some_went: !pieces.types.is_empty(), some_stay: pieces.some_stay() };
    if !outcome.some_went {
        return outcome;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let phis = place_phis(function, &pieces, &cfg, &dominators);
    let mut renamer = Renamer { pieces: &pieces, current: vec![None; pieces.types.len()], undo: Vec::new() };
    let (mut replacements, mut open, mut body) = (Replacements::new(), Vec::new(), Vec::new());
    for block in dominators.preorder(&cfg) {
        while let Some((_, mark)) = open.pop_if(|(above, _)| !dominators.dominates(*above, block)) {
            renamer.undo.drain(mark..).rev().for_each(|(piece, old)| renamer.current[piece] = old);
        }
        open.push((block, renamer.undo.len()));
        function.take_body(block, &mut body);
        for &(piece, phi) in &phis[block] {
            function.body_mut(block).push(phi);
            renamer.set(piece, phi);
        }
        for &value in &body {
            let builder = &mut Builder { place: function[value].place, function, block };
            match (pieces.accessed(builder.function, value), builder.function.args(value).get(1)) {
                (None, _) => builder.function.body_mut(block).push(value),
                (Some(start), Some(&data)) => {
                    renamer.store(builder, start, replacements[data].expand().unwrap_or(data))
                }
                (Some(start), None) => replacements[value] = renamer.load(builder, start, builder.ty(value)).into(),
            }
        }
        for at in 0..function.successors(block).len() {
            for &(piece, phi) in &phis[function.successors(block)[at]] {
                let value = renamer.get(function, piece);
                function.add_incoming(phi, block, value);
            }
        }
    }
    function.replace_chains(replacements);
    outcome
}

/// The phis that each block needs, with their pieces. They stand in no block yet.
fn place_phis(
    function: &mut Function,
    pieces: &Pieces,
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, Vec<(usize, Value)>> {
    let mut writers = vec![Vec::new(); pieces.types.len()];
    // A piece that each block writes before it reads it needs no phi.
    let mut crosses = vec![false; pieces.types.len()];
    for (block, value) in function.instructions() {
        let Some(start) = pieces.accessed(function, value) else { continue };
        let stored = function.args(value).get(1);
        for piece in pieces.within(start, function.accessed_type(value).bytes()) {
            match stored {
                _ if writers[piece].last() == Some(&block) => {}
                Some(_) => writers[piece].push(block),
                None => crosses[piece] = true,
            }
        }
    }
    let frontiers = dominators.frontiers(cfg);
    let (mut phis, mut has_phi) = (SecondaryMap::<Block, Vec<_>>::new(), SecondaryMap::<Block, Option<usize>>::new());
    for (piece, mut work) in writers.into_iter().enumerate().filter(|&(piece, _)| crosses[piece]) {
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                if has_phi[join].replace(piece) != Some(piece) {
                    let place = function[function.body(join)[0]].place;
                    let phi = Inst::new(Op::Phi, pieces.types[piece], Detail::None, place);
                    phis[join].push((piece, function.create(phi, &[])));
                    work.push(join);
                }
            }
        }
    }
    phis
}

struct Renamer<'a> {
    pieces: &'a Pieces,
    /// What each piece holds at this point.
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
}

impl Renamer<'_> {
    fn set(&mut self, piece: usize, value: Value) {
        self.undo.push((piece, self.current[piece].replace(value)));
    }

    fn get(&self, function: &mut Function, piece: usize) -> Value {
        self.current[piece].unwrap_or_else(|| function.undefined(self.pieces.types[piece]))
    }

    fn store(&mut self, builder: &mut Builder, mut start: u64, data: Value) {
        let ty = builder.ty(data);
        for at in 0..ty.lanes {
            let lane = builder.lane(data, at);
            for piece in self.pieces.within(start, ty.lane().bytes()) {
                let part = match self.pieces.starts[piece] - start {
                    0 => lane,
                    skipped => {
                        let bits = convert(builder, lane, ty.lane_as_int());
                        builder.with_constant(Op::LShr, bits, 8 * skipped)
                    }
                };
                self.set(piece, convert(builder, part, self.pieces.types[piece]));
            }
            start += u64::from(ty.lane().bytes());
        }
    }

    fn load(&self, builder: &mut Builder, start: u64, ty: Type) -> Value {
        let bytes = ty.lane().bytes();
        let each = (start..).step_by(bytes as usize).take(ty.lanes.into()).map(|start| {
            let mut pieces = self.pieces.within(start, bytes);
            let mut lane = self.get(builder.function, pieces.next().expect("an access covers a piece"));
            for piece in pieces {
                let part = self.get(builder.function, piece);
                let [low, part] = [lane, part].map(|value| convert(builder, value, ty.lane_as_int()));
                let high = builder.with_constant(Op::Shl, part, 8 * (self.pieces.starts[piece] - start));
                lane = builder.binary(Op::Or, low, high);
            }
            convert(builder, lane, ty.lane())
        });
        let lanes: SmallVec<[_; 4]> = each.collect();
        builder.vector(&lanes)
    }
}

/// The low bits of a scalar as another, with zeros above them.
fn convert(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.ty(value).bits() == ty.bits() {
        return builder.reinterpret(value, ty);
    }
    let bits = builder.reinterpret(value, builder.ty(value).lane_as_int());
    let bits = builder.resize(Op::ZExt, bits, ty.lane_as_int());
    builder.reinterpret(bits, ty)
}
