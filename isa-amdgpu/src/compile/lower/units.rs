//! Which unit computes each value.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::analysis::{Uniformity, Uses};
use opsmith_codegen::ir::{Flags, Function, Op, SecondaryMap, Type, Value};
use opsmith_core::Target;
use opsmith_core::pattern::Root;
use rustc_hash::FxHashMap;

use crate::compile::intrinsics::{self, Nature, SIGNED_FIELD, UNSIGNED_FIELD};
use crate::compile::target::{has_scalar_pattern, space};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Unit {
    Scalar,
    #[default]
    Vector,
    /// The vector unit, from which the result goes to SGPRs.
    VectorThenScalar,
    /// Whichever has the instruction. A uniform result lies in SGPRs.
    Any,
}

/// The scalar unit takes the uniform values for which it has a way, and whose operands need not come back from VGPRs.
pub(super) fn choose(
    function: &Function,
    uses: &Uses,
    uniformity: &Uniformity,
    target: &Target,
) -> SecondaryMap<Value, Unit> {
    let mut units = SecondaryMap::with_capacity(function.value_count());
    let mut offers = FxHashMap::default();
    let mut demoted = Vec::new();
    for (_, value) in function.instructions() {
        let (inst, args) = (&function[value], function.args(value));
        let (root, first) = (
            inst.intrinsic().map_or(Root::Op(inst.op), Root::Intrinsic),
            args.first().map_or(Type::VOID, |&it| function[it].ty),
        );
        let nature = inst.intrinsic().map(intrinsics::nature);
        let is_computed =
            matches!(nature, None | Some(Some(Nature::Arithmetic))) && !matches!(inst.op, Op::InlineAsm | Op::Member);
        units[value] = match inst.op {
            _ if !is_computed => Unit::Any,
            _ if uniformity.is_divergent(value) || inst.ty == Type::VOID => Unit::Vector,
            Op::Load if is_scalar_load(function, value) => Unit::Scalar,
            // These have an expansion for either unit.
            Op::Phi | Op::Bitcast | Op::Trunc | Op::ExtractElement | Op::BuildVector | Op::Select | Op::Freeze => {
                Unit::Scalar
            }
            Op::Add | Op::Sub | Op::PtrAdd if !inst.ty.is_vector() => Unit::Scalar,
            Op::FNeg | Op::FAbs if !uses.of(value).iter().any(|&user| function[user].ty.is_float()) => Unit::Scalar,
            Op::Mul if inst.ty == Type::I32 || (inst.ty == Type::I64 && target.has::<condition!(gfx9..)>()) => {
                Unit::Scalar
            }
            _ if matches!(inst.intrinsic(), Some(UNSIGNED_FIELD | SIGNED_FIELD))
                && args.len() == 3
                && args[1..].iter().all(|&arg| function[arg].op == Op::Const) =>
            {
                Unit::Scalar
            }
            // A division's estimate goes back to the scalar unit, so that no more than that needs VGPRs.
            Op::FpToUi if inst.flags.contains(Flags::EXACT) => Unit::VectorThenScalar,
            _ if *offers
                .entry((root, inst.ty, first))
                .or_insert_with(|| has_scalar_pattern(root, inst.ty, first, target)) =>
            {
                Unit::Scalar
            }
            Op::UMulHigh | Op::SMulHigh => Unit::VectorThenScalar,
            _ => Unit::Vector,
        };
        let is_in_vgprs = units[value] == Unit::Vector || (units[value] == Unit::Any && uniformity.is_divergent(value));
        demoted.extend((is_in_vgprs && !uniformity.is_divergent(value) && inst.ty != Type::I1).then_some(value));
    }
    while let Some(value) = demoted.pop() {
        for &user in uses.of(value) {
            if units[user] == Unit::Scalar {
                units[user] = Unit::Vector;
                demoted.extend((function[user].ty != Type::I1).then_some(user));
            }
        }
    }
    units
}

/// The scalar cache does not see what the vector unit writes, and moves only aligned words.
fn is_scalar_load(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    let is_unwritten = match function[function.args(value)[0]].ty.space() {
        Some(space::GLOBAL) => inst.flags.contains(Flags::INVARIANT) || inst.flags.contains(Flags::UNCLOBBERED),
        space => space == Some(space::CONSTANT),
    };
    is_unwritten && inst.ty.bits() >= 32 && inst.access().is_some_and(|access| access.is_plain() && access.align >= 4)
}
