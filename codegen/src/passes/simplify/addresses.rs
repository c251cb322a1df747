//! The constant part of an address moves to its last addition. An access takes that as its offset, and neighbours
//! share the rest.

use super::Simplifier;
use crate::ir::{Flags, Op, Value};

/// A constant beyond this fits the offset of no access, and stays in the index.
const MAX_OFFSET: u64 = 1 << 23;
/// An addition that has been made already is put off only for a constant that every access can take.
const MAX_DELAYED: u64 = 1 << 11;
const DEPTH: u32 = 4;

/// The constant in an index.
#[derive(Clone, Copy)]
struct Offset {
    bytes: i64,
    /// Whether adding it to the rest cannot wrap as unsigned numbers.
    is_nuw: bool,
}

impl Simplifier<'_> {
    pub(super) fn address(&mut self, address: Value, bytes: Value, flags: Flags) -> Option<Value> {
        let (ty, inner) = (self.ty(address), self.constant_operation(Op::PtrAdd, address));
        let both_flags = flags & self.function[address].flags;
        match (inner, self.bits(bytes)) {
            (_, Some(0)) => Some(address),
            (Some((base, first)), Some(second)) => {
                let sum = self.function.constant(self.ty(bytes), first.wrapping_add(second));
                Some(self.flagged(Op::PtrAdd, ty, &[base, sum], both_flags))
            }
            (_, Some(_)) => None,
            (Some((base, first)), _) if first < MAX_DELAYED || self.function[base].op == Op::Frame => {
                let moved = self.flagged(Op::PtrAdd, ty, &[base, bytes], both_flags & Flags::NUW);
                Some(self.flagged(Op::PtrAdd, ty, &[moved, self.function.args(address)[1]], both_flags & Flags::NUW))
            }
            _ => {
                let offset = self.offset_in(bytes, DEPTH).filter(|it| it.bytes.unsigned_abs() < MAX_OFFSET)?;
                let flags = if offset.is_nuw { flags & Flags::NUW } else { Flags::NONE };
                let (rest, constant) =
                    (self.without_offset(bytes), self.function.constant(self.ty(bytes), offset.bytes as u64));
                let moved = self.flagged(Op::PtrAdd, ty, &[address, rest], flags);
                Some(self.flagged(Op::PtrAdd, ty, &[moved, constant], flags))
            }
        }
    }

    /// The constant that `value` adds, and the flags that hold for the addition.
    fn added(&self, value: Value) -> Option<(i64, Flags)> {
        let flags = match self.function[value] {
            inst if inst.op == Op::Add => inst.flags,
            inst if inst.op == Op::Or && inst.flags.contains(Flags::DISJOINT) => Flags::NUW | Flags::NSW,
            _ => return None,
        };
        Some((self.function.constant_signed(self.function.args(value)[1])?, flags))
    }

    /// How the rest of a narrow sum must be extended for the constant to be added afterwards.
    fn extension(&self, value: Value) -> Option<Op> {
        let (inst, (constant, flags)) = (self.function[value], self.added(self.function.args(value)[0])?);
        if inst.op == Op::ZExt && flags.contains(Flags::NUW) && constant >= 0 {
            return Some(Op::ZExt);
        }
        (flags.contains(Flags::NSW) && (inst.op == Op::SExt || inst.flags.contains(Flags::NNEG))).then_some(Op::SExt)
    }

    fn offset_in(&self, value: Value, depth: u32) -> Option<Offset> {
        let args = self.function.args(value);
        match self.function[value].op {
            op @ (Op::Shl | Op::Mul) => {
                let (factor, inner) = (
                    self.bits(args[1]).filter(|&it| it < MAX_OFFSET)?,
                    self.offset_in(args[0], depth.checked_sub(1)?)?,
                );
                let factor = if op == Op::Shl { 1_i64.checked_shl(factor as u32)? } else { factor as i64 };
                // An index that is scaled by the size of its elements stays inside the address space.
                Some(Offset { bytes: inner.bytes.checked_mul(factor)?, ..inner })
            }
            Op::ZExt | Op::SExt => {
                let is_nuw = self.extension(value)? == Op::ZExt;
                Some(Offset { bytes: self.added(args[0])?.0, is_nuw })
            }
            _ => self
                .added(value)
                .map(|(bytes, flags)| Offset { bytes, is_nuw: flags.contains(Flags::NUW) && bytes > 0 }),
        }
    }

    /// The index in which [`Self::offset_in`] found a constant, without that.
    fn without_offset(&mut self, value: Value) -> Value {
        let (op, first) = (self.function[value].op, self.function.args(value)[0]);
        match op {
            Op::Shl | Op::Mul => {
                let rest = self.without_offset(first);
                self.binary(op, rest, self.function.args(value)[1])
            }
            Op::ZExt | Op::SExt => {
                self.op(self.extension(value).unwrap_or(op), self.ty(value), &[self.function.args(first)[0]])
            }
            _ => first,
        }
    }
}
