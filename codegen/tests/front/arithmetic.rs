//! What the reader and the passes spell out, against the host's own arithmetic.

use opsmith_codegen::ir::{Module, Op, Type, evaluate};
use opsmith_codegen::passes::{expand, rewrite};

use crate::{Random, compile, read, run};

fn function(parameters: &str, result: &str, body: &str) -> String {
    format!("define {result} @f({parameters}) {{\n{}\nret {result} %r\n}}", body.replace("; ", "\n"))
}

/// Bits with long runs of ones and zeros, which reach the edge cases.
fn bits(random: &mut Random, width: u32) -> u128 {
    let flip = |bits: u128, _| bits ^ u128::MAX >> random.below(width as usize + 1).min(127) >> (128 - width);
    (0..4).fold(0, flip) ^ if random.below(2) == 0 { random.below(1 << 30) as u128 % (1 << (width - 1)) } else { 0 }
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut random = Random::new(1);
    for (width, op) in
        [8, 32, 64].into_iter().flat_map(|width| [Op::UDiv, Op::SDiv, Op::URem, Op::SRem].map(|op| (width, op)))
    {
        let ty = Type::int_of(width);
        let divisors: Vec<_> =
            (0..30).map(|_| bits(&mut random, width)).chain([1, 3, 7, 10, 1 << (width - 1)]).collect();
        for divisor in divisors {
            let module = compile(
                function(&format!("{ty} %a"), &ty.to_string(), &format!("%r = {op} {ty} %a, {divisor}")).as_bytes(),
            )
            .unwrap();
            assert!(module.functions[0].instructions().all(|(_, value)| module.functions[0][value].op != op));
            let last_multiple = (u128::MAX >> (128 - width + u32::from(op == Op::SDiv))) / divisor.max(1) * divisor;
            for a in (0..10).map(|_| bits(&mut random, width)).chain([last_multiple, last_multiple.saturating_sub(1)]) {
                if let Some(expected) = evaluate(op, ty, ty, &[a, divisor], &|_| false) {
                    assert_eq!(run(&module, &[a]), [expected], "{op} {ty} {a}, {divisor}");
                }
            }
        }
    }
}

#[test]
fn composite_intrinsics_give_what_the_host_does() {
    type Reference = fn(i16, i16) -> Vec<u128>;
    fn pair((value, wrapped): (i16, bool)) -> Vec<u128> {
        vec![(value as u16).into(), wrapped.into()]
    }
    fn unsigned((value, wrapped): (u16, bool)) -> Vec<u128> {
        vec![value.into(), wrapped.into()]
    }
    let cases: [(&str, &str, Reference); 10] = [
        ("sadd.with.overflow", "{i16, i1}", |a, b| pair(a.overflowing_add(b))),
        ("ssub.with.overflow", "{i16, i1}", |a, b| pair(a.overflowing_sub(b))),
        ("smul.with.overflow", "{i16, i1}", |a, b| pair(a.overflowing_mul(b))),
        ("uadd.with.overflow", "{i16, i1}", |a, b| unsigned((a as u16).overflowing_add(b as u16))),
        ("usub.with.overflow", "{i16, i1}", |a, b| unsigned((a as u16).overflowing_sub(b as u16))),
        ("umul.with.overflow", "{i16, i1}", |a, b| unsigned((a as u16).overflowing_mul(b as u16))),
        ("scmp", "i8", |a, b| vec![(a.cmp(&b) as u8).into()]),
        ("ucmp", "i8", |a, b| vec![((a as u16).cmp(&(b as u16)) as u8).into()]),
        ("ushl.sat", "i16", |a, b| vec![(u128::from(a as u16) << (b & 15)).min(0xffff)]),
        ("sshl.sat", "i16", |a, b| vec![((i32::from(a) << (b & 15)).clamp(-0x8000, 0x7fff) as u16).into()]),
    ];
    let edges = [0, 1, -1, 3, 181, 256, -256, i16::MAX, i16::MIN];
    for (name, result, reference) in cases {
        let body = format!("%r = call {result} @llvm.{name}.i16(i16 %a, i16 %b)");
        let module = compile(function("i16 %a, i16 %b", result, &body).as_bytes()).unwrap();
        for (a, b) in edges.iter().flat_map(|&a| edges.map(|b| (a, if name.contains("shl") { b & 15 } else { b }))) {
            assert_eq!(run(&module, &[a, b].map(|it| (it as u16).into())), reference(a, b), "{name} of {a}, {b}");
        }
    }
}

#[test]
fn composite_float_intrinsics_give_what_the_host_does() {
    type Reference = fn(f32) -> Vec<u32>;
    let cases: [(&str, &str, Reference); 6] = [
        ("fptosi.sat.i32.f32(float %a)", "i32", |a| vec![a as i32 as u32]),
        ("fptoui.sat.i8.f32(float %a)", "i8", |a| vec![(a as u8).into()]),
        ("powi.f32.i32(float %a, i32 -3)", "float", |a| vec![(1.0 / (a * (a * a))).to_bits()]),
        ("modf.f32(float %a)", "{float, float}", |a| vec![libm::modff(a).0.to_bits(), a.trunc().to_bits()]),
        ("vector.reduce.fadd.v2f32(float %a, <2 x float> <float 1.0, float -1.0>)", "float", |a| {
            vec![(a + 1.0 - 1.0).to_bits()]
        }),
        ("expect.f32(float %a, float 1.0)", "float", |a| vec![a.to_bits()]),
    ];
    for (call, result, reference) in cases {
        let module =
            compile(function("float %a", result, &format!("%r = call {result} @llvm.{call}")).as_bytes()).unwrap();
        for a in [0.0, -0.0, 0.75, -1.5, 255.5, 256.0, 2147483648.0, -2147483648.0, -3e9, 1e-9, f32::INFINITY] {
            let expected: Vec<_> = reference(a).into_iter().map(u128::from).collect();
            assert_eq!(run(&module, &[a.to_bits().into()]), expected, "{call} of {a}");
        }
    }
}

/// The function, and the same with its first operation expanded.
fn expanded(text: &str) -> [Module; 2] {
    let mut module = read(text);
    let first = module.functions[0].instructions().next().unwrap().1;
    rewrite(&mut module.functions[0], |builder, value| (value == first).then(|| expand(builder, value).unwrap()));
    [read(text), module]
}

#[test]
fn float_expansions_are_exact_or_within_their_error() {
    let mut random = Random::new(2);
    for (body, [from, to], ulps) in [
        ("fptrunc double %a to half", [Type::F64, Type::F16], 0),
        ("fptrunc float %a to bfloat", [Type::F32, Type::BF16], 0),
        ("sitofp i64 %a to bfloat", [Type::I64, Type::BF16], 0),
        ("call bfloat @llvm.fma(bfloat %a, bfloat %b, bfloat 1.0)", [Type::BF16; 2], 0),
        ("call float @llvm.round(float %a)", [Type::F32; 2], 0),
        ("call float @llvm.ldexp(float %a, i32 -140)", [Type::F32; 2], 0),
        ("call double @llvm.maximum(double %a, double %b)", [Type::F64; 2], 0),
        ("call i1 @llvm.is.fpclass(half %a, i32 406)", [Type::F16, Type::I1], 0),
        ("call float @llvm.exp(float %a)", [Type::F32; 2], 1),
        ("call float @llvm.exp10(float %a)", [Type::F32; 2], 1),
        ("call float @llvm.log(float %a)", [Type::F32; 2], 1),
        ("call float @llvm.log10(float %a)", [Type::F32; 2], 1),
    ] {
        let body = format!("%r = {body}");
        let [before, after] = expanded(&function(&format!("{from} %a, {from} %b"), &to.to_string(), &body));
        let is_nan = |ty: Type, bits| evaluate(Op::FUno, ty, Type::I1, &[bits; 2], &|_| false) == Some(1);
        for _ in 0..400 {
            let args = [(); 2].map(|()| bits(&mut random, from.bits()));
            let [expected, actual] = [&before, &after].map(|module| run(module, &args)[0]);
            let is_open = is_nan(to, expected) && is_nan(to, actual);
            assert!(is_open || expected.abs_diff(actual) <= ulps, "{body} of {args:x?}: {actual:x} for {expected:x}");
        }
    }
}

#[test]
fn integers_of_hundreds_of_bits_work() {
    let body = "%x = zext i64 %a to i300; %y = shl i300 %x, 200; %square = mul i300 %x, %x; %sum = sub i300 %y, %square; \
                %q = sdiv i300 %sum, %x; %low = trunc i300 %q to i64; %n = zext i64 %b to i300; %far = lshr i300 %q, %n; \
                %high = trunc i300 %far to i64; %r = xor i64 %low, %high";
    let module = compile(function("i64 %a, i64 %b", "i64", body).as_bytes()).unwrap();
    // The quotient is 2^200 - 12345.
    assert_eq!(run(&module, &[12345, 190]), [(12345_u64.wrapping_neg() ^ 1023).into()]);
}

#[test]
fn frexp_is_found_from_the_bits() {
    let mut module =
        read(&function("double %a", "{double, i32}", "%r = call {double, i32} @llvm.frexp.f64.i32(double %a)"));
    rewrite(&mut module.functions[0], |builder, value| {
        matches!(builder.function[value].op, Op::FrexpMantissa | Op::FrexpExponent)
            .then(|| expand(builder, value).unwrap())
    });
    for a in [0.0, -0.0, 1.0, -3.5, 5e-324, 1e-310, f64::MAX] {
        let (mantissa, exponent) = libm::frexp(a);
        assert_eq!(
            run(&module, &[a.to_bits().into()]),
            [mantissa.to_bits().into(), u128::from(exponent as u32)],
            "{a}"
        );
    }
}
