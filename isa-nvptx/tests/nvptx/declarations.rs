//! The typed API, and reading and checking single instructions.

use opsmith_core::Instruction;
use opsmith_nvptx::types::{B32, Bf16, F32, Pred};
use opsmith_nvptx::{LdV2, Min, Offset, Reg, Space, parse, target};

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

    let load =
        LdV2 { space: Space::Shared, offset: Offset(-8), ..LdV2::<B32>::new([Reg::new(1), Reg::new(5)], Reg::new(2)) };
    assert_eq!(load.print(&sm_80).unwrap(), "ld.shared.v2.b32 {%r1, %r5}, [%rd2+-8]");
    assert_eq!(LdV2::parse(&load.print(&sm_80).unwrap(), &sm_80), Ok(load));
}

#[test]
fn bf16_has_no_ftz() {
    let line = "min.ftz.bf16 %rs0, %rs1, %rs2";
    assert_eq!(
        error(line, "sm_90", "9.0"),
        "`.ftz` does not exist for `.bf16`; `min` takes it with .f16, .f16x2, .f32"
    );
    let sm_80 = target("sm_80", None).unwrap();
    assert!(Min::<Bf16>::parse(line, &sm_80).is_err());
    assert!(Min::<Bf16>::parse(&line.replace(".ftz", ""), &sm_80).is_ok());
}

#[test]
fn a_form_or_a_modifier_needs_its_target_and_version() {
    assert!(error("add.bf16 %rs0, %rs1, %rs2", "sm_80", "9.0").starts_with("`add.bf16` does not exist on sm_80"));
    assert!(error("cvt.f32.bf16 %r0, %rs1", "sm_80", "7.0").starts_with("`cvt.f32.bf16` does not exist"));
    assert_eq!(error("min.NaN.f32 %r0, %r1, %r2", "sm_75", "9.0"), "`nan` of `min` is not available on sm_75");
    assert!(error("fence.sc.cluster", "sm_80", "9.0").contains("`.cluster` needs sm_90"));
}

#[test]
fn wrong_lines_get_the_reason() {
    let cases = [
        ("mim.f32 %r0, %r1, %r2", "unknown instruction `mim`"),
        ("min.b32 %r0, %r1, %r2", "`min.b32` does not exist; `min` takes .u16"),
        ("min.ftz.ftz.f32 %r0, %r1, %r2", "repeats"),
        ("min.f32 %rd0, %r1, %r2", "`d` of `min` must be a 32-bit register"),
        ("min.f32 %r0, %r1", "expected `,`"),
        ("min.f32 %r0, %r1, 1", "does not have the instruction's type"),
        ("fma.f32 %r0, %r1, %r2, %r3", "must be given: `.rn`"),
        ("ld.relaxed.global.b32 %r0, [%rd0]", "both an ordering and a scope"),
        ("ld.v4.b32 {%r0, %r1}, [%rd0]", "as many registers"),
        ("@%r0 ret", "must be a predicate register"),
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
