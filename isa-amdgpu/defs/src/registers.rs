//! The registers that an instruction can touch without naming them.

opsmith_core::members! { opsmith_core::Registers:
    /// The count of outstanding asynchronous copies.
    ASYNCCNT,
    /// The mask of active lanes.
    EXEC,
    /// Where the wave's scratch memory starts.
    FLAT_SCR,
    /// The scalar register for indices, LDS bounds and message payloads.
    M0,
    /// How floats round, and whether denormals are kept.
    MODE,
    /// The scalar unit's condition bit.
    SCC,
    /// The count of outstanding tensor copies.
    TENSORCNT,
    /// The vector unit's condition mask.
    VCC,
}
