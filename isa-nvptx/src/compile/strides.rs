//! An address that moves by the same amount in each round of a loop becomes a pointer that is stepped.
//!
//! `ptxas` cannot see through the extension of an index. Only with such a pointer does it unroll a loop into loads at
//! constant offsets, which then overlap.

use opsmith_codegen::analysis::{Loop, LoopId, Loops, split_offset};
use opsmith_codegen::ir::{Block, Builder, Detail, Flags, Function, Inst, Op, Replacements, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

use super::target::space;

/// Each takes two registers for the whole loop.
const MAX_POINTERS: usize = 6;
/// So many in a round overlap well, and unrolling would only add code.
const ENOUGH_ACCESSES: usize = 4;
const MAX_DEPTH: u32 = 12;

/// A value in the first round, and what each round adds to it. Both have 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line {
    start: Value,
    step: Value,
}

struct Rounds<'a, 'f> {
    /// It stands before the loop.
    builder: Builder<'f>,
    header: Block,
    latch: Block,
    blocks: &'a SecondaryMap<Value, Block>,
    /// By the value and the extension above it.
    lines: FxHashMap<(Value, Option<Op>), Option<Line>>,
    built: FxHashMap<(Op, [Value; 2]), Value>,
}

/// Leaves dead code behind. Gives the headers of the loops that have been unrolled enough already.
pub fn run(function: &mut Function, loops: &Loops) -> Vec<Block> {
    let mut unrolled = Vec::new();
    if loops.iter().next().is_none() {
        return unrolled;
    }
    let blocks = function.homes();
    let mut bases = SecondaryMap::<LoopId, Vec<Value>>::new();
    for (block, value) in function.instructions() {
        if let Some(id) = loops.innermost(block).filter(|_| function[value].access().is_some())
            && let Some(&address) = function.args(value).first()
        {
            let base = split_offset(function, address).0;
            let is_far = matches!(function[base].ty.space(), Some(space::GENERIC | space::GLOBAL));
            if is_far && function[base].op == Op::PtrAdd && loops.innermost(blocks[base]) == Some(id) {
                bases[id].push(base);
            }
        }
    }
    let mut replacements = Replacements::new();
    for (id, it) in loops.iter().filter(|&(id, _)| !bases[id].is_empty()) {
        if has_fixed_count(function, it) {
            continue;
        }
        let Some(&first) = function.phis(it.header).first() else { continue };
        let Some(&block) = function.targets(first).iter().find(|&&from| from != it.latch) else { continue };
        let last = last_with_work(function, it);
        let (builder, (lines, built)) = (Builder { place: function[first].place, function, block }, Default::default());
        let mut rounds = Rounds { builder, header: it.header, latch: it.latch, blocks: &blocks, lines, built };
        let lines = bases[id].iter().filter_map(|&base| Some((base, rounds.line(base, None, MAX_DEPTH)?)));
        let (mut pointers, mut accesses) = (FxHashMap::default(), 0);
        for (base, line) in lines.collect::<Vec<_>>() {
            if !rounds.is_zero(line.step) && (pointers.len() < MAX_POINTERS || pointers.contains_key(&line)) {
                replacements[base] = (*pointers.entry(line).or_insert_with(|| rounds.pointer(line, last))).into();
                accesses += 1;
            }
        }
        unrolled.extend((accesses >= ENOUGH_ACCESSES).then_some(it.header));
    }
    function.replace_uses(&replacements);
    unrolled
}

/// The latch, or the one block before it if the latch only jumps. It then stays so, and needs no branch of its own.
fn last_with_work(function: &Function, it: &Loop) -> Block {
    let mut before = it.blocks().filter(|&block| function.successors(block).contains(&it.latch));
    match (function.body(it.latch), before.next(), before.next()) {
        ([_], Some(only), None) => only,
        _ => it.latch,
    }
}

/// Whether a branch of the loop compares a counter that starts at a constant with another. `ptxas` decides for itself
/// whether to unroll such a loop whole; with stepped pointers it does so far more often, into several times the code.
fn has_fixed_count(function: &Function, it: &Loop) -> bool {
    let is_constant = |&value: &Value| function.constant_bits(value).is_some();
    let is_counter = |value: Value| {
        let phi = if function[value].op == Op::Add { function.args(value)[0] } else { value };
        function[phi].op == Op::Phi
            && function.targets(phi).contains(&it.latch)
            && function.args(phi).iter().any(is_constant)
    };
    let ends = it.blocks().filter_map(|block| function.terminator(block));
    let exits = ends.filter(|&end| function.targets(end).iter().any(|&to| to > it.latch));
    exits
        .flat_map(|end| function.args(end).first())
        .any(|&test| matches!(*function.args(test), [counter, limit] if is_constant(&limit) && is_counter(counter)))
}

impl Rounds<'_, '_> {
    fn is_zero(&self, value: Value) -> bool {
        self.builder.function.constant_bits(value) == Some(0)
    }

    fn pointer(&mut self, Line { start, step }: Line, last: Block) -> Value {
        let (before, place, function) = (self.builder.block, self.builder.place, &mut *self.builder.function);
        let phi = function.create(Inst::new(Op::Phi, function[start].ty, Detail::None, place), &[]);
        function.body_mut(self.header).insert(0, phi);
        let next = Builder { function, block: last, place }.binary(Op::PtrAdd, phi, step);
        function.set_incoming(phi, &[(before, start), (self.latch, next)]);
        phi
    }

    /// Below an extension, the line is computed in 64 bits. That is the same wherever the narrow steps do not wrap.
    fn line(&mut self, value: Value, extend: Option<Op>, depth: u32) -> Option<Line> {
        if let Some(&known) = self.lines.get(&(value, extend)) {
            return known;
        }
        let line = self.new_line(value, extend, depth.checked_sub(1)?);
        self.lines.insert((value, extend), line);
        line
    }

    fn new_line(&mut self, value: Value, extend: Option<Op>, depth: u32) -> Option<Line> {
        let function = &*self.builder.function;
        let (Inst { op, flags, .. }, block) = (function[value], self.blocks[value]);
        if block < self.header {
            return Some(Line { start: self.widened(value, extend), step: self.builder.constant(Type::I64, 0) });
        }
        let is_sum = op == Op::Or && flags.contains(Flags::DISJOINT);
        let (op, left, right) = match (op, function.args(value)) {
            (Op::Phi, _) if block == self.header => return self.counter(value, extend),
            (Op::ZExt | Op::SExt, &[narrow]) if extend.is_none() && function[narrow].ty == Type::I32 => {
                let as_signed = flags.contains(Flags::NNEG).then(|| self.line(narrow, Some(Op::SExt), depth));
                return as_signed.flatten().or_else(|| self.line(narrow, Some(op), depth));
            }
            (_, &[left, right]) if is_sum => (Op::Add, left, right),
            (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::PtrAdd, &[left, right]) if is_exact(flags, extend) => {
                (op, left, right)
            }
            _ => return None,
        };
        let amount = function.constant_bits(right).filter(|&amount| amount < 31);
        let left = self.line(left, extend, depth)?;
        let (moving, factor) = match (op, self.line(right, extend, depth)?) {
            (Op::Shl, _) => (left, self.builder.constant(Type::I64, 1 << amount?)),
            (Op::Mul, right) if self.is_zero(right.step) => (left, right.start),
            (Op::Mul, right) if self.is_zero(left.step) => (right, left.start),
            (Op::Mul, _) => return None,
            (_, right) => {
                let step = self.build(if op == Op::PtrAdd { Op::Add } else { op }, left.step, right.step);
                return Some(Line { start: self.build(op, left.start, right.start), step });
            }
        };
        Some(Line { start: self.build(Op::Mul, moving.start, factor), step: self.build(Op::Mul, moving.step, factor) })
    }

    /// A phi to which each round adds the same.
    fn counter(&mut self, phi: Value, extend: Option<Op>) -> Option<Line> {
        let function = &*self.builder.function;
        let from = |block| function.incoming(phi).find(|&(from, _)| from == block).map(|(_, value)| value);
        let (start, next) = (from(self.builder.block)?, from(self.latch)?);
        let (Op::Add | Op::PtrAdd, &[left, right]) = (function[next].op, function.args(next)) else { return None };
        let step = [(left, right), (right, left)].into_iter().find(|&(old, _)| old == phi)?.1;
        (self.blocks[step] < self.header && is_exact(function[next].flags, extend))
            .then(|| Line { start: self.widened(start, extend), step: self.widened(step, extend) })
    }

    fn widened(&mut self, value: Value, extend: Option<Op>) -> Value {
        let (Some(op), builder) = (extend, &mut self.builder) else { return value };
        match builder.function.constant_bits(value).zip(builder.function.constant_signed(value)) {
            Some((bits, signed)) => builder.constant(Type::I64, if op == Op::ZExt { bits } else { signed as u64 }),
            None => *self.built.entry((op, [value; 2])).or_insert_with(|| builder.op(op, Type::I64, &[value])),
        }
    }

    /// Equal operations are built once, so that equal lines are found.
    fn build(&mut self, op: Op, left: Value, right: Value) -> Value {
        let builder = &mut self.builder;
        let folded = builder.function.folded(op, left, right);
        folded.unwrap_or_else(|| {
            *self.built.entry((op, [left, right])).or_insert_with(|| builder.binary(op, left, right))
        })
    }
}

/// Whether an operation with these flags gives the same before an extension as after it.
fn is_exact(flags: Flags, extend: Option<Op>) -> bool {
    extend.is_none_or(|op| flags.contains(if op == Op::ZExt { Flags::NUW } else { Flags::NSW }))
}
