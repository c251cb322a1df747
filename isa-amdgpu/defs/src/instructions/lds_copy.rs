//! Copies between vector memory and LDS that pass through no register.
//!
//! Up to gfx10 an ordinary load does this too, with the modifier `lds`.

use crate::prelude::*;

declare! {
    group(uses(M0)) {
        /// Stores a word for each lane from the place in LDS that M0 gives.
        #[instruction(encoding = "MUBUF", opcode(gcn3_encoding = 61, gfx940_insts = none))]
        pub struct BufferStoreLdsDword {
            pub srsrc: Descriptor<[u32; 4]>, #[purpose(DESCRIPTOR)] pub soffset: ScalarOrInline<u32>,
            #[modifiers] pub offset: Offset, pub lds: AlwaysLds, pub cache: StoreCache,
        }

        shape Direct<Address, Base> {
            pub vaddr: Address, pub saddr: Base, #[modifiers] pub offset: Offset, pub cache: Cache,
        }

        for (Type, what, opcode) in [
            (Ubyte, "a byte, zero-extended,", 38), (Sbyte, "a byte, sign-extended,", 39),
            (Ushort, "16 bits, zero-extended,", 40), (Sshort, "16 bits, sign-extended,", 41), (Dword, "a word", 42),
        ] {
            /// Loads {what} for each lane to the place in LDS that M0 gives.
            #[instruction(encoding = "GLOBAL", opcode(gfx940_insts = $opcode))]
            pub struct GlobalLoadLds $Type { ..Direct<GlobalAddress, GlobalBaseOrExec> }
            /// Loads {what} for each lane to the place in LDS that M0 gives.
            #[instruction(encoding = "SCRATCH", opcode(gfx940_insts = $opcode), ignores(FLAT_SCR))]
            pub struct ScratchLoadLds $Type { ..Direct<ScratchAddress, ScratchBase> }
        }
        for (count, opcode) in [(3, 126), (4, 125)] {
            /// Loads {count} words for each lane to the place in LDS that M0 gives.
            #[instruction(encoding = "GLOBAL", opcode(gfx950_insts = $opcode))]
            pub struct GlobalLoadLdsDwordx $count { ..Direct<GlobalAddress, GlobalBaseOrExec> }
        }
    }

    // Each lane gives its own place in LDS, in the field where a load has its result and a store its data.
    shape Async<C> {
        pub saddr: GlobalBaseOrExec,
        #[modifiers] pub offset: Offset, pub scale_offset: ScaleOffset, pub cache: C, pub nv: Nv,
    }
    shape AsyncLoad { pub vdst: Vgpr<u32>, pub vaddr: GlobalAddress, ..Async<Cache> }

    group(encoding = "VGLOBAL", uses(ASYNCCNT), defs(ASYNCCNT)) {
        for (Size, what, step) in [
            (B8, "a byte", 0), (B32, "a word", 1), (B64, "two words", 2), (B128, "four words", 3),
        ] {
            /// Starts to copy {what} to the LDS address in `vdst`.
            #[instruction(opcode(gfx1250_insts = 95 + $step))]
            pub struct GlobalLoadAsyncToLds $Size { ..AsyncLoad }
            /// Starts to copy {what} from the LDS address in `vdata`.
            #[instruction(opcode(gfx1250_insts = 99 + $step))]
            pub struct GlobalStoreAsyncFromLds $Size {
                pub vaddr: GlobalAddress, #[purpose(DATA)] pub vdata: Vgpr<u32>, ..Async<StoreCache>,
            }
            /// Starts to copy {what} to the LDS address in `vdst`, in all the workgroups of the cluster that M0 names.
            #[instruction(opcode(mcast_load_insts = 106 + $step), uses(M0))]
            pub struct ClusterLoadAsyncToLds $Size { ..AsyncLoad }
        }
    }

    // Two groups of SGPRs describe a tensor of up to two dimensions, and four a larger one.
    shape Tensor<C> {
        pub group0: Descriptor<[u32; 4]>, pub group1: Descriptor<[u32; 8]>,
        pub group2: TensorGroup, pub group3: TensorGroup,
        #[modifiers] pub cache: C, pub nv: Nv,
    }

    group(encoding = "TENSOR", rules(whole_tensor), uses(EXEC, TENSORCNT), defs(TENSORCNT)) {
        /// Starts to copy a tile of a tensor to LDS.
        #[instruction(opcode = 196)]
        pub struct TensorLoadToLds { ..Tensor<Cache> }
        /// Starts to copy a tile of a tensor from LDS.
        #[instruction(opcode = 197)]
        pub struct TensorStoreFromLds { ..Tensor<StoreCache> }
    }

    /// Stores the state of the wave's unfinished tensor copies.
    #[instruction(encoding = "VGLOBAL", opcode(gfx1250_insts = 110))]
    pub struct TensorSave { pub saddr: Sgpr<u64>, #[modifiers] pub offset: Offset, pub cache: StoreCache, pub nv: Nv }
    /// Stops the wave's unfinished tensor copies.
    #[instruction(encoding = "VGLOBAL_SPACED", opcode(gfx1250_insts = 111))]
    pub struct TensorStop { #[modifiers] pub cache: StoreCache, pub nv: Nv }
}
