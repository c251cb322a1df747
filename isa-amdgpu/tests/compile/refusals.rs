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
        ("%r = udiv i32 %id, %n; store i32 %r, ptr addrspace(1) %p", "`udiv` on `i32`"),
        ("%r = load i32, ptr null; store i32 %r, ptr addrspace(1) %p", "`load` of `i32` through a `ptr`"),
        ("call void @llvm.amdgcn.s.sleep(i32 1)", "this call of `llvm.amdgcn.s.sleep`"),
        ("%r = load atomic <4 x i32>, ptr addrspace(1) %p monotonic, align 16", "an atomic access to `<4 x i32>`"),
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
    assert!(refusal(&narrow, &FAMILY.target("gfx900").unwrap()).contains("compiling for gfx900 is not supported"));
}

#[test]
fn the_symbols_of_kernels_must_not_clash() {
    let define = |head: &str| format!("define {head}() {{\nret void\n}}\n");
    let source = ["amdgpu_kernel void @a", "amdgpu_kernel void @a.kd", "void @helper"].map(define).concat();
    let expected = "4:1: error: the symbols of `@a.kd` clash with those of another kernel";
    assert_eq!(refusal(&source, &gfx1100()), expected);
}

#[test]
fn a_workgroup_must_fit_the_register_file() {
    let access = |count: u32, line: fn(u32) -> String| (0..count).map(line).collect::<Vec<_>>().join("; ");
    let loads = access(50, |index| format!("%v{index} = load volatile <4 x i32>, ptr addrspace(1) %p"));
    let stores = access(50, |index| format!("store volatile <4 x i32> %v{index}, ptr addrspace(1) %p"));
    let source = |size| kernel(&format!(r#""amdgpu-flat-work-group-size"="1,{size}""#), &format!("{loads}; {stores}"));
    assert!(compile(source(256).as_bytes(), &gfx1100(), Emit::CodeObject).is_ok());
    assert!(refusal(&source(1024), &gfx1100()).contains("more than 192 VGPRs"));
}
