//! Linking, initial values, calls and private memory.

use opsmith_codegen::ir::{Module, Op};

use crate::{compile, link, read, run};

fn count(module: &Module, op: Op) -> usize {
    let function = &module.functions[0];
    function.instructions().filter(|&(_, value)| function[value].op == op).count()
}

/// The module after the passes, which must give `expected` as it did before them.
fn prepared(text: &str, args: &[u128], expected: &[u128]) -> Module {
    let after = compile(text.as_bytes()).unwrap();
    assert_eq!((&run(&read(text), args)[..], &run(&after, args)[..]), (expected, expected), "{after}");
    after
}

#[test]
fn each_name_links_to_its_strongest_definition() {
    let first = "@shared = external global i32\n@own = internal global i32 1\ndeclare i32 @other()
        define {i32, i32, i32, i32} @k() {
          %a = load i32, ptr @shared\n%b = load i32, ptr @own\n%c = call i32 @other()\n%d = call i32 @weak()
          %1 = insertvalue {i32, i32, i32, i32} poison, i32 %a, 0\n%2 = insertvalue {i32, i32, i32, i32} %1, i32 %b, 1
          %3 = insertvalue {i32, i32, i32, i32} %2, i32 %c, 2\n%4 = insertvalue {i32, i32, i32, i32} %3, i32 %d, 3
          ret {i32, i32, i32, i32} %4
        }
        define linkonce_odr i32 @weak() { ret i32 0 }
        define internal fp128 @unused() { ret fp128 zeroinitializer }";
    let second = "@shared = global i32 7\n@own = internal global i32 2\n@other = alias i32 (), ptr @real
        define internal i32 @real() { %x = load i32, ptr @own\nret i32 %x }
        define i32 @weak() { ret i32 9 }";
    let module = link(&[first.as_bytes(), second.as_bytes()]).unwrap();
    assert_eq!(run(&module, &[]), [7, 1, 2, 9]);
    assert_eq!(module.globals.values().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["shared", "own", "own_2"]);
    assert!(
        link(&[first.as_bytes(), b"\n@k = global i8 0"])
            .unwrap_err()
            .starts_with("1:2:1: error: `@k` is defined twice")
    );
}

#[test]
fn an_initial_value_is_bytes_and_addresses() {
    let module = read(
        r#"%node = type { i8, ptr, [2 x <2 x half>], <4 x i1>, i24, [3 x i8] }
        @a = global %node { i8 -1, ptr getelementptr (i8, ptr @a, i64 5),
            [2 x <2 x half>] [<2 x half> zeroinitializer, <2 x half> <half 1.0, half 0xH0001>],
            <4 x i1> <i1 true, i1 false, i1 true, i1 true>, i24 -2, [3 x i8] c"a\00\00" }
        @wide = constant i128 -18446744073709551615"#,
    );
    let [node, wide] = [0, 1].map(|at| module.globals.values().nth(at).unwrap());
    let expected = [&[0xff][..], &[0; 19], &[0, 0x3c, 1, 0, 0b1101, 0, 0, 0, 0xfe, 0xff, 0xff, 0, b'a']].concat();
    assert_eq!((node.size, &node.bytes), (40, &expected));
    assert_eq!(
        node.addresses.iter().map(|it| (it.offset, it.addend, it.ty.space())).collect::<Vec<_>>(),
        [(8, 5, Some(0))]
    );
    assert_eq!(wide.bytes, (-i128::from(u64::MAX)).to_le_bytes());
}

#[test]
fn unoptimised_code_keeps_nothing_in_memory() {
    let text = "%pair = type { i32, double }
        define i32 @k(i32 %n) {
          %p = alloca %pair, align 8\n%q = alloca %pair, align 8
          store %pair { i32 3, double 2.5 }, ptr %p
          store i32 %n, ptr %p
          call void @scaled(ptr sret(%pair) %q, ptr byval(%pair) %p)
          %a = load i32, ptr %p\n%b = load i32, ptr %q\n%sum = add i32 %a, %b
          ret i32 %sum
        }
        define void @scaled(ptr sret(%pair) %out, ptr byval(%pair) %in) {
          %this = alloca ptr\nstore ptr %in, ptr %this\nbr label %loop
        loop:
          %at = load ptr, ptr %this\n%old = load i32, ptr %at\n%new = mul i32 %old, 3\nstore i32 %new, ptr %at
          %more = icmp ult i32 %new, 100\nbr i1 %more, label %loop, label %done
        done:
          call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %in, i64 16, i1 false)
          ret void
        }";
    let module = prepared(text, &[5], &[140]);
    assert_eq!((count(&module, Op::Load), count(&module, Op::Store), module.functions[0].frame.size), (0, 0, 0));
}

#[test]
fn calls_that_follow_each_other_share_their_frames() {
    let text = "define i32 @k(i32 %n) { %a = call i32 @f(i32 %n)\n%b = call i32 @f(i32 %a)\nret i32 %b }
        define i32 @f(i32 %n) {
          %array = alloca [100 x i32]\n%at = getelementptr i32, ptr %array, i32 %n\n%next = add i32 %n, 1
          store volatile i32 %next, ptr %at\n%x = load i32, ptr %at\nret i32 %x
        }";
    let module = prepared(text, &[5], &[7]);
    assert_eq!((module.functions[0].frame.size, count(&module, Op::AddrSpaceCast)), (400, 0));
}

#[test]
fn calls_nest_up_to_a_limit() {
    let chain = |length: usize| {
        let function = |at: usize| format!("define void @f{at}() {{\ncall void @f{}()\nret void\n}}\n", at + 1);
        (0..length).map(function).collect::<String>() + &format!("define void @f{length}() {{ ret void }}")
    };
    assert!(compile(chain(256).as_bytes()).is_ok());
    assert!(compile(chain(257).as_bytes()).unwrap_err().contains("nests more than 256 calls deep"));
}

#[test]
fn a_mask_keeps_lanes_from_memory() {
    let text = "@g = global [3 x i16] [i16 1, i16 2, i16 3]
        define <4 x i16> @k(i8 %byte) {
          %bits = trunc i8 %byte to i4
          %mask = bitcast i4 %bits to <4 x i1>
          %far = getelementptr i16, ptr @g, <4 x i32> <i32 2, i32 1000000, i32 0, i32 1000000>
          call void @llvm.masked.scatter.v4i16.v4p0(<4 x i16> <i16 5, i16 6, i16 7, i16 8>, <4 x ptr> %far, i32 2, <4 x i1> %mask)
          %r = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 @g, <4 x i1> %mask, <4 x i16> splat (i16 9))
          ret <4 x i16> %r
        }";
    prepared(text, &[0b0101], &[7, 9, 5, 9]);
}

#[test]
fn unrolled_accesses_share_an_address_and_merge() {
    let load = |at| {
        let index = if at == 0 { "%i".to_owned() } else { format!("%i{at}") };
        format!("%i{at} = or disjoint i32 %i, {at}\n%j{at} = add nsw i32 %base, {index}\n%at{at} = getelementptr inbounds i32, ptr @g, i32 %j{at}
                 %x{at} = load i32, ptr %at{at}, align {}\n%s{} = add i32 %s{at}, %x{at}\n", if at == 0 { 16 } else { 4 }, at + 1)
    };
    let text = format!(
        "@g = global [8 x i32] [i32 0, i32 0, i32 0, i32 0, i32 1, i32 2, i32 4, i32 8], align 16
         define i32 @k(i32 %i, i32 %base, i32 %s0) {{\n{}ret i32 %s4\n}}",
        (0..4).map(load).collect::<String>()
    );
    assert_eq!(count(&prepared(&text, &[8, (-4_i32 as u32).into(), 0], &[15]), Op::Load), 1);
}
