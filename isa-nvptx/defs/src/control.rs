//! Branches, barriers, and the ways to end.

use crate::*;

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        /// Goes on at a label.
        #[instruction]
        pub struct Bra { pub target: Label, ..Guarded, pub uni: Uni }

        /// Leaves the function.
        #[instruction]
        pub struct Ret { ..Guarded, pub uni: Uni }

        /// Ends the thread.
        #[instruction(select = unreachable())]
        pub struct Exit { ..Guarded }

        /// Ends the kernel with an error.
        #[instruction(select = "llvm.trap"())]
        pub struct Trap { ..Guarded }

        /// Waits until all threads of the block have reached the barrier `a`, and orders their accesses.
        #[instruction(name = "bar.sync", rules(barrier),
            select = nvvm::barrier_cta_sync_aligned_all(a), select = nvvm::bar_sync(a), select = nvvm::barrier_n(a),
            select = nvvm::barrier0().with(a = 0))]
        pub struct BarSync { pub a: Src<types::U32>, ..Guarded }
    }
}
