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
    shape Atomic<Old, T> { #[def] pub sdst: Exchanged<Old, LoadedSgpr<T>>, #[tied(sdst)] pub data: LoadedSgpr<T> }
    shape Span { pub offset: PrefetchOffset, pub soffset: Sgpr<u32>, pub length: Lines }

    group(encoding = "SMEM") {
        for (B, T, size, old) in [
            (B32, u32, 0, "dword"), (B64, u64, 1, "dwordx2"), (B128, [u32; 4], 2, "dwordx4"),
            (B256, [u32; 8], 3, "dwordx8"), (B512, [u32; 16], 4, "dwordx16"),
        ] {
            /// Loads from an address.
            #[instruction(opcode = $size, formerly("s_load_{old}" = ..gfx11), select = load(sbase as ptr<4>))]
            pub struct SLoad $B { ..Load<$T> }
            /// Loads from a buffer.
            #[instruction(opcode(gfx6 = 8 + $size, gfx12 = 16 + $size), formerly("s_buffer_load_{old}" = ..gfx11))]
            pub struct SBufferLoad $B { ..BufferLoad<$T> }
        }

        for (B, T, what, opcode) in [
            (B96, [u32; 3], "three words", 5),
            (I8, i32, "a signed byte", 8), (U8, u32, "an unsigned byte", 9),
            (I16, i32, "16 signed bits", 10), (U16, u32, "16 unsigned bits", 11),
        ] {
            /// Loads {what} from an address.
            #[instruction(opcode(gfx12 = $opcode))]
            pub struct SLoad $B { ..Load<$T> }
            /// Loads {what} from a buffer.
            #[instruction(opcode(gfx12 = 16 + $opcode))]
            pub struct SBufferLoad $B { ..BufferLoad<$T> }
        }

        group(predicate = scalar_stores) {
            for (Words, T, size) in [(Dword, u32, 0), (Dwordx2, u64, 1), (Dwordx4, [u32; 4], 2)] {
                /// Stores to an address.
                #[instruction(opcode = 16 + $size)]
                pub struct SStore $Words { pub sdata: LoadedSgpr<$T>, ..Address, pub cache: ScalarCache }
                /// Stores to a buffer.
                #[instruction(opcode = 24 + $size)]
                pub struct SBufferStore $Words { pub sdata: LoadedSgpr<$T>, ..BufferAddress, pub cache: ScalarCache }
                /// Loads from the wave's scratch memory.
                #[instruction(opcode(gfx9 = 5 + $size), uses(FLAT_SCR))]
                pub struct SScratchLoad $Words { #[def] pub sdst: LoadedSgpr<$T>, ..Address, pub cache: ScalarCache }
                /// Stores to the wave's scratch memory.
                #[instruction(opcode(gfx9 = 21 + $size), uses(FLAT_SCR))]
                pub struct SScratchStore $Words { pub sdata: LoadedSgpr<$T>, ..Address, pub cache: ScalarCache }
            }

            /// Writes the changed lines of the scalar data cache back.
            #[instruction(opcode = 33)]
            pub struct SDcacheWb;
            /// Writes back those that are marked volatile.
            #[instruction(opcode = 35, predicate = ..gfx10)]
            pub struct SDcacheWbVol;
        }

        group(predicate = scalar_atomics) {
            for (Op, effect, place, Narrow, Wide) in [
                (Swap, "Replaces the value", 0, u32, u64),
                (Cmpswap, "Stores the lower half of the data if the value equals the upper", 1, u64, [u32; 4]),
                (Add, "Adds to the value", 2, u32, u64), (Sub, "Subtracts from the value", 3, u32, u64),
                (Smin, "Keeps the signed minimum", 4, i32, i64), (Umin, "Keeps the unsigned minimum", 5, u32, u64),
                (Smax, "Keeps the signed maximum", 6, i32, i64), (Umax, "Keeps the unsigned maximum", 7, u32, u64),
                (And, "Keeps the bitwise and", 8, u32, u64), (Or, "Keeps the bitwise or", 9, u32, u64),
                (Xor, "Keeps the bitwise xor", 10, u32, u64),
                (Inc, "Counts up, and from the data wraps to zero", 11, u32, u64),
                (Dec, "Counts down, and from zero wraps to the data", 12, u32, u64),
            ] {
                for (X2, Old, T, first) in [({}, u32, $Narrow, 0), (X2, u64, $Wide, 32)] {
                    /// {effect}, atomically in a buffer. With `glc`, the old value replaces the data.
                    #[instruction(opcode = 64 + $first + $place)]
                    pub struct SBufferAtomic $Op $X2 { ..Atomic<$Old, $T>, ..BufferAddress, pub cache: ScalarCache }
                    /// {effect}, atomically at an address. With `glc`, the old value replaces the data.
                    #[instruction(opcode = 128 + $first + $place)]
                    pub struct SAtomic $Op $X2 { ..Atomic<$Old, $T>, ..Address, pub cache: ScalarCache }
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
        #[instruction(opcode(gfx10 = 31, gfx11 = 32, gfx12 = none))]
        pub struct SGl1Inv;
        /// Empties the scalar data cache.
        #[instruction(opcode(gfx6 = 31, gfx8 = 32, gfx11 = 33))]
        pub struct SDcacheInv;
        /// Drops the lines of the scalar data cache that are marked volatile.
        #[instruction(opcode(gfx7 = 29, gfx8 = 34, gfx10 = none))]
        pub struct SDcacheInvVol;
        /// Has an address translated ahead of its use.
        #[instruction(opcode(gfx8 = 38, gfx11 = 34))]
        pub struct SAtcProbe { pub probe: ProbeMask, ..Address }
        /// Has an address in a buffer translated ahead of its use.
        #[instruction(opcode(gfx8 = 39, gfx11 = 35))]
        pub struct SAtcProbeBuffer { pub probe: ProbeMask, ..BufferAddress }

        for (What, what, opcode, relative) in [(Inst, "instructions", 36, 37), (Data, "data", 38, 40)] {
            /// Fetches {what} into the cache. `soffset` and `length` add up to the number of further lines.
            #[instruction(opcode(gfx12 = $opcode))]
            pub struct SPrefetch $What { pub sbase: Sgpr<u64>, ..Span }
            /// Fetches {what} into the cache, at an offset from the next instruction.
            #[instruction(opcode(gfx12 = $relative))]
            pub struct SPrefetch $What PcRel { ..Span }
        }
        /// Fetches a part of a buffer into the cache.
        #[instruction(opcode(gfx12 = 39))]
        pub struct SBufferPrefetchData { pub sbase: Descriptor<[u32; 4]>, ..Span, pub offset: BufferPrefetchOffset }

        /// Reads the shader clock.
        #[instruction(opcode(gfx6 = 30, gfx8 = 36), predicate = s_memtime_inst)]
        pub struct SMemtime { #[def] pub sdst: LoadedSgpr<u64> }
        /// Reads the clock whose rate is constant.
        #[instruction(opcode = 37, predicate = s_memrealtime)]
        pub struct SMemrealtime { #[def] pub sdst: LoadedSgpr<u64> }
        /// Reads the wave's number within its workgroup.
        #[instruction(opcode(gfx10 = 42, gfx10_3_insts = none))]
        pub struct SGetWaveidInWorkgroup { #[def] pub sdst: LoadedSgpr<u32> }
    }
}
