//! Loads, stores and atomics of vector memory.
//!
//! Flat, global, scratch and buffer accesses share their operations and their opcodes. They differ in how they give the
//! address. The opcodes of gfx6 changed with gfx8, came back with gfx10, and changed again with gfx11.

use crate::prelude::*;

declare! {
    shape Policy<C> { pub cache: C, #[only(gfx1250_insts)] pub nv: Nv }
    shape Scaled<C> { #[only(gfx1250_insts)] pub scale_offset: ScaleOffset, ..Policy<C> }
    shape AtFlat<C, Base = FlatBase> {
        #[modifiers] #[only(gfx1250_insts)] pub saddr: Base, pub offset: Offset, ..Scaled<C>,
    }
    shape AtBase<C, Base = GlobalBase> { pub saddr: Base, #[modifiers] pub offset: Offset, ..Scaled<C> }
    shape Described {
        pub vaddr: BufferAddress, pub srsrc: Descriptor<[u32; 4]>, #[purpose(DESCRIPTOR)] pub soffset: ScalarOrInline<u32>,
    }
    shape Data<T> { #[purpose(DATA)] pub vdata: VectorData<T> }
    shape Addressing<C> {
        pub idxen: Idxen, pub offen: Offen, pub addr64: Addr64, pub offset: BufferOffset, ..Policy<C>,
    }
    shape InBuffer<C> { ..Described, ..Addressing<C>, #[modifiers] pub idxen: Idxen }

    shape FlatLoad<T> { #[def] pub vdst: VectorData<T>, pub vaddr: GlobalAddress, ..AtFlat<Cache> }
    shape FlatStore<T> { pub vaddr: GlobalAddress, ..Data<T>, ..AtFlat<StoreCache> }
    shape FlatAtomic<T, Data = T, C = AtomicCache> {
        #[def] pub vdst: Returned<T>, ..FlatStore<Data>, ..AtFlat<C, FlatBaseOrExec>,
    }

    shape GlobalLoad<T> { #[def] pub vdst: VectorData<T>, pub vaddr: GlobalAddress, ..AtBase<Cache> }
    shape GlobalStore<T, C = StoreCache> { pub vaddr: GlobalAddress, ..Data<T>, ..AtBase<C> }
    shape GlobalAtomic<T, Data = T, C = AtomicCache> { #[def] pub vdst: Returned<T>, ..GlobalStore<Data, C> }

    shape ScratchLoad<T> { ..GlobalLoad<T>, pub vaddr: ScratchAddress, pub saddr: ScratchBase }
    shape ScratchStore<T> { ..GlobalStore<T>, pub vaddr: ScratchAddress, pub saddr: ScratchBase }

    shape BufferLoad<T> { #[def] pub vdata: BufferData<T>, ..InBuffer<Cache>, pub tfe: Tfe }
    shape BufferStore<T, C = StoreCache> { ..Data<T>, ..InBuffer<C> }
    shape BufferAtomic<T, Data = T, C = AtomicCache> {
        #[def] pub vdata: Exchanged<T, VectorData<Data>>, #[tied(vdata)] #[purpose(DATA)] pub data: VectorData<Data>,
        ..InBuffer<C>,
    }

    // Loads that `lds` can send to LDS. Outside buffers, CDNA 3 has instructions of their own in its place.
    shape Divertible<T> { #[def] pub vdst: Loaded<T>, #[only(not(gfx940_insts))] pub lds: Lds }
    shape GlobalNarrow<T> { ..GlobalLoad<T>, pub saddr: GlobalBaseOrExec, ..Divertible<T> }
    shape ScratchNarrow<T> { ..ScratchLoad<T>, ..Divertible<T> }
    shape BufferNarrow<T> { #[def] pub vdata: BufferData<T>, ..InBuffer<Cache>, pub lds: Lds, pub tfe: Tfe }
    shape BufferWide<T> { ..BufferNarrow<T>, #[only(gfx950_insts)] pub lds: Lds }

    for (Space, space, ENCODING, Narrow, Load, Wide, Store, kept, load, store) in [
        (Flat, "flat", FLAT, FlatLoad, FlatLoad, FlatLoad, FlatStore,
            {#[tied(vdst)] #[purpose(REST)] pub old: VectorData<u32>},
            {select = load(vaddr as ptr<0>).when($sign) as $ir,
                select = load(vaddr as ptr<1>).when($sign).on(..gfx9) as $ir,
                select = load(vaddr as ptr<4>).when($sign).on(..gfx9) as $ir},
            {select = store(vaddr as ptr<0>, $stored), select = store(vaddr as ptr<1>, $stored).on(..gfx9)}),
        (Global, "global", GLOBAL, GlobalNarrow, GlobalLoad, GlobalLoad, GlobalStore,
            {#[tied(vdst)] #[purpose(REST)] pub old: VectorData<u32>},
            {select = load(vaddr as ptr<1>).when($sign) as $ir, select = load(vaddr as ptr<4>).when($sign) as $ir,
                rules(exec_base_for_lds)},
            {select = store(vaddr as ptr<1>, $stored)}),
        (Scratch, "scratch", SCRATCH, ScratchNarrow, ScratchLoad, ScratchLoad, ScratchStore,
            {#[tied(vdst)] #[purpose(REST)] pub old: VectorData<u32>},
            {select = load(vaddr as ptr<5>).when($sign).on(architected_flat_scratch) as $ir},
            {select = store(vaddr as ptr<5>, $stored).on(architected_flat_scratch)}),
        (Buffer, "buffer", MUBUF, BufferNarrow, BufferLoad, BufferWide, BufferStore,
            {#[tied(vdata)] #[purpose(REST)] pub old: BufferData<u32>},
            {select = load(vaddr as ptr<5>).when($sign).on(not(architected_flat_scratch)) as $ir,
                select = load(vaddr as ptr<1>).when($sign).on(gfx6) as $ir,
                select = load(vaddr as ptr<4>).when($sign).on(gfx6) as $ir,
                select = amdgcn::raw_buffer_load(srsrc, vaddr as i32, soffset, cache).when($sign).with(offen = 1) as $ir,
                select = amdgcn::raw_ptr_buffer_load(srsrc, vaddr as i32, soffset, cache).when($sign).with(offen = 1) as $ir},
            {select = store(vaddr as ptr<5>, $stored).on(not(architected_flat_scratch)),
                select = store(vaddr as ptr<1>, $stored).on(gfx6),
                select = amdgcn::raw_buffer_store($stored, srsrc, vaddr as i32, soffset, cache).with(offen = 1),
                select = amdgcn::raw_ptr_buffer_store($stored, srsrc, vaddr as i32, soffset, cache).with(offen = 1)}),
    ] {
        group(encoding = $ENCODING) {
            for (Type, what, Shape, T, Stored, old, first, opcode, ir, sign) in [
                (U8, "a byte and zero-extends it", $Narrow, u32, u8, "ubyte", 8, 16, i8, !sext),
                (I8, "a byte and sign-extends it", $Narrow, i32, i8, "sbyte", 9, 17, i8, sext),
                (U16, "16 bits and zero-extends them", $Narrow, u32, u16, "ushort", 10, 18, i16, !sext),
                (I16, "16 bits and sign-extends them", $Narrow, i32, i16, "sshort", 11, 19, i16, sext),
                (B32, "a word", $Narrow, u32, $T, "dword", 12, 20, i32, !sext),
                (B64, "two words", $Load, u64, $T, "dwordx2", 13, 21, i64, !sext),
                (B96, "three words", $Wide, [u32; 3], $T, "dwordx3", 15, 22, [i32; 3], !sext),
                (B128, "four words", $Wide, [u32; 4], $T, "dwordx4", 14, 23, [i32; 4], !sext),
            ] {
                /// Loads {what}.
                #[instruction(
                    opcode(gfx6 = $first, gcn3_encoding = $opcode, gfx11 = $opcode),
                    formerly("{space}_load_{old}" = ..gfx11), semantics = |memory: $Stored| widen::<$T>(memory), $load,
                )]
                pub struct $Space Load $Type { ..$Shape<$T> }
            }

            for (Type, what, Stored, T, old, first, opcode) in [
                (U8, "an unsigned byte", u8, u16, "ubyte", 32, 30), (I8, "a signed byte", i8, i16, "sbyte", 34, 31),
                (B16, "16 bits", u16, u16, "short", 36, 32),
            ] {
                for (Hi, half, Half, HALF, hi, step) in [
                    ({}, "lower", Lower, LOWER_HALF, "", 0), (Hi, "upper", Upper, UPPER_HALF, "_hi", 1),
                ] {
                    /// Loads {what} into the {half} half of a register.
                    #[instruction(
                        opcode(gfx9 = $first + $step, gfx11 = $opcode + 3 * $step),
                        formerly("{space}_load_{old}_d16{hi}" = ..gfx11), classes($HALF),
                        semantics = |memory: $Stored| $Half(widen::<$T>(memory)),
                    )]
                    pub struct $Space LoadD16 $Hi $Type { ..$Load<u32>, $kept }
                }
            }

            for (Type, what, T, Part, HALF, old, opcodes, stored) in [
                (B8, "a byte", u32, u8, LOWER_HALF, "byte", {gfx6 = 24}, vdata as i8),
                (B16, "16 bits", u32, u16, LOWER_HALF, "short", {gfx6 = 26, gfx11 = 25}, vdata as i16),
                (B32, "a word", u32, $T, {}, "dword", {gfx6 = 28, gfx11 = 26}, vdata),
                (B64, "two words", u64, $T, {}, "dwordx2", {gfx6 = 29, gfx11 = 27}, vdata),
                (B96, "three words", [u32; 3], $T, {}, "dwordx3", {gfx6 = 31, gcn3_encoding = 30, gfx11 = 28}, vdata),
                (B128, "four words", [u32; 4], $T, {}, "dwordx4", {gfx6 = 30, gcn3_encoding = 31, gfx11 = 29}, vdata),
                (D16HiB8, "a byte from the upper half", u32, Upper<u8>, UPPER_HALF, "byte_d16_hi",
                    {gfx9 = 25, gfx11 = 36}, trunc(lshr(vdata, 16)) as i8),
                (D16HiB16, "the upper half", u32, Upper<u16>, UPPER_HALF, "short_d16_hi",
                    {gfx9 = 27, gfx11 = 37}, trunc(lshr(vdata, 16)) as i16),
            ] {
                /// Stores {what}.
                #[instruction(opcode($opcodes), formerly("{space}_store_{old}" = ..gfx11), classes($HALF),
                    semantics = |vdata: $Part| Store(vdata), $store)]
                pub struct $Space Store $Type { ..$Store<$T> }
            }
        }
    }

    // An atomic can return the old value: in `vdst`, or for a buffer in the first registers of `vdata`.
    for (Space, space, ENCODING, Atomic, data, select, described, adds_floats, adds_bf16) in [
        (Flat, "flat", FLAT, FlatAtomic, vdata,
            {select = $op(vaddr as ptr<0>, vdata) as $Int, select = $op(vaddr as ptr<1>, vdata).on(..gfx9) as $Int}, {},
            gfx940_insts, atomic_flat_pk_add_16_insts),
        (Global, "global", GLOBAL, GlobalAtomic, vdata,
            {select = $op(vaddr as ptr<1>, vdata) as $Int}, {},
            mai_insts, atomic_global_pk_add_bf16_inst),
        (Buffer, "buffer", MUBUF, BufferAtomic, data,
            {select = $op(vaddr as ptr<1>, data).on(gfx6) as $Int},
            {select = "llvm.amdgcn.raw.buffer.atomic.{old}"(data, srsrc, vaddr as i32, soffset, cache).with(offen = 1),
                select = "llvm.amdgcn.raw.ptr.buffer.atomic.{old}"(data, srsrc, vaddr as i32, soffset, cache).with(offen = 1)},
            mai_insts, atomic_buffer_pk_add_bf16_inst),
    ] {
        group(encoding = $ENCODING) {
            // Before gfx11, the opcode for 64 bits is 32 above that for 32.
            for (Op, formula, old, first, gcn3, narrow, wide, T32, T64, op) in [
                (SwapB, $data, "swap", 48, 64, 51, 65, u32, u64, atomic_xchg),
                (AddU, add(memory, $data), "add", 50, 66, 53, 67, u32, u64, atomic_add),
                (SubU, sub(memory, $data), "sub", 51, 67, 54, 68, u32, u64, atomic_sub),
                (MinI, min(memory, $data), "smin", 53, 68, 56, 69, i32, i64, atomic_smin),
                (MinU, min(memory, $data), "umin", 54, 69, 57, 70, u32, u64, atomic_umin),
                (MaxI, max(memory, $data), "smax", 55, 70, 58, 71, i32, i64, atomic_smax),
                (MaxU, max(memory, $data), "umax", 56, 71, 59, 72, u32, u64, atomic_umax),
                (AndB, memory & $data, "and", 57, 72, 60, 73, u32, u64, atomic_and),
                (OrB, memory | $data, "or", 58, 73, 61, 74, u32, u64, atomic_or),
                (XorB, memory ^ $data, "xor", 59, 74, 62, 75, u32, u64, atomic_xor),
                (IncU, count_up(memory, $data), "inc", 60, 75, 63, 76, u32, u64, atomic_uinc_wrap),
                (DecU, count_down(memory, $data), "dec", 61, 76, 64, 77, u32, u64, atomic_udec_wrap),
            ] {
                for (bits, T, Int, x2, step, opcode) in [(32, $T32, i32, "", 0, $narrow), (64, $T64, i64, "_x2", 32, $wide)] {
                    /// Atomically sets memory to `{formula}`.
                    #[instruction(
                        opcode(gfx6 = $first + $step, gcn3_encoding = $gcn3 + $step, gfx11 = $opcode),
                        formerly("{space}_atomic_{old}{x2}" = ..gfx11),
                        semantics = |memory: $T| exchange(memory, $formula), $select, $described,
                    )]
                    pub struct $Space Atomic $Op $bits { ..$Atomic<$T> }
                }
            }

            for (Type, T, Both, Int, op, old, opcodes, keys) in [
                (B32, u32, [u32; 2], i32, cmp_xchg, "cmpswap", {gfx6 = 49, gcn3_encoding = 65, gfx11 = 52}, {$select}),
                (B64, u64, [u32; 4], i64, cmp_xchg, "cmpswap_x2", {gfx6 = 81, gcn3_encoding = 97, gfx11 = 66}, {$select}),
                (F32, f32, [u32; 2], {}, {}, "fcmpswap", {gfx6 = 62, gcn3_encoding = none, gfx11 = 80, gfx12 = none}, {}),
                (F64, f64, [u32; 4], {}, {}, "fcmpswap_x2", {gfx6 = 94, gcn3_encoding = none, gfx11 = none}, {}),
            ] {
                /// Atomically stores the first value of `vdata` if memory equals the second.
                #[instruction(opcode($opcodes), formerly("{space}_atomic_{old}" = ..gfx11),
                    semantics = |memory: $T, $data: [$T; 2]| exchange(memory, if memory == $data[1] { $data[0] } else { memory }),
                    $keys)]
                pub struct $Space AtomicCmpswap $Type { ..$Atomic<$T, $Both> }
            }

            for (Op, op, step) in [(Min, min, 0), (Max, max, 1)] {
                /// Atomically sets memory to `{op}(memory, {data})`.
                #[instruction(
                    predicate = atomic_fmin_fmax_global_f32, opcode(gfx6 = 63 + $step, gfx11 = 81 + $step),
                    formerly("{space}_atomic_f{op}" = ..gfx11), called("{space}_atomic_{op}_num_f32" = gfx12..),
                    aliases("{space}_atomic_{op}_f32" = gfx11..),
                    semantics = |memory: f32| exchange(memory, $op(memory, $data)),
                )]
                pub struct $Space Atomic $Op F32 { ..$Atomic<f32> }
                /// Atomically sets memory to `{op}(memory, {data})`.
                #[instruction(
                    predicate = atomic_fmin_fmax_global_f64,
                    opcode(gfx6 = 95 + $step, gfx90a_insts = 80 + $step, gfx12 = 91 + $step),
                    called("{space}_atomic_f{op}_x2" = any(..gfx8, gfx10), "{space}_atomic_{op}_num_f64" = gfx12..),
                    aliases("{space}_atomic_{op}_f64" = any(gfx90a_insts, gfx12..)),
                    semantics = |memory: f64| exchange(memory, $op(memory, $data)),
                )]
                pub struct $Space Atomic $Op F64 { ..$Atomic<f64> }
            }

            /// Atomically adds a float to memory.
            #[instruction(opcode($adds_floats = 77, gfx11 = 86),
                semantics = |memory: f32| exchange(memory, add(memory, $data)))]
            pub struct $Space AtomicAddF32 { ..$Atomic<f32, f32, FloatAddCache> }
            /// Atomically adds a double to memory.
            #[instruction(opcode(gfx90a_insts = 79, gfx1250_insts = 85),
                semantics = |memory: f64| exchange(memory, add(memory, $data)))]
            pub struct $Space AtomicAddF64 { ..$Atomic<f64> }
            /// Atomically adds a pair of f16 to memory.
            #[instruction(opcode($adds_floats = 78, gfx12 = 89),
                semantics = |memory: [f16; 2]| exchange(memory, add(memory, $data)))]
            pub struct $Space AtomicPkAddF16 { ..$Atomic<[f16; 2], [f16; 2], FloatAddCache> }
            /// Atomically adds a pair of bf16 to memory.
            #[instruction(predicate = $adds_bf16, opcode(gfx9 = 82, gfx12 = 90),
                semantics = |memory: [bf16; 2]| exchange(memory, add(memory, $data)))]
            pub struct $Space AtomicPkAddBf16 { ..$Atomic<[bf16; 2]> }
            /// Atomically subtracts from memory, unless the result would be below zero.
            #[instruction(opcode(gfx12 = 80), semantics = |memory| exchange(memory, sub_or(memory, $data, memory)))]
            pub struct $Space AtomicCondSubU32 { ..$Atomic<u32> }
        }
    }

    for (Space, space, ENCODING, Atomic, data, since) in [
        (Flat, "flat", FLAT, FlatAtomic, vdata, {opcode(gfx12 = 55)}),
        (Global, "global", GLOBAL, GlobalAtomic, vdata,
            {opcode(gfx10_3_insts = 52, gfx11 = 55), formerly("global_atomic_csub" = gfx10)}),
        (Buffer, "buffer", MUBUF, BufferAtomic, data,
            {opcode(gfx10_3_insts = 52, gfx11 = 55), formerly("buffer_atomic_csub" = gfx10)}),
    ] {
        /// Atomically subtracts from memory, stopping at zero.
        #[instruction(
            encoding = $ENCODING, $since,
            called("{space}_atomic_sub_clamp_u32" = gfx12..), aliases("{space}_atomic_csub_u32" = gfx11..),
            semantics = |memory| exchange(memory, sub_or(memory, $data, 0)),
        )]
        pub struct $Space AtomicCsubU32 { ..$Atomic<u32> }
    }

    group(encoding = "GLOBAL") {
        /// Atomically adds to the upper word in memory and counts the lower one up, if the lower one equals that of
        /// `vdata`. Waves use it to take turns.
        #[instruction(opcode(gfx12 = 115, gfx1250_insts = none))]
        pub struct GlobalAtomicOrderedAddB64 { ..GlobalAtomic<u64> }

        shape PerLane<C> { pub saddr: GlobalBaseOrExec, #[modifiers] pub offset: Offset, ..Policy<C> }
        /// Loads a word from the base plus four times the lane's number.
        #[instruction(opcode(gfx10_3_insts = 22, gfx11 = 40), formerly("global_load_dword_addtid" = gfx10),
            address = GLOBAL_BY_LANE, semantics = |memory| memory)]
        pub struct GlobalLoadAddtidB32 { #[def] pub vdst: Vgpr<u32>, ..PerLane<Cache> }
        /// Stores a word at the base plus four times the lane's number.
        #[instruction(opcode(gfx10_3_insts = 23, gfx11 = 41), formerly("global_store_dword_addtid" = gfx10),
            address = GLOBAL_BY_LANE, semantics = Store(vdata))]
        pub struct GlobalStoreAddtidB32 { #[purpose(DATA)] pub vdata: Vgpr<u32>, ..PerLane<StoreCache> }

        for (bits, Size, T, old, opcode) in [(16, B128, [u32; 4], "b128", 87), (8, B64, u64, "b64", 88)] {
            /// Loads a tile of {bits}-bit elements and transposes it, into the order that a matrix instruction reads.
            #[instruction(opcode(gfx12 = $opcode), formerly("global_load_tr_{old}" = not(gfx1250_insts)))]
            pub struct GlobalLoadTr $bits $Size { ..GlobalLoad<$T>, #[def] pub vdst: Transposed<$T> }
        }
        group(predicate = transpose_load_f4f6_insts) {
            /// Loads a tile of 4-bit elements and transposes it.
            #[instruction(opcode = 115)]
            pub struct GlobalLoadTr4B64 { ..GlobalLoad<u64> }
            /// Loads a tile of 6-bit elements and transposes it.
            #[instruction(opcode = 116)]
            pub struct GlobalLoadTr6B96 { ..GlobalLoad<[u32; 3]>, #[def] pub vdst: UnalignedTriple }
        }
    }

    for (Space, ENCODING, Load, Store) in [
        (Global, GLOBAL, GlobalLoad, GlobalStore), (Scratch, SCRATCH, ScratchLoad, ScratchStore),
    ] {
        group(encoding = $ENCODING, uses(M0)) {
            /// Loads those of 32 registers whose bits are set in M0.
            #[instruction(opcode(gfx12 = 83))]
            pub struct $Space LoadBlock { ..$Load<[u32; 32]> }
            /// Stores those of 32 registers whose bits are set in M0.
            #[instruction(opcode(gfx12 = 84))]
            pub struct $Space StoreBlock { ..$Store<[u32; 32]> }
        }
    }

    for (Size, what, T, step) in [
        (B32, "a word", u32, 0), (B64, "two words", u64, 1), (B128, "four words", [u32; 4], 2),
    ] {
        for (Space, ENCODING, Load) in [(Flat, FLAT, FlatLoad), (Global, GLOBAL, GlobalLoad)] {
            /// Loads {what}, and has the cache watch the line, so that a write to it can wake the wave.
            #[instruction(encoding = $ENCODING, opcode(gfx1250_insts = 112 + $step), semantics = |memory: $T| memory)]
            pub struct $Space LoadMonitor $Size { ..$Load<$T> }
        }
        /// Loads {what} once for all the workgroups of the cluster that M0 names.
        #[instruction(encoding = "GLOBAL", opcode(mcast_load_insts = 103 + $step), uses(M0),
            semantics = |memory: $T| memory)]
        pub struct ClusterLoad $Size { ..GlobalLoad<$T> }
    }

    for (Space, ENCODING, At, Base) in [
        (Flat, FLAT, AtFlat, FlatBaseOrExec), (Global, GLOBAL, AtBase, GlobalBaseOrExec),
    ] {
        /// Brings the line that holds a byte into the cache.
        #[instruction(encoding = $ENCODING, opcode(vmem_pref_insts = 93), semantics = ())]
        pub struct $Space PrefetchB8 { pub vaddr: GlobalAddress, ..$At<Cache, $Base> }
    }

    // Buffer accesses that convert between a format in memory and 32-bit or 16-bit channels.
    shape Typed<C> { ..Described, pub soffset: TypedOffset, #[modifiers] pub format: BufferFormat, ..Addressing<C> }

    group(predicate = formatted_buffer_insts) {
        for (Channels, channels, count, Load) in [
            (X, "x", 1, BufferNarrow), (Xy, "xy", 2, BufferLoad),
            (Xyz, "xyz", 3, BufferLoad), (Xyzw, "xyzw", 4, BufferLoad),
        ] {
            for (Verb, verb, Wide, Half, C, role, opcode) in [
                (Load, "load", $Load, BufferLoad, Cache, {#[def]}, $count - 1),
                (Store, "store", BufferStore, BufferStore, StoreCache, {#[purpose(DATA)]}, $count + 3),
            ] {
                /// {Verb}s the channels `{channels}` as 32-bit values, in the format of the buffer's descriptor.
                #[instruction(encoding = "MUBUF", opcode = $opcode)]
                pub struct Buffer $Verb Format $Channels { ..$Wide<[u32; $count]> }
                /// {Verb}s the channels `{channels}` as 16-bit values, in the format of the buffer's descriptor.
                #[instruction(
                    encoding = "MUBUF", opcode(gfx8 = 8 + $opcode, gfx10 = 128 + $opcode, gfx11 = 8 + $opcode),
                    formerly("buffer_{verb}_format_d16_{channels}" = ..gfx11),
                )]
                pub struct Buffer $Verb D16Format $Channels {
                    ..$Half<u32>, $role pub vdata: HalfChannels<[u32; $count]>,
                }

                /// {Verb}s the channels `{channels}` as 32-bit values, in the format that the instruction gives.
                #[instruction(encoding = "MTBUF", opcode = $opcode)]
                pub struct Tbuffer $Verb Format $Channels { $role pub vdata: VectorData<[u32; $count]>, ..Typed<$C> }
                /// {Verb}s the channels `{channels}` as 16-bit values, in the format that the instruction gives.
                #[instruction(
                    encoding = "MTBUF", opcode(gfx8 = 8 + $opcode),
                    formerly("tbuffer_{verb}_format_d16_{channels}" = ..gfx11),
                )]
                pub struct Tbuffer $Verb D16Format $Channels {
                    $role pub vdata: HalfChannels<[u32; $count]>, ..Typed<$C>,
                }
            }
        }

        /// Loads the channel `x` into the upper half of a register, in the format of the buffer's descriptor.
        #[instruction(encoding = "MUBUF", opcode(gfx9 = 38), formerly("buffer_load_format_d16_hi_x" = ..gfx11))]
        pub struct BufferLoadD16HiFormatX { ..BufferLoad<u32>, #[tied(vdata)] #[purpose(REST)] pub old: BufferData<u32> }
        /// Stores the upper half of a register as the channel `x`, in the format of the buffer's descriptor.
        #[instruction(encoding = "MUBUF", opcode(gfx9 = 39), formerly("buffer_store_format_d16_hi_x" = ..gfx11))]
        pub struct BufferStoreD16HiFormatX { ..BufferStore<u32> }
    }
}
