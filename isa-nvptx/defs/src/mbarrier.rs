//! Barriers in shared memory, which count arrivals and bytes in phases.

use crate::operands::tools::*;

words! {
    /// How the bits of a barrier are laid out.
    pub enum BarrierLayout { V0 = "layout::v0" if(sm90.., ptx93), V1 = "layout::v1" if(sm90.., ptx93) }

    /// Which phase of a barrier that takes reports: each that completes, or only those without a report.
    pub enum Phase { Primary = "phase_type::primary", Conditional = "phase_type::conditional" }
}

switches! {
    /// the arrival is known not to complete the phase.
    pub struct NoComplete = "noComplete";
    /// the count of pending arrivals is not raised first.
    pub struct NoIncrement = "noinc";
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Ordered { pub order: Option<Order>, pub scope: Option<Scope>, pub space: Option<Space> }

    group(encoding = PTX, suffix = "b64", predicate = all(sm80.., ptx70)) {
        group(require(space => .shared | .shared::cta)) {
            /// Makes a barrier that waits for `count` arrivals in each phase.
            #[instruction(name = "mbarrier.init", require(count(1..=0xf_ffff)),
                semantics = Mbarrier::new(count).store(), select = nvvm::mbarrier_init(barrier as _, count))]
            pub struct MbarrierInit {
                pub barrier: Address, pub count: Src<U32>, ..Guarded, pub layout: Option<BarrierLayout>,
                pub space: Option<Space>,
            }

            /// Ends a barrier, so that its memory is free for other uses.
            #[instruction(name = "mbarrier.inval", semantics = Store(0_u64), select = nvvm::mbarrier_inval(barrier as _))]
            pub struct MbarrierInval { pub barrier: Address, ..Guarded, pub space: Option<Space> }

            /// Arrives at a barrier once the thread's earlier `cp.async` are done.
            #[instruction(name = "cp.async.mbarrier.arrive", select = nvvm::cp_async_mbarrier_arrive(barrier as _),
                semantics = |memory: u64| {
                    Mbarrier::from_bits(memory).arrive(no_increment.into(), false, false).store_beside(AwaitCopies)
                })]
            pub struct CpAsyncMbarrierArrive {
                pub barrier: Address<pointee::Block>, ..Guarded, pub no_increment: NoIncrement, pub space: Option<Space>,
            }
        }

        /// Whether a barrier has this layout.
        #[instruction(name = "mbarrier.check_layout", predicate = all(sm90.., ptx93), require(space => .shared | .shared::cta))]
        pub struct MbarrierCheckLayout {
            #[def] pub p: Reg<Pred>, pub barrier: Address, pub layout: BarrierLayout, ..Guarded, pub space: Option<Space>,
        }

        /// How many arrivals were pending in the `state` that one gave.
        #[instruction(name = "mbarrier.pending_count", require(layout => .layout::v0),
            semantics = Mbarrier::from_bits(state).pending(), select = nvvm::mbarrier_pending_count(state))]
        pub struct MbarrierPendingCount {
            #[def] pub count: Reg<U32>, pub state: Src<U64>, ..Guarded, pub layout: Option<BarrierLayout>,
        }

        group(require(order <=> scope, scope => .cta | .cluster, scope => on(ptx80))) {
            for (Name, word, what, change) in [
                (ExpectTx, "expect_tx", "more to wait for", i64::from(bytes)),
                (CompleteTx, "complete_tx", "as done", -i64::from(bytes)),
            ] {
                /// Counts `bytes` {what}.
                #[instruction(name = "mbarrier.{word}", predicate = all(sm90.., ptx80),
                    require(order => .relaxed, space => .shared::*),
                    semantics = |memory: u64| Mbarrier::from_bits(memory).expect($change).store())]
                pub struct Mbarrier $Name { pub barrier: Address, pub bytes: Src<U32>, ..Guarded, ..Ordered }

                /// Does the same in each of some `blocks` of the cluster.
                #[instruction(name = "mbarrier.{word}", prefix = "multicast::cluster::32b", predicate = all(sm107f, ptx94),
                    first(order, scope, space), require(order => .relaxed, space => .shared::cluster))]
                pub struct Mbarrier $Name Multicast {
                    pub barrier: Address, pub bytes: Src<U32>, pub blocks: Src<U32>, ..Guarded, ..Ordered,
                }
            }

            group(require(.relaxed => on(sm90.., ptx86))) {
                for (Name, word, stem, what, sinks, drops) in [
                    (Arrive, "arrive", "arrive", "arrives", ptx71, false),
                    (ArriveDrop, "arrive_drop", "arrive.drop", "arrives for the last time", all(), true),
                ] {
                    group(require(
                        order => .release | .relaxed, space => .shared::*,
                        .shared::cluster => state(sink), .shared::cluster => on(ptx80), state(sink) => on($sinks),
                    )) {
                        /// The thread {what}, once or `count` times, and gets the state of the barrier before that.
                        #[instruction(name = "mbarrier.{word}", require(
                            !count(zero), count & !no_complete => on(sm90.., ptx78),
                            no_complete => count & !.relaxed & !.cluster & !.shared::cluster),
                            select = "llvm.nvvm.mbarrier.{stem}"(barrier as _),
                            select = "llvm.nvvm.mbarrier.{stem}"(barrier as _, count),
                            semantics = |memory: u64| {
                                Mbarrier::from_bits(memory).arrive(count.unwrap_or(1), $drops, no_complete).store_beside(memory)
                            })]
                        pub struct Mbarrier $Name {
                            #[def] pub state: Dst<U64>, pub barrier: Address, ..Guarded, pub count: Option<Src<U32>>,
                            pub no_complete: NoComplete, ..Ordered,
                        }

                        /// The barrier expects more `bytes`, and then the thread {what}.
                        #[instruction(name = "mbarrier.{word}.expect_tx", predicate = all(sm90.., ptx80),
                            semantics = |memory: u64| {
                                Mbarrier::from_bits(memory).expect(bytes.into()).arrive(1, $drops, false).store_beside(memory)
                            })]
                        pub struct Mbarrier $Name ExpectTx {
                            #[def] pub state: Dst<U64>, pub barrier: Address, pub bytes: Src<U32>, ..Guarded, ..Ordered,
                        }

                        for (Kind, end, Amount) in [(Multicast, "", Option<Src<U32>>), (ExpectTxMulticast, ".expect_tx", Src<U32>)] {
                            /// `mbarrier.{word}{end}` in each of some `blocks` of the cluster.
                            #[instruction(name = "mbarrier.{word}{end}", prefix = "multicast::cluster::32b",
                                predicate = all(sm107f, ptx94), first(order, scope, space), require(space => .shared::cluster))]
                            pub struct Mbarrier $Name $Kind {
                                #[def] pub state: Dst<U64>, pub barrier: Address, pub amount: $Amount, pub blocks: Src<U32>,
                                ..Guarded, ..Ordered,
                            }
                        }
                    }
                }

                for (Name, word, what, since, patterns, fields) in [
                    (TestWait, "test_wait", "", all(), { select = nvvm::mbarrier_test_wait(barrier as _, state) }, {}),
                    (TryWait, "try_wait", ", after a wait of at most about `time` nanoseconds", all(sm90.., ptx78), {}, {
                        #[purpose(PASSIVE)] pub time: Option<Src<U32>>
                    }),
                ] {
                    group(predicate = $since, require(order => .acquire | .relaxed, space => .shared | .shared::cta)) {
                        /// Whether the phase of a `state` is complete{what}.
                        #[instruction(name = "mbarrier.{word}", $patterns,
                            semantics = |memory: u64| Mbarrier::test(memory, Mbarrier::from_bits(state).is_odd()))]
                        pub struct Mbarrier $Name {
                            #[def] pub done: Reg<Pred>, pub barrier: Address, pub state: Src<U64>, ..Guarded, $fields,
                            ..Ordered,
                        }

                        for (Kind, end, awaited, clauses) in [
                            (Report, "", { pub state: Src<U64> }, { phase => .phase_type::primary }),
                            (ParityReport, ".parity", { pub parity: Src<U32> }, { parity(0 | 1) }),
                        ] {
                            /// `mbarrier.{word}{end}` on a barrier that takes reports. It says whether one was `seen`, and which.
                            #[instruction(name = "mbarrier.{word}{end}", predicate = all(sm90.., ptx93),
                                require($clauses, seen | report => .phase_type::primary))]
                            pub struct Mbarrier $Name $Kind {
                                #[def] pub done: Reg<Pred>, #[def] pub report: Option<Reg<B8>>, pub barrier: Address, $awaited,
                                pub phase: Phase, ..Guarded, #[def] pub seen: Option<AlsoDst>, $fields, ..Ordered,
                            }
                        }

                        /// The same for the odd or the even phase.
                        #[instruction(name = "mbarrier.{word}.parity", predicate = ptx71, require(parity(0 | 1)),
                            semantics = |memory: u64| Mbarrier::test(memory, bit(parity, 0)))]
                        pub struct Mbarrier $Name Parity {
                            #[def] pub done: Reg<Pred>, pub barrier: Address, pub parity: Src<U32>, ..Guarded, $fields,
                            ..Ordered,
                        }
                    }
                }
            }
        }
    }
}
