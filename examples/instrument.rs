//! Loads a code object, walks its blocks and live registers, puts instructions in, and writes it back.
//!
//! The new instructions hold each result of a matrix multiply below a limit. `--list FILE` lists another code object.

use opsmith::amdgpu::binary::{Editor, functions};
use opsmith::amdgpu::codes::banks::VGPR;
use opsmith::amdgpu::{self, Emit, instructions::*, object::ObjectFile, prelude::*};
use opsmith::emulator::Launch;

const LIMIT: f32 = 100.0;

fn list(file: &ObjectFile<'_>) {
    for function in functions(file) {
        let live = function.liveness();
        println!("{}:", function.name.as_deref().unwrap_or_default().escape_debug());
        for (number, block) in function.blocks.iter().enumerate() {
            let first = block.instructions.start;
            println!("  block {number}, to {:?}, starts with {} live", block.successors, live.before(first));
            for at in &function.instructions[block.instructions.clone()] {
                println!("    {:56} writes {:14} reads {}", at.inst.to_text(&function.target), at.defs, at.uses);
            }
        }
    }
}

fn limit_stores(file: &ObjectFile<'_>) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut editor = Editor::new(file);
    for function in functions(file) {
        let live = function.liveness();
        for (index, at) in function.instructions.iter().enumerate() {
            let Some(store) = GlobalStoreB32::from_view(at.inst.view()) else { continue };
            let spare = v(live.before(index).first_gap(VGPR, 1).ok_or("every VGPR is live")?);
            editor.insert(&function, index, VMinF32::new(spare, LIMIT, store.vdata.to_operand()));
            editor.replace(&function, index, GlobalStoreB32 { vdata: spare.into(), ..store });
        }
    }
    Ok(editor.write()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Some(path) = std::env::args_os().skip_while(|argument| argument != "--list").nth(1) {
        list(&ObjectFile::read(&std::fs::read(path)?)?);
        return Ok(());
    }
    let original = amdgpu::compile(include_bytes!("matmul.ll"), &amdgpu::target("gfx1100")?, Emit::CodeObject)?;
    let patched = limit_stores(&ObjectFile::read(&original)?)?;
    list(&ObjectFile::read(&patched)?);

    let (a, b): (Vec<f32>, Vec<f32>) = (0..4096_u16).map(|at| (1.0, f32::from(at % 4))).unzip();
    for (code, expected) in [(original, [0.0, 64.0, 128.0, 192.0]), (patched, [0.0, 64.0, LIMIT, LIMIT])] {
        let (kernel, mut c) = (amdgpu::emulator::Kernel::new(&code, "matmul")?, vec![0.0_f32; 64]);
        Launch::new([1; 3], [64, 1, 1]).buffer(&mut c).input(&a).input(&b).value(64).run(&kernel)?;
        assert_eq!(c[..4], expected);
    }
    Ok(())
}
