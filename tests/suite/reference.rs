//! opsmith against samples of LLVM's answers. `reference/sample.py` draws them.

use std::collections::BTreeSet;

use opsmith::amdgpu::{AMDGPU, features};
use opsmith::prelude::*;
use opsmith::{Decoder, Registers, asm};

use crate::samples::{bytes, sets};

#[test]
fn bytes_disassemble_to_the_reference_text() {
    for set in sets() {
        let mut decoder = Decoder::new(&AMDGPU, &set.target);
        // LLVM has no disassembler before gfx8, so there the text is only one that gives these bytes.
        let words = if set.target.has::<condition!(gfx8..)>() { usize::MAX } else { 1 };
        let compared = |text: &str| text.split(' ').take(words).collect::<Vec<_>>().join(" ");
        for (code, text) in set.code() {
            let decoded = decoder.decode(&code).map(|(inst, size)| (compared(&inst.to_text(&set.target)), size));
            assert_eq!(decoded, Ok((compared(&text), code.len())), "{}: {code:02x?}", set.target);
        }
    }
}

#[test]
fn every_spelling_assembles_to_the_reference_bytes() {
    for set in sets() {
        let spellings = set.rows("spellings").into_iter().map(|[hex, text]| (bytes(&hex), text));
        for (code, text) in set.code().into_iter().chain(spellings) {
            assert_eq!(asm::assemble(&AMDGPU, &set.target, &text), Ok(code), "{}: {text}", set.target);
        }
    }
}

#[test]
fn implicit_registers_are_the_reference_ones() {
    for set in sets() {
        let mut decoder = Decoder::new(&AMDGPU, &set.target);
        for [hex, text, defs, uses] in set.rows("vectors") {
            let effects = decoder.decode(&bytes(&hex)).unwrap().0.effects(&set.target);
            for (ours, listed) in [(effects.defs, defs), (effects.uses, uses)] {
                let (ours, required) = settled(ours, &listed);
                assert_eq!(ours, required, "{}: {text}", set.target);
            }
        }
    }
}

/// Both lists, without the registers that `listed` marks with `?` as open either way.
fn settled(ours: Registers, listed: &str) -> (BTreeSet<String>, BTreeSet<String>) {
    let (open, required): (BTreeSet<_>, _) =
        listed.split_terminator(',').map(str::to_uppercase).partition(|name| name.ends_with('?'));
    let ours = ours.names(AMDGPU.registers).filter(|name| !open.contains(&format!("{name}?")));
    (ours.map(str::to_owned).collect(), required)
}

#[test]
fn what_llvm_refuses_is_refused() {
    for set in sets() {
        for [text] in set.rows("rejects") {
            assert!(asm::assemble(&AMDGPU, &set.target, &text).is_err(), "{}: {text}", set.target);
        }
    }
}

#[test]
fn features_are_those_that_clang_lists() {
    let rows: Vec<_> = include_str!("../reference/features.tsv").lines().flat_map(|row| row.split_once('\t')).collect();
    for (name, listed) in &rows {
        assert_eq!(format!("+{}", crate::target(name).listed_features().join(",+")), *listed, "{name}");
    }
    let known =
        features::FAMILY.processors.iter().flat_map(|processor| [&[processor.name], processor.aliases].concat());
    assert_eq!(known.collect::<BTreeSet<_>>(), rows.iter().map(|(name, _)| *name).collect());
}

#[test]
fn every_generation_has_samples() {
    let sets = sets();
    for (index, generation) in features::FAMILY.features.iter().enumerate().filter(|(_, feature)| feature.generation) {
        assert!(sets.iter().any(|set| set.target.features().contains(index)), "{}", generation.name);
    }
}
