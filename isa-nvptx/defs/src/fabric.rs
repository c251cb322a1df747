//! Operations on the memory behind the fabric between devices. A barrier learns of their end, and of their faults.

use crate::operands::tools::*;

switches! {
    /// only the operations that fetch are meant.
    pub struct Fetching = "op_restrict::fetching";
    /// the endpoint stands for several devices.
    pub struct Multimem = "multimem";
    /// the endpoint adds the bytes to its `counter`.
    pub struct Counted = "counted::bytes";
}

operands! {
    /// The number of an endpoint, which opens the brackets.
    pub struct Endpoint at Address from U32 = Slot::register(DataType::U32);
    /// A register that follows another between brackets.
    pub struct Inner<T> at Inside from T = Slot::register(T::TYPE);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Handle { pub endpoint: Endpoint, pub offset: Inner<U64> }
    shape Pushed<T> {
        ..Handle, pub counter: Option<Inner<U64>>, pub src: Address<pointee::Of<T, pointee::Shared>>, pub size: Src<U32>,
        pub barrier: Address<pointee::Shared>, ..Guarded, pub multimem: Multimem, pub counted: Counted,
    }
    shape Pulled<T> {
        pub dst: Address<pointee::Of<T, pointee::Shared>>, ..Handle, pub size: Src<U32>, pub barrier: Address<pointee::Shared>,
    }
    shape Hinted { pub policy: Option<Policy>, pub hint: CacheHint }

    group(encoding = PTX, predicate = all(sm100.., ptx93)) {
        for (by_bytes, by_16, ordered) in [(
            "shared::cta.mbarrier::complete_tx::bytes.mbarrier::report::fabric",
            "shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric",
            { require(order => .relaxed, scope => .sys, order <=> scope) },
        )] {
            /// Starts to copy from an endpoint to shared memory.
            #[instruction(name = "fabric.try_get.async", prefix = $by_bytes, suffix = "relaxed.sys", form(types(b128)), require(hint <=> policy))]
            pub struct FabricGet<T: Scalar> { ..Pulled<T>, ..Guarded, ..Hinted }

            /// Starts to combine what several devices have into shared memory.
            #[instruction(name = "fabric.try_pullred.async", prefix = "multimem.{by_bytes}", suffix = "relaxed.sys.sync",
                require(mask(-1 | 0xffff_ffff), accumulator => .add),
                form(types(b32, b64), require(op => .and | .or | .xor)),
                form(types(u32, u64), require(op => .add | .min | .max)),
                form(types(s32, s64), require(op => .min | .max)),
                form(types(f32), require(op => .add)),
                form(types(f16, bf16), with(accumulator = any(sm100f, sm110f, sm120f)),
                    require(op => .add | .min | .max, !.acc::f16)),
                form(types(e4m3, e5m2), predicate = any(sm100f, sm110f, sm120f), with(accumulator),
                    require(op => .add | .min | .max, .add => accumulator)))]
            pub struct FabricPullReduce<T: Scalar> {
                ..Pulled<T>, pub mask: Imm, pub op: Reduction, ..Guarded, accumulator: Option<Accumulator>,
            }

            group(prefix = $by_16, require(hint <=> policy)) {
                /// Starts to copy from shared memory to an endpoint.
                #[instruction(name = "fabric.try_put.async", suffix = "relaxed.sys", form(types(b128)),
                    require(counted <=> counter, masked <=> bytes, masked => !counted))]
                pub struct FabricPut<T: Scalar> { ..Pushed<T>, pub bytes: Option<Mask>, pub masked: ByteMask, ..Hinted }

                /// Starts to combine shared memory into an endpoint, element by element.
                #[instruction(name = "fabric.try_red.async", require(counted <=> counter), $ordered,
                    form(types(b32, b64), require(op => .and | .or | .xor)),
                    form(types(u32, u64, f16, bf16), require(op => .add | .min | .max)),
                    form(types(s32, s64), require(op => .min | .max)),
                    form(types(f32, f64), require(op => .add)))]
                pub struct FabricReduce<T: Scalar> {
                    pub op: Reduction, ..Pushed<T>, pub order: Option<Order>, pub scope: Option<Scope>, ..Hinted,
                }

                /// Starts to update one value of an endpoint with the operands at `src`. What was there goes to `dst`.
                #[instruction(name = "fabric.try_atom.async", suffix = "relaxed.sys", predicate = ptx94,
                    form(types(b32, b64), require(op => .and | .or | .xor | .exch | .cas)),
                    form(types(b128), require(op => .exch | .cas)),
                    form(types(u32, u64, f16x2, bf16x2), require(op => .add | .min | .max)),
                    form(types(s32, s64), require(op => .min | .max)),
                    form(types(f32, f64), require(op => .add)))]
                pub struct FabricAtom<T: Scalar> {
                    ..Handle, pub dst: Address<pointee::Of<T, pointee::Shared>>, pub src: Address<pointee::Shared>,
                    pub barrier: Address<pointee::Shared>, pub op: Reduction, ..Guarded, ..Hinted,
                }
            }
        }

        /// Sends the thread's operations on their way.
        #[instruction(name = "fabric.submit")]
        pub struct FabricSubmit { ..Guarded, pub fetching: Fetching }

        /// Does the same, and makes a group of them.
        #[instruction(name = "fabric.submit.commit_group", predicate = ptx95)]
        pub struct FabricCommitGroup { ..Guarded }

        /// Waits until the operations have read their shared memory.
        #[instruction(name = "fabric.wait", suffix = "sync_restrict::reads")]
        pub struct FabricWait { ..Guarded, pub ignored: Option<Imm> }

        /// Waits until at most so many of the latest groups are `pending` in that.
        #[instruction(name = "fabric.wait", suffix = "sync_restrict::read", predicate = ptx95)]
        pub struct FabricWaitGroup { pub pending: Imm, ..Guarded }

        /// Makes a policy for a range of an endpoint, as `createpolicy.range` does for global memory.
        #[instruction(name = "createpolicy.range.fabric", suffix = "b64", predicate = ptx94,
            require(space => .global, secondary => secondary(.L2::evict_first | .L2::evict_unchanged)))]
        pub struct CreatepolicyFabric {
            #[def] pub policy: Reg<U64>, ..Handle, pub primary_size: Src<U32>, pub total_size: Src<U32>, pub primary: EvictL2,
            ..Guarded, pub secondary: Option<EvictL2>, pub space: Option<Space>,
        }

        for (Name, ways) in [(FromFabric, "generic::fabric"), (ToFabric, "fabric::generic"), (WithinFabric, "fabric::fabric")] {
            /// Orders accesses to one memory by two ways, which are `.{ways}`.
            #[instruction(name = "fence.proxy", prefix = "{ways}.alias",
                require(order => .acquire | .release | .acq_rel, !.acq_rel => .sys))]
            pub struct Fence $Name { pub order: Order, pub scope: Scope, ..Guarded }
        }
    }
}
