//! Flat, global, scratch and buffer accesses, on every generation.

use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::{AMDGPU, features::FAMILY};
use opsmith::{Decoder, Parser};

use crate::samples::bytes;
use crate::{assemble, target};

#[test]
fn addresses_and_data_follow_the_processor() {
    for (processor, text, hex) in [
        ("gfx700", "buffer_load_dword v1, v[2:3], s[4:7], s8 addr64", "00 80 30 e0 02 01 01 08"),
        ("gfx803", "buffer_load_format_d16_xyz v[2:4], off, s[4:7], s8", "00 00 28 e0 00 02 01 08"),
        ("gfx810", "buffer_load_format_d16_xyz v[2:3], off, s[4:7], s8", "00 00 28 e0 00 02 01 08"),
        ("gfx900", "global_load_dword v[2:3], off glc lds", "00 a0 51 dc 02 00 7f 00"),
        ("gfx90a", "flat_store_dword v[2:3], a1 scc", "00 00 70 de 02 01 80 00"),
        ("gfx942", "buffer_wbl2 sc0 sc1", "00 c0 a0 e0 00 00 00 00"),
        ("gfx1030", "scratch_load_dword v1, off, off offset:-4", "fc 4f 30 dc 00 00 7f 01"),
        ("gfx1250", "global_load_tr6_b96 v[255:257], v[0:1], off", "7c 00 1d ee ff 00 00 00 00 00 00 00"),
        ("gfx1250", "tensor_stop  nv", "fc c0 1b ee 00 00 00 00 00 00 00 00"),
        ("gfx1250", "flat_atomic_add_u32 v0, v1, s[2:3] scale_offset", "02 40 0d ec 00 00 81 00 00 00 00 00"),
    ] {
        let target = target(processor);
        assert_eq!(assemble(&target, text), Ok(bytes(hex)), "{text}");
        assert_eq!(Decoder::new(&AMDGPU, &target).decode(&bytes(hex)).unwrap().0.to_text(&target), text);
    }
}

#[test]
fn a_refusal_names_its_rule() {
    for (processor, text, rule) in [
        ("gfx600", "buffer_load_dword v1, v[2:3], s[4:7], s8 addr64 idxen", "`addr64` excludes"),
        ("gfx803", "buffer_load_dword v1, off, s[4:7], s8 offset:4096", "from 0 to 4095"),
        ("gfx900", "buffer_load_dword off, s[4:7], s8 lds tfe", "`lds` excludes `tfe`"),
        ("gfx908", "buffer_atomic_add_f32 v1, off, s[4:7], s8 glc", "cannot return"),
        ("gfx90a", "global_atomic_add a1, v[2:3], v4, off glc", "all VGPRs or all accumulation registers"),
        ("gfx942", "global_load_dword v1, v[2:3], off glc", "`sc0`, `nt`, `sc1`"),
        ("gfx942", "buffer_wbinvl1_vol", "does not exist on gfx942"),
        ("gfx1200", "global_load_b32 v1, v[2:3], off th:TH_STORE_NT", "`TH_LOAD_`"),
        ("gfx1250", "global_load_b32 v1, v[2:3], off scale_offset", "needs a scalar base"),
    ] {
        let error = assemble(&target(processor), text).unwrap_err();
        assert!(error.contains(rule), "{text}: {error}");
    }
}

#[test]
fn every_cache_policy_of_gfx12_reads_back() {
    let target = target("gfx1200");
    for access in ["buffer_load_b32", "buffer_store_b32", "buffer_atomic_add_u32"] {
        let mut code = assemble(&target, &format!("{access} v1, off, s[4:7], s8")).unwrap();
        for policy in 0..32 {
            code[6] = code[6] & 0x83 | policy << 2;
            let text = Decoder::new(&AMDGPU, &target).decode(&code).unwrap().0.to_text(&target);
            assert_eq!(assemble(&target, &text).as_ref(), Ok(&code), "{text}");
        }
    }
}

#[test]
fn a_format_may_stand_before_the_offset() {
    for (processor, early) in [("gfx803", "nfmt:7, dfmt:4"), ("gfx1030", "format:22")] {
        let start = "tbuffer_load_format_x v1, off, s[4:7]";
        let named =
            assemble(&target(processor), &format!("{start}, s8 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]"));
        assert_eq!(assemble(&target(processor), &format!("{start}, {early}, s8")), Ok(named.unwrap()));
    }
}

#[test]
fn only_a_load_into_lds_uses_m0() {
    for target in FAMILY.targets().filter(|target| target.has::<condition!(..gfx11)>()) {
        for (operands, into_lds) in [("v1, off, s[4:7], s8", false), ("off, s[4:7], s8 lds", true)] {
            let mut parser = Parser::new(&AMDGPU, &target);
            let (inst, _) = parser.parse(&format!("buffer_load_dword {operands}")).unwrap();
            assert_eq!(inst.effects(&target).uses.contains(registers::M0), into_lds, "{target}");
        }
    }
}

#[test]
fn tensor_copies_count_in_tensorcnt() {
    let target = target("gfx1250");
    let mut parser = Parser::new(&AMDGPU, &target);
    for (text, hex) in [
        ("tensor_load_to_lds s[0:3], s[4:11] nv", "81 00 71 d0 00 00 00 7c 00 04 7c 7c"),
        ("tensor_store_from_lds s[32:35], s[24:31], s[44:47], s[64:67]", "01 40 71 d0 00 00 00 7c 20 18 2c 40"),
    ] {
        let (inst, encoded) = parser.parse(text).unwrap();
        assert_eq!((inst.to_text(&target).as_str(), encoded.to_vec()), (text, bytes(hex)));
        assert!(inst.effects(&target).defs.contains(registers::TENSORCNT));
    }
}
