//! Hints to the caches, and the policies that accesses carry.

use crate::operands::tools::*;

words! {
    /// Where a prefetch brings the data, and how long it should stay.
    pub enum Destination {
        L1 = "L1", L2 = "L2",
        L1Sector = "L1::32B" if(sm90.., ptx94),
        L2Last = "L2::evict_last" if(sm80.., ptx74),
        L2Normal = "L2::evict_normal" if(sm80.., ptx74),
        /// The cache of tensor maps.
        TensorMap = "tensormap" if(sm90.., ptx80),
    }
}

switches! {
    /// the address is known to be valid.
    pub struct ValidAddress = "valid_addr" if(sm90.., ptx94);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Priorities { pub primary: EvictL2, ..Guarded, pub secondary: Option<EvictL2> }

    group(encoding = PTX) {
        /// Brings the line with this address into a cache.
        #[instruction(first(space), require(
            .L1 | .L2 => !space | .global | .local,
            .L2::evict_last | .L2::evict_normal | .L1::32B => !space | .global,
            .tensormap => !space | .const | .param,
            valid <=> .L1::32B), semantics = (), select = nvvm::prefetch(a as _))]
        pub struct Prefetch {
            pub a: Address, pub to: Destination, ..Guarded, pub space: Option<Space>, pub valid: ValidAddress,
        }

        /// Brings it into the cache for addresses that a warp shares.
        #[instruction(suffix = "L1", semantics = (), select = "llvm.nvvm.prefetchu.L1"(a as _))]
        pub struct Prefetchu { pub a: Address, ..Guarded }

        group(predicate = all(sm80.., ptx74)) {
            for (Name, word, what) in [
                (Applypriority, "L2::evict_normal", "Gives `size` bytes in the second cache the normal priority again"),
                (Discard, "L2", "Drops `size` bytes from the second cache, without writing them back"),
            ] {
                /// {what}.
                #[instruction(suffix = $word, require(space => .global, size(128)), semantics = ())]
                pub struct $Name { pub a: Address, pub size: Imm, ..Guarded, pub space: Option<Space> }
            }

            group(suffix = "b64", require(secondary => secondary(.L2::evict_first | .L2::evict_unchanged))) {
                /// Makes a policy that gives a share of the accesses one priority, and the others another.
                #[instruction(name = "createpolicy.fractional", require(fraction => fraction(fraction)),
                    semantics = any_policy(fraction))]
                pub struct CreatepolicyFractional { #[def] pub policy: Reg<U64>, ..Priorities, pub fraction: Option<Src<F32>> }

                /// Makes one that gives `primary_size` bytes from `a` on one priority, and the rest another.
                #[instruction(name = "createpolicy.range", first(space), require(space => .global),
                    semantics = any_policy((a, primary_size, total_size)))]
                pub struct CreatepolicyRange {
                    #[def] pub policy: Reg<U64>, pub a: Address<pointee::Block>, pub primary_size: Src<U32>,
                    pub total_size: Src<U32>, ..Priorities, pub space: Option<Space>,
                }
            }

            /// Makes a policy of an access property from the CUDA runtime.
            #[instruction(name = "createpolicy.cvt", suffix = "L2.b64", semantics = any_policy(property))]
            pub struct CreatepolicyCvt { #[def] pub policy: Reg<U64>, pub property: Src<U64>, ..Guarded }
        }
    }
}
