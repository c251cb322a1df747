//! The classes of instructions. Passes ask for these, and never for a mnemonic.

opsmith_core::members! { opsmith_core::Classes:
    /// Runs on the scalar ALU.
    SALU,
    /// Runs on the vector ALU.
    VALU,
    /// Runs on the vector ALU's slower unit for reciprocals, roots and other transcendental functions.
    TRANS,
    /// Reads or writes the one lane that a scalar selects.
    ONE_LANE,
    /// On gfx9, keeps the upper half of a 16-bit result's register, although it has no `op_sel`.
    KEEPS_HALF,
    /// Reads denormal sources as they are, whatever MODE says.
    KEEPS_DENORMALS,
    /// Goes through the scalar cache.
    SMEM,
    /// Goes through the vector memory path.
    VMEM,
    /// Goes to the local or the global data share.
    LDS,
    /// Serves as padding between functions.
    FILLER,
    /// Gives the address of the next instruction.
    READS_PC,
    /// Jumps by as many bytes from the next instruction as its source says.
    JUMPS_BY_SOURCE,
    /// Adds its two sources, as code does that works out an address.
    ADDS,
    /// Subtracts its second source from its first, likewise.
    SUBTRACTS,
}
