//! How many instructions have semantics.

use opsmith::amdgpu::AMDGPU;

#[test]
fn nine_of_ten_compute_instructions_have_semantics() {
    const GRAPHICS: [&str; 2] = ["image_", "exp"];
    let is_enough = ["gfx803", "gfx942", "gfx1100", "gfx1201"].map(super::target).map(|target| {
        let present = AMDGPU.instructions.iter().filter(|desc| desc.exists_on(&target));
        let compute = present.filter(|desc| !GRAPHICS.iter().any(|start| desc.mnemonic(&target).starts_with(start)));
        let (with, without): (Vec<_>, Vec<_>) = compute.partition(|desc| desc.on(&target).semantics.is_some());
        let lacking: Vec<_> = without.iter().map(|desc: &&&opsmith::Desc| desc.mnemonic(&target)).collect();
        println!("{target}: {} of {}; not {}", with.len(), with.len() + lacking.len(), lacking.join(" "));
        with.len() >= 9 * lacking.len()
    });
    assert_eq!(is_enough, [true; 4]);
}
