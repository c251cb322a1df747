//! What the back end cannot compile.

use opsmith_amdgpu::features::FAMILY;
use opsmith_amdgpu::{Emit, compile};
use opsmith_core::Target;

use crate::{gfx1100, kernel, wave64};

fn refusal(source: &str, target: &Target) -> String {
    let faults = compile(source.as_bytes(), target, Emit::CodeObject).unwrap_err();
    faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_refusal_names_the_construct_and_its_line() {
    for (body, what) in [
        ("call void @llvm.amdgcn.unheard.of(i32 1)", "the intrinsic `llvm.amdgcn.unheard.of`"),
        ("call void @llvm.amdgcn.s.sleep(i32 %n)", "`llvm.amdgcn.s.sleep` with these operands and this result"),
        ("%r = load atomic <4 x i32>, ptr addrspace(1) %p monotonic, align 16", "an atomic access to `<4 x i32>`"),
        (r#"call void asm sideeffect "", "x"(i32 %n)"#, "the constraint `x` on this operand"),
        (r#"%r = call i1 asm sideeffect "", "=v"()"#, "the constraint `v` on this operand"),
        (r#"%r = call <128 x i64> asm sideeffect "", "=v"()"#, "the constraint `v` on this operand"),
    ] {
        assert_eq!(refusal(&kernel("", body), &gfx1100()), format!("4:1: error: {what} is not supported"));
    }
}

#[test]
fn the_module_must_agree_with_the_target() {
    let narrow = kernel(r#""target-features"="+dpp,+wavefrontsize32""#, "");
    assert!(refusal(&narrow, &wave64()).contains("`+wavefrontsize32`, but the target has waves of 64"));
    let foreign = format!("\ntarget triple = \"nvptx64-nvidia-cuda\"\n{narrow}");
    assert!(refusal(&foreign, &gfx1100()).starts_with("2:"));
}

#[test]
fn a_missing_instruction_is_found_on_another_processor() {
    let source = kernel("", "%r = call i32 @llvm.amdgcn.permlane64(i32 %id); store i32 %r, ptr addrspace(1) %p");
    let expected = "4:1: error: gfx900 has no instruction for `llvm.amdgcn.permlane64`; gfx1100 has";
    assert_eq!(refusal(&source, &FAMILY.target("gfx900").unwrap()), expected);
}

#[test]
fn a_fault_in_inline_assembly_is_blamed_on_its_call() {
    let message = refusal(&kernel("", r#"call void asm sideeffect "s_unheard_of", ""()"#), &gfx1100());
    assert!(message.starts_with("4:1: error: in this inline assembly: "), "{message}");
}

#[test]
fn the_symbols_of_kernels_must_differ() {
    let source = ["@a", "@a.kd"].map(|name| format!("define amdgpu_kernel void {name}() {{\nret void\n}}\n")).concat();
    assert_eq!(refusal(&source, &gfx1100()), "4:1: error: the symbols of `@a.kd` clash with those of another kernel");
}
