use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9, uses(M0, MODE))]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
    pub src0: Vgpr<f32>,
}

fn main() {
    assert!(VStep::USES.contains(registers::MODE));
}
