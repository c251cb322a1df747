//! Constant folding, algebra and the sharing of equal computations, in one sweep.
//!
//! The input of the compiler is mostly optimised already. This cleans up after inlining and the other passes.

mod addresses;
mod casts;
mod division;
mod rules;

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use opsmith_core::Place;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::remove_dead_code;
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Detail, EntityRef, Flags, Function, Inst, Op, Target, Type, Value};

type Args = SmallVec<[Value; 4]>;

/// Simplifies a well-typed function, and removes its dead code. Blocks and edges stay.
pub fn simplify(function: &mut Function, target: &dyn Target) {
    let cfg = Cfg::new(function);
    let mut simplifier = Simplifier {
        dominators: Dominators::new(&cfg),
        known: HashTable::with_capacity(function.value_count() / 2),
        homes: vec![Home::default(); function.value_count()],
        meanings: function.values().collect(),
        here: Home::default(),
        is_splitting: false,
        place: function.place,
        function,
        target,
    };
    let mut body = Vec::new();
    for &block in cfg.reverse_postorder() {
        simplifier.function.take_body(block, &mut body);
        simplifier.here = Home { block, era: simplifier.here.era + 1 };
        body.iter().for_each(|&value| simplifier.visit(value));
    }
    for block in simplifier.function.blocks() {
        // The phis of loops were visited before some of their operands, and unreachable blocks not at all.
        let count =
            if cfg.is_reachable(block) { simplifier.function.phis(block) } else { simplifier.function.body(block) }
                .len();
        (0..count).for_each(|at| simplifier.update_args(simplifier.function.body(block)[at]));
    }
    remove_dead_code(function, target);
}

#[derive(Clone, Copy, Default)]
struct Home {
    block: Block,
    /// Loads with the same number have no write between them. It is 0 for a value that has not been visited.
    era: u32,
}

struct Simplifier<'a> {
    function: &'a mut Function,
    target: &'a dyn Target,
    dominators: Dominators,
    /// The latest instruction of each kind, with its hash.
    known: HashTable<(u32, Value)>,
    homes: Vec<Home>,
    /// What stands for each value that the function came with.
    meanings: Vec<Value>,
    here: Home,
    /// Whether an address is being put together from its parts.
    is_splitting: bool,
    place: Place,
}

impl Simplifier<'_> {
    #[inline]
    fn update_args(&mut self, value: Value) {
        for arg in self.function.args_mut(value) {
            *arg = self.meanings.get(arg.index()).copied().unwrap_or(*arg);
        }
    }

    fn visit(&mut self, value: Value) {
        self.update_args(value);
        self.place = self.function[value].place;
        self.meanings[value.index()] = self.settle(value);
    }

    /// What stands for an instruction that is in no block: something simpler, an equal one, or itself, now in the block.
    fn settle(&mut self, value: Value) -> Value {
        if let Some(simpler) = self.simpler(value) {
            return simpler;
        }
        let inst = &self.function[value];
        let is_shared = match inst.detail {
            Detail::None | Detail::Ulps(_) => inst.op != Op::Phi && !inst.op.is_terminator(),
            Detail::Intrinsic(intrinsic) if self.target.is_pure(intrinsic) => inst.ty != Type::VOID,
            Detail::Access(access) if inst.op == Op::Load && access.is_plain() => true,
            _ => {
                self.here.era += 1;
                false
            }
        };
        if is_shared && let Some(equal) = self.find_or_note(value) {
            self.function[equal].flags = self.function[equal].flags & self.function[value].flags;
            return equal;
        }
        if self.homes.len() <= value.index() {
            self.homes.resize(2 * value.index(), Home::default());
        }
        self.homes[value.index()] = self.here;
        self.function.body_mut(self.here.block).push(value);
        value
    }

    fn find_or_note(&mut self, value: Value) -> Option<Value> {
        let function = &*self.function;
        let (inst, args) = (&function[value], function.args(value));
        let (hash, is_equal) = key(function, inst.op, inst.ty, inst.detail, args);
        let entry = self.known.entry(spread(hash), is_equal, |&(hash, _)| spread(hash));
        let (_, equal) = entry.or_insert((hash, value)).into_mut();
        let home = self.homes.get(equal.index()).filter(|_| *equal != value);
        let reaches = home.is_some_and(|home| match inst.op {
            Op::Load => home.era == self.here.era,
            _ => self.dominators.dominates(home.block, self.here.block),
        });
        if !reaches {
            *equal = value;
        }
        reaches.then_some(*equal)
    }

    /// A plain operation that is computed on every path to here.
    fn find(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let (hash, is_equal) = key(self.function, op, ty, Detail::None, args);
        let &(_, found) = self.known.find(spread(hash), is_equal)?;
        self.dominators.dominates(self.homes[found.index()].block, self.here.block).then_some(found)
    }

    /// Whether `value` is computed on every path to the start of this block.
    fn comes_before(&self, value: Value) -> bool {
        let is_above = |home: &Home| {
            home.era != 0 && home.block != self.here.block && self.dominators.dominates(home.block, self.here.block)
        };
        self.function[value].op.is_leaf() || self.homes.get(value.index()).is_some_and(is_above)
    }

    fn flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.function.create(Inst::new(op, ty, Detail::None, self.place), args);
        self.function[value].flags = flags;
        self.settle(value)
    }

    fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.flagged(op, ty, args, Flags::NONE)
    }

    fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.ty(left), &[left, right])
    }

    fn with(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.function.constant(self.ty(left), bits);
        self.binary(op, left, right)
    }

    fn resize(&mut self, extend: Op, value: Value, ty: Type) -> Value {
        match self.ty(value).bits() {
            bits if bits == ty.bits() => value,
            bits => self.op(if bits < ty.bits() { extend } else { Op::Trunc }, ty, &[value]),
        }
    }

    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.function.constant_bits(value)
    }

    /// The first operand and the constant second one, if `value` is such an `op`.
    fn constant_operation(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let args = (self.function[value].op == op).then(|| self.function.args(value))?;
        Some((args[0], self.bits(args[1])?))
    }
}

/// The hash of an instruction, and the test for an equal one. Operands that commute may come in either order.
fn key<'a>(
    function: &'a Function,
    op: Op,
    ty: Type,
    detail: Detail,
    args: &'a [Value],
) -> (u32, impl Fn(&(u32, Value)) -> bool + 'a) {
    let (pair, rest) = args.split_at(if op.commutes() { 2 } else { 0 });
    let mut hasher = FxHasher::default();
    (op, if let Detail::Intrinsic(intrinsic) = detail { Some(intrinsic) } else { None }).hash(&mut hasher);
    let ends = [pair.iter().min(), pair.iter().max()];
    ends.into_iter().flatten().chain(rest).for_each(|arg| hasher.write_u32(arg.as_u32()));
    let hash = hasher.finish() as u32;
    let is_equal = move |&(other_hash, other): &(u32, Value)| {
        other_hash == hash && (function[other].op, function[other].ty, function[other].detail) == (op, ty, detail) && {
            let own = function.args(other);
            own == args || !pair.is_empty() && own[2..] == *rest && [own[1], own[0]] == *pair
        }
    };
    (hash, is_equal)
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}
