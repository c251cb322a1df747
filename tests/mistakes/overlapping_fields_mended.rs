use opsmith::prelude::*;

#[encoding(fixed(24..=31 = 0xab))]
pub struct TINY {
    #[bits(0..=7)]
    value: u32,
    #[bits(8..=15)]
    opcode: u32,
}

fn main() {
    assert_eq!(<TINY as opsmith::declare::Encoding>::MEMBERS[0].layout.size, 4);
}
