//! One new instruction beside the built-in ones.

use opsmith::amdgpu::AMDGPU;
use opsmith::amdgpu::prelude::*;
use opsmith::{Decoder, Target, asm};

/// Adds two words, and stops at the largest value.
#[instruction(encoding = "SOP2", predicate = "gfx11", opcode = 0x5f, defs(SCC))]
pub struct SAddSatU32 {
    #[def]
    pub sdst: Sgpr<u32>,
    pub src0: ScalarSrc<u32>,
    pub src1: ScalarSrc<u32>,
}

isa! { static EXTENDED; extends AMDGPU; use SAddSatU32; }

const SOURCE: &str = "s_mov_b32 s1, 5\ns_add_sat_u32 s0, s1, 0x1234\ns_endpgm\n";
const CODE: [u8; 16] = [0x85, 0, 0x81, 0xbe, 0x01, 0xff, 0x80, 0xaf, 0x34, 0x12, 0, 0, 0, 0, 0xb0, 0xbf];

fn gfx1100() -> Target {
    features::FAMILY.target("gfx1100").unwrap()
}

#[test]
fn it_encodes_and_assembles_among_the_others() {
    assert_eq!(*SAddSatU32::new(s(0), s(1), 0x1234).encode(&gfx1100()).unwrap(), CODE[4..12]);
    assert_eq!(asm::assemble(&EXTENDED, &gfx1100(), SOURCE).unwrap(), CODE);
}

#[test]
fn it_decodes_and_prints_among_the_others() {
    let (mut decoder, mut rest, mut text) = (Decoder::new(&EXTENDED, &gfx1100()), &CODE[..], String::new());
    let mut typed = Vec::new();
    while !rest.is_empty() {
        let (inst, size) = decoder.decode(rest).unwrap();
        text += &(inst.to_text(&gfx1100()) + "\n");
        typed.push(SAddSatU32::from_view(inst.view()));
        rest = &rest[size..];
    }
    assert_eq!(text, SOURCE);
    assert_eq!(typed, [None, Some(SAddSatU32::new(s(0), s(1), 0x1234)), None]);
}

#[test]
fn the_built_in_set_is_unchanged() {
    assert!(Decoder::new(&AMDGPU, &gfx1100()).decode(&CODE[4..]).is_err());
    let faults = asm::assemble(&AMDGPU, &gfx1100(), SOURCE).unwrap_err();
    assert!(faults[0].to_string().starts_with("2:1: error: unknown instruction `s_add_sat_u32`"), "{faults:?}");
}
