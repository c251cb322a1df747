//! What the neutral half of the compiler must know about AMDGPU.

use opsmith_amdgpu_defs::classes::{SALU, VMEM};
use opsmith_amdgpu_defs::codes::banks::SGPR;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{self, Divergence, Function, Intrinsic, Op, Scope, Type, Value};
use opsmith_codegen::select::{covers, plain};
use opsmith_core::pattern::{Guard, Root, Term, Typing};
use opsmith_core::{Target, View};

use super::intrinsics::{self, Nature};
use super::lower::asked_bank;

/// The address spaces.
pub(super) mod space {
    pub const FLAT: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const WORKGROUP: u8 = 3;
    pub const CONSTANT: u8 = 4;
    pub const PRIVATE: u8 = 5;
    pub const DESCRIPTOR: u8 = 8;
}

pub(super) const CONSTANT_POINTER: Type = Type::pointer(space::CONSTANT, 64);

/// Whether a pattern of `target` has an instruction for the scalar unit that takes `op` with these types.
pub(super) fn has_scalar_pattern(root: Root, result: Type, operand: Type, target: &Target) -> bool {
    crate::isa(target).patterns(root).any(|(desc, pattern)| {
        let holds = |typing, field: Option<u8>, ty| match (typing, field) {
            (Typing::Exactly(own), _) => own == plain(ty),
            (_, field) => field.is_some_and(|field| desc.operands[usize::from(field)].kind.types.contains(&plain(ty))),
        };
        let Term::Operation(_, nodes @ [first, ..], []) = pattern.node.term else { return false };
        let Term::Field(field, _) = first.term else { return false };
        nodes.iter().all(|node| matches!(node.term, Term::Field(..)))
            && holds(first.typing, Some(field), operand)
            && holds(pattern.node.typing, pattern.result, result)
            && desc.exists_on(target)
            && View { desc, form: None, operands: &[] }.classes(target).intersects(SALU)
    })
}

pub(super) struct Amdgpu<'a>(pub &'a Target);

impl ir::Target for Amdgpu<'_> {
    fn pointer_bits(&self, space: u8) -> Option<u8> {
        match space {
            space::FLAT | space::GLOBAL | space::CONSTANT => Some(64),
            space::WORKGROUP | space::PRIVATE => Some(32),
            _ => None,
        }
    }

    fn opaque_pointer(&self, space: u8) -> Option<Type> {
        (space == space::DESCRIPTOR).then_some(Type::I32.with_lanes(4))
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        matches!(convention, "amdgpu_kernel" | "spir_kernel")
    }

    fn scope(&self, name: &str) -> Option<Scope> {
        // `one-as` orders one address space only. Ordering all of them is stricter.
        match name.strip_suffix("-one-as").unwrap_or(name) {
            "singlethread" => Some(Scope::Thread),
            "wavefront" => Some(Scope::Subgroup),
            "workgroup" => Some(Scope::Workgroup),
            "cluster" | "agent" => Some(Scope::Device),
            "one-as" => Some(Scope::System),
            _ => None,
        }
    }

    fn fenced_space(&self, key: &str, value: &str) -> Option<u8> {
        matches!(key, "amdgpu-synchronize-as" | "amdgpu-as").then_some(if value == "local" {
            space::WORKGROUP
        } else {
            space::GLOBAL
        })
    }

    fn former_atomic(&self, name: &str) -> Option<Op> {
        let name = name.strip_prefix("amdgcn.")?;
        let update =
            ["atomic.", "ds.", "global.atomic.", "flat.atomic."].iter().find_map(|start| name.strip_prefix(start))?;
        let updates = [
            ("inc", Op::AtomicUIncWrap),
            ("dec", Op::AtomicUDecWrap),
            ("fadd", Op::AtomicFAdd),
            ("fmin", Op::AtomicFMin),
            ("fmax", Op::AtomicFMax),
        ];
        updates.into_iter().find(|&(own, _)| own == update).map(|(_, op)| op)
    }

    fn knows(&self, intrinsic: Intrinsic) -> bool {
        intrinsics::nature(intrinsic).is_some()
            || crate::isa(self.0).patterns(Root::Intrinsic(intrinsic)).next().is_some()
    }

    fn may_write(&self, intrinsic: Intrinsic) -> bool {
        match intrinsics::nature(intrinsic) {
            Some(nature) => nature == Nature::Effect,
            None => crate::isa(self.0).patterns(Root::Intrinsic(intrinsic)).any(|(desc, pattern)| {
                pattern.result.is_none() || View { desc, form: None, operands: &[] }.classes(self.0).intersects(VMEM)
            }),
        }
    }

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        matches!(intrinsics::nature(intrinsic), Some(Nature::Input | Nature::LaneInput | Nature::Arithmetic))
    }

    fn divergence(&self, function: &Function, value: Value) -> Divergence {
        let inst = &function[value];
        match (inst.intrinsic().map(intrinsics::nature), inst.access()) {
            (Some(Some(Nature::Input | Nature::Broadcast)), _) => Divergence::Never,
            (Some(Some(Nature::Arithmetic)), _) => Divergence::WithOperands,
            (Some(_), _) => Divergence::Always,
            // Memory that others write may change between the two halves of a wave of 64.
            (_, Some(access)) if !access.is_plain() => Divergence::Always,
            (_, Some(_)) => match function[function.args(value)[0]].ty.space() {
                Some(space::PRIVATE | space::FLAT) => Divergence::Always,
                _ => Divergence::WithOperands,
            },
            _ if inst.op == Op::InlineAsm => {
                let all_scalar = function.assembly(value).outputs.iter().all(|output| asked_bank(output) == Some(SGPR));
                if all_scalar { Divergence::Never } else { Divergence::Always }
            }
            _ => Divergence::WithOperands,
        }
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        match op {
            Op::Bitcast => ty.lane_bits() >= 8 && ty.bytes() <= 16,
            Op::FAdd | Op::FMul | Op::Fma | Op::FMulAdd | Op::MinNum | Op::MaxNum if ty.lanes == 2 => {
                // On gfx1250 a scalar source of packed f32 arithmetic has no upper half.
                let is_usable =
                    ty.lane() == Type::F16 || (ty.lane() == Type::F32 && !self.0.has::<features::gfx1250_insts>());
                is_usable && covers(crate::isa(self.0), self.0, op, ty, &[ty; 3])
            }
            Op::And | Op::Or | Op::Xor => ty.bits() == 32 && ty.lane_bits() >= 8,
            _ => {
                ty == Type::I16.with_lanes(2)
                    && op.signature() == ir::Signature::Int(2)
                    && covers(crate::isa(self.0), self.0, op, ty, &[ty; 2])
            }
        }
    }

    fn keeps_vector_access(&self, ty: Type, space: u8, align: u32) -> bool {
        matches!(ty.bytes(), 2 | 4 | 8 | 12 | 16)
            && ty.lane_bits() >= 8
            && widest_access(space, align, self.0) >= ty.bytes()
    }

    fn has_atomic(&self, op: Op, ty: Type, space: u8) -> bool {
        // An exchange moves bits of any type, and reaches selection as one of integers.
        let ty = if matches!(op, Op::AtomicXchg | Op::CmpXchg) { ty.lane_as_int() } else { ty };
        let holds = |guard: &Guard| matches!(guard, Guard::On(predicate) if predicate.holds(self.0));
        crate::isa(self.0).patterns(Root::Op(op)).any(|(desc, pattern)| {
            let Term::Operation(_, [address, ..], guards) = pattern.node.term else { return false };
            let gives_type = |def: u8| match pattern.node.typing {
                Typing::Exactly(own) => own == ty,
                _ => desc.operands[usize::from(def)].kind.types.contains(&ty),
            };
            matches!(address.typing, Typing::Pointer(own) if own == space)
                && pattern.result.is_some_and(gives_type)
                && guards.iter().all(holds)
                && desc.exists_on(self.0)
        })
    }
}

/// The most bytes that one access can move at this alignment.
pub(super) fn widest_access(space: u8, align: u32, target: &Target) -> u32 {
    let is_first = target.has::<features::gfx6>();
    match space {
        // Misaligned, one wide access is no slower than many narrow ones. The workgroups of gfx10 get it wrong.
        space::WORKGROUP if align < 4 && target.has::<condition!(all(gfx9.., not(gfx10), not(gfx1250_insts)))>() => 16,
        space::WORKGROUP => align.min(if is_first { 8 } else { 16 }),
        // A buffer interleaves the lanes' scratch memory word by word.
        space::PRIVATE if !target.has::<features::architected_flat_scratch>() => align.min(4),
        space::GLOBAL | space::CONSTANT if !is_first => 16,
        // The first processors of gfx10 get a misaligned access wrong even if it reaches workgroup memory this way.
        space::FLAT if target.has::<condition!(all(gfx10, not(gfx10_3_insts), not(cumode)))>() => align.min(16),
        _ if align < 4 => align,
        _ => 16,
    }
}
