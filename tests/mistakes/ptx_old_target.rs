use opsmith::nvptx::{Add, Reg, processors, types};
use opsmith::prelude::*;

fn main() {
    let instruction = Add::<types::Bf16>::new(Reg::new(0), Reg::new(1), Reg::new(2));
    assert_eq!(instruction.print_for::<processors::Sm80>().unwrap(), "add.bf16 %rs0, %rs1, %rs2");
}
