//! Compiling the bundled kernel, from IR text to a code object and to PTX.

use std::hint::black_box;

use criterion::Criterion;
use opsmith::amdgpu::{self, Emit};
use opsmith::nvptx;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (gfx1100, sm_80) = (amdgpu::features::FAMILY.target("gfx1100").unwrap(), nvptx::target("sm_80", None).unwrap());
    criterion.bench_function("compile/gfx1100", |bencher| {
        let source = include_bytes!("../examples/divide.ll");
        bencher.iter(|| amdgpu::compile(black_box(source), &gfx1100, Emit::CodeObject).unwrap());
    });
    criterion.bench_function("compile/sm_80", |bencher| {
        let source = include_bytes!("../examples/divide_ptx.ll");
        bencher.iter(|| nvptx::compile(black_box(source), &sm_80).unwrap());
    });
    criterion.final_summary();
}
