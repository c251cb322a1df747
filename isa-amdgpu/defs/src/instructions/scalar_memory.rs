//! Loads through the scalar cache.

use crate::prelude::*;

declare! {
    shape Address { pub sbase: Sgpr<u64>, #[modifiers] pub soffset: ScalarOffset, pub offset: ScalarImmediate }
    shape BufferAddress { ..Address, pub sbase: Descriptor<[u32; 4]>, pub offset: ScalarBufferImmediate }

    group(encoding = "SMEM") {
        for (B, T, size, old) in [
            (B32, u32, 0, "dword"), (B64, u64, 1, "dwordx2"), (B128, [u32; 4], 2, "dwordx4"),
            (B256, [u32; 8], 3, "dwordx8"), (B512, [u32; 16], 4, "dwordx16"),
        ] {
            /// Loads from an address that is the same for the whole wave.
            #[instruction(opcode = $size, aliases("s_load_{old}"), select = load(sbase as ptr<4>))]
            pub struct SLoad $B { #[def] pub sdst: LoadedSgpr<$T>, ..Address, pub cache: ScalarCache }
            /// Loads from a buffer, at an offset that is the same for the whole wave.
            #[instruction(opcode = 8 + $size, aliases("s_buffer_load_{old}"))]
            pub struct SBufferLoad $B { #[def] pub sdst: LoadedSgpr<$T>, ..BufferAddress, pub cache: ScalarCache }
        }

        /// Empties the first-level cache that several compute units share.
        #[instruction(opcode = 32)]
        pub struct SGl1Inv;
        /// Empties the scalar data cache.
        #[instruction(opcode = 33)]
        pub struct SDcacheInv;
        /// Has an address translated ahead of its use.
        #[instruction(opcode = 34)]
        pub struct SAtcProbe { pub probe: ProbeMask, ..Address }
        /// Has an address in a buffer translated ahead of its use.
        #[instruction(opcode = 35)]
        pub struct SAtcProbeBuffer { pub probe: ProbeMask, ..BufferAddress }
    }
}
