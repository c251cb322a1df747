//! One attribute on a plain struct, outside any instruction set, makes it usable.

use opsmith::amdgpu::codes::banks;
use opsmith::amdgpu::instructions::{VFmacF32, VMadU64U32};
use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::processors::Gfx1100;
use opsmith::amdgpu::registers::{EXEC, M0, MODE};
use opsmith::declare::{Meaning, OperandDesc, Role, Values};
use opsmith::{DecodeError, Flags, Registers};

use crate::target;

/// The first step of interpolation.
#[instruction(encoding = "VINTERP", predicate = "gfx11", opcode = 0, uses(M0, EXEC, MODE))]
pub struct VInterpP10F32 {
    #[def]
    pub vdst: Vgpr<f32>,
    pub src0: Neg<Vgpr<f32>>,
    pub src1: Neg<Vgpr<f32>>,
    pub src2: Neg<Vgpr<f32>>,
    #[modifiers]
    pub clamp: Clamp,
    pub wait_exp: WaitExp,
}

/// Reads a pair and a quad of SGPRs, at an offset of a few bytes.
#[instruction(encoding = "SMEM", predicate = "gfx11", opcode = 200)]
pub struct SLoadNear {
    #[def]
    pub sdst: LoadedSgpr<[u32; 4]>,
    pub sbase: Descriptor<u64>,
    pub offset: Near,
}

opsmith::declare::operand_type! {
    /// An offset within 16 bytes.
    pub struct Near(i32) = opsmith::declare::Kind { values: Values::Range(-16, 15), ..opsmith::declare::Kind::NUMBER };
}

const TEXT: &str = "v_interp_p10_f32 v0, -v1, v2, v3 clamp wait_exp:7";
const BYTES: [u8; 8] = [0x00, 0x87, 0x00, 0xcd, 0x01, 0x05, 0x0e, 0x24];

fn example() -> VInterpP10F32 {
    VInterpP10F32 { clamp: Clamp(true), wait_exp: WaitExp(7), ..VInterpP10F32::new(v(0), -v(1), v(2), v(3)) }
}

#[test]
fn it_encodes_decodes_prints_and_parses() {
    let gfx1100 = target("gfx1100");
    assert_eq!(*example().encode_for::<Gfx1100>().unwrap(), BYTES);
    assert_eq!(VInterpP10F32::decode(&BYTES, &gfx1100), Ok((example(), 8)));
    assert_eq!(example().print(&gfx1100).unwrap(), TEXT);
    assert_eq!(VInterpP10F32::parse(TEXT, &gfx1100), Ok(example()));
}

#[test]
fn it_refuses_other_bytes_operands_and_processors() {
    let gfx1100 = target("gfx1100");
    assert_eq!(VInterpP10F32::decode(&[0, 0, 0xb0, 0xbf, 0, 0, 0, 0], &gfx1100), Err(DecodeError::Unknown));
    assert_eq!(VInterpP10F32::decode(&BYTES[..7], &gfx1100), Err(DecodeError::Truncated));
    let late = VInterpP10F32 { wait_exp: WaitExp(8), ..example() }.encode(&gfx1100).unwrap_err();
    assert_eq!(late.to_string(), "`wait_exp` of `v_interp_p10_f32` must be from 0 to 7");
    let missing = example().encode(&target("gfx900")).unwrap_err().to_string();
    assert!(missing.starts_with("`v_interp_p10_f32` does not exist on gfx900; it exists on"), "{missing}");
}

#[test]
fn its_implicit_registers_and_constraints_are_constants() {
    const IMPLICIT: [Registers; 2] = [VInterpP10F32::USES, VInterpP10F32::DEFS];
    const RESULT: &OperandDesc = &VInterpP10F32::OPERANDS[0];
    const SOURCE: &OperandDesc = VInterpP10F32::DESC.operand("src1").unwrap();
    assert_eq!(IMPLICIT, [M0 | EXEC | MODE, Registers::NONE]);
    assert_eq!((RESULT.role, RESULT.kind.fixed_width(), RESULT.kind.flags), (Role::Def, 1, Flags::empty()));
    assert_eq!((SOURCE.role, SOURCE.kind.flags), (Role::Use, Flags::NEG));
    let classes: Vec<_> = SOURCE.kind.runs().map(|run| run.meaning).collect();
    assert!(matches!(classes[..], [Meaning::Registers { bank: banks::VGPR, .. }, ..]));
}

#[test]
fn width_alignment_and_range_are_stated_and_enforced() {
    let [sdst, _, offset] = SLoadNear::OPERANDS else { panic!("it has three fields") };
    assert_eq!((sdst.kind.fixed_width(), sdst.kind.runs().next().unwrap().alignment(4)), (4, 4));
    assert!(matches!(offset.kind.values, Values::Range(-16, 15)));

    let fault = |load: SLoadNear| load.encode_for::<Gfx1100>().unwrap_err().to_string();
    assert!(SLoadNear::new(s(4), s(2), 15).encode_for::<Gfx1100>().is_ok());
    assert_eq!(fault(SLoadNear::new(s(2), s(2), 0)), "`sdst` of `s_load_near` must start at a multiple of 4");
    assert_eq!(fault(SLoadNear::new(s(4), s(2), 16)), "`offset` of `s_load_near` must be from -16 to 15");
}

#[test]
fn tied_and_early_clobber_operands_are_constants() {
    const ROLES: [Role; 2] =
        [VFmacF32::DESC.operand("src2").unwrap().role, VMadU64U32::DESC.operand("vdst").unwrap().role];
    assert_eq!(ROLES, [Role::Tied(0), Role::EarlyClobber]);
    let untied = VFmacF32 { src2: v(9).into(), ..VFmacF32::new(v(0), v(1), v(2)) };
    let fault = untied.encode_for::<Gfx1100>().unwrap_err().to_string();
    assert_eq!(fault, "`src2` of `v_fmac_f32` must be the same register as the result");
}
