//! Compiling kernels, from IR text to a code object or to PTX.

use std::fs;
use std::hint::black_box;
use std::path::Path;

use criterion::Criterion;
use opsmith::amdgpu::{self, Emit};
use opsmith::nvptx;

use crate::{example, inputs, time};

/// A pass compiles each module of a folder `compile/CPU`, or else one of the examples.
pub fn bench(criterion: &mut Criterion) {
    let read_all =
        |folder: &Path| folder.read_dir().unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
    let sets: Vec<(String, Vec<Vec<u8>>)> = match inputs("compile") {
        Some(folders) => folders.into_iter().map(|(cpu, folder)| (cpu, read_all(&folder))).collect(),
        None => vec![
            ("gfx1100".into(), vec![example("divide.ll").into()]),
            ("sm_80".into(), vec![example("divide_ptx.ll").into()]),
        ],
    };
    let mut group = criterion.benchmark_group("compile");
    for (cpu, modules) in sets {
        let (amd, ptx) = (amdgpu::target(&cpu), nvptx::target(&cpu, None));
        let compile = |module: &Vec<u8>| match &amd {
            Ok(target) => _ = black_box(amdgpu::compile(module, target, Emit::CodeObject).unwrap()),
            Err(_) => _ = black_box(nvptx::compile(module, ptx.as_ref().unwrap()).unwrap()),
        };
        group.bench_function(cpu, |bencher| time(bencher, || modules.iter().for_each(compile)));
    }
}
