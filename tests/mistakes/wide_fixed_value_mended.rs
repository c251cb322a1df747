use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9, fixed(wait_exp = 7))]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
}

fn main() {
    let target = features::FAMILY.target("gfx1100").unwrap();
    assert_eq!(VStep::new(v(0)).encode(&target).unwrap()[1], 7);
}
