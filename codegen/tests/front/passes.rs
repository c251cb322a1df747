//! Splitting vectors, expanding atomics and removing dead code.

use opsmith_codegen::ir::{Function, Op, verify};
use opsmith_codegen::passes::{expand, rewrite};

use crate::{Random, compile, read, run};

fn prepared(text: &str) -> Function {
    compile(text.as_bytes()).unwrap().functions.remove(0)
}

#[test]
fn the_target_chooses_the_pieces_of_vectors() {
    let function = prepared(
        "define void @f(ptr %p) {
           %a = load <5 x bfloat>, ptr %p, align 8
           %b = call <5 x bfloat> @llvm.minnum.v5bf16(<5 x bfloat> %a, <5 x bfloat> %a)
           %c = shufflevector <5 x bfloat> %b, <5 x bfloat> poison, <2 x i32> <i32 2, i32 3>
           store <2 x bfloat> %c, ptr %p
           ret void
         }",
    );
    let kept: Vec<_> =
        function.instructions().map(|(_, it)| format!("{} {}", function[it].op, function[it].ty)).collect();
    let (lane, pair) = ("extractelement bfloat", "vector <2 x bfloat>");
    assert_eq!(
        kept,
        [
            "addrspacecast ptr addrspace(1)",
            "load <4 x bfloat>",
            lane,
            lane,
            pair,
            "llvm.minnum <2 x bfloat>",
            "store void",
            "ret void"
        ]
    );
}

#[test]
fn splitting_vectors_keeps_the_result() {
    let text = "define i64 @f(i64 %x, i64 %y, i32 %index) {
          %a = bitcast i64 %x to <4 x i16>
          %b = bitcast i64 %y to <2 x i32>
          %halves = bitcast <2 x i32> %b to <4 x bfloat>
          %c = bitcast <4 x bfloat> %halves to <4 x i16>
          %less = icmp ult <4 x i16> %a, %c
          %mask = bitcast i16 43690 to <16 x i1>
          %some = shufflevector <4 x i1> %less, <4 x i1> <i1 true, i1 false, i1 true, i1 false>, <4 x i32> <i32 3, i32 5, i32 0, i32 1>
          %d = select <4 x i1> %some, <4 x i16> %a, <4 x i16> %c
          %e = extractelement <4 x i16> %a, i32 %index
          %odd = extractelement <16 x i1> %mask, i32 %index
          %f = insertelement <4 x i16> %c, i16 %e, i1 %odd
          %g = add <4 x i16> %d, %f
          %h = select i1 %odd, <4 x i16> %g, <4 x i16> %f
          %bytes = bitcast <4 x i16> %h to <8 x i8>
          %i = bitcast <8 x i8> %bytes to <1 x i64>
          %j = extractelement <1 x i64> %i, i32 0
          ret i64 %j
        }";
    let (before, after) = (read(text), compile(text.as_bytes()).unwrap());
    let split = &after.functions[0];
    assert!(split.instructions().all(|(_, it)| !split[it].ty.is_vector() || split[it].op == Op::Bitcast));
    let mut random = Random::new(1);
    for index in 0..64 {
        let mut word = || (0..4).fold(0, |word, _| word << 16 | random.below(1 << 16) as u128);
        let args = [word(), word(), index % 4];
        assert_eq!(run(&after, &args), run(&before, &args));
    }
}

#[test]
fn a_compare_and_swap_loop_does_what_the_atomic_would() {
    for (op, cases) in [
        ("usub_cond", [(7, 3, 4), (3, 3, 0), (2, 3, 2)]),
        ("usub_sat", [(7, 3, 4), (3, 3, 0), (2, 3, 0)]),
        ("uinc_wrap", [(2, 3, 3), (3, 3, 0), (9, 3, 0)]),
        ("udec_wrap", [(3, 3, 2), (0, 3, 3), (9, 3, 3)]),
        ("nand", [(6, 3, 0xfd), (0, 0, 0xff), (0xff, 0xff, 0)]),
    ] {
        // The byte lies between two others, in a word that the loop swaps as a whole.
        let module = compile(
            format!(
                "@word = global i32 0
             define {{i8, i32}} @f(i32 %start, i8 %x) {{
               store i32 %start, ptr @word
               %old = atomicrmw {op} ptr getelementptr (i8, ptr @word, i32 1), i8 %x seq_cst
               %new = load i32, ptr @word
               %half = insertvalue {{i8, i32}} poison, i8 %old, 0
               %both = insertvalue {{i8, i32}} %half, i32 %new, 1
               ret {{i8, i32}} %both
             }}"
            )
            .as_bytes(),
        )
        .unwrap();
        for (old, operand, new) in cases {
            let results = run(&module, &[0x5a_00c3 | old << 8, operand]);
            assert_eq!(results, [old, 0x5a_00c3 | new << 8], "{op} {old}, {operand}");
        }
    }
}

#[test]
fn only_effects_and_what_they_use_survive() {
    let function = prepared(
        "define void @f(ptr %p, i1 %c) {
           %id = call i32 @llvm.toy.lane()
           %plain = load i32, ptr %p
           %watched = load volatile i32, ptr %p
           %counted = atomicrmw add ptr %p, i32 1 monotonic
           %unknown = call i32 @llvm.toy.other()
           br label %loop
         loop:
           %i = phi i32 [ %id, %0 ], [ %next, %loop ]
           %next = add i32 %i, %plain
           br i1 %c, label %loop, label %done
         done:
           ret void
         }",
    );
    let names: Vec<_> = function.instructions().map(|(_, value)| function.op_name(value)).collect();
    assert_eq!(names, ["addrspacecast", "load", "atomicrmw add", "llvm.toy.other", "jump", "br", "jump", "ret"]);
}

#[test]
fn expansions_on_wider_integers_keep_the_result() {
    type Reference = fn(u16, u16, u32) -> u16;
    let cases: [(&str, usize, Reference); 10] = [
        ("uadd.sat", 2, |a, b, _| a.saturating_add(b)),
        ("usub.sat", 2, |a, b, _| a.saturating_sub(b)),
        ("sadd.sat", 2, |a, b, _| (a as i16).saturating_add(b as i16) as u16),
        ("ssub.sat", 2, |a, b, _| (a as i16).saturating_sub(b as i16) as u16),
        ("fshl", 3, |a, b, c| ((u32::from(a) << 16 | u32::from(b)) << (c % 16) >> 16) as u16),
        ("fshr", 3, |a, b, c| ((u32::from(a) << 16 | u32::from(b)) >> (c % 16)) as u16),
        ("ctlz", 1, |a, _, _| a.leading_zeros() as u16),
        ("cttz", 1, |a, _, _| a.trailing_zeros() as u16),
        ("bswap", 1, |a, _, _| a.swap_bytes()),
        ("bitreverse", 1, |a, _, _| a.reverse_bits()),
    ];
    let edges = [0, 1, 16, 0x1234, 0x7fff, 0x8000, 0xffff];
    for (name, count, reference) in cases {
        let args = ["i16 %a", "i16 %b", "i16 %c"][..count].join(", ");
        let mut module = read(&format!(
            "define i16 @f(i16 %a, i16 %b, i16 %c) {{\n%r = call i16 @llvm.{name}.i16({args})\nret i16 %r\n}}"
        ));
        rewrite(&mut module.functions[0], expand);
        assert_eq!(verify(&module.functions[0]), Ok(()));
        for (a, b, c) in edges.iter().flat_map(|&a| edges.iter().flat_map(move |&b| edges.map(|c| (a, b, c)))) {
            let result = run(&module, &[a, b, c].map(u128::from));
            assert_eq!(result, [u128::from(reference(a, b, c.into()))], "{name} of {a}, {b}, {c}");
        }
    }
}
