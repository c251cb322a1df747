//! What the neutral half of the compiler must know about PTX. Which operations exist is asked of the declarations.

use opsmith_codegen::ir::{self, Divergence, Function, Intrinsic, Op, Scope, Signature, Type, Value};
use opsmith_codegen::select::covers;
use opsmith_core::Target;
use opsmith_nvptx_defs::{NVPTX, Special};

use super::intrinsics::special;
use super::{early, narrow, system};
use crate::gates;

/// LLVM's numbers for the address spaces.
pub mod space {
    pub const GENERIC: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const SHARED: u8 = 3;
    pub const CONSTANT: u8 = 4;
    pub const LOCAL: u8 = 5;
    pub const PARAMETER: u8 = 101;
}

const ADDRESS: Type = Type::I64;

/// Whether a vector has all its lanes in one register. Any other has a register for each.
pub fn is_packed(ty: Type) -> bool {
    ty.is_float() && ty.is_vector() && ty.bits() == 32
}

pub struct Nvptx<'a>(pub &'a Target);

impl Nvptx<'_> {
    pub fn covers(&self, op: Op, result: Type, operands: &[Type]) -> bool {
        covers(self.0.isa_or(&NVPTX), self.0, op, result, operands)
    }
}

impl ir::Target for Nvptx<'_> {
    fn pointer_bits(&self, number: u8) -> Option<u8> {
        use space::*;
        matches!(number, GENERIC | GLOBAL | SHARED | CONSTANT | LOCAL | PARAMETER).then_some(ADDRESS.bits() as u8)
    }

    fn parameter_space(&self) -> u8 {
        space::PARAMETER
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        matches!(convention, "ptx_kernel" | "spir_kernel")
    }

    fn annotations(&self) -> Option<&str> {
        Some("nvvm.annotations")
    }

    fn scope(&self, name: &str) -> Option<Scope> {
        match name {
            "block" => Some(Scope::Workgroup),
            "cluster" => Some(Scope::Cluster),
            "device" => Some(Scope::Device),
            _ => None,
        }
    }

    /// The other intrinsics keep their whole names, whose words are modifiers.
    fn knows(&self, intrinsic: Intrinsic) -> bool {
        early::knows(intrinsic) || system::call(intrinsic).is_some()
    }

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        special(intrinsic).is_some_and(|read| Special::of(read).is_none_or(|(special, _)| special.is_steady()))
    }

    fn divergence(&self, _: &Function, _: Value) -> Divergence {
        Divergence::Always
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        let Signature::Float(count) = op.signature() else {
            return op == Op::Bitcast && (is_packed(ty) || ty.lanes == 2 && ty.bits() == 64);
        };
        is_packed(ty) && self.covers(op, ty, &[ty; 3][..count.into()])
    }

    fn keeps_vector_access(&self, ty: Type, _space: u8, align: u32) -> bool {
        let is_in_words = ty.lanes > narrow::MAX_LANES && ty.lane_bits() >= 8 && matches!(ty.bits(), 64 | 128);
        align >= ty.bytes() && (is_in_words || self.covers(Op::Load, ty, &[ADDRESS]))
    }

    fn has_jump_tables(&self) -> bool {
        gates::BRANCH_TARGETS.exists.holds(self.0)
    }

    fn has_atomic(&self, op: Op, ty: Type, _space: u8) -> bool {
        self.covers(if op == Op::AtomicSub { Op::AtomicAdd } else { op }, ty, &[ADDRESS, ty, ty])
    }
}
