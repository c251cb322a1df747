//! A plain product of 256 by 256 floats: in scalar Rust, and emulated on one thread.

use std::hint::black_box;

use criterion::Criterion;
use opsmith::amdgpu::{self, Emit};
use opsmith::emulator::{Kernel, Launch};
use opsmith::nvptx;

use crate::{example, time};

const SIDE: usize = 256;

fn native(c: &mut [f32], a: &[f32], b: &[f32], side: usize) {
    for (index, sum) in c.iter_mut().enumerate() {
        *sum = (0..side).map(|k| a[index / side * side + k] * b[k * side + index % side]).sum();
    }
}

pub fn bench(criterion: &mut Criterion) {
    let source = example("matmul.ll");
    let gfx1100 = amdgpu::target("gfx1100").unwrap();
    let object = amdgpu::compile(source.as_bytes(), &gfx1100, Emit::CodeObject).unwrap();
    let renamed = source.replace("amdgpu_kernel", "ptx_kernel").replace("amdgcn.workitem.id", "nvvm.read.ptx.sreg.tid");
    let renamed = renamed.replace("amdgcn.workgroup.id", "nvvm.read.ptx.sreg.ctaid");
    let ptx = nvptx::compile(renamed.as_bytes(), &nvptx::target("sm_80", None).unwrap()).unwrap();
    let kernels: [(&str, &dyn Kernel); 2] = [
        ("gfx1100", &amdgpu::emulator::Kernel::new(&object, "matmul").unwrap()),
        ("sm_80", &nvptx::emulator::Kernel::new(ptx.as_bytes(), "matmul").unwrap()),
    ];

    let [a, b] = [7, 11].map(|period| Vec::from_iter((0..SIDE * SIDE).map(|index| (index % period) as f32)));
    let (mut expected, mut c) = (vec![0.0; SIDE * SIDE], vec![0.0_f32; SIDE * SIDE]);
    native(&mut expected, &a, &b, SIDE);
    let mut group = criterion.benchmark_group("matmul");
    group.bench_function("native", |bencher| time(bencher, || native(black_box(&mut c), &a, &b, black_box(SIDE))));
    for (name, kernel) in kernels {
        group.bench_function(name, |bencher| {
            c.fill(0.0);
            time(bencher, || {
                let launch = Launch::new([SIDE as u32 / 64, SIDE as u32, 1], [64, 1, 1]);
                let mut launch = launch.buffer(&mut c).input(&a).input(&b).value(SIDE as u32);
                launch.threads = Some(1);
                launch.run(kernel).unwrap();
            });
            assert_eq!(c, expected);
        });
    }
}
