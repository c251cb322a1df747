//! The modifiers that several families of instructions share.

use opsmith_core::pattern::Guard;
use opsmith_core::{Kind, Operand};

use super::tools::*;

opsmith_core::operand_type! {
    /// `.ftz`: denormal inputs and results count as zero. Selection sets it if the function flushes those of `T`.
    pub struct Ftz[T: Scalar] = Kind {
        follows: Some(if matches!(T::TYPE, DataType::F32) { Guard::FlushesF32 } else { Guard::FlushesOthers }),
        ..super::switch(&["", "ftz"])
    };
}

written!(Ftz switch "ftz");

impl<T: Scalar> From<bool> for Ftz<T> {
    fn from(on: bool) -> Self {
        Self::from_operand(Operand::integer(on.into()))
    }
}

switches! {
    /// a float is held between 0 and 1, and an integer within its type.
    pub struct Sat = "sat";
    /// a result that is too large becomes the largest finite one.
    pub struct Satfinite = "satfinite";
    /// a negative result becomes zero.
    pub struct Relu = "relu";
    /// a NaN in an input makes the result one.
    pub struct Nan = "NaN";
    /// the signs of the inputs are dropped.
    pub struct Absolute = "abs";
    /// denormals are kept.
    pub struct Noftz = "noftz";
    /// all threads of the warp go the same way.
    pub struct Uni: PASSIVE = "uni";
    /// the threads of a mask take part, and wait for each other.
    pub struct Synced: PASSIVE = "sync";
    /// all threads of the warp run this very instruction.
    pub struct Aligned: PASSIVE = "aligned";
    /// the access goes to a device's registers, and so is never cached, merged or repeated.
    pub struct Mmio: PASSIVE = "mmio" if(sm70.., ptx82);
    /// the operand `policy` says how the data is cached.
    pub struct CacheHint: PASSIVE = "L2::cache_hint" if(sm80.., ptx74);
}

/// Where accesses can state an ordering.
pub type MemoryModel = condition!(all(sm70.., ptx60));
/// Where atomics can state a scope.
pub type Scopes = condition!(all(sm60.., ptx50));

words! {
    /// How a float is rounded.
    pub enum Round: PASSIVE {
        /// To the nearest, and a tie to the even one.
        Nearest = "rn",
        /// Towards zero.
        Zero = "rz",
        /// Downwards.
        Down = "rm",
        /// Upwards.
        Up = "rp",
    }

    /// What becomes of an amount that is too large.
    pub enum Overflow { Clamp = "clamp", Wrap = "wrap" }

    /// How two truths are combined.
    pub enum Logic { And = "and", Or = "or", Xor = "xor" }

    /// How an access is ordered with others.
    pub enum Order: PASSIVE {
        /// It is not atomic, which is the default of loads and stores.
        Weak = "weak" if(sm70.., ptx60),
        /// It happens exactly as written.
        Volatile = "volatile",
        /// It is atomic, which is the default of updates.
        Relaxed = "relaxed" if(sm70.., ptx60),
        /// Later accesses stay after it.
        Acquire = "acquire" if(sm70.., ptx60),
        /// Earlier accesses stay before it.
        Release = "release" if(sm70.., ptx60),
        /// Both of those.
        AcqRel = "acq_rel" if(sm70.., ptx60),
        /// Both, and all such fences have one order.
        Sequential = "sc" if(sm70.., ptx60),
    }

    /// The threads that an ordering is about.
    pub enum Scope: PASSIVE {
        /// The block.
        Block = "cta" if(sm60.., ptx50),
        /// The blocks of a cluster.
        Cluster = "cluster" if(sm90.., ptx78),
        /// The device.
        Device = "gpu" if(sm60.., ptx50),
        /// The host and other devices too.
        System = "sys" if(sm60.., ptx50),
    }

    /// The memory that an address points into. Without it, the address is generic and says that itself.
    pub enum Space: PASSIVE {
        /// The device's memory.
        Global = "global",
        /// The block's memory.
        Shared = "shared",
        /// The same.
        SharedBlock = "shared::cta" if(ptx78),
        /// The memory of any block in the cluster.
        SharedCluster = "shared::cluster" if(sm90.., ptx78),
        /// Memory that kernels only read.
        Const = "const",
        /// The thread's own memory.
        Local = "local",
        /// Parameters.
        Param = "param",
        /// Those of the kernel.
        KernelParam = "param::entry" if(ptx83),
        /// Those of a function.
        FunctionParam = "param::func" if(ptx83),
    }

    /// How many neighbours are moved at once.
    pub enum Vector: PASSIVE { V2 = "v2", V4 = "v4", V8 = "v8" }

    /// How a value in memory, or those of several threads, are combined with another.
    pub enum Reduction {
        And = "and", Or = "or", Xor = "xor", Add = "add", Min = "min", Max = "max",
        /// Counts up, from the operand back to zero.
        Inc = "inc",
        /// Counts down, from zero back to the operand.
        Dec = "dec",
        /// Replaces it.
        Exchange = "exch",
        /// Replaces it with the second operand if it equals the first.
        CompareAndSwap = "cas",
    }

    /// Which caches an access uses.
    pub enum Cache: PASSIVE {
        All = "ca", Global = "cg", Streaming = "cs", LastUse = "lu", Volatile = "cv", WriteBack = "wb",
        WriteThrough = "wt",
    }

    /// How soon the first cache may drop the data.
    pub enum EvictL1: PASSIVE {
        Normal = "L1::evict_normal", Unchanged = "L1::evict_unchanged", First = "L1::evict_first",
        Last = "L1::evict_last", NoAllocate = "L1::no_allocate",
    }

    /// How soon the second cache may.
    pub enum EvictL2: PASSIVE {
        Normal = "L2::evict_normal", Unchanged = "L2::evict_unchanged", First = "L2::evict_first",
        Last = "L2::evict_last",
    }

    /// How much is brought into the second cache beside the data.
    pub enum Fetch: PASSIVE {
        Bytes64 = "L2::64B" if(sm75.., ptx74),
        Bytes128 = "L2::128B" if(sm75.., ptx74),
        Bytes256 = "L2::256B" if(sm80.., ptx74),
    }
}
