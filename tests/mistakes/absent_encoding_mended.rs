use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9)]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
    pub src0: Vgpr<f32>,
}

fn main() {
    assert!(VStep::DESC.exists_on(&features::FAMILY.target("gfx1100").unwrap()));
}
