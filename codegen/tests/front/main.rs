//! Tests of the target-neutral half of the compiler, through its public API.

mod control_flow;
mod interpreter;
mod passes;
mod reader;
mod select;

use opsmith_codegen::ir::{Divergence, Function, Intrinsic, Module, Op, Scope, Target, Type, Value};
use opsmith_codegen::{llvm, passes::prepare};

const LANE_ID: Intrinsic = Intrinsic::named("llvm.toy.lane");

/// A machine with 32-bit addresses in space 3, 16-byte accesses, a packed minimum and one atomic operation.
struct Toy;

impl Target for Toy {
    fn pointer_bits(&self, space: u8) -> Option<u8> {
        [Some(64), Some(64), None, Some(32), Some(64), Some(32)].get(usize::from(space)).copied().flatten()
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        convention.ends_with("_kernel")
    }

    fn annotations(&self) -> Option<&str> {
        Some("toy.annotations")
    }

    fn scope(&self, name: &str) -> Option<Scope> {
        match name {
            "workgroup" => Some(Scope::Workgroup),
            "agent" => Some(Scope::Device),
            _ => None,
        }
    }

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        intrinsic == LANE_ID
    }

    fn divergence(&self, function: &Function, value: Value) -> Divergence {
        if function[value].intrinsic() == Some(LANE_ID) { Divergence::Always } else { Divergence::WithOperands }
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        matches!(op, Op::MinNum | Op::Bitcast) && ty == Type::BF16.with_lanes(2)
    }

    fn keeps_vector_access(&self, ty: Type, _space: u8, align: u32) -> bool {
        ty.lanes.is_power_of_two() && ty.bytes() <= align.min(16)
    }

    fn has_atomic(&self, op: Op, _ty: Type, _space: u8) -> bool {
        op == Op::AtomicAdd
    }
}

fn read(text: &str) -> Module {
    llvm::read(text.as_bytes(), &Toy).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn compile(source: &[u8]) -> Result<Module, String> {
    let mut module = llvm::read(source, &Toy).map_err(|error| error.to_string())?;
    for function in &mut module.functions {
        prepare(function, &Toy).map_err(|error| error.to_string())?;
    }
    Ok(module)
}

/// A xorshift generator, so that a seed always gives the same case.
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % limit
    }
}
