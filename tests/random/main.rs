//! Seeded random kernels, compiled and emulated on each target and held to the interpreter of the IR.
//!
//! `OPSMITH_SEEDS=0..100000` picks the seeds, and `OPSMITH_CPUS=gfx942,gfx1100+wave64` the processors. A kernel that
//! fails is reduced, and written to Cargo's folder for test files. Those in `reduced` once failed, or have a shape that is rare here.

mod expressions;
mod kernel;
mod memory;
mod run;
mod statements;
mod types;

use std::collections::HashSet;
use std::path::Path;

use self::kernel::{Dialect, generate};
use self::run::{Inputs, compare, launch_file};

const SEEDS: &str = "0..24";
const CPUS: &str = "sm_80,sm_50,gfx803,gfx942,gfx1100,gfx1201+wave64";
/// A long run stops after so many failures on one processor.
const MAX_FAILURES: usize = 3;

fn setting(name: &str, default: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| default.to_owned())
}

fn seeds() -> std::ops::Range<u64> {
    let seeds = setting("OPSMITH_SEEDS", SEEDS);
    let (first, end) = seeds.split_once("..").expect("seeds are a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Leaves out each statement without which the kernel still fails.
fn reduce(seed: u64, cpu: &str, inputs: &Inputs) -> String {
    let mut skipped = HashSet::new();
    let (mut smallest, statements) = generate(seed, &skipped);
    for statement in statements {
        skipped.insert(statement);
        let (text, _) = generate(seed, &skipped);
        if text != smallest && compare(&text, &[cpu], inputs)[0].is_err() {
            smallest = text;
        } else {
            skipped.remove(&statement);
        }
    }
    smallest
}

#[test]
fn random_kernels_give_what_the_interpreter_gives() {
    let cpus = setting("OPSMITH_CPUS", CPUS);
    let (mut cpus, mut failures): (Vec<_>, Vec<(&str, String)>) = (cpus.split(',').collect(), Vec::new());
    for seed in seeds() {
        let ((text, _), inputs) = (generate(seed, &HashSet::new()), Inputs::new(seed));
        for (&cpu, outcome) in cpus.iter().zip(compare(&text, &cpus, &inputs)) {
            let Err(why) = outcome else { continue };
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}-{cpu}.ll"));
            let text = if why.starts_with("wrong") { reduce(seed, cpu, &inputs) } else { text.clone() };
            std::fs::write(&path, Dialect::of(cpu).spell(&text)).unwrap();
            std::fs::write(path.with_extension("kernel"), format!("; {seed}\n{text}")).unwrap();
            failures.push((cpu, format!("{}: {why}", path.display())));
        }
        cpus.retain(|cpu| failures.iter().filter(|(failed, _)| failed == cpu).count() < MAX_FAILURES);
        if cpus.is_empty() {
            break;
        }
    }
    assert!(failures.is_empty(), "{}", failures.into_iter().map(|(_, why)| why + "\n").collect::<String>());
}

#[test]
fn kernels_that_once_failed_pass() {
    let cpus = setting("OPSMITH_CPUS", CPUS);
    let cpus: Vec<_> = cpus.split(',').collect();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("random/reduced").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        // The first line has the seed of the inputs.
        let inputs = Inputs::new(text[2..].split_whitespace().next().unwrap().parse().unwrap());
        for (cpu, outcome) in cpus.iter().zip(compare(&text, &cpus, &inputs)) {
            assert_eq!(outcome, Ok(()), "{} on {cpu}", path.display());
        }
    }
}

/// Writes the kernels with the interpreter's answers as a suite of the corpus `OPSMITH_CORPUS`.
#[test]
#[ignore = "for a machine with a GPU"]
fn write_corpus() {
    let folder = Path::new(&setting("OPSMITH_CORPUS", env!("CARGO_TARGET_TMPDIR"))).join("sm_80/random");
    std::fs::create_dir_all(&folder).unwrap();
    let write = |name: String, text: String| std::fs::write(folder.join(name), text).unwrap();
    let cases = seeds().map(|seed| {
        let text = Dialect::PTX.spell(&generate(seed, &HashSet::new()).0);
        write(format!("{seed}.json"), launch_file(&text, &Inputs::new(seed)));
        write(format!("{seed}.ll"), text);
        format!(r#""{seed}": ["{seed}.json"]"#)
    });
    write("index.json".to_owned(), format!(r#"{{"cases": {{{}}}}}"#, cases.collect::<Vec<_>>().join(", ")));
}
