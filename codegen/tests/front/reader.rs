//! Reading LLVM IR text.

use opsmith_codegen::ir::{Denormals, Flags, Op, Ordering, Scope};

use crate::{Random, compile, read};

const SAMPLE: &str = include_str!("sample.ll");

fn in_function(body: &str) -> String {
    format!("define void @f(ptr %p, i32 %n, i1 %c) {{\n{body}\nret void\n}}")
}

#[test]
fn a_module_keeps_what_back_ends_ask_for() {
    let module = read(SAMPLE);
    let globals: Vec<_> = module.globals.values().map(|it| (it.name.as_str(), it.space, it.size, it.align)).collect();
    assert_eq!(globals, [("cells", 3, 256, 16)]);

    let function = &module.functions[0];
    assert_eq!((function.name.as_str(), function.is_kernel), ("sample.kernel", true));
    assert_eq!((function.f32_denormals, function.other_denormals), (Denormals::Flush, Denormals::Keep));
    assert_eq!(function.required_workgroup_size, Some([64, 2, 1]));
    assert_eq!(["limit", "flag", "other"].map(|key| function.attributes.get(key)), [Some("128"), Some(""), None]);

    let first = |op| function.instructions().map(|(_, value)| function[value]).find(|inst| inst.op == op).unwrap();
    let division = first(Op::FDiv);
    assert_eq!((division.flags, division.ulps(), division.place.line), (Flags::ARCP, 2.5, 22));
    assert_eq!(first(Op::AtomicUSubCond).access().unwrap().scope, Scope::Workgroup);
    assert_eq!(first(Op::CmpXchg).access().unwrap().ordering, Ordering::AcqRel);
    assert!(first(Op::Store).access().unwrap().volatile);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let mut saved = format!("\u{feff}{}\r\n; caf", SAMPLE.replace('\n', "\r\n").replace("  ", "\t")).into_bytes();
    saved.push(0xe9);
    assert_eq!(compile(&saved).unwrap().to_string(), compile(SAMPLE.as_bytes()).unwrap().to_string());
}

#[test]
fn literals_have_exact_bits() {
    for (literal, bits) in [
        ("float 0x3FB99999A0000000", 0x3dcc_cccd),
        ("float 0x7FF4000000000000", 0x7fa0_0000),
        ("float 0x36A0000000000000", 1),
        ("float -0.0", 0x8000_0000),
        ("half 6.550400e+04", 0x7bff),
        ("half 0xH8001", 0x8001),
        ("bfloat 1.5", 0x3fc0),
        ("bfloat 0xR7FC1", 0x7fc1),
        ("double 0.1", 0.1_f64.to_bits()),
        ("i8 -128", 0x80),
        ("i64 18446744073709551615", u64::MAX),
    ] {
        let function = &read(&in_function(&format!("store {literal}, ptr %p"))).functions[0];
        let (_, store) = function.instructions().next().unwrap();
        assert_eq!(function.constant_bits(function.args(store)[1]), Some(bits), "{literal}");
    }
}

#[test]
fn constant_indices_become_one_offset() {
    for (ty, indices, offset) in [
        ("{ i8, i64, i16 }", "i32 1, i32 2", 40),
        ("<{ i8, i64, i16 }>", "i32 1, i32 2", 20),
        ("[5 x <3 x i16>]", "i8 -1, i64 2, i32 1", -22),
        ("{ ptr addrspace(3), [2 x ptr] }", "i32 0, i32 1, i32 1", 16),
    ] {
        let function = &read(&in_function(&format!("%q = getelementptr {ty}, ptr %p, {indices}"))).functions[0];
        let (_, add) = function.instructions().next().unwrap();
        assert_eq!(function.constant_signed(function.args(add)[1]), Some(offset), "{ty}");
    }
}

#[test]
fn errors_name_the_construct_and_its_place() {
    for (body, expected) in [
        ("%a = alloca i32, i32 %n", "2:1: error: `alloca` of a size that is not constant is not supported"),
        ("br label %a\na: %s = alloca i8\nbr i1 %c, label %a, label %b\nb:", "3:4: error: `alloca` in a loop"),
        ("call void @g()", "2:11: error: `@g` is not defined"),
        ("call void @f(ptr %p, i32 %n, i1 %c)", "2:1: error: the call of `@f` is recursive"),
        ("call void @f(ptr %p)", "2:1: error: the call of `@f` has arguments of other types"),
        ("call void %p()", "2:11: error: a call through a pointer is not supported"),
        ("store ptr @f, ptr %p", "2:11: error: taking the address of the function `@f` is not supported"),
        ("call void asm \"nop $1\", \"r\"(i32 %n)", "2:15: error: a `$` names no operand"),
        ("call void asm \"nop\", \"=r\"()", "2:1: error: the constraints ask for 1 result(s) and 0 argument(s)"),
        ("%a = load [5000 x i8], ptr %p", "2:1: error: a value has at most 4096 members"),
        ("%a = extractvalue {i8} poison, 1", "2:1: error: an index names no member"),
        ("switch i32 %n, label %a [i32 1, label %a i32 1, label %a]\na:", "2:1: error: `switch` has a case twice"),
        ("%a = zext i32 %n to i5000", "2:21: error: the type `i5000` is not supported"),
        ("%a = load i8, ptr addrspace(2) null", "2:15: error: `addrspace(2)` is not supported"),
        ("%a = add i64 %n, 1", "2:14: error: `%n` has the type `i32`, not `i64`"),
        ("%a = add i32 %b, 1", "2:14: error: `%b` is not defined"),
        ("%n = add i32 1, 1", "2:1: error: `%n` is defined twice"),
        ("%a = add i8 256, 1", "2:13: error: expected a value of the type `i8`, found `256`"),
        ("%a = fneg float 0.1", "2:17: error: `0.1` is not a number that `float` can hold exactly"),
        ("%a = fadd i32 %n, %n", "2:1: error: `fadd` cannot take (i32, i32) and give i32"),
        ("%a = add i32 %a, 1", "2:1: error: `add` uses a value that is not defined on every path to it"),
        ("br label %0\nb:", "2:1: error: `jump` cannot go to the entry block"),
        ("br i1 %c, label %a, label %b\na: br label %b\nb: %x = phi i32 [1, %a]", "4:4: error: `phi` needs exactly"),
        (&format!("%a = load {}", "[1 x ".repeat(100_000)), "error: types or constants nest more than 64 deep"),
        (&format!("%a = load {}", "<1 x ".repeat(100_000)), "error: types or constants nest more than 64 deep"),
    ] {
        let error = compile(in_function(body).as_bytes()).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert!(compile(b"BC\xc0\xde\x35\x14").unwrap_err().contains("bitcode"));
    assert!(compile(b"target datalayout = \"e-p:32:32\"").unwrap_err().contains("data layout"));
    assert!(compile(b"@g = addrspace(3) global i32 7").unwrap_err().contains("cannot have an initial value"));
    assert!(compile(b"%t = type { %t }\n@g = global %t undef").unwrap_err().contains("contains itself"));
}

#[test]
fn damaged_text_compiles_or_gives_an_error_with_a_place() {
    let words: Vec<_> = SAMPLE.split_inclusive([' ', '\n']).collect();
    let mut accepted = 0;
    for seed in 0..3000 {
        let (mut random, mut damaged) = (Random::new(seed), words.clone());
        for _ in 0..=random.below(2) {
            let word = words[random.below(words.len())];
            damaged[random.below(words.len())] = [word, word, "", &word[random.below(word.len())..]][random.below(4)];
        }
        let text = damaged.concat();
        match compile(text.as_bytes()) {
            Ok(_) => accepted += 1,
            Err(error) => {
                let line: usize = error.split(':').next().unwrap().parse().unwrap();
                assert!((1..=text.lines().count() + 1).contains(&line), "seed {seed}: {error}");
            }
        }
    }
    assert!(accepted > 100, "too few cases reach the passes: {accepted}");
}
