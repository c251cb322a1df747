use opsmith::prelude::*;

#[encoding(fixed(24..=31 = 0xab))]
pub struct TINY {
    #[bits(0..=7)]
    value: u32,
    #[bits(7..=15)]
    opcode: u32,
}

fn main() {}
