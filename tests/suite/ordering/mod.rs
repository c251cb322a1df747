//! Waits and hazards: what `check` reports, and what is put in.

mod descriptors;
mod insertion;

use opsmith::Target;
use opsmith::amdgpu::check::{Checker, Finding, Level, Options};
use opsmith::amdgpu::object::Header;
use opsmith::amdgpu::ordering::{HAZARDS, assemble_mended};
use opsmith::amdgpu::{AMDGPU, Dialect};
use opsmith::asm::{Assembler, Assembly, Shown, Source};

/// A target id, and after a space any changes to its features.
fn target(name: &str) -> Target {
    let (id, changes) = name.split_once(' ').unwrap_or((name, ""));
    crate::target(id).adjusted(changes).unwrap()
}

/// In these tests a semicolon ends a line.
fn lines(code: &str) -> String {
    code.split(';').map(|line| format!("{}\n", line.trim())).collect()
}

fn check_with(name: &str, text: &str, hints: bool) -> Vec<Finding> {
    let (target, mut checker) = (target(name), Checker::new(Options { hints, ..Options::default() }));
    let (assembler, mut dialect) = (Assembler::new(&AMDGPU, &target), Dialect::new(Header::new(target)));
    checker
        .source(&assembler, &mut dialect, &Source::new("k.s", text))
        .unwrap_or_else(|faults| panic!("{text}{faults:?}"))
}

fn check(name: &str, code: &str) -> Vec<Finding> {
    check_with(name, &lines(code), false)
}

fn assemble(name: &str, code: &str, mends: bool) -> Assembly {
    let (target, text) = (target(name), lines(code));
    let assembler = Assembler { transcript: Some(Shown::Statements), ..Assembler::new(&AMDGPU, &target) };
    let (mut dialect, source) = (Dialect::new(Header::new(target)), Source::new("k.s", &text));
    let assembly = if mends {
        assemble_mended(&assembler, &mut dialect, &source)
    } else {
        assembler.assemble(&mut dialect, &source)
    };
    assembly.unwrap_or_else(|faults| panic!("{code}: {faults:?}"))
}

/// Mending `code` gives the bytes and the relocations of `expected`, and so does the text that it prints.
#[track_caller]
fn assert_mended(name: &str, code: &str, expected: &str) {
    let mended = assemble(name, code, true);
    let contents = |assembly: &Assembly| {
        assembly.object.sections.iter().map(|it| (it.bytes.to_vec(), it.relocations.clone())).collect::<Vec<_>>()
    };
    let expected = contents(&assemble(name, expected, false));
    assert!(contents(&mended) == expected, "{name}: {code} became\n{}", mended.transcript);
    assert!(
        contents(&assemble(name, &mended.transcript.replace('\n', ";"), false)) == expected,
        "{}",
        mended.transcript
    );
}

/// A row of a table of examples. Its cure goes before its last instruction, and is empty if the code is sound.
struct Example<'a> {
    name: &'a str,
    target: &'a str,
    code: &'a str,
    cure: &'a str,
}

fn examples(table: &str) -> impl Iterator<Item = Example<'_>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let [name, target, code, cure] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        Example { name, target, code, cure }
    })
}

impl Example<'_> {
    fn with(&self, cure: &str) -> String {
        let (start, last) = self.code.rsplit_once(';').unwrap();
        format!("{start};{cure};{last}")
    }

    /// It fails as it is, if it `is_reported`, and passes with its cure, which is what mending puts in.
    fn verify(&self, kind: &str, is_reported: bool) {
        let Self { name, target, code, cure } = *self;
        let findings = check(target, code);
        let asked: Vec<_> = findings.iter().flat_map(|finding| finding.cure.clone()).collect();
        assert_eq!(asked.join("; "), if is_reported { cure } else { "" }, "{name}: {code}");
        assert_eq!(findings.first().map_or(kind, |finding| finding.kind), kind, "{code}");
        assert_eq!(check(target, &self.with(cure)), [], "{name}");
        assert_mended(target, code, &self.with(cure));
    }
}

#[test]
fn each_hazard_has_an_example_that_fails_and_passes_with_its_cure() {
    let examples: Vec<_> = examples(include_str!("hazards.txt")).collect();
    for hazard in HAZARDS {
        assert!(!hazard.why.is_empty() && !hazard.source.is_empty(), "{}", hazard.name);
        assert!(
            examples.iter().any(|it| it.name == hazard.name && !it.cure.is_empty()),
            "{} has no example",
            hazard.name
        );
    }
    for example in &examples {
        let hazard = HAZARDS.iter().find(|hazard| hazard.name == example.name).unwrap();
        example.verify(hazard.name, !hazard.is_precaution);
    }
}

#[test]
fn each_counter_gets_the_loosest_wait() {
    examples(include_str!("waits.txt")).for_each(|example| example.verify("missing-wait", true));
}

#[test]
fn a_finding_names_both_instructions_the_register_the_path_and_the_cure() {
    let code = "1: v_add_f32 v4, v3, v4; global_load_b64 v[2:3], v[0:1], off; ds_load_b32 v5, v0; s_cbranch_scc1 1b";
    let [finding] = &check("gfx1100", code)[..] else { panic!() };
    let expected = "k.s:1:4: error: v3 is read here while the load at line 2 may be outstanding; add `s_waitcnt vmcnt(0)` [missing-wait]
k.s:2:1: note: it comes after `global_load_b64 v[2:3], v[0:1], off`
k.s:4:1: note: on the path that takes this `s_cbranch_scc1`";
    assert_eq!(finding.display("k.s").to_string(), expected);
    assert_eq!(finding.register.as_deref(), Some("v3"));
}

#[test]
fn a_load_is_followed_into_a_subroutine() {
    let code = |register| {
        format!(
            "ds_load_b32 v2, v0; s_call_b64 s[30:31], 1f; s_endpgm; 1: v_mov_b32 v3, {register}; s_setpc_b64 s[30:31]"
        )
    };
    assert_eq!(check("gfx1100", &code("v2"))[0].cure, ["s_waitcnt lgkmcnt(0)"]);
    assert_eq!(check("gfx1100", &code("v1")), []);
}

#[test]
fn a_distance_holds_on_the_shortest_path_and_around_loops() {
    let skipped = "v_readfirstlane_b32 s0, v0; s_cbranch_scc0 1f; s_nop 7; 1: v_readlane_b32 s1, v1, s0";
    assert_eq!(check("gfx900", skipped)[0].cure, ["s_nop 2"]);
    let round = "1: v_readlane_b32 s1, v1, s0; s_nop 7; v_readfirstlane_b32 s0, v0; s_cbranch_scc0 1b";
    assert_eq!(check("gfx900", round)[0].cure, ["s_nop 2"]);
}

#[test]
fn what_the_code_does_not_show_is_mended_but_not_reported() {
    for (target, code, cure) in [
        ("gfx803", "flat_load_dword v2, v[0:1]; s_waitcnt vmcnt(0); v_mov_b32 v3, v2", "s_waitcnt lgkmcnt(0)"),
        ("gfx1100", "global_load_d16_hi_b16 v2, v[0:1], off; v_mov_b16 v3.l, v2.l", "s_waitcnt vmcnt(0)"),
        ("gfx1100", "global_load_b32 v9, v[0:1], off; v_movrels_b32 v2, v3", "s_waitcnt vmcnt(0)"),
        ("gfx1100", "global_load_b32 v9, v[0:1], off; s_swappc_b64 s[30:31], s[0:1]", "s_waitcnt vmcnt(0)"),
        ("gfx1100", "global_load_b32 v9, v[0:1], off; ds_store_b32 v0, v1; s_barrier", "s_waitcnt lgkmcnt(0)"),
        ("gfx942", "global_load_lds_dword v[0:1], off; ds_read_b32 v2, v3", "s_waitcnt vmcnt(0)"),
    ] {
        Example { name: "unseen", target, code, cure }.verify("", false);
    }
}

#[test]
fn hints_loosen_waits_together() {
    let code = "global_load_b32 v2, v[0:1], off; global_load_b32 v3, v[0:1], off; s_waitcnt vmcnt(0) lgkmcnt(0); \
                v_mov_b32 v4, v2; s_waitcnt vmcnt(0); s_waitcnt vmcnt(0); v_mov_b32 v4, v3; s_waitcnt_vscnt null, 0";
    let hints = check_with("gfx1100", &lines(code), true);
    assert!(hints.iter().all(|hint| hint.level == Level::Hint));
    let told: Vec<_> =
        hints.iter().map(|it| (it.site.clone().unwrap().line.unwrap().place.line, it.cure.join(""))).collect();
    assert_eq!(told, [(3, "s_waitcnt vmcnt(1)".into()), (5, String::new())]);
}

#[test]
fn a_wait_that_only_mending_would_add_excuses_no_other() {
    let code = "ds_read_b32 v5, v0; flat_load_dword v2, v[0:1]; s_waitcnt vmcnt(0); v_mov_b32 v4, v2; \
                s_waitcnt lgkmcnt(0); v_mov_b32 v4, v5";
    assert_eq!(check_with("gfx803", &lines(code), true), []);
}

#[test]
fn a_wait_for_flat_loads_that_stay_in_order_is_needed() {
    let code = "flat_load_dword v2, v[0:1]; flat_load_dword v3, v[0:1]; s_waitcnt vmcnt(1); v_mov_b32 v4, v2";
    assert_eq!(check_with("gfx803", &lines(code), true), []);
}

/// Seeded programs of loads, arithmetic and branches in both directions.
#[test]
fn whatever_is_mended_passes_and_stays_as_it_is() {
    let mut seed = 7u64;
    let mut below = |bound: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % bound
    };
    for target in crate::all_targets() {
        let waves = if target.has::<opsmith::amdgpu::features::wavefrontsize64>() { "64" } else { "32" };
        let (name, vcc) = (
            format!("{} +wavefrontsize{waves}", target.processor().name),
            if waves == "64" { "vcc" } else { "vcc_lo" },
        );
        let lines = (0..60).map(|line| {
            let [a, b, c] = [(); 3].map(|()| 2 * below(3));
            let text = match below(12) {
                0 => format!("buffer_load_dword v{a}, v{b}, s[8:11], s{c} offen"),
                1 => format!("buffer_store_dwordx4 v[{a}:{}], off, s[8:11], s{c}", a + 3),
                2 => format!("ds_read_b32 v{a}, v{b}"),
                3 => format!("s_load_dword s{a}, s[{b}:{}], 0", b + 1),
                4 => format!("v_rcp_f32 v{a}, v{b}"),
                5 => format!("v_readlane_b32 s{a}, v{b}, s{c}"),
                6 => format!("v_cmp_eq_u32 {vcc}, s{a}, v{b}"),
                7 => format!("v_cndmask_b32 v{a}, v{b}, v{c}, {vcc}"),
                8 => format!("s_add_u32 s{a}, s{b}, s{c}"),
                9 => format!("s_mov_b32 exec_lo, s{a}"),
                _ => format!("s_cbranch_vccz .L{}", below(60)),
            };
            format!(".L{line}: {text};")
        });
        let code: String = lines.collect();
        assert_ne!(check(&name, &code), [], "{name}");
        let mended = assemble(&name, &code, true).transcript.replace('\n', ";");
        assert_eq!(check(&name, &mended), [], "{name}");
        assert_mended(&name, &mended, &mended);
    }
}
