use opsmith::nvptx::{Min, Reg, types};

fn main() {
    let min = Min::<types::B32>::new(Reg::new(0), Reg::new(1), Reg::new(2));
    assert_eq!(min.d, Reg::new(0));
}
