//! An instruction and what it carries beside its operands.

use std::ops::{BitAnd, BitOr};

use cranelift_entity::EntityList;
use opsmith_core::Place;

use super::{Block, Global, Intrinsic, Op, Type, Value};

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
    pub(super) args: EntityList<Value>,
    pub(super) blocks: EntityList<Block>,
}

impl Inst {
    pub(crate) fn new(op: Op, ty: Type, detail: Detail, place: Place) -> Self {
        Self { op, ty, flags: Flags::NONE, detail, place, args: EntityList::new(), blocks: EntityList::new() }
    }

    /// How it touches memory, if it is a load, a store, an atomic or a fence.
    pub fn access(&self) -> Option<Access> {
        if let Detail::Access(access) = self.detail { Some(access) } else { None }
    }

    /// The intrinsic that it calls, if any.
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

/// What an instruction may assume: wrapping flags and fast-math flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u16);

macro_rules! flags {
    ($($(#[$doc:meta])* $flag:ident = $bit:literal $name:literal,)+) => {
        impl Flags {
            $($(#[$doc])* pub const $flag: Self = Self(1 << $bit);)+

            pub(super) const NAMES: &[(Self, &str)] = &[$((Self::$flag, $name),)+];

            /// The flags that a word of LLVM IR stands for.
            pub(crate) fn named(word: &str) -> Option<Self> {
                match word {
                    $($name => Some(Self::$flag),)+
                    "fast" => Some(Self::FAST),
                    // Nothing gains from these, and a promise may always be forgotten.
                    "nusw" | "samesign" => Some(Self::NONE),
                    _ => None,
                }
            }
        }
    };
}

flags! {
    /// Operands and result are not NaN.
    NNAN = 0 "nnan",
    /// Operands and result are not infinite.
    NINF = 1 "ninf",
    /// The sign of a zero does not matter.
    NSZ = 2 "nsz",
    /// A division may multiply by the reciprocal.
    ARCP = 3 "arcp",
    /// The operation may fuse with another.
    CONTRACT = 4 "contract",
    /// An approximation will do.
    AFN = 5 "afn",
    /// The operation may be regrouped.
    REASSOC = 6 "reassoc",
    /// No unsigned wrap.
    NUW = 7 "nuw",
    /// No signed wrap.
    NSW = 8 "nsw",
    /// No bits are shifted or divided away.
    EXACT = 9 "exact",
    /// The operands of `or` share no bit.
    DISJOINT = 10 "disjoint",
    /// The operand is not negative.
    NNEG = 11 "nneg",
    /// Both addresses lie in one object.
    INBOUNDS = 12 "inbounds",
}

impl Flags {
    /// No assumption.
    pub const NONE: Self = Self(0);
    /// All seven fast-math flags.
    pub const FAST: Self = Self(0x7f);

    /// Whether all of `flags` are set.
    pub fn contains(self, flags: Self) -> bool {
        self & flags == flags
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
