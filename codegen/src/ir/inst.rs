//! An instruction and what it carries beside its operands.

use opsmith_core::Place;

use super::list::List;
use super::{Block, Flags, Global, Intrinsic, Layout, Op, Type, Value};

/// One instruction. Its [`Function`](super::Function) holds its operands and the blocks that it names.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// What it may assume.
    pub flags: Flags,
    /// What the operation needs beside operands.
    pub detail: Detail,
    /// Where the source has it.
    pub place: Place,
    pub(super) args: List<Value, 3>,
    pub(super) blocks: List<Block, 2>,
}

impl Inst {
    /// An instruction without flags or operands.
    #[inline]
    pub fn new(op: Op, ty: Type, detail: Detail, place: Place) -> Self {
        Self { op, ty, flags: Flags::NONE, detail, place, args: List::empty(), blocks: List::empty() }
    }

    pub(crate) fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// How it touches memory, if it is a load, a store, an atomic or a fence.
    #[inline]
    pub fn access(&self) -> Option<Access> {
        if let Detail::Access(access) = self.detail { Some(access) } else { None }
    }

    /// The intrinsic that it calls, if any.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Detail::Intrinsic(intrinsic) = self.detail { Some(intrinsic) } else { None }
    }

    /// The error that `!fpmath` allows, in units in the last place. It is 0 without one.
    pub fn ulps(&self) -> f32 {
        if let Detail::Ulps(ulps) = self.detail { ulps } else { 0.0 }
    }
}

/// The part of an instruction that depends on its operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Nothing.
    None,
    /// A constant's bits, zero-extended.
    Bits(u64),
    /// A parameter's position.
    Param(u32),
    /// The variable whose address this is.
    Global(Global),
    /// The called intrinsic.
    Intrinsic(Intrinsic),
    /// How memory is touched.
    Access(Access),
    /// The error allowed in a floating-point result.
    Ulps(f32),
    /// Which result a member is, which function of the module is called, or which of the function's assembly runs.
    Index(u32),
    /// The memory of an `alloca`, and the inlined call that it belongs to, which is 0 for the function's own.
    Slot(Layout, u32),
}

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The address is a multiple of this power of two.
    pub align: u32,
    /// The access must happen exactly as written.
    pub volatile: bool,
    /// For `cmpxchg`, one ordering that covers both success and failure.
    pub ordering: Ordering,
    /// The threads that the ordering is about.
    pub scope: Scope,
    /// Whether a fence orders only the accesses to workgroup memory.
    pub is_local: bool,
}

/// How an access is ordered with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// It is not atomic.
    Plain,
    /// It is atomic and orders nothing else: `unordered` or `monotonic`.
    Relaxed,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// Both of those.
    AcqRel,
    /// Both, and all such accesses have one order.
    SeqCst,
}

impl Access {
    /// An access that is neither atomic nor volatile.
    pub const fn plain(align: u32) -> Self {
        Self { align, volatile: false, ordering: Ordering::Plain, scope: Scope::System, is_local: false }
    }

    /// Whether it is neither atomic nor volatile.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::Plain
    }

    /// The access to the part that lies `offset` bytes further.
    pub fn at(self, offset: u64) -> Self {
        Self { align: 1 << (u64::from(self.align) | offset).trailing_zeros(), ..self }
    }
}

impl Ordering {
    /// Whether later accesses stay after this one.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether earlier accesses stay before this one.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// A set of threads that synchronise, from the smallest to the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// One thread.
    Thread,
    /// The threads that run in lockstep.
    Subgroup,
    /// The threads that share workgroup memory.
    Workgroup,
    /// Workgroups that are launched together.
    Cluster,
    /// All threads of the device.
    Device,
    /// The host and other devices too.
    System,
}
