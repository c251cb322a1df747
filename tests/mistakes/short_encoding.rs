use opsmith::prelude::*;

#[encoding(size = 1, fixed(12..=15 = 0xa))]
pub struct TINY {
    #[bits(0..=7)]
    opcode: u32,
}

fn main() {}
