use opsmith::prelude::*;

declare! {
    /// Reaches the last bit.
    #[encoding(fixed(0 = 1))] pub struct LONG { #[bits(191)] last: bool }
    /// Has its opcode as far out as it can be.
    #[encoding(fixed(0 = 0))] pub struct LATE { #[bits(127)] opcode: u32 }
}

fn main() {
    use opsmith::declare::Encoding;
    assert_eq!([LONG::MEMBERS[0].layout.size, LATE::MEMBERS[0].layout.size], [24, 16]);
}
