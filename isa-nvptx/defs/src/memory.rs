//! Loads, stores and atomic updates. The back end fills in the ordering, the scope, the space and the vector.

use crate::operands::tools::*;

switches! {
    /// the load goes through the cache for data that the kernel does not write.
    pub struct NonCoherent: PASSIVE = "nc";
    /// the load takes the way for memory that nothing writes.
    pub struct ReadOnly: PASSIVE = "proxy::readonly" if(sm90.., ptx94);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard, pub policy: Option<Policy> }
    shape Ordered { pub order: Option<Order>, pub scope: Option<Scope>, pub space: Option<Space> }
    shape Cached { pub cache: Option<Cache>, pub evict_l1: Option<EvictL1>, pub evict_l2: Option<EvictL2> }

    group(encoding = PTX, require(hint <=> policy, hint => !space | .global)) {
        group(require(
            .relaxed | .acquire | .release <=> scope,
            scope => (!space | .global | .shared::*) & !cache,
            .volatile => (!space | .global | .shared::* | .local) & !cache & !evict_l1 & !hint,
            .volatile & .local => on(ptx91),
            mmio => .sys & (!space | .global) & !vector & !evict_l1 & !hint,
            mmio & (.acquire | .release) => on(ptx93),
            evict_l1 => (!space | .global) & !cache,
            evict_l1 => on(sm70.., ptx74),
            evict_l2 => .L2::evict_normal | .L2::evict_first | .L2::evict_last,
        )) {
            for (wide) in [({ (!space | .global) & on(sm100.., ptx88) })] {
                for (Name, what, meaning, patterns, clauses, fields, middle, end) in [
                    (Ld, "Reads memory", { semantics = |memory: T| memory }, { select = load(a) }, {
                        order => .weak | .volatile | .relaxed | .acquire,
                        cache => .ca | .cg | .cs | .lu | .cv,
                        non_coherent => .global & !order & !.lu & !.cv,
                        fetch => (!space | .global) & !mmio,
                        a(unified) => (!order | .weak) & !non_coherent,
                        read_only => (!space | .global) & !order & !cache & !evict_l1 & !evict_l2 & !fetch & !hint,
                        a(unified) => on(sm90.., ptx80),
                    }, { #[def] pub d: Loaded<T>, pub a: Address<pointee::Readable> }, { pub non_coherent: NonCoherent },
                    { pub fetch: Option<Fetch>, pub read_only: ReadOnly }),
                    (St, "Writes memory", { semantics = Store(b) }, { select = store(a, b) }, {
                        order => .weak | .volatile | .relaxed | .release,
                        cache => .wb | .cg | .cs | .wt,
                        !.const, !.param::entry,
                    }, { pub a: Address<pointee::Writable>, pub b: Stored<T> }, {}, {}),
                ] {
                    /// {what}. A vector has at most 128 bits, or on later targets 256 in global memory.
                    #[instruction(require($clauses), $meaning,
                        form(types(b8, b16), $patterns, require(!evict_l2)),
                        form(types(u8, s8, u16, s16), require(!evict_l2)),
                        form(types(b32), $patterns, require(evict_l2 => .v8, .v8 => $wide)),
                        form(types(u32, s32, f32), require(evict_l2 => .v8, .v8 => $wide)),
                        form(types(b64), $patterns, require(!.v8, evict_l2 => .v4, .v4 => $wide)),
                        form(types(u64, s64, f64), require(!.v8, evict_l2 => .v4, .v4 => $wide)),
                        form(types(b128), predicate = all(sm70.., ptx83), require(!vector, !evict_l2, .sys => on(ptx84))))]
                    pub struct $Name<T: Scalar> {
                        $fields, ..Guarded, pub mmio: Mmio, ..Ordered, $middle, ..Cached, pub hint: CacheHint, $end,
                        pub vector: Option<Vector>,
                    }
                }
            }
        }

        group(require(
            space => .global | .shared::*,
            vector => (!space | .global) & on(sm90.., ptx81),
        ), first(order, scope, space)) {
            for (halves) in [({
                with(noftz, vector), require(noftz, op => .add | .min | .max, .min | .max => vector)
            })] {
                /// Updates memory by `op`, and gives what was there.
                #[instruction(require(order => .relaxed | .acquire | .release | .acq_rel, .cas => c),
                    // `ptxas` ignores a `c` that a logic operation on 32 bits has.
                    require(c => (.cas | .b32) & !hint),
                    semantics = |memory: T, windows| {
                        let reduced = memory.reduce(op, b, !noftz && windows.is_global(space, a));
                        exchange(memory, swapped(memory, b, c.filter(|_| op == Reduction::CompareAndSwap), reduced))
                    },
                    form(types(b16), predicate = all(sm70.., ptx63), require(op => .cas),
                        select = cmp_xchg(a, b, c).with(op = Reduction::CompareAndSwap)),
                    form(types(b32, b64), require(op => .and | .or | .xor | .exch | .cas),
                        select = atomic_and(a, b).with(op = Reduction::And),
                        select = atomic_or(a, b).with(op = Reduction::Or),
                        select = atomic_xor(a, b).with(op = Reduction::Xor),
                        select = atomic_xchg(a, b).with(op = Reduction::Exchange),
                        select = cmp_xchg(a, b, c).with(op = Reduction::CompareAndSwap)),
                    form(types(b128), predicate = all(sm90.., ptx83), require(op => .exch | .cas, .sys => on(ptx84))),
                    form(types(u32), require(op => .add | .min | .max | .inc | .dec),
                        select = atomic_add(a, b).with(op = Reduction::Add),
                        select = atomic_umin(a, b).with(op = Reduction::Min),
                        select = atomic_umax(a, b).with(op = Reduction::Max),
                        select = atomic_uinc_wrap(a, b).with(op = Reduction::Inc),
                        select = atomic_udec_wrap(a, b).with(op = Reduction::Dec)),
                    form(types(u64), require(op => .add | .min | .max),
                        select = atomic_add(a, b).with(op = Reduction::Add),
                        select = atomic_umin(a, b).with(op = Reduction::Min),
                        select = atomic_umax(a, b).with(op = Reduction::Max)),
                    form(types(s32, s64), require(op => .add | .min | .max, .s64 => !.add),
                        select = atomic_smin(a, b).with(op = Reduction::Min),
                        select = atomic_smax(a, b).with(op = Reduction::Max)),
                    form(types(f32), with(noftz = all(sm90.., ptx94), vector), require(op => .add, !.v8),
                        select = atomic_fadd(a, b).with(op = Reduction::Add)),
                    form(types(f64), predicate = all(sm60.., ptx50), require(op => .add),
                        select = atomic_fadd(a, b).with(op = Reduction::Add)),
                    form(types(f16), predicate = all(sm70.., ptx63), $halves,
                        select = atomic_fadd(a, b).with(op = Reduction::Add, noftz = true)),
                    form(types(f16x2), predicate = all(sm60.., ptx62), $halves, require(!.v8),
                        select = atomic_fadd(a, b).with(op = Reduction::Add, noftz = true)),
                    form(types(bf16), predicate = all(sm90.., ptx78), $halves,
                        select = atomic_fadd(a, b).with(op = Reduction::Add, noftz = true)),
                    form(types(bf16x2), predicate = all(sm90.., ptx78), $halves, require(!.v8),
                        select = atomic_fadd(a, b).with(op = Reduction::Add, noftz = true)))]
                pub struct Atom<T: Scalar> {
                    #[def] pub d: DstLanes<T>, pub a: Address, pub b: SrcLanes<T>, pub op: Reduction,
                    #[modifiers] pub c: Option<Src<T>>, ..Guarded, ..Ordered, noftz: Noftz, pub hint: CacheHint, vector: Option<Vector>,
                }

                /// Updates memory by `op`.
                #[instruction(require(order => .relaxed | .release),
                    semantics = |memory: T, windows| Store(memory.reduce(op, b, !noftz && windows.is_global(space, a))),
                    form(types(b32, b64), require(op => .and | .or | .xor)),
                    form(types(u32), require(op => .add | .min | .max | .inc | .dec)),
                    form(types(u64, s32), require(op => .add | .min | .max)),
                    form(types(s64), require(op => .min | .max)),
                    form(types(f32), with(noftz = all(sm90.., ptx94), vector), require(op => .add, !.v8)),
                    form(types(f64), predicate = all(sm60.., ptx50), require(op => .add)),
                    form(types(f16), predicate = all(sm70.., ptx63), $halves),
                    form(types(f16x2), predicate = all(sm60.., ptx62), $halves, require(!.v8)),
                    form(types(bf16), predicate = all(sm90.., ptx78), $halves),
                    form(types(bf16x2), predicate = all(sm90.., ptx78), $halves, require(!.v8)))]
                pub struct Red<T: Scalar> {
                    pub a: Address, pub b: SrcLanes<T>, pub op: Reduction, ..Guarded, ..Ordered,
                    noftz: Noftz, pub hint: CacheHint, vector: Option<Vector>,
                }
            }
        }
    }

    /// Reads global memory at an address that all threads of the warp share.
    #[instruction(encoding = PTX, require(space => .global), semantics = |memory: T| memory,
        form(types(b8, u8, s8, b16, u16, s16, b32, u32, s32, f32), require(vector => .v2 | .v4)),
        form(types(b64, u64, s64, f64), require(vector => .v2)),
        form(types(b128), predicate = all(sm70.., ptx83), require(!vector)))]
    pub struct Ldu<T: Scalar> {
        #[def] pub d: Loaded<T>, pub a: Address, #[modifiers] pub guard: Guard,
        pub space: Option<Space>, pub vector: Option<Vector>,
    }
}
