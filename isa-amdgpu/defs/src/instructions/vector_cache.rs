//! Emptying and writing back the caches of vector memory.

use crate::prelude::*;

declare! {
    group(encoding = "MUBUF", semantics = ()) {
        /// Writes back and empties the compute unit's vector cache.
        #[instruction(opcode(gfx6 = 113, gfx8 = 62, gfx940_insts = none, gfx10 = none))]
        pub struct BufferWbinvl1;
        /// Writes back and empties the lines of that cache that must be coherent.
        #[instruction(opcode(gfx6 = 112, gfx7 = none))]
        pub struct BufferWbinvl1Sc;
        /// Writes back and empties the lines of that cache that are marked volatile.
        #[instruction(opcode(gfx7 = 112, gfx8 = 63, gfx940_insts = none, gfx10 = none))]
        pub struct BufferWbinvl1Vol;

        /// Writes back the second-level cache. From CDNA 3 on, `sc0` and `sc1` give the scope.
        #[instruction(opcode(gfx90a_insts = 40))]
        pub struct BufferWbl2 { #[modifiers] #[only(gfx940_insts)] pub cache: Cache }
        /// Empties the caches that the scope does not share. On CDNA 2 that is always the second-level one.
        #[instruction(opcode(gfx90a_insts = 41), called("buffer_invl2" = not(gfx940_insts)))]
        pub struct BufferInv { #[modifiers] #[only(gfx940_insts)] pub cache: Cache }

        /// Empties the compute unit's own vector cache.
        #[instruction(opcode(gfx10 = 113, gfx11 = 43, gfx12 = none))]
        pub struct BufferGl0Inv;
        /// Empties the first-level cache that several compute units share.
        #[instruction(opcode(gfx10 = 114, gfx11 = 44, gfx12 = none))]
        pub struct BufferGl1Inv;
    }

    for (Name, does, opcode, COUNTER) in [
        (Inv, "Empties", 43, LOADCNT), (Wb, "Writes back", 44, STORECNT),
        (Wbinv, "Writes back and empties", 79, STORECNT),
    ] {
        /// {does} the caches that the scope does not share.
        #[instruction(encoding = "VGLOBAL", opcode = $opcode, classes($COUNTER), semantics = ())]
        pub struct Global $Name { #[modifiers] pub cache: Cache, #[only(gfx1250_insts)] pub nv: Nv }
    }
}
