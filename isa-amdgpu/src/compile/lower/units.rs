//! Which values the scalar unit computes.

use opsmith_amdgpu_defs::AMDGPU;
use opsmith_amdgpu_defs::classes::SALU;
use opsmith_codegen::analysis::Uniformity;
use opsmith_codegen::ir::{Access, Function, Op, Ordering, SecondaryMap, Type, Value};
use opsmith_codegen::select::Match;
use opsmith_core::Target;
use opsmith_core::pattern::{Node, Root, Term};

use crate::compile::target::space;

/// The uniform values for which there is a scalar instruction, and whose operands need not come back from VGPRs.
pub(super) fn scalar_values(
    function: &Function,
    uniformity: &Uniformity,
    target: &Target,
) -> SecondaryMap<Value, bool> {
    let mut scalar = SecondaryMap::with_capacity(function.value_count());
    for (_, value) in function.instructions().filter(|&(_, value)| !uniformity.is_divergent(value)) {
        let (inst, args) = (&function[value], function.args(value));
        let is_at_hand = |&arg: &Value| scalar[arg] || function[arg].op.is_leaf() || function[arg].ty == Type::I1;
        scalar[value] = match inst.op {
            // Floats are computed in VGPRs, so that is where those that go round a loop should stay.
            Op::Phi => !inst.ty.is_float(),
            _ if !args.iter().all(is_at_hand) => false,
            // The scalar cache does not see what the vector unit writes.
            Op::Load => {
                let is_whole = matches!(inst.access(), Some(Access { align: 4.., ordering: Ordering::Plain, .. }));
                function[args[0]].ty.space() == Some(space::CONSTANT) && is_whole && inst.ty.bits() >= 32
            }
            // These have an expansion for either unit.
            Op::Bitcast | Op::Trunc | Op::ZExt | Op::ExtractElement | Op::BuildVector | Op::Select | Op::Intrinsic => {
                true
            }
            Op::Add | Op::Sub | Op::PtrAdd | Op::Mul | Op::Ctlz | Op::Cttz | Op::FNeg | Op::FAbs => true,
            op => args.first().is_some_and(|&first| has_scalar_pattern(op, function[first].ty, target)),
        };
    }
    scalar
}

fn has_scalar_pattern(op: Op, operand: Type, target: &Target) -> bool {
    let operand = if operand.is_pointer() { operand.lane_as_int() } else { operand };
    AMDGPU.patterns(Root::Op(op)).any(|(desc, pattern)| {
        let Term::Operation(_, &[Node { term: Term::Field(field, _), .. }, ..], []) = pattern.node.term else {
            return false;
        };
        desc.operands[usize::from(field)].kind.types.contains(&operand)
            && Match { desc, inputs: &[] }.classes(target).intersects(SALU)
    })
}
