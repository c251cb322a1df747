//! The typed API, and reading and checking single instructions.

use opsmith_core::Instruction;
use opsmith_nvptx::types::{B32, Bf16, F32, Pred};
use opsmith_nvptx::{Ld, Min, Reg, Space, Vector, parse, target};

fn error(line: &str, name: &str, version: &str) -> String {
    parse(line, &target(name, Some(version)).unwrap()).unwrap_err().message().to_owned()
}

#[test]
fn structs_print_and_parse() {
    let sm_80 = target("sm_80", None).unwrap();
    let mut min = Min::<F32>::new(Reg::new(0), Reg::new(1), Reg::new(2)).with_ftz(true).with_nan(true);
    min.guard = Reg::<Pred>::new(3).into();
    assert_eq!(min.print(&sm_80).unwrap(), "@%p3 min.ftz.NaN.f32 %r0, %r1, %r2");
    assert_eq!(Min::<F32>::parse("@%p3 min.NaN.f32.ftz %r0, %r1, %r2", &sm_80), Ok(min));
    assert!(min.nan().0);

    let load = Ld::<B32>::new([Reg::new(1), Reg::new(5)], (Reg::new(2), -8));
    let load = load.with_space(Space::Shared).with_vector(Vector::V2);
    assert_eq!(load.print(&sm_80).unwrap(), "ld.shared.v2.b32 {%r1, %r5}, [%rd2+-8]");
    assert_eq!(Ld::parse(&load.print(&sm_80).unwrap(), &sm_80), Ok(load));
}

#[test]
fn a_constant_of_another_nature_than_its_list_prints_as_it_was_read() {
    let sm_80 = target("sm_80", None).unwrap();
    for line in [
        "st.v2.b32 [%rd0], {%r1, 0d3FF8000000000000}",
        "mov.b64 %rd0, {0d3FF8000000000000, %r1}",
        "tex.a1d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%rd0, {3, 0f3F800000}]",
    ] {
        assert_eq!(parse(line, &sm_80).unwrap().to_text(&sm_80), line);
    }
}

#[test]
fn a_list_cannot_be_built_into_a_plain_operand() {
    let sm_80 = target("sm_80", None).unwrap();
    let mut inst = parse("add.u32 %r0, %r1, %r2", &sm_80).unwrap();
    let last = inst.operands()[2];
    inst.operands_mut()[2] = inst.list([last]);
    assert!(opsmith_nvptx::text::Checker::new(&sm_80).check(inst.view()).is_err());
}

#[test]
fn bf16_has_no_ftz() {
    let line = "min.ftz.bf16 %rs0, %rs1, %rs2";
    assert_eq!(
        error(line, "sm_90", "9.0"),
        "`.ftz` does not exist for `.bf16`; `min` takes it with .f16, .f16x2 and .f32"
    );
    let sm_80 = target("sm_80", None).unwrap();
    assert!(Min::<Bf16>::parse(line, &sm_80).is_err());
    assert!(Min::<Bf16>::parse(&line.replace(".ftz", ""), &sm_80).is_ok());
}

#[test]
fn a_form_or_a_modifier_needs_its_target_and_version() {
    let cases = [
        ("add.bf16 %rs0, %rs1, %rs2", "sm_80", "9.0", "`add.bf16` needs sm_90; this module targets sm_80"),
        ("add.bf16 %rs0, %rs1, %rs2", "sm_80", "7.0", "`add.bf16` needs sm_90 and PTX 7.8; this module targets sm_80"),
        ("cvt.f32.bf16 %r0, %rs1", "sm_80", "7.0", "`cvt.f32.bf16` needs PTX 7.1; this module has `.version 7.0`"),
        ("min.NaN.f32 %r0, %r1, %r2", "sm_75", "9.0", "`.NaN` needs sm_80; this module targets sm_75"),
        ("fence.sc.cluster", "sm_80", "9.0", "`.cluster` needs sm_90; this module targets sm_80"),
        ("mov.u32 %r0, %clusterid.x", "sm_89", "8.0", "`%clusterid` needs sm_90; this module targets sm_89"),
        (
            "ld.volatile.local.b32 %r0, [%rd0]",
            "sm_80",
            "8.0",
            "`.volatile` with `.local` needs PTX 9.1; this module has `.version 8.0`",
        ),
        (
            "cvt.rs.f16x2.f32 %r0, %r1, %r2, %r3",
            "sm_100",
            "9.0",
            "`.rs` needs sm_100a, sm_103a or sm_107a; this module targets sm_100",
        ),
    ];
    for (line, name, version, message) in cases {
        assert_eq!(error(line, name, version), message);
    }
}

#[test]
fn wrong_lines_get_the_reason_and_the_way_out() {
    let cases = [
        ("mim.f32 %r0, %r1, %r2", "unknown instruction `mim`; did you mean `min`?"),
        ("min.b32 %r0, %r1, %r2", "`min` does not exist for `.b32`; it takes .u16"),
        ("mul.s32 %r0, %r1, %r2", "`mul` does not exist for `.s32`; use `mul.lo`, `mul.hi` or `mul.wide`"),
        ("min.ftz.ftz.f32 %r0, %r1, %r2", "`.ftz` repeats"),
        ("min.f32 %rd0, %r1, %r2", "`d` of `min.f32` must be a .b32 or .f32 register, not a .b64 register"),
        ("add.s32 %r0, %r1", "`add.s32` takes `d, a, b`, but 2 operands are given"),
        ("min.f32 %r0, %r1, 1", "register or a float, not an integer"),
        ("fma.f32 %r0, %r1, %r2, %r3", "`fma.f32` needs `.rn`, `.rz`, `.rm` or `.rp`"),
        ("add.rz.f16 %rs0, %rs1, %rs2", "`add.f16` cannot have `.rz`; use `.rn`"),
        ("ld.relaxed.global.b32 %r0, [%rd0]", "in `ld`, `.relaxed` needs `.cta`, `.cluster`, `.gpu` or `.sys`"),
        ("ld.volatile.ca.b32 %r0, [%rd0]", "in `ld`, `.volatile` cannot have `.ca`"),
        ("ld.v4.b32 {%r0, %r1}, [%rd0]", "must be a list of 4 in braces"),
        ("bar.sync 16", "needs `a` to be from 0 to 15"),
        (
            "ld.acquire.gpu.const.b32 %r0, [%rd0]",
            "`.gpu` cannot have `.const`; drop that, or use `.global` or `.shared`",
        ),
        ("ldu.nc.b32 %r0, [%rd0]", "`ldu.b32` has no modifier `.nc`; it takes .global, .v2 and .v4"),
        ("bar.sync 0, 33", "`bar.sync` needs a multiple of 32 as `threads`"),
        ("mad.s16.lo %rs0, %rs1, %rs2, %rs3", "`mad` does not exist for `.s16`; use `mad.lo`, `mad.hi` or `mad.wide`"),
        ("mov.b32 %r0, %envreg01", "`%envreg01` is not declared"),
        ("@%r0 ret", "a guard must be a predicate register"),
    ];
    for (line, words) in cases {
        let message = error(line, "sm_80", "8.0");
        assert!(message.contains(words), "{line}: {message}");
    }
}

#[test]
fn a_damaged_line_parses_or_points_into_itself() {
    let sm_80 = target("sm_80", None).unwrap();
    for line in ["@!%p1 st.volatile.v2.b32 [%rd1+4], {%r1, %r2};", "add.rn.f32 %r1, 0f3F800000, -1.5e3", "bra $block1"]
    {
        for (at, piece) in (0..line.len()).flat_map(|at| ["", " ", ".", "é", "%", "@"].map(|piece| (at, piece))) {
            for damaged in [[&line[..at], piece].concat(), [&line[..at], piece, &line[at + 1..]].concat()] {
                assert!(parse(&damaged, &sm_80).err().is_none_or(|error| error.offset() <= damaged.len()));
            }
        }
    }
}

#[test]
fn a_form_exists_only_where_some_line_of_it_is_legal() {
    use opsmith_nvptx::types::{B8, F16, S32, S64, Tf32, U4};
    use opsmith_nvptx::{RedAsync, Set, StAsync, Tex, WmmaLoadA};
    for (desc, lacking, having) in [
        (Tex::<F16, S32>::DESC, "sm_52", "sm_53"),
        (Set::<Bf16, S32>::DESC, "sm_89", "sm_90"),
        (WmmaLoadA::<U4>::DESC, "sm_72", "sm_75"),
        (WmmaLoadA::<Tf32>::DESC, "sm_75", "sm_80"),
        (StAsync::<B8>::DESC, "sm_90", "sm_100"),
        (RedAsync::<S64>::DESC, "sm_90", "sm_100"),
    ] {
        assert_eq!([lacking, having].map(|name| desc.exists_on(&target(name, None).unwrap())), [false, true]);
    }
}
