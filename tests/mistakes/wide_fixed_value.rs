use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9, fixed(wait_exp = 8))]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
}

fn main() {}
