//! What one struct does on processors that differ.

use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::{
    AMDGPU,
    instructions::{SWaitcnt, VAlignbitB32},
};
use opsmith::asm::{Assembler, PlainDialect, Source};
use opsmith::{Decoder, Instruction, Parser};

use crate::{assemble, target};

#[test]
fn a_field_has_its_former_type_on_older_processors() {
    let shift = VAlignbitB32::new(v(0), v(1), v(2), v(3));
    for (name, count) in [("gfx600", "v3"), ("gfx1030", "v3"), ("gfx1100", "v3.l")] {
        let (target, text) = (target(name), format!("v_alignbit_b32 v0, v1, v2, {count}"));
        let bytes = shift.encode(&target).unwrap();
        assert_eq!(shift.print(&target).unwrap(), text);
        assert_eq!(VAlignbitB32::parse(&text, &target).unwrap(), shift);
        assert_eq!(VAlignbitB32::decode(&bytes, &target), Ok((shift, 8)));
        let mut decoder = Decoder::new(&AMDGPU, &target);
        assert_eq!(VAlignbitB32::from_view(decoder.decode(&bytes).unwrap().0.view()), Some(shift));
    }
    assert!(VAlignbitB32::new(v(0), v(1), v(2), v(3).high()).encode(&target("gfx803")).is_err());
}

#[test]
fn waits_have_the_bits_of_their_generation() {
    for target in ["gfx600", "gfx900", "gfx1030", "gfx1100"].map(target) {
        let waits = Waits::nothing(&target).until(Outstanding::Vm, 3, &target).until(Outstanding::Lgkm, 1, &target);
        assert_eq!(SWaitcnt::new(waits).print(&target).unwrap(), "s_waitcnt vmcnt(3) lgkmcnt(1)");
        assert_eq!(waits.count(Outstanding::Exp, &target), 7);
    }
}

#[test]
fn an_atomic_writes_its_data_only_as_far_as_it_returns() {
    for (name, line, written) in [
        ("gfx1100", "buffer_atomic_add_u64 v[2:3], off, s[0:3], 0", 0),
        ("gfx1100", "buffer_atomic_add_u64 v[2:3], off, s[0:3], 0 glc", 2),
        ("gfx942", "buffer_atomic_cmpswap v[2:3], off, s[0:3], 0 sc0", 1),
        ("gfx1201", "buffer_atomic_add_u32 v2, off, s[0:3], null th:TH_ATOMIC_RETURN", 1),
        ("gfx803", "image_atomic_add v2, v0, s[0:7] dmask:0x1", 0),
        ("gfx803", "image_atomic_add v2, v0, s[0:7] dmask:0x1 glc", 1),
        ("gfx803", "image_atomic_cmpswap v[2:5], v0, s[0:7] dmask:0xf glc", 2),
        ("gfx900", "s_atomic_cmpswap s[2:3], s[0:1], 0x0", 0),
        ("gfx900", "s_atomic_cmpswap s[2:3], s[0:1], 0x0 glc", 1),
    ] {
        let mut parser = Parser::new(&AMDGPU, &target(name));
        let view = parser.parse(line).unwrap().0.view();
        assert_eq!(view.defs().map(|(_, def)| def.width()).sum::<u8>(), written, "{line}");
        let read = view.declared().any(|(declared, operand)| !declared.role.is_def() && operand == view.operands[0]);
        assert!(read, "{line}");
    }
}

#[test]
fn bits_that_gfx6_drops_give_a_warning() {
    for (line, wide, kept) in [
        ("buffer_load_dword v0, off, s[0:3], 0 offset:", "4100", "4"),
        ("image_load v0, v0, s[0:7] dmask:", "0x11", "0x1"),
        ("v_rcp_f64 v[0:1], ", "0.15915494309189532", "0x3fc45f30"),
    ] {
        let (gfx600, [wide, kept]) = (target("gfx600"), [wide, kept].map(|value| format!("{line}{value}")));
        let warnings = |text| {
            let assembly = Assembler::new(&AMDGPU, &gfx600).assemble(&mut PlainDialect, &Source::new("a.s", text));
            assembly.unwrap().warnings.len()
        };
        assert_eq!((warnings(&wide), warnings(&kept)), (1, 0), "{wide}");
        assert_eq!(assemble(&gfx600, &wide), assemble(&gfx600, &kept));
    }
}

#[test]
fn gfx9_has_two_places_for_the_register_of_a_scalar_offset() {
    let (gfx900, mut text) = (target("gfx900"), opsmith::Text::new());
    for bytes in [[0x41, 0, 0, 0xc0, 8, 0, 0, 0], [0x41, 0x40, 0, 0xc0, 0, 0, 0, 0x10]] {
        text.truncate(0);
        let mut inst = Decoder::new(&AMDGPU, &gfx900).disassemble(&bytes, &mut text).unwrap().0.clone();
        assert_eq!(text.to_string(), "s_load_dword s1, s[2:3], s8");
        assert_eq!(*inst.encode(&gfx900).unwrap(), bytes);
    }
}
