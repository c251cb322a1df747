//! Runs the fuzz targets, which assert for themselves, on the examples and on the inputs that once showed a fault.

#[path = "../../fuzz/exercises.rs"]
mod exercises;

use std::fs;
use std::path::Path;

use opsmith::amdgpu::{self, Emit};

use crate::target;

fn exercise(name: &str, input: &[u8]) {
    match name {
        "machine_code" => exercises::machine_code(input),
        "assembly" => exercises::assembly(input),
        "ptx" => exercises::ptx(input),
        "ir" => exercises::ir(input),
        "container" => exercises::container(input),
        "launch" => exercises::launch(input),
        _ => panic!("there is no fuzz target `{name}`"),
    }
}

#[test]
fn the_examples_pass() {
    let module = include_bytes!("../../examples/matmul.ll");
    let object = amdgpu::compile(module, &target("gfx1100"), Emit::CodeObject).unwrap();
    for (name, input) in
        [("ir", &module[..]), ("machine_code", &object), ("assembly", include_bytes!("../../examples/unordered.s"))]
    {
        exercise(name, &[b"gfx1100\n", input].concat());
    }
    exercise("container", &object);
    exercise("ptx", include_bytes!("../../examples/faulty.ptx"));
    exercise("launch", include_bytes!("../../examples/matmul.json"));
}

#[test]
fn what_fuzzing_found_stays_mended() {
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/found").read_dir().unwrap() {
        let path = file.unwrap().path();
        println!("{}", path.display());
        exercise(path.extension().unwrap().to_str().unwrap(), &fs::read(&path).unwrap());
    }
}
