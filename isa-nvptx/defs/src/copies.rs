//! Copies and stores that go on while the thread does.

use crate::operands::tools::*;

words! {
    /// How the end of a copy becomes known.
    pub enum Completion {
        /// The operand `barrier` counts its bytes.
        Barrier = "mbarrier::complete_tx::bytes",
        /// It belongs to a group that the thread waits for.
        Group = "bulk_group",
    }

    /// A side of a small copy.
    pub enum Side: PASSIVE { Global = "global", Shared = "shared", SharedBlock = "shared::cta" }

    /// The data goes to each block of the cluster that has a bit in the operand `blocks`.
    pub enum Multicast {
        Cluster = "multicast::cluster",
        Narrow = "multicast::cluster::16b" if(ptx94),
        Wide = "multicast::cluster::32b" if(sm107f, ptx94),
    }

    /// The bits that mark data as not valid, which the copy then reports to its barrier.
    pub enum Report {
        Disabled = "mbarrier::report::disabled" if(sm107f, ptx94),
        Word = "mbarrier::report::validity::per_16bytes::80000000" if(sm107f, ptx94),
        Half = "mbarrier::report::validity::per_16bytes::8000" if(sm107f, ptx94),
        Byte = "mbarrier::report::validity::per_16bytes::80" if(sm107f, ptx94),
        Nibble = "mbarrier::report::validity::per_16bytes::8" if(sm107f, ptx94),
        EachElement = "mbarrier::report::validity::per_element::ff" if(sm107f, ptx94),
    }
}

switches! {
    /// only the bytes of each 16 that have a bit in the operand `bytes` are copied.
    pub struct ByteMask = "cp_mask" if(sm100.., ptx86);
    /// the copies need only have read their sources.
    pub struct SourcesRead = "read";
    /// each 16 bytes are one access.
    pub struct Atomic = "b128" if(ptx93);
    /// the second cache keeps the data for as long as it can.
    pub struct EvictLast = "L2::evict_last" if(sm107f, ptx94);
}

operands! {
    /// How many bytes are read, or a predicate that says to read none. Zeros make up the rest.
    pub struct SourceSize from U32 = Slot::source(DataType::U32).also_holding(Registers::only(DataType::Pred));
    /// A count of bytes, in 32 or 64 bits.
    pub struct BulkSize from U64 = Slot::source(DataType::U64).also_holding(Registers::of(DataType::U32));
    /// A bit for each of 16 bytes.
    pub struct Mask from B16 = MASK;
    /// A bit for each block of a cluster.
    pub struct Blocks from B16 = MASK.refined_by(|slot, words| {
        if words.has("multicast::cluster::32b") {
            *slot = Slot::source(DataType::U32);
        }
    });
}

const MASK: Slot = Slot::source(DataType::U16);

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Bulk<Dst = pointee::To> {
        pub dst: Address<Dst>, pub src: Address<pointee::From>, pub size: Src<U32>,
        pub to: Space, pub from: Space,
    }
    shape Strong { pub order: Option<Order>, pub scope: Option<Scope> }
    shape Hinted { pub policy: Option<Policy>, pub hint: CacheHint }
    shape Ordered { pub mmio: Mmio, pub order: Option<Order>, pub scope: Option<Scope>, pub space: Option<Space> }

    group(encoding = PTX) {
        group(predicate = all(sm80.., ptx70)) {
            /// Starts to copy a few bytes from global to shared memory.
            #[instruction(name = "cp.async", require(
                cache => .ca | .cg, to(.shared | .shared::cta), from(.global), size(4 | 8 | 16), .cg => size(16),
                src_size(predicate) => on(ptx75), hint <=> policy),
                address = COPIED,
                semantics = |memory: [u32; 4]| start_copy(dst, src, memory, size, bytes_read(size, src_size)),
                select = "llvm.nvvm.cp.async.4"(dst as ptr<3>, src as ptr<1>).with(size = 4),
                select = "llvm.nvvm.cp.async.4.s"(dst as ptr<3>, src as ptr<1>, src_size as i32).with(size = 4),
                select = "llvm.nvvm.cp.async.8"(dst as ptr<3>, src as ptr<1>).with(size = 8),
                select = "llvm.nvvm.cp.async.8.s"(dst as ptr<3>, src as ptr<1>, src_size as i32).with(size = 8),
                select = "llvm.nvvm.cp.async.16"(dst as ptr<3>, src as ptr<1>).with(size = 16),
                select = "llvm.nvvm.cp.async.16.s"(dst as ptr<3>, src as ptr<1>, src_size as i32).with(size = 16))]
            pub struct CpAsync {
                pub dst: Address<pointee::To>, pub src: Address<pointee::From>, pub size: Imm,
                pub cache: Cache, pub to: Side, pub from: Side, ..Guarded,
                pub src_size: Option<SourceSize>, ..Hinted, pub fetch: Option<Fetch>,
            }

            /// Makes a group of the copies that the thread has started since the last.
            #[instruction(name = "cp.async.commit_group", semantics = Commit,
                select = nvvm::cp_async_commit_group())]
            pub struct CpAsyncCommitGroup { ..Guarded }

            /// Waits until at most so many of the latest groups are `pending`.
            #[instruction(name = "cp.async.wait_group", semantics = AwaitGroups(pending),
                select = nvvm::cp_async_wait_group(pending as i32))]
            pub struct CpAsyncWaitGroup { pub pending: Imm, ..Guarded }

            /// Waits for all copies of the thread.
            #[instruction(name = "cp.async.wait_all", semantics = AwaitCopies, select = nvvm::cp_async_wait_all())]
            pub struct CpAsyncWaitAll { ..Guarded }
        }

        group(predicate = all(sm90.., ptx80)) {
            group(require(size(multiple_of_16), size(0..=0xf_fff0))) {
                group(first(order, scope), require(
                    order => .weak | .relaxed, order => on(ptx93), .relaxed <=> scope, .relaxed => atomic, .weak => !atomic,
                )) {
                    group(name = "cp.async.bulk", require(hint <=> policy)) {
                        /// Starts to copy a block to shared memory.
                        #[instruction(suffix = "mbarrier::complete_tx::bytes", last(multicast, hint, report, atomic), require(
                            to(.shared::cta | .shared::cluster), from(.global | .shared::cta), from(.shared::cta) => to(.shared::cluster),
                            to(.shared::cta) => on(ptx86), multicast <=> blocks, multicast => .shared::cluster,
                            multicast | hint | report | .gpu | .sys => .global,
                            .relaxed & .shared::cluster & .global => on(any(sm90a, sm100f, sm110f))))]
                        pub struct CpAsyncBulk {
                            pub dst: Address<pointee::To>, pub src: Address<pointee::From>, pub size: Src<U32>,
                            pub barrier: Address<pointee::Shared>, pub to: Space, pub from: Space, ..Guarded,
                            pub blocks: Option<Blocks>, pub multicast: Option<Multicast>, ..Hinted, ..Strong,
                            pub report: Option<Report>, pub atomic: Atomic,
                        }

                        /// Does the same, and lets so many bytes at the `start` and the `end` be out of bounds.
                        #[instruction(suffix = "mbarrier::complete_tx::bytes.ignore_oob", last(hint, report, atomic), predicate = ptx92,
                            require(to(.shared::cta), from(.global), start(0..=15), end(0..=15), report => .mbarrier::report::disabled))]
                        pub struct CpAsyncBulkRagged {
                            ..Bulk, pub start: Src<U32>, pub end: Src<U32>, pub barrier: Address<pointee::Shared>, ..Guarded,
                            ..Hinted, ..Strong, pub report: Option<Report>, pub atomic: Atomic,
                        }

                        /// Starts to copy a block from shared to global memory.
                        #[instruction(suffix = "bulk_group", last(hint, masked, atomic),
                            require(to(.global), from(.shared::cta), masked <=> bytes))]
                        pub struct CpAsyncBulkStore {
                            ..Bulk, ..Guarded, ..Hinted, pub bytes: Option<Mask>, pub masked: ByteMask, ..Strong, pub atomic: Atomic,
                        }
                    }

                    /// Starts to copy one to the memory of several devices.
                    #[instruction(name = "multimem.cp.async.bulk", suffix = "bulk_group", last(masked, atomic), predicate = ptx91,
                        require(to(.global), from(.shared::cta), masked <=> bytes))]
                    pub struct MultimemCpAsyncBulk {
                        ..Bulk, ..Guarded, pub bytes: Option<Mask>, pub masked: ByteMask, ..Strong, pub atomic: Atomic,
                    }
                }

                group(
                    form(types(b32, b64), require(op => .and | .or | .xor)),
                    form(types(u32), require(op => .add | .min | .max | .inc | .dec)),
                    form(types(s32, u64), require(op => .add | .min | .max)),
                    form(types(s64), require(op => .min | .max)),
                    form(types(f16, bf16), with(noftz), require(op => .add | .min | .max, .add <=> noftz)),
                    form(types(f32), with(noftz = ptx94), require(op => .add)),
                    form(types(f64), require(op => .add)),
                    first(order, scope),
                    require(from(.shared::cta), order => .relaxed, order <=> scope, order => on(ptx93), .gpu | .sys => .global),
                ) {
                    /// Starts to combine a block of shared memory into another block, element by element.
                    #[instruction(name = "cp.reduce.async.bulk", require(
                        to(.global | .shared::cluster), to(.global) <=> .bulk_group,
                        .mbarrier::complete_tx::bytes <=> barrier, hint <=> policy, hint => .global,
                        .shared::cluster => .b32 | .u32 | .s32 | .u64 & .add))]
                    pub struct CpReduceAsyncBulk<T: Scalar> {
                        ..Bulk<pointee::Of<T, pointee::To>>, pub completion: Completion, pub op: Reduction, ..Guarded,
                        ..Strong,
                        pub barrier: Option<Address<pointee::Shared>>, ..Hinted, noftz: Noftz,
                    }

                    /// Does the same in the memory of several devices.
                    #[instruction(name = "multimem.cp.reduce.async.bulk", predicate = ptx91,
                        require(to(.global), completion => .bulk_group))]
                    pub struct MultimemCpReduceAsyncBulk<T: Scalar> {
                        ..Bulk<pointee::Of<T, pointee::To>>, pub completion: Completion, pub op: Reduction, ..Guarded,
                        ..Strong, noftz: Noftz,
                    }
                }

                /// Starts to bring a block of global memory into the second cache.
                #[instruction(name = "cp.async.bulk.prefetch", prefix = "L2",
                    require(space => .global, hint <=> policy, keep => !hint))]
                pub struct CpAsyncBulkPrefetch {
                    pub src: Address, pub size: Src<U32>, pub space: Space, ..Guarded, ..Hinted, pub keep: EvictLast,
                }

                /// Starts to give such a block the normal priority there.
                #[instruction(name = "applypriority.async.bulk", suffix = "bulk_group.L2::evict_normal",
                    predicate = all(sm107f, ptx94), require(space => .global))]
                pub struct ApplypriorityBulk { pub a: Address, pub size: Src<U32>, ..Guarded, pub space: Option<Space> }
            }

            /// Makes a group of the bulk copies that the thread has started since the last.
            #[instruction(name = "cp.async.bulk.commit_group")]
            pub struct CpAsyncBulkCommitGroup { ..Guarded }

            /// Waits until at most so many of the latest such groups are `pending`.
            #[instruction(name = "cp.async.bulk.wait_group")]
            pub struct CpAsyncBulkWaitGroup { pub pending: Imm, ..Guarded, pub read: SourcesRead }

            /// Waits only until their accesses through the asynchronous proxy are done.
            #[instruction(name = "cp.async.bulk.wait_group", suffix = "sync_restrict::proxy::async", predicate = ptx95)]
            pub struct CpAsyncBulkWaitProxy { pub pending: Imm, ..Guarded }
        }

        // With `.release` these go to global memory. Otherwise they go to another block, whose barrier counts them.
        group(predicate = all(sm90.., ptx81), first(mmio, order, scope, space, completion), require(
            completion => .mbarrier::complete_tx::bytes,
            .release <=> !barrier, .release => on(sm100.., ptx87), mmio => .release & .sys,
            .release => (.gpu | .sys) & (!space | .global) & !completion,
            !.release => (!scope | .cluster) & (!space | .shared::cluster | .shared::cta),
            !.release & !.shared::cta => completion,
        )) {
            /// Starts a store.
            #[instruction(name = "st.async", require(order => .weak | .release, .weak | .shared::cta => !scope, vector => !.release),
                form(types(b8, u8, s8, b16, u16, s16), predicate = all(sm100.., ptx87), require(.release)),
                form(types(b32, u32, s32, f32), with(vector), require(!.v8)),
                form(types(b64, u64, s64, f64), with(vector), require(vector => .v2)),
                form(types(b128), predicate = ptx92, require(!.release)))]
            pub struct StAsync<T: Scalar> {
                pub a: Address<pointee::Block>, pub b: SrcLanes<T>, ..Guarded, pub barrier: Option<Address>,
                ..Ordered, pub completion: Option<Completion>, vector: Option<Vector>,
            }

            /// Starts an update.
            #[instruction(name = "red.async", require(.relaxed | .release, scope, !.shared::cta),
                form(types(b32), require(op => .and | .or | .xor)),
                form(types(u32), require(op => .add | .min | .max | .inc | .dec)),
                form(types(s32), require(op => .add | .min | .max)),
                form(types(u64), require(op => .add)),
                form(types(s64), predicate = all(sm100.., ptx87), require(op => .add, .release)))]
            pub struct RedAsync<T: Scalar> {
                pub a: Address<pointee::Block>, pub b: Src<T>, pub op: Reduction, ..Guarded,
                pub barrier: Option<Address<pointee::Block>>, ..Ordered, pub completion: Option<Completion>,
            }
        }

        /// Fills a block of shared memory with zeros.
        #[instruction(name = "st.bulk", predicate = all(sm100.., ptx86), require(
            order => .weak, space => .shared::cta, size(multiple_of_8), size(0..=0x100_0000), size(word) => on(ptx90),
            value(0)))]
        pub struct StBulk {
            pub a: Address<pointee::Block>, pub size: BulkSize, pub value: Imm, ..Guarded,
            pub order: Option<Order>, pub space: Option<Space>,
        }
    }
}
