use opsmith::prelude::*;

declare! {
    /// Reaches the last bit.
    #[encoding(fixed(0 = 1))] pub struct LONG { #[bits(192)] last: bool }
    /// Has its opcode as far out as it can be.
    #[encoding(fixed(0 = 0))] pub struct LATE { #[bits(128)] opcode: u32 }
}

fn main() {}
