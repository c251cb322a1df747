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
    /// Goes through the scalar cache.
    SMEM,
    /// Goes through the vector memory path.
    VMEM,
    /// Goes to the local or the global data share.
    LDS,
}
