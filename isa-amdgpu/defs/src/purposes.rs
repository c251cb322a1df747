//! What operands are for. A type states what holds for all its operands, and a field the rest with `#[purpose(..)]`.

opsmith_core::members! { opsmith_core::Purposes:
    /// What a memory instruction stores, or the argument of an atomic.
    DATA,
    /// Says for the whole wave where a buffer or an image lies: a descriptor, or the scalar offset beside one.
    DESCRIPTOR,
    /// What a dot product or a product of matrices is added to.
    SUM,
    /// Says which elements a sparse factor keeps.
    SPARSITY,
    /// The number of the one lane that is read or written.
    LANE,
    /// What the result's register held, of which the result replaces only some bits.
    REST,
    /// A modifier that takes the first source from another lane.
    OTHER_LANE,
    /// A modifier with which some bits or lanes of the result's registers may stay as they were.
    PARTIAL,
    /// A modifier that bears on caching or on waiting, and changes no value.
    HINT,
}
