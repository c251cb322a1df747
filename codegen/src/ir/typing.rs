//! The types that each operation takes and gives.

use super::{Function, Op, Signature, Type, Value};

/// Whether an instruction can take its operands and give its type.
pub(crate) fn is_well_typed(function: &Function, value: Value) -> bool {
    let ty = |arg: Value| function[arg].ty;
    match *function.args(value) {
        [only] => takes(function, value, &[ty(only)]),
        [left, right] => takes(function, value, &[ty(left), ty(right)]),
        ref args => takes(function, value, &args.iter().map(|&arg| ty(arg)).collect::<smallvec::SmallVec<[_; 8]>>()),
    }
}

#[inline(always)]
fn takes(function: &Function, value: Value, args: &[Type]) -> bool {
    let (op, ty) = (function[value].op, function[value].ty);
    let all_are = |ty| args.iter().all(|&arg| arg == ty);
    let is_condition_for = |condition: Type, data: Type| condition == Type::I1.with_lanes(data.lanes);
    let is_index = |index: Type| index.is_int() && !index.is_vector();
    let is_address = |address: Type| address.is_pointer() && !address.is_vector();
    let updates = |address: Type, data| is_address(address) && data == ty && ty.lane_bits() >= 8;
    if op != Op::Member && args.contains(&Type::VOID) {
        return false;
    }
    match (op.signature(), args) {
        _ if op == Op::Bswap && !ty.lane_bits().is_multiple_of(16) => false,
        (Signature::Int(count), _) => ty.is_int() && args.len() == usize::from(count) && all_are(ty),
        (Signature::Float(count), _) => ty.is_float() && args.len() == usize::from(count) && all_are(ty),
        (Signature::IntCompare, &[left, right]) => !left.is_float() && left == right && is_condition_for(ty, left),
        (Signature::FloatCompare, &[left, right]) => left.is_float() && left == right && is_condition_for(ty, left),
        (Signature::Cast, &[from]) => is_legal_cast(op, from, ty),
        (Signature::IntAtomic, &[address, data]) => updates(address, data) && is_index(ty),
        (Signature::FloatAtomic, &[address, data]) => updates(address, data) && ty.is_float(),
        _ => match (op, args) {
            (Op::Freeze, &[from]) => from == ty,
            (Op::Select, &[condition, if_true, if_false]) => {
                (condition == Type::I1 || is_condition_for(condition, ty)) && if_true == ty && if_false == ty
            }
            (Op::Phi, _) => all_are(ty),
            (Op::ExtractElement, &[vector, index]) => vector.lane() == ty && is_index(index),
            (Op::InsertElement, &[vector, lane, index]) => vector == ty && lane == ty.lane() && is_index(index),
            (Op::BuildVector, _) => args.len() == usize::from(ty.lanes) && all_are(ty.lane()),
            (Op::PtrAdd, &[address, bytes]) => {
                ty.is_pointer() && address == ty && bytes == ty.lane_as_int().with_lanes(ty.lanes)
            }
            (Op::Load, &[address]) | (Op::Store, &[address, _]) => is_address(address),
            (Op::LoadIf, &[Type::I1, address, otherwise]) => is_address(address) && otherwise == ty,
            (Op::StoreIf, &[Type::I1, address, _]) => is_address(address),
            (Op::MemCopy | Op::MemMove, &[to, from, size]) => is_address(to) && is_address(from) && is_index(size),
            (Op::MemSet, &[to, Type::I8, size]) => is_address(to) && is_index(size),
            (Op::Ldexp, &[float, power]) => ty.is_float() && float == ty && power == Type::I32.with_lanes(ty.lanes),
            (Op::FrexpExponent, &[float]) => float.is_float() && ty == Type::I32.with_lanes(float.lanes),
            (Op::IsFpClass, &[float, Type::I32]) => {
                let is_known = function.constant_bits(function.args(value)[1]).is_some();
                is_known && float.is_float() && is_condition_for(ty, float)
            }
            (Op::Switch, &[number, ..]) => is_index(number) && all_are(number),
            (Op::Member, &[Type::VOID]) => true,
            (Op::AtomicXchg, &[address, data]) => updates(address, data) && !ty.is_vector(),
            (Op::CmpXchg, &[address, expected, new]) => {
                updates(address, expected) && new == ty && (is_index(ty) || ty.is_pointer())
            }
            (Op::Branch, &[condition]) => condition == Type::I1,
            (Op::Return, _) => function.results == args,
            (Op::Fence | Op::Jump | Op::Unreachable, []) | (Op::Intrinsic | Op::Call | Op::InlineAsm, _) => true,
            _ => false,
        },
    }
}

fn is_legal_cast(op: Op, from: Type, to: Type) -> bool {
    if op == Op::Bitcast {
        return from.bits() == to.bits() && from.space() == to.space();
    }
    from.lanes == to.lanes
        && match op {
            Op::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
            Op::ZExt | Op::SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
            Op::FpTrunc => from.is_float() && to.is_float() && from.bits() > to.bits(),
            Op::FpExt => from.is_float() && to.is_float() && from.bits() < to.bits(),
            Op::FpToUi | Op::FpToSi => from.is_float() && to.is_int(),
            Op::UiToFp | Op::SiToFp => from.is_int() && to.is_float(),
            Op::PtrToInt => from.is_pointer() && to.is_int(),
            Op::IntToPtr => from.is_int() && to.is_pointer(),
            _ => from.is_pointer() && to.is_pointer() && from != to,
        }
}
