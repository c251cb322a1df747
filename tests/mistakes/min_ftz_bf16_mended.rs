use opsmith::nvptx::{Min, Reg, processors, types};
use opsmith::prelude::*;

fn main() {
    let min = Min::<types::F16>::new(Reg::new(0), Reg::new(1), Reg::new(2)).with_ftz(true);
    assert!(min.print_for::<processors::Sm80>().unwrap().starts_with("min.ftz."));
}
