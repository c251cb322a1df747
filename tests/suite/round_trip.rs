//! Seeded properties of decoding, on every processor and in each of its wave sizes.

use std::collections::BTreeSet;

use fastrand::Rng;
use opsmith::amdgpu::AMDGPU;
use opsmith::declare::Form;
use opsmith::{Decoder, Parser, Target, Text, asm};

use crate::all_targets;
use crate::samples::{flipped, nearest, sets};

/// Room for the longest instruction.
const LONGEST: usize = 32;

/// The fixed bits and the opcode of `form`, with a few of the other bits set.
pub fn sparse(form: Form, random: &mut Rng) -> Vec<u8> {
    let layout = form.layout();
    let noise = (0..random.usize(2..6)).fold(!0, |noise, _| noise & random.u128(..));
    let (mut bits, mut opcode) = (noise & !layout.fixed_mask | layout.fixed_bits, u128::from(form.opcode));
    for at in layout.opcode.pieces.iter().flat_map(|piece| piece.low..piece.low + piece.width) {
        bits = bits & !(1 << at) | (opcode & 1) << at;
        opcode >>= 1;
    }
    bits.to_le_bytes().into()
}

/// Noise, real instructions with a few bits flipped, and each declared opcode. Each target gets other ones.
fn inputs(target: &Target) -> Vec<Vec<u8>> {
    let seed = target.listed_features().concat().bytes().map(u64::from).sum::<u64>() << 8;
    let (mut random, code) = (Rng::with_seed(seed | u64::from(target.processor().id)), nearest(target).code());
    let mut inputs = vec![Vec::new(); 500];
    inputs.extend(code.iter().cycle().take(1000).map(|(bytes, _)| flipped(bytes, &mut random)));
    inputs.extend(AMDGPU.instructions.iter().flat_map(|desc| desc.forms(target)).map(|form| sparse(form, &mut random)));
    for bytes in &mut inputs {
        bytes.resize_with(if random.u8(..16) == 0 { random.usize(..12) } else { LONGEST }, || random.u8(..));
    }
    random.shuffle(&mut inputs);
    inputs
}

#[test]
fn any_bytes_decode_or_give_an_error_whatever_came_before() {
    for target in all_targets() {
        let mut warm = Decoder::new(&AMDGPU, &target);
        for (index, bytes) in inputs(&target).into_iter().enumerate() {
            let decoded = warm.decode(&bytes);
            assert!(decoded.iter().all(|(_, size)| (1..=bytes.len()).contains(size)), "{target}: {bytes:02x?}");
            // A new decoder costs far more than an instruction does.
            if index % 16 == 0 {
                assert_eq!(decoded, Decoder::new(&AMDGPU, &target).decode(&bytes), "{target}: {bytes:02x?}");
            }
        }
    }
}

#[test]
fn words_that_are_alike_decode_and_print_as_they_would_alone() {
    for set in sets() {
        let (target, mut random) = (&set.target, Rng::with_seed(3));
        let (mut warm, mut text) = (Decoder::new(&AMDGPU, target), Text::new());
        for (mut bytes, _) in set.code() {
            bytes.resize_with(LONGEST, || random.u8(..));
            let alike = [(); 6].map(|()| flipped(&bytes[..12], &mut random));
            // The second round meets what the first has left in the decoder.
            for (round, start) in alike.iter().cycle().take(2 * alike.len()).enumerate() {
                bytes[..start.len()].copy_from_slice(start);
                text.truncate(0);
                let decoded = warm.disassemble(&bytes, &mut text);
                let printed = decoded.iter().map(|(inst, _)| inst.to_text(target)).collect::<String>();
                assert_eq!(text.to_string(), printed, "{target}: {bytes:02x?}");
                if round == alike.len() {
                    assert_eq!(decoded, Decoder::new(&AMDGPU, target).decode(&bytes), "{target}: {bytes:02x?}");
                }
            }
        }
    }
}

#[test]
fn what_decodes_encodes_and_parses_back_unless_an_operand_breaks_a_rule() {
    for target in all_targets() {
        let (mut decoder, mut parser) = (Decoder::new(&AMDGPU, &target), Parser::new(&AMDGPU, &target));
        let mut reached = BTreeSet::new();
        for bytes in inputs(&target) {
            let Ok((inst, size)) = decoder.decode(&bytes).map(|(inst, size)| (inst.clone(), size)) else { continue };
            let text = inst.to_text(&target);
            let context = format!("{target}: {:02x?} is `{text}`", &bytes[..size]);
            match inst.clone().encode(&target) {
                Ok(encoded) => {
                    assert_eq!(decoder.decode(&encoded), Ok((&inst, encoded.len())), "{context}");
                    let parsed = parser.parse(&text).map(|(parsed, _)| parsed.to_text(&target));
                    assert_eq!(parsed, Ok(text), "{context}");
                    reached.insert(inst.desc().name.as_str());
                }
                Err(error) => {
                    assert!(error.operand_index().is_some(), "{context}: {error}");
                    let parsed = parser.parse(&text).map(|(parsed, _)| parsed.to_text(&target));
                    assert!(parsed.iter().all(|parsed| *parsed == text), "{context}: {parsed:?}");
                }
            }
        }
        let declared = AMDGPU.instructions.iter().filter(|desc| desc.exists_on(&target)).count();
        assert!(reached.len() > declared / 2, "{target}: only {} of {declared} were reached", reached.len());
    }
}

#[test]
fn redundant_bits_print_as_text_that_assembles() {
    let gfx1100 = crate::target("gfx1100");
    for (hex, text) in [
        ("00 3a d4 d8 15 00 00 05", "ds_swizzle_b32 v5, v21 offset:14848\n"),
        ("03 20 36 d5 09 15 02 00", "v_fmac_f16_e64 v3.l, v9.l, v10.l\n"),
    ] {
        assert_eq!(asm::disassemble_hex(&AMDGPU, &gfx1100, hex, false).unwrap().to_string(), text);
        assert_eq!(Parser::new(&AMDGPU, &gfx1100).parse(text.trim()).unwrap().0.to_text(&gfx1100), text.trim());
    }
}
