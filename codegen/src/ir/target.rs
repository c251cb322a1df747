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
pub trait Target: Sync {
    /// The width of an address, 32 or 64, or `None` if the address space is not supported.
    fn pointer_bits(&self, space: u8) -> Option<u8>;

    /// The type that stands for a pointer in a space without addresses, such as that of descriptors.
    fn opaque_pointer(&self, _space: u8) -> Option<Type> {
        None
    }

    /// The space of each thread's own memory.
    fn private_space(&self) -> u8 {
        5
    }

    /// The space of the memory that a workgroup shares.
    fn workgroup_space(&self) -> u8 {
        3
    }

    /// The space of the device's memory, which is where a kernel's generic pointers point. The generic space is 0.
    fn global_space(&self) -> u8 {
        1
    }

    /// The space of memory that no kernel writes.
    fn constant_space(&self) -> u8 {
        4
    }

    /// The space in which a kernel's arguments lie.
    fn parameter_space(&self) -> u8 {
        self.constant_space()
    }

    /// Whether this calling convention marks a kernel.
    fn is_kernel_convention(&self, convention: &str) -> bool;

    /// The named metadata, if any, whose nodes give a function and then keys and numbers. The key `kernel` marks a
    /// kernel, and the others become attributes.
    fn annotations(&self) -> Option<&str> {
        None
    }

    /// The meaning of a `syncscope` name other than `singlethread`.
    fn scope(&self, name: &str) -> Option<Scope>;

    /// The address space to which a tag of `!mmra` limits a fence, if it is such a tag.
    fn fenced_space(&self, _key: &str, _value: &str) -> Option<u8> {
        None
    }

    /// The `atomicrmw` that has replaced an intrinsic of older front ends. The name lacks `llvm.` and its types.
    fn former_atomic(&self, _name: &str) -> Option<Op> {
        None
    }

    /// Whether any processor of the family has the intrinsic. The reader drops type suffixes from a name until so.
    fn knows(&self, _intrinsic: Intrinsic) -> bool {
        false
    }

    /// Whether a call may write to memory that the kernel can load from.
    fn may_write(&self, intrinsic: Intrinsic) -> bool {
        !self.is_pure(intrinsic)
    }

    /// Whether a call depends on its operands and its thread alone, so that it can be dropped or stand in for another.
    fn is_pure(&self, intrinsic: Intrinsic) -> bool;

    /// How a parameter, a load, an intrinsic's call or inline assembly diverges. Nothing else is asked about.
    fn divergence(&self, function: &Function, value: Value) -> Divergence;

    /// Whether `op` stays whole when it works on the vector `ty`. [`Op::Bitcast`] is asked about the vector
    /// side of a cast to or from a scalar.
    fn keeps_vector(&self, op: Op, ty: Type) -> bool;

    /// Whether one load or store can move the vector `ty` at this alignment.
    fn keeps_vector_access(&self, ty: Type, space: u8, align: u32) -> bool;

    /// Whether a dense [`Op::Switch`] stays. It then has an `i32` that is one of its cases, which count up from zero.
    fn has_jump_tables(&self) -> bool {
        false
    }

    /// Whether an `atomicrmw` operation can be selected. If not, it becomes a compare-and-swap loop. [`Op::CmpXchg`] is
    /// asked about for less than 32 bits.
    fn has_atomic(&self, op: Op, ty: Type, space: u8) -> bool;
}
