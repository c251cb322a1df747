//! Waiting, scheduling and barriers.

use crate::prelude::*;

declare! {
    // Unless they say more, these only change when things happen.
    group(encoding = "SOPP", semantics = ()) {
        /// Idles for one cycle more than the immediate says.
        #[instruction(opcode = 0, classes(FILLER, NOP), select = amdgcn::s_nop(imm))]
        pub struct SNop { pub imm: Count }
        /// Sleeps for about 64 cycles times the immediate.
        #[instruction(opcode(gfx6 = 14, gfx11 = 3), select = amdgcn::s_sleep(imm))]
        pub struct SSleep { pub imm: Count }
        /// Wakes the workgroup's sleeping waves.
        #[instruction(opcode(gfx8 = 3, gfx11 = 52))]
        pub struct SWakeup;
        /// Sets how many cache lines of instructions are fetched ahead.
        #[instruction(opcode(gfx10 = 32, gfx11 = 4, gfx12 = none), formerly("s_inst_prefetch" = ..gfx11))]
        pub struct SSetInstPrefetchDistance { pub imm: Bits16 }
        /// Keeps other waves from coming between the instructions that follow.
        #[instruction(opcode(gfx10 = 33, gfx11 = 5), classes(CLAUSE))]
        pub struct SClause { pub imm: Bits16 }
        /// Lets other waves run while the results that the next instructions need are not ready.
        #[instruction(opcode(gfx11 = 7), timing = hint)]
        pub struct SDelayAlu { pub imm: Delay }
        /// Waits for register reads and writes that the hardware does not track by itself.
        #[instruction(opcode(gfx10 = 35, gfx11 = 8), name = "s_wait_alu", formerly("s_waitcnt_depctr" = ..gfx12),
            classes(WAITS_FOR_ALU))]
        pub struct SWaitcntDepctr { pub imm: Dependencies }
        /// Waits for memory operations.
        #[instruction(opcode(gfx6 = 12, gfx11 = 9, gfx1250_insts = none), classes(WAITS),
            select = amdgcn::s_waitcnt(imm))]
        pub struct SWaitcnt { pub imm: Waits }
        /// Waits until the wave has nothing outstanding.
        #[instruction(opcode(gfx10 = 34, gfx11 = 10), classes(WAITS))]
        pub struct SWaitIdle;
        /// Waits for an event, such as the wave's turn to export.
        #[instruction(opcode(gfx11 = 11, gfx1250_insts = none))]
        pub struct SWaitEvent { pub imm: Bits16 }
        /// Sets the wave's priority.
        #[instruction(opcode(gfx6 = 15, gfx11 = 53), select = amdgcn::s_setprio(imm))]
        pub struct SSetprio { pub imm: Count }
        /// Raises the priority of the workgroup's other waves, and sets this one's.
        #[instruction(opcode(setprio_inc_wg_inst = 62))]
        pub struct SSetprioIncWg { pub imm: Count }
        /// Sleeps until memory that the wave monitors is written, or for as long as the immediate says.
        #[instruction(opcode(gfx1250_insts = 4))]
        pub struct SMonitorSleep { pub imm: Count }
    }

    /// Sleeps for about 64 cycles times the source.
    #[instruction(encoding = "SOP1", opcode(gfx12 = 88), semantics = ())]
    pub struct SSleepVar { pub src0: ScalarSrc<u32> }

    for (Counter, what, place, COUNTERS) in [
        (Vscnt, "vector stores", 0, STORECNT), (Vmcnt, "vector loads", 1, LOADCNT), (Expcnt, "exports", 2, EXPCNT),
        (Lgkmcnt, "LDS accesses, scalar loads and messages", 3, {DSCNT, KMCNT}),
    ] {
        /// Waits until no more {what} are outstanding than the register and the immediate say.
        #[instruction(encoding = "SOPK", opcode(gfx10 = 23 + $place, gfx11 = 24 + $place, gfx12 = none),
            classes(WAITS, $COUNTERS), semantics = ())]
        pub struct SWaitcnt $Counter { pub src0: CountRegister, pub imm: Bits16 }
    }

    for (Counter, what, opcode, keys) in [
        (Loadcnt, "vector loads", 64, classes(LOADCNT)),
        (Storecnt, "vector stores", 65, classes(STORECNT)),
        (Samplecnt, "image samples", 66, { predicate = not(gfx1250_insts), classes(SAMPLECNT) }),
        (Bvhcnt, "ray intersections", 67, { predicate = not(gfx1250_insts), classes(BVHCNT) }),
        (Expcnt, "exports", 68, { predicate = not(gfx1250_insts), classes(EXPCNT) }),
        (Xcnt, "address translations", 69, { predicate = gfx1250_insts, classes(XCNT) }),
        (Dscnt, "LDS accesses", 70, classes(DSCNT)),
        (Kmcnt, "scalar loads and messages", 71, classes(KMCNT)),
        (Asynccnt, "asynchronous copies", 74, { predicate = gfx1250_insts, uses(ASYNCCNT), defs(ASYNCCNT) }),
        (Tensorcnt, "tensor copies", 75, { predicate = gfx1250_insts, uses(TENSORCNT), defs(TENSORCNT) }),
    ] {
        /// Waits until no more {what} are outstanding than the immediate says.
        #[instruction(encoding = "SOPP", opcode(gfx12 = $opcode), classes(WAITS), semantics = (), $keys)]
        pub struct SWait $Counter { pub imm: Bits16 }
    }

    for (Counter, what, opcode, COUNTER) in [
        (Loadcnt, "loads", 72, LOADCNT), (Storecnt, "stores", 73, STORECNT),
    ] {
        /// Waits for vector {what} as the immediate's upper byte says, and for LDS accesses as its lower byte does.
        #[instruction(encoding = "SOPP", opcode(gfx12 = $opcode), classes(WAITS, $COUNTER, DSCNT), semantics = ())]
        pub struct SWait $Counter Dscnt { pub imm: Bits16 }
    }

    // Barriers. From gfx12 on, arriving and waiting are separate steps.
    group(encoding = "SOPP") {
        /// Waits until every wave of the workgroup has come here.
        #[instruction(opcode(gfx6 = 10, gfx11 = 61, gfx12 = none), select = amdgcn::s_barrier(),
            classes(BARRIER), semantics = (Arrive(WORKGROUP), Await(WORKGROUP)))]
        pub struct SBarrier;
        /// Waits until every member of a barrier has signalled it.
        #[instruction(opcode(gfx12 = 20), semantics = Await(imm as i16 as u32), select = amdgcn::s_barrier_wait(imm))]
        pub struct SBarrierWait { pub imm: Count }
        /// Leaves the named barrier that the wave has joined. SCC tells whether it was the last member.
        #[instruction(opcode(gfx12 = 21), defs(SCC))]
        pub struct SBarrierLeave;
    }

    group(encoding = "SOP1", predicate = gfx12..) {
        /// Sets up a named barrier for as many members as M0 says.
        #[instruction(opcode = 81, uses(M0))]
        pub struct SBarrierInit { pub src0: Barrier }

        group(uses(M0 = register(src0))) {
            /// Tells a barrier that the wave has arrived.
            #[instruction(opcode = 78, classes(BARRIER), semantics = Arrive(src0), select = amdgcn::s_barrier_signal(src0))]
            pub struct SBarrierSignal { pub src0: Barrier }
            /// Tells a barrier that the wave has arrived. SCC tells whether it was the first.
            #[instruction(opcode = 79, classes(BARRIER), uses(SCC), defs(SCC))]
            pub struct SBarrierSignalIsfirst { pub src0: Barrier }
            /// Reads how many members a barrier has, and how many have arrived.
            #[instruction(opcode = 80, classes(KMCNT))]
            pub struct SGetBarrierState { #[def] pub sdst: Sgpr<u32>, pub src0: Barrier }
            /// Makes the wave a member of a named barrier.
            #[instruction(opcode = 82)]
            pub struct SBarrierJoin { pub src0: Barrier }
            /// Wakes the sleeping members of a barrier.
            #[instruction(opcode = 87, predicate = s_wakeup_barrier_inst)]
            pub struct SWakeupBarrier { pub src0: Barrier }
        }
    }
}
