//! The implicit registers of built-in instructions.

use opsmith::amdgpu::instructions::*;
use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::registers::{EXEC, M0, MODE};
use opsmith::amdgpu::{AMDGPU, features::FAMILY};
use opsmith::{Desc, Effects, Inst, Registers};

use crate::all_targets;

const VINTERP: [(&Desc, Registers); 6] = [
    (VInterpP10F32::DESC, MODE),
    (VInterpP2F32::DESC, MODE),
    (VInterpP10F16F32::DESC, MODE),
    (VInterpP2F16F32::DESC, MODE),
    (VInterpP10RtzF16F32::DESC, Registers::NONE),
    (VInterpP2RtzF16F32::DESC, Registers::NONE),
];

#[test]
fn vinterp_uses_m0_and_exec_and_unless_it_rounds_toward_zero_mode() {
    for (desc, mode) in VINTERP {
        let effects = Effects { defs: Registers::NONE, uses: M0 | EXEC | mode };
        assert_eq!(desc.certain_effects(), effects, "{}", desc.name.as_str());
        for target in all_targets().iter().filter(|target| desc.exists_on(target)) {
            assert_eq!(Inst::new(desc).effects(target), effects, "{target}: {}", desc.name.as_str());
        }
    }
}

#[test]
fn the_six_vinterp_instructions_exist_exactly_where_their_feature_does() {
    let switched_off = crate::target("gfx1100").adjusted("-vinterp").unwrap();
    for target in FAMILY.targets().chain([switched_off]) {
        let present: Vec<_> = AMDGPU
            .instructions
            .iter()
            .copied()
            .filter(|desc| desc.forms(&target).any(|form| form.layout().name == "VINTERP"))
            .collect();
        assert_eq!(present.len(), if target.has::<features::vinterp>() { 6 } else { 0 }, "{target}");
        assert!(present.iter().all(|desc| VINTERP.iter().any(|(listed, _)| listed == desc)), "{target}");
    }
}

#[test]
fn an_lds_access_uses_m0_on_old_processors_and_for_gds() {
    for target in all_targets() {
        let local = DsLoadB32::new(v(0), v(1));
        let uses_m0 = |load: DsLoadB32| load.to_inst().effects(&target).uses.contains(M0);
        assert_eq!(uses_m0(local), target.has::<condition!(..gfx9)>(), "{target}");
        let global = DsLoadB32 { gds: Gds(true), ..local };
        assert!(uses_m0(global) || global.encode(&target).is_err(), "{target}");
    }
}
