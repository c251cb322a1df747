use opsmith::amdgpu::prelude::*;

#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 9, uses(M0 = operand(vdst)))]
pub struct VStep {
    #[def]
    pub vdst: Vgpr<f32>,
}

fn main() {
    let target = features::FAMILY.target("gfx1100").unwrap();
    assert!(VStep::new(v(0)).to_inst().effects(&target).uses.contains(registers::M0));
}
