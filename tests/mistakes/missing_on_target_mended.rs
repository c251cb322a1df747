use opsmith::amdgpu::instructions::VInterpP10F32;
use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::processors;

fn main() {
    let step = VInterpP10F32::new(v(0), v(1), v(2), v(3));
    assert_eq!(step.encode_for::<processors::Gfx1100>().unwrap().len(), 8);
}
