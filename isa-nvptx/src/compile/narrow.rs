//! Bytes and halves. A byte lies in a register of 16 bits, whose upper bits mean nothing.

use opsmith_codegen::ir::{Builder, Detail, Flags, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// The most lanes that an access can name.
pub const MAX_LANES: u8 = 4;

/// The same register as another type.
fn seen_as(builder: &mut Builder, value: Value, ty: Type) -> Value {
    builder.op(Op::Bitcast, ty, &[value])
}

/// An operation on bytes as one on 16 bits, if the upper bits of its operands cannot reach the lower ones of its result.
pub fn in_halves(builder: &mut Builder, value: Value) -> Option<Value> {
    let (op, mut args) = (builder.function[value].op, SmallVec::<[_; 3]>::from_slice(builder.function.args(value)));
    let bytes = match op {
        Op::Trunc if builder.ty(args[0]) == Type::I16 => return Some(seen_as(builder, args[0], Type::I8)),
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => &mut args[..],
        Op::Select => &mut args[1..],
        _ => return None,
    };
    bytes.iter_mut().for_each(|byte| *byte = seen_as(builder, *byte, Type::I16));
    let result = builder.op(op, Type::I16, &args);
    Some(seen_as(builder, result, Type::I8))
}

/// An access to more than [`MAX_LANES`] as one to words.
pub fn in_words(builder: &mut Builder, access: Value) -> Value {
    let (Inst { op, flags, detail, .. }, ty) = (builder.function[access], builder.function.accessed_type(access));
    let (args, each) = (SmallVec::<[_; 2]>::from_slice(builder.function.args(access)), 32 / ty.lane_bits() as u8);
    if let [address, stored] = args[..] {
        let lanes: Vec<_> = (0..ty.lanes).map(|at| builder.lane(stored, at)).collect();
        let words: Vec<_> = lanes.chunks(each.into()).map(|lanes| joined(builder, lanes)).collect();
        let stored = builder.vector(&words);
        return builder.detailed(op, Type::VOID, &[address, stored], flags, detail);
    }
    let loaded = builder.detailed(op, Type::I32.with_lanes(ty.lanes / each), &args, flags, detail);
    let lane = |at| {
        let word = builder.lane(loaded, at / each);
        let part = match at % each {
            place if each == 2 => {
                let pair = seen_as(builder, word, Type::F16.with_lanes(2));
                builder.lane(pair, place)
            }
            0 => builder.op(Op::Trunc, Type::I8, &[word]),
            place => {
                let shifted = builder.with_constant(Op::LShr, word, 8 * u64::from(place));
                builder.op(Op::Trunc, Type::I8, &[shifted])
            }
        };
        builder.bitcast(part, ty.lane())
    };
    let lanes: Vec<_> = (0..ty.lanes).map(lane).collect();
    builder.vector(&lanes)
}

/// The word of two halves or four bytes.
fn joined(builder: &mut Builder, lanes: &[Value]) -> Value {
    if let [low, high] = *lanes {
        let halves = [low, high].map(|half| seen_as(builder, half, Type::F16));
        let pair = builder.vector(&halves);
        return seen_as(builder, pair, Type::I32);
    }
    let args = [joined(builder, &lanes[..2]), joined(builder, &lanes[2..]), builder.constant(Type::I32, 0x6420)];
    let even_bytes = Detail::Intrinsic(builder.function.intrinsic("llvm.nvvm.prmt"));
    builder.detailed(Op::Intrinsic, Type::I32, &args, Flags::NONE, even_bytes)
}
