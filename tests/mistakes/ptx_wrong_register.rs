use opsmith::nvptx::{Mov, Reg, types};

fn main() {
    let mut copy = Mov::<types::F32>::new(Reg::new(0), 1.0);
    copy.d = Reg::<types::F64>::new(1);
    assert_ne!(copy.d, Reg::new(0));
}
