//! Brings a function to the operations that the patterns cover. Which those are is asked of the declarations.

use std::sync::LazyLock;

use opsmith_codegen::driver::Request;
use opsmith_codegen::ir::{
    self, Builder, Denormals, Divergence, Function, Inst, Intrinsic, Op, Scope, Signature, Type, Value,
};
use opsmith_codegen::passes::{expand, prepare, rewrite, split_misaligned};
use opsmith_codegen::select::covers;
use opsmith_core::{Diagnostic, Operand, Target};
use opsmith_nvptx_defs::text::WARP_SIZE;
use opsmith_nvptx_defs::{NVPTX, Space, Special};
use smallvec::SmallVec;

use crate::compile::memory;

const ADDRESS: Type = Type::I64;

/// What the neutral passes ask about a target.
pub struct Nvptx<'a> {
    pub target: &'a Target,
    pub flushes_f32: bool,
}

/// Afterwards the function is ready for selection, but no longer typed as LLVM would have it.
pub fn run(
    function: &mut Function,
    target: &Target,
    globals: &ir::Globals,
    request: &Request,
) -> Result<(), Diagnostic> {
    if function.attributes.get("nvptx-f32ftz") == Some("true") {
        function.f32_denormals = Denormals::Flush;
    }
    let nvptx = Nvptx { target, flushes_f32: function.f32_denormals == Denormals::Flush };
    prepare(function, &nvptx, globals, request)?;
    rewrite(function, |builder, value| nvptx.lower(builder, value));
    Ok(())
}

/// Whether a vector has all its lanes in one register. Any other has a register for each.
pub fn is_packed(ty: Type) -> bool {
    ty.is_float() && ty.is_vector() && ty.bits() == 32
}

/// What an intrinsic reads, if that is a special register or the size of a warp.
pub fn special(intrinsic: Intrinsic) -> Option<Operand> {
    static READERS: LazyLock<Vec<(Intrinsic, Operand)>> = LazyLock::new(|| {
        let warp_size = (Intrinsic::named("llvm.nvvm.read.ptx.sreg.warpsize"), Operand::integer(WARP_SIZE));
        Special::intrinsics().chain([warp_size]).collect()
    });
    READERS.iter().find(|(reader, _)| *reader == intrinsic).map(|(_, operand)| *operand)
}

impl Nvptx<'_> {
    fn covers(&self, op: Op, result: Type, operands: &[Type]) -> bool {
        covers(&NVPTX, self.target, op, result, operands)
    }

    fn lower(&self, builder: &mut Builder, value: Value) -> Option<Value> {
        let function = &*builder.function;
        let (Inst { op, ty, .. }, args) = (function[value], function.args(value));
        let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| function[arg].ty).collect();
        match (op, args) {
            (Op::Shl | Op::LShr | Op::AShr, &[shifted, amount]) if matches!(types[1], Type::I16 | Type::I64) => {
                let amount = match function.constant_bits(amount) {
                    Some(bits) => builder.function.constant(Type::I32, bits),
                    None => builder.resize(Op::ZExt, amount, Type::I32),
                };
                Some(builder.binary(op, shifted, amount))
            }
            (Op::Ctpop | Op::Ctlz, &[counted]) if ty == Type::I64 => {
                let count = builder.op(op, Type::I32, &[counted]);
                Some(builder.op(Op::ZExt, ty, &[count]))
            }
            (Op::Load | Op::Store, _) if ty != Type::I1 && !types.contains(&Type::I1) => {
                split_misaligned(builder, value)
            }
            _ if self.covers(op, ty, &types) => None,
            // As a `float`, a denormal `bfloat` is still one, and would be flushed against the function's wish.
            _ if types.first() == Some(&Type::BF16)
                && function.f32_denormals != function.other_denormals
                && !matches!(op, Op::FNeg | Op::FAbs | Op::CopySign | Op::FpToSi | Op::FpToUi) =>
            {
                None
            }
            _ => expand(builder, value),
        }
    }
}

impl ir::Target for Nvptx<'_> {
    fn pointer_bits(&self, space: u8) -> Option<u8> {
        (space == memory::GENERIC || memory::space(space).is_some()).then_some(ADDRESS.bits() as u8)
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        convention == "ptx_kernel"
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

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        special(intrinsic).is_some_and(|read| Special::of(read).is_none_or(|(special, _)| special.is_steady()))
    }

    fn divergence(&self, _: &Function, _: Value) -> Divergence {
        Divergence::Always
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        let Signature::Float(count) = op.signature() else { return false };
        is_packed(ty) && self.covers(op, ty, &[ty; 3][..count.into()])
    }

    fn keeps_vector_access(&self, ty: Type, _space: u8, align: u32) -> bool {
        align >= ty.bytes() && self.covers(Op::Load, ty, &[ADDRESS])
    }

    fn has_atomic(&self, op: Op, ty: Type, space: u8) -> bool {
        // Outside shared memory the hardware flushes when it adds floats, whatever the function asks for.
        let would_flush = op == Op::AtomicFAdd && ty == Type::F32 && memory::space(space) != Some(Space::Shared);
        let op = if op == Op::AtomicSub { Op::AtomicAdd } else { op };
        (self.flushes_f32 || !would_flush) && self.covers(op, ty, &[ADDRESS, ty])
    }
}
