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

    /// Is carried out by the sequencer itself, as branches and waits are.
    CONTROL,
    /// Ends the wave.
    ENDS,
    /// Always goes on somewhere else.
    JUMPS,
    /// Jumps, and keeps the address to come back to.
    CALLS,
    /// Enters the trap handler, which need not come back.
    TRAPS,
    /// Leaves the trap handler.
    RESUMES,
    /// Only lets time pass.
    NOP,
    /// Keeps the instructions that follow together.
    CLAUSE,
    /// Tells the workgroup that the wave has come here.
    BARRIER,

    /// Waits for the counters among its classes. Without this class, an instruction raises them.
    WAITS,
    /// Waits for the register reads and writes that its one operand counts.
    WAITS_FOR_ALU,
    /// The counter of vector loads.
    LOADCNT,
    /// The counter of vector stores.
    STORECNT,
    /// The counter of image samples.
    SAMPLECNT,
    /// The counter of ray intersections.
    BVHCNT,
    /// The counter of exports and parameter loads.
    EXPCNT,
    /// The counter of LDS accesses.
    DSCNT,
    /// The counter of scalar accesses and messages.
    KMCNT,
    /// The counter of address translations.
    XCNT,

    /// Its address may lie in global, scratch or local memory.
    FLAT,
    /// Accesses a buffer.
    BUFFER,
    /// Accesses an image.
    IMAGE,
    /// Loads from LDS beside the queue of the other LDS accesses.
    LDS_DIRECT,
    /// Sends values to the graphics pipeline.
    EXPORT,
    /// Sends M0 out of the compute unit.
    MESSAGE,
    /// Loads or stores only the lower half of its data register.
    LOWER_HALF,
    /// Loads or stores only the upper half of its data register.
    UPPER_HALF,

    /// Reads or writes a hardware register.
    HARDWARE,
    /// Sets whether denormals are kept.
    SETS_DENORMALS,
    /// Adds M0 to the numbers of registers, or has later instructions do so.
    INDEXED,
    /// Has later instructions name other VGPRs than their fields say, by the bits of its one operand.
    SWITCHES_VGPRS,
    /// Needs M0 as soon as it is issued.
    READS_M0_EARLY,
    /// Reads the first active lane.
    FIRST_LANE,
    /// Moves values between lanes through the permutation network.
    PERMUTES,
    /// Shifts 64 bits by its first source.
    WIDE_SHIFT,
    /// Adds a dot product to a sum.
    DOT,
    /// Adds a product of matrices to a sum.
    MATRIX,
    /// Multiplies matrices of f32, which the systolic array cannot.
    SINGLE,
    /// Uses the fused multiplier for f64.
    DOUBLE,
    /// A product that takes 2 passes. Of several such classes, the highest counts.
    PASSES_2,
    /// A product that takes 4 passes.
    PASSES_4,
    /// A product that takes 8 passes.
    PASSES_8,
    /// A product that takes 16 passes. Like the others, half as many if it chooses formats and none has 8 bits.
    PASSES_16,
    /// A product that takes half its passes from CDNA 3 on.
    HALVED_ON_CDNA3,
}
