//! Declares an instruction outside opsmith. The compiler, the assembler, the disassembler, the checker and the emulator
//! all use it, because the target that they are given names the instruction set.

use opsmith::amdgpu::check::Checker;
use opsmith::amdgpu::object::ObjectFile;
use opsmith::amdgpu::{self, AMDGPU, Emit, Listing, prelude::*};
use opsmith::emulator::Launch;
use opsmith::jit::{Kernel, Type};

/// The distance between two numbers without a sign.
#[rustfmt::skip]
#[instruction(encoding = "VOP3", predicate = "gfx11", opcode = 0x3f0,
    select = sub(umax(src0, src1), umin(src0, src1)), semantics = src0.abs_diff(src1))]
pub struct VDistanceU32 { #[def] pub vdst: Vgpr<u32>, pub src0: Src<u32>, pub src1: Src<u32> }

isa! { static EXTENDED; extends AMDGPU; use VDistanceU32; }

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = EXTENDED.target("gfx1100")?;

    // The compiler selects it by its pattern.
    let kernel = Kernel::build("distances", [4, 1, 1], |k| {
        let (numbers, from, i) = (k.buffer("numbers", Type::U32), k.parameter("from", Type::U32), k.local_id(0));
        let number = numbers.load(i);
        numbers.store(i, number.max(from) - number.min(from));
    })?;
    let code = amdgpu::compile_kernels(&[&kernel], &target, Emit::CodeObject)?;

    // The disassembler prints it.
    let mut listing = Vec::new();
    Listing::new(&code)?.write("distances", &target, &mut listing)?;
    let listing = String::from_utf8(listing)?;
    println!("{}", listing.lines().find(|line| line.contains("v_distance_u32")).ok_or("it was not selected")?);

    // The emulator runs its semantics.
    let mut numbers = [0_u32, 7, 10, 99];
    let runnable = amdgpu::emulator::Kernel::new(&code, "distances")?.with_isa(&EXTENDED);
    Launch::new([1; 3], kernel.workgroup()).buffer(&mut numbers).value(10_u32).run(&runnable)?;
    assert_eq!(numbers, [10, 3, 0, 89]);

    // The assembler reads it, and the checker knows that it reads `v1`.
    let object: ObjectFile = amdgpu::assemble(&target, "ds_load_b32 v1, v0\nv_distance_u32 v2, v1, 10")?;
    let findings = Checker::new(Default::default()).object(&object)?;
    assert_eq!(findings[0].cure, ["s_waitcnt lgkmcnt(0)"]);
    println!("{}", findings[0].message);
    Ok(())
}
