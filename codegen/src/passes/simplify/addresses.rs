//! The constant part of an address moves to its last addition. An access takes that as its offset, and neighbours
//! share the rest.
//!
//! The constant is found at any depth of sums and multiples. Below an extension these must not wrap.

use super::Simplifier;
use crate::ir::{Flags, Op, Type, Value};

/// A constant beyond this fits the offset of no access, and stays in the index.
const MAX_OFFSET: u64 = 1 << 23;
/// An addition that has been made already is put off only for a constant that every access can take.
const MAX_DELAYED: u64 = 1 << 11;
const DEPTH: u32 = 8;

/// The constant in an index.
#[derive(Clone, Copy)]
struct Offset {
    bytes: i64,
    /// Whether adding it to the rest cannot wrap as unsigned numbers.
    is_nuw: bool,
}

/// Where in an index the search is.
#[derive(Clone, Copy)]
struct Level {
    /// The extension above, if any.
    extend: Option<Op>,
    /// The type of the whole index.
    wide: Type,
    depth: u32,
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
            _ if self.is_splitting => None,
            _ => {
                let level = Level { extend: None, wide: self.ty(bytes), depth: DEPTH };
                let offset = self.offset_in(bytes, level).filter(|it| it.bytes.unsigned_abs() < MAX_OFFSET)?;
                let flags = if offset.is_nuw { flags & Flags::NUW } else { Flags::NONE };
                let (rest, constant) =
                    (self.without_offset(bytes, level), self.function.constant(level.wide, offset.bytes as u64));
                // Going on with what is left would take as many steps as a chain of sums is long.
                self.is_splitting = true;
                let moved = self.flagged(Op::PtrAdd, ty, &[address, rest], flags);
                self.is_splitting = false;
                Some(self.flagged(Op::PtrAdd, ty, &[moved, constant], flags))
            }
        }
    }

    /// The operation as a sum or a multiple, and the flags that hold for it, if a constant can leave through it.
    fn linear(&self, value: Value, level: Level) -> Option<(Op, Flags)> {
        let (op, flags) = match self.function[value] {
            inst if inst.op == Op::Or && inst.flags.contains(Flags::DISJOINT) => (Op::Add, Flags::NUW | Flags::NSW),
            inst => (inst.op, inst.flags),
        };
        let is_linear = op == Op::Add || matches!(op, Op::Shl | Op::Mul) && self.factor(value).is_some();
        let needed = level.extend.map_or(Flags::NONE, no_wrap);
        (is_linear && flags.contains(needed)).then_some((op, flags))
    }

    fn factor(&self, value: Value) -> Option<i64> {
        let constant = self.function.constant_signed(self.function.args(value)[1]).filter(|&it| it >= 0)?;
        if self.function[value].op == Op::Shl { (constant < 31).then(|| 1 << constant) } else { Some(constant) }
    }

    /// How the operand of an extension is searched. One that is not negative may be taken as signed.
    fn below_extension(&self, value: Value, level: Level) -> Option<Level> {
        let (inst, &narrow) = (self.function[value], self.function.args(value).first()?);
        let as_extension = |op| Level { extend: Some(op), ..level };
        let found = |op| self.offset_in(narrow, as_extension(op)).map(|it| it.bytes);
        match inst.op {
            _ if level.extend.is_some() || self.ty(narrow).is_odd_int() => None,
            Op::ZExt if inst.flags.contains(Flags::NNEG) && found(Op::ZExt).is_none() => Some(as_extension(Op::SExt)),
            Op::ZExt | Op::SExt => Some(as_extension(inst.op)),
            _ => None,
        }
    }

    fn offset_in(&self, value: Value, level: Level) -> Option<Offset> {
        if let Some(bytes) = self.function.constant_signed(value) {
            return (bytes >= 0 || level.extend != Some(Op::ZExt)).then_some(Offset { bytes, is_nuw: bytes >= 0 });
        }
        let (level, args) = (Level { depth: level.depth.checked_sub(1)?, ..level }, self.function.args(value));
        match self.linear(value, level) {
            Some((Op::Add, flags)) => {
                let found = args.iter().filter_map(|&arg| self.offset_in(arg, level));
                let sum = |a: Offset, b: Offset| Offset {
                    bytes: a.bytes.wrapping_add(b.bytes),
                    is_nuw: a.is_nuw && b.is_nuw,
                };
                found.reduce(sum).map(|it| Offset { is_nuw: it.is_nuw && flags.contains(Flags::NUW), ..it })
            }
            // An index that is scaled by the size of its elements stays inside the address space.
            Some(_) => self
                .offset_in(args[0], level)
                .zip(self.factor(value))
                .map(|(it, by)| Offset { bytes: it.bytes.wrapping_mul(by), ..it }),
            None => {
                let below = self.below_extension(value, level)?;
                self.offset_in(args[0], below)
                    .map(|it| Offset { is_nuw: it.is_nuw && below.extend == Some(Op::ZExt), ..it })
            }
        }
    }

    /// The value without what [`Self::offset_in`] finds in it. Below an extension, it may have been extended already.
    fn without_offset(&mut self, value: Value, level: Level) -> Value {
        let ty = self.ty(value);
        if self.offset_in(value, level).is_none() {
            return value;
        } else if self.bits(value).is_some() {
            return self.function.constant(ty, 0);
        }
        let (level, first) = (Level { depth: level.depth - 1, ..level }, self.function.args(value)[0]);
        let Some((op, flags)) = self.linear(value, level) else {
            let below = self.below_extension(value, level).expect("the constant was found below");
            let rest = self.without_offset(first, below);
            return self.widened(rest, below);
        };
        let (left, second) = (self.without_offset(first, level), self.function.args(value)[1]);
        let right = if op == Op::Add { self.without_offset(second, level) } else { second };
        let is_narrow = self.ty(left) == ty && self.ty(right) == ty;
        match level.extend {
            _ if op == Op::Add && self.bits(right) == Some(0) => left,
            None => self.binary(op, left, right),
            // A smaller unsigned number does not wrap either.
            Some(Op::ZExt) if is_narrow => self.flagged(op, ty, &[left, right], flags & Flags::NUW),
            _ if is_narrow && let Some(known) = self.known_without_wrap(op, [left, right]) => known,
            _ => {
                let [left, right] = [left, right].map(|it| self.widened(it, level));
                self.binary(op, left, right)
            }
        }
    }

    fn widened(&mut self, value: Value, level: Level) -> Value {
        self.resize(level.extend.unwrap_or(Op::SExt), value, level.wide)
    }

    /// The same operation with `nsw`, if it has been computed. It is mostly the index of the first of some neighbours.
    fn known_without_wrap(&self, op: Op, args: [Value; 2]) -> Option<Value> {
        let like = |op| self.find(op, self.ty(args[0]), &args);
        let found = like(op).filter(|&it| self.function[it].flags.contains(Flags::NSW));
        found.or_else(|| like(Op::Or).filter(|&it| op == Op::Add && self.function[it].flags.contains(Flags::DISJOINT)))
    }
}

fn no_wrap(extend: Op) -> Flags {
    if extend == Op::ZExt { Flags::NUW } else { Flags::NSW }
}
