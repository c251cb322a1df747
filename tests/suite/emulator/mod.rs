//! The emulator, and the checks that hold the declarations against their semantics.

mod coverage;
mod effects;
mod faults;
mod launches;
mod matrix;
mod patterns;
mod ptx;
mod values;

use opsmith::Target;
use opsmith::amdgpu::emulator::Kernel;
use opsmith::amdgpu::{self, features};
use opsmith::emulator::{Launch, Stepper};

/// The kernel `k` with this code, many registers, 4 KiB of LDS, and `settings` in its descriptor.
fn kernel_with(target: &Target, code: &str, settings: &str) -> Kernel {
    let registers = match target.has::<features::gfx90a_insts>() {
        true => ".amdhsa_next_free_vgpr 512\n.amdhsa_accum_offset 256",
        false => ".amdhsa_next_free_vgpr 256",
    };
    let source = format!(
        ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n{code}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{registers}
        .amdhsa_next_free_sgpr 80\n.amdhsa_group_segment_fixed_size 4096\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
        {settings}\n.end_amdhsa_kernel\n"
    );
    let object = amdgpu::assemble(target, &source).unwrap_or_else(|faults| panic!("{target}: {}", faults[0]));
    Kernel::new(&object.write().unwrap(), "k").unwrap()
}

/// A processor by its name, with `:64` for waves of 64 where those are not the default.
fn target(name: &str) -> Target {
    match name.strip_suffix(":64") {
        Some(name) => crate::target(name).adjusted("+wavefrontsize64").unwrap(),
        None => crate::target(name),
    }
}

fn kernel(processor: &str, code: &str) -> Kernel {
    kernel_with(&target(processor), &format!("{code}\ns_endpgm"), "")
}

/// One whole wave that is about to run `code`.
fn wave(processor: &str, code: &str) -> Stepper<'static> {
    let lanes = if target(processor).has::<features::wavefrontsize64>() { 64 } else { 32 };
    Launch::new([1; 3], [lanes, 1, 1]).step(&kernel(processor, code)).unwrap()
}

/// Runs a wave to its end, and returns a register.
fn finally(wave: &mut Stepper<'_>, register: &str) -> Vec<u64> {
    while wave.step_wave(0).unwrap().is_some() {}
    wave.register(0, register).unwrap()
}
