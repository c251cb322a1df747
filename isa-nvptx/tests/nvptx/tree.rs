//! Walking, changing and printing a module, and its figures.

use opsmith_core::Value;
use opsmith_nvptx::tree::*;
use opsmith_nvptx::types::{DataType, U32};
use opsmith_nvptx::{Add, stats};

use crate::SAMPLE;

fn sample() -> Module {
    Module::parse(SAMPLE.as_bytes()).unwrap()
}

fn body_of(text: &str) -> Body {
    let mut module = Module::parse(format!(".version 8.0 .target sm_80 .entry k() {{ {text} }}").as_bytes()).unwrap();
    *module.functions.remove(0).body.unwrap()
}

fn data(declaration: &str) -> Vec<u8> {
    let module = Module::parse(format!(".version 8.0 .target sm_80 .global {declaration};").as_bytes()).unwrap();
    let Some(Initializer::Data { bytes, .. }) = module.variables[0].initializer.as_deref() else { panic!() };
    bytes.clone()
}

#[test]
fn every_directive_prints_back() {
    assert_eq!(sample().to_string(), SAMPLE);
}

#[test]
fn registers_are_numbered_densely_and_by_scope() {
    let module = sample();
    let body = module[module.function("spread").unwrap()].body.as_ref().unwrap();
    let describe = |it: &Register| (module[it.declaration].name.as_str(), it.member, it.ty);
    let expected = [
        ("%p", None, DataType::Pred),
        ("%v", None, DataType::F32),
        ("%rd", Some(1_999_999_999), DataType::B64),
        ("%r", Some(1), DataType::B32),
        ("%r1", None, DataType::B64),
        ("%rd", Some(0), DataType::B64),
        ("%r", Some(2), DataType::B32),
    ];
    assert_eq!(Vec::from_iter(body.registers.iter().map(describe)), expected);
}

#[test]
fn a_branch_finds_the_label_of_its_scope() {
    let targets = |text: &str| {
        let body = body_of(text);
        let operands = body.instructions().flat_map(|operation| operation.operands.iter());
        let labels =
            operands.filter_map(|it| if let Value::Symbol(label) = it.value() { Some(label.id) } else { None });
        labels.map(|id| body.label_positions()[id as usize].unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(targets("bra l; { bra l; l: } { { bra l; } } l:"), [10, 3, 10]);
    assert_eq!(targets("l: { bra l; l: bra l; }"), [0, 3]);
}

#[test]
fn an_initialiser_has_the_bytes_that_ptxas_gives_it() {
    assert_eq!(data(".u16 x[4] = {1, 258,-1}"), [1, 0, 2, 1, 255, 255]);
    assert_eq!(data(".u32 x[] = {1234567, 12345678, 010, 0}")[..9], [135, 214, 18, 0, 78, 97, 188, 0, 8]);
    assert_eq!(data(".u8 x[3][4] = {{1}, {2, 3}}"), [1, 2, 3]);
    assert_eq!(data(".b32 x = 1.5"), 1.5f32.to_le_bytes());
    assert_eq!(data(".f64 x = 0f3F800000"), [0, 0, 0x80, 0x3f, 0, 0, 0, 0]);
    assert_eq!(data(".u8 x = 0xff00(0x1234)"), [0x12]);

    let module = sample();
    let Some(Initializer::Data { addresses, .. }) = module[module.variable("links").unwrap()].initializer.as_deref()
    else {
        panic!()
    };
    let [counter, weights] = ["counter", "weights"].map(|name| Symbol::Variable(module.variable(name).unwrap()));
    let found = addresses.iter().map(|address| (address.offset, address.symbol, address.addend, address.is_generic));
    assert_eq!(Vec::from_iter(found), [(0, counter, 4, true), (16, weights, 0, false)]);
}

#[test]
fn a_module_can_be_changed_and_checked_again() {
    let mut module = sample();
    let (counter, halve) = (module.variable("counter").unwrap(), module.function("halve").unwrap());
    module[counter].name = "tally".to_owned();
    let sum = module.add_register(halve, "%sum", DataType::U32);
    let body = module[halve].body.as_mut().unwrap();
    body.statements.insert(1, Statement::Instruction(Add::<U32>::new(sum, sum, sum).into()));
    module.items.push(Item::Pragma("a\"; é".to_owned()));

    let text = module.to_string();
    assert!(text.contains("{generic(tally)+4, 0, weights}") && !text.contains("counter"));
    assert!(text.contains("{\n\t.reg .u32 %sum;\n\tadd.u32 %sum, %sum, %sum;\n\tmul.f32"));
    assert!(text.ends_with(".pragma \"a\\042; \\303\\251\";\n"));
    assert_eq!(module.check(), Ok(()));
    module.version = "7.0".parse().unwrap();
    assert!(module.check().unwrap_err()[0].message.contains("a mask in an initialiser needs PTX 7.1"));
}

#[test]
fn stats_name_the_lowest_target_and_version_whatever_the_header_says() {
    let needs = |lines: &str| {
        let source = format!(".version 7.0\n.target sm_80\n.entry k() {{ .reg .b16 %h; .reg .b32 %r;\n{lines}\n}}");
        let stats = stats(source.as_bytes()).map_err(|faults| faults[0].to_string())?;
        let [target, version] =
            [&stats.target.set_by, &stats.version.set_by].map(|it| it.as_ref().map_or(0, |it| it.0.line));
        Ok::<_, String>(format!("{} {target}, {} {version}", stats.target.lowest, stats.version.lowest))
    };
    assert_eq!(needs("ret;").unwrap(), "sm_50 0, 4.0 0");
    assert_eq!(needs("add.f16 %h, %h, %h;\nactivemask.b32 %r;\nactivemask.b32 %r;").unwrap(), "sm_53 4, 6.2 5");
    assert_eq!(needs("min.f16 %h, %h, %h;\nadd.bf16 %h, %h, %h;").unwrap(), "sm_90 5, 7.8 0");
    assert_eq!(needs(".reg .b128 %q;\nmov.u32 %r, %clusterid.x;").unwrap(), "sm_90 5, 8.3 4");
    assert_eq!(needs("setmaxnreg.inc.sync.aligned.u32 64;").unwrap(), "sm_90a 4, 8.0 0");
    assert!(needs("shfl.up.b32 %r, %r, 1, 0;\nadd.bf16 %h, %h, %h;").unwrap_err().contains("error"));
    assert!(needs("min.ftz.bf16 %h, %h, %h;").unwrap_err().starts_with("4:"));
}

#[test]
fn stats_count_what_each_function_has() {
    let functions = stats(SAMPLE.as_bytes()).unwrap().functions;
    let [halve, spread] = &functions[..] else { panic!("{functions:?}") };
    assert_eq!((halve.is_kernel, halve.registers, &halve.mix[..]), (false, 2, &[("mul", 1), ("ret", 1)][..]));
    assert_eq!((spread.instructions(), spread.local_bytes, spread.mix[0]), (13, 12, ("call", 3)));
}

#[test]
fn each_member_of_a_range_takes_shared_memory() {
    let stats = stats(b".version 8.0 .target sm_80 .entry k() { .shared .u32 s<4>; ret; }").unwrap();
    assert_eq!(stats.functions[0].shared_bytes, 16);
}
