//! What the neutral half of the compiler asks a target.

use super::{Function, Intrinsic, Op, Scope, Type, Value};

/// Whether the lanes that run an instruction together can get different results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// They can, whatever the operands.
    Always,
    /// They can if an operand differs between them.
    WithOperands,
    /// They cannot, whatever the operands.
    Never,
}

/// The facts about a target that the reader, the analyses and the passes need.
pub trait Target {
    /// The width of an address, 32 or 64, or `None` if the address space is not supported.
    fn pointer_bits(&self, space: u8) -> Option<u8>;

    /// Whether this calling convention marks a kernel.
    fn is_kernel_convention(&self, convention: &str) -> bool;

    /// The named metadata, if any, whose nodes give a function and then keys and numbers. The key `kernel` marks a
    /// kernel, and the others become attributes.
    fn annotations(&self) -> Option<&str> {
        None
    }

    /// The meaning of a `syncscope` name other than `singlethread`.
    fn scope(&self, name: &str) -> Option<Scope>;

    /// Whether a call can be dropped when nothing uses its result.
    fn is_pure(&self, intrinsic: Intrinsic) -> bool;

    /// How a parameter, a load or an intrinsic's call diverges. Nothing else is asked about.
    fn divergence(&self, function: &Function, value: Value) -> Divergence;

    /// Whether `op` stays whole when its last operand is the vector `ty`. [`Op::Bitcast`] is asked about the vector
    /// side of a cast to or from a scalar.
    fn keeps_vector(&self, op: Op, ty: Type) -> bool;

    /// Whether one load or store can move the vector `ty` at this alignment.
    fn keeps_vector_access(&self, ty: Type, space: u8, align: u32) -> bool;

    /// Whether an `atomicrmw` operation can be selected. If not, it becomes a compare-and-swap loop.
    fn has_atomic(&self, op: Op, ty: Type, space: u8) -> bool;
}
