//! The accesses that are more than one value at the instruction's address.

use opsmith_core::Opaque;

use crate::semantics;

/// The first eight lanes for each matrix give the address of a row.
pub const ROWS: Opaque = semantics::describe!(|a: u64, repeat: crate::Repeat, lane: inputs::Lane| {
    (Generic(a), InRange(lane < 8 * repeat.count()))
});

/// The words that an asynchronous copy reads.
pub const COPIED: Opaque =
    semantics::describe!(|src: u64, size: crate::Imm, src_size: Option<Marked>, part: inputs::Part| {
        (WordAt(src.wrapping_add(4 * u64::from(part))), InRange(4 * part < bytes_read(size, src_size).min(size)))
    });

macro_rules! tiles {
    ($($(#[$doc:meta])* $NAME:ident = $side:ident;)*) => {$(
        $(#[$doc])*
        pub const $NAME: Opaque = semantics::describe!(|
            a: u64, stride: Option<u32>, shape: crate::Shape, major: crate::Major,
            last_type: inputs::LastType, lane: inputs::Lane, part: inputs::Part,
        | Tile::new(Side::$side, shape, last_type, major).word(a, stride, lane, part));
    )*};
}

tiles! {
    /// A lane's words of the left factor of a `wmma`.
    TILE_A = A;
    /// Those of the right factor.
    TILE_B = B;
    /// Those of a sum.
    TILE_C = C;
}
