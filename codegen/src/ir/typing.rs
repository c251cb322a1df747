//! The types that each operation takes and gives.

use super::{Function, Op, Signature, Type, Value};

/// Whether an instruction with operands of the types `args` is well typed.
pub(super) fn is_well_typed(function: &Function, value: Value, args: &[Type]) -> bool {
    let (op, ty) = (function[value].op, function[value].ty);
    let all_are = |ty| args.iter().all(|&arg| arg == ty);
    let is_condition_for = |condition: Type, data: Type| condition == Type::I1.with_lanes(data.lanes);
    let is_index = |index: Type| index.is_int() && !index.is_vector();
    let updates = |address: Type, data| address.is_pointer() && data == ty && ty.lane_bits() >= 8;
    if args.contains(&Type::VOID) {
        return false;
    }
    match (op.signature(), args) {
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
            (Op::PtrAdd, &[address, bytes]) => ty.is_pointer() && address == ty && bytes == ty.lane_as_int(),
            (Op::Load, &[address]) | (Op::Store, &[address, _]) => address.is_pointer(),
            (Op::AtomicXchg, &[address, data]) => updates(address, data) && !ty.is_vector(),
            (Op::CmpXchg, &[address, expected, new]) => {
                updates(address, expected) && new == ty && (is_index(ty) || ty.is_pointer())
            }
            (Op::Branch, &[condition]) => condition == Type::I1,
            (Op::Return, []) => function.result == Type::VOID,
            (Op::Return, &[result]) => function.result == result,
            (Op::Fence | Op::Jump | Op::Unreachable, []) | (Op::Intrinsic, _) => true,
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
