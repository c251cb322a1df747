//! Holds the emulator to what a GPU computes for single instructions. `docs/hardware.md` has the steps.

mod forms;
mod operands;
mod probe;
mod verdict;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use opsmith::{Target, nvptx};

use self::operands::Operands;
use self::probe::Probe;
use self::verdict::Verdict;

/// The samples have one in so many of the probes that agree, and the first of each instruction.
const SAMPLING: u8 = 16;

fn target() -> Target {
    nvptx::target("sm_90", Some("8.8")).unwrap()
}

fn file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("OPSMITH_PROBES").expect("`OPSMITH_PROBES` names a folder")).join(name)
}

/// FNV-1a.
fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn emulated(line: &str, target: &Target) -> Result<(Probe, Operands, Vec<u8>), String> {
    let mut operands = Operands::default();
    let probe = Probe::new(line, target, &mut operands);
    probe.emulate(&operands).map(|results| (probe, operands, results))
}

/// Each line has the digest of what the GPU gave in all threads.
#[test]
fn instructions_give_what_an_h100_gave() {
    let (target, samples) = (target(), include_str!("samples.tsv").lines().map(|line| line.split_once('\t').unwrap()));
    let differs =
        |&(wanted, line): &(&str, &str)| format!("{:016x}", digest(&emulated(line, &target).unwrap().2)) != wanted;
    assert_eq!(samples.filter(differs).collect::<Vec<_>>(), []);
}

#[test]
#[ignore = "for a machine with a GPU"]
fn write_probes() {
    let (target, mut operands, mut probes) = (target(), Operands::default(), String::new());
    for line in forms::lines(&target) {
        // What the emulator refuses could make a GPU fault.
        match emulated(&line, &target) {
            Ok(_) => probes += &(Probe::new(&line, &target, &mut operands).text + "\0"),
            Err(error) => println!("left out: {error}"),
        }
    }
    std::fs::write(file("probes"), probes).unwrap();
    std::fs::write(file("operands"), operands.bytes).unwrap();
}

#[test]
#[ignore = "for a machine with a GPU"]
fn compare_probes() {
    let (target, results) = (target(), std::fs::read(file("results")).unwrap());
    let (mut rest, mut random) = (&results[..], fastrand::Rng::with_seed(0));
    let (mut counts, mut names, mut samples) = (BTreeMap::new(), HashSet::new(), String::new());
    while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
        let header: Vec<_> = str::from_utf8(&rest[..end]).unwrap().splitn(5, ' ').collect();
        let (line, found);
        (line, (found, rest)) = (header[4], rest[end + 1..].split_at(header[3].parse().unwrap()));
        if !forms::is_sound(line) {
            continue;
        }
        let (probe, operands, results) = emulated(line, &target).unwrap();
        let verdict = verdict::judge(line, &probe, &operands.bytes, found, &results);
        *counts.entry(verdict).or_insert(0) += 1;
        if verdict == Verdict::Same && (names.insert(line.split('.').next()) || random.u8(..SAMPLING) == 0) {
            samples += &format!("{:016x}\t{line}\n", digest(found));
        }
    }
    std::fs::write(file("samples.tsv"), samples).unwrap();
    println!("{counts:?}");
    assert!(!counts.contains_key(&Verdict::Wrong));
}
