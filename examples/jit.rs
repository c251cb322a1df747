//! Builds one kernel with no text in between, compiles it for an AMD and an NVIDIA GPU, and runs both on the CPU.

use opsmith::emulator::Launch;
use opsmith::jit::{Kernel, Type};
use opsmith::{amdgpu, nvptx};

const GROUP: u32 = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Each work-item sums some of the products, each workgroup its work-items' sums, and an atomic addition all of those.
    let dot = Kernel::build("dot", [GROUP, 1, 1], |k| {
        let (result, x, y) = (k.buffer("result", Type::F32), k.input("x", Type::F32), k.input("y", Type::F32));
        let (len, stride) = (k.parameter("len", Type::U32), k.parameter("stride", Type::U32));

        let sum = k.variable(Type::F32, 0.0);
        k.for_steps(k.global_id(0), len, stride, |i| sum.set(x.load(i).mul_add(y.load(i), sum.get())));

        let (sums, me) = (k.shared(Type::F32, GROUP), k.local_id(0));
        sums.store(me, sum.get());
        for half in [32, 16, 8, 4, 2, 1] {
            k.barrier();
            k.when(me.lt(half), || sums.store(me, sums.load(me) + sums.load(me + half)));
        }
        k.when(me.eq(0), || _ = result.atomic_add(0, sums.load(0)));
    })?;

    let code_object = amdgpu::compile_kernels(&[&dot], &amdgpu::target("gfx1100")?, amdgpu::Emit::CodeObject)?;
    let ptx = nvptx::compile_kernels(&[&dot], &nvptx::target("sm_80", None)?)?;
    let on_amd = amdgpu::emulator::Kernel::new(&code_object, "dot")?;
    let on_nvidia = nvptx::emulator::Kernel::new(ptx.as_bytes(), "dot")?;

    let (x, y): (Vec<f32>, Vec<f32>) = (0..1000_u16).map(|i| (f32::from(i), f32::from(i % 3))).unzip();
    for (name, kernel) in [("gfx1100", &on_amd as _), ("sm_80", &on_nvidia as _)] {
        let mut result = [0.0_f32];
        let launch = Launch::new([4, 1, 1], dot.workgroup()).buffer(&mut result).input(&x).input(&y);
        launch.value(1000_u32).value(4 * GROUP).run(kernel)?;
        assert_eq!(result[0], x.iter().zip(&y).map(|(x, y)| x * y).sum::<f32>());
        println!("{name}: {}", result[0]);
    }
    Ok(())
}
