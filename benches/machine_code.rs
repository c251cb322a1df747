//! Decoding, decoding with text, and assembling: the three passes that `llvm_facts bench` also times.
//!
//! `OPSMITH_BENCH_CODE` names a file with an instruction's bytes, a tab and its text on each line, and
//! `OPSMITH_BENCH_CPU` the processor, such as `gfx1100` or `gfx1100-wave64`. Without a file, the processor's sample
//! among the tests is taken.

use std::hint::black_box;
use std::num::NonZero;
use std::path::PathBuf;
use std::{env, fs};

use criterion::{Criterion, Throughput};
use opsmith::amdgpu::{AMDGPU, features};
use opsmith::asm::{Assembler, PlainDialect, Source};
use opsmith::{Decoder, Target, Text};

struct Code {
    target: Target,
    bytes: Vec<u8>,
    source: String,
}

impl Code {
    fn load() -> Self {
        let cpu = env::var("OPSMITH_BENCH_CPU").unwrap_or("gfx1100".to_owned());
        let (name, changes) = cpu.strip_suffix("-wave64").map_or((&*cpu, ""), |name| (name, "+wavefrontsize64"));
        let target = features::FAMILY.target(name).and_then(|target| target.adjusted(changes)).unwrap();
        let sample = || format!("{}/../tests/reference/{cpu}/vectors.tsv", env!("CARGO_MANIFEST_DIR")).into();
        let path: PathBuf = env::var_os("OPSMITH_BENCH_CODE").map_or_else(sample, Into::into);
        let table = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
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

fn main() {
    let (code, mut text) = (Code::load(), Text::new());
    // One decoder serves all passes, as one disassembler does on LLVM's side.
    let mut decoder = code.decoder();
    code.disassemble(&mut decoder, &mut text);
    let difference = text.to_string().lines().zip(code.source.lines()).position(|(ours, given)| ours != given);
    assert_eq!(difference, None, "the text of this row, counted from 0, is not the file's");

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("machine_code");
    group.throughput(Throughput::Elements(code.source.lines().count() as u64));
    group.bench_function("decode", |bencher| bencher.iter(|| code.decode(&mut decoder)));
    group.bench_function("first-decode", |bencher| {
        bencher.iter(|| code.decode(&mut code.decoder()));
    });
    group.bench_function("decode+print", |bencher| {
        bencher.iter(|| code.disassemble(&mut decoder, black_box(&mut text)))
    });
    let assembler = Assembler { threads: Some(NonZero::<usize>::MIN), ..Assembler::new(&AMDGPU, &code.target) };
    group.bench_function("assemble", |bencher| {
        bencher.iter(|| assembler.assemble(&mut PlainDialect, &Source::new("", black_box(&code.source))).unwrap());
    });
    group.finish();
    criterion.final_summary();
}
