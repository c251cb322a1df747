//! Accesses through the scalar cache, whose address is the same for the whole wave.

use crate::prelude::*;

declare! {
    shape Address { pub sbase: Sgpr<u64>, #[modifiers] pub soffset: ScalarOffset, pub offset: ScalarImmediate }
    shape BufferAddress { ..Address, pub sbase: Descriptor<[u32; 4]>, pub offset: ScalarBufferImmediate }
    shape Policy { pub cache: ScalarCache, #[only(gfx1250_insts)] pub nv: Nv }
    shape Load<T> {
        #[def] pub sdst: LoadedSgpr<T>, ..Address, #[only(gfx1250_insts)] pub scale_offset: ScaleOffset, ..Policy,
    }
    shape BufferLoad<T> { #[def] pub sdst: LoadedSgpr<T>, ..BufferAddress, ..Policy }
    shape Store<T> { #[purpose(DATA)] pub sdata: LoadedSgpr<T> }
    shape Atomic<Old, T> {
        #[def] pub sdst: Exchanged<Old, LoadedSgpr<T>>, #[tied(sdst)] #[purpose(DATA)] pub data: LoadedSgpr<T>,
    }
    shape Span { pub offset: PrefetchOffset, pub soffset: Sgpr<u32>, pub length: Lines }

    group(encoding = "SMEM") {
        for (B, T, size, old) in [
            (B32, u32, 0, "dword"), (B64, u64, 1, "dwordx2"), (B128, [u32; 4], 2, "dwordx4"),
            (B256, [u32; 8], 3, "dwordx8"), (B512, [u32; 16], 4, "dwordx16"),
        ] {
            /// Loads from an address.
            #[instruction(opcode = $size, formerly("s_load_{old}" = ..gfx11), select = load(sbase as ptr<4>),
                select = load(sbase as ptr<1>),
                semantics = |memory: $T| memory)]
            pub struct SLoad $B { ..Load<$T> }
            /// Loads from a buffer.
            #[instruction(opcode(gfx6 = 8 + $size, gfx12 = 16 + $size), formerly("s_buffer_load_{old}" = ..gfx11),
                address = SCALAR_BUFFER, semantics = |memory: $T| memory)]
            pub struct SBufferLoad $B { ..BufferLoad<$T> }
        }

        for (B, T, Stored, what, opcode, keys) in [
            (B96, [u32; 3], $T, "three words", 5, {select = load(sbase as ptr<4>), select = load(sbase as ptr<1>)}),
            (I8, i32, i8, "a signed byte", 8, {}), (U8, u32, u8, "an unsigned byte", 9, {}),
            (I16, i32, i16, "16 signed bits", 10, {}), (U16, u32, u16, "16 unsigned bits", 11, {}),
        ] {
            /// Loads {what} from an address.
            #[instruction(opcode(gfx12 = $opcode), semantics = |memory: $Stored| widen::<$T>(memory), $keys)]
            pub struct SLoad $B { ..Load<$T> }
            /// Loads {what} from a buffer.
            #[instruction(opcode(gfx12 = 16 + $opcode),
                address = SCALAR_BUFFER, semantics = |memory: $Stored| widen::<$T>(memory))]
            pub struct SBufferLoad $B { ..BufferLoad<$T> }
        }

        group(predicate = scalar_stores) {
            for (Words, T, size) in [(Dword, u32, 0), (Dwordx2, u64, 1), (Dwordx4, [u32; 4], 2)] {
                /// Stores to an address.
                #[instruction(opcode = 16 + $size, semantics = Store(sdata))]
                pub struct SStore $Words { ..Store<$T>, ..Address, pub cache: ScalarCache }
                /// Stores to a buffer.
                #[instruction(opcode = 24 + $size, address = SCALAR_BUFFER, semantics = Store(sdata))]
                pub struct SBufferStore $Words { ..Store<$T>, ..BufferAddress, pub cache: ScalarCache }
                /// Loads from the wave's scratch memory.
                #[instruction(opcode(gfx9 = 5 + $size), uses(FLAT_SCR))]
                pub struct SScratchLoad $Words { #[def] pub sdst: LoadedSgpr<$T>, ..Address, pub cache: ScalarCache }
                /// Stores to the wave's scratch memory.
                #[instruction(opcode(gfx9 = 21 + $size), uses(FLAT_SCR))]
                pub struct SScratchStore $Words { ..Store<$T>, ..Address, pub cache: ScalarCache }
            }

            /// Writes the changed lines of the scalar data cache back.
            #[instruction(opcode = 33, semantics = ())]
            pub struct SDcacheWb;
            /// Writes back those that are marked volatile.
            #[instruction(opcode = 35, predicate = ..gfx10, semantics = ())]
            pub struct SDcacheWbVol;
        }

        group(predicate = scalar_atomics) {
            for (X2, U, I, Both, first) in [({}, u32, i32, u64, 0), (X2, u64, i64, [u32; 4], 32)] {
                for (Op, place, Old, T, Data, formula) in [
                    (Swap, 0, $U, $U, $U, data),
                    (Cmpswap, 1, $U, $Both, [$U; 2], if memory == data[1] { data[0] } else { memory }),
                    (Add, 2, $U, $U, $U, add(memory, data)), (Sub, 3, $U, $U, $U, sub(memory, data)),
                    (Smin, 4, $I, $I, $I, min(memory, data)), (Umin, 5, $U, $U, $U, min(memory, data)),
                    (Smax, 6, $I, $I, $I, max(memory, data)), (Umax, 7, $U, $U, $U, max(memory, data)),
                    (And, 8, $U, $U, $U, memory & data), (Or, 9, $U, $U, $U, memory | data),
                    (Xor, 10, $U, $U, $U, memory ^ data),
                    (Inc, 11, $U, $U, $U, count_up(memory, data)), (Dec, 12, $U, $U, $U, count_down(memory, data)),
                ] {
                    group(semantics = |memory: $Old, data: $Data| exchange(memory, $formula)) {
                        /// Atomically sets a buffer's memory to `{formula}`. With `glc`, the old value replaces the data.
                        #[instruction(opcode = 64 + $first + $place, address = SCALAR_BUFFER)]
                        pub struct SBufferAtomic $Op $X2 { ..Atomic<$U, $T>, ..BufferAddress, pub cache: ScalarCache }
                        /// Atomically sets memory to `{formula}`. With `glc`, the old value replaces the data.
                        #[instruction(opcode = 128 + $first + $place)]
                        pub struct SAtomic $Op $X2 { ..Atomic<$U, $T>, ..Address, pub cache: ScalarCache }
                    }
                }
            }

            /// Drops one line of the scalar data cache without writing it back.
            #[instruction(opcode = 40)]
            pub struct SDcacheDiscard { ..Address }
            /// Drops two lines of the scalar data cache without writing them back.
            #[instruction(opcode = 41)]
            pub struct SDcacheDiscardX2 { ..Address }
        }

        /// Empties the first-level cache that several compute units share.
        #[instruction(opcode(gfx10 = 31, gfx11 = 32, gfx12 = none), semantics = ())]
        pub struct SGl1Inv;
        /// Empties the scalar data cache.
        #[instruction(opcode(gfx6 = 31, gfx8 = 32, gfx11 = 33), semantics = ())]
        pub struct SDcacheInv;
        /// Drops the lines of the scalar data cache that are marked volatile.
        #[instruction(opcode(gfx7 = 29, gfx8 = 34, gfx10 = none), semantics = ())]
        pub struct SDcacheInvVol;
        /// Has an address translated ahead of its use.
        #[instruction(opcode(gfx8 = 38, gfx11 = 34), semantics = ())]
        pub struct SAtcProbe { pub probe: ProbeMask, ..Address }
        /// Has an address in a buffer translated ahead of its use.
        #[instruction(opcode(gfx8 = 39, gfx11 = 35), semantics = ())]
        pub struct SAtcProbeBuffer { pub probe: ProbeMask, ..BufferAddress }

        for (What, what, opcode, relative) in [(Inst, "instructions", 36, 37), (Data, "data", 38, 40)] {
            /// Fetches {what} into the cache. `soffset` and `length` add up to the number of further lines.
            #[instruction(opcode(gfx12 = $opcode), semantics = ())]
            pub struct SPrefetch $What { pub sbase: Sgpr<u64>, ..Span }
            /// Fetches {what} into the cache, at an offset from the next instruction.
            #[instruction(opcode(gfx12 = $relative), semantics = ())]
            pub struct SPrefetch $What PcRel { ..Span }
        }
        /// Fetches a part of a buffer into the cache.
        #[instruction(opcode(gfx12 = 39), semantics = ())]
        pub struct SBufferPrefetchData { pub sbase: Descriptor<[u32; 4]>, ..Span, pub offset: BufferPrefetchOffset }

        /// Reads the shader clock.
        #[instruction(opcode(gfx6 = 30, gfx8 = 36), predicate = s_memtime_inst, semantics = |clock| clock,
            select = amdgcn::s_memtime(), select = "llvm.readcyclecounter"())]
        pub struct SMemtime { #[def] pub sdst: LoadedSgpr<u64> }
        /// Reads the clock whose rate is constant.
        #[instruction(opcode = 37, predicate = s_memrealtime, semantics = |clock| clock,
            select = amdgcn::s_memrealtime(), select = "llvm.readsteadycounter"())]
        pub struct SMemrealtime { #[def] pub sdst: LoadedSgpr<u64> }
        /// Reads the wave's number within its workgroup.
        #[instruction(opcode(gfx10 = 42, gfx10_3_insts = none))]
        pub struct SGetWaveidInWorkgroup { #[def] pub sdst: LoadedSgpr<u32> }
    }
}
