//! Decoding, decoding with text, and assembling: the three passes that `llvm_facts bench` also times.
//!
//! The code is that of each `machine_code/CPU.tsv`, with an instruction's bytes, a tab and its text on each line, or
//! else the sample of gfx1100 among the tests.

use std::fs;
use std::hint::black_box;
use std::num::NonZero;
use std::path::Path;

use criterion::{Criterion, Throughput};
use opsmith::amdgpu::{self, AMDGPU};
use opsmith::asm::{Assembler, PlainDialect, Source};
use opsmith::{Decoder, Target, Text};

use crate::{inputs, time};

struct Code {
    target: Target,
    bytes: Vec<u8>,
    source: String,
}

impl Code {
    fn load(cpu: &str, path: &Path) -> Self {
        let (name, changes) = cpu.strip_suffix("-wave64").map_or((cpu, ""), |name| (name, "+wavefrontsize64"));
        let target = amdgpu::target(name).and_then(|target| target.adjusted(changes)).unwrap();
        let table = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let mut code = Self { target, bytes: Vec::new(), source: String::new() };
        for line in table.lines() {
            let [hex, text, ..] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("`{line}` has no tab") };
            code.bytes.extend(hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()));
            code.source.extend([text, "\n"]);
        }
        code
    }

    fn decoder(&self) -> Decoder {
        Decoder::new(&AMDGPU, &self.target)
    }

    fn decode(&self, decoder: &mut Decoder) {
        let mut rest = &self.bytes[..];
        while !rest.is_empty() {
            let (inst, size) = decoder.decode(rest).unwrap();
            black_box(inst);
            rest = &rest[size..];
        }
    }

    fn disassemble(&self, decoder: &mut Decoder, text: &mut Text) {
        text.truncate(0);
        let mut rest = &self.bytes[..];
        while !rest.is_empty() {
            rest = &rest[decoder.disassemble(rest, text).unwrap().1..];
            text.str("\n");
        }
    }
}

pub fn bench(criterion: &mut Criterion) {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/reference/gfx1100/vectors.tsv");
    for (cpu, path) in inputs("machine_code").unwrap_or(vec![("gfx1100".into(), sample.into())]) {
        bench_code(criterion, &cpu, &Code::load(&cpu, &path));
    }
}

fn bench_code(criterion: &mut Criterion, cpu: &str, code: &Code) {
    let mut text = Text::new();
    // One decoder serves all passes, as one disassembler does on LLVM's side.
    let mut decoder = code.decoder();
    code.disassemble(&mut decoder, &mut text);
    let difference = text.to_string().lines().zip(code.source.lines()).position(|(ours, given)| ours != given);
    assert_eq!(difference, None, "the text of this row, counted from 0, is not the file's");

    let mut group = criterion.benchmark_group(cpu);
    group.throughput(Throughput::Elements(code.source.lines().count() as u64));
    group.bench_function("decode", |bencher| time(bencher, || code.decode(&mut decoder)));
    group.bench_function("first-decode", |bencher| time(bencher, || code.decode(&mut code.decoder())));
    group.bench_function("decode+print", |bencher| {
        time(bencher, || code.disassemble(&mut decoder, black_box(&mut text)))
    });
    let assembler = Assembler { threads: Some(NonZero::<usize>::MIN), ..Assembler::new(&AMDGPU, &code.target) };
    group.bench_function("assemble", |bencher| {
        time(bencher, || assembler.assemble(&mut PlainDialect, &Source::new("", black_box(&code.source))).unwrap());
    });
}
