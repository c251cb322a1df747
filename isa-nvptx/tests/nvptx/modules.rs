//! Whole modules: their headers, their names and their errors.

use crate::{compile, kernel};

const TYPED_POINTERS: &str = r#"target triple = "nvptx64-nvidia-cuda"
@tile.0 = internal addrspace(3) global [64 x float] undef, align 4
define void @negate(float addrspace(1)* %out, float %x) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %minus = fneg float %x
  %cell = getelementptr [64 x float], [64 x float] addrspace(3)* @tile.0, i32 0, i32 3
  store float %minus, float addrspace(3)* %cell
  call void @llvm.nvvm.barrier0()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %write, label %done
write:
  %at = getelementptr float, float addrspace(1)* %out, i64 2
  store float %minus, float addrspace(1)* %at
  br label %done
done:
  ret void
}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
!nvvm.annotations = !{!0}
!0 = !{void (float addrspace(1)*, float)* @negate, !"kernel", i32 1, !"maxntidx", i32 64}
"#;

#[test]
fn a_module_with_typed_pointers_compiles() {
    let expected = ".version 7.0
.target sm_80
.address_size 64

.shared .align 4 .b8 $variable0[256];

.visible .entry negate(
	.param .u64 .ptr .global .align 1 $param0,
	.param .b32 $param1
)
.maxntid 64, 1, 1
{
	.reg .pred %p<1>;
	.reg .b32 %r<3>;
	.reg .b64 %rd<1>;
	ld.param.b64 %rd0, [$param0];
	ld.param.b32 %r0, [$param1];
	mov.b32 %r1, %tid.x;
	xor.b32 %r2, %r0, -2147483648;
	st.shared.b32 [$variable0+12], %r2;
	bar.sync 0;
	setp.eq.b32 %p0, %r1, 0;
	@!%p0 bra $block2;
$block1:
	st.global.b32 [%rd0+8], %r2;
$block2:
	ret;
}
";
    assert_eq!(compile("sm_80", TYPED_POINTERS).unwrap(), expected);
}

#[test]
fn the_version_is_the_lowest_that_serves_unless_one_is_asked_for() {
    let version = |target, source: &str| compile(target, source).map(|ptx| ptx[".version ".len()..][..3].to_owned());
    let (empty, widens) =
        (kernel("", "", ""), kernel("ptr %p, bfloat %a", "", "%r = fpext bfloat %a to float; store float %r, ptr %p"));
    for (target, expected) in
        [("sm_50", "4.0"), ("sm_80", "7.0"), ("sm_90a", "8.0"), ("sm_121f", "8.8"), ("sm_80@8.0", "8.0")]
    {
        assert_eq!(version(target, &empty).unwrap(), expected);
    }
    assert_eq!(version("sm_80", &widens).unwrap(), "7.1");
    assert!(compile("sm_80@7.0", &widens).unwrap().contains("shl.b32"));
    assert_eq!(version("sm_90@7.0", &empty).unwrap_err(), "sm_90 needs PTX 7.8 or later, not 7.0");
    assert!(version("sm_80@7.9", &empty).unwrap_err().starts_with("unknown PTX version `7.9`"));
}

#[test]
fn errors_name_the_construct_and_its_line() {
    let named = |name| kernel("", "", "").replace("@k", name);
    let large =
        "@t = addrspace(3) global [50000 x i8] undef\n".to_owned() + &kernel("", "", "store i8 0, ptr addrspace(3) @t");
    let cases = [
        ("target triple = \"amdgcn-amd-amdhsa\"".to_owned(), 1, "the module is for `amdgcn-amd-amdhsa`"),
        ("target triple = \"nvptx-nvidia-cuda\"".to_owned(), 1, "needs `nvptx64-nvidia-cuda`"),
        (named("@a.b"), 1, "`a.b` is no PTX name"),
        (named("@\"$param0\""), 1, "is no PTX name"),
        (named("@WARP_SZ"), 1, "is reserved"),
        ("define void @f() {\nret void\n}".to_owned(), 1, "no kernel"),
        (kernel("", "", "call void @llvm.amdgcn.s.barrier()"), 2, "`llvm.amdgcn.s.barrier` is not supported"),
        (kernel("", "", "call void @llvm.nvvm.bar.sync(i32 16)"), 2, "from 0 to 15"),
        (
            kernel("ptr %p, double %x", "", "%r = call double @llvm.sin.f64(double %x); store double %r, ptr %p"),
            2,
            "`llvm.sin` on `double`",
        ),
        (kernel("", r#""nvvm.cluster_dim"="2""#, ""), 1, "`nvvm.cluster_dim`"),
        (large, 2, "over 48 KiB of static shared memory needs sm_90a"),
    ];
    for (source, line, words) in cases {
        let error = compile("sm_80", &source).unwrap_err();
        assert!(error.starts_with(&format!("{line}:")) && error.contains(words), "{error}");
    }
}

#[test]
fn each_kernel_reports_its_own_error() {
    let source =
        ["a", "b"].map(|name| format!("define ptx_kernel void @{name}() {{\ncall void @llvm.odd()\nret void\n}}\n"));
    let errors = compile("sm_80", &source.concat()).unwrap_err();
    assert_eq!(errors.lines().map(|line| &line[..2]).collect::<Vec<_>>(), ["2:", "6:"]);
}

#[test]
fn damaged_text_compiles_or_gives_an_error_with_a_place() {
    let (target, words) = (opsmith_nvptx::target("sm_80", None).unwrap(), Vec::from_iter(TYPED_POINTERS.split(' ')));
    for (at, word) in
        (0..words.len()).flat_map(|at| ["", "i1", "i8", "half", "<3 x i16>", "%x", "-1"].map(|word| (at, word)))
    {
        let mut damaged = words.clone();
        damaged[at] = word;
        match opsmith_nvptx::compile(damaged.join(" ").as_bytes(), &target) {
            Ok(ptx) => assert!(ptx.starts_with(".version")),
            Err(errors) => assert!((1..=22).contains(&errors[0].place.line)),
        }
    }
}

#[test]
fn only_opencl_is_told_which_arguments_are_shared_memory() {
    let for_triple = |system: &str| {
        let source = format!("target triple = \"nvptx64-nvidia-{system}\"\n{}", kernel("ptr addrspace(3) %s", "", ""));
        compile("sm_80", &source).unwrap().contains(".ptr .shared")
    };
    assert_eq!([for_triple("cuda"), for_triple("nvcl")], [false, true]);
}
