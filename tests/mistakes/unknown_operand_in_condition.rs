use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9, uses(M0 = operand(dst)))]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
}

fn main() {}
