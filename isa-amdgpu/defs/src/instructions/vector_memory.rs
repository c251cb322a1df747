//! Loads, stores and atomics of vector memory.
//!
//! Flat, global, scratch and buffer accesses share their operations and their opcodes. They differ in how they give the
//! address.

use crate::prelude::*;

declare! {
    shape Modifiers { #[modifiers] pub offset: Offset, pub cache: Cache }
    shape InBuffer {
        pub vaddr: BufferAddress, pub srsrc: Descriptor<[u32; 4]>, pub soffset: ScalarOrInline<u32>,
        #[modifiers] pub idxen: Idxen, pub offen: Offen, pub offset: Offset, pub cache: Cache,
    }

    shape FlatLoad<T> { #[def] pub vdst: Vgpr<T>, pub vaddr: Vgpr<u64>, ..Modifiers }
    shape FlatStore<T> { pub vaddr: Vgpr<u64>, pub vdata: Vgpr<T>, ..Modifiers }
    shape FlatAtomic<T, Data> { #[def] pub vdst: Returned<T>, ..FlatStore<Data> }

    shape GlobalLoad<T> { #[def] pub vdst: Vgpr<T>, pub vaddr: GlobalAddress, pub saddr: GlobalBase, ..Modifiers }
    shape GlobalStore<T> { pub vaddr: GlobalAddress, pub vdata: Vgpr<T>, pub saddr: GlobalBase, ..Modifiers }
    shape GlobalAtomic<T, Data> { #[def] pub vdst: Returned<T>, ..GlobalStore<Data> }

    shape ScratchLoad<T> { ..GlobalLoad<T>, pub vaddr: VgprOrOff, pub saddr: ScratchBase }
    shape ScratchStore<T> { ..GlobalStore<T>, pub vaddr: VgprOrOff, pub saddr: ScratchBase }

    shape BufferLoad<T> { #[def] pub vdata: BufferData<T>, ..InBuffer, pub tfe: Tfe }
    shape BufferStore<T> { pub vdata: Vgpr<T>, ..InBuffer }
    shape BufferAtomic<T, Data> { ..BufferStore<Data> }

    for (Space, space, ENCODING, Load, Store, kept, load, store) in [
        (Flat, "flat", FLAT, FlatLoad, FlatStore, {#[tied(vdst)] pub old: Vgpr<u32>}, {}, {}),
        (Global, "global", GLOBAL, GlobalLoad, GlobalStore, {#[tied(vdst)] pub old: Vgpr<u32>},
            {select = load(vaddr as ptr<1>) as $ir, select = load(vaddr as ptr<4>) as $ir},
            {select = store(vaddr as ptr<1>, $stored)}),
        (Scratch, "scratch", SCRATCH, ScratchLoad, ScratchStore, {#[tied(vdst)] pub old: Vgpr<u32>}, {}, {}),
        (Buffer, "buffer", MUBUF, BufferLoad, BufferStore, {#[tied(vdata)] pub old: BufferData<u32>}, {}, {}),
    ] {
        group(encoding = $ENCODING) {
            for (Type, what, T, old, opcode, ir) in [
                (U8, "a byte and zero-extends it", u32, "ubyte", 16, i8),
                (I8, "a byte and sign-extends it", i32, "sbyte", 17, i8),
                (U16, "16 bits and zero-extends them", u32, "ushort", 18, i16),
                (I16, "16 bits and sign-extends them", i32, "sshort", 19, i16),
                (B32, "a word", u32, "dword", 20, i32),
                (B64, "two words", u64, "dwordx2", 21, i64),
                (B96, "three words", [u32; 3], "dwordx3", 22, [i32; 3]),
                (B128, "four words", [u32; 4], "dwordx4", 23, [i32; 4]),
            ] {
                /// Loads {what}.
                #[instruction(opcode = $opcode, aliases("{space}_load_{old}"), $load)]
                pub struct $Space Load $Type { ..$Load<$T> }
            }

            for (Type, what, old, opcode) in [(U8, "an unsigned byte", "ubyte", 30), (I8, "a signed byte", "sbyte", 31), (B16, "16 bits", "short", 32)] {
                for (Hi, half, hi, step) in [({}, "lower", "", 0), (Hi, "upper", "_hi", 3)] {
                    /// Loads {what} into the {half} half of a register.
                    #[instruction(opcode = $opcode + $step, aliases("{space}_load_{old}_d16{hi}"))]
                    pub struct $Space LoadD16 $Hi $Type { ..$Load<u32>, $kept }
                }
            }

            for (Type, what, T, old, opcode, stored) in [
                (B8, "a byte", u32, "byte", 24, vdata as i8),
                (B16, "16 bits", u32, "short", 25, vdata as i16),
                (B32, "a word", u32, "dword", 26, vdata),
                (B64, "two words", u64, "dwordx2", 27, vdata),
                (B96, "three words", [u32; 3], "dwordx3", 28, vdata),
                (B128, "four words", [u32; 4], "dwordx4", 29, vdata),
                (D16HiB8, "a byte from the upper half", u32, "byte_d16_hi", 36, trunc(lshr(vdata, 16)) as i8),
                (D16HiB16, "the upper half", u32, "short_d16_hi", 37, trunc(lshr(vdata, 16)) as i16),
            ] {
                /// Stores {what}.
                #[instruction(opcode = $opcode, aliases("{space}_store_{old}"), $store)]
                pub struct $Space Store $Type { ..$Store<$T> }
            }
        }
    }

    // With `glc` an atomic returns the old value: in `vdst`, or for a buffer in the first registers of `vdata`.
    for (Space, space, ENCODING, Atomic, select) in [
        (Flat, "flat", FLAT, FlatAtomic, {}),
        (Global, "global", GLOBAL, GlobalAtomic, {select = $op(vaddr as ptr<1>, vdata).with(cache = Cache::GLC.0)}),
        (Buffer, "buffer", MUBUF, BufferAtomic, {}),
    ] {
        group(encoding = $ENCODING) {
            for (Op, formula, old, narrow, wide, T32, T64, op) in [
                (SwapB, "vdata", "swap", 51, 65, u32, u64, atomic_xchg),
                (AddU, "old + vdata", "add", 53, 67, u32, u64, atomic_add),
                (SubU, "old - vdata", "sub", 54, 68, u32, u64, atomic_sub),
                (MinI, "min(old, vdata)", "smin", 56, 69, i32, i64, atomic_smin),
                (MinU, "min(old, vdata)", "umin", 57, 70, u32, u64, atomic_umin),
                (MaxI, "max(old, vdata)", "smax", 58, 71, i32, i64, atomic_smax),
                (MaxU, "max(old, vdata)", "umax", 59, 72, u32, u64, atomic_umax),
                (AndB, "old & vdata", "and", 60, 73, u32, u64, atomic_and),
                (OrB, "old | vdata", "or", 61, 74, u32, u64, atomic_or),
                (XorB, "old ^ vdata", "xor", 62, 75, u32, u64, atomic_xor),
                (IncU, "if old >= vdata { 0 } else { old + 1 }", "inc", 63, 76, u32, u64, atomic_uinc_wrap),
                (DecU, "if old == 0 || old > vdata { vdata } else { old - 1 }", "dec", 64, 77, u32, u64, atomic_udec_wrap),
            ] {
                for (bits, T, x2, opcode) in [(32, $T32, "", $narrow), (64, $T64, "_x2", $wide)] {
                    /// Atomically sets memory to `{formula}`.
                    #[instruction(opcode = $opcode, aliases("{space}_atomic_{old}{x2}"), $select)]
                    pub struct $Space Atomic $Op $bits { ..$Atomic<$T, $T> }
                }
            }

            for (Type, T, Both, old, opcode) in [
                (B32, u32, [u32; 2], "cmpswap", 52), (B64, u64, [u32; 4], "cmpswap_x2", 66), (F32, f32, [u32; 2], "fcmpswap", 80),
            ] {
                /// Atomically stores the first value of `vdata` if memory equals the second.
                #[instruction(opcode = $opcode, aliases("{space}_atomic_{old}"))]
                pub struct $Space AtomicCmpswap $Type { ..$Atomic<$T, $Both> }
            }

            for (Op, op, opcode) in [(Min, "min", 81), (Max, "max", 82)] {
                /// Atomically sets memory to `{op}(old, vdata)`.
                #[instruction(predicate = atomic_fmin_fmax_global_f32, opcode = $opcode, aliases("{space}_atomic_f{op}"))]
                pub struct $Space Atomic $Op F32 { ..$Atomic<f32, f32> }
            }
            /// Atomically adds a float to memory.
            #[instruction(opcode = 86)]
            pub struct $Space AtomicAddF32 { ..$Atomic<f32, f32> }
        }
    }

    for (Space, space, ENCODING, Atomic) in [(Global, "global", GLOBAL, GlobalAtomic), (Buffer, "buffer", MUBUF, BufferAtomic)] {
        /// Atomically subtracts from memory, stopping at zero.
        #[instruction(encoding = $ENCODING, opcode = 55, aliases("{space}_atomic_csub"))]
        pub struct $Space AtomicCsubU32 { ..$Atomic<u32, u32> }
    }

    group(encoding = "GLOBAL") {
        /// Loads a word from the base plus four times the lane's number.
        #[instruction(opcode = 40, aliases("global_load_dword_addtid"))]
        pub struct GlobalLoadAddtidB32 { #[def] pub vdst: Vgpr<u32>, pub saddr: GlobalBaseOrExec, ..Modifiers }
        /// Stores a word at the base plus four times the lane's number.
        #[instruction(opcode = 41, aliases("global_store_dword_addtid"))]
        pub struct GlobalStoreAddtidB32 { pub vdata: Vgpr<u32>, pub saddr: GlobalBaseOrExec, ..Modifiers }
    }

    // Buffer accesses that convert between a format in memory and 32-bit or 16-bit channels.
    shape Typed {
        pub vaddr: BufferAddress, pub srsrc: Descriptor<[u32; 4]>, pub soffset: ScalarOrInline<u32>,
        #[modifiers] pub format: BufferFormat, pub idxen: Idxen, pub offen: Offen, pub offset: Offset, pub cache: Cache,
    }

    for (Channels, channels, count) in [(X, "x", 1), (Xy, "xy", 2), (Xyz, "xyz", 3), (Xyzw, "xyzw", 4)] {
        for (D16, bits, T, first, old, typed_old) in [
            ({}, 32, [u32; $count], 0, {}, {}),
            (D16, 16, [u32; usize::div_ceil($count, 2)], 8,
                aliases("buffer_{verb}_format_d16_{channels}"), aliases("tbuffer_{verb}_format_d16_{channels}")),
        ] {
            for (Verb, verb, Shape, role, step) in [(Load, "load", BufferLoad, {#[def]}, 0), (Store, "store", BufferStore, {}, 4)] {
                /// {Verb}s the channels `{channels}` as {bits}-bit values, in the format of the buffer's descriptor.
                #[instruction(encoding = "MUBUF", opcode = $first + $step + $count - 1, $old)]
                pub struct Buffer $Verb $D16 Format $Channels { ..$Shape<$T> }
                /// {Verb}s the channels `{channels}` as {bits}-bit values, in the format that the instruction gives.
                #[instruction(encoding = "MTBUF", opcode = $first + $step + $count - 1, $typed_old)]
                pub struct Tbuffer $Verb $D16 Format $Channels { $role pub vdata: Vgpr<$T>, ..Typed }
            }
        }
    }

    group(encoding = "MUBUF") {
        /// Loads the channel `x` into the upper half of a register, in the format of the buffer's descriptor.
        #[instruction(opcode = 38, aliases("buffer_load_format_d16_hi_x"))]
        pub struct BufferLoadD16HiFormatX { ..BufferLoad<u32>, #[tied(vdata)] pub old: BufferData<u32> }
        /// Stores the upper half of a register as the channel `x`, in the format of the buffer's descriptor.
        #[instruction(opcode = 39, aliases("buffer_store_format_d16_hi_x"))]
        pub struct BufferStoreD16HiFormatX { ..BufferStore<u32> }
        /// Empties the compute unit's own vector cache.
        #[instruction(opcode = 43)]
        pub struct BufferGl0Inv;
        /// Empties the first-level cache that several compute units share.
        #[instruction(opcode = 44)]
        pub struct BufferGl1Inv;
    }
}
