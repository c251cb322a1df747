//! LLVM's generic intrinsics. Each is an operation of the IR, or is spelt out in operations here.

mod floats;
mod integers;
mod memory;

use smallvec::smallvec;

use super::calls::Call;
use super::{Reader, Result, Values};
use crate::ir::{Builder, Detail, Op, Spelling, Type, Value};

impl Reader<'_> {
    /// The results of the intrinsic that has this name between `llvm.` and its types, if it is a generic one.
    pub(super) fn generic_intrinsic(&mut self, name: &str, call: &Call) -> Result<Option<Values>> {
        let target = self.target;
        let builder = &mut self.build();
        let families = [single, memory::build, integers::build, floats::build];
        let values = families.into_iter().find_map(|build| build(builder, name, call));
        let Some(values) = values.or_else(|| memory::former_atomic(builder, target.former_atomic(name)?, call)) else {
            return Ok(None);
        };
        if !values.iter().map(|&value| self.ty(value)).eq(call.results.iter().copied()) {
            return Err(self.fault(format!("`llvm.{name}` cannot give this type")));
        }
        Ok(Some(values))
    }
}

/// Those that are one operation or none.
fn single(builder: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    let ([ty], args) = (call.results[..].try_into().ok()?, &call.args[..]);
    let op = match (name, args) {
        ("nearbyint" | "roundeven", _) => Op::Rint,
        (
            "expect"
            | "expect.with.probability"
            | "ssa.copy"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group",
            &[value, ..],
        ) => return Some(smallvec![value]),
        ("is.constant" | "invariant.start" | "stacksave" | "allow.runtime.check", _) => {
            return Some(smallvec![builder.constant(ty, 0)]);
        }
        ("objectsize", &[_, least, ..]) if ty.is_int() => {
            let unknown = builder.function.constant_bits(least)? as i64 - 1;
            return Some(smallvec![builder.signed(ty, unknown)]);
        }
        _ => Op::spelled(Spelling::Call, name).filter(|op| !matches!(op, Op::MemCopy | Op::MemMove | Op::MemSet))?,
    };
    let args: &[Value] = match (op, args) {
        // The second operand only allows an edge case to be poison.
        (Op::Abs | Op::Ctlz | Op::Cttz, &[value, _]) => &[value],
        (Op::Ldexp, &[value, exponent]) if builder.ty(exponent).is_int() => &[value, as_word(builder, exponent)],
        _ => args,
    };
    Some(smallvec![builder.detailed(op, ty, args, call.flags, Detail::None)])
}

/// The `i32` that is nearest to a signed integer.
fn as_word(builder: &mut Builder, mut value: Value) -> Value {
    let ty = builder.ty(value);
    if ty.lane_bits() > 32 {
        for (op, limit) in [(Op::SMin, i32::MAX), (Op::SMax, i32::MIN)] {
            let limit = builder.signed(ty, limit.into());
            value = builder.binary(op, value, limit);
        }
    }
    builder.resize(Op::SExt, value, Type::I32.with_lanes(ty.lanes))
}
