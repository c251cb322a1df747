//! Reading PTX text: the verdicts of `ptxas`, the messages, and text that is damaged or too large.

use opsmith_nvptx::{Module, check, target};

use crate::SAMPLE;

const HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";

fn errors(source: impl AsRef<[u8]>) -> Vec<String> {
    check(source.as_ref(), None).err().unwrap_or_default().iter().map(ToString::to_string).collect()
}

/// The first line of `body` is line 6.
fn in_kernel(body: &str) -> String {
    format!("{HEADER}.entry k()\n{{\n{body}\n}}\n")
}

fn blamed(source: &str) -> Vec<u32> {
    check(source.as_bytes(), None).err().unwrap_or_default().iter().map(|fault| fault.place.line).collect()
}

/// Each row of the table, with whether it is legal and its text.
fn verdicts() -> impl Iterator<Item = (&'static str, bool, String)> {
    include_str!("verdicts.tsv").lines().filter(|row| !row.starts_with('#')).map(|row| {
        let [verdict, column, case] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let header = |(target, version)| format!(".version {version}\n.target {target}\n.address_size 64\n");
        let (header, entry) = (column.split_once('@').map(header), case.starts_with('{').then_some(".entry k()\n"));
        let text = header.unwrap_or_default() + entry.unwrap_or_default() + &case.replace("\\n", "\n") + "\n";
        (row, verdict == "legal", text)
    })
}

#[test]
fn each_verdict_is_that_of_ptxas() {
    let wrong = verdicts().filter(|(_, is_legal, text)| errors(text).is_empty() != *is_legal);
    let wrong: Vec<_> = wrong.map(|(row, _, text)| format!("{row}\n    {:?}", errors(text))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_tree_has_the_same_faults_and_prints_as_legal_text() {
    for (row, _, text) in verdicts() {
        let parsed = Module::parse(text.as_bytes());
        assert_eq!(parsed.as_ref().err(), check(text.as_bytes(), None).as_ref().err(), "{row}");
        if let Ok(printed) = parsed.map(|module| module.to_string()) {
            let again = Module::parse(printed.as_bytes()).unwrap_or_else(|faults| panic!("{faults:?}\n{printed}"));
            assert_eq!(again.to_string(), printed);
        }
    }
}

#[test]
fn a_message_gives_the_reason_and_the_way_out() {
    let call = |parameter: &str, body: &str| format!("{HEADER}.extern .func f({parameter});\n.entry k() {{ {body} }}");
    let cases = [
        (".version 7.0\n.target sm_90".to_owned(), "2:9: error: sm_90 needs PTX 7.8 or later; this module has"),
        (".version 8.0 .target sm_8O".to_owned(), "1:22: error: unknown target `sm_8O`"),
        (format!("{HEADER}.entry k() .explicitcluster {{}}"), "4:12: error: `.explicitcluster` needs sm_90; this"),
        (format!("{HEADER}.global .b128 x;"), "4:15: error: `.b128` needs PTX 8.3; this module has `.version 8.0`"),
        (format!("{HEADER}.global .f32 x = 1;"), "4:18: error: `.f32` takes a float, such as `1.0`"),
        (format!("{HEADER}.func f();"), "4:7: error: `f` is never defined; give it a body, or declare it `.extern`"),
        (in_kernel(".reg .bf16 %h;"), "6:6: error: `.bf16` is only for instructions; declare this as `.b16`"),
        (in_kernel(".reg .b32 %r<4>, %r2;"), "6:18: error: `%r2` is already declared in this scope"),
        (in_kernel("bra out; { out: }"), "6:5: error: there is no label `out` in this scope or one around it"),
        (call(".param .b32 a", "call f;"), "5:14: error: the call needs 1 argument, not 0; the signature is"),
        (
            call(".param .align 8 .b8 a[8]", ".param .b8 x[8]; call f, (x);"),
            "5:31: error: argument 1 must be like `.param .align 8 .b8[8]`, but is `.param .align 1 .b8[8]`",
        ),
    ];
    for (source, message) in cases {
        assert!(matches!(&errors(&source)[..], [only] if only.starts_with(message)), "{:?}", errors(&source));
    }
}

#[test]
fn a_fault_neither_hides_the_next_line_nor_spreads_to_it() {
    let faulty = [
        "mov.b32 %r0, 1",
        "mov.b32 %r0, %none;",
        "mov.b64 %rd, {%r0, %r1;",
        "mov.b64 %rd, %r0, %r1};",
        "mov.b64 %rd, {%r0, %none}, 1;",
        "ld.b32 %r0, [%rd;",
        "mov.b32 %r0,, 1;",
        "{ mov.b32 %r0 }",
        "bra nowhere;",
        ".reg .b32 %r1;",
        ".reg .b32 other",
        ".reg .b33 other;",
        ".loc 1 x 3",
        ".pragma \"open;",
        ".global .u32 g[2] = {1, 2.0, x};",
        "#include \"a.h\"",
        "é;",
        ";",
    ];
    for line in faulty {
        let source = in_kernel(&format!(".reg .b32 %r<2>; .reg .b64 %rd;\n{line}\nmov.b32 %r0, 2;\nodd;\nret;"));
        let mut lines = blamed(&source);
        lines.dedup();
        assert_eq!(lines, [7, 9], "{line}: {:?}", errors(&source));
    }
    let items = [
        ".global .u32 x",
        ".global .u32 x[2] = {1, };",
        ".entry j(.param .b33 a, .param .b32 b) { ret; }",
        ".entry j(.param .b32 a .param .b32 b) { ret; }",
        ".entry j() .maxtnid 4 { ret; }",
        ".entry 5() { .reg .b32 a; { ret; } }",
        ".section .debug_info { .b8 x }",
        ".file \"a\"",
        "}",
    ];
    for item in items {
        assert_eq!(blamed(&format!("{HEADER}{item}\n.entry k() {{\nodd;\n}}")), [4, 6], "{item}");
    }
    assert_eq!(blamed(&format!("{HEADER}.entry j() {{\nret;\n.entry k() {{\nodd;\n}}")), [6, 7]);
}

#[test]
fn another_target_can_be_asked_for() {
    let source = in_kernel(".reg .b16 %h;\nmin.f16 %h, %h, %h;\nadd.bf16 %h, %h, %h;").replace("8.0", "7.0");
    let lines = |name, version| {
        let faults = check(source.as_bytes(), Some(&target(name, version).unwrap())).err().unwrap_or_default();
        faults.iter().map(|fault| fault.place.line).collect::<Vec<_>>()
    };
    assert_eq!(blamed(&source), [8]);
    assert_eq!(lines("sm_75", None), [7, 8]);
    assert_eq!(lines("sm_75", Some("8.0")), [7, 8]);
    // The version rises to the first that knows the target.
    assert!(lines("sm_90", None).is_empty());
}

#[test]
fn text_as_people_save_it_reads_like_clean_text() {
    let utf16: Vec<u8> = format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"// caf\xe9\n", SAMPLE.as_bytes()].concat();
    let texts =
        [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace('\n', " // é\r"), format!("\u{feff}{}", SAMPLE.trim_end())];
    for source in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(Module::parse(&source).unwrap().to_string(), SAMPLE);
    }
}

#[test]
fn a_file_that_is_cut_off_in_a_function_has_one_error() {
    let (start, end) = (SAMPLE.find("spread(").unwrap(), SAMPLE.find("\n\n.file").unwrap());
    for cut in start + 1..end {
        let faults = check(&SAMPLE.as_bytes()[..cut], None).expect_err(&SAMPLE[..cut]);
        let last_line = SAMPLE[..cut].trim_end().lines().count() as u32;
        assert!(faults.len() == 1 && faults[0].place.line >= last_line, "{faults:?}\n{}", &SAMPLE[..cut]);
    }
}

#[test]
fn damaged_text_gives_a_tree_that_prints_or_errors_with_places() {
    let mut random = fastrand::Rng::with_seed(5);
    let words: Vec<_> = SAMPLE.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    for _ in 0..3000 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..4) {
            let other = words[random.usize(..words.len())];
            let word = random.choice(["", "é", "/*", "\"", "{", "}", "99999999999 ", other]);
            damaged[random.usize(..words.len())] = word.unwrap();
        }
        let text = damaged.concat();
        let parsed = Module::parse(text.as_bytes());
        assert_eq!(parsed.as_ref().err(), check(text.as_bytes(), None).as_ref().err(), "{text}");
        match parsed {
            Ok(module) => assert_eq!(module.check(), Ok(()), "{text}"),
            Err(faults) => assert!(faults.iter().all(|fault| fault.place.line as usize <= text.lines().count() + 1)),
        }
    }
}

#[test]
fn nesting_has_limits() {
    let nested = |depth: usize| in_kernel(&("{".repeat(depth) + &"}".repeat(depth)));
    assert_eq!(errors(nested(1000)), [""; 0]);
    assert_eq!(errors(nested(1_000_000)), ["6:1001: error: scopes nest at most 1000 deep"]);
    let deep = |start: &str, part: &str| errors(format!("{HEADER}.global .u32 x{start}{};", part.repeat(100_000)));
    assert!(deep(" = ", "(")[0].contains("nests at most 100 deep"));
    assert_eq!(deep("[1] = ", "{").len(), 1);
    assert!(deep("", "[1]")[0].contains("at most 100 dimensions"));
}

#[test]
fn a_huge_declaration_takes_no_memory() {
    let lines = ".reg .b32 %r<2000000000>; .global .b8 s<2000000000>; .global .u64 g[4000000000][9] = {{1}};
        ld.global.b32 %r1999999999, [s1999999999];";
    let used = allocation_counter::measure(|| _ = Module::parse(in_kernel(lines).as_bytes()).unwrap());
    assert!(used.bytes_total < 200_000, "{used:?}");
    assert!(errors(in_kernel("t: .branchtargets l<2000000000>;"))[0].contains("too many targets"));
}

#[test]
fn checking_keeps_no_code() {
    let peak = |count: usize| {
        let code = "{ .param .b32 a; .reg .b32 b; st.param.b32 [a], b; }\n".repeat(count);
        let source = format!("{}.global .b8 t[] = {{{}0}};", in_kernel(&code), "1, ".repeat(count));
        allocation_counter::measure(|| check(source.as_bytes(), None).unwrap()).bytes_max
    };
    assert_eq!(peak(10_000), peak(10));
}
