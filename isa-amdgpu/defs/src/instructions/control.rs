//! Branches, waits, messages and the state of the wave.

use crate::prelude::*;

declare! {
    // Branches, calls and the end of the program.
    group(encoding = "SOPP") {
        /// Jumps.
        #[instruction(opcode = 32)]
        pub struct SBranch { pub target: Label }

        for (Cond, condition, opcode, reads) in [
            (Scc0, "SCC is clear", 33, SCC), (Scc1, "SCC is set", 34, SCC),
            (Vccz, "VCC is zero", 35, VCC), (Vccnz, "VCC is not zero", 36, VCC),
            (Execz, "no lane is active", 37, EXEC), (Execnz, "some lane is active", 38, EXEC),
            (Cdbgsys, "the system's debug flag is set", 39, {}), (Cdbguser, "the user's debug flag is set", 40, {}),
            (CdbgsysOrUser, "either debug flag is set", 41, {}), (CdbgsysAndUser, "both debug flags are set", 42, {}),
        ] {
            /// Jumps if {condition}.
            #[instruction(opcode = $opcode, uses($reads))]
            pub struct SCbranch $Cond { pub target: Label }
        }

        /// Ends the wave.
        #[instruction(opcode = 48)]
        pub struct SEndpgm { #[modifiers] pub imm: Remark }
        /// Ends a wave whose state has been saved for a context switch.
        #[instruction(opcode = 49)]
        pub struct SEndpgmSaved;
        /// Ends the wave, and its section of ordered pixel shading.
        #[instruction(opcode = 50)]
        pub struct SEndpgmOrderedPsDone;
        /// Pads the end of the code, so that prefetching stays inside it. Running it traps.
        #[instruction(opcode = 31)]
        pub struct SCodeEnd;
        /// Enters the trap handler.
        #[instruction(opcode = 16)]
        pub struct STrap { pub imm: Count }
    }

    group(encoding = "SOP1") {
        /// The address of the next instruction.
        #[instruction(opcode = 71)]
        pub struct SGetpcB64 { #[def] pub sdst: Sgpr<u64> }
        /// Jumps to an address.
        #[instruction(opcode = 72)]
        pub struct SSetpcB64 { pub src0: Sgpr<u64> }
        /// Jumps to an address, and keeps that of the next instruction.
        #[instruction(opcode = 73)]
        pub struct SSwappcB64 { #[def] pub sdst: Sgpr<u64>, pub src0: ScalarSrc<u64> }
        /// Returns from the trap handler to an address.
        #[instruction(opcode = 74)]
        pub struct SRfeB64 { pub src0: Sgpr<u64> }
    }

    group(encoding = "SOPK") {
        /// Jumps, and keeps the address of the next instruction.
        #[instruction(opcode = 20)]
        pub struct SCallB64 { #[def] pub sdst: Sgpr<u64>, pub target: Label }

        for (End, what, opcode) in [(Begin, "Starts", 22), (End, "Closes", 23)] {
            /// {what} a loop that runs its body once for each half of a wave of 64 lanes.
            #[instruction(opcode = $opcode, uses(EXEC), defs(EXEC))]
            pub struct SSubvectorLoop $End { #[def] pub sdst: Sgpr<u32>, #[tied(sdst)] pub old: Sgpr<u32>, pub target: Label }
        }
    }

    // Waiting and scheduling.
    group(encoding = "SOPP") {
        /// Idles for one cycle more than the immediate says.
        #[instruction(opcode = 0)]
        pub struct SNop { pub imm: Count }
        /// Sleeps for about 64 cycles times the immediate.
        #[instruction(opcode = 3)]
        pub struct SSleep { pub imm: Count }
        /// Wakes the workgroup's sleeping waves.
        #[instruction(opcode = 52)]
        pub struct SWakeup;
        /// Sets how many cache lines of instructions are fetched ahead.
        #[instruction(opcode = 4, aliases("s_inst_prefetch"))]
        pub struct SSetInstPrefetchDistance { pub imm: Bits16 }
        /// Keeps other waves from coming between the instructions that follow.
        #[instruction(opcode = 5)]
        pub struct SClause { pub imm: Bits16 }
        /// Lets other waves run while the results that the next instructions need are not ready.
        #[instruction(opcode = 7)]
        pub struct SDelayAlu { pub imm: Delay }
        /// Waits for register reads and writes that the hardware does not track by itself.
        #[instruction(opcode = 8)]
        pub struct SWaitcntDepctr { pub imm: Dependencies }
        /// Waits for memory operations.
        #[instruction(opcode = 9)]
        pub struct SWaitcnt { pub imm: Waits }
        /// Waits until the wave has nothing outstanding.
        #[instruction(opcode = 10)]
        pub struct SWaitIdle;
        /// Waits for an event, such as the wave's turn to export.
        #[instruction(opcode = 11)]
        pub struct SWaitEvent { pub imm: Bits16 }
        /// Sets the wave's priority.
        #[instruction(opcode = 53)]
        pub struct SSetprio { pub imm: Count }
        /// Waits until every wave of the workgroup has come here.
        #[instruction(opcode = 61, select = amdgcn::s_barrier())]
        pub struct SBarrier;
    }

    for (Counter, what, opcode) in [
        (Vscnt, "vector stores", 24), (Vmcnt, "vector loads", 25), (Expcnt, "exports", 26),
        (Lgkmcnt, "LDS accesses, scalar loads and messages", 27),
    ] {
        /// Waits until no more {what} are outstanding than the immediate says.
        #[instruction(encoding = "SOPK", opcode = $opcode)]
        pub struct SWaitcnt $Counter { pub src0: Null, pub imm: Bits16 }
    }

    // The wave's state.
    group(encoding = "SOPK") {
        /// Tells tools which version the code was made for. The hardware ignores it.
        #[instruction(opcode = 1)]
        pub struct SVersion { pub imm: Version }
        /// Reads bits of a hardware register.
        #[instruction(opcode = 17, uses(MODE))]
        pub struct SGetregB32 { #[def] pub sdst: Sgpr<u32>, pub imm: HardwareBits }
        /// Writes a register's value to bits of a hardware register.
        #[instruction(opcode = 18, uses(MODE), defs(MODE))]
        pub struct SSetregB32 { pub imm: HardwareBits, pub src0: Sgpr<u32> }
        /// Writes a constant to bits of a hardware register.
        #[instruction(opcode = 19, uses(MODE), defs(MODE))]
        pub struct SSetregImm32B32 { pub imm: HardwareBits, pub literal: LiteralBits }
    }

    group(encoding = "SOPP") {
        /// Sets how floats round: two bits for f32, and two above them for f64 and f16.
        #[instruction(opcode = 17, uses(MODE), defs(MODE))]
        pub struct SRoundMode { pub imm: Bits16 }
        /// Sets whether denormals are kept: two bits for f32, and two above them for f64 and f16.
        #[instruction(opcode = 18, uses(MODE), defs(MODE))]
        pub struct SDenormMode { pub imm: Count }
        /// Kills the wave if the lowest bit is set.
        #[instruction(opcode = 1)]
        pub struct SSetkill { pub imm: Count }
        /// Halts the wave, or lets it go on.
        #[instruction(opcode = 2)]
        pub struct SSethalt { pub imm: Count }
        /// Empties the instruction cache.
        #[instruction(opcode = 60)]
        pub struct SIcacheInv;
    }

    // Messages and tracing.
    group(encoding = "SOPP") {
        /// Sends a message, with M0 as its payload.
        #[instruction(opcode = 54, uses(EXEC, M0))]
        pub struct SSendmsg { pub imm: Message }
        /// Sends a message, and halts the wave.
        #[instruction(opcode = 55, uses(EXEC, M0))]
        pub struct SSendmsghalt { pub imm: Message }
        /// Raises a performance counter.
        #[instruction(opcode = 56)]
        pub struct SIncperflevel { pub imm: Count }
        /// Lowers a performance counter.
        #[instruction(opcode = 57)]
        pub struct SDecperflevel { pub imm: Count }
        /// Writes M0 into the thread trace.
        #[instruction(opcode = 58, uses(M0))]
        pub struct STtracedata;
        /// Writes the immediate into the thread trace.
        #[instruction(opcode = 59)]
        pub struct STtracedataImm { pub imm: Bits16 }
    }

    for (B, T, opcode) in [(B32, u32, 76), (B64, u64, 77)] {
        /// Sends a message, whose answer arrives like a scalar load.
        #[instruction(encoding = "SOP1", opcode = $opcode)]
        pub struct SSendmsgRtn $B { #[def] pub sdst: Sgpr<$T>, pub message: Message }
    }

    /// Does nothing on the vector ALU.
    #[instruction(encoding = "VOP1", opcode = 0)]
    pub struct VNop;
    /// Drains the vector ALU's pipeline.
    #[instruction(encoding = "VOP1", opcode = 27)]
    pub struct VPipeflush;
    /// Raises the exception for an illegal instruction. It is the word that is all zeros.
    #[instruction(encoding = "VOP2_SHORT", opcode = 0)]
    pub struct VIllegal;
}
