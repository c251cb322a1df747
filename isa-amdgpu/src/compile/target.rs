//! What the neutral half of the compiler must know about AMDGPU.

use opsmith_amdgpu_defs::AMDGPU;
use opsmith_codegen::ir::{self, Divergence, Function, Intrinsic, Op, Ordering, Scope, Type, Value};
use opsmith_core::Target;
use opsmith_core::pattern::{Root, Term, Typing};

/// The address spaces.
pub(super) mod space {
    pub const FLAT: u8 = 0;
    pub const GLOBAL: u8 = 1;
    pub const WORKGROUP: u8 = 3;
    pub const CONSTANT: u8 = 4;
    pub const PRIVATE: u8 = 5;
}

pub(super) const WORKITEM_ID: [Intrinsic; 3] = [
    Intrinsic::named("llvm.amdgcn.workitem.id.x"),
    Intrinsic::named("llvm.amdgcn.workitem.id.y"),
    Intrinsic::named("llvm.amdgcn.workitem.id.z"),
];
pub(super) const WORKGROUP_ID: [Intrinsic; 3] = [
    Intrinsic::named("llvm.amdgcn.workgroup.id.x"),
    Intrinsic::named("llvm.amdgcn.workgroup.id.y"),
    Intrinsic::named("llvm.amdgcn.workgroup.id.z"),
];
pub(super) const DISPATCH_POINTER: Intrinsic = Intrinsic::named("llvm.amdgcn.dispatch.ptr");
pub(super) const KERNARG_POINTER: Intrinsic = Intrinsic::named("llvm.amdgcn.kernarg.segment.ptr");
pub(super) const HIDDEN_POINTER: Intrinsic = Intrinsic::named("llvm.amdgcn.implicitarg.ptr");

/// The type of those three pointers.
pub(super) const CONSTANT_POINTER: Type = Type::pointer(space::CONSTANT, 64);

/// Whether the intrinsic gives something that a whole workgroup is started with.
pub(super) fn is_uniform_input(intrinsic: Intrinsic) -> bool {
    WORKGROUP_ID.contains(&intrinsic) || [DISPATCH_POINTER, KERNARG_POINTER, HIDDEN_POINTER].contains(&intrinsic)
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

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        is_uniform_input(intrinsic) || WORKITEM_ID.contains(&intrinsic)
    }

    fn divergence(&self, function: &Function, value: Value) -> Divergence {
        let inst = &function[value];
        match (inst.intrinsic(), inst.access()) {
            (Some(intrinsic), _) if is_uniform_input(intrinsic) => Divergence::Never,
            (Some(_), _) => Divergence::Always,
            // Memory that others write may change between the two halves of a wave of 64.
            (_, Some(access)) if access.volatile || access.ordering != Ordering::Plain => Divergence::Always,
            _ => Divergence::WithOperands,
        }
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        op == Op::Bitcast && ty.lane_bits() >= 8 && ty.bytes() <= 16
    }

    fn keeps_vector_access(&self, ty: Type, space: u8, align: u32) -> bool {
        let needed = if space == space::WORKGROUP { ty.align() } else { 4 };
        let has_size = matches!(ty.bytes(), 4 | 8 | 16) || (ty.bytes() == 12 && space != space::CONSTANT);
        has_size && ty.lane_bits() >= 8 && align >= needed
    }

    fn has_atomic(&self, op: Op, ty: Type, space: u8) -> bool {
        // An exchange moves bits of any type, and reaches selection as one of integers.
        let ty = if op == Op::AtomicXchg { ty.lane_as_int() } else { ty };
        AMDGPU.patterns(Root::Op(op)).any(|(desc, pattern)| {
            let Term::Operation(_, [address, _], _) = pattern.node.term else { return false };
            let gives_type = |def: u8| desc.operands[usize::from(def)].kind.types.contains(&ty);
            matches!(address.typing, Typing::Pointer(own) if own == space)
                && pattern.result.is_some_and(gives_type)
                && desc.exists_on(self.0)
        })
    }
}
