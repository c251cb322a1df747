//! Seeded properties of decoding, on every declared target.

use fastrand::Rng;
use opsmith::amdgpu::AMDGPU;
use opsmith::{Decoder, Parser, Target, asm};

use crate::all_targets;
use crate::samples::{flipped, nearest};

/// Noise, and real instructions with a few bits flipped, which reach far more opcodes. Each target gets other ones.
fn inputs(target: &Target, count: usize) -> impl Iterator<Item = Vec<u8>> {
    let seed = target.listed_features().concat().bytes().map(u64::from).sum::<u64>() << 8;
    let (mut random, code) = (Rng::with_seed(seed | u64::from(target.processor().id)), nearest(target).code());
    (0..count).map(move |_| {
        let mut bytes =
            if random.u8(..4) == 0 { Vec::new() } else { flipped(&random.choice(&code).unwrap().0, &mut random) };
        bytes.resize_with(if random.u8(..8) == 0 { random.usize(..12) } else { 28 }, || random.u8(..));
        bytes
    })
}

#[test]
fn any_bytes_decode_or_give_an_error_whatever_came_before() {
    for target in all_targets() {
        let mut warm = Decoder::new(&AMDGPU, &target);
        for (index, bytes) in inputs(&target, 4000).enumerate() {
            let decoded = warm.decode(&bytes);
            assert!(decoded.iter().all(|(_, size)| (1..=bytes.len()).contains(size)), "{target}: {bytes:02x?}");
            // A new decoder costs far more than an instruction does.
            if index % 8 == 0 {
                assert_eq!(decoded, Decoder::new(&AMDGPU, &target).decode(&bytes), "{target}: {bytes:02x?}");
            }
        }
    }
}

#[test]
fn what_decodes_encodes_and_parses_back_unless_an_operand_breaks_a_rule() {
    for target in all_targets() {
        let (mut decoder, mut parser) = (Decoder::new(&AMDGPU, &target), Parser::new(&AMDGPU, &target));
        let mut round_trips = 0;
        for bytes in inputs(&target, 2000) {
            let Ok((inst, size)) = decoder.decode(&bytes).map(|(inst, size)| (inst.clone(), size)) else { continue };
            let text = inst.to_text(&target);
            let context = format!("{target}: {:02x?} is `{text}`", &bytes[..size]);
            match inst.clone().encode(&target) {
                Ok(encoded) => {
                    assert_eq!(decoder.decode(&encoded), Ok((&inst, encoded.len())), "{context}");
                    let parsed = parser.parse(&text).map(|(parsed, _)| parsed.to_text(&target));
                    assert_eq!(parsed, Ok(text), "{context}");
                    round_trips += 1;
                }
                Err(error) => {
                    assert!(error.operand_index().is_some(), "{context}: {error}");
                    let parsed = parser.parse(&text).map(|(parsed, _)| parsed.to_text(&target));
                    assert!(parsed.iter().all(|parsed| *parsed == text), "{context}: {parsed:?}");
                }
            }
        }
        assert!(round_trips > 200, "{target}: only {round_trips} inputs were instructions");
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
