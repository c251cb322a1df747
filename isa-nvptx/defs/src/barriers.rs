//! Barriers and fences.

use crate::operands::tools::*;

words! {
    /// The threads that a `membar` is about.
    pub enum Level {
        /// The block.
        Block = "cta",
        /// The device.
        Device = "gl",
        /// The host and other devices too.
        System = "sys",
    }

    /// How the predicates of the threads at a barrier are combined.
    pub enum Tally {
        /// It counts those that are true.
        Count = "popc",
        All = "and", Any = "or",
    }

    /// The accesses to which a fence is limited.
    pub enum Restriction {
        MbarrierInit = "mbarrier_init" if(sm90.., ptx80),
        SharedBlock = "sync_restrict::shared::cta" if(sm90.., ptx86),
        SharedCluster = "sync_restrict::shared::cluster" if(sm90.., ptx86),
    }

    /// The other way to memory that a fence orders ordinary accesses with.
    pub enum Proxy {
        Alias = "alias",
        Async = "async" if(sm90.., ptx80),
        TensorMap = "tensormap::generic" if(sm90.., ptx83),
        AsyncOneWay = "async::generic" if(sm90.., ptx86),
    }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        for (Name, name, since, fields, patterns, arrivals, tallies) in [
            (Bar, "bar", all(), {}, {
                select = nvvm::barrier_cta_sync_aligned_all(a), select = nvvm::bar_sync(a), select = nvvm::barrier_n(a),
                select = nvvm::barrier0().with(a = 0),
                select = nvvm::barrier_cta_sync_aligned_count(a, threads), select = nvvm::barrier(a, threads),
            }, { select = nvvm::barrier_cta_arrive_aligned_count(a, threads) }, {
                select = nvvm::barrier_cta_red_aligned_all(a, c), select = nvvm::barrier_cta_red_aligned_count(a, threads, c),
            }),
            (BarCta, "bar.cta", ptx78, {}, {}, {}, {}),
            (Barrier, "barrier", ptx60, { pub aligned: Aligned }, {
                select = nvvm::barrier_cta_sync_all(a), select = nvvm::barrier_cta_sync_count(a, threads),
                select = nvvm::barrier_sync(a), select = nvvm::barrier_sync_cnt(a, threads),
            }, { select = nvvm::barrier_cta_arrive_count(a, threads) }, {
                select = nvvm::barrier_cta_red_all(a, c), select = nvvm::barrier_cta_red_count(a, threads, c),
            }),
            (BarrierCta, "barrier.cta", ptx78, { pub aligned: Aligned }, {}, {}, {}),
        ] {
            group(predicate = $since, require(a(0..=15), threads => threads(multiple_of_32))) {
                /// Waits until the block, or so many `threads`, have reached the barrier `a`, and orders their accesses.
                #[instruction(name = $name, prefix = "sync", semantics = synchronise(a, threads), $patterns)]
                pub struct $Name Sync { pub a: Src<U32>, ..Guarded, pub threads: Option<Src<U32>>, $fields }

                /// Counts the warp as having reached the barrier, and goes on.
                #[instruction(name = "{name}.arrive", semantics = (Arrive(a), Expect(threads)), $arrivals)]
                pub struct $Name Arrive { pub a: Src<U32>, pub threads: Src<U32>, ..Guarded, $fields }

                /// Waits at a barrier, and combines `c` over the threads.
                #[instruction(name = "{name}.red",
                    form(types(u32), require(op => .popc)), form(types(pred), require(op => .and | .or)),
                    semantics = |tallied| tally(op, a, threads, c, tallied), $tallies)]
                pub struct $Name Red<T: Scalar> {
                    #[def] pub d: Reg<T>, pub a: Src<U32>, pub threads: Option<Src<U32>>, pub c: Src<Pred>, pub op: Tally,
                    ..Guarded, $fields
                }
            }
        }

        /// Waits for the lanes of the mask.
        #[instruction(name = "bar.warp", prefix = "sync", predicate = ptx60, semantics = |mask: Members| meet(mask),
            select = nvvm::bar_warp_sync(mask))]
        pub struct BarWarpSync { pub mask: Src<U32>, ..Guarded }

        for (Name, word, what, orders) in [
            (Arrive, "arrive", "Counts the warp as having reached", { .release | .relaxed }),
            (Wait, "wait", "Waits until all threads have reached", { .acquire }),
        ] {
            /// {what} the barrier of the cluster.
            #[instruction(name = "barrier.cluster.{word}", predicate = all(sm90.., ptx78),
                require(order => $orders, order => on(ptx80)), select = "llvm.nvvm.barrier.cluster.{word}"())]
            pub struct BarrierCluster $Name { ..Guarded, pub order: Option<Order>, pub aligned: Aligned }
        }

        /// Keeps the accesses before it and those after it apart. Without an ordering it is `.acq_rel`.
        #[instruction(predicate = all(sm70.., ptx60), first(order, restriction), require(
            order => .sc | .acq_rel | .acquire | .release,
            .acquire | .release => restriction | on(sm90.., ptx86),
            restriction => .cluster,
            .mbarrier_init | .sync_restrict::shared::cta => .release,
            .sync_restrict::shared::cluster => .acquire), semantics = (), select = nvvm::fence())]
        pub struct Fence { pub scope: Scope, ..Guarded, pub order: Option<Order>, pub restriction: Option<Restriction> }

        /// Orders ordinary accesses with those through a proxy. For a tensor map, `.acquire` names the map and its size.
        #[instruction(name = "fence.proxy", predicate = all(sm70.., ptx75), require(
            space => .async & (.global | .shared::cta | .shared::cluster),
            .tensormap::generic | .async::generic <=> order, order <=> scope, order => .acquire | .release,
            .tensormap::generic & .acquire <=> map, map <=> size, size(128),
            .async::generic <=> restriction, restriction => .cluster & !.mbarrier_init,
            .sync_restrict::shared::cta => .release, .sync_restrict::shared::cluster => .acquire), semantics = (),
            select = nvvm::fence_proxy())]
        pub struct FenceProxy {
            pub proxy: Proxy, ..Guarded, pub map: Option<Address<pointee::TensorMap>>, pub size: Option<Imm>,
            pub space: Option<Space>, pub order: Option<Order>, pub restriction: Option<Restriction>,
            pub scope: Option<Scope>,
        }

        group(predicate = all(sm90.., ptx94)) {
            /// Orders accesses through two addresses of one memory, in one direction.
            #[instruction(name = "fence.proxy", prefix = "alias", suffix = "sys", require(order => .acquire | .release))]
            pub struct FenceProxyAlias { pub order: Order, ..Guarded }

            /// Keeps earlier reads of the cluster's shared memory before later asynchronous accesses.
            #[instruction(name = "fence.proxy", prefix = "async::generic.release.sync_restrict::shared::cluster::read",
                require(scope => .cta | .cluster))]
            pub struct FenceProxyReads { pub scope: Scope, ..Guarded }

            /// Keeps earlier reads before later accesses through another address of the memory.
            #[instruction(name = "fence", prefix = "alias.sync_restrict::read.release.sys", predicate = ptx95)]
            pub struct FenceAliasReads { ..Guarded }
        }

        /// The strongest fence, which targets without a memory model have too.
        #[instruction(semantics = (), select = nvvm::membar())]
        pub struct Membar { pub level: Level, ..Guarded }

        /// The older name of `fence.proxy`.
        #[instruction(name = "membar.proxy", predicate = all(sm60.., ptx75),
            require(proxy => .alias | .async, space => .async & (.global | .shared::cta | .shared::cluster)),
            semantics = ())]
        pub struct MembarProxy { pub proxy: Proxy, ..Guarded, pub space: Option<Space> }
    }
}
