use opsmith::prelude::*;

#[encoding(size = 2, fixed(12..=15 = 0xa))]
pub struct TINY {
    #[bits(0..=7)]
    opcode: u32,
}

fn main() {
    assert_eq!(<TINY as opsmith::declare::Encoding>::MEMBERS[0].layout.size, 2);
}
