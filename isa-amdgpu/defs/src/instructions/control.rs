//! Branches, messages and the state of the wave.

use crate::prelude::*;

declare! {
    // Branches, calls and the end of the program.
    group(encoding = "SOPP") {
        /// Jumps.
        #[instruction(opcode(gfx6 = 2, gfx11 = 32), classes(JUMPS), semantics = Jump(true))]
        pub struct SBranch { pub target: Label }

        for (Cond, condition, place, reads, flag, taken) in [
            (Scc0, "SCC is clear", 0, SCC, scc, !scc), (Scc1, "SCC is set", 1, SCC, scc, scc),
            (Vccz, "VCC is zero", 2, VCC, vccz, vccz), (Vccnz, "VCC is not zero", 3, VCC, vccz, !vccz),
            (Execz, "no lane is active", 4, EXEC, execz, execz), (Execnz, "some lane is active", 5, EXEC, execz, !execz),
        ] {
            /// Jumps if {condition}.
            #[instruction(opcode(gfx6 = 4 + $place, gfx11 = 33 + $place), uses($reads),
                semantics = |$flag| Jump($taken))]
            pub struct SCbranch $Cond { pub target: Label }
        }

        for (Cond, condition, place) in [
            (Cdbgsys, "the system's debug flag is set", 0), (Cdbguser, "the user's debug flag is set", 1),
            (CdbgsysOrUser, "either debug flag is set", 2), (CdbgsysAndUser, "both debug flags are set", 3),
        ] {
            /// Jumps if {condition}.
            #[instruction(opcode(gfx6 = 23 + $place, gfx11 = 39 + $place, gfx12 = none), semantics = Jump(false))]
            pub struct SCbranch $Cond { pub target: Label }
        }

        /// Ends the wave.
        #[instruction(opcode(gfx6 = 1, gfx11 = 48), classes(ENDS), semantics = End, select = amdgcn::endpgm())]
        pub struct SEndpgm { #[modifiers] pub imm: Remark }
        /// Ends a wave whose state has been saved for a context switch.
        #[instruction(opcode(gfx8 = 27, gfx11 = 49), classes(ENDS), semantics = End)]
        pub struct SEndpgmSaved;
        /// Ends the wave, and its section of ordered pixel shading.
        #[instruction(opcode(gfx9 = 30, gfx11 = 50, gfx12 = none), classes(ENDS), semantics = End)]
        pub struct SEndpgmOrderedPsDone;
        /// Pads the end of the code, so that prefetching stays inside it. Running it traps.
        #[instruction(opcode(gfx10 = 31), classes(FILLER), semantics = Trap)]
        pub struct SCodeEnd;
        /// Enters the trap handler.
        #[instruction(opcode(gfx6 = 18, gfx11 = 16), classes(TRAPS), semantics = Trap,
            select = "llvm.trap"().with(imm = 2), select = "llvm.debugtrap"().with(imm = 3))]
        pub struct STrap { pub imm: Count }
    }

    group(encoding = "SOP1") {
        /// The address of the next instruction.
        #[instruction(
            opcode(gfx6 = 31, gfx8 = 28, gfx10 = 31, gfx11 = 71),
            name = "s_get_pc_i64", formerly("s_getpc_b64" = not(gfx1250_insts)), classes(READS_PC), semantics = |next| next,
        )]
        pub struct SGetpcB64 { #[def] pub sdst: Sgpr<u64> }
        /// Jumps to an address.
        #[instruction(
            opcode(gfx6 = 32, gfx8 = 29, gfx10 = 32, gfx11 = 72),
            name = "s_set_pc_i64", formerly("s_setpc_b64" = not(gfx1250_insts)),
            classes(JUMPS), semantics = JumpTo(src0),
        )]
        pub struct SSetpcB64 { pub src0: Sgpr<u64> }
        /// Jumps to an address, and keeps that of the next instruction.
        #[instruction(
            opcode(gfx6 = 33, gfx8 = 30, gfx10 = 33, gfx11 = 73),
            name = "s_swap_pc_i64", formerly("s_swappc_b64" = not(gfx1250_insts)),
            classes(CALLS), semantics = |next| (next, JumpTo(src0)),
        )]
        pub struct SSwappcB64 { #[def] pub sdst: Sgpr<u64>, pub src0: ScalarSrc<u64> }
        /// Returns from the trap handler to an address.
        #[instruction(
            opcode(gfx6 = 34, gfx8 = 31, gfx10 = 34, gfx11 = 74),
            name = "s_rfe_i64", formerly("s_rfe_b64" = not(gfx1250_insts)), classes(JUMPS, RESUMES),
        )]
        pub struct SRfeB64 { pub src0: Sgpr<u64> }
        /// Jumps by a number of bytes from the next instruction.
        #[instruction(opcode(gfx1250_insts = 75), classes(JUMPS, JUMPS_BY_SOURCE),
            semantics = |next| JumpTo(next.wrapping_add_signed(src0)))]
        pub struct SAddPcI64 { pub src0: ScalarSrc<i64> }
    }

    /// Returns from the trap handler to an address, after a context switch. `src1` says how addresses are translated.
    #[instruction(encoding = "SOP2", opcode(gfx8 = 43, gfx10 = none), classes(JUMPS, RESUMES))]
    pub struct SRfeRestoreB64 { pub src0: ScalarSrc<u64>, pub src1: ScalarSrc<u32> }

    // Divergent branches that keep a stack in the SGPRs.
    group(predicate = ..gfx10) {
        /// Sends the lanes of a mask to a label and the others on. The smaller group runs first.
        #[instruction(encoding = "SOPK", opcode(gfx6 = 17, gfx8 = 16))]
        pub struct SCbranchIFork { pub src0: Sgpr<u64>, pub target: Label }
        /// Sends the lanes of the mask `src0` to the address `src1` and the others on. The smaller group runs first.
        #[instruction(encoding = "SOP2", opcode(gfx6 = 43, gfx8 = 41))]
        pub struct SCbranchGFork { pub src0: ScalarOrInline<u64>, pub src1: ScalarOrInline<u64> }
        /// Runs the lanes that a fork put aside, unless the stack is back at the depth `src0`.
        #[instruction(encoding = "SOP1", opcode(gfx6 = 50, gfx8 = 46))]
        pub struct SCbranchJoin { pub src0: ReadSgpr }
    }

    group(encoding = "SOPK") {
        /// Jumps, and keeps the address of the next instruction.
        #[instruction(
            opcode(gfx9 = 21, gfx10 = 22, gfx11 = 20), name = "s_call_i64", formerly("s_call_b64" = not(gfx1250_insts)),
            classes(CALLS), semantics = |next| (next, Jump(true)),
        )]
        pub struct SCallB64 { #[def] pub sdst: Sgpr<u64>, pub target: Label }

        for (End, what, place) in [(Begin, "Starts", 0), (End, "Closes", 1)] {
            /// {what} a loop that runs its body once for each half of a wave of 64 lanes.
            #[instruction(opcode(gfx10 = 27 + $place, gfx11 = 22 + $place, gfx12 = none), uses(EXEC), defs(EXEC))]
            pub struct SSubvectorLoop $End {
                #[def] pub sdst: Sgpr<u32>, #[tied(sdst)] pub old: Sgpr<u32>, pub target: Label,
            }
        }
    }

    // The wave's state.
    group(encoding = "SOPK") {
        /// Tells tools which version the code was made for. The hardware ignores it.
        #[instruction(opcode(gfx10 = 1), semantics = ())]
        pub struct SVersion { pub imm: Version }
        /// Reads bits of a hardware register.
        #[instruction(opcode(gfx6 = 18, gfx8 = 17, gfx10 = 18, gfx11 = 17), uses(MODE),
            classes(HARDWARE), semantics = |hardware| hardware, select = amdgcn::s_getreg(imm))]
        pub struct SGetregB32 { #[def] pub sdst: Sgpr<u32>, pub imm: HardwareBits }
        /// Writes a register's value to bits of a hardware register.
        #[instruction(opcode(gfx6 = 19, gfx8 = 18, gfx10 = 19, gfx11 = 18), uses(MODE), defs(MODE),
            classes(HARDWARE), semantics = Hardware(src0), select = amdgcn::s_setreg(imm, src0))]
        pub struct SSetregB32 { pub imm: HardwareBits, pub src0: Sgpr<u32> }
        /// Writes a constant to bits of a hardware register.
        #[instruction(opcode(gfx6 = 21, gfx8 = 20, gfx10 = 21, gfx11 = 19), uses(MODE), defs(MODE),
            classes(HARDWARE), semantics = Hardware(literal))]
        pub struct SSetregImm32B32 { pub imm: HardwareBits, pub literal: LiteralBits }
    }

    group(encoding = "SOPP") {
        /// Sets how floats round: two bits for f32, and two above them for f64 and f16.
        #[instruction(opcode(gfx10 = 36, gfx11 = 17), uses(MODE), defs(MODE),
            semantics = |mode| SetMode(with_field(mode, 0, 4, imm.into())))]
        pub struct SRoundMode { pub imm: Bits16 }
        /// Sets whether denormals are kept: two bits for f32, and two above them for f64 and f16.
        #[instruction(opcode(gfx10 = 37, gfx11 = 18), uses(MODE), defs(MODE), classes(SETS_DENORMALS),
            semantics = |mode| SetMode(with_field(mode, 4, 4, imm.into())))]
        pub struct SDenormMode { pub imm: Count }
        /// Kills the wave if the lowest bit is set.
        #[instruction(opcode(gfx6 = 11, gfx11 = 1, gfx1250_insts = none))]
        pub struct SSetkill { pub imm: Count }
        /// Halts the wave, or lets it go on.
        #[instruction(opcode(gfx6 = 13, gfx11 = 2))]
        pub struct SSethalt { pub imm: Count }
        /// Empties the instruction cache.
        #[instruction(opcode(gfx6 = 19, gfx11 = 60), semantics = ())]
        pub struct SIcacheInv;
        /// Sets the upper bits of the VGPR numbers in the instructions that follow, two for each operand.
        #[instruction(opcode(gfx1250_insts = 6), defs(MODE), classes(SWITCHES_VGPRS), semantics = VgprBanks(imm as u8))]
        pub struct SSetVgprMsb { pub imm: Count }
    }

    /// Has vector instructions skipped if the bit of `src0` with the number `src1` is set.
    #[instruction(encoding = "SOPC", opcode(gfx6 = 16, gfx10 = none))]
    pub struct SSetvskip { pub src0: ScalarSrc<u32>, pub src1: ScalarSrc<u32> }
    /// Asks for a new number of VGPRs. SCC tells whether the wave got them.
    #[instruction(encoding = "SOP1", opcode(gfx12 = 83), defs(SCC))]
    pub struct SAllocVgpr { pub src0: ScalarSrc<u32> }
    /// Reads the shader clock.
    #[instruction(encoding = "SOP1", opcode(gfx1250_insts = 6), semantics = |clock| clock,
        select = "llvm.readcyclecounter"())]
    pub struct SGetShaderCyclesU64 { #[def] pub sdst: Sgpr<u64> }

    // A mode in which an index in M0 is added to the VGPR numbers of vector instructions.
    group(predicate = gfx8..gfx10, uses(MODE), defs(MODE)) {
        /// Starts adding the index `src0` to some operands.
        #[instruction(encoding = "SOPC", opcode = 17, uses(M0), defs(M0), ignores(SCC), classes(INDEXED),
            semantics = |mode, m0| (SetMode(mode | INDEXING), M0(with_field(m0, 0, 8, src0)), IndexOperands(imm)))]
        pub struct SSetGprIdxOn { pub src0: ScalarSrc<u32>, pub imm: IndexedOperands }
        /// Stops adding the index.
        #[instruction(encoding = "SOPP", opcode = 28, semantics = |mode| SetMode(mode & !INDEXING))]
        pub struct SSetGprIdxOff;
        /// Changes the index.
        #[instruction(encoding = "SOP1", opcode = 50, uses(M0), defs(M0),
            semantics = |m0| M0(with_field(m0, 0, 8, src0)))]
        pub struct SSetGprIdxIdx { pub src0: ScalarSrc<u32> }
        /// Changes which operands the index is added to.
        #[instruction(encoding = "SOPP", opcode = 29, defs(M0), semantics = IndexOperands(imm))]
        pub struct SSetGprIdxMode { pub imm: IndexedOperands }
    }

    // Messages and tracing.
    group(encoding = "SOPP") {
        /// Sends a message, with M0 as its payload.
        #[instruction(opcode(gfx6 = 16, gfx11 = 54), uses(EXEC, M0), classes(MESSAGE, KMCNT), semantics = (), select = amdgcn::s_sendmsg(imm))]
        pub struct SSendmsg { pub imm: Message }
        /// Sends a message, and halts the wave.
        #[instruction(opcode(gfx6 = 17, gfx11 = 55), uses(EXEC, M0), classes(MESSAGE, KMCNT), semantics = Trap,
            select = amdgcn::s_sendmsghalt(imm))]
        pub struct SSendmsghalt { pub imm: Message }
        /// Raises a performance counter.
        #[instruction(opcode(gfx6 = 20, gfx11 = 56), semantics = ())]
        pub struct SIncperflevel { pub imm: Count }
        /// Lowers a performance counter.
        #[instruction(opcode(gfx6 = 21, gfx11 = 57), semantics = ())]
        pub struct SDecperflevel { pub imm: Count }
        /// Writes M0 into the thread trace.
        #[instruction(opcode(gfx6 = 22, gfx11 = 58), uses(M0), classes(MESSAGE), semantics = ())]
        pub struct STtracedata;
        /// Writes the immediate into the thread trace.
        #[instruction(opcode(gfx10 = 40, gfx11 = 59), semantics = ())]
        pub struct STtracedataImm { pub imm: Bits16 }
    }

    for (B, T, opcode) in [(B32, u32, 76), (B64, u64, 77)] {
        /// Sends a message, whose answer arrives like a scalar load.
        #[instruction(encoding = "SOP1", opcode(gfx11 = $opcode), classes(KMCNT))]
        pub struct SSendmsgRtn $B { #[def] pub sdst: Sgpr<$T>, pub message: Message }
    }
}
