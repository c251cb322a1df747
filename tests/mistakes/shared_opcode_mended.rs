use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9)]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
    pub src0: Vgpr<f32>,
}

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 10)]
pub struct VLeap {
    #[def]
    pub vdst: Vgpr<f32>,
    pub src0: Vgpr<f32>,
}

isa! {
    static STEPS;
    use VStep;
    use VLeap;
}

fn main() {
    assert_eq!(STEPS.instructions.len(), 2);
}
