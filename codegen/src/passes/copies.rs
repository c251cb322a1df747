//! Copies and fills of memory, and conditional accesses, as loads and stores.

use super::rewrite;
use crate::ir::{Access, Builder, Detail, Function, Op, Type, Value, WITHIN_OBJECT};

/// The bytes that one step moves at most.
const CHUNK: u64 = 16;
/// A copy of up to this many words needs no loop.
const UNROLLED_WORDS: u64 = 32;
/// The same where an `alloca` takes part, which a loop would keep in memory.
const UNROLLED_SLOT_WORDS: u64 = 256;

pub(super) fn expand_copies(function: &mut Function) {
    rewrite(function, |builder, value| {
        let (op, access) = (builder.function[value].op, builder.function[value].access()?);
        match (op, builder.function.args(value)) {
            (Op::LoadIf | Op::StoreIf, &[condition, address, data]) => {
                Some(conditional(builder, op, [condition, address, data], access))
            }
            (Op::MemCopy | Op::MemMove | Op::MemSet, &[to, from, size]) => {
                Transfer { op, to, from, access }.build(builder, size);
                Some(value)
            }
            _ => None,
        }
    });
}

fn conditional(builder: &mut Builder, op: Op, [condition, address, data]: [Value; 3], access: Access) -> Value {
    let (before, taken, after) = (builder.block, builder.function.add_block(), builder.function.add_block());
    builder.branch(condition, taken, after);
    builder.block = taken;
    let done = if op == Op::LoadIf {
        builder.load(builder.ty(data), address, access)
    } else {
        builder.store(address, data, access)
    };
    builder.jump(after);
    builder.block = after;
    if op == Op::LoadIf { builder.phi(&[(before, data), (taken, done)]) } else { done }
}

#[derive(Clone, Copy)]
struct Transfer {
    op: Op,
    to: Value,
    /// An address, or the byte of a fill.
    from: Value,
    access: Access,
}

impl Transfer {
    fn build(self, builder: &mut Builder, size: Value) {
        let has_slot = [self.to, self.from].into_iter().any(|address| is_in_slot(builder.function, address));
        let most = if has_slot { UNROLLED_SLOT_WORDS } else { UNROLLED_WORDS } * u64::from(self.access.align.min(8));
        let known = builder.function.constant_bits(size);
        if let Some(size) = known.filter(|&size| size <= most) {
            return self.unrolled(builder, 0, size);
        }
        // No object is larger than its address space.
        let index = builder.ty(self.to).lane_as_int();
        let size = match known {
            Some(size) => builder.constant(index, size),
            None => builder.resize(Op::ZExt, size, index),
        };
        let (zero, chunks) = (builder.constant(index, 0), builder.with_constant(Op::And, size, !(CHUNK - 1)));
        if self.op == Op::MemMove {
            return self.overlapping(builder, size, known);
        }
        builder.counted_loop(zero, chunks, CHUNK, |builder, offset| self.step(builder, offset, CHUNK));
        match known {
            Some(size) => self.unrolled(builder, size & !(CHUNK - 1), size),
            None => builder.counted_loop(chunks, size, 1, |builder, offset| self.step(builder, offset, 1)),
        }
    }

    /// Goes downwards if the destination lies above the source.
    fn overlapping(self, builder: &mut Builder, size: Value, known: Option<u64>) {
        let unit = 1 << (known.unwrap_or(1) | CHUNK).trailing_zeros();
        let (mut to, mut from) = (self.to, self.from);
        match (builder.ty(to).space(), builder.ty(from).space()) {
            (one, other) if one == other => {}
            (Some(0), _) => from = builder.op(Op::AddrSpaceCast, builder.ty(to), &[from]),
            (_, Some(0)) => to = builder.op(Op::AddrSpaceCast, builder.ty(from), &[to]),
            _ => from = to,
        }
        let (is_above, last) = (builder.compare(Op::IUgt, to, from), builder.with_constant(Op::Sub, size, unit));
        let zero = builder.constant(builder.ty(size), 0);
        builder.counted_loop(zero, size, unit, |builder, upwards| {
            let downwards = builder.binary(Op::Sub, last, upwards);
            let offset = builder.select(is_above, downwards, upwards);
            self.step(builder, offset, unit);
        });
    }

    fn step(self, builder: &mut Builder, offset: Value, bytes: u64) {
        let mut at = |address: Value| {
            let ty = builder.ty(address);
            if !ty.is_pointer() {
                return address;
            }
            let offset = builder.resize(Op::ZExt, offset, ty.lane_as_int());
            builder.detailed(Op::PtrAdd, ty, &[address, offset], WITHIN_OBJECT, Detail::None)
        };
        Self { to: at(self.to), from: at(self.from), access: self.access.at(bytes), ..self }
            .unrolled(builder, 0, bytes);
    }

    fn unrolled(self, builder: &mut Builder, mut offset: u64, end: u64) {
        let mut loaded = Vec::new();
        while offset < end {
            let (bytes, access) = (1 << (end - offset).min(CHUNK).ilog2(), self.access.at(offset));
            let word = access.align.min(8).min(bytes);
            let ty = Type::int_of(8 * word).with_lanes((bytes / word) as u8);
            let data = if self.op == Op::MemSet {
                let byte = builder.resize(Op::ZExt, self.from, ty.lane());
                let word = builder.with_constant(Op::Mul, byte, u64::MAX / 0xff);
                builder.splat(word, ty.lanes)
            } else {
                let address = builder.offset(self.from, offset, WITHIN_OBJECT);
                builder.load(ty, address, access)
            };
            loaded.push((offset, data));
            offset += u64::from(bytes);
            // A few loads wait together. A move must have read everything before it writes.
            if offset == end || loaded.len() == 4 && self.op != Op::MemMove {
                for (offset, data) in loaded.drain(..) {
                    let address = builder.offset(self.to, offset, WITHIN_OBJECT);
                    builder.store(address, data, self.access.at(offset));
                }
            }
        }
    }
}

fn is_in_slot(function: &Function, address: Value) -> bool {
    let base =
        |&value: &Value| matches!(function[value].op, Op::PtrAdd | Op::AddrSpaceCast).then(|| function.args(value)[0]);
    std::iter::successors(Some(address), base).take(8).any(|value| function[value].op == Op::Alloca)
}
